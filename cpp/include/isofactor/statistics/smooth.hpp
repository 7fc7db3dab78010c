#pragma once

#include "isofactor/support/parallel.hpp"

namespace isofactor {

// Products of one wave of each factor's ranks, for each row of `orders`: points by products.
// The waves of an open factor are Legendre polynomials. Those of an angle, which has a period, are
// 1, cos, sin, cos 2, sin 2 and so on. Both are orthonormal on uniform ranks from 0 to 1.
Buffer<double> smooth_functions(const Context& context, Table<const double> ranks,
                                const double* periods, Table<const Index> orders);

}  // namespace isofactor
