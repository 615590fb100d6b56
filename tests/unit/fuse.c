/* fuse: what it merges, what shrinks, and why it refuses. */
#include "tests/support/fixture.h"

/* A kernel over n, m, x[n + 2], y[n + 2], z[n + 2], A[n, m] and B[m, n]. */
static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_body(
        fixture,
        "n: size, m: size, x: f64[n + 2], y: f64[n + 2], z: f64[n + 2], A: f64[n, m], B: f64[m, n]",
        body);
}

static Census fused(Fixture *fixture, const char *body, const char *script)
{
    Graph *graph = kernel(fixture, body);
    fixture_apply(fixture, graph, script);
    return graph_census(fixture->arena, graph);
}

static void assert_one_map(Census census, int transients)
{
    assert_int_equal(census.maps, 1);
    assert_int_equal(census.transients, transients);
    assert_int_equal(census.branches, 0);
}

static void an_intermediate_shrinks_to_a_scalar(void **state)
{
    Graph *graph = kernel(*state, "var t = x * x\ny = t + 1");
    fixture_apply(*state, graph, "fuse t y");
    assert_one_map(graph_census(graph->arena, graph), 0);
    assert_int_equal(fixture_node(graph, "y")->kind, NODE_MAP);
    assert_null(graph_find(graph, "t"));
}

static void indices_may_be_permuted_shifted_or_reversed(void **state)
{
    assert_one_map(fused(*state, "var t[i, j] = 2 * A[i, j]\nB[j, i] = t[i, j]", "fuse t B"), 0);
    assert_one_map(fused(*state,
                         "p: map i in 1:n + 1 { y[i] = x[i] }\nc: map i in 0:n { z[i] = y[i + 1] }",
                         "fuse p c"),
                   0);
    assert_one_map(
        fused(*state, "y = 3 * x\nc: map i in 0:n + 2 { z[i] = y[n + 1 - i] }", "fuse y c"), 0);
}

static void a_producer_shrinks_to_what_is_read(void **state)
{
    assert_one_map(fused(*state, "var t = 3 * x\nc: map i in 0:n { z[i] = t[i + 1] }", "fuse t c"),
                   0);
    assert_one_map(
        fused(*state, "var t = 3 * x\nc: map i in 0:n // 2 { z[i] = t[2 * i] }", "fuse all"), 0);
}

static void an_intermediate_that_is_still_needed_stays(void **state)
{
    Census census =
        fused(*state, "var t = x * x\ny = t + 1\nif m > 1 { z[i] = t[n + 1 - i] }", "fuse t y");
    assert_int_equal(census.maps, 2);
    assert_int_equal(census.transients, 1);
}

static void a_value_from_an_earlier_time_step_keeps_its_array(void **state)
{
    Census census =
        fused(*state, "var t: f64[n + 2]\nfor s in 0:3 {\np: t += x\ny = t\n}", "fuse p y");
    assert_int_equal(census.transients, 1);
}

static void siblings_and_triangles_fuse(void **state)
{
    assert_one_map(fused(*state, "y = x + 1\nz = x - 1", "fuse all"), 0);
    assert_one_map(fused(*state,
                         "p: map i in 0:min(n, m), j in 0:i { A[i, j] = x[j] }\n"
                         "c: map j in 0:min(n, m), i in j + 1:min(n, m) { B[j, i] = A[i, j] }",
                         "fuse p c"),
                   0);
}

static void a_shorter_nest_takes_the_outer_ranges(void **state)
{
    Graph *graph =
        kernel(*state, "var t[i] = sum(j, A[i, j])\nB[j, i] = 1\nc: A[i, j] = A[i, j] / t[i]");
    fixture_apply(*state, graph, "fuse t c");
    assert_int_equal(fixture_node(graph, "c")->ranges.count, 1);
    assert_int_equal(graph_census(graph->arena, graph).transients, 0);
}

static void different_ranges_are_guarded_only_on_request(void **state)
{
    const char *body = "y = 2 * x\nc: map i in 0:n { z[i] = y[i + 1] }";
    assert_int_equal(fused(*state, body, "fuse all").maps, 2);
    Census census = fused(*state, body, "fuse y c");
    assert_int_equal(census.maps, 1);
    assert_int_equal(census.branches, 1);
}

static void a_stencil_needs_recomputation(void **state)
{
    Graph *graph = kernel(*state, "var t = x * x\ny[i] = t[i] + t[i + 2]");
    fixture_refuse(*state, graph, "fuse t y", "writes t[");
    fixture_refuse(*state, graph, "fuse t y", "recompute=true");
    fixture_apply(*state, graph, "fuse t y recompute=true");
    assert_one_map(graph_census(graph->arena, graph), 0);
}

