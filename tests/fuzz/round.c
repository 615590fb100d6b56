/* One round: a program, a few steps that apply, and every check of the result. */
#include "frontend/kernel.h"
#include "graph/validate.h"
#include "runtime/run.h"
#include "runtime/trials.h"
#include "serialize/xml.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/program_generator.h"
#include "tests/support/same_results.h"

#include <stdio.h>

enum { ATTEMPT_LIMIT = 60, APPLIED_LIMIT = 7, GROWTH_LIMIT = 400 };

typedef struct {
    Arena *arena;
    Random random;
    Journal *journal;
    const Graph *original;
    Optimizer optimizer;
    bool may_round;
    StringList lines; /* that applied */
    const char *text; /* the graph as saved after those, or NULL */
} Round;

static bool fail(Round *round, const char *fault)
{
    snprintf(round->journal->fault, JOURNAL_SIZE, "%s", fault);
    return false;
}

static const char *saved(Arena *arena, const Graph *graph)
{
    Text text = {.arena = arena};
    xml_write(graph, &text);
    return text_string(&text);
}

static void record_script(Round *round, int count, const char *pending)
{
    Text script = {.arena = round->arena};
    for (int k = 0; k < count; k++)
        text_format(&script, "%s\n", round->lines.items[k]);
    snprintf(round->journal->script, JOURNAL_SIZE, "%s%s", text_string(&script), pending);
}

static bool run_line(Optimizer *optimizer, const char *line)
{
    Arena *arena = optimizer->graph->arena;
    Script script = {0};
    return script_parse(arena, "random.script", line, &script, optimizer->diagnostics) &&
           script_run(optimizer, script);
}

static bool attempt(Round *round, int kind, const char *line)
{
    Graph *graph = round->optimizer.graph;
    const char *before = round->text ? round->text : saved(round->arena, graph);
    int count = round->optimizer.applied.count;
    record_script(round, round->lines.count, line);
    run_line(&round->optimizer, line);
    bool has_applied = round->optimizer.applied.count > count;
    Diagnostics diagnostics = {.arena = round->arena};
    if (has_applied && !graph_validate(graph, &diagnostics))
        return fail(round, diagnostics_render(&diagnostics));
    round->text = saved(round->arena, graph);
    bool has_changed = strcmp(before, round->text) != 0;
    if (has_changed && !has_applied)
        return fail(round, "a refusal changed the graph");
    if (has_applied)
        vector_push(round->arena, &round->lines, line);
    round->journal->tally.steps[kind].yes += has_changed;
    round->journal->tally.steps[kind].no += !has_applied;
    return true;
}

static int kind_named(const char *name)
{
    for (int kind = 0; kind < transform_count(); kind++)
        if (strcmp(transform_at(kind)->name, name) == 0)
            return kind;
    return -1;
}

/* Most rounds start as scripts do, since most steps have more to work on afterwards. */
static bool prepare(Round *round)
{
    static const struct {
        const char *name, *line;
        int percent;
    } openings[] = {
        {"reassociate", "reassociate", 60}, {"inline", "inline all", 50},
        {"simplify", "simplify", 50},       {"parallelize", "parallelize all", 35},
        {"structure", "structure all", 15}, {"collapse", "collapse all", 10},
        {"factor", "factor all", 15},
    };
    for (int k = round->may_round ? 0 : 1; k < COUNT_OF(openings); k++) {
        int kind = kind_named(openings[k].name);
        if (random_between(&round->random, 0, 99) < openings[k].percent && kind >= 0 &&
            !attempt(round, kind, openings[k].line))
            return false;
    }
    return true;
}

