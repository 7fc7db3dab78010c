#include "isofactor/time/filters.hpp"

#include <cmath>

#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
// A shift by whole steps must reach the end of a run despite rounding.
constexpr double kSlack = 1e-6;

// A burst is a stretch of half a width with at least so many rows. Their means share their sums.
constexpr Size kFewestInBurst = 48;
constexpr Size kTerms = 18;

// With times u and v in widths from a burst's middle, the weight of v for u is, but for a factor of
// u alone, exp(-v²/2) Σ u^p v^p / p! (Greengard and Strain 1991). So a window's sums of
// exp(-v²/2) v^p / p! serve every u. Here |u v| < 1, which leaves the series exact to rounding.
void smooth_burst(Table<const double> values, Timeline line, double width, bool own, Size begin,
                  Size end, double* means) {
  const Size columns = values.columns, stride = columns + 1;  // The last column sums the weights.
  const double middle = (line.times[begin] + line.times[end - 1]) / 2;
  Buffer<double> moments(kTerms * stride, 0.0), sums(stride);
  const auto add = [&](Size row, double sign) {
    const double v = (line.times[row] - middle) / width;
    double term = sign * std::exp(-v * v / 2);
    for (Size p = 0; p < kTerms; ++p) {
      add_scaled(&moments[p * stride], term, values[row], columns);
      moments[p * stride + columns] += term;
      term *= v / (p + 1);
    }
  };
  const auto reaches = [&](Size row, Size other) {
    return other >= 0 && other < values.rows && line.runs[other] == line.runs[row] &&
           std::abs(line.times[other] - line.times[row]) / width <= kKernelReach;
  };
  Size first = begin;
  while (reaches(begin, first - 1)) --first;
  for (Size row = begin, last = first; row < end; ++row) {
    for (; last < row || reaches(row, last); ++last) add(last, 1);
    for (; !reaches(row, first); ++first) add(first, -1);
    const double u = (line.times[row] - middle) / width;
    const double left_out = own ? 0 : std::exp(u * u / 2);
    std::fill(sums.begin(), sums.end(), 0.0);
    double power = 1;
    for (Size p = 0; p < kTerms; ++p, power *= u)
      add_scaled(sums.data(), power, &moments[p * stride], stride);
    const double scale = 1 / (sums[columns] - left_out);
    for (Size c = 0; c < columns; ++c)
      means[row * columns + c] = (sums[c] - left_out * values[row][c]) * scale;
  }
}

void smooth_row(Table<const double> values, Timeline line, double width, bool own, Size row,
                double* mean) {
  double total = 0;
  const auto add = [&](Size other) {
    const double apart = (line.times[other] - line.times[row]) / width;
    if (line.runs[other] != line.runs[row] || std::abs(apart) > kKernelReach) return false;
    const double weight = std::exp(-apart * apart / 2);
    add_scaled(mean, weight, values[other], values.columns);
    total += weight;
    return true;
  };
  for (Size other = row - 1; other >= 0 && add(other);) --other;
  for (Size other = own ? row : row + 1; other < values.rows && add(other);) ++other;
  const double scale = total > 0 ? 1 / total : kNaN;
  for (Size c = 0; c < values.columns; ++c) mean[c] *= scale;
}

}  // namespace

Buffer<double> smoothed_in_time(const Context& context, Table<const double> values, Timeline line,
                                double width, bool own) {
  const Size n = values.rows, columns = values.columns;
  std::vector<Size> starts;  // Of stretches of half a width.
  for (Size row = 0; row < n; ++row) {
    if (row == 0 || line.runs[row] != line.runs[row - 1] ||
        line.times[row] - line.times[starts.back()] > width / 2)
      starts.push_back(row);
  }
  const Size count = size_of(starts);
  starts.push_back(n);
  Buffer<double> means(n * columns, 0.0);
  const Size cost = 32 * (columns + 8) * ceil_div(n, std::max<Size>(count, 1));
  parallel_for(context, count, grain_for(cost), [&](Size first, Size last, int) {
    vectorised([&] {
      for (Size at = first; at < last; ++at) {
        const Size begin = starts[at], end = starts[at + 1];
        if (end - begin >= kFewestInBurst) {
          smooth_burst(values, line, width, own, begin, end, means.data());
          continue;
        }
        for (Size row = begin; row < end; ++row)
          smooth_row(values, line, width, own, row, &means[row * columns]);
      }
    });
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
