#include "lobpcg.hpp"

#include <cmath>
#include <numeric>

#include "isofactor/support/blas.hpp"
#include "isofactor/support/errors.hpp"
#include "isofactor/support/jacobi.hpp"

namespace isofactor {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Residuals below this share of the matrix's norm are rounding noise.
constexpr double kNoiseFloor = 16 * kEpsilon;
// For a matrix whose diagonal is about 1.
constexpr double kNearlyNull = 1e-10;
// Wider blocks cost more in arithmetic than in memory traffic. They carry the projection on [X, P]
// from step to step, and measure it again only so often.
constexpr Size kWidestThin = 8, kStepsCarried = 8;

void require_finite(const MatrixXd& matrix) {
  if (!matrix.allFinite())
    throw ConvergenceError("the eigensolver met numbers that are not finite");
}

// Overwrites a symmetric matrix with its eigenvectors, and returns its eigenvalues, ascending.
VectorXd decompose(MatrixXd& matrix) {
  require_finite(matrix);
  const Size size = matrix.rows();
  VectorXd values(size);
  blas::all_eigenpairs(size, matrix.data(), values.data());
  return values;
}

// The same, where errors of the norm's rounding would be too large. A direction of energy 1e-11
// that is not an eigenvector would turn them into residuals of 1e-11.
VectorXd decompose_graded(MatrixXd& matrix) {
  require_finite(matrix);
  const Size size = matrix.rows();
  MatrixXd vectors = MatrixXd::Identity(size, size);
  rotate_to_diagonal(matrix.data(), size, vectors.data(), size, [](double off, double p, double q) {
    return off <= 4 * kEpsilon * std::sqrt(std::abs(p * q)) + 1e-40;
  });
  const VectorXd values = matrix.diagonal();
  std::vector<Size> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Size a, Size b) { return values[a] < values[b]; });
  for (Size c = 0; c < size; ++c) matrix.col(c) = vectors.col(order[c]);
  return values(order);
}

// Given the Gram matrix of some columns, weights that combine them into orthonormal ones.
// Directions whose squared length is under `floor` are left out, so there may be fewer.
MatrixXd orthonormal_weights(MatrixXd gram, double floor, double* weakest = nullptr) {
  const VectorXd lengths = decompose(gram);
  const Size kept = (lengths.array() > floor).count();
  if (weakest) *weakest = kept > 0 ? lengths[lengths.size() - kept] : 1;
  return gram.rightCols(kept) * lengths.tail(kept).cwiseSqrt().cwiseInverse().asDiagonal();
}

}  // namespace

Lobpcg::Lobpcg(const Context& context, Problem problem)
    : context_(context),
      problem_(std::move(problem)),
      algebra_(problem_.matrix.algebra()),
      width_(problem_.width),
      storage_(algebra_.zeros(2 * problem_.size * (kLead + 3 * width_))),
      basis_{storage_.get(), problem_.size, kLead + 3 * width_, kLead + 3 * width_},
      images_{basis_[problem_.size], problem_.size, basis_.width, basis_.stride},
      live_(3 * width_, false),
      carried_(MatrixXd::Zero(2 * width_, 2 * width_)),
      values_(VectorXd::Constant(width_, kInfinity)),
      residuals_(values_) {
  if (problem_.excluded) {
    algebra_.on_host(basis_.columns(0, kLead), [&](const Block& lead) {
      for (Size row = 0; row < lead.rows; ++row) lead[row][0] = problem_.excluded[row];
    });
  }
  algebra_.on_host(fresh(basis_), problem_.start);
  step();
}

MatrixXd Lobpcg::inner_products(const Block& a, const Block& b) {
  RowMajor products(a.width, b.width);
  algebra_.inner_products(a, b, products.data());
  return products;
}

// [excluded, X, P, W]' b, with no work on P or X while they are zero.
MatrixXd Lobpcg::products_with_basis(const Block& b) {
  const Size used = kLead + (live_[width_] ? 2 : live_[0]) * width_;
  if (used == kLead + 2 * width_ || algebra_.queued()) return inner_products(basis_, b);
  MatrixXd products = MatrixXd::Zero(basis_.width, b.width);
  products.topRows(used) = inner_products(basis_.columns(0, used), b);
  products.bottomRows(width_) = inner_products(fresh(basis_), b);
  return products;
}

void Lobpcg::combine(const Block& in, const MatrixXd& weights, const Block& out) {
  algebra_.combine(in, RowMajor(weights).data(), out);
}

