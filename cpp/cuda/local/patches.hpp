#pragma once

#include "isofactor/support/parallel.hpp"
#include "support/lists.hpp"

namespace isofactor::gpu {

// The core's Patches, in device memory. There is one patch for each point.
struct DevicePatches {
  DevicePatches(const Context& context, Table<const Index> members);

  Size count, size;
  DeviceBuffer<Index> members;
  Lists incidence;               // For each point, the places in `members` that hold it.
  std::shared_ptr<Lists> pairs;  // For each point, those that share a patch with it.
};

}  // namespace isofactor::gpu
