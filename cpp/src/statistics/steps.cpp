#include "isofactor/statistics/steps.hpp"

#include "isofactor/support/simd.hpp"

namespace isofactor {

Buffer<double> summed_sizes(const Context& context, const Steps& steps) {
  const Size d = steps.factors.columns;
  Buffer<double> sums(steps.factors.rows * d);
  parallel_for(context, steps.factors.rows, grain_for(steps.k * d), [&](Size begin, Size end, int) {
    vectorised([&] {
      for (Size point = begin; point < end; ++point) {
        for (Size f = 0; f < d; ++f) {
          double total = 0;
          for (Size j = 0; j < steps.k; ++j) total += std::abs(steps(point, j, f));
          sums[point * d + f] = total;
        }
      }
    });
  });
  return sums;
}

Buffer<double> step_products(const Context& context, const Steps& steps) {
  const Size d = steps.factors.columns, k = steps.k;
  Buffer<double> products(d * d, 0.0), own(d * k);
  for (Size point = 0; point < steps.factors.rows; ++point) {
    if (point % 4096 == 0) context.check();
    for (Size f = 0; f < d; ++f) {
      for (Size j = 0; j < k; ++j) own[f * k + j] = steps(point, j, f);
      for (Size g = 0; g <= f; ++g)
        products[g * d + f] = products[f * d + g] += dot(&own[f * k], &own[g * k], k);
    }
  }
  return products;
}

Buffer<double> mean_squared_steps(const Context& context, Table<const double> values,
                                  Table<const Index> lists) {
  Buffer<double> means(values.columns, 0.0);
  vectorised([&] {
    for (Size point = 0; point < lists.rows; ++point) {
      if (point % 4096 == 0) context.check();
      for (Size j = 0; j < lists.columns; ++j) {
        const double *here = values[point], *there = values[lists[point][j]];
        for (Size c = 0; c < values.columns; ++c)
          means[c] += (there[c] - here[c]) * (there[c] - here[c]);
      }
    }
  });
  for (double& mean : means) mean /= lists.rows * lists.columns;
  return means;
}

}  // namespace isofactor
