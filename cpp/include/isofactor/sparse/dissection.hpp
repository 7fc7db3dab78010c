#pragma once

#include "isofactor/sparse/csr.hpp"

namespace isofactor {

// A fill-reducing order by nested dissection. Each node of the tree owns a run of positions: a
// separator, or all of a leaf. No edge joins the descendants of one child to those of the other.
struct Dissection {
  struct Node {
    Index first;  // Descendants hold [first, begin), and the node itself [begin, end).
    Index begin, end;
    Index child = -1;  // The children are `child` and `child + 1`.

    Size pivots() const { return end - begin; }
  };

  // visit(node, context, worker) may use the threads of its context.
  using Visit = std::function<void(Size, const Context&, int)>;
  void visit_children_first(const Context& context, const Visit& visit) const;
  void visit_parents_first(const Context& context, const Visit& visit) const;

  Buffer<Index> order;             // The row at each position.
  std::vector<Node> nodes;         // Level by level from the root.
  std::vector<Size> level_starts;  // Ends with the number of nodes.
};

Dissection dissect(const Context& context, const CsrView& graph);

}  // namespace isofactor
