// Classical scaling places the landmarks: their coordinates are the top eigenvectors v of the
// doubly centred squared distances, times sqrt(λ). Any point with squared distances s to the
// landmarks then lies at -(s - mean s)' v / (2 sqrt(λ)).

#include "isofactor/embed/landmarks.hpp"

#include <cmath>

#include "isofactor/eigen/top_eigenpairs.hpp"
#include "isofactor/graph/shortest_paths.hpp"
#include "isofactor/support/blas.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

// Of the top eigenvalue. Path lengths need not be Euclidean, so later ones can even be negative.
constexpr double kLeastShare = 1e-12;
constexpr Size kPointsInCache = 128;

struct Scaling {
  Buffer<double> means;    // Of each landmark's squared distances to the others.
  Buffer<double> weights;  // Landmark by axis.
};

Scaling scale_landmarks(Table<const float> paths, const Index* landmarks, Size axes, double unit) {
  const Size count = paths.rows;
  Scaling scaling{Buffer<double>(count, 0.0), Buffer<double>(count * axes)};
  TopEigenpairs solver(count, axes);
  const Table<double> gram{solver.matrix(), count, solver.stride()};
  double mean = 0;
  for (Size a = 0; a < count; ++a) {
    for (Size b = 0; b < count; ++b) {
      const float length = paths[a][landmarks[b]];
      scaling.means[a] += gram[a][b] = length * length;
    }
    mean += (scaling.means[a] /= count) / count;
  }
  require(mean > 0 && mean < kInfinity, "the landmarks must be apart, and joined by paths");
  for (Size a = 0; a < count; ++a) {
    for (Size b = 0; b <= a; ++b)
      gram[a][b] = gram[b][a] = (scaling.means[a] + scaling.means[b] - mean - gram[a][b]) / 2;
  }
  solver.solve();
  for (Size axis = 0; axis < axes; ++axis) {
    const double* vector = solver.vector(axis);
    // The sign is fixed, so that it does not depend on the solver that found it.
    const auto [least, greatest] = std::minmax_element(vector, vector + count);
    const double scale = std::copysign(unit / 2, -(*least + *greatest)) /
                         std::sqrt(std::max(solver.value(axis), kLeastShare * solver.value(0)));
    for (Size a = 0; a < count; ++a) scaling.weights[a * axes + axis] = scale * vector[a];
  }
  return scaling;
}

}  // namespace

Buffer<double> landmark_coordinates(const Context& context, const CsrView& graph,
                                    const Index* landmarks, Size count, Size axes, double unit) {
  require(axes >= 1 && axes <= count, "there must be a landmark for each axis");
  const Buffer<float> lengths = shortest_paths(context, graph, landmarks, count, unit);
  const Table<const float> paths{lengths.data(), count, graph.size};
  const Scaling scaling = scale_landmarks(paths, landmarks, axes, unit);

  Buffer<double> coordinates(graph.size * axes);
  PerWorker<Buffer<double>> tiles(context);
  parallel_for(context, graph.size, kPointsInCache, [&](Size begin, Size end, int worker) {
    double* tile = tiles.get(worker, count * kPointsInCache).data();
    const Size points = end - begin;
    vectorised([&] {
      for (Size a = 0; a < count; ++a) {
        const float* from = paths[a] + begin;
        const double mean = scaling.means[a];
        for (Size p = 0; p < points; ++p) tile[a * points + p] = from[p] * from[p] - mean;
      }
    });
    blas::gemm('N', 'T', axes, points, count, 1.0, scaling.weights.data(), axes, tile, points, 0.0,
               &coordinates[begin * axes], axes);
  });
  return coordinates;
}

}  // namespace isofactor
