/* fuse_tasklets, share, hoist, recognize, expand_library, reassociate and factor. */
#include "tests/support/bodies.h"

#include "base/text.h"
#include "graph/print.h"

static int assignment_count(const Graph *graph, const char *label)
{
    return fixture_node(graph, label)->assignments.count;
}

static void tasklets_fuse_and_scalars_vanish(void **state)
{
    Graph *graph =
        body_kernel(*state, "o: map i in 0:n { u: var a = x[i] + 1; a *= 2; y[i] = a - 3 }");
    fixture_apply(*state, graph, "fuse_tasklets all");
    assert_does(graph, "u", "y[i] = (x[i] + 1.0) * 2.0 - 3.0");
    assert_int_equal(fixture_node(graph, "o")->body->transients.count, 0);
    fixture_refuse(*state, graph, "fuse_tasklets u", "no tasklet follows");

    graph = body_kernel(*state, "map i in 0:n { u: var t = x[i]; x[i] = y[i]; y[i] = t }");
    fixture_apply(*state, graph, "fuse_tasklets u");
    assert_does(graph, "u", "let t = x[i]");
}

static void thousands_of_tasklets_fuse(void **state)
{
    Fixture *fixture = *state;
    Text body = {.arena = fixture->arena};
    text_append(&body, "map i in 0:min(n, 2) { u: var t0 = x[i]\n");
    for (int k = 1; k <= 2000; k++)
        text_format(&body, "var t%d = t%d + 1\n", k, k - 1);
    text_append(&body, "y[i] = t2000 }");
    Graph *graph = body_kernel(fixture, text_string(&body));
    fixture_apply(fixture, graph, "fuse_tasklets all");
    assert_int_equal(graph_census(graph->arena, graph).tasklets, 1);
    assert_in_range(assignment_count(graph, "u"), 2, 100);
}

static void repeated_values_are_computed_once(void **state)
{
    Graph *graph = body_kernel(*state, "o: map i in 0:n { u: y[i] = sin(x[i]) * sin(x[i])\n"
                                       "v: x[i] = sin(x[i]) + 1; w: A[i, i] = sin(x[i]) }");
    fixture_apply(*state, graph, "share o");
    assert_does(graph, "u", "term = sin(x[i])");
    assert_does(graph, "v", "x[i] = term + 1.0");
    assert_does(graph, "w", "A[i, i] = sin(x[i])");
    graph =
        body_kernel(*state, "map i in 0:n { u: y[i] = (z[i] if i < m else 0) * (z[i] if i + 1 < m "
                            "else 1) }");
    fixture_refuse(*state, graph, "share u", "sure to be computed");
}

static void invariants_leave_each_range_that_they_can(void **state)
{
    Graph *graph =
        body_kernel(*state, "o: map i in 0:n, j in 0:n { u: B[i, j] = A[i, j] * exp(x[i] * "
                            "sqrt(y[0])) }");
    fixture_apply(*state, graph, "hoist o");
    assert_does(graph, "u", "B[i, j] = A[i, j] * term");
    assert_int_equal(fixture_node(graph, "o.j")->ranges.count, 1);
    const Node *before = statement_previous(fixture_node(graph, "o"));
    assert_does(graph, before->label, "if 0 < n and 0 < n: term = sqrt(y[0])");

    graph =
        body_kernel(*state, "o: for t in 0:m { for i in 0:n { var c = x[0] * 2; u: y[i] += c } }");
    fixture_apply(*state, graph, "fuse_tasklets all\nhoist all");
    assert_int_equal(statement_previous(fixture_node(graph, "o"))->kind, NODE_TASKLET);
    assert_int_equal(region_only_statement(fixture_node(graph, "o")->body)->kind, NODE_LOOP);

    graph = body_kernel(*state, "for k in 0:n { o: for j in k + 1:n { u: A[k, j] /= A[k, k] } }");
    fixture_apply(*state, graph, "hoist o");
    assert_does(graph, "u", "A[k, j] = A[k, j] / A_value");
}

static void what_changes_or_may_fault_stays(void **state)
{
    static const char *const bodies[] = {
        "o: for i in 0:n { x[i] = x[i] / x[0] }",
        "o: for i in 0:n { if i < m { x[i] = z[0] } }",
        "o: for i in 0:n { x[i] = z[0] if i < m else 0 }",
        "o: for i in 0:n { if i >= m { break }; x[i] = z[0] }",
        "o: map i in 0:n, j in 0:min(i, m) { A[i, j] = z[0] if j > 0 else 1 }",
    };
    for (int k = 0; k < COUNT_OF(bodies); k++)
        fixture_refuse(*state, body_kernel(*state, bodies[k]), "hoist o", "may fault");
}

