// Exact search in one kernel. A block keeps the lists of one tile of queries, and walks outwards
// through the other tiles. With offsets a and b from the centre of its own tile, in float,
//
//   |x - y|² = |a|² + |b|² - 2a·b.
//
// Less its worst rounding error that is a lower bound, and so is its sum over only some columns.
// A tile is skipped if its ball is out of reach, and dropped as soon as every pair is. The pairs
// that are left are measured in double, straight into the lists, so no distances are ever stored.

#include <numeric>

#include "neighbors/knn.hpp"
#include "neighbors/tiles.cuh"

namespace isofactor::gpu {

extern __shared__ Pack<float, 4> shared_memory[];

namespace {

constexpr int kThreads = 2 * kTile;
constexpr int kSlab = 2 * kLanes;  // The columns that are multiplied between two barriers.
constexpr int kShare = 8;          // A thread holds this many queries by this many references.
constexpr float kUnderflow = 1e-30f;
constexpr float kOutOfReach = std::numeric_limits<float>::infinity();

enum Side { kQueries, kReferences };

struct Shared {
  union {
    Pack<float, 4> offsets[2][2][kSlab][kTile / 4];  // Turn, side, column, row.
    // Reference by query, cut to their upper 16 bits, which rounds them down.
    unsigned short bounds[kTile][kTile + 1];
  };
  float squares[2][2][kTile];  // Side, half of the slab, row.
  float reaches[kTile];        // No pair with this bound or more can enter the query's list.
  float tile_bounds[kThreads];
};

template <class T>
struct Job {
  RowsView<T> rows;
  TilesView<T> tiles;
  Size first_tile;
  int slabs, slab_step;  // Slabs are taken in a scattered order, so the first few stand for all.
  float trusted_share;   // Of |a|² + |b|², after rounding.
  Index k;
  double* distances;
  Index* indices;
};

// One thread's part in its block's search.
template <class T>
class Searcher {
 public:
  __device__ Searcher(const Job<T>& job, Shared& shared)
      : job_(job),
        shared_(shared),
        tile_(job.first_tile + blockIdx.x),
        seat_(threadIdx.x % kTile),
        half_(threadIdx.x / kTile) {}

  __device__ __forceinline__ void run() {
    if (half_ == 0) shared_.reaches[seat_] = has_list() ? kOutOfReach : -kOutOfReach;
    float widest_reach = kOutOfReach;
    for (Size first = 0; first < job_.tiles.count; first += kThreads) {
      const int steps = std::min(Size{kThreads}, job_.tiles.count - first);
      __syncthreads();
      if (int(threadIdx.x) < steps)
        shared_.tile_bounds[threadIdx.x] = tile_bound(tile_at(first + threadIdx.x));
      __syncthreads();
      for (int step = 0; step < steps; ++step) {
        if (shared_.tile_bounds[step] >= widest_reach) continue;
        const Size other = tile_at(first + step);
        if (!bound_pairs(other)) continue;
        __syncthreads();
        if (has_list()) measure_pairs(other);
        __syncthreads();
        widest_reach = 0;
        for (int i = 0; i < kTile; ++i) widest_reach = fmaxf(widest_reach, shared_.reaches[i]);
      }
    }
    if (!has_list()) return;
    double* distances = job_.distances + Size{row_at(tile_, seat_)} * job_.k;
    for (Index at = 0; at < job_.k; ++at) distances[at] = sqrt(distances[at]);
  }

 private:
  using Lanes = Pack<T, kLanes>;

  __device__ bool is_row(Size tile, int seat) const {
    return tile * kTile + seat < job_.rows.count;
  }
  __device__ bool has_list() const { return half_ == 0 && is_row(tile_, seat_); }

  // Empty seats repeat the last row.
  __device__ Index row_at(Size tile, int seat) const {
    return job_.tiles.order[std::min(tile * kTile + seat, job_.rows.count - 1)];
  }

  // This tile, the next, the one before, and so on around.
  __device__ Size tile_at(Size step) const {
    const Size count = job_.tiles.count;
    return (tile_ + (step % 2 ? (step + 1) / 2 : count - step / 2)) % count;
  }

  __device__ double scaled(double squared) const {
    return squared * job_.tiles.scale * job_.tiles.scale;
  }

