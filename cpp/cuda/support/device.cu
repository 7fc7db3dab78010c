#include <dlfcn.h>

#include <atomic>
#include <map>
#include <mutex>
#include <stdexcept>

#include "support/device.hpp"
#include "support/runtime.cuh"
#include "support/staging.cuh"

namespace isofactor::gpu {
namespace {

constexpr std::size_t kSurelyWithinDevice = 1 << 30;

cudaStream_t new_stream() {
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
  return stream;
}

cudaMemPool_t new_pool(int ordinal) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;  // As opposed to managed.
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal;
  cudaMemPool_t pool;
  check(cudaMemPoolCreate(&pool, &properties), "make a memory pool");
  // By default a pool empties at every wait.
  std::uint64_t kept = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept), "set up a pool");
  return pool;
}

struct Memory {
  Memory() { check(cudaMemGetInfo(&available, &total), "measure the free memory"); }

  std::size_t available = 0, total = 0;
};

}  // namespace

struct Device {
  explicit Device(int ordinal)
      : ordinal(ordinal),
        stream(new_stream()),
        pool(new_pool(ordinal)),
        staging(stream, Memory().total) {}

  std::size_t pool_bytes(cudaMemPoolAttr which) const {
    std::uint64_t bytes = 0;
    check(cudaMemPoolGetAttribute(pool, which, &bytes), "measure the pool");
    return bytes;
  }

  const int ordinal;
  const cudaStream_t stream;
  const cudaMemPool_t pool;
  Staging staging;
  std::atomic<Size> allocations{0}, waits{0};
};

namespace {

thread_local Device* current = nullptr;

// The runtime can go back only to a device, and cudaSetDevice(0) would open a context there. The
// driver can go back to none. It is not linked, so that the module loads without one.
struct Driver {
  Driver() {
    if (void* library = dlopen("libcuda.so.1", RTLD_NOW)) {
      get_context = reinterpret_cast<decltype(get_context)>(dlsym(library, "cuCtxGetCurrent"));
      set_context = reinterpret_cast<decltype(set_context)>(dlsym(library, "cuCtxSetCurrent"));
    }
    if (!get_context || !set_context) check(cudaErrorInsufficientDriver, "load its driver");
  }

  int (*get_context)(void**) = nullptr;
  int (*set_context)(void*) = nullptr;
};

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

// Never destroyed, since the runtime may be gone by the time that statics are.
Device& device_numbered(int ordinal) {
  static std::mutex mutex;
  static auto& opened = *new std::map<int, Device>;
  const std::lock_guard lock(mutex);
  return opened.try_emplace(ordinal, ordinal).first->second;
}

std::string megabytes(std::size_t bytes) {
  return std::to_string((bytes + 999'999) / 1'000'000) + " MB";
}

void empty_pool() {
  wait();  // Memory counts as in use until the host has seen its release happen.
  check(cudaMemPoolTrimTo(current->pool, 0), "give memory back");
}

}  // namespace

DeviceScope::DeviceScope(int ordinal) : outer_device_(current) {
  if (current && current->ordinal == ordinal) return;
  require_usable(ordinal);
  driver().get_context(&outer_context_);
  try {
    check(cudaSetDevice(ordinal), "open the GPU");
    current = &device_numbered(ordinal);
  } catch (...) {
    driver().set_context(outer_context_);
    throw;
  }
}

DeviceScope::~DeviceScope() {
  if (std::exchange(current, outer_device_) != outer_device_) driver().set_context(outer_context_);
}

int current_ordinal() { return current->ordinal; }
cudaStream_t current_stream() { return current->stream; }
int multiprocessors() { return attribute(cudaDevAttrMultiProcessorCount, current->ordinal); }
Usage usage() { return {current->waits, current->pool_bytes(cudaMemPoolAttrReservedMemCurrent)}; }

std::size_t free_bytes() {
  const std::size_t held = current->pool_bytes(cudaMemPoolAttrReservedMemCurrent);
  const std::size_t used = current->pool_bytes(cudaMemPoolAttrUsedMemCurrent);
  return Memory().available + held - std::min(used, held);
}

void* allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  void* data = nullptr;
  const auto from_pool = [&] {
    // The pool might take all that there is before it gave up.
    if (bytes > kSurelyWithinDevice && bytes > Memory().total) return cudaErrorMemoryAllocation;
    return cudaMallocFromPoolAsync(&data, bytes, current->pool, current->stream);
  };
  cudaError_t status = from_pool();
  if (status == cudaErrorMemoryAllocation) {  // What the pool holds may be in the wrong pieces.
    empty_pool();
    status = from_pool();
  }
  if (status == cudaErrorMemoryAllocation) {
    throw std::runtime_error("CUDA is out of device memory: another " + megabytes(bytes) +
                             " are needed, and " + megabytes(free_bytes()) +
                             " are free. Use fewer rows, columns or neighbours, or the CPU.");
  }
  check(status, "allocate memory");
  ++current->allocations;
  return data;
}

void release(int ordinal, void* data) noexcept {
  try {
    const DeviceScope scope(ordinal);
    cudaFreeAsync(data, current->stream);
    if (--current->allocations == 0) empty_pool();
  } catch (const std::exception&) {
    // The device has failed or the process is ending. Any later use of it will say so.
  }
}

void clear(void* data, std::size_t bytes) {
  if (bytes > 0) check(cudaMemsetAsync(data, 0, bytes, current->stream), "clear memory");
}

void copy_to_device(void* to, const void* from, std::size_t bytes, int threads) {
  current->staging.upload(static_cast<char*>(to), static_cast<const char*>(from), bytes, threads);
}

void copy_to_host(void* to, const void* from, std::size_t bytes) {
  current->staging.download(static_cast<char*>(to), static_cast<const char*>(from), bytes);
}

void wait() {
  ++current->waits;
  check(cudaStreamSynchronize(current->stream), "finish a kernel");
}

}  // namespace isofactor::gpu
