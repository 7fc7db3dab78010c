#pragma once

#include "isofactor/eigen/blocks.hpp"
#include "support/buffer.hpp"

namespace isofactor::gpu {

class DeviceBlocks final : public BlockAlgebra {
 public:
  std::shared_ptr<double> zeros(Size count) override;
  void on_host(const Block& block, const BlockAction& action) override;
  void inner_products(const Block& a, const Block& b, double* out) override;
  void combine(const Block& in, const double* weights, const Block& out) override;
  void residuals(const Block& vectors, const Block& images, const double* values, const Block& out,
                 double* squared_lengths) override;

  static void copy(const Block& from, const Block& to);
  // A block of the shape of `like`, with no gaps between its rows, in `storage`.
  static Block packed(const Block& like, DeviceBuffer<double>& storage);

 private:
  const double* uploaded(const double* values, Size count);

  // Kept between calls, since allocating waits for the device.
  DeviceBuffer<double> tall_, small_, parts_;
};

}  // namespace isofactor::gpu
