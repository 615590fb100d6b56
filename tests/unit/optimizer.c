/* The normal form, the last pass, the steps that they brought, and targets. */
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

/* The outline after the first pass and, if asked, the last. No other pass runs. */
static const char *planned(Fixture *fixture, const char *kernel, bool finishes)
{
    Graph *graph = fixture_kernel(fixture, kernel);
    const Graph *original = graph_clone(fixture->arena, graph);
    Optimizer optimizer = {graph, target_generic(), .diagnostics = &fixture->diagnostics};
    Planner planner = {&optimizer, graph, &optimizer.target, fixture->arena,
                       .analysis = analysis_create(fixture->arena)};
    pipeline_run(&optimizer, 1);
    normalize(&planner);
    if (finishes) {
        order_nests(&planner);
        finish_nests(&planner);
    }
    assert_null(results_difference(fixture->arena, original, graph));
    return outline(fixture, graph);
}

static void assert_lacks(const char *text, const char *part)
{
    if (strstr(text, part))
        fail_msg("'%s' is in:\n%s", part, text);
}

static void a_product_gets_its_own_nest(void **state)
{
    const char *text =
        planned(*state,
                "kernel k(n: size, b: f64, A: f64[n, n], B: f64[n, n], C: f64[n, n]) {\n"
                "  var t = 0.0\n"
                "  for i in 0:n { for j in 0:n { if j <= i {\n"
                "    t = 0.0\n"
                "    for p in 0:n { t = t + A[i, p] * B[p, j] }\n"
                "    C[i, j] = b * C[i, j] + t } } }\n"
                "}\n",
                false);
    assert_contains(text, "map i in 0:n, j in 0:i + 1");
    assert_contains(text, "t[i, j] += A[i, p] * B[p, j]");
    assert_lacks(text, "if ");
}

static void rows_and_filters_stay_whole(void **state)
{
    const char *text = planned(*state,
                               "kernel k(n: size, w: f32[3], x: f32[n, n + 2], y: f32[n, n]) {\n"
                               "  for i in 0:n { for j in 0:n {\n"
                               "    var t = 0.0f\n"
                               "    for d in 0:3 { t += w[d] * x[i, j + d] }\n"
                               "    y[i, j] = t } }\n"
                               "}\n",
                               true);
    assert_contains(text, "map i in 0:n, j in 0:n  [vector, width 8]");
    assert_lacks(text, "part2");
    assert_lacks(text, "for d");
}

static void the_written_order_does_not_matter(void **state)
{
    static const char *const orders[] = {"for i in 0:n { for j in 0:n",
                                         "for j in 0:n { for i in 0:n"};
    Fixture *fixture = *state;
    for (int k = 0; k < COUNT_OF(orders); k++) {
        const char *text = planned(fixture,
                                   arena_format(fixture->arena,
                                                "kernel k(n: size, A: f64[n, n], y: f64[n]) {\n"
                                                "  %s { y[j] = y[j] + A[i, j] } }\n"
                                                "}\n",
                                                orders[k]),
                                   true);
        assert_contains(text, "map j_tile in 0:n:256");
        assert_contains(text, "y[j] += A[i + 3, j]");
        assert_contains(text, "map j in j_tile:min(j_tile + 256, n)  [vector, width 4, disjoint]");
    }
}

static void ordered_sums_overlap(void **state)
{
    const char *text = planned(*state,
                               "kernel k(n: size, A: f64[n, n], x: f64[n], y: f64[n]) {\n"
                               "  for i in 0:n { for j in 0:n { y[i] += A[i, j] * x[j] } }\n"
                               "}\n",
                               true);
    assert_contains(text, "y[i + 7] += A[i + 7, j] * x[j]");
    assert_lacks(text, "vector");
}

static void transposes_are_tiled_and_edges_split(void **state)
{
    assert_contains(planned(*state,
                            "kernel k(n: size, A: f64[n, n], B: f64[n, n]) { B[i, j] = A[j, i] }",
                            true),
                    "map i_tile in 0:n:32, j_tile in 0:n:32");
    assert_contains(planned(*state,
                            "kernel k(n: size, x: f64[n], y: f64[n]) {\n"
                            "  for i in 0:n { y[i] = x[max(i - 1, 0)] + x[min(i + 1, n - 1)] }\n"
                            "}\n",
                            true),
                    "y[i] = x[i - 1] + x[i + 1]");
}

static void a_range_is_split_at_a_threshold_from_memory(void **state)
{
    const char *kernel = "kernel k(n: size, w: i32[n], x: i32[n, n]) {\n"
                         "  map i in 0:n {\n"
                         "    steady: map j in 0:n { if j >= w[i] { x[i, j] = 0 } }\n"
                         "    moving: for j in 0:n { if j >= w[i] { w[i] = i32(j) + 2 } }\n"
                         "    lazy: map j in 0:n { if x[i, j] > 0 and j >= w[i] { x[i, j] = 1 } }\n"
                         "  }\n"
                         "}\n";
    assert_contains(planned(*state, kernel, true), "map j in max(0, w_value):n");
    Graph *graph = fixture_kernel(*state, kernel);
    fixture_refuse(*state, graph, "bind moving", "an integer that stays the same");
    fixture_refuse(*state, graph, "bind lazy", "not every iteration compares");
    fixture_apply(*state, graph, "bind steady");
    assert_contains(fixture_saved(*state, graph), "j &gt;= i64(i32(w_value))");
}

