#pragma once

#include <optional>

#include "isofactor/support/rows.hpp"

namespace isofactor {

// Dense rows in a few of their principal directions. The directions are orthonormal, so a distance
// between projected rows is a lower bound on the true one.
class Projection {
 public:
  struct Result {
    Size count = 0, width = 0;
    Buffer<double> values;
    double rounding = 0;  // No projected row is further than this from its exact position.

    Rows rows() const { return {values.data(), false, count, width}; }
    void keep_columns(Size kept);
  };

  // Finds up to `most` directions from a sample of the rows, strongest first. It stops early where
  // the rest of the sample's variance is negligible.
  Projection(const Context& context, const Rows& rows, Size most);

  Size width() const { return width_; }
  void keep_columns(Size kept) { width_ = kept; }
  Result apply(const Context& context, const Rows& rows) const;

 private:
  Size width_ = 0;
  std::vector<double> centre_;
  Buffer<double> directions_;  // One after another.
};

// Projected rows, if they rule out enough of the rows beyond the k nearest to repay their cost.
// `projection` is cut to the width that is chosen.
std::optional<Projection::Result> project_for_search(const Context& context, const Rows& rows,
                                                     Size k, Projection& projection);

}  // namespace isofactor
