#pragma once

#include "isofactor/support/rows.hpp"

namespace isofactor {

// When each row was taken. The rows of a run stand together, and their times ascend.
struct Timeline {
  const double* times;
  const Index* runs;
};

// A smoothing kernel is cut off at this many widths.
inline constexpr double kKernelReach = 3.5;

// Each row's Gaussian-weighted mean over its run. Without `own`, the row itself is left out, which
// makes the mean a prediction of it; a row with no other in reach then gets NaN.
Buffer<double> smoothed_in_time(const Context& context, Table<const double> values, Timeline line,
                                double width, bool own);

// The values at each row's time plus `shift`, by linear interpolation; NaN beyond the run's ends.
Buffer<double> shifted_in_time(const Context& context, Table<const double> values, Timeline line,
                               double shift);

}  // namespace isofactor
