#include "isofactor/local/tangents.hpp"

#include <cmath>

#include "isofactor/eigen/top_eigenpairs.hpp"
#include "isofactor/support/simd.hpp"

namespace isofactor {
namespace {

// Divides by the trace, so that no later product can overflow. Returns the trace.
double normalise(TopEigenpairs& solver, Size size) {
  double trace = 0, *matrix = solver.matrix();
  for (Size i = 0; i < size; ++i) trace += matrix[i * solver.stride() + i];
  const double scale = trace > 1e-300 ? 1 / trace : 0;
  for (Size at = 0; at < size * solver.stride(); ++at) matrix[at] *= scale;
  return trace;
}

bool has_extent(const TopEigenpairs& solver, Size axis) {
  return solver.value(axis) > kFlatShare * solver.value(0);
}

// With fewer columns than members, the covariance is the smaller eigenproblem.
void from_covariances(const Context& context, const Rows& rows, const Patches& patches,
                      Size dimension, double* out) {
  const Size size = patches.size(), width = rows.width, axes = std::min(dimension, width);
  parallel_for(
      context, patches.count(), grain_for(size * width * width), [&](Size begin, Size end, int) {
        TopEigenpairs solver(width, axes);
        std::vector<double> centred(width * size);
        for (Size patch = begin; patch < end; ++patch) {
          vectorised([&] {
            for (Size a = 0; a < size; ++a) {
              rows.for_each_entry(patches.members[patch][a],
                                  [&](Size c, double value) { centred[c * size + a] = value; });
            }
            for (Size c = 0; c < width; ++c) {
              // Differences from one member are exact even far from the origin; their mean is then
              // small.
              double *column = &centred[c * size], mean = 0;
              const double first = column[0];
              for (Size a = 0; a < size; ++a) mean += column[a] -= first;
              mean /= size;
              for (Size a = 0; a < size; ++a) column[a] -= mean;
              for (Size other = 0; other <= c; ++other) {
                solver.matrix()[c * solver.stride() + other] =
                    solver.matrix()[other * solver.stride() + c] =
                        dot(column, &centred[other * size], size);
              }
            }
            normalise(solver, width);
          });
          solver.solve();
          double* coordinates = out + patch * dimension * size;
          std::fill_n(coordinates, dimension * size, 0.0);
          for (Size axis = 0; axis < axes && has_extent(solver, axis); ++axis) {
            for (Size c = 0; c < width; ++c) {
              add_scaled(coordinates + axis * size, solver.vector(axis)[c], &centred[c * size],
                         size);
            }
          }
        }
      });
}

// Overlapping patches share most of their pairs, so each pair is measured once.
struct PairDistances {
  PairDistances(const Context& context, const Rows& rows, const CsrView& pairs)
      : upper_starts(pairs.size), squared(pairs.entries()) {
    const Size grain = grain_for(pairs.row_length() * rows.row_cost() / 16);
    parallel_for(context, pairs.size, grain, [&](Size begin, Size end, int) {
      Ruler ruler(rows, rows);
      for (Size row = begin; row < end; ++row) {
        const Index* last = pairs.columns + pairs.starts[row + 1];
        const Index* first = std::upper_bound(pairs.columns + pairs.starts[row], last, row);
        upper_starts[row] = first - pairs.columns;
        ruler.measure(row, first, last - first, squared.data() + upper_starts[row]);
      }
    });
  }

