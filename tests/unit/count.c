/* Counts without running, against those that the interpreter makes as it runs.

   WEIR_SEED and WEIR_SEEDS set the first seed and how many there are, for a longer search. */
#include "analysis/count.h"
#include "base/file.h"
#include "base/random.h"
#include "frontend/kernel.h"
#include "runtime/interpret.h"
#include "runtime/profile.h"
#include "tests/support/fixture.h"
#include "tests/support/program_generator.h"
#include "tests/support/same_results.h"
#include "transforms/script.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

enum { SUBJECT_LIMIT = 3, STEP_BUDGET = 400000 };

typedef struct {
    const char *name;
    int runs, compared, exact, wrong;
} Score;

static void judge(Score *score, const Meter *meter, const char *what, Figure figure, int64_t truth)
{
    double real = (double)truth;
    bool holds = figure.certainty == CERTAINTY_EXACT      ? figure.value == real
                 : figure.certainty == CERTAINTY_AT_MOST  ? figure.value >= real
                 : figure.certainty == CERTAINTY_AT_LEAST ? figure.value <= real
                                                          : false;
    score->compared++;
    score->exact += figure.certainty == CERTAINTY_EXACT;
    score->wrong += !holds;
    if (!holds)
        fprintf(stderr, "%s, %s: %s is %.0f, not %s %.0f\n", score->name,
                meter->subject ? meter->subject->label : "all", what, real,
                certainty_name(figure.certainty), figure.value);
}

/* Sizes at which the graph faults or takes long are passed over. */
static void compare(Arena *arena, const Graph *graph, GivenList given, const Node *subject,
                    Score *score)
{
    Diagnostics diagnostics = {.arena = arena};
    Meter meter = {.subject = subject};
    InterpretOptions options = {STEP_BUDGET, externals_pretend(arena), .meter = &meter};
    Arguments *arguments = arguments_create(arena, graph, given, 1, &diagnostics);
    if (!arguments || interpret(graph, arguments, &options, NULL, &diagnostics) != OUTCOME_DONE)
        return;
    /* In turn with the sizes alone, and with the data too. */
    Accountant *accountant =
        score->runs++ % 3 ? accountant_create(arena, graph, profile_sizes(arena, graph, arguments))
                          : profile_accountant(arena, graph, arguments);
    Counts counts = subject ? count_node(accountant, subject) : count_graph(accountant);
    judge(score, &meter, "flops", counts.flops, meter.flops);
    judge(score, &meter, "integer operations", counts.integer_operations, meter.integer_operations);
    judge(score, &meter, "loaded", counts.loaded, meter.loaded);
    judge(score, &meter, "stored", counts.stored, meter.stored);
    judge(score, &meter, "distinct", counts.distinct, meter.distinct);
    judge(score, &meter, "executions", counts.executions, meter.executions);
}

static GivenList sizes_from(Arena *arena, const Graph *graph, int first)
{
    GivenList given = {0};
    for_each (parameter, graph->parameters)
        if ((*parameter)->kind == VARIABLE_SYMBOL)
            vector_push(arena, &given,
                        (Given){(*parameter)->name,
                                .text = arena_format(arena, "%d", first + 3 * (given.count % 3))});
    return given;
}

/* The whole graph, and some of its statements. */
static void compare_at(Arena *parent, const Graph *graph, int size, Score *score)
{
    Arena *arena = arena_create(parent);
    GivenList given = sizes_from(arena, graph, size);
    compare(arena, graph, given, NULL, score);
    NodeList nodes = region_nodes(arena, graph->body);
    for (int k = 0; k < SUBJECT_LIMIT && k < nodes.count; k++) {
        const Node *node = nodes.items[(size + k * nodes.count / SUBJECT_LIMIT) % nodes.count];
        if (node->label && node->kind != NODE_STATE)
            compare(arena, graph, given, node, score);
    }
    arena_destroy(arena);
}

static void optimize(Graph *graph, int level)
{
    Diagnostics diagnostics = {.arena = graph->arena};
    Optimizer optimizer = {graph, target_generic(), .diagnostics = &diagnostics};
    assert_true(pipeline_run(&optimizer, level));
}

static void expect_mostly_exact(const Score *score, int percent)
{
    assert_int_equal(score->wrong, 0);
    assert_true(score->compared > 0);
    assert_in_range(100 * score->exact / score->compared, percent, 100);
}

