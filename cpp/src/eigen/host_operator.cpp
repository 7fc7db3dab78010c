#include <cmath>

#include "chebyshev.hpp"
#include "host_blocks.hpp"
#include "host_cycle.hpp"
#include "isofactor/eigen/operator.hpp"

namespace isofactor {
namespace {

class ScaledOnHost final : public ScaledOperator {
 public:
  ScaledOnHost(const Context& context, const CsrView& original, const double* scales, double unit)
      : context_(context), algebra_(context), matrix_(original), values_(original.entries()) {
    Buffer<double> row_sums(matrix_.size);
    const auto scale_rows = [&](Size begin, Size end, int) {
      for (Size row = begin; row < end; ++row) {
        const double scale = scales[row] / unit;
        double total = 0;
        for (Size e = matrix_.starts[row]; e < matrix_.starts[row + 1]; ++e) {
          values_[e] = original.values[e] * scale * scales[matrix_.columns[e]];
          total += std::abs(values_[e]);
        }
        row_sums[row] = total < kInfinity ? total : kInfinity;
      }
    };
    parallel_for(context, matrix_.size, grain_for(matrix_.row_length()), scale_rows);
    largest_row_sum_ = *std::max_element(row_sums.begin(), row_sums.end());
    matrix_.values = values_.data();
  }

  BlockAlgebra& algebra() override { return algebra_; }
  double largest_row_sum() const override { return largest_row_sum_; }
  CsrView on_host() override { return matrix_; }

  void multiply(const Block& in, const Block& out) override {
    isofactor::multiply(context_, matrix_, in.width, in.data, in.stride, out.data, out.stride);
  }

  BlockAction polynomial(const double* diagonal) override {
    const auto chebyshev = std::make_shared<Chebyshev>(context_, matrix_, diagonal);
    return [chebyshev](const Block& block) { chebyshev->apply(block); };
  }

  // Long tasks keep their neighbours in the cache.
  Size rows_per_sweep_task() const override { return std::max<Size>(512, matrix_.size / 256); }

  std::unique_ptr<CycleKernels> cycle_kernels(const CoarseSpace& space, const Cholesky& factor,
                                              Size width) override {
    return std::make_unique<HostCycle>(context_, matrix_, space, factor, width);
  }

  double product_cost(Size width) const override {
    return double(matrix_.entries()) * ceil_div(width, 8);
  }

 private:
  const Context& context_;
  HostBlocks algebra_;
  CsrView matrix_;
  Buffer<double> values_;
  double largest_row_sum_;
};

}  // namespace

Buffer<double> HostOperator::diagonal() const {
  Buffer<double> diagonal(matrix_.size, 0.0);
  for (Size row = 0; row < matrix_.size; ++row) {
    // A binary search without branches, which could not be predicted.
    Size at = matrix_.starts[row], length = matrix_.starts[row + 1] - at;
    for (; length > 1; length -= length / 2)
      at += length / 2 & -Size{matrix_.columns[at + length / 2] <= row};
    if (length == 1 && matrix_.columns[at] == row) diagonal[row] = matrix_.values[at];
  }
  return diagonal;
}

std::unique_ptr<ScaledOperator> HostOperator::scaled(const Context& context, const double* scales,
                                                     double unit) const {
  return std::make_unique<ScaledOnHost>(context, matrix_, scales, unit);
}

}  // namespace isofactor
