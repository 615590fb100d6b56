/* fold_accumulator, scalarize and expand_scalar. */
#include "tests/support/bodies.h"

#include "graph/print.h"

static void a_sum_folds_into_its_element(void **state)
{
    Graph *graph = body_kernel(*state, "o: map i in 0:n { var s = 0.0\n"
                                       "map j in 0:n { u: s += A[i, j] }\n y[i] = s }");
    fixture_apply(*state, graph, "fold_accumulator all");
    assert_does(graph, "u", "y[i] += A[i, j]");
    assert_int_equal(fixture_node(graph, "o")->body->transients.count, 0);
    assert_int_equal(graph_census(graph->arena, graph).tasklets, 2);
}

static void a_sum_that_is_added_folds_after_reassociation(void **state)
{
    const char *form = "for i in 0:n { var s = %s\n for j in 0:i { u: s += %s }\n y[i] += -s }";
    Fixture *fixture = *state;
    Graph *graph = body_kernel(fixture, arena_format(fixture->arena, form, "0.0", "y[j]"));
    fixture_refuse(fixture, graph, "fold_accumulator s", "no plain assignment");
    graph->may_reassociate = true;
    fixture_apply(fixture, graph, "fold_accumulator s");
    assert_does(graph, "u", "y[i] += -y[j]");
    static const char *const refused[][2] = {{"1.0", "y[j]"}, {"0.0", "s * y[j]"}};
    for (int k = 0; k < COUNT_OF(refused); k++) {
        graph =
            body_kernel(fixture, arena_format(fixture->arena, form, refused[k][0], refused[k][1]));
        graph->may_reassociate = true;
        fixture_refuse(fixture, graph, "fold_accumulator s", "not just a sum from zero");
    }
}

static void each_life_folds_on_its_own(void **state)
{
    Graph *graph = body_kernel(*state, "var w = 0.0\n for i in 0:n {\n"
                                       "for j in 0:i { w = A[i, j]\n"
                                       "  for k in 0:j { u: w += A[i, k] * A[k, j] }\n"
                                       "  A[i, j] = w / A[j, j] }\n"
                                       "for j in i:n { w = A[i, j]\n"
                                       "  for k in 0:i { v: w += A[i, k] * A[k, j] }\n"
                                       "  A[i, j] = w }\n"
                                       "w = 0; for k in 0:n { kept: w += x[k] }; x[i] = w }");
    fixture_apply(*state, graph, "fold_accumulator w");
    assert_does(graph, "u", "A[i, j] += A[i, k] * A[k, j]");
    assert_does(graph, "v", "A[i, j] += A[i, k] * A[k, j]");
    assert_does(graph, "kept", "w += x[k]");
}

static void an_accumulator_that_matters_stays(void **state)
{
    static const char *const cases[][2] = {
        {"s = 0; for j in 0:n { s += y[j] }; y[i] = s", "reads y[j]"},
        {"s = 0; for j in 0:n { s += x[j] }; y[i] = s * y[i]", "reads y[i]"},
        {"s = 0; for j in 0:n { s += x[j] }; y[i] = s; A[i, i] = f32(s) + A[i, i]", "A[i, i]"},
        {"x[i] += s; s = 0; for j in 0:n { s += x[j] }; y[i] = s", "later iteration"},
        {"s = 0; for j in 0:n { s += x[j] }; if s > 1 { continue }; y[i] = s", "jump"},
        {"s = 0; for j in 0:n { s += x[j]; p[i] += 1 }; y[p[i] % n] = s", "not known"},
    };
    Fixture *fixture = *state;
    for (int k = 0; k < COUNT_OF(cases); k++) {
        const char *body =
            arena_format(fixture->arena, "var s = 0.0\nfor i in 0:n { %s }", cases[k][0]);
        fixture_refuse(fixture, body_kernel(fixture, body), "fold_accumulator s", cases[k][1]);
    }
}

static void an_invariant_element_lives_in_a_scalar(void **state)
{
    Graph *graph = body_kernel(*state, "o: map i in 0:n, j in 0:m { u: y[i] += z[j] }");
    fixture_apply(*state, graph, "scalarize all");
    assert_does(graph, "o.load", "if 0 < m: y_value = y[i]");
    assert_does(graph, "u", "y_value += z[j]");
    assert_does(graph, "o.store", "if 0 < m: y[i] = y_value");
    assert_int_equal(fixture_node(graph, "o.j")->kind, NODE_MAP);

    /* With n = 0 there is no x[0]. */
    graph = body_kernel(*state, "o: for i in n - 1:0:-1 { u: x[0] = x[0] * x[i] + y[0] }");
    fixture_apply(*state, graph, "scalarize o array=x");
    assert_does(graph, "u", "x_value = x_value * x[i] + y[0]");
}

