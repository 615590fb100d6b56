/* The questions of analysis/analysis.h, on kernels whose answers are known. */
#include "analysis/service.h"
#include "graph/edit.h"
#include "tests/support/fixture.h"

typedef struct {
    const char *body;
    Verdict verdict;
    const char *reason; /* a part of it, or NULL */
} Case;

static const char prelude[] =
    "extern note(i64)\n"
    "kernel shift(len: size, from: f64[len], to: f64[len]) { each: map q in 0:len { to[q] = from[q] } }\n";

/* The body starts on line 4. */
static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_kernel(fixture,
                          arena_format(fixture->arena,
                                       "%skernel k(n: size, m: size, x: f64[n], y: f64[n], "
                                       "A: f64[n, m], flat: f64[n * m], keys: i32[n], "
                                       "counts: i64[n]) {\n%s\n}\n",
                                       prelude, body));
}

static void expect(const Case *wanted, Answer answer)
{
    if (answer.verdict != wanted->verdict)
        fail_msg("%s\nverdict %d, not %d: %s", wanted->body, (int)answer.verdict,
                 (int)wanted->verdict, proved(answer) ? "proved" : answer.reason);
    if (wanted->reason)
        assert_contains(answer.reason, wanted->reason);
}

typedef Answer Asker(Analysis *analysis, const Graph *graph);

static void expect_all(Fixture *fixture, Asker *ask, const Case *cases, int count)
{
    Analysis *analysis = analysis_create(fixture->arena);
    for (const Case *each = cases; each < cases + count; each++) {
        Graph *graph = kernel(fixture, each->body);
        expect(each, ask(analysis, graph));
        analysis_want_witnesses(analysis, false);
        assert_int_equal(proved(ask(analysis, graph)), each->verdict == VERDICT_PROVED);
        analysis_want_witnesses(analysis, true);
    }
}

static Answer ask_parallel(Analysis *analysis, const Graph *graph)
{
    const Node *node = fixture_node(graph, "a");
    return analysis_parallel(analysis, node, node->ranges.count - 1, UPDATES_COMMUTE_EXACT,
                             (VariableList){0});
}

static void finds_parallel_loops(void **state)
{
    static const Case cases[] = {
        {"a: for i in 0:n { x[i] = x[i] + y[i] }", VERDICT_PROVED, NULL},
        {"a: for i in 1:n { x[i] = x[i - 1] }", VERDICT_REFUTED,
         "iteration i=1 writes x[1] (test.weir:4), which iteration i=2 reads (test.weir:4)"},
        {"a: for i in n - 1:0:-1 { x[i] = x[i - 1] }", VERDICT_REFUTED,
         "iteration i=2 reads x[1] (test.weir:4), which iteration i=1 writes"},
        {"a: for i in 0:n { x[i] = x[n - 1 - i] }", VERDICT_REFUTED, ", when n=2"},
        {"a: for i in 0:n // 2 { x[2 * i] = x[2 * i + 1] }", VERDICT_PROVED, NULL},
        {"a: for i in 0:n // 2 { x[i] = x[n - 1 - i] }", VERDICT_PROVED, NULL},
        {"a: for i in 1:n:2 { x[i] = x[i - 1] }", VERDICT_PROVED, NULL},
        {"a: for i in 0:n { x[i % 4] = 1 }", VERDICT_REFUTED, "iteration i=4 also writes"},
        {"a: for i in 0:n:m { x[i] = 1 }", VERDICT_PROVED, NULL},
        {"a: for t in 0:n:m { for i in t:min(t + m, n) { x[i] = 1 } }", VERDICT_PROVED, NULL},
        {"a: for i in 0:n { if i == 3 { x[0] = 1 } }", VERDICT_PROVED, NULL},
        {"if m == 0 { a: for i in 0:n - m { x[i] = x[i + m] } }", VERDICT_PROVED, NULL},
        {"a: for i in 0:n { x[keys[i]] = 1 }", VERDICT_UNKNOWN, "keys[i] depends on data"},
        {"a: for i in 0:n { A[i, keys[i]] = 1 }", VERDICT_PROVED, NULL},
        {"a: for i in 0:n { x[i + keys[0]] = 1 }", VERDICT_PROVED, NULL},
        {"a: for i in 0:n { x[i + keys[0]] = 1\n if i == 0 { keys[0] = 0 } }", VERDICT_REFUTED,
         "keys[0]"},
        {"a: for i in 0:n { for j in 0:m { flat[i * m + j] = 1 } }", VERDICT_PROVED, NULL},
        {"a: for i in 0:n - 1 { for j in 0:m + 1 { flat[i * m + j] = 1 } }", VERDICT_UNKNOWN,
         "is not affine"},
        {"a: for i in 0:n { counts[0] += i }", VERDICT_PROVED, NULL},
        {"a: for i in 0:n { x[0] += y[i] }", VERDICT_REFUTED, "updates x[0]"},
        {"a: for i in 0:n { counts[0] += i\n counts[0] *= 2 }", VERDICT_REFUTED, NULL},
        {"a: for i in 0:n { var t: f64[m]\n t[0] = x[i]\n y[i] = t[0] }", VERDICT_PROVED, NULL},
        {"a: for i in 0:n { note(i) }", VERDICT_UNKNOWN, "callback"},
        {"a: map i in 0:n, j in 0:m { flat[i + j] = 1 }", VERDICT_PROVED, NULL},
        {"a: for i in 0:n { shift(m, flat[0:m], A[i, :]) }", VERDICT_PROVED, NULL},
        {"a: for i in 1:n { shift(m, A[i - 1, :], A[i, :]) }", VERDICT_REFUTED, "A[1, 0]"},
        {"a: for i in 0:keys[0] { keys[i] = 0 }", VERDICT_PROVED, NULL},
        {"a: for i in 0:200 { x[u8(i)] = 0 }", VERDICT_PROVED, NULL},
        {"a: for i in 0:300 { x[u8(i)] = 0 }", VERDICT_UNKNOWN, NULL},
    };
    expect_all(*state, ask_parallel, cases, COUNT_OF(cases));
}

