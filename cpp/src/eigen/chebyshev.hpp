#pragma once

#include "isofactor/eigen/blocks.hpp"
#include "isofactor/sparse/csr.hpp"

namespace isofactor {

// A polynomial in the diagonally scaled matrix that stands in for its inverse. It needs no fill.
// It runs in float, which halves the memory traffic and changes only how fast LOBPCG converges.
class Chebyshev {
 public:
  // `diagonal` must be positive.
  Chebyshev(const Context& context, const CsrView& matrix, const double* diagonal);

  void apply(const Block& block);

 private:
  // Calls finish(row, row of the scaled matrix times `in`) for each row, eight columns wide.
  template <class Finish>
  void multiply(const Buffer<float>& in, const Finish& finish) const;
  double estimate_largest_eigenvalue();

  const Context& context_;
  CsrView pattern_;
  Buffer<double> scales_;
  Buffer<float> values_, target_, current_, previous_;
  double largest_;
};

}  // namespace isofactor
