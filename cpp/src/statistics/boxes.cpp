// The points are ranks, so each coordinate is spread evenly, and a slab along the first holds few
// enough of them to scan. It grows by blocks from the query, until it is wider than the cube.

#include "isofactor/statistics/boxes.hpp"

#include <cmath>

#include "isofactor/support/errors.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

constexpr Size kBlock = 32;
constexpr double kFar = 1e9;

class Slabs {
 public:
  Slabs(Table<const double> points, const double* periods)
      : d_(points.columns), blocks_(ceil_div(points.rows, kBlock)), block_of_(points.rows) {
    std::vector<std::pair<double, Index>> order(points.rows);
    for (Index p = 0; p < points.rows; ++p) order[p] = {points[p][0], p};
    std::sort(order.begin(), order.end());
    values_.assign(blocks_ * d_ * kBlock, kFar);
    for (Size at = 0; at < points.rows; ++at) {
      const Size block = block_of_[order[at].second] = at / kBlock;
      for (Size f = 0; f < d_; ++f)
        values_[(block * d_ + f) * kBlock + at % kBlock] = points[order[at].second][f];
    }
    for (Size f = 0; f < d_; ++f) periods_.push_back(periods[f] != 0 ? 1 : 4 * kFar);
  }

  // `nearest` ends with the least distances to the point, ascending. The first is to itself.
  void search(Size point, const double* query, std::vector<double>& nearest) const {
    std::fill(nearest.begin(), nearest.end(), kInfinity);
    const Size own = block_of_[point];
    const bool wraps = periods_[0] == 1;
    scan(own, query, nearest);
    bool rises = true, falls = true;
    for (Size offset = 1, left = blocks_ - 1; left > 0 && (rises || falls); ++offset) {
      if (rises && (rises = wraps || own + offset < blocks_)) {
        rises = scan((own + offset) % blocks_, query, nearest);
        --left;
      }
      if (left > 0 && falls && (falls = wraps || offset <= own)) {
        falls = scan((own - offset + blocks_) % blocks_, query, nearest);
        --left;
      }
    }
  }

 private:
  // Whether some of the block lies within the slab.
  bool scan(Size block, const double* query, std::vector<double>& nearest) const {
    const double* values = &values_[block * d_ * kBlock];
    const auto gaps = [&](Size f, Size at) {
      const Double4 step = load(values + f * kBlock + at) - query[f];
      const Double4 size = step < 0 ? -step : step, over = size - periods_[f];
      const Double4 around = over < 0 ? -over : over;
      return around < size ? around : size;
    };
    double distances[kBlock];
    Double4 along = Double4{} + kFar, closest = along;
    for (Size at = 0; at < kBlock; at += 4) {
      Double4 widest = gaps(0, at);
      along = widest < along ? widest : along;
      for (Size f = 1; f < d_; ++f) {
        const Double4 gap = gaps(f, at);
        widest = gap > widest ? gap : widest;
      }
      closest = widest < closest ? widest : closest;
      store(distances + at, widest);
    }
    const auto least = [](Double4 v) { return std::min({v[0], v[1], v[2], v[3]}); };
    if (least(closest) < nearest.back()) {
      for (const double distance : distances) {
        if (distance >= nearest.back()) continue;
        Size at = size_of(nearest) - 1;
        for (; at > 0 && nearest[at - 1] > distance; --at) nearest[at] = nearest[at - 1];
        nearest[at] = distance;
      }
    }
    return least(along) < nearest.back();
  }

  Size d_, blocks_;
  Buffer<Index> block_of_;
  Buffer<double> values_;  // Block by coordinate by slot. Empty slots are far from everything.
  Buffer<double> periods_;
};

}  // namespace

Buffer<double> box_reaches(const Context& context, Table<const double> points,
                           const double* periods, Size stride, Size rank) {
  require(std::all_of(points.data, points[points.rows], [](double x) { return x >= 0 && x <= 1; }),
          "the points must lie in the unit cube");
  const Slabs slabs(points, periods);
  Buffer<double> reaches(ceil_div(points.rows, stride));
  parallel_for(context, size_of(reaches), 256, [&](Size begin, Size end, int) {
    std::vector<double> nearest(rank + 1);
    vectorised([&] {
      for (Size at = begin; at < end; ++at) {
        slabs.search(at * stride, points[at * stride], nearest);
        reaches[at] = nearest.back();
      }
    });
  });
  return reaches;
}

}  // namespace isofactor
