#include "vertex_cover.hpp"

namespace isofactor {

Size VertexCover::solve(Size right_count) {
  left_mate_.assign(starts.size() - 1, -1);
  right_mate_.assign(right_count, -1);
  Size matched = 0;
  for (Size gained; (gained = augment()) > 0;) matched += gained;
  return matched;
}

// Grows a tree of alternating paths from every unmatched left vertex at once, and flips one path
// in each tree that meets an unmatched right vertex. When none does, the trees mark the cover.
Size VertexCover::augment() {
  root_.assign(left_mate_.size(), -1);
  reached_from_.assign(right_mate_.size(), -1);
  queue_.clear();
  for (Index left = 0; left < size_of(left_mate_); ++left) {
    if (left_mate_[left] < 0) queue_.push_back(root_[left] = left);
  }
  Size gained = 0;
  for (Size head = 0; head < size_of(queue_); ++head) {
    const Index left = queue_[head];
    if (left_mate_[root_[left]] >= 0) continue;
    const Index *first = ends.data() + starts[left], *last = ends.data() + starts[left + 1];
    const Index* open = first;
    while (open < last && right_mate_[*open] >= 0) ++open;
    if (open < last) {
      reached_from_[*open] = left;
      for (Index right = *open; right >= 0;) {
        const Index from = right_mate_[right] = reached_from_[right];
        right = std::exchange(left_mate_[from], right);
      }
      ++gained;
      continue;
    }
    for (const Index* right = first; right < last; ++right) {
      if (reached_from_[*right] >= 0) continue;
      reached_from_[*right] = left;
      root_[right_mate_[*right]] = root_[left];
      queue_.push_back(right_mate_[*right]);
    }
  }
  return gained;
}

}  // namespace isofactor
