#include "isofactor/local/tangents.hpp"
#include "local/small_eigen.cuh"
#include "local/tangents.hpp"
#include "support/distance.cuh"
#include "support/lists.cuh"

namespace isofactor::gpu {
namespace {

constexpr Size kMostPatchesInBlock = 4;

// Overlapping patches share most of their pairs, so each is measured once, right of the diagonal.
// A warp takes a row's pairs four at a time.
template <class T>
__global__ void measure_pairs(RowsView<T> rows, ListsView pairs, double* squared) {
  const Size row = warp_number();
  if (row >= pairs.count) return;
  const Size end = pairs.starts[row + 1];
  for (Size first = pairs.find(row, row); first < end; first += kPairsInWarp) {
    const Size entry = first + lane() / kLanes;
    const double value = rows.squared_distance(row, pairs.items[std::min(entry, end - 1)]);
    if (entry < end && lane() % kLanes == 0) squared[entry] = value;
  }
}

// Some consecutive patches.
struct Batch {
  Size first, count;
  int size, dimension;
  const Index* members;
  ListsView pairs;
  const double* squared;
  double* scratch;  // Null if the matrices fit in shared memory.
  double* coordinates;

  constexpr Size scratch_for_patch() const { return SmallEigen::scratch_size(size) + dimension; }
};

__device__ void gather_distances(const Batch& batch, Size patch, const SmallEigen& solver) {
  const int size = batch.size;
  const Index* members = batch.members + patch * size;
  // Each member with the half of the others that follow it, around the patch.
  for (Size cell = lane(); cell < Size{size} * (size / 2 + 1); cell += kWarp) {
    const int a = cell % size, step = cell / size, b = (a + step) % size;
    if (2 * step == size && b < a) continue;
    const Index one = members[a], other = members[b];
    const Size entry = batch.pairs.find(std::min(one, other), std::max(one, other));
    solver.entry(a, b) = solver.entry(b, a) = batch.squared[entry];
  }
  __syncwarp();
}

// Turns squared distances D into the Gram matrix -J D J / 2 of the centred members, over its
// trace. Returns the trace.
__device__ double to_gram(const SmallEigen& solver, int size) {
  double* means = solver.spare();
  double mean = 0;
  for (int a = lane(); a < size; a += kWarp) {
    double total = 0;
    for (int b = 0; b < size; ++b) total += solver.entry(a, b);
    means[a] = total / size;
    mean += means[a] / size;
  }
  mean = warp_sum(mean);
  __syncwarp();
  const double trace = mean * size / 2, scale = trace > 1e-300 ? 0.5 / trace : 0;
  for (int a = lane(); a < size; a += kWarp) {
    for (int b = 0; b < size; ++b)
      solver.entry(a, b) = (means[a] + means[b] - mean - solver.entry(a, b)) * scale;
  }
  return scale > 0 ? trace : 0;
}

// A warp for each patch.
template <bool kInSharedMemory>
__global__ void find_axes(Batch batch) {
  if (warp_number() >= batch.count) return;
  const Size patch = batch.first + warp_number(), each = batch.scratch_for_patch();
  const int size = batch.size, dimension = batch.dimension;
  double* scratch = kInSharedMemory
                        ? reinterpret_cast<double*>(shared_memory) + threadIdx.x / kWarp * each
                        : batch.scratch + warp_number() * each;
  double* lengths = scratch + SmallEigen::scratch_size(size);
  double* coordinates = batch.coordinates + patch * dimension * size;
  const SmallEigen solver(scratch, size);
  gather_distances(batch, patch, solver);
  const double trace = to_gram(solver, size);
  solver.reduce();

  double values = 0, top = 0;
  int axes = 0;
  for (; axes < dimension && trace > 0; ++axes) {
    const int group = axes % SmallEigen::kValuesAtOnce;
    if (group == 0) values = solver.values_from(axes);
    const double value = __shfl_sync(kAllLanes, values, group * SmallEigen::kLanesForValue);
    if (axes == 0) top = value;
    if (!(value > kFlatShare * top)) break;
    solver.reduced_vector(value + 1e-14 * top, axes, coordinates);
    if (lane() == 0) lengths[axes] = sqrt(value * trace);
  }
  __syncwarp();
  for (int axis = 0; axis < axes; ++axis)
    solver.to_original_basis(coordinates + axis * size, lengths[axis]);
  for (int at = axes * size + lane(); at < dimension * size; at += kWarp) coordinates[at] = 0;
}

template <class T>
void launch_measure_pairs(const RowsView<T>& rows, const ListsView& pairs, double* squared) {
  launch_warps(measure_pairs<T>, pairs.count, rows, pairs, squared);
}

}  // namespace

DeviceBuffer<double> tangent_coordinates(const Context& context, const DeviceRows& rows,
                                         const DevicePatches& patches, Size dimension,
                                         Size budget_bytes) {
  require(patches.count == rows.count, "the patches must be made of these rows");
  require(dimension >= 1 && dimension < patches.size,
          "a patch must have more members than dimensions");
  const ListsView pairs(*patches.pairs);
  const DeviceBuffer<double> squared(pairs.entries);
  with_view(rows, [&](const auto& view) { launch_measure_pairs(view, pairs, squared.data()); });

  DeviceBuffer<double> coordinates(patches.count * dimension * patches.size);
  Batch batch{0,
              0,
              static_cast<int>(patches.size),
              static_cast<int>(dimension),
              patches.members.data(),
              pairs,
              squared.data(),
              nullptr,
              coordinates.data()};
  const Size bytes = batch.scratch_for_patch() * sizeof(double);
  const Size in_block = std::min(kMostSharedBytes / bytes, kMostPatchesInBlock);
  const Size most = batch_size(patches.count, bytes, budget_bytes);
  const DeviceBuffer<double> scratch(in_block > 0 ? 0 : most * batch.scratch_for_patch());
  batch.scratch = scratch.data();
  for (; batch.first < patches.count; batch.first += most) {
    batch.count = std::min(most, patches.count - batch.first);
    if (in_block > 0) {
      launch(find_axes<true>, ceil_div(batch.count, in_block), in_block * kWarp, in_block * bytes,
             batch);
    } else {
      launch_warps(find_axes<false>, batch.count, batch);
    }
    wait();
    context.check();
  }
  return coordinates;
}

}  // namespace isofactor::gpu
