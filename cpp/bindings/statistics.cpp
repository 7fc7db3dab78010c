#include "convert.hpp"
#include "isofactor/statistics/boxes.hpp"
#include "isofactor/statistics/steps.hpp"

namespace isofactor::bindings {
namespace {

// Steps, and the arrays that they look into.
struct OwnedSteps {
  Steps view;
  py::tuple arrays;
};

OwnedSteps make_steps(const Array<double>& factors, const Array<double>& periods,
                      const Array<Index>& indices, Size k) {
  const Steps steps{table(factors), periods.data(), neighbor_table(indices), k};
  require(steps.factors.rows == steps.neighbors.rows && steps.factors.rows >= 1 &&
              periods.size() == steps.factors.columns,
          "the factors must have a list for each row and a period for each column");
  require(k >= 1 && k <= steps.neighbors.columns, "the lists are shorter than k");
  return {steps, py::make_tuple(factors, periods, indices)};
}

template <bool kRoots>
Array<double> sizes_of_steps(const OwnedSteps& steps) {
  return to_numpy(run(1, [&](const Context& c) { return summed_sizes(c, steps.view, kRoots); }),
                  {steps.view.factors.rows, steps.view.factors.columns});
}

Array<double> products_of_steps(const OwnedSteps& steps) {
  const Size d = steps.view.factors.columns;
  return to_numpy(run(1, [&](const Context& c) { return step_products(c, steps.view); }), {d, d});
}

py::tuple equations_of_metrics(const OwnedSteps& owned, const Array<double>& units,
                               const Array<double>& distances, const Array<Index>& regions,
                               double torn, int threads) {
  const Steps& steps = owned.view;
  const Size d = steps.factors.columns, m = d * (d + 1) / 2;
  require(units.size() == d, "each factor needs a unit");
  const Table<const double> lengths = table_like(distances, steps.neighbors);
  const Table<const Index> members = index_table(regions, steps.factors.rows);
  NormalEquations found = run(threads, [&](const Context& context) {
    return metric_equations(context, steps, units.data(), lengths, members, torn);
  });
  return py::make_tuple(to_numpy(std::move(found.matrices), {members.rows, m, m}),
                        to_numpy(std::move(found.sums), {members.rows, m}));
}

Array<double> distances_to_listed(const OwnedRows& rows, const Array<Index>& origins,
                                  const Array<Index>& indices, int threads) {
  const Table<const Index> lists = index_table(indices, rows.view.count);
  require_below(origins, rows.view.count);
  require(origins.size() == lists.rows, "each origin needs a list");
  return to_numpy(
      run(threads,
          [&](const Context& c) { return listed_distances(c, rows.view, origins.data(), lists); }),
      {lists.rows, lists.columns});
}

Array<double> reaches_of_boxes(const Array<double>& points, const Array<double>& periods,
                               Size stride, Size rank) {
  const Table<const double> view = table(points);
  require(periods.size() == view.columns, "each column needs a period");
  require(stride >= 1 && rank >= 1 && rank < view.rows, "there are too few points for that rank");
  return to_numpy(
      run(1, [&](const Context& c) { return box_reaches(c, view, periods.data(), stride, rank); }));
}

}  // namespace

void bind_statistics(py::module_& module) {
  py::class_<OwnedSteps>(module, "Steps")
      .def(py::init(&make_steps), "factors"_a, "periods"_a, "indices"_a, "k"_a)
      .def("summed_sizes", &sizes_of_steps<false>)
      .def("summed_roots", &sizes_of_steps<true>)
      .def("products", &products_of_steps)
      .def("metric_equations", &equations_of_metrics, "units"_a, "distances"_a, "regions"_a,
           "torn"_a, "threads"_a);
  module.def("box_reaches", &reaches_of_boxes, "points"_a, "periods"_a, "stride"_a, "rank"_a);
  module.def("listed_distances", &distances_to_listed, "rows"_a, "origins"_a, "indices"_a,
             "threads"_a);
}

}  // namespace isofactor::bindings
