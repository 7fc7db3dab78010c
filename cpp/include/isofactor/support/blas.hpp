#pragma once

#include <functional>

#include "isofactor/support/types.hpp"

// Column-major BLAS and LAPACK through a table of function pointers. Python fills it from SciPy, so
// its module links to no library; the core alone starts with the routines that it was linked to.
// They must take 32-bit integers and should run on one thread each.
namespace isofactor::blas {

// Fills the table. `find` gives the address of a routine from its name, such as "dgemm".
void install(const std::function<void*(const char*)>& find);

// c = alpha op(a) op(b) + beta c, where c is m by n and op is 'N' or 'T'.
void gemm(char op_a, char op_b, Size m, Size n, Size k, double alpha, const double* a, Size lda,
          const double* b, Size ldb, double beta, double* c, Size ldc);
void gemm(char op_a, char op_b, Size m, Size n, Size k, float alpha, const float* a, Size lda,
          const float* b, Size ldb, float beta, float* c, Size ldc);

// The lower triangle of c = alpha op(a) op(a)' + beta c, where c is n by n.
void syrk(char op, Size n, Size k, double alpha, const double* a, Size lda, double beta, double* c,
          Size ldc);

// b = b inverse(l)', where b is m by n and l is lower triangular.
void solve_right_transposed(Size m, Size n, const double* l, Size ldl, double* b, Size ldb);

// Overwrites the lower triangle with its Cholesky factor. False if it is not positive definite.
bool cholesky(Size n, double* a, Size lda);

// Eigenpairs first..first+count-1, in ascending order, from the lower triangle of `a`, which is
// destroyed. `vectors` is n by count, or null for values alone.
void eigenpairs(Size n, double* a, Size lda, Size first, Size count, double* values,
                double* vectors);

// All of them, ascending, by divide and conquer. The vectors overwrite `a`, which is n by n.
void all_eigenpairs(Size n, double* a, double* values);

}  // namespace isofactor::blas