static Answer ask_commute(Analysis *analysis, const Graph *graph)
{
    return analysis_commute(analysis, fixture_node(graph, "a"), fixture_node(graph, "b"));
}

static void finds_statements_that_commute(void **state)
{
    static const Case cases[] = {
        {"a: x[0] = 1\n b: x[1] = y[0]", VERDICT_PROVED, NULL},
        {"a: for i in 0:m { x[i] = 1 }\n b: for i in m:n { y[i] = x[i] }", VERDICT_PROVED, NULL},
        {"a: x[1] = 1\n b: for i in 0:n { y[i] = x[i] }", VERDICT_REFUTED,
         "tasklet 'a' writes x[1] (test.weir:4), which iteration i=1 of 'b' reads (test.weir:5)"},
        {"a: x[keys[0]] = 1\n b: x[keys[0] + 1] = 2", VERDICT_PROVED, NULL},
        {"a: x[keys[0]] = 1\n keys[0] -= 1\n b: x[keys[0] + 1] = 2", VERDICT_UNKNOWN, NULL},
        {"if keys[0] > 0 { keys[0] = 0\n a: x[keys[0]] = 1\n b: x[0] = 2 }", VERDICT_UNKNOWN, NULL},
        {"a: for i in 0:n { if i > m { return } }\n b: x[0] = 1", VERDICT_UNKNOWN, "jump"},
    };
    expect_all(*state, ask_commute, cases, COUNT_OF(cases));
}

static Answer ask_defines(Analysis *analysis, const Graph *graph)
{
    return analysis_region_defines(analysis, fixture_node(graph, "a")->body,
                                   fixture_variable(graph, "x"));
}

