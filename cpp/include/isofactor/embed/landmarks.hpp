#pragma once

#include "isofactor/sparse/csr.hpp"

namespace isofactor {

inline constexpr Size kLandmarks = 200;

// Landmark MDS (de Silva and Tenenbaum 2004) of path lengths in a connected graph: a row of `axes`
// coordinates for each point. There must be as many landmarks as axes. Paths are summed in float,
// as multiples of `unit`.
Buffer<double> landmark_coordinates(const Context& context, const CsrView& graph,
                                    const Index* landmarks, Size count, Size axes, double unit);

}  // namespace isofactor