static void agrees_on_the_test_kernels(void **state)
{
    Fixture *fixture = *state;
    Score score = {0};
    glob_t paths;
    assert_int_equal(glob("tests/kernels/*.weir", 0, NULL, &paths), 0);
    for (size_t k = 0; k < paths.gl_pathc; k++) {
        Arena *arena = arena_create(fixture->arena);
        const char *path = paths.gl_pathv[k];
        const char *text = file_read_source(arena, path, &fixture->diagnostics);
        Graph *graph = kernel_read(arena, path, text, NULL, &fixture->diagnostics);
        assert_non_null(graph);
        score.name = path;
        compare_at(arena, graph, 11, &score);
        optimize(graph, 2 + (int)(k % 2));
        score.name = arena_format(arena, "%s optimized", path);
        compare_at(arena, graph, 13, &score);
        arena_destroy(arena);
    }
    globfree(&paths);
    expect_mostly_exact(&score, 80);
}

static uint64_t setting(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : fallback;
}

static void agrees_on_random_programs(void **state)
{
    Score score = {0};
    uint64_t first = setting("WEIR_SEED", 1), count = setting("WEIR_SEEDS", 60);
    for (uint64_t seed = first; seed < first + count; seed++) {
        Arena *arena = arena_create(((Fixture *)*state)->arena);
        Graph *graph = program_generate(arena, seed);
        score.name = arena_format(arena, "seed %llu", (unsigned long long)seed);
        compare_at(arena, graph, (int)(seed % 3), &score);
        compare_at(arena, graph, 7, &score);
        optimize(graph, 2 + (int)(seed % 2));
        score.name = arena_format(arena, "%s optimized", score.name);
        compare_at(arena, graph, 6, &score);
        arena_destroy(arena);
    }
    expect_mostly_exact(&score, 50);
}

/* ---- Nests whose bounds change their case many times, over ranges long enough to extrapolate */

static const char *random_affine(Arena *arena, Random *random, int depth)
{
    Text text = {.arena = arena};
    text_format(&text, "%d + %d * n", random_between(random, -4, 9), random_between(random, 0, 1));
    for (int k = 0; k < depth; k++)
        if (random_between(random, 0, 1))
            text_format(&text, " + %d * i%d", random_between(random, -1, 2), k);
    return text_string(&text);
}

static const char *random_bound(Arena *arena, Random *random, int depth)
{
    const char *one = random_affine(arena, random, depth);
    const char *other = random_affine(arena, random, depth);
    int divisor = random_between(random, 2, 5);
    switch (random_between(random, 0, 6)) {
    case 0:
        return arena_format(arena, "min(%s, %s)", one, other);
    case 1:
        return arena_format(arena, "max(%s, %s)", one, other);
    case 2:
        return arena_format(arena, "(%s) // %d", one, divisor);
    case 3:
        return arena_format(arena, "%s + (%s) %% %d", one, other, divisor);
    default:
        return one;
    }
}

static const char *random_nest(Arena *arena, Random *random)
{
    static const char *const relations[] = {"<", "<=", ">", ">=", "==", "!="};
    static const int steps[] = {1, 1, 1, 2, 3, 8, -1, -4};
    Text text = {.arena = arena};
    text_append(&text, "kernel k(n: size, x: f64[2000]) {\nfor i0 in 0:n {\n");
    int depth = random_between(random, 2, 4), braces = 2;
    for (int k = 1; k < depth; k++, braces++) {
        const char *low = random_between(random, 0, 1) ? "0" : random_bound(arena, random, k);
        const char *high = random_bound(arena, random, k);
        int step = steps[random_between(random, 0, COUNT_OF(steps) - 1)];
        text_format(&text, "for i%d in %s:%s:%d {\n", k, step > 0 ? low : high,
                    step > 0 ? high : low, step);
        if (random_between(random, 0, 3) == 0) {
            const char *left = random_bound(arena, random, k + 1);
            const char *relation = relations[random_between(random, 0, 5)];
            text_format(&text, "if %s %s %s {\n", left, relation, random_affine(arena, random, k));
            braces++;
        }
        text_format(&text, "x[1000 + i%d] += 1.0\n", k);
    }
    while (braces--)
        text_append(&text, "}\n");
    return text_string(&text);
}

static void agrees_on_random_nests(void **state)
{
    Fixture *fixture = *state;
    Score score = {0};
    uint64_t first = setting("WEIR_SEED", 1), count = 3 * setting("WEIR_SEEDS", 60);
    for (uint64_t seed = first; seed < first + count; seed++) {
        score.name = random_nest(fixture->arena, &(Random){seed});
        const Graph *graph = fixture_kernel(fixture, score.name);
        Arena *arena = arena_create(fixture->arena);
        compare(arena, graph, sizes_from(arena, graph, 12 + (int)(seed % 20)), NULL, &score);
        arena_destroy(arena);
    }
    expect_mostly_exact(&score, 95);
}