  __device__ float tile_bound(Size other) const {
    const TilesView<T>& tiles = job_.tiles;
    double squared = 0;
    for (Size pack = 0; pack < job_.rows.packs; ++pack)
      squared += squared_gap(tiles.centre(tile_, pack), tiles.centre(other, pack));
    const double radii = tiles.radii[tile_] + tiles.radii[other];
    const double gap = fmax(sqrt(squared) * (1 - 1e-7) - radii, 0.0);
    return static_cast<float>(scaled(gap * gap));
  }

  // A thread's rows are two runs of four, which keeps its reads of shared memory in wide loads.
  __device__ static int first_run(Side side) {
    return side == kQueries ? threadIdx.x / 16 : threadIdx.x % 16;
  }
  __device__ static int seat_of(Side side, int i) {
    return first_run(side) * 4 + i / 4 * (kTile / 2) + i % 4;
  }

  // Leaves each pair's bound in shared memory, unless the whole block finds that none is in reach.
  __device__ __forceinline__ bool bound_pairs(Size other) {
    const Lanes* const rows[2] = {job_.rows[row_at(tile_, seat_)], job_.rows[row_at(other, seat_)]};
    float products[kShare][kShare] = {};
    float squares[2] = {0, is_row(other, seat_) ? 0 : kOutOfReach};
    int slab = 0;
    Lanes fetched[2];
    fetch(rows, slab, fetched);
    for (int done = 1; done <= job_.slabs; ++done) {
      const bool is_last = done == job_.slabs, looks = is_last || (done & (done - 1)) == 0;
      stage(fetched, slab, done % 2, squares);
      if (looks) {
        shared_.squares[kQueries][half_][seat_] = squares[kQueries];
        shared_.squares[kReferences][half_][seat_] = squares[kReferences];
      }
      __syncthreads();
      slab += job_.slab_step - (slab + job_.slab_step >= job_.slabs ? job_.slabs : 0);
      if (!is_last) fetch(rows, slab, fetched);  // It arrives while the products are taken.
      multiply(done % 2, products);
      if (!looks) continue;
      bool any = false;
      for_each_bound(products, [&](int, int, float bound, float reach) { any |= bound < reach; });
      if (!__syncthreads_or(any)) return false;
    }
    for_each_bound(products, [&](int query, int reference, float bound, float reach) {
      const float kept = bound < reach ? (bound > 0 ? bound : 0) : kOutOfReach;
      shared_.bounds[reference][query] = __float_as_uint(kept) >> 16;
    });
    return true;
  }

  __device__ __forceinline__ void fetch(const Lanes* const (&rows)[2], int slab,
                                        Lanes (&fetched)[2]) const {
    const Size pack = 2 * slab + half_;
#pragma unroll
    for (int side = 0; side < 2; ++side)
      fetched[side] = pack < job_.rows.packs ? rows[side][pack] : Lanes{};
  }

  __device__ __forceinline__ void stage(const Lanes (&fetched)[2], int slab, int turn,
                                        float (&squares)[2]) {
    const Size pack = 2 * slab + half_;
    const Lanes centre = pack < job_.rows.packs ? job_.tiles.centre(tile_, pack) : Lanes{};
    const T scale = job_.tiles.scale;
#pragma unroll
    for (int side = 0; side < 2; ++side) {
#pragma unroll
      for (int c = 0; c < kLanes; ++c) {
        const float offset = static_cast<float>(fetched[side].at[c] * scale - centre.at[c] * scale);
        shared_.offsets[turn][side][half_ * kLanes + c][seat_ / 4].at[seat_ % 4] = offset;
        squares[side] += offset * offset;
      }
    }
  }

  __device__ __forceinline__ void multiply(int turn, float (&products)[kShare][kShare]) const {
    const int query_run = first_run(kQueries), reference_run = first_run(kReferences);
#pragma unroll
    for (int c = 0; c < kSlab; ++c) {
      const Pack<float, 4>* queries = shared_.offsets[turn][kQueries][c] + query_run;
      const Pack<float, 4>* references = shared_.offsets[turn][kReferences][c] + reference_run;
      const Pack<float, 4> a[2] = {queries[0], queries[kTile / 8]};
      const Pack<float, 4> b[2] = {references[0], references[kTile / 8]};
#pragma unroll
      for (int i = 0; i < kShare; ++i) {
#pragma unroll
        for (int j = 0; j < kShare; ++j) products[i][j] += a[i / 4].at[i % 4] * b[j / 4].at[j % 4];
      }
    }
  }

