#pragma once

#include "eigen/blocks.hpp"
#include "eigen/factor.cuh"
#include "eigen/product.cuh"
#include "isofactor/eigen/coarse_space.hpp"

namespace isofactor::gpu {

// The core's two-level cycle, with its coarse solve. apply() never waits for the device. Each task
// of the sweeps must be one aggregate, so that all the aggregates of a colour can go at once.
class DeviceCycle final : public CycleKernels {
 public:
  DeviceCycle(const SparseView<double>& matrix, DeviceBlocks& algebra, const CoarseSpace& space,
              const Cholesky& factor, Size width);

  void apply(const Block& block) override;
  const double* energies() const override { return energies_->data(); }

 private:
  struct Sparse {
    Sparse(const Buffer<Index>& starts, const Buffer<Index>& items, const Buffer<float>& values)
        : pattern{DeviceBuffer<Index>(starts), DeviceBuffer<Index>(items)}, values(values) {}

    SparseView<float> view() const { return {ListsView(pattern), values.data()}; }

    Lists pattern;
    DeviceBuffer<float> values;
  };

  // Solves with the triangle and the diagonal blocks, in place.
  void sweep(bool forward, float* values);

  SparseView<double> matrix_;
  DeviceBlocks& algebra_;
  const CoarseSpace& space_;
  int width_;
  Sparse lower_, upper_, by_row_, by_aggregate_;
  DeviceBuffer<Index> labels_, starts_, members_, positions_;
  DeviceBuffer<Size> inverse_starts_;
  DeviceBuffer<float> inverses_;
  DeviceFactor factor_;
  DeviceBuffer<float> swept_, rest_;  // In the order of the positions.
  DeviceBuffer<double> coarse_, solution_;
  std::shared_ptr<Buffer<double>> energies_;
};

}  // namespace isofactor::gpu
