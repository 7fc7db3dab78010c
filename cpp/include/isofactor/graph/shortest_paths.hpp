#pragma once

#include "isofactor/sparse/csr.hpp"

namespace isofactor {

// Path lengths from each source to every point, source by point, as multiples of `unit`. The
// graph's values are edge lengths, the same in both directions. A point that cannot be reached is
// at infinity.
Buffer<float> shortest_paths(const Context& context, const CsrView& graph, const Index* sources,
                             Size source_count, double unit);

}  // namespace isofactor
