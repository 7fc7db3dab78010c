#include "isofactor/support/minimise.hpp"

#include <Eigen/Core>
#include <cmath>
#include <deque>

namespace isofactor {
namespace {

using Vector = Eigen::VectorXd;

constexpr Size kMemory = 10;
constexpr Size kMostTrials = 20;
// Wolfe's conditions: the share of the promised fall that a step must deliver, and the share of the
// slope that it may keep.
constexpr double kSufficientFall = 1e-3, kFlatEnough = 0.9;
constexpr double kGrowth = 4;

struct State {
  Vector point, gradient;
  double value;
};

struct Change {
  Vector point, gradient;
};

// The two-loop recursion: minus the gradient, times an inverse Hessian that fits the changes.
Vector direction_from(const Vector& gradient, const std::deque<Change>& changes) {
  if (changes.empty()) return -gradient.normalized();
  Vector direction = -gradient;
  double shares[kMemory];
  for (Size at = size_of(changes) - 1; at >= 0; --at) {
    const auto& [s, y] = changes[at];
    shares[at] = s.dot(direction) / s.dot(y);
    direction -= shares[at] * y;
  }
  const Change& latest = changes.back();
  direction *= latest.point.dot(latest.gradient) / latest.gradient.squaredNorm();
  for (Size at = 0; at < size_of(changes); ++at) {
    const auto& [s, y] = changes[at];
    direction += (shares[at] - y.dot(direction) / s.dot(y)) * s;
  }
  return direction;
}

struct Trial {
  double step, value, slope;
};

// The minimum of the cubic through both, kept away from the ends.
double between(const Trial& a, const Trial& b) {
  const double span = b.step - a.step;
  const double bend = a.slope + b.slope - 3 * (b.value - a.value) / span;
  const double root = std::copysign(std::sqrt(bend * bend - a.slope * b.slope), span);
  const double share = 1 - (b.slope + root - bend) / (b.slope - a.slope + 2 * root);
  return a.step + span * (std::isfinite(share) ? std::clamp(share, 0.02, 0.9) : 0.5);
}

// A point that meets the strong Wolfe conditions, or else the lowest that was seen.
State along(const Objective& objective, const State& start, const Vector& direction) {
  const double first_slope = start.gradient.dot(direction);
  Trial low{0, start.value, first_slope};
  std::optional<Trial> high;  // With `low`, it brackets a minimum.
  State best = start, tried = start;
  for (Size trial = 0; trial < kMostTrials && first_slope < 0; ++trial) {
    const double step = high ? between(low, *high) : trial == 0 ? 1 : kGrowth * low.step;
    tried.point = start.point + step * direction;
    tried.value = objective(tried.point.data(), tried.gradient.data());
    const Trial here{step, tried.value, tried.gradient.dot(direction)};
    if (!(here.value < std::min(low.value, start.value + kSufficientFall * step * first_slope))) {
      high = here;
      continue;
    }
    best = tried;
    if (std::abs(here.slope) <= -kFlatEnough * first_slope) break;
    if (here.slope * (step - low.step) > 0) high = low;
    low = here;
  }
  return best;
}

}  // namespace

double minimise(const Context& context, const Objective& objective, Buffer<double>& point,
                double tolerance, Size most_iterations) {
  Eigen::Map<Vector> result(point.data(), size_of(point));
  State state{result, Vector(result.size()), 0};
  state.value = objective(state.point.data(), state.gradient.data());
  std::deque<Change> changes;
  for (Size iteration = 0; iteration < most_iterations; ++iteration) {
    context.check();
    const State last =
        std::exchange(state, along(objective, state, direction_from(state.gradient, changes)));
    if (!(last.value - state.value > tolerance * std::max(std::abs(last.value), 1.0))) break;
    Change change{state.point - last.point, state.gradient - last.gradient};
    if (change.point.dot(change.gradient) <= kEpsilon * change.gradient.squaredNorm()) continue;
    if (size_of(changes) == kMemory) changes.pop_front();
    changes.push_back(std::move(change));
  }
  result = state.point;
  return state.value;
}

}  // namespace isofactor
