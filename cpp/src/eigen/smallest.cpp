#include "isofactor/eigen/smallest.hpp"

#include <cmath>
#include <string>

#include "chebyshev.hpp"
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
// The polynomial preconditioner seldom finishes in fewer iterations.
constexpr Size kFewestIterativeSteps = 30;

// S A S / unit, with S = mass^-1/2 and a mean diagonal of 1: an ordinary eigenproblem.
struct StandardForm {
  StandardForm(const Context& context, const CsrView& original, const double* mass)
      : matrix(original),
        scales(original.size),
        diagonal(original.size, 0.0),
        values(original.entries()) {
    const Size size = matrix.size;
    for (Size row = 0; row < size; ++row) {
      require(mass[row] > 0 && mass[row] < kInfinity, "the mass must be positive and finite");
      scales[row] = 1 / std::sqrt(mass[row]);
      const Index *first = matrix.columns + matrix.starts[row],
                  *last = matrix.columns + matrix.starts[row + 1];
      const Index* at = std::lower_bound(first, last, row);
      if (at != last && *at == row) diagonal[row] = matrix.values[at - matrix.columns] / mass[row];
      unit += std::abs(diagonal[row]) / size;
    }
    if (unit == 0) unit = 1;
    Buffer<double> row_sums(size, 0.0);
    parallel_for(context, size, grain_for(matrix.row_length()), [&](Size begin, Size end, int) {
      for (Size row = begin; row < end; ++row) {
        const double scale = scales[row] / unit;
        double total = 0;
        for (Size e = matrix.starts[row]; e < matrix.starts[row + 1]; ++e) {
          values[e] = original.values[e] * scale * scales[matrix.columns[e]];
          total += std::abs(values[e]);
        }
        require(total < kInfinity, "the matrix must be finite");
        row_sums[row] = total;
        diagonal[row] = std::max(diagonal[row] / unit, 1e-6);  // Only shifts and scalings use it.
      }
    });
    norm = std::max(1.0, *std::max_element(row_sums.begin(), row_sums.end()));
    matrix.values = values.data();
  }

  CsrView matrix;
  Buffer<double> scales, diagonal, values;
  double unit = 0, norm = 0;
};

Eigenpairs solve_dense(const StandardForm& form, const double* excluded, Size count) {
  const CsrView& matrix = form.matrix;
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
  Buffer<double> shift(form.matrix.size);
  for (const double share : kShifts) {
    for (Size row = 0; row < form.matrix.size; ++row) shift[row] = share * form.diagonal[row];
    if (!factor.factorise(context, form.matrix, shift.data())) continue;
    const auto solve = [&](const Block& b) { factor.solve(context, b.width, b.data, b.stride); };
    return solver.run({solve, true}, iterations);
  }
  throw std::invalid_argument(kNotSemidefinite);
}

// The factorisation's cost is known beforehand and the iteration's is not. So where the
// factorisation is dear, the iteration gets as much time as it would take, and hands over its
// vectors if that was not enough: at worst twice the better choice. No timing enters the decision.
Eigenpairs solve_sparse(const Context& context, const StandardForm& form, const double* excluded,
                        Size count, const EigenOptions& options) {
  const CsrView& matrix = form.matrix;
  std::optional<CholeskyPlan> plan;
  Size trial = options.most_iterations;
  if (options.solver != Solver::kIterative) plan.emplace(context, matrix);
  const bool can_factorise = plan && plan->peak_bytes <= options.memory_bytes;
  if (can_factorise) {
    const double per_step =
        double(matrix.entries()) * Chebyshev::kDegree * ceil_div(Lobpcg::block_width(count), 8);
    trial = std::min<double>(trial, plan->operations / kDenseSpeedup / (per_step + 1));
    if (trial < kFewestIterativeSteps) trial = 0;
  }
  if (options.solver == Solver::kDirect) trial = 0;

  const auto product = [&](const Block& in, const Block& out) {
    multiply(context, matrix, in.width, in.data, in.stride, out.data, out.stride);
  };
  Lobpcg solver(
      context, {matrix.size, count, product, form.norm, excluded, options.tolerance, options.seed});
  Eigenpairs result{Buffer<double>(count), Buffer<double>(matrix.size * count), Solver::kIterative};
  bool converged = false;
  if (trial > 0) {
    Chebyshev polynomial(context, matrix, form.diagonal.data());
    converged = solver.run({[&](const Block& block) { polynomial.apply(block); }, false}, trial);
  }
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
  for (Size row = 0; row < matrix.size; ++row)
    std::copy_n(solver.vectors()[row], count, &result.vectors[row * count]);
  return result;
}

}  // namespace

Eigenpairs smallest_eigenpairs(const Context& context, const CsrView& matrix, const double* mass,
                               Size count, const EigenOptions& options) {
  require(count >= 1 && count <= matrix.size - options.skip_constant,
          "the matrix has fewer eigenpairs than were asked for");
  const StandardForm form(context, matrix, mass);
  Eigen::VectorXd constant;
  if (options.skip_constant) {
    constant = Eigen::Map<const Eigen::VectorXd>(mass, matrix.size).cwiseSqrt().stableNormalized();
  }
  const double* excluded = options.skip_constant ? constant.data() : nullptr;

  const bool dense =
      options.solver == Solver::kDense || matrix.size <= 64 + 5 * Lobpcg::block_width(count);
  Eigenpairs result = dense ? solve_dense(form, excluded, count)
                            : solve_sparse(context, form, excluded, count, options);
  require(result.values[0] >= -1e-6 * form.norm, kNotSemidefinite);
  for (double& value : result.values) value *= form.unit;
  for (Size row = 0; row < matrix.size; ++row) {
    for (Size c = 0; c < count; ++c) result.vectors[row * count + c] *= form.scales[row];
  }
  return result;
}

}  // namespace isofactor
