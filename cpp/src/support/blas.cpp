#include "isofactor/support/blas.hpp"

#include <algorithm>

#include "isofactor/support/errors.hpp"

#ifdef ISOFACTOR_LINKED_BLAS
extern "C" void sgemm_(), dgemm_(), dsyrk_(), dtrsm_(), dpotrf_(), dsyevr_(), dsyev_(), dsyevd_();
#endif

namespace isofactor::blas {
namespace {

using Routine = void (*)();

struct Routines {
  Routine sgemm, dgemm, dsyrk, dtrsm, dpotrf, dsyevr, dsyev, dsyevd;
};

#ifdef ISOFACTOR_LINKED_BLAS
Routines routines{sgemm_, dgemm_, dsyrk_, dtrsm_, dpotrf_, dsyevr_, dsyev_, dsyevd_};
#else
Routines routines;
#endif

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

// Fortran also expects the length of each character argument, after all the others. No routine here
// has more than four, and those that have fewer never look at the rest.
template <class... Ts>
void call(Routine routine, Ts... arguments) {
  if (!routine) throw std::logic_error("no BLAS table was installed");
  using Signature = void (*)(decltype(Argument<Ts>{arguments}.address())..., std::size_t,
                             std::size_t, std::size_t, std::size_t);
  reinterpret_cast<Signature>(routine)(Argument<Ts>{arguments}.address()..., 1, 1, 1, 1);
}

// BLAS prints a complaint about a leading dimension of zero even when the matrix is empty.
Size leading(Size dimension) { return std::max<Size>(dimension, 1); }

}  // namespace

void install(const std::function<void*(const char*)>& find) {
  const auto at = [&](const char* name) { return reinterpret_cast<Routine>(find(name)); };
  routines = {at("sgemm"),  at("dgemm"),  at("dsyrk"), at("dtrsm"),
              at("dpotrf"), at("dsyevr"), at("dsyev"), at("dsyevd")};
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

void all_eigenpairs(Size n, double* a, double* values) {
  Buffer<double> work(1 + 6 * n + 2 * n * n);
  Buffer<int> integer_work(3 + 5 * n);
  int info = 0;
  call(routines.dsyevd, 'V', 'L', n, a, leading(n), values, work.data(), size_of(work),
       integer_work.data(), size_of(integer_work), &info);
  if (info != 0) throw ConvergenceError("a dense eigenproblem did not converge");
}

}  // namespace isofactor::blas
