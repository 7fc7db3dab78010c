#pragma once

#include "isofactor/support/parallel.hpp"

namespace isofactor {

// Entropic optimal transport (Cuturi 2013). Turns the gain of giving each row to each node, in
// place, into shares: a row's add up to 1, and all nodes get the same load to within `tolerance`,
// on average. Returns what was added to each node's gains to that end.
Buffer<double> balance(const Context& context, Table<float> gains, double tolerance,
                       Size most_rounds);

}  // namespace isofactor
