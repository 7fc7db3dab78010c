#include "convert.hpp"
#include "isofactor/embed/spectral.hpp"

namespace isofactor::bindings {
namespace {

constexpr std::string_view kSolverNames[] = {"auto", "dense", "direct", "iterative", "two-level"};

Matrix checked_matrix(const Array<double>& values, const Array<Index>& columns,
                      const Array<Index>& starts) {
  require(starts.size() >= 2 && columns.size() == values.size() &&
              starts.data()[starts.size() - 1] == columns.size(),
          "the arrays of the sparse matrix do not agree in length");
  Matrix matrix(starts, columns, values);
  check_structure(matrix.view());
  return matrix;
}

// With no mass, these are the smoothest functions.
py::tuple eigenpairs(const py::object& matrix, const std::optional<Array<double>>& mass, Size count,
                     double tolerance, bool skip_constant, std::string_view solver,
                     Size most_iterations, double memory_bytes, std::uint64_t seed, int threads,
                     const OwnedRows* points, Size dimension) {
  std::optional<HostOperator> on_host;
  if (py::isinstance<Matrix>(matrix)) on_host.emplace(matrix.cast<const Matrix&>().view());
  const Operator& subject = on_host ? *on_host : matrix.cast<const Operator&>();
  require(!mass || mass->size() == subject.size(), "the mass must have one entry for each row");
  const auto* name = std::find(std::begin(kSolverNames), std::end(kSolverNames), solver);
  require(name != std::end(kSolverNames), "unknown solver");
  EigenOptions options{tolerance,       skip_constant, Solver(name - kSolverNames),
                       most_iterations, memory_bytes,  seed,
                       std::nullopt};
  if (points) options.manifold = Manifold{points->view, dimension};
  Eigenpairs found = run(threads, [&](const Context& context) {
    return mass ? smallest_eigenpairs(context, subject, mass->data(), count, options)
                : smoothest_functions(context, subject, count, options);
  });
  return py::make_tuple(to_numpy(std::move(found.values)),
                        to_numpy(std::move(found.vectors), {subject.size(), count}),
                        kSolverNames[static_cast<int>(found.solver)], found.iterations);
}

}  // namespace

void bind_sparse(py::module_& module) {
  py::class_<Matrix>(module, "Matrix")
      .def(py::init(&checked_matrix), "values"_a, "columns"_a, "starts"_a)
      .def_readonly("values", &Matrix::values)
      .def_readonly("columns", &Matrix::columns)
      .def_readonly("starts", &Matrix::starts)
      .def("diagonal",
           [](const Matrix& self) { return to_numpy(HostOperator(self.view()).diagonal()); });
  // The CUDA module derives its matrices from this.
  py::class_<Operator>(module, "Operator").def("diagonal", [](const Operator& self) {
    return to_numpy(self.diagonal());
  });
  module.def("smallest_eigenpairs", &eigenpairs, "matrix"_a, "mass"_a, "count"_a, "tolerance"_a,
             "skip_constant"_a, "solver"_a, "most_iterations"_a, "memory_bytes"_a, "seed"_a,
             "threads"_a, "points"_a = py::none(), "dimension"_a = 0);
}

}  // namespace isofactor::bindings
