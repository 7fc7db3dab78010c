#include "isofactor/local/tangents.hpp"
#include "local/patches.cuh"
#include "local/small_eigen.cuh"
#include "local/tangents.hpp"
#include "support/distance.cuh"

namespace isofactor::gpu {
namespace {

// Overlapping patches share most of their pairs, so each is measured once, right of the diagonal.
template <class T>
__global__ void measure_pairs(RowsView<T> rows, ListsView pairs, double* squared) {
  const Size entry = item_number();
  if (entry >= pairs.entries) return;
  const Size row = pairs.list_of(entry), other = pairs.items[entry];
  squared[entry] = other > row ? rows.squared_distance(row, other) : 0;
}

// Some consecutive patches, with their scratch space interleaved.
struct Batch {
  Size first, count;
  double* scratch;

  __device__ Interleaved of(Size number) const { return {scratch + number, count}; }
};

__global__ void gather_distances(PatchesView patches, ListsView pairs, const double* squared,
                                 Batch batch) {
  const Size number = item_number() % batch.count, cell = item_number() / batch.count;
  if (cell >= Size{patches.size} * patches.size) return;
  const Index* members = patches.members + (batch.first + number) * patches.size;
  const Index a = members[cell / patches.size], b = members[cell % patches.size];
  batch.of(number)[cell] = squared[pairs.find(std::min(a, b), std::max(a, b))];
}

// Turns squared distances D into the Gram matrix -J D J / 2 of the centred members, over its
// trace. Returns the trace.
__device__ double to_gram(Interleaved matrix, int size) {
  const Interleaved means = matrix.from(Size{size} * size);
  double mean = 0;
  for (int a = 0; a < size; ++a) {
    double total = 0;
    for (int b = 0; b < size; ++b) total += matrix[Size{a} * size + b];
    means[a] = total / size;
    mean += means[a] / size;
  }
  const double trace = mean * size / 2, scale = trace > 1e-300 ? 0.5 / trace : 0;
  for (int a = 0; a < size; ++a) {
    for (int b = 0; b < size; ++b) {
      double& cell = matrix[Size{a} * size + b];
      cell = (means[a] + means[b] - mean - cell) * scale;
    }
  }
  return scale > 0 ? trace : 0;
}

__global__ void find_axes(Batch batch, int size, int dimension, double* all_coordinates) {
  const Size number = item_number();
  if (number >= batch.count) return;
  double* coordinates = all_coordinates + (batch.first + number) * dimension * size;
  const double trace = to_gram(batch.of(number), size);
  const SmallEigen solver(batch.of(number), size);
  const Interleaved lengths = batch.of(number).from(SmallEigen::scratch_size(size));

  const double top = solver.value(0);
  int axes = 0;
  for (; axes < dimension && trace > 0; ++axes) {
    const double value = axes == 0 ? top : solver.value(axes);
    if (!(value > kFlatShare * top)) break;
    solver.reduced_vector(value + 1e-14 * top, axes, coordinates);
    lengths[axes] = sqrt(value * trace);
  }
  for (int axis = 0; axis < dimension; ++axis) {
    double* along = coordinates + axis * size;
    if (axis < axes) solver.to_original_basis(along);
    for (int a = 0; a < size; ++a) along[a] = axis < axes ? along[a] * lengths[axis] : 0;
  }
}

template <class T>
void launch_measure_pairs(const RowsView<T>& rows, const ListsView& pairs, double* squared) {
  launch_each(measure_pairs<T>, pairs.entries, rows, pairs, squared);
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

  const Size size = patches.size, each = SmallEigen::scratch_size(size) + dimension;
  DeviceBuffer<double> coordinates(patches.count * dimension * size);
  const Size most = batch_size(patches.count, each * sizeof(double), budget_bytes);
  const DeviceBuffer<double> scratch(most * each);
  for (Size first = 0; first < patches.count; first += most) {
    const Batch batch{first, std::min(most, patches.count - first), scratch.data()};
    launch_each(gather_distances, batch.count * size * size, PatchesView(patches), pairs,
                squared.data(), batch);
    launch_each(find_axes, batch.count, batch, size, dimension, coordinates.data());
    wait();
    context.check();
  }
  return coordinates;
}

}  // namespace isofactor::gpu
