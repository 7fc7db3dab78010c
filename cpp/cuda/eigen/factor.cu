#include "eigen/factor.cuh"
#include "eigen/product.cuh"

namespace isofactor::gpu {
namespace {

// Some of the fronts' rows.
struct Fronts {
  const DeviceFactor::Node* nodes;
  const DeviceFactor::Row* rows;
  double* panels;
  Size first, last;
};

// A warp for each row m of M, which solves m L = a row of [I; -B] from its last entry back. A lane
// reads and writes only its own entries.
__global__ void invert_panels(Fronts fronts, const double* column_major) {
  const Size row = warp_number();
  if (row >= fronts.last) return;
  const DeviceFactor::Node node = fronts.nodes[fronts.rows[row].node];
  const Index seat = row - node.first_row, end = std::min(node.pivots, seat + 1);
  double* m = fronts.panels + node.panel + Size{seat} * node.pivots;
  for (Index j = end - 1; j >= 0; --j) {
    const double* column = column_major + node.panel + Size{j} * node.size;
    double known = 0;
    for (Index i = own_place_after(j); i < end; i += kWarp) known += m[i] * column[i];
    known = warp_sum(known);
    const double wanted = seat < node.pivots ? seat == j : -column[seat];
    if (lane() == j % kWarp) m[j] = (wanted - known) / column[j];
  }
}

// A front's right-hand sides: its pivots' own, and what its children pass up.
__global__ void gather(Fronts fronts, Block block, Block eliminated, Block gathered) {
  const Size row = fronts.first + item_number() / block.width, c = item_number() % block.width;
  if (row >= fronts.last) return;
  const DeviceFactor::Row own = fronts.rows[row];
  const DeviceFactor::Node node = fronts.nodes[own.node];
  double total = row - node.first_row < node.pivots ? block[own.source][c] : 0;
  for (const Index child : own.children) total += child < 0 ? 0 : eliminated[child][c];
  gathered[row][c] = total;
}

__global__ void eliminate(Fronts fronts, Block gathered, Block eliminated) {
  const Size row = fronts.first + warp_number();
  if (row >= fronts.last) return;
  const DeviceFactor::Node node = fronts.nodes[fronts.rows[row].node];
  const Index seat = row - node.first_row;
  const double* m = fronts.panels + node.panel + Size{seat} * node.pivots;
  sum_columns(
      0, std::min(node.pivots, seat + 1), gathered.width,
      [&](Size j, int c) { return m[j] * gathered[node.first_row + j][c]; },
      [&](int c, double total) {
        eliminated[row][c] = seat < node.pivots ? total : total + gathered[row][c];
      });
}

// A front's border belongs to its ancestors, whose rows of the block are solved by now.
__global__ void substitute(Fronts fronts, Block eliminated, Block block) {
  const Size row = fronts.first + warp_number();
  if (row >= fronts.last) return;
  const DeviceFactor::Node node = fronts.nodes[fronts.rows[row].node];
  const Index seat = row - node.first_row;
  if (seat >= node.pivots) return;
  const double* column = fronts.panels + node.panel + seat;
  sum_columns(
      seat, node.size, block.width,
      [&](Size i, int c) {
        const Size other = node.first_row + i;
        const double* known =
            i < node.pivots ? eliminated[other] : block[fronts.rows[other].source];
        return column[i * node.pivots] * known[c];
      },
      [&](int c, double total) { block[fronts.rows[row].source][c] = total; });
}

}  // namespace

DeviceFactor::DeviceFactor(const Cholesky& factor) {
  const CholeskyPlan& plan = factor.plan();
  const Dissection& tree = plan.tree;
  Buffer<Node> nodes;
  Buffer<Row> rows;
  for (Index number = 0; number < size_of(tree.nodes); ++number) {
    const Dissection::Node& node = tree.nodes[number];
    nodes.push_back({size_of(rows), plan.panel_starts[number], static_cast<Index>(node.pivots()),
                     static_cast<Index>(plan.front_size(number))});
    for (Index at = node.begin; at < node.end; ++at)
      rows.push_back({number, tree.order[at], {-1, -1}});
    for (const Index at : plan.borders[number]) rows.push_back({number, tree.order[at], {-1, -1}});
  }
  require(size_of(rows) <= std::numeric_limits<Index>::max(), "the factor has too many rows");
  for (Size number = 0; number < size_of(nodes); ++number) {
    for (int side = 0; side < 2 && tree.nodes[number].child >= 0; ++side) {
      const Size child = tree.nodes[number].child + side;
      Index passed = nodes[child].first_row + nodes[child].pivots;
      for (const Index seat : plan.parent_rows[child])
        rows[nodes[number].first_row + seat].children[side] = passed++;
    }
  }
  for (const Size number : tree.level_starts)
    level_starts_.push_back(number < size_of(nodes) ? nodes[number].first_row : size_of(rows));

  nodes_ = DeviceBuffer<Node>(nodes);
  rows_ = DeviceBuffer<Row>(rows);
  const DeviceBuffer<double> column_major(factor.panels());
  panels_ = DeviceBuffer<double>(column_major.size());
  launch_warps(invert_panels, rows_.size(),
               Fronts{nodes_.data(), rows_.data(), panels_.data(), 0, rows_.size()},
               column_major.data());
}

void DeviceFactor::solve(const Block& block) {
  const Size width = block.width, count = rows_.size(), levels = size_of(level_starts_) - 1;
  const Block gathered{gathered_.reserve(count * width), count, width, width};
  const Block eliminated{eliminated_.reserve(count * width), count, width, width};
  const auto at_level = [&](Size level) {
    return Fronts{nodes_.data(), rows_.data(), panels_.data(), level_starts_[level],
                  level_starts_[level + 1]};
  };
  for (Size level = levels - 1; level >= 0; --level) {
    const Fronts fronts = at_level(level);
    launch_each(gather, (fronts.last - fronts.first) * width, fronts, block, eliminated, gathered);
    launch_warps(eliminate, fronts.last - fronts.first, fronts, gathered, eliminated);
  }
  for (Size level = 0; level < levels; ++level) {
    const Fronts fronts = at_level(level);
    launch_warps(substitute, fronts.last - fronts.first, fronts, eliminated, block);
  }
}

}  // namespace isofactor::gpu
