#include "local/penalty.hpp"
#include "support/lists.cuh"
#include "support/warp.cuh"

namespace isofactor::gpu {
namespace {

// For each patch, orthonormal columns for [constant, linear] and, for the Hessian, [quadratic].
struct Bases {
  double* data;
  int size, dimension, columns;
  bool quadratic;

  __device__ double* of(Size patch) const { return data + patch * columns * size; }
};

// As in the core, a column that lies in the span of those before it becomes zero.
__device__ void orthonormalise(double* columns, int at, int size) {
  double* column = columns + at * size;
  const double before = warp_dot(column, column, size);
  double after = before;
  for (int pass = 0; pass < 2; ++pass) {
    for (const double* earlier = columns; earlier != column; earlier += size) {
      const double overlap = warp_dot(earlier, column, size);
      for (int a = lane(); a < size; a += kWarp) column[a] -= overlap * earlier[a];
    }
    after = warp_dot(column, column, size);
    if (after > 0.1 * before) break;
  }
  const double scale = after > kDependentShare * before && after > 1e-300 ? 1 / sqrt(after) : 0;
  for (int a = lane(); a < size; a += kWarp) column[a] *= scale;
}

// A warp for each patch. A lane reads and writes only its own members.
__global__ void fill_bases(const double* all_tangents, Size patches, Bases bases) {
  const Size patch = warp_number();
  if (patch >= patches) return;
  const int size = bases.size, dimension = bases.dimension;
  const double* tangents = all_tangents + patch * dimension * size;
  double* columns = bases.of(patch);
  for (int a = lane(); a < size; a += kWarp) columns[a] = 1 / sqrt(static_cast<double>(size));
  int at = 1;
  for (; at <= dimension; ++at) {
    for (int a = lane(); a < size; a += kWarp)
      columns[at * size + a] = tangents[(at - 1) * size + a];
    orthonormalise(columns, at, size);
  }
  for (int i = 1; bases.quadratic && i <= dimension; ++i) {
    for (int j = i; j <= dimension; ++j, ++at) {
      for (int a = lane(); a < size; a += kWarp)
        columns[at * size + a] = columns[i * size + a] * columns[j * size + a];
      orthonormalise(columns, at, size);
    }
  }
}

// A patch adds Q Q' for its quadratic columns Q, or I - U U' for its constant and linear ones U.
// A warp adds to a row from that row's patches in order, so no rounding is left to chance. The
// additions are atomic only because those need not wait for a load.
__global__ void assemble(const Index* members, ListsView incidence, ListsView pairs, Bases bases,
                         double* values) {
  const Size row = warp_number();
  if (row >= pairs.count) return;
  const int size = bases.size, first_column = bases.quadratic ? 1 + bases.dimension : 0;
  for (Index e = incidence.starts[row]; e < incidence.starts[row + 1]; ++e) {
    const Index patch = incidence.items[e] / size, seat = incidence.items[e] % size;
    const double* basis = bases.of(patch);
    for (int other = lane(); other < size; other += kWarp) {
      double product = 0;
      for (int c = first_column; c < bases.columns; ++c)
        product += basis[c * size + seat] * basis[c * size + other];
      atomicAdd(&values[pairs.find(row, members[patch * size + other])],
                bases.quadratic ? product : (seat == other) - product);
    }
    __syncwarp();
  }
}

}  // namespace

DeviceBuffer<double> penalty_matrix(const DevicePatches& patches,
                                    const DeviceBuffer<double>& tangents, Size dimension,
                                    Penalty penalty) {
  const bool quadratic = penalty == Penalty::kHessian;
  const Size columns = 1 + dimension + (quadratic ? dimension * (dimension + 1) / 2 : 0);
  const DeviceBuffer<double> storage(patches.count * columns * patches.size);
  const Bases bases{storage.data(), static_cast<int>(patches.size), static_cast<int>(dimension),
                    static_cast<int>(columns), quadratic};
  launch_warps(fill_bases, patches.count, tangents.data(), patches.count, bases);

  const ListsView pairs(*patches.pairs);
  auto values = DeviceBuffer<double>::zeros(pairs.entries);
  launch_warps(assemble, patches.count, patches.members.data(), ListsView(patches.incidence), pairs,
               bases, values.data());
  return values;
}

}  // namespace isofactor::gpu
