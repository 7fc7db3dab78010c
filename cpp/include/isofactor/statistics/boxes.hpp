#pragma once

#include "isofactor/support/parallel.hpp"

namespace isofactor {

// For every `stride`-th point, the half-width of the smallest cube round it that holds `rank`
// others. The points lie in the unit cube, whose faces are joined where `periods` is not 0.
Buffer<double> box_reaches(const Context& context, Table<const double> points,
                           const double* periods, Size stride, Size rank);

}  // namespace isofactor
