#include "eigen/cycle.cuh"

namespace isofactor::gpu {
namespace {

// The positions of one colour, and the inverses of their aggregates' blocks.
struct Colour {
  Size first, last;
  const Index *labels, *starts, *members;
  const Size* inverse_starts;
  const float* inverses;
};

struct Transfer {
  SparseView<float> entries;
  int functions, lanes;
};

__global__ void narrow(Block block, const Index* positions, Table<float> out) {
  const Size row = item_number() / block.width, c = item_number() % block.width;
  if (row < block.rows) out[positions[row]][c] = static_cast<float>(block[row][c]);
}

__global__ void subtract_triangle(Colour colour, SparseView<float> triangle, Table<float> values,
                                  Table<float> rest) {
  const Size at = colour.first + warp_number();
  if (at >= colour.last) return;
  const ListsView& pattern = triangle.pattern;
  sum_columns(
      pattern.starts[at], pattern.starts[at + 1], values.columns,
      [&](Size e, int c) { return triangle.values[e] * values[pattern.items[e]][c]; },
      [&](int c, float total) { rest[at][c] = values[at][c] - total; });
}

__global__ void apply_inverses(Colour colour, Table<float> rest, Table<float> values) {
  const Size at = colour.first + warp_number();
  if (at >= colour.last) return;
  const Index aggregate = colour.labels[colour.members[at]];
  const Size first = colour.starts[aggregate], size = colour.starts[aggregate + 1] - first;
  const float* inverse = colour.inverses + colour.inverse_starts[aggregate] +
                         (at - first) * Splitting::stride_for(size);
  sum_columns(
      0, size, values.columns, [&](Size j, int c) { return inverse[j] * rest[first + j][c]; },
      [&](int c, float total) { values[at][c] = total; });
}

// coarse = -P' fine, with a warp for each column of P.
__global__ void restrict_negated(Transfer by_aggregate, Table<float> fine, Block coarse) {
  const Size column = warp_number();
  if (column >= coarse.rows) return;
  const ListsView& pattern = by_aggregate.entries.pattern;
  const Size aggregate = column / by_aggregate.functions;
  const float* weights = by_aggregate.entries.values + column % by_aggregate.functions;
  sum_columns(
      pattern.starts[aggregate], pattern.starts[aggregate + 1], coarse.width,
      [&](Size e, int c) {
        return double{weights[e * by_aggregate.lanes]} * fine[pattern.items[e]][c];
      },
      [&](int c, double total) { coarse[column][c] = -total; });
}

// out = swept + P coarse. A row has only a few entries, so a thread makes each number.
__global__ void prolong_and_add(Transfer by_row, const Index* positions, Table<float> swept,
                                Block coarse, Block out) {
  const Size row = item_number() / out.width, c = item_number() % out.width;
  if (row >= out.rows) return;
  const ListsView& pattern = by_row.entries.pattern;
  double total = 0;
  for (Size e = pattern.starts[row]; e < pattern.starts[row + 1]; ++e) {
    const Size first = Size{pattern.items[e]} * by_row.functions;
    for (int f = 0; f < by_row.functions; ++f)
      total += by_row.entries.values[e * by_row.lanes + f] * coarse[first + f][c];
  }
  out[row][c] = swept[positions[row]][c] + total;
}

struct StoreResidual {
  Block target;
  const Index* positions;
  Table<float> out;

  __device__ void operator()(Size row, int c, double image) const {
    out[positions[row]][c] = static_cast<float>(target[row][c] - image);
  }
};

__global__ void add_swept(const Index* positions, Table<float> swept, Block out) {
  const Size row = item_number() / out.width, c = item_number() % out.width;
  if (row < out.rows) out[row][c] += swept[positions[row]][c];
}

}  // namespace

DeviceCycle::DeviceCycle(const SparseView<double>& matrix, DeviceBlocks& algebra,
                         const CoarseSpace& space, const Cholesky& factor, Size width)
    : matrix_(matrix),
      algebra_(algebra),
      space_(space),
      width_(width),
      lower_(space.splitting.lower.starts, space.splitting.lower.columns,
             space.splitting.lower.values),
      upper_(space.splitting.upper.starts, space.splitting.upper.columns,
             space.splitting.upper.values),
      by_row_(space.prolongator.by_row.starts, space.prolongator.by_row.others,
              space.prolongator.by_row.values),
      by_aggregate_(space.prolongator.by_aggregate.starts, space.prolongator.by_aggregate.others,
                    space.prolongator.by_aggregate.values),
      labels_(space.aggregates.labels),
      starts_(space.aggregates.starts),
      members_(space.aggregates.members),
      positions_(space.aggregates.positions),
      inverse_starts_(space.splitting.inverse_starts),
      inverses_(space.splitting.inverses),
      factor_(factor),
      swept_(matrix.pattern.count * width),
      rest_(swept_.size()),
      coarse_(space.prolongator.columns() * width),
      solution_(swept_.size()),
      energies_(std::make_shared<Buffer<double>>(width, kInfinity)) {
  require(size_of(space.aggregates.task_starts) == space.aggregates.count() + 1,
          "on a GPU, each task of a sweep must be one aggregate");
}

void DeviceCycle::sweep(bool forward, float* data) {
  const Aggregates& aggregates = space_.aggregates;
  const Size size = matrix_.pattern.count, colours = size_of(aggregates.colour_starts) - 1;
  const Table<float> values{data, size, width_}, rest{rest_.data(), size, width_};
  for (Size step = 0; step < colours; ++step) {
    const Index* range = &aggregates.colour_starts[forward ? step : colours - 1 - step];
    const Colour colour{aggregates.starts[range[0]],
                        aggregates.starts[range[1]],
                        labels_.data(),
                        starts_.data(),
                        members_.data(),
                        inverse_starts_.data(),
                        inverses_.data()};
    launch_warps(subtract_triangle, colour.last - colour.first, colour,
                 (forward ? lower_ : upper_).view(), values, rest);
    launch_warps(apply_inverses, colour.last - colour.first, colour, rest, values);
  }
}

void DeviceCycle::apply(const Block& block) {
  const Size size = block.rows, count = size * width_;
  const Table<float> swept{swept_.data(), size, width_}, rest{rest_.data(), size, width_};
  const Block coarse{coarse_.data(), coarse_.size() / width_, width_, width_};
  const Block solution{solution_.data(), size, width_, width_};
  const int functions = space_.prolongator.functions, lanes = space_.prolongator.lanes;

  launch_each(narrow, count, block, positions_.data(), swept);
  sweep(true, swept.data);
  multiply(upper_.view(), swept.data, width_, width_, StoreInto<float>{rest.data, width_});
  launch_warps(restrict_negated, coarse.rows, Transfer{by_aggregate_.view(), functions, lanes},
               rest, coarse);

  factor_.solve(coarse);

  launch_each(prolong_and_add, count, Transfer{by_row_.view(), functions, lanes}, positions_.data(),
              swept, coarse, solution);
  multiply(matrix_, solution.data, width_, width_, StoreResidual{block, positions_.data(), swept});
  sweep(false, swept.data);
  launch_each(add_swept, count, positions_.data(), swept, solution);
  algebra_.queue_column_products(block, solution, energies_);
  DeviceBlocks::copy(solution, block);
}

}  // namespace isofactor::gpu
