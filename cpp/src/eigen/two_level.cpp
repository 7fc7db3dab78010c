#include "two_level.hpp"

#include <Eigen/Core>
#include <cmath>

#include "galerkin.hpp"
#include "host_cycle.hpp"
#include "isofactor/local/gram_schmidt.hpp"
#include "isofactor/support/random.hpp"

namespace isofactor {
namespace {

constexpr int kInverseIterations = 3;
// Just above rounding noise, for a matrix whose diagonal is about 1.
constexpr double kCoarseShift = 1e-13;

}  // namespace

TwoLevel::TwoLevel(const Context& context, ScaledOperator& matrix, const double* diagonal,
                   const double* constant, const Manifold& manifold, Size width)
    : context_(context),
      matrix_(matrix),
      constant_(constant),
      width_(width),
      space_(context, matrix.on_host(), diagonal, constant, manifold,
             matrix.rows_per_sweep_task()) {}

bool TwoLevel::factorise(double memory_bytes) {
  const Csr coarse = galerkin_product(context_, matrix_.on_host(), space_);
  plan_.emplace(context_, coarse.view());
  if (plan_->peak_bytes > memory_bytes) return false;
  const Buffer<double> shift(coarse.view().size, kCoarseShift);
  if (!factor_.emplace(*plan_, Cholesky::Storage::kExact)
           .factorise(context_, coarse.view(), shift.data()))
    return false;
  kernels_ = matrix_.cycle_kernels(space_, *factor_, width_);
  return true;
}

// Smooth vectors have the same lengths on both levels, so the coarse level needs no mass.
void TwoLevel::start(const Block& block, std::uint64_t seed) const {
  const Aggregates& aggregates = space_.aggregates;
  const Size size = space_.prolongator.columns();
  Eigen::MatrixXd vectors = Eigen::MatrixXd::Zero(size, 1 + width_);
  for (Size row = 0; row < block.rows; ++row) {
    vectors(aggregates.labels[row] * space_.prolongator.functions, 0) +=
        constant_[row] * constant_[row];
  }
  vectors.col(0) = vectors.col(0).cwiseSqrt();
  for (Size at = size; at < vectors.size(); ++at) vectors(at) = random_signed(seed, at);

  Eigen::MatrixXd by_rows;
  for (int step = 0;; ++step) {
    for (Size c = 0; c <= width_; ++c) orthonormalise_column(vectors.data(), c, size);
    by_rows = vectors.rightCols(width_).transpose();
    if (step == kInverseIterations) break;
    factor_->solve(context_, width_, by_rows.data(), width_);
    vectors.rightCols(width_) = by_rows.transpose();
  }
  prolong(context_, space_.prolongator, by_rows.data(), block);
}

}  // namespace isofactor
