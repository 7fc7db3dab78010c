// Exact search, in rounds. Each tile of queries walks outwards through the other tiles, and skips
// those whose ball is out of reach. A round takes the next few tiles of every walk, bounds each
// pair of tiles in a block of its own, and measures in double the rows that are left. The first
// round takes enough tiles to fill the device. Later ones take more, as the reaches settle.

#include "neighbors/knn.hpp"
#include "neighbors/round.cuh"

namespace isofactor::gpu {
namespace {

constexpr Size kUsualSlots = 16;
// A round has at most this many blocks for each that the device holds at once.
constexpr Size kMostWaves = 32;
constexpr Size kMostRoundBytes = Size{1} << 30;
constexpr Size kBoundsInPair = kTile * kWarp;

// The tile itself, the next, the one before, and so on around.
__device__ Size tile_at(Size tile, Size step, Size count) {
  return (tile + (step % 2 ? (step + 1) / 2 : count - step / 2)) % count;
}

// For each tile of the batch.
struct Walks {
  float* gaps;   // For each step, the scaled squared distance between the two balls.
  Index* steps;  // How many are done.
};

__global__ void empty_lists(NearestLists lists, Size entries) {
  if (item_number() >= entries) return;
  lists.squared[item_number()] = kInfinity;
  lists.indices[item_number()] = std::numeric_limits<Index>::max();
}

__global__ void take_roots(double* squared, Size entries) {
  if (item_number() < entries) squared[item_number()] = sqrt(squared[item_number()]);
}

template <class T>
__global__ void start_walks(Round<T> round, Walks walks) {
  const Size tile = item_number() / kTile;
  const int seat = item_number() % kTile;
  if (tile >= round.tile_count) return;
  const bool is_query = round.is_row(round.first_tile + tile, seat);
  round.reaches[item_number()] = is_query ? kOutOfReach : -kOutOfReach;
  if (seat == 0) walks.steps[tile] = 0;
}

template <class T>
__global__ void measure_gaps(Round<T> round, Walks walks) {
  const TilesView<T>& tiles = round.tiles;
  if (item_number() >= round.tile_count * tiles.count) return;
  const Size tile = round.first_tile + item_number() / tiles.count;
  const Size other = tile_at(tile, item_number() % tiles.count, tiles.count);
  double squared = 0;
  for (Size pack = 0; pack < round.rows.packs; ++pack)
    squared += squared_gap(tiles.centre(tile, pack), tiles.centre(other, pack));
  const double gap = fmax(sqrt(squared) * (1 - 1e-7) - tiles.radii[tile] - tiles.radii[other], 0.0);
  walks.gaps[item_number()] = static_cast<float>(tiles.scaled(gap * gap));
}

// A warp walks on until it has `quota` tiles in reach, 32 steps at a time.
template <class T>
__global__ void choose_references(Round<T> round, Walks walks, int quota) {
  const Size tile = warp_number(), count = round.tiles.count;
  if (tile >= round.tile_count) return;
  float widest = 0;
  for (int seat = lane(); seat < kTile; seat += kWarp)
    widest = fmaxf(widest, round.reaches[tile * kTile + seat]);
  widest = warp_max(widest);

  Index done = walks.steps[tile];
  int filled = 0;
  while (done < count && filled < quota) {
    const Size step = done + lane();
    const bool in_reach = step < count && walks.gaps[tile * count + step] < widest;
    const unsigned found = __ballot_sync(kAllLanes, in_reach);
    const int slot = filled + rank_among(found);
    if (in_reach && slot < quota)
      round.references[tile * round.slots + slot] = tile_at(round.first_tile + tile, step, count);
    done += __popc(__ballot_sync(kAllLanes, slot < quota));
    filled = std::min(quota, filled + __popc(found));
  }
  __syncwarp();
  if (lane() > 0) return;
  walks.steps[tile] = done;
  round.filled[tile] = filled;
}

// The size of a round.
struct Shape {
  Shape(Size tiles, Size columns, Size resident_blocks, double operations) {
    const Size affordable = std::clamp<double>(operations / (double{kTile * kTile} * columns), 1,
                                               kMostWaves * resident_blocks);
    const Size pairs = batch_size(affordable, kBoundsInPair * sizeof(CutBounds), kMostRoundBytes);
    slots = std::min({tiles, pairs, std::max(kUsualSlots, ceil_div(resident_blocks, tiles))});
    const Size tile_bytes = slots * kBoundsInPair * sizeof(CutBounds) + tiles * sizeof(float);
    const Size most = batch_size(pairs / slots, tile_bytes, kMostRoundBytes);
    batch = ceil_div(tiles, ceil_div(tiles, most));
    first_quota = std::min<Size>(slots, ceil_div(resident_blocks, batch));
  }

