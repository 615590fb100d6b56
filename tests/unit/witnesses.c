/* Refusals word for word: each names the smallest iterations, and the element, that stand in the
 * way.
 */
#include "tests/support/fixture.h"

#define HERE " (test.weir:2)"
#define WITNESS(first, second) "iteration " first HERE ", which iteration " second HERE

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_kernel(fixture, arena_format(fixture->arena,
                                                "kernel k(n: size, x: f64[n + 2], y: f64[n + 2], "
                                                "A: f64[n + 2, n + 2], B: f64[n, n]) {\n%s\n}\n",
                                                body));
}

static void dependences_come_with_an_example(void **state)
{
    static const char lag[] = "a: for i in 0:n { x[i + 2] = x[i] + 1 }";
    static const char lag_witness[] = WITNESS("i=0 writes x[2]", "i=2 reads");
    static const char skew[] = "a: for i in 1:n { for j in 0:n { A[i, j] = A[i - 1, j + 1] + 1 } }";
    static const char skew_witness[] = WITNESS("i=1, j=1 writes A[1, 1]", "i=2, j=0 reads");
    static const char mirror[] =
        "a: for i in 1:n { for j in 1:n { A[i, j] = A[i, j - 1] + A[i - 1, n - j] } }";
    static const char *const cases[][3] = {
        {lag, "parallelize a", lag_witness},
        {lag, "reverse a", lag_witness},
        {skew, "interchange a", skew_witness},
        {skew, "tile a sizes=4,4", skew_witness},
        {skew, "jam a factor=2", skew_witness},
        {mirror, "interleave a",
         WITNESS("i=1, j=9 writes A[1, 9]", "i=2, j=1 reads") ", when n=10"},
        {mirror, "wavefront a",
         WITNESS("i=1, j=257 writes A[1, 257]", "i=2, j=1 reads") ", when n=258"},
        {"a: map i in 0:n { x[i] = y[i] }; b: map i in 0:n { y[i] = x[0] }", "fuse a b",
         WITNESS("i=0 of 'a' writes x[0]", "i=1 of 'b' reads")},
        {"a: for i in 0:n { x[i] = y[i]; y[i + 1] = x[i] * 2 }", "fission a",
         WITNESS("i=0 of 'y' writes y[1]", "i=1 of 'x' reads")},
        {"a: for k in 0:n, i in 0:n, j in 0:n { A[i, j] += A[i, k] * A[k, j] }", "block a",
         "along 'i', " WITNESS("k=0, i=1, j=0 reads A[0, 0]", "k=1, i=0, j=0 updates")},
        {"a: for t in 0:n { map i in 0:n { y[i] = x[n - i] }; map i in 0:n { x[i] = y[i] } }",
         "time_tile a",
         WITNESS("t=0, i=1 of 'x' writes x[1]", "t=1, i=2 of 'y' reads") ", when n=3"},
        {"a: for i in 0:n { for j in 0:n { y[i] += y[j] } }", "recognize a",
         WITNESS("i=0, j=0 updates y[0]", "i=0, j=0 reads")},
        {"a: for i in 0:n, j in 0:n, k in 0:n { A[i, j] += A[i, k] * B[k, j] }", "microkernel a",
         WITNESS("i=0, j=0, k=0 updates A[0, 0]", "i=0, j=0, k=0 reads")},
        {"var T: f64[n + 2]; a: map i in 0:n { T[i] = x[i] }; "
         "b: map t in 0:n:4 { map i in t:min(t + 4, n) { x[i + 1] = T[i] } }",
         "compute_at a b", WITNESS("i=1 of 'a' reads x[1]", "t=0, i=0 of 'b' writes")},
        {"map i in 0:n { a: for j in 0:n { A[i, j] = A[i, 0] + 1 } }", "pack a array=A",
         "reads A[0, 0]" HERE ", which iteration j=0 of 'a' writes" HERE ", when i=0"},
        {"for i in 0:n { a: for j in 0:n { y[i] += y[j] } }", "scalarize a",
         "reads y[j], and j != i is false, when i=0, j=0"},
        {"for i in 0:n { var s = 0.0; a: for j in 0:n { s += y[j] }; y[i] = s }",
         "fold_accumulator s", "reads y[j], and j != i is false, when i=0, j=0"},
        {"var s = 0.0; a: for i in 0:n { y[i] = s; s = x[i] }", "expand_scalar s in=a",
         "s is read by tasklet 'y'" HERE " before it is written"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_refuse(*state, kernel(*state, cases[k][0]), cases[k][1], cases[k][2]);
}

static void sequentialize_keeps_within_the_nesting_limit(void **state)
{
    Fixture *fixture = *state;
    const char *body = "a: map i in 0:2, j in 0:2, k in 0:2, l in 0:2, m in 0:2 { x[0] += 1 }";
    for (int depth = 0; depth < NESTING_LIMIT - 4; depth++)
        body = arena_format(fixture->arena, "if n > %d { %s }", depth, body);
    fixture_refuse(fixture, kernel(fixture, body), "sequentialize a", "nested more than 100 deep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(dependences_come_with_an_example),
        FIXTURE_TEST(sequentialize_keeps_within_the_nesting_limit),
    };
    return cmocka_run_group_tests_name("witnesses", tests, NULL, NULL);
}
