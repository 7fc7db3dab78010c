#pragma once

#include "neighbors/tiles.cuh"

namespace isofactor::gpu {

constexpr float kOutOfReach = std::numeric_limits<float>::infinity();
constexpr int kBoundsInLane = kTile / kWarp;
constexpr int kBoundingThreads = 2 * kTile;
// How many blocks of the bounding kernel a multiprocessor's registers hold.
template <class T>
constexpr int kResidentBlocks = sizeof(T) == sizeof(float) ? 2 : 1;

// Lower bounds on scaled squared distances, cut to their upper 16 bits, which rounds them down.
using CutBounds = Pack<unsigned short, kBoundsInLane>;

// A batch of query tiles, each with a few slots for the reference tiles that it meets in this
// round. A pair of tiles is numbered tile * slots + slot, with tiles counted within the batch.
template <class T>
struct Round {
  RowsView<T> rows;
  TilesView<T> tiles;
  Size first_tile, tile_count;
  int slots;
  Index* filled;      // For each tile, its slots in use.
  Index* references;  // For each pair, the reference tile.
  Index* has_bounds;  // For each pair, whether any of its rows are in reach of each other.
  CutBounds* bounds;  // Pair by query by reference.
  float* reaches;     // For each query. No row with this bound or more can enter its list.

  __device__ bool is_row(Size tile, int seat) const { return tile * kTile + seat < rows.count; }

  // Empty seats repeat the last row.
  __device__ Index row_at(Size tile, int seat) const {
    return tiles.order[std::min(tile * kTile + seat, rows.count - 1)];
  }
};

// Each row's nearest so far, ascending, by squared distance and then by number.
struct NearestLists {
  Index k;
  double* squared;
  Index* indices;
};

// Fills `has_bounds` and `bounds`. No tile uses more than `used_slots`.
template <class T>
void bound_pairs(const Round<T>& round, int used_slots);

// Measures the pairs of rows that are in reach, into the lists, and shortens `reaches`.
template <class T>
void measure_survivors(const Round<T>& round, const NearestLists& lists);

}  // namespace isofactor::gpu
