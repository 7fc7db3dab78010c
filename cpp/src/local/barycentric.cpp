#include "isofactor/local/barycentric.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "isofactor/support/errors.hpp"
#include "isofactor/support/small_solve.hpp"

namespace isofactor {
namespace {

// A query this much nearer to its first neighbour than to its last is that row, but for rounding.
constexpr double kSameRow = 1e-7;

Buffer<double> weights_from_distances(const Context& context, const Rows& rows,
                                      Table<const double> distances, Table<const Index> neighbors,
                                      double ridge) {
  const Size k = neighbors.columns;
  Buffer<double> all(neighbors.rows * k, 0.0);
  const Size grain = grain_for(k * k * (k + rows.row_cost()) / 8);
  parallel_for(context, neighbors.rows, grain, [&](Size begin, Size end, int) {
    Ruler ruler(rows, rows);
    const Size stride = round_up(k, 4);
    std::vector<double> gram(k * stride), squares(k);
    for (Size query = begin; query < end; ++query) {
      double* weights = &all[query * k];
      if (distances[query][0] <= kSameRow * distances[query][k - 1]) {
        weights[0] = 1;
        continue;
      }
      std::fill(gram.begin(), gram.end(), 0.0);
      double trace = 0;
      for (Size a = 0; a < k; ++a) {
        trace += squares[a] = distances[query][a] * distances[query][a];
        ruler.measure(neighbors[query][a], neighbors[query] + a + 1, k - a - 1,
                      &gram[a * stride + a] + 1);
      }
      vectorised([&] {
        // (a - q)·(b - q) = (|a - q|² + |b - q|² - |a - b|²) / 2
        const double scale = 0.5 / trace;
        for (Size a = 0; a < k; ++a) {
          double* row = &gram[a * stride];
          for (Size b = a; b < k; ++b) row[b] = (squares[a] + squares[b] - row[b]) * scale;
          row[a] += ridge;
          weights[a] = 1;
        }
        require(solve_definite(gram.data(), k, stride, weights),
                "the distances do not belong to these rows");
        const double total = std::accumulate(weights, weights + k, 0.0);
        for (Size a = 0; a < k; ++a) weights[a] /= total;
      });
    }
  });
  return all;
}

// With D the steps to the neighbours, (D D' + ridge I)^-1 1 is a multiple of
// 1 - D (D' D + ridge I)^-1 D' 1, by Woodbury's identity.
template <int kWidth>
Buffer<double> weights_of_narrow_rows(const Context& context, const Rows& rows, const Rows& queries,
                                      Table<const double> distances, Table<const Index> neighbors,
                                      double ridge) {
  using Vector = Eigen::Matrix<double, kWidth, 1>;
  using Square = Eigen::Matrix<double, kWidth, kWidth>;
  const Size k = neighbors.columns;
  Buffer<double> all(neighbors.rows * k, 0.0);
  parallel_for(context, neighbors.rows, grain_for(k * kWidth), [&](Size begin, Size end, int) {
    std::vector<Vector> steps(k);
    for (Size query = begin; query < end; ++query) {
      double* weights = &all[query * k];
      const double reach = distances[query][k - 1];
      if (distances[query][0] <= kSameRow * reach) {
        weights[0] = 1;
        continue;
      }
      Vector origin = Vector::Zero(), total = Vector::Zero();
      Square scatter = Square::Zero();
      queries.for_each_entry(query, [&](Size c, double value) { origin[c] = value; });
      for (Size a = 0; a < k; ++a) {
        steps[a].setZero();
        rows.for_each_entry(neighbors[query][a],
                            [&](Size c, double value) { steps[a][c] = value - origin[c]; });
      }
      for (Vector& step : steps) {
        total += step;
        scatter.noalias() += step * step.transpose();
      }
      scatter.diagonal().array() += ridge * scatter.trace();
      const Vector pull = scatter.llt().solve(total);
      const double scale = 1 / (k - total.dot(pull));
      for (Size a = 0; a < k; ++a) weights[a] = scale * (1 - steps[a].dot(pull));
    }
  });
  return all;
}

}  // namespace

Buffer<double> barycentric_weights(const Context& context, const Rows& rows, const Rows& queries,
                                   Table<const double> distances, Table<const Index> neighbors,
                                   double ridge) {
  if (rows.sparse() || queries.sparse() || rows.width > 8 || rows.width >= neighbors.columns)
    return weights_from_distances(context, rows, distances, neighbors, ridge);
  const auto solve = rows.width <= 4 ? weights_of_narrow_rows<4> : weights_of_narrow_rows<8>;
  return solve(context, rows, queries, distances, neighbors, ridge);
}

}  // namespace isofactor
