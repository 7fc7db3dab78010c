// The one device and its memory. As on a GPU, the host faults if it touches that memory, and new
// memory holds rubbish. ISOFACTOR_SHIM_BYTES and ISOFACTOR_SHIM_CAPABILITY describe the device.

#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstdlib>
#include <map>
#include <mutex>

namespace {

constexpr size_t kMargin = 4096;  // On both sides of an allocation, for AddressSanitizer to watch.

std::recursive_mutex mutex;
std::map<char*, size_t> allocations;
size_t used = 0;

size_t setting(const char* name, size_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::strtoull(text, nullptr, 10) : otherwise;
}

size_t capacity() { return setting("ISOFACTOR_SHIM_BYTES", 1 << 30); }
int capability() { return setting("ISOFACTOR_SHIM_CAPABILITY", 8); }
size_t mapped(size_t bytes) { return (bytes / kMargin + 3) * kMargin; }

void protect_all(int access) {
  for (const auto& [data, bytes] : allocations) mprotect(data - kMargin, mapped(bytes), access);
}

}  // namespace

void shim::with_device_memory(const std::function<void()>& action) {
  const std::lock_guard lock(mutex);
  protect_all(PROT_READ | PROT_WRITE);
  action();
  protect_all(PROT_NONE);
}

bool shim::is_on_device(const void* data, size_t bytes) {
  const std::lock_guard lock(mutex);
  char* first = static_cast<char*>(const_cast<void*>(data));
  auto holder = allocations.upper_bound(first);
  if (holder == allocations.begin()) return false;
  --holder;
  return first + bytes <= holder->first + holder->second;
}

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorInvalidValue ? "a pointer is not in the right memory"
                                         : "the launch is beyond a GPU's limits";
}

cudaError_t cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
cudaError_t cudaGetDevice(int* ordinal) { return *ordinal = 0, cudaSuccess; }
cudaError_t cudaSetDevice(int) { return cudaSuccess; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* device, int) {
  *device = {"host shim", capability(), 0, capacity()};
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) {
  return *value = capability(), cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  const std::lock_guard lock(mutex);
  *total = capacity();
  *available = *total - std::min(used, *total);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** out, size_t bytes) {
  const std::lock_guard lock(mutex);
  if (used + bytes > capacity()) return cudaErrorMemoryAllocation;
  void* map =
      mmap(nullptr, mapped(bytes), PROT_WRITE | PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (map == MAP_FAILED) return cudaErrorMemoryAllocation;
  char* data = static_cast<char*>(map) + kMargin;
  ASAN_POISON_MEMORY_REGION(map, mapped(bytes));
  ASAN_UNPOISON_MEMORY_REGION(data, bytes);
  std::memset(data, 0xFF, bytes);  // NaN as a number, and -1 as an index.
  mprotect(map, mapped(bytes), PROT_NONE);
  used += allocations[data] = bytes;
  return *out = data, cudaSuccess;
}

cudaError_t cudaFree(void* data) {
  const std::lock_guard lock(mutex);
  const auto [first, bytes] = *allocations.find(static_cast<char*>(data));
  ASAN_UNPOISON_MEMORY_REGION(first - kMargin, mapped(bytes));
  munmap(first - kMargin, mapped(bytes));
  allocations.erase(first);
  used -= bytes;
  return cudaSuccess;
}

cudaError_t cudaMemset(void* data, int value, size_t bytes) {
  if (!shim::is_on_device(data, bytes)) return cudaErrorInvalidValue;
  shim::with_device_memory([&] { std::memset(data, value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  const bool uploads = kind == cudaMemcpyHostToDevice;
  if (shim::is_on_device(to, bytes) != uploads || shim::is_on_device(from, bytes) == uploads)
    return cudaErrorInvalidValue;
  shim::with_device_memory([&] { std::memcpy(to, from, bytes); });
  return cudaSuccess;
}
