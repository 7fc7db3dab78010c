#pragma once

#include "isofactor/eigen/smallest.hpp"
#include "isofactor/local/penalty.hpp"

// From a neighbour graph to the functions that LTSA, Hessian and Laplacian eigenmaps embed it by.
namespace isofactor {

// A patch must have more points than the polynomials that are fitted to it.
constexpr Size fewest_neighbors(Penalty penalty, Size d) {
  return penalty == Penalty::kHessian ? d * (d + 3) / 2 + 1 : d + 1;
}

// The median distance to the last neighbour: the kernel's own width, and the unit of paths.
double median_radius(Table<const double> distances);

// The Laplacian under a heat kernel of width `sigma`, or else of the median radius. Nothing if the
// weights of some point vanish.
std::optional<Csr> kernel_laplacian(const Context& context, Table<const double> distances,
                                    Table<const Index> neighbors, std::optional<double> sigma);

// If a kernel leaves no first eigenvalue above this, its weights do not hold the graph together.
inline constexpr double kLeastConnectivity = 1e-13;

// The bottom of the spectrum after the constant, with the diagonal as the mass. Without that mass,
// a point that few patches hold would get an eigenvector to itself.
Eigenpairs smoothest_functions(const Context& context, const Operator& matrix, Size count,
                               EigenOptions options);

}  // namespace isofactor
