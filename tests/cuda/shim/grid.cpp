// Runs a grid, block after block, on one real thread for each thread of a block.

#include <cuda_runtime.h>
#include <pthread.h>
#include <sanitizer/asan_interface.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <thread>

#include "support/launch.cuh"

__thread shim::Coordinate threadIdx, blockIdx, blockDim;

namespace {

constexpr size_t kMostSharedBytes = 48 << 10;
constexpr int kBetweenBlocks = -1;

}  // namespace

// What the kernels declare as `extern __shared__`.
namespace isofactor::gpu {
Pack<float, 4> shared_memory[kMostSharedBytes / sizeof(Pack<float, 4>)];
}
using isofactor::gpu::shared_memory;

namespace {

class Team {
 public:
  explicit Team(unsigned size) : size_(size) {
    for (pthread_barrier_t& meeting : meetings_) pthread_barrier_init(&meeting, nullptr, size);
    pthread_barrier_init(&start_, nullptr, size + 1);
    pthread_barrier_init(&end_, nullptr, size + 1);
    for (unsigned number = 0; number < size; ++number)
      std::thread(&Team::serve, this, number).detach();
  }

  void run(unsigned blocks, size_t shared_bytes, const std::function<void()>& kernel) {
    blocks_ = blocks, shared_bytes_ = shared_bytes, kernel_ = &kernel;
    ASAN_POISON_MEMORY_REGION(shared_memory, kMostSharedBytes);
    ASAN_UNPOISON_MEMORY_REGION(shared_memory, shared_bytes);
    pthread_barrier_wait(&start_);
    pthread_barrier_wait(&end_);
  }

  // Meetings take turns at two barriers. With one, ThreadSanitizer would order a thread that wakes
  // late after what a quick one did before the next meeting, and miss their race.
  bool meet(int line, bool predicate) {
    const int turn = ++meeting_ % 2;
    if (predicate) raised_[turn].store(meeting_, std::memory_order_relaxed);
    lines_[turn].store(line, std::memory_order_relaxed);
    pthread_barrier_wait(&meetings_[turn]);
    if (const int other = lines_[turn].load(std::memory_order_relaxed); other != line) {
      std::fprintf(stderr, "A block's threads wait at lines %d and %d.\n", line, other);
      std::abort();
    }
    return raised_[turn].load(std::memory_order_relaxed) == meeting_;
  }

  static inline thread_local Team* own = nullptr;

 private:
  void serve(unsigned number) {
    own = this;
    blockDim.x = size_;
    for (;;) {
      pthread_barrier_wait(&start_);
      for (blockIdx.x = 0; blockIdx.x < blocks_; ++blockIdx.x) {
        // The parts go round, so that a race between two blocks is one between two real threads.
        threadIdx.x = (number + blockIdx.x) % size_;
        if (shared_bytes_ > 0) {
          if (number == 0) std::memset(shared_memory, 0xFF, shared_bytes_);
          meet(kBetweenBlocks, false);
        }
        (*kernel_)();
        if (shared_bytes_ > 0) meet(kBetweenBlocks, false);
      }
      pthread_barrier_wait(&end_);
    }
  }

  static inline thread_local long meeting_ = 0;
  const unsigned size_;
  pthread_barrier_t meetings_[2], start_, end_;
  std::atomic<long> raised_[2] = {};
  std::atomic<int> lines_[2] = {};
  unsigned blocks_;
  size_t shared_bytes_;
  const std::function<void()>* kernel_;
};

}  // namespace

bool shim::barrier(int line, bool predicate) { return Team::own->meet(line, predicate); }

cudaError_t shim::run_grid(unsigned blocks, unsigned threads, size_t shared_bytes,
                           const std::function<void()>& kernel) {
  if (blocks == 0 || threads == 0 || threads > 1024 || shared_bytes > kMostSharedBytes)
    return cudaErrorInvalidConfiguration;
  with_device_memory([&] {
    static auto& teams =
        *new std::map<unsigned, Team>;  // Their threads last as long as the process.
    teams.try_emplace(threads, threads).first->second.run(blocks, shared_bytes, kernel);
  });
  return cudaSuccess;
}
