#pragma once

#include "isofactor/local/penalty.hpp"
#include "local/patches.hpp"

namespace isofactor::gpu {

// As the core's penalty_matrix(): the values on the pattern `patches.pairs`.
DeviceBuffer<double> penalty_matrix(const DevicePatches& patches,
                                    const DeviceBuffer<double>& tangents, Size dimension,
                                    Penalty penalty);

}  // namespace isofactor::gpu
