#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <utility>
#include <vector>

namespace isofactor {

// Stored row and column numbers. 32 bits halve the graphs and match SciPy's BLAS.
using Index = std::int32_t;
// Counts, loop variables and offsets, so that no product of sizes overflows.
using Size = std::ptrdiff_t;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

constexpr Size ceil_div(Size value, Size step) { return (value + step - 1) / step; }
constexpr Size round_up(Size value, Size step) { return ceil_div(value, step) * step; }

template <class Container>
Size size_of(const Container& container) {
  return static_cast<Size>(container.size());
}

// Asks for huge pages under a large allocation, which saves most of its page faults.
void advise_huge_pages(void* data, std::size_t bytes);

template <class T>
struct UninitialisedAllocator {
  using value_type = T;

  UninitialisedAllocator() = default;
  template <class U>
  UninitialisedAllocator(const UninitialisedAllocator<U>&) {}

  T* allocate(std::size_t count) {
    void* data = ::operator new(count * sizeof(T));
    advise_huge_pages(data, count * sizeof(T));
    return static_cast<T*>(data);
  }
  void deallocate(T* data, std::size_t) { ::operator delete(data); }
  template <class U>
  void construct(U* at) {
    ::new (static_cast<void*>(at)) U;
  }
  bool operator==(const UninitialisedAllocator&) const { return true; }
  bool operator!=(const UninitialisedAllocator&) const { return false; }
};

// A vector that leaves numbers unset unless it is given a fill value.
template <class T>
using Buffer = std::vector<T, UninitialisedAllocator<T>>;

// A row-major table in memory that someone else owns.
template <class T>
struct Table {
  T* data = nullptr;
  Size rows = 0;
  Size columns = 0;

  constexpr T* operator[](Size row) const { return data + row * columns; }
};

}  // namespace isofactor
