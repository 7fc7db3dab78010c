#include "isofactor/support/rows.hpp"

#include <cmath>

#include "isofactor/support/errors.hpp"
#include "isofactor/support/random.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

#if defined(__x86_64__)
__attribute__((target("avx512f"))) __m512d load_eight(const double* from) {
  return _mm512_loadu_pd(from);
}
__attribute__((target("avx512f"))) __m512d load_eight(const float* from) {
  return _mm512_maskz_cvtps_pd(0xFF, _mm256_loadu_ps(from));
}

// One vector holds both accumulators of the loop below, so the bits are the same.
template <int kTargets, class Origin, class T>
__attribute__((target("avx512f"), noinline)) void sum_eights(const Origin* origin,
                                                             const T* const* target, Size width,
                                                             double* out) {
  __m512d sums[kTargets] = {};
  for (Size c = 0; c + 8 <= width; c += 8) {
    const __m512d from = load_eight(origin + c);
#pragma GCC unroll 4
    for (int t = 0; t < kTargets; ++t) {
      const __m512d step = load_eight(target[t] + c) - from;
      sums[t] = _mm512_fmadd_pd(step, step, sums[t]);
    }
  }
  for (int t = 0; t < kTargets; ++t) _mm512_storeu_pd(out + 8 * t, sums[t]);
}
#endif

// The targets share each load of the origin. Each pair has two accumulators of its own, so its sum
// does not depend on its companions.
template <int kTargets, class Arithmetic, class Origin, class T>
void dense_distances(const Origin* origin, const Rows& rows, const T* values, const Index* targets,
                     double* out) {
  const Size width = rows.width;
  const T* target[4];
  for (int t = 0; t < 4; ++t) target[t] = values + rows.stored(targets[t % kTargets]) * width;
  Double4 total{};
  Size c = 0;
#if defined(__x86_64__)
  if (width >= 256 && __builtin_cpu_supports("avx512f")) {
    double sums[8 * kTargets];
    sum_eights<kTargets>(origin, target, width, sums);
    for (int t = 0; t < kTargets; ++t) total[t] = sum(load(sums + 8 * t) + load(sums + 8 * t + 4));
    c = width / 8 * 8;
  }
#endif
  if (c + 8 <= width) {
    Carried<Double4> low[kTargets] = {}, high[kTargets] = {};
    for (; c + 8 <= width; c += 8) {
      const Carried<Double4> origin_low = load_as_double(origin + c),
                             origin_high = load_as_double(origin + c + 4);
#pragma GCC unroll 4
      for (int t = 0; t < kTargets; ++t) {
        const Carried<Double4> a = load_as_double(target[t] + c) - origin_low;
        const Carried<Double4> b = load_as_double(target[t] + c + 4) - origin_high;
        Arithmetic::add_product(low[t], a, a);
        Arithmetic::add_product(high[t], b, b);
      }
    }
    for (int t = 0; t < kTargets; ++t) total[t] = sum(low[t] + high[t]);
  }
  Carried<Double4> whole = total;
  for (; c < width; ++c) {
    const T column[4] = {target[0][c], target[1][c], target[2][c], target[3][c]};
    const Carried<Double4> step = load_as_double(column) - double{origin[c]};
    Arithmetic::add_product(whole, step, step);
  }
  for (int t = 0; t < kTargets; ++t) out[t] = whole[t];
}

template <class Origin, class T>
void dense_distances(const Origin* origin, const Rows& rows, const T* values, const Index* targets,
                     Size count, double* out) {
  vectorised_and_fused([&](auto arithmetic) {
    using Arithmetic = decltype(arithmetic);
    Size t = 0;
    for (; t + 4 <= count; t += 4)
      dense_distances<4, Arithmetic>(origin, rows, values, targets + t, out + t);
    if (count & 2) dense_distances<2, Arithmetic>(origin, rows, values, targets + t, out + t);
    t += count & 2;
    if (count & 1) dense_distances<1, Arithmetic>(origin, rows, values, targets + t, out + t);
  });
}