/* ---- Large sizes, and what data decides */

static Accountant *accountant_at(Fixture *fixture, const Graph *graph, int64_t n)
{
    SymbolValueList sizes = {0};
    vector_push(fixture->arena, &sizes, (SymbolValue){fixture_variable(graph, "n"), n});
    return accountant_create(fixture->arena, graph, sizes);
}

static void expect(Figure figure, Certainty certainty, int64_t value)
{
    assert_string_equal(certainty_name(figure.certainty), certainty_name(certainty));
    assert_int_equal((int64_t)figure.value, value);
}

static void sums_a_large_tetrahedron_in_tiles(void **state)
{
    Graph *graph = fixture_kernel(*state, "kernel k(n: size, A: f64[n, n], B: f64[n, n]) {\n"
                                          "  rows: map i in 0:n, j in 0:i {\n"
                                          "    for k in 0:j { A[i, j] -= B[i, k] * B[k, j] }\n"
                                          "  }\n}");
    const int64_t n = 100003, points = n * (n - 1) * (n - 2) / 6;
    Counts counts = count_graph(accountant_at(*state, graph, n));
    expect(counts.flops, CERTAINTY_EXACT, 2 * points);
    expect(counts.stored, CERTAINTY_EXACT, 8 * points);
    expect(counts.distinct, CERTAINTY_EXACT, (n - 1) * (n - 2) / 2 * 4 * 8);
    fixture_apply(*state, graph, "tile rows sizes=32,48");
    expect(count_graph(accountant_at(*state, graph, n)).flops, CERTAINTY_EXACT, 2 * points);
}

static void estimates_past_its_limit(void **state)
{
    Graph *graph =
        fixture_kernel(*state, "kernel k(n: size, x: f64[1]) {\n"
                               "  for i in 0:n { for j in 0:i * i % 7 { x[0] += 1.0 } }\n"
                               "}");
    Figure flops = count_graph(accountant_at(*state, graph, 700000000)).flops;
    assert_int_equal(flops.certainty, CERTAINTY_ESTIMATE);
    assert_in_range((int64_t)flops.value, 1380000000, 1420000000);
}

static void bounds_what_data_decides(void **state)
{
    Graph *graph =
        fixture_kernel(*state, "kernel k(n: size, p: i64[n + 1], x: f64[n], y: f64[n]) {\n"
                               "  clip: map i in 0:n { if x[i] > 1.0 { y[i] = 2.0 * x[i] } }\n"
                               "  rows: map i in 0:n { for j in p[i]:p[i + 1] { y[i] += x[j] } }\n"
                               "  taps: map i in 0:n { for j in p[i]:p[i] + 4 { y[i] += x[j] } }\n"
                               "  while x[0] > 1.0 { halve: map i in 0:n { x[i] = x[i] / 2.0 } }\n"
                               "}");
    Accountant *accountant = accountant_at(*state, graph, 100);
    const Node *taps = fixture_node(graph, "taps"), *halve = fixture_node(graph, "halve");
    expect(count_node(accountant, fixture_node(graph, "clip")).flops, CERTAINTY_AT_MOST, 200);
    expect(count_node(accountant, fixture_node(graph, "rows")).loaded, CERTAINTY_AT_LEAST, 1600);
    expect(count_node(accountant, taps).flops, CERTAINTY_EXACT, 400);
    expect(count_node(accountant, taps).distinct, CERTAINTY_AT_MOST, 3200);
    expect(count_node(accountant, halve).flops, CERTAINTY_AT_LEAST, 0);
    expect(count_execution(accountant, halve).flops, CERTAINTY_EXACT, 100);
    Variable *y = fixture_variable(graph, "y");
    expect(count_volume(accountant, taps, y, true), CERTAINTY_EXACT, 3200);
    expect(count_volume(accountant, taps, y, false), CERTAINTY_EXACT, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(agrees_on_the_test_kernels), FIXTURE_TEST(agrees_on_random_programs),
        FIXTURE_TEST(agrees_on_random_nests),     FIXTURE_TEST(sums_a_large_tetrahedron_in_tiles),
        FIXTURE_TEST(estimates_past_its_limit),   FIXTURE_TEST(bounds_what_data_decides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
