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
  rows.with_values([&](const auto* values) {
    auto* kept = static_cast<std::decay_t<decltype(*values)>*>(out);
    parallel_for(context, rows.count, grain_for(count), [&](Size begin, Size end, int) {
      for (Size row = begin; row < end; ++row) {
        const auto* own = values + rows.stored(row) * rows.width;
        for (Size c = 0; c < count; ++c) kept[row * count + c] = own[columns[c]];
      }
    });
  });
}

}  // namespace isofactor
