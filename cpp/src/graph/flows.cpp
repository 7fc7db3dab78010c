#include "isofactor/graph/flows.hpp"

#include <cmath>
#include <numeric>

#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

constexpr double kPi = 3.141592653589793, kTurn = 2 * kPi;
constexpr Size kLanes = 8, kVectors = 4;
// A point's numbers for these are their real parts and then their imaginary ones.
constexpr Size kWavesAtOnce = kLanes * kVectors / 2;

double wrapped(double angle) { return angle - kTurn * std::floor((angle + kPi) / kTurn); }

}  // namespace

Edges::Edges(const CsrView& graph, Table<const Index> neighbors)
    : starts_(graph.starts, graph.starts + graph.size + 1),
      columns_(graph.columns, graph.columns + graph.entries()),
      order_(1, 0),
      parent_(graph.size, -1) {
  const auto lists = [&](Index point, Index other) {
    return std::count(neighbors[point], neighbors[point + 1], other) > 0;
  };
  for (Index tail = 0; tail < graph.size; ++tail) {
    for (Size e = starts_[tail]; e < starts_[tail + 1]; ++e) {
      const Index head = columns_[e];
      if (head <= tail) continue;
      if (lists(tail, head) && lists(head, tail)) mutual_.push_back(count());
      tails_.push_back(tail);
      heads_.push_back(head);
    }
  }
  parent_[0] = 0;
  for (Size at = 0; at < size_of(order_); ++at) {
    const Index point = order_[at];
    for (Size e = starts_[point]; e < starts_[point + 1]; ++e) {
      if (parent_[columns_[e]] >= 0) continue;
      parent_[columns_[e]] = point;
      order_.push_back(columns_[e]);
    }
  }
  require(size_of(order_) == graph.size, "the graph must be connected");
}

Buffer<double> Edges::flow_of(const double* angles) const {
  Buffer<double> flow(count());
  vectorised([&] {
    for (Size e = 0; e < count(); ++e) flow[e] = wrapped(angles[heads_[e]] - angles[tails_[e]]);
  });
  return flow;
}

bool Edges::winds(const double* angles) const {
  Buffer<double> unwrapped(points(), 0.0);
  for (const Index point : order_)
    unwrapped[point] = unwrapped[parent_[point]] + wrapped(angles[point] - angles[parent_[point]]);
  for (Size e = 0; e < count(); ++e) {
    if (std::abs(unwrapped[heads_[e]] - unwrapped[tails_[e]]) > kPi) return true;
  }
  return false;
}

std::pair<Buffer<double>, Buffer<double>> Edges::decompose(const Context& context,
                                                           const double* flow, double tolerance,
                                                           Size most_iterations) const {
  const Size n = points();
  Buffer<double> potential(n, 0.0), residual(n, 0.0), direction(n, 0.0), scaled(n), product(n);
  for (Size e = 0; e < count(); ++e) {
    residual[heads_[e]] += flow[e];
    residual[tails_[e]] -= flow[e];
  }
  const auto squared_residual = [&] { return dot(residual.data(), residual.data(), n); };
  const double enough = tolerance * tolerance * squared_residual();
  double previous = kInfinity;
  for (Size step = 0; step < most_iterations && squared_residual() > enough; ++step) {
    context.check();
    for (Size p = 0; p < n; ++p) scaled[p] = residual[p] / (degree(p) - 1);
    const double current = dot(residual.data(), scaled.data(), n), kept = current / previous;
    for (Size p = 0; p < n; ++p) direction[p] = scaled[p] + kept * direction[p];
    for (Size p = 0; p < n; ++p) {  // The graph's Laplacian.
      double even = 0, odd = 0;
      Size e = starts_[p];
      for (; e + 1 < starts_[p + 1]; e += 2) {
        even += direction[columns_[e]];
        odd += direction[columns_[e + 1]];
      }
      if (e < starts_[p + 1]) even += direction[columns_[e]];
      product[p] = degree(p) * direction[p] - (even + odd);
    }
    const double length = current / dot(direction.data(), product.data(), n);
    add_scaled(potential.data(), length, direction.data(), n);
    add_scaled(residual.data(), -length, product.data(), n);
    previous = current;
  }
  Buffer<double> left(count());
  for (Size e = 0; e < count(); ++e)
    left[e] = flow[e] - (potential[heads_[e]] - potential[tails_[e]]);
  return {std::move(potential), std::move(left)};
}

