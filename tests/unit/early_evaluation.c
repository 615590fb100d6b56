/* Steps that evaluate a bound or a shape earlier than the program did. With n = 0, each of these
   programs never reaches its `m // n`. */
#include "tests/support/fixture.h"

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_body(fixture,
                        "n: size, m: size, x: f64[m + 1], A: f64[n, m + 1], "
                        "B: f64[m, m], C: f64[n, m]",
                        body);
}

static void a_division_stays_where_it_was(void **state)
{
    static const char *const cases[][2] = {
        {"l: for i in 0:n, j in 0:m // n { A[i, j] += x[j] }", "pack l array=x"},
        {"l: for i in 0:n { A[i, 0] += x[m % n] }", "pack l array=x"},
        {"l: for i in 0:n { x[m // n] += A[i, 0] }", "accumulate l array=x"},
        {"l: for i in 0:n { x[m // n] += A[i, 0] }", "scalarize l"},
        {"l: map i in 0:n, j in 0:m // n { A[i, j] += x[j] * x[0] }", "hoist l"},
        {"l: map i in 0:n, j in 0:m // n { if x[0] > 1 { A[i, j] = 0 } }", "unswitch l"},
        {"l: map i in 0:n, j in 0:m // n { A[i, j] = x[j] }", "jam l along=j"},
        {"l: for i in 0:n, j in 0:m // n { A[i, j] += 1 }", "interchange l"},
        {"l: for i in 1:n, j in 1:m // n { A[i, j] = A[i - 1, j] + A[i, j - 1] }",
         "try interleave l"},
        {"l: for i in 0:n { var t: f64[m // n + 1]; for j in 0:m { t[0] = x[j]; A[i, j] = t[0] } }",
         "simplify\nskew l"},
        {"p: map j in 0:m + 1 { x[j] = j }\nl: map i in 0:n, j in 0:m // n { A[i, j] = x[j] + x[i % (m + 1)] }",
         "tile l sizes=2,2\ntry compute_at p l.tile"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_apply(*state, kernel(*state, cases[k][0]), cases[k][1]);
}

static void a_step_that_must_move_it_is_refused(void **state)
{
    static const char *const cases[][3] = {
        {"l: for i in 0:n, j in 0:m // n { A[i, j] += 1 }", "tile l sizes=4 along=j",
         "has no values"},
        {"l: map i in 0:n, j in 0:m // n { var s = x[j]; A[i, j] = s }", "fission l", "not known"},
        {"l: map i in 0:n, j in 0:m // n { A[i, j] = 1 }", "keep_plain l", "not known"},
        {"l: for i in 0:n, j in 0:m // n, p in 0:m { C[i, j] += A[i, p] * B[p, j] }",
         "microkernel l", "divide by zero"},
        {"if n > 0 { var t: f64[m // n + 1]; x[m] = t[0] }", "place t in=k", "divide by zero"},
        {"a: map i in 0:n, j in 0:m // n { A[i, j] = 1 }\n"
         "b: map i in 0:n + 1, j in 0:m { if i < n { A[i, j] += 1 } }",
         "fuse a b", "cannot be paired"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_refuse(*state, kernel(*state, cases[k][0]), cases[k][1], cases[k][2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_division_stays_where_it_was),
        FIXTURE_TEST(a_step_that_must_move_it_is_refused),
    };
    return cmocka_run_group_tests_name("early_evaluation", tests, NULL, NULL);
}
