#pragma once

#include "isofactor/sparse/dissection.hpp"

namespace isofactor {

// The shape of a multifrontal Cholesky factor, known before any arithmetic. Each node of the
// dissection is one supernode: a dense panel whose rows are its pivots and then its border.
struct CholeskyPlan {
  CholeskyPlan(const Context& context, const CsrView& matrix);

  Size border_size(Size node) const { return size_of(borders[node]); }
  Size front_size(Size node) const { return tree.nodes[node].pivots() + border_size(node); }

  Dissection tree;
  Buffer<Index> positions;                 // The inverse of tree.order.
  std::vector<Buffer<Index>> borders;      // Later positions that a node's pivots touch, ascending.
  std::vector<Buffer<Index>> parent_rows;  // The row of each of those in the parent's front.
  std::vector<Size> panel_starts;
  double operations = 0;  // To factorise.
  double peak_bytes = 0;
};

class Cholesky {
 public:
  // A rounded factor is computed and applied in double, but kept in float. That changes the energy
  // of an eigenvector by a share of about 1e-7 over the root of its eigenvalue, where a factor
  // computed in float would change it by 1e-7 over the eigenvalue itself.
  enum class Storage { kExact, kRounded };

  Cholesky(const CholeskyPlan& plan, Storage storage)
      : plan_(plan), is_rounded_(storage == Storage::kRounded) {}

  // Factorises matrix + diag(shift). Returns false if that is not positive definite.
  bool factorise(const Context& context, const CsrView& matrix, const double* shift);

  // Solves in place for a row-major block of `width` columns, a multiple of 4.
  // `energies`, if given, gets the inner product of each column with its solution.
  void solve(const Context& context, Size width, double* block, Size stride,
             double* energies = nullptr) const;

  const CholeskyPlan& plan() const { return plan_; }
  const Buffer<double>& panels() const { return panels_; }  // Of an exact factor.

 private:
  const CholeskyPlan& plan_;
  bool is_rounded_;
  Buffer<double> panels_;  // Column-major.
  Buffer<float> rounded_panels_;
};

}  // namespace isofactor
