#pragma once

#include "isofactor/support/parallel.hpp"

namespace isofactor {

// A read-only view of samples: float or double, dense or CSR, all rows or a selection of them.
// All arithmetic on them is in double, so the storage type does not change a result.
struct Rows {
  const void* values = nullptr;
  bool single_precision = false;
  Size count = 0;
  Size width = 0;
  const Index* starts = nullptr;     // CSR only.
  const Index* columns = nullptr;    // CSR only; ascending within a row.
  const Index* selection = nullptr;  // The stored row behind each row; null for all, in order.

  bool sparse() const { return starts != nullptr; }
  Size stored(Size row) const { return selection ? selection[row] : row; }
  // About how many numbers a row holds.
  Size row_cost() const;

  // Calls action(values) with the pointer in its real type.
  template <class Action>
  void with_values(const Action& action) const {
    if (single_precision) {
      action(static_cast<const float*>(values));
    } else {
      action(static_cast<const double*>(values));
    }
  }

  // Calls action(column, value) for each stored entry of a row.
  template <class Action>
  void for_each_entry(Size row, const Action& action) const {
    const Size at = stored(row);
    with_values([&](const auto* all) {
      if (sparse()) {
        for (Size e = starts[at]; e < starts[at + 1]; ++e) action(Size{columns[e]}, double{all[e]});
      } else {
        const auto* entries = all + at * width;
        for (Size c = 0; c < width; ++c) action(c, double{entries[c]});
      }
    });
  }

  // Starts loading the beginning of a dense row that will be read soon.
  void prefetch(Size row) const {
    with_values([&](const auto* all) { __builtin_prefetch(all + stored(row) * width); });
  }

  // Writes all `width` numbers of a row.
  void read(Size row, double* out) const;
};

// The same rows. A selection of narrow ones is copied, since each would cost a miss of the cache.
class GatheredRows {
 public:
  GatheredRows(const Context& context, const Rows& rows);
  GatheredRows(const GatheredRows&) = delete;

  Rows view;

 private:
  Buffer<double> values_;
};

// Exact squared distances from one row to many. Sums of squared differences cannot cancel, and a
// pair gets the same bits whichever of its rows is the origin.
class Ruler {
 public:
  // Both must have the same width, and be both dense or both sparse.
  Ruler(const Rows& origins, const Rows& targets);

  void measure(Size origin, const Index* targets, Size count, double* squared_distances);

 private:
  const Rows& origins_;
  const Rows& targets_;
  Size loaded_ = -1;
  std::vector<double> origin_values_;
};

// For each row, the lowest-numbered row with the same values.
Buffer<Index> first_equal_rows(const Context& context, const Rows& rows);

struct Survey {
  Size bad_row = -1;  // Where the first NaN or infinity stands, or -1.
  Size bad_column = -1;
  double largest = 0;  // The largest magnitude, if all are finite.
};

Survey survey(const Context& context, const Rows& rows);

}  // namespace isofactor
