#pragma once

#include <cmath>

#include "isofactor/local/penalty.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {

// For a column whose squared length fell from `before` to `after` as the earlier ones were taken
// out.
inline double unit_scale(double before, double after) {
  return after > kDependentShare * before && after > 1e-300 ? 1 / std::sqrt(after) : 0;
}

// Makes column `at` orthonormal to those before it. If it lies in their span, as on collinear
// points, it becomes zero: a direction made of rounding noise would penalise at random.
inline void orthonormalise_column(double* columns, Size at, Size stride) {
  double* column = columns + at * stride;
  const double before = dot(column, column, stride);
  double after = before;
  for (int pass = 0; pass < 2; ++pass) {
    for (Size other = 0; other < at; ++other) {
      const double* earlier = columns + other * stride;
      add_scaled(column, -dot(earlier, column, stride), earlier, stride);
    }
    after = dot(column, column, stride);
    if (after > 0.1 * before) break;
  }
  const double scale = unit_scale(before, after);
  for (Size a = 0; a < stride; ++a) column[a] *= scale;
}

}  // namespace isofactor
