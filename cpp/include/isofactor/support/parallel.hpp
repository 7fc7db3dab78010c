#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>

#include "isofactor/support/types.hpp"

namespace isofactor {

// How many threads a call may use, and how it learns that its caller wants it to stop.
class Context {
 public:
  // `poll` runs now and then on the constructing thread; what it throws ends the call.
  explicit Context(int threads, std::function<void()> poll = {});

  int threads() const { return threads_; }
  // The same call on fewer threads: one, for work that already runs inside a parallel loop.
  Context limited_to(Size threads) const;
  // Throws if the call was interrupted. Cheap, and safe on any thread.
  void check() const;

 private:
  struct Interruption;
  int threads_;
  std::shared_ptr<Interruption> interruption_;
};

// Calls task(number, worker) for each number below `count`, where worker < context.threads().
// Threads last for this call only: a standing pool would hang after fork.
void parallel_tasks(const Context& context, Size count, const std::function<void(Size, int)>& task);

// Calls body(begin, end, worker) on chunks of `grain` items. The chunks do not depend on the
// thread count, so neither do sums that are taken chunk by chunk.
template <class Body>
void parallel_for(const Context& context, Size count, Size grain, const Body& body) {
  grain = std::max<Size>(grain, 1);
  parallel_tasks(context, ceil_div(count, grain), [&](Size chunk, int worker) {
    body(chunk * grain, std::min(count, (chunk + 1) * grain), worker);
  });
}

// The chunk size that makes a task worth a thread, for items of about `operations` each.
constexpr Size grain_for(Size operations) {
  return ceil_div(1 << 17, std::max<Size>(operations, 1));
}

// Scratch space for each worker, made when the worker first asks for it.
template <class T>
class PerWorker {
 public:
  explicit PerWorker(const Context& context) : slots_(context.threads()) {}

  template <class... Arguments>
  T& get(int worker, Arguments&&... arguments) {
    std::optional<T>& value = slots_[worker].value;
    if (!value) value.emplace(std::forward<Arguments>(arguments)...);
    return *value;
  }

 private:
  struct alignas(128) Slot {
    std::optional<T> value;
  };
  std::vector<Slot> slots_;
};

}  // namespace isofactor
