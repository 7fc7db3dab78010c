#pragma once

#include "isofactor/support/rows.hpp"

namespace isofactor {

// Each stored entry's rank from 0 to 1 among its column's ascending `quantiles`, less the rank of
// 0. Ranks are interpolated linearly, and equal quantiles share the middle of their levels, so that
// ties stay ties. `out` has the type and layout of the entries; the rows must not be a selection.
void interpolate_ranks(const Context& context, const Rows& rows, Table<const double> quantiles,
                       void* out);

}  // namespace isofactor
