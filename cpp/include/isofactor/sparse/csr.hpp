#pragma once

#include "isofactor/support/errors.hpp"
#include "isofactor/support/parallel.hpp"

namespace isofactor {

// A square matrix with a symmetric pattern and ascending columns, in memory that others own.
struct CsrView {
  Size size = 0;
  const Index* starts = nullptr;
  const Index* columns = nullptr;
  const double* values = nullptr;

  Size entries() const { return starts[size]; }
  Size row_length() const { return 1 + entries() / std::max<Size>(size, 1); }

  // Starts loading a row that will be read out of turn.
  void prefetch(Size row) const {
    for (Size e = starts[row]; e < starts[row + 1]; e += 16) {
      __builtin_prefetch(columns + e);
      __builtin_prefetch(values + e);
      __builtin_prefetch(values + std::min<Size>(e + 8, starts[row + 1] - 1));
    }
  }
};

struct Csr {
  Buffer<Index> starts, columns;
  Buffer<double> values;  // Empty for a pattern.

  CsrView view() const {
    return {size_of(starts) - 1, starts.data(), columns.data(), values.data()};
  }
};

// Throws std::invalid_argument unless the view keeps the promises of its type.
void check_structure(const CsrView& matrix);

// For each value below `count`, the places in `table.data` that hold it, in ascending order.
struct Incidence {
  Incidence(Table<const Index> table, Size count);

  Buffer<Index> starts, places;
};

// Builds a matrix row by row, in parallel. append_row(row, worker, part) adds the row's columns,
// and its values if there are any, to the end of `part`.
Csr build_by_rows(const Context& context, Size size, Size row_cost,
                  const std::function<void(Size, int, Csr&)>& append_row);

// out = matrix * in, for row-major blocks of `width` columns, a multiple of 4, and any strides.
void multiply(const Context& context, const CsrView& matrix, Size width, const double* in,
              Size in_stride, double* out, Size out_stride);

}  // namespace isofactor
