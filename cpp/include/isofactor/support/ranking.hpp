#pragma once

#include <algorithm>
#include <cstring>

#include "isofactor/support/simd.hpp"

namespace isofactor {

inline constexpr Size kMostRanked = 256;

// Calls place(item, rank) for up to kMostRanked distinct keys, which have room for 24 more. Each
// rank is a count of smaller keys: quadratic, but in vectors and free of branches.
template <class Place>
void rank_keys(std::int32_t* keys, Size count, const Place& place) {
  using Keys = std::int32_t __attribute__((vector_size(32)));
  std::fill_n(keys + count, 24, 0);
  for (Size first = 0; first < count; first += 24) {
    Keys own[3];
    Carried<Keys> negated_ranks[3] = {};
    for (int v = 0; v < 3; ++v) std::memcpy(&own[v], keys + first + 8 * v, sizeof(Keys));
    for (Size other = 0; other < count; ++other) {
      for (int v = 0; v < 3; ++v)
        negated_ranks[v] += is_less<Keys>(Carried<Keys>{} + keys[other], own[v]);
    }
    std::int32_t places[24];
    for (int v = 0; v < 3; ++v) {
      const Keys ranks = -Keys(negated_ranks[v]);
      std::memcpy(places + 8 * v, &ranks, sizeof ranks);
    }
    for (Size at = 0; at < std::min<Size>(24, count - first); ++at) place(first + at, places[at]);
  }
}

// Orders up to kMostRanked items by value_at(item), to about four digits, with negative values as
// zeros.
template <class ValueAt>
void order_roughly(Size count, const ValueAt& value_at, Index* order) {
  std::int32_t keys[kMostRanked + 24];
  for (Size item = 0; item < count; ++item) {
    const float value = std::min<double>(value_at(item), std::numeric_limits<float>::max());
    std::int32_t bits;  // Those of positive numbers order as the numbers do.
    std::memcpy(&bits, &value, sizeof bits);
    keys[item] = (std::max(bits, 0) & -kMostRanked) | item;
  }
  rank_keys(keys, count, [&](Size item, Size rank) { order[rank] = item; });
}

inline void sort_distinct(Index* values, Size count) {
  if (count > kMostRanked) return std::sort(values, values + count);
  vectorised([&] {
    std::int32_t keys[kMostRanked + 24];
    std::copy_n(values, count, keys);
    rank_keys(keys, count, [&](Size item, Size rank) { values[rank] = keys[item]; });
  });
}

}  // namespace isofactor
