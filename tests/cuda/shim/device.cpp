// Two devices. As on a GPU, the host faults if it touches their memory, and new memory holds
// rubbish. A stream does its work as late as it may: when the host waits for it. ISOFACTOR_SHIM_
// and BYTES, CAPABILITY, POOLS or MULTIPROCESSORS name the variables that describe the devices.

#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <string>

struct ShimPool {
  size_t used = 0, reserved = 0;
  std::uint64_t kept = 0;
};

namespace {

constexpr int kDevices = 2;
constexpr size_t kMargin = 4096;  // On both sides of an allocation, for AddressSanitizer to watch.

using Regions = std::map<const char*, size_t>;

struct Context {
  ShimPool pool;
  Regions allocated;
  long uses = 0;
};

}  // namespace

struct ShimStream {
  Context* context;
  std::deque<std::function<void()>> queue;
  long done = 0;
};

struct ShimEvent {
  ShimStream* stream = nullptr;
  long after = 0;
};

namespace {

std::recursive_mutex mutex;
Context contexts[kDevices];
thread_local Context* bound = nullptr;
Regions pinned, mappings;  // The mappings outlast their release until the stream comes to it.
unsigned widest_grid = 0;

size_t setting(const std::string& name, size_t otherwise) {
  const char* text = std::getenv(("ISOFACTOR_SHIM_" + name).c_str());
  return text ? std::strtoull(text, nullptr, 10) : otherwise;
}

size_t capacity() { return setting("BYTES", 1 << 30); }
int capability() { return setting("CAPABILITY", 8); }
size_t mapped(size_t bytes) { return (bytes / kMargin + 3) * kMargin; }
char* map_of(const char* data) { return const_cast<char*>(data) - kMargin; }

// Like the runtime, it opens device 0 for a thread that has no context.
Context& current() {
  if (!bound) cudaSetDevice(0);
  return *bound;
}

bool holds(const Regions& regions, const void* data, size_t bytes) {
  const char* first = static_cast<const char*>(data);
  auto holder = regions.upper_bound(first);
  if (holder == regions.begin()) return false;
  --holder;
  return first + bytes <= holder->first + holder->second;
}

void protect_all(int access) {
  for (const auto& [data, bytes] : mappings) mprotect(map_of(data), mapped(bytes), access);
}

cudaError_t submit(ShimStream* stream, std::function<void()> work) {
  const std::lock_guard lock(mutex);
  if (!stream || stream->context != &current()) return cudaErrorInvalidValue;
  stream->queue.push_back(std::move(work));
  return cudaSuccess;
}

void work_until(ShimStream& stream, long count) {
  if (stream.done >= count) return;
  protect_all(PROT_READ | PROT_WRITE);
  for (; stream.done < count; ++stream.done) {
    stream.queue.front()();
    stream.queue.pop_front();
  }
  protect_all(PROT_NONE);
}

int get_context(void** context) { return *context = bound, 0; }
int set_context(void* context) { return bound = static_cast<Context*>(context), 0; }

}  // namespace

// For the tests, through ctypes.
#pragma GCC visibility push(default)
extern "C" int cuCtxGetCurrent(void** context) { return get_context(context); }
extern "C" int cuCtxSetCurrent(void* context) { return set_context(context); }
extern "C" int shim_uses_of_device(int ordinal) { return contexts[ordinal].uses; }
// The most blocks in a launch of full-sized ones, since the last call.
extern "C" int shim_widest_grid() { return std::exchange(widest_grid, 0); }
#pragma GCC visibility pop

void* shim::driver_library(const char*) { return contexts; }

void* shim::driver_function(void*, const char* name) {
  if (name == std::string("cuCtxGetCurrent")) return reinterpret_cast<void*>(get_context);
  return name == std::string("cuCtxSetCurrent") ? reinterpret_cast<void*>(set_context) : nullptr;
}

bool shim::is_on_device(const void* data, size_t bytes) {
  const std::lock_guard lock(mutex);
  return holds(current().allocated, data, bytes);
}