  template <class Action>
  __device__ __forceinline__ void for_each_bound(const float (&products)[kShare][kShare],
                                                 const Action& action) const {
    const auto term = [&](Side side, int seat) {
      return (shared_.squares[side][0][seat] + shared_.squares[side][1][seat]) * job_.trusted_share;
    };
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      const int query = seat_of(kQueries, i);
      const float own = term(kQueries, query), reach = shared_.reaches[query];
#pragma unroll
      for (int j = 0; j < kShare; ++j) {
        const int reference = seat_of(kReferences, j);
        action(query, reference, own + term(kReferences, reference) - 2 * products[i][j], reach);
      }
    }
  }

  __device__ __forceinline__ void measure_pairs(Size other) {
    const Index query = row_at(tile_, seat_);
    float reach = shared_.reaches[seat_];
    for (int j = 0;; ++j) {
      // Each thread first finds its next pair, so that a warp measures its pairs side by side.
      while (j < kTile && __uint_as_float(unsigned{shared_.bounds[j][seat_]} << 16) >= reach) ++j;
      if (j == kTile) break;
      const Index row = row_at(other, j);
      if (row == query) continue;
      const double last = offer(query, job_.rows.squared_distance(query, row), row);
      reach = static_cast<float>(scaled(last) * (1 + 1e-6)) + kUnderflow;
    }
    shared_.reaches[seat_] = reach;
  }

  // Returns the k-th squared distance. The final list does not depend on the order of the offers.
  __device__ __forceinline__ double offer(Index query, double squared, Index row) {
    const Index k = job_.k;
    double* distances = job_.distances + Size{query} * k;
    Index* indices = job_.indices + Size{query} * k;
    const auto beats = [&](Index at) {
      return squared < distances[at] || (squared == distances[at] && row < indices[at]);
    };
    if (filled_ < k || beats(k - 1)) {
      Index at = filled_ < k ? filled_++ : k - 1;
      for (; at > 0 && beats(at - 1); --at) {
        distances[at] = distances[at - 1];
        indices[at] = indices[at - 1];
      }
      distances[at] = squared;
      indices[at] = row;
    }
    return filled_ < k ? kInfinity : distances[k - 1];
  }

  const Job<T>& job_;
  Shared& shared_;
  const Size tile_;
  const int seat_, half_;  // The row and the half of each slab that this thread loads.
  Index filled_ = 0;
};

// Two blocks of floats fit a multiprocessor's registers.
template <class T>
__global__ void __launch_bounds__(kThreads, sizeof(T) == sizeof(float) ? 2 : 1)
    search_tiles(Job<T> job) {
  Searcher<T>(job, *reinterpret_cast<Shared*>(shared_memory)).run();
}

// A step near the golden section that comes to every slab once.
int scattering_step(int slabs) {
  int step = std::max(1, static_cast<int>(slabs * 0.618));
  while (std::gcd(step, slabs) != 1) --step;
  return step;
}

template <class T>
Neighbors search(const Context& context, const RowsView<T>& rows, Size k, double operations) {
  const Tiles<T> tiles(context, rows);
  const DeviceBuffer<double> distances(rows.count * k);
  const DeviceBuffer<Index> indices(rows.count * k);
  const int slabs = ceil_div(rows.packs, kSlab / kLanes);
  const float trusted = 1 - (2 * rows.width + 32) * 0x1p-24f;
  Job<T> job{rows,
             tiles.view(),
             0,
             slabs,
             scattering_step(slabs),
             trusted,
             static_cast<Index>(k),
             distances.data(),
             indices.data()};

  const Size count = job.tiles.count;
  const Size launches = std::clamp<double>(
      double(rows.count) * rows.count * slabs * kSlab / operations + 1, 1, count);
  const Size batch = ceil_div(count, launches);
  for (; job.first_tile < count; job.first_tile += batch) {
    launch(search_tiles<T>, std::min(batch, count - job.first_tile), kThreads, sizeof(Shared), job);
    wait();
    context.check();
  }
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