static void finds_private_arrays(void **state)
{
    static const Case cases[] = {
        {"a: for j in 0:m { for i in 0:n { x[i] = 1 }\n for i in 0:n { A[i, j] = x[keys[i]] } }",
         VERDICT_PROVED, NULL},
        {"a: for t in 0:n:8 { for i in t:min(t + 8, n) { x[i - t] = 1 }\n"
         " for i in t:min(t + 8, n) { y[i] = x[i - t] } }",
         VERDICT_PROVED, NULL},
        {"a: for j in 0:m { for i in 0:n:2 { x[i] = 1 }\n b: for i in 0:n { A[i, j] = x[i] } }",
         VERDICT_REFUTED, "x[1] is read by loop 'b' (test.weir:5) before it is written"},
        {"a: for j in 0:m { x[0] = 1\n for i in 1:n { x[i] = x[i - 1] } }", VERDICT_PROVED, NULL},
        {"a: for i in 0:n { if y[i] > 0 { x[0] = 1 }\n y[i] = x[0] }", VERDICT_UNKNOWN, "data"},
        {"a: for i in 0:n { if y[i] > 0 { x[0] = 1 } else { x[0] = 2 }\n y[i] = x[0] }",
         VERDICT_PROVED, NULL},
        {"a: for i in 0:n { if keys[i] > 0 { x[0] = 1 }\n if keys[i] > 0 { y[i] = x[0] } }",
         VERDICT_PROVED, NULL},
        {"a: for i in 0:n { if keys[i] > 0 { x[0] = 1 }\n keys[i] = 1\n"
         " if keys[i] > 0 { y[i] = x[0] } }",
         VERDICT_UNKNOWN, NULL},
        {"a: for i in 0:n { x[0] += 1 }", VERDICT_REFUTED, NULL},
        {"a: for j in 0:m { for i in 0:n { if y[i] > 0 { break }\n x[i] = 1 }\n y[0] = x[0] }",
         VERDICT_UNKNOWN, NULL},
        {"a: for j in 0:m { shift(n, A[:, j], x)\n shift(n, x, y) }", VERDICT_PROVED, NULL},
    };
    expect_all(*state, ask_defines, cases, COUNT_OF(cases));
}

static Answer ask_covers(Analysis *analysis, const Graph *graph)
{
    return analysis_covers_reads(analysis, fixture_node(graph, "a"), fixture_node(graph, "b"),
                                 fixture_variable(graph, "x"));
}

static void finds_covered_reads(void **state)
{
    static const Case cases[] = {
        {"a: for i in 1:n { x[i] = 1 }\n b: for i in 2:n { y[i] = x[i - 1] }", VERDICT_PROVED,
         NULL},
        {"a: for i in 1:n { x[i] = 1 }\n b: for i in 1:n { y[i] = x[i - 1] }", VERDICT_REFUTED,
         "x[0] is read by loop 'b' (test.weir:5), but not written by loop 'a'"},
        {"a: for i in 0:n:2 { x[i] = 1 }\n for i in 0:n:4 { b: y[i] = x[i] }", VERDICT_PROVED,
         NULL},
        {"a: for i in 0:n { for j in 0:m { x[i] = 1 } }\n b: y[0] = x[0]", VERDICT_REFUTED, "m=0"},
    };
    expect_all(*state, ask_covers, cases, COUNT_OF(cases));
}

static Answer ask_dead(Analysis *analysis, const Graph *graph)
{
    const Node *node = fixture_node(graph, "a");
    AccessList accesses = node_effects(graph->arena, node).accesses;
    return analysis_dead_after(analysis, node, accesses.items[accesses.count - 1].array);
}

static void finds_dead_writes(void **state)
{
    static const Case cases[] = {
        {"a: x[0] = 1", VERDICT_REFUTED, "x[0] is seen by the caller"},
        {"a: x[0] = 1\n for i in 0:n { x[i] = 2 }", VERDICT_PROVED, NULL},
        {"a: x[0] = 1\n for i in 1:n { x[i] = 2 }", VERDICT_REFUTED, NULL},
        {"a: x[0] = 1\n if y[0] > 0 { return }\n x[0] = 2", VERDICT_UNKNOWN, NULL},
        {"for i in 0:n { if y[i] > 0 { return }\n a: x[0] = 1 }\n x[0] = 2", VERDICT_UNKNOWN, NULL},
        {"for i in 0:n { if y[i] > 0 { return }\n a: x[0] = 1 }\n x = 2", VERDICT_UNKNOWN, NULL},
        {"for i in 0:n { if y[i] > 0 { break }\n a: x[0] = 1 }\n x[0] = 2", VERDICT_PROVED, NULL},
        {"var t: f64[n]\n a: t[0] = 1\n x[0] = t[1]", VERDICT_PROVED, NULL},
        {"var t: f64[n]\n for i in 0:n { x[i] = t[i]\n a: t[i] = 1 }", VERDICT_PROVED, NULL},
        {"var t: f64[n]\n b: for i in 1:n { x[i] = t[i - 1]\n a: t[i] = 1 }", VERDICT_UNKNOWN,
         "a later iteration of loop 'b'"},
        {"for i in 0:n { var t: f64[n]\n x[i] = t[0]\n a: t[0] = 1 }", VERDICT_PROVED, NULL},
        {"var t: f64[n]\n while t[0] < 1 { a: t[0] = y[0] }", VERDICT_UNKNOWN, NULL},
    };
    expect_all(*state, ask_dead, cases, COUNT_OF(cases));
}

