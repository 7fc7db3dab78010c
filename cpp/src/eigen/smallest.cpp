#include "isofactor/eigen/smallest.hpp"

#include <cmath>
#include <string>

#include "isofactor/eigen/chebyshev_steps.hpp"
#include "isofactor/sparse/cholesky.hpp"
#include "isofactor/support/blas.hpp"
#include "isofactor/support/random.hpp"
#include "lobpcg.hpp"
#include "two_level.hpp"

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

// A factor that is larger than this is rounded to float, and gets this many iterations before an
// exact one is made.
constexpr double kCachedBytes = 8e6;
constexpr Size kRoundedSteps = 25;

// The two-level preconditioner's costs, in products with four columns: to make it, on the CPU, and
// for each iteration.
constexpr double kCoarseningProducts = 50, kCycleProducts = 10;
// The iterations that it usually needs, and the fewest that it gets.
constexpr Size kUsualCycles = 13, kPatientCycles = 60;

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

void fill_at_random(const Context& context, const Block& block, std::uint64_t seed) {
  parallel_for(context, block.rows, grain_for(4 * block.width), [&](Size begin, Size end, int) {
    for (Size row = begin; row < end; ++row) {
      for (Size c = 0; c < block.width; ++c)
        block[row][c] = random_signed(seed, row * block.width + c);
    }
  });
}

Eigenpairs pairs_of(const Lobpcg& solver, const StandardForm& form, Size count, Solver kind) {
  Eigenpairs result{Buffer<double>(count), Buffer<double>(form.size * count), kind};
  result.iterations = solver.iterations();
  for (Size c = 0; c < count; ++c) result.values[c] = solver.value(c);
  form.matrix->algebra().on_host(solver.vectors(), [&](const Block& vectors) {
    for (Size row = 0; row < form.size; ++row)
      std::copy_n(vectors[row], count, &result.vectors[row * count]);
  });
  return result;
}

// Before any plan is made. On a manifold of d dimensions, n rows of length r have a separator of
// about n (r / n)^(1 / d) rows, and the factorisation takes about (2 / d)² of its cube.
double guess_direct_cost(const StandardForm& form, Size dimension) {
  const double rows = form.size, length = form.entries / rows;
  const double separator = rows * std::pow(length / rows, 1.0 / dimension);
  const double operations = std::pow(2.0 / dimension, 2) * std::pow(separator, 3);
  return kPlanningProducts * form.entries + operations / kDenseSpeedup;
}

// Returns nothing where the other preconditioners should do the job, from the beginning.
std::optional<Eigenpairs> solve_on_two_levels(const Context& context, const StandardForm& form,
                                              const double* constant, Size count,
                                              const EigenOptions& options) {
  ScaledOperator& matrix = *form.matrix;
  if (!options.manifold || !constant ||
      options.manifold->dimension >= Prolongator::kMostFunctions) {
    return std::nullopt;
  }
  // One spare vector is enough, since the start has the others far behind.
  const Size width = round_up(count + 1, 4);
  const double per_step = kCycleProducts * matrix.product_cost(4) * (width / 4);
  const double direct = guess_direct_cost(form, options.manifold->dimension);
  const bool is_cheaper = kCoarseningProducts * form.entries + kUsualCycles * per_step < direct;
  if (options.solver != Solver::kTwoLevel && !(options.solver == Solver::kAutomatic && is_cheaper))
    return std::nullopt;

  TwoLevel cycle(context, matrix, form.diagonal.data(), constant, *options.manifold, width);
  if (!cycle.factorise(options.memory_bytes)) return std::nullopt;
  const Size steps = std::min<double>(options.most_iterations,
                                      std::max<double>(kPatientCycles, direct / per_step));
  try {
    const auto start = [&](const Block& block) { cycle.start(block, options.seed); };
    Lobpcg solver(context,
                  {form.size, count, width, matrix, form.norm, constant, options.tolerance, start});
    if (!solver.run({[&](const Block& block) { cycle.apply(block); }, false, cycle.energies()},
                    steps))
      return std::nullopt;
    // The smooth start would miss an eigenvector that lives on a few rows.
    if (cycle.weakest_local_mode() < 2 * solver.value(count - 1)) return std::nullopt;
    return pairs_of(solver, form, count, Solver::kTwoLevel);
  } catch (const ConvergenceError&) {  // The coarse level has too few independent vectors.
    return std::nullopt;
  }
}

// Half the memory and half the traffic, where the wanted eigenvalues stand clear of its errors.
bool run_rounded(const Context& context, const StandardForm& form, const CholeskyPlan& plan,
                 Lobpcg& solver, Size iterations) {
  Cholesky factor(plan, Cholesky::Storage::kRounded);
  Buffer<double> shift(form.diagonal), energies(solver.vectors().width);
  for (double& entry : shift) entry *= kShifts[0];
  if (!factor.factorise(context, form.matrix->on_host(), shift.data())) return false;
  const BlockAction solve = [&](const Block& b) {
    factor.solve(context, b.width, b.data, b.stride, energies.data());
  };
  const auto apply = [&](const Block& block) { form.matrix->algebra().on_host(block, solve); };
  return solver.run({apply, false, energies.data()}, iterations);
}

bool run_direct(const Context& context, const StandardForm& form, const CholeskyPlan& plan,
                Lobpcg& solver, Size iterations) {
  Cholesky factor(plan, Cholesky::Storage::kExact);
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
  if (auto found = solve_on_two_levels(context, form, excluded, count, options))
    return std::move(*found);
  ScaledOperator& matrix = *form.matrix;
  const Size width = Lobpcg::block_width(count);
  const auto start = [&](const Block& block) { fill_at_random(context, block, options.seed); };
  Lobpcg solver(context,
                {form.size, count, width, matrix, form.norm, excluded, options.tolerance, start});
  const double per_step = ChebyshevSteps::kDegree * matrix.product_cost(width) + 1;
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

  const bool factorises = !converged && can_factorise;
  if (factorises && options.manifold && plan->peak_bytes > kCachedBytes) {
    converged =
        run_rounded(context, form, *plan, solver, std::min(kRoundedSteps, options.most_iterations));
  }
  if (factorises && !converged)
    converged = run_direct(context, form, *plan, solver, options.most_iterations);
  if (!converged) {
    std::string message = "the eigensolver did not converge in " +
                          std::to_string(solver.iterations()) + " iterations";
    if (plan && !can_factorise) {
      message += ", and a factorisation would need " +
                 std::to_string(Size(plan->peak_bytes / 1e6) + 1) + " MB of memory";
    }
    throw ConvergenceError(message);
  }
  return pairs_of(solver, form, count, factorises ? Solver::kDirect : Solver::kIterative);
}

}  // namespace

Eigenpairs smallest_eigenpairs(const Context& context, const Operator& matrix, const double* mass,
                               Size count, const EigenOptions& options) {
  require(count >= 1 && count <= matrix.size() - options.skip_constant,
          "the matrix has fewer eigenpairs than were asked for");
  require(!options.manifold ||
              (options.manifold->points.count == matrix.size() && options.manifold->dimension >= 1),
          "the manifold must have a point for each row, and a dimension");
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
