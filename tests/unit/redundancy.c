/* precompute and share_shifts, and the pass that chooses them. */
#include "tests/support/fixture.h"

#include "base/random.h"
#include "base/text.h"
#include "tests/support/same_results.h"
#include "transforms/script.h"

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_kernel(
        fixture,
        arena_format(fixture->arena,
                     "kernel k(s: size, n: size, m: size, h: f32, a: f32[n + 8, m + 8], "
                     "b: f32[n + 8, m + 8], u: f32[2, n + 8, m + 8], p: i32[n + 8, m + 8]) "
                     "{\n%s\n}",
                     body));
}

static Graph *in_time(Fixture *fixture, const char *body)
{
    return kernel(fixture, arena_format(fixture->arena,
                                        "time: for t in 0:s {\nx: map i in 4:n + 4, j in 4:m + 4 "
                                        "{\n%s\n}\n}",
                                        body));
}

typedef struct {
    Operator op;
    int count;
} Tally;

static bool tally(const Expr *expr, void *context)
{
    Tally *wanted = context;
    wanted->count += expr->kind == EXPR_OPERATION && expr->op == wanted->op;
    return false;
}

static int count_operations(const Graph *graph, const char *label, Operator op)
{
    Tally wanted = {op, 0};
    for_each_node (node, fixture_node(graph, label)->body)
        for_each (assignment, node->assignments)
            expr_find(assignment->value, tally, &wanted);
    return wanted.count;
}

static int count_arrays(const Graph *graph)
{
    return (int)graph_census(graph->arena, graph).transients;
}

/* ---- precompute */

static void shifted_invariants_share_an_array(void **state)
{
    Graph *graph = in_time(*state, "b[i, j] += sin(a[i - 1, j]) * b[i, j] - sin(a[i, j + 2]) * t");
    fixture_apply(*state, graph, "precompute time");
    assert_int_equal(count_arrays(graph), 1);
    assert_int_equal(count_operations(graph, "x", OP_SIN), 0);
}

static void maps_over_one_box_share_an_array(void **state)
{
    Graph *graph =
        kernel(*state, "time: for t in 0:s {\n"
                       "  map i in 0:n, j in 0:m { b[i, j] *= cos(a[i + 1, j]) }\n"
                       "  map k in 0:n, l in 0:m { u[0, k, l] += cos(a[k, l]) * b[k, l] }\n"
                       "}");
    fixture_apply(*state, graph, "precompute time");
    assert_int_equal(count_arrays(graph), 1);
    assert_int_equal(count_operations(graph, "time", OP_COS), 0);
}

static void a_division_is_cheaper_than_a_stream(void **state)
{
    Graph *graph = in_time(*state, "b[i, j] = b[i, j] * (1 / (a[i, j] * a[i, j]))");
    fixture_refuse(*state, graph, "precompute time", "would save more than 32 operations");
    fixture_refuse(*state, graph, "precompute time gain=4 bytes=3", "within 3 bytes");
    fixture_apply(*state, graph, "precompute time gain=4");
    assert_int_equal(count_operations(graph, "x", OP_DIVIDE), 0);
}

static void products_of_invariants_take_fewer_arrays(void **state)
{
    const char *body = "b[i, j] = sin(a[i, j]) * b[i, j] * cos(a[i, j])";
    Graph *exact = in_time(*state, body), *loose = in_time(*state, body);
    fixture_apply(*state, exact, "precompute time");
    assert_int_equal(count_arrays(exact), 2);
    fixture_apply(*state, loose, "reassociate\nprecompute time");
    assert_int_equal(count_arrays(loose), 1);
}

static void an_array_has_only_the_axes_that_it_needs(void **state)
{
    Graph *graph = in_time(*state, "b[i, j] *= exp(a[0, j] * h) + exp(a[0, j - 3] * h)");
    fixture_apply(*state, graph, "precompute time");
    assert_int_equal(fixture_variable(graph, "invariant")->rank, 1);
    graph = kernel(*state, "time: for t in 0:s { map i in 0:n, j in 0:n {\n"
                           "  b[i, 0] += sin(a[i, 0] * a[j, 0]) * t } }");
    fixture_refuse(*state, graph, "precompute time", "no value");
}

