/* block and batch_pivots. */
#include "tests/support/fixture.h"

#include "base/random.h"
#include "graph/print.h"
#include "transforms/script.h"

static const char lu[] = "x: for i in 0:n {\n"
                         "  for j in 0:i {\n"
                         "    for k in 0:j { A[i, j] -= A[i, k] * A[k, j] }\n"
                         "    A[i, j] /= A[j, j]\n"
                         "  }\n"
                         "  for j in i:n, k in 0:i { A[i, j] -= A[i, k] * A[k, j] }\n"
                         "}";

static const char cholesky[] = "x: for i in 0:n {\n"
                               "  for j in 0:i {\n"
                               "    for k in 0:j { A[i, j] -= A[i, k] * A[j, k] }\n"
                               "    A[i, j] /= A[j, j]\n"
                               "  }\n"
                               "  for k in 0:i { A[i, i] -= A[i, k] * A[i, k] }\n"
                               "  A[i, i] = sqrt(abs(A[i, i]))\n"
                               "}";

static const char backward_solve[] = "x: for i in n - 1:-1:-1, j in 0:n {\n"
                                     "  for k in i + 1:n { A[i, j] -= B[i, k] * A[k, j] }\n"
                                     "}";

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_body(fixture,
                        "n: size, A: f64[n, n], B: f64[n, n], v: f64[n], "
                        "T: i32[n, n], U: i32[n, n]",
                        body);
}

static void assert_ranges(const Graph *graph, const char *label, const char *expected)
{
    assert_string_equal(ranges_text(graph->arena, NULL, fixture_node(graph, label)->ranges),
                        expected);
}

static void an_update_written_twice_gives_one_product(void **state)
{
    Graph *graph = kernel(*state, cholesky);
    fixture_apply(*state, graph, "block x sizes=3");
    assert_int_equal(fixture_node(graph, "x.tiles.j_tile")->kind, NODE_MAP);
    assert_int_equal(fixture_node(graph, "x.product.j")->kind, NODE_MAP);
    assert_int_equal(fixture_node(graph, "x.rest.j")->kind, NODE_MAP);
    assert_ranges(graph, "x.product.j", "j in 3 * j_tile:min(3 * j_tile + 3, i + 1)");
    assert_ranges(graph, "x.product.k", "k in 0:3 * j_tile");
    assert_null(graph_find(graph, "x.product_2"));
}

static void every_order_and_level_keeps_the_bits(void **state)
{
    fixture_apply(*state, kernel(*state, lu), "block x sizes=2,3 order=trc");
    fixture_apply(*state, kernel(*state, lu), "block x sizes=3 diagonal=true");
    fixture_apply(*state, kernel(*state, lu), "block x sizes=4 inner=2 products=2");
    fixture_apply(*state, kernel(*state, cholesky), "block x sizes=3,2 products=0 order=rcst");
}

static void relatives_are_blocked_alike(void **state)
{
    static const char *const bodies[] = {
        "x: for k in 0:n, i in k + 1:n {\n"
        "  B[i, k] = A[i, k] / A[k, k]\n"
        "  for j in k:n { A[i, j] -= B[i, k] * A[k, j] }\n"
        "  v[i] -= B[i, k] * v[k]\n}",
        "x: for j in 0:n {\n"
        "  for k in 0:j { v[j] -= A[j, k] * A[j, k] * v[k] }\n"
        "  for i in j + 1:n {\n"
        "    A[i, j] = B[i, j]\n"
        "    for k in 0:j { A[i, j] -= A[i, k] * A[j, k] * v[k] }\n"
        "    A[i, j] /= v[j]\n} }",
        "x: for span in 1:n, i in 0:n - span {\n"
        "  T[i, i + span] = 1000\n"
        "  for k in i:i + span { T[i, i + span] min= T[i, k] // 2 + T[k + 1, i + span] // 2 }\n}",
        "x: for i in 0:n {\n"
        "  for k in 0:i { v[i] -= A[i, k] * v[k] }\n"
        "  var half = v[i] / 2\n"
        "  v[i] = half * half\n}",
    };
    for (int k = 0; k < COUNT_OF(bodies); k++) {
        Graph *graph = kernel(*state, bodies[k]);
        fixture_apply(*state, graph, "block x sizes=3");
        fixture_node(graph, "x.product");
    }
}

static void terms_keep_their_order_unless_they_commute(void **state)
{
    fixture_refuse(
        *state, kernel(*state, backward_solve), "block x sizes=2",
        "iteration i=0, j=0, k=1 updates A[0, 0] (test.weir:3), which iteration i=0, j=0, k=2 also updates (test.weir:3), and the second would run first");
    Graph *graph = kernel(*state, backward_solve);
    fixture_apply(*state, graph, "block x sizes=2 products=0");
    assert_int_equal(fixture_node(graph, "x.tiles")->kind, NODE_MAP);
    fixture_apply(*state,
                  kernel(*state, "x: for i in n - 1:-1:-1, j in 0:n, k in i + 1:n {\n"
                                 "  T[i, j] ^= U[i, k] & T[k, j] }"),
                  "block x sizes=2");
}

