#include "isofactor/local/surface.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <numeric>

#include "isofactor/support/blas.hpp"
#include "isofactor/support/errors.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

constexpr Size kPatch = 10;
// Directions with less of a patch's variance count as normal to it.
constexpr double kRidge = 0.02;
// A point half fits at this many times the misfit of the surface's own rows.
constexpr double kTolerance = 2.5;
constexpr double kWidestOverhang = 0.8;
constexpr double kDamping = 0.01;
// A step under this share of the surface's thickness is the last.
constexpr double kSettledStep = 0.2;

Rows view_of(Table<const double> table) { return {table.data, false, table.rows, table.columns}; }

double square(double value) { return value * value; }

double length_of(const double* vector, Size count) { return std::sqrt(dot(vector, vector, count)); }

double quantile(Buffer<double> values, double share) {
  const double place = share * (size_of(values) - 1);
  const auto below = values.begin() + Size(place);
  std::nth_element(values.begin(), below, values.end());
  const double above =
      below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
  return *below + (above - *below) * (place - Size(place));
}

// Turns a patch's spokes S into L^-1 S, where L L' = S S' + ridge I. Returns their scatter.
double whiten(Table<double> spokes) {
  const Size size = spokes.rows, width = spokes.columns;
  const double scatter = dot(spokes.data, spokes.data, size * width);
  double factor[kPatch][kPatch];
  for (Size a = 0; a < size; ++a) {
    for (Size b = 0; b <= a; ++b) {
      double entry = dot(spokes[a], spokes[b], width);
      for (Size c = 0; c < b; ++c) entry -= factor[a][c] * factor[b][c];
      // The diagonal holds reciprocals.
      factor[a][b] = b < a ? entry * factor[b][b]
                           : 1 / std::sqrt(entry + (scatter > 0 ? kRidge * scatter : 1));
    }
  }
  for (Size a = 0; a < size; ++a) {
    for (Size b = 0; b < a; ++b) add_scaled(spokes[a], -factor[a][b], spokes[b], width);
    for (Size c = 0; c < width; ++c) spokes[a][c] *= factor[a][a];
  }
  return scatter;
}

// The sum over the points of weight * T'(linear + cubic * T T') T.
Buffer<double> weighted_projectors(const Contact& contact, double linear, double cubic) {
  const FlatPatches& patches = contact.patches;
  const Size size = patches.near.k, width = patches.width, count = size_of(contact.weights);
  Buffer<double> mixed(patches.tangents.size(), 0.0), total(width * width);
  vectorised([&] {
    for (Size point = 0; point < count; ++point) {
      const Table<double> out{&mixed[point * size * width], size, width};
      const double weight = contact.weights[point];
      for (Size a = 0; a < size; ++a) {
        const double* own = patches.tangent(point, a);
        for (Size b = 0; b < a && cubic != 0; ++b) {
          const double share = weight * cubic * dot(own, patches.tangent(point, b), width);
          add_scaled(out[a], share, patches.tangent(point, b), width);
          add_scaled(out[b], share, own, width);
        }
        add_scaled(out[a], weight * (linear + cubic * dot(own, own, width)), own, width);
      }
    }
  });
  blas::gemm('N', 'T', width, width, count * size, 1.0, patches.tangents.data(), width,
             mixed.data(), width, 0.0, total.data(), width);
  return total;
}

struct Step {
  Eigen::VectorXd change;  // Of the position, and then the surface's stretch.
  double length;
};

