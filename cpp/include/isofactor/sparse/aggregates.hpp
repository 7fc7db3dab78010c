#pragma once

#include "isofactor/sparse/csr.hpp"

namespace isofactor {

// A partition of a matrix's rows into compact groups, each about as large as a row is long. Two
// rows that are nearly multiples of each other share a group.
//
// The aggregates are numbered for a Gauss-Seidel sweep. They form tasks, which are worked through
// in order, and the tasks form colours. No entry joins two tasks of one colour, so those can run at
// once.
struct Aggregates {
  static constexpr Size kLargest = 256;

  // `diagonal` is positive. A task has the fewest aggregates that hold `rows_per_task` rows.
  Aggregates(const Context& context, const CsrView& matrix, const double* diagonal,
             Size rows_per_task);

  Size count() const { return size_of(starts) - 1; }
  Size size(Size aggregate) const { return starts[aggregate + 1] - starts[aggregate]; }
  const Index* rows_of(Size aggregate) const { return &members[starts[aggregate]]; }

  Buffer<Index> labels;              // The aggregate of each row.
  Buffer<Index> starts, members;     // The rows of each aggregate, ascending.
  Buffer<Index> positions;           // Of each row in `members`.
  std::vector<Index> task_starts;    // Numbers of aggregates, ending with their count.
  std::vector<Index> colour_starts;  // Numbers of tasks, likewise.
};

}  // namespace isofactor
