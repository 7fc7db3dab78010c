#pragma once

#include "isofactor/support/parallel.hpp"

namespace isofactor {

// The rows, with each NaN replaced by its conditional mean under a Gaussian whose inverse
// covariance is I - V V'. `axes` is V, with a row for each column of the data.
Buffer<double> conditional_means(const Context& context, Table<const double> rows,
                                 Table<const double> axes);

}  // namespace isofactor
