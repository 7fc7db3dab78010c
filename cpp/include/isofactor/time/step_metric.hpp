#pragma once

#include "isofactor/support/parallel.hpp"

namespace isofactor {

// The distance from each point to those that it lists, in units of the steps taken nearby (Singer
// and Coifman 2008).
//
// If x = g(z) and the factors z move independently, the steps near x have the covariance C = J J',
// up to a scale for each factor. So |z - z'|² = (x - x')' (C⁺ + C'⁺) (x - x') / 2 to fourth order,
// whatever g is. C comes from the steps of the point's first `pooled` neighbours; a row of `steps`
// holds any number of them side by side. Beyond the top `dimension` axes C is raised to a floor and
// not dropped: a pseudo-inverse would put a point on another fold of the sheet at no distance.
Buffer<double> step_distances(const Context& context, Table<const double> points,
                              Table<const double> steps, Table<const Index> lists, Size pooled,
                              Size dimension);

}  // namespace isofactor
