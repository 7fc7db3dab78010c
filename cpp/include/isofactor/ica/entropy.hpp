#pragma once

#include "isofactor/support/parallel.hpp"

// `sources` holds one white signal a row: zero mean, unit variance, uncorrelated with the others.
namespace isofactor {

// The sum of two signals' entropies, in nats, after turning them by each of `count` equal steps
// through a quarter turn.
Buffer<double> entropy_by_angle(const Context& context, const double* a, const double* b,
                                Size length, Size count);

// The orthogonal matrix, row-major, that takes the sources to those of least total entropy. Each
// pair is searched over the whole quarter turn, so there is no saddle to stop at.
//
// `gradients`, if given, is the square matrix of mean products of the sources' gradients. Where a
// pair's entropy hardly depends on the angle, it is also turned towards orthogonal gradients.
Buffer<double> least_entropy_rotation(const Context& context, Table<const double> sources,
                                      const double* gradients);

}  // namespace isofactor
