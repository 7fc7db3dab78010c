#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "isofactor/neighbors/knn.hpp"
#include "isofactor/sparse/csr.hpp"
#include "isofactor/support/rows.hpp"

// Checked views of NumPy arrays, and the way into the core. The core trusts its arguments, so every
// shape and index is checked here.
namespace isofactor::bindings {

namespace py = pybind11;
using namespace pybind11::literals;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

template <class T>
Table<const T> table(const Array<T>& array) {
  require(array.ndim() == 2 && array.shape(1) >= 1,
          "expected a 2-D array with at least one column");
  require(array.shape(0) < std::numeric_limits<Index>::max(), "the array has too many rows");
  return {array.data(), array.shape(0), array.shape(1)};
}

inline void require_below(const Array<Index>& indices, Size limit) {
  bool within = true;
  const Index* values = indices.data();
  for (Size at = 0, count = indices.size(); at < count; ++at)
    within &= (values[at] >= 0) & (values[at] < limit);
  require(within, "an index is out of range");
}

inline Table<const Index> index_table(const Array<Index>& array, Size limit) {
  require_below(array, limit);
  return table(array);
}

// Lists of points, one list for each point.
inline Table<const Index> neighbor_table(const Array<Index>& array) {
  return index_table(array, table(array).rows);
}

inline Table<const double> table_like(const Array<double>& array, Table<const Index> other) {
  const Table<const double> result = table(array);
  require(result.rows == other.rows && result.columns == other.columns,
          "the arrays must have the same shape");
  return result;
}

// Hands a buffer to NumPy without copying it.
template <class T>
Array<T> to_numpy(Buffer<T>&& buffer, std::vector<Size> shape = {}) {
  if (shape.empty()) shape = {size_of(buffer)};
  auto owned = std::make_unique<Buffer<T>>(std::move(buffer));
  const py::capsule owner(owned.get(), [](void* held) { delete static_cast<Buffer<T>*>(held); });
  return Array<T>(shape, owned.release()->data(), owner);
}

inline py::tuple to_numpy(Neighbors&& lists, Size count) {
  return py::make_tuple(to_numpy(std::move(lists.distances), {count, lists.k}),
                        to_numpy(std::move(lists.indices), {count, lists.k}));
}

// Runs work(context) without the GIL. The context answers Ctrl-C.
template <class Work>
auto run(int threads, const Work& work) {
  const Context context(threads, [] {
    const py::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
  const py::gil_scoped_release release;
  return work(context);
}

// Rows, and the arrays that they look into.
struct OwnedRows {
  Rows view;
  py::tuple arrays;
};

// A matrix whose structure is known to be sound. Matrices on one pattern share its arrays.
struct Matrix {
  explicit Matrix(Csr&& csr)
      : starts(to_numpy(std::move(csr.starts))),
        columns(to_numpy(std::move(csr.columns))),
        values(to_numpy(std::move(csr.values))) {}
  Matrix(Array<Index> starts, Array<Index> columns, Array<double> values)
      : starts(std::move(starts)), columns(std::move(columns)), values(std::move(values)) {}

  CsrView view() const { return {starts.size() - 1, starts.data(), columns.data(), values.data()}; }

  Array<Index> starts, columns;
  Array<double> values;
};

void bind_rows(py::module_& module);
void bind_neighbors(py::module_& module);
void bind_sparse(py::module_& module);
void bind_local(py::module_& module);
void bind_surface(py::module_& module);
void bind_graph(py::module_& module);
void bind_embed(py::module_& module);
void bind_ica(py::module_& module);
void bind_images(py::module_& module);
void bind_time(py::module_& module);
void bind_statistics(py::module_& module);
void bind_candidates(py::module_& module);

}  // namespace isofactor::bindings
