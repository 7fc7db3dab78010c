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

// For each point and factor, the sum of the steps' sizes.
Buffer<double> summed_sizes(const Context& context, const Steps& steps);

// The sum of step step' over all steps.
Buffer<double> step_products(const Context& context, const Steps& steps);

// For each column, the mean square of its steps from each point to those that the point lists.
Buffer<double> mean_squared_steps(const Context& context, Table<const double> values,
                                  Table<const Index> lists);

}  // namespace isofactor
