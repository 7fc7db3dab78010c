#include "isofactor/local/penalty.hpp"

#include <cmath>

#include "isofactor/local/gram_schmidt.hpp"

namespace isofactor {
namespace {

// Orthonormal columns for [constant, linear] and, if asked, [quadratic]. Each step waits for the
// one before, so four patches take them together, one in each lane of the vectors.
class PolynomialBases {
 public:
  PolynomialBases(Size size, Size dimension, Size columns)
      : size_(size), dimension_(dimension), columns_(columns), values_(4 * columns * size) {}

  void compute(const double* const tangents[4]) {
    std::fill_n(values_.begin(), 4 * size_, 1 / std::sqrt(static_cast<double>(size_)));
    for (Size at = 0; at < dimension_ * size_; ++at)
      store(entry(1, at),
            Double4{tangents[0][at], tangents[1][at], tangents[2][at], tangents[3][at]});
    Size at = 1;
    for (; at <= dimension_; ++at) orthonormalise(at);
    for (Size i = 1; at < columns_; ++i) {
      for (Size j = i; j <= dimension_; ++j, ++at) {
        for (Size a = 0; a < size_; ++a) store(entry(at, a), load(entry(i, a)) * load(entry(j, a)));
        orthonormalise(at);
      }
    }
  }

  double* entry(Size column, Size member) { return &values_[4 * (column * size_ + member)]; }

 private:
  Double4 product(const double* x, const double* y) const {
    Carried<Double4> even{}, odd{};
    Size at = 0;
    for (; at + 8 <= 4 * size_; at += 8) {
      even += carry(x + at) * carry(y + at);
      odd += carry(x + at + 4) * carry(y + at + 4);
    }
    if (at < 4 * size_) even += carry(x + at) * carry(y + at);
    return even + odd;
  }

  // As orthonormalise_column().
  void orthonormalise(Size at) {
    double* column = entry(at, 0);
    const Size length = 4 * size_;
    const Double4 before = product(column, column);
    Double4 after = before;
    for (int pass = 0; pass < 2; ++pass) {
      for (Size other = 0; other < at; ++other) {
        const double* earlier = entry(other, 0);
        const Double4 share = product(earlier, column);
        for (Size a = 0; a < length; a += 4)
          store(column + a, load(column + a) - share * load(earlier + a));
      }
      after = product(column, column);
      const auto is_sound = after > 0.1 * before;
      if (is_sound[0] & is_sound[1] & is_sound[2] & is_sound[3]) break;
    }
    Double4 scales;
    for (int lane = 0; lane < 4; ++lane) scales[lane] = unit_scale(before[lane], after[lane]);
    for (Size a = 0; a < length; a += 4) store(column + a, scales * load(column + a));
  }

  const Size size_, dimension_, columns_;
  std::vector<double> values_;  // Column, by member, by patch.
};

}  // namespace

Buffer<double> penalty_matrix(const Context& context, const Patches& patches,
                              const double* tangents, Size dimension, Penalty penalty) {
  const bool hessian = penalty == Penalty::kHessian;
  const Size size = patches.size(), stride = round_up(size, 4);
  const Size total = 1 + dimension + (hessian ? dimension * (dimension + 1) / 2 : 0);
  // A patch adds Q Q' for the quadratic columns Q, or I - 1/size - U U' for the linear ones U.
  const Size skipped = hessian ? 1 + dimension : 1, kept = total - skipped;
  const double sign = hessian ? 1 : -1, constant = hessian ? 0 : -1.0 / size;

  Buffer<double> bases(patches.count() * kept * stride);
  const auto fill_bases = [&](Size begin, Size end, int) {
    PolynomialBases four(size, dimension, total);
    vectorised([&] {
      for (Size first = begin; first < end; first += 4) {
        const double* own[4];
        for (Size lane = 0; lane < 4; ++lane)
          own[lane] = tangents + std::min(first + lane, end - 1) * dimension * size;
        four.compute(own);
        for (Size patch = first; patch < std::min(first + 4, end); ++patch) {
          for (Size c = 0; c < kept; ++c) {
            double* to = &bases[(patch * kept + c) * stride];
            const double* from = four.entry(skipped + c, 0) + (patch - first);
            store(to + stride - 4, Double4{});
            for (Size a = 0; a < size; ++a) to[a] = from[4 * a];
          }
        }
      }
    });
  };
  parallel_for(context, patches.count(), round_up(grain_for(total * total * size), 4), fill_bases);

  // Each row gathers from its own patches in a fixed order: no locks, and no list of triplets.
  const CsrView pairs = patches.pairs.view();
  const Incidence& incidence = patches.incidence;
  Buffer<double> values(pairs.entries());
  PerWorker<Buffer<double>> dense_rows(context);
  parallel_for(context, patches.points, grain_for(size * size),
               [&](Size begin, Size end, int worker) {
                 double* dense = dense_rows.get(worker, patches.points, 0.0).data();
                 std::vector<double> block_row(stride);
                 vectorised_and_fused([&](auto arithmetic) {
                   for (Size row = begin; row < end; ++row) {
                     for (Size e = incidence.starts[row]; e < incidence.starts[row + 1]; ++e) {
                       const Index patch = incidence.places[e] / static_cast<Index>(size);
                       const Size seat = incidence.places[e] - patch * size;
                       const double* basis = &bases[patch * kept * stride];
                       for (Size b = 0; b < stride; b += 4) {
                         Carried<Double4> sums{};
                         for (Size c = 0; c < kept; ++c)
                           arithmetic.add_product(sums, basis[c * stride + seat],
                                                  carry(basis + c * stride + b));
                         store(&block_row[b], sign * sums + constant);
                       }
                       if (!hessian) block_row[seat] += 1;
                       const Index* members = patches.members[patch];
                       for (Size b = 0; b < size; ++b) dense[members[b]] += block_row[b];
                     }
                     for (Size e = pairs.starts[row]; e < pairs.starts[row + 1]; ++e) {
                       values[e] = std::exchange(dense[pairs.columns[e]], 0.0);
                     }
                   }
                 });
               });
  return values;
}

}  // namespace isofactor
