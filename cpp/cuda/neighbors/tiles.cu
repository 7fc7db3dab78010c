#include <cmath>

#include "isofactor/neighbors/bisection.hpp"
#include "isofactor/support/random.hpp"
#include "neighbors/tiles.cuh"

namespace isofactor::gpu {
namespace {

constexpr int kSketch = 2 * kLanes;

// A count sketch: each column adds, with a random sign, to one of a few sums.
template <class T>
__global__ void sketch_rows(RowsView<T> rows, double* sketches) {
  const Size at = item_number(), row = at / kSketch, slot = at % kSketch;
  if (row >= rows.count) return;
  double total = 0;
  for (Size pack = slot / kLanes; pack < rows.packs; pack += kSketch / kLanes) {
    const double value = rows[row][pack].at[slot % kLanes];
    total += random_bits(1, pack * kLanes + slot % kLanes) & 1 ? value : -value;
  }
  sketches[at] = total;
}

template <class T>
__global__ void average_tiles(RowsView<T> rows, const Index* order, Size tiles,
                              Pack<T, kLanes>* centres) {
  const Size at = item_number(), width = rows.packs * kLanes, tile = at / width;
  if (tile >= tiles) return;
  const Size pack = at % width / kLanes, c = at % kLanes, first = tile * kTile;
  const Size count = std::min(Size{kTile}, rows.count - first);
  double total = 0;
  for (Size i = 0; i < count; ++i) total += rows[order[first + i]][pack].at[c];
  centres[pack * tiles + tile].at[c] = static_cast<T>(total / count);
}

struct Extent {
  double from_centre, largest_value;
};

template <class T>
__global__ void measure_rows(RowsView<T> rows, TilesView<T> tiles, Extent* extents) {
  const Size position = warp_number();
  if (position >= rows.count) return;
  const Pack<T, kLanes>* row = rows[tiles.order[position]];
  double squared = 0, largest = 0;
  for (Size pack = lane(); pack < rows.packs; pack += kWarp) {
    const Pack<T, kLanes> values = row[pack];
    squared += squared_gap(values, tiles.centre(position / kTile, pack));
    for (int c = 0; c < kLanes; ++c) largest = fmax(largest, fabs(double{values.at[c]}));
  }
  const Extent extent{sqrt(warp_sum(squared)), warp_max(largest)};
  if (lane() == 0) extents[position] = extent;
}

// The column of the sketch that varies most among a few of the rows.
int widest_slot(Table<const double> sketches, const Bisection::Keyed* keyed, Size count) {
  double spreads[kSketch] = {};
  const double* previous = nullptr;
  for (Size at = 0; at < count; at += count / 64 + 1) {
    if (keyed[at].row >= sketches.rows) continue;
    const double* sketch = sketches[keyed[at].row];
    for (int slot = 0; previous && slot < kSketch; ++slot)
      spreads[slot] += std::abs(sketch[slot] - previous[slot]);
    previous = sketch;
  }
  return std::max_element(spreads, spreads + kSketch) - spreads;
}

// Made-up rows, which always sort last, bring the count to a power of two times the tile. Every
// split then falls between two tiles.
Buffer<Index> close_order(const Context& context, Table<const double> sketches) {
  Size padded = kTile;
  while (padded < sketches.rows) padded *= 2;
  const auto fill_keys = [&](Size, Bisection::Keyed* keyed, Size count) {
    const int slot = widest_slot(sketches, keyed, count);
    for (Size at = 0; at < count; ++at)
      keyed[at].key = keyed[at].row < sketches.rows ? sketches[keyed[at].row][slot] : kInfinity;
  };
  Buffer<Index> order = Bisection(context, padded, kTile, fill_keys, [](Size, double) {}).order;
  const auto made_up = [&](Index row) { return row >= sketches.rows; };
  order.erase(std::remove_if(order.begin(), order.end(), made_up), order.end());
  return order;
}

template <class T>
DeviceBuffer<Index> ordered_rows(const Context& context, const RowsView<T>& rows) {
  const DeviceBuffer<double> on_device(rows.count * kSketch);
  launch_each(sketch_rows<T>, on_device.size(), rows, on_device.data());
  const Buffer<double> sketches = on_device.download();
  require(std::all_of(sketches.begin(), sketches.end(), [](double v) { return std::isfinite(v); }),
          "the distances between rows are not finite");
  return {close_order(context, {sketches.data(), rows.count, kSketch}).data(), rows.count};
}

}  // namespace

template <class T>
Tiles<T>::Tiles(const Context& context, const RowsView<T>& rows)
    : count_(ceil_div(rows.count, kTile)),
      order_(ordered_rows(context, rows)),
      centres_(count_ * rows.packs) {
  launch_each(average_tiles<T>, centres_.size() * kLanes, rows, order_.data(), count_,
              centres_.data());
  const DeviceBuffer<Extent> on_device(rows.count);
  launch_warps(measure_rows<T>, rows.count, rows, view(), on_device.data());
  const Buffer<Extent> extents = on_device.download();

  Buffer<double> radii(count_, 0.0);
  double largest = 0;
  for (Size position = 0; position < rows.count; ++position) {
    radii[position / kTile] = std::max(radii[position / kTile], extents[position].from_centre);
    largest = std::max(largest, extents[position].largest_value);
  }
  radii_ = DeviceBuffer<double>(radii.data(), count_);
  constexpr int kWidest = std::min(std::numeric_limits<T>::max_exponent - 8, 500);
  if (largest > 0) scale_ = std::ldexp(T{1}, std::clamp(-std::ilogb(largest), -kWidest, kWidest));
}

template class Tiles<float>;
template class Tiles<double>;

}  // namespace isofactor::gpu
