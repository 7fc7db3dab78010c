#pragma once

#include "isofactor/support/types.hpp"

namespace isofactor {

// The `wanted` largest eigenpairs of a symmetric matrix, descending, through its tridiagonal form.
// On the matrices of patches it takes a fraction of LAPACK's time, which goes to calls and to a
// scalar bisection. Rows and vectors are `stride` long, a multiple of 4, and padded with zeros.
// It returns false where it cannot tell the vectors of equal eigenvalues apart.
bool top_by_tridiagonal(const double* matrix, Size size, Size stride, Size wanted, double* values,
                        double* vectors, std::vector<double>& scratch);

}  // namespace isofactor
