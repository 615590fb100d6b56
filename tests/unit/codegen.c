/* The shape of generated code. More of what it computes is tested in test_codegen.py. */
#include "codegen/codegen.h"
#include "base/random.h"
#include "graph/rewrite.h"
#include "inliner/inline.h"
#include "runtime/run.h"
#include "runtime/trials.h"
#include "tests/support/fixture.h"
#include "tests/support/program_generator.h"
#include "tests/support/scratch_folder.h"

#include <stdlib.h>

static const char *generate(Fixture *fixture, const Graph *graph)
{
    GeneratedCode code = {0};
    CodegenOptions options = {.target = target_generic()};
    if (!codegen_generate(fixture->arena, graph, &options, &code, &fixture->diagnostics))
        return diagnostics_render(&fixture->diagnostics);
    return code.source;
}

/* A kernel with this body, and the usual parameters. */
static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_body(fixture,
                        "n: size, m: size, keys: i32[n], "
                        "x: f64[n], y: f64[m], A: f64[n, m]",
                        body);
}

static const char *emit(Fixture *fixture, const char *body)
{
    return generate(fixture, kernel(fixture, body));
}

static void assert_lacks(const char *text, const char *part)
{
    if (strstr(text, part))
        fail_msg("found \"%s\" in:\n%s", part, text);
}

static void small_work_starts_no_threads(void **state)
{
    assert_lacks(emit(*state, "map i in 0:min(n, 8) { x[i] = 1 }"), "omp parallel");
    assert_lacks(emit(*state, "var t: f64[8]\n x[0] = t[keys[0]]"), "omp parallel");
    const char *code = emit(*state, "map i in 0:n { x[i] = 1 }");
    assert_contains(code, "* n >= WEIR_PARALLEL_WORK) {\n        #pragma omp parallel for simd");
    assert_contains(code, "} else {\n        #pragma omp simd");
    assert_lacks(code, "weir_");
}

static void sharing_follows_the_work(void **state)
{
    assert_contains(emit(*state, "map i in 0:n, j in 0:min(i, m) { A[i, j] = 1 }"), "(dynamic");
    assert_contains(emit(*state, "map i in 0:n { while x[i] > 1 { x[i] = x[i] / 2 } }"),
                    "(dynamic");
    assert_contains(emit(*state, "map i in 0:n { for j in 0:keys[i] { x[i] += 1 } }"), "(dynamic");
    assert_lacks(emit(*state, "map i in 0:n, j in 0:m { A[i, j] = 1 }"), "collapse");
    assert_contains(emit(*state, "map a in 0:n:32, b in 0:m:512 {\n"
                                 "  map i in a:min(a + 32, n), j in b:min(b + 512, m) {\n"
                                 "    A[i, j] = 1 } }"),
                    "collapse(2) schedule(static)");
}

static void a_schedule_is_honoured(void **state)
{
    const char *nest = "outer: map i in 0:n { inner: map j in 0:m { A[i, j] = 1 } }";
    Graph *graph = kernel(*state, nest);
    fixture_node(graph, "inner")->schedule = (Schedule){.threading = THREADS_PARALLEL,
                                                        .sharing = SHARING_DYNAMIC,
                                                        .chunk = 4,
                                                        .thread_count = 3,
                                                        .is_vector = true,
                                                        .vector_width = 8};
    assert_contains(generate(*state, graph),
                    "parallel num_threads(3) firstprivate(n, m, A)\n"
                    "    for (int64_t i = 0; i < n; i++) {\n"
                    "        /* inner */\n"
                    "        #pragma omp for simd schedule(dynamic, 4) simdlen(8)\n"
                    "        for (int64_t j");

    graph = kernel(*state, nest);
    fixture_node(graph, "outer")->schedule.threading = THREADS_SERIAL;
    assert_contains(generate(*state, graph), "schedule(static)\n            for (int64_t j");
    fixture_node(graph, "inner")->schedule.threading = THREADS_SERIAL;
    assert_lacks(generate(*state, graph), "omp parallel");
}

static int count_of(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)) != NULL; text++)
        count++;
    return count;
}