cudaError_t shim::enqueue(Grid grid, cudaStream_t stream) {
  if (grid.blocks == 0 || grid.threads == 0 || grid.threads % 32 != 0 ||
      grid.threads > kMostThreads || grid.shared_bytes > kMostSharedBytes)
    return cudaErrorInvalidConfiguration;
  const std::lock_guard lock(mutex);
  if (grid.threads == kMostThreads) widest_grid = std::max(widest_grid, grid.blocks);
  return submit(stream, [grid = std::move(grid)] { run(grid); });
}

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorInvalidValue ? "a pointer or a stream is not in the right place"
                                         : "the launch is beyond a GPU's limits";
}

cudaError_t cudaGetDeviceCount(int* count) { return *count = kDevices, cudaSuccess; }

cudaError_t cudaSetDevice(int ordinal) {
  const std::lock_guard lock(mutex);
  bound = &contexts[ordinal];
  ++bound->uses;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* device, int) {
  *device = {"host shim", capability(), 0, capacity()};
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  *value = attribute == cudaDevAttrComputeCapabilityMajor ? capability()
           : attribute == cudaDevAttrMemoryPoolsSupported ? setting("POOLS", 1)
                                                          : setting("MULTIPROCESSORS", 2);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  const std::lock_guard lock(mutex);
  *total = capacity();
  *available = *total - std::min(current().pool.reserved, *total);
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** data, size_t bytes, unsigned) {
  const std::lock_guard lock(mutex);
  current();
  *data = std::memset(std::malloc(bytes), 0xFF, bytes);
  pinned[static_cast<char*>(*data)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return *pool = &contexts[properties->location.id].pool, cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  if (attribute != cudaMemPoolAttrReleaseThreshold) return cudaErrorInvalidValue;
  return pool->kept = *static_cast<std::uint64_t*>(value), cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  const std::lock_guard lock(mutex);
  *static_cast<std::uint64_t*>(value) =
      attribute == cudaMemPoolAttrUsedMemCurrent ? pool->used : pool->reserved;
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes) {
  const std::lock_guard lock(mutex);
  pool->reserved = std::clamp(bytes, pool->used, pool->reserved);
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** out, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  if (pool != &current().pool) return cudaErrorInvalidValue;
  if (pool->used + bytes > capacity()) return cudaErrorMemoryAllocation;
  void* map = mmap(nullptr, mapped(bytes), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (map == MAP_FAILED) return cudaErrorMemoryAllocation;
  char* data = static_cast<char*>(map) + kMargin;
  ASAN_POISON_MEMORY_REGION(map, mapped(bytes));
  ASAN_UNPOISON_MEMORY_REGION(data, bytes);
  pool->used += current().allocated[data] = mappings[data] = bytes;
  pool->reserved = std::max(pool->reserved, pool->used);
  // NaN as a number, and -1 as an index.
  return cudaMemsetAsync(*out = data, 0xFF, bytes, stream);
}

cudaError_t cudaFreeAsync(void* released, cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  const char* data = static_cast<char*>(released);
  const size_t bytes = current().allocated.at(data);
  current().allocated.erase(data);
  current().pool.used -= bytes;
  return submit(stream, [=] {
    ASAN_UNPOISON_MEMORY_REGION(map_of(data), mapped(bytes));
    munmap(map_of(data), mapped(bytes));
    mappings.erase(data);
  });
}

cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t stream) {
  if (!shim::is_on_device(data, bytes)) return cudaErrorInvalidValue;
  return submit(stream, [=] { std::memset(data, value, bytes); });
}

// It refuses pageable memory, with which a real copy might wait for the stream.
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  const bool uploads = kind == cudaMemcpyHostToDevice;
  if (!shim::is_on_device(uploads ? to : from, bytes) || !holds(pinned, uploads ? from : to, bytes))
    return cudaErrorInvalidValue;
  return submit(stream, [=] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return *stream = new ShimStream{&current(), {}}, cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  work_until(*stream, stream->done + stream->queue.size());
  return cudaMemPoolTrimTo(&stream->context->pool, stream->context->pool.kept);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  current();
  return *event = new ShimEvent, cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  *event = {stream, stream->done + static_cast<long>(stream->queue.size())};
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const std::lock_guard lock(mutex);
  if (event->stream) work_until(*event->stream, event->after);
  return cudaSuccess;
}