static void nests_become_library_nodes_and_back(void **state)
{
    static const struct {
        const char *body;
        LibraryKind kind;
        bool is_unordered;
        int maps, loops; /* once expanded */
    } cases[] = {
        {"o: B[i, j] += A[i, l] * A[l, j]", LIBRARY_CONTRACT, true, 1, 0},
        {"o: for i in 0:n, j in 0:i, k in 0:n { B[i, j] = B[i, j] - A[i, k] * A[j, k] }",
         LIBRARY_CONTRACT, false, 1, 1},
        {"o: for i in 0:n { map j in 0:n { y[i] max= A[i, j] } }", LIBRARY_REDUCE, true, 1, 0},
        {"o: for i in 0:n, j in 0:n { y[j] += A[i, j] * x[i] }", LIBRARY_REDUCE, false, 1, 1},
        {"for k in 0:n { o: for i in k + 1:n, j in k + 1:n { A[i, j] -= A[i, k] * A[k, j] } }",
         LIBRARY_CONTRACT, true, 1, 1},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        Graph *graph = body_kernel(*state, cases[k].body);
        fixture_apply(*state, graph, "recognize o");
        const Node *library = fixture_node(graph, "o");
        assert_int_equal(library->kind, NODE_LIBRARY);
        assert_int_equal(library->library, cases[k].kind);
        assert_int_equal(library->is_unordered, cases[k].is_unordered);
        fixture_apply(*state, graph, "expand_library o");
        assert_int_equal(graph_census(graph->arena, graph).maps, cases[k].maps);
        assert_int_equal(graph_census(graph->arena, graph).loops, cases[k].loops);
    }
}

static void other_nests_are_not_library_nodes(void **state)
{
    static const char *const cases[][2] = {
        {"o: for i in 0:n, j in 0:i { y[i] += A[i, j] * y[j] }", "y["},
        {"o: for i in 0:n { y[i] += x[i] }", "reduces nothing"},
        {"o: for i in 0:n { y[0] = x[i] }", "not an update"},
        {"o: for i in 0:n { y[0] += x[i]; x[i] = 0 }", "more than one"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_refuse(*state, body_kernel(*state, cases[k][0]), "recognize o", cases[k][1]);
    fixture_refuse(*state, body_kernel(*state, cases[1][0]), "expand_library o", "needs a library");
}

static void factoring_needs_permission(void **state)
{
    Graph *graph =
        body_kernel(*state, "o: map i in 1:n - 1 {\n"
                            "u: y[i] = 0.3 * x[i - 1] + x[i] - 0.3 * x[i + 1]\n"
                            "v: B[i, i] = x[i] / (n + 1) + A[i, i] / (n + 1) + 1 / (x[i] + 9) }");
    fixture_refuse(*state, graph, "factor o", "reassociate");
    fixture_apply(*state, graph, "reassociate\nfactor o");
    assert_does(graph, "u", "y[i] = 0.3 * (x[i - 1] - x[i + 1]) + x[i]");
    assert_does(graph, "v", "B[i, i] = 1.0 / f64(n + 1) * (x[i] + A[i, i]) + 1.0 / (x[i] + 9.0)");
    assert_true(fixture_xml(*state, fixture_saved(*state, graph))->may_reassociate);
    fixture_refuse(*state, graph, "factor o", "common factor");
}

static void a_subscript_is_not_read_after_a_callback_that_changes_it(void **state)
{
    Graph *graph = fixture_xml(
        *state,
        "<weir version='1'><graph name='k'><array name='p' type='i64' shape='1'/>"
        "<array name='y' type='f64' shape='4'/><function name='move' parameters='i64*' result='f64'/>"
        "<transient name='t' type='i64'/><tasklet label='u'>"
        "<do>t = p[0] % 4</do><do>y[t] = move(&amp;p[0])</do></tasklet></graph></weir>");
    fixture_apply(*state, graph, "fuse_tasklets u");
    assert_does(graph, "u", "let t = p[0] % 4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(tasklets_fuse_and_scalars_vanish),
        FIXTURE_TEST(thousands_of_tasklets_fuse),
        FIXTURE_TEST(repeated_values_are_computed_once),
        FIXTURE_TEST(invariants_leave_each_range_that_they_can),
        FIXTURE_TEST(what_changes_or_may_fault_stays),
        FIXTURE_TEST(nests_become_library_nodes_and_back),
        FIXTURE_TEST(other_nests_are_not_library_nodes),
        FIXTURE_TEST(factoring_needs_permission),
        FIXTURE_TEST(a_subscript_is_not_read_after_a_callback_that_changes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
