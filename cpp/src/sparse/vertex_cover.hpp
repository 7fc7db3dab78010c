#pragma once

#include "isofactor/support/types.hpp"

namespace isofactor {

// A smallest set of vertices that touches every edge of a bipartite graph (König's theorem).
class VertexCover {
 public:
  // Left vertex v has the right vertices ends[starts[v]] up to ends[starts[v + 1]].
  std::vector<Index> starts, ends;

  // Returns the size of the cover. Of the smallest covers it takes the one with most on the left.
  Size solve(Size right_count);

  bool has_left(Size vertex) const { return root_[vertex] < 0; }
  bool has_right(Size vertex) const { return reached_from_[vertex] >= 0; }

 private:
  Size augment();

  std::vector<Index> left_mate_, right_mate_, root_, reached_from_, queue_;
};

}  // namespace isofactor
