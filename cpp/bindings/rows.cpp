#include "convert.hpp"
#include "isofactor/support/centred.hpp"
#include "isofactor/support/packing.hpp"

namespace isofactor::bindings {
namespace {

Rows values_of(const py::array& values) {
  const bool single = py::isinstance<Array<float>>(values);
  require(single || py::isinstance<Array<double>>(values),
          "values must be C-ordered float32 or float64");
  return {values.data(), single};
}

void set_shape(Rows& rows, Size count, Size width) {
  require(count >= 0 && width >= 0 && std::max(count, width) < std::numeric_limits<Index>::max(),
          "there must be fewer than 2^31 rows and columns");
  rows.count = count;
  rows.width = width;
}

OwnedRows dense(const py::array& values) {
  require(values.ndim() == 2, "expected a 2-D array");
  Rows rows = values_of(values);
  set_shape(rows, values.shape(0), values.shape(1));
  return {rows, py::make_tuple(values)};
}

OwnedRows sparse(const py::array& values, const Array<Index>& columns, const Array<Index>& starts,
                 Size width) {
  Rows rows = values_of(values);
  set_shape(rows, starts.size() - 1, width);
  rows.starts = starts.data();
  rows.columns = columns.data();
  require(rows.starts[0] == 0 && std::is_sorted(rows.starts, rows.starts + rows.count + 1) &&
              rows.starts[rows.count] <= std::min(values.size(), columns.size()),
          "the row starts of the sparse matrix are corrupt");
  require_below(columns, width);
  return {rows, py::make_tuple(values, columns, starts)};
}

OwnedRows select(const OwnedRows& rows, const Array<Index>& chosen) {
  require_below(chosen, rows.view.count);
  Buffer<Index> stored(chosen.size());
  for (Size at = 0; at < size_of(stored); ++at) stored[at] = rows.view.stored(chosen.data()[at]);
  const Array<Index> selection = to_numpy(std::move(stored));
  Rows view = rows.view;
  set_shape(view, selection.size(), view.width);
  view.selection = selection.data();
  return {view, py::make_tuple(rows.arrays, selection)};
}

CentredRows centred(const OwnedRows& rows, const Array<double>& centre) {
  require(centre.size() == rows.view.width, "the centre must have the width of the rows");
  return {rows.view, centre.data()};
}

py::tuple project(const OwnedRows& rows, const Array<double>& centre, const Array<double>& axes,
                  int threads) {
  const CentredRows matrix = centred(rows, centre);
  const Table<const double> right = table(axes);
  require(right.rows == rows.view.width, "the axes must have the width of the rows");
  CentredRows::Product product =
      run(threads, [&](const Context& c) { return matrix.times(c, right); });
  return py::make_tuple(to_numpy(std::move(product.scores), {rows.view.count, right.columns}),
                        to_numpy(std::move(product.squared_norms)));
}

Array<double> back_project(const OwnedRows& rows, const Array<double>& centre,
                           const Array<double>& scores, int threads) {
  const CentredRows matrix = centred(rows, centre);
  const Table<const double> right = table(scores);
  require(right.rows == rows.view.count, "there must be a score for each row");
  return to_numpy(run(threads, [&](const Context& c) { return matrix.transposed_times(c, right); }),
                  {rows.view.width, right.columns});
}

Array<Index> columns_that_vary(const OwnedRows& rows, int threads) {
  require(!rows.view.sparse(), "the rows must be dense");
  return to_numpy(run(threads, [&](const Context& c) { return varying_columns(c, rows.view); }));
}

py::array copied_columns(const OwnedRows& rows, const Array<Index>& columns, int threads) {
  require(!rows.view.sparse(), "the rows must be dense");
  require_below(columns, rows.view.width);
  const Size count = columns.size();
  py::array kept(rows.view.single_precision ? py::dtype::of<float>() : py::dtype::of<double>(),
                 std::vector<Size>{rows.view.count, count});
  void* out = kept.mutable_data();
  run(threads, [&](const Context& c) { copy_columns(c, rows.view, columns.data(), count, out); });
  return kept;
}

}  // namespace

void bind_rows(py::module_& module) {
  py::class_<OwnedRows>(module, "Rows")
      .def_static("dense", &dense, "values"_a)
      .def_static("sparse", &sparse, "values"_a, "columns"_a, "starts"_a, "width"_a)
      .def("select", &select, "chosen"_a)
      .def("__len__", [](const OwnedRows& rows) { return rows.view.count; })
      .def_property_readonly("width", [](const OwnedRows& rows) { return rows.view.width; });

  module.def("varying_columns", &columns_that_vary, "rows"_a, "threads"_a);
  module.def("copied_columns", &copied_columns, "rows"_a, "columns"_a, "threads"_a);
  module.def("project", &project, "rows"_a, "centre"_a, "axes"_a, "threads"_a);
  module.def("back_project", &back_project, "rows"_a, "centre"_a, "scores"_a, "threads"_a);

  module.def(
      "survey",
      [](const OwnedRows& rows, int threads) {
        const Survey found = run(threads, [&](const Context& c) { return survey(c, rows.view); });
        return py::make_tuple(found.bad_row, found.bad_column, found.largest);
      },
      "rows"_a, "threads"_a);
  module.def(
      "first_equal_rows",
      [](const OwnedRows& rows, int threads) {
        return to_numpy(
            run(threads, [&](const Context& c) { return first_equal_rows(c, rows.view); }));
      },
      "rows"_a, "threads"_a);
}

}  // namespace isofactor::bindings
