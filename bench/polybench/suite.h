/* What the 30 kernels share: their sizes, their types, and the harness that a main uses.
 *
 *     cc -O3 gemm.c -lm -o gemm && ./gemm [FILE]
 *
 * prints the kernel's seconds, and writes the bytes of its results to FILE.
 *
 *     -DMINI -DSMALL -DMEDIUM -DLARGE   the size; LARGE is the default
 *     -DUSE_FLOAT -DUSE_DOUBLE          the type of floating-point data, if not the kernel's own
 *     -DUSE_RESTRICT                    promises the compiler that the arrays do not overlap
 *     -DKERNEL_ONLY                     exports the kernel and leaves main out
 */
#ifndef SUITE_H
#define SUITE_H

#include <math.h>

#if defined(MINI)
#define SIZE(mini, small, medium, large) mini
#elif defined(SMALL)
#define SIZE(mini, small, medium, large) small
#elif defined(MEDIUM)
#define SIZE(mini, small, medium, large) medium
#else
#define SIZE(mini, small, medium, large) large
#endif

#if defined(INTEGER_KERNEL)
#define DATA int
#elif defined(USE_FLOAT) || (defined(FLOAT_KERNEL) && !defined(USE_DOUBLE))
#define DATA float
#define REAL(literal) literal##f
#define SQRT(x) sqrtf(x)
#define EXP(x) expf(x)
#define POW(x, y) powf(x, y)
#else
#define DATA double
#define REAL(literal) literal
#define SQRT(x) sqrt(x)
#define EXP(x) exp(x)
#define POW(x, y) pow(x, y)
#endif

#ifdef USE_RESTRICT
#define RESTRICT restrict
#else
#define RESTRICT
#endif

/* Array parameters have fixed extents, although the loops run to bounds given at run time. */
#define ARRAY_1D(name, a) name[RESTRICT a + 0]
#define ARRAY_2D(name, a, b) name[RESTRICT a + 0][b + 0]
#define ARRAY_3D(name, a, b, c) name[RESTRICT a + 0][b + 0][c + 0]

#ifdef KERNEL_ONLY
#define KERNEL
#else
#define KERNEL static
#include "harness.h"
#endif

#endif
