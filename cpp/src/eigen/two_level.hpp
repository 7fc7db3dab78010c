#pragma once

#include "isofactor/eigen/operator.hpp"
#include "isofactor/sparse/cholesky.hpp"

namespace isofactor {

// A two-level cycle of smoothed aggregation, which stands in for the inverse of A. Block
// Gauss-Seidel removes the rough part of an error, and an exact solve with P' A P, which has about
// a tenth of the rows, the smooth part. The iterations that it needs do not grow with the rows.
class TwoLevel {
 public:
  // `constant` is the null vector that stands for the function 1.
  TwoLevel(const Context& context, ScaledOperator& matrix, const double* diagonal,
           const double* constant, const Manifold& manifold, Size width);

  // Must succeed before the others are called. It fails if the factor would take more memory.
  bool factorise(double memory_bytes);

  // Fills a block on the host with the coarse level's lowest eigenvectors but the constant.
  void start(const Block& block, std::uint64_t seed) const;
  void apply(const Block& block) { kernels_->apply(block); }
  // For each column of the last block, its inner product with what the cycle made of it.
  const double* energies() const { return kernels_->energies(); }

  // No vector that lies within one aggregate has a lower Rayleigh quotient.
  double weakest_local_mode() const { return space_.splitting.weakest; }

 private:
  const Context& context_;
  ScaledOperator& matrix_;
  const double* constant_;
  Size width_;
  CoarseSpace space_;
  std::optional<CholeskyPlan> plan_;
  std::optional<Cholesky> factor_;
  std::unique_ptr<CycleKernels> kernels_;
};

}  // namespace isofactor
