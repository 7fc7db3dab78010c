// A block for each pair of tiles. With offsets a and b from the centre of the queries, in float,
//
//   |x - y|² = |a|² + |b|² - 2a·b.
//
// Less its worst rounding error that is a lower bound, and so is its sum over only some columns. So
// the block gives up as soon as every pair of rows is out of reach.

#include <numeric>

#include "neighbors/round.cuh"

namespace isofactor::gpu {
namespace {

constexpr int kSlab = 2 * kLanes;  // The columns that are multiplied between two barriers.
constexpr int kShare = 8;          // A thread holds this many queries by this many references.

enum Side { kQueries, kReferences };

struct Shared {
  Pack<float, 4> offsets[2][2][kSlab][kTile / 4];  // Turn, side, column, row.
  float squares[2][2][kTile];                      // Side, half of the slab, row.
  float reaches[kTile];
};

struct Columns {
  int slabs, step;      // Slabs are taken in a scattered order, so the first few stand for all.
  float trusted_share;  // Of |a|² + |b|², after rounding.
};

// One thread's part in its block's product.
template <class T>
class Bounder {
 public:
  __device__ Bounder(const Round<T>& round, const Columns& columns, int tile)
      : round_(round), columns_(columns), tile_(tile) {}

  // Returns false if no pair is in reach.
  __device__ __forceinline__ bool multiply_tiles(int other) {
    const Lanes* const rows[2] = {round_.rows[round_.row_at(tile_, seat())],
                                  round_.rows[round_.row_at(other, seat())]};
    float squares[2] = {0, round_.is_row(other, seat()) ? 0 : kOutOfReach};
    // The block looks at its bounds after 1, 2, 4, ... slabs. No load is in flight then, or the
    // registers would not hold it all.
    for (int slab = 0, done = 0; done < columns_.slabs;) {
      const int look = std::min(int{columns_.slabs}, std::max(1, 2 * done));
      Lanes fetched[2];
      fetch(rows, slab, fetched);
#pragma unroll 1
      for (; done < look; ++done) {
        stage(fetched, slab, done % 2, squares);
        __syncthreads();
        slab += columns_.step - (slab + columns_.step >= columns_.slabs ? columns_.slabs : 0);
        if (done + 1 < look) fetch(rows, slab, fetched);  // It arrives during the products.
        multiply(done % 2);
      }
      shared().squares[kQueries][half()][seat()] = squares[kQueries];
      shared().squares[kReferences][half()][seat()] = squares[kReferences];
      __syncthreads();
      if (!__syncthreads_or(any_in_reach())) return false;
    }
    return true;
  }

  __device__ __forceinline__ void write(CutBounds* out) const {
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      const int query = seat_of(kQueries, i);
#pragma unroll
      for (int run = 0; run < kShare; run += kBoundsInLane) {
        CutBounds cut;
#pragma unroll
        for (int j = 0; j < kBoundsInLane; ++j) {
          const float value = bound(i, run + j);
          const float kept = value > 0 ? value : 0;
          cut.at[j] = __float_as_uint(value < shared().reaches[query] ? kept : kOutOfReach) >> 16;
        }
        out[query * kWarp + seat_of(kReferences, run) / kBoundsInLane] = cut;
      }
    }
  }

  __device__ static Shared& shared() { return *reinterpret_cast<Shared*>(shared_memory); }

 private:
  using Lanes = Pack<T, kLanes>;

  // The row and the half of each slab that this thread loads.
  __device__ static int seat() { return threadIdx.x % kTile; }
  __device__ static int half() { return threadIdx.x / kTile; }

  // A thread's rows are two runs of four, which keeps its reads of shared memory in wide loads.
  __device__ static int first_run(Side side) {
    return side == kQueries ? threadIdx.x / 16 : threadIdx.x % 16;
  }
  __device__ static int seat_of(Side side, int i) {
    return first_run(side) * 4 + i / 4 * (kTile / 2) + i % 4;
  }

  __device__ __forceinline__ void fetch(const Lanes* const (&rows)[2], int slab,
                                        Lanes (&fetched)[2]) const {
    const int pack = 2 * slab + half();
#pragma unroll
    for (int side = 0; side < 2; ++side)
      fetched[side] = pack < round_.rows.packs ? rows[side][pack] : Lanes{};
  }

