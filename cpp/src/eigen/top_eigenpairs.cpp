#include "isofactor/eigen/top_eigenpairs.hpp"

#include <algorithm>
#include <cmath>

#include "isofactor/support/blas.hpp"
#include "isofactor/support/jacobi.hpp"
#include "small_product.hpp"
#include "tridiagonal.hpp"

namespace isofactor {
namespace {

constexpr double kSquaredTolerance = 1e-22;
constexpr int kMostSteps = 40;
// If a step leaves more of the squared error than this, the tridiagonal form is quicker.
constexpr double kSlowest = 0.03;

}  // namespace

TopEigenpairs::TopEigenpairs(Size size, Size wanted)
    : size_(size),
      wanted_(wanted),
      stride_(round_up(size, 4)),
      matrix_(size * stride_),
      values_(wanted),
      vectors_(wanted * stride_),
      images_(wanted * stride_),
      reduced_(wanted * wanted),
      scratch_(stride_) {}

void TopEigenpairs::solve() {
  bool solved = false;
  vectorised([&] { solved = iterate(); });
  solved = solved || top_by_tridiagonal(matrix_.data(), size_, stride_, wanted_, values_.data(),
                                        vectors_.data(), spare_);
  if (!solved) decompose();
}

// Subspace iteration, which takes a few steps where a patch is close to flat. It reports success
// only with proof: the eigenvalues that are left have a norm below the smallest that was found.
bool TopEigenpairs::iterate() {
  if (!start_from_pivots()) return false;
  double last_error = kInfinity;
  for (int step = 0;; ++step) {
    if (step == kMostSteps || !orthonormalise(images_.data())) return false;
    double error = 0;
    for (Size j = 0; j < wanted_; ++j) {
      double* image = &images_[j * stride_];
      multiply_symmetric(matrix_.data(), size_, stride_, vector(j), image);
      std::copy_n(image, stride_, scratch_.begin());
      for (Size i = 0; i < wanted_; ++i) {
        reduced_[j * wanted_ + i] = dot(vector(i), image, stride_);
        add_scaled(scratch_.data(), -reduced_[j * wanted_ + i], vector(i), stride_);
      }
      const double value = reduced_[j * wanted_ + j];
      error += dot(scratch_.data(), scratch_.data(), stride_) / (value * value);
    }
    if (error <= kSquaredTolerance) break;
    if (step >= 1 && !(error < kSlowest * last_error)) return false;
    last_error = error;
  }
  diagonalise();
  const double total = dot(matrix_.data(), matrix_.data(), size_of(matrix_));
  const double rest = total * (1 + 1e-14) - dot(values_.data(), values_.data(), wanted_);
  return values_.back() > 0 && rest < values_.back() * values_.back();
}

// The first columns of a pivoted Cholesky factor, which span the range if the rank is low.
bool TopEigenpairs::start_from_pivots() {
  for (Size i = 0; i < size_; ++i) scratch_[i] = matrix_[i * stride_ + i];
  for (Size j = 0; j < wanted_; ++j) {
    const Size pivot = std::max_element(&scratch_[0], &scratch_[0] + size_) - &scratch_[0];
    if (!(scratch_[pivot] > 0)) return false;
    double* column = &images_[j * stride_];
    std::copy_n(&matrix_[pivot * stride_], stride_, column);
    for (Size i = 0; i < j; ++i) {
      add_scaled(column, -images_[i * stride_ + pivot], &images_[i * stride_], stride_);
    }
    const double scale = 1 / std::sqrt(scratch_[pivot]);
    for (Size i = 0; i < stride_; ++i) {
      column[i] *= scale;
      scratch_[i] -= column[i] * column[i];
    }
  }
  return true;
}

bool TopEigenpairs::orthonormalise(const double* from) {
  for (Size j = 0; j < wanted_; ++j) {
    double* column = &vectors_[j * stride_];
    std::copy_n(from + j * stride_, stride_, column);
    for (Size i = 0; i < j; ++i)
      add_scaled(column, -dot(vector(i), column, stride_), vector(i), stride_);
    const double squared = dot(column, column, stride_);
    if (!(squared > 0)) return false;
    const double scale = 1 / std::sqrt(squared);
    for (Size i = 0; i < stride_; ++i) column[i] *= scale;
  }
  return true;
}

// Jacobi rotations of the reduced matrix, applied to the vectors too.
void TopEigenpairs::diagonalise() {
  const Size d = wanted_;
  double* h = reduced_.data();
  rotate_to_diagonal(h, d, vectors_.data(), stride_,
                     [](double off, double p, double q) { return off <= 1e-13 * (p + q); });
  for (Size j = 0; j < d; ++j) {
    values_[j] = h[j * d + j];
    for (Size i = j; i > 0 && values_[i] > values_[i - 1]; --i) {
      std::swap(values_[i], values_[i - 1]);
      double* column = &vectors_[i * stride_];
      std::swap_ranges(column, column + stride_, column - stride_);
    }
  }
}

void TopEigenpairs::decompose() {
  blas::eigenpairs(size_, matrix_.data(), stride_, size_ - wanted_, wanted_, values_.data(),
                   images_.data());
  std::reverse(values_.begin(), values_.end());
  std::fill(vectors_.begin(), vectors_.end(), 0.0);
  for (Size j = 0; j < wanted_; ++j) {
    std::copy_n(&images_[(wanted_ - 1 - j) * size_], size_, &vectors_[j * stride_]);
  }
}

}  // namespace isofactor
