#include <numeric>

#include "search.hpp"

namespace isofactor {
namespace {

// The rows that use each column.
struct Postings {
  explicit Postings(const Context& context, const Rows& rows)
      : starts(rows.width + 1, 0), squared_norms(rows.count, 0.0) {
    for (Size row = 0; row < rows.count; ++row) {
      context.check();
      rows.for_each_entry(row, [&](Size column, double) { ++starts[column + 1]; });
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    members.resize(starts.back());
    values.resize(starts.back());
    Buffer<Size> next = starts;
    for (Size row = 0; row < rows.count; ++row) {
      context.check();
      rows.for_each_entry(row, [&](Size column, double value) {
        members[next[column]] = row;
        values[next[column]++] = value;
        squared_norms[row] += value * value;
      });
    }
  }

  Buffer<Size> starts;
  Buffer<Index> members;
  Buffer<double> values;
  Buffer<double> squared_norms;
};

}  // namespace

void search_inverted_index(const Context& context, Search& search) {
  const Size count = search.reference.count;
  const Postings postings(context, search.reference);
  // |a|² + |b|² - 2a·b is off by at most this share of |a|² + |b|².
  const double rounding = 2 * (search.reference.width + 4) * kEpsilon;

  parallel_for(context, search.queries.count, 16, [&](Size begin, Size end, int) {
    Refiner refiner(search);
    std::vector<double> products(count);
    std::vector<Refiner::Candidate> candidates;
    for (Size query = begin; query < end; ++query) {
      context.check();
      std::fill(products.begin(), products.end(), 0.0);
      double squared_norm = 0;
      search.queries.for_each_entry(query, [&](Size column, double value) {
        squared_norm += value * value;
        for (Size e = postings.starts[column]; e < postings.starts[column + 1]; ++e) {
          products[postings.members[e]] += value * postings.values[e];
        }
      });
      candidates.clear();
      for (Index row = 0; row < count; ++row) {
        if (search.same_rows && row == query) continue;
        const double norms = squared_norm + postings.squared_norms[row];
        candidates.push_back({norms * (1 - rounding) - 2 * products[row], row});
      }
      refiner.refine(query, candidates, [](double reach) { return reach; });
    }
  });
}

}  // namespace isofactor
