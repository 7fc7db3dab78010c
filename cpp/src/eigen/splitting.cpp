#include <cmath>
#include <numeric>

#include "isofactor/eigen/coarse_space.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

// This share of the diagonal is added, so that an inverse stays definite when rounded to float.
constexpr double kShift = 1e-5;

// Gauss-Jordan elimination in place, which needs no pivoting on a positive definite matrix.
// Returns false if it is not one.
bool invert(double* matrix, Size size, Size stride) {
  for (Size p = 0; p < size; ++p) {
    double* pivot_row = matrix + p * stride;
    if (!(pivot_row[p] > 0)) return false;
    const double inverse = 1 / std::exchange(pivot_row[p], 1);
    for (Size c = 0; c < stride; c += 4) store(pivot_row + c, inverse * load(pivot_row + c));
    // Column p is to end as -factor * inverse. The 1 cancels what it holds now.
    pivot_row[p] += 1;
    for (Size r = 0; r < size; ++r) {
      if (r == p) continue;
      double* row = matrix + r * stride;
      const double factor = row[p];
      for (Size c = 0; c < stride; c += 4)
        store(row + c, load(row + c) - factor * load(pivot_row + c));
    }
    pivot_row[p] = inverse;
  }
  return true;
}

// Sets the starts of both triangles, and makes room for their entries.
void count_entries(const Context& context, const CsrView& matrix, const Aggregates& aggregates,
                   Splitting::Triangle& lower, Splitting::Triangle& upper) {
  lower.starts.assign(matrix.size + 1, 0);
  upper.starts.assign(matrix.size + 1, 0);
  parallel_for(context, matrix.size, grain_for(matrix.row_length()),
               [&](Size begin, Size end, int) {
                 const Index* labels = aggregates.labels.data();
                 for (Size row = begin; row < end; ++row) {
                   Index earlier = 0, later = 0;
                   for (Size e = matrix.starts[row], last = matrix.starts[row + 1]; e < last; ++e) {
                     earlier += labels[matrix.columns[e]] < labels[row];
                     later += labels[matrix.columns[e]] > labels[row];
                   }
                   lower.starts[aggregates.positions[row] + 1] = earlier;
                   upper.starts[aggregates.positions[row] + 1] = later;
                 }
               });
  for (Splitting::Triangle* triangle : {&lower, &upper}) {
    std::partial_sum(triangle->starts.begin(), triangle->starts.end(), triangle->starts.begin());
    triangle->columns.resize(triangle->starts.back());
    triangle->values.resize(triangle->starts.back());
  }
}

// Deals a row's entries to the three parts. Each is written everywhere and kept in one place,
// because a branch could not be predicted.
class Dealer {
 public:
  void deal(const CsrView& matrix, const Aggregates& aggregates, Size position, Index begin,
            Index end, Splitting& splitting, double* block_row) {
    const Index row = aggregates.members[position];
    const Size first = matrix.starts[row], length = matrix.starts[row + 1] - first;
    if (size_of(columns_) < 2 * length) {
      columns_.resize(2 * length);
      values_.resize(2 * length);
    }
    Index* columns = columns_.data();
    float* values = values_.data();
    double outside;
    Size earlier = 0, later = length;
    for (Size e = first; e < first + length; ++e) {
      const Index other = columns[earlier] = columns[later] =
          aggregates.positions[matrix.columns[e]];
      values[earlier] = values[later] = matrix.values[e];
      earlier += other < begin;
      later += other >= end;
      const bool inside = std::uint32_t(other - begin) < std::uint32_t(end - begin);
      *(inside ? block_row + (other - begin) : &outside) = matrix.values[e];
    }
    copy(0, earlier, splitting.lower, position);
    copy(length, later - length, splitting.upper, position);
  }

 private:
  void copy(Size first, Size count, Splitting::Triangle& to, Size position) const {
    std::copy_n(columns_.data() + first, count, to.columns.data() + to.starts[position]);
    std::copy_n(values_.data() + first, count, to.values.data() + to.starts[position]);
  }

  Buffer<Index> columns_;
  Buffer<float> values_;
};

}  // namespace

Splitting::Splitting(const Context& context, const CsrView& matrix, const double* diagonal,
                     const Aggregates& aggregates)
    : inverse_starts{0} {
  count_entries(context, matrix, aggregates, lower, upper);
  for (Size a = 0; a < aggregates.count(); ++a)
    inverse_starts.push_back(inverse_starts.back() +
                             aggregates.size(a) * stride_for(aggregates.size(a)));
  inverses.resize(inverse_starts.back());

  Buffer<double> bounds(aggregates.count());
  parallel_for(context, aggregates.count(), 16, [&](Size begin, Size end, int) {
    std::vector<double> block;
    Dealer dealer;
    for (Size a = begin; a < end; ++a) {
      const Size size = aggregates.size(a), stride = stride_for(size), first = aggregates.starts[a];
      block.assign(size * stride, 0.0);
      double shift = 0;
      for (Size i = 0; i < size; ++i) {
        if (i + 2 < size) matrix.prefetch(aggregates.rows_of(a)[i + 2]);
        dealer.deal(matrix, aggregates, first + i, first, first + size, *this, &block[i * stride]);
        shift = std::max(shift, kShift * diagonal[aggregates.rows_of(a)[i]]);
      }
      for (Size i = 0; i < size; ++i) block[i * stride + i] += shift;
      bool definite = false;
      vectorised([&] {
        definite = invert(block.data(), size, stride);
        // The sum of squares exceeds the square of the inverse's largest eigenvalue.
        bounds[a] = 1 / std::sqrt(dot(block.data(), block.data(), size * stride)) - shift;
        std::copy(block.begin(), block.end(), &inverses[inverse_starts[a]]);
      });
      require(definite, "the matrix is not positive semidefinite");
    }
  });
  weakest = *std::min_element(bounds.begin(), bounds.end());
}

}  // namespace isofactor
