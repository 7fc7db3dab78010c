#include "isofactor/eigen/smallest.hpp"

#include <cmath>
#include <string>

#include "isofactor/eigen/chebyshev_steps.hpp"
#include "isofactor/sparse/cholesky.hpp"
#include "isofactor/support/blas.hpp"
#include "lobpcg.hpp"

namespace isofactor {
namespace {

constexpr const char* kNotSemidefinite = "the matrix is not positive semidefinite";
// Shifts, as shares of the diagonal. The first is just above rounding noise, since on a million
// points the first unwanted eigenvalue is near 1e-11. The last admits a matrix rounded to float.
constexpr double kShifts[] = {1e-13, 1e-11, 1e-9, 1e-6};
// A dense operation of the factorisation takes about this share of a sparse entry's time.
constexpr double kDenseSpeedup = 25;
// Planning a factorisation takes about as long as this many products with the matrix on the CPU.
constexpr double kPlanningProducts = 100;
// The polynomial preconditioner seldom finishes in fewer iterations.
constexpr Size kFewestIterativeSteps = 30;

// S A S / unit, with S = mass^-1/2 and a mean diagonal of 1: an ordinary eigenproblem.
struct StandardForm {
  StandardForm(const Context& context, const Operator& original, const double* mass)
      : size(original.size()),
        entries(original.entries()),
        scales(size),
        diagonal(original.diagonal()) {
    for (Size row = 0; row < size; ++row) {
      require(mass[row] > 0 && mass[row] < kInfinity, "the mass must be positive and finite");
      scales[row] = 1 / std::sqrt(mass[row]);
      diagonal[row] /= mass[row];
      unit += std::abs(diagonal[row]) / size;
    }
    if (unit == 0) unit = 1;
    // Only shifts and scalings use the diagonal from here on.
    for (double& entry : diagonal) entry = std::max(entry / unit, 1e-6);
    matrix = original.scaled(context, scales.data(), unit);
    require(matrix->largest_row_sum() < kInfinity, "the matrix must be finite");
    norm = std::max(1.0, matrix->largest_row_sum());
  }

