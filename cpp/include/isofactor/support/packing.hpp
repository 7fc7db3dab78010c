#pragma once

#include "isofactor/support/rows.hpp"

namespace isofactor {

// The columns, ascending, in which some dense row differs from the first.
Buffer<Index> varying_columns(const Context& context, const Rows& rows);

// Writes some columns of dense rows to `out`, row by row and in the rows' own type.
void copy_columns(const Context& context, const Rows& rows, const Index* columns, Size count,
                  void* out);

}  // namespace isofactor
