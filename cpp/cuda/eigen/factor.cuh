#pragma once

#include "isofactor/eigen/blocks.hpp"
#include "isofactor/sparse/cholesky.hpp"
#include "support/buffer.hpp"

namespace isofactor::gpu {

// The core's Cholesky factor, for solving on the device. Substitution would take the pivots one by
// one, so a node's panel [L; B] is kept as M = [I; -B] inverse(L). A solve is then a product with
// each M, from the leaves to the root, and one with each M' on the way back.
class DeviceFactor {
 public:
  struct Node {
    Size first_row, panel;  // Where it starts among all the fronts' rows, and among the panels.
    Index pivots, size;
  };

  // A row of a node's front.
  struct Row {
    Index node;
    Index source;       // The row of the matrix.
    Index children[2];  // The rows of the children's fronts that are the same source, or -1.
  };

  explicit DeviceFactor(const Cholesky& factor);

  // In place. The width is a multiple of 4.
  void solve(const Block& block);

 private:
  std::vector<Size> level_starts_;  // Among the rows.
  DeviceBuffer<Node> nodes_;
  DeviceBuffer<Row> rows_;
  DeviceBuffer<double> panels_;  // Row-major.
  DeviceBuffer<double> gathered_, eliminated_;
};

}  // namespace isofactor::gpu
