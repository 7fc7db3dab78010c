#pragma once

#include "isofactor/local/patches.hpp"

namespace isofactor {

enum class Penalty {
  kHessian,    // The part of a function that is quadratic on a patch (Donoho and Grimes).
  kAlignment,  // All of it that is not linear there (LTSA).
};

// A polynomial that keeps less than this share of its squared length, once the earlier ones are
// taken out, lies in their span.
inline constexpr double kDependentShare = 1e-18;

// The values, on the pattern `patches.pairs`, of the sum over patches of the projection on the
// penalised part. `tangents` is laid out as tangent_coordinates() returns it.
Buffer<double> penalty_matrix(const Context& context, const Patches& patches,
                              const double* tangents, Size dimension, Penalty penalty);

}  // namespace isofactor