static void follows_values_through_a_machine(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = kernel(fixture, "var t: f64[2]\n a: t[0] = 1\n b: x[0] = t[0]");
    Analysis *analysis = analysis_create(fixture->arena);
    Variable *array = fixture_variable(graph, "t");
    region_fuse_states(graph, graph->body);
    graph->body->is_machine = true;
    assert_false(proved(analysis_dead_after(analysis, fixture_node(graph, "a"), array)));
    assert_true(proved(analysis_region_defines(analysis, graph->body, array)));
}

static void proves_facts_from_ranges_and_branches(void **state)
{
    Fixture *fixture = *state;
    Arena *arena = fixture->arena;
    Graph *graph = kernel(fixture, "if m > n { a: for i in 1:n:2 { b: x[i] = 1 } }");
    Analysis *analysis = analysis_create(arena);
    const Node *loop = fixture_node(graph, "a");
    const Index *i = index_symbol(arena, fixture_variable(graph, "i"));
    const Index *m = index_symbol(arena, fixture_variable(graph, "m"));
    const Expr *below = expr_relation(arena, i, OP_LESS, m);
    assert_true(proved(analysis_holds(analysis, fixture_node(graph, "b"), below)));
    assert_true(proved(analysis_holds_inside(analysis, loop->body, below)));
    assert_int_equal(analysis_holds(analysis, loop, below).verdict, VERDICT_REFUTED);

    const Range *range = &loop->ranges.items[0];
    assert_true(
        proved(analysis_holds_inside(analysis, loop->body, range_membership(arena, range, i))));
    Answer answer = analysis_holds_inside(
        analysis, loop->body, range_membership(arena, range, index_offset(arena, i, 2)));
    assert_contains(answer.reason, "is false, when n=2, i=1");
}

static void reports_provable_faults(void **state)
{
    /* Refuted stands for an error. */
    static const Case cases[] = {
        {"a: map i in 1:n { x[i] = x[i - 1] }", VERDICT_REFUTED,
         "the iterations of map 'a' race\n  iteration i=1 writes x[1]"},
        {"map i in 0:n, j in 0:m { x[i] = A[i, j] }", VERDICT_REFUTED, "iteration i=0, j=1 also"},
        {"map i in 0:n { x[0] += y[i] }", VERDICT_PROVED, NULL},
        {"map i in 0:n { x[0] += y[i]\n x[0] *= y[i] }", VERDICT_REFUTED, "race"},
        {"map i in 0:n { x[keys[i]] = 1 }", VERDICT_PROVED, NULL},
        {"map i in 0:n { if y[i] > 0 { x[0] = 1 } }", VERDICT_PROVED, NULL},
        {"if m > 0 { return }\n map i in 0:n - m { x[i] = x[i + m] }", VERDICT_PROVED, NULL},
        {"shift(n, x, x)", VERDICT_PROVED, NULL},
        {"shift(n - 1, x[0:n - 1], x[1:n])", VERDICT_REFUTED, "race"},
        {"x[0] = 1", VERDICT_PROVED, NULL},
        {"for i in 0:m { x[i] = 1 }", VERDICT_PROVED, NULL},
        {"for i in 0:n { a: x[i + 1] = 1 }", VERDICT_REFUTED,
         "x[i + 1] is out of bounds in tasklet 'a'\n"
         "  iteration i=0 writes x[1], but 'x' is f64[n], when n=1"},
        {"for i in 0:n { y[i] = x[i - 1] }", VERDICT_REFUTED, "reads x[-1]"},
        {"for i in 0:n { x[2 * i] = 1 }", VERDICT_REFUTED, "out of bounds"},
        {"for i in 0:n { y[i] = x[i - 1] if i > 0 else 0.0 }", VERDICT_PROVED, NULL},
        {"for i in 0:n { if y[i] > 0 { x[i + 1] = 1 } }", VERDICT_PROVED, NULL},
        {"for i in 0:n { if y[i] > 0 { break }\n x[i + 1] = 1 }", VERDICT_PROVED, NULL},
        {"for i in 0:n { if i == 0 { continue }\n x[i - 1] = 1 }", VERDICT_PROVED, NULL},
        {"if y[0] > 0 { x[n] = 1 }", VERDICT_REFUTED, "out of bounds"},
        {"shift(n, x[1:n + 1], y)", VERDICT_REFUTED, "out of bounds"},
    };
    Fixture *fixture = *state;
    Analysis *analysis = analysis_create(fixture->arena);
    for (const Case *each = cases; each < cases + COUNT_OF(cases); each++) {
        Diagnostics diagnostics = {.arena = fixture->arena};
        bool is_valid = analysis_validate(analysis, kernel(fixture, each->body), BOUNDS_OF_SOURCE,
                                          &diagnostics);
        assert_int_equal(diagnostics.error_count, !is_valid);
        expect(each, (Answer){is_valid ? VERDICT_PROVED : VERDICT_REFUTED,
                              diagnostics_render(&diagnostics), NULL});
    }
}