static void what_may_change_or_not_run_stays(void **state)
{
    static const char *const bodies[] = {
        "b[i, j] += sin(a[i, j] + t)",
        "b[i, j] += sin(b[i, j])",
        "u[(t + 1) % 2, i, j] = sin(u[t % 2, i, j])",
        "b[i, j] += sin(a[i, j]) if b[i, j] > 0 else 0",
    };
    for (int k = 0; k < COUNT_OF(bodies); k++)
        fixture_refuse(*state, in_time(*state, bodies[k]), "precompute time", "no value");
    static const char *const loops[] = {
        "time: for t in 0:s { if b[0, 0] > 0 { break }\n b[i, j] += sin(a[i, j]) }",
        "time: for t in 0:s { if t > 2 { b[i, j] += sin(a[i, j]) } }",
        "time: for t in 0:n { map i in 0:t { b[i, 0] += sin(a[i, 0]) } }",
    };
    for (int k = 0; k < COUNT_OF(loops); k++)
        fixture_refuse(*state, kernel(*state, loops[k]), "precompute time", "it holds no map");
}

/* The interpreter faults on a read outside an array, which these would make if the loop's first
   step, or the corners of a star, were computed regardless. */
static void nothing_more_is_evaluated(void **state)
{
    static const char *const bodies[] = {
        "time: for t in 0:min(s, n - 3) { map j in 0:m { b[0, j] += sin(a[n + 11 - max(n, 4), j]) } }",
        "var c = 0\n time: while c < n - 3 { c += 1\n"
        "  map j in 0:m { b[0, j] += sin(a[n + 11 - max(n, 4), j]) } }",
        "def f(i, j) = sin(a[i + j - 1, 0]) + a[i, j]\n"
        "time: for t in 0:s { map i in 1:min(n, 4), j in 1:min(m, 4) {\n"
        "  b[i, j] *= f(i - 1, j) * t + f(i, j - 1) } }",
    };
    for (int k = 0; k < COUNT_OF(bodies); k++)
        fixture_apply(*state, kernel(*state, bodies[k]), "precompute time");
}

/* ---- share_shifts */

#define SLOPE "def g(i, j) = a[i, j] * (u[t % 2, i + 1, j] - u[t % 2, i, j - 1]) / h\n"

static void an_inner_derivative_is_computed_once(void **state)
{
    Graph *graph = in_time(*state, SLOPE "var across = g(i + 1, j) - g(i - 2, j)\n"
                                         "u[(t + 1) % 2, i, j] = across + g(i, j + 1)\n"
                                         "b[i, j] = across - g(i, j - 1)");
    fixture_apply(*state, graph, "share_shifts x sizes=3,4 lanes=2");
    assert_int_equal(count_arrays(graph), 1);
    assert_true(index_is(fixture_variable(graph, "shared")->shape[0], 4));
    assert_int_equal(count_operations(graph, "x", OP_DIVIDE), 0);
    assert_int_equal(count_operations(graph, "x.shifts.row", OP_DIVIDE), 1);
}

static void sums_match_in_any_order_after_reassociate(void **state)
{
    Graph *graph = in_time(*state, "b[i, j] = 2 * exp(a[i, j] + u[0, i, j] - a[i, j + 1]) +\n"
                                   "  exp(u[0, i + 1, j] - a[i + 1, j + 1] + a[i + 1, j]) * h");
    fixture_refuse(*state, graph, "share_shifts x", "no value with shifted copies");
    fixture_apply(*state, graph, "reassociate\nshare_shifts x");
    assert_int_equal(count_operations(graph, "x", OP_EXP), 0);
}

static void sharing_is_refused_with_a_reason(void **state)
{
    Graph *graph = in_time(*state, SLOPE "b[i, j] = g(i, j) - g(i - 1, j)");
    fixture_refuse(*state, graph, "share_shifts x", "more than 24 operations");
    fixture_refuse(*state, graph, "share_shifts x gain=0 sizes=2,2,2",
                   "more sizes than its 2 ranges");
    graph =
        kernel(*state, "x: map i in 0:n, j in 0:i { b[i, j] = exp(a[i, 0]) + exp(a[i + 1, 0]) }");
    fixture_refuse(*state, graph, "share_shifts x", "the range of j is not one side of a box");
    graph = in_time(*state, "if a[i, j] > 0 { b[i, j] = exp(a[i, j]) + exp(a[i + 1, j]) }");
    fixture_refuse(*state, graph, "share_shifts x", "not assignments alone");
}

