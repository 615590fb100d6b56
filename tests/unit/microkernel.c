/* microkernel: products of every form keep their bits, and what is no product is refused. */
#include "tests/support/fixture.h"

#include "base/text.h"

/* Tiles so small that the sizes of a trial run cross all their edges. */
static const char *const tilings[] = {
    "rows=2 columns=1 width=2 depth=3 block=2 parts=2",
    "rows=1 columns=1 width=2 depth=1 block=1 parts=3 least=20",
    "rows=3 columns=2 width=2 depth=4 block=1",
};

static Graph *kernel(Fixture *fixture, const char *type, const char *body)
{
    return fixture_kernel(
        fixture, arena_format(fixture->arena,
                              "kernel k(n: size, m: size, s: %1$s, A: %1$s[n + m, n + m], "
                              "B: %1$s[n + m, n + m], C: %1$s[n + m, n + m], T: %1$s[m, n, m], "
                              "U: %1$s[m, n, m], V: %1$s[m, n, n]) {\n%2$s\n}",
                              type, body));
}

static void expect_tiles_of(Fixture *fixture, const char *type, const char *body)
{
    for (int k = 0; k < COUNT_OF(tilings); k++) {
        Graph *graph = kernel(fixture, type, body);
        fixture_apply(fixture, graph, arena_format(fixture->arena, "microkernel x %s", tilings[k]));
        assert_int_equal(fixture_node(graph, "x.tasks")->kind, NODE_MAP);
    }
}

static void expect_tiles(Fixture *fixture, const char *body)
{
    expect_tiles_of(fixture, "f64", body);
}

static void expect_refusal(Fixture *fixture, const char *body, const char *reason)
{
    fixture_refuse(fixture, kernel(fixture, "f64", body), "microkernel x", reason);
}

static void takes_any_order_and_subscripts(void **state)
{
    expect_tiles(*state,
                 "x: for i in 0:n, j in 0:m, k in 0:n { C[i, j] += s * A[i, k] * B[k, j] }");
    expect_tiles(*state, "x: for k in 1:m, j in 2:n, i in 0:m { C[j, i] -= A[k, i] * B[j, k] }");
    expect_tiles(*state, "x: for i in 0:n:2, k in n - 1:-1:-1, j in m - 1:0:-1 {\n"
                         "  C[i, j] += A[i + k // 2, k] * B[k, j + k] }");
}

static void takes_other_operators(void **state)
{
    expect_tiles(*state, "x: for i in 0:n, j in 0:m, k in 0:n { C[i, j] min= A[i, k] + B[k, j] }");
    expect_tiles(*state, "x: for i in 0:n, j in 0:m, k in 0:n {\n"
                         "  C[i, j] += (A[i, k] - B[j, k]) * (A[i, k] - B[j, k]) }");
    expect_tiles_of(*state, "i32",
                    "x: for i in 0:n, j in 0:m, k in 0:n { C[i, j] += A[i, k] * B[k, j] }");
    expect_tiles_of(*state, "i32",
                    "x: for i in 0:n, j in 0:m, k in 0:n { C[i, j] max= A[i, k] + B[k, j] }");
}

static void takes_triangles(void **state)
{
    expect_tiles(*state, "x: for i in 0:n, k in 0:m, j in 0:i + 1 {\n"
                         "  C[i, j] += A[j, k] * s * B[i, k] + B[j, k] * s * A[i, k] }");
    expect_tiles(*state, "x: for i in 0:n, j in 0:m, k in 0:i { C[k, j] += B[i, j] * A[i, k] }");
    expect_tiles(*state, "x: for i in 0:n, j in i:n, k in i:j { C[i, j] += A[i, k] * B[k, j] }");
    expect_tiles(*state, "x: for i in 0:n, j in 0:m, k in max(0, i - 2):min(j, i + 3) {\n"
                         "  C[i, j] += A[i, k] * B[k, j] }");
    expect_tiles(*state, "x: for i in 0:n, j in 0:m, k in 0:n {\n"
                         "  if j > i and k < i + j { C[i, j] += A[i, k] * B[k, j] } }");
}

static void takes_more_ranges(void **state)
{
    expect_tiles(*state, "x: for b in 0:m, i in 0:n, j in 0:n, k in 0:m {\n"
                         "  V[b, i, j] += T[b, i, k] * U[b, j, k] }");
    expect_tiles(*state, "x: for r in 0:m, q in 1:n, p in 0:m, k in 0:m {\n"
                         "  U[r, q, p] += T[r, q, k] * A[k, p] }");
    expect_tiles(*state, "x: for i in 0:m, j in 0:m, k in 0:n, l in 1:m {\n"
                         "  C[i, j] += T[i, k, l] * U[l, k, j] }");
    expect_tiles(*state, "x: for f in 0:m, y in 0:n, z in 0:m, u in 0:n, v in 0:n {\n"
                         "  U[f, y, z] += V[f, u, v] * A[y + u // 2, z + v] }");
}

static void reads_the_output_where_that_is_safe(void **state)
{
    expect_tiles(*state, "x: for i in m:m + n, j in m:m + n, k in 0:m {\n"
                         "  C[i, j] -= C[i, k] * C[k, j] }");
    expect_tiles(*state,
                 "x: for i in 0:n, j in 0:m, k in i + 1:n { B[i, j] += A[k, i] * B[k, j] }");
    expect_tiles(*state,
                 "x: for i in 0:m, j in 0:n, k in j + 1:n { B[i, j] += B[i, k] * A[k, j] }");
}

static void refuses_the_rest(void **state)
{
    expect_refusal(*state, "x: for i in 0:n, j in 0:m, k in 0:i { B[i, j] += A[i, k] * B[k, j] }",
                   "B[");
    expect_refusal(*state, "x: for k in 0:n, i in 0:n, j in 0:n { C[i, j] min= C[i, k] + C[k, j] }",
                   "C[");
    expect_refusal(
        *state, "x: for i in 0:n, j in 0:m, k in 0:n { C[0, i + j] += A[i, k] * B[k, j] }", "C[");
    expect_refusal(*state,
                   "map t in 0:m { x: for i in 0:n, j in 0:m, k in 0:n {\n"
                   "  C[i, j] += T[t, i, j - j] * A[i, k] * B[k, j] } }",
                   "C[");
    expect_refusal(*state, "x: for i in 0:n, j in 0:m, k in 0:n { C[i, j] += A[i, j] * B[k, j] }",
                   "does not combine");
    expect_refusal(*state, "x: for i in 0:n, k in 0:n { C[i, 0] += A[i, k] * B[k, 0] }",
                   "2 ranges");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(takes_any_order_and_subscripts),
        FIXTURE_TEST(takes_other_operators),
        FIXTURE_TEST(takes_triangles),
        FIXTURE_TEST(takes_more_ranges),
        FIXTURE_TEST(reads_the_output_where_that_is_safe),
        FIXTURE_TEST(refuses_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
