#include <stdexcept>

#include "support/runtime.cuh"

namespace isofactor::gpu {
namespace {

constexpr int kOldestCapability = 8;

std::string cause(cudaError_t status) {
  switch (status) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
      return "this machine has no NVIDIA driver, or one too old for CUDA " + runtime_version();
    case cudaErrorNoDevice:
      return "the driver shows no GPU (see CUDA_VISIBLE_DEVICES)";
    case cudaErrorInitializationError:
      return "it could not start, as happens in a forked process whose parent has used it";
    case cudaErrorNoKernelImageForDevice:
      return "this build has no code for the GPU's compute capability (see CUDAARCHS)";
    default:
      return cudaGetErrorString(status);
  }
}

int device_count() {
  int count = 0;  // Without a driver the call leaves it unset.
  const cudaError_t status = cudaGetDeviceCount(&count);
  check(status == cudaSuccess && count == 0 ? cudaErrorNoDevice : status, "find a GPU");
  return count;
}

}  // namespace

void check(cudaError_t status, const char* job) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA could not ") + job + ": " + cause(status) + ".");
}

std::string runtime_version() {
  return std::to_string(CUDART_VERSION / 1000) + "." + std::to_string(CUDART_VERSION % 1000 / 10);
}

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> found;
  for (int ordinal = 0, count = device_count(); ordinal < count; ++ordinal) {
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, ordinal), "describe a GPU");
    found.push_back({device.name, device.major, device.minor, device.totalGlobalMem});
  }
  return found;
}

int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "describe a GPU");
  return value;
}

void require_usable(int ordinal) {
  const std::string name = "GPU " + std::to_string(ordinal);
  if (const int count = device_count(); ordinal < 0 || ordinal >= count) {
    throw std::runtime_error("CUDA has no " + name + ": it sees " + std::to_string(count) +
                             ", numbered from 0.");
  }
  if (const int major = attribute(cudaDevAttrComputeCapabilityMajor, ordinal);
      major < kOldestCapability) {
    throw std::runtime_error("The CUDA kernels need compute capability 8.0 or more, and " + name +
                             " has " + std::to_string(major) + ".x.");
  }
  if (!attribute(cudaDevAttrMemoryPoolsSupported, ordinal))
    throw std::runtime_error("The CUDA kernels need memory pools, which " + name + " lacks.");
}

}  // namespace isofactor::gpu
