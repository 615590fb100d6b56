/* plain.c, as one call of BLAS. */
#include <cblas.h>

#define GEMM _Generic((DATA)0, float: cblas_sgemm, double: cblas_dgemm)

void kernel(int n, const DATA *A, const DATA *B, DATA *C)
{
    GEMM(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, A, n, B, n, 0, C, n);
}
