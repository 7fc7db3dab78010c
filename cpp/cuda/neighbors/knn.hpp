#pragma once

#include "isofactor/neighbors/knn.hpp"
#include "support/rows.hpp"

namespace isofactor::gpu {

// The exact k nearest other rows of each row, as the core finds them. One round takes on about
// `launch_operations` at worst, and the context is checked between rounds.
Neighbors nearest_neighbors(const Context& context, const DeviceRows& rows, Size k,
                            double launch_operations);

}  // namespace isofactor::gpu
