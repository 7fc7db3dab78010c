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
// Throws unless the GPU exists and can run the kernels. It opens no context.
void require_usable(int ordinal);

}  // namespace isofactor::gpu
