// Triangular solves for a few right-hand sides. BLAS would spend longer packing such thin blocks
// than multiplying them, so these kernels stream each panel once, four columns at a time.

#include "isofactor/sparse/cholesky.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

// A panel, and the rows of the right-hand sides that belong to its front.
struct Front {
  const double* panel;
  Size pivots, size;
  double* rows;
  Size width;
};

// Eliminates pivots [first, first + kColumns) from the rows below them.
template <int kColumns, int kVectors>
struct Forward {
  static void run(const Front& front, Size first, double* x) {
    const double* l = front.panel + first * front.size;
    const Size size = front.size, width = front.width;
    Double4 known[kColumns][kVectors];
    for (int c = 0; c < kColumns; ++c) {
      const double inverse = 1 / l[c * size + first + c];
      for (int v = 0; v < kVectors; ++v) {
        Double4 value = load(x + (first + c) * width + 4 * v);
        for (int p = 0; p < c; ++p) value -= l[p * size + first + c] * known[p][v];
        store(x + (first + c) * width + 4 * v, known[c][v] = value * inverse);
      }
    }
    for (Size i = first + kColumns; i < size; ++i) {
      Double4 value[kVectors];
      for (int v = 0; v < kVectors; ++v) value[v] = load(x + i * width + 4 * v);
      for (int c = 0; c < kColumns; ++c) {
        for (int v = 0; v < kVectors; ++v) value[v] -= l[c * size + i] * known[c][v];
      }
      for (int v = 0; v < kVectors; ++v) store(x + i * width + 4 * v, value[v]);
    }
  }
};

// Solves for pivots [first, first + kColumns), given the rows below them.
template <int kColumns, int kVectors>
struct Backward {
  static void run(const Front& front, Size first, double* x) {
    const double* l = front.panel + first * front.size;
    const Size size = front.size, width = front.width;
    Double4 sums[kColumns][kVectors] = {};
    for (Size i = first + kColumns; i < size; ++i) {
      for (int v = 0; v < kVectors; ++v) {
        const Double4 known = load(x + i * width + 4 * v);
        for (int c = 0; c < kColumns; ++c) sums[c][v] += l[c * size + i] * known;
      }
    }
    for (int c = kColumns - 1; c >= 0; --c) {
      const double inverse = 1 / l[c * size + first + c];
      for (int v = 0; v < kVectors; ++v) {
        const Double4 value = (load(x + (first + c) * width + 4 * v) - sums[c][v]) * inverse;
        store(x + (first + c) * width + 4 * v, value);
        for (int p = 0; p < c; ++p) sums[p][v] += l[p * size + first + c] * value;
      }
    }
  }
};

template <template <int, int> class Kernel, int kColumns>
void across_block(const Front& front, Size first) {
  Size c = 0;
  for (; c + 8 <= front.width; c += 8) Kernel<kColumns, 2>::run(front, first, front.rows + c);
  if (c < front.width) Kernel<kColumns, 1>::run(front, first, front.rows + c);
}

void copy_row(const double* from, Size width, double* to) {
  for (Size c = 0; c < width; c += 4) store(to + c, load(from + c));
}

}  // namespace

void Cholesky::solve(const Context& all, Size width, double* block, Size stride) const {
  const Context context = all.limited_to(size_of(panels_) * width >> 19);
  const Dissection& tree = plan_.tree;
  const auto row_at = [&](Size position) { return block + tree.order[position] * stride; };
  const auto front_of = [&](Size number, Buffer<double>& rows) {
    rows.resize(plan_.front_size(number) * width);
    return Front{panels_.data() + plan_.panel_starts[number], tree.nodes[number].pivots(),
                 plan_.front_size(number), rows.data(), width};
  };

  // What a node subtracts from its border passes up through its parent, in a fixed order.
  std::vector<Buffer<double>> passed(tree.nodes.size());
  tree.visit_children_first(context, [&](Size number, const Context&, int) {
    const Dissection::Node& node = tree.nodes[number];
    const Front front = front_of(number, passed[number]);
    vectorised([&] {
      for (Size j = 0; j < front.pivots; ++j)
        copy_row(row_at(node.begin + j), width, front.rows + j * width);
      std::fill(front.rows + front.pivots * width, front.rows + front.size * width, 0.0);
      for (Size child = node.child; node.child >= 0 && child < node.child + 2; ++child) {
        const Buffer<double> rows = std::exchange(passed[child], {});
        const double* from = rows.data() + tree.nodes[child].pivots() * width;
        for (const Index row : plan_.parent_rows[child]) {
          double* to = front.rows + row * width;
          for (Size c = 0; c < width; c += 4, from += 4) store(to + c, load(to + c) + load(from));
        }
      }
      Size j = 0;
      for (; j + 4 <= front.pivots; j += 4) across_block<Forward, 4>(front, j);
      for (; j < front.pivots; ++j) across_block<Forward, 1>(front, j);
      for (j = 0; j < front.pivots; ++j)
        copy_row(front.rows + j * width, width, row_at(node.begin + j));
    });
  });

  PerWorker<Buffer<double>> scratch(context);
  tree.visit_parents_first(context, [&](Size number, const Context&, int worker) {
    const Dissection::Node& node = tree.nodes[number];
    const Front front = front_of(number, scratch.get(worker));
    vectorised([&] {
      for (Size j = 0; j < front.size; ++j) {
        const Size position =
            j < front.pivots ? node.begin + j : plan_.borders[number][j - front.pivots];
        copy_row(row_at(position), width, front.rows + j * width);
      }
      Size j = front.pivots;
      for (; j % 4 != 0; --j) across_block<Backward, 1>(front, j - 1);
      for (; j > 0; j -= 4) across_block<Backward, 4>(front, j - 4);
      for (j = 0; j < front.pivots; ++j)
        copy_row(front.rows + j * width, width, row_at(node.begin + j));
    });
  });
}

}  // namespace isofactor
