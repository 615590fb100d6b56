/* fold_accumulator, scalarize and expand_scalar. */
#include "tests/support/fixture.h"

#include "graph/print.h"

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_kernel(
        fixture, arena_format(fixture->arena,
                              "kernel k(n: size, m: size, A: f64[n, n], B: f64[n, n], x: f64[n], "
                              "y: f64[n], z: f64[m], p: i32[n]) {\n%s\n}",
                              body));
}

static void assert_does(const Graph *graph, const char *label, const char *expected)
{
    const Assignment *first = fixture_node(graph, label)->assignments.items;
    assert_string_equal(assignment_text(graph->arena, NULL, first), expected);
}

static void a_sum_folds_into_its_element(void **state)
{
    Graph *graph = kernel(*state, "o: map i in 0:n { var s = 0.0\n"
                                  "map j in 0:n { u: s += A[i, j] }\n y[i] = s }");
    fixture_apply(*state, graph, "fold_accumulator all");
    assert_does(graph, "u", "y[i] += A[i, j]");
    assert_int_equal(fixture_node(graph, "o")->body->transients.count, 0);
    assert_int_equal(graph_census(graph->arena, graph).tasklets, 2);
}

static void each_life_folds_on_its_own(void **state)
{
    Graph *graph = kernel(*state, "var w = 0.0\n for i in 0:n {\n"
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
        fixture_refuse(fixture, kernel(fixture, body), "fold_accumulator s", cases[k][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_sum_folds_into_its_element),
        FIXTURE_TEST(each_life_folds_on_its_own),
        FIXTURE_TEST(an_accumulator_that_matters_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
