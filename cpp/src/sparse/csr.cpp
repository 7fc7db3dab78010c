#include "isofactor/sparse/csr.hpp"

#include <numeric>

#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

void require_countable(Size entries) {
  require(entries <= std::numeric_limits<Index>::max(),
          "the sparse matrix would have over 2^31 entries; use fewer rows or fewer neighbours");
}

// Two entries a step hide the latency of the additions.
template <int kVectors, class Arithmetic>
void multiply_row(const CsrView& matrix, Size row, const double* in, Size stride, double* out) {
  Carried<Double4> even[kVectors] = {}, odd[kVectors] = {};
  const auto add = [&](Carried<Double4>* sums, Size entry) {
    const double* from = in + matrix.columns[entry] * stride;
    for (int v = 0; v < kVectors; ++v)
      Arithmetic::add_product(sums[v], matrix.values[entry], carry(from + 4 * v));
  };
  Size entry = matrix.starts[row];
  const Size end = matrix.starts[row + 1];
  for (; entry + 2 <= end; entry += 2) {
    add(even, entry);
    add(odd, entry + 1);
  }
  if (entry < end) add(even, entry);
  for (int v = 0; v < kVectors; ++v) store(out + 4 * v, even[v] + odd[v]);
}

}  // namespace

void check_structure(const CsrView& matrix) {
  require(matrix.starts[0] == 0 && std::is_sorted(matrix.starts, matrix.starts + matrix.size + 1),
          "the row starts of a sparse matrix must ascend from 0");
  // Reading the rows in order meets each column's entries in order, so a cursor finds the mirrors.
  Buffer<Index> cursors(matrix.size);
  std::copy_n(matrix.starts, matrix.size, cursors.begin());
  for (Size row = 0; row < matrix.size; ++row) {
    Index previous = -1;
    for (Size e = matrix.starts[row]; e < matrix.starts[row + 1]; ++e) {
      const Index column = matrix.columns[e];
      require(column > previous && column < matrix.size,
              "the columns of a sparse matrix must ascend and lie within it");
      require(
          cursors[column] < matrix.starts[column + 1] && matrix.columns[cursors[column]++] == row,
          "the pattern of the sparse matrix must be symmetric");
      previous = column;
    }
  }
}

Incidence::Incidence(Table<const Index> table, Size count) : starts(count + 2, 0) {
  const Size total = table.rows * table.columns;
  require_countable(total);
  places.resize(total);
  for (Size at = 0; at < total; ++at) ++starts[table.data[at] + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (Size at = 0; at < total; ++at) places[starts[table.data[at] + 1]++] = at;
  starts.pop_back();
}

Csr build_by_rows(const Context& context, Size size, Size row_cost,
                  const std::function<void(Size, int, Csr&)>& append_row) {
  const Size grain = grain_for(row_cost);
  std::vector<Csr> parts(ceil_div(size, grain));
  PerWorker<Csr> drafts(context);
  Csr whole{Buffer<Index>(size + 1, 0), {}, {}};
  parallel_for(context, size, grain, [&](Size begin, Size end, int worker) {
    Csr& draft = drafts.get(worker);
    draft.columns.clear();
    draft.values.clear();
    for (Size row = begin; row < end; ++row) {
      const Size before = size_of(draft.columns);
      append_row(row, worker, draft);
      whole.starts[row + 1] = size_of(draft.columns) - before;
    }
    parts[begin / grain] = draft;
  });

  const Size entries = std::accumulate(whole.starts.begin(), whole.starts.end(), Size{0});
  require_countable(entries);
  std::partial_sum(whole.starts.begin(), whole.starts.end(), whole.starts.begin());
  whole.columns.resize(entries);
  if (std::any_of(parts.begin(), parts.end(), [](const Csr& p) { return !p.values.empty(); })) {
    whole.values.resize(entries);
  }
  parallel_tasks(context, size_of(parts), [&](Size at, int) {
    const Csr part = std::move(parts[at]);
    const Size first = whole.starts[at * grain];
    std::copy(part.columns.begin(), part.columns.end(), whole.columns.begin() + first);
    if (!part.values.empty())
      std::copy(part.values.begin(), part.values.end(), &whole.values[first]);
  });
  return whole;
}

void multiply(const Context& context, const CsrView& matrix, Size width, const double* in,
              Size in_stride, double* out, Size out_stride) {
  const Size grain = grain_for(matrix.row_length() * width / 4);
  parallel_for(context, matrix.size, grain, [&](Size begin, Size end, int) {
    vectorised_and_fused([&](auto arithmetic) {
      using Arithmetic = decltype(arithmetic);
      for (Size row = begin; row < end; ++row) {
        double* to = out + row * out_stride;
        Size c = 0;
        for (; c + 16 <= width; c += 16)
          multiply_row<4, Arithmetic>(matrix, row, in + c, in_stride, to + c);
        for (; c + 8 <= width; c += 8)
          multiply_row<2, Arithmetic>(matrix, row, in + c, in_stride, to + c);
        if (c < width) multiply_row<1, Arithmetic>(matrix, row, in + c, in_stride, to + c);
      }
    });
  });
}

}  // namespace isofactor
