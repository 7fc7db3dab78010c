#pragma once

#include "isofactor/neighbors/bisection.hpp"
#include "isofactor/support/rows.hpp"

namespace isofactor {

// Dense rows in compact groups. Each row is kept as a float offset from its group's centre, so
// float rounding scales with the group's size and not with the extent of the data.
struct Clusters {
  // Every length is multiplied by `scale`, a power of two that keeps floats in range.
  Clusters(const Context& context, const Rows& rows, Size smallest, double scale);

  Size count() const { return tree.leaves(); }
  Size start(Size cluster) const { return tree.leaf_start(cluster); }
  Size size(Size cluster) const { return start(cluster + 1) - start(cluster); }
  const double* centre(Size cluster) const { return &centres[cluster * width]; }
  const float* offset(Size position) const { return &offsets[position * width]; }

  Size width;
  Bisection tree;  // tree.order gives the row at each position.
  Buffer<double> centres;
  Buffer<double> radii;
  Buffer<float> offsets;
  Buffer<float> squared_offsets;
};

}  // namespace isofactor
