/* The graphs that C functions become, and the reasons given for those that become none. */
#include "frontend/c/lower.h"
#include "graph/print.h"
#include "tests/support/fixture.h"

/* Of the last function in `text`. */
static Graph *try_lowering(Fixture *fixture, const char *text, CRefusal *refusal)
{
    CFile *file = c_file_parse(fixture->arena, "k.c", text, (StringList){0}, &fixture->diagnostics);
    if (!file)
        fail_msg("%s", diagnostics_render(&fixture->diagnostics));
    return c_lower(fixture->arena, file, file->functions.items[file->functions.count - 1], refusal);
}

static Graph *lower(Fixture *fixture, const char *text)
{
    CRefusal refusal;
    Graph *graph = try_lowering(fixture, text, &refusal);
    if (!graph)
        fail_msg("%s: %s", text, refusal.construct);
    return graph;
}

static Graph *lower_body(Fixture *fixture, const char *body)
{
    return lower(fixture, arena_format(fixture->arena,
                                       "void k(int n, int s, unsigned u, unsigned long z, int *p,"
                                       " float *f, double *x, double A[n][s]) { %s }",
                                       body));
}

static const Node *first_of(const Graph *graph, NodeKind kind)
{
    for_each_node (node, graph->body)
        if (node->kind == kind)
            return node;
    return NULL;
}

static void counts_loops(void **state)
{
    static const char *const cases[][2] = {
        {"for (int i = 0; i < n; i++) x[i] = 0;", "0:n"},
        {"for (int i = 1; n >= i; i = i + 2) x[i] = 0;", "1:n + 1:2"},
        {"for (int i = n; i > 0; i -= 3) x[i] = 0;", "n:0:-3"},
        {"for (int i = 0; i != n; ++i) x[i] = 0;", "0:n"},
        {"for (int i = 0; i < n && i < s; i++) x[i] = 0;", "0:min(n, s)"},
        {"for (int i = 0; i + 4 <= n; i += 4) x[i] = 0;", "0:n - 3:4"},
        {"for (unsigned long i = 1; i < z - 1; i++) x[i] = 0;", "1:z - 1"},
        {"for (unsigned i = u; i > 0; i--) x[i] = 0;", "u:0:-1"},
        {"for (double *q = x; q < x + n; q++) *q = 0;", "0:n"},
        {"for (int i = n; i-- > 0;) x[i] = 0;", "n - 1:-1:-1"},
        {"for (unsigned long i = z; i--;) x[i] = 0;", "z - 1:-1:-1"},
        {"for (unsigned i = 1; i < u - 1; i++) x[i] = 0;", "1:u - 1"},
        {"for (int i = n; i--;) if (x[i] > 0) break;", NULL},
        {"for (int i = 0; i < n; i++) x[i++] = 0;", NULL},
        {"for (int i = 0; i < n; i++) n -= p[i];", NULL},
        {"for (int i = 0; i < p[0]; i++) p[i] = 0;", NULL},
        {"for (unsigned i = 0; i < u; i += 3) x[i] = 0;", NULL},
        {"for (unsigned long i = z - 1; i < z; i--) x[i] = 0;", NULL},
        {"for (unsigned char i = 9; i != 3; i++) x[i] = 0;", NULL},
        {"for (int i = 0; i < n; i += s) if (x[i] > 0) break;", NULL},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        Graph *graph = lower_body(*state, cases[k][0]);
        const Node *loop = first_of(graph, NODE_LOOP);
        assert_string_equal(loop->ranges.count ? range_text(graph->arena, NULL, loop->ranges.items)
                                               : "while",
                            cases[k][1] ? cases[k][1] : "while");
    }
}

