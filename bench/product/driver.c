/* Times versions of the matrix product beside OpenBLAS, in turns, and checks every result.

       driver N M K ROUNDS [TITLE LIBRARY]...

   Each library defines `matmul`, as `weir emit examples/matmul.weir` does; with -DSINGLE, on
   floats. */
#include <cblas.h>
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef SINGLE
typedef float Real;
#define GEMM cblas_sgemm
#define EPSILON FLT_EPSILON
#else
typedef double Real;
#define GEMM cblas_dgemm
#define EPSILON DBL_EPSILON
#endif

enum { VERSION_LIMIT = 32, ROUND_LIMIT = 101 };

/* A version that has had this many seconds sits out the remaining rounds, once it has had three. */
#define SECONDS_FOR_EACH 1.0

typedef int Product(int64_t n, int64_t m, int64_t k, const Real *A, const Real *B, Real *C);

typedef struct {
    const char *title;
    Product *product;
    double seconds[ROUND_LIMIT], total;
    int count;
} Version;

static int openblas(int64_t n, int64_t m, int64_t k, const Real *A, const Real *B, Real *C)
{
    GEMM(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)n, (int)m, (int)k, 1, A, (int)k, B, (int)m,
         0, C, (int)m);
    return 0;
}

static _Noreturn void fail(const char *what, const char *why)
{
    fprintf(stderr, "%s: %s\n", what, why);
    exit(1);
}

/* Of numbers from 0 to 1. */
static Real *random_matrix(int64_t size)
{
    Real *matrix = malloc((size_t)size * sizeof *matrix);
    if (!matrix)
        fail("driver", "memory is short");
    for (int64_t i = 0; i < size; i++)
        matrix[i] = (Real)drand48();
    return matrix;
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void print_table(Version *versions, int count, double operations)
{
    for (int v = 0; v < count; v++)
        qsort(versions[v].seconds, (size_t)versions[v].count, sizeof(double), compare);
    double reference = versions[0].seconds[versions[0].count / 2];
    printf("| version | median ms | least to most | GFLOP/s | speed against OpenBLAS |\n"
           "|---|---|---|---|---|\n");
    for (const Version *version = versions; version < versions + count; version++) {
        double median = version->seconds[version->count / 2];
        printf("| %s | %.1f | %.1f to %.1f | %.1f | %.2f |\n", version->title, median * 1e3,
               version->seconds[0] * 1e3, version->seconds[version->count - 1] * 1e3,
               operations / median / 1e9, reference / median);
    }
}

int main(int argc, char **argv)
{
    if (argc < 5 || argc % 2 == 0 || (argc - 5) / 2 >= VERSION_LIMIT)
        fail("usage", "driver N M K ROUNDS [TITLE LIBRARY]...");
    int64_t n = atoi(argv[1]), m = atoi(argv[2]), k = atoi(argv[3]);
    int rounds = atoi(argv[4]), count = 1;
    if (n < 1 || m < 1 || k < 1 || rounds < 1 || rounds > ROUND_LIMIT)
        fail("driver", "sizes must be positive, and rounds from 1 to 101");
    static Version versions[VERSION_LIMIT] = {{.title = "OpenBLAS", .product = openblas}};
    for (int i = 5; i < argc; i += 2, count++) {
        void *library = dlopen(argv[i + 1], RTLD_NOW);
        versions[count].title = argv[i];
        versions[count].product = library ? (Product *)dlsym(library, "matmul") : NULL;
        if (!versions[count].product)
            fail(argv[i], dlerror());
    }

    Real *A = random_matrix(n * k), *B = random_matrix(k * m);
    Real *C = random_matrix(n * m), *expected = random_matrix(n * m);
    openblas(n, m, k, A, B, expected);
    for (int round = 0; round < rounds; round++)
        for (Version *version = versions; version < versions + count; version++) {
            if (round >= 3 && version->total > SECONDS_FOR_EACH)
                continue;
            for (int64_t i = 0; i < n * m; i++)
                C[i] = NAN;
            double start = omp_get_wtime();
            if (version->product(n, m, k, A, B, C) != 0)
                fail(version->title, "memory is short");
            version->total += version->seconds[version->count++] = omp_get_wtime() - start;
            /* Two sums of k positive terms, in any order, are this close. */
            for (int64_t i = 0; i < n * m; i++)
                if (!(fabs(C[i] - expected[i]) <= (double)(k + 1) * EPSILON * expected[i]))
                    fail(version->title, "the result is wrong");
        }
    printf("n=%s m=%s k=%s, %d threads; OpenBLAS has %d, and its kernels for %s\n\n", argv[1],
           argv[2], argv[3], omp_get_max_threads(), openblas_get_num_threads(),
           openblas_get_corename());
    print_table(versions, count, 2.0 * (double)n * (double)m * (double)k);
    return 0;
}
