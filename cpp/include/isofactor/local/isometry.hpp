#pragma once

#include "isofactor/support/parallel.hpp"

namespace isofactor {

struct IsometryOptions {
  double smoothing;  // Rounds off the loss where a patch is isometric.
  double tolerance;
  Size most_iterations;
};

// `gradients` has d rows for each patch, and a column for each of m functions. With J a patch's
// rows, the m by d `weights` are moved to a local minimum of the mean over the patches of
// sqrt(|(J W)'(J W) - I|² + smoothing). Returns that loss.
double most_isometric_weights(const Context& context, Table<const double> gradients, Size d,
                              Buffer<double>& weights, const IsometryOptions& options);

}  // namespace isofactor