static void threads_start_once_for_a_run_of_loops(void **state)
{
    static const struct {
        const char *body;
        int starts, nowaits, barriers;
    } cases[] = {
        {"for t in 0:m { x[i] = A[i, t]\n A[i, t] = x[n - 1 - i] }", 1, 0, 0},
        {"for t in 0:m { x[i] = 1\n y[j] = t }", 1, 1, 0},
        {"x[i] = 1\n y[j] = x[0]", 1, 1, 0},
        {"x[i] = 1\n A[i, j] = x[i]", 2, 0, 0},
        {"for t in 0:m { y[t] = x[0]\n x[i] = y[t] }", 1, 0, 1},
        {"for t in 0:m { var c = y[t] * 2\n x[i] *= c\n if c > 1 { break } }", 1, 1, 1},
        {"x[i] = 1\n map i in 4 * (n // 4):n { x[i] = 2 }", 2, 0, 0},
        /* Control may not leave a region. */
        {"for t in 0:m { x[i] = 1\n if y[t] > 1 { return }\n A[i, j] = t }", 2, 0, 0},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        const char *code = emit(*state, cases[k].body);
        if (count_of(code, "omp parallel") != cases[k].starts ||
            count_of(code, "nowait") != cases[k].nowaits ||
            count_of(code, "omp barrier") != cases[k].barriers)
            fail_msg("case %d gave\n%s", k, code);
        assert_contains(code, ">= WEIR_PARALLEL_WORK");
    }
    assert_contains(emit(*state, "for t in 0:m { if y[t] > 1 { x[i] = t } }"), "omp parallel for");
    assert_contains(emit(*state, "for t in 0:n { map i in 0:min(n, keys[t]) { x[i] = t } }"),
                    "omp parallel for");
}

static void clang_is_given_what_it_can_vectorize(void **state)
{
    assert_contains(emit(*state, "map i in 0:n { keys[i] = i32(m) }"), "firstprivate(n, m, keys)");
    Graph *graph = kernel(*state, "l: map i in 0:n { x[i] = A[i, 0] }");
    fixture_node(graph, "l")->schedule = (Schedule){.is_vector = true, .vector_width = 4};
    assert_lacks(generate(*state, graph), "min_vector_width");
    fixture_node(graph, "l")->schedule.vector_width = 8;
    assert_contains(generate(*state, graph), "min_vector_width(512)");
}

static void updates_get_the_cheapest_protection(void **state)
{
    const char *code = emit(*state, "map i in 0:n, j in 0:m { x[i] += A[i, j] }");
    assert_contains(code, "if (m > 0) {\n        double x_running = x[i];");
    assert_lacks(code, "atomic");
    assert_lacks(code, "reduction");

    code = emit(*state, "map i in 0:n { y[0] += x[i]\n y[1] max= x[i] }");
    assert_contains(code, "reduction(+ : y_partial)");
    assert_contains(code, "reduction(max : y_partial_2)");
    assert_lacks(code, "atomic");

    code = emit(*state, "map i in 0:n, j in 0:m { y[j] += A[i, j] }");
    assert_contains(code, "y[k_2] += y_copy[k_2];");
    assert_lacks(code, "atomic");

    code = emit(*state, "map i in 0:n { y[keys[i] % 4] += y[4] }");
    assert_contains(code, "#pragma omp atomic");
    assert_lacks(code, "y_copy");
}

static void an_element_that_is_also_read_stays_in_memory(void **state)
{
    assert_lacks(emit(*state, "for i in 0:n { x[0] += x[i] }"), "x_running");
    assert_lacks(emit(*state, "for i in 0:n { x[0] += 1\n x[i] += 2 }"), "x_running");
    assert_lacks(emit(*state, "for i in 0:n { if x[i] > 0 { y[0] += 1 } }"), "y_running");
}

static const char *emit_vector(Fixture *fixture, const char *body)
{
    Graph *graph = kernel(fixture, body);
    fixture_node(graph, "lanes")->schedule =
        (Schedule){.is_vector = true, .threading = THREADS_SERIAL};
    return generate(fixture, graph);
}

static void lanes_never_meet(void **state)
{
    assert_contains(emit_vector(*state, "lanes: map i in 0:n { y[0] += x[i] }"),
                    "omp simd reduction(+ : y_partial)");
    assert_lacks(emit_vector(*state, "lanes: map i in 0:n { y[keys[i]] += x[i] }"), "simd");
    assert_lacks(emit_vector(*state, "lanes: map i in 0:n { y[i // 2] += x[i] }"), "simd");
    assert_contains(emit_vector(*state, "lanes: map i in 0:n { var t: f64[2]\n x[i] = t[1] }"),
                    "/* lanes */\n    for");
}

static void an_ordered_reduction_keeps_its_order(void **state)
{
    Graph *graph = kernel(*state, "total: map i in 0:n { y[0] += x[i] }");
    fixture_node(graph, "total")->kind = NODE_LIBRARY;
    assert_lacks(generate(*state, graph), "#pragma omp");
    fixture_node(graph, "total")->is_unordered = true;
    assert_contains(generate(*state, graph), "parallel for simd schedule(static) reduction(+");

    graph = kernel(*state, "columns: map i in 0:n, j in 0:m { y[j] += A[i, j] }");
    fixture_node(graph, "columns")->kind = NODE_LIBRARY;
    assert_contains(generate(*state, graph), "simd schedule(static)\n            for (int64_t j");
}

