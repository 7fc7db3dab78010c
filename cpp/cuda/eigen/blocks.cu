#include "eigen/blocks.hpp"
#include "support/launch.cuh"

// The blocks are so thin that memory sets the pace, so each thread makes one number, and the cache
// serves what adjacent threads share.
namespace isofactor::gpu {
namespace {

constexpr Size kMostParts = 1024;
constexpr Size kFewestRowsInPart = 32;

__global__ void copy_block(Block from, Block to) {
  const Size row = item_number() / to.width, c = item_number() % to.width;
  if (row < to.rows) to[row][c] = from[row][c];
}

__global__ void partial_products(Block a, Block b, Size rows_in_part, double* parts) {
  const Size at = item_number(), cell = at % (a.width * b.width);
  const Size first = at / (a.width * b.width) * rows_in_part;
  if (first >= a.rows) return;
  const Size i = cell / b.width, j = cell % b.width, last = std::min(a.rows, first + rows_in_part);
  double total = 0;
  for (Size row = first; row < last; ++row) total += a[row][i] * b[row][j];
  parts[at] = total;
}

__global__ void add_parts(const double* parts, Size count, Size cells, double* out) {
  const Size cell = item_number();
  if (cell >= cells) return;
  double total = 0;
  for (Size part = 0; part < count; ++part) total += parts[part * cells + cell];
  out[cell] = total;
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

}  // namespace

void DeviceBlocks::copy(const Block& from, const Block& to) {
  launch_each(copy_block, to.rows * to.width, from, to);
}

Block DeviceBlocks::packed(const Block& like, DeviceBuffer<double>& storage) {
  return {storage.reserve(like.rows * like.width), like.rows, like.width, like.width};
}

const double* DeviceBlocks::uploaded(const double* values, Size count) {
  small_.reserve(count);
  small_.upload(values, count);
  return small_.data();
}

std::shared_ptr<double> DeviceBlocks::zeros(Size count) {
  const auto owner = std::make_shared<DeviceBuffer<double>>(DeviceBuffer<double>::zeros(count));
  return {owner, owner->data()};
}

void DeviceBlocks::on_host(const Block& block, const BlockAction& action) {
  const Block staged = packed(block, tall_);
  Buffer<double> values(block.rows * block.width);
  copy(block, staged);
  tall_.download(values.data(), size_of(values));
  action({values.data(), block.rows, block.width, block.width});
  tall_.upload(values.data(), size_of(values));
  copy(staged, block);
}

void DeviceBlocks::inner_products(const Block& a, const Block& b, double* out) {
  const Size rows_in_part = std::max(kFewestRowsInPart, ceil_div(a.rows, kMostParts));
  const Size count = ceil_div(a.rows, rows_in_part), cells = a.width * b.width;
  double *parts = parts_.reserve(count * cells), *sums = small_.reserve(cells);
  launch_each(partial_products, count * cells, a, b, rows_in_part, parts);
  launch_each(add_parts, cells, parts, count, cells, sums);
  small_.download(out, cells);
}

void DeviceBlocks::combine(const Block& in, const double* weights, const Block& out) {
  const Block staged = packed(out, tall_);
  launch_each(combine_columns, out.rows * out.width, in, uploaded(weights, in.width * out.width),
              staged);
  copy(staged, out);
}

void DeviceBlocks::residuals(const Block& vectors, const Block& images, const double* values,
                             const Block& out, double* squared_lengths) {
  const Size width = out.width;
  launch_each(subtract_scaled, out.rows * width, images, vectors, uploaded(values, width), out);
  Buffer<double> gram(width * width);
  inner_products(out, out, gram.data());
  for (Size c = 0; c < width; ++c) squared_lengths[c] = gram[c * width + c];
}

}  // namespace isofactor::gpu
