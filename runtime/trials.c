/* Running two graphs side by side at many sizes. */
#include "runtime/trials.h"

#include "base/headroom.h"
#include "runtime/compare.h"
#include "runtime/interpret.h"
#include "runtime/sizes.h"

#include <math.h>

/* As multiples of the step budget. */
#define SMALL_TRIAL_BUDGET 20
#define ONLY_TRIAL_BUDGET 1000
#define TOTAL_BUDGET 20
#define INTERPRET_BOTH_BUDGET 2

/* How many times more steps than the original a transformed graph may take. */
#define SLOWDOWN_LIMIT 1000

/* A trial has the inputs, and the results of the original and of three runs of the other graph. */
#define COPIES_IN_A_TRIAL 5

typedef struct {
    Arena *arena;
    const Trials *trials;
    VariableList symbols; /* that the trials vary */
    VerifyReport *result;
    Diagnostics *diagnostics;
    int64_t steps;
    double bytes_wanted; /* by a trial that did not fit in memory */
    bool has_inputs;     /* some trial's arguments were accepted */
} Series;

typedef struct {
    Arena *arena;
    const char *where; /* " with n=4", or "" */
    Arguments *inputs, *expected;
    CallList calls;
    Trace trace;
    Tolerance tolerance;
} Trial;

static const char *one_line(Arena *arena, const Diagnostic *diagnostic)
{
    Text text = {.arena = arena};
    const char *brief = location_brief(arena, diagnostic->location);
    if (brief)
        text_format(&text, "%s: ", brief);
    for (const char *rest = diagnostic->message; *rest;) {
        size_t length = strcspn(rest, "\n");
        text_append_bytes(&text, rest, length);
        rest += length + strspn(rest + length, "\n ");
        text_append(&text, *rest ? "; " : "");
    }
    return text_string(&text);
}

static bool skip_faulty(Series *series, const Diagnostics *faults)
{
    if (series->result->faulty++ == 0)
        series->result->first_fault = one_line(series->arena, &faults->list.items[0]);
    return true;
}

static bool pass_on(Series *series, const Diagnostics *faults, const char *heading)
{
    const Diagnostic *fault = &faults->list.items[0];
    return report(series->diagnostics, fault->severity, fault->location, "%s%s", heading,
                  fault->message);
}

static bool report_difference(Series *series, const Trial *trial, const char *what,
                              const char *difference)
{
    if (!difference)
        return true;
    const char *rule = "";
    if (trial->tolerance.relative > 0)
        rule = arena_format(trial->arena,
                            "\n  the relative tolerance is %g, since rounding may change; a kernel "
                            "that cancels\n  nearly equal values can magnify that, so also try "
                            "other sizes, real data or -O2",
                            trial->tolerance.relative);
    const char *caution =
        trial->calls.count > 0 && series->trials->call
            ? "\n  callbacks run once for each graph, so one that keeps state can cause this"
            : "";
    return report_error(series->diagnostics, NOWHERE, "results differ%s: %s\n  %s%s%s",
                        trial->where, difference, what, rule, caution);
}

static bool always_ends(Arena *arena, const Graph *graph)
{
    GraphList family = graph_family(arena, graph);
    for_each (member, family)
        for_each_node (node, (*member)->body)
            if ((node->kind == NODE_LOOP && node->ranges.count == 0) ||
                (node->region && node->region->is_machine))
                return false;
    return true;
}

