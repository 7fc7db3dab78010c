#pragma once

#include <algorithm>
#include <cmath>

#include "isofactor/support/types.hpp"

namespace isofactor {

inline void rotate_pair(double* x, double* y, Size count, Size step, double cosine, double sine) {
  for (Size at = 0; at < count * step; at += step) {
    const double old = x[at];
    x[at] = cosine * old - sine * y[at];
    y[at] = sine * old + cosine * y[at];
  }
}

// Jacobi's method. Rotates the small symmetric matrix `h` until negligible(entry, its two diagonal
// entries) holds off the diagonal, and with it as many vectors, each of `length` numbers. Its
// errors are in proportion to the entries that it touches, not to the norm.
template <class Negligible>
void rotate_to_diagonal(double* h, Size d, double* vectors, Size length,
                        const Negligible& negligible) {
  for (int sweep = 0, rotations = 1; rotations > 0 && sweep < 30; ++sweep) {
    rotations = 0;
    for (Size p = 0; p < d; ++p) {
      for (Size q = p + 1; q < d; ++q) {
        const double off = h[p * d + q];
        if (negligible(std::abs(off), h[p * d + p], h[q * d + q])) continue;
        const double ratio = (h[q * d + q] - h[p * d + p]) / (2 * off);
        const double tangent =
            std::copysign(1.0, ratio) / (std::abs(ratio) + std::sqrt(1 + ratio * ratio));
        const double cosine = 1 / std::sqrt(1 + tangent * tangent), sine = tangent * cosine;
        rotate_pair(h + p * d, h + q * d, d, 1, cosine, sine);
        rotate_pair(h + p, h + q, d, d, cosine, sine);
        rotate_pair(vectors + p * length, vectors + q * length, length, 1, cosine, sine);
        ++rotations;
      }
    }
  }
}

}  // namespace isofactor
