/* skew, reverse, wavefront and compute_at, and the recipes that they complete. */
#include "tests/support/fixture.h"

static const char seidel[] =
    "kernel seidel(steps: size, n: size, A: f64[n + 2, n + 2]) {\n"
    "  time: for t in 0:steps { rows: for i in 1:n + 1 { cells: for j in 1:n + 1 {\n"
    "    A[i, j] = (A[i - 1, j - 1] + A[i - 1, j] + A[i - 1, j + 1] + A[i, j - 1] + A[i, j] +\n"
    "               A[i, j + 1] + A[i + 1, j - 1] + A[i + 1, j] + A[i + 1, j + 1]) / 9\n"
    "  } } }\n"
    "}";

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_body(
        fixture, "n: size, m: size, A: f64[n + 3, m + 3], B: f64[n + 3, m + 3], x: f64[n + m + 3]",
        body);
}

static void assert_fronts(const Graph *graph, const char *label)
{
    const Node *points = fixture_node(graph, label);
    assert_int_equal(points->kind, NODE_MAP);
    assert_string_equal(node_parent(points)->label, arena_format(graph->arena, "%s.front", label));
}

static void a_skew_makes_an_interchange_legal(void **state)
{
    Graph *graph =
        kernel(*state, "a: for i in 1:n { b: for j in 0:m { A[i, j] = A[i - 1, j + 2] } }");
    fixture_refuse(*state, graph, "skew a along=i against=j", "does not lie inside");
    fixture_refuse(*state, graph, "skew b", "not a perfect nest");
    fixture_refuse(*state, graph, "interchange a", "writes A[");
    fixture_apply(*state, graph, "skew a by=2");
    assert_node(graph, "b", NODE_LOOP, "j in 2 * i:2 * i + m");
    fixture_apply(*state, graph, "interchange a");
    assert_int_equal(fixture_node(graph, "b")->kind, NODE_MAP);
}

static void a_reversed_range_takes_the_same_values(void **state)
{
    static const char *const ranges[] = {"0:n", "n:1:-3", "2:n:m - 2", "n:m"};
    Fixture *fixture = *state;
    for (int k = 0; k < COUNT_OF(ranges); k++)
        fixture_apply(fixture,
                      kernel(fixture, arena_format(fixture->arena, "a: for i in %s { x[i] += 1 }",
                                                   ranges[k])),
                      "reverse a");
    Graph *graph = kernel(fixture, "a: for i in 1:n { b: for j in 0:m { A[i, j] = A[i - 1, j] } }");
    fixture_refuse(fixture, graph, "reverse a", "writes A[");
    fixture_apply(fixture, graph, "reverse a along=j");
    assert_node(graph, "b", NODE_LOOP, "j in m - 1:-1:-1");
}

static void fronts_slant_no_more_than_they_must(void **state)
{
    Graph *graph = kernel(
        *state, "a: for i in 1:n { for j in 1:m { A[i, j] = A[i - 1, j + 2] + A[i, j - 1] } }\n"
                "b: for i in n:0:-2 { for j in m:0:-1 { B[i, j] = B[i + 2, j] + B[i, j + 1] } }\n"
                "c: for i in 0:n { for j in 0:m { x[0] = x[0] * 0.5 + A[i, j] } }\n"
                "d: map i in 0:n, j in 0:m { A[i, j] = 1 }");
    fixture_refuse(*state, graph, "wavefront c", "writes x[0]");
    fixture_refuse(*state, graph, "wavefront d", "parallel already");
    fixture_refuse(*state, graph, "wavefront a depth=3", "its perfect nest has 2");
    fixture_apply(*state, graph, "wavefront a b");
    assert_node(graph, "a.front", NODE_LOOP, "front in 4:m + 3 * n - 3");
    assert_fronts(graph, "b");
}

static void jacobi_is_tiled_in_time(void **state)
{
    Graph *graph = kernel(
        *state,
        "time: for t in 0:m {\n"
        "  there: for i in 1:n + 2 { map j in 1:m + 2 { B[i, j] = 0.3 * (A[i - 1, j] + A[i + 1, j] + A[i, j - 1]) } }\n"
        "  back: map i in 1:n + 2, j in 1:m + 2 { A[i, j] = 0.3 * (B[i - 1, j] + B[i + 1, j] + B[i, j + 1]) }\n"
        "}");
    fixture_apply(*state, graph, "fuse there back shift=1");
    fixture_refuse(*state, graph, "tile time sizes=2,3", "writes");
    fixture_apply(*state, graph, "skew time by=2\ntile time sizes=2,3\nwavefront time.tile");
    assert_fronts(graph, "time.tile");
}

static void a_temporary_of_the_time_loop_is_no_obstacle(void **state)
{
    Graph *graph = kernel(
        *state,
        "time: for t in 0:m {\n"
        "  u: A[1:n + 1, 1:m + 1] = 0.3 * (A[0:n, 1:m + 1] + A[2:n + 2, 1:m + 1] + A[1:n + 1, 0:m])\n"
        "}");
    fixture_apply(*state, graph,
                  "expand u\nsequentialize u\nfuse u u.copy\n"
                  "skew time by=2\ntile time sizes=2,3\nwavefront time.tile");
    assert_fronts(graph, "time.tile");
}

static void gauss_seidel_is_tiled_in_time(void **state)
{
    Graph *graph = fixture_kernel(*state, seidel);
    fixture_apply(*state, graph,
                  "skew time\nskew time along=j against=i\nskew time along=j\n"
                  "tile time sizes=2,3,4\nwavefront time.tile depth=3");
    assert_fronts(graph, "time.tile");
}

