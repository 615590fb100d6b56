/* Fusion at -O2 and -O3, and the clamps that let it see through a border. */
#include "tests/support/fixture.h"
#include "tests/support/same_results.h"
#include "transforms/auto/passes.h"
#include "viewer/view.h"

static const char *outline(Fixture *fixture, const Graph *graph)
{
    Text text = {.arena = fixture->arena};
    view_outline(graph, &text);
    return text_string(&text);
}

/* After the normal form and fusion alone. */
static Graph *fused(Fixture *fixture, const char *kernel)
{
    Graph *graph = fixture_kernel(fixture, kernel);
    const Graph *original = graph_clone(fixture->arena, graph);
    Optimizer optimizer = {graph, target_generic(), .diagnostics = &fixture->diagnostics};
    Planner planner = {&optimizer, graph, &optimizer.target, fixture->arena,
                       .analysis = analysis_create(fixture->arena)};
    pipeline_run(&optimizer, 1);
    normalize(&planner);
    order_nests(&planner);
    plan_pipelines(&planner);
    assert_null(results_difference(fixture->arena, original, graph));
    return graph;
}

static void assert_one_nest(const Graph *graph)
{
    assert_non_null(region_only_statement(graph->body));
    assert_int_equal(graph->body->transients.count, 0);
}

static void rows_share_their_outer_range(void **state)
{
    Graph *graph = fused(*state, "kernel k(n: size, m: size, x: i32[n, m], y: i32[n, m]) {\n"
                                 "  var e[i, j] = x[i, j] * 3\n"
                                 "  var s: i32[n]\n"
                                 "  s[i] = 0\n"
                                 "  s[i] += e[i, j]\n"
                                 "  y[i, j] = e[i, j] - s[i]\n"
                                 "}\n");
    assert_one_nest(graph);
    assert_contains(outline(*state, graph), "var e: i32[m]");
}

static void a_matrix_is_passed_over_once(void **state)
{
    Graph *graph =
        fused(*state, "kernel k(n: size, A: u32[n, n], x: u32[n], y: u32[n], z: u32[n]) {\n"
                      "  for i in 0:n { for j in 0:n { y[i] += A[i, j] * x[j] } }\n"
                      "  for i in 0:n { for j in 0:n { z[i] += A[j, i] * x[j] } }\n"
                      "}\n");
    assert_int_equal(graph_census(graph->arena, graph).maps, 1);
}

static void a_sum_that_is_never_read_is_no_recurrence(void **state)
{
    Graph *graph = fixture_kernel(
        *state, "kernel k(n: size, A: u32[n, n], x: u32[n], y: u32[n], t: u32[n]) {\n"
                "  for i in 0:n {\n"
                "    t[i] = 0\n"
                "    for j in 0:n { t[i] += A[i, j] * x[j] }\n"
                "    for j in 0:n { y[j] += A[i, j] * t[i] }\n"
                "  }\n"
                "}\n");
    Optimizer optimizer = {graph, target_generic(),
                           .diagnostics = &((Fixture *)*state)->diagnostics};
    pipeline_run(&optimizer, 2);
    assert_int_equal(region_first_statement(graph->body)->kind, NODE_MAP);
    for_each (line, optimizer.applied)
        assert_int_not_equal(strncmp(*line, "block ", strlen("block ")), 0);
}

#define IMAGE "kernel k(n: size, m: size, x: f32[n, m], y: f32[n, m]) {\n  var t: f32[n, m]\n"

static void a_filled_border_is_computed_in_tiles(void **state)
{
    Graph *graph =
        fused(*state,
              IMAGE "  t[i, j] = 0\n"
                    "  map i in 1:n - 1, j in 1:m - 1 { t[i, j] = x[i - 1, j] + x[i, j + 1] }\n"
                    "  map i in 1:n - 1, j in 1:m - 1 { y[i, j] = t[i + 1, j] + t[i - 1, j - 1] }\n"
                    "}\n");
    assert_one_nest(graph);
    assert_contains(outline(*state, graph), "i_tile");
}

static void a_clamped_border_is_computed_in_tiles(void **state)
{
    assert_one_nest(fused(*state,
                          IMAGE "  t[i, j] = sqrt(abs(x[i, j]))\n"
                                "  map i in 0:n, j in 0:m {\n"
                                "    var up = i - 1\n"
                                "    if up < 0 { up = 0 }\n"
                                "    y[i, j] = t[up, j] + t[n - 1 if i + 1 >= n else i + 1, j]\n"
                                "  }\n"
                                "}\n"));
}

static void a_periodic_border_is_not(void **state)
{
    Graph *graph =
        fused(*state, IMAGE "  t[i, j] = sqrt(abs(x[i, j]))\n"
                            "  map i in 0:n, j in 0:m { y[i, j] = t[(i + 1) % n, j] + t[i, j] }\n"
                            "}\n");
    assert_int_equal(graph->body->transients.count, 1);
}

static void a_tile_takes_several_arrays(void **state)
{
    Graph *graph =
        fixture_kernel(*state, "kernel k(n: size, x: f64[n + 3], y: f64[n]) {\n"
                               "  var a: f64[n + 3]\n  var b: f64[n + 4]\n"
                               "  p: map i in 0:n + 3 { a[i] = x[i] * 2\n b[i + 1] = x[i] + 1 }\n"
                               "  c: map i in 0:n { y[i] = a[i] + a[i + 1] + b[i + 4] }\n"
                               "}\n");
    fixture_apply(*state, graph, "simplify");
    fixture_refuse(*state, graph, "fuse p c guard=false", "cannot be paired");
    fixture_apply(*state, graph, "tile c sizes=3\ncompute_at p c.tile");
    assert_one_nest(graph);
}

static void only_true_clamps_are_formed(void **state)
{
    static const char *const bodies[] = {
        "var k = i - 1\n if k < 0 { k = n // 2 }",
        "var k = i - 2\n if k < 0 { k = n - 1 }",
        "var k = i - 2\n if k < 0 { k = 0 }\n for r in 0:2 { y[i] += x[k]\n k = i - k }",
        "var k = i - 1\n if x[i] < 0 or k < 0 { k = 0 }",
    };
    for (int k = 0; k < COUNT_OF(bodies); k++) {
        Fixture *fixture = *state;
        Graph *graph = fixture_kernel(
            fixture,
            arena_format(
                fixture->arena,
                "kernel k(n: size, x: f64[n], y: f64[n]) {\n a: map i in 0:n { %s\n y[i] += x[k] } }",
                bodies[k]));
        fixture_refuse(fixture, graph, "form_clamps a", "no subscript");
    }
    Graph *graph = fixture_kernel(*state, "kernel k(n: size, x: f64[n], y: f64[n]) {\n"
                                          "  a: map i in 0:n { var k = i - 1\n"
                                          "    if k < 0 { k = 0 }\n y[i] += x[k] } }");
    fixture_apply(*state, graph, "form_clamps a");
    assert_contains(fixture_saved(*state, graph), "x[max(0, i - 1)]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(rows_share_their_outer_range),
        FIXTURE_TEST(a_matrix_is_passed_over_once),
        FIXTURE_TEST(a_sum_that_is_never_read_is_no_recurrence),
        FIXTURE_TEST(a_filled_border_is_computed_in_tiles),
        FIXTURE_TEST(a_clamped_border_is_computed_in_tiles),
        FIXTURE_TEST(a_periodic_border_is_not),
        FIXTURE_TEST(a_tile_takes_several_arrays),
        FIXTURE_TEST(only_true_clamps_are_formed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