  Size size, entries;
  Buffer<double> scales, diagonal;
  std::unique_ptr<ScaledOperator> matrix;
  double unit = 0, norm = 0;
};

Eigenpairs solve_dense(const StandardForm& form, const double* excluded, Size count) {
  const CsrView matrix = form.matrix->on_host();
  Eigen::MatrixXd dense = Eigen::MatrixXd::Zero(matrix.size, matrix.size),
                  vectors(matrix.size, count);
  for (Size row = 0; row < matrix.size; ++row) {
    for (Size e = matrix.starts[row]; e < matrix.starts[row + 1]; ++e)
      dense(matrix.columns[e], row) = matrix.values[e];
  }
  if (excluded) {  // Lifts it above the rest of the spectrum.
    const Eigen::Map<const Eigen::VectorXd> lifted(excluded, matrix.size);
    dense += 2 * form.norm * lifted * lifted.transpose();
  }
  Eigenpairs result{Buffer<double>(count), Buffer<double>(vectors.size()), Solver::kDense};
  blas::eigenpairs(matrix.size, dense.data(), matrix.size, 0, count, result.values.data(),
                   vectors.data());
  Eigen::Map<Eigen::MatrixXd>(result.vectors.data(), count, matrix.size) = vectors.transpose();
  return result;
}

bool run_direct(const Context& context, const StandardForm& form, const CholeskyPlan& plan,
                Lobpcg& solver, Size iterations) {
  Cholesky factor(plan);
  Buffer<double> shift(form.size);
  const BlockAction solve = [&](const Block& b) {
    factor.solve(context, b.width, b.data, b.stride);
  };
  for (const double share : kShifts) {
    for (Size row = 0; row < form.size; ++row) shift[row] = share * form.diagonal[row];
    if (!factor.factorise(context, form.matrix->on_host(), shift.data())) continue;
    const auto apply = [&](const Block& block) { form.matrix->algebra().on_host(block, solve); };
    return solver.run({apply, true}, iterations);
  }
  throw std::invalid_argument(kNotSemidefinite);
}

// The factorisation's cost is known beforehand and the iteration's is not. So where the
// factorisation is dear, the iteration gets as much time as it would take, and hands over its
// vectors if that was not enough: at worst twice the better choice. No timing enters the decision.
// An iteration that is cheap enough, as on a GPU, first gets as much time as the plan would take.
Eigenpairs solve_sparse(const Context& context, const StandardForm& form, const double* excluded,
                        Size count, const EigenOptions& options) {
  ScaledOperator& matrix = *form.matrix;
  Lobpcg solver(context,
                {form.size, count, matrix, form.norm, excluded, options.tolerance, options.seed});
  const double per_step =
      ChebyshevSteps::kDegree * matrix.product_cost(Lobpcg::block_width(count)) + 1;
  const auto iterate_for = [&](double cost) {
    if (options.solver == Solver::kDirect || cost / per_step < kFewestIterativeSteps) return false;
    const Size steps =
        std::min<double>(options.most_iterations - solver.iterations(), cost / per_step);
    return solver.run({matrix.polynomial(form.diagonal.data()), false}, steps);
  };

  const bool may_factorise = options.solver != Solver::kIterative;
  bool converged = iterate_for(may_factorise ? kPlanningProducts * form.entries : kInfinity);
  std::optional<CholeskyPlan> plan;
  if (!converged && may_factorise) plan.emplace(context, matrix.on_host());
  const bool can_factorise = plan && plan->peak_bytes <= options.memory_bytes;
  if (plan) converged = iterate_for(can_factorise ? plan->operations / kDenseSpeedup : kInfinity);

  Eigenpairs result{Buffer<double>(count), Buffer<double>(form.size * count), Solver::kIterative};
  if (!converged && can_factorise) {
    result.solver = Solver::kDirect;
    converged = run_direct(context, form, *plan, solver, options.most_iterations);
  }
  if (!converged) {
    std::string message = "the eigensolver did not converge in " +
                          std::to_string(solver.iterations()) + " iterations";
    if (plan && !can_factorise) {
      message += ", and a factorisation would need " +
                 std::to_string(Size(plan->peak_bytes / 1e6) + 1) + " MB of memory";
    }
    throw ConvergenceError(message);
  }
  result.iterations = solver.iterations();
  for (Size c = 0; c < count; ++c) result.values[c] = solver.value(c);
  matrix.algebra().on_host(solver.vectors(), [&](const Block& vectors) {
    for (Size row = 0; row < form.size; ++row)
      std::copy_n(vectors[row], count, &result.vectors[row * count]);
  });
  return result;
}

}  // namespace

Eigenpairs smallest_eigenpairs(const Context& context, const Operator& matrix, const double* mass,
                               Size count, const EigenOptions& options) {
  require(count >= 1 && count <= matrix.size() - options.skip_constant,
          "the matrix has fewer eigenpairs than were asked for");
  const StandardForm form(context, matrix, mass);
  Eigen::VectorXd constant;
  if (options.skip_constant) {
    constant =
        Eigen::Map<const Eigen::VectorXd>(mass, matrix.size()).cwiseSqrt().stableNormalized();
  }
  const double* excluded = options.skip_constant ? constant.data() : nullptr;

  const bool dense =
      options.solver == Solver::kDense || matrix.size() <= 64 + 5 * Lobpcg::block_width(count);
  Eigenpairs result = dense ? solve_dense(form, excluded, count)
                            : solve_sparse(context, form, excluded, count, options);
  require(result.values[0] >= -1e-6 * form.norm, kNotSemidefinite);
  for (double& value : result.values) value *= form.unit;
  for (Size row = 0; row < matrix.size(); ++row) {
    for (Size c = 0; c < count; ++c) result.vectors[row * count + c] *= form.scales[row];
  }
  return result;
}

}  // namespace isofactor
