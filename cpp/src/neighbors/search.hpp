#pragma once

#include "isofactor/neighbors/knn.hpp"

namespace isofactor {

// A search in progress: the best rows found so far for each query, by squared distance.
class Search {
 public:
  Search(const Rows& reference, const Rows& queries, bool same_rows, Size k);

  const Rows& reference;
  const Rows& queries;
  const bool same_rows;  // The queries are the reference rows, and none may find itself.
  const Size k;

  // No row further than this squared distance can enter the list.
  double squared_reach(Size query) const { return lists_.distances[query * k + k - 1]; }

  void prefetch(Size query) const {
    __builtin_prefetch(&filled_[query]);
    for (Size at = query * k; at < std::min(k, Size{32}) + query * k; at += 8) {
      __builtin_prefetch(&lists_.distances[at]);
      __builtin_prefetch(&lists_.indices[at]);
    }
  }

  // Each row may be offered to a query once. The final list does not depend on the order.
  void offer(Size query, double squared_distance, Index row) {
    double* distances = &lists_.distances[query * k];
    Index* indices = &lists_.indices[query * k];
    const auto beats = [&](Size at) {
      return squared_distance < distances[at] ||
             (squared_distance == distances[at] && row < indices[at]);
    };
    if (!beats(k - 1)) return;
    Size at = filled_[query] < k ? filled_[query]++ : k - 1;
    for (; at > 0 && beats(at - 1); --at) {
      distances[at] = distances[at - 1];
      indices[at] = indices[at - 1];
    }
    distances[at] = squared_distance;
    indices[at] = row;
  }

  Neighbors finish(const Context& context);

 private:
  Neighbors lists_;
  Buffer<Index> filled_;
};

// Measures candidates exactly, sparing those that a lower bound rules out.
class Refiner {
 public:
  struct Candidate {
    double bound;
    Index row;
  };

  explicit Refiner(Search& search) : search_(search), ruler_(search.queries, search.reference) {}

  // Offers the k candidates of lowest bound, and then every other whose bound is within
  // reach_of(squared distance of the k-th best).
  template <class ReachOf>
  void refine(Size query, std::vector<Candidate>& candidates, const ReachOf& reach_of) {
    const auto split = candidates.begin() + std::min(search_.k, size_of(candidates));
    put_lowest_first(candidates, split);
    rows_.clear();
    for (auto at = candidates.begin(); at != split; ++at) rows_.push_back(at->row);
    offer_rows(query);

    const double reach = reach_of(search_.squared_reach(query));
    rows_.clear();
    for (auto at = split; at != candidates.end(); ++at) {
      if (at->bound <= reach) rows_.push_back(at->row);
    }
    offer_rows(query);
  }

 private:
  void put_lowest_first(std::vector<Candidate>& candidates, std::vector<Candidate>::iterator split);
  void offer_rows(Size query);

  Search& search_;
  Ruler ruler_;
  std::vector<Candidate> unordered_;
  std::vector<Index> rows_;
  std::vector<double> distances_;
};

// For dense rows of few columns.
void search_kd_tree(const Context& context, Search& search);
// For dense rows of many columns.
void search_tiles(const Context& context, Search& search);
// For sparse rows.
void search_inverted_index(const Context& context, Search& search);

}  // namespace isofactor