static void arrays_are_placed_by_size(void **state)
{
    const char *tile = "map a in 0:n:8 { var t: f64[min(a + 8, n) - a, 2]\n x[a] = t[0, 1] }";
    Graph *graph = kernel(*state, tile);
    assert_contains(generate(*state, graph), "_Alignas(64) double t[16];");
    fixture_variable(graph, "t")->storage = STORAGE_HEAP;
    fixture_variable(graph, "t")->alignment = 4096;
    assert_contains(generate(*state, graph), "workspace + weir_thread() * t_bytes");
    assert_contains(generate(*state, graph), "WEIR_ALIGNMENT 4096");
    assert_lacks(emit(*state, "var t: f64[1500000]\n x[0] = t[keys[0]]"), "_Alignas");
}

static void arrays_that_never_live_together_share_memory(void **state)
{
    const char *code = emit(*state, "var a = x + 1\n var b = a + 1\n var c = b + 1\n x = c");
    assert_contains(code, "double *a = (double *)workspace;");
    assert_contains(code, "double *b = (double *)(workspace + b_offset);");
    assert_contains(code, "double *c = (double *)workspace;");
}

static void full_tiles_have_constant_trip_counts(void **state)
{
    const char *code = emit(*state, "for a in 0:n:4 { for b in 0:m:8 {\n"
                                    "  for i in a:min(a + 4, n) { for j in b:min(b + 8, m) {\n"
                                    "    A[i, j] = 1 } } } }");
    assert_contains(code, "if (a + 4 <= n && b + 8 <= m) {");
    assert_contains(code, "j < b + 8;");
}

static void a_repeated_indirect_index_is_read_once(void **state)
{
    assert_contains(emit(*state, "for i in 0:n { x[i] = y[keys[i]] * y[keys[i] + 1] }"),
                    "y[keys_at] * y[keys_at + 1]");
    assert_lacks(emit(*state, "for i in 0:n { x[i] = y[keys[i]]\n keys[i] = 0\n"
                              "  x[i] += y[keys[i]] }"),
                 "keys_at");
}

static void a_name_that_c_cannot_have_is_refused(void **state)
{
    assert_contains(generate(*state, fixture_kernel(*state, "kernel double(x: f64[1]) { x = 1 }")),
                    "cannot be called 'double'");
    assert_contains(
        generate(*state, fixture_kernel(*state, "kernel fabs(x: f64[1]) { x = abs(x) }")),
        "kernel 'fabs' has the name of a C function that it calls");
}

static void shuffle_schedules(Graph *graph, Random *random)
{
    for_each_node (node, graph->body) {
        if (node->kind == NODE_MAP)
            node->schedule = (Schedule){
                .threading = random_between(random, THREADS_AUTOMATIC, THREADS_SERIAL),
                .sharing = random_between(random, SHARING_AUTOMATIC, SHARING_DYNAMIC),
                .collapse = random_between(random, 0, node->ranges.count),
                .chunk = random_between(random, 0, 1),
                .thread_count = 3 * random_between(random, 0, 1),
                .is_vector = random_between(random, 0, 1),
            };
        for (int i = 0; node->body && i < node->body->transients.count; i++)
            if (node->body->transients.items[i]->rank > 0 && random_between(random, 0, 1))
                node->body->transients.items[i]->storage = STORAGE_HEAP;
    }
}

static bool call_program(const void *program, Arguments *arguments, Diagnostics *diagnostics)
{
    return program_call(program, arguments, diagnostics);
}

static void check_random_schedule(Arena *arena, uint64_t seed)
{
    Diagnostics diagnostics = {.arena = arena};
    Graph *graph = graph_clone(arena, program_generate(arena, seed));
    inline_everything(graph);
    shuffle_schedules(graph, &(Random){seed});
    const char *callbacks = scratch_write(arena, "callbacks.c", program_callbacks_source());
    StringList inputs = {&callbacks, 1, 1};
    Trials trials = {
        .original = graph, .transformed = graph, .step_budget = 5000, .call = call_program};
    trials.program = program_build(arena, graph, target_generic(), inputs, &diagnostics);
    trials.original_externals = externals_load(arena, inputs, 0, &diagnostics);
    trials.transformed_externals = trials.original_externals;
    VerifyReport result;
    if (diagnostics.error_count > 0 || !trials_run(arena, &trials, &result, &diagnostics))
        fail_msg("seed %d: %s", (int)seed, diagnostics_render(&diagnostics));
}