static void recomputation_needs_its_inputs_unchanged(void **state)
{
    fixture_refuse(*state, kernel(*state, "var t = x * x\nc: x[i] = t[i] + t[i + 2]"),
                   "fuse t c recompute=true", "cannot be recomputed");
    fixture_refuse(*state, kernel(*state, "var t = x * x\nx[0] = 1\nc: y[i] = t[i] + t[i + 2]"),
                   "fuse t c recompute=true", "cannot be recomputed");
    fixture_refuse(*state,
                   kernel(*state, "p: map i in 1:n { y[i] = x[i] }\nz[i] = y[i] + y[i + 2]"),
                   "fuse p z recompute=true", "cannot be recomputed");
}

static void a_conditional_read_is_recomputed_only_in_range(void **state)
{
    Census census = fused(
        *state, "var t = x * x\nc: map i in 0:n + 2 { y[i] = t[i] + (t[i - 1] if i > 0 else 0.0) }",
        "fuse t c recompute=true");
    assert_int_equal(census.maps, 1);
    assert_int_equal(census.transients, 0);
}

static void an_overwrite_of_a_neighbour_is_refused(void **state)
{
    fixture_refuse(*state, kernel(*state, "p: y[i] = x[i] + x[i + 1]\nc: x[i + 1] = y[i]"),
                   "fuse p c", "reads x[");
}

static void a_statement_in_between_moves_or_refuses(void **state)
{
    assert_int_equal(fused(*state, "y = x + 1\nA[i, j] = y[0]\nz = y", "fuse y z").maps, 2);
    fixture_refuse(*state, kernel(*state, "y = x + 1\nw: A[i, j] = y[0]\nz[i] = y[i] + A[0, 0]"),
                   "fuse y z", "map 'w' must run between them");
}

static void loops_fuse_with_the_least_shift(void **state)
{
    const char *body =
        "p: for i in 0:n + 2 { y[i] = x[i] + y[0] }\nc: for i in 0:n { x[i] = y[i] + y[i + 2] }";
    assert_int_equal(fused(*state, body, "fuse p c").loops, 1);
    assert_int_equal(fused(*state, body, "fuse p c shift=5").loops, 1);
    fixture_refuse(*state, kernel(*state, body), "fuse p c shift=1", "writes y[");
    fixture_refuse(
        *state, kernel(*state, "p: for i in 0:n { y[0] += x[i] }\nc: for i in 0:n { z[i] = y[0] }"),
        "fuse p c", "y[0]");
}

static void a_loop_and_a_map_make_a_loop(void **state)
{
    const char *body =
        "p: for i in 1:n { y[i] = y[i - 1] + x[i] }\nc: map i in 1:n { z[i] = y[i] * y[i - 1] }";
    assert_int_equal(fused(*state, body, "fuse p c").maps, 0);
    assert_int_equal(fused(*state, body, "fuse all").maps, 1);
}

static void the_wrong_pair_is_explained(void **state)
{
    Graph *graph = kernel(*state, "y = x\nz = y\nt: for s in 0:2 { inner: x = z }\none: x[0] = 1");
    fixture_refuse(*state, graph, "fuse z y", "'y' runs first");
    fixture_refuse(*state, graph, "fuse z inner", "not in the same region");
    fixture_refuse(*state, graph, "fuse z one", "'one' is a tasklet");
}

static void a_long_chain_ends_as_one_map(void **state)
{
    Fixture *fixture = *state;
    Text body = {.arena = fixture->arena};
    text_append(&body, "var t0 = x + 1\n");
    for (int k = 1; k < 70; k++)
        text_format(&body, "var t%d = 0.5 * t%d + x\n", k, k - 1);
    text_append(&body, "y = t69");
    assert_one_map(fused(fixture, text_string(&body), "fuse all"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(an_intermediate_shrinks_to_a_scalar),
        FIXTURE_TEST(indices_may_be_permuted_shifted_or_reversed),
        FIXTURE_TEST(a_producer_shrinks_to_what_is_read),
        FIXTURE_TEST(an_intermediate_that_is_still_needed_stays),
        FIXTURE_TEST(a_value_from_an_earlier_time_step_keeps_its_array),
        FIXTURE_TEST(siblings_and_triangles_fuse),
        FIXTURE_TEST(a_shorter_nest_takes_the_outer_ranges),
        FIXTURE_TEST(different_ranges_are_guarded_only_on_request),
        FIXTURE_TEST(a_stencil_needs_recomputation),
        FIXTURE_TEST(recomputation_needs_its_inputs_unchanged),
        FIXTURE_TEST(a_conditional_read_is_recomputed_only_in_range),
        FIXTURE_TEST(an_overwrite_of_a_neighbour_is_refused),
        FIXTURE_TEST(a_statement_in_between_moves_or_refuses),
        FIXTURE_TEST(loops_fuse_with_the_least_shift),
        FIXTURE_TEST(a_loop_and_a_map_make_a_loop),
        FIXTURE_TEST(the_wrong_pair_is_explained),
        FIXTURE_TEST(a_long_chain_ends_as_one_map),
    };
    return cmocka_run_group_tests_name("fuse", tests, NULL, NULL);
}
