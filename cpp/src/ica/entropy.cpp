#include "isofactor/ica/entropy.hpp"

#include <cmath>

#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

constexpr double kQuarterTurn = 1.5707963267948966;
constexpr Size kCoarseAngles = 32;
constexpr int kMostSweeps = 12;
constexpr double kSettledAngle = 4e-3;
// In nats. Two uniform signals have a contrast of 0.3, and two Gaussian ones of 0.
constexpr double kClearContrast = 0.15;

// The spacing estimate of entropy (Vasicek 1976): the mean log of the width that holds a fixed
// share of the samples. Quantiles come from a histogram, in linear time, in place of a sort. The
// bins are equal in y / (1 + |y|), so heavy tails fit and the bulk keeps its resolution.
class EntropyEstimator {
 public:
  explicit EntropyEstimator(Size length)
      : length_(length),
        bins_(std::clamp<Size>(length / 2, 256, 4096)),
        levels_(kOverlap * std::max<Size>(3, std::sqrt(std::min<Size>(length, 20000)))),
        places_(length),
        counts_(bins_ + 2),
        quantiles_(levels_) {}

  // The entropy of cosine * a + sine * b.
  double operator()(const double* a, const double* b, double cosine, double sine) {
    const float half = bins_ / 2.0f;
    vectorised([&] {
      for (Size i = 0; i < length_; ++i) {
        const float y = cosine * a[i] + sine * b[i];
        const float place = half + half * y / (1 + std::abs(y));
        places_[i] = place >= 0 && place <= 2 * half ? place : 0;
      }
    });
    // A sample is shared between two bins, which makes the estimate continuous in the angle.
    std::fill(counts_.begin(), counts_.end(), 0.0);
    for (const float place : places_) {
      const int bin = place;
      const double share = place - bin;
      counts_[bin] += 1 - share;
      counts_[bin + 1] += share;
    }

    double below = 0;
    const double per_level = double(length_) / levels_;
    for (Size level = 0, bin = 0; level < levels_; ++level) {
      const double target = (level + 0.5) * per_level;
      while (below + counts_[bin] < target) below += counts_[bin++];
      const double t = (bin - 0.5 + (target - below) / counts_[bin] - half) / (half + 1);
      quantiles_[level] = t / (1 - std::abs(t));
    }

    // Windows shrink at the ends, so that the tails count.
    double total = 0, product = 1;
    for (Size level = 0; level < levels_; ++level) {
      const Size low = std::max<Size>(level - kOverlap / 2, 0);
      const Size high = std::min(level + kOverlap / 2, levels_ - 1);
      product *= (quantiles_[high] - quantiles_[low]) * levels_ / (high - low);
      if (level % 16 == 15) total += std::log(std::exchange(product, 1));
    }
    return (total + std::log(product)) / levels_;
  }

  double pair(const double* a, const double* b, double angle) {
    const double cosine = std::cos(angle), sine = std::sin(angle);
    return (*this)(a, b, cosine, sine) + (*this)(a, b, -sine, cosine);
  }

 private:
  static constexpr Size kOverlap = 4;

  Size length_, bins_, levels_;
  std::vector<float> places_;
  std::vector<double> counts_, quantiles_;
};

Buffer<double> entropies(const Context& context, const double* a, const double* b, Size length,
                         double first, double step, Size count) {
  Buffer<double> values(count);
  parallel_for(context, count, grain_for(4 * length), [&](Size begin, Size end, int) {
    EntropyEstimator estimator(length);
    for (Size at = begin; at < end; ++at) values[at] = estimator.pair(a, b, first + at * step);
  });
  return values;
}

// The mean products of two signals' gradients.
struct Gradients {
  double aa, ab, bb;

  // The log of the product of their lengths after a turn, which is least where they are orthogonal.
  double cost(double angle) const {
    const double mean = (aa + bb) / 2,
                 swing = (aa - bb) / 2 * std::cos(2 * angle) + ab * std::sin(2 * angle);
    return std::log(std::max(1 - swing * swing / (mean * mean), 1e-12)) / 2;
  }
};

// A coarse search of the quarter turn, then two finer ones around the best so far.
double best_angle(const Context& context, const double* a, const double* b, Size length,
                  std::optional<Gradients> gradients) {
  double first = 0, step = kQuarterTurn / kCoarseAngles, angle = 0;
  for (int round = 0; round < 3; ++round) {
    Buffer<double> costs =
        entropies(context, a, b, length, first, step, round == 0 ? kCoarseAngles : 7);
    const auto [low, high] = std::minmax_element(costs.begin(), costs.end());
    if (round == 0 && *high - *low > kClearContrast) gradients.reset();
    for (Size at = 0; gradients && at < size_of(costs); ++at)
      costs[at] += gradients->cost(first + at * step);
    angle = first + step * (std::min_element(costs.begin(), costs.end()) - costs.begin());
    step /= 4;
    first = angle - 3 * step;
  }
  return angle > kQuarterTurn / 2 ? angle - kQuarterTurn : angle;
}

void turn(double* a, double* b, Size length, double angle) {
  const double cosine = std::cos(angle), sine = std::sin(angle);
  for (Size i = 0; i < length; ++i) {
    const double old = a[i];
    a[i] = cosine * old + sine * b[i];
    b[i] = cosine * b[i] - sine * old;
  }
}

}  // namespace

Buffer<double> entropy_by_angle(const Context& context, const double* a, const double* b,
                                Size length, Size count) {
  return entropies(context, a, b, length, 0, kQuarterTurn / count, count);
}

Buffer<double> least_entropy_rotation(const Context& context, Table<const double> sources,
                                      const double* gradients) {
  const Size d = sources.rows, length = sources.columns;
  std::vector<double> turned(sources.data, sources[d]);
  Buffer<double> rotation(d * d, 0.0);
  for (Size i = 0; i < d; ++i) rotation[i * d + i] = 1;

  const auto gradient_product = [&](Size i, Size j) {
    double total = 0;
    for (Size r = 0; r < d; ++r)
      total += rotation[i * d + r] * dot(gradients + r * d, &rotation[j * d], d);
    return total;
  };

  // A pair is searched again only if one of its signals has moved since.
  std::vector<Size> moved_at(d, 0), searched_at(d * d, -1);
  Size clock = 0;
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    for (Size i = 0; i < d; ++i) {
      for (Size j = i + 1; j < d; ++j) {
        if (searched_at[i * d + j] >= std::max(moved_at[i], moved_at[j])) continue;
        double *a = &turned[i * length], *b = &turned[j * length];
        std::optional<Gradients> pair;
        if (gradients)
          pair = {gradient_product(i, i), gradient_product(i, j), gradient_product(j, j)};
        const double angle = best_angle(context, a, b, length, pair);
        turn(a, b, length, angle);
        turn(&rotation[i * d], &rotation[j * d], d, angle);
        searched_at[i * d + j] = ++clock;
        if (std::abs(angle) > kSettledAngle * (1 + sweep)) moved_at[i] = moved_at[j] = clock;
      }
    }
  }
  return rotation;
}

}  // namespace isofactor
