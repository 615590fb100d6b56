/* tile and vectorize. */
#include "tests/support/fixture.h"

#include "graph/print.h"

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_body(fixture, "n: size, m: size, A: f64[n + 3, n + m + 3], p: i32[n + 1]", body);
}

static void assert_ranges(const Graph *graph, const char *label, const char *expected)
{
    assert_string_equal(ranges_text(graph->arena, NULL, fixture_node(graph, label)->ranges),
                        expected);
}

static void the_inner_map_keeps_the_label(void **state)
{
    Graph *graph = kernel(*state, "x: map i in 0:n, j in 0:m { A[i, j] += 1 }");
    fixture_apply(*state, graph, "vectorize x\ntile x sizes=2,3");
    assert_ranges(graph, "x.tile", "i_tile in 0:n:2, j_tile in 0:m:3");
    assert_ranges(graph, "x", "i in i_tile:min(i_tile + 2, n), j in j_tile:min(j_tile + 3, m)");
    assert_true(fixture_node(graph, "x")->schedule.is_vector);
    assert_false(fixture_node(graph, "x.tile")->schedule.is_vector);
}

static void every_point_is_visited_once(void **state)
{
    static const char *const ranges[] = {
        "i in 0:n, j in 0:i + 1",       "i in 0:n, j in i:n",         "i in n:0:-1, j in i:n + m:3",
        "i in 1:n:2, j in n - i:-1:-2", "i in 0:n:m, j in i:n:m - 2", "i in 0:n, j in n:i:1 - m",
        "i in 0:n, j in i // 2:i + m",
    };
    static const char *const scripts[] = {
        "tile x sizes=2",
        "tile x sizes=3,2",
        "tile x sizes=2 along=j",
        "tile x sizes=1,100",
        "tile x sizes=4,4\ntile x sizes=3,2\ntile x.tile sizes=2,2",
    };
    Fixture *fixture = *state;
    for (int r = 0; r < COUNT_OF(ranges); r++)
        for (int s = 0; s < COUNT_OF(scripts); s++) {
            /* Nothing bounds a triangle whose step is unknown. */
            bool has_unknown_step = strstr(ranges[r], ":m") || strstr(ranges[r], "- m");
            if (has_unknown_step && s > 0)
                continue;
            fixture_apply(fixture,
                          kernel(fixture, arena_format(fixture->arena, "x: map %s { A[i, j] += 1 }",
                                                       ranges[r])),
                          scripts[s]);
        }
}

static void loops_tile_where_dependences_run_forward(void **state)
{
    Graph *graph = kernel(
        *state, "x: for i in 1:n { y: for j in 1:m { A[i, j] = A[i - 1, j] + A[i, j - 1] } }");
    fixture_apply(*state, graph, "tile x sizes=2,2");
    assert_int_equal(fixture_node(graph, "y.tile")->kind, NODE_LOOP);
    graph = kernel(*state, "x: for j in 1:m { for i in 0:n { A[i, j] = A[i + 2, j - 1] } }");
    fixture_refuse(*state, graph, "tile x sizes=2,2", "writes A[");
    fixture_apply(*state, graph, "tile x sizes=2");
}

static void tiles_of_a_map_are_parallel_unless_a_loop_links_them(void **state)
{
    Graph *graph = kernel(*state, "x: for i in 1:n { y: map j in 1:m { A[i, j] = A[i - 1, j] } }");
    fixture_apply(*state, graph, "tile x sizes=2,2");
    assert_int_equal(fixture_node(graph, "y.tile")->kind, NODE_MAP);
    graph = kernel(*state, "x: for i in 1:n { y: map j in 1:m { A[i, j] = A[i - 1, j - 1] } }");
    fixture_apply(*state, graph, "tile x sizes=2,2");
    assert_int_equal(fixture_node(graph, "y.tile")->kind, NODE_LOOP);
}

static void what_cannot_be_tiled_is_explained(void **state)
{
    Graph *graph = kernel(*state, "x: map i in 0:n, j in 0:p[i] { A[i, j] = 1 }\n"
                                  "y: for i in 0:p[0] % 3 { p[0] = 0 }\n"
                                  "z: for i in 0:n { if p[i] > 3 { break }\nA[i, 0] = 1 }");
    fixture_refuse(*state, graph, "tile x sizes=2,2,2",
                   "3 sizes, but its perfect nest has 2 ranges");
    fixture_refuse(*state, graph, "tile x sizes=2 along=k", "runs over i, j, not 'k'");
    fixture_refuse(*state, graph, "tile x sizes=2,2", "no bound is known");
    fixture_refuse(*state, graph, "tile y sizes=2", "reads data that the nest writes");
    fixture_refuse(*state, graph, "tile z sizes=2", "a break at test.weir:4");
}

static void only_maps_vectorize(void **state)
{
    Graph *graph =
        kernel(*state,
               "x: map i in 0:n { y: map j in 0:m { A[i, j] = 1 } }\nz: for i in 0:n { p[i] = 1 }");
    fixture_refuse(*state, graph, "vectorize z", "run in order");
    fixture_refuse(*state, graph, "vectorize y width=6", "power of two");
    fixture_apply(*state, graph, "vectorize all width=4");
    assert_false(fixture_node(graph, "x")->schedule.is_vector);
    assert_int_equal(fixture_node(graph, "y")->schedule.vector_width, 4);
}

static void a_range_that_may_fault_is_not_evaluated_early(void **state)
{
    Graph *graph = fixture_kernel(
        *state, "kernel k(n: size, m: size, c: u8[n], A: f64[n, m + 256]) {\n"
                "  reads: for i in 0:n, j in 0:c[0] { A[i, j] += 1 }\n"
                "  divides: map i in 0:n, j in 0:i, p in 0:m // (n - 1) { A[i, p] += 1 }\n"
                "}");
    fixture_refuse(*state, graph, "tile reads sizes=4 along=j", "where 'i' has no values");
    fixture_refuse(*state, graph, "tile divides sizes=4,4,4", "where 'j' has no values");
    fixture_apply(*state, graph, "tile reads sizes=4,4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_range_that_may_fault_is_not_evaluated_early),
        FIXTURE_TEST(the_inner_map_keeps_the_label),
        FIXTURE_TEST(every_point_is_visited_once),
        FIXTURE_TEST(loops_tile_where_dependences_run_forward),
        FIXTURE_TEST(tiles_of_a_map_are_parallel_unless_a_loop_links_them),
        FIXTURE_TEST(what_cannot_be_tiled_is_explained),
        FIXTURE_TEST(only_maps_vectorize),
    };
    return cmocka_run_group_tests_name("tile", tests, NULL, NULL);
}
