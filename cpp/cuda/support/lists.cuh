#pragma once

#include "support/launch.cuh"
#include "support/lists.hpp"

namespace isofactor::gpu {

struct ListsView {
  explicit ListsView(const Lists& lists)
      : starts(lists.starts.data()),
        items(lists.items.data()),
        count(lists.count()),
        entries(lists.items.size()) {}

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
