#include <array>

#include "isofactor/neighbors/bisection.hpp"
#include "isofactor/support/ranking.hpp"
#include "isofactor/support/simd.hpp"
#include "search.hpp"

namespace isofactor {
namespace {

constexpr Size kSmallestLeaf = 12;
constexpr Size kLeafCapacity = 2 * kSmallestLeaf;
constexpr Size kMostColumns = 8;
using Point = std::array<double, kMostColumns>;

class KdTree {
 public:
  KdTree(const Context& context, const Rows& rows)
      : width_(rows.width),
        splits_(Size{1} << Bisection::depth_for(rows.count, kSmallestLeaf)),
        tree_(
            context, rows.count, kSmallestLeaf,
            [&](Size node, Bisection::Keyed* keyed, Size count) {
              split_widest_axis(rows, splits_[node], keyed, count);
            },
            [&](Size node, double median) { splits_[node].at = median; }),
        coordinates_(tree_.leaves() * width_ * kLeafCapacity, 0.0) {
    parallel_for(context, tree_.leaves(), 256, [&](Size first, Size last, int) {
      for (Size leaf = first; leaf < last; ++leaf) {
        const Size begin = tree_.leaf_start(leaf);
        double* block = &coordinates_[leaf * width_ * kLeafCapacity];
        for (Size at = begin; at < tree_.leaf_start(leaf + 1); ++at) {
          rows.for_each_entry(tree_.order[at], [&](Size axis, double value) {
            block[axis * kLeafCapacity + at - begin] = value;
          });
        }
      }
    });
  }

  Size leaves() const { return tree_.leaves(); }

  void find(Search& search, Size query) const {
    Point point, gaps{};
    search.queries.read(query, point.data());
    descend(search, query, point, gaps, 1, 0);
  }

  // In the tree's own order, successive queries touch the same leaves.
  void find_for_leaf(Search& search, Size leaf) const {
    const double* block = &coordinates_[leaf * width_ * kLeafCapacity];
    const Size begin = tree_.leaf_start(leaf), end = tree_.leaf_start(leaf + 1);
    for (Size at = begin; at < end; ++at) {
      if (at + 3 < size_of(tree_.order)) search.prefetch(tree_.order[at + 3]);
      Point point, gaps{};
      for (Size axis = 0; axis < width_; ++axis)
        point[axis] = block[axis * kLeafCapacity + at - begin];
      descend(search, tree_.order[at], point, gaps, 1, 0);
    }
  }

 private:
  struct Split {
    Size axis;
    double at;
  };

  static void split_widest_axis(const Rows& rows, Split& split, Bisection::Keyed* keyed,
                                Size count) {
    Point low, high;
    low.fill(kInfinity);
    high.fill(-kInfinity);
    for (Size at = 0; at < count; at += 1 + count / 64) {
      rows.for_each_entry(keyed[at].row, [&](Size axis, double value) {
        low[axis] = std::min(low[axis], value);
        high[axis] = std::max(high[axis], value);
      });
    }
    split.axis = 0;
    for (Size axis = 1; axis < rows.width; ++axis) {
      if (high[axis] - low[axis] > high[split.axis] - low[split.axis]) split.axis = axis;
    }
    rows.with_values([&](const auto* values) {
      for (Size at = 0; at < count; ++at) {
        if (at + 16 < count) rows.prefetch(keyed[at + 16].row);
        keyed[at].key = values[rows.stored(keyed[at].row) * rows.width + split.axis];
      }
    });
  }

  // `gaps` holds the squared distance from the point to the node's cell along each axis, and
  // `bound` is their sum.
  void descend(Search& search, Size query, const Point& point, Point& gaps, Size node,
               double bound) const {
    if (node >= tree_.leaves())
      return vectorised([&] { scan(search, query, point, node - tree_.leaves()); });
    const Split& split = splits_[node];
    const double side = point[split.axis] - split.at;
    const Size near = 2 * node + (side >= 0);
    descend(search, query, point, gaps, near, bound);

    const double old_gap = gaps[split.axis];
    bound += side * side - old_gap;
    // The margin keeps rounding from hiding a tie.
    if (bound * (1 - 1e-12) > search.squared_reach(query)) return;
    gaps[split.axis] = side * side;
    descend(search, query, point, gaps, near ^ 1, bound);
    gaps[split.axis] = old_gap;
  }

  void scan(Search& search, Size query, const Point& point, Size leaf) const {
    const double* block = &coordinates_[leaf * width_ * kLeafCapacity];
    const Size begin = tree_.leaf_start(leaf), count = tree_.leaf_start(leaf + 1) - begin;
    Carried<Double4> sums[kLeafCapacity / 4] = {};
    for (Size axis = 0; axis < width_; ++axis) {
      for (Size v = 0; v < kLeafCapacity / 4; ++v) {
        const Carried<Double4> step = carry(block + axis * kLeafCapacity + 4 * v) - point[axis];
        sums[v] += step * step;
      }
    }
    const double reach = search.squared_reach(query);
    double distances[kLeafCapacity];
    const Carried<Double4> reaches = Carried<Double4>{} + reach;
    Mask<Double4> flags{};
    for (Size v = 0; v < kLeafCapacity / 4; ++v) {
      store(distances + 4 * v, sums[v]);
      flags |= is_at_most<Double4>(sums[v], reaches) & Mask<Double4>{1, 2, 4, 8} << 4 * v;
    }
    const auto offer = [&](Size at) {
      const Index row = tree_.order[begin + at];
      if (!search.same_rows || row != query) search.offer(query, distances[at], row);
    };
    if (reach == kInfinity) {  // Rows that come in order enter the list without moving the others.
      Index order[kLeafCapacity];
      order_roughly(count, [&](Size at) { return distances[at]; }, order);
      for (Size at = 0; at < count; ++at) offer(order[at]);
      return;
    }
    std::uint32_t close = (flags[0] | flags[1] | flags[2] | flags[3]) & ((1 << count) - 1);
    for (; close; close &= close - 1) offer(__builtin_ctz(close));
  }

  Size width_;
  std::vector<Split> splits_;
  Bisection tree_;
  Buffer<double> coordinates_;  // Leaf by axis by slot.
};

}  // namespace

void search_kd_tree(const Context& context, Search& search) {
  const KdTree tree(context, search.reference);
  if (search.same_rows) {
    return parallel_for(context, tree.leaves(), 16, [&](Size begin, Size end, int) {
      for (Size leaf = begin; leaf < end; ++leaf) tree.find_for_leaf(search, leaf);
    });
  }
  parallel_for(context, search.queries.count, 256, [&](Size begin, Size end, int) {
    for (Size query = begin; query < end; ++query) {
      if (query + 2 < end) search.queries.prefetch(query + 2);
      tree.find(search, query);
    }
  });
}

}  // namespace isofactor