static bool transform_randomly(Round *round, const Transform *focus)
{
    Graph *graph = round->optimizer.graph;
    int favourite =
        focus ? kind_named(focus->name) : random_between(&round->random, 0, transform_count() - 1);
    int limit = round->lines.count + random_between(&round->random, 1, APPLIED_LIMIT);
    for (int k = 0; k < ATTEMPT_LIMIT && round->lines.count < limit; k++) {
        int kind = k % 2 ? random_between(&round->random, 0, transform_count() - 1) : favourite;
        if (transform_at(kind)->adds_call ||
            (!round->may_round &&
             (kind == kind_named("reassociate") || kind == kind_named("flush_denormals"))))
            continue;
        const char *line = random_command(round->arena, &round->random, graph, transform_at(kind));
        if (line && !attempt(round, kind, line))
            return false;
        if (graph_census(round->arena, graph).nodes > GROWTH_LIMIT)
            break;
    }
    record_script(round, round->lines.count, "");
    return true;
}

/* Runs -O2, or -O3, for a random machine. Its script must lead to the same graph on another. */
static bool optimize(Round *round)
{
    static const char *const machines[] = {"sse,l1=4K,l2=16K", "avx2", "avx512,threads=2"};
    const char *machine = machines[random_between(&round->random, 0, COUNT_OF(machines) - 1)];
    int level = round->may_round ? random_between(&round->random, 2, 3) : 2;
    Optimizer replay = round->optimizer, *optimizer = &round->optimizer;
    replay.graph = graph_clone(round->arena, round->original);
    target_parse(round->arena, machine, &optimizer->target);
    optimizer->explains = random_between(&round->random, 0, 3) == 0;
    record_script(round, 0, arena_format(round->arena, "# -O%d --target %s", level, machine));
    pipeline_run(optimizer, level);
    round->lines = optimizer->applied;
    record_script(round, round->lines.count, "");
    for_each (line, round->lines)
        if (!run_line(&replay, *line))
            return fail(round, arena_format(round->arena, "'%s' does not replay", *line));
    return strcmp(saved(round->arena, optimizer->graph), saved(round->arena, replay.graph)) == 0 ||
           fail(round, "its script leads to another graph");
}

static bool call_program(const void *program, Arguments *arguments, Diagnostics *diagnostics)
{
    return program_call(program, arguments, diagnostics);
}

static void compare_compiled(Arena *arena, const Graph *original, const Graph *graph,
                             Diagnostics *diagnostics)
{
    StringList inputs = {0};
    Trials trials = {
        .original = original, .transformed = graph, .step_budget = 5000, .call = call_program};
    trials.program = program_build(arena, graph, target_detect(), inputs, diagnostics);
    trials.original_externals = trials.transformed_externals =
        externals_load(arena, inputs, 0, diagnostics);
    if (diagnostics->error_count == 0)
        trials_run(arena, &trials, &(VerifyReport){0}, diagnostics);
}

/* What is wrong with the graph after a save and a load, or NULL. */
static const char *find_fault(Round *round, const Graph *graph, bool compiles)
{
    Arena *arena = round->arena;
    Diagnostics diagnostics = {.arena = arena};
    Text contents = {.arena = arena};
    xml_write(graph, &contents);
    const Graph *loaded = xml_read(arena, "random.xml", &contents, NULL, &diagnostics);
    if (!loaded)
        return diagnostics_render(&diagnostics);
    if (strcmp(text_string(&contents), saved(arena, loaded)) != 0)
        return "loading and saving it changes its bytes";
    const char *difference = results_difference(arena, round->original, loaded);
    if (difference)
        return difference;
    if (analysis_validate(analysis_create(arena), loaded, BOUNDS_OF_SAVED_GRAPH, &diagnostics) &&
        compiles)
        compare_compiled(arena, round->original, loaded, &diagnostics);
    return diagnostics.error_count ? diagnostics_render(&diagnostics) : NULL;
}

