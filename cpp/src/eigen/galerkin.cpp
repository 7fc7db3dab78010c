#include "galerkin.hpp"

#include "isofactor/support/ranking.hpp"
#include "sparse_sums.hpp"

namespace isofactor {
namespace {

// The rows of P' A P that belong to one aggregate, by way of A times its columns of P.
template <int kVectors>
class AggregateRows {
 public:
  static constexpr Size kLanes = 4 * kVectors, kArea = kLanes * kLanes;

  AggregateRows(const CsrView& matrix, const CoarseSpace& space)
      : matrix_(matrix),
        p_(space.prolongator),
        rows_(space.aggregates.members.data()),
        slots_(p_.columns() / p_.functions, -1) {}

  void append(Size row, Csr& part) {
    const Size functions = p_.functions, f = row % functions;
    if (std::exchange(aggregate_, row / functions) != aggregate_) vectorised([&] { compute(); });
    Size at = size_of(part.columns);
    part.columns.resize(at + size_of(neighbors_) * functions);
    part.values.resize(part.columns.size());
    for (const Index neighbor : neighbors_) {
      for (Size g = 0; g < functions; ++g, ++at) {
        const double value = blocks_[slots_[neighbor] * kArea + g * kLanes + f];
        part.columns[at] = neighbor * functions + g;
        part.values[at] = part.columns[at] == row && value == 0 ? 1 : value;
      }
    }
  }

 private:
  void compute() {
    const Prolongator::Entries &own = p_.by_aggregate, &all = p_.by_row;
    Index lowest = matrix_.size, highest = 0;
    for (Size e = own.starts[aggregate_]; e < own.starts[aggregate_ + 1]; ++e) {
      const Index* range = matrix_.starts + rows_[own.others[e]];
      if (range[0] == range[1]) continue;
      lowest = std::min(lowest, matrix_.columns[range[0]]);
      highest = std::max(highest, matrix_.columns[range[1] - 1]);
    }
    image_.expect(std::min(lowest, highest), highest);
    for (Size e = own.starts[aggregate_]; e < own.starts[aggregate_ + 1]; ++e) {
      double values[kLanes];
      std::copy_n(&own.values[e * kLanes], kLanes, values);
      if (e + 2 < own.starts[aggregate_ + 1]) matrix_.prefetch(rows_[own.others[e + 2]]);
      const Size row = rows_[own.others[e]], first = matrix_.starts[row];
      const Index* columns = matrix_.columns + first;
      const double* weights = matrix_.values + first;
      image_.add(matrix_.starts[row + 1] - first,
                 [&](Size at) { return Term{columns[at], weights[at], values}; });
    }

    for (const Index neighbor : neighbors_) slots_[neighbor] = -1;
    neighbors_.clear();
    blocks_.clear();
    image_.drain([&](Index row, const double* image) {
      for (Size e = all.starts[row]; e < all.starts[row + 1]; ++e) {
        double* block = block_for(all.others[e]);
        for (Size c = 0; c < kLanes; c += 4) {
          const Double4 part = load(image + c);
          for (Size g = 0; g < kLanes; ++g) {
            double* to = block + g * kLanes + c;
            store(to, load(to) + double{all.values[e * kLanes + g]} * part);
          }
        }
      }
    });
    block_for(aggregate_);
    sort_distinct(neighbors_.data(), size_of(neighbors_));
  }

  double* block_for(Index neighbor) {
    if (slots_[neighbor] < 0) {
      slots_[neighbor] = size_of(neighbors_);
      neighbors_.push_back(neighbor);
      blocks_.resize(blocks_.size() + kArea, 0.0);
    }
    return &blocks_[slots_[neighbor] * kArea];
  }

  const CsrView matrix_;
  const Prolongator& p_;
  const Index* rows_;  // By position.
  Size aggregate_ = -1;
  SparseSums<kVectors> image_;
  std::vector<Index> neighbors_, slots_;
  std::vector<double> blocks_;  // Neighbour, by its function, by this aggregate's.
};

template <int kVectors>
Csr product(const Context& context, const CsrView& matrix, const CoarseSpace& space) {
  PerWorker<AggregateRows<kVectors>> scratch(context);
  // At this cost a task holds whole aggregates, so that none is computed twice.
  const Size rows_per_task = 16 * space.prolongator.functions;
  return build_by_rows(context, space.prolongator.columns(), ceil_div(grain_for(1), rows_per_task),
                       [&](Size row, int worker, Csr& part) {
                         scratch.get(worker, matrix, space).append(row, part);
                       });
}

}  // namespace

Csr galerkin_product(const Context& context, const CsrView& matrix, const CoarseSpace& space) {
  return (space.prolongator.lanes == 4 ? product<1> : product<2>)(context, matrix, space);
}

}  // namespace isofactor
