#include "isofactor/sparse/cholesky.hpp"
#include "isofactor/support/ranking.hpp"

namespace isofactor {

CholeskyPlan::CholeskyPlan(const Context& context, const CsrView& matrix)
    : tree(dissect(context, matrix)),
      positions(matrix.size),
      borders(tree.nodes.size()),
      parent_rows(tree.nodes.size()),
      panel_starts{0} {
  for (Size at = 0; at < matrix.size; ++at) positions[tree.order[at]] = at;

  PerWorker<Buffer<Index>> marks(context);
  std::vector<double> stack_peaks(tree.nodes.size(), 0.0);
  tree.visit_children_first(context, [&](Size number, const Context&, int worker) {
    const Dissection::Node& node = tree.nodes[number];
    Buffer<Index>&seen_by = marks.get(worker, matrix.size, -1), &border = borders[number];
    const auto add = [&](Index position) {
      if (position >= node.end && std::exchange(seen_by[position], number) != number) {
        border.emplace_back() = position;
      }
    };
    for (Size at = node.begin; at < node.end; ++at) {
      const Size last = matrix.starts[tree.order[at] + 1];
      for (Size e = matrix.starts[tree.order[at]]; e < last; ++e) add(positions[matrix.columns[e]]);
    }
    const Size children = node.child < 0 ? 0 : 2;
    for (Size child = node.child; child < node.child + children; ++child) {
      for (const Index position : borders[child]) add(position);
    }
    sort_distinct(border.data(), size_of(border));

    // Both children may be under way at once, and their updates live beside the parent's.
    double below = 0, updates = double(border.size()) * border.size();
    for (Size child = node.child; child < node.child + children; ++child) {
      Size row = 0;
      parent_rows[child].reserve(borders[child].size());
      for (const Index position : borders[child]) {
        while (position >= node.end && border[row] < position) ++row;
        parent_rows[child].emplace_back() =
            position < node.end ? position - node.begin : node.pivots() + row;
      }
      below += stack_peaks[child];
      updates += double(border_size(child)) * border_size(child);
    }
    stack_peaks[number] = std::max(below, updates);
  });

  for (Size number = 0; number < size_of(tree.nodes); ++number) {
    const double pivots = tree.nodes[number].pivots(), border = border_size(number);
    operations += pivots * (pivots * pivots / 3 + pivots * border + border * border);
    panel_starts.push_back(panel_starts.back() + tree.nodes[number].pivots() * front_size(number));
  }
  peak_bytes = sizeof(double) * (panel_starts.back() + stack_peaks[0]);
}

}  // namespace isofactor
