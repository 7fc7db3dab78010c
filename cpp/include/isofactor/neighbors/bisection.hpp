#pragma once

#include <numeric>

#include "isofactor/support/parallel.hpp"

namespace isofactor {

// A balanced binary tree of rows, made by splitting at medians. Nodes are numbered as in a heap:
// the root is 1, and node v has children 2v and 2v + 1.
class Bisection {
 public:
  struct Keyed {
    double key;
    Index row;
  };

  // Halves the rows while each half keeps at least `smallest_leaf`. fill_keys(node, rows, count)
  // sets the key that a node's rows are split by, and on_split(node, key) hears the median.
  template <class FillKeys, class OnSplit>
  Bisection(const Context& context, Size count, Size smallest_leaf, const FillKeys& fill_keys,
            const OnSplit& on_split)
      : order(count), depth_(depth_for(count, smallest_leaf)) {
    Buffer<Keyed> keyed(count);
    for (Size row = 0; row < count; ++row) keyed[row].row = row;
    for (int level = 0; level < depth_; ++level) {
      const Size nodes = Size{1} << level;
      parallel_for(context, nodes, nodes * 2048 / count, [&](Size first, Size last, int) {
        for (Size at = first; at < last; ++at) {
          Keyed* begin = keyed.data() + boundary(level, at);
          Keyed* middle = keyed.data() + boundary(level + 1, 2 * at + 1);
          Keyed* end = keyed.data() + boundary(level, at + 1);
          fill_keys(nodes + at, begin, end - begin);
          std::nth_element(begin, middle, end,
                           [](const Keyed& a, const Keyed& b) { return a.key < b.key; });
          on_split(nodes + at, middle->key);
        }
      });
    }
    for (Size at = 0; at < count; ++at) order[at] = keyed[at].row;
  }

  static int depth_for(Size count, Size smallest_leaf) {
    int depth = 0;
    while (count >> (depth + 1) >= smallest_leaf) ++depth;
    return depth;
  }

  Size leaves() const { return Size{1} << depth_; }
  // Leaf l holds order[leaf_start(l)] up to order[leaf_start(l + 1)].
  Size leaf_start(Size leaf) const { return boundary(depth_, leaf); }

  Buffer<Index> order;

 private:
  Size boundary(int level, Size at) const { return at * size_of(order) >> level; }

  int depth_;
};

}  // namespace isofactor
