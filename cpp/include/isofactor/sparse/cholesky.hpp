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
  explicit Cholesky(const CholeskyPlan& plan) : plan_(plan) {}

  // Factorises matrix + diag(shift). Returns false if that is not positive definite.
  bool factorise(const Context& context, const CsrView& matrix, const double* shift);

  // Solves in place for a row-major block of `width` columns, a multiple of 4.
  void solve(const Context& context, Size width, double* block, Size stride) const;

  const CholeskyPlan& plan() const { return plan_; }
  const Buffer<double>& panels() const { return panels_; }

 private:
  const CholeskyPlan& plan_;
  Buffer<double> panels_;  // Column-major.
};

}  // namespace isofactor
