#pragma once

#include "isofactor/support/rows.hpp"

namespace isofactor {

// Rows less a centre, as a matrix that can be multiplied without being formed. Dense rows are
// centred before the product, so a large offset costs no digits. All tables are row-major.
struct CentredRows {
  struct Product {
    Buffer<double> scores;
    Buffer<double> squared_norms;  // Of the centred rows.
  };

  // `axes` has a row for each column of the data.
  Product times(const Context& context, Table<const double> axes) const;
  // `scores` has a row for each row of the data.
  Buffer<double> transposed_times(const Context& context, Table<const double> scores) const;
  // Writes columns [first, first + count) of a dense row.
  void read(Size row, Size first, Size count, double* out) const;

  const Rows& rows;
  const double* centre;
};

}  // namespace isofactor
