#include "checks.hpp"

#include <string>

#include "isofactor/embed/spectral.hpp"

namespace isofactor {
namespace {

constexpr Size kMostComponents = 20, kMostNeighbors = 1000;
// Beyond these magnitudes, squared distances leave the range of double.
constexpr double kSmallest = 1e-100, kLargest = 1e100;

void require_within(const std::string& name, Size value, Size low, Size high) {
  if (value >= low && value <= high) return;
  throw std::invalid_argument(name + " must be from " + std::to_string(low) + " to " +
                              std::to_string(high) + " here, not " + std::to_string(value));
}

void check_pattern(const Rows& rows) {
  require(rows.starts[0] == 0 && std::is_sorted(rows.starts, rows.starts + rows.count + 1),
          "the starts of sparse rows must ascend from 0");
  for (Size row = 0; row < rows.count; ++row) {
    Index last = -1;
    for (Size e = rows.starts[row]; e < rows.starts[row + 1]; last = rows.columns[e++]) {
      require(rows.columns[e] > last && rows.columns[e] < rows.width,
              "the indices of a sparse row must ascend, and be below the number of columns");
    }
  }
}

Size fewest_neighbors(Method method, Size d) {
  switch (method) {
    case Method::kLtsa:
      return fewest_neighbors(Penalty::kAlignment, d);
    case Method::kHessian:
      return fewest_neighbors(Penalty::kHessian, d);
    case Method::kLaplacian:
    case Method::kGeodesic:
      return 2;
  }
  throw std::invalid_argument("unknown method");
}

}  // namespace

Rows checked_rows(const Context& context, const Samples& samples) {
  require(samples.values && samples.rows >= 1 && samples.columns >= 1, "there are no samples");
  require(std::max(samples.rows, samples.columns) < std::size_t{std::numeric_limits<Index>::max()},
          "there must be fewer than 2^31 rows and columns");
  const Rows rows{samples.values,        samples.is_float, Size(samples.rows),
                  Size(samples.columns), samples.starts,   samples.indices};
  if (rows.sparse()) check_pattern(rows);
  const Survey found = survey(context, rows);
  if (found.bad_row >= 0) {
    throw std::invalid_argument("the samples contain NaN or infinity, first at row " +
                                std::to_string(found.bad_row) + ", column " +
                                std::to_string(found.bad_column));
  }
  require(found.largest >= kSmallest && found.largest <= kLargest,
          "the largest magnitude in the samples must be between 1e-100 and 1e100");
  return rows;
}

void check_options(const EmbedOptions& options, const Rows& distinct) {
  const Size d = options.components;
  require_within("components", d, 1, std::min(kMostComponents, distinct.width));
  require(d > 1 || options.method != Method::kHessian,
          "Hessian eigenmaps cannot find a single component; use LTSA");
  const Size fewest = fewest_neighbors(options.method, d);
  require(distinct.count > std::max(fewest, d), "there are too few distinct rows");
  require_within("neighbors", options.neighbors, fewest,
                 std::min(kMostNeighbors, distinct.count - 1));
  require(!options.sigma || (*options.sigma > 0 && *options.sigma < kInfinity),
          "sigma must be positive and finite");
  require(options.tolerance > 0 && options.tolerance < 1, "tolerance must be between 0 and 1");
  require(options.memory_bytes >= 0, "memory_bytes must not be negative");
  require(options.threads >= 0, "threads must not be negative");
}

}  // namespace isofactor
