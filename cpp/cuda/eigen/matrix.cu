#include <cmath>

#include "eigen/blocks.hpp"
#include "eigen/matrix.hpp"
#include "isofactor/eigen/chebyshev_steps.hpp"
#include "isofactor/support/random.hpp"
#include "support/lists.cuh"

namespace isofactor::gpu {
namespace {

// Estimates, from the memory bandwidths of a GPU and a CPU and the latency of a launch, in the
// CPU's time for one entry. They decide only when the direct solver takes over.
constexpr double kSpeedup = 20;
constexpr double kCostOfLaunching = 1e5;

struct MatrixView {
  ListsView pattern;
  const double* values;

  __device__ double times(Size row, const Block& in, Size c) const {
    double total = 0;
    for (Index e = pattern.starts[row]; e < pattern.starts[row + 1]; ++e)
      total += values[e] * in[pattern.items[e]][c];
    return total;
  }
};

__global__ void find_diagonal(MatrixView matrix, double* diagonal) {
  const Size row = item_number();
  const ListsView& pattern = matrix.pattern;
  if (row >= pattern.count) return;
  const Size at = pattern.find(row, row);
  diagonal[row] = at < pattern.starts[row + 1] && pattern.items[at] == row ? matrix.values[at] : 0;
}

__global__ void scale_rows(MatrixView matrix, const double* scales, double unit, double* values,
                           double* row_sums) {
  const Size row = item_number();
  const ListsView& pattern = matrix.pattern;
  if (row >= pattern.count) return;
  const double scale = scales[row] / unit;
  double total = 0;
  for (Index e = pattern.starts[row]; e < pattern.starts[row + 1]; ++e) {
    values[e] = matrix.values[e] * scale * scales[pattern.items[e]];
    total += fabs(values[e]);
  }
  row_sums[row] = total < kInfinity ? total : kInfinity;
}

// Each row of the product is divided by its entry of `divisors`, if there are any.
__global__ void multiply_block(MatrixView matrix, Block in, const double* divisors, Block out) {
  const Size row = item_number() / out.width, c = item_number() % out.width;
  if (row < out.rows) out[row][c] = matrix.times(row, in, c) / (divisors ? divisors[row] : 1);
}

__global__ void start_chebyshev(Block target, const double* diagonal, double centre, Block current,
                                Block previous) {
  const Size row = item_number() / target.width, c = item_number() % target.width;
  if (row >= target.rows) return;
  current[row][c] = target[row][c] / (diagonal[row] * centre);
  previous[row][c] = 0;
}

// The next iterate takes the place of the previous one.
__global__ void step_chebyshev(MatrixView matrix, Block target, const double* diagonal,
                               ChebyshevSteps::Step step, Block current, Block previous) {
  const Size row = item_number() / target.width, c = item_number() % target.width;
  if (row >= target.rows) return;
  const double now = current[row][c], miss = target[row][c] - matrix.times(row, current, c);
  previous[row][c] =
      now + step.momentum * (now - previous[row][c]) + step.gain * miss / diagonal[row];
}

// The core's preconditioner, in double, since one sector of device memory holds a row either way.
class Polynomial {
 public:
  Polynomial(const MatrixView& matrix, const double* diagonal, BlockAlgebra& algebra)
      : matrix_(matrix),
        diagonal_(diagonal, matrix.pattern.count),
        recurrence_(largest_eigenvalue(algebra)) {}

  void apply(const Block& block) {
    const Size count = block.rows * block.width;
    Block current = DeviceBlocks::packed(block, even_),
          previous = DeviceBlocks::packed(block, odd_);
    launch_each(start_chebyshev, count, block, diagonal_.data(), recurrence_.centre, current,
                previous);
    for (const ChebyshevSteps::Step& step : recurrence_.steps) {
      launch_each(step_chebyshev, count, matrix_, block, diagonal_.data(), step, current, previous);
      std::swap(current, previous);
    }
    DeviceBlocks::copy(current, block);
  }

 private:
  // So few steps cannot overflow a double, so the iterates need no rescaling.
  double largest_eigenvalue(BlockAlgebra& algebra) {
    constexpr Size kStarts = 4;
    const Block shape{nullptr, diagonal_.size(), kStarts, kStarts};
    Block current = DeviceBlocks::packed(shape, even_),
          previous = DeviceBlocks::packed(shape, odd_);
    Buffer<double> start(shape.rows * kStarts);
    for (Size at = 0; at < size_of(start); ++at) start[at] = random_signed(7, at);
    even_.upload(start.data(), size_of(start));
    for (int step = 0; step < ChebyshevSteps::kPowerSteps; ++step) {
      launch_each(multiply_block, size_of(start), matrix_, current, diagonal_.data(), previous);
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

  MatrixView matrix_;
  DeviceBuffer<double> diagonal_, even_, odd_;
  ChebyshevSteps recurrence_;
};

Csr download(const Lists& pattern, const DeviceBuffer<double>& values) {
  return {pattern.starts.download(), pattern.items.download(), values.download()};
}

class ScaledOnDevice final : public ScaledOperator {
 public:
  ScaledOnDevice(const Lists& pattern, const double* original, const double* scales, double unit)
      : pattern_(pattern), values_(pattern.items.size()) {
    const DeviceBuffer<double> uploaded(scales, pattern.count()), sums(pattern.count());
    launch_each(scale_rows, pattern.count(), MatrixView{ListsView(pattern), original},
                uploaded.data(), unit, values_.data(), sums.data());
    const Buffer<double> row_sums = sums.download();
    largest_row_sum_ = *std::max_element(row_sums.begin(), row_sums.end());
  }

  BlockAlgebra& algebra() override { return algebra_; }
  double largest_row_sum() const override { return largest_row_sum_; }

  void multiply(const Block& in, const Block& out) override {
    launch_each(multiply_block, out.rows * out.width, view(), in, nullptr, out);
  }

  BlockAction polynomial(const double* diagonal) override {
    const auto chebyshev = std::make_shared<Polynomial>(view(), diagonal, algebra_);
    return [chebyshev](const Block& block) { chebyshev->apply(block); };
  }

  double product_cost(Size width) const override {
    return values_.size() * (width / 8.0) / kSpeedup + kCostOfLaunching;
  }

  CsrView on_host() override {
    if (!host_copy_) host_copy_ = download(pattern_, values_);
    return host_copy_->view();
  }

 private:
  MatrixView view() const { return {ListsView(pattern_), values_.data()}; }

  const Lists& pattern_;
  DeviceBuffer<double> values_;
  DeviceBlocks algebra_;
  double largest_row_sum_;
  std::optional<Csr> host_copy_;
};

}  // namespace

DeviceMatrix::DeviceMatrix(const CsrView& matrix)
    : pattern_(std::make_shared<Lists>(
          Lists{{matrix.starts, matrix.size + 1}, {matrix.columns, matrix.entries()}})),
      values_(matrix.values, matrix.entries()) {}

Buffer<double> DeviceMatrix::diagonal() const {
  const DeviceBuffer<double> found(size());
  launch_each(find_diagonal, size(), MatrixView{ListsView(*pattern_), values_.data()},
              found.data());
  return found.download();
}

std::unique_ptr<ScaledOperator> DeviceMatrix::scaled(const Context&, const double* scales,
                                                     double unit) const {
  return std::make_unique<ScaledOnDevice>(*pattern_, values_.data(), scales, unit);
}

Csr DeviceMatrix::download() const { return gpu::download(*pattern_, values_); }

}  // namespace isofactor::gpu