template <class T>
double sparse_distance(const Index* a_columns, const double* a, Size a_count,
                       const Index* b_columns, const T* b, Size b_count) {
  double total = 0;
  Size i = 0, j = 0;
  while (i < a_count && j < b_count) {
    const bool in_a = a_columns[i] <= b_columns[j], in_b = b_columns[j] <= a_columns[i];
    const double step = a[i] * in_a - double{b[j]} * in_b;
    total += step * step;
    i += in_a;
    j += in_b;
  }
  for (; i < a_count; ++i) total += a[i] * a[i];
  for (; j < b_count; ++j) total += double{b[j]} * b[j];
  return total;
}

constexpr Size kStretches = 8;  // And as many columns in each.

std::uint64_t hash_entry(Size column, double value) {
  value += 0.0;  // Turns -0 into 0.
  std::uint64_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  const std::uint64_t mixed = (bits ^ (bits >> 32)) * (0x9E3779B97F4A7C15u * (2 * column + 1));
  return mixed ^ (mixed >> 29);  // Zeros add nothing, stored or not.
}

std::uint64_t hash_row(const Rows& rows, Size row) {
  std::uint64_t hash = 0;
  rows.for_each_entry(row, [&](Size column, double value) { hash += hash_entry(column, value); });
  return random_bits(0, hash);
}

// Of a few short stretches of a dense row, which tell most rows apart.
std::uint64_t hash_stretches(const Rows& rows, Size row) {
  std::uint64_t hash = 0;
  rows.with_values([&](const auto* values) {
    for (Size stretch = 0; stretch < kStretches; ++stretch) {
      const Size first = (2 * stretch + 1) * rows.width / (2 * kStretches);
      for (Size c = first; c < first + kStretches; ++c)
        hash += hash_entry(c, values[rows.stored(row) * rows.width + c]);
    }
  });
  return random_bits(0, hash);
}

// Equal rows get equal hashes. A wide row is read whole only if its stretches match another's.
Buffer<std::uint64_t> hash_rows(const Context& context, const Rows& rows) {
  const bool is_wide = !rows.sparse() && rows.width >= 8 * kStretches * kStretches;
  Buffer<std::uint64_t> hashes(rows.count, 0);
  parallel_for(context, is_wide ? rows.count : 0, 1024, [&](Size begin, Size end, int) {
    for (Size row = begin; row < end; ++row) hashes[row] = hash_stretches(rows, row);
  });
  Buffer<std::uint8_t> counts(is_wide ? 16 * rows.count : 0, 0);  // Up to 2, by hash.
  for (Size row = 0; is_wide && row < rows.count; ++row) {
    std::uint8_t& count = counts[hashes[row] % counts.size()];
    count += count < 2;
  }
  parallel_for(context, rows.count, grain_for(rows.row_cost()), [&](Size begin, Size end, int) {
    vectorised([&] {
      for (Size row = begin; row < end; ++row) {
        if (!is_wide || counts[hashes[row] % counts.size()] > 1) hashes[row] = hash_row(rows, row);
      }
    });
  });
  return hashes;
}

}  // namespace

Size Rows::row_cost() const {
  if (!sparse() || count == 0) return width;
  const Size samples = std::min<Size>(count, 16);
  Size entries = samples;
  for (Size s = 0; s < samples; ++s) {
    const Size at = stored(s * count / samples);
    entries += starts[at + 1] - starts[at];
  }
  return 8 * entries / samples;  // A sparse entry costs several dense ones.
}

void Rows::read(Size row, double* out) const {
  if (sparse()) std::fill_n(out, width, 0.0);
  vectorised(
      [&] { for_each_entry(row, [out](Size column, double value) { out[column] = value; }); });
}

GatheredRows::GatheredRows(const Context& context, const Rows& rows) : view(rows) {
  if (rows.sparse() || !rows.selection || rows.width > 8) return;
  values_.resize(rows.count * rows.width);
  parallel_for(context, rows.count, grain_for(8 * rows.width), [&](Size begin, Size end, int) {
    for (Size row = begin; row < end; ++row) {
      if (row + 16 < end) rows.prefetch(row + 16);
      rows.for_each_entry(row,
                          [&](Size c, double value) { values_[row * rows.width + c] = value; });
    }
  });
  view = {values_.data(), false, rows.count, rows.width};
}

