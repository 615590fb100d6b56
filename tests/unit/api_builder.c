/* Building graphs one part at a time, through weir.h. */
#include "tests/support/embedding.h"
#include "tests/support/scratch_folder.h"

#define ADD(part, name, text) weir_builder_add(builder, WEIR_PART_##part, name, text)

/* Its next call is line 5. */
static WeirBuilder *start(WeirSession *session)
{
    WeirBuilder *builder = NULL;
    assert_succeeds(session, weir_builder_create(session, "k", &builder));
    ADD(PARAMETER, "n", "size");
    ADD(PARAMETER, "x", "f64[n]");
    ADD(PARAMETER, "y", "f64[n]");
    return builder;
}

static WeirGraph *finish(WeirSession *session, WeirBuilder *builder)
{
    WeirGraph *graph = NULL;
    assert_succeeds(session, weir_builder_finish(builder, &graph));
    return graph;
}

static void assert_refused(WeirSession *session, WeirBuilder *builder, int line, const char *reason)
{
    WeirGraph *graph = NULL;
    assert_int_equal(weir_builder_finish(builder, &graph), WEIR_REFUSED);
    assert_null(graph);
    const WeirDiagnostic *diagnostic = weir_next_diagnostic(session);
    assert_contains(diagnostic->text, reason);
    assert_string_equal(diagnostic->file, "<builder k>");
    assert_int_equal(diagnostic->line, line);
    weir_messages(session);
}

static const char *emitted(WeirSession *session, const WeirGraph *graph)
{
    WeirBytes source, header;
    assert_succeeds(session, weir_emit(graph, &source, &header));
    return source.bytes;
}

static void means_what_the_language_does(void **state)
{
    WeirBuilder *builder = start(*state);
    ADD(CONSTANT, "R", "2");
    ADD(PARAMETER, "w", "f64[R]");
    ADD(FUNCTION, "j0", "(f64) -> f64 pure");
    ADD(FUNCTION, "trace", "(i64)");
    ADD(TRANSIENT, "t", "f64[n]");
    ADD(LOOP, "time", "s in 0:10:R");
    ADD(MAP, "cells", "i in 0:n");
    ADD(IF, NULL, "x[i] < 0");
    ADD(STATEMENT, NULL, "continue");
    ADD(ELSE, NULL, NULL);
    ADD(STATEMENT, "gather", "t[i % 2] max= j0(x[i]) * w[1]");
    weir_builder_end(builder);
    weir_builder_end(builder);
    ADD(WHILE, NULL, "t[0] > 1");
    ADD(STATEMENT, NULL, "t[0] /= 2");
    ADD(IF, NULL, "s > 4");
    ADD(STATEMENT, NULL, "break");
    weir_builder_end(builder);
    weir_builder_end(builder);
    ADD(STATEMENT, NULL, "trace(s)");
    weir_builder_end(builder);
    ADD(STATEMENT, NULL, "y += t");
    WeirGraph *written = embedding_load(
        *state, "k.weir",
        "const R = 2; extern pure j0(f64) -> f64; extern trace(i64)\n"
        "kernel k(n: size, x: f64[n], y: f64[n], w: f64[R]) {\n"
        "  var t: f64[n]\n"
        "  time: for s in 0:10:R {\n"
        "    cells: map i in 0:n {\n"
        "      if x[i] < 0 { continue } else { gather: t[i % 2] max= j0(x[i]) * w[1] }\n"
        "    }\n"
        "    while t[0] > 1 { t[0] /= 2; if s > 4 { break } }\n"
        "    trace(s)\n"
        "  }\n"
        "  y += t\n"
        "}\n");
    assert_string_equal(emitted(*state, finish(*state, builder)), emitted(*state, written));
    assert_string_equal(emitted(*state, finish(*state, builder)), emitted(*state, written));
}

