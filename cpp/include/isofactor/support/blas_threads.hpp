#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <stdexcept>
#include <vector>

// MKL and OpenMP keep a thread count for each calling thread, which a new thread does not inherit.
namespace isofactor::blas {

// Atomic, since other calls may be starting threads, and fork could leave a mutex locked.
inline std::array<std::atomic<std::uintptr_t>, 16> thread_setters;

// `setters` are the addresses of the functions that take such a count.
inline void install_thread_setters(const std::vector<std::uintptr_t>& setters) {
  if (setters.size() > thread_setters.size()) throw std::invalid_argument("too many libraries");
  for (std::size_t at = 0; at < thread_setters.size(); ++at) {
    thread_setters[at] = at < setters.size() ? setters[at] : 0;
  }
}

// Holds BLAS to one thread whenever this thread calls it.
inline void limit_this_thread() {
  for (const std::uintptr_t setter : thread_setters) {
    if (setter) reinterpret_cast<void (*)(int)>(setter)(1);
  }
}

}  // namespace isofactor::blas
