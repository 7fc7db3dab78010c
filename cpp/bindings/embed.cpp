#include "convert.hpp"
#include "isofactor/embed/axes.hpp"
#include "isofactor/embed/landmarks.hpp"
#include "isofactor/embed/spectral.hpp"

namespace isofactor::bindings {
namespace {

std::optional<Matrix> weighted(const Array<double>& distances, const Array<Index>& indices,
                               std::optional<double> sigma, int threads) {
  const Table<const Index> neighbors = neighbor_table(indices);
  const Table<const double> lengths = table_like(distances, neighbors);
  std::optional<Csr> matrix = run(
      threads, [&](const Context& c) { return kernel_laplacian(c, lengths, neighbors, sigma); });
  return matrix ? std::optional(Matrix(std::move(*matrix))) : std::nullopt;
}

Array<double> by_landmarks(const Matrix& graph, const Array<Index>& landmarks, Size axes,
                           double unit, int threads) {
  const CsrView view = graph.view();
  require_below(landmarks, view.size);
  return to_numpy(run(threads,
                      [&](const Context& context) {
                        return landmark_coordinates(context, view, landmarks.data(),
                                                    landmarks.size(), axes, unit);
                      }),
                  {view.size, axes});
}

template <class Turn>
Array<double> turned_copy(const Array<double>& vectors, const Turn& turn) {
  const Table<const double> given = table(vectors);
  require(given.rows >= 1, "there are no points");
  Buffer<double> copy(given.data, given[given.rows]);
  run(1, [&](const Context&) { turn(Table<double>{copy.data(), given.rows, given.columns}); });
  return to_numpy(std::move(copy), {given.rows, given.columns});
}

Array<double> along_principal_axes(const Array<double>& vectors) {
  return turned_copy(vectors, turn_to_principal_axes);
}

Array<double> null_space_along_axes(const Array<double>& vectors, const Array<double>& eigenvalues,
                                    const Array<Index>& indices) {
  const Table<const Index> neighbors = neighbor_table(indices);
  require(table(vectors).rows == neighbors.rows && table(vectors).columns == eigenvalues.size(),
          "each point needs a list, and each vector an eigenvalue");
  return turned_copy(
      vectors, [&](Table<double> copy) { turn_null_space(copy, eigenvalues.data(), neighbors); });
}

}  // namespace

void bind_embed(py::module_& module) {
  module.attr("LANDMARKS") = kLandmarks;
  module.attr("LEAST_CONNECTIVITY") = kLeastConnectivity;
  module.def(
      "fewest_neighbors",
      [](bool hessian, int d) {
        return fewest_neighbors(hessian ? Penalty::kHessian : Penalty::kAlignment, d);
      },
      "hessian"_a, "d"_a);
  module.def(
      "median_radius",
      [](const Array<double>& distances) { return median_radius(table(distances)); },
      "distances"_a);
  module.def("kernel_laplacian", &weighted, "distances"_a, "indices"_a, "sigma"_a, "threads"_a);
  module.def("landmark_coordinates", &by_landmarks, "graph"_a, "landmarks"_a, "axes"_a, "unit"_a,
             "threads"_a);
  module.def("along_principal_axes", &along_principal_axes, "vectors"_a);
  module.def("null_space_along_axes", &null_space_along_axes, "vectors"_a, "eigenvalues"_a,
             "indices"_a);
}

}  // namespace isofactor::bindings
