#include "eigen/blocks.hpp"
#include "support/warp.cuh"

// The blocks are so thin that memory sets the pace, so each thread makes one number, and the cache
// serves what adjacent threads share.
namespace isofactor::gpu {
namespace {

constexpr Size kMostParts = 2048;
constexpr Size kFewestRowsInPart = 32;
// As in the core's solver: a column that keeps less of its squared length depends on the others.
constexpr double kLeastKeptShare = 1e-13;

__global__ void copy_block(Block from, Block to) {
  const Size row = item_number() / to.width, c = item_number() % to.width;
  if (row < to.rows) to[row][c] = from[row][c];
}

__global__ void partial_products(Block a, Block b, Size cells, Size step, Size rows_in_part,
                                 double* parts) {
  const Size first = item_number() / cells * rows_in_part, cell = item_number() % cells * step;
  if (first >= a.rows) return;
  const Size i = cell / b.width, j = cell % b.width, last = std::min(a.rows, first + rows_in_part);
  double total = 0;
  for (Size row = first; row < last; ++row) total += a[row][i] * b[row][j];
  parts[item_number()] = total;
}

// A warp for four cells, which share a sector of memory.
__global__ void add_parts(const double* parts, Size count, Size cells, double* out) {
  if (warp_number() * 4 >= cells) return;
  const Size cell = warp_number() * 4 + lane() % 4;
  double total = 0;
  for (Size part = lane() / 4; part < count && cell < cells; part += kWarp / 4)
    total += parts[part * cells + cell];
  total = warp_sum(total, kWarp / 2, 4);
  if (lane() < 4 && cell < cells) out[cell] = total;
}

__global__ void combine_columns(Block in, const double* weights, Block out) {
  const Size row = item_number() / out.width, c = item_number() % out.width;
  if (row >= out.rows) return;
  double total = 0;
  for (Size i = 0; i < in.width; ++i) total += in[row][i] * weights[i * out.width + c];
  out[row][c] = total;
}

__global__ void subtract_scaled(Block images, Block vectors, const double* values, Block out) {
  const Size row = item_number() / out.width, c = item_number() % out.width;
  if (row < out.rows) out[row][c] = images[row][c] - values[c] * vectors[row][c];
}

// From products = [B W]'W, one warp finds the weights on [B W] that take B out of W and, if asked,
// make the rest orthonormal. With C = B'W, that rest has the Gram matrix W'W - C'C. Its Cholesky
// elimination, by columns, is done to the weights too. `table` is the Gram matrix above the
// weights.
__global__ void find_weights(Table<const double> products, bool orthonormal, Table<double> table,
                             double* kept_shares) {
  const int width = products.columns, earlier = products.rows - width, cells = table.rows * width;
  const auto scale = [&](int c) {
    return products[earlier + c][c] > 1e-280 ? 1 / sqrt(products[earlier + c][c]) : 0;
  };
  for (int cell = lane(); cell < cells; cell += kWarp) {
    const int row = cell / width, c = cell % width, source = row - width;
    double value = 0;
    if (source < 0) {
      value = products[earlier + row][c];
      for (int i = 0; i < earlier; ++i) value -= products[i][row] * products[i][c];
      value *= scale(row);
    } else {
      value = source < earlier ? -products[source][c] : source - earlier == c;
    }
    table[row][c] = value * scale(c);
  }
  if (!orthonormal) return;

  __syncwarp();
  for (int j = 0; j < width; ++j) {
    const double inverse = table[j][j] > kLeastKeptShare ? 1 / table[j][j] : 0;
    for (int cell = (j + 1) * width + lane(); cell < cells; cell += kWarp) {
      const int row = cell / width, c = cell % width;
      if (c > j) table[row][c] -= table[row][j] * table[j][c] * inverse;
    }
    __syncwarp();
  }
  for (int cell = width * width + lane(); cell < cells; cell += kWarp) {
    const int c = cell % width;
    const bool is_kept = table[c][c] > kLeastKeptShare;
    table.data[cell] = is_kept ? table.data[cell] / sqrt(table[c][c]) : 0;
    // A NaN is passed on, for the host to find.
    if (cell / width == width) kept_shares[c] = table[c][c] <= kLeastKeptShare ? 0 : table[c][c];
  }
}

}  // namespace

void DeviceBlocks::copy(const Block& from, const Block& to) {
  launch_each(copy_block, to.rows * to.width, from, to);
}

Block DeviceBlocks::packed(const Block& like) {
  return {tall_.reserve(like.rows * like.width), like.rows, like.width, like.width};
}

const double* DeviceBlocks::uploaded(const double* values, Size count) {
  small_.reserve(count);
  small_.upload(values, count);
  return small_.data();
}

double* DeviceBlocks::notes_for(Size width) {
  if (noted_width() != width) notes_ = DeviceBuffer<double>::zeros(3 * width);
  return notes_.data();
}

std::shared_ptr<double> DeviceBlocks::zeros(Size count) {
  const auto owner = std::make_shared<DeviceBuffer<double>>(DeviceBuffer<double>::zeros(count));
  return {owner, owner->data()};
}

void DeviceBlocks::on_host(const Block& block, const BlockAction& action) {
  const Block staged = packed(block);
  Buffer<double> values(block.rows * block.width);
  copy(block, staged);
  tall_.download(values.data(), size_of(values));
  action({values.data(), block.rows, block.width, block.width});
  tall_.upload(values.data(), size_of(values));
  copy(staged, block);
}

void DeviceBlocks::queue_products(const Block& a, const Block& b, Size step, double* out) {
  const Size rows_in_part = std::max(kFewestRowsInPart, ceil_div(a.rows, kMostParts));
  const Size count = ceil_div(a.rows, rows_in_part), cells = ceil_div(a.width * b.width, step);
  double* parts = parts_.reserve(count * cells);
  launch_each(partial_products, count * cells, a, b, cells, step, rows_in_part, parts);
  launch_warps(add_parts, ceil_div(cells, 4), parts, count, cells, out);
}

void DeviceBlocks::inner_products(const Block& a, const Block& b, double* out) {
  const Size noted = notes_.size(), cells = a.width * b.width;
  double* results = small_.reserve(noted + cells);
  copy({notes_.data(), 1, noted, noted}, {results, 1, noted, noted});
  queue_products(a, b, 1, results + noted);
  arrived_.resize(noted + cells);
  small_.download(arrived_.data(), noted + cells);
  std::copy_n(arrived_.data() + noted, cells, out);
  if (const auto awaited = std::exchange(awaited_, nullptr))
    std::copy_n(arrived_.data() + 2 * noted_width(), noted_width(), awaited->data());
}

void DeviceBlocks::queue_column_products(const Block& a, const Block& b,
                                         std::shared_ptr<Buffer<double>> out) {
  queue_products(a, b, b.width + 1, notes_for(b.width) + 2 * b.width);
  awaited_ = std::move(out);
}

void DeviceBlocks::queue_combine(const Block& in, const double* weights, const Block& out) {
  const Block staged = packed(out);
  launch_each(combine_columns, out.rows * out.width, in, weights, staged);
  copy(staged, out);
}

void DeviceBlocks::combine(const Block& in, const double* weights, const Block& out) {
  queue_combine(in, uploaded(weights, in.width * out.width), out);
}

// The first pass only projects, since W'W - C'C may cancel. The second leaves errors that grow with
// the square of the columns' condition number, and the third removes them.
void DeviceBlocks::queue_orthonormalise(const Block& basis, Size width) {
  const Block fresh = basis.columns(basis.width - width, width);
  double* products = small_.reserve((2 * basis.width + width) * width);
  const Table<double> table{products + basis.width * width, width + basis.width, width};
  for (int pass = 0; pass < 3; ++pass) {
    queue_products(basis, fresh, 1, products);
    launch(find_weights, 1, kWarp, 0, Table<const double>{products, basis.width, width}, pass > 0,
           table, notes_for(width));
    queue_combine(basis, table[width], fresh);
  }
}

void DeviceBlocks::queue_residuals(const Block& vectors, const Block& images, const double* values,
                                   const Block& out) {
  const Size width = out.width;
  launch_each(subtract_scaled, out.rows * width, images, vectors, uploaded(values, width), out);
  queue_products(out, out, width + 1, notes_for(width) + width);
}

void DeviceBlocks::residuals(const Block& vectors, const Block& images, const double* values,
                             const Block& out, double* squared_lengths) {
  queue_residuals(vectors, images, values, out);
  arrived_ = notes_.download();
  std::copy_n(squared_residuals(), out.width, squared_lengths);
}

}  // namespace isofactor::gpu
