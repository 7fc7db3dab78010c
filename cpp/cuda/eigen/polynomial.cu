#include <cmath>

#include "eigen/polynomial.cuh"
#include "isofactor/support/random.hpp"

namespace isofactor::gpu {
namespace {

// The residuals of unit vectors are far above float's underflow for as long as they matter.
__global__ void start_chebyshev(Block block, const double* scales, float centre, float* target,
                                float* current, float* previous) {
  const Size at = item_number(), row = at / block.width;
  if (row >= block.rows) return;
  target[at] = static_cast<float>(block[row][at % block.width] * scales[row]);
  current[at] = target[at] / centre;
  previous[at] = 0;
}

// The next iterate takes the place of the previous one.
struct StepChebyshev {
  const float *target, *current;
  float* previous;
  Size width;
  float momentum, gain;

  __device__ void operator()(Size row, int c, float image) const {
    const Size at = row * width + c;
    previous[at] =
        current[at] + momentum * (current[at] - previous[at]) + gain * (target[at] - image);
  }
};

__global__ void widen(const float* values, const double* scales, Block block) {
  const Size at = item_number(), row = at / block.width;
  if (row < block.rows) block[row][at % block.width] = values[at] * scales[row];
}

__global__ void fill_randomly(double* values, Size count) {
  if (item_number() < count) values[item_number()] = random_signed(7, item_number());
}

struct DivideByDiagonal {
  const double* scales;
  Block out;

  __device__ void operator()(Size row, int c, double image) const {
    out[row][c] = image * scales[row] * scales[row];
  }
};

DeviceBuffer<double> inverse_roots(const double* diagonal, Size size) {
  Buffer<double> scales(size);
  for (Size row = 0; row < size; ++row) scales[row] = 1 / std::sqrt(diagonal[row]);
  return {scales.data(), size};
}

// By power iteration. So few steps cannot overflow a double, so the iterates need no rescaling.
double largest_eigenvalue(const SparseView<double>& matrix, const double* scales,
                          BlockAlgebra& algebra) {
  constexpr Size kStarts = 4;
  const Size size = matrix.pattern.count;
  const DeviceBuffer<double> even(size * kStarts), odd(size * kStarts);
  Block current{even.data(), size, kStarts, kStarts}, previous{odd.data(), size, kStarts, kStarts};
  launch_each(fill_randomly, even.size(), even.data(), even.size());
  for (int step = 0; step < ChebyshevSteps::kPowerSteps; ++step) {
    multiply(matrix, current.data, kStarts, kStarts, DivideByDiagonal{scales, previous});
    std::swap(current, previous);
  }
  double after[kStarts * kStarts], before[kStarts * kStarts], largest = 1;
  algebra.inner_products(current, current, after);
  algebra.inner_products(previous, previous, before);
  for (Size at = 0; at < kStarts * kStarts; at += kStarts + 1) {
    if (before[at] > 0) largest = std::max(largest, std::sqrt(after[at] / before[at]));
  }
  return ChebyshevSteps::kMargin * largest;
}

}  // namespace

Polynomial::Polynomial(const SparseView<double>& matrix, const double* diagonal,
                       BlockAlgebra& algebra)
    : pattern_(matrix.pattern),
      scales_(inverse_roots(diagonal, pattern_.count)),
      values_(pattern_.entries),
      recurrence_(largest_eigenvalue(matrix, scales_.data(), algebra)) {
  launch_warps(scale_rows<float>, pattern_.count, matrix, scales_.data(), 1, values_.data(),
               nullptr);
}

void Polynomial::apply(const Block& block) {
  const Size width = block.width, count = block.rows * width;
  float *target = target_.reserve(count), *current = even_.reserve(count),
        *previous = odd_.reserve(count);
  launch_each(start_chebyshev, count, block, scales_.data(), recurrence_.centre, target, current,
              previous);
  for (const ChebyshevSteps::Step& step : recurrence_.steps) {
    multiply(
        SparseView<float>{pattern_, values_.data()}, current, width, width,
        StepChebyshev{target, current, previous, width, float(step.momentum), float(step.gain)});
    std::swap(current, previous);
  }
  launch_each(widen, count, current, scales_.data(), block);
}

}  // namespace isofactor::gpu