static void refuses_each_wrong_part(void **state)
{
    static const struct {
        WeirPart part;
        const char *name, *text, *reason;
    } cases[] = {
        {WEIR_PART_STATEMENT, NULL, "y[0] = 1; y[1] = 2", "one line"},
        {WEIR_PART_STATEMENT, NULL, "y[0] = 1\n- x[0]", "one line"},
        {WEIR_PART_MAP, NULL, "i in 0:n { y[i] = 1 } #", "one line"},
        {WEIR_PART_STATEMENT, NULL, "y[0] = 1 y[1] = 2", "expected nothing more"},
        {WEIR_PART_STATEMENT, NULL, "y[0] = 1 +", "expected"},
        {WEIR_PART_STATEMENT, NULL, "", "expected a statement"},
        {WEIR_PART_STATEMENT, NULL, NULL, "needs text"},
        {WEIR_PART_STATEMENT, NULL, "def f = 1", "an assignment, a call or a jump"},
        {WEIR_PART_STATEMENT, "y[0] = 1; a", "y[1] = 2", "cannot be a name"},
        {WEIR_PART_STATEMENT, NULL, "break", "not inside a loop"},
        {WEIR_PART_MAP, NULL, "i, 0:n", "index and its range"},
        {WEIR_PART_MAP, NULL, "", "expected"},
        {WEIR_PART_MAP, NULL, "(i) = 1", "expected"},
        {WEIR_PART_PARAMETER, "a", "f64, b: f64", "expected nothing more"},
        {WEIR_PART_PARAMETER, NULL, "f64", "needs a name"},
        {WEIR_PART_PARAMETER, "a", "double", "unknown type"},
        {WEIR_PART_PARAMETER, "x", "f64[n]", "'x'"},
        {WEIR_PART_TRANSIENT, "if", "f64", "cannot be a name"},
        {WEIR_PART_FUNCTION, "f", "f64", "expected"},
        {WEIR_PART_FUNCTION, "pure", "f(f64) -> f64", "expected"},
        {WEIR_PART_ELSE, NULL, NULL, "first side of an 'if'"},
        {WEIR_PART_LOOP, NULL, "i in 0:n", "never ended"},
        {WEIR_PART_STATEMENT, NULL, "y[0] = z[0]", "'z'"},
        {WEIR_PART_STATEMENT, NULL, "y[n] = 0", "'y'"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        WeirBuilder *builder = start(*state);
        weir_builder_add(builder, cases[k].part, cases[k].name, cases[k].text);
        assert_refused(*state, builder, 5, cases[k].reason);
    }
}

static void refuses_wrong_structure(void **state)
{
    WeirBuilder *builder = start(*state);
    assert_int_equal(weir_builder_end(builder), WEIR_REFUSED);
    assert_int_equal(ADD(STATEMENT, NULL, "y = x"), WEIR_REFUSED);
    assert_refused(*state, builder, 5, "no open block");

    builder = start(*state);
    ADD(MAP, NULL, "i in 1:n");
    ADD(STATEMENT, NULL, "y[i] = y[i - 1]");
    weir_builder_end(builder);
    assert_refused(*state, builder, 6, "race");
    builder = start(*state);
    ADD(MAP, "cells", "i in 1:");
    ADD(STATEMENT, NULL, "y[i] = (1");
    assert_contains(weir_messages(*state), "\n    y[i] = (1\n");

    builder = start(*state);
    ADD(MAP, NULL, "i in 0:n");
    ADD(STATEMENT, NULL, "break");
    assert_refused(*state, builder, 6, "cannot leave a map");

    builder = start(*state);
    for (int depth = 0; depth < 2 * NESTING_LIMIT; depth++)
        ADD(IF, NULL, "n > 0");
    assert_refused(*state, builder, 4 + NESTING_LIMIT, "nested more than");

    builder = start(*state);
    assert_int_equal(weir_builder_add(builder, (WeirPart)-1, "a", "b"), WEIR_USAGE);
    assert_int_equal(weir_builder_create(*state, "a b", &builder), WEIR_REFUSED);
}

static WeirGraph *shift(WeirSession *session)
{
    return embedding_load(session, "shift.weir",
                          "kernel shift(m: size, by: f64, from: f64[m], to: f64[m]) {\n"
                          "  to = from + by\n"
                          "}");
}

static void nests_other_graphs(void **state)
{
    WeirGraph *callee = shift(*state);
    WeirBuilder *builder = start(*state);
    ADD(TRANSIENT, "t", "f64[n]");
    weir_builder_call(builder, "first", callee, "n, 1, x, t");
    embedding_compile(*state, callee, 3); /* later steps do not reach the copy */
    weir_builder_call(builder, NULL, callee, "n, 10, t[::-1], y");
    weir_builder_call(builder, NULL,
                      embedding_load(*state, "k.weir", "kernel k(m: size, v: f64[m]) { v *= 2 }"),
                      "max(n - 1, 0), y[1:n]");
    WeirGraph *graph = finish(*state, builder);

    const WeirSummary *summary;
    WeirBytes saved;
    assert_succeeds(*state, weir_summarize(graph, &summary));
    assert_int_equal(summary->nested, 3);
    assert_succeeds(*state, weir_render(graph, WEIR_FORMAT_XML, NULL, &saved));
    for (int level = 0; level <= 3; level += 3) {
        double x[] = {1, 2, 3}, y[3];
        assert_calls(embedding_compile(*state, embedding_load(*state, "k.xml", saved.bytes), level),
                     ARGUMENTS(LEFT_OUT, ARRAY(x, F64, 3), ARRAY(y, F64, 3)));
        assert_memory_equal(y, ((double[]){14, 26, 24}), sizeof y);
    }
}

static void refuses_calls_that_break_a_promise(void **state)
{
    static const char *const cases[][2] = {
        {"n, 1, y[::-1], y", "may not overlap 'from'"},
        {"n - 1, 1, x[1:n], y[1:n]", "may be negative"},
        {"n, 1, x", "4 arguments"},
        {"n, 1, x, y) = f(1", "only the arguments"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        WeirBuilder *builder = start(*state);
        weir_builder_call(builder, NULL, shift(*state), cases[k][0]);
        assert_refused(*state, builder, 5, cases[k][1]);
    }

    WeirBuilder *builder = start(*state);
    ADD(MAP, NULL, "i in 0:n");
    weir_builder_call(builder, NULL,
                      embedding_load(*state, "say.weir", "extern f(); kernel say() { f() }"), NULL);
    weir_builder_end(builder);
    assert_refused(*state, builder, 6, "makes callbacks");

    builder = start(*state);
    weir_builder_call(builder, NULL, embedding_load(*state, "f.c", "void f(int n) {}"), "1");
    assert_refused(*state, builder, 5, "read from C");

    WeirSession *other = weir_session_create();
    assert_int_equal(weir_builder_call(start(*state), NULL, shift(other), "n, 1, x, y"),
                     WEIR_USAGE);
    assert_contains(weir_messages(*state), "two sessions");
    weir_session_destroy(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SESSION_TEST(means_what_the_language_does),
        SESSION_TEST(refuses_each_wrong_part),
        SESSION_TEST(refuses_wrong_structure),
        SESSION_TEST(nests_other_graphs),
        SESSION_TEST(refuses_calls_that_break_a_promise),
    };
    return cmocka_run_group_tests(tests, scratch_set_up, scratch_tear_down);
}
