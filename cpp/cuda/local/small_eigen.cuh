#pragma once

#include "isofactor/support/random.hpp"
#include "support/warp.cuh"

namespace isofactor::gpu {

// The top eigenpairs of one symmetric matrix with trace 1 and no negative eigenvalue, by one warp:
// Householder reduction, multisection and inverse iteration (Golub and Van Loan, chapter 8).
// A lane owns every 32nd row of the matrix, and the same entries of each vector.
class SmallEigen {
 public:
  static constexpr int kValuesAtOnce = 4;
  static constexpr int kLanesForValue = kWarp / kValuesAtOnce;

  // Odd, so that the lanes' rows lie in different banks.
  static constexpr int stride_for(int size) { return size | 1; }
  static constexpr Size scratch_size(int size) { return Size{size} * (stride_for(size) + 5); }

  __device__ SmallEigen(double* scratch, int size)
      : size_(size),
        matrix_(scratch),
        diagonal_(scratch + Size{size} * stride_for(size)),
        off_(diagonal_ + size),
        iterate_(off_ + size),
        upper_(iterate_ + size) {}

  __device__ double& entry(int row, int column) const {
    return matrix_[Size{row} * stride_for(size_) + column];
  }
  // A number for each row, which the caller may use until reduce().
  __device__ double* spare() const { return diagonal_; }

  __device__ void reduce() const {
    for (int column = 0; column + 1 < size_; ++column) reflect(column);
    __syncwarp();
    for (int i = lane(); i < size_; i += kWarp) diagonal_[i] = entry(i, i);
    if (lane() == 0) off_[size_ - 1] = 0;
    __syncwarp();
  }

  // Rank 0 is the largest. Each group of lanes returns the value of its own rank, from `first` on.
  // Its eight lanes cut the interval into nine, and 9^19 is about 2^60.
  __device__ double values_from(int first) const {
    const int group = lane() / kLanesForValue, cut = lane() % kLanesForValue + 1;
    double low = -0.01, width = 1.02;
    for (int step = 0; step < 19; ++step) {
      width *= 1.0 / (kLanesForValue + 1);
      const bool is_above = size_ - count_below(low + cut * width) > first + group;
      const unsigned votes = __ballot_sync(kAllLanes, is_above) >> (group * kLanesForValue);
      low += __popc(votes & ((1u << kLanesForValue) - 1)) * width;
    }
    return low;
  }

  // Writes row `rank` of `vectors`, orthogonal to the rows before it, in the reduced matrix's
  // basis. The shift must stand a little off the eigenvalue: then equal eigenvalues grow alike,
  // and there is something left of each once the others are taken out.
  __device__ void reduced_vector(double shift, int rank, double* vectors) const {
    for (int i = lane(); i < size_; i += kWarp) iterate_[i] = random_signed(rank, i);
    for (int step = 0; step < 3; ++step) {
      __syncwarp();
      if (lane() == 0) solve(shift, iterate_);
      __syncwarp();
      for (int other = 0; other < rank; ++other) {
        const double* earlier = vectors + other * size_;
        const double overlap = warp_dot(earlier, iterate_, size_);
        for (int i = lane(); i < size_; i += kWarp) iterate_[i] -= overlap * earlier[i];
      }
      const double scale = 1 / sqrt(warp_dot(iterate_, iterate_, size_));
      for (int i = lane(); i < size_; i += kWarp) iterate_[i] *= scale;
    }
    for (int i = lane(); i < size_; i += kWarp) vectors[rank * size_ + i] = iterate_[i];
  }

  __device__ void to_original_basis(double* vector, double length) const {
    for (int i = lane(); i < size_; i += kWarp) iterate_[i] = vector[i];
    for (int column = size_ - 2; column >= 0; --column) {
      double overlap = 0;
      for (int i = own_place_after(column); i < size_; i += kWarp)
        overlap += entry(i, column) * iterate_[i];
      overlap = warp_sum(overlap);
      for (int i = own_place_after(column); i < size_; i += kWarp)
        iterate_[i] -= overlap * entry(i, column);
    }
    for (int i = lane(); i < size_; i += kWarp) vector[i] = iterate_[i] * length;
  }

 private:
  // Clears a column below its subdiagonal with I - vv', and keeps v in its place. The rest of the
  // matrix becomes A - vq' - qv', where q = Av - (v'Av / 2) v.
  __device__ void reflect(int column) const {
    const int first = column + 1, own = own_place_after(column);
    double squared = 0;
    for (int i = own; i < size_; i += kWarp) squared += entry(i, column) * entry(i, column);
    squared = warp_sum(squared);
    const double head = __shfl_sync(kAllLanes, own == first ? entry(own, column) : 0.0, first);
    const double length = -copysign(sqrt(squared), head);
    const double scale = squared > 1e-200 ? 1 / sqrt(squared - head * length) : 0;
    if (own == first) {
      off_[column] = length;
      entry(first, column) = head - length;
    }
    for (int i = own; i < size_; i += kWarp) entry(i, column) *= scale;
    __syncwarp();

    double* q = upper_;
    double half = 0;
    for (int i = own; i < size_; i += kWarp) {
      double image = 0;
      for (int j = first; j < size_; ++j) image += entry(i, j) * entry(j, column);
      q[i] = image;
      half += image * entry(i, column) / 2;
    }
    half = warp_sum(half);
    for (int i = own; i < size_; i += kWarp) q[i] -= half * entry(i, column);
    __syncwarp();

    for (int i = own; i < size_; i += kWarp) {
      const double v_i = entry(i, column), q_i = q[i];
      for (int j = first; j < size_; ++j) entry(i, j) -= v_i * q[j] + q_i * entry(j, column);
    }
  }

  // As many eigenvalues lie below the shift as the shifted matrix has negative pivots (Sturm).
  __device__ int count_below(double shift) const {
    int count = 0;
    double taken = 0;
    for (int i = 0; i < size_; ++i) {
      double pivot = diagonal_[i] - shift - taken;
      if (fabs(pivot) < 1e-150) pivot = -1e-150;
      count += pivot < 0;
      taken = off_[i] * off_[i] / pivot;
    }
    return count;
  }

  // Solves the shifted tridiagonal system in place, by elimination with row exchanges.
  __device__ void solve(double shift, double* x) const {
    struct Row {
      double first, second, third, right;
    };
    Row held{diagonal_[0] - shift, off_[0], 0, x[0]};
    for (int i = 0; i < size_; ++i) {
      Row next =
          i + 1 < size_ ? Row{off_[i], diagonal_[i + 1] - shift, off_[i + 1], x[i + 1]} : Row{};
      Row pivot = held;
      if (fabs(next.first) > fabs(held.first)) {
        pivot = next;
        next = held;
      }
      const double inverse = 1 / (fabs(pivot.first) < 1e-18 ? 1e-18 : pivot.first);
      upper_[2 * i] = pivot.second * inverse;
      upper_[2 * i + 1] = pivot.third * inverse;
      x[i] = pivot.right * inverse;
      held = {next.second - next.first * upper_[2 * i], next.third - next.first * upper_[2 * i + 1],
              0, next.right - next.first * x[i]};
    }
    for (int i = size_ - 2; i >= 0; --i)
      x[i] -= upper_[2 * i] * x[i + 1] + (i + 2 < size_ ? upper_[2 * i + 1] * x[i + 2] : 0);
  }

  int size_;
  double *matrix_, *diagonal_, *off_, *iterate_;
  double* upper_;  // The two superdiagonals of a solve's unit triangular factor.
};

}  // namespace isofactor::gpu
