#pragma once

#include <cstdint>

namespace isofactor {

// The `counter`-th number of stream `seed` (SplitMix64). It has no state, so threads can draw in
// any order and get the same numbers.
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t counter) {
  std::uint64_t z = seed * 0xD1342543DE82EF95u + (counter + 1) * 0x9E3779B97F4A7C15u;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
  return z ^ (z >> 31);
}

// Uniform on [-1, 1).
constexpr double random_signed(std::uint64_t seed, std::uint64_t counter) {
  return static_cast<double>(random_bits(seed, counter) >> 11) * 0x1p-52 - 1;
}

}  // namespace isofactor
