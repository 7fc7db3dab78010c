#include "isofactor/time/filters.hpp"

#include <cmath>

namespace isofactor {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
// A shift by whole steps must reach the end of a run despite rounding.
constexpr double kSlack = 1e-6;

}  // namespace

Buffer<double> smoothed_in_time(const Context& context, Table<const double> values, Timeline line,
                                double width, bool own) {
  const Size n = values.rows, columns = values.columns;
  Buffer<double> means(n * columns, 0.0);
  parallel_for(context, n, grain_for(32 * (columns + 8)), [&](Size begin, Size end, int) {
    for (Size row = begin; row < end; ++row) {
      double *mean = &means[row * columns], total = 0;
      const auto add = [&](Size other) {
        const double apart = (line.times[other] - line.times[row]) / width;
        if (line.runs[other] != line.runs[row] || std::abs(apart) > kKernelReach) return false;
        const double weight = std::exp(-apart * apart / 2);
        for (Size c = 0; c < columns; ++c) mean[c] += weight * values[other][c];
        total += weight;
        return true;
      };
      for (Size other = row - 1; other >= 0 && add(other);) --other;
      for (Size other = own ? row : row + 1; other < n && add(other);) ++other;
      const double scale = total > 0 ? 1 / total : kNaN;
      for (Size c = 0; c < columns; ++c) mean[c] *= scale;
    }
  });
  return means;
}

Buffer<double> shifted_in_time(const Context& context, Table<const double> values, Timeline line,
                               double shift) {
  const Size n = values.rows, columns = values.columns;
  const double slack = kSlack * std::abs(shift);
  Buffer<double> shifted(n * columns, kNaN);
  parallel_for(context, n, grain_for(columns + 64), [&](Size begin, Size end, int) {
    const double *first = nullptr, *last = nullptr;
    for (Size row = begin; row < end; ++row) {
      if (row == begin || line.runs[row] != line.runs[row - 1]) {
        const auto [from, to] = std::equal_range(line.runs, line.runs + n, line.runs[row]);
        first = line.times + (from - line.runs), last = line.times + (to - line.runs) - 1;
      }
      const double time = line.times[row] + shift;
      if (time < *first - slack || time > *last + slack) continue;
      const double* after = std::lower_bound(first, last, time);
      const double* before = after > first ? after - 1 : after;
      const double share =
          after > before ? std::min((time - *before) / (*after - *before), 1.0) : 0;
      const double *a = values[before - line.times], *b = values[after - line.times];
      for (Size c = 0; c < columns; ++c) shifted[row * columns + c] = a[c] + share * (b[c] - a[c]);
    }
  });
  return shifted;
}

}  // namespace isofactor
