#include "isofactor/sparse/dissection.hpp"

#include <numeric>

#include "separator.hpp"

namespace isofactor {
namespace {

constexpr Size kLargestLeaf = 40;
// Pushing a separator can leave a side with nearly everything; this bounds the recursion.
constexpr Size kMostLevels = 96;

// The nodes of one level go to separate threads if there are enough of them to go round; otherwise
// they go one by one, and share the threads within.
void visit_level(const Context& context, Size first, Size last, const Dissection::Visit& visit) {
  if (last - first < context.threads()) {
    for (Size node = first; node < last; ++node) visit(node, context, 0);
    return;
  }
  const Context alone = context.limited_to(1);
  parallel_tasks(context, last - first,
                 [&](Size at, int worker) { visit(first + at, alone, worker); });
}

// The first level with enough subtrees to keep all the threads busy.
Size subtree_level(const Dissection& tree, const Context& context) {
  Size level = 0;
  while (level + 2 < size_of(tree.level_starts) && context.threads() > 1 &&
         tree.level_starts[level + 1] - tree.level_starts[level] < 4 * context.threads()) {
    ++level;
  }
  return level;
}

void visit_subtrees(const Dissection& tree, const Context& context, Size level, bool children_first,
                    const Dissection::Visit& visit) {
  const Dissection::Visit descend = [&](Size node, const Context& local, int worker) {
    if (tree.nodes[node].end - tree.nodes[node].first > 256) local.check();
    if (!children_first) visit(node, local, worker);
    if (const Size child = tree.nodes[node].child; child >= 0) {
      descend(child, local, worker);
      descend(child + 1, local, worker);
    }
    if (children_first) visit(node, local, worker);
  };
  visit_level(context, tree.level_starts[level], tree.level_starts[level + 1], descend);
}

}  // namespace

void Dissection::visit_children_first(const Context& context, const Visit& visit) const {
  Size level = subtree_level(*this, context);
  visit_subtrees(*this, context, level, true, visit);
  for (; level > 0; --level)
    visit_level(context, level_starts[level - 1], level_starts[level], visit);
}

void Dissection::visit_parents_first(const Context& context, const Visit& visit) const {
  const Size last = subtree_level(*this, context);
  for (Size level = 0; level < last; ++level) {
    visit_level(context, level_starts[level], level_starts[level + 1], visit);
  }
  visit_subtrees(*this, context, last, false, visit);
}

Dissection dissect(const Context& context, const CsrView& graph) {
  Dissection tree{Buffer<Index>(graph.size), {{0, 0, static_cast<Index>(graph.size)}}, {0}};
  std::iota(tree.order.begin(), tree.order.end(), 0);
  Cutter cutter(context, graph);
  PerWorker<VertexCover> covers(context);
  std::vector<Index> middles;
  while (tree.level_starts.back() < size_of(tree.nodes)) {
    const Size first = tree.level_starts.back(), last = size_of(tree.nodes);
    tree.level_starts.push_back(last);
    if (size_of(tree.level_starts) > kMostLevels) break;
    middles.assign(last - first, -1);
    visit_level(context, first, last, [&](Size number, const Context& local, int worker) {
      Dissection::Node& node = tree.nodes[number];
      if (node.pivots() <= kLargestLeaf) return;
      const auto sizes =
          cutter.cut(local, &tree.order[node.first], node.pivots(), covers.get(worker));
      // With one side empty the region is close to a clique, and stays one dense block.
      if (std::min(sizes.low, sizes.high) == 0 && node.pivots() <= 8 * kLargestLeaf) return;
      middles[number - first] = node.first + sizes.low;
      node.begin = node.first + sizes.low + sizes.high;
    });
    for (Size number = first; number < last; ++number) {
      const Index middle = middles[number - first];
      if (middle < 0) continue;
      const Dissection::Node node = tree.nodes[number];
      tree.nodes[number].child = size_of(tree.nodes);
      tree.nodes.push_back({node.first, node.first, middle});
      tree.nodes.push_back({middle, middle, node.begin});
    }
  }
  return tree;
}

}  // namespace isofactor
