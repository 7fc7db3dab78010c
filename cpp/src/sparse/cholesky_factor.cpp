#include <atomic>
#include <map>
#include <mutex>

#include "isofactor/sparse/cholesky.hpp"
#include "isofactor/support/blas.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

// Tiles are the same at any thread count, so the rounding is too.
constexpr Size kPivotBlock = 96;
constexpr Size kTile = 384;

// c -= a a' on and below the diagonal, for the first `columns` columns of c. Both have `rows` rows.
void subtract_outer_product(const Context& context, Size rows, Size columns, Size depth,
                            const double* a, Size lda, double* c, Size ldc) {
  const Size tall = ceil_div(rows, kTile);
  parallel_tasks(context, depth == 0 ? 0 : tall * ceil_div(columns, kTile), [&](Size tile, int) {
    const Size left = tile / tall * kTile, width = std::min(kTile, columns - left);
    Size top = tile % tall * kTile;
    if (top < left) return;
    const Size bottom = std::min(rows, top + kTile);
    if (top == left) {
      blas::syrk('N', width, depth, -1, a + left, lda, 1, c + left * ldc + left, ldc);
      top += width;
    }
    if (top == bottom) return;
    blas::gemm('N', 'T', bottom - top, width, depth, -1.0, a + top, lda, a + left, lda, 1.0,
               c + left * ldc + top, ldc);
  });
}

// Cholesky of the top square of a tall panel, with the rows below it solved. Halving the columns
// puts most of the work in large products.
bool factorise_panel(const Context& context, Size rows, Size columns, double* panel, Size stride) {
  if (columns <= kPivotBlock) {
    if (!blas::cholesky(columns, panel, stride)) return false;
    parallel_for(context, rows - columns, kTile, [&](Size begin, Size end, int) {
      blas::solve_right_transposed(end - begin, columns, panel, stride, panel + columns + begin,
                                   stride);
    });
    return true;
  }
  const Size half = round_up(columns / 2, 8);
  double* rest = panel + half * stride + half;
  if (!factorise_panel(context, rows, half, panel, stride)) return false;
  subtract_outer_product(context, rows - half, columns - half, half, panel + half, stride, rest,
                         stride);
  return factorise_panel(context, rows - half, columns - half, rest, stride);
}

// Large updates are used again, since fresh pages cost more than the arithmetic on them.
class UpdatePool {
 public:
  Buffer<double> take(Size size) {
    Buffer<double> buffer;
    if (size >= kSmallest) {
      const std::lock_guard lock(mutex_);
      if (const auto fit = spare_.lower_bound(size); fit != spare_.end()) {
        buffer = std::move(spare_.extract(fit).mapped());
      } else if (!spare_.empty()) {
        spare_.erase(std::prev(spare_.end()));  // Trades one that is too small, to bound the pool.
      }
    }
    buffer.resize(size);
    return buffer;
  }

  void give(Buffer<double> buffer) {
    const Size capacity = buffer.capacity();
    if (capacity < kSmallest) return;
    const std::lock_guard lock(mutex_);
    spare_.emplace(capacity, std::move(buffer));
  }

 private:
  static constexpr Size kSmallest = 1 << 13;

  std::mutex mutex_;
  std::multimap<Size, Buffer<double>> spare_;
};

// A node's dense matrix: the panel that stays in the factor, and the update that its parent takes.
struct Front {
  Size pivots, size;
  double *panel, *update;

  // Indexed by the row of the front; only rows from `column` down may be used.
  double* from_diagonal(Size column) const {
    return column < pivots ? panel + column * (size + 1)
                           : update + (column - pivots) * (size - pivots + 1);
  }
};

void add_update(const Context& context, const Front& front, const Buffer<double>& update,
                const Buffer<Index>& rows) {
  const Size count = size_of(rows);
  parallel_for(context, count, grain_for(count / 2), [&](Size begin, Size end, int) {
    for (Size j = begin; j < end; ++j) {
      const Size column = rows[j];
      double* to = front.from_diagonal(column);
      const double* from = &update[j * count];
      for (Size i = j; i < count; ++i) to[rows[i] - column] += from[i];
    }
  });
}

void round_panel(const Context& context, const Front& front, float* out) {
  parallel_for(context, front.pivots, grain_for(front.size / 2), [&](Size begin, Size end, int) {
    vectorised([&] {
      for (Size j = begin; j < end; ++j)
        std::copy_n(front.from_diagonal(j), front.size - j, out + j * (front.size + 1));
    });
  });
}

}  // namespace

bool Cholesky::factorise(const Context& context, const CsrView& matrix, const double* shift) {
  const Dissection& tree = plan_.tree;
  const Size entries = plan_.panel_starts.back();
  is_rounded_ ? rounded_panels_.resize(entries) : panels_.resize(entries);
  PerWorker<Buffer<double>> drafts(context);
  std::vector<Buffer<double>> updates(tree.nodes.size());
  PerWorker<Buffer<Index>> front_rows(context);
  UpdatePool pool;
  std::atomic<bool> definite{true};

  tree.visit_children_first(context, [&](Size number, const Context& local, int worker) {
    if (!definite) return;
    const Dissection::Node& node = tree.nodes[number];
    const Size border = plan_.border_size(number), pivots = node.pivots();
    updates[number] = pool.take(border * border);
    Buffer<double>& draft = drafts.get(worker);
    const Size start = plan_.panel_starts[number], area = pivots * (pivots + border);
    if (is_rounded_ && size_of(draft) < area) draft = Buffer<double>(area + area / 2);
    const Front front{pivots, pivots + border, is_rounded_ ? draft.data() : panels_.data() + start,
                      updates[number].data()};
    parallel_for(local, front.size, grain_for(front.size / 2), [&](Size begin, Size end, int) {
      for (Size j = begin; j < end; ++j) std::fill_n(front.from_diagonal(j), front.size - j, 0.0);
    });

    Buffer<Index>& row_of = front_rows.get(worker, matrix.size);
    for (Size j = 0; j < pivots; ++j) row_of[node.begin + j] = j;
    for (Size j = 0; j < border; ++j) row_of[plan_.borders[number][j]] = pivots + j;
    for (Size j = 0; j < pivots; ++j) {
      const Index row = tree.order[node.begin + j];
      double* column = front.from_diagonal(j);
      for (Size e = matrix.starts[row]; e < matrix.starts[row + 1]; ++e) {
        const Index position = plan_.positions[matrix.columns[e]];
        if (position >= node.begin + j) column[row_of[position] - j] = matrix.values[e];
      }
      column[0] += shift[row];
    }
    for (Size child = node.child; node.child >= 0 && child < node.child + 2; ++child) {
      add_update(local, front, updates[child], plan_.parent_rows[child]);
      pool.give(std::move(updates[child]));
    }

    if (!factorise_panel(local, front.size, pivots, front.panel, front.size)) {
      definite = false;
      return;
    }
    subtract_outer_product(local, border, border, pivots, front.panel + pivots, front.size,
                           front.update, border);
    if (is_rounded_) round_panel(local, front, rounded_panels_.data() + start);
  });
  return definite;
}

}  // namespace isofactor
