/* rotate, reuse, layout, pad and place. */
#include "tests/support/bodies.h"

#include "graph/edit.h"
#include "graph/print.h"

static void assert_type(const Graph *graph, const char *name, const char *expected)
{
    assert_string_equal(variable_type_text(graph->arena, NULL, fixture_variable(graph, name)),
                        expected);
}

/* Declares T with no first values, as C does. */
static Graph *with_temporary(Fixture *fixture, const char *body)
{
    Graph *graph = body_kernel(fixture, arena_format(fixture->arena, "var T: f64[n, n]\n%s", body));
    node_delete(graph, fixture_node(graph, "T.zero"));
    return graph;
}

static void a_buffer_rotates_by_the_least_distance(void **state)
{
    static const char *const cases[][2] = {
        {"for t in 0:n { T[t, :] = A[t, :]; if t > 1 { B[t, :] = T[t - 2, :] } }", "f64[3, n]"},
        {"for t in 0:n { if t > 1 { B[t, :] = T[t - 2, :] }; T[t, :] = A[t, :] }", "f64[2, n]"},
        {"for t in n - 1:-1:-1 { T[t, :] = A[t, :]; if t < n - 1 { B[t, :] = T[t + 1, :] } }",
         "f64[2, n]"},
        {"map i in 0:n { for t in 0:n { T[i, t] = A[i, t]; B[i, t] = T[i, max(t - 1, 0)] } }",
         "f64[n, 2]"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        Graph *graph = with_temporary(*state, cases[k][0]);
        fixture_apply(*state, graph, "rotate T");
        assert_type(graph, "T", cases[k][1]);
    }
}

static void a_buffer_keeps_what_is_still_needed(void **state)
{
    Graph *graph =
        with_temporary(*state, "for t in 0:n { T[t, :] = A[t, :]; B[t, :] = T[t // 2, :] }");
    fixture_refuse(*state, graph, "rotate T", "reads T[t // 2");
    graph = with_temporary(*state, "map t in 0:n, j in 0:n { T[t, j] = 1; B[t, j] = T[t, j] }");
    fixture_refuse(*state, graph, "rotate T", "too few");
    graph = with_temporary(
        *state, "for t in 0:n { T[t, :] = A[t, :]; if t > 1 { B[t, :] = T[t - 2, :] } }");
    fixture_refuse(*state, graph, "rotate T size=2", "2 slices");
    fixture_apply(*state, graph, "rotate T size=4");
    assert_type(graph, "T", "f64[4, n]");
}

static void a_chain_needs_two_temporaries(void **state)
{
    Graph *graph = body_kernel(*state, "var a = x * 2; var b = a[::-1]; var c = b[::-1] + 1\n"
                                       "var d = c[::-1] * c; var e = z + 1; y = d; z = e");
    fixture_refuse(*state, graph, "reuse b", "still uses 'a'");
    fixture_refuse(*state, graph, "reuse e from=a", "another shape");
    fixture_apply(*state, graph, "reuse all");
    assert_int_equal(graph_census(graph->arena, graph).transients, 3);
    graph = body_kernel(*state, "var a = x * 2; y = a; var b = y + 1; x = b; y = y + a");
    fixture_refuse(*state, graph, "reuse b", "still uses 'a'");
}

static void layout_and_padding_change_the_shape(void **state)
{
    Graph *graph = body_kernel(*state, "var T[i, j] = x[i] * z[j]\n"
                                       "map i in 0:n, j in 0:m { u: y[i] += T[i, j] }");
    fixture_refuse(*state, graph, "layout T order=1,1", "twice");
    fixture_refuse(*state, graph, "layout T order=0,2", "0 to 1");
    fixture_apply(*state, graph, "layout T order=1,0\npad T by=3");
    assert_does(graph, "u", "y[i] += T[j, i]");
    assert_type(graph, "T", "f64[m, n + 3]");
    fixture_apply(*state, graph, "pad T to=4");
    fixture_refuse(*state, graph, "pad T to=2", "already");
}

static void a_function_relies_on_the_layout(void **state)
{
    Graph *graph = fixture_kernel(*state, "extern show(all: f64[])\n"
                                          "kernel k(A: f64[3, 3]) { var T = A; show(T) }");
    fixture_refuse(*state, graph, "layout T", "address");
    fixture_refuse(*state, graph, "pad T", "address");
    fixture_refuse(*state, graph, "rotate T", "address");
}

static void a_declaration_moves_where_its_values_stay(void **state)
{
    Graph *graph = with_temporary(*state, "steps: for t in 0:m { T = A; use: B += T }");
    fixture_refuse(*state, graph, "place T in=use", "outside the body");
    fixture_refuse(*state, graph, "place T in=step", "did you mean 'steps'");
    fixture_refuse(*state, graph, "place T align=48", "power of two");
    fixture_apply(*state, graph, "place T in=steps storage=heap align=128");
    const Variable *array = fixture_variable(graph, "T");
    assert_ptr_equal(array->region, fixture_node(graph, "steps")->body);
    assert_int_equal(array->storage, STORAGE_HEAP);
    assert_int_equal(array->alignment, 128);
    fixture_apply(*state, graph, "place T in=k");
    assert_ptr_equal(array->region, graph->body);

    graph = with_temporary(*state, "o: for t in 0:m { if t > 0 { B += T }; T = A }");
    fixture_refuse(*state, graph, "place T in=o", "before it is written");
    graph = body_kernel(*state, "map i in 0:n { var row = A[i, :]; B[i, :] = row }");
    fixture_refuse(*state, graph, "place row in=k", "needs its own");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_buffer_rotates_by_the_least_distance),
        FIXTURE_TEST(a_buffer_keeps_what_is_still_needed),
        FIXTURE_TEST(a_chain_needs_two_temporaries),
        FIXTURE_TEST(layout_and_padding_change_the_shape),
        FIXTURE_TEST(a_function_relies_on_the_layout),
        FIXTURE_TEST(a_declaration_moves_where_its_values_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
