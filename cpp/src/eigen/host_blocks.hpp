#pragma once

#include "isofactor/eigen/blocks.hpp"

namespace isofactor {

class HostBlocks final : public BlockAlgebra {
 public:
  explicit HostBlocks(const Context& context) : context_(context) {}

  std::shared_ptr<double> zeros(Size count) override;
  void on_host(const Block& block, const BlockAction& action) override { action(block); }
  void inner_products(const Block& a, const Block& b, double* out) override;
  void combine(const Block& in, const double* weights, const Block& out) override;
  void residuals(const Block& vectors, const Block& images, const double* values, const Block& out,
                 double* squared_lengths) override;

 private:
  const Context& context_;
};

}  // namespace isofactor
