#pragma once

#include "isofactor/support/rows.hpp"

namespace isofactor {

// Row-major lists of k neighbours a row, nearest first; ties go to the lower index.
struct Neighbors {
  Size k = 0;
  Buffer<double> distances;
  Buffer<Index> indices;
};

// The exact k nearest other rows of each row.
Neighbors nearest_neighbors(const Context& context, const Rows& rows, Size k);

// The exact k nearest rows of `reference` to each row of `queries`.
Neighbors nearest_neighbors(const Context& context, const Rows& reference, const Rows& queries,
                            Size k);

}  // namespace isofactor
