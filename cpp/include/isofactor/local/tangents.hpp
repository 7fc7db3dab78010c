#pragma once

#include "isofactor/local/patches.hpp"
#include "isofactor/support/rows.hpp"

namespace isofactor {

// An axis with less than this share of the top variance is rounding noise.
inline constexpr double kFlatShare = 1e-13;

// The coordinates of each patch's members along its top principal axes, in the data's units, laid
// out as patch by axis by member. An axis along which the patch has no extent is all zeros.
Buffer<double> tangent_coordinates(const Context& context, const Rows& rows, const Patches& patches,
                                   Size dimension);

// The axes behind such `coordinates`, as orthonormal directions among the columns, laid out as
// patch by axis by column. An axis with no extent is all zeros.
Buffer<double> tangent_bases(const Context& context, const Rows& rows, Table<const Index> members,
                             const double* coordinates, Size dimension);

// The coordinates for one group of rows of any size, laid out as axis by member.
void principal_scores(const Rows& rows, const Index* members, Size size, Size dimension,
                      double* out);

// The variances of each patch along all its principal axes, descending: as many a patch as it has
// members or the rows have columns, whichever is fewer. It is meant for a few hundred patches.
Buffer<double> patch_variances(const Context& context, const Rows& rows,
                               Table<const Index> members);

}  // namespace isofactor
