#pragma once

#include "isofactor/eigen/blocks.hpp"
#include "isofactor/eigen/coarse_space.hpp"
#include "isofactor/sparse/cholesky.hpp"

// All that the eigensolver needs of a symmetric sparse matrix, wherever that is stored.
namespace isofactor {

class ScaledOperator {
 public:
  virtual ~ScaledOperator() = default;

  virtual BlockAlgebra& algebra() = 0;
  // The largest sum of magnitudes along a row. Infinite if an entry is not finite.
  virtual double largest_row_sum() const = 0;
  // The width is a multiple of 4.
  virtual void multiply(const Block& in, const Block& out) = 0;
  // A Chebyshev polynomial that stands in for the inverse, applied in place. `diagonal` is
  // positive.
  virtual BlockAction polynomial(const double* diagonal) = 0;
  // For the two-level preconditioner: how many rows a task of its sweeps should have. The kernels
  // must not outlive the space, the factor of P' A P or this matrix.
  virtual Size rows_per_sweep_task() const = 0;
  virtual std::unique_ptr<CycleKernels> cycle_kernels(const CoarseSpace& space,
                                                      const Cholesky& factor, Size width) = 0;
  // The time of one product with a block, in units of the CPU's time for an entry and 8 columns.
  virtual double product_cost(Size width) const = 0;
  virtual CsrView on_host() = 0;
};

class Operator {
 public:
  virtual ~Operator() = default;

  virtual Size size() const = 0;
  virtual Size entries() const = 0;
  virtual Buffer<double> diagonal() const = 0;
  // diag(scales) A diag(scales) / unit. It must not outlive this matrix or the context.
  virtual std::unique_ptr<ScaledOperator> scaled(const Context& context, const double* scales,
                                                 double unit) const = 0;
};

class HostOperator final : public Operator {
 public:
  explicit HostOperator(const CsrView& matrix) : matrix_(matrix) {}

  Size size() const override { return matrix_.size; }
  Size entries() const override { return matrix_.entries(); }
  Buffer<double> diagonal() const override;
  std::unique_ptr<ScaledOperator> scaled(const Context& context, const double* scales,
                                         double unit) const override;

 private:
  CsrView matrix_;
};

}  // namespace isofactor
