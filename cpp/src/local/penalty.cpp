#include "isofactor/local/penalty.hpp"

#include <cmath>

#include "isofactor/local/gram_schmidt.hpp"

namespace isofactor {
namespace {

// Orthonormal columns for [constant, linear] and, if asked, [quadratic], on one patch.
void polynomial_basis(const double* tangents, Size size, Size stride, Size dimension,
                      bool quadratic, double* columns) {
  std::fill_n(columns, size, 1 / std::sqrt(static_cast<double>(size)));
  Size at = 1;
  for (; at <= dimension; ++at) {
    std::copy_n(tangents + (at - 1) * size, size, columns + at * stride);
    orthonormalise_column(columns, at, stride);
  }
  for (Size i = 1; quadratic && i <= dimension; ++i) {
    for (Size j = i; j <= dimension; ++j, ++at) {
      for (Size a = 0; a < size; ++a) {
        columns[at * stride + a] = columns[i * stride + a] * columns[j * stride + a];
      }
      orthonormalise_column(columns, at, stride);
    }
  }
}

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
  parallel_for(
      context, patches.count(), grain_for(total * total * size), [&](Size begin, Size end, int) {
        std::vector<double> columns(total * stride, 0.0);
        vectorised([&] {
          for (Size patch = begin; patch < end; ++patch) {
            polynomial_basis(tangents + patch * dimension * size, size, stride, dimension, hessian,
                             columns.data());
            std::copy_n(&columns[skipped * stride], kept * stride, &bases[patch * kept * stride]);
          }
        });
      });

  // Each row gathers from its own patches in a fixed order: no locks, and no list of triplets.
  const CsrView pairs = patches.pairs.view();
  const Incidence& incidence = patches.incidence;
  Buffer<double> values(pairs.entries());
  PerWorker<Buffer<double>> dense_rows(context);
  parallel_for(context, patches.points, grain_for(size * size),
               [&](Size begin, Size end, int worker) {
                 double* dense = dense_rows.get(worker, patches.points, 0.0).data();
                 std::vector<double> block_row(stride);
                 vectorised([&] {
                   for (Size row = begin; row < end; ++row) {
                     for (Size e = incidence.starts[row]; e < incidence.starts[row + 1]; ++e) {
                       const Index patch = incidence.places[e] / static_cast<Index>(size);
                       const Size seat = incidence.places[e] - patch * size;
                       const double* basis = &bases[patch * kept * stride];
                       for (Size b = 0; b < stride; b += 4) {
                         Double4 sums{};
                         for (Size c = 0; c < kept; ++c)
                           sums += basis[c * stride + seat] * load(basis + c * stride + b);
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
