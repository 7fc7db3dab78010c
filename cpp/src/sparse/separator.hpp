#pragma once

#include "isofactor/sparse/csr.hpp"
#include "vertex_cover.hpp"

namespace isofactor {

// Cuts regions of a graph in two. Every neighbour of a region is in it or in an earlier separator,
// so threads can cut different regions at once.
class Cutter {
 public:
  Cutter(const Context& context, const CsrView& graph);

  struct Sizes {
    Size low, high;
  };

  // Reorders the region as one side, the other side, and the separator.
  Sizes cut(const Context& context, Index* region, Size count, VertexCover& cover);

 private:
  enum Side : std::uint32_t { kSeparator = 0, kLow = 1, kHigh = 1 << 16 };

  void try_planes(const Context& context, const Index* region, Size count);
  std::vector<Index> cut_at_best_plane(const Context& context, const Index* region, Size count);
  bool push_separator(std::vector<Index>& separator, Side into, VertexCover& cover);

  CsrView graph_;
  Buffer<float> coordinates_;
  // Bit p says that the vertex is below plane p, and bit 16 + p that it is above. Once a plane is
  // chosen this is a Side.
  Buffer<std::uint32_t> sides_;
  Buffer<std::uint32_t> exposed_;  // The bits of sides_ for which a neighbour is on the other side.
  Buffer<Index> local_numbers_;    // -1 between uses.
};

}  // namespace isofactor
