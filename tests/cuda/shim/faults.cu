// Kernels with one planted fault each, to show that the shim and its sanitizers can find them.

#include <string>

#include "support/buffer.hpp"
#include "support/warp.cuh"

namespace isofactor::gpu {
namespace {

enum Fault {
  kNone,
  kShuffleForSyncwarp,
  kSyncwarpForSyncthreads,
  kRaceBetweenBlocks,
  kLaneLeftBehind,
  kPastSharedMemory,
  kPastDeviceMemory,
};

__global__ void pass_numbers_round(Fault fault, int* out) {
  int* numbers = reinterpret_cast<int*>(shared_memory);
  numbers[threadIdx.x + (fault == kPastSharedMemory)] = lane();
  if (fault == kLaneLeftBehind && lane() == 7) return;
  if (fault == kShuffleForSyncwarp) {
    warp_sum(1.0);
  } else {
    __syncwarp();
  }
  int total = numbers[threadIdx.x ^ 1];
  if (fault == kSyncwarpForSyncthreads) {
    __syncwarp();
  } else {
    __syncthreads();
  }
  total += numbers[threadIdx.x ^ kWarp];
  out[(fault == kRaceBetweenBlocks ? threadIdx.x : item_number()) + (fault == kPastDeviceMemory)] =
      total;
}

}  // namespace
}  // namespace isofactor::gpu

int main(int, char** arguments) {
  using namespace isofactor::gpu;
  constexpr int kBlocks = 4, kThreads = 2 * kWarp;
  const DeviceScope scope(0);
  const DeviceBuffer<int> out(kBlocks * kThreads);
  launch(pass_numbers_round, kBlocks, kThreads, kThreads * sizeof(int),
         Fault(std::stoi(arguments[1])), out.data());
  return out.download().back() == 30 + 31 ? 0 : 1;
}
