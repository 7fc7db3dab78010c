#include "eigen/blocks.hpp"
#include "eigen/cycle.cuh"
#include "eigen/matrix.hpp"
#include "eigen/polynomial.cuh"

namespace isofactor::gpu {
namespace {

// Estimates, from the memory bandwidths of a GPU and a CPU and the latency of a launch, in the
// CPU's time for one entry. They decide only when the direct solver takes over.
constexpr double kSpeedup = 20;
constexpr double kCostOfLaunching = 1e5;

__global__ void find_diagonal(SparseView<double> matrix, double* diagonal) {
  const Size row = item_number();
  const ListsView& pattern = matrix.pattern;
  if (row >= pattern.count) return;
  const Size at = pattern.find(row, row);
  diagonal[row] = at < pattern.starts[row + 1] && pattern.items[at] == row ? matrix.values[at] : 0;
}

Csr download(const Lists& pattern, const DeviceBuffer<double>& values) {
  return {pattern.starts.download(), pattern.items.download(), values.download()};
}

class ScaledOnDevice final : public ScaledOperator {
 public:
  ScaledOnDevice(const Lists& pattern, const double* original, const double* scales, double unit)
      : scope_(pattern.starts.ordinal()), pattern_(pattern), values_(pattern.items.size()) {
    const DeviceBuffer<double> uploaded(scales, pattern.count()), sums(pattern.count());
    launch_warps(scale_rows<double>, pattern.count(),
                 SparseView<double>{ListsView(pattern), original}, uploaded.data(), unit,
                 values_.data(), sums.data());
    const Buffer<double> row_sums = sums.download();
    largest_row_sum_ = *std::max_element(row_sums.begin(), row_sums.end());
  }

  BlockAlgebra& algebra() override { return algebra_; }
  double largest_row_sum() const override { return largest_row_sum_; }

  void multiply(const Block& in, const Block& out) override {
    gpu::multiply(view(), in.data, in.width, in.stride, StoreInto<double>{out.data, out.stride});
  }

  BlockAction polynomial(const double* diagonal) override {
    const auto chebyshev = std::make_shared<Polynomial>(view(), diagonal, algebra_);
    return [chebyshev](const Block& block) { chebyshev->apply(block); };
  }

  Size rows_per_sweep_task() const override { return 1; }

  std::unique_ptr<CycleKernels> cycle_kernels(const CoarseSpace& space, const Cholesky& factor,
                                              Size width) override {
    return std::make_unique<DeviceCycle>(view(), algebra_, space, factor, width);
  }

  double product_cost(Size width) const override {
    return values_.size() * (width / 8.0) / kSpeedup + kCostOfLaunching;
  }

  CsrView on_host() override {
    if (!host_copy_) host_copy_ = download(pattern_, values_);
    return host_copy_->view();
  }

 private:
  SparseView<double> view() const { return {ListsView(pattern_), values_.data()}; }

  const DeviceScope scope_;  // For the whole solve, which is one call on one thread.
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
  const DeviceScope scope(pattern_->starts.ordinal());
  const DeviceBuffer<double> found(size());
  launch_each(find_diagonal, size(), SparseView<double>{ListsView(*pattern_), values_.data()},
              found.data());
  return found.download();
}

std::unique_ptr<ScaledOperator> DeviceMatrix::scaled(const Context&, const double* scales,
                                                     double unit) const {
  return std::make_unique<ScaledOnDevice>(*pattern_, values_.data(), scales, unit);
}

Csr DeviceMatrix::download() const {
  const DeviceScope scope(pattern_->starts.ordinal());
  return gpu::download(*pattern_, values_);
}

}  // namespace isofactor::gpu
