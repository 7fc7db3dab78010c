#pragma once

#include "support/rows.hpp"
#include "support/warp.cuh"

namespace isofactor::gpu {

constexpr int kLanes = DeviceRows::kLanes;
constexpr int kPairsInWarp = kWarp / kLanes;

// What a kernel sees of DeviceRows.
template <class T>
struct RowsView {
  using Value = T;
  using Lanes = Pack<T, kLanes>;

  const Lanes* values;
  const Index* selection;
  Size count, width, packs;
  bool was_sparse;

  __device__ const Lanes* operator[](Size row) const {
    return values + (selection ? selection[row] : row) * packs;
  }

  // The CPU's sum, operation for operation, so that rows which tie there tie here: eight running
  // sums and then the leftover columns, all fused, but one plain sum for narrow or sparse rows.
  // A whole warp calls it. Each group of eight lanes has one pair, and reads it in whole sectors.
  __device__ double squared_distance(Size from, Size to) const {
    const Lanes *a = (*this)[from], *b = (*this)[to];
    const auto step = [&](Size pack, int c) { return double{b[pack].at[c]} - a[pack].at[c]; };
    const int own = lane() % kLanes;
    double total = 0;
    if (packs == 1) {
      for (int c = 0; c < width; ++c) total += __dmul_rn(step(0, c), step(0, c));
    } else if (was_sparse) {
      for (Size pack = 0; pack < packs; ++pack) {
        const double square = __dmul_rn(step(pack, own), step(pack, own));
        if (!__ballot_sync(kAllLanes, square != 0)) continue;
        for (int c = 0; c < kLanes; ++c) total += __shfl_sync(kAllLanes, square, lane() - own + c);
      }
    } else {
      const Size whole = width / kLanes;
#pragma unroll 8
      for (Size pack = 0; pack < whole; ++pack)
        total = fma(step(pack, own), step(pack, own), total);
      total = warp_sum(total, kLanes / 2, 1);
      for (int c = 0; c < width % kLanes; ++c) total = fma(step(whole, c), step(whole, c), total);
    }
    return total;
  }
};

// Calls action(view) with the view in the rows' real type.
template <class Action>
void with_view(const DeviceRows& rows, const Action& action) {
  const auto call = [&](auto* values) {
    using View = RowsView<std::remove_pointer_t<decltype(values)>>;
    action(View{reinterpret_cast<const typename View::Lanes*>(values),
                rows.selection ? rows.selection->data() : nullptr, rows.count, rows.width,
                rows.stride / kLanes, rows.was_sparse});
  };
  if (rows.single_precision) {
    call(rows.floats->data());
  } else {
    call(rows.doubles->data());
  }
}

}  // namespace isofactor::gpu
