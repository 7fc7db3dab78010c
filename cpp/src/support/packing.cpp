#include "isofactor/support/packing.hpp"

#include <type_traits>

#include "isofactor/support/simd.hpp"

namespace isofactor {

Buffer<Index> varying_columns(const Context& context, const Rows& rows) {
  constexpr Size kStripe = 1024, kRowsAtOnce = 64;
  Buffer<char> varies(rows.width, false);
  rows.with_values([&](const auto* values) {
    using Value = std::decay_t<decltype(*values)>;
    parallel_for(context, rows.count ? rows.width : 0, kStripe, [&](Size first, Size last, int) {
      const Size span = last - first;
      const auto row_at = [&](Size row) { return values + rows.stored(row) * rows.width + first; };
      const Value* start = row_at(0);
      Value flags[kStripe] = {};
      for (Size begin = 0; begin < rows.count && std::count(flags, flags + span, 0) > 0;
           begin += kRowsAtOnce) {
        context.check();
        vectorised([&] {
          for (Size row = begin; row < std::min(begin + kRowsAtOnce, rows.count); ++row) {
            const Value* own = row_at(row);
            for (Size c = 0; c < span; ++c) flags[c] += own[c] != start[c] ? 1 : 0;
          }
        });
      }
      for (Size c = 0; c < span; ++c) varies[first + c] = flags[c] != 0;
    });
  });
  Buffer<Index> columns;
  for (Index c = 0; c < rows.width; ++c) {
    if (varies[c]) columns.push_back(c);
  }
  return columns;
}

void copy_columns(const Context& context, const Rows& rows, const Index* columns, Size count,
                  void* out) {
  constexpr Size kShortestRun = 16;
  // Neighbouring pixels vary together, and such a run of columns is copied at once.
  std::vector<Size> starts;
  for (Size c = 0; c < count; ++c) {
    if (c == 0 || columns[c] != columns[c - 1] + 1) starts.push_back(c);
  }
  const bool has_long_runs = size_of(starts) * kShortestRun <= count;
  starts.push_back(count);
  rows.with_values([&](const auto* values) {
    auto* kept = static_cast<std::decay_t<decltype(*values)>*>(out);
    parallel_for(context, rows.count, grain_for(count), [&](Size begin, Size end, int) {
      for (Size row = begin; row < end; ++row) {
        const auto* own = values + rows.stored(row) * rows.width;
        auto* to = kept + row * count;
        if (has_long_runs) {
          for (auto run = starts.begin(); run + 1 != starts.end(); ++run)
            std::copy_n(own + columns[run[0]], run[1] - run[0], to + run[0]);
        } else {
          for (Size c = 0; c < count; ++c) to[c] = own[columns[c]];
        }
      }
    });
  });
}

}  // namespace isofactor