// The residuals' derivative by the position is N, and N'N = I - T'(2 - T T') T. Stretching the
// surface, not the cloud, gives the cloud no reason to collapse.
Step gauss_newton(const Contact& contact, const Cloud& cloud, bool scales) {
  const FlatPatches& patches = contact.patches;
  const Size k = patches.width;
  Eigen::MatrixXd system = Eigen::MatrixXd::Identity(k + 1, k + 1);
  system.topLeftCorner(k, k) -=
      Eigen::Map<const Eigen::MatrixXd>(weighted_projectors(contact, 2, -1).data(), k, k);
  Eigen::VectorXd slope = Eigen::VectorXd::Zero(k + 1), sizes = Eigen::VectorXd::Ones(k + 1);
  system(k, k) = 0, sizes[k] = 1e-12;
  Buffer<double> pull(k), normal(k);
  vectorised([&] {
    for (Size point = 0; point < size_of(contact.weights); ++point) {
      const double weight = contact.weights[point], *residual = &contact.residuals[point * k];
      std::copy_n(residual, k, normal.begin());
      patches.keep_normal(point, normal.data());
      add_scaled(slope.data(), weight, normal.data(), k);
      if (!scales) continue;
      for (Size c = 0; c < k; ++c) pull[c] = patches.centre(point)[c] - cloud.position[c];
      sizes[k] += weight * dot(pull.data(), pull.data(), k);
      patches.keep_normal(point, pull.data());
      system(k, k) += weight * dot(pull.data(), pull.data(), k);
      slope[k] += weight * dot(residual, pull.data(), k);
      patches.keep_normal(point, pull.data());
      add_scaled(&system(0, k), weight, pull.data(), k);
    }
  });
  system.diagonal() += kDamping * sizes;
  const Eigen::VectorXd change = -system.selfadjointView<Eigen::Upper>().llt().solve(slope);
  return {change, std::sqrt(change.cwiseAbs2().dot(sizes))};
}

}  // namespace

FlatPatches::FlatPatches(const Context& context, Table<const double> rows,
                         std::optional<Table<const double>> queries)
    : width(rows.columns),
      near(queries ? nearest_neighbors(context, view_of(rows), view_of(*queries),
                                       std::min(kPatch, rows.rows))
                   : nearest_neighbors(context, view_of(rows), std::min(kPatch, rows.rows - 1))),
      centres(queries.value_or(rows).rows * width, 0.0),
      radii(queries.value_or(rows).rows),
      tangents(centres.size() * near.k) {
  vectorised([&] {
    for (Size point = 0; point < size_of(radii); ++point) {
      double* middle = &centres[point * width];
      const Table<double> spokes{&tangents[point * near.k * width], near.k, width};
      for (Size a = 0; a < near.k; ++a) add_scaled(middle, 1.0, rows[members(point)[a]], width);
      for (Size c = 0; c < width; ++c) middle[c] /= near.k;
      for (Size a = 0; a < near.k; ++a) {
        for (Size c = 0; c < width; ++c) spokes[a][c] = rows[members(point)[a]][c] - middle[c];
      }
      radii[point] = std::sqrt(whiten(spokes) / near.k);
    }
  });
}

void FlatPatches::keep_normal(Size point, double* vector) const {
  double along[kPatch];
  for (Size i = 0; i < near.k; ++i) along[i] = dot(tangent(point, i), vector, width);
  for (Size i = 0; i < near.k; ++i) add_scaled(vector, -along[i], tangent(point, i), width);
}

Buffer<double> Contact::alignment() const { return weighted_projectors(*this, 1, 0); }

Surface::Surface(const Context& context, Table<const double> rows)
    : rows_(rows),
      patches_(context, rows, std::nullopt),
      bulges_(rows.data, rows[rows.rows]),
      thickness_(rows.rows) {
  const Size k = rows.columns;
  const Eigen::Map<const Eigen::ArrayXd> all(rows.data, rows.rows * k);
  const double deviation = std::sqrt((all - all.mean()).square().mean());
  least_ = deviation > 0 ? 1e-4 * deviation : 1;
  Buffer<double> ratios(rows.rows), misfits(rows.rows), left(k);
  for (Size row = 0; row < rows.rows; ++row) {
    add_scaled(&bulges_[row * k], -1.0, patches_.centre(row), k);
    patches_.keep_normal(row, &bulges_[row * k]);
    thickness_[row] = length_of(&bulges_[row * k], k) + least_;
    ratios[row] = thickness_[row] / (patches_.radii[row] + least_);
  }
  for (Size row = 0; row < rows.rows; ++row) {
    std::copy_n(&bulges_[row * k], k, left.begin());
    const double tolerated = less_bulge(patches_.members(row), patches_.near.k, left.data());
    misfits[row] = (length_of(left.data(), k) + least_) / tolerated;
  }
  own_misfit = quantile(misfits, 0.5);
  roughness = quantile(ratios, 0.5);
  usual_thickness_ = quantile(thickness_, 0.5);
}

