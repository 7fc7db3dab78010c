#include "isofactor/statistics/ranks.hpp"

#include <functional>
#include <type_traits>

namespace isofactor {
namespace {

// The quantiles of so many columns stay in the cache while all the rows pass.
constexpr Size kStripe = 16;

// How many quantiles come before a value. No branch: the way cannot be predicted.
template <class Before>
Size count_before(const double* ascending, Size count, double value, Before before) {
  Size at = 0;
  for (; count > 1; count -= count / 2)
    at += count / 2 & -Size{before(ascending[at + count / 2 - 1], value)};
  return at + before(ascending[at], value);
}

double rank_of(double value, const double* quantiles, Size count) {
  const auto below = [&](double x) { return count_before(quantiles, count, x, std::less()); };
  const auto up_to = [&](double x) { return count_before(quantiles, count, x, std::less_equal()); };
  value = std::clamp(value, quantiles[0], quantiles[count - 1]);
  // The value lies between the run of equal quantiles that ends here and the run that starts here.
  const Size border = std::max<Size>(up_to(value), 1);
  const double low = quantiles[border - 1];
  const Size first = border > 1 && quantiles[border - 2] == low ? below(low) : border - 1;
  double doubled = first + border;
  if (value > low && border < count) {
    const double high = quantiles[border];
    const Size last =
        border + 1 < count && quantiles[border + 1] == high ? up_to(high) : border + 1;
    doubled += (last - first) * ((value - low) / (high - low));
  }
  return doubled / (2 * count);
}

}  // namespace

void interpolate_ranks(const Context& context, const Rows& rows, Table<const double> quantiles,
                       void* out) {
  Buffer<double> zeros(rows.width);
  for (Size c = 0; c < rows.width; ++c) zeros[c] = rank_of(0, quantiles[c], quantiles.columns);
  rows.with_values([&](const auto* values) {
    const auto rank = [&](Size entry, Size c) {
      static_cast<std::decay_t<decltype(*values)>*>(out)[entry] =
          rank_of(values[entry], quantiles[c], quantiles.columns) - zeros[c];
    };
    if (rows.sparse()) {
      return parallel_for(context, rows.starts[rows.count], grain_for(16),
                          [&](Size begin, Size end, int) {
                            for (Size e = begin; e < end; ++e) rank(e, rows.columns[e]);
                          });
    }
    parallel_for(context, rows.count, std::max(Size{256}, grain_for(16 * rows.width)),
                 [&](Size begin, Size end, int) {
                   for (Size first = 0; first < rows.width; first += kStripe) {
                     for (Size row = begin; row < end; ++row) {
                       for (Size c = first; c < std::min(first + kStripe, rows.width); ++c)
                         rank(row * rows.width + c, c);
                     }
                   }
                 });
  });
}

}  // namespace isofactor
