/* The steps that copy or rearrange the iterations of a loop or map, and `outline`. */
#include "tests/support/fixture.h"

#include "graph/print.h"

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_kernel(fixture,
                          arena_format(fixture->arena,
                                       "extern trace(i64)\n"
                                       "const taps: f64[2] = [0.25, 0.75]\n"
                                       "kernel k(n: size, m: size, a: f64, x: f64[n + m + 9], "
                                       "A: f64[n + 9, n + m + 9], p: i32[n + 1]) {\n%s\n}",
                                       body));
}

static Graph *after(Fixture *fixture, const char *body, const char *script)
{
    Graph *graph = kernel(fixture, body);
    fixture_apply(fixture, graph, script);
    return graph;
}

static void assert_ranges(const Graph *graph, const char *label, const char *expected)
{
    assert_string_equal(ranges_text(graph->arena, NULL, fixture_node(graph, label)->ranges),
                        expected);
}

static Census census(const Graph *graph)
{
    return graph_census(graph->arena, graph);
}

static void every_iteration_runs_once_and_in_order(void **state)
{
    static const char *const ranges[] = {
        "0:n", "n:0:-1", "1:n:3", "n + m:1:-2", "2:n:m - 1", "n:m:1 - m", "p[0] % 3:p[n] % 7",
    };
    static const char *const scripts[] = {
        "peel l count=2", "peel l count=2 from=last", "unroll l factor=3",
        "split l at=m",   "split l at=n//2-1",
    };
    Fixture *fixture = *state;
    for (int r = 0; r < COUNT_OF(ranges); r++)
        for (int s = 0; s < COUNT_OF(scripts); s++)
            after(fixture,
                  arena_format(fixture->arena,
                               "l: for i in %s { p[0] = 1; p[n] = 2; if i == 3 { continue }\n"
                               "x[0] = x[0] * 0.5 + i }",
                               ranges[r]),
                  scripts[s]);
}

static void maps_become_loops(void **state)
{
    Graph *graph = after(*state, "l: map i in 0:n, j in 0:i { A[i, j] += 1 }", "sequentialize l");
    assert_ranges(graph, "l", "i in 0:n");
    assert_ranges(graph, "l.j", "j in 0:i");
    assert_int_equal(census(graph).maps, 0);
    fixture_refuse(*state, graph, "sequentialize l", "needs a map");
}

static void peeling_guards_only_what_may_not_run(void **state)
{
    Graph *graph = after(*state, "l: for i in 0:n + 1 { x[i + 1] += x[i] }", "peel l count=2");
    assert_ranges(graph, "l", "i in 2:n + 1");
    assert_int_equal(census(graph).branches, 1);
    graph = after(*state, "l: map i in 0:n, j in 0:m { A[i, j] += 1 }", "peel l from=last along=j");
    assert_ranges(graph, "l.outer", "i in 0:n");
    assert_ranges(graph, "l", "j in 0:m - 1");
    fixture_refuse(*state, kernel(*state, "l: for i in 0:n { if x[i] > 0 { break } }"), "peel l",
                   "a break at ");
}

static void unrolling_leaves_a_rest_only_if_needed(void **state)
{
    Graph *graph = after(*state, "l: map i in 0:n, j in 0:3 { A[i, j] += 1 }", "unroll l");
    assert_int_equal(census(graph).maps, 1);
    assert_int_equal(census(graph).tasklets, 3);
    graph = after(*state, "l: for i in 0:8 { x[i + 1] += x[i] }", "unroll l factor=4");
    assert_ranges(graph, "l", "i in 0:8:4");
    assert_null(graph_find(graph, "l.rest"));
    graph =
        after(*state, "l: map i in 0:n, j in 0:i { A[i, j] += 1 }", "unroll l factor=2 along=i");
    assert_ranges(graph, "l.rest", "i in 2 * (n // 2):n, j in 0:i");
    fixture_refuse(*state, graph, "unroll l", "is not a constant; give a factor");
}

