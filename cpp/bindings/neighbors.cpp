#include "convert.hpp"
#include "isofactor/neighbors/knn.hpp"

namespace isofactor::bindings {
namespace {

py::tuple neighbors(const OwnedRows& rows, const OwnedRows* queries, Size k, int threads) {
  Neighbors found = run(threads, [&](const Context& context) {
    return queries ? nearest_neighbors(context, rows.view, queries->view, k)
                   : nearest_neighbors(context, rows.view, k);
  });
  return to_numpy(std::move(found), (queries ? *queries : rows).view.count);
}

}  // namespace

void bind_neighbors(py::module_& module) {
  module.def("nearest_neighbors", &neighbors, "rows"_a, "queries"_a, "k"_a, "threads"_a);
}

}  // namespace isofactor::bindings