static bool check_interpreted(Series *series, const Trial *trial)
{
    const Trials *trials = series->trials;
    Arguments *actual = arguments_copy(trial->arena, trial->inputs);
    CallList calls = {0};
    InterpretOptions options = {
        SLOWDOWN_LIMIT * trial->trace.steps + SMALL_TRIAL_BUDGET * trials->step_budget,
        externals_record(trial->arena, trials->transformed_externals, &calls),
        .flushes_denormals = false};
    Diagnostics faults = {.arena = trial->arena};
    Trace trace;
    Outcome outcome = interpret(trials->transformed, actual, &options, &trace, &faults);
    /* Tiles of tiles may be nearly all empty, which is slow at the larger sizes but not wrong. */
    if (outcome == OUTCOME_OVER_BUDGET && series->result->interpreted > 0 &&
        trial->calls.count == 0 && always_ends(trial->arena, trials->transformed))
        return true;
    if (outcome != OUTCOME_DONE)
        return pass_on(series, &faults,
                       "the transformed graph fails where the original does not: ");
    series->result->interpreted++;
    const char *difference = compare_calls(trial->arena, trial->calls, calls, trial->tolerance);
    if (trace.coarsest_unordered != TYPE_VOID && trial->tolerance.relative == 0)
        difference = "the order of floating updates is left open, but the original fixes it";
    if (!difference)
        difference = compare_arguments(trial->arena, trial->expected, actual, trial->tolerance);
    return report_difference(series, trial, "when the transformed graph is interpreted",
                             difference);
}

static bool check_call(Series *series, const Trial *trial, const char *what)
{
    const Trials *trials = series->trials;
    Arguments *actual = arguments_copy(trial->arena, trial->inputs);
    return trials->call(trials->program, actual, series->diagnostics) &&
           report_difference(
               series, trial, what,
               compare_arguments(trial->arena, trial->expected, actual, trial->tolerance));
}

/* Sizes that can be interpreted are too small for threads to pay, so the choice is forced. A trial
   with callbacks runs once, since they may keep state. */
static bool check_compiled(Series *series, const Trial *trial)
{
    double *parallel_work = series->trials->parallel_work;
    if (parallel_work)
        *parallel_work = INFINITY;
    if (!check_call(series, trial, "when the transformed graph is compiled"))
        return false;
    if (!parallel_work || trial->calls.count > 0)
        return true;
    *parallel_work = 0;
    return check_call(series, trial, "when the transformed graph is compiled and threaded");
}

/* The interpreter goes first, since it explains what would crash compiled code. */
static bool check_transformed(Series *series, Trial *trial)
{
    const Trials *trials = series->trials;
    const char *sizes = arguments_sizes_text(series->arena, trial->inputs);
    trial->where = *sizes ? arena_format(trial->arena, " with %s", sizes) : "";
    /* Updates that were unordered in an earlier trial still are where only one iteration runs. */
    const Trace *trace = &trial->trace;
    Type reordered = trials->transformed->may_reassociate || trace->has_flushed
                         ? trace->coarsest
                         : trace->coarsest_unordered;
    trial->tolerance.relative = fmax(series->result->tolerance, compare_tolerance(reordered));
    trial->tolerance.absolute = trace->has_flushed ? compare_flush_tolerance(trace->coarsest) : 0;
    int interpreted = series->result->interpreted;
    bool is_cheap = trial->trace.steps <= INTERPRET_BOTH_BUDGET * trials->step_budget;
    if ((is_cheap || !trials->call || trial->calls.count > 0) && !check_interpreted(series, trial))
        return false;
    /* A size at which nothing was compared is no evidence. */
    if (!trials->call && series->result->interpreted == interpreted)
        return true;
    if (trials->call && !check_compiled(series, trial))
        return false;
    vector_push(series->arena, &series->result->sizes, sizes);
    series->result->tolerance = trial->tolerance.relative;
    return true;
}

static GivenList given_with_sizes(Arena *arena, const Series *series, SizeChoice choice)
{
    GivenList given = {0};
    for_each (item, series->trials->given)
        vector_push(arena, &given, *item);
    for (int k = 0; k < series->symbols.count; k++) {
        const char *text = arena_format(arena, "%lld", (long long)choice.values[k]);
        vector_push(arena, &given, (Given){.name = series->symbols.items[k]->name, .text = text});
    }
    return given;
}

static int64_t trial_budget(const Series *series, SizeChoice choice)
{
    int64_t budget = series->trials->step_budget;
    if (series->symbols.count == 0)
        return ONLY_TRIAL_BUDGET * budget;
    if (choice.is_small)
        return SMALL_TRIAL_BUDGET * budget;
    return series->steps < TOTAL_BUDGET * budget ? budget : 0;
}

