/* parallelize. */
#include "tests/support/fixture.h"

#include "graph/rewrite.h"
#include "tests/support/same_results.h"

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_kernel(
        fixture, arena_format(fixture->arena,
                              "extern trace(i64)\n"
                              "kernel k(n: size, m: size, x: f64[2 * n + 2], y: f64[2 * n + 2], "
                              "A: f64[n, m], w: f64[m + 2], p: i32[n + 2], b: u8[4]) {\n%s\n}",
                              body));
}

static const char *parallelized(Fixture *fixture, Graph *graph)
{
    fixture_apply(fixture, graph, "parallelize l");
    assert_int_equal(fixture_node(graph, "l")->kind, NODE_MAP);
    return fixture_saved(fixture, graph);
}

static void independent_iterations_need_nothing_more(void **state)
{
    static const char *const bodies[] = {
        "l: for i in 0:n { x[2 * i] = x[2 * i + 1] + 1 }",
        "l: for i in n:0:-2 { x[i] = x[i - 1] }",
        "l: for i in 0:n:m { x[i] = y[i] }",
        "l: for i in 0:n { if y[i] > 0.5 { continue }; x[i] = 1 }",
        ("var t = 0.0; l: for i in 0:n { t = x[i]; y[i] = t * t }\n"
         "for i in 0:n { t = y[i]; x[i] = t }"),
        "var t: f64[m]; l: for i in 0:n { t = A[i, :]; A[i, :] = t[::-1] }",
    };
    for (int k = 0; k < COUNT_OF(bodies); k++) {
        Graph *graph = kernel(*state, bodies[k]);
        parallelized(*state, graph);
        assert_null(graph_find(graph, "l.last"));
    }
}

static void last_values_come_from_the_last_iteration(void **state)
{
    static const char *const bodies[] = {
        "var t = 7.0; l: for i in 2:n { t = x[i] * x[i - 2]; y[i] = t }; x[0] = t",
        "var t = 7.0; l: for i in n:1:-3 { t = x[i]; y[i] = t }; x[0] = t",
        "var t = 7.0; l: for i in 0:n:m - 1 { t = x[i]; y[i] = t }; x[0] = t",
        "l: for i in 0:p[0] % (n + 1) { p[0] = i; y[i] = p[0] }",
        "l: for i in 0:n { w[0:m] = A[i, :]; A[i, :] = w[0:m] * 2 }",
        "l: for i in 0:n { for j in 0:i { y[j] = x[i] }; for j in 0:i { x[i] += y[j] } }",
        "l: for i in 0:n { w[1:m + 1] = A[i, :]; A[i, :] = w[0:m] + w[2:m + 2] }",
    };
    for (int k = 0; k < COUNT_OF(bodies); k++) {
        Graph *graph = kernel(*state, bodies[k]);
        parallelized(*state, graph);
        assert_non_null(graph_find(graph, "l.last"));
    }
}

static void fmin_and_fmax_reduce_whatever_is_nan(void **state)
{
    static const char *const starts[] = {"nan", "inf", "-inf", "x[0]"};
    static const char *const values[] = {"x[i]", "nan", "-inf", "inf", "nan if i % 2 else x[i]"};
    static const char *const loops[] = {
        "w[0] = %s; l: for i in 0:n { w[0] = fmax(w[0], %s) }",
        "var s: f32 = %s; var t = 0.0\n"
        "l: for i in 0:n { t = y[i]; for j in 0:m { if t > 0.7 { s = fmin(f64(%s), s) } } }\n"
        "w[0] = s; w[1] = t",
    };
    Fixture *fixture = *state;
    for (int k = 0; k < COUNT_OF(loops); k++)
        for (int s = 0; s < COUNT_OF(starts); s++)
            for (int v = 0; v < COUNT_OF(values); v++) {
                Graph *graph =
                    kernel(fixture, arena_format(fixture->arena, loops[k], starts[s], values[v]));
                graph->may_reassociate = true;
                parallelized(fixture, graph);
            }
    parallelized(fixture, kernel(fixture, "l: for i in 0:n { w[m] = fmax(abs(x[i]), w[m]) }"));

    static const char *const refused[][2] = {
        {"w[0] = fmax(w[0], x[i])", "between -0 and +0"},
        {"w[0] = fmax(w[0], abs(x[i])); y[i] = w[0]", "w[0]"},
        {"w[0] = fmax(w[0], abs(x[i] - w[0]))", "w[0]"},
        {"w[0] = fmax(w[0], abs(x[i])); w[0] = fmin(w[0], abs(y[i]))", "w[0]"},
        {"w[i % 2] = fmax(w[i % 2], abs(x[i]))", "NaN"},
    };
    for (int k = 0; k < COUNT_OF(refused); k++) {
        const char *body = arena_format(fixture->arena, "l: for i in 0:n { %s }", refused[k][0]);
        fixture_refuse(fixture, kernel(fixture, body), "parallelize l", refused[k][1]);
    }
}