static void a_value_that_the_map_overwrites_keeps_its_time(void **state)
{
    Graph *graph = in_time(*state, "var old = b[i, j] * exp(a[i, j])\n"
                                   "b[i, j] = exp(a[i + 1, j])\n"
                                   "var sum = exp(a[i, j - 1])\n sum += h\n sum += b[i, j]\n"
                                   "u[0, i, j] = (old if sum > 0 else sum) + old");
    fixture_apply(*state, graph, "share_shifts x sizes=2");
    assert_int_equal(count_operations(graph, "x", OP_EXP), 0);
}

/* ---- Both, on random shifts. `w` is zero wherever no copy reads it, so that the interpreter
   faults if any other place is computed. */

static Graph *random_stencil(Fixture *fixture, Random *random, int rank)
{
    static const char *const names[] = {"i", "j", "k"}, *const sizes[] = {"n", "m", "l"};
    Arena *arena = fixture->arena;
    Text shape = {.arena = arena}, ranges = {.arena = arena}, point = {.arena = arena};
    for (int k = 0; k < rank; k++) {
        text_format(&shape, "%s + 6, ", sizes[k]);
        text_format(&ranges, "%s%s in 3:%s + 3", k ? ", " : "", names[k], sizes[k]);
        text_format(&point, "%s, ", names[k]);
    }
    Text fills = {.arena = arena}, sum = {.arena = arena};
    for (int copy = 0, count = random_between(random, 2, 6); copy < count; copy++) {
        Text at = {.arena = arena};
        for (int k = 0; k < rank; k++)
            text_format(&at, "%s + %d, ", names[k], copy == 0 ? 3 : random_between(random, -3, 2));
        text_format(&fills, "map %s { w[%s] = 1 + abs(a[%s] %% 9) }\n", text_string(&ranges),
                    text_string(&at), text_string(&at));
        text_format(&sum, " + (1000 // w[%s] ^ t) %% 7", text_string(&at));
    }
    return fixture_kernel(
        fixture,
        arena_format(
            arena,
            "kernel k(s: size, n: size, m: size, l: size, a: i32[%s], b: i64[%s]) {\n"
            "var w: i32[%s]\n%stime: for t in 0:min(s, 2) { x: map %s { b[%s] = 0%s } }\n}",
            text_string(&shape), text_string(&shape), text_string(&shape), text_string(&fills),
            text_string(&ranges), text_string(&point), text_string(&sum)));
}

static void only_needed_places_are_filled(void **state)
{
    static const char *const scripts[] = {
        "precompute time gain=2",
        "share_shifts x gain=0 sizes=2",
        "share_shifts x gain=0 sizes=3 lanes=4",
        "precompute time gain=2\nshare_shifts x gain=0",
    };
    Random random = {7};
    for (int round = 0; round < 24; round++) {
        Graph *graph = random_stencil(*state, &random, 1 + round % 3);
        fixture_apply(*state, graph, scripts[round % COUNT_OF(scripts)]);
        assert_int_equal(count_operations(graph, "x", OP_FLOOR_DIVIDE), 0);
    }
}

/* ---- factor, on stencils */

static void coefficients_are_multiplied_once(void **state)
{
    Graph *graph =
        in_time(*state, "b[i, j] = (3 * (a[i + 1, j] - a[i, j]) + 5 * a[i + 2, j]) / h +\n"
                        "  (3 * (a[i, j + 1] - a[i, j]) + -(5 * a[i, j + 2])) / h");
    fixture_apply(*state, graph, "reassociate\nfactor x");
    assert_int_equal(count_operations(graph, "x", OP_MULTIPLY), 3);
    graph = in_time(*state, "b[i, j] = h * b[i, j] * h * a[i, j] / (h + 9)");
    fixture_apply(*state, graph, "reassociate\nfactor x\nhoist time");
    assert_int_equal(count_operations(graph, "x", OP_MULTIPLY), 2);
    assert_int_equal(count_operations(graph, "x", OP_DIVIDE), 0);
}

/* ---- The pass */

