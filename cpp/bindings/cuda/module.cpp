#include "../convert.hpp"
#include "eigen/matrix.hpp"
#include "local/penalty.hpp"
#include "local/tangents.hpp"
#include "neighbors/knn.hpp"
#include "support/runtime.hpp"

namespace isofactor::bindings {
namespace {

// Patches and their tangents, which stay on the device for the matrices that are made of them.
struct Frames {
  gpu::DevicePatches patches;
  gpu::DeviceBuffer<double> tangents;
  Size dimension;
};

// The current GPU belongs to the thread, and other libraries in the process rely on it. So each
// call chooses its own, and leaves none chosen.
template <class Work>
auto run_on(int ordinal, int threads, const Work& work) {
  return run(threads, [&](const Context& context) {
    const gpu::DeviceScope scope(ordinal);
    return work(context);
  });
}

gpu::DeviceRows upload_rows(const OwnedRows& rows, Size budget_bytes, int threads, int ordinal) {
  return run_on(ordinal, threads, [&](const Context& context) {
    return gpu::DeviceRows(context, rows.view, budget_bytes);
  });
}

gpu::DeviceRows select_rows(const gpu::DeviceRows& rows, const Array<Index>& chosen) {
  require_below(chosen, rows.stored_count);
  const gpu::DeviceScope scope(rows.ordinal);
  return rows.select(chosen.data(), chosen.size());
}

py::tuple neighbors(const gpu::DeviceRows& rows, Size k, double launch_operations, int threads) {
  require(launch_operations >= 1, "a launch must be allowed some work");
  Neighbors found = run_on(rows.ordinal, threads, [&](const Context& context) {
    return gpu::nearest_neighbors(context, rows, k, launch_operations);
  });
  return to_numpy(std::move(found), rows.count);
}

Frames make_frames(const gpu::DeviceRows& rows, const Array<Index>& members, Size dimension,
                   Size budget_bytes, int threads) {
  const Table<const Index> table = neighbor_table(members);
  return run_on(rows.ordinal, threads, [&](const Context& context) {
    gpu::DevicePatches patches(context, table);
    auto tangents = gpu::tangent_coordinates(context, rows, patches, dimension, budget_bytes);
    return Frames{std::move(patches), std::move(tangents), dimension};
  });
}

Array<double> coordinates(const Frames& frames) {
  const gpu::DeviceScope scope(frames.tangents.ordinal());
  return to_numpy(frames.tangents.download(),
                  {frames.patches.count, frames.dimension, frames.patches.size});
}

gpu::DeviceMatrix penalty(const Frames& frames, bool hessian, int threads) {
  const Penalty kind = hessian ? Penalty::kHessian : Penalty::kAlignment;
  return {frames.patches.pairs, run_on(frames.tangents.ordinal(), threads, [&](const Context&) {
            return gpu::penalty_matrix(frames.patches, frames.tangents, frames.dimension, kind);
          })};
}

gpu::DeviceMatrix upload_matrix(const Matrix& matrix, int ordinal) {
  const gpu::DeviceScope scope(ordinal);
  return gpu::DeviceMatrix(matrix.view());
}

py::dict usage(int ordinal) {
  const gpu::DeviceScope scope(ordinal);
  const gpu::Usage found = gpu::usage();
  return py::dict("waits"_a = found.waits, "pool_bytes"_a = found.pool_bytes,
                  "free_bytes"_a = gpu::free_bytes());
}

void wait(int ordinal) {
  run_on(ordinal, 1, [](const Context&) { gpu::wait(); });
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
  module.def("wait", &bindings::wait, "ordinal"_a = 0);
  module.def("usage", &bindings::usage, "ordinal"_a = 0);

  py::class_<gpu::DeviceRows>(module, "Rows")
      .def(py::init(&upload_rows), "rows"_a, "budget_bytes"_a, "threads"_a, "ordinal"_a = 0)
      .def("select", &select_rows, "chosen"_a);
  module.def("nearest_neighbors", &neighbors, "rows"_a, "k"_a, "launch_operations"_a, "threads"_a);
  py::class_<gpu::DeviceMatrix, Operator>(module, "Matrix")
      .def(py::init(&upload_matrix), "matrix"_a, "ordinal"_a = 0)
      .def("download", [](const gpu::DeviceMatrix& self) { return Matrix(self.download()); });
  py::class_<Frames>(module, "Frames")
      .def(py::init(&make_frames), "rows"_a, "members"_a, "dimension"_a, "budget_bytes"_a,
           "threads"_a)
      .def("coordinates", &coordinates)
      .def("penalty", &penalty, "hessian"_a, "threads"_a);
}
