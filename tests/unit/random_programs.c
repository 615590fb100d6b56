/* Random programs through every stage that must keep their meaning.

   WEIR_SEED and WEIR_SEEDS set the first seed and how many there are, for a longer search. */
#include "analysis/analysis.h"
#include "base/file.h"
#include "graph/rewrite.h"
#include "graph/validate.h"
#include "inliner/inline.h"
#include "runtime/interpret.h"
#include "runtime/run.h"
#include "runtime/trials.h"
#include "serialize/xml.h"
#include "tests/support/program_generator.h"
#include "tests/support/same_results.h"
#include "tests/support/scratch_folder.h"

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>

/* Says what is wrong with a graph, or returns NULL. */
typedef const char *Property(Arena *arena, const Graph *graph);

static uint64_t setting(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : fallback;
}

static Text saved(Arena *arena, const Graph *graph)
{
    Text text = {.arena = arena};
    xml_write(graph, &text);
    return text;
}

static void check_seeds(Property *property, uint64_t usual_count)
{
    uint64_t first = setting("WEIR_SEED", 1), count = setting("WEIR_SEEDS", usual_count);
    int failures = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        Arena *arena = arena_create(NULL);
        const Graph *graph = program_generate(arena, seed);
        const char *fault = property(arena, graph);
        if (fault) {
            Text program = saved(arena, graph);
            fprintf(stderr, "seed %llu: %s\n%s", (unsigned long long)seed, fault,
                    failures++ ? "" : text_string(&program));
        }
        arena_destroy(arena);
    }
    assert_int_equal(failures, 0);
}

static const char *runs_cleanly(Arena *arena, const Graph *graph)
{
    static const char *const sizes[][3] = {
        {"0", "0", "0"}, {"1", "1", "1"}, {"4", "0", "2"}, {"0", "3", "1"}, {"5", "4", "3"}};
    Diagnostics diagnostics = {.arena = arena};
    bool is_clean = graph_validate(graph, &diagnostics);
    InterpretOptions options = {.externals = externals_pretend(arena)};
    for (int k = 0; is_clean && k < COUNT_OF(sizes); k++) {
        Given given[] = {
            {"n", sizes[k][0], NULL}, {"m", sizes[k][1], NULL}, {"k", sizes[k][2], NULL}};
        Arguments *arguments =
            arguments_create(arena, graph, (GivenList){given, 3, 3}, k, &diagnostics);
        is_clean =
            arguments && interpret(graph, arguments, &options, NULL, &diagnostics) == OUTCOME_DONE;
    }
    return is_clean ? NULL : diagnostics_render(&diagnostics);
}

static const char *passes_analysis(Arena *arena, const Graph *graph)
{
    Diagnostics diagnostics = {.arena = arena};
    bool is_valid =
        analysis_validate(analysis_create(arena), graph, BOUNDS_OF_SOURCE, &diagnostics);
    return is_valid ? NULL : diagnostics_render(&diagnostics);
}

static const char *survives_saving(Arena *arena, const Graph *graph)
{
    Diagnostics diagnostics = {.arena = arena};
    Text first = saved(arena, graph);
    const Graph *loaded = xml_read(arena, "sample.xml", &first, NULL, &diagnostics);
    if (!loaded)
        return diagnostics_render(&diagnostics);
    Text second = saved(arena, loaded);
    if (strcmp(text_string(&first), text_string(&second)) != 0)
        return arena_format(arena, "saving it again gives\n%s", text_string(&second));
    return results_difference(arena, graph, loaded);
}

static const char *survives_inlining(Arena *arena, const Graph *graph)
{
    if (graph_census(arena, graph).nested == 0)
        return NULL;
    Graph *flat = graph_clone(arena, graph);
    inline_everything(flat);
    if (graph_census(arena, flat).nested > 0)
        return "a nested graph is left";
    return results_difference(arena, graph, flat);
}

static bool call_program(const void *program, Arguments *arguments, Diagnostics *diagnostics)
{
    return program_call(program, arguments, diagnostics);
}

static const char *survives_compiling(Arena *arena, const Graph *graph)
{
    Diagnostics diagnostics = {.arena = arena};
    const char *callbacks = scratch_write(arena, "callbacks.c", program_callbacks_source());
    StringList inputs = {&callbacks, 1, 1};
    Trials trials = {
        .original = graph, .transformed = graph, .step_budget = 5000, .call = call_program};
    trials.program = program_build(arena, graph, target_detect(), inputs, &diagnostics);
    trials.original_externals = externals_load(arena, inputs, 0, &diagnostics);
    trials.transformed_externals = trials.original_externals;
    VerifyReport result;
    if (diagnostics.error_count > 0 || !trials_run(arena, &trials, &result, &diagnostics))
        return diagnostics_render(&diagnostics);
    return result.first_fault;
}

static void programs_are_valid_and_never_fault(void **state)
{
    (void)state;
    check_seeds(runs_cleanly, 300);
}

static void analysis_finds_no_false_fault(void **state)
{
    (void)state;
    check_seeds(passes_analysis, 20);
}

static void saving_and_loading_changes_nothing(void **state)
{
    (void)state;
    check_seeds(survives_saving, 50);
}

static void inlining_keeps_results(void **state)
{
    (void)state;
    check_seeds(survives_inlining, 100);
}

static void compiled_code_agrees_with_the_interpreter(void **state)
{
    (void)state;
    check_seeds(survives_compiling, 4);
}

static void programs_use_the_whole_graph(void **state)
{
    (void)state;
    unsigned kinds = 0, jumps = 0;
    int machines = 0, callbacks = 0;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        Arena *arena = arena_create(NULL);
        const Graph *graph = program_generate(arena, seed);
        callbacks += region_effects(arena, graph->body).callback != NULL;
        for_each_node (node, graph->body) {
            kinds |= 1U << node->kind;
            jumps |= node->kind == NODE_JUMP ? 1U << node->jump : 0;
            machines += node->body && node->body->is_machine;
        }
        arena_destroy(arena);
    }
    assert_int_equal(kinds, (2U << NODE_NESTED) - 1);
    assert_int_equal(jumps, (2U << JUMP_RETURN) - 1);
    assert_true(machines > 0 && callbacks > 0);
}

int main(int count, char **words)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_are_valid_and_never_fault),
        cmocka_unit_test(programs_use_the_whole_graph),
        cmocka_unit_test(analysis_finds_no_false_fault),
        cmocka_unit_test(saving_and_loading_changes_nothing),
        cmocka_unit_test(inlining_keeps_results),
        cmocka_unit_test(compiled_code_agrees_with_the_interpreter),
    };
    if (count > 1)
        cmocka_set_test_filter(words[1]);
    return cmocka_run_group_tests(tests, scratch_set_up, scratch_tear_down);
}
