// Triangular solves for a few right-hand sides. BLAS would spend longer packing such thin blocks
// than multiplying them, so these kernels stream each panel once, four columns at a time.

#include "isofactor/sparse/cholesky.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

// A panel, and the rows of the right-hand sides that belong to its front.
struct Front {
  const double* panel;
  const float* rounded_panel;  // If that is null.
  double* widened;             // Room for four columns.
  Size pivots, size;
  double* rows;
  Size width;

  // Columns [first, first + count), from their diagonals down.
  const double* columns(Size first, Size count) const {
    if (panel) return panel + first * size;
    for (Size c = 0; c < count; ++c) {
      const float* from = rounded_panel + (first + c) * size;
      double* to = widened + c * size;
      Size i = first + c;
      for (; i + 4 <= size; i += 4) store(to + i, load_as_double(from + i));
      for (; i < size; ++i) to[i] = from[i];
    }
    return widened;
  }

  // The columns are short, and the processor does not foresee the jumps between them.
  void prefetch(Size first) const {
    if (panel || first < 0 || first + 4 > pivots) return;
    for (Size at = first * (size + 1); at < (first + 4) * size; at += 16)
      __builtin_prefetch(rounded_panel + at);
  }
};

// Eliminates pivots [first, first + kColumns) from the rows below them.
template <int kColumns, int kVectors, class Arithmetic>
struct Forward {
  static void run(const Front& front, const double* l, Size first, double* x) {
    const Size size = front.size, width = front.width;
    Carried<Double4> negated[kColumns][kVectors];
    for (int c = 0; c < kColumns; ++c) {
      const double inverse = 1 / l[c * size + first + c];
      for (int v = 0; v < kVectors; ++v) {
        Double4 value = load(x + (first + c) * width + 4 * v);
        for (int p = 0; p < c; ++p) value += l[p * size + first + c] * Double4(negated[p][v]);
        store(x + (first + c) * width + 4 * v, value * inverse);
        negated[c][v] = -(value * inverse);
      }
    }
    for (Size i = first + kColumns; i < size; ++i) {
      Carried<Double4> value[kVectors];
      for (int v = 0; v < kVectors; ++v) value[v] = carry(x + i * width + 4 * v);
      for (int c = 0; c < kColumns; ++c) {
        for (int v = 0; v < kVectors; ++v)
          Arithmetic::add_product(value[v], l[c * size + i], negated[c][v]);
      }
      for (int v = 0; v < kVectors; ++v) store(x + i * width + 4 * v, value[v]);
    }
  }
};

// Solves for pivots [first, first + kColumns), given the rows below them.
template <int kColumns, int kVectors, class Arithmetic>
struct Backward {
  static void run(const Front& front, const double* l, Size first, double* x) {
    const Size size = front.size, width = front.width;
    Carried<Double4> sums[kColumns][kVectors] = {};
    for (Size i = first + kColumns; i < size; ++i) {
      for (int v = 0; v < kVectors; ++v) {
        const Carried<Double4> known = carry(x + i * width + 4 * v);
        for (int c = 0; c < kColumns; ++c)
          Arithmetic::add_product(sums[c][v], l[c * size + i], known);
      }
    }
    for (int c = kColumns - 1; c >= 0; --c) {
      const double inverse = 1 / l[c * size + first + c];
      for (int v = 0; v < kVectors; ++v) {
        const Double4 value =
            (load(x + (first + c) * width + 4 * v) - Double4(sums[c][v])) * inverse;
        store(x + (first + c) * width + 4 * v, value);
        for (int p = 0; p < c; ++p) sums[p][v] += l[p * size + first + c] * value;
      }
    }
  }
};

template <template <int, int, class> class Kernel, int kColumns, class Arithmetic>
void across_block(Arithmetic, const Front& front, Size first) {
  const double* l = front.columns(first, kColumns);
  Size c = 0;
  for (; c + 8 <= front.width; c += 8)
    Kernel<kColumns, 2, Arithmetic>::run(front, l, first, front.rows + c);
  if (c < front.width) Kernel<kColumns, 1, Arithmetic>::run(front, l, first, front.rows + c);
}

void copy_row(const double* from, Size width, double* to) {
  for (Size c = 0; c < width; c += 4) store(to + c, load(from + c));
}

}  // namespace

void Cholesky::solve(const Context& all, Size width, double* block, Size stride,
                     double* energies) const {
  const Context context = all.limited_to(plan_.panel_starts.back() * width >> 19);
  const Dissection& tree = plan_.tree;
  const auto row_at = [&](Size position) { return block + tree.order[position] * stride; };
  PerWorker<Buffer<double>> widened(context);
  const auto front_of = [&](Size number, Buffer<double>& rows, int worker) {
    const Size size = plan_.front_size(number), start = plan_.panel_starts[number];
    rows.resize(size * width);
    widened.get(worker).resize(4 * size);
    return Front{is_rounded_ ? nullptr : panels_.data() + start,
                 is_rounded_ ? rounded_panels_.data() + start : nullptr,
                 widened.get(worker).data(),
                 tree.nodes[number].pivots(),
                 size,
                 rows.data(),
                 width};
  };
  // b' (L L')^-1 b is the squared length of what the first pass leaves.
  std::vector<double> squares(tree.nodes.size() * width, 0.0);

  // What a node subtracts from its border passes up through its parent, in a fixed order.
  std::vector<Buffer<double>> passed(tree.nodes.size());
  tree.visit_children_first(context, [&](Size number, const Context&, int worker) {
    const Dissection::Node& node = tree.nodes[number];
    const Front front = front_of(number, passed[number], worker);
    vectorised_and_fused([&](auto arithmetic) {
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
      for (; j + 4 <= front.pivots; j += 4) {
        front.prefetch(j + 4);
        across_block<Forward, 4>(arithmetic, front, j);
      }
      for (; j < front.pivots; ++j) across_block<Forward, 1>(arithmetic, front, j);
      for (j = 0; j < front.pivots; ++j) {
        const double* row = front.rows + j * width;
        copy_row(row, width, row_at(node.begin + j));
        for (Size c = 0; c < width; c += 4) {
          double* to = &squares[number * width + c];
          store(to, load(to) + load(row + c) * load(row + c));
        }
      }
    });
  });
  if (energies) {
    std::fill_n(energies, width, 0.0);
    for (Size at = 0; at < size_of(squares); at += width)
      add_scaled(energies, 1.0, &squares[at], width);
  }

  PerWorker<Buffer<double>> scratch(context);
  tree.visit_parents_first(context, [&](Size number, const Context&, int worker) {
    const Dissection::Node& node = tree.nodes[number];
    const Front front = front_of(number, scratch.get(worker), worker);
    vectorised_and_fused([&](auto arithmetic) {
      for (Size j = 0; j < front.size; ++j) {
        const Size position =
            j < front.pivots ? node.begin + j : plan_.borders[number][j - front.pivots];
        copy_row(row_at(position), width, front.rows + j * width);
      }
      Size j = front.pivots;
      for (; j % 4 != 0; --j) across_block<Backward, 1>(arithmetic, front, j - 1);
      for (; j > 0; j -= 4) {
        front.prefetch(j - 8);
        across_block<Backward, 4>(arithmetic, front, j - 4);
      }
      for (j = 0; j < front.pivots; ++j)
        copy_row(front.rows + j * width, width, row_at(node.begin + j));
    });
  });
}

}  // namespace isofactor
