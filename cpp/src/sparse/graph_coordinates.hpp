#pragma once

#include "isofactor/sparse/csr.hpp"

namespace isofactor {

inline constexpr Size kGraphCoordinates = 8;

// For each vertex, its smoothed hop counts to eight far-flung landmarks. On a neighbour graph they
// vary linearly over small regions, so planes in their space make short cuts.
Buffer<float> graph_coordinates(const Context& context, const CsrView& graph);

}  // namespace isofactor
