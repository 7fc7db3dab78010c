#pragma once

#include "isofactor/support/rows.hpp"
#include "support/buffer.hpp"

namespace isofactor::gpu {

// Samples in device memory: dense, in their own precision, and padded with zeros to `stride`.
struct DeviceRows {
  static constexpr int kLanes = 8;  // The stride is a multiple of this.

  // `rows` must have no selection. Sparse rows are filled out.
  DeviceRows(const Context& context, const Rows& rows, Size budget_bytes);

  // Some of the stored rows. The values are shared.
  DeviceRows select(const Index* chosen, Size count) const;

  int ordinal;
  Size count, stored_count, width, stride;
  bool single_precision, was_sparse;
  std::shared_ptr<DeviceBuffer<float>> floats;
  std::shared_ptr<DeviceBuffer<double>> doubles;
  std::shared_ptr<DeviceBuffer<Index>> selection;
};

}  // namespace isofactor::gpu
