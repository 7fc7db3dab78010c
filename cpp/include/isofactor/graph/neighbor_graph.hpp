#pragma once

#include "isofactor/neighbors/knn.hpp"
#include "isofactor/sparse/csr.hpp"

// `neighbors` lists, for each point, other points by number.
namespace isofactor {

// The first row that lists itself or lists a point twice, or -1.
Size first_improper_list(Table<const Index> neighbors);

// Labels the connected pieces from 0, in the order of their first points. Edges have no direction.
Buffer<Index> connected_pieces(Table<const Index> neighbors);

// The points in breadth-first order. Numbering them so keeps neighbours close in memory.
Buffer<Index> breadth_first_order(Table<const Index> neighbors);

// The first k neighbours of the chosen points, with every point numbered by its place among them.
// A neighbour that was not chosen becomes -1.
Neighbors renumbered(const Context& context, Table<const double> distances,
                     Table<const Index> neighbors, const Index* chosen, Size count, Size k);

// Edge lengths, with an edge wherever either point lists the other, and zeros on the diagonal.
Csr symmetric_graph(const Context& context, Table<const double> distances,
                    Table<const Index> neighbors);

// The values of D - W on the pattern of `graph`, where W = max(exp(-length² / sigma²), floor).
Buffer<double> heat_laplacian(const Context& context, const CsrView& graph, double sigma,
                              double floor);

}  // namespace isofactor