/* WEIR_SEED and WEIR_SEEDS set the first seed and how many there are, for a longer search. */
static void no_schedule_changes_a_result(void **state)
{
    const Fixture *fixture = *state;
    const char *first = getenv("WEIR_SEED"), *count = getenv("WEIR_SEEDS");
    uint64_t seed = first ? strtoull(first, NULL, 10) : 1;
    for (uint64_t left = count ? strtoull(count, NULL, 10) : 3; left > 0; left--) {
        Arena *arena = arena_create(fixture->arena);
        check_random_schedule(arena, seed++);
        arena_destroy(arena);
    }
}

static void an_array_that_a_function_sees_is_not_padded(void **state)
{
    static const char form[] =
        "extern pure look(x: f64[]) -> f64\n"
        "kernel k(n: size, y: f64[1]) { var T: f64[2, min(n, 4)]; T[1, :] = 1; y[0] = %s }";
    Fixture *fixture = *state;
    Graph *graph = fixture_kernel(fixture, arena_format(fixture->arena, form, "T[1, 0]"));
    assert_contains(generate(fixture, graph), "T[i * 4 + j]");
    graph = fixture_kernel(fixture, arena_format(fixture->arena, form, "look(&T[0, 0])"));
    assert_contains(generate(fixture, graph), "T[i * weir_min(4, n) + j]");
}

static void a_callback_in_a_declaration_runs_in_its_own_mode(void **state)
{
    Graph *graph = fixture_kernel(*state, "extern draw() -> f64\n"
                                          "kernel k(x: f64[1]) { var a = draw(); x[0] = a * a }");
    graph->flushes_denormals = true;
    const char *source = generate(*state, graph);
    assert_contains(source, "weir_flush(own_mode);\n    double draw_result =");
    assert_contains(source, "{draw})();\n    own_mode = weir_flush(~0U);");
}

static void updates_of_one_iteration_are_regrouped_only_if_iterations_meet(void **state)
{
    static const struct {
        const char *body, *present, *absent;
    } cases[] = {
        {"var s = 1.0\nmap i in 0:n { s += x[i]; s += 0.3 }\ny[0] = s", "reduction(+", "atomic"},
        {"map i in 0:n { for j in 0:m { y[j] += A[i, j] } }", "y_copy", "reduction"},
        {"map i in 0:n { for j in 0:2 { y[keys[i]] += x[i] } }", "y_copy", "reduction"},
        {"map i in 0:n { for j in 0:m { if A[i, j] > 0 { y[0] += 1 } } }", "reduction(+", "atomic"},
        /* These are apart, as in a map that a step made, and the second cannot be proved so. */
        {"var s = 1.0\nmap i in 0:n { if i == 3 { s += x[i]; s += 0.3 } }\ny[0] = s",
         "omp parallel", "s_partial"},
        {"map i in 0:n { y[i * i] += x[i]; y[i * i] += 0.3 }", "y[i * i] += 0.3", "#pragma omp"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        const char *source = emit(*state, cases[k].body);
        assert_contains(source, cases[k].present);
        assert_lacks(source, cases[k].absent);
    }
    Graph *graph = kernel(*state, cases[COUNT_OF(cases) - 1].body);
    graph->may_reassociate = true;
    assert_contains(generate(*state, graph), "y_copy");

    graph = kernel(*state, cases[COUNT_OF(cases) - 2].body);
    for_each_node (node, graph->body)
        node->is_disjoint = node->schedule.is_vector = node->kind == NODE_MAP;
    assert_lacks(generate(*state, graph), "reduction");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(small_work_starts_no_threads),
        FIXTURE_TEST(sharing_follows_the_work),
        FIXTURE_TEST(a_schedule_is_honoured),
        FIXTURE_TEST(threads_start_once_for_a_run_of_loops),
        FIXTURE_TEST(clang_is_given_what_it_can_vectorize),
        FIXTURE_TEST(updates_get_the_cheapest_protection),
        FIXTURE_TEST(an_element_that_is_also_read_stays_in_memory),
        FIXTURE_TEST(lanes_never_meet),
        FIXTURE_TEST(an_ordered_reduction_keeps_its_order),
        FIXTURE_TEST(arrays_are_placed_by_size),
        FIXTURE_TEST(arrays_that_never_live_together_share_memory),
        FIXTURE_TEST(full_tiles_have_constant_trip_counts),
        FIXTURE_TEST(a_repeated_indirect_index_is_read_once),
        FIXTURE_TEST(a_name_that_c_cannot_have_is_refused),
        FIXTURE_TEST(no_schedule_changes_a_result),
        FIXTURE_TEST(an_array_that_a_function_sees_is_not_padded),
        FIXTURE_TEST(a_callback_in_a_declaration_runs_in_its_own_mode),
        FIXTURE_TEST(updates_of_one_iteration_are_regrouped_only_if_iterations_meet),
    };
    return cmocka_run_group_tests(tests, scratch_set_up, scratch_tear_down);
}
