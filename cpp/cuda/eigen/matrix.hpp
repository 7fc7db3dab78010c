#pragma once

#include "isofactor/eigen/operator.hpp"
#include "support/lists.hpp"

namespace isofactor::gpu {

// A symmetric sparse matrix in device memory, as the core's eigensolver takes it.
class DeviceMatrix final : public Operator {
 public:
  DeviceMatrix(std::shared_ptr<const Lists> pattern, DeviceBuffer<double> values)
      : pattern_(std::move(pattern)), values_(std::move(values)) {}
  explicit DeviceMatrix(const CsrView& matrix);

  Size size() const override { return pattern_->count(); }
  Size entries() const override { return values_.size(); }
  Buffer<double> diagonal() const override;
  std::unique_ptr<ScaledOperator> scaled(const Context& context, const double* scales,
                                         double unit) const override;

  Csr download() const;

 private:
  std::shared_ptr<const Lists> pattern_;
  DeviceBuffer<double> values_;
};

}  // namespace isofactor::gpu
