#include "local/patches.hpp"
#include "support/lists.cuh"
#include "support/warp.cuh"

namespace isofactor::gpu {
namespace {

constexpr const char* kTooManyEntries =
    "the sparse matrix would have over 2^31 entries; use fewer rows or fewer neighbours";
constexpr Index kNoPoint = std::numeric_limits<Index>::max();

// The lists are short, so a lane finds where its value belongs by counting, with no barrier.
__device__ void warp_sort(const Index* values, Index count, Index* sorted) {
  for (Index at = lane(); at < count; at += kWarp) {
    const Index own = values[at];
    Index rank = 0;
    for (Index i = 0; i < count; ++i) rank += values[i] < own || (values[i] == own && i < at);
    sorted[rank] = own;
  }
}

__global__ void sort_members(const Index* members, Size patches, Index size, Index* sorted) {
  const Size first = warp_number() * size;
  if (warp_number() < patches) warp_sort(members + first, size, sorted + first);
}

__global__ void sort_lists(ListsView lists, Index* sorted) {
  const Size list = warp_number();
  if (list >= lists.count) return;
  const Index first = lists.starts[list];
  warp_sort(lists.items + first, lists.starts[list + 1] - first, sorted + first);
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
  launch_warps(sort_lists, count, ListsView(lists), sorted.data());
  lists.items = std::move(sorted);
  return lists;
}

Lists find_pairs(const Context& context, const DevicePatches& patches) {
  const DeviceBuffer<Index> sorted(patches.members.size()), cursors(patches.members.size());
  launch_warps(sort_members, patches.count, patches.members.data(), patches.count, patches.size,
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