double Edges::concentration(const double* flow, Size one_in) const {
  if (mutual_.empty()) return 0;
  Buffer<double> energies;
  energies.reserve(mutual_.size());
  for (const Index e : mutual_) energies.push_back(flow[e] * flow[e]);
  const double total = std::accumulate(energies.begin(), energies.end(), 0.0);
  require(total < kInfinity, "the flow must be finite");
  const auto last = energies.begin() + std::min(size_of(energies) / one_in + 1, size_of(energies));
  std::nth_element(energies.begin(), last - 1, energies.end(), std::greater<>());
  return std::accumulate(energies.begin(), last, 0.0) / (total + 1e-300);
}

Buffer<Index> Edges::crossings(const double* angles, const double* flow, Size cuts) const {
  Buffer<Index> counts(cuts, 0);
  const double per_radian = cuts / kTurn;
  for (const Index e : mutual_) {
    const double start = wrapped(angles[flow[e] > 0 ? tails_[e] : heads_[e]]) + kPi;
    require(start >= -kPi && start <= 2 * kTurn, "the angles must be finite");
    const double end = (start + std::abs(flow[e])) * per_radian;
    const Size first = std::max(0.0, std::ceil(start * per_radian));
    for (Size cut = first; cut < end && cut < first + cuts; ++cut) ++counts[cut % cuts];
  }
  return counts;
}

Buffer<float> Edges::relaxed(const Context& context, Table<const double> real,
                             const double* imaginary, Size rounds) const {
  constexpr Size kWidth = 2 * kWavesAtOnce;
  const Size n = points(), waves = real.columns;
  const auto to_unit_modulus = [&](float* all) {
    for (float* own = all; own < all + n * kWidth; own += kWidth) {
      for (Size w = 0; w < kWavesAtOnce; ++w) {
        const float x = own[w], y = own[kWavesAtOnce + w];
        const float scale = 1 / (std::sqrt(x * x + y * y) + 1e-12f);
        own[w] = x * scale;
        own[kWavesAtOnce + w] = y * scale;
      }
    }
  };
  const auto average = [&](const float* from, float* to) {
    for (Size p = 0; p < n; ++p) {
      Carried<Float8> totals[kVectors] = {};
      for (Size e = starts_[p]; e < starts_[p + 1]; ++e) {
        for (Size v = 0; v < kVectors; ++v)
          totals[v] += carry(from + columns_[e] * kWidth + v * kLanes);
      }
      const float share = 1 / degree(p);
      for (Size v = 0; v < kVectors; ++v)
        store(to + p * kWidth + v * kLanes, Float8(totals[v]) * share);
    }
  };

  Buffer<float> result(2 * waves * n);
  parallel_for(context, waves, kWavesAtOnce, [&](Size first, Size last, int) {
    Buffer<float> block(n * kWidth, 0.0f), between(n * kWidth);
    for (Size p = 0; p < n; ++p) {
      for (Size w = first; w < last; ++w) {
        block[p * kWidth + w - first] = real[p][w];
        block[p * kWidth + kWavesAtOnce + w - first] = imaginary[p * waves + w];
      }
    }
    for (Size round = 0; round < rounds; ++round) {
      context.check();
      vectorised([&] {
        to_unit_modulus(block.data());
        average(block.data(), between.data());
        average(between.data(), block.data());
      });
    }
    for (Size w = first; w < last; ++w) {
      for (Size p = 0; p < n; ++p) {
        result[w * n + p] = block[p * kWidth + w - first];
        result[(waves + w) * n + p] = block[p * kWidth + kWavesAtOnce + w - first];
      }
    }
  });
  return result;
}

}  // namespace isofactor