static Graph *optimized(Fixture *fixture, Graph *graph, int level)
{
    const Graph *original = graph_clone(fixture->arena, graph);
    Optimizer optimizer = {graph, target_generic(), .diagnostics = &fixture->diagnostics};
    pipeline_run(&optimizer, level);
    assert_null(results_difference(fixture->arena, original, graph));
    return graph;
}

static int count_named(const Graph *graph, const char *name)
{
    int count = 0;
    for_each (transient, graph->body->transients)
        count += (*transient)->rank && !strcmp((*transient)->name, name);
    for_each_node (node, graph->body)
        for (int k = 0; node->body && k < node->body->transients.count; k++)
            count += node->body->transients.items[k]->rank &&
                     !strcmp(node->body->transients.items[k]->name, name);
    return count;
}

#define TILTED                                                                          \
    "def g(t, i, j) = sin(a[i, j]) * (u[t % 2, i + 1, j] - u[t % 2, i - 1, j]) / h +\n" \
    "              cos(a[i, j]) * (u[t % 2, i, j + 1] - u[t % 2, i, j - 1]) / h\n"      \
    "def bend(t, i, j) = g(t, i + 1, j) - g(t, i - 1, j) + g(t, i, j + 1) - g(t, i, j - 1)\n"

static void a_tilted_stencil_gets_arrays_and_one_buffer(void **state)
{
    static const char *const loops[] = {
        TILTED "for t in 0:s, i in 4:n + 4, j in 4:m + 4 { u[(t + 1) % 2, i, j] = bend(t, i, j) }",
        TILTED "for t in 0:s, j in 4:m + 4, i in 4:n + 4 { u[(t + 1) % 2, i, j] = bend(t, i, j) }",
        TILTED
        "for t in 0:s {\n map i in 4:n + 4, j in 4:m + 4 { u[(t + 1) % 2, i, j] = bend(t, i, j) }\n"
        "  map i in 4:n + 4, j in 4:m + 4 { b[i, j] += bend(t, i, j) }\n }",
        TILTED
        "for t in 0:s, i in 4:n + 4, j in 4:m + 4 {\n var c: f32 = 0\n"
        "  for k in -1:2, l in -1:2 { c += g(t, i + k, j + l) }\n u[(t + 1) % 2, i, j] = c }",
    };
    for (int k = 0; k < COUNT_OF(loops); k++) {
        Graph *graph = optimized(*state, kernel(*state, loops[k]), 2);
        assert_int_equal(count_named(graph, "invariant"), 2);
        assert_int_equal(count_named(graph, "shared"), 1);
    }
}

static void a_plain_wave_gets_neither(void **state)
{
    const char *wave =
        "var w = 1 / (a[i, j] * a[i, j])\n"
        "u[(t + 1) % 2, i, j] = (u[t % 2, i - 1, j] + u[t % 2, i + 1, j] +\n"
        "  u[t % 2, i, j - 1] + u[t % 2, i, j + 1] + w * u[t % 2, i, j] / (h * h)) /\n"
        "  (w / (h * h) + b[i, j] / h)";
    Graph *graph = optimized(*state, in_time(*state, wave), 2);
    assert_int_equal(count_named(graph, "invariant") + count_named(graph, "shared"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(shifted_invariants_share_an_array),
        FIXTURE_TEST(maps_over_one_box_share_an_array),
        FIXTURE_TEST(a_division_is_cheaper_than_a_stream),
        FIXTURE_TEST(products_of_invariants_take_fewer_arrays),
        FIXTURE_TEST(an_array_has_only_the_axes_that_it_needs),
        FIXTURE_TEST(what_may_change_or_not_run_stays),
        FIXTURE_TEST(nothing_more_is_evaluated),
        FIXTURE_TEST(an_inner_derivative_is_computed_once),
        FIXTURE_TEST(sums_match_in_any_order_after_reassociate),
        FIXTURE_TEST(sharing_is_refused_with_a_reason),
        FIXTURE_TEST(a_value_that_the_map_overwrites_keeps_its_time),
        FIXTURE_TEST(only_needed_places_are_filled),
        FIXTURE_TEST(coefficients_are_multiplied_once),
        FIXTURE_TEST(a_tilted_stencil_gets_arrays_and_one_buffer),
        FIXTURE_TEST(a_plain_wave_gets_neither),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
