#include "isofactor/support/blas.hpp"

#include <algorithm>

#include "isofactor/support/errors.hpp"

namespace isofactor::blas {
namespace {

struct Routines {
  void *sgemm, *dgemm, *dsyrk, *dtrsm, *dpotrf, *dsyevr, *dsyev;
} routines;

// Fortran takes every argument by address: pointers pass through, and sizes narrow to 32 bits.
template <class T>
struct Argument {
  T value;
  T* address() { return &value; }
};
template <class T>
struct Argument<T*> {
  T* value;
  T* address() { return value; }
};
template <>
struct Argument<Size> {
  Argument(Size size) : value(static_cast<int>(size)) {}
  int value;
  int* address() { return &value; }
};

template <class... Ts>
void call(void* routine, Ts... arguments) {
  if (!routine) throw std::logic_error("no BLAS table was installed");
  using Signature = void (*)(decltype(Argument<Ts>{arguments}.address())...);
  reinterpret_cast<Signature>(routine)(Argument<Ts>{arguments}.address()...);
}

// BLAS prints a complaint about a leading dimension of zero even when the matrix is empty.
Size leading(Size dimension) { return std::max<Size>(dimension, 1); }

}  // namespace

void install(const std::function<void*(const char*)>& find) {
  routines = {find("sgemm"),  find("dgemm"),  find("dsyrk"), find("dtrsm"),
              find("dpotrf"), find("dsyevr"), find("dsyev")};
}

void gemm(char op_a, char op_b, Size m, Size n, Size k, double alpha, const double* a, Size lda,
          const double* b, Size ldb, double beta, double* c, Size ldc) {
  call(routines.dgemm, op_a, op_b, m, n, k, alpha, a, leading(lda), b, leading(ldb), beta, c,
       leading(ldc));
}

void gemm(char op_a, char op_b, Size m, Size n, Size k, float alpha, const float* a, Size lda,
          const float* b, Size ldb, float beta, float* c, Size ldc) {
  call(routines.sgemm, op_a, op_b, m, n, k, alpha, a, leading(lda), b, leading(ldb), beta, c,
       leading(ldc));
}

void syrk(char op, Size n, Size k, double alpha, const double* a, Size lda, double beta, double* c,
          Size ldc) {
  call(routines.dsyrk, 'L', op, n, k, alpha, a, leading(lda), beta, c, leading(ldc));
}

void solve_right_transposed(Size m, Size n, const double* l, Size ldl, double* b, Size ldb) {
  call(routines.dtrsm, 'R', 'L', 'T', 'N', m, n, 1.0, l, leading(ldl), b, leading(ldb));
}

bool cholesky(Size n, double* a, Size lda) {
  int info = 0;
  call(routines.dpotrf, 'L', n, a, leading(lda), &info);
  return info == 0;
}

void eigenpairs(Size n, double* a, Size lda, Size first, Size count, double* values,
                double* vectors) {
  if (count == 0) return;
  Buffer<double> all_values(n), work(40 * n);
  const std::vector<double> original(a, a + (n - 1) * lda + n);
  Buffer<int> support(2 * n), integer_work(10 * n);
  double unused = 0;
  int found = 0, info = 0;
  call(routines.dsyevr, vectors ? 'V' : 'N', 'I', 'L', n, a, lda, 0.0, 0.0, first + 1,
       first + count, 0.0, &found, all_values.data(), vectors ? vectors : &unused, n,
       support.data(), work.data(), size_of(work), integer_work.data(), size_of(integer_work),
       &info);
  if (info == 0 && found == count) {
    std::copy_n(all_values.data(), count, values);
    return;
  }

  // Bisection cannot cut through a cluster of equal eigenvalues. The QR method finds them all.
  std::copy(original.begin(), original.end(), a);
  call(routines.dsyev, 'V', 'L', n, a, lda, all_values.data(), work.data(), size_of(work), &info);
  if (info != 0) throw ConvergenceError("a dense eigenproblem did not converge");
  std::copy_n(&all_values[first], count, values);
  for (Size c = 0; vectors && c < count; ++c)
    std::copy_n(a + (first + c) * lda, n, vectors + c * n);
}

}  // namespace isofactor::blas
