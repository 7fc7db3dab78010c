// A stand-in for the CUDA runtime, so that the kernels and their launch logic compile unchanged for
// the host and run under the sanitizers. A block's threads are real threads, __syncthreads is a
// barrier, and shared memory is a buffer. It has only what isofactor uses.
#pragma once

#include <math.h>

#include <cstring>
#include <functional>
#include <utility>

#define __global__
#define __device__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __syncthreads() shim::barrier(__LINE__, false)
#define __syncthreads_or(predicate) shim::barrier(__LINE__, predicate)
#define CUDART_VERSION 0

struct dim3 {
  dim3(unsigned x = 1) : x(x) {}
  unsigned x;
};

namespace shim {

struct Coordinate {
  unsigned x;
};

}  // namespace shim

extern __thread shim::Coordinate threadIdx, blockIdx, blockDim;

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInitializationError,
  cudaErrorInvalidConfiguration,
  cudaErrorStubLibrary,
  cudaErrorInsufficientDriver,
  cudaErrorNoDevice,
  cudaErrorNoKernelImageForDevice,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum cudaDeviceAttr { cudaDevAttrComputeCapabilityMajor };

struct cudaDeviceProp {
  char name[256];
  int major, minor;
  size_t totalGlobalMem;
};

const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* device, int ordinal);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal);
cudaError_t cudaGetDevice(int* ordinal);
cudaError_t cudaSetDevice(int ordinal);
cudaError_t cudaMemGetInfo(size_t* available, size_t* total);
cudaError_t cudaMalloc(void** data, size_t bytes);
cudaError_t cudaFree(void* data);
cudaError_t cudaMemset(void* data, int value, size_t bytes);
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
inline cudaError_t cudaStreamSynchronize(void*) { return cudaSuccess; }

namespace shim {

// Returns whether any thread's predicate was true. Ends the process if threads meet at different
// lines.
bool barrier(int line, bool predicate);
cudaError_t run_grid(unsigned blocks, unsigned threads, size_t shared_bytes,
                     const std::function<void()>& kernel);
// Holds all device memory open, for one thread at a time, while `action` runs.
void with_device_memory(const std::function<void()>& action);
bool is_on_device(const void* data, size_t bytes);

template <class T>
bool kernel_can_read(const T& argument) {
  if constexpr (std::is_pointer_v<T>) return !argument || is_on_device(argument, 0);
  return true;
}

template <class... Parameters, size_t... kAt>
cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                   size_t shared_bytes, std::index_sequence<kAt...>) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...), "arguments are copied as bytes");
  if (!(kernel_can_read(*static_cast<Parameters*>(arguments[kAt])) && ...))
    return cudaErrorInvalidValue;
  return run_grid(grid.x, block.x, shared_bytes,
                  [&] { kernel(*static_cast<Parameters*>(arguments[kAt])...); });
}

}  // namespace shim

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes) {
  return shim::launch(kernel, grid, block, arguments, shared_bytes,
                      std::index_sequence_for<Parameters...>());
}

inline int atomicAdd(int* total, int value) {
  return __atomic_fetch_add(total, value, __ATOMIC_RELAXED);
}

// The shim is built without contraction, so a plain product is rounded by itself.
inline double __dmul_rn(double a, double b) { return a * b; }

inline unsigned __float_as_uint(float value) {
  unsigned bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

inline float __uint_as_float(unsigned bits) {
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}