static void splitting_drops_the_tests_that_it_decides(void **state)
{
    static const char *const bodies[] = {
        "l: for i in 0:n + 1 { if i < n { x[i] += 1 }; if i >= 1 { A[i, 0] = x[i - 1] } }",
        "l: for i in n:0:-2 { if 3 * i > m { x[0] *= 0.5 } else { x[0] += i } }",
        "l: map i in 0:n, j in 0:n { if i == j { A[i, j] = 1 } else { A[i, j] = 0 } }",
        "l: for i in n:0:-1 { if 2 * i != m { x[0] = x[0] / 2 + i } }",
    };
    for (int k = 0; k < COUNT_OF(bodies); k++)
        assert_int_equal(census(after(*state, bodies[k], "split all")).branches, 0);
    Graph *graph = after(*state, "l: map i in 0:n { x[i] += 1 }", "tile l sizes=4\nsplit l.tile");
    assert_ranges(graph, "l", "i in i_tile:i_tile + 4");
    fixture_refuse(*state, graph, "split l", "say where with at=");
    fixture_refuse(*state, graph, "split l at=q", "in at=q");
    fixture_refuse(*state, graph, "split l at=n//m", "divide only by constants");
}

static void invariant_conditions_are_tested_once(void **state)
{
    Graph *graph = after(*state, "l: for i in 0:n { if a > 0.5 { x[i] = 0 } else { x[i] *= a } }",
                         "unswitch all");
    assert_int_equal(census(graph).branches, 1);
    assert_ptr_equal(node_parent(fixture_node(graph, "l.else")), fixture_node(graph, "l.switch"));
    graph = after(*state, "l: map i in 0:m { if 9 // m > 2 and x[i] > 0.5 { x[i] = 0 } }",
                  "unswitch l");
    assert_contains(expr_text(graph->arena, NULL, fixture_node(graph, "l.switch")->condition),
                    "0 < m and ");
    fixture_refuse(*state, kernel(*state, "l: for i in 0:n { if x[0] > 0.5 { x[i] = 0 } }"),
                   "unswitch l", "no condition in it is the same");
    fixture_refuse(*state,
                   kernel(*state, "l: for i in 0:n { if i < m and 9 // m > 2 { x[i] = 0 } }"),
                   "unswitch l", "could fault");
    /* `holds` is written only if the loop runs. */
    after(*state, "l: for i in 0:m { x[i] = x[i] if A[0, 0] > 1 else 2.0 }", "hoist l\nunswitch l");
}

static void a_size_becomes_a_constant_in_a_copy(void **state)
{
    Graph *graph =
        after(*state, "l: map i in 0:n, j in 0:m { A[i, j] += m }", "specialize size=m value=2");
    assert_ranges(graph, "m2.l", "i in 0:n, j in 0:2");
    assert_ranges(graph, "l", "i in 0:n, j in 0:m");
    fixture_refuse(*state, graph, "specialize size=a value=2", "has no size 'a'");
}

static void states_split_before_a_node(void **state)
{
    Graph *graph =
        after(*state, "one: x[i] += 1; two: A[0, 0] = x[0]", "simplify\nsplit_state two");
    assert_ptr_equal(fixture_node(graph, "one")->state->next, fixture_node(graph, "two.state"));
    assert_ptr_equal(fixture_node(graph, "two")->state, fixture_node(graph, "two.state"));
    fixture_refuse(*state, graph, "split_state two", "already the first");
}

static void outlining_is_undone_by_inlining(void **state)
{
    Graph *graph = after(*state,
                         "var s = 0.0\n"
                         "for t in 0:3 { one: a = a * taps[t % 2]\n"
                         "  for i in t:n { s += x[i] * a; trace(i) }\n"
                         "  two: x[t] = s\n"
                         "  out: if s > 9 { break } }",
                         "outline one last=two");
    assert_int_equal(fixture_node(graph, "one")->kind, NODE_NESTED);
    fixture_refuse(*state, graph, "outline out", "would leave the nested graph");
    fixture_refuse(*state, graph, "outline out last=one", "not a later statement");
    fixture_apply(*state, graph, "outline one\ninline all");
    assert_int_equal(census(graph).nested, 0);
    fixture_node(graph, "one.one.two");
}

