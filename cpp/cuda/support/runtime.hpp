#pragma once

#include <string>

#include "isofactor/support/types.hpp"

// The CUDA runtime, for code that the host compiler sees. Every failure is a std::runtime_error
// that names CUDA and the cause.
namespace isofactor::gpu {

struct DeviceInfo {
  std::string name;
  int major, minor;  // Of the compute capability.
  std::size_t bytes;
};

std::string runtime_version();
// Throws if there is none.
std::vector<DeviceInfo> devices();
// Makes a device current on this thread, and returns the one that was.
int select_device(int ordinal);
void restore_device(int ordinal) noexcept;

std::size_t free_bytes();
void* allocate(std::size_t bytes);
void release(void* data) noexcept;
void clear(void* data, std::size_t bytes);
void copy_to_device(void* to, const void* from, std::size_t bytes);
void copy_to_host(void* to, const void* from, std::size_t bytes);
// Returns when all the kernels have ended.
void wait();

}  // namespace isofactor::gpu
