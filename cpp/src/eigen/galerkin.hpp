#pragma once

#include "isofactor/eigen/coarse_space.hpp"

namespace isofactor {

// P' A P, in double. Where a column of P is zero, the diagonal is 1.
Csr galerkin_product(const Context& context, const CsrView& matrix, const CoarseSpace& space);

}  // namespace isofactor
