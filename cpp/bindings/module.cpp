#include "convert.hpp"
#include "isofactor/support/blas.hpp"
#include "isofactor/support/blas_threads.hpp"
#include "isofactor/support/simd.hpp"

using namespace isofactor;
using namespace isofactor::bindings;

PYBIND11_MODULE(_core, module) {
  module.doc() = "The native core of isofactor. Private: its interface may change.";
  py::register_exception<ConvergenceError>(module, "ConvergenceError", PyExc_RuntimeError);

  // SciPy publishes the addresses of its own BLAS and LAPACK for Cython modules.
  py::dict routines;
  for (const char* name : {"scipy.linalg.cython_blas", "scipy.linalg.cython_lapack"}) {
    routines.attr("update")(py::module_::import(name).attr("__pyx_capi__"));
  }
  blas::install([&](const char* name) {
    const auto routine = routines[name].cast<py::capsule>();
    if (std::string_view(routine.name()).find("int64") != std::string_view::npos) {
      throw py::import_error("isofactor needs a SciPy whose BLAS takes 32-bit integers");
    }
    return routine.get_pointer();
  });

  module.def("install_thread_setters", &blas::install_thread_setters);
  module.def("build", [] {
    return py::dict("compiler"_a = ISOFACTOR_COMPILER, "vectors"_a = vector_kernels());
  });
  bind_rows(module);
  bind_neighbors(module);
  bind_sparse(module);
  bind_local(module);
  bind_surface(module);
  bind_graph(module);
  bind_embed(module);
  bind_ica(module);
  bind_images(module);
  bind_time(module);
  bind_statistics(module);
  bind_candidates(module);
}
