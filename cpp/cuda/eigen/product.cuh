#pragma once

#include "support/lists.cuh"
#include "support/warp.cuh"

namespace isofactor::gpu {

template <class T>
struct SparseView {
  ListsView pattern;
  const T* values;
};

// A warp sums term(e, column) over e from `first` up to `last`, for `width` columns, a multiple
// of 4. Adjacent lanes take adjacent columns, and each such group a share of the terms. Then one
// lane calls finish(column, sum).
template <class Term, class Finish>
__device__ void sum_columns(Size first, Size last, int width, const Term& term,
                            const Finish& finish) {
  const int span = width % 8 == 0 ? 8 : 4, groups = kWarp / span;
  for (int c = lane() % span; c < width; c += span) {
    decltype(term(first, c)) total = 0;
#pragma unroll 4
    for (Size e = first + lane() / span; e < last; e += groups) total += term(e, c);
    total = warp_sum(total, kWarp / 2, span);
    if (lane() < span) finish(c, total);
  }
}

// A warp for each row of matrix * in, where `in` is row-major. Calls finish(row, column, sum).
template <class T, class Finish>
__global__ void multiply_rows(SparseView<T> matrix, const T* in, int width, Size stride,
                              Finish finish) {
  const Size row = warp_number();
  const ListsView& pattern = matrix.pattern;
  if (row >= pattern.count) return;
  sum_columns(
      pattern.starts[row], pattern.starts[row + 1], width,
      [&](Size e, int c) { return matrix.values[e] * in[pattern.items[e] * stride + c]; },
      [&](int c, T total) { finish(row, c, total); });
}

template <class T, class Finish>
void multiply(const SparseView<T>& matrix, const T* in, Size width, Size stride,
              const Finish& finish) {
  launch_warps(multiply_rows<T, Finish>, matrix.pattern.count, matrix, in, width, stride, finish);
}

template <class T>
struct StoreInto {
  T* out;
  Size stride;

  __device__ void operator()(Size row, int c, T sum) const { out[row * stride + c] = sum; }
};

// A warp for each row of diag(scales) A diag(scales) / unit. `row_sums` gets the sums of
// magnitudes.
template <class T>
__global__ void scale_rows(SparseView<double> matrix, const double* scales, double unit, T* values,
                           double* row_sums) {
  const Size row = warp_number();
  const ListsView& pattern = matrix.pattern;
  if (row >= pattern.count) return;
  const double scale = scales[row] / unit;
  double total = 0;
  for (Size e = Size{pattern.starts[row]} + lane(); e < pattern.starts[row + 1]; e += kWarp) {
    const double value = matrix.values[e] * scale * scales[pattern.items[e]];
    values[e] = static_cast<T>(value);
    total += fabs(value);
  }
  total = warp_sum(total);
  if (row_sums && lane() == 0) row_sums[row] = total < kInfinity ? total : kInfinity;
}

}  // namespace isofactor::gpu