static void settles_a_chain_of_maps_without_isl(void **state)
{
    Fixture *fixture = *state;
    Arena *arena = fixture->arena;
    Graph *graph = kernel(fixture, "var t: f64[n]\n a: map i in 0:n { t[i] = 2 * x[i] }\n"
                                   "b: map i in 1:n { var s = t[i - 1]\n y[i] = s * s }");
    Analysis *analysis = analysis_create(arena);
    const Node *producer = fixture_node(graph, "a");
    const Node *consumer = fixture_node(graph, "b");
    Variable *array = fixture_variable(graph, "t");
    const Index *first = index_symbol(arena, producer->ranges.items[0].iterator);
    const Index *second =
        index_symbol(arena, analysis_twin(analysis, consumer->ranges.items[0].iterator));
    Conflicts question = {.first = producer, .second = consumer};
    question.when = expr_relation(arena, first, OP_NOT_EQUAL, index_offset(arena, second, -1));
    assert_true(proved(analysis_no_conflict(analysis, &question)));
    question.when = expr_relation(arena, first, OP_GREATER, second);
    assert_true(proved(analysis_no_conflict(analysis, &question)));
    assert_true(analysis_validate(analysis, graph, BOUNDS_OF_SOURCE, &fixture->diagnostics));
    assert_true(proved(analysis_covers_reads(analysis, producer, consumer, array)));
    assert_true(proved(analysis_dead_after(analysis, statement_previous(producer), array)));
    assert_true(proved(analysis_region_defines(analysis, graph->body, array)));
    assert_null(analysis->isl);

    question.when = expr_relation(arena, first, OP_NOT_EQUAL, second);
    assert_ptr_equal(analysis_no_conflict(analysis, &question).array, array);
    question.kinds = READ_WRITE | WRITE_WRITE;
    assert_true(proved(analysis_no_conflict(analysis, &question)));
    question.kinds = 0;
    vector_push(arena, &question.ignored, array);
    assert_true(proved(analysis_no_conflict(analysis, &question)));
}

/* The subscript has thousands of cases. */
static void gives_up_past_the_quota(void **state)
{
    Fixture *fixture = *state;
    Text body = {.arena = fixture->arena};
    text_append(&body, "a: map i in 0:n { x[0");
    for (int k = 1; k <= 14; k++)
        text_format(&body, " + min(i // %d, m + %d)", k, k);
    text_append(&body, "] = 1 }");
    Graph *graph = kernel(fixture, text_string(&body));
    Analysis *analysis = analysis_create(fixture->arena);
    Location culprit;
    Answer answer = conflict_find_race(analysis, fixture_node(graph, "a"), &culprit);
    assert_int_equal(answer.verdict, VERDICT_UNKNOWN);
    assert_contains(answer.reason, "too costly");
    assert_true(
        proved(ask_parallel(analysis, kernel(fixture, "a: for i in 1:n:2 { x[i] = x[i - 1] }"))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(finds_parallel_loops),
        FIXTURE_TEST(finds_statements_that_commute),
        FIXTURE_TEST(finds_private_arrays),
        FIXTURE_TEST(finds_covered_reads),
        FIXTURE_TEST(finds_dead_writes),
        FIXTURE_TEST(follows_values_through_a_machine),
        FIXTURE_TEST(proves_facts_from_ranges_and_branches),
        FIXTURE_TEST(reports_provable_faults),
        FIXTURE_TEST(settles_a_chain_of_maps_without_isl),
        FIXTURE_TEST(gives_up_past_the_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
