/* buffer. */
#include "tests/support/fixture.h"

#include "graph/access.h"
#include "graph/print.h"
#include "tests/support/same_results.h"
#include "transforms/script.h"

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_body(fixture,
                        "n: size, m: size, steps: size, u: f64[steps + 2, n, m],\n"
                        "         v: f64[n, steps], out: f64[steps + 2, n], at: i32[1]",
                        body);
}

static bool touches(const Graph *graph, const char *label, const char *name)
{
    Effects effects = node_effects(graph->arena, fixture_node(graph, label));
    const Variable *array = fixture_variable(graph, name);
    return effects_read(&effects, array) || effects_write(&effects, array);
}

#define INTERIOR "s: map i in 1:n - 1, j in 1:m - 1 "

static void the_loop_computes_in_the_ring(void **state)
{
    static const struct {
        const char *body, *array;
        int levels;
    } cases[] = {
        {"x: for t in 1:steps + 1 { " INTERIOR
         "{ u[t + 1, i, j] = u[t, i - 1, j] + u[t, i, j + 1] - u[t - 1, i, j] } }",
         "u", 3},
        {"x: for t in steps:0:-1 { " INTERIOR
         "{ u[t - 1, i, j] = u[t, i + 1, j] + u[t, i, j - 1] - u[t + 1, i, j] } }",
         "u", 3},
        {"x: for t in 0:steps { " INTERIOR "{ u[steps - t, i, j] += u[steps + 1 - t, i + 1, j] } }",
         "u", 2},
        /* An older level changes too, and the new one is read after its sweep. */
        {"x: for t in 0:steps { " INTERIOR "{ u[t + 1, i, j] = u[t, i - 1, j] }\n"
         "u[t, :, :] += u[t + 1, :, :] }",
         "u", 2},
        /* It is read before, and the sweep's place moves. */
        {"x: for t in 0:steps { if m > 0 { out[t, :] = u[t + 1, :, 0] }\n"
         "s: map i in t:n, j in 0:m { u[t + 1, i, j] = u[t, i, j] * 2 } }",
         "u", 2},
        {"x: for t in 0:steps { s: map i in t:n, j in 1:m { u[t + 1, i, j] = u[t, i - t, 0] } }",
         "u", 2},
        {"x: for t in 0:steps { " INTERIOR "{ if u[t, i, j] > 1 { u[t + 1, i, j] = 0 } } }", "u",
         2},
        /* Guards keep the levels inside the history, which is not the first dimension. */
        {"x: for t in 0:steps { s: map i in 0:n {\n"
         "if t > 1 and t + 1 < steps { v[i, t + 1] = v[i, t - 2] } } }",
         "v", 4},
        {"x: for t in 0:steps { " INTERIOR "{ out[0, i] += u[t + 2, i, j] - u[t, i, j] } }", "u",
         3},
        {"map i in 0:n { x: for t in 1:steps { s: v[i, t] += v[i, t - 1] } }", "v", 2},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        Graph *graph = kernel(*state, cases[k].body);
        const char *name = cases[k].array;
        fixture_apply(*state, graph, "simplify\nbuffer x");
        const Variable *ring = fixture_variable(graph, arena_format(graph->arena, "%s_ring", name));
        assert_true(index_is(ring->shape[name[0] == 'v'], cases[k].levels));
        assert_false(touches(graph, "s", name));
    }
}

static void only_the_boundary_of_a_new_level_is_loaded(void **state)
{
    Graph *graph = kernel(*state, "x: for t in 0:steps { map i in 1:n - 1, j in 0:m {\n"
                                  "u[t + 1, i, j] = u[t, i - 1, j] + u[t, i + 1, j] } }");
    fixture_apply(*state, graph, "buffer x array=u");
    assert_string_equal(ranges_text(graph->arena, NULL, fixture_node(graph, "x.load")->ranges),
                        "i in 0:min(1, n), j in 0:m");
    assert_non_null(graph_find(graph, "x.load_2"));
    assert_null(graph_find(graph, "x.load_3"));
}

