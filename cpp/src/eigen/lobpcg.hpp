#pragma once

#include <Eigen/Core>

#include "isofactor/eigen/operator.hpp"

namespace isofactor {

// Block LOBPCG (Knyazev 2001) on an orthonormal basis (Hetmaniuk and Lehoucq 2006). It sees the
// matrix and the preconditioner only as functions on blocks. With an exact shifted inverse as the
// preconditioner it is an accelerated block inverse iteration.
class Lobpcg {
 public:
  struct Preconditioner {
    BlockAction apply;  // In place.
    bool exact;         // It is the inverse of the matrix, but for a tiny shift.
    // If set, `apply` is within a small factor of the inverse, and leaves here r' M r for each
    // column r, which is then about the energy of that vector's error.
    const double* energies = nullptr;
  };

  struct Problem {
    Size size, wanted;
    Size width;  // A multiple of 4, and more than are wanted.
    ScaledOperator& matrix;
    double norm;             // An upper bound on the matrix's.
    const double* excluded;  // A unit eigenvector to stay orthogonal to, or null.
    double tolerance;
    BlockAction start;  // Fills a block on the host with the first vectors.
  };

  // Spare vectors keep a cluster at the edge of the wanted ones from stalling the iteration.
  static Size block_width(Size wanted) {
    return round_up(wanted + std::max<Size>(2, wanted / 4), 4);
  }

  Lobpcg(const Context& context, Problem problem);

  // Carries on for at most this many iterations. Returns whether the wanted pairs have converged.
  bool run(const Preconditioner& preconditioner, Size iterations);

  Size iterations() const { return iterations_; }
  double value(Size rank) const { return values_[rank]; }
  Block vectors() const { return basis_.columns(kLead, width_); }

 private:
  // The basis is [excluded, X, P, W]: Ritz vectors, last step, and preconditioned residuals.
  static constexpr Size kLead = 1;
  Block fresh(const Block& all) const { return all.columns(kLead + 2 * width_, width_); }

  Eigen::MatrixXd inner_products(const Block& a, const Block& b);
  Eigen::MatrixXd products_with_basis(const Block& b);
  void combine(const Block& in, const Eigen::MatrixXd& weights, const Block& out);
  void clear_residuals_of_excluded();
  void take_plain_step();
  void step();
  void step_with_one_wait(QueuedAlgebra& queued);
  void orthonormalise_fresh();
  Eigen::MatrixXd projected_matrix();
  void rayleigh_ritz(const Eigen::MatrixXd& projected);
  void write_residuals();
  bool residuals_are_small(double slack, const double* energies) const;

  const Context& context_;
  Problem problem_;
  BlockAlgebra& algebra_;
  Size width_, iterations_ = 0, steps_carried_ = 0;
  bool is_graded_ = false;  // The directions' energies span many orders of magnitude.
  std::shared_ptr<double> storage_;
  Block basis_, images_;     // images_ = A basis_.
  std::vector<bool> live_;   // Which columns of [X, P, W] are in use; the others are zero.
  Eigen::MatrixXd carried_;  // [X, P]' A [X, P], by the last step's algebra.
  Eigen::VectorXd values_, residuals_, last_values_, last_residuals_;
};

}  // namespace isofactor
