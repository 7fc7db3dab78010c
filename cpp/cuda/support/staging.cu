#include <cstring>

#include "isofactor/support/parallel.hpp"
#include "support/device.hpp"
#include "support/staging.cuh"

namespace isofactor::gpu {
namespace {

constexpr Size kBytesForThread = 2 << 20;

}  // namespace

Staging::Staging(cudaStream_t stream, std::size_t device_bytes)
    : stream_(stream), half_bytes_(std::clamp<std::size_t>(device_bytes >> 24, 1, 4096) << 12) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, 2 * half_bytes_, cudaHostAllocDefault), "pin host memory");
  memory_ = static_cast<char*>(memory);
  for (cudaEvent_t& event : drained_)
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "make an event");
}

char* Staging::take(std::size_t bytes) {
  if (taken_ + bytes > half_bytes_) {
    check(cudaEventRecord(drained_[half_], stream_), "mark the stream");
    half_ = 1 - half_;
    taken_ = 0;
    check(cudaEventSynchronize(drained_[half_]), "finish a copy");
  }
  return memory_ + half_ * half_bytes_ + std::exchange(taken_, taken_ + round_up(bytes, 256));
}

void Staging::upload(char* to, const char* from, std::size_t bytes, int threads) {
  const std::lock_guard lock(mutex_);
  for (std::size_t first = 0; first < bytes; first += half_bytes_) {
    const std::size_t count = std::min(half_bytes_, bytes - first);
    char* staged = take(count);
    parallel_for(Context(threads), count, kBytesForThread, [&](Size begin, Size end, int) {
      std::memcpy(staged + begin, from + first + begin, end - begin);
    });
    check(cudaMemcpyAsync(to + first, staged, count, cudaMemcpyHostToDevice, stream_),
          "copy to the GPU");
  }
}

void Staging::download(char* to, const char* from, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  for (std::size_t first = 0; first < bytes; first += half_bytes_) {
    const std::size_t count = std::min(half_bytes_, bytes - first);
    char* staged = take(count);
    check(cudaMemcpyAsync(staged, from + first, count, cudaMemcpyDeviceToHost, stream_),
          "copy from the GPU");
    wait();
    std::memcpy(to + first, staged, count);
    taken_ = 0;
  }
}

}  // namespace isofactor::gpu