static void a_repeated_element_lives_in_a_scalar(void **state)
{
    Graph *graph = body_kernel(
        *state, "o: map i in 0:n { x[i] += 1; u: y[i] = x[i] * 2; if y[i] > 3 { x[i] = 0 } }");
    fixture_apply(*state, graph, "scalarize all");
    assert_does(graph, "u", "y_value = x_value * 2.0");
}

static void an_element_that_others_may_touch_stays(void **state)
{
    static const char *const cases[][2] = {
        {"for i in 0:n { o: for j in 0:n { y[i] += y[j] } }", "reads y[j]"},
        {"map i in 0:n { o: for j in 0:n { y[0] += A[i, j] } }", "y[0]"},
        {"o: for j in 0:n { y[0] += x[j]; if A[j, j] > 0 { return } }", "jump"},
        {"o: for j in 0:n { if j < m { z[0] += x[j] } }", "sure to touch"},
        {"o: for j in 0:p[0] % n { y[0] += x[j]; p[j] = 0 }", "reads data that it writes"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_refuse(*state, body_kernel(*state, cases[k][0]), "scalarize o", cases[k][1]);
}

static void a_private_scalar_expands(void **state)
{
    Graph *graph = body_kernel(*state, "map i in 0:n { var t = x[i]; x[i] = y[i]; u: y[i] = t }");
    fixture_apply(*state, graph, "expand_scalar t");
    assert_does(graph, "u", "y[i] = t[i]");

    graph = body_kernel(*state, "var t = 0.0\n a: for i in 0:n { t = x[i]; u: y[i] = t }\n"
                                "b: for i in 0:n { t = y[i]; x[i] += t }\n"
                                "t = 1; c: for i in 0:n { t *= 2; x[i] = t }");
    fixture_refuse(*state, graph, "expand_scalar t", "name one with in=");
    fixture_refuse(*state, graph, "expand_scalar t in=c", "before it is written");
    fixture_apply(*state, graph, "expand_scalar t in=a");
    assert_does(graph, "u", "y[i] = t[i]");
    graph = body_kernel(*state, "var t = 0.0; a: for i in 0:n { t = x[i] }; y = t");
    fixture_refuse(*state, graph, "expand_scalar t in=a", "read by");
}

static void a_term_that_cannot_be_negated_stays_in_its_scalar(void **state)
{
    Graph *graph = fixture_kernel(
        *state, "kernel add(n: size, x: f64[n], s: f64[1]) { for j in 0:n { s[0] += x[j] } }\n"
                "kernel k(n: size, x: f64[n], y: f64[n]) {\n"
                "  for i in 0:n { var s = 0.0; for q in 0:2 { add(n, x, s) }; y[i] += -s } }");
    graph->may_reassociate = true;
    fixture_refuse(*state, graph, "fold_accumulator s", "not just a sum from zero");

    graph = fixture_xml(
        *state,
        "<weir version='1'><graph name='k' reassociate='true'><array name='y' type='f64' shape='1'/>"
        "<function name='draw' result='f64'/><transient name='s' type='f64'/>"
        "<tasklet><do>s = 0.0</do></tasklet>"
        "<loop over='q in 0:2'><tasklet><do>s += draw()</do></tasklet></loop>"
        "<tasklet><do>y[0] += -s</do></tasklet></graph></weir>");
    fixture_refuse(*state, graph, "fold_accumulator s", "not just a sum from zero");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_sum_folds_into_its_element),
        FIXTURE_TEST(a_sum_that_is_added_folds_after_reassociation),
        FIXTURE_TEST(each_life_folds_on_its_own),
        FIXTURE_TEST(an_accumulator_that_matters_stays),
        FIXTURE_TEST(an_invariant_element_lives_in_a_scalar),
        FIXTURE_TEST(a_repeated_element_lives_in_a_scalar),
        FIXTURE_TEST(an_element_that_others_may_touch_stays),
        FIXTURE_TEST(a_private_scalar_expands),
        FIXTURE_TEST(a_term_that_cannot_be_negated_stays_in_its_scalar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
