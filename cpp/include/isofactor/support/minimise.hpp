#pragma once

#include "isofactor/support/parallel.hpp"

namespace isofactor {

// Returns the value at `point`, and writes the gradient.
using Objective = std::function<double(const double* point, double* gradient)>;

// Moves `point` to a local minimum by L-BFGS, and returns the value there. It stops once a step
// gains no more than `tolerance` times the value, or than `tolerance` itself.
double minimise(const Context& context, const Objective& objective, Buffer<double>& point,
                double tolerance, Size most_iterations);

}  // namespace isofactor