static int64_t element_count(const Arguments *arguments)
{
    int64_t count = 0;
    for (int k = 0; k < arguments->count; k++)
        count += arguments->buffers[k].span;
    return count;
}

static double trial_bytes(const Arguments *inputs)
{
    return COPIES_IN_A_TRIAL * arguments_bytes(inputs) +
           INTERPRETER_BYTES_PER_ELEMENT * (double)element_count(inputs);
}

static bool run_trial(Series *series, Arena *arena, SizeChoice choice, uint64_t seed)
{
    const Trials *trials = series->trials;
    Diagnostics faults = {.arena = arena};
    GivenList given = given_with_sizes(arena, series, choice);
    Trial trial = {.arena = arena,
                   .inputs = arguments_lay_out(arena, trials->original, given, &faults)};
    if (!trial.inputs && choice.is_small)
        return skip_faulty(series, &faults);
    series->has_inputs |= trial.inputs != NULL;
    int64_t budget = trial_budget(series, choice);
    if (!trial.inputs || element_count(trial.inputs) > 2 * budget || budget == 0) {
        series->result->too_large++;
        return true;
    }
    if (!headroom_fits(arena, trial_bytes(trial.inputs))) {
        series->result->too_large++;
        series->bytes_wanted = trial_bytes(trial.inputs);
        return true;
    }
    arguments_fill(arena, trial.inputs, given, seed);
    trial.expected = arguments_copy(arena, trial.inputs);
    InterpretOptions options = {budget,
                                externals_record(arena, trials->original_externals, &trial.calls),
                                .flushes_denormals = trials->transformed->flushes_denormals};
    Outcome outcome = interpret(trials->original, trial.expected, &options, &trial.trace, &faults);
    series->steps += trial.trace.steps;
    switch (outcome) {
    case OUTCOME_DONE:
        return check_transformed(series, &trial);
    case OUTCOME_FAULT:
        return skip_faulty(series, &faults);
    case OUTCOME_OVER_BUDGET:
        series->result->too_large++;
        return true;
    default:
        return pass_on(series, &faults, "");
    }
}

static bool same_parameters(const Graph *original, const Graph *transformed)
{
    if (original->parameters.count != transformed->parameters.count)
        return false;
    for (int k = 0; k < original->parameters.count; k++) {
        const Variable *left = original->parameters.items[k];
        const Variable *right = transformed->parameters.items[k];
        if (left->kind != right->kind || left->type != right->type || left->rank != right->rank)
            return false;
    }
    return true;
}

bool trials_run(Arena *arena, const Trials *trials, VerifyReport *result, Diagnostics *diagnostics)
{
    *result = (VerifyReport){0};
    if (!same_parameters(trials->original, trials->transformed))
        return report_error(diagnostics, trials->transformed->location,
                            "the two graphs have different parameters");
    Series series = {
        .arena = arena, .trials = trials, .result = result, .diagnostics = diagnostics};
    series.symbols = arguments_open_symbols(arena, trials->original, trials->given);
    SizeChoices choices = sizes_choose(arena, trials->transformed, series.symbols, trials->seed,
                                       trials->call != NULL);
    for (int k = 0; k < choices.count; k++) {
        Arena *scratch = arena_create(arena);
        bool agrees = run_trial(&series, scratch, choices.items[k], trials->seed + (uint64_t)k);
        arena_destroy(scratch);
        if (!agrees)
            return false;
    }
    if (result->sizes.count > 0)
        return true;
    if (!series.has_inputs) {
        /* What the user gave is at fault: this says how. */
        GivenList given = given_with_sizes(arena, &series, choices.items[0]);
        arguments_lay_out(arena, trials->original, given, diagnostics);
        return false;
    }
    if (!headroom_check(series.bytes_wanted, "the interpreter at these sizes", diagnostics))
        return false;
    if (result->faulty > 0)
        return report_error(diagnostics, NOWHERE,
                            "nothing was compared: the original faults at every size tried\n  %s",
                            result->first_fault);
    return report_error(diagnostics, NOWHERE,
                        "nothing was compared: every trial is too much work for the interpreter; "
                        "give smaller sizes");
}
