#include "convert.hpp"
#include "isofactor/neighbors/knn.hpp"

namespace isofactor::bindings {
namespace {

py::tuple neighbors(const OwnedRows& rows, const OwnedRows* queries, Size k, int threads) {
  Neighbors found = run(threads, [&](const Context& context) {
    return queries ? nearest_neighbors(context, rows.view, queries->view, k)
                   : nearest_neighbors(context, rows.view, k);
  });
  const std::vector<Size> shape{size_of(found.indices) / k, k};
  return py::make_tuple(to_numpy(std::move(found.distances), shape),
                        to_numpy(std::move(found.indices), shape));
}

}  // namespace

void bind_neighbors(py::module_& module) {
  module.def("nearest_neighbors", &neighbors, "rows"_a, "queries"_a, "k"_a, "threads"_a);
}

}  // namespace isofactor::bindings
