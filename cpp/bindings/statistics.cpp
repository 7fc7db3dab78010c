#include "convert.hpp"
#include "isofactor/statistics/boxes.hpp"
#include "isofactor/statistics/gaps.hpp"
#include "isofactor/statistics/ranks.hpp"
#include "isofactor/statistics/sinkhorn.hpp"
#include "isofactor/statistics/smooth.hpp"
#include "isofactor/statistics/steps.hpp"

namespace isofactor::bindings {
namespace {

constexpr Size kMostOrder = 1000;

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

Array<double> sizes_of_steps(const OwnedSteps& steps) {
  return to_numpy(run(1, [&](const Context& c) { return summed_sizes(c, steps.view); }),
                  {steps.view.factors.rows, steps.view.factors.columns});
}

Array<double> products_of_steps(const OwnedSteps& steps) {
  const Size d = steps.view.factors.columns;
  return to_numpy(run(1, [&](const Context& c) { return step_products(c, steps.view); }), {d, d});
}

Array<double> squares_of_steps(const Array<double>& values, const Array<Index>& indices) {
  const Table<const double> view = table(values);
  const Table<const Index> lists = index_table(indices, view.rows);
  require(lists.rows >= 1 && lists.rows <= view.rows, "each list must belong to a point");
  return to_numpy(run(1, [&](const Context& c) { return mean_squared_steps(c, view, lists); }));
}

Array<double> functions_of_ranks(const Array<double>& ranks, const Array<double>& periods,
                                 const Array<Index>& orders) {
  const Table<const double> view = table(ranks);
  const Table<const Index> terms = index_table(orders, kMostOrder);
  require(periods.size() == view.columns && terms.columns == view.columns,
          "each column needs a period and an order");
  return to_numpy(
      run(1, [&](const Context& c) { return smooth_functions(c, view, periods.data(), terms); }),
      {view.rows, terms.rows});
}

Array<double> balance_in_place(Array<float> gains, double tolerance, Size most_rounds) {
  const Table<const float> shape = table(gains);
  require(shape.rows >= 1, "there must be a row");
  const Table<float> view{gains.mutable_data(), shape.rows, shape.columns};
  return to_numpy(
      run(1, [&](const Context& c) { return balance(c, view, tolerance, most_rounds); }));
}

Array<double> reaches_of_boxes(const Array<double>& points, const Array<double>& periods,
                               Size stride, Size rank) {
  const Table<const double> view = table(points);
  require(periods.size() == view.columns, "each column needs a period");
  require(stride >= 1 && rank >= 1 && rank < view.rows, "there are too few points for that rank");
  return to_numpy(
      run(1, [&](const Context& c) { return box_reaches(c, view, periods.data(), stride, rank); }));
}

py::array ranks_of_entries(const OwnedRows& owned, const Array<double>& quantiles, int threads) {
  const Rows& rows = owned.view;
  const Table<const double> knots = table(quantiles);
  require(!rows.selection && knots.rows == rows.width, "all rows need quantiles for each column");
  py::array ranks(rows.single_precision ? py::dtype::of<float>() : py::dtype::of<double>(),
                  rows.sparse() ? std::vector<Size>{rows.starts[rows.count]}
                                : std::vector<Size>{rows.count, rows.width});
  void* out = ranks.mutable_data();
  run(threads, [&](const Context& c) { interpolate_ranks(c, rows, knots, out); });
  return ranks;
}

Array<double> means_of_gaps(const Array<double>& rows, const Array<double>& axes) {
  const Table<const double> view = table(rows), directions = table(axes);
  return to_numpy(run(1, [&](const Context& c) { return conditional_means(c, view, directions); }),
                  {view.rows, view.columns});
}

}  // namespace

void bind_statistics(py::module_& module) {
  py::class_<OwnedSteps>(module, "Steps")
      .def(py::init(&make_steps), "factors"_a, "periods"_a, "indices"_a, "k"_a)
      .def("summed_sizes", &sizes_of_steps)
      .def("products", &products_of_steps);
  module.def("box_reaches", &reaches_of_boxes, "points"_a, "periods"_a, "stride"_a, "rank"_a);
  module.def("mean_squared_steps", &squares_of_steps, "values"_a, "indices"_a);
  module.def("smooth_functions", &functions_of_ranks, "ranks"_a, "periods"_a, "orders"_a);
  module.def("interpolated_ranks", &ranks_of_entries, "rows"_a, "quantiles"_a, "threads"_a);
  module.def("conditional_means", &means_of_gaps, "rows"_a, "axes"_a);
  module.def("balance", &balance_in_place, "gains"_a.noconvert(), "tolerance"_a, "most_rounds"_a);
}

}  // namespace isofactor::bindings
