#pragma once

#include "isofactor/support/simd.hpp"

namespace isofactor {

template <int kVectors>
void multiply_rows(const double* matrix, Size size, Size stride, const double* in, double* out) {
  Carried<Double4> sums[kVectors] = {};
  for (Size c = 0; c < size; ++c) {
    for (int v = 0; v < kVectors; ++v) sums[v] += in[c] * carry(matrix + c * stride + 4 * v);
  }
  for (int v = 0; v < kVectors; ++v) store(out + 4 * v, sums[v]);
}

// out = matrix * in, for the leading `size` rows and columns. It writes a multiple of 4 numbers.
inline void multiply_symmetric(const double* matrix, Size size, Size stride, const double* in,
                               double* out) {
  const Size padded = round_up(size, 4);
  Size r = 0;
  for (; r + 24 <= padded; r += 24) multiply_rows<6>(matrix + r, size, stride, in, out + r);
  for (; r + 16 <= padded; r += 16) multiply_rows<4>(matrix + r, size, stride, in, out + r);
  for (; r + 8 <= padded; r += 8) multiply_rows<2>(matrix + r, size, stride, in, out + r);
  if (r < padded) multiply_rows<1>(matrix + r, size, stride, in, out + r);
}

}  // namespace isofactor