static void forms_updates(void **state)
{
    Graph *graph = fixture_kernel(*state, "kernel k(n: size, x: f64[n], s: f64[3]) {\n"
                                          "  scan: for i in 0:n {\n"
                                          "    if x[i] < s[0] { s[0] = x[i] }\n"
                                          "    s[1] = s[1] - x[i]\n"
                                          "    s[2] = s[2] + x[i] + 1.0 }\n"
                                          "}\n");
    fixture_apply(*state, graph, "form_updates scan");
    const char *text = outline(*state, graph);
    assert_contains(text, "s[0] min= x[i]");
    assert_contains(text, "s[1] += -x[i]");
    assert_contains(text, "s[2] = s[2] + x[i] + 1.0");
    fixture_refuse(*state, graph, "form_updates scan", "no assignment in it combines");
}

static void fmax_is_an_update_only_of_a_number(void **state)
{
    Graph *graph =
        fixture_kernel(*state, "kernel k(n: size, x: f64[n + 1], r: f64[2]) {\n"
                               "  var s = -1.0; var t = x[0]\n"
                               "  scan: for i in 0:n { s = fmax(s, x[i]); t = fmax(t, x[i]) }\n"
                               "  r[0] = s; r[1] = t\n"
                               "}\n");
    fixture_refuse(*state, graph, "form_updates scan", "no assignment in it combines");
    fixture_apply(*state, graph, "reassociate\nform_updates scan");
    assert_contains(outline(*state, graph), "s max= x[i]");
    assert_contains(outline(*state, graph), "t = fmax(t, x[i])");
}

static void distances_become_one_update_within_the_workspace(void **state)
{
    const char *text =
        planned(*state,
                "kernel k(n: size, m: size, P: f64[n, m], Q: f64[n, m], r: f64[n]) {\n"
                "  for i in 0:n { for j in 0:n {\n"
                "    var t = 0.0\n"
                "    for p in 0:m { var d = P[i, p] - Q[j, p]; t += d * d }\n"
                "    r[i] = r[i] * 0.5 + t } }\n"
                "}\n",
                false);
    assert_contains(text, "t[j] += (P[i, p] - Q[j, p]) * (P[i, p] - Q[j, p])");
    assert_lacks(text, "f64[n, n]");
}

static void privatizes_only_what_is_borrowed(void **state)
{
    Graph *graph = fixture_kernel(*state, "kernel k(n: size, x: f64[n], r: f64[1]) {\n"
                                          "  var t = 0.0\n"
                                          "  borrows: for i in 0:n { t = x[i]; x[i] = t * t }\n"
                                          "  t = 1.0\n"
                                          "  carries: for i in 0:n { x[i] += t; t = x[i] }\n"
                                          "  leaves: for i in 0:n { t = x[i] }\n"
                                          "  r[0] = t\n"
                                          "}\n");
    fixture_apply(*state, graph, "privatize borrows");
    assert_int_equal(fixture_node(graph, "borrows")->body->transients.count, 1);
    fixture_refuse(*state, graph, "privatize carries", "carries a value");
    fixture_refuse(*state, graph, "privatize leaves", "carries a value");
}

static void reads_targets(void **state)
{
    Arena *arena = ((Fixture *)*state)->arena;
    Target target;
    assert_null(target_parse(arena, "neon,l2=2M,l1=65536,threads=3", &target));
    const char *wanted = "l1=64K,l2=2M,l3=16M,vector=128,registers=32,threads=3";
    assert_string_equal(target_text(arena, &target), wanted);
    static const char *const faults[][2] = {
        {"avx3", "there is no target 'avx3'"}, {"avx2,neon", "expected a setting"},
        {"avx2,", "expected a setting"},       {"l4=1M", "no setting 'l4'"},
        {"vector=192", "128, 256 or 512"},     {"threads=1K", "from 1 to 1024, not '1K'"},
        {"l1=", "from 4K to 16M, not ''"},     {"l3=99999999999999999999M", "from 16K"},
    };
    for (int k = 0; k < COUNT_OF(faults); k++)
        assert_contains(target_parse(arena, faults[k][0], &target), faults[k][1]);
    assert_string_equal(target_text(arena, &target), wanted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_product_gets_its_own_nest),
        FIXTURE_TEST(distances_become_one_update_within_the_workspace),
        FIXTURE_TEST(fmax_is_an_update_only_of_a_number),
        FIXTURE_TEST(rows_and_filters_stay_whole),
        FIXTURE_TEST(the_written_order_does_not_matter),
        FIXTURE_TEST(ordered_sums_overlap),
        FIXTURE_TEST(transposes_are_tiled_and_edges_split),
        FIXTURE_TEST(a_range_is_split_at_a_threshold_from_memory),
        FIXTURE_TEST(forms_updates),
        FIXTURE_TEST(privatizes_only_what_is_borrowed),
        FIXTURE_TEST(reads_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
