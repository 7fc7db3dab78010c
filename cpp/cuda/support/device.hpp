#pragma once

#include "isofactor/support/types.hpp"

// Each GPU that has been used has one stream and one memory pool of ours, apart from those of other
// libraries. All work joins that stream in order, and only wait() and copy_to_host() wait for it.
namespace isofactor::gpu {

struct Device;

// Makes a GPU current on this thread, and then puts back the context that was, or none.
class DeviceScope {
 public:
  explicit DeviceScope(int ordinal);
  DeviceScope(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  Device* outer_device_;
  void* outer_context_ = nullptr;
};

// Needs no scope. The last release hands the pool's memory back to the driver.
void release(int ordinal, void* data) noexcept;

// The rest act on the current GPU.
int current_ordinal();
int multiprocessors();
// With what the pool holds unused.
std::size_t free_bytes();
void* allocate(std::size_t bytes);
void clear(void* data, std::size_t bytes);
// `from` may change as soon as this returns.
void copy_to_device(void* to, const void* from, std::size_t bytes, int threads);
void copy_to_host(void* to, const void* from, std::size_t bytes);
void wait();

struct Usage {
  Size waits;  // For the stream, since the process began.
  std::size_t pool_bytes;
};

Usage usage();

}  // namespace isofactor::gpu
