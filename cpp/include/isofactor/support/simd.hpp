#pragma once

#include <cstring>

#include "isofactor/support/types.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__) && (defined(__clang__) || __GNUC__ >= 12)
#define ISOFACTOR_NEON
#include "isofactor/support/neon.hpp"
#endif

namespace isofactor {

using Double4 = double __attribute__((vector_size(32)));
using Float4 = float __attribute__((vector_size(16)));
using Float8 = float __attribute__((vector_size(32)));

inline Double4 load(const double* from) {
  Double4 value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

inline Float8 load(const float* from) {
  Float8 value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// The vectors of an innermost loop are Carried<Vector>s, which stay in registers on every
// processor. They have sums, differences and products, and convert to and from plain vectors.
// carry() loads one.
#ifdef ISOFACTOR_NEON
template <class Vector>
using Carried = neon::Pair<Vector>;

inline Carried<Double4> carry(const double* from) { return {vld1q_f64(from), vld1q_f64(from + 2)}; }
inline Carried<Float8> carry(const float* from) { return {vld1q_f32(from), vld1q_f32(from + 4)}; }

inline Carried<Double4> load_as_double(const double* from) { return carry(from); }
inline Carried<Double4> load_as_double(const float* from) {
  const float32x4_t narrow = vld1q_f32(from);
  return {vcvt_f64_f32(vget_low_f32(narrow)), vcvt_high_f64_f32(narrow)};
}

inline void store(double* to, Carried<Double4> value) {
  vst1q_f64(to, value.low);
  vst1q_f64(to + 2, value.high);
}
inline void store(float* to, Carried<Float8> value) {
  vst1q_f32(to, value.low);
  vst1q_f32(to + 4, value.high);
}

template <class Vector, class Operation>
auto by_registers(const Carried<Vector>& a, const Carried<Vector>& b, const Operation& operation) {
  const auto low = operation(a.low, b.low), high = operation(a.high, b.high);
  return Carried<decltype(neon::joined(low, high))>(low, high);
}
#else
template <class Vector>
using Carried = Vector;

inline Double4 carry(const double* from) { return load(from); }
inline Float8 carry(const float* from) { return load(from); }

template <class T>
Double4 load_as_double(const T* from) {
  return Double4{double(from[0]), double(from[1]), double(from[2]), double(from[3])};
}

inline void store(double* to, Double4 value) { std::memcpy(to, &value, sizeof value); }
inline void store(float* to, Float8 value) { std::memcpy(to, &value, sizeof value); }

template <class Vector, class Operation>
auto by_registers(const Vector& a, const Vector& b, const Operation& operation) {
  return operation(a, b);
}
#endif

// Comparisons that are vector instructions on every processor. A mask has -1 where they hold.
template <class Vector>
using Mask = decltype(Vector{} < Vector{});

inline Carried<Float8> lesser(const Carried<Float8>& a, const Carried<Float8>& b) {
  return by_registers(a, b, [](const auto& x, const auto& y) { return x < y ? x : y; });
}
template <class Vector>
Mask<Vector> is_less(const Carried<Vector>& a, const Carried<Vector>& b) {
  return by_registers(a, b, [](const auto& x, const auto& y) { return x < y; });
}
template <class Vector>
Mask<Vector> is_at_most(const Carried<Vector>& a, const Carried<Vector>& b) {
  return by_registers(a, b, [](const auto& x, const auto& y) { return x <= y; });
}

inline bool any_lane(const Mask<Float8>& mask) {
  std::uint64_t words[4];
  std::memcpy(words, &mask, sizeof words);
  return (words[0] | words[1] | words[2] | words[3]) != 0;
}

inline double sum(Double4 v) { return (v[0] + v[2]) + (v[1] + v[3]); }
inline float sum(Float8 v) {
  return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}

template <class T>
T dot(const T* a, const T* b, Size count) {
  constexpr Size kLanes = 32 / sizeof(T);
  decltype(carry(a)) even{}, odd{};
  Size i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    even += carry(a + i) * carry(b + i);
    odd += carry(a + i + kLanes) * carry(b + i + kLanes);
  }
  if (i + kLanes <= count) {
    even += carry(a + i) * carry(b + i);
    i += kLanes;
  }
  T total = sum(even + odd);
  for (; i < count; ++i) total += a[i] * b[i];
  return total;
}

// y += scale * x
template <class T>
void add_scaled(T* __restrict y, T scale, const T* __restrict x, Size count) {
  for (Size i = 0; i < count; ++i) y[i] += scale * x[i];
}

// sum += a * b. The compiler fuses nothing by itself, so that all compilers give the same bits.
struct Unfused {
  template <class Vector, class Factor>
  static void add_product(Vector& sum, const Factor& a, const Vector& b) {
    sum += a * b;
  }
};

// Runs `kernel` with AVX2 and FMA where the processor has them. The kernel and all that it inlines
// are compiled twice, so one binary runs anywhere.
#if defined(__x86_64__)
inline bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

inline const char* vector_kernels() { return has_avx2() ? "AVX2 kernels" : "portable kernels"; }

template <class Kernel>
__attribute__((target("avx2,fma"), flatten, noinline)) void run_with_avx2(const Kernel& kernel) {
  kernel();
}

template <class Kernel>
void vectorised(const Kernel& kernel) {
  if (has_avx2()) {
    run_with_avx2(kernel);
  } else {
    kernel();
  }
}

struct Fused {
  __attribute__((target("avx2,fma"))) static void add_product(Double4& sum, const Double4& a,
                                                              const Double4& b) {
    sum = _mm256_fmadd_pd(a, b, sum);
  }
  __attribute__((target("avx2,fma"))) static void add_product(Double4& sum, double a,
                                                              const Double4& b) {
    sum = _mm256_fmadd_pd(_mm256_set1_pd(a), b, sum);
  }
  __attribute__((target("avx2,fma"))) static void add_product(Float8& sum, float a,
                                                              const Float8& b) {
    sum = _mm256_fmadd_ps(_mm256_set1_ps(a), b, sum);
  }
};

// The same for kernel(arithmetic), whose add_product is fused where the processor can do that.
template <class Kernel>
void vectorised_and_fused(const Kernel& kernel) {
  if (has_avx2()) {
    run_with_avx2([&] { kernel(Fused()); });
  } else {
    kernel(Unfused());
  }
}
#else
template <class Kernel>
void vectorised(const Kernel& kernel) {
  kernel();
}

#ifdef ISOFACTOR_NEON
// Every 64-bit Arm processor has these, so there is nothing to choose at run time.
inline const char* vector_kernels() { return "NEON kernels"; }

struct Fused {
  static void add_product(Carried<Double4>& sum, Carried<Double4> a, Carried<Double4> b) {
    sum = {vfmaq_f64(sum.low, a.low, b.low), vfmaq_f64(sum.high, a.high, b.high)};
  }
  static void add_product(Carried<Double4>& sum, double a, Carried<Double4> b) {
    sum = {vfmaq_n_f64(sum.low, b.low, a), vfmaq_n_f64(sum.high, b.high, a)};
  }
  static void add_product(Carried<Float8>& sum, float a, Carried<Float8> b) {
    sum = {vfmaq_n_f32(sum.low, b.low, a), vfmaq_n_f32(sum.high, b.high, a)};
  }
};
using BestArithmetic = Fused;
#else
inline const char* vector_kernels() { return "portable kernels"; }

using BestArithmetic = Unfused;
#endif

template <class Kernel>
void vectorised_and_fused(const Kernel& kernel) {
  kernel(BestArithmetic());
}
#endif

}  // namespace isofactor