/* Replays the script to cut it at the first line after which something is wrong. */
static bool blame(Round *round, const char *fault, bool compiles)
{
    Optimizer replay = round->optimizer;
    replay.graph = graph_clone(round->arena, round->original);
    replay.applied = (StringList){0};
    for (int count = 0; count < round->lines.count; count++) {
        const char *earlier = find_fault(round, replay.graph, compiles);
        if (earlier) {
            record_script(round, count, "");
            return fail(round, earlier);
        }
        run_line(&replay, round->lines.items[count]);
    }
    return fail(round, fault);
}

static bool generate(Round *round, uint64_t seed)
{
    Diagnostics *diagnostics = round->optimizer.diagnostics;
    Nests nests = seed % 2 ? nests_generate(round->arena, &round->random) : (Nests){0};
    round->may_round = nests.is_smooth;
    round->original = nests.text
                          ? kernel_read(round->arena, "random.weir", nests.text, NULL, diagnostics)
                          : program_generate(round->arena, seed);
    snprintf(round->journal->program, JOURNAL_SIZE, "%s",
             nests.text ? nests.text : saved(round->arena, round->original));
    if (!round->original)
        return fail(round, diagnostics_render(diagnostics));
    round->optimizer.graph = graph_clone(round->arena, round->original);
    return true;
}

/* Draws changed copies of the example until one is valid and sound. */
static bool generate_mutant(Round *round, const Transform *transform)
{
    enum { DRAW_LIMIT = 30 };
    Arena *arena = round->arena;
    if (transform->example_kernel[0] == '<' || transform->adds_call)
        return false;
    const Graph *example = kernel_read(arena, "example.weir", transform->example_kernel, NULL,
                                       round->optimizer.diagnostics);
    for (int draw = 0; example && draw < DRAW_LIMIT; draw++) {
        Diagnostics ignored = {.arena = arena};
        const char *text = kernel_mutate(arena, &round->random, transform->example_kernel);
        snprintf(round->journal->program, JOURNAL_SIZE, "%s", text);
        const Graph *graph = kernel_read(arena, "random.weir", text, NULL, &ignored);
        if (graph && graph_validate(graph, &ignored) && mutant_is_sound(arena, graph, example)) {
            round->original = graph;
            round->optimizer.graph = graph_clone(arena, graph);
            return true;
        }
    }
    return false;
}

/* The example's own script, of which the last line may give way to a random one. */
static bool follow_example(Round *round, const Transform *transform)
{
    for (const char *rest = transform->example_script; *rest;) {
        const char *line = arena_substring(round->arena, rest, strcspn(rest, "\n"));
        rest += strlen(line) + (rest[strlen(line)] != '\0');
        int kind = kind_named(arena_substring(round->arena, line, strcspn(line, " ")));
        if (!*rest && random_between(&round->random, 0, 1))
            line = random_command(round->arena, &round->random, round->optimizer.graph, transform);
        if (line && kind >= 0 && !attempt(round, kind, line))
            return false;
    }
    return transform_randomly(round, transform);
}

bool round_run(uint64_t seed, const Transform *focus, bool optimizes, bool compiles,
               Journal *journal)
{
    Arena *arena = arena_create(NULL);
    Diagnostics diagnostics = {.arena = arena};
    Round round = {.arena = arena,
                   .random = {seed},
                   .journal = journal,
                   .optimizer = {.target = target_generic(), .diagnostics = &diagnostics}};
    const Transform *model =
        focus ? focus : transform_at((int)(seed / 4 % (uint64_t)transform_count()));
    bool is_mutant = seed_is_mutant(seed) && generate_mutant(&round, model);
    bool is_right = (is_mutant || generate(&round, seed)) &&
                    (optimizes   ? optimize(&round)
                     : is_mutant ? follow_example(&round, model)
                                 : prepare(&round) && transform_randomly(&round, focus));
    const char *fault = is_right ? find_fault(&round, round.optimizer.graph, compiles) : NULL;
    if (fault)
        is_right = blame(&round, fault, compiles);
    arena_destroy(arena);
    return is_right;
}
