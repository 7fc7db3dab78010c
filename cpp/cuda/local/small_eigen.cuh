#pragma once

#include "isofactor/support/random.hpp"
#include "support/launch.cuh"

namespace isofactor::gpu {

// One thread's numbers in an array that interleaves those of a batch, so a warp reads together.
struct Interleaved {
  double* data;
  Size step;

  __device__ double& operator[](Size at) const { return data[at * step]; }
  __device__ Interleaved from(Size at) const { return {data + at * step, step}; }
};

// The top eigenpairs of one symmetric matrix with trace 1 and no negative eigenvalue, by one
// thread: Householder reduction, bisection and inverse iteration (Golub and Van Loan, chapter 8).
// The work does not depend on the gaps, so a noisy patch does not hold up its warp.
class SmallEigen {
 public:
  static constexpr Size scratch_size(Size size) { return size * (size + 4); }

  // The matrix is the first size² numbers of `scratch`, and is overwritten.
  __device__ SmallEigen(Interleaved scratch, int size)
      : size_(size),
        matrix_(scratch),
        diagonal_(scratch.from(Size{size} * size)),
        off_(diagonal_.from(size)),
        upper_(off_.from(size)) {
    for (int column = 0; column + 1 < size; ++column) reflect(column);
    for (int i = 0; i < size; ++i) diagonal_[i] = entry(i, i);
    off_[size - 1] = 0;
  }

  // Rank 0 is the largest.
  __device__ double value(int rank) const {
    double low = -0.01, high = 1.01;
    for (int step = 0; step < 58; ++step) {
      const double middle = (low + high) / 2;
      (size_ - count_below(middle) > rank ? low : high) = middle;
    }
    return low;
  }

  // Writes row `rank` of `vectors`, orthogonal to the rows before it, in the reduced matrix's
  // basis. The shift must stand a little off the eigenvalue: then equal eigenvalues grow alike,
  // and there is something left of each once the others are taken out.
  __device__ void reduced_vector(double shift, int rank, double* vectors) const {
    double* vector = vectors + rank * size_;
    for (int i = 0; i < size_; ++i) vector[i] = random_signed(rank, i);
    for (int step = 0; step < 3; ++step) {
      solve(shift, vector);
      for (int other = 0; other < rank; ++other) {
        const double* earlier = vectors + other * size_;
        const double overlap = dot(earlier, vector);
        for (int i = 0; i < size_; ++i) vector[i] -= overlap * earlier[i];
      }
      const double scale = 1 / sqrt(dot(vector, vector));
      for (int i = 0; i < size_; ++i) vector[i] *= scale;
    }
  }

  __device__ void to_original_basis(double* vector) const {
    for (int column = size_ - 2; column >= 0; --column) {
      double overlap = 0;
      for (int i = column + 1; i < size_; ++i) overlap += entry(i, column) * vector[i];
      for (int i = column + 1; i < size_; ++i) vector[i] -= overlap * entry(i, column);
    }
  }

 private:
  __device__ double& entry(int row, int column) const {
    return matrix_[Size{row} * size_ + column];
  }

  __device__ double dot(const double* a, const double* b) const {
    double total = 0;
    for (int i = 0; i < size_; ++i) total += a[i] * b[i];
    return total;
  }

  // Clears a column below its subdiagonal with I - vv', and keeps v in its place. The rest of the
  // matrix becomes A - vq' - qv', where q = Av - (v'Av / 2) v.
  __device__ void reflect(int column) const {
    const int first = column + 1;
    double squared = 0;
    for (int i = first; i < size_; ++i) squared += entry(i, column) * entry(i, column);
    const double head = entry(first, column), length = -copysign(sqrt(squared), head);
    const double scale = squared > 1e-200 ? 1 / sqrt(squared - head * length) : 0;
    off_[column] = length;
    entry(first, column) = head - length;
    for (int i = first; i < size_; ++i) entry(i, column) *= scale;

    const Interleaved q = upper_;
    double half = 0;
    for (int i = first; i < size_; ++i) {
      double image = 0;
      for (int j = first; j < size_; ++j) image += entry(i, j) * entry(j, column);
      q[i] = image;
      half += image * entry(i, column) / 2;
    }
    for (int i = first; i < size_; ++i) q[i] -= half * entry(i, column);
    for (int i = first; i < size_; ++i) {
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
  Interleaved matrix_, diagonal_, off_;
  Interleaved upper_;  // The two superdiagonals of a solve's unit triangular factor.
};

}  // namespace isofactor::gpu
