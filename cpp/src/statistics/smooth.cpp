#include "isofactor/statistics/smooth.hpp"

#include <cmath>

namespace isofactor {
namespace {

void fill_harmonics(double rank, Size count, double* waves) {
  const double angle = 2 * M_PI * rank, turn_cosine = std::cos(angle), turn_sine = std::sin(angle);
  double cosine = std::sqrt(2.0), sine = 0;
  waves[0] = 1;
  for (Size order = 1; order < count; order += 2) {
    const double next = cosine * turn_cosine - sine * turn_sine;
    sine = sine * turn_cosine + cosine * turn_sine;
    waves[order] = cosine = next;
    if (order + 1 < count) waves[order + 1] = sine;
  }
}

// Bonnet's recursion.
void fill_polynomials(double rank, Size count, double* waves) {
  const double x = 2 * rank - 1;
  double before = 0, value = 1;
  for (Size order = 0; order < count; ++order) {
    waves[order] = value * std::sqrt(2.0 * order + 1);
    before = std::exchange(value, ((2 * order + 1) * x * value - order * before) / (order + 1));
  }
}

}  // namespace

Buffer<double> smooth_functions(const Context& context, Table<const double> ranks,
                                const double* periods, Table<const Index> orders) {
  const Size d = ranks.columns, m = orders.rows;
  const Size count = m == 0 ? 1 : *std::max_element(orders.data, orders[m]) + 1;
  Buffer<double> values(ranks.rows * m);
  parallel_for(context, ranks.rows, grain_for(m * d), [&](Size begin, Size end, int) {
    Buffer<double> waves(d * count);
    for (Size point = begin; point < end; ++point) {
      for (Size f = 0; f < d; ++f)
        (periods[f] != 0 ? fill_harmonics : fill_polynomials)(ranks[point][f], count,
                                                              &waves[f * count]);
      for (Size term = 0; term < m; ++term) {
        double product = 1;
        for (Size f = 0; f < d; ++f) product *= waves[f * count + orders[term][f]];
        values[point * m + term] = product;
      }
    }
  });
  return values;
}

}  // namespace isofactor