static void writes_statements_plainly(void **state)
{
    static const char *const cases[][2] = {
        {"x[0] -= x[1];", "x[0] += -x[1]"},
        {"f[0] += x[1];", "f[0] = f32(f64(f[0]) + x[1])"},
        {"x[0] = x[1] < x[2] ? x[1] : x[2];", "x[0] = min(x[1], x[2])"},
        {"x[0] = x[1] < x[2] ? x[2] : x[1];", "x[0] = max(x[2], x[1])"},
        {"x[0] = x[1] <= x[2] ? x[1] : x[2];", "x[1] if x[1] <= x[2] else x[2]"},
        {"for (int t = 0; t < n; t++) { int b = t % 3; x[b] = 1; }", "x[t % 3]"},
        {"x[n % 3 + 2] = 1;", "remainder"},
        {"for (unsigned i = 0; i < u; i++) for (unsigned j = 0; j < u; j++) x[i * u + j] = 1;",
         "x[i, j]"},
        {"for (int i = 0; i < n; i++) { double *row = A[i]; row[1] = 1; }", "A[i, 1]"},
        {"double *all = &A[0][0]; all[n] = 1;", "A[n // s, n % s]"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        Graph *graph = lower_body(*state, cases[k][0]);
        Names names = {.arena = graph->arena};
        assert_contains(
            assignment_text(graph->arena, &names, first_of(graph, NODE_TASKLET)->assignments.items),
            cases[k][1]);
    }
}

static void keeps_a_counter_only_if_it_is_read(void **state)
{
    const char *loops =
        "int i; for (i = 0; i < n; i++) x[i] = 1; for (i = 0; i < s; i++) f[i] = 1;";
    Graph *graph = lower_body(*state, loops);
    assert_int_equal(graph->body->transients.count, 0);
    assert_int_equal(fixture_node(graph, "f")->kind, NODE_LOOP);
    graph = lower_body(*state, arena_format(graph->arena, "%s p[0] = i;", loops));
    assert_int_equal(graph->body->transients.count, 1);
    assert_int_equal(graph_census(graph->arena, graph).tasklets, 4);
}

static void shares_callees_and_inlines_them(void **state)
{
    Graph *graph = lower(*state, "static double sq(double v) { return v * v; }\n"
                                 "void k(double x[4]) { x[0] = sq(x[1]) + sq(x[2]); }");
    assert_ptr_equal(fixture_node(graph, "sq")->callee, fixture_node(graph, "sq_2")->callee);
    fixture_apply(*state, graph, "inline all\nsimplify");
    assert_int_equal(graph_census(graph->arena, graph).nested, 0);
}

static void makes_machines_only_for_backward_gotos(void **state)
{
    Graph *graph =
        lower_body(*state, "rows: for (int i = 0; i < n; i++) if (p[i]) goto out; out:;");
    assert_ptr_equal(first_of(graph, NODE_JUMP)->target, fixture_node(graph, "before_out"));
    assert_int_equal(fixture_node(graph, "rows")->kind, NODE_LOOP);
    graph = lower_body(*state, "again: x[0] *= 0.5; if (x[0] > 1) goto again;");
    assert_true(fixture_node(graph, "gotos")->body->is_machine);
}

static void says_why_it_refuses(void **state)
{
    static const char *const cases[][2] = {
        {"int k(int n) { return n ? k(n - 1) : 0; }", "a recursive call of 'k'"},
        {"void k(volatile int *p) { *p = 1; }", "a volatile object"},
        {"struct s { int a; }; void k(struct s *p) {}", "'struct s'"},
        {"void k(long double v) {}", "'long double'"},
        {"void k(int *p) { static int c; *p = c++; }", "the static local 'c'"},
        {"_Thread_local int g; void k(void) { g++; }", "the thread-local 'g'"},
        {"int *g; void log_it(void); void k(void) { log_it(); ++*g; }", "make 'g' point elsewhere"},
        {"void log_it(void); void k(int **t) { log_it(); ++**t; }", "the rows of 't'"},
        {"int *p; void k(void) { if (p) *p = 1; }", "whether 'p' is null"},
        {"int k(int c, int *a) { int *p = 0; if (c) p = a; return p ? *p : 2; }",
         "'p', which may still be null"},
        {"int k(int c, int *a) { int *p = 0; if (c) p = a; int *q = p; return q == a; }",
         "'p', which may still be null"},
        {"void f(int *); void k(int c, int *a) { int *p = 0; if (c) p = a; f(p); }",
         "'p', which may still be null"},
        {"void k(float *p) { *(int *)p = 1; }", "as elements of type 'int'"},
        {"void k(int *p, int *q) { *p = p < q; }", "pointers into 'p' and 'q'"},
        {"void k(int *p, int *q) { *(*p ? p : q) = 1; }", "a choice between pointers"},
        {"void k(int *p, int *q) { int *r = p; if (*p) r = q + 1; *r = 1; }", "points into both"},
        {"void k(int **p) { p[0] = p[1]; }", "stored in memory"},
        {"void k(long *p) { *p = (long)p; }", "converted to a number"},
        {"void k(int *p) { goto in; while (*p) { in: --*p; } }", "a goto into"},
        {"void k(int n) { switch (n) { case 0: do { case 1: n--; } while (n); } }", "a case label"},
        {"void k(int *p, int A[][*p]) {}", "an extent of 'A'"},
        {"void k(int n, int m, int A[][n / m]) {}", "a row length of 'A'"},
        {"void k(unsigned n, int A[][n + 1]) {}", "a row length of 'A'"},
        {"void k(int *p) { __builtin_free(p); }", "a free of 'p'"},
        {"void k(int *p) { __builtin_memset(p, 0, 3); }", "whole elements"},
        {"void k(float *p) { __builtin_memset(p, 1, 4); }", "a memset with this value"},
        {"int *get(void); void k(void) { *get() = 1; }", "a pointer returned by 'get'"},
        {"void _Exit(int); void k(void) { _Exit(1); }", "a call of '_Exit'"},
        {"int omp_get_thread_num(void); int k(void) { return omp_get_thread_num(); }", "omp_get"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        CRefusal refusal;
        if (try_lowering(*state, cases[k][0], &refusal))
            fail_msg("not refused: %s", cases[k][0]);
        assert_contains(refusal.construct, cases[k][1]);
        assert_int_equal(refusal.location.line, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(counts_loops),
        FIXTURE_TEST(writes_statements_plainly),
        FIXTURE_TEST(keeps_a_counter_only_if_it_is_read),
        FIXTURE_TEST(shares_callees_and_inlines_them),
        FIXTURE_TEST(makes_machines_only_for_backward_gotos),
        FIXTURE_TEST(says_why_it_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
