#pragma once

#include "isofactor/support/types.hpp"

namespace isofactor {

// The largest eigenpairs of a small symmetric matrix. One object serves many matrices.
class TopEigenpairs {
 public:
  TopEigenpairs(Size size, Size wanted);

  // Rows are padded with zeros to a multiple of 4 numbers.
  Size stride() const { return stride_; }
  // Fill all of matrix()[row * stride() + column], then call solve(), which may destroy it.
  double* matrix() { return matrix_.data(); }
  void solve();

  double value(Size rank) const { return values_[rank]; }  // Descending.
  const double* vector(Size rank) const { return &vectors_[rank * stride_]; }

 private:
  bool iterate();
  bool start_from_pivots();
  bool orthonormalise(const double* from);
  void diagonalise();
  void decompose();

  Size size_, wanted_, stride_;
  std::vector<double> matrix_, values_, vectors_, images_, reduced_, scratch_, spare_;
};

}  // namespace isofactor
