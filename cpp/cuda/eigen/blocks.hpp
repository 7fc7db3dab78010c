#pragma once

#include "isofactor/eigen/blocks.hpp"
#include "support/buffer.hpp"

namespace isofactor::gpu {

class DeviceBlocks final : public BlockAlgebra, public QueuedAlgebra {
 public:
  QueuedAlgebra* queued() override { return this; }
  std::shared_ptr<double> zeros(Size count) override;
  void on_host(const Block& block, const BlockAction& action) override;
  void inner_products(const Block& a, const Block& b, double* out) override;
  void combine(const Block& in, const double* weights, const Block& out) override;
  void residuals(const Block& vectors, const Block& images, const double* values, const Block& out,
                 double* squared_lengths) override;

  void queue_orthonormalise(const Block& basis, Size width) override;
  const double* kept_shares() const override { return arrived_.data(); }
  void queue_residuals(const Block& vectors, const Block& images, const double* values,
                       const Block& out) override;
  const double* squared_residuals() const override { return arrived_.data() + noted_width(); }
  // The inner product of each column of `a` with the same of `b`. It arrives like the others.
  void queue_column_products(const Block& a, const Block& b, std::shared_ptr<Buffer<double>> out);

  static void copy(const Block& from, const Block& to);

 private:
  // A block of the shape of `like`, with no gaps between its rows.
  Block packed(const Block& like);
  const double* uploaded(const double* values, Size count);
  // Room for the kept shares, the squared residuals and the column products.
  double* notes_for(Size width);
  Size noted_width() const { return notes_.size() / 3; }
  // Every `step`-th cell of a'b, which is its diagonal if that is b.width + 1.
  void queue_products(const Block& a, const Block& b, Size step, double* out);
  void queue_combine(const Block& in, const double* weights, const Block& out);

  DeviceBuffer<double> tall_, small_, parts_, notes_;
  Buffer<double> arrived_;                   // The notes, and then the last inner products.
  std::shared_ptr<Buffer<double>> awaited_;  // The column products.
};

}  // namespace isofactor::gpu
