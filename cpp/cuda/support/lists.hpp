#pragma once

#include "support/buffer.hpp"

namespace isofactor::gpu {

// Ascending lists of numbers, one after another: list g is items[starts[g]] up to starts[g + 1].
struct Lists {
  DeviceBuffer<Index> starts, items;

  Size count() const { return starts.size() - 1; }
};

}  // namespace isofactor::gpu