static void other_nests_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"x: for k in 0:n, i in 0:n, j in 0:n { A[i, j] += A[i, k] * A[k, j] }", "along 'i'"},
        {"x: for i in 0:n, k in 0:min(T[i, 0], n) { v[i] += v[k] }", "reads data"},
        {"x: for i in 0:n, k in 0:i * i % n { v[i] += v[k] }", "not affine"},
        {"x: for i in 0:n, k in 0:i { if v[k] > 0 { break }; v[i] += v[k] }",
         "to decide what runs"},
        {"x: for i in 0:n { var s = v[i]; for k in 0:i { s -= v[k] }; v[i] = s }", "expand_scalar"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_refuse(*state, kernel(*state, cases[k][0]), "block x", cases[k][1]);
}

/* Negative cycles make a pivot's row change in its own step, which the textbook's tiles get wrong.
 */
static void pivot_rows_are_seen_as_they_were(void **state)
{
    static const char *const bodies[] = {
        "x: for k in 0:n, i in 0:n, j in 0:n { A[i, j] = (A[i, j] + A[i, k] - A[k, j] * A[k, k]) / 2 }",
        ("x: for k in 1:n, i in 2:n - 1, j in 1:n {\n"
         "  if A[i, k] + A[k, j - 1] < A[i, j] { A[i, j] = A[i, k] + A[k, j]; T[i, j] = T[k, j] } }"),
        "x: for k in 0:n, i in 0:n { for j in 0:(T[k, k] & 7) % n { T[i, j] ^= T[k, n - 1 - j] + 1 & 63 } }",
    };
    for (int k = 0; k < COUNT_OF(bodies); k++) {
        Graph *graph = kernel(*state, bodies[k]);
        fixture_apply(*state, graph, "batch_pivots x size=3");
        assert_int_equal(fixture_node(graph, "x.others")->kind, NODE_MAP);
        assert_int_equal(graph_find(graph, "x.product") != NULL, k == 0);
    }
}

static void random_pivot_nests_keep_their_results(void **state)
{
    static const char *const ranges[] = {"0:n", "1:n", "2:n - 1", "0:n // 2", "n // 2:n"};
    static const char *const reads[] = {"T[i, k]", "T[k, j]", "T[k, k]", "T[i, j]",
                                        "U[k, j]", "U[i, k]", "T[i, 0]", "U[k, n - 1 - j]"};
    Fixture *fixture = *state;
    Random random = {7};
    for (int round = 0; round < 40; round++) {
        const char *range[3], *read[4];
        for (int k = 0; k < COUNT_OF(range); k++)
            range[k] = ranges[random_between(&random, 0, COUNT_OF(ranges) - 1)];
        for (int k = 0; k < COUNT_OF(read); k++)
            read[k] = reads[random_between(&random, 0, COUNT_OF(reads) - 1 - round % 2 * 2)];
        const char *body =
            arena_format(fixture->arena,
                         "x: for k in %s, i in %s, j in %s {\n"
                         "  T[i, j] = (T[k, j] + 3 * %s + %s) %% 101\n"
                         "  if %s > 30 { U[i, j] ^= %s } }",
                         range[0], range[1], range[2], read[0], read[1], read[2], read[3]);
        fixture_apply(fixture, kernel(fixture, body),
                      arena_format(fixture->arena, "batch_pivots x size=%d", 1 + round % 3));
    }
}

static void rows_must_keep_to_themselves(void **state)
{
    static const char *const cases[][2] = {
        {"x: for k in 0:n, i in 1:n { A[i, 0] += A[k, 0] * A[i - 1, 0] }", "reads 'A' outside row"},
        {"x: for k in 0:n, i in 0:n { A[i, 0] += A[k, 0]; v[k] += 1 }", "writes 'v' outside row"},
        {"x: for k in 0:n, i in k:n { A[i, 0] += A[k, 0] }", "depends on 'k'"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_refuse(*state, kernel(*state, cases[k][0]), "batch_pivots x", cases[k][1]);
}

static void the_optimizer_finds_the_products(void **state)
{
    Fixture *fixture = *state;
    static const char *const cases[][2] = {
        {cholesky, "x.inner.product.update"},
        {"x: for k in 0:n, i in 0:n, j in 0:n { T[i, j] min= T[i, k] + T[k, j] }",
         "x.product.update"},
        {"x: for k in 0:n, i in k + 1:n {\n"
         "  var factor = A[i, k] / A[k, k]\n"
         "  for j in k:n { A[i, j] -= factor * A[k, j] } }",
         "x.product.update"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        Graph *graph = kernel(fixture, cases[k][0]);
        Optimizer optimizer = {graph, target_generic(), .diagnostics = &fixture->diagnostics};
        assert_true(pipeline_run(&optimizer, 2));
        fixture_node(graph, cases[k][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(an_update_written_twice_gives_one_product),
        FIXTURE_TEST(every_order_and_level_keeps_the_bits),
        FIXTURE_TEST(relatives_are_blocked_alike),
        FIXTURE_TEST(terms_keep_their_order_unless_they_commute),
        FIXTURE_TEST(other_nests_are_refused),
        FIXTURE_TEST(pivot_rows_are_seen_as_they_were),
        FIXTURE_TEST(random_pivot_nests_keep_their_results),
        FIXTURE_TEST(rows_must_keep_to_themselves),
        FIXTURE_TEST(the_optimizer_finds_the_products),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
