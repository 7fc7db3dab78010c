#pragma once

#include "isofactor/eigen/blocks.hpp"
#include "isofactor/sparse/aggregates.hpp"
#include "isofactor/support/rows.hpp"

// The parts of the two-level preconditioner that have a row for each row of the matrix. They are
// made on the host, and applied wherever the matrix is.
namespace isofactor {

// Says that the matrix has a row for each of these points, and nearly annihilates the functions
// that are linear along a manifold of this dimension.
struct Manifold {
  Rows points;
  Size dimension;
};

// A = L + D + U, where D has a block for each aggregate, L the entries that lead to earlier
// aggregates, and U those to later ones. Rows and columns are numbered by position.
struct Splitting {
  struct Triangle {
    Buffer<Index> starts, columns;
    Buffer<float> values;
  };

  static constexpr Size stride_for(Size rows) { return round_up(rows, 8); }

  Splitting(const Context& context, const CsrView& matrix, const double* diagonal,
            const Aggregates& aggregates);

  Triangle lower, upper;
  // Entry (i, j) of the inverse of aggregate a's block is at inverse_starts[a] +
  // i * stride_for(its size) + j. The padding is zero, and each inverse is symmetric.
  Buffer<Size> inverse_starts;
  Buffer<float> inverses;
  // No vector that lies within one aggregate has a lower Rayleigh quotient.
  double weakest = kInfinity;
};

// P, whose columns are the constant and the linear functions on each aggregate, smoothed by the
// matrix. Column a * functions + f is function f of aggregate a.
struct Prolongator {
  static constexpr Size kMostFunctions = 8;

  // Entry e joins a row and an aggregate, with the values [e * lanes, e * lanes + functions).
  struct Entries {
    Buffer<Index> starts, others;
    Buffer<float> values;
  };

  // The matrix's null vector `constant` stands for the function 1.
  Prolongator(const Context& context, const CsrView& matrix, const double* constant,
              const Manifold& manifold, const Aggregates& aggregates);

  Size columns() const { return (size_of(by_aggregate.starts) - 1) * functions; }

  Size functions, lanes;  // The lanes are the functions, padded with zeros to a multiple of 4.
  Entries by_row;         // In the order of the rows. `others` are aggregates.
  Entries by_aggregate;   // The same entries. `others` are positions.
};

struct CoarseSpace {
  CoarseSpace(const Context& context, const CsrView& matrix, const double* diagonal,
              const double* constant, const Manifold& manifold, Size rows_per_task)
      : aggregates(context, matrix, diagonal, rows_per_task),
        splitting(context, matrix, diagonal, aggregates),
        prolongator(context, matrix, constant, manifold, aggregates) {}

  Aggregates aggregates;
  Splitting splitting;
  Prolongator prolongator;
};

// The cycle, for blocks of one width, a multiple of 4, in the matrix's memory.
class CycleKernels {
 public:
  virtual ~CycleKernels() = default;

  // Replaces b with x + (D + U)^-1 (b - A x), where x = y + P (P' A P)^-1 P' (b - A y), and
  // y = (L + D)^-1 b, so that b - A y is -U y. Float is enough for the sweeps and for U y, but not
  // for the rest: x can be 1e11 times b.
  virtual void apply(const Block& b) = 0;
  // For each column of the last block, its inner product with what the cycle made of it. They are
  // on the host, always at this address, by the end of the algebra's next inner_products().
  virtual const double* energies() const = 0;
};

}  // namespace isofactor
