#pragma once

#include "isofactor/support/parallel.hpp"

// The two passes over the samples in a step of fixed-point ICA. Each source is spread over a fixed
// grid, so that between the passes its score function is fitted at a cost that ignores the number
// of samples. `white` holds one sample a row.
namespace isofactor {

inline constexpr Size kGridPoints = 257;

// Equal steps in y / (2 + |y|): heavy tails fit, and the bulk keeps its resolution.
Buffer<double> source_grid();

struct BinnedSources {
  Buffer<float> places;   // Samples by sources: where each value falls, in steps of the grid.
  Buffer<double> shares;  // Sources by grid points. A sample is shared between its two nearest.
};

// The sources are `white` times `turn`.
BinnedSources bin_sources(const Context& context, Table<const float> white,
                          Table<const float> turn);

// Columns by sources: the mean of each column of `white` times a function of each source, which is
// interpolated in that source's row of `functions`.
Buffer<double> mean_products(const Context& context, Table<const float> white,
                             Table<const float> places, Table<const float> functions);

}  // namespace isofactor
