#include "local/patches.cuh"

namespace isofactor::gpu {
namespace {

constexpr const char* kTooManyEntries =
    "the sparse matrix would have over 2^31 entries; use fewer rows or fewer neighbours";

struct Entry {
  Index list, item;  // No entry, if the list is negative.
};

// Where values[at] belongs among values[0] up to values[count]. The lists are short, and a thread
// for each value needs no barrier.
__device__ Index rank_of(const Index* values, Index count, Index at) {
  Index rank = 0;
  for (Index i = 0; i < count; ++i)
    rank += values[i] < values[at] || (values[i] == values[at] && i < at);
  return rank;
}

__global__ void order_seats(const Index* members, Size total, Index size, Index* seats) {
  const Size place = item_number();
  if (place >= total) return;
  const Index seat = place % size;
  seats[place - seat + rank_of(members + place - seat, size, seat)] = seat;
}

// Without `items` the cursors only count.
template <class Source>
__global__ void append_entries(Source source, Size candidates, Index* cursors, Index* items) {
  if (item_number() >= candidates) return;
  const Entry entry = source(item_number());
  if (entry.list < 0) return;
  const Index at = atomicAdd(&cursors[entry.list], 1);
  if (items) items[at] = entry.item;
}

__global__ void sort_lists(ListsView lists, Index* sorted) {
  const Size entry = item_number();
  if (entry >= lists.entries) return;
  const Size list = lists.list_of(entry);
  const Index first = lists.starts[list], count = lists.starts[list + 1] - first;
  sorted[first + rank_of(lists.items + first, count, entry - first)] = lists.items[entry];
}

// The entries that `source` makes of its candidates. Sorting undoes the race for places.
template <class Source>
Lists collect(const Context& context, const Source& source, Size candidates, Size count) {
  auto cursors = DeviceBuffer<Index>::zeros(count + 1);
  launch_each(append_entries<Source>, candidates, source, candidates, cursors.data(), nullptr);
  Buffer<Index> starts = cursors.download();
  context.check();
  Size entries = 0;
  for (Index& start : starts) {
    entries += std::exchange(start, static_cast<Index>(entries));
    require(entries <= std::numeric_limits<Index>::max(), kTooManyEntries);
  }

  cursors.upload(starts.data(), count + 1);
  Lists lists{{starts.data(), count + 1}, DeviceBuffer<Index>(entries)};
  launch_each(append_entries<Source>, candidates, source, candidates, cursors.data(),
              lists.items.data());
  DeviceBuffer<Index> sorted(entries);
  launch_each(sort_lists, entries, ListsView(lists), sorted.data());
  wait();
  lists.items = std::move(sorted);
  return lists;
}

struct Places {
  const Index* members;

  __device__ Entry operator()(Size place) const {
    return {members[place], static_cast<Index>(place)};
  }
};

// Each point with each member of each of its patches. The first patch that holds a pair lists it.
struct Pairs {
  PatchesView patches;

  __device__ Entry operator()(Size candidate) const {
    const ListsView& incidence = patches.incidence;
    const Index size = patches.size, own = candidate / size, place = incidence.items[own];
    const Index point = patches.members[place];
    const Index other = patches.members[place - place % size + candidate % size];
    for (Index earlier = incidence.starts[point]; earlier < own; ++earlier) {
      if (patches.seat_of(incidence.items[earlier] / size, other) >= 0) return {-1, 0};
    }
    return {point, other};
  }
};

}  // namespace

DevicePatches::DevicePatches(const Context& context, Table<const Index> table)
    : count(table.rows), size(table.columns) {
  const Size total = count * size;
  require(total <= std::numeric_limits<Index>::max(), kTooManyEntries);
  members = DeviceBuffer<Index>(table.data, total);
  seats_in_order = DeviceBuffer<Index>(total);
  launch_each(order_seats, total, members.data(), total, size, seats_in_order.data());
  incidence = collect(context, Places{members.data()}, total, count);
  pairs = std::make_shared<Lists>(collect(context, Pairs{PatchesView(*this)}, total * size, count));
}

}  // namespace isofactor::gpu