// Patches are chords: without the bulge, a shrunken cloud would fit better than a true one.
double Surface::less_bulge(const Index* members, Size count, double* normal) const {
  double thickness = 0;
  for (Size a = 0; a < count; ++a) {
    add_scaled(normal, -1.0 / count, &bulges_[members[a] * rows_.columns], rows_.columns);
    thickness += thickness_[members[a]];
  }
  return kTolerance * thickness / count;
}

Contact Surface::meet(const Context& context, const Cloud& cloud) const {
  const Size n = cloud.spokes.rows, k = rows_.columns;
  Buffer<double> values(n * k), along(k);
  const Table<const double> points{values.data(), n, k};
  for (Size point = 0; point < n; ++point) {
    for (Size c = 0; c < k; ++c)
      values[point * k + c] = cloud.position[c] + cloud.gain * cloud.spokes[point][c];
  }
  const double extent = cloud.gain * length_of(cloud.spokes.data, n * k);
  const double strictness = std::max(1.0, cloud.least_extent / (extent > 0 ? extent : 1));
  const Buffer<double> numbers(n, 0.0);
  const Buffer<char> flags(n, false);
  Contact contact{{context, rows_, points}, values, numbers, numbers, numbers, flags, flags};
  const FlatPatches& patches = contact.patches;

  Buffer<Index> nearest(n);
  for (Size point = 0; point < n; ++point) nearest[point] = patches.members(point)[0];
  Rows partners = view_of(rows_);
  partners.count = n, partners.selection = nearest.data();
  const Neighbors back = nearest_neighbors(context, view_of(points), partners, std::min(kPatch, n));
  vectorised([&] {
    for (Size point = 0; point < n; ++point) {
      double* residual = &contact.residuals[point * k];
      add_scaled(residual, -1.0, patches.centre(point), k);
      std::copy_n(residual, k, along.begin());
      patches.keep_normal(point, residual);
      add_scaled(along.data(), -1.0, residual, k);
      const double tolerated = less_bulge(patches.members(point), patches.near.k, residual);
      contact.misfits[point] = strictness * length_of(residual, k) / tolerated;
      contact.overhangs[point] = length_of(along.data(), k) / (patches.radii[point] + least_);
      contact.is_mutual[point] =
          std::count_if(&back.indices[point * back.k], &back.indices[point * back.k] + back.k,
                        [&](Index other) { return other == point; });
      const double reach = patches_.near.distances[(nearest[point] + 1) * patches_.near.k - 1];
      contact.is_near[point] = patches.near.distances[point * patches.near.k] <= reach + least_ &&
                               contact.overhangs[point] < kWidestOverhang;
    }
  });

  const double scale = std::max(2 * quantile(contact.misfits, 0.1), 1.0);
  for (Size point = 0; point < n; ++point) {
    contact.weights[point] = (contact.is_mutual[point] + 1e-9) /
                             square(1 + square(contact.misfits[point] / scale)) /
                             (1 + square(square(2 * contact.overhangs[point])));
  }
  const double total = std::accumulate(contact.weights.begin(), contact.weights.end(), 0.0);
  for (double& weight : contact.weights) weight /= total;
  return contact;
}

Contact Surface::slide(const Context& context, Cloud& cloud, Size steps, bool scales) const {
  const Size k = rows_.columns;
  require(size_of(cloud.position) == k && cloud.spokes.columns == k && cloud.spokes.rows >= 1,
          "the cloud must have points, and the width of the surface");
  Contact contact = meet(context, cloud);
  for (Size done = 0; done < steps; ++done) {
    const Step step = gauss_newton(contact, cloud, scales);
    const double gain = 1 / std::clamp(1 - step.change[k], 0.8, 1.25);
    add_scaled(cloud.position.data(), gain, step.change.data(), k);
    cloud.gain *= gain;
    contact = meet(context, cloud);
    if (step.length < kSettledStep * usual_thickness_) break;
  }
  return contact;
}

}  // namespace isofactor
