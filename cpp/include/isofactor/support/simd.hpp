#pragma once

#include <cstring>

#include "isofactor/support/types.hpp"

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

template <class T>
Double4 load_as_double(const T* from) {
  return Double4{double(from[0]), double(from[1]), double(from[2]), double(from[3])};
}

inline void store(double* to, Double4 value) { std::memcpy(to, &value, sizeof value); }
inline void store(float* to, Float8 value) { std::memcpy(to, &value, sizeof value); }

inline double sum(Double4 v) { return (v[0] + v[2]) + (v[1] + v[3]); }
inline float sum(Float8 v) {
  return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}

template <class T>
T dot(const T* a, const T* b, Size count) {
  constexpr Size kLanes = 32 / sizeof(T);
  decltype(load(a)) even{}, odd{};
  Size i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    even += load(a + i) * load(b + i);
    odd += load(a + i + kLanes) * load(b + i + kLanes);
  }
  if (i + kLanes <= count) {
    even += load(a + i) * load(b + i);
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
    sum = __builtin_ia32_vfmaddpd256(a, b, sum);
  }
  __attribute__((target("avx2,fma"))) static void add_product(Double4& sum, double a,
                                                              const Double4& b) {
    sum = __builtin_ia32_vfmaddpd256(Double4{a, a, a, a}, b, sum);
  }
  __attribute__((target("avx2,fma"))) static void add_product(Float8& sum, float a,
                                                              const Float8& b) {
    sum = __builtin_ia32_vfmaddps256(Float8{a, a, a, a, a, a, a, a}, b, sum);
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
inline bool has_avx2() { return false; }

template <class Kernel>
void vectorised(const Kernel& kernel) {
  kernel();
}

template <class Kernel>
void vectorised_and_fused(const Kernel& kernel) {
  kernel(Unfused());
}
#endif

}  // namespace isofactor
