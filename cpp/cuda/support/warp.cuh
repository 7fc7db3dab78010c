#pragma once

#include "support/launch.cuh"

// A warp for each item. All its lanes reach every warp operation together. Of those, only
// __syncwarp orders memory, so it stands wherever one lane uses what another has written or read.
namespace isofactor::gpu {

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

template <class Kernel, class... Arguments>
void launch_warps(Kernel kernel, Size count, const Arguments&... arguments) {
  launch_each(kernel, count * kWarp, arguments...);
}

__device__ inline int lane() { return threadIdx.x % kWarp; }
__device__ inline Size warp_number() { return item_number() / kWarp; }

// A lane owns every 32nd place of an array. This is its first beyond `place`.
__device__ inline int own_place_after(int place) {
  return place + 1 + ((lane() - place - 1) & (kWarp - 1));
}

// How many of the lanes below this one have their bit set.
__device__ inline int rank_among(unsigned lanes) { return __popc(lanes & ((1u << lane()) - 1)); }

// These are never fused with a product, which only one of two lanes would have.
__device__ inline float plain_sum(float a, float b) { return __fadd_rn(a, b); }
__device__ inline double plain_sum(double a, double b) { return __dadd_rn(a, b); }

// The sum over the lanes whose numbers differ only in the bits from `highest` down to `lowest`.
// They all get the same result, to the bit, so they branch on it alike.
template <class T>
__device__ T warp_sum(T value, int highest = kWarp / 2, int lowest = 1) {
  for (int bit = highest; bit >= lowest; bit /= 2)
    value = plain_sum(value, __shfl_xor_sync(kAllLanes, value, bit));
  return value;
}

template <class T>
__device__ T warp_max(T value) {
  for (int bit = kWarp / 2; bit >= 1; bit /= 2) {
    const T other = __shfl_xor_sync(kAllLanes, value, bit);
    value = other > value ? other : value;
  }
  return value;
}

// Each lane reads only its own places.
__device__ inline double warp_dot(const double* a, const double* b, int size) {
  double total = 0;
  for (int i = lane(); i < size; i += kWarp) total += a[i] * b[i];
  return warp_sum(total);
}

}  // namespace isofactor::gpu
