#pragma once

#include "isofactor/support/types.hpp"

// A method leaves some of its axes open. These fix them in place, whatever the order of the points
// and the orientation of the data. `vectors` has a row for each point.
namespace isofactor {

// Centres the points and turns them to their principal axes, widest first.
void turn_to_principal_axes(Table<double> vectors);

// On flat data every mixture of the null vectors is an eigenvector, and rounding would pick one.
// Makes them white, with orthogonal gradients and the longest extent in the data first.
void turn_null_space(Table<double> vectors, const double* eigenvalues,
                     Table<const Index> neighbors);

// Zero mean and unit variance in each column that varies.
void standardise(Table<double> vectors);

}  // namespace isofactor
