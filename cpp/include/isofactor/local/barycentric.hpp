#pragma once

#include "isofactor/support/rows.hpp"

namespace isofactor {

// For each query, weights that sum to one and best rebuild it from its neighbours among `rows`.
// `distances` go from the query to those neighbours, nearest first. `ridge` is added to their
// Gram matrix, as a share of its trace. A query that equals a row gives that row all the weight.
Buffer<double> barycentric_weights(const Context& context, const Rows& rows, const Rows& queries,
                                   Table<const double> distances, Table<const Index> neighbors,
                                   double ridge);

}  // namespace isofactor
