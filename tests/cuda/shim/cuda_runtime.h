// A stand-in for the CUDA runtime, so that the kernels and their launch logic compile unchanged for
// the host and run under the sanitizers. It has only what isofactor uses. grid.cpp runs the
// kernels, and device.cpp has the devices, their memory and their streams.
#pragma once

#include <dlfcn.h>
#include <math.h>

#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

#define __global__
#define __device__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __syncthreads() shim::meet_block(__LINE__, false)
#define __syncthreads_or(predicate) shim::meet_block(__LINE__, predicate)
#define __syncwarp() shim::meet_warp(__LINE__)
#define __shfl_sync(mask, value, lane) shim::shuffle(__LINE__, mask, value, lane)
#define __shfl_xor_sync(mask, value, bits) \
  shim::shuffle(__LINE__, mask, value, threadIdx.x ^ (bits))
#define __reduce_or_sync(mask, value) shim::reduce(__LINE__, mask, value).any
#define __reduce_min_sync(mask, value) shim::reduce(__LINE__, mask, value).least
#define __ballot_sync(mask, vote) __reduce_or_sync(mask, ((vote) ? 1u : 0u) << threadIdx.x % 32)
#define __popc __builtin_popcount
// The kernels' `extern __shared__` array becomes a pointer to the block's own.
#define shared_memory (*shim_shared_memory)
#define dlopen(name, flags) shim::driver_library(name)
#define dlsym(library, name) shim::driver_function(library, name)
#define CUDART_VERSION 0

struct dim3 {
  dim3(unsigned x = 1) : x(x) {}
  unsigned x;
};

// To a thread they are constants, and the sanitizers need not watch those.
extern const struct Coordinate {
  unsigned x;
} threadIdx, blockIdx, blockDim;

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
enum cudaDeviceAttr {
  cudaDevAttrComputeCapabilityMajor,
  cudaDevAttrMemoryPoolsSupported,
  cudaDevAttrMultiProcessorCount,
};
enum cudaMemPoolAttr {
  cudaMemPoolAttrReleaseThreshold,
  cudaMemPoolAttrReservedMemCurrent,
  cudaMemPoolAttrUsedMemCurrent,
};
enum {
  cudaStreamNonBlocking,
  cudaEventDisableTiming,
  cudaHostAllocDefault,
  cudaMemAllocationTypePinned,
  cudaMemLocationTypeDevice,
};

struct cudaDeviceProp {
  char name[256];
  int major, minor;
  size_t totalGlobalMem;
};

struct cudaMemPoolProps {
  int allocType;
  struct {
    int type, id;
  } location;
};

using cudaStream_t = struct ShimStream*;
using cudaEvent_t = struct ShimEvent*;
using cudaMemPool_t = struct ShimPool*;

const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* device, int ordinal);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal);
cudaError_t cudaSetDevice(int ordinal);
cudaError_t cudaMemGetInfo(size_t* available, size_t* total);
cudaError_t cudaHostAlloc(void** data, size_t bytes, unsigned flags);
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes);
cudaError_t cudaMallocFromPoolAsync(void** data, size_t bytes, cudaMemPool_t pool, cudaStream_t);
cudaError_t cudaFreeAsync(void* data, cudaStream_t stream);
cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind, cudaStream_t);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);

namespace shim {

constexpr unsigned kMostThreads = 256;
constexpr size_t kMostSharedBytes = 48 << 10;

// A meeting ends the process if some of its threads are at another line, or have returned.
// This one returns whether any thread's predicate was true.
bool meet_block(int line, bool predicate);
void meet_warp(int line);
std::uint64_t exchange(int line, unsigned mask, std::uint64_t value, unsigned source);

struct Reduction {
  unsigned any, least;
};
Reduction reduce(int line, unsigned mask, unsigned value);

template <class T>
T shuffle(int line, unsigned mask, T value, unsigned source) {
  static_assert(std::is_arithmetic_v<T>, "a shuffle moves one number");
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = exchange(line, mask, bits, source);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

struct Grid {
  unsigned blocks, threads;
  size_t shared_bytes;
  std::function<void()> kernel;
};

void run(const Grid& grid);
cudaError_t enqueue(Grid grid, cudaStream_t stream);
// Whether the current device has these bytes allocated.
bool is_on_device(const void* data, size_t bytes);
void* driver_library(const char* name);
void* driver_function(void* library, const char* name);

template <class T>
bool kernel_can_read(const T& argument) {
  if constexpr (std::is_pointer_v<T>) return !argument || is_on_device(argument, 0);
  return true;
}

template <class... Parameters, size_t... kAt>
cudaError_t launch(void (*kernel)(Parameters...), Grid grid, void** arguments, cudaStream_t stream,
                   std::index_sequence<kAt...>) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...), "arguments are copied as bytes");
  const auto with_values = [&](Parameters... values) {
    if (!(kernel_can_read(values) && ...)) return cudaErrorInvalidValue;
    grid.kernel = [=]() __attribute__((no_sanitize("thread"))) { kernel(values...); };
    return enqueue(std::move(grid), stream);
  };
  return with_values(*static_cast<Parameters*>(arguments[kAt])...);
}

}  // namespace shim

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return shim::launch(kernel, {grid.x, block.x, shared_bytes, {}}, arguments, stream,
                      std::index_sequence_for<Parameters...>());
}

inline int atomicAdd(int* total, int value) {
  return __atomic_fetch_add(total, value, __ATOMIC_RELAXED);
}

// Left plain, so that ThreadSanitizer reports a sum whose order, and so its rounding, is not fixed.
inline void atomicAdd(double* total, double value) { *total += value; }

// The shim is built without contraction, so each operation is rounded by itself.
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __dadd_rn(double a, double b) { return a + b; }
inline float __fadd_rn(float a, float b) { return a + b; }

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
