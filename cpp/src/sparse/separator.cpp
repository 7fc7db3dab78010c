#include "separator.hpp"

#include <array>
#include <cmath>

#include "graph_coordinates.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

constexpr int kPlanes = 16;
constexpr Size kMostSamples = 255;
constexpr int kMostPushes = 4;

// Normals of the planes to try, in the region's three principal axes.
constexpr float kNormals[kPlanes][3] = {{1, 0, 0},    {0, 1, 0},     {1, 1, 0},    {1, -1, 0},
                                        {1, .41f, 0}, {1, -.41f, 0}, {.41f, 1, 0}, {-.41f, 1, 0},
                                        {1, 0, .7f},  {1, 0, -.7f},  {0, 1, 1},    {0, 1, -1},
                                        {1, 1, 1},    {1, 1, -1},    {1, -1, 1},   {1, -1, -1}};

std::array<Float8, 3> principal_axes(const Float8* centred, Size count) {
  Float8 covariance[kGraphCoordinates] = {};
  for (Size s = 0; s < count; ++s) {
    for (Size r = 0; r < kGraphCoordinates; ++r) covariance[r] += centred[s][r] * centred[s];
  }
  std::array<Float8, 3> axes{};
  for (Float8& axis : axes) {
    Size top = 0;
    for (Size r = 1; r < kGraphCoordinates; ++r) {
      if (covariance[r][r] > covariance[top][top]) top = r;
    }
    axis[top] = 1;
    float variance = 0;
    for (int step = 0; step < 6; ++step) {
      Float8 next{};
      for (Size r = 0; r < kGraphCoordinates; ++r) next += axis[r] * covariance[r];
      variance = std::sqrt(sum(next * next));
      if (!(variance > 1e-12f)) break;
      axis = next / variance;
    }
    for (Size r = 0; r < kGraphCoordinates; ++r) covariance[r] -= variance * axis[r] * axis;
  }
  return axes;
}

}  // namespace

Cutter::Cutter(const Context& context, const CsrView& graph)
    : graph_(graph),
      coordinates_(graph_coordinates(context, graph)),
      sides_(graph.size),
      exposed_(graph.size),
      local_numbers_(graph.size, -1) {}

Cutter::Sizes Cutter::cut(const Context& context, Index* region, Size count, VertexCover& cover) {
  try_planes(context, region, count);
  std::vector<Index> separator = cut_at_best_plane(context, region, count);
  // Small separators weigh little in the factor, and do not repay more than one push.
  const int pushes = count > 512 ? kMostPushes : 1;
  for (int push = 0; push < pushes; ++push) {
    if (!push_separator(separator, push % 2 ? kLow : kHigh, cover) && push > 0) break;
  }
  const auto on = [&](Side side) { return [this, side](Index v) { return sides_[v] == side; }; };
  Index* high = std::stable_partition(region, region + count, on(kLow));
  Index* rest = std::stable_partition(high, region + count, on(kHigh));
  return {high - region, rest - high};
}

// Sets sides_ for sixteen planes through the middle of the region.
void Cutter::try_planes(const Context& context, const Index* region, Size count) {
  const Size samples = std::min(count, std::clamp<Size>(count / 8, 31, kMostSamples));
  const auto position = [&](Index vertex) {
    return load(&coordinates_[vertex * kGraphCoordinates]);
  };
  Float8 mean{};
  float normals[kGraphCoordinates][kPlanes], offsets[kPlanes] = {};
  vectorised([&] {
    Float8 sample[kMostSamples];
    for (Size s = 0; s < samples; ++s) mean += sample[s] = position(region[s * count / samples]);
    mean /= float(samples);
    for (Size s = 0; s < samples; ++s) sample[s] -= mean;
    const std::array<Float8, 3> axes = principal_axes(sample, samples);
    for (int plane = 0; plane < kPlanes; ++plane) {
      const float* mix = kNormals[plane];
      const Float8 normal = mix[0] * axes[0] + mix[1] * axes[1] + mix[2] * axes[2];
      for (Size r = 0; r < kGraphCoordinates; ++r) normals[r][plane] = normal[r];
      if (count <= 512) continue;  // The mean is middle enough.
      float heights[kMostSamples];
      for (Size s = 0; s < samples; ++s) heights[s] = sum(normal * sample[s]);
      std::nth_element(heights, heights + samples / 2, heights + samples);
      offsets[plane] = heights[samples / 2];
    }
  });
  parallel_for(context, count, 1 << 14, [&](Size begin, Size end, int) {
    vectorised([&] {
      for (Size at = begin; at < end; ++at) {
        const Float8 point = position(region[at]) - mean;
        Carried<Float8> heights[2] = {};
        for (Size r = 0; r < kGraphCoordinates; ++r) {
          for (int v = 0; v < 2; ++v) heights[v] += point[r] * carry(normals[r] + 8 * v);
        }
        const Mask<Float8> bits{1, 2, 4, 8, 16, 32, 64, 128};
        const auto flags = (is_less<Float8>(heights[0], load(offsets)) & bits) |
                           (is_less<Float8>(heights[1], load(offsets + 8)) & bits << 8);
        std::uint32_t below = 0;
        for (int lane = 0; lane < 8; ++lane) below |= flags[lane];
        // The last plane halves the list instead, so some cut is even whatever the coordinates.
        below = (below & 0x7FFF) | (2 * at < count) << 15;
        sides_[region[at]] = below | ~below << 16;
      }
    });
  });
}

