#pragma once

#include "support/launch.cuh"
#include "support/rows.hpp"

namespace isofactor::gpu {

constexpr int kLanes = DeviceRows::kLanes;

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
  __device__ double squared_distance(Size from, Size to) const {
    const Lanes *a = (*this)[from], *b = (*this)[to];
    const bool plain = was_sparse || packs == 1;
    const Size laned = plain ? 0 : width / kLanes;
    double sums[kLanes] = {};
    for (Size pack = 0; pack < laned; ++pack) {
      const Lanes x = a[pack], y = b[pack];
      for (int c = 0; c < kLanes; ++c) {
        const double step = double{y.at[c]} - double{x.at[c]};
        sums[c] = fma(step, step, sums[c]);
      }
    }
    double total =
        ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    for (Size pack = laned; pack < packs; ++pack) {
      const Lanes x = a[pack], y = b[pack];
      for (int c = 0; c < kLanes; ++c) {
        const double step = double{y.at[c]} - double{x.at[c]};
        total = plain ? total + __dmul_rn(step, step) : fma(step, step, total);
      }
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