  Size batch;
  int slots, first_quota;
};

template <class T>
void fill_lists(const Context& context, const RowsView<T>& rows, const TilesView<T>& tiles,
                const NearestLists& lists, double operations) {
  const Shape shape(tiles.count, rows.packs * kLanes, multiprocessors() * kResidentBlocks<T>,
                    operations);
  const Size pairs = shape.batch * shape.slots;
  const DeviceBuffer<Index> filled(shape.batch), steps(shape.batch), references(pairs),
      has_bounds(pairs);
  const DeviceBuffer<CutBounds> bounds(pairs * kBoundsInPair);
  const DeviceBuffer<float> reaches(shape.batch * kTile), gaps(shape.batch * tiles.count);
  const Walks walks{gaps.data(), steps.data()};

  for (Size first = 0; first < tiles.count; first += shape.batch) {
    const Size count = std::min(shape.batch, tiles.count - first);
    const Round<T> round{rows,
                         tiles,
                         first,
                         count,
                         shape.slots,
                         filled.data(),
                         references.data(),
                         has_bounds.data(),
                         bounds.data(),
                         reaches.data()};
    launch_each(start_walks<T>, count * kTile, round, walks);
    launch_each(measure_gaps<T>, count * tiles.count, round, walks);
    Buffer<Index> used(count);
    for (int quota = shape.first_quota;; quota = std::min(2 * quota, shape.slots)) {
      launch_warps(choose_references<T>, count, round, walks, quota);
      filled.download(used.data(), count);
      context.check();
      const int used_slots = *std::max_element(used.begin(), used.end());
      if (used_slots == 0) break;
      bound_pairs(round, used_slots);
      measure_survivors(round, lists);
    }
  }
}

template <class T>
Neighbors search(const Context& context, const RowsView<T>& rows, Size k, double operations) {
  const Tiles<T> tiles(context, rows);
  const Size entries = rows.count * k;
  const DeviceBuffer<double> distances(entries);
  const DeviceBuffer<Index> indices(entries);
  const NearestLists lists{static_cast<Index>(k), distances.data(), indices.data()};
  launch_each(empty_lists, entries, lists, entries);
  fill_lists(context, rows, tiles.view(), lists, operations);
  launch_each(take_roots, entries, distances.data(), entries);

  Neighbors found{k, distances.download(), indices.download()};
  require(std::all_of(found.distances.begin(), found.distances.end(),
                      [](double distance) { return distance < kInfinity; }),
          "the distances between rows are not finite");
  return found;
}

}  // namespace

Neighbors nearest_neighbors(const Context& context, const DeviceRows& rows, Size k,
                            double launch_operations) {
  require(k >= 1 && k < rows.count, "there are too few rows for k neighbours");
  require(rows.width <= 4'000'000,
          "on CUDA, rows may have at most 4,000,000 columns; reduce them first");
  Neighbors found;
  with_view(rows, [&](const auto& view) { found = search(context, view, k, launch_operations); });
  return found;
}

}  // namespace isofactor::gpu