static void reductions_become_updates(void **state)
{
    static const char *const cases[][2] = {
        {"b[0] = b[0] + u8(i)", "b[0] += "},
        {"b[p[i] % 4] = 3 * b[p[i] % 4]", "] *= "},
        {"p[n] = p[n] - p[i] % 5 + 1", "p[n] += "},
        {"if x[i] > 0.5 { p[n] = p[i] ^ p[n] }", "p[n] ^= p[i]"},
        {"if p[i] <= p[n] { p[n] = p[i] }", "p[n] min= p[i]"},
        {"p[n] = p[n] if p[n] > p[i] else p[i]", "p[n] max= p[i]"},
        {"if abs(x[i]) > y[0] { y[0] = abs(x[i]) }", "y[0] max= abs(x[i])"},
        {"if x[i] < y[0] { y[0] = x[i] }; y[1] max= x[i]", "y_first_zero min= "},
    };
    Fixture *fixture = *state;
    for (int k = 0; k < COUNT_OF(cases); k++) {
        const char *body = arena_format(fixture->arena, "l: for i in 0:n { %s }", cases[k][0]);
        assert_contains(parallelized(fixture, kernel(fixture, body)), cases[k][1]);
    }
    Graph *graph = kernel(fixture, "l: for i in 0:n { x[n] = x[n] - y[i] * x[i] }");
    fixture_refuse(fixture, graph, "parallelize l", "change rounding; the step 'reassociate'");
    graph->may_reassociate = true;
    assert_contains(parallelized(fixture, graph), "x[n] += -(y[i] * x[i])");
}

static void the_first_zero_wins_in_any_order(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = kernel(fixture, "var s = 1.0\n"
                                   "l: for i in n:0:-1 { s min= copysign(0.0, x[i] - 0.5) }\n"
                                   "y[0] = copysign(1.0, s)");
    const Graph *original = graph_clone(fixture->arena, graph);
    parallelized(fixture, graph);
    Range *range = &fixture_node(graph, "l")->ranges.items[0];
    *range = (Range){range->iterator, index_constant(graph->arena, 1),
                     index_offset(graph->arena, range->begin, 1), index_constant(graph->arena, 1)};
    assert_same_results(original, graph);
}

static void refusals_say_why(void **state)
{
    static const char *const cases[][2] = {
        {"l: for i in 1:n { x[i] = x[i - 1] }", "iteration i=1 writes x[1] ("},
        {"var s = 0; l: for i in 0:n { s = s + p[i]; y[i] = s }", "writes s"},
        {"l: for i in 0:n { p[n] *= 3; p[n] += 1 }", "p["},
        {"var t = 0.0; l: for i in 0:n { if x[i] > 0 { t = x[i] } }; y[0] = t", "needed after"},
        {"l: for i in 0:n { for j in i:n { y[j] = i } }", "needed after"},
        {"l: for i in 0:n { y[0] = max(y[0], x[i]) }", "NaN"},
        {"l: for i in 0:n { y[p[i] % 2] max= x[i] }", "-0 and +0"},
        {"l: for i in 0:n { if x[i] > 0 { break } }", "a break at "},
        {"l: for i in 0:n { if x[i] > 0 { return } }", "a return at "},
        {"l: for i in 0:n { trace(i) }", "the callback in"},
        {"l: while x[0] < 3 { x[0] += 1 }", "a while loop at "},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_refuse(*state, kernel(*state, cases[k][0]), "parallelize l", cases[k][1]);
}

static void all_takes_every_legal_loop(void **state)
{
    Graph *graph = kernel(*state, "var s = 0.0\n"
                                  "for t in 0:3 { for i in 0:n {\n"
                                  "  s = 0; for j in 0:m { s += A[i, j] }\n"
                                  "  for j in 0:m { A[i, j] -= s } } }");
    fixture_apply(*state, graph, "parallelize all");
    assert_int_equal(graph_census(graph->arena, graph).maps, 2);
    assert_int_equal(graph_census(graph->arena, graph).loops, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(independent_iterations_need_nothing_more),
        FIXTURE_TEST(last_values_come_from_the_last_iteration),
        FIXTURE_TEST(reductions_become_updates),
        FIXTURE_TEST(fmin_and_fmax_reduce_whatever_is_nan),
        FIXTURE_TEST(the_first_zero_wins_in_any_order),
        FIXTURE_TEST(refusals_say_why),
        FIXTURE_TEST(all_takes_every_legal_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
