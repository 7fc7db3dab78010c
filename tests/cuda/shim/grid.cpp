// Runs a grid, block after block, with a fiber for each thread of a block. A fiber runs until it
// must meet others, and then the next one does, so a meeting costs no system call.
//
// ThreadSanitizer takes each fiber for a thread, and hears only of the order that CUDA promises:
// from __syncthreads, __syncwarp and the ends of a kernel, and none from a shuffle or a vote. Odd
// and even blocks have separate fibers, so it sees races between adjacent blocks too. This file is
// built without sanitizers, which would report the turn-taking itself.

#include <cuda_runtime.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>

extern "C" {
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
[[gnu::weak]] void __tsan_acquire(void* object);
[[gnu::weak]] void __tsan_release(void* object);
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* data, size_t bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* data, size_t bytes);
}

// What the kernels see as constants.
unsigned thread_number asm("threadIdx"), block_number asm("blockIdx"), block_size asm("blockDim");

namespace isofactor::gpu {
void* shim_shared_memory;
}

namespace {

constexpr unsigned kWarp = 32;
constexpr int kReturned = 0;  // As the line of a meeting.
constexpr size_t kStackBytes = 64 << 10;
constexpr unsigned kSwitchWithoutOrder = 1;

struct Fiber {
  void* resume[5];
  void* for_sanitizer;
  bool exists;
};

// What a meeting's threads release and acquire. Meetings take turns, or a thread that resumes late
// would be ordered after what a quick one did before the next meeting, and their race be missed.
struct Gate {
  void* next(bool is_last) { return &turns[(is_last ? count++ : count) % 2]; }

  long turns[2], count;
};

struct Team {
  Fiber fibers[shim::kMostThreads];
  Gate block, warps[shim::kMostThreads / kWarp];
  long between_blocks[2];
  alignas(16) std::uint64_t shared[shim::kMostSharedBytes / 8];
};

// What the threads bring to a meeting. These take turns too.
struct Offers {
  std::uint64_t values[kWarp];
  shim::Reduction reduction;
};

Team teams[2];
Fiber host;
const shim::Grid* grid;
long launched, finished;
int warp_line, block_line;
Offers offers[2];
unsigned offer_count;
bool raised[2];

Team& team() { return teams[block_number % 2]; }
unsigned lane() { return thread_number % kWarp; }
bool is_last_thread() { return thread_number + 1 == block_size; }

void release(void* object) {
  if (__tsan_release) __tsan_release(object);
}

void acquire(void* object) {
  if (__tsan_acquire) __tsan_acquire(object);
}

void serve();

// Only a fiber's start needs a context. swapcontext would make a system call at every switch.
[[gnu::noinline]] void start(Fiber& fiber) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {std::malloc(kStackBytes), 0, kStackBytes};
  makecontext(&context, serve, 0);
  fiber.exists = true;
  if (__tsan_create_fiber) {
    fiber.for_sanitizer = __tsan_create_fiber(0);
    __tsan_switch_to_fiber(fiber.for_sanitizer, kSwitchWithoutOrder);
  }
  setcontext(&context);
}

[[gnu::noinline]] void jump_to(Fiber& fiber) {
  if (!fiber.exists) start(fiber);
  if (__tsan_switch_to_fiber) __tsan_switch_to_fiber(fiber.for_sanitizer, kSwitchWithoutOrder);
  __builtin_longjmp(fiber.resume, 1);
}

[[gnu::noinline]] void switch_over(Fiber& from, Fiber& to) {
  if (__builtin_setjmp(from.resume) == 0) jump_to(to);
}

void pass_to(unsigned thread) {
  Fiber* fibers = team().fibers;
  switch_over(fibers[std::exchange(thread_number, thread)], fibers[thread]);
}

// The first to arrive says where the meeting is.
void arrive(int& place, bool is_first, int line, const char* group) {
  if (is_first) place = line;
  if (place == line) return;
  std::fprintf(stderr, "A %s's threads wait at lines %d and %d (0 is the kernel's end).\n", group,
               place, line);
  std::abort();
}

void wait_for_warp(int line, unsigned mask) {
  arrive(warp_line, lane() == 0, line, "warp");
  if (mask != 0xFFFFFFFF) {
    std::fprintf(stderr, "Line %d leaves lanes out, which the shim cannot follow.\n", line);
    std::abort();
  }
  pass_to(thread_number - lane() + (lane() + 1) % kWarp);
}

Offers& next_offers() { return offers[(lane() == kWarp - 1 ? offer_count++ : offer_count) % 2]; }

void arrive_in_block(int line) {
  arrive(warp_line, lane() == 0, line, "warp");
  arrive(block_line, thread_number == 0, line, "block");
}

void serve() {
  for (;;) {
    // A team's next block takes over its shared memory, and so must come after.
    const bool shares = grid->shared_bytes > 0;
    const unsigned turn = block_number / 2 % 2;
    if (block_number < 2) acquire(&launched);
    if (block_number >= 2 && shares) acquire(&team().between_blocks[1 - turn]);
    grid->kernel();
    if (shares) release(&team().between_blocks[turn]);
    if (block_number + 2 >= grid->blocks) release(&finished);
    arrive_in_block(kReturned);
    if (is_last_thread()) {
      switch_over(team().fibers[thread_number], host);
    } else {
      pass_to(thread_number + 1);
    }
  }
}

void hand_out_shared_memory(size_t bytes) {
  if (__asan_poison_memory_region && block_number < 2) {
    __asan_poison_memory_region(team().shared, sizeof team().shared);
    __asan_unpoison_memory_region(team().shared, bytes);
  }
  volatile std::uint64_t* words = team().shared;  // Not by memset, which the sanitizers watch.
  for (size_t at = 0; at < bytes / 8; ++at) words[at] = ~std::uint64_t{0};
  isofactor::gpu::shim_shared_memory = team().shared;
}

}  // namespace

bool shim::meet_block(int line, bool predicate) {
  arrive_in_block(line);
  bool& any = raised[team().block.count % 2];
  any = predicate || (thread_number > 0 && any);
  void* gate = team().block.next(is_last_thread());
  release(gate);
  pass_to((thread_number + 1) % block_size);
  acquire(gate);
  return any;
}

void shim::meet_warp(int line) {
  void* gate = team().warps[thread_number / kWarp].next(lane() == kWarp - 1);
  release(gate);
  wait_for_warp(line, 0xFFFFFFFF);
  acquire(gate);
}

std::uint64_t shim::exchange(int line, unsigned mask, std::uint64_t value, unsigned source) {
  Offers& offered = next_offers();
  offered.values[lane()] = value;
  wait_for_warp(line, mask);
  return offered.values[source % kWarp];
}

shim::Reduction shim::reduce(int line, unsigned mask, unsigned value) {
  Reduction& total = next_offers().reduction;
  total.any = lane() == 0 ? value : total.any | value;
  total.least = lane() == 0 || value < total.least ? value : total.least;
  wait_for_warp(line, mask);
  return total;
}

void shim::run(const Grid& launch) {
  grid = &launch;
  block_size = launch.threads;
  host.exists = true;
  if (__tsan_get_current_fiber) host.for_sanitizer = __tsan_get_current_fiber();
  release(&launched);
  for (block_number = 0; block_number < launch.blocks; ++block_number) {
    hand_out_shared_memory(launch.shared_bytes);
    thread_number = 0;
    switch_over(host, team().fibers[0]);
  }
  acquire(&finished);
}
