#pragma once

#include "isofactor/sparse/csr.hpp"

namespace isofactor {

// Equal-sized groups of points, usually each point with its neighbours, and how they overlap.
struct Patches {
  // The members must be below `points`, and distinct within a patch.
  Patches(const Context& context, Table<const Index> members, Size points);

  Size count() const { return members.rows; }
  Size size() const { return members.columns; }

  Table<const Index> members;
  Size points;
  Incidence incidence;
  Csr pairs;  // The pattern of the pairs of points that share a patch, the diagonal included.
};

}  // namespace isofactor
