#include <cmath>
#include <numeric>

#include "isofactor/support/errors.hpp"
#include "isofactor/support/ranking.hpp"
#include "isofactor/support/simd.hpp"
#include "search.hpp"

namespace isofactor {
namespace {

constexpr Size kWidestForTree = 8;
// With no more queries than this, building an index costs more than it saves.
constexpr Size kMostQueriesForScan = 16;

void search_by_scanning(const Context& context, Search& search) {
  constexpr Size kBatch = 256;
  parallel_tasks(context, search.queries.count, [&](Size query, int) {
    Ruler ruler(search.queries, search.reference);
    Index rows[kBatch];
    double distances[kBatch];
    for (Size first = 0; first < search.reference.count; first += kBatch) {
      context.check();
      const Size count = std::min(kBatch, search.reference.count - first);
      std::iota(rows, rows + count, first);
      ruler.measure(query, rows, count, distances);
      for (Size c = 0; c < count; ++c) {
        if (!search.same_rows || rows[c] != query) search.offer(query, distances[c], rows[c]);
      }
    }
  });
}

Neighbors run(const Context& context, const Rows& reference, const Rows& queries, bool same_rows,
              Size k) {
  require(k >= 1 && k <= reference.count - same_rows, "there are too few rows for k neighbours");
  require(reference.width >= 1 && reference.width == queries.width &&
              reference.sparse() == queries.sparse(),
          "the queries must have the width and the storage of the reference rows");
  Search search(reference, queries, same_rows, k);
  if (!same_rows && queries.count <= kMostQueriesForScan) {
    search_by_scanning(context, search);
  } else if (reference.sparse()) {
    search_inverted_index(context, search);
  } else if (reference.width <= kWidestForTree) {
    search_kd_tree(context, search);
  } else {
    search_tiles(context, search);
  }
  return search.finish(context);
}

}  // namespace

Search::Search(const Rows& reference, const Rows& queries, bool same_rows, Size k)
    : reference(reference),
      queries(queries),
      same_rows(same_rows),
      k(k),
      lists_{k, Buffer<double>(queries.count * k, kInfinity), Buffer<Index>(queries.count * k, -1)},
      filled_(queries.count, 0) {}

Neighbors Search::finish(const Context& context) {
  parallel_for(context, queries.count * k, grain_for(2), [&](Size begin, Size end, int) {
    for (Size at = begin; at < end; ++at) {
      require(lists_.indices[at] >= 0, "the distances between rows are not finite");
      lists_.distances[at] = std::sqrt(lists_.distances[at]);
    }
  });
  return std::move(lists_);
}

// Rows that come in order also enter a list without moving the others.
void Refiner::put_lowest_first(std::vector<Candidate>& candidates,
                               std::vector<Candidate>::iterator split) {
  if (size_of(candidates) > kMostRanked) {
    const auto lower = [](const Candidate& a, const Candidate& b) { return a.bound < b.bound; };
    return std::nth_element(candidates.begin(), split, candidates.end(), lower);
  }
  unordered_ = candidates;
  vectorised([&] {
    Index order[kMostRanked];
    order_roughly(size_of(unordered_), [&](Size at) { return unordered_[at].bound; }, order);
    for (Size at = 0; at < size_of(unordered_); ++at) candidates[at] = unordered_[order[at]];
  });
}

void Refiner::offer_rows(Size query) {
  distances_.resize(rows_.size());
  ruler_.measure(query, rows_.data(), size_of(rows_), distances_.data());
  for (Size c = 0; c < size_of(rows_); ++c) search_.offer(query, distances_[c], rows_[c]);
}

Neighbors nearest_neighbors(const Context& context, const Rows& rows, Size k) {
  return run(context, rows, rows, true, k);
}

Neighbors nearest_neighbors(const Context& context, const Rows& reference, const Rows& queries,
                            Size k) {
  return run(context, reference, queries, false, k);
}

}  // namespace isofactor
