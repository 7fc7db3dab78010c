#include "isofactor/support/centred.hpp"

#include "isofactor/support/blas.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

// A block of this size stays in the cache between its conversion and its product.
constexpr Size kRowBlock = 96;
constexpr Size kColumnBlock = 384;
constexpr Size kRowsAhead = 3;
// Sparse sums are split into this many parts, whatever the thread count.
constexpr Size kSparseParts = 4;

// Calls action(first, count) for the stretches of a block's columns that are not all zeros. Once
// centred, the plain ground of images is.
template <class Action>
void for_each_stretch(Table<const double> block, const Action& action) {
  constexpr Size kGroup = 16;
  Size start = 0;
  for (Size first = 0; first < block.columns; first += kGroup) {
    const Size last = std::min(first + kGroup, block.columns);
    Size nonzeros = 0;
    vectorised([&] {
      for (Size row = 0; row < block.rows && nonzeros == 0; ++row) {
        for (Size c = first; c < last; ++c) nonzeros += block[row][c] != 0;
      }
    });
    if (nonzeros > 0) continue;
    if (first > start) action(start, first - start);
    start = last;
  }
  if (block.columns > start) action(start, block.columns - start);
}

void sparse_times(const Context& context, const CentredRows& matrix, Table<const double> axes,
                  CentredRows::Product& product) {
  const Rows& rows = matrix.rows;
  const Size count = axes.columns;
  std::vector<double> origin(count, 0.0);
  for (Size c = 0; c < rows.width; ++c)
    add_scaled(origin.data(), -matrix.centre[c], axes[c], count);
  const double squared_centre = dot(matrix.centre, matrix.centre, rows.width);
  parallel_for(context, rows.count, grain_for(rows.row_cost() * count / 32),
               [&](Size begin, Size end, int) {
                 vectorised([&] {
                   for (Size row = begin; row < end; ++row) {
                     double *scores = &product.scores[row * count], squared = squared_centre;
                     std::copy(origin.begin(), origin.end(), scores);
                     rows.for_each_entry(row, [&](Size c, double value) {
                       add_scaled(scores, value, axes[c], count);
                       squared += value * (value - 2 * matrix.centre[c]);
                     });
                     product.squared_norms[row] = std::max(squared, 0.0);
                   }
                 });
               });
}

Buffer<double> sparse_transposed_times(const Context& context, const CentredRows& matrix,
                                       Table<const double> scores) {
  const Rows& rows = matrix.rows;
  const Size count = scores.columns, grain = ceil_div(rows.count + 1, kSparseParts);
  std::vector<Buffer<double>> parts(kSparseParts);
  parallel_for(context, rows.count, grain, [&](Size begin, Size end, int) {
    Buffer<double>& part = parts[begin / grain] = Buffer<double>(rows.width * count, 0.0);
    for (Size row = begin; row < end; ++row) {
      context.check();
      vectorised([&] {
        rows.for_each_entry(row, [&](Size c, double value) {
          add_scaled(&part[c * count], value, scores[row], count);
        });
      });
    }
  });
  std::vector<double> totals(count, 0.0);
  for (Size row = 0; row < rows.count; ++row) add_scaled(totals.data(), 1.0, scores[row], count);
  Buffer<double> result(rows.width * count, 0.0);
  for (Size c = 0; c < rows.width; ++c)
    add_scaled(&result[c * count], -matrix.centre[c], totals.data(), count);
  for (const Buffer<double>& part : parts)
    add_scaled(result.data(), 1.0, part.data(), size_of(part));
  return result;
}

}  // namespace

void CentredRows::read(Size row, Size first, Size count, double* __restrict out) const {
  rows.with_values([&](const auto* values) {
    const auto* entries = values + rows.stored(row) * rows.width + first;
    const double* offsets = centre + first;
    // Blocks are read row by row, in stretches too short for the processor to run ahead by itself.
    if (count <= kColumnBlock && row + kRowsAhead < rows.count) {
      const auto* later = values + rows.stored(row + kRowsAhead) * rows.width + first;
      for (Size c = 0; c < count; c += 64 / sizeof *values) __builtin_prefetch(later + c, 0, 2);
    }
    vectorised([&] {
      for (Size c = 0; c < count; ++c) out[c] = entries[c] - offsets[c];
    });
  });
}

CentredRows::Product CentredRows::times(const Context& context, Table<const double> axes) const {
  const Size count = axes.columns;
  Product product{Buffer<double>(rows.count * count, 0.0), Buffer<double>(rows.count, 0.0)};
  if (rows.sparse()) {
    sparse_times(context, *this, axes, product);
    return product;
  }
  PerWorker<Buffer<double>> blocks(context);
  parallel_for(context, rows.count, kRowBlock, [&](Size begin, Size end, int worker) {
    Buffer<double>& block = blocks.get(worker, kRowBlock * kColumnBlock);
    for (Size first = 0; first < rows.width; first += kColumnBlock) {
      const Size span = std::min(kColumnBlock, rows.width - first);
      for (Size row = begin; row < end; ++row) {
        double* centred = &block[(row - begin) * span];
        read(row, first, span, centred);
        vectorised([&] { product.squared_norms[row] += dot(centred, centred, span); });
      }
      for_each_stretch({block.data(), end - begin, span}, [&](Size from, Size length) {
        blas::gemm('N', 'N', count, end - begin, length, 1.0, axes[first + from], count,
                   &block[from], span, 1.0, &product.scores[begin * count], count);
      });
    }
  });
  return product;
}

Buffer<double> CentredRows::transposed_times(const Context& context,
                                             Table<const double> scores) const {
  if (rows.sparse()) return sparse_transposed_times(context, *this, scores);
  const Size count = scores.columns;
  Buffer<double> result(rows.width * count, 0.0);
  const Size stripe = std::min(kColumnBlock, round_up(ceil_div(rows.width, 4), 16));
  parallel_for(context, rows.width, stripe, [&](Size first, Size last, int) {
    const Size span = last - first;
    Buffer<double> block(kRowBlock * span);
    for (Size begin = 0; begin < rows.count; begin += kRowBlock) {
      context.check();
      const Size height = std::min(kRowBlock, rows.count - begin);
      for (Size r = 0; r < height; ++r) read(begin + r, first, span, &block[r * span]);
      for_each_stretch({block.data(), height, span}, [&](Size from, Size length) {
        blas::gemm('N', 'T', count, length, height, 1.0, scores[begin], count, &block[from], span,
                   1.0, &result[(first + from) * count], count);
      });
    }
  });
  return result;
}

}  // namespace isofactor
