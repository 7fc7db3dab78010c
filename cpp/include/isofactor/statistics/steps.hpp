#pragma once

#include <cmath>

#include "isofactor/support/rows.hpp"

namespace isofactor {

// The steps in some factors from each point to its first k neighbours.
struct Steps {
  Table<const double> factors;
  const double* periods;  // Of each factor; 0 for an open one. Steps go the short way round.
  Table<const Index> neighbors;
  Size k;

  double operator()(Size point, Size neighbor, Size factor) const {
    const double step = factors[neighbors[point][neighbor]][factor] - factors[point][factor];
    const double period = periods[factor];
    return period == 0 ? step : step - period * std::nearbyint(step / period);
  }
};

// For each point and factor, the sum of the steps' sizes, or of their square roots.
Buffer<double> summed_sizes(const Context& context, const Steps& steps, bool roots);

// The sum of step step' over all steps.
Buffer<double> step_products(const Context& context, const Steps& steps);

struct NormalEquations {
  Buffer<double> matrices, sums;  // Of each region.
};

// Least squares for the G with u' G u = 1 at the points of each region, where u is a step times
// the `units`, over the neighbour's distance. The unknowns are G's upper triangle, row by row.
// A u that is over `torn` times as long as the median one is left out.
NormalEquations metric_equations(const Context& context, const Steps& steps, const double* units,
                                 Table<const double> distances, Table<const Index> regions,
                                 double torn);

// From each of the `origins` to the rows that it lists.
Buffer<double> listed_distances(const Context& context, const Rows& rows, const Index* origins,
                                Table<const Index> lists);

}  // namespace isofactor
