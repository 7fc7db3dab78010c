#pragma once

#include "support/launch.cuh"
#include "support/lists.hpp"

namespace isofactor::gpu {

// The group that holds an entry, where group g is starts[g] up to starts[g + 1].
__device__ inline Size group_of(Size entry, const Index* starts, Size groups) {
  Size low = 0, high = groups;
  while (high - low > 1) {
    const Size middle = (low + high) / 2;
    (starts[middle] <= entry ? low : high) = middle;
  }
  return low;
}

struct ListsView {
  explicit ListsView(const Lists& lists)
      : starts(lists.starts.data()),
        items(lists.items.data()),
        count(lists.count()),
        entries(lists.items.size()) {}

  __device__ Size list_of(Size entry) const { return group_of(entry, starts, count); }

  // The entry that holds `item`, or else the first beyond it.
  __device__ Size find(Size list, Index item) const {
    Size low = starts[list], high = starts[list + 1];
    while (low < high) {
      const Size middle = (low + high) / 2;
      if (items[middle] < item) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  const Index *starts, *items;
  Size count, entries;
};

}  // namespace isofactor::gpu
