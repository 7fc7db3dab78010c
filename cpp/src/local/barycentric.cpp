#include "isofactor/local/barycentric.hpp"

#include <Eigen/Cholesky>

#include "isofactor/support/errors.hpp"

namespace isofactor {

// A query this much nearer to its first neighbour than to its last is that row, but for rounding.
constexpr double kSameRow = 1e-7;

Buffer<double> barycentric_weights(const Context& context, const Rows& rows,
                                   Table<const double> distances, Table<const Index> neighbors,
                                   double ridge) {
  const Size k = neighbors.columns;
  Buffer<double> all(neighbors.rows * k, 0.0);
  const Size grain = grain_for(k * k * (k + rows.row_cost()) / 8);
  parallel_for(context, neighbors.rows, grain, [&](Size begin, Size end, int) {
    Ruler ruler(rows, rows);
    Eigen::MatrixXd gram(k, k);
    Eigen::LLT<Eigen::MatrixXd> factor(k);
    for (Size query = begin; query < end; ++query) {
      Eigen::Map<Eigen::VectorXd> weights(&all[query * k], k);
      const Eigen::Map<const Eigen::VectorXd> reach(distances[query], k);
      if (reach[0] <= kSameRow * reach[k - 1]) {
        weights[0] = 1;
        continue;
      }
      // (a - q)·(b - q) = (|a - q|² + |b - q|² - |a - b|²) / 2
      const double trace = reach.squaredNorm();
      for (Size a = 0; a < k; ++a) {
        gram(a, a) = 0;
        ruler.measure(neighbors[query][a], neighbors[query] + a + 1, k - a - 1, &gram(a, a) + 1);
        for (Size b = a; b < k; ++b) {
          gram(b, a) = (reach[a] * reach[a] + reach[b] * reach[b] - gram(b, a)) / (2 * trace);
        }
        gram(a, a) += ridge;
      }
      require(factor.compute(gram).info() == Eigen::Success,
              "the distances do not belong to these rows");
      weights = factor.solve(Eigen::VectorXd::Ones(k));
      weights /= weights.sum();
    }
  });
  return all;
}

}  // namespace isofactor