// One pass over the edges scores all the planes. Returns the low side's border as the separator.
std::vector<Index> Cutter::cut_at_best_plane(const Context& context, const Index* region,
                                             Size count) {
  parallel_for(context, count, grain_for(graph_.row_length()), [&](Size begin, Size end, int) {
    for (Size at = begin; at < end; ++at) {
      const Index vertex = region[at];
      std::uint32_t seen = 0;
      const Size last = graph_.starts[vertex + 1];
      for (Size e = graph_.starts[vertex]; e < last; ++e) seen |= sides_[graph_.columns[e]];
      exposed_[vertex] = sides_[vertex] & (seen >> 16 | seen << 16);
    }
  });
  Index low[kPlanes] = {}, border[kPlanes] = {};
  vectorised([&] {
    for (Size at = 0; at < count; ++at) {
      const std::uint32_t side = sides_[region[at]], exposed = exposed_[region[at]];
      for (int plane = 0; plane < kPlanes; ++plane) {
        low[plane] += side >> plane & 1;
        border[plane] += (exposed | exposed >> 16) >> plane & 1;
      }
    }
  });
  const auto cost = [&](int plane) {
    const Size smaller = std::min<Size>(low[plane], count - low[plane]);
    return 5 * smaller < count ? kInfinity : (border[plane] + 1.0) / (smaller * (count - smaller));
  };
  int best = 0;
  for (int plane = 1; plane < kPlanes; ++plane) {
    if (cost(plane) < cost(best)) best = plane;
  }

  std::vector<Index> separator;
  for (Size at = 0; at < count; ++at) {
    const Index vertex = region[at];
    sides_[vertex] = sides_[vertex] >> best & (kLow | kHigh);
    if (exposed_[vertex] >> best & 1) {
      sides_[vertex] = kSeparator;
      separator.push_back(vertex);
    }
  }
  return separator;
}

// Any vertex cover of the edges between the separator and one side separates too (Ashcraft and
// Liu). Takes the smallest, and returns whether it is smaller.
bool Cutter::push_separator(std::vector<Index>& separator, Side into, VertexCover& cover) {
  std::vector<Index> border;
  cover.starts.assign(1, 0);
  cover.ends.clear();
  for (const Index vertex : separator) {
    const Size first = graph_.starts[vertex], last = graph_.starts[vertex + 1];
    Size found = cover.starts.back();
    if (size_of(cover.ends) < found + last - first) cover.ends.resize(2 * (found + last - first));
    for (Size e = first; e < last; ++e) {
      cover.ends[found] = graph_.columns[e];
      found += sides_[graph_.columns[e]] == into;
    }
    cover.starts.push_back(found);
  }
  for (Size e = 0; e < cover.starts.back(); ++e) {
    Index& number = local_numbers_[cover.ends[e]];
    if (number < 0) {
      number = size_of(border);
      border.push_back(cover.ends[e]);
    }
    cover.ends[e] = number;
  }
  for (const Index vertex : border) local_numbers_[vertex] = -1;
  if (cover.solve(size_of(border)) == size_of(separator)) return false;

  Size kept = 0;
  for (Size at = 0; at < size_of(separator); ++at) {
    if (cover.has_left(at)) {
      separator[kept++] = separator[at];
    } else {
      sides_[separator[at]] = into == kLow ? kHigh : kLow;
    }
  }
  separator.resize(kept);
  for (Size at = 0; at < size_of(border); ++at) {
    if (!cover.has_right(at)) continue;
    sides_[border[at]] = kSeparator;
    separator.push_back(border[at]);
  }
  return true;
}

}  // namespace isofactor