bool Lobpcg::run(const Preconditioner& preconditioner, Size iterations) {
  is_graded_ = preconditioner.energies != nullptr;
  for (Size done = 0; done < iterations; ++done) {
    context_.check();
    if (is_graded_ && residuals_.head(problem_.wanted).maxCoeff() < kNearlyNull * problem_.norm)
      clear_residuals_of_excluded();
    preconditioner.apply(fresh(basis_));
    if (preconditioner.exact && values_[width_ - 1] < kNearlyNull) take_plain_step();
    QueuedAlgebra* queued = preconditioner.exact ? nullptr : algebra_.queued();
    queued ? step_with_one_wait(*queued) : step();
    ++iterations_;
    if (!residuals_are_small(1, preconditioner.energies)) continue;
    // The images came by recurrence, so the verdict rests on a real product.
    problem_.matrix.multiply(vectors(), images_.columns(kLead, width_));
    steps_carried_ = kStepsCarried;
    write_residuals();
    if (residuals_are_small(2, preconditioner.energies)) return true;
  }
  return false;
}

// The matrix annihilates the excluded vector only to rounding, so residuals keep a trace of it. A
// nearly singular solve in float would magnify that until its errors drown the smallest residuals.
void Lobpcg::clear_residuals_of_excluded() {
  if (!problem_.excluded) return;
  algebra_.on_host(fresh(basis_), [&](const Block& block) {
    const Eigen::Map<const VectorXd> excluded(problem_.excluded, block.rows);
    Eigen::Map<RowMajor, 0, Eigen::OuterStride<>> residuals(block.data, block.rows, block.width,
                                                            Eigen::OuterStride<>(block.stride));
    residuals -= excluded.lazyProduct((excluded.transpose() * residuals).eval());
  });
}

// Rayleigh-Ritz cannot tell null vectors apart, so a block that holds nothing else starts afresh
// from X - W, which is one step of inverse iteration.
void Lobpcg::take_plain_step() {
  algebra_.on_host(basis_.columns(kLead, 3 * width_), [&](const Block& all) {
    for (Size row = 0; row < all.rows; ++row) {
      double* next = all[row] + 2 * width_;
      for (Size c = 0; c < width_; ++c) next[c] = all[row][c] - next[c];
      std::fill_n(all[row], 2 * width_, 0.0);
    }
  });
  std::fill(live_.begin(), live_.end(), false);
  carried_.setZero();
}

void Lobpcg::step() {
  last_values_ = values_;
  last_residuals_ = residuals_;
  orthonormalise_fresh();
  problem_.matrix.multiply(fresh(basis_), fresh(images_));
  rayleigh_ritz(projected_matrix());
  write_residuals();
}

// The host waits only for the projected matrix. So it learns the residuals' norms a step late, and
// only afterwards whether W was made orthonormal. If it was not, the host sees to it.
void Lobpcg::step_with_one_wait(QueuedAlgebra& queued) {
  queued.queue_orthonormalise(basis_, width_);
  problem_.matrix.multiply(fresh(basis_), fresh(images_));
  MatrixXd projected = projected_matrix();
  last_values_ = values_;
  last_residuals_ = residuals_;
  residuals_ = Eigen::Map<const VectorXd>(queued.squared_residuals(), width_).cwiseSqrt();
  bool is_orthonormal = true;
  for (Size c = 0; c < width_; ++c) {
    const double share = queued.kept_shares()[c];
    live_[2 * width_ + c] = share > 0;
    is_orthonormal &= share == 0 || share > 0.5;
  }
  if (!is_orthonormal) {
    orthonormalise_fresh();
    problem_.matrix.multiply(fresh(basis_), fresh(images_));
    projected = projected_matrix();
  }
  rayleigh_ritz(projected);
  queued.queue_residuals(vectors(), images_.columns(kLead, width_), values_.data(), fresh(basis_));
}

// With the earlier columns B and C = B'W, the Gram matrix of W - BC is W'W - C'C, so one pass of
// inner products both projects and orthonormalises. Where that difference cancels, the pass only
// projects, and another follows.
void Lobpcg::orthonormalise_fresh() {
  const Size earlier = kLead + 2 * width_;
  for (int pass = 0; pass < 5; ++pass) {
    MatrixXd products = products_with_basis(fresh(basis_));
    const VectorXd scales = products.bottomRows(width_).diagonal().unaryExpr(
        [](double squared) { return squared > 1e-280 ? 1 / std::sqrt(squared) : 0; });
    products *= scales.asDiagonal();
    const MatrixXd overlap = products.topRows(earlier);
    const MatrixXd gram =
        scales.asDiagonal() * products.bottomRows(width_) - overlap.transpose() * overlap;
    const bool cancels = pass == 0 && gram.diagonal().minCoeff() < 1e-6;
    double weakest = 0;
    const MatrixXd mix =
        cancels ? MatrixXd::Identity(width_, width_) : orthonormal_weights(gram, 1e-13, &weakest);

    MatrixXd weights = MatrixXd::Zero(basis_.width, width_);
    weights.topLeftCorner(earlier, mix.cols()) = -overlap * mix;
    weights.bottomLeftCorner(width_, mix.cols()) = scales.asDiagonal() * mix;
    combine(basis_, weights, fresh(basis_));
    for (Size c = 0; c < width_; ++c) live_[2 * width_ + c] = c < mix.cols();
    if (weakest > 0.02) return;
  }
  throw ConvergenceError("the eigensolver lost the orthogonality of its basis");
}

