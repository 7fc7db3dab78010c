#pragma once

#include "local/patches.hpp"
#include "support/rows.hpp"

namespace isofactor::gpu {

// As the core's tangent_coordinates(), in batches of patches that fit the budget.
DeviceBuffer<double> tangent_coordinates(const Context& context, const DeviceRows& rows,
                                         const DevicePatches& patches, Size dimension,
                                         Size budget_bytes);

}  // namespace isofactor::gpu