static void a_transient_keeps_what_is_read_later(void **state)
{
    static const struct {
        const char *reader, *condition;
    } cases[] = {
        {"for k in 0:steps // 3 + 1 { out[k, :] = h[3 * k, :] }", "(t + 1) % 3 == 0"},
        {"for k in 1:steps + 1:2 { out[k, :] = h[k, :] }", "t % 2 == 0"},
        {"for k in 0:steps + 1:m { out[k, :] = h[k, :] }", "m == 0 or (t + 1) % m == 0"},
        {"out[0, :] = h[steps, :]", "t + 1 == steps"},
        {"for k in 0:steps + 1 { out[k, :] = h[k, :] }", NULL},
        {"for k in 0:steps + 1 { out[k, :] = h[k * k % (steps + 1), :] }", NULL},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        Fixture *fixture = *state;
        Graph *graph =
            kernel(fixture,
                   arena_format(
                       fixture->arena,
                       "var h: f64[steps + 1, n]\nh[0, :] = out[0, :]\n"
                       "x: for t in 0:steps { map i in 1:n { h[t + 1, i] = h[t, i - 1] + t } }\n%s",
                       cases[k].reader));
        fixture_apply(fixture, graph, "buffer x");
        const Expr *condition = node_parent(fixture_node(graph, "x.store"))->condition;
        assert_false(touches(graph, "x.load", "h"));
        assert_int_equal(!fixture_node(graph, "h.zero.body")->assignments.items->guard, !condition);
        if (cases[k].condition)
            assert_string_equal(expr_text(graph->arena, NULL, condition), cases[k].condition);
        else
            assert_null(condition);
    }
}

static void a_level_that_was_written_ahead_is_loaded(void **state)
{
    Graph *graph =
        kernel(*state, "var h: f64[steps + 3, n]\nh[2, :] = out[0, :]\n"
                       "x: for t in 0:steps { map i in 1:n { h[t + 1, i] = h[t, i - 1] } }\n"
                       "out[1, :] = h[steps, :]");
    fixture_apply(*state, graph, "buffer x");
    assert_true(touches(graph, "x.load", "h"));
}

static void the_levels_buffer_only_what_they_can_spare(void **state)
{
    for (int stride = 1; stride <= 2; stride++) {
        Fixture *fixture = *state;
        Graph *graph =
            kernel(fixture, arena_format(fixture->arena,
                                         "var h: f64[steps + 1, n, m]\nh[0, :, :] = u[0, :, :]\n"
                                         "for t in 0:steps { " INTERIOR
                                         "{ h[t + 1, i, j] = h[t, i - 1, j] } }\n"
                                         "for k in 0:steps + 1:%d { u[k, :, :] = h[k, :, :] }",
                                         stride));
        const Graph *original = graph_clone(fixture->arena, graph);
        Optimizer optimizer = {graph, target_generic(), .diagnostics = &fixture->diagnostics};
        assert_true(pipeline_run(&optimizer, 2));
        assert_int_equal(strstr(fixture_saved(fixture, graph), "h_ring") != NULL, stride == 2);
        assert_same_results(original, graph);
    }
}

static void refusals_say_why(void **state)
{
    static const struct {
        const char *body, *reason;
    } cases[] = {
        {"x: for t in 0:steps { u[t + 1, :, :] = u[0, :, :] }", "whatever t is"},
        {"x: for t in 0:steps { u[0, :, :] += u[t + 1, :, :] }", "fixed few levels"},
        {"x: for t in 0:steps // 2 { u[2 * t + 1, :, :] = u[2 * t, :, :] }", "one level a step"},
        {"x: for t in 0:steps:2 { u[t + 1, :, :] = u[t, :, :] }", "by 1 or -1"},
        {"x: for t in 0:steps { u[t + 1, :, :] = u[t, :, :]\nif at[0] > t { continue }\nat[0] += 1 }",
         "may cut 'x' short"},
        {"map p in 0:2 { x: for t in 0:steps { map i in p:n:2 { u[t + 1, i, 0] = u[t, i, 0] } } }",
         "other iterations"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_refuse(*state, kernel(*state, cases[k].body), "buffer x array=u", cases[k].reason);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_loop_computes_in_the_ring),
        FIXTURE_TEST(only_the_boundary_of_a_new_level_is_loaded),
        FIXTURE_TEST(a_transient_keeps_what_is_read_later),
        FIXTURE_TEST(a_level_that_was_written_ahead_is_loaded),
        FIXTURE_TEST(the_levels_buffer_only_what_they_can_spare),
        FIXTURE_TEST(refusals_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
