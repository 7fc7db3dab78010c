// A warp for each query. It measures a tile's rows in the order of their bounds, four at a time, so
// the reach shrinks as early as it can and few rows are measured that do not enter the list.

#include "neighbors/round.cuh"

namespace isofactor::gpu {
namespace {

constexpr float kUnderflow = 1e-30f;
// A key is a cut bound above a seat, so keys sort as their bounds do. This one's bound is infinite.
constexpr unsigned kSpentKey = 0x7F800000, kSeatBits = 0xFFFF;

struct Neighbor {
  double squared;
  Index row;

  __device__ bool beats(const Neighbor& other) const {
    return squared < other.squared || (squared == other.squared && row < other.row);
  }
  __device__ Neighbor in_lane(int source) const {
    return {__shfl_sync(kAllLanes, squared, source), __shfl_sync(kAllLanes, row, source)};
  }
};

// One query's list. A lane reads and writes only its own places: every 32nd.
class List {
 public:
  __device__ List(const NearestLists& lists, Size query)
      : k_(lists.k), squared_(lists.squared + query * k_), indices_(lists.indices + query * k_) {}

  __device__ Neighbor last() const {
    const int owner = (k_ - 1) % kWarp;
    return (lane() == owner ? at(k_ - 1) : Neighbor{}).in_lane(owner);
  }

  // Each run of 32 places takes the newcomer in, and passes its own last on to the next run.
  __device__ void insert(Neighbor newcomer) const {
    for (Index first = 0; first < k_; first += kWarp) {
      const Index place = first + lane();
      const Neighbor own = place < k_ ? at(place) : Neighbor{-1, 0};
      const Neighbor before = own.in_lane(lane() > 0 ? lane() - 1 : 0);
      Neighbor passed_on = newcomer;
      if (newcomer.beats(own)) {
        Neighbor taken = newcomer;
        passed_on = own;
        if (lane() > 0 && newcomer.beats(before)) taken = before;
        squared_[place] = taken.squared;
        indices_[place] = taken.row;
      }
      if (first + kWarp < k_) newcomer = passed_on.in_lane(kWarp - 1);
    }
  }

 private:
  __device__ Neighbor at(Index place) const { return {squared_[place], indices_[place]}; }

  Index k_;
  double* squared_;
  Index* indices_;
};

// The rows of one reference tile that have not been measured, spread over the lanes.
class Queue {
 public:
  __device__ Queue(const CutBounds& cut, int own_seat) {
#pragma unroll
    for (int i = 0; i < kBoundsInLane; ++i) {
      const int seat = lane() * kBoundsInLane + i;
      keys_[i] = seat == own_seat ? kSpentKey : unsigned{cut.at[i]} << 16 | seat;
    }
  }

  // Takes out the seat with the least bound. Returns -1 if that is out of reach.
  __device__ int pop(float reach) {
    unsigned least = kSpentKey;
#pragma unroll
    for (int i = 0; i < kBoundsInLane; ++i) least = keys_[i] < least ? keys_[i] : least;
    least = __reduce_min_sync(kAllLanes, least);
    if (__uint_as_float(least & ~kSeatBits) >= reach) return -1;
#pragma unroll
    for (int i = 0; i < kBoundsInLane; ++i) keys_[i] = keys_[i] == least ? kSpentKey : keys_[i];
    return least & kSeatBits;
  }

 private:
  unsigned keys_[kBoundsInLane];
};

// The final list does not depend on the order of the offers.
template <class T>
__global__ void measure_queries(Round<T> round, NearestLists lists) {
  const Size tile = warp_number() / kTile, own_tile = round.first_tile + tile;
  const int seat = warp_number() % kTile;
  if (tile >= round.tile_count || !round.is_row(own_tile, seat) || round.filled[tile] == 0) return;
  const Index query = round.row_at(own_tile, seat);
  const List list(lists, query);
  Neighbor last = list.last();
  const auto reach = [&] {
    return static_cast<float>(round.tiles.scaled(last.squared) * (1 + 1e-6)) + kUnderflow;
  };

  for (Size pair = tile * round.slots, end = pair + round.filled[tile]; pair < end; ++pair) {
    if (!round.has_bounds[pair]) continue;
    const Index other = round.references[pair];
    Queue queue(round.bounds[(pair * kTile + seat) * kWarp + lane()],
                other == own_tile ? seat : -1);
    for (int taken = kPairsInWarp; taken == kPairsInWarp;) {
      const float limit = reach();
      int own_seat = 0;  // Spare groups repeat the first pair, whose loads they share.
      for (taken = 0; taken < kPairsInWarp; ++taken) {
        const int next = queue.pop(limit);
        if (next < 0) break;
        if (taken == 0 || taken == lane() / kLanes) own_seat = next;
      }
      if (taken == 0) break;
      const Index row = round.row_at(other, own_seat);
      const Neighbor measured{round.rows.squared_distance(query, row), row};
      const unsigned better = __ballot_sync(kAllLanes, measured.beats(last));
      for (int source = 0; source < taken * kLanes; source += kLanes) {
        if (better >> source & 1) list.insert(measured.in_lane(source));
      }
      if (better) last = list.last();
    }
  }
  if (lane() == 0) round.reaches[warp_number()] = reach();
}

}  // namespace

template <class T>
void measure_survivors(const Round<T>& round, const NearestLists& lists) {
  launch_warps(measure_queries<T>, round.tile_count * kTile, round, lists);
}

template void measure_survivors(const Round<float>&, const NearestLists&);
template void measure_survivors(const Round<double>&, const NearestLists&);

}  // namespace isofactor::gpu