Ruler::Ruler(const Rows& origins, const Rows& targets) : origins_(origins), targets_(targets) {
  require(origins.width == targets.width, "both sets of rows must have the same width");
  require(origins.sparse() == targets.sparse(), "both sets of rows must be dense, or both sparse");
  if (!origins.sparse()) origin_values_.resize(origins.width);
}

void Ruler::measure(Size origin, const Index* targets, Size count, double* squared_distances) {
  if (count == 0) return;
  if (!targets_.sparse()) {
    // Widening a float row beforehand pays only if it is read several times.
    const bool widens = origins_.single_precision && (count > 12 || loaded_ == origin);
    if (widens && std::exchange(loaded_, origin) != origin)
      origins_.read(origin, origin_values_.data());
    targets_.with_values([&](const auto* values) {
      const auto from = [&](const auto* row) {
        dense_distances(row, targets_, values, targets, count, squared_distances);
      };
      if (widens) return from(origin_values_.data());
      origins_.with_values(
          [&](const auto* all) { from(all + origins_.stored(origin) * origins_.width); });
    });
    return;
  }
  if (std::exchange(loaded_, origin) != origin) {
    origin_values_.clear();
    origins_.for_each_entry(origin, [&](Size, double value) { origin_values_.push_back(value); });
  }
  const Index* origin_columns = origins_.columns + origins_.starts[origins_.stored(origin)];
  targets_.with_values([&](const auto* values) {
    for (Size t = 0; t < count; ++t) {
      const Index* range = targets_.starts + targets_.stored(targets[t]);
      squared_distances[t] =
          sparse_distance(origin_columns, origin_values_.data(), size_of(origin_values_),
                          targets_.columns + range[0], values + range[0], range[1] - range[0]);
    }
  });
}

Buffer<Index> first_equal_rows(const Context& context, const Rows& rows) {
  const Buffer<std::uint64_t> hashes = hash_rows(context, rows);
  // Open addressing; a slot holds the first row of a group.
  Size slot_count = 1;
  while (slot_count < 2 * rows.count) slot_count *= 2;
  Buffer<Index> slots(slot_count, -1), first(rows.count);
  Ruler ruler(rows, rows);
  const auto equal = [&](Size row, Index other) {
    if (hashes[row] != hashes[other]) return false;
    context.check();
    double squared_distance;
    ruler.measure(row, &other, 1, &squared_distance);
    return squared_distance == 0;
  };
  for (Size row = 0; row < rows.count; ++row) {
    Size slot = hashes[row] & (slot_count - 1);
    while (slots[slot] >= 0 && !equal(row, slots[slot])) slot = (slot + 1) & (slot_count - 1);
    if (slots[slot] < 0) slots[slot] = row;
    first[row] = slots[slot];
  }
  return first;
}

Survey survey(const Context& context, const Rows& rows) {
  // Magnitudes order as their bit patterns do, with infinity and NaN on top.
  const auto magnitude_bits = [](double value) {
    std::int64_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits & std::numeric_limits<std::int64_t>::max();
  };
  Buffer<std::int64_t> peaks(rows.count);
  parallel_for(context, rows.count, grain_for(rows.row_cost()), [&](Size begin, Size end, int) {
    vectorised([&] {
      for (Size row = begin; row < end; ++row) {
        std::int64_t peak = 0;
        rows.for_each_entry(row, [&](Size, double v) { peak = std::max(peak, magnitude_bits(v)); });
        peaks[row] = peak;
      }
    });
  });

  Survey result;
  std::int64_t peak = 0;
  for (Size row = 0; row < rows.count; ++row) {
    if (peaks[row] >= magnitude_bits(kInfinity)) {
      result.bad_row = row;
      rows.for_each_entry(row, [&](Size column, double value) {
        if (result.bad_column < 0 && !std::isfinite(value)) result.bad_column = column;
      });
      return result;
    }
    peak = std::max(peak, peaks[row]);
  }
  std::memcpy(&result.largest, &peak, sizeof peak);
  return result;
}

}  // namespace isofactor
