#pragma once

#include "isofactor/support/simd.hpp"

namespace isofactor {

// Overwrites b with the solution of A x = b, for a small positive definite A, of which it reads and
// destroys the entries from the diagonal to the right. Rows are `stride` long, a multiple of 4.
// Returns false if A is not positive definite. Call it inside `vectorised`.
inline bool solve_definite(double* a, Size size, Size stride, double* b) {
  const Size padded = round_up(size, 4);
  for (Size i = 0; i < size; ++i) {
    const double* pivot = a + i * stride;
    if (!(pivot[i] > 0)) return false;
    const double inverse = 1 / pivot[i];
    for (Size r = i + 1; r < size; ++r) {
      double* row = a + r * stride;
      const double share = pivot[r] * inverse;
      for (Size c = r / 4 * 4; c < padded; c += 4)
        store(row + c, carry(row + c) - share * carry(pivot + c));
      b[r] -= share * b[i];
    }
  }
  for (Size i = size - 1; i >= 0; --i) {
    b[i] /= a[i * stride + i];
    for (Size r = 0; r < i; ++r) b[r] -= a[r * stride + i] * b[i];
  }
  return true;
}

}  // namespace isofactor
