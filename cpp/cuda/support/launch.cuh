#pragma once

#include <tuple>

#include "isofactor/support/errors.hpp"
#include "support/runtime.cuh"

// Kernels are launched through the runtime's function and not with chevrons, so that every source
// here is also plain C++, which the tests compile against a stand-in for <cuda_runtime.h>.
namespace isofactor::gpu {

// What a block may have without asking.
constexpr Size kMostSharedBytes = 48 << 10;

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), Size blocks, int threads, std::size_t shared_bytes,
            const Arguments&... arguments) {
  if (blocks == 0) return;
  require(blocks <= std::numeric_limits<int>::max(),
          "the job is too large for a CUDA grid; use fewer rows or fewer neighbours");
  std::tuple<Parameters...> converted(arguments...);
  std::apply(
      [&](Parameters&... values) {
        void* addresses[] = {&values...};
        check(cudaLaunchKernel(kernel, dim3(blocks), dim3(threads), addresses, shared_bytes,
                               current_stream()),
              "launch a kernel");
      },
      converted);
}

// One thread for each of `count` items. The last block has spare threads, which the kernel ends.
template <class Kernel, class... Arguments>
void launch_each(Kernel kernel, Size count, const Arguments&... arguments) {
  constexpr int kThreads = 128;
  launch(kernel, ceil_div(count, kThreads), kThreads, 0, arguments...);
}

__device__ inline Size item_number() { return Size{blockIdx.x} * blockDim.x + threadIdx.x; }

// Values that move in one or a few wide loads.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Pack {
  T at[kCount];
};

extern __shared__ Pack<float, 4> shared_memory[];

}  // namespace isofactor::gpu
