#include <cmath>
#include <numeric>

#include "isofactor/eigen/coarse_space.hpp"
#include "isofactor/local/gram_schmidt.hpp"
#include "isofactor/local/tangents.hpp"
#include "isofactor/support/simd.hpp"
#include "sparse_sums.hpp"

namespace isofactor {
namespace {

// The smoothing step is this many times the inverse of a row's sum of magnitudes.
constexpr double kDamping = 2.2;

// For each row, the values there of its own aggregate's orthonormal functions. One that depends on
// the earlier ones, as where the points are few or collinear, is zero.
Buffer<double> local_functions(const Context& context, const double* constant,
                               const Manifold& manifold, const Aggregates& aggregates, Size lanes) {
  const GatheredRows points(context, manifold.points);
  Buffer<double> values(manifold.points.count * lanes);
  parallel_for(context, aggregates.count(), 16, [&](Size begin, Size end, int) {
    std::vector<double> columns;
    for (Size a = begin; a < end; ++a) {
      const Size size = aggregates.size(a);
      const Index* rows = aggregates.rows_of(a);
      columns.assign(lanes * size, 0.0);
      std::fill_n(columns.begin(), size, 1.0);
      principal_scores(points.view, rows, size, manifold.dimension, &columns[size]);
      for (Size f = 0; f <= manifold.dimension; ++f) {
        for (Size i = 0; i < size; ++i) columns[f * size + i] *= constant[rows[i]];
        vectorised([&] { orthonormalise_column(columns.data(), f, size); });
      }
      for (Size i = 0; i < size; ++i) {
        for (Size f = 0; f < lanes; ++f) values[rows[i] * lanes + f] = columns[f * size + i];
      }
    }
  });
  return values;
}

// One step of Jacobi's iteration on each function. It leaves their sum alone where that is linear.
template <int kVectors>
Prolongator::Entries smoothed(const Context& context, const CsrView& matrix,
                              const Aggregates& aggregates, const Buffer<double>& functions) {
  constexpr Size kLanes = 4 * kVectors;
  const Size grain = grain_for(4 * matrix.row_length());
  std::vector<Prolongator::Entries> parts(ceil_div(matrix.size, grain));
  Prolongator::Entries whole{Buffer<Index>(matrix.size + 1, 0), {}, {}};
  PerWorker<SparseSums<kVectors>> scratch(context);
  PerWorker<Prolongator::Entries> drafts(context);
  parallel_for(context, matrix.size, grain, [&](Size begin, Size end, int worker) {
    SparseSums<kVectors>& sums = scratch.get(worker);
    sums.expect(0, aggregates.count() - 1);
    Prolongator::Entries& draft = drafts.get(worker);
    draft.others.clear();
    draft.values.clear();
    vectorised([&] {
      for (Size row = begin; row < end; ++row) {
        const Size first = matrix.starts[row], length = matrix.starts[row + 1] - first;
        const Index* columns = matrix.columns + first;
        const double* values = matrix.values + first;
        double total = 1e-300;
        for (Size e = 0; e < length; ++e) total += std::abs(values[e]);
        const double step = -kDamping / total;
        sums.add(1,
                 [&](Size) { return Term{aggregates.labels[row], 1.0, &functions[row * kLanes]}; });
        sums.add(length, [&](Size e) {
          return Term{aggregates.labels[columns[e]], step * values[e],
                      &functions[columns[e] * kLanes]};
        });
        whole.starts[row + 1] = sums.size();
        Size at = size_of(draft.others);
        draft.others.resize(at + sums.size());
        draft.values.resize(draft.others.size() * kLanes);
        sums.drain([&](Index aggregate, const double* sum) {
          draft.others[at] = aggregate;
          std::copy_n(sum, kLanes, &draft.values[at++ * kLanes]);
        });
      }
    });
    parts[begin / grain] = draft;
  });

  // A row has no more entries here than in the matrix, but for a missing diagonal.
  std::partial_sum(whole.starts.begin(), whole.starts.end(), whole.starts.begin());
  whole.others.resize(whole.starts.back());
  whole.values.resize(whole.others.size() * kLanes);
  parallel_tasks(context, size_of(parts), [&](Size at, int) {
    const Prolongator::Entries part = std::move(parts[at]);
    const Size first = whole.starts[at * grain];
    std::copy(part.others.begin(), part.others.end(), &whole.others[first]);
    std::copy(part.values.begin(), part.values.end(), &whole.values[first * kLanes]);
  });
  return whole;
}

Prolongator::Entries transposed(const Prolongator::Entries& entries, const Aggregates& aggregates,
                                Size lanes) {
  Prolongator::Entries result{Buffer<Index>(aggregates.count() + 2, 0),
                              Buffer<Index>(entries.others.size()),
                              Buffer<float>(entries.values.size())};
  for (const Index other : entries.others) ++result.starts[other + 2];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  for (Size row = 0; row + 1 < size_of(entries.starts); ++row) {
    for (Size e = entries.starts[row]; e < entries.starts[row + 1]; ++e) {
      const Size at = result.starts[entries.others[e] + 1]++;
      result.others[at] = aggregates.positions[row];
      for (Size f = 0; f < lanes; f += 4)
        std::memcpy(&result.values[at * lanes + f], &entries.values[e * lanes + f], 16);
    }
  }
  result.starts.pop_back();
  return result;
}

}  // namespace

Prolongator::Prolongator(const Context& context, const CsrView& matrix, const double* constant,
                         const Manifold& manifold, const Aggregates& aggregates)
    : functions(manifold.dimension + 1), lanes(round_up(functions, 4)) {
  const Buffer<double> local = local_functions(context, constant, manifold, aggregates, lanes);
  by_row = (lanes == 4 ? smoothed<1> : smoothed<2>)(context, matrix, aggregates, local);
  by_aggregate = transposed(by_row, aggregates, lanes);
}

}  // namespace isofactor
