#pragma once

#include <arm_neon.h>

#include <type_traits>

#include "isofactor/support/types.hpp"

// NEON's registers hold 16 bytes, and the kernels' vectors 32. GCC splits their arithmetic, but
// compares them lane by lane, and sends one through the stack if it is filled from a scalar or
// outlives a turn of a loop.
namespace isofactor::neon {

template <int kHalf, class Vector>
auto half(const Vector& v) {
  if constexpr (sizeof v[0] == 8) {
    return __builtin_shufflevector(v, v, 2 * kHalf, 2 * kHalf + 1);
  } else {
    return __builtin_shufflevector(v, v, 4 * kHalf, 4 * kHalf + 1, 4 * kHalf + 2, 4 * kHalf + 3);
  }
}

template <class Half>
auto joined(const Half& low, const Half& high) {
  if constexpr (sizeof low[0] == 8) {
    return __builtin_shufflevector(low, high, 0, 1, 2, 3);
  } else {
    return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
  }
}

// A vector in two registers.
template <class Vector>
struct Pair {
  using Half = decltype(half<0>(Vector{}));
  using Lane = std::decay_t<decltype(Vector{}[0])>;

  Pair() = default;
  Pair(Half low, Half high) : low(low), high(high) {}
  Pair(const Vector& whole) : low(half<0>(whole)), high(half<1>(whole)) {}
  operator Vector() const { return joined(low, high); }

  Lane operator[](Size lane) const {
    constexpr Size kLanes = sizeof low / sizeof(Lane);
    return lane < kLanes ? low[lane] : high[lane - kLanes];
  }
  Pair operator+(const Pair& other) const { return {low + other.low, high + other.high}; }
  Pair operator-(const Pair& other) const { return {low - other.low, high - other.high}; }
  Pair operator*(const Pair& other) const { return {low * other.low, high * other.high}; }
  void operator+=(const Pair& other) { *this = *this + other; }

  Pair operator+(Lane value) const { return {low + value, high + value}; }
  Pair operator-(Lane value) const { return {low - value, high - value}; }
  friend Pair operator*(Lane value, const Pair& v) { return {value * v.low, value * v.high}; }

  Half low, high;
};

}  // namespace isofactor::neon
