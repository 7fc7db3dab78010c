#include <stdexcept>

#include "support/launch.cuh"
#include "support/runtime.hpp"

namespace isofactor::gpu {
namespace {

constexpr int kOldestCapability = 8;

std::string megabytes(std::size_t bytes) {
  return std::to_string((bytes + 999'999) / 1'000'000) + " MB";
}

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

int select_device(int ordinal) {
  const std::string name = "GPU " + std::to_string(ordinal);
  if (const int count = device_count(); ordinal < 0 || ordinal >= count) {
    throw std::runtime_error("CUDA has no " + name + ": it sees " + std::to_string(count) +
                             ", numbered from 0.");
  }
  int major = 0, previous = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal),
        "describe a GPU");
  if (major < kOldestCapability) {
    throw std::runtime_error("The CUDA kernels need compute capability 8.0 or more, and " + name +
                             " has " + std::to_string(major) + ".x.");
  }
  check(cudaGetDevice(&previous), "name the current GPU");
  check(cudaSetDevice(ordinal), "open the GPU");
  return previous;
}

void restore_device(int ordinal) noexcept { cudaSetDevice(ordinal); }

std::size_t free_bytes() {
  std::size_t available = 0, total = 0;
  check(cudaMemGetInfo(&available, &total), "measure the free memory");
  return available;
}

void* allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  void* data = nullptr;
  const cudaError_t status = cudaMalloc(&data, bytes);
  if (status == cudaErrorMemoryAllocation) {
    throw std::runtime_error("CUDA is out of device memory: another " + megabytes(bytes) +
                             " are needed, and " + megabytes(free_bytes()) +
                             " are free. Use fewer rows, columns or neighbours, or the CPU.");
  }
  check(status, "allocate memory");
  return data;
}

void release(void* data) noexcept {
  if (data) cudaFree(data);
}

void clear(void* data, std::size_t bytes) {
  if (bytes > 0) check(cudaMemset(data, 0, bytes), "clear memory");
}

void copy_to_device(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice), "copy to the GPU");
}

void copy_to_host(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost), "copy from the GPU");
}

void wait() { check(cudaStreamSynchronize(nullptr), "finish a kernel"); }

}  // namespace isofactor::gpu
