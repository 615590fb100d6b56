/* Kernels that differ only in their bodies, for tests of the steps that work on statements. */
#ifndef TESTS_SUPPORT_BODIES_H
#define TESTS_SUPPORT_BODIES_H

#include "tests/support/fixture.h"

/* The body may use the sizes n and m, A and B of f64[n, n], x and y of f64[n], z of f64[m] and p of
   i32[n]. */
Graph *body_kernel(Fixture *fixture, const char *body);

/* Fails unless the first assignment of the tasklet reads so. */
void assert_does(const Graph *graph, const char *label, const char *expected);

#endif
