#pragma once

#include "eigen/product.cuh"
#include "isofactor/eigen/blocks.hpp"
#include "isofactor/eigen/chebyshev_steps.hpp"

namespace isofactor::gpu {

// The core's Chebyshev preconditioner, in float like it. apply() never waits for the device.
class Polynomial {
 public:
  // `diagonal` is on the host, and positive.
  Polynomial(const SparseView<double>& matrix, const double* diagonal, BlockAlgebra& algebra);

  void apply(const Block& block);

 private:
  ListsView pattern_;
  DeviceBuffer<double> scales_;
  DeviceBuffer<float> values_, target_, even_, odd_;
  ChebyshevSteps recurrence_;
};

}  // namespace isofactor::gpu
