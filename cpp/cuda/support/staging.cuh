#pragma once

#include <mutex>

#include "support/runtime.cuh"

namespace isofactor::gpu {

// Pinned memory that copies pass through, since a copy from pageable memory may wait for the whole
// stream. It has two halves: the host fills one while the device drains the other.
class Staging {
 public:
  Staging(cudaStream_t stream, std::size_t device_bytes);

  void upload(char* to, const char* from, std::size_t bytes, int threads);
  void download(char* to, const char* from, std::size_t bytes);

 private:
  // A place that no queued copy uses, of at most a half.
  char* take(std::size_t bytes);

  std::mutex mutex_;
  const cudaStream_t stream_;
  const std::size_t half_bytes_;
  char* memory_;
  cudaEvent_t drained_[2];
  int half_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace isofactor::gpu
