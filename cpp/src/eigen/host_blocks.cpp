#include "host_blocks.hpp"

#include "isofactor/support/blas.hpp"
#include "isofactor/support/simd.hpp"

// Most blocks are too thin for BLAS to repay its packing. The widths of `b` and `out` are multiples
// of 4, and the kernels keep a 4-row tile of the result in registers.
namespace isofactor {
namespace {

constexpr Size kRowsInCache = 64;
constexpr Size kNarrowestForBlas = 16;

Size rows_per_task(Size rows, Size operations) {
  return round_up(std::max(grain_for(operations / 8), rows / 256), kRowsInCache);
}

// tile[r] += the sum over s of left[r * row_step + s * inner_step] * right[s * right_step].
template <int kRows, int kVectors, class Arithmetic>
void accumulate(const double* left, Size row_step, Size inner_step, const double* right,
                Size right_step, Size inner, double* tile, Size tile_step) {
  Carried<Double4> sums[kRows][kVectors] = {};
  for (Size s = 0; s < inner; ++s) {
    for (int v = 0; v < kVectors; ++v) {
      const Carried<Double4> value = carry(right + s * right_step + 4 * v);
      for (int r = 0; r < kRows; ++r)
        Arithmetic::add_product(sums[r][v], left[r * row_step + s * inner_step], value);
    }
  }
  for (int r = 0; r < kRows; ++r) {
    for (int v = 0; v < kVectors; ++v) {
      double* to = tile + r * tile_step + 4 * v;
      store(to, carry(to) + sums[r][v]);
    }
  }
}

// out (rows by width, packed) += left * right, with `left` read through its two steps.
void multiply_add(const double* left, Size row_step, Size inner_step, const double* right,
                  Size right_step, Size rows, Size inner, Size width, double* out) {
  if (width >= kNarrowestForBlas) {
    return blas::gemm('N', inner_step == 1 ? 'N' : 'T', width, rows, inner, 1.0, right, right_step,
                      left, row_step * inner_step, 1.0, out, width);
  }
  const auto across = [&](auto arithmetic, auto tile_rows, Size r) {
    using Arithmetic = decltype(arithmetic);
    constexpr int kRows = decltype(tile_rows)::value;
    Size c = 0;
    for (; c + 8 <= width; c += 8) {
      accumulate<kRows, 2, Arithmetic>(left + r * row_step, row_step, inner_step, right + c,
                                       right_step, inner, out + r * width + c, width);
    }
    if (c == width) return;
    accumulate<kRows, 1, Arithmetic>(left + r * row_step, row_step, inner_step, right + c,
                                     right_step, inner, out + r * width + c, width);
  };
  vectorised_and_fused([&](auto arithmetic) {
    Size r = 0;
    for (; r + 4 <= rows; r += 4) across(arithmetic, std::integral_constant<int, 4>(), r);
    for (; r < rows; ++r) across(arithmetic, std::integral_constant<int, 1>(), r);
  });
}

// Adds up parts of `count` numbers each, in their order.
void add_parts(const std::vector<double>& parts, Size count, double* out) {
  std::fill_n(out, count, 0.0);
  for (Size first = 0; first < size_of(parts); first += count)
    add_scaled(out, 1.0, &parts[first], count);
}

}  // namespace

std::shared_ptr<double> HostBlocks::zeros(Size count) {
  const auto owner = std::make_shared<Buffer<double>>(count);
  double* data = owner->data();
  parallel_for(context_, count, grain_for(1),
               [&](Size begin, Size end, int) { std::fill(data + begin, data + end, 0.0); });
  return {owner, data};
}

void HostBlocks::inner_products(const Block& a, const Block& b, double* out) {
  const Size count = a.width * b.width, grain = rows_per_task(a.rows, count);
  std::vector<double> parts(ceil_div(a.rows, grain) * count);
  parallel_for(context_, a.rows, grain, [&](Size begin, Size end, int) {
    std::vector<double> part(count, 0.0);
    for (Size first = begin; first < end; first += kRowsInCache) {
      multiply_add(a[first], 1, a.stride, b[first], b.stride, a.width,
                   std::min(kRowsInCache, end - first), b.width, part.data());
    }
    std::copy(part.begin(), part.end(), &parts[begin / grain * count]);
  });
  add_parts(parts, count, out);
}

void HostBlocks::combine(const Block& in, const double* weights, const Block& out) {
  const Size grain = rows_per_task(in.rows, in.width * out.width);
  std::vector<std::pair<Size, Size>> runs;  // Of the columns that have any weight.
  for (Size c = 0; c < in.width; ++c) {
    const double* own = weights + c * out.width;
    if (std::count(own, own + out.width, 0.0) == out.width) continue;
    if (runs.empty() || runs.back().second < c) runs.emplace_back(c, c);
    ++runs.back().second;
  }
  parallel_for(context_, in.rows, grain, [&](Size begin, Size end, int) {
    Buffer<double> result(kRowsInCache * out.width);
    for (Size first = begin; first < end; first += kRowsInCache) {
      const Size rows = std::min(kRowsInCache, end - first);
      std::fill(result.begin(), result.end(), 0.0);
      for (const auto& [from, to] : runs) {
        multiply_add(in[first] + from, in.stride, 1, weights + from * out.width, out.width, rows,
                     to - from, out.width, result.data());
      }
      for (Size r = 0; r < rows; ++r) {
        for (Size c = 0; c < out.width; c += 4) {
          std::memcpy(out[first + r] + c, &result[r * out.width + c], sizeof(Double4));
        }
      }
    }
  });
}

void HostBlocks::residuals(const Block& vectors, const Block& images, const double* values,
                           const Block& out, double* squared_lengths) {
  const Size width = out.width, grain = grain_for(2 * width);
  std::vector<double> parts(ceil_div(out.rows, grain) * width);
  parallel_for(context_, out.rows, grain, [&](Size begin, Size end, int) {
    std::vector<double> sums(width, 0.0);
    for (Size row = begin; row < end; ++row) {
      const double *vector = vectors[row], *image = images[row];
      double* residual = out[row];
      for (Size c = 0; c < width; ++c) {
        residual[c] = image[c] - values[c] * vector[c];
        sums[c] += residual[c] * residual[c];
      }
    }
    std::copy(sums.begin(), sums.end(), &parts[begin / grain * width]);
  });
  add_parts(parts, width, squared_lengths);
}

}  // namespace isofactor
