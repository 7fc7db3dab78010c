#include "projection.hpp"

#include <cmath>
#include <numeric>

#include "isofactor/support/blas.hpp"
#include "isofactor/support/centred.hpp"
#include "isofactor/support/random.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

constexpr Size kWidthStep = 8;
constexpr Size kNarrowestStripe = 512;
constexpr double kNegligibleVariance = 1e-5;

// One row from each of `samples` equal stretches, at a random place so that no period is hit.
Index sampled_row(Size at, Size samples, Size count, std::uint64_t stream) {
  const Size begin = at * count / samples, end = (at + 1) * count / samples;
  return begin + random_bits(stream, at) % (end - begin);
}

}  // namespace

Projection::Projection(const Context& context, const Rows& rows, Size most) : centre_(rows.width) {
  const Size columns = rows.width, samples = std::min(rows.count, 3 * most);
  std::vector<Index> chosen(samples);
  for (Size s = 0; s < samples; ++s) {
    chosen[s] = sampled_row(s, samples, rows.count, 1);
    rows.for_each_entry(chosen[s], [&](Size c, double value) { centre_[c] += value; });
  }
  for (double& value : centre_) value /= samples;

  // With the sample S and the eigenvectors u of S S', the principal directions are S'u.
  Buffer<double> sample(samples * columns);
  parallel_for(context, samples, grain_for(columns), [&](Size begin, Size end, int) {
    for (Size s = begin; s < end; ++s) {
      CentredRows{rows, centre_.data()}.read(chosen[s], 0, columns, &sample[s * columns]);
    }
  });
  const Size stripe = std::max(kNarrowestStripe, ceil_div(columns, 8)), area = samples * samples;
  Buffer<double> gram(ceil_div(columns, stripe) * area, 0.0);
  parallel_for(context, columns, stripe, [&](Size begin, Size end, int) {
    blas::syrk('T', samples, end - begin, 1, &sample[begin], columns, 0,
               &gram[begin / stripe * area], samples);
  });
  for (Size at = area; at < size_of(gram); at += area) add_scaled(&gram[0], 1.0, &gram[at], area);

  double total = 0;
  for (Size s = 0; s < samples; ++s) total += gram[s * samples + s];
  most = std::min({most, samples, columns});
  std::vector<double> variances(most), vectors(samples * most), weights;
  blas::eigenpairs(samples, gram.data(), samples, samples - most, most, variances.data(),
                   vectors.data());
  for (double rest = total; width_ < most && rest > kNegligibleVariance * total; ++width_) {
    const Size at = most - 1 - width_;
    rest -= variances[at];
    for (Size s = 0; s < samples; ++s) {
      weights.push_back(vectors[at * samples + s] / std::sqrt(variances[at]));
    }
  }
  if (width_ == 0) return;
  directions_.resize(width_ * columns);
  parallel_for(context, columns, stripe, [&](Size begin, Size end, int) {
    blas::gemm('N', 'N', end - begin, width_, samples, 1.0, &sample[begin], columns, weights.data(),
               samples, 0.0, &directions_[begin], columns);
  });

  // They are nearly orthonormal already, so one Cholesky step makes them so to rounding.
  std::vector<double> overlap(width_ * width_);
  blas::syrk('T', width_, columns, 1, directions_.data(), columns, 0, overlap.data(), width_);
  if (!blas::cholesky(width_, overlap.data(), width_)) width_ = 0;
  blas::solve_right_transposed(columns, width_, overlap.data(), width_, directions_.data(),
                               columns);
}

Projection::Result Projection::apply(const Context& context, const Rows& rows) const {
  Buffer<double> axes(rows.width * width_);
  for (Size axis = 0; axis < width_; ++axis) {
    for (Size c = 0; c < rows.width; ++c)
      axes[c * width_ + axis] = directions_[axis * rows.width + c];
  }
  auto [scores, squared_norms] =
      CentredRows{rows, centre_.data()}.times(context, {axes.data(), rows.width, width_});
  const double longest = std::sqrt(*std::max_element(squared_norms.begin(), squared_norms.end()));
  return {rows.count, width_, std::move(scores),
          (rows.width + 2) * kEpsilon * std::sqrt(width_) * longest};
}

void Projection::Result::keep_columns(Size kept) {
  for (Size row = 1; row < count && kept < width; ++row) {
    std::memmove(&values[row * kept], &values[row * width], kept * sizeof(double));
  }
  width = kept;
  values.resize(count * kept);
}

std::optional<Projection::Result> project_for_search(const Context& context, const Rows& rows,
                                                     Size k, Projection& projection) {
  if (projection.width() == 0) return std::nullopt;
  Projection::Result projected = projection.apply(context, rows);
  const Size width = projected.width, steps = ceil_div(width, kWidthStep);

  // For a few rows, count the candidates that each width would leave within the true reach.
  const Size probes = std::min<Size>(12, rows.count);
  std::vector<Size> survivors(probes * steps, 0);
  parallel_tasks(context, probes, [&](Size probe, int) {
    const Index origin = sampled_row(probe, probes, rows.count, 2);
    const auto gap = [&](Size row, Size step) {
      double total = 0;
      for (Size c = step * kWidthStep; c < std::min(width, (step + 1) * kWidthStep); ++c) {
        const double apart =
            projected.values[row * width + c] - projected.values[origin * width + c];
        total += apart * apart;
      }
      return total;
    };
    std::vector<Index> order(rows.count);
    std::iota(order.begin(), order.end(), 0);
    std::vector<double> distances(rows.count);
    const Rows projected_rows = projected.rows();
    Ruler(projected_rows, projected_rows).measure(origin, order.data(), rows.count, &distances[0]);
    const Size nearest = std::min(k + 1, rows.count);
    std::partial_sort(order.begin(), order.begin() + nearest, order.end(),
                      [&](Index a, Index b) { return distances[a] < distances[b]; });
    Ruler(rows, rows).measure(origin, order.data(), nearest, distances.data());
    const double reach = *std::max_element(distances.begin(), distances.begin() + nearest);
    for (Size row = 0; row < rows.count; ++row) {
      double bound = 0;
      for (Size step = 0; step < steps && (bound += gap(row, step)) <= reach; ++step) {
        ++survivors[probe * steps + step];
      }
    }
  });

  // A row meets about this many others in tiles, and an exact distance costs about ten of those.
  const double tile_partners = std::min<double>(rows.count / 2, 40 * k);
  const auto cost = [&](Size columns, double measured) {
    return tile_partners * columns + 10 * measured * rows.width;
  };
  double best_cost = cost(rows.width, k);
  Size best_width = 0;
  for (Size step = 0; step < steps; ++step) {
    double measured = 0;
    for (Size probe = 0; probe < probes; ++probe) measured += survivors[probe * steps + step];
    const Size columns = std::min(width, (step + 1) * kWidthStep);
    if (const double estimate = cost(columns, measured / probes); estimate < best_cost) {
      best_cost = estimate;
      best_width = columns;
    }
  }
  if (best_width == 0) return std::nullopt;
  projection.keep_columns(best_width);
  projected.keep_columns(best_width);
  return projected;
}

}  // namespace isofactor
