#include "isofactor/local/isometry.hpp"

#include <cmath>

#include "isofactor/support/blas.hpp"
#include "isofactor/support/minimise.hpp"

namespace isofactor {

double most_isometric_weights(const Context& context, Table<const double> gradients, Size d,
                              Buffer<double>& weights, const IsometryOptions& options) {
  const Size m = gradients.columns, rows = gradients.rows, patches = rows / d;
  Buffer<double> jacobians(rows * d), pulls(rows * d), excess(d * d);
  const auto loss = [&](const double* mixture, double* slope) {
    blas::gemm('N', 'N', d, rows, m, 1.0, mixture, d, gradients.data, m, 0.0, jacobians.data(), d);
    double total = 0;
    for (Size patch = 0; patch < patches; ++patch) {
      const Table<const double> jacobian{&jacobians[patch * d * d], d, d};
      double squared = options.smoothing;
      for (Size i = 0; i < d; ++i) {
        for (Size j = 0; j <= i; ++j) {
          double entry = i == j ? -1 : 0;
          for (Size a = 0; a < d; ++a) entry += jacobian[a][i] * jacobian[a][j];
          excess[i * d + j] = excess[j * d + i] = entry;
          squared += (i == j ? 1 : 2) * entry * entry;
        }
      }
      const double norm = std::sqrt(squared), scale = 2 / norm;
      total += norm;
      for (Size a = 0; a < d; ++a) {
        for (Size j = 0; j < d; ++j) {
          double entry = 0;
          for (Size i = 0; i < d; ++i) entry += jacobian[a][i] * excess[j * d + i];
          pulls[(patch * d + a) * d + j] = scale * entry;
        }
      }
    }
    blas::gemm('N', 'T', d, m, rows, 1.0 / patches, pulls.data(), d, gradients.data, m, 0.0, slope,
               d);
    return total / patches;
  };
  return minimise(context, loss, weights, options.tolerance, options.most_iterations);
}

}  // namespace isofactor
