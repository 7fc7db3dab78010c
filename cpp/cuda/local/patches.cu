#include "local/patches.hpp"
#include "support/lists.cuh"
#include "support/warp.cuh"

namespace isofactor::gpu {
namespace {

constexpr const char* kTooManyEntries =
    "the sparse matrix would have over 2^31 entries; use fewer rows or fewer neighbours";
constexpr Index kNoPoint = std::numeric_limits<Index>::max();

// Where values[at] belongs among values[0] up to values[count]. The lists are short, and a thread
// for each value needs no barrier.
__device__ Index rank_of(const Index* values, Index count, Index at) {
  Index rank = 0;
  for (Index i = 0; i < count; ++i)
    rank += values[i] < values[at] || (values[i] == values[at] && i < at);
  return rank;
}

__global__ void sort_members(const Index* members, Size total, Index size, Index* sorted) {
  const Size place = item_number(), first = place - place % size;
  if (place < total) sorted[first + rank_of(members + first, size, place - first)] = members[place];
}

__global__ void sort_places(ListsView incidence, const Index* members, Index* sorted) {
  const Size entry = item_number();
  if (entry >= incidence.entries) return;
  const Index place = incidence.items[entry], first = incidence.starts[members[place]];
  const Index count = incidence.starts[members[place] + 1] - first;
  sorted[first + rank_of(incidence.items + first, count, entry - first)] = place;
}

// Without `places` the cursors only count.
__global__ void append_places(const Index* members, Size total, Index* cursors, Index* places) {
  if (item_number() >= total) return;
  const Index at = atomicAdd(&cursors[members[item_number()]], 1);
  if (places) places[at] = item_number();
}

// A warp merges the sorted members of a point's patches, 32 point numbers at a time, from the least
// that is left. Each lane keeps a cursor in every 32nd patch. Without `items` it only counts.
__global__ void merge_patches(ListsView incidence, const Index* sorted_members, Index size,
                              Index* cursors, Index* starts, Index* items) {
  const Size point = warp_number();
  if (point >= incidence.count) return;
  const Index first = incidence.starts[point] + lane(), last = incidence.starts[point + 1];
  for (Size e = first; e < last; e += kWarp) cursors[e] = 0;
  Index found = 0;
  for (Index low = 0; low != kNoPoint;) {
    unsigned present = 0;
    Index next = kNoPoint;
    for (Size e = first; e < last; e += kWarp) {
      const Index* members = sorted_members + incidence.items[e] / size * size;
      Index at = cursors[e];
      for (; at < size && members[at] - low < kWarp; ++at) present |= 1u << (members[at] - low);
      if (at < size && members[at] < next) next = members[at];
      cursors[e] = at;
    }
    present = __reduce_or_sync(kAllLanes, present);
    if (items && (present >> lane() & 1))
      items[starts[point] + found + rank_among(present)] = low + lane();
    found += __popc(present);
    low = __reduce_min_sync(kAllLanes, static_cast<unsigned>(next));
  }
  if (!items && lane() == 0) starts[point] = found;
}

// Lists with room for these lengths, which become the starts. The last length is 0.
Lists lists_for(const Context& context, DeviceBuffer<Index>& lengths) {
  Buffer<Index> starts = lengths.download();
  context.check();
  Size entries = 0;
  for (Index& start : starts) {
    entries += std::exchange(start, static_cast<Index>(entries));
    require(entries <= std::numeric_limits<Index>::max(), kTooManyEntries);
  }
  lengths.upload(starts.data(), size_of(starts));
  return {{starts.data(), size_of(starts)}, DeviceBuffer<Index>(entries)};
}

// Sorting undoes the race for places.
Lists find_incidence(const Context& context, const DeviceBuffer<Index>& members, Size count) {
  const Size total = members.size();
  auto cursors = DeviceBuffer<Index>::zeros(count + 1);
  launch_each(append_places, total, members.data(), total, cursors.data(), nullptr);
  Lists lists = lists_for(context, cursors);
  launch_each(append_places, total, members.data(), total, cursors.data(), lists.items.data());
  DeviceBuffer<Index> sorted(total);
  launch_each(sort_places, total, ListsView(lists), members.data(), sorted.data());
  lists.items = std::move(sorted);
  return lists;
}

Lists find_pairs(const Context& context, const DevicePatches& patches) {
  const DeviceBuffer<Index> sorted(patches.members.size()), cursors(patches.members.size());
  launch_each(sort_members, sorted.size(), patches.members.data(), sorted.size(), patches.size,
              sorted.data());
  auto starts = DeviceBuffer<Index>::zeros(patches.count + 1);
  const auto merge = [&](Index* items) {
    launch_warps(merge_patches, patches.count, ListsView(patches.incidence), sorted.data(),
                 patches.size, cursors.data(), starts.data(), items);
  };
  merge(nullptr);
  Lists pairs = lists_for(context, starts);
  merge(pairs.items.data());
  return pairs;
}

}  // namespace

DevicePatches::DevicePatches(const Context& context, Table<const Index> table)
    : count(table.rows), size(table.columns) {
  require(count * size <= std::numeric_limits<Index>::max() - kWarp, kTooManyEntries);
  members = DeviceBuffer<Index>(table.data, count * size);
  incidence = find_incidence(context, members, count);
  pairs = std::make_shared<Lists>(find_pairs(context, *this));
}

}  // namespace isofactor::gpu
