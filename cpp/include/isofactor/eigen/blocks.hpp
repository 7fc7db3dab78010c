#pragma once

#include "isofactor/support/parallel.hpp"

namespace isofactor {

// Some columns of a tall row-major array.
struct Block {
  double* data;
  Size rows, width, stride;

  constexpr double* operator[](Size row) const { return data + row * stride; }
  Block columns(Size first, Size count) const { return {data + first, rows, count, stride}; }
};

using BlockAction = std::function<void(const Block&)>;

// Steps that the host queues and does not wait for, where a wait is dear, as on a GPU. Their small
// results arrive with the next BlockAlgebra::inner_products().
class QueuedAlgebra {
 public:
  virtual ~QueuedAlgebra() = default;

  // Makes the last `width` columns orthonormal, and orthogonal to the others, which must be
  // orthonormal or zero. A column that depends on those before it becomes zero.
  virtual void queue_orthonormalise(const Block& basis, Size width) = 0;
  // For each of those columns, the share of its squared length that the last pass kept: near 1 if
  // the passes were enough, and 0 for a column that is now zero.
  virtual const double* kept_shares() const = 0;
  // As BlockAlgebra::residuals().
  virtual void queue_residuals(const Block& vectors, const Block& images, const double* values,
                               const Block& out) = 0;
  virtual const double* squared_residuals() const = 0;
};

// Arithmetic on blocks, in the memory where they live, which the host may be unable to read. The
// small arrays are row-major and always on the host. Sums are taken in a fixed order.
class BlockAlgebra {
 public:
  virtual ~BlockAlgebra() = default;

  virtual QueuedAlgebra* queued() { return nullptr; }
  virtual std::shared_ptr<double> zeros(Size count) = 0;
  // Lets `action` read and write the block in host memory.
  virtual void on_host(const Block& block, const BlockAction& action) = 0;
  // out = a'b. The width of `b` is a multiple of 4.
  virtual void inner_products(const Block& a, const Block& b, double* out) = 0;
  // out = in * weights, where `out`, a multiple of 4 wide, may be among the columns of `in`.
  virtual void combine(const Block& in, const double* weights, const Block& out) = 0;
  // out = images - vectors * diag(values), and the squared length of each of its columns.
  virtual void residuals(const Block& vectors, const Block& images, const double* values,
                         const Block& out, double* squared_lengths) = 0;
};

}  // namespace isofactor
