#pragma once

#include "support/distance.cuh"

namespace isofactor::gpu {

constexpr int kTile = 128;

template <class T>
struct TilesView {
  Size count;
  const Index* order;  // Tile t holds the rows order[t * kTile], ...; the last may hold fewer.
  const Pack<T, kLanes>* centres;  // Pack by tile, so that threads on adjacent tiles read together.
  const double* radii;
  T scale;  // A power of two that brings the largest value near 1.

  __device__ Pack<T, kLanes> centre(Size tile, Size pack) const {
    return centres[pack * count + tile];
  }
  __device__ double scaled(double squared) const { return squared * scale * scale; }
};

// The rows in groups that lie close together, each with a ball around it. How close they lie
// changes only how much of the search is skipped.
template <class T>
class Tiles {
 public:
  Tiles(const Context& context, const RowsView<T>& rows);

  TilesView<T> view() const {
    return {count_, order_.data(), centres_.data(), radii_.data(), scale_};
  }

 private:
  Size count_;
  DeviceBuffer<Index> order_;
  DeviceBuffer<Pack<T, kLanes>> centres_;
  DeviceBuffer<double> radii_;
  T scale_ = 1;
};

template <class T>
__device__ double squared_gap(const Pack<T, kLanes>& a, const Pack<T, kLanes>& b) {
  double total = 0;
  for (int c = 0; c < kLanes; ++c) {
    const double step = double{a.at[c]} - double{b.at[c]};
    total += step * step;
  }
  return total;
}

}  // namespace isofactor::gpu
