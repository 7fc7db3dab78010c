#include "isofactor/ica/histograms.hpp"

#include <cmath>

#include "isofactor/support/blas.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

constexpr float kKnee = 2;
constexpr float kMiddle = (kGridPoints - 1) / 2;
// Puts the last grid point at 256, which no white signal of up to 65,536 samples can pass.
constexpr float kReach = kMiddle + 1;
constexpr Size kBlockRows = 256;
constexpr Size kMostParts = 32;

// Also holds NaN, so that no input can index outside a table.
float within_grid(float place) {
  constexpr float kLast = kGridPoints - 1.001f;
  place = place > 0 ? place : 0;
  return place < kLast ? place : kLast;
}

// The mean over rows of what add(begin, end, worker, sums) adds for each block of rows. The parts
// do not depend on the thread count, and are summed in order.
template <class Add>
Buffer<double> mean_over_blocks(const Context& context, Size rows, Size columns, Size size,
                                const Add& add) {
  const Size grain = round_up(std::max(ceil_div(rows, kMostParts), grain_for(columns)), kBlockRows);
  std::vector<std::vector<double>> parts(ceil_div(rows, grain));
  parallel_for(context, rows, grain, [&](Size begin, Size end, int worker) {
    std::vector<double>& sums = parts[begin / grain];
    sums.resize(size);
    for (Size first = begin; first < end; first += kBlockRows) {
      context.check();
      add(first, std::min(first + kBlockRows, end), worker, sums.data());
    }
  });
  Buffer<double> mean(size, 0.0);
  for (const auto& sums : parts) add_scaled(mean.data(), 1.0 / rows, sums.data(), size);
  return mean;
}

}  // namespace

Buffer<double> source_grid() {
  Buffer<double> grid(kGridPoints);
  for (Size at = 0; at < kGridPoints; ++at) {
    const double squashed = (at - double(kMiddle)) / kReach;
    grid[at] = kKnee * squashed / (1 - std::abs(squashed));
  }
  return grid;
}

BinnedSources bin_sources(const Context& context, Table<const float> white,
                          Table<const float> turn) {
  const Size d = turn.columns, width = white.columns;
  Buffer<float> places(white.rows * d);
  const auto add = [&](Size begin, Size end, int, double* counts) {
    float* block = &places[begin * d];
    const Size rows = end - begin;
    blas::gemm('N', 'N', d, rows, width, 1.0f, turn.data, d, white[begin], width, 0.0f, block, d);
    vectorised([&] {
      for (Size at = 0; at < rows * d; ++at)
        block[at] = within_grid(kMiddle + kReach * block[at] / (kKnee + std::abs(block[at])));
    });
    for (Size source = 0; source < d; ++source, counts += kGridPoints) {
      for (Size row = 0; row < rows; ++row) {
        const float place = block[row * d + source];
        const int below = place;
        const double share = place - below;
        counts[below] += 1 - share;
        counts[below + 1] += share;
      }
    }
  };
  Buffer<double> shares = mean_over_blocks(context, white.rows, d, d * kGridPoints, add);
  return {std::move(places), std::move(shares)};
}

Buffer<double> mean_products(const Context& context, Table<const float> white,
                             Table<const float> places, Table<const float> functions) {
  const Size d = places.columns, width = white.columns;
  PerWorker<Buffer<float>> scratch(context);
  const auto add = [&](Size begin, Size end, int worker, double* sums) {
    float* values = scratch.get(worker, (kBlockRows + width) * d).data();
    float* products = values + kBlockRows * d;
    for (Size row = begin; row < end; ++row) {
      for (Size source = 0; source < d; ++source) {
        const float place = within_grid(places[row][source]);
        const int below = place;
        const float* ends = functions[source] + below;
        values[(row - begin) * d + source] = ends[0] + (place - below) * (ends[1] - ends[0]);
      }
    }
    blas::gemm('N', 'T', d, width, end - begin, 1.0f, values, d, white[begin], width, 0.0f,
               products, d);
    for (Size at = 0; at < width * d; ++at) sums[at] += products[at];
  };
  return mean_over_blocks(context, white.rows, d, width * d, add);
}

}  // namespace isofactor
