/* The graphs that the kernel language builds, and its messages. What the graphs compute is checked
   by tests/kernels/language_*. */
#include "base/file.h"
#include "base/random.h"
#include "frontend/kernel.h"
#include "graph/print.h"
#include "graph/validate.h"
#include "tests/support/fixture.h"

#include <glob.h>
#include <stdlib.h>

static Graph *build(Fixture *fixture, const char *body)
{
    return fixture_body(fixture,
                        "n: size, m: size, x: f64[n], y: f64[n], f: f32[n],"
                        " w: f64[m], z: f64[n + m - 1], A: f64[n, n], b: u8[n],"
                        " u: u32[n], v: i32[n]",
                        body);
}

static const char *ranges_of(Fixture *fixture, const char *statement)
{
    Graph *graph = build(fixture, arena_format(fixture->arena, "it: %s", statement));
    return ranges_text(fixture->arena, NULL, fixture_node(graph, "it")->ranges);
}

static int temporaries_of(Fixture *fixture, const char *statement)
{
    return (int)graph_census(fixture->arena, build(fixture, statement)).transients;
}

static const char *type_of(Fixture *fixture, const char *value)
{
    Graph *graph = build(fixture, arena_format(fixture->arena, "var t[i in 0:n] = %s", value));
    return type_name(fixture_variable(graph, "t")->type);
}

static const char *refusal(Fixture *fixture, const char *file, const char *text, const char *entry)
{
    Diagnostics diagnostics = {.arena = fixture->arena};
    if (kernel_read(fixture->arena, file, text, entry, &diagnostics))
        fail_msg("%s was accepted", file);
    return diagnostics_render(&diagnostics);
}

