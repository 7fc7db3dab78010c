#include "isofactor/support/parallel.hpp"

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <thread>

#include "isofactor/support/blas_threads.hpp"

namespace isofactor {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kPollInterval = std::chrono::milliseconds(50);

// Unwinds a worker after the calling thread was interrupted.
struct Cancelled {};

}  // namespace

struct Context::Interruption {
  std::function<void()> poll;
  std::thread::id owner = std::this_thread::get_id();
  Clock::time_point last_poll = Clock::now();
  std::atomic<bool> cancelled{false};
};

Context::Context(int threads, std::function<void()> poll)
    : threads_(std::max(threads, 1)), interruption_(std::make_shared<Interruption>()) {
  interruption_->poll = std::move(poll);
}

Context Context::limited_to(Size threads) const {
  Context limited = *this;
  limited.threads_ = static_cast<int>(std::clamp<Size>(threads, 1, threads_));
  return limited;
}

void Context::check() const {
  Interruption& state = *interruption_;
  if (state.cancelled) throw Cancelled();
  if (!state.poll || std::this_thread::get_id() != state.owner) return;
  if (Clock::now() - state.last_poll < kPollInterval) return;
  try {
    state.poll();
  } catch (...) {
    state.cancelled = true;
    throw;
  }
  state.last_poll = Clock::now();
}

void parallel_tasks(const Context& context, Size count,
                    const std::function<void(Size, int)>& task) {
  const int workers = static_cast<int>(std::min<Size>(context.threads(), count));
  if (workers <= 1) {
    for (Size number = 0; number < count; ++number) {
      context.check();
      task(number, 0);
    }
    return;
  }

  std::atomic<Size> next{0};
  std::mutex mutex;
  std::exception_ptr failure;
  const auto guarded = [&](const auto& work) {
    try {
      work();
    } catch (const Cancelled&) {
      next = count;  // The calling thread reports the cause.
    } catch (...) {
      next = count;
      const std::lock_guard lock(mutex);
      if (!failure) failure = std::current_exception();
    }
  };
  const auto drain = [&](int worker) {
    guarded([&] {
      for (Size number; (number = next++) < count;) {
        context.check();
        task(number, worker);
      }
    });
  };

  std::vector<std::future<void>> others;
  for (int worker = 1; worker < workers; ++worker) {
    others.push_back(std::async(std::launch::async, [&drain, worker] {
      blas::limit_this_thread();
      drain(worker);
    }));
  }
  drain(0);
  for (const auto& other : others) {
    while (other.wait_for(kPollInterval) != std::future_status::ready) {
      guarded([&] { context.check(); });
    }
  }
  if (failure) std::rethrow_exception(failure);
  context.check();
}

}  // namespace isofactor
