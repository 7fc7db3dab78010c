#include "isofactor/statistics/sinkhorn.hpp"

#include <cmath>

#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

// Together these keep every product a normal float. Subnormal ones are many times slower.
constexpr float kLeastExponent = -40, kLeastScale = 1e-15f;

// exp(x) as (1 + y + y²/2 + y³/6)^256 with y = x / 256, which has no branch and no table.
float exponential(float x) {
  const float y = x / 256;
  float value = 1 + y * (1 + y * (0.5f + y * (1.0f / 6)));
  for (int squaring = 0; squaring < 8; ++squaring) value *= value;
  return value;
}

float largest(const float* values, Size count) {
  Float8 tops = Float8{} + values[0];
  Size at = 0;
  for (; at + 8 <= count; at += 8) tops = load(values + at) > tops ? load(values + at) : tops;
  float top = values[0];
  for (int lane = 0; lane < 8; ++lane) top = std::max(top, tops[lane]);
  for (; at < count; ++at) top = std::max(top, values[at]);
  return top;
}

}  // namespace

Buffer<double> balance(const Context& context, Table<float> gains, double tolerance,
                       Size most_rounds) {
  const Size n = gains.rows, m = gains.columns;
  Buffer<float> scales(m, 1.0f), loads(m);
  vectorised([&] {
    for (Size row = 0; row < n; ++row) {
      float* own = gains[row];
      const float top = largest(own, m);
      for (Size node = 0; node < m; ++node) own[node] = std::max(own[node] - top, kLeastExponent);
      for (Size node = 0; node < m; ++node) own[node] = exponential(own[node]);
    }
    double excess = kInfinity;
    for (Size round = 0; round < most_rounds && excess > tolerance; ++round) {
      context.check();
      std::fill(loads.begin(), loads.end(), 0.0f);
      for (Size row = 0; row < n; ++row)
        add_scaled(loads.data(), 1 / dot<float>(gains[row], scales.data(), m), gains[row], m);
      excess = 0;
      for (Size node = 0; node < m; ++node) {
        excess += std::abs(loads[node] * scales[node] * m / n - 1) / m;
        scales[node] = 1 / loads[node];
      }
      const float top = largest(scales.data(), m);
      for (float& scale : scales) scale = std::max(scale / top, kLeastScale);
    }
    for (Size row = 0; row < n; ++row) {
      float* own = gains[row];
      const float share = 1 / dot<float>(own, scales.data(), m);
      for (Size node = 0; node < m; ++node) own[node] *= scales[node] * share;
    }
  });
  Buffer<double> added(m);
  for (Size node = 0; node < m; ++node) added[node] = std::log(scales[node]);
  return added;
}

}  // namespace isofactor
