#pragma once

#include "isofactor/eigen/operator.hpp"

namespace isofactor {

enum class Solver { kAutomatic, kDense, kDirect, kIterative, kTwoLevel };

struct EigenOptions {
  // The residual that is accepted, as a share of the first eigenvalue that is not wanted.
  double tolerance = 1e-9;
  // Search only among vectors with zero mass-weighted mean. The constant must be a null vector.
  bool skip_constant = false;
  Solver solver = Solver::kAutomatic;
  Size most_iterations = 2000;
  double memory_bytes = kInfinity;  // What a factorisation may take.
  std::uint64_t seed = 0;
  // Allows the two-level preconditioner, if the constant is skipped.
  std::optional<Manifold> manifold;
};

struct Eigenpairs {
  Buffer<double> values;   // Ascending.
  Buffer<double> vectors;  // Row-major, one column each, orthonormal under the mass.
  Solver solver;           // The one that finished the job.
  Size iterations = 0;
};

// The bottom of A v = λ diag(mass) v, for a symmetric positive semidefinite A and a positive mass.
// Throws ConvergenceError rather than return pairs whose residuals have not been checked.
Eigenpairs smallest_eigenpairs(const Context& context, const Operator& matrix, const double* mass,
                               Size count, const EigenOptions& options);

}  // namespace isofactor
