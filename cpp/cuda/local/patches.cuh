#pragma once

#include "local/patches.hpp"
#include "support/lists.cuh"

namespace isofactor::gpu {

struct PatchesView {
  explicit PatchesView(const DevicePatches& patches)
      : count(patches.count),
        size(patches.size),
        members(patches.members.data()),
        seats_in_order(patches.seats_in_order.data()),
        incidence(patches.incidence) {}

  // Where a point sits in a patch, or -1.
  __device__ Index seat_of(Index patch, Index point) const {
    const Size first = Size{patch} * size;
    for (Index low = 0, high = size; low < high;) {
      const Index middle = (low + high) / 2, seat = seats_in_order[first + middle];
      if (members[first + seat] == point) return seat;
      if (members[first + seat] < point) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return -1;
  }

  Size count;
  Index size;
  const Index *members, *seats_in_order;
  ListsView incidence;
};

}  // namespace isofactor::gpu
