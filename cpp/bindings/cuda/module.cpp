#include "../convert.hpp"
#include "eigen/matrix.hpp"
#include "local/penalty.hpp"
#include "local/tangents.hpp"
#include "neighbors/knn.hpp"

namespace isofactor::bindings {
namespace {

// Patches and their tangents, which stay on the device for the matrices that are made of them.
struct Frames {
  gpu::DevicePatches patches;
  gpu::DeviceBuffer<double> tangents;
  Size dimension;
};

gpu::DeviceRows upload_rows(const OwnedRows& rows, Size budget_bytes, int threads) {
  return run(threads,
             [&](const Context& c) { return gpu::DeviceRows(c, rows.view, budget_bytes); });
}

gpu::DeviceRows select_rows(const gpu::DeviceRows& rows, const Array<Index>& chosen) {
  require_below(chosen, rows.stored_count);
  return rows.select(chosen.data(), chosen.size());
}

py::tuple neighbors(const gpu::DeviceRows& rows, Size k, double launch_operations, int threads) {
  require(launch_operations >= 1, "a launch must be allowed some work");
  Neighbors found = run(threads, [&](const Context& context) {
    return gpu::nearest_neighbors(context, rows, k, launch_operations);
  });
  return to_numpy(std::move(found), rows.count);
}

Frames make_frames(const gpu::DeviceRows& rows, const Array<Index>& members, Size dimension,
                   Size budget_bytes, int threads) {
  const Table<const Index> table = neighbor_table(members);
  return run(threads, [&](const Context& context) {
    gpu::DevicePatches patches(context, table);
    auto tangents = gpu::tangent_coordinates(context, rows, patches, dimension, budget_bytes);
    return Frames{std::move(patches), std::move(tangents), dimension};
  });
}

Array<double> coordinates(const Frames& frames) {
  return to_numpy(frames.tangents.download(),
                  {frames.patches.count, frames.dimension, frames.patches.size});
}

gpu::DeviceMatrix penalty(const Frames& frames, bool hessian, int threads) {
  const Penalty kind = hessian ? Penalty::kHessian : Penalty::kAlignment;
  return {frames.patches.pairs, run(threads, [&](const Context&) {
            return gpu::penalty_matrix(frames.patches, frames.tangents, frames.dimension, kind);
          })};
}

py::list devices() {
  py::list found;
  for (const gpu::DeviceInfo& device : gpu::devices())
    found.append(py::make_tuple(device.name, device.major, device.minor, device.bytes));
  return found;
}

}  // namespace
}  // namespace isofactor::bindings

using namespace isofactor;
using namespace isofactor::bindings;

PYBIND11_MODULE(_cuda, module) {
  module.doc() = "The CUDA kernels of isofactor. Private: its interface may change.";
  py::module_::import("isofactor._core");  // It registers the types that the two share.

  module.def("build", [] { return gpu::runtime_version() + ", for " + ISOFACTOR_CUDA_TARGETS; });
  module.def("devices", &bindings::devices);
  module.def("select_device", &gpu::select_device, "ordinal"_a);
  module.def("restore_device", &gpu::restore_device, "ordinal"_a);
  module.def("free_bytes", &gpu::free_bytes);

  py::class_<gpu::DeviceRows>(module, "Rows")
      .def(py::init(&upload_rows), "rows"_a, "budget_bytes"_a, "threads"_a)
      .def("select", &select_rows, "chosen"_a);
  module.def("nearest_neighbors", &neighbors, "rows"_a, "k"_a, "launch_operations"_a, "threads"_a);
  py::class_<gpu::DeviceMatrix, Operator>(module, "Matrix")
      .def(py::init([](const Matrix& matrix) { return gpu::DeviceMatrix(matrix.view()); }))
      .def("download", [](const gpu::DeviceMatrix& self) { return Matrix(self.download()); });
  py::class_<Frames>(module, "Frames")
      .def(py::init(&make_frames), "rows"_a, "members"_a, "dimension"_a, "budget_bytes"_a,
           "threads"_a)
      .def("coordinates", &coordinates)
      .def("penalty", &penalty, "hessian"_a, "threads"_a);
}
