#include "convert.hpp"
#include "isofactor/local/barycentric.hpp"
#include "isofactor/local/penalty.hpp"
#include "isofactor/local/tangents.hpp"

namespace isofactor::bindings {
namespace {

struct OwnedPatches {
  Array<Index> members;
  Patches patches;
};

OwnedPatches make_patches(const Array<Index>& members, Size points, int threads) {
  require(points >= 1 && points < std::numeric_limits<Index>::max(),
          "the number of points is out of range");
  const Table<const Index> view = index_table(members, points);
  return {members,
          run(threads, [&](const Context& context) { return Patches(context, view, points); })};
}

Array<double> tangents(const OwnedRows& rows, const OwnedPatches& owned, Size dimension,
                       int threads) {
  const Patches& patches = owned.patches;
  return to_numpy(run(threads,
                      [&](const Context& context) {
                        return tangent_coordinates(context, rows.view, patches, dimension);
                      }),
                  {patches.count(), dimension, patches.size()});
}

Array<double> bases(const OwnedRows& rows, const Array<Index>& members,
                    const Array<double>& tangents, int threads) {
  const Table<const Index> patches = index_table(members, rows.view.count);
  require(tangents.ndim() == 3 && tangents.shape(0) == patches.rows &&
              tangents.shape(2) == patches.columns,
          "the tangents must belong to these patches");
  const Size dimension = tangents.shape(1);
  return to_numpy(run(threads,
                      [&](const Context& context) {
                        return tangent_bases(context, rows.view, patches, tangents.data(),
                                             dimension);
                      }),
                  {patches.rows, dimension, rows.view.width});
}

Array<double> variances(const OwnedRows& rows, const Array<Index>& members, int threads) {
  const Table<const Index> patches = index_table(members, rows.view.count);
  return to_numpy(
      run(threads, [&](const Context& c) { return patch_variances(c, rows.view, patches); }),
      {patches.rows, std::min(patches.columns, rows.view.width)});
}

Matrix penalty(const py::object& owner, const Array<double>& tangents, bool hessian, int threads) {
  const Patches& patches = owner.cast<const OwnedPatches&>().patches;
  require(tangents.ndim() == 3 && tangents.shape(0) == patches.count() && tangents.shape(1) >= 1 &&
              tangents.shape(2) == patches.size(),
          "the tangents must belong to these patches");
  const Size dimension = tangents.shape(1);
  Buffer<double> values = run(threads, [&](const Context& context) {
    return penalty_matrix(context, patches, tangents.data(), dimension,
                          hessian ? Penalty::kHessian : Penalty::kAlignment);
  });
  const auto shared = [&](const Buffer<Index>& part) {
    return Array<Index>(size_of(part), part.data(), owner);
  };
  return {shared(patches.pairs.starts), shared(patches.pairs.columns), to_numpy(std::move(values))};
}

Array<double> weights(const OwnedRows& rows, const OwnedRows& queries,
                      const Array<double>& distances, const Array<Index>& indices, double ridge,
                      int threads) {
  const Table<const Index> neighbors = index_table(indices, rows.view.count);
  const Table<const double> lengths = table_like(distances, neighbors);
  require(queries.view.count == neighbors.rows && queries.view.width == rows.view.width,
          "each query needs a list, and the width of the rows");
  return to_numpy(run(threads,
                      [&](const Context& context) {
                        return barycentric_weights(context, rows.view, queries.view, lengths,
                                                   neighbors, ridge);
                      }),
                  {neighbors.rows, neighbors.columns});
}

}  // namespace

void bind_local(py::module_& module) {
  py::class_<OwnedPatches>(module, "Patches")
      .def(py::init(&make_patches), "members"_a, "points"_a, "threads"_a)
      .def_readonly("members", &OwnedPatches::members);
  module.def("tangent_coordinates", &tangents, "rows"_a, "patches"_a, "dimension"_a, "threads"_a);
  module.def("tangent_bases", &bases, "rows"_a, "members"_a, "tangents"_a, "threads"_a);
  module.def("patch_variances", &variances, "rows"_a, "members"_a, "threads"_a);
  module.def("penalty_matrix", &penalty, "patches"_a, "tangents"_a, "hessian"_a, "threads"_a);
  module.def("barycentric_weights", &weights, "rows"_a, "queries"_a, "distances"_a, "indices"_a,
             "ridge"_a, "threads"_a);
}

}  // namespace isofactor::bindings