static void counters_become_ranges_and_keep_their_last_value(void **state)
{
    static const char *const cases[][2] = {
        {"var i = 1; l: while i < n { x[i] = i; i += 2 }", "i in 1:n:2"},
        {"var i = n; l: while i >= m { i = i - 1; x[i + 1] = i }", "i in n:m - 1:-1"},
        {"var i = p[0] % 4; l: while n > i + 1 { x[i] = 1; i += 1 }", "i in i_begin:n - 1"},
        {"var i = 0; l: while i < n { if x[i] > 0.7 { break }; i += 1 }", "i in 0:n"},
        {"var i = 0; l: while i != n { x[i] = 1; i += 1 }", "i in 0:n"},
    };
    Fixture *fixture = *state;
    for (int k = 0; k < COUNT_OF(cases); k++) {
        const char *body = arena_format(fixture->arena, "%s\nA[0, 0] = i", cases[k][0]);
        assert_ranges(after(fixture, body, "count l"), "l", cases[k][1]);
    }
    static const char *const refused[][2] = {
        {"var i = 0; l: while i < n { if x[i] > 0 { i += 1 } }", "not stepped in every iteration"},
        {"var i = 0; l: while i < n { if x[i] > 2 { continue }; i += 1 }", "after a continue"},
        {"var i = 0; l: while i < p[0] { p[0] -= 1; i += 1 }", "that the loop changes"},
        {"var i = 0; l: while i < n { i -= 1 }", "does not move toward a bound"},
        {"var i = 0; l: while i < n { i += m }", "sign is not known"},
        {"var i: u32 = 0; l: while i <= n { i += 1 }", "may wrap around"},
    };
    for (int k = 0; k < COUNT_OF(refused); k++)
        fixture_refuse(fixture, kernel(fixture, refused[k][0]), "count l", refused[k][1]);
}

static void a_test_of_parity_becomes_a_step(void **state)
{
    Fixture *fixture = *state;
    const char *text = "kernel k(n: size, m: size, u: f64[n, m]) {\n"
                       " for c in 0:3 { a: map i in 0:n, j in 1:m { if %s { u[i, j] += c } } } }";
    static const char *const periodic[] = {"(i + j) % 3 == c", "1 != (j - i) % 2"};
    for (int k = 0; k < COUNT_OF(periodic); k++) {
        Graph *graph = fixture_kernel(fixture, arena_format(fixture->arena, text, periodic[k]));
        fixture_apply(fixture, graph, "stride a");
        assert_true(index_is(fixture_node(graph, "a")->ranges.items[1].step, 3 - k));
        assert_int_equal(graph_census(fixture->arena, graph).branches, 0);
    }
    static const char *const others[] = {"(i + j) % 2 == c", "j % 3 != 0", "2 * j % 4 == 0"};
    for (int k = 0; k < COUNT_OF(others); k++)
        fixture_refuse(fixture,
                       fixture_kernel(fixture, arena_format(fixture->arena, text, others[k])),
                       "stride a", "at a constant distance");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_test_of_parity_becomes_a_step),
        FIXTURE_TEST(every_iteration_runs_once_and_in_order),
        FIXTURE_TEST(maps_become_loops),
        FIXTURE_TEST(peeling_guards_only_what_may_not_run),
        FIXTURE_TEST(unrolling_leaves_a_rest_only_if_needed),
        FIXTURE_TEST(splitting_drops_the_tests_that_it_decides),
        FIXTURE_TEST(invariant_conditions_are_tested_once),
        FIXTURE_TEST(a_size_becomes_a_constant_in_a_copy),
        FIXTURE_TEST(states_split_before_a_node),
        FIXTURE_TEST(outlining_is_undone_by_inlining),
        FIXTURE_TEST(counters_become_ranges_and_keep_their_last_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