static void gauss_seidel_keeps_several_rows_in_flight(void **state)
{
    Graph *graph = fixture_kernel(*state, seidel);
    fixture_apply(
        *state, graph,
        "skew time\ntile time sizes=1,4\nwavefront time.tile\nwavefront rows\nvectorize rows");
    assert_fronts(graph, "time.tile");
    assert_fronts(graph, "rows");
    graph = fixture_kernel(*state, seidel);
    fixture_apply(*state, graph, "tile rows sizes=4\nskew rows by=2\ninterchange rows");
    assert_int_equal(fixture_node(graph, "rows")->kind, NODE_MAP);
    assert_ptr_equal(node_parent(fixture_node(graph, "rows")), fixture_node(graph, "cells"));
}

static void lu_runs_tile_by_tile(void **state)
{
    Graph *graph = fixture_kernel(
        *state, "kernel lu(n: size, A: f64[n, n]) {\n"
                "  pivots: for k in 0:n { for i in k + 1:n { for j in k:n {\n"
                "    if j == k { A[i, k] /= A[k, k] } else { A[i, j] -= A[i, k] * A[k, j] }\n"
                "  } } }\n"
                "}");
    fixture_apply(*state, graph, "tile pivots sizes=2,2,2\nwavefront pivots.tile depth=3");
    assert_fronts(graph, "pivots.tile");
}

static void a_chain_is_computed_tile_by_tile(void **state)
{
    Graph *graph =
        kernel(*state, "a: var first[i, j] = A[i, j] * 2\n"
                       "b: var second[i, j] = first[i, j] + first[i, j + 2]\n"
                       "c: map i in 0:n, j in 0:m { B[i, j] = second[i, j] - second[i + 2, j] }");
    fixture_apply(*state, graph, "tile c sizes=2,3\ncompute_at b c.tile\ncompute_at a c.tile");
    Node *tile = fixture_node(graph, "c.tile");
    assert_ptr_equal(region_only_statement(graph->body), tile);
    assert_int_equal(graph->body->transients.count, 0);
    assert_int_equal(tile->body->transients.count, 2);
    assert_node(graph, "a", NODE_MAP,
                "i in i_tile:min(i_tile + 2, n) + 2, j in j_tile:min(j_tile + 3, m) + 2");
}

static void a_producer_that_others_need_stays(void **state)
{
    Graph *graph = kernel(
        *state,
        "a: for i in 1:n + 3 { A[i, 0] = x[i]\n for j in 1:m + 3 { A[i, j] = A[i, j - 1] * 0.5 } }\n"
        "c: map i in 1:n, j in 0:m { B[i, j] = A[i, j] - A[i + 1, j] }");
    fixture_apply(*state, graph, "tile c sizes=2,2\ncompute_at a c.tile");
    assert_node(graph, "a", NODE_LOOP, "i in 1:n + 3");
    assert_node(graph, "c.tile.a", NODE_LOOP, "i in i_tile:min(i_tile + 2, n) + 1");
}

static void a_range_that_carries_a_scalar_is_computed_whole(void **state)
{
    Graph *graph =
        kernel(*state, "a: for i in 0:n { var s: f64\n"
                       "  b: for j in 0:m { if j == 0 { s = 1 }; s += x[j]; A[i, j] = s } }\n"
                       "c: map i in 0:n, j in 0:m { B[i, j] = A[i, j] }");
    fixture_apply(*state, graph, "simplify\ntile c sizes=2,2\ncompute_at a c.tile");
    assert_node(graph, "c.tile.b", NODE_LOOP, "j in 0:m");
}

static void what_cannot_be_computed_again_is_explained(void **state)
{
    static const char *const cases[][2] = {
        {"a: var t[i] = x[i]\nc: map i in 0:n { x[i] = t[i] + t[i + 1] }", "reads x["},
        {"a: map i in 0:n { x[i] += 1 }\nc: map i in 0:n { A[i, 0] = x[i] }", "x["},
        {"a: map i in 0:n { x[i] = 1 }\nc: map i in 0:n { A[i, 0] = x[i + 1] }", "x["},
        {"a: map i in 0:n { x[i] = 1\n B[i, 0] = 2 }\nc: map i in 0:n { A[i, 0] = x[i] }",
         "also writes 'B'"},
        {"a: x[i] = 1\nc: map i in 0:n { A[i, 0] = x[0] }", "the same part"},
        {"a: x[i] = 1\nb: x[1] = 2\nc: map i in 0:n { A[i, 0] = x[i] }", "writes 'x' too"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_refuse(*state, kernel(*state, cases[k][0]), "compute_at a c", cases[k][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_skew_makes_an_interchange_legal),
        FIXTURE_TEST(a_reversed_range_takes_the_same_values),
        FIXTURE_TEST(fronts_slant_no_more_than_they_must),
        FIXTURE_TEST(jacobi_is_tiled_in_time),
        FIXTURE_TEST(a_temporary_of_the_time_loop_is_no_obstacle),
        FIXTURE_TEST(gauss_seidel_is_tiled_in_time),
        FIXTURE_TEST(gauss_seidel_keeps_several_rows_in_flight),
        FIXTURE_TEST(lu_runs_tile_by_tile),
        FIXTURE_TEST(a_chain_is_computed_tile_by_tile),
        FIXTURE_TEST(a_producer_that_others_need_stays),
        FIXTURE_TEST(a_range_that_carries_a_scalar_is_computed_whole),
        FIXTURE_TEST(what_cannot_be_computed_again_is_explained),
    };
    return cmocka_run_group_tests_name("locality", tests, NULL, NULL);
}
