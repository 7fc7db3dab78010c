#include "isofactor/time/step_metric.hpp"

#include <Eigen/Eigenvalues>

namespace isofactor {
namespace {

// The floor, as shares of the weakest axis that is a factor's, and of the strongest.
constexpr double kFloor = 0.5, kLeastShare = 1e-6;

using Matrix = Eigen::Map<Eigen::MatrixXd>;
using ConstMatrix = Eigen::Map<const Eigen::MatrixXd>;
using ConstVector = Eigen::Map<const Eigen::VectorXd>;

}  // namespace

Buffer<double> step_distances(const Context& context, Table<const double> points,
                              Table<const double> steps, Table<const Index> lists, Size pooled,
                              Size dimension) {
  const Size n = points.rows, width = points.columns, each = steps.columns / width;
  // Where nothing moves, the mean step stands in, so that no distance is infinite.
  const double usual = ConstVector(steps.data, n * steps.columns).squaredNorm() / (n * each);
  Buffer<double> whitenings(n * width * width);
  parallel_for(
      context, n, grain_for(pooled * each * width * width), [&](Size begin, Size end, int) {
        Eigen::MatrixXd nearby(width, pooled * each);
        Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(width);
        for (Size point = begin; point < end; ++point) {
          for (Size a = 0; a < pooled; ++a) {
            nearby.middleCols(a * each, each) = ConstMatrix(steps[lists[point][a]], width, each);
          }
          solver.compute(nearby.lazyProduct(nearby.transpose()) / nearby.cols());
          const Eigen::VectorXd& variances = solver.eigenvalues();
          const double floor = std::max({kFloor * variances[width - dimension], kLeastShare * usual,
                                         kLeastShare * variances[width - 1], 1e-300});
          Matrix(&whitenings[point * width * width], width, width) =
              solver.eigenvectors() *
              variances.cwiseMax(floor).cwiseSqrt().cwiseInverse().asDiagonal();
        }
      });

  Buffer<double> distances(n * lists.columns);
  parallel_for(context, n, grain_for(lists.columns * width * width),
               [&](Size begin, Size end, int) {
                 Eigen::VectorXd offset(width);
                 const auto squared_at = [&](Size point) {
                   const ConstMatrix whitening(&whitenings[point * width * width], width, width);
                   return whitening.transpose().lazyProduct(offset).squaredNorm();
                 };
                 for (Size point = begin; point < end; ++point) {
                   for (Size a = 0; a < lists.columns; ++a) {
                     const Index other = lists[point][a];
                     offset = ConstVector(points[other], width) - ConstVector(points[point], width);
                     distances[point * lists.columns + a] =
                         std::sqrt((squared_at(point) + squared_at(other)) / 2);
                   }
                 }
               });
  return distances;
}

}  // namespace isofactor