  Buffer<Index> upper_starts;
  Buffer<double> squared;  // Set only to the right of the diagonal.
};

// The Gram matrix of the centred members is -J D J / 2, where D holds their squared distances and
// J subtracts the mean. Turns the solver's matrix from D into that, and returns its trace.
double centre_distances(TopEigenpairs& solver, std::vector<double>& means) {
  const Size size = size_of(means);
  double mean = 0;
  std::fill(means.begin(), means.end(), 0.0);
  for (Size a = 0; a < size; ++a)
    add_scaled(means.data(), 1.0 / size, solver.matrix() + a * solver.stride(), size);
  for (Size a = 0; a < size; ++a) mean += means[a] / size;
  for (Size a = 0; a < size; ++a) {
    double* row = solver.matrix() + a * solver.stride();
    for (Size b = 0; b < size; ++b) row[b] = (means[a] + means[b] - mean - row[b]) / 2;
  }
  return normalise(solver, size);
}

void write_scores(const TopEigenpairs& solver, double trace, Size size, Size axes, double* out) {
  for (Size axis = 0; axis < axes; ++axis) {
    const double length = has_extent(solver, axis) ? std::sqrt(solver.value(axis) * trace) : 0;
    for (Size a = 0; a < size; ++a) out[axis * size + a] = length * solver.vector(axis)[a];
  }
}

void from_distances(const Context& context, const Rows& rows, const Patches& patches,
                    Size dimension, double* out) {
  const Size size = patches.size();
  const CsrView pairs = patches.pairs.view();
  const PairDistances distances(context, rows, pairs);
  PerWorker<Buffer<Index>> seats(context);
  parallel_for(context, patches.count(), grain_for(4 * size * size),
               [&](Size begin, Size end, int worker) {
                 // A point's place in the current patch. Outsiders write to a spare column.
                 Buffer<Index>& seat = seats.get(worker, patches.points, static_cast<Index>(size));
                 TopEigenpairs solver(size, dimension);
                 std::vector<double> half(size * (size + 1)), means(size);
                 for (Size patch = begin; patch < end; ++patch) {
                   const Index* members = patches.members[patch];
                   double trace = 0;
                   vectorised([&] {
                     std::fill(half.begin(), half.end(), 0.0);
                     for (Size a = 0; a < size; ++a) seat[members[a]] = a;
                     for (Size a = 0; a < size; ++a) {
                       double* row = &half[a * (size + 1)];
                       const Size last = pairs.starts[members[a] + 1];
                       for (Size e = distances.upper_starts[members[a]]; e < last; ++e) {
                         row[seat[pairs.columns[e]]] = distances.squared[e];
                       }
                     }
                     for (Size a = 0; a < size; ++a) seat[members[a]] = size;

                     for (Size a = 0; a < size; ++a) {
                       double* row = solver.matrix() + a * solver.stride();
                       for (Size b = 0; b < size; ++b)
                         row[b] = half[a * (size + 1) + b] + half[b * (size + 1) + a];
                     }
                     trace = centre_distances(solver, means);
                   });
                   solver.solve();
                   write_scores(solver, trace, size, dimension, out + patch * dimension * size);
                 }
               });
}

}  // namespace

void principal_scores(const Rows& rows, const Index* members, Size size, Size dimension,
                      double* out) {
  std::fill_n(out, dimension * size, 0.0);
  const Size axes = std::min({dimension, size - 1, rows.width});
  if (axes == 0) return;
  TopEigenpairs solver(size, axes);
  Ruler ruler(rows, rows);
  for (Size a = 1; a < size; ++a) {
    double* row = solver.matrix() + a * solver.stride();
    ruler.measure(members[a], members, a, row);
    for (Size b = 0; b < a; ++b) solver.matrix()[b * solver.stride() + a] = row[b];
  }
  std::vector<double> means(size);
  double trace = 0;
  vectorised([&] { trace = centre_distances(solver, means); });
  solver.solve();
  write_scores(solver, trace, size, axes, out);
}

Buffer<double> tangent_coordinates(const Context& context, const Rows& rows, const Patches& patches,
                                   Size dimension) {
  require(patches.points == rows.count, "the patches must be made of these rows");
  require(dimension >= 1 && dimension < patches.size() && rows.width >= 1,
          "a patch must have more members than dimensions");
  Buffer<double> coordinates(patches.count() * dimension * patches.size());
  if (!rows.sparse() && rows.width < patches.size()) {
    from_covariances(context, GatheredRows(context, rows).view, patches, dimension,
                     coordinates.data());
  } else {
    from_distances(context, rows, patches, dimension, coordinates.data());
  }
  return coordinates;
}

}  // namespace isofactor
