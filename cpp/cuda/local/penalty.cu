#include "local/patches.cuh"
#include "local/penalty.hpp"

namespace isofactor::gpu {
namespace {

// For each patch, orthonormal columns for [constant, linear] and, for the Hessian, [quadratic].
struct Bases {
  double* data;
  int size, dimension, columns;
  bool quadratic;

  __device__ double* of(Size patch) const { return data + patch * columns * size; }
};

__device__ double dot(const double* a, const double* b, int size) {
  double total = 0;
  for (int i = 0; i < size; ++i) total += a[i] * b[i];
  return total;
}

// As in the core, a column that lies in the span of those before it becomes zero.
__device__ void orthonormalise(double* columns, int at, int size) {
  double* column = columns + at * size;
  const double before = dot(column, column, size);
  for (int pass = 0; pass < 2; ++pass) {
    for (const double* earlier = columns; earlier != column; earlier += size) {
      const double overlap = dot(earlier, column, size);
      for (int a = 0; a < size; ++a) column[a] -= overlap * earlier[a];
    }
  }
  const double after = dot(column, column, size);
  const double scale = after > kDependentShare * before && after > 1e-300 ? 1 / sqrt(after) : 0;
  for (int a = 0; a < size; ++a) column[a] *= scale;
}

__global__ void fill_bases(const double* all_tangents, Size patches, Bases bases) {
  const Size patch = item_number();
  if (patch >= patches) return;
  const int size = bases.size, dimension = bases.dimension;
  const double* tangents = all_tangents + patch * dimension * size;
  double* columns = bases.of(patch);
  for (int a = 0; a < size; ++a) columns[a] = 1 / sqrt(static_cast<double>(size));
  int at = 1;
  for (; at <= dimension; ++at) {
    for (int a = 0; a < size; ++a) columns[at * size + a] = tangents[(at - 1) * size + a];
    orthonormalise(columns, at, size);
  }
  for (int i = 1; bases.quadratic && i <= dimension; ++i) {
    for (int j = i; j <= dimension; ++j, ++at) {
      for (int a = 0; a < size; ++a)
        columns[at * size + a] = columns[i * size + a] * columns[j * size + a];
      orthonormalise(columns, at, size);
    }
  }
}

// A patch adds Q Q' for its quadratic columns Q, or I - U U' for its constant and linear ones U.
// Each entry gathers from its row's patches in order, so no atomic sum leaves its rounding to
// chance.
__global__ void assemble(PatchesView patches, ListsView pairs, Bases bases, double* values) {
  const Size entry = item_number();
  if (entry >= pairs.entries) return;
  const Size row = pairs.list_of(entry);
  const ListsView& incidence = patches.incidence;
  const int size = bases.size, first_column = bases.quadratic ? 1 + bases.dimension : 0;
  double total = 0;
  for (Index e = incidence.starts[row]; e < incidence.starts[row + 1]; ++e) {
    const Index patch = incidence.items[e] / size, seat = incidence.items[e] % size;
    const Index other = patches.seat_of(patch, pairs.items[entry]);
    if (other < 0) continue;
    const double* basis = bases.of(patch);
    double product = 0;
    for (int c = first_column; c < bases.columns; ++c)
      product += basis[c * size + seat] * basis[c * size + other];
    total += bases.quadratic ? product : (seat == other) - product;
  }
  values[entry] = total;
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
  launch_each(fill_bases, patches.count, tangents.data(), patches.count, bases);

  const ListsView pairs(*patches.pairs);
  DeviceBuffer<double> values(pairs.entries);
  launch_each(assemble, pairs.entries, PatchesView(patches), pairs, bases, values.data());
  wait();
  return values;
}

}  // namespace isofactor::gpu