MatrixXd Lobpcg::projected_matrix() {
  if (width_ <= kWidestThin || ++steps_carried_ > kStepsCarried) {
    steps_carried_ = 0;
    return inner_products(basis_.columns(kLead, 3 * width_), images_.columns(kLead, 3 * width_));
  }
  const MatrixXd with_fresh = products_with_basis(fresh(images_)).bottomRows(3 * width_);
  MatrixXd projected(3 * width_, 3 * width_);
  projected << carried_, with_fresh.topRows(2 * width_), with_fresh.transpose();
  return projected;
}

void Lobpcg::rayleigh_ritz(const MatrixXd& projected) {
  const Block basis = basis_.columns(kLead, 3 * width_),
              images = images_.columns(kLead, 3 * width_);
  std::vector<Size> used;
  for (Size c = 0; c < 3 * width_; ++c) {
    if (live_[c]) used.push_back(c);
  }
  const Size count = size_of(used);
  if (count < width_) throw ConvergenceError("the eigensolver's starting vectors are dependent");
  MatrixXd ritz = projected(used, used);
  ritz = (0.5 * (ritz + ritz.transpose())).eval();
  // Rounding mixes directions by ε / λ, and that adds ε / sqrt(λ) to a residual.
  const double next = std::min(values_[problem_.wanted], 1.0);
  const bool is_coarse =
      width_ > kWidestThin && next > 0 &&
      kNoiseFloor * problem_.norm < 1e-3 * problem_.tolerance * std::pow(next, 1.5);
  const VectorXd values = is_graded_ && !is_coarse ? decompose_graded(ritz) : decompose(ritz);
  values_ = values.head(width_);

  // The next P is the part of the old X that the new X leaves out, made orthonormal in the
  // coordinates of the other Ritz vectors.
  const MatrixXd others = ritz.rightCols(count - width_);
  MatrixXd left_out = others.topRows(width_).transpose();
  for (Size c = 0; c < width_; ++c) left_out.col(c).normalize();
  for (int pass = 0; pass < 2; ++pass) {
    left_out = (left_out * orthonormal_weights(left_out.transpose() * left_out, 1e-10)).eval();
  }
  MatrixXd kept = MatrixXd::Zero(count, 2 * width_),
           weights = MatrixXd::Zero(3 * width_, 2 * width_);
  kept.leftCols(width_) = ritz.leftCols(width_);
  kept.middleCols(width_, left_out.cols()) = others * left_out;
  carried_.setZero();
  carried_.diagonal().head(width_) = values_;
  carried_.block(width_, width_, left_out.cols(), left_out.cols()) =
      left_out.transpose() * values.tail(count - width_).asDiagonal() * left_out;
  for (Size at = 0; at < count; ++at) weights.row(used[at]) = kept.row(at);
  combine(basis, weights, basis.columns(0, 2 * width_));
  combine(images, weights, images.columns(0, 2 * width_));
  for (Size c = 0; c < 2 * width_; ++c) live_[c] = c < width_ + left_out.cols();
}

// Puts A X - X diag(values) in W, and its column norms in residuals_.
void Lobpcg::write_residuals() {
  algebra_.residuals(vectors(), images_.columns(kLead, width_), values_.data(), fresh(basis_),
                     residuals_.data());
  residuals_ = residuals_.cwiseSqrt();
}

// A vector's error is its residual over the gap to the unwanted eigenvalues, which can be 1e-12 of
// the norm. So residuals are measured against the first unwanted value, once that has settled. One
// that is down to rounding noise on two iterations running can get no better.
//
// That bound is far too high for a rough residual. The squared error is also at most its energy
// over the gap, so energies from before the last step count where they are known.
bool Lobpcg::residuals_are_small(double slack, const double* energies) const {
  const double next = values_[problem_.wanted], floor = slack * kNoiseFloor * problem_.norm;
  const bool settled = last_values_[problem_.wanted] - next <= 0.25 * next;
  for (Size c = 0; c < problem_.wanted; ++c) {
    const double allowed =
        std::max(slack * problem_.tolerance * next, std::min(floor, 1e-3 * next));
    const double allowed_energy = problem_.tolerance * problem_.tolerance * next;
    const bool has_little_energy =
        energies && std::abs(energies[c]) <= allowed_energy &&
        residuals_[c] * residuals_[c] <= slack * problem_.norm * allowed_energy;
    const bool accurate = settled && (residuals_[c] <= allowed || has_little_energy);
    if (!accurate && !(std::max(residuals_[c], last_residuals_[c]) <= floor)) return false;
  }
  return true;
}

}  // namespace isofactor
