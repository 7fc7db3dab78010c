#include "tridiagonal.hpp"

#include <algorithm>
#include <cmath>

#include "isofactor/support/simd.hpp"
#include "small_product.hpp"

namespace isofactor {
namespace {

// Each cuts an eigenvalue's interval in five, and so many bring it down to rounding.
constexpr int kSections = 23;
// As shares of the norm.
constexpr double kLeastPivot = 1e-30, kMostResidual = 1e-13;

// Entry i of `beside` joins rows i - 1 and i. The first, and one past the last, are zero.
struct Tridiagonal {
  Size size;
  double *diagonal, *beside;
};

// Householder's reduction, from the last row up. Row i is left with the u of its I - u u'.
void reduce(double* matrix, Size stride, const Tridiagonal& form, double* p) {
  form.beside[form.size] = 0;
  for (Size i = form.size - 1; i >= 0; --i) {
    double* u = matrix + i * stride;
    const Size padded = round_up(i, 4);
    form.diagonal[i] = u[i];
    std::fill(u + i, u + padded, 0.0);
    const double squared = dot(u, u, padded);
    form.beside[i] = 0;
    if (!(squared > 1e-280)) continue;
    form.beside[i] = -std::copysign(std::sqrt(squared), u[i - 1]);
    const double scale = 1 / std::sqrt(squared - form.beside[i] * u[i - 1]);
    u[i - 1] -= form.beside[i];
    for (Size c = 0; c < padded; c += 4) store(u + c, scale * carry(u + c));
    multiply_symmetric(matrix, i, stride, u, p);
    add_scaled(p, -dot(u, p, padded) / 2, u, padded);
    for (Size r = 0; r < i; ++r) {
      double* row = matrix + r * stride;
      const double ur = u[r], pr = p[r];
      for (Size c = 0; c < padded; c += 4)
        store(row + c, carry(row + c) - (ur * carry(p + c) + pr * carry(u + c)));
    }
  }
}

// Divides by Gershgorin's bound on the norm, and returns that.
double normalise(const Tridiagonal& form) {
  double norm = 0;
  for (Size i = 0; i < form.size; ++i) {
    norm = std::max(
        norm, std::abs(form.diagonal[i]) + std::abs(form.beside[i]) + std::abs(form.beside[i + 1]));
  }
  for (Size i = 0; norm > 0 && i < form.size; ++i) {
    form.diagonal[i] /= norm;
    form.beside[i] /= norm;
  }
  return norm;
}

// Those of these ranks, by Sturm's counts. They go together to hide the divisions' latency.
template <int kCount>
void find_values(const Tridiagonal& form, Size first, double* values) {
  std::fill_n(values + first, kCount, -1.0);
  double step = 2;
  for (int section = 0; section < kSections; ++section) {
    step /= 5;
    Double4 shifts[kCount], pivots[kCount];
    Mask<Double4> minus_below[kCount] = {};
    for (int j = 0; j < kCount; ++j) {
      shifts[j] = values[first + j] + step * Double4{1, 2, 3, 4};
      pivots[j] = Double4{} + 1;
    }
    for (Size i = 0; i < form.size; ++i) {
      // A pivot of zero then gives infinity, which counts correctly.
      const double coupling = std::max(form.beside[i] * form.beside[i], 1e-300);
      for (int j = 0; j < kCount; ++j) {
        pivots[j] = (form.diagonal[i] - shifts[j]) - coupling / pivots[j];
        minus_below[j] += is_less<Double4>(pivots[j], Double4{});
      }
    }
    for (int j = 0; j < kCount; ++j) {
      int passed = 0;
      for (int lane = 0; lane < 4; ++lane) passed += form.size + minus_below[j][lane] > first + j;
      values[first + j] += passed * step;
    }
  }
}

// By a twisted factorisation (Parlett and Dhillon 1997): one from each end, joined where the
// vector is largest.
void find_vector(const Tridiagonal& form, double value, double* down, double* up, double* z) {
  const Size last = form.size - 1;
  const auto ratio = [&](Size row, Size next, double taken) {
    const double pivot = form.diagonal[row] - value - taken;
    return form.beside[next] / (std::abs(pivot) < kLeastPivot ? kLeastPivot : pivot);
  };
  down[0] = up[last] = 0;
  for (Size i = 0, j = last; i < last; ++i, --j) {
    down[i + 1] = ratio(i, i + 1, form.beside[i] * down[i]);
    up[j - 1] = ratio(j, j, form.beside[j + 1] * up[j]);
  }
  Size twist = 0;
  double least = kInfinity;
  for (Size i = 0; i <= last; ++i) {
    const double pivot =
        std::abs(form.diagonal[i] - value - form.beside[i] * down[i] - form.beside[i + 1] * up[i]);
    twist = pivot < least ? i : twist;
    least = std::min(least, pivot);
  }
  z[twist] = 1;
  for (Size i = twist; i > 0; --i) z[i - 1] = -down[i] * z[i];
  for (Size i = twist; i < last; ++i) z[i + 1] = -up[i] * z[i];
}

bool is_eigenvector(const Tridiagonal& form, double value, const double* z) {
  bool holds = true;
  for (Size i = 0; i < form.size; ++i) {
    const double before = i > 0 ? z[i - 1] : 0, after = i + 1 < form.size ? z[i + 1] : 0;
    holds &= std::abs((form.diagonal[i] - value) * z[i] + form.beside[i] * before +
                      form.beside[i + 1] * after) <= kMostResidual;
  }
  return holds;
}

bool solve(double* matrix, Size size, Size stride, Size wanted, double* values, double* vectors) {
  double *down = matrix + size * stride, *up = down + stride;
  const Tridiagonal form{size, up + stride, up + 2 * stride};
  reduce(matrix, stride, form, down);
  const double norm = normalise(form);
  if (!(norm > 1e-100)) return false;
  Size found = 0;
  for (; found + 3 <= wanted; found += 3) find_values<3>(form, found, values);
  if (wanted - found == 2) find_values<2>(form, found, values);
  if (wanted - found == 1) find_values<1>(form, found, values);

  std::fill_n(vectors, wanted * stride, 0.0);
  for (Size j = 0; j < wanted; ++j) {
    double* z = vectors + j * stride;
    find_vector(form, values[j], down, up, z);
    const double before = dot(z, z, stride);
    for (const double* other = vectors; other < z; other += stride)
      add_scaled(z, -dot(other, z, stride), other, stride);
    const double after = dot(z, z, stride), scale = 1 / std::sqrt(after);
    for (Size i = 0; i < size; ++i) z[i] *= scale;
    if (!(after > before / 4 && is_eigenvector(form, values[j], z))) return false;
    values[j] *= norm;
  }
  for (Size i = 1; i < size; ++i) {
    const double* u = matrix + i * stride;
    for (double* z = vectors; z < vectors + wanted * stride; z += stride)
      add_scaled(z, -dot(u, z, round_up(i, 4)), u, round_up(i, 4));
  }
  return true;
}

}  // namespace

bool top_by_tridiagonal(const double* matrix, Size size, Size stride, Size wanted, double* values,
                        double* vectors, std::vector<double>& scratch) {
  scratch.resize((size + 5) * stride);
  std::copy_n(matrix, size * stride, scratch.begin());
  bool solved = false;
  vectorised([&] { solved = solve(scratch.data(), size, stride, wanted, values, vectors); });
  return solved;
}

}  // namespace isofactor