static void explains_each_mistake(void **state)
{
    Fixture *fixture = *state;
    glob_t found;
    assert_int_equal(glob("tests/errors/*.weir", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        const char *text = file_read_source(fixture->arena, path, &fixture->diagnostics);
        const char *message = refusal(fixture, path_name(path), text, NULL);
        const char *golden =
            arena_format(fixture->arena, "%.*s.txt", (int)(path_extension(path) - path), path);
        if (getenv("UPDATE_GOLDEN"))
            files_write(&(OutputFile){golden, message, strlen(message)}, 1, &fixture->diagnostics);
        const char *expected = file_read_source(fixture->arena, golden, &fixture->diagnostics);
        assert_non_null(expected);
        assert_string_equal(message, expected);
    }
    globfree(&found);
}

static void infers_plain_ranges(void **state)
{
    assert_string_equal(ranges_of(*state, "y[i] = sum(p, w[p] * z[i + p])"), "i in 0:n");
    assert_string_equal(ranges_of(*state, "y[i] = x[i - 1] + x[i + 2]"), "i in 1:n - 2");
    assert_string_equal(ranges_of(*state, "y[i] = x[max(i - 1, 0)] + x[(i + 1) % n]"), "i in 0:n");
    assert_string_equal(ranges_of(*state, "y[i] = sum(p in 0:i, x[p])"), "i in 0:n");
    assert_string_equal(ranges_of(*state, "A[j, i] += x[i]"), "j in 0:n, i in 0:n");
    assert_string_equal(ranges_of(*state, "A[r, :r] = 0"), "r in 0:n, i in 0:r");
}

static int nonzero_between(Random *random, int low, int high)
{
    int value = random_between(random, low, high - 1);
    return value >= 0 ? value + 1 : value;
}

/* Against a search of all candidates. */
static void infers_the_largest_range(void **state)
{
    Fixture *fixture = *state;
    Random random = {1};
    for (int trial = 0; trial < 300; trial++) {
        int scale = nonzero_between(&random, -3, 3), offset = nonzero_between(&random, -9, 9);
        int tap = nonzero_between(&random, -2, 2), divisor = nonzero_between(&random, 0, 3);
        int length = nonzero_between(&random, 0, 20), taps = nonzero_between(&random, 0, 3);
        Graph *graph = fixture_kernel(
            fixture, arena_format(fixture->arena,
                                  "kernel k(x: f64[%d], w: f64[%d], y: f64[99]) {"
                                  " y[i + 40] = sum(p, w[p] * x[(%d * i + %d * p + %d) // %d]) }",
                                  length, taps, scale, tap, offset, divisor));
        Range range = fixture_node(graph, "y")->ranges.items[0];
        int64_t begin, end;
        assert_true(index_is_constant(range.begin, &begin));
        assert_true(index_is_constant(range.end, &end));
        for (int i = -40; i < 59; i++) {
            bool is_inside = true;
            for (int p = 0; p < taps; p++) {
                int dividend = scale * i + tap * p + offset;
                is_inside &= dividend >= 0 && dividend / divisor < length;
            }
            assert_int_equal(begin <= i && i < end, is_inside);
        }
    }
}

static void uses_a_temporary_only_for_overlap(void **state)
{
    static const char *const in_place[] = {
        "x = 2 * x + y",
        "x = x / sum(x)",
        "x[1:] = x[1:] / x[0]",
        "A[i, j] = A[i, j] / sum(p, A[i, p])",
        "for r in 0:n, s in 0:n { A[r, :] -= A[s, :] }",
        "for p in 0:n { A[p + 1:, p + 1:] -= A[p, p] }",
        "x[v[i]] += y[i]",
        "x[0] += x[i]",
    };
    static const char *const overlapping[] = {
        "x[i] = x[i - 1]",        "x = x / x[0]",           "A[i, j] = A[j, i]",
        "x[i] = x[v[i]]",         "x[v[i]] += x[v[i]]",     "x[i] = sum(j, A[i, j] * x[j])",
        "x[i // 2] += x[i // 2]", "x[i] += A[i, j] * x[j]",
    };
    for (int i = 0; i < COUNT_OF(in_place); i++)
        assert_int_equal(temporaries_of(*state, in_place[i]), 0);
    for (int i = 0; i < COUNT_OF(overlapping); i++)
        assert_int_equal(temporaries_of(*state, overlapping[i]), 1);
}

static void infers_types(void **state)
{
    static const char *const cases[][2] = {
        {"0.5 * f[i] + i", "f32"},
        {"f[i] * (1.0 / n)", "f32"},
        {"f[i] * sqrt(2.0)", "f32"},
        {"f[i] * (1 / 3)", "f32"},
        {"f[i] * (i / n)", "f64"},
        {"f[i] + x[i]", "f64"},
        {"b[i] + b[i]", "i32"},
        {"min(b[i], 7)", "u8"},
        {"u[i] * 3", "u32"},
        {"u[i] + v[i]", "i64"},
        {"u[i] + -1", "i64"},
        {"v[i] + 5000000000", "i64"},
        {"v[i] / 2", "f64"},
        {"x[i] > 0", "bool"},
        {"f[i] * complex(0, 1)", "c64"},
        {"abs(complex(f[i], x[i]))", "f64"},
        {"sum(v)", "i64"},
        {"sum(f)", "f32"},
        {"2 ** n", "i64"},
        {"2 ** -n", "f64"},
        {"[3, 1u8]", "u8"},
        {"[300, 1u8]", "i64"},
        {"[-1, 2u32]", "i64"},
        {"[0.5, 2, 1f32]", "f32"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(type_of(*state, cases[i][0]), cases[i][1]);
}

static void gives_labels_to_what_was_written(void **state)
{
    Graph *graph = build(*state, "var t: f64[n]\n"
                                 "t = x\n"
                                 "x = t\n"
                                 "x: y = 1\n"
                                 "for s in 0:m { w[1:] = w[:m - 1] }\n"
                                 "norm: var total = sqrt(sum(x))\n"
                                 "for s in 0:n { var own = 1.0; f[s] = own }");
    assert_int_equal(fixture_node(graph, "t.zero")->location.line, 2);
    assert_int_equal(fixture_node(graph, "t")->location.line, 3);
    assert_int_equal(fixture_node(graph, "x_2")->location.line, 4);
    assert_int_equal(fixture_node(graph, "x")->location.line, 5);
    assert_int_equal(fixture_node(graph, "w")->kind, NODE_MAP);
    assert_int_equal(fixture_node(graph, "w.copy")->kind, NODE_MAP);
    assert_int_equal(fixture_node(graph, "w_2")->kind, NODE_LOOP);
    assert_int_equal(fixture_node(graph, "norm")->kind, NODE_MAP);
    assert_int_equal(fixture_node(graph, "f")->kind, NODE_LOOP);
}

static void builds_a_callee_once_for_each_overlap(void **state)
{
    Graph *graph = fixture_kernel(*state, "kernel copy(a: f64[4], b: f64[4]) { b = a }\n"
                                          "kernel k(x: f64[8], y: f64[4]) {\n"
                                          "  copy(x[:4], y)\n"
                                          "  halves: copy(x[:4], x[4:])\n"
                                          "  shifted: copy(x[:4], x[1:5])\n"
                                          "}");
    const Graph *apart = fixture_node(graph, "copy")->callee;
    assert_ptr_equal(fixture_node(graph, "halves")->callee, apart);
    assert_int_equal(graph_census(graph->arena, apart).transients, 0);
    assert_int_equal(graph_census(graph->arena, fixture_node(graph, "shifted")->callee).transients,
                     1);
}

static void sorts_parameters_into_symbols_and_values(void **state)
{
    Graph *graph = fixture_kernel(*state, "pure extern first(f64[]) -> f64\n"
                                          "extern fill(out: i64[1])\n"
                                          "kernel k(x: f64[n], n: size, a: i32, b: i32, c: u8,) {\n"
                                          "  b += 1; x[0] = first(x[1:]); var d = 0; fill(&d)\n"
                                          "}");
    assert_true(fixture_variable(graph, "n")->is_size);
    assert_int_equal(fixture_variable(graph, "a")->kind, VARIABLE_SYMBOL);
    assert_int_equal(fixture_variable(graph, "b")->kind, VARIABLE_VALUE);
    assert_int_equal(fixture_variable(graph, "c")->kind, VARIABLE_VALUE);
    assert_int_equal(fixture_variable(graph, "d")->kind, VARIABLE_TRANSIENT);
}

static void picks_the_entry(void **state)
{
    Fixture *fixture = *state;
    const char *text = "\xef\xbb\xbfkernel first()\r\n{\r\n\tlast()\r\n}\r\nkernel last() {}";
    assert_string_equal(fixture_kernel(fixture, text)->name, "last");
    assert_string_equal(
        kernel_read(fixture->arena, "a", text, "first", &fixture->diagnostics)->name, "first");
    assert_contains(refusal(fixture, "a", text, "firts"), "did you mean 'first'?");
}

/* The text is `before`, then `each` with the numbers i and i + 1 for `count` values, then `after`.
 */
static void assert_limited(Fixture *fixture, const char *before, const char *each, int count,
                           const char *after, const char *reason)
{
    Text text = {.arena = fixture->arena};
    text_append(&text, before);
    for (int i = 0; i < count; i++)
        for (const char *c = each; *c; c++)
            if (*c == '$' || *c == '@')
                text_format(&text, "%d", i + (*c == '@'));
            else
                text_append_bytes(&text, c, 1);
    text_append(&text, after);
    assert_contains(refusal(fixture, "large.weir", text_string(&text), NULL), reason);
}

static void refuses_what_is_past_a_limit(void **state)
{
    assert_limited(*state, "def f0(v) = v\n", "def f@(v) = f$(v) + f$(v)\n", 40,
                   "kernel k(a: f64) { a = f40(a) }", "grows too large");
    assert_limited(*state, "def f0(v) = v\n", "def f@(v) = f$(v) ** 2\n", 40,
                   "kernel k(a: f64) { a = f40(a) }", "grows too large");
    assert_limited(*state, "", "const c$ = c@\n", 3000, "kernel k() {}", "nested more than 2000");
    assert_limited(*state, "kernel k() {", "if true {", 200, "", "nested more than 100");
    assert_limited(*state, "kernel k() { if true {}", " else if true {}", 200, "}",
                   "nested more than 100");
    assert_limited(*state, "kernel k0() {}", "kernel k@() { k$() }", 200, "",
                   "nested more than 100");
    assert_limited(*state, "kernel k(x: f64[1]) { x[", "i$ + ", 20, "0] = 0 }", "cannot infer");
    assert_limited(*state, "kernel k() { for ", "i$ in 0:1, ", 20, "{} }", "at most 16 ranges");
    assert_limited(*state, "kernel k(x: f64[1]) { x = max(", "sum(x), ", 1001, ") }",
                   "at most 1000 reductions");
}

/* Damaged programs are refused with a message, or give graphs that can be validated. */
static void survives_damaged_programs(void **state)
{
    Fixture *fixture = *state;
    Random random = {2};
    glob_t found;
    assert_int_equal(glob("tests/kernels/language_*.weir", 0, NULL, &found), 0);
    for (size_t trial = 0; trial < 60 * found.gl_pathc; trial++) {
        static const char replacements[] = " ijnx01:,-*";
        Arena *arena = arena_create(fixture->arena);
        Diagnostics diagnostics = {.arena = arena};
        char *text = arena_string(
            arena, file_read_source(arena, found.gl_pathv[trial % found.gl_pathc], &diagnostics));
        text[random_between(&random, 0, (int)strlen(text) - 1)] =
            replacements[random_between(&random, 0, COUNT_OF(replacements) - 2)];
        Graph *graph = kernel_read(arena, "damaged.weir", text, NULL, &diagnostics);
        if (graph && !graph_validate(graph, &diagnostics))
            fail_msg("%s\n%s", text, diagnostics_render(&diagnostics));
        assert_int_equal(diagnostics.error_count, graph ? 0 : 1);
        arena_destroy(arena);
    }
    globfree(&found);
}

static void one_element_is_contiguous(void **state)
{
    Fixture *fixture = *state;
    static const char *const format = "extern show(f64[])\n"
                                      "kernel pass(m: size, o: f64[m]) { show(o) }\n"
                                      "kernel k(A: f64[3, 3]) { pass(%s) }";
    fixture_kernel(fixture, arena_format(fixture->arena, format, "1, A[1, 1]"));
    fixture_kernel(fixture, arena_format(fixture->arena, format, "1, A[1:2, 1]"));
    Diagnostics faults = {.arena = fixture->arena};
    Graph *column =
        kernel_read(fixture->arena, "k.weir", arena_format(fixture->arena, format, "2, A[1:3, 1]"),
                    NULL, &faults);
    assert_false(column && graph_validate(column, &faults));
    assert_contains(diagnostics_render(&faults), "contiguous");
}

static void an_address_anywhere_needs_contiguous_elements(void **state)
{
    Fixture *fixture = *state;
    static const char *const uses[] = {"if peek(o) > 0 { o[0] = 1 }",
                                       "while peek(o) > 0 { o[0] = 0 }",
                                       "for i in 0:peek(o) { o[0] = 1 }", "o[peek(o)] = 1"};
    for (int k = 0; k < COUNT_OF(uses); k++) {
        const char *source = arena_format(fixture->arena,
                                          "extern pure peek(f64[]) -> i64\n"
                                          "kernel pass(o: f64[3]) { %s }\n"
                                          "kernel k(A: f64[3, 3]) { pass(A[:, 1]) }",
                                          uses[k]);
        Diagnostics faults = {.arena = fixture->arena};
        Graph *column = kernel_read(fixture->arena, "k.weir", source, NULL, &faults);
        assert_false(column && graph_validate(column, &faults));
        assert_contains(diagnostics_render(&faults), "contiguous");
    }
}

static void passes_a_scalar_by_reference_anywhere(void **state)
{
    fixture_kernel(*state, "extern next(i64[]) -> i64\n"
                           "kernel k(x: f64[4]) {\n"
                           "  var a = 0; x[next(a)] = 1\n"
                           "  var b = 0; for i in 0:next(b) { x[0] += 1 }\n"
                           "}");
}

static void solves_for_a_face(void **state)
{
    Fixture *fixture = *state;
    static const char *const format =
        "kernel k(n: size, u: f64[2, n, n]) { for j in 1:n {\n"
        "  def at = %s; u[0, i, at] = solve(u[0, i, at] == u[0, i, at - 1]) } }";
    Graph *face = fixture_kernel(fixture, arena_format(fixture->arena, format, "n - 1"));
    assert_contains(fixture_saved(fixture, face), "u[0, i, n - 1] = u[0, i, n - 2]");
    assert_contains(refusal(fixture, "k.weir", arena_format(fixture->arena, format, "j"), NULL),
                    "implicit scheme");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(explains_each_mistake),
        FIXTURE_TEST(infers_plain_ranges),
        FIXTURE_TEST(infers_the_largest_range),
        FIXTURE_TEST(uses_a_temporary_only_for_overlap),
        FIXTURE_TEST(infers_types),
        FIXTURE_TEST(gives_labels_to_what_was_written),
        FIXTURE_TEST(builds_a_callee_once_for_each_overlap),
        FIXTURE_TEST(sorts_parameters_into_symbols_and_values),
        FIXTURE_TEST(one_element_is_contiguous),
        FIXTURE_TEST(an_address_anywhere_needs_contiguous_elements),
        FIXTURE_TEST(passes_a_scalar_by_reference_anywhere),
        FIXTURE_TEST(solves_for_a_face),
        FIXTURE_TEST(picks_the_entry),
        FIXTURE_TEST(refuses_what_is_past_a_limit),
        FIXTURE_TEST(survives_damaged_programs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
