#include "isofactor/statistics/steps.hpp"

#include "isofactor/support/blas.hpp"
#include "isofactor/support/errors.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

double median_of(Buffer<double> values) {
  const auto middle = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), middle, values.end());
  return values.size() % 2 ? *middle : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

// Point by neighbour by factor.
Buffer<double> directions_of(const Steps& steps, const double* units, Table<const double> distances,
                             double torn) {
  const Size d = steps.factors.columns;
  Buffer<double> lengths(distances.rows * steps.k), directions(size_of(lengths) * d);
  for (Size point = 0, at = 0; point < distances.rows; ++point) {
    for (Size j = 0; j < steps.k; ++j, ++at) {
      double* own = &directions[at * d];
      const double distance = std::max(distances[point][j], 1e-300);
      for (Size f = 0; f < d; ++f) own[f] = steps(point, j, f) * units[f] / distance;
      lengths[at] = std::sqrt(dot(own, own, d));
      require(lengths[at] >= 0, "the factors must be finite");
    }
  }
  const double longest = torn * median_of(lengths);
  for (Size at = 0; at < size_of(lengths); ++at) {
    if (lengths[at] > longest) std::fill_n(&directions[at * d], d, 0.0);
  }
  return directions;
}

}  // namespace

Buffer<double> summed_sizes(const Context& context, const Steps& steps, bool roots) {
  const Size d = steps.factors.columns;
  Buffer<double> sums(steps.factors.rows * d);
  parallel_for(context, steps.factors.rows, grain_for(steps.k * d), [&](Size begin, Size end, int) {
    vectorised([&] {
      for (Size point = begin; point < end; ++point) {
        for (Size f = 0; f < d; ++f) {
          double total = 0;
          for (Size j = 0; j < steps.k; ++j) {
            const double size = std::abs(steps(point, j, f));
            total += roots ? std::sqrt(size) : size;
          }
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

NormalEquations metric_equations(const Context& context, const Steps& steps, const double* units,
                                 Table<const double> distances, Table<const Index> regions,
                                 double torn) {
  const Size d = steps.factors.columns, m = d * (d + 1) / 2, k = steps.k;
  const Size height = regions.columns * k;
  const Buffer<double> directions = directions_of(steps, units, distances, torn);
  NormalEquations all{Buffer<double>(regions.rows * m * m), Buffer<double>(regions.rows * m, 0.0)};
  parallel_for(context, regions.rows, grain_for(height * m), [&](Size begin, Size end, int) {
    Buffer<double> design(height * m);
    for (Size region = begin; region < end; ++region) {
      double *entry = design.data(), *matrix = &all.matrices[region * m * m];
      for (Size member = 0; member < regions.columns; ++member) {
        for (Size j = 0; j < k; ++j) {
          const double* u = &directions[(regions[region][member] * k + j) * d];
          double* total = &all.sums[region * m];
          for (Size f = 0; f < d; ++f) {
            for (Size g = f; g < d; ++g) *total++ += *entry++ = (f == g ? 1 : 2) * u[f] * u[g];
          }
        }
      }
      blas::syrk('N', m, height, 1.0, design.data(), m, 0.0, matrix, m);
      for (Size f = 0; f < m; ++f) {
        for (Size g = 0; g < f; ++g) matrix[f * m + g] = matrix[g * m + f];
      }
    }
  });
  return all;
}

Buffer<double> listed_distances(const Context& context, const Rows& rows, const Index* origins,
                                Table<const Index> lists) {
  const Size k = lists.columns;
  Buffer<double> distances(lists.rows * k);
  parallel_for(context, lists.rows, grain_for(k * rows.row_cost()), [&](Size begin, Size end, int) {
    Ruler ruler(rows, rows);
    for (Size at = begin; at < end; ++at)
      ruler.measure(origins[at], lists[at], k, &distances[at * k]);
  });
  for (double& distance : distances) distance = std::sqrt(distance);
  return distances;
}

}  // namespace isofactor
