#include "isofactor/embed/spectral.hpp"

#include <numeric>

#include "isofactor/graph/neighbor_graph.hpp"

namespace isofactor {
namespace {

// With the automatic width no edge weighs less, or a sparse region would count as a separate piece.
constexpr double kLightestEdge = 1e-6;
constexpr double kLeastDegree = 1e-100;
// Of the mean mass, for a point that no patch penalises.
constexpr double kLeastMassShare = 1e-12;

}  // namespace

double median_radius(Table<const double> distances) {
  require(distances.rows >= 1 && distances.columns >= 1, "there are no distances");
  Buffer<double> radii(distances.rows);
  for (Size row = 0; row < distances.rows; ++row) {
    radii[row] = distances[row][distances.columns - 1];
    require(radii[row] >= 0, "distances must not be negative");
  }
  const auto upper = radii.begin() + distances.rows / 2;
  std::nth_element(radii.begin(), upper, radii.end());
  return distances.rows % 2 ? *upper : (*std::max_element(radii.begin(), upper) + *upper) / 2;
}

std::optional<Csr> kernel_laplacian(const Context& context, Table<const double> distances,
                                    Table<const Index> neighbors, std::optional<double> sigma) {
  Csr matrix = symmetric_graph(context, distances, neighbors);
  matrix.values = heat_laplacian(context, matrix.view(), sigma ? *sigma : median_radius(distances),
                                 sigma ? 0 : kLightestEdge);
  for (const double degree : HostOperator(matrix.view()).diagonal()) {
    if (!(degree > kLeastDegree)) return std::nullopt;
  }
  return matrix;
}

Eigenpairs smoothest_functions(const Context& context, const Operator& matrix, Size count,
                               EigenOptions options) {
  Buffer<double> mass = matrix.diagonal();
  if (options.manifold) {
    const double mean = std::accumulate(mass.begin(), mass.end(), 0.0) / matrix.size();
    for (double& entry : mass) entry = std::max(entry, kLeastMassShare * (mean > 0 ? mean : 1));
  }
  options.skip_constant = true;
  return smallest_eigenpairs(context, matrix, mass.data(), count, options);
}

}  // namespace isofactor