  __device__ __forceinline__ void stage(const Lanes (&fetched)[2], int slab, int turn,
                                        float (&squares)[2]) const {
    const int pack = 2 * slab + half();
    const Lanes centre = pack < round_.rows.packs ? round_.tiles.centre(tile_, pack) : Lanes{};
    const T scale = round_.tiles.scale;
#pragma unroll
    for (int side = 0; side < 2; ++side) {
#pragma unroll
      for (int c = 0; c < kLanes; ++c) {
        const float offset = static_cast<float>(fetched[side].at[c] * scale - centre.at[c] * scale);
        shared().offsets[turn][side][half() * kLanes + c][seat() / 4].at[seat() % 4] = offset;
        squares[side] += offset * offset;
      }
    }
  }

  __device__ __forceinline__ void multiply(int turn) {
    const int query_run = first_run(kQueries), reference_run = first_run(kReferences);
#pragma unroll
    for (int c = 0; c < kSlab; ++c) {
      const Pack<float, 4>* queries = shared().offsets[turn][kQueries][c] + query_run;
      const Pack<float, 4>* references = shared().offsets[turn][kReferences][c] + reference_run;
      const Pack<float, 4> a[2] = {queries[0], queries[kTile / 8]};
      const Pack<float, 4> b[2] = {references[0], references[kTile / 8]};
#pragma unroll
      for (int i = 0; i < kShare; ++i) {
#pragma unroll
        for (int j = 0; j < kShare; ++j) products_[i][j] += a[i / 4].at[i % 4] * b[j / 4].at[j % 4];
      }
    }
  }

  __device__ __forceinline__ float term(Side side, int i) const {
    const int at = seat_of(side, i);
    return (shared().squares[side][0][at] + shared().squares[side][1][at]) * columns_.trusted_share;
  }

  __device__ __forceinline__ float bound(int i, int j) const {
    return term(kQueries, i) + term(kReferences, j) - 2 * products_[i][j];
  }

  __device__ __forceinline__ bool any_in_reach() const {
    bool any = false;
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
#pragma unroll
      for (int j = 0; j < kShare; ++j) any |= bound(i, j) < shared().reaches[seat_of(kQueries, i)];
    }
    return any;
  }

  const Round<T>& round_;
  const Columns& columns_;
  const int tile_;
  float products_[kShare][kShare] = {};
};

// Adjacent blocks share their queries, and so find them in the cache.
template <class T>
__global__ void __launch_bounds__(kBoundingThreads, kResidentBlocks<T>)
    bound_tiles(Round<T> round, Columns columns, unsigned used_slots) {
  const int tile = blockIdx.x / used_slots, slot = blockIdx.x % used_slots;
  if (slot >= round.filled[tile]) return;
  const int pair = tile * round.slots + slot;
  if (threadIdx.x < kTile)
    Bounder<T>::shared().reaches[threadIdx.x] = round.reaches[tile * kTile + threadIdx.x];
  Bounder<T> bounder(round, columns, round.first_tile + tile);
  const bool in_reach = bounder.multiply_tiles(round.references[pair]);
  if (threadIdx.x == 0) round.has_bounds[pair] = in_reach;
  if (in_reach) bounder.write(round.bounds + Size{pair} * kTile * kWarp);
}

// A step near the golden section that comes to every slab once.
int scattering_step(int slabs) {
  int step = std::max(1, static_cast<int>(slabs * 0.618));
  while (std::gcd(step, slabs) != 1) --step;
  return step;
}

}  // namespace

template <class T>
void bound_pairs(const Round<T>& round, int used_slots) {
  const int slabs = ceil_div(round.rows.packs, kSlab / kLanes);
  const Columns columns{slabs, scattering_step(slabs), 1 - (2 * round.rows.width + 32) * 0x1p-24f};
  launch(bound_tiles<T>, round.tile_count * used_slots, kBoundingThreads, sizeof(Shared), round,
         columns, used_slots);
}

template void bound_pairs(const Round<float>&, int);
template void bound_pairs(const Round<double>&, int);

}  // namespace isofactor::gpu
