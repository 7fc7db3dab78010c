#include "isofactor/embed/axes.hpp"

#include <algorithm>
#include <cmath>

#include "isofactor/support/blas.hpp"

namespace isofactor {
namespace {

constexpr double kNullEigenvalue = 1e-12;
constexpr Size kPointsForGradients = 20'000;

// Each of these reads and changes only the first `count` columns.

void centre(Table<double> vectors, Size count) {
  Buffer<double> sums(count, 0.0);
  for (Size row = 0; row < vectors.rows; ++row) {
    for (Size c = 0; c < count; ++c) sums[c] += vectors[row][c];
  }
  for (double& sum : sums) sum /= vectors.rows;
  for (Size row = 0; row < vectors.rows; ++row) {
    for (Size c = 0; c < count; ++c) vectors[row][c] -= sums[c];
  }
}

void divide_by_spread(Table<double> centred, Size count) {
  Buffer<double> scales(count, 0.0);
  for (Size row = 0; row < centred.rows; ++row) {
    for (Size c = 0; c < count; ++c) scales[c] += centred[row][c] * centred[row][c];
  }
  for (double& scale : scales) scale = scale > 0 ? std::sqrt(centred.rows / scale) : 0;
  for (Size row = 0; row < centred.rows; ++row) {
    for (Size c = 0; c < count; ++c) centred[row][c] *= scales[c];
  }
}

// Turns `vectors` to the axes along which the rows of `guide` have the least squares first.
void turn(Table<double> vectors, Size count, Table<double> guide) {
  Buffer<double> axes(count * count, 0.0), values(count), turned(vectors.rows * count);
  blas::syrk('N', count, guide.rows, 1.0, guide.data, guide.columns, 0.0, axes.data(), count);
  blas::all_eigenpairs(count, axes.data(), values.data());
  blas::gemm('T', 'N', count, vectors.rows, count, 1.0, axes.data(), count, vectors.data,
             vectors.columns, 0.0, turned.data(), count);
  for (Size row = 0; row < vectors.rows; ++row)
    std::copy_n(&turned[row * count], count, vectors[row]);
}

}  // namespace

void turn_to_principal_axes(Table<double> vectors) {
  centre(vectors, vectors.columns);
  turn(vectors, vectors.columns, vectors);
  for (Size row = 0; row < vectors.rows; ++row) std::reverse(vectors[row], vectors[row + 1]);
}

void turn_null_space(Table<double> vectors, const double* eigenvalues,
                     Table<const Index> neighbors) {
  const Size count = std::count_if(eigenvalues, eigenvalues + vectors.columns,
                                   [](double value) { return value < kNullEigenvalue; });
  if (count < 2) return;
  centre(vectors, count);
  turn(vectors, count, vectors);
  divide_by_spread(vectors, count);

  const Size stride = vectors.rows / kPointsForGradients + 1;
  Buffer<double> steps(ceil_div(vectors.rows, stride) * neighbors.columns * count);
  double* step = steps.data();
  for (Size row = 0; row < vectors.rows; row += stride) {
    for (Size at = 0; at < neighbors.columns; ++at) {
      for (Size c = 0; c < count; ++c) *step++ = vectors[neighbors[row][at]][c] - vectors[row][c];
    }
  }
  turn(vectors, count, {steps.data(), size_of(steps) / count, count});
}

void standardise(Table<double> vectors) {
  centre(vectors, vectors.columns);
  divide_by_spread(vectors, vectors.columns);
}

}  // namespace isofactor
