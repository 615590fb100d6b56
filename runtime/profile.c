/* Choosing what to time, keeping the time, and making a profile of it. */
#include "runtime/profile.h"

#include "runtime/footprint.h"
#include "runtime/lower.h"
#include "runtime/roof.h"
#include "runtime/timing.h"

#include <math.h>

enum {
    DEPTH_LIMIT = 2,
    /* Of loads and stores, for each inner timer that is started. With fewer than the first, timers
       cannot be cheap enough; with the second they are sure to be. */
    BYTES_WORTH_TRYING = 2 << 10,
    BYTES_SURE_TO_PAY = 512 << 10,
    COST_SAMPLES = 1000,
};

/* Of a call's time, for reading the clock; a mark also keeps loops from overlapping. */
#define TIMER_SHARE 0.01

typedef struct {
    const Node *node;
    int parent; /* the first candidate is the whole call, and its own parent */
    int depth;
    bool is_dropped;
    Counts counts;
} Candidate;

typedef struct {
    Arena *arena;
    Accountant *accountant;
    double bytes_per_timer;
    VECTOR(Candidate) candidates;
} Chooser;

SymbolValueList profile_sizes(Arena *arena, const Graph *graph, const Arguments *arguments)
{
    SymbolValueList sizes = {0};
    for (int k = 0; k < arguments->count; k++) {
        const Variable *symbol = graph->parameters.items[k];
        if (symbol->kind != VARIABLE_SYMBOL)
            continue;
        int64_t value = value_load(symbol->type, arguments->buffers[k].data).integer;
        vector_push(arena, &sizes, (SymbolValue){symbol, value});
    }
    return sizes;
}

Accountant *profile_accountant(Arena *arena, const Graph *graph, const Arguments *arguments)
{
    Accountant *accountant =
        accountant_create(arena, graph, profile_sizes(arena, graph, arguments));
    for (int k = 0; k < arguments->count; k++) {
        const Buffer *buffer = &arguments->buffers[k];
        if (buffer->parameter->kind != VARIABLE_SYMBOL && buffer->data)
            accountant_reveal(accountant, graph->parameters.items[k],
                              (Contents){buffer->data, buffer->shape, buffer->strides});
    }
    return accountant;
}

/* ---- What to time */

/* The loops, maps and library nodes of a region, through its scopes and branches. */
static void find_nests(Arena *arena, const Region *region, NodeList *nests)
{
    for_each_statement (statement, region) {
        if (statement->kind == NODE_SCOPE || statement->kind == NODE_BRANCH)
            find_nests(arena, statement->body, nests);
        else if (statement->body)
            vector_push(arena, nests, statement);
        if (statement->otherwise)
            find_nests(arena, statement->otherwise, nests);
    }
}

/* A loop that holds only one loop, and so on inward, has no parts worth telling apart. */
static bool has_parts(Arena *arena, const Node *node)
{
    NodeList nests = {0};
    if (node->kind == NODE_LOOP)
        find_nests(arena, node->body, &nests);
    return nests.count > 1 || (nests.count == 1 && (nests.items[0]->kind != NODE_LOOP ||
                                                    has_parts(arena, nests.items[0])));
}

static bool may_pay(const Chooser *chooser, const Counts *parent, const Node *loop,
                    const Counts *inner, int count)
{
    double starts = 0, bytes = parent->loaded.value + parent->stored.value;
    for (int k = 0; k < count; k++)
        starts += inner[k].executions.value;
    if (parent->loaded.certainty != CERTAINTY_AT_LEAST)
        return bytes >= starts * chooser->bytes_per_timer;
    if (chooser->bytes_per_timer < BYTES_SURE_TO_PAY)
        return true;
    NodeList nests = {0};
    find_nests(chooser->arena, loop->body, &nests);
    bytes = 0;
    for_each (nest, nests) {
        Counts once = count_execution(chooser->accountant, *nest);
        bytes += once.loaded.value + once.stored.value;
    }
    return bytes >= count * chooser->bytes_per_timer;
}

static void choose(Chooser *chooser, const Region *region, int parent)
{
    Arena *arena = chooser->arena;
    const Candidate around = chooser->candidates.items[parent];
    NodeList nests = {0};
    find_nests(arena, region, &nests);
    Counts *counts = arena_array(arena, Counts, nests.count);
    for (int k = 0; k < nests.count; k++)
        counts[k] = count_node(chooser->accountant, nests.items[k]);
    if (parent > 0 && !may_pay(chooser, &around.counts, around.node, counts, nests.count))
        return;
    for (int k = 0; k < nests.count; k++) {
        Candidate candidate = {nests.items[k], parent, around.depth + 1, .counts = counts[k]};
        if (counts[k].executions.value == 0 && counts[k].executions.certainty == CERTAINTY_EXACT)
            continue;
        vector_push(arena, &chooser->candidates, candidate);
        if (candidate.depth < DEPTH_LIMIT && has_parts(arena, candidate.node))
            choose(chooser, candidate.node->body, chooser->candidates.count - 1);
    }
}

/* ---- Keeping the time. Each moment belongs to the innermost timer that is running. */

typedef struct {
    double seconds;
    int64_t starts, marks;
} Reading;

typedef struct {
    const Candidate *candidates;
    int count;
    Reading *readings, *best; /* of this call, and of the fastest */
    int running;
    double call_start, last_mark, best_seconds;
} Stopwatch;

static void mark(void *context, int timer, bool is_start)
{
    Stopwatch *watch = context;
    if (timer == 0 && is_start) {
        memset(watch->readings, 0, (size_t)watch->count * sizeof(Reading));
        watch->call_start = watch->last_mark = seconds_now();
        return;
    }
    double now = seconds_now();
    watch->readings[watch->running].seconds += now - watch->last_mark;
    watch->readings[timer].starts += is_start;
    watch->readings[timer].marks++;
    watch->last_mark = now;
    watch->running = is_start ? timer : watch->candidates[timer].parent;
    if (timer == 0 && now - watch->call_start < watch->best_seconds) {
        watch->best_seconds = now - watch->call_start;
        memcpy(watch->best, watch->readings, (size_t)watch->count * sizeof(Reading));
    }
}

static Stopwatch stopwatch_create(Arena *arena, const Candidate *candidates, int count)
{
    return (Stopwatch){candidates, count, arena_array(arena, Reading, count),
                       arena_array(arena, Reading, count), .best_seconds = INFINITY};
}

static double seconds_per_mark(Arena *arena)
{
    Stopwatch watch = stopwatch_create(arena, (Candidate[2]){0}, 2);
    for (int trial = 0; trial < 5; trial++) {
        mark(&watch, 0, true);
        for (int k = 1; k < COST_SAMPLES; k++)
            mark(&watch, 1, true);
        mark(&watch, 0, false);
    }
    return watch.best_seconds / COST_SAMPLES;
}

static bool time_candidates(const Chooser *chooser, const Graph *graph, Arguments *arguments,
                            const ProfileOptions *options, Stopwatch *watch, Timing *timing,
                            Diagnostics *diagnostics)
{
    Arena *arena = chooser->arena;
    *watch = stopwatch_create(arena, chooser->candidates.items, chooser->candidates.count);
    Timers timers = {.mark = mark, .context = watch};
    for (int k = 1; k < watch->count; k++) {
        const Candidate *candidate = &watch->candidates[k];
        vector_push(arena, &timers.labels, candidate->is_dropped ? NULL : candidate->node->label);
    }
    const Program *program = program_build_timed(arena, graph, options->target,
                                                 options->link_inputs, &timers, diagnostics);
    if (!program || !program_time(program, arguments, options->repetitions, timing, diagnostics))
        return false;
    for (int k = watch->count - 1; k > 0; k--)
        watch->best[watch->candidates[k].parent].seconds += watch->best[k].seconds;
    return true;
}

/* Drops the timers inside each loop that they slow down too much. Returns whether there were any.
 */
static bool drop_dear_timers(Chooser *chooser, const Stopwatch *watch, double cost)
{
    Candidate *candidates = chooser->candidates.items;
    double *inner_cost = arena_array(chooser->arena, double, watch->count), total = 0;
    for (int k = watch->count - 1; k > 0; k--)
        if (candidates[k].depth > 0)
            total += cost * (double)watch->best[k].marks;
    if (total <= TIMER_SHARE * watch->best_seconds)
        return false;
    bool *is_dear = arena_array(chooser->arena, bool, watch->count);
    for (int k = watch->count - 1; k > 0; k--) {
        is_dear[k] = inner_cost[k] > TIMER_SHARE * watch->best[k].seconds;
        inner_cost[candidates[k].parent] +=
            cost * (double)watch->best[k].marks + (is_dear[k] ? 0 : inner_cost[k]);
    }
    bool has_dropped = false;
    for (int k = 1; k < watch->count; k++) {
        int parent = candidates[k].parent;
        candidates[k].is_dropped = parent > 0 && (is_dear[parent] || candidates[parent].is_dropped);
        has_dropped |= candidates[k].is_dropped;
    }
    return has_dropped;
}

/* ---- The profile */

static Figure *figure_at(Counts *counts, int position)
{
    Figure *figures[] = {&counts->flops,  &counts->integer_operations, &counts->loaded,
                         &counts->stored, &counts->distinct,           NULL};
    return figures[position];
}

/* Where data decides how often a node runs, the run has told. */
static void use_starts(const Chooser *chooser, Candidate *candidate, int64_t starts)
{
    Counts *counts = &candidate->counts;
    if (counts->executions.certainty == CERTAINTY_EXACT)
        return;
    counts->executions = (Figure){(double)starts, CERTAINTY_EXACT};
    Counts once = count_execution(chooser->accountant, candidate->node);
    for (int k = 0; figure_at(counts, k); k++) {
        Figure *figure = figure_at(counts, k), each = *figure_at(&once, k);
        if (each.certainty == CERTAINTY_EXACT || figure->certainty == CERTAINTY_AT_LEAST)
            *figure = (Figure){each.value * (double)starts, each.certainty};
    }
}

/* A lower bound may then rise to the sum of the parts; but parts may touch the same elements. */
static void use_parts(Chooser *chooser)
{
    Counts *sums = arena_array(chooser->arena, Counts, chooser->candidates.count);
    for (int k = chooser->candidates.count - 1; k >= 0; k--) {
        Candidate *candidate = &chooser->candidates.items[k];
        for (int f = 0; figure_at(&sums[k], f) != &sums[k].distinct; f++) {
            Figure *figure = figure_at(&candidate->counts, f);
            if (figure->certainty == CERTAINTY_AT_LEAST)
                figure->value = fmax(figure->value, figure_at(&sums[k], f)->value);
            if (figure->certainty == CERTAINTY_AT_LEAST || figure->certainty == CERTAINTY_EXACT)
                figure_at(&sums[candidate->parent], f)->value += figure->value;
        }
    }
}

static bool is_double_arithmetic(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_OPERATION && type_component(expr->type) == TYPE_F64;
}

/* Whether most of the assignments that give floating values need no f64. */
static bool is_mostly_single(const Graph *graph)
{
    int64_t lead = 0;
    for_each_node (node, graph->body)
        for_each (assignment, node->assignments)
            if (type_is(assignment->value->type, CLASS_FLOATING))
                lead += type_component(assignment->value->type) == TYPE_F64 ||
                                expr_find(assignment->value, is_double_arithmetic, NULL)
                            ? -1
                            : 1;
    return lead > 0;
}

static void add_rows(Chooser *chooser, const Stopwatch *watch, double cost, Profile *profile)
{
    Candidate *candidates = chooser->candidates.items;
    for (int k = 1; k < watch->count; k++)
        if (watch->best[k].starts > 0)
            use_starts(chooser, &candidates[k], watch->best[k].starts);
    use_parts(chooser);
    profile->counts = candidates[0].counts;
    for (int k = 1; k < watch->count; k++) {
        const Candidate *candidate = &candidates[k];
        profile->timer_seconds += cost * (double)watch->best[k].marks;
        if (watch->best[k].starts > 0)
            vector_push(chooser->arena, &profile->rows,
                        (ProfileRow){candidate->node->label, candidate->node->location,
                                     candidate->depth, (int64_t)candidate->counts.executions.value,
                                     watch->best[k].seconds, candidate->counts});
    }
}

Profile *profile_measure(Arena *arena, const Graph *graph, Arguments *arguments,
                         const ProfileOptions *options, Timing *timing, Diagnostics *diagnostics)
{
    Profile *profile = arena_new(arena, Profile);
    if (!roof_measure(arena, &profile->roof, diagnostics))
        return NULL;
    graph = lower_flattened(arena, graph);
    /* Callbacks would show a second try, and it takes another copy of the inputs. */
    bool may_retry = !graph_declares_callback(arena, graph) &&
                     footprint_fits(arena, graph, options->target, arguments, 2);
    Chooser chooser = {arena, profile_accountant(arena, graph, arguments),
                       .bytes_per_timer = may_retry ? BYTES_WORTH_TRYING : BYTES_SURE_TO_PAY};
    vector_push(arena, &chooser.candidates,
                (Candidate){.depth = -1, .counts = count_graph(chooser.accountant)});
    choose(&chooser, graph->body, 0);
    bool has_inner = false;
    for_each (candidate, chooser.candidates)
        has_inner |= candidate->depth > 0;

    Arena *scratch = arena_create(arena);
    const Arguments *inputs = may_retry && has_inner ? arguments_copy(scratch, arguments) : NULL;
    double cost = seconds_per_mark(arena);
    Stopwatch *watch = arena_new(arena, Stopwatch);
    bool has_run = time_candidates(&chooser, graph, arguments, options, watch, timing, diagnostics);
    if (has_run && inputs && drop_dear_timers(&chooser, watch, cost)) {
        arguments_restore(arguments, inputs);
        has_run = time_candidates(&chooser, graph, arguments, options, watch, timing, diagnostics);
    }
    arena_destroy(scratch);
    if (!has_run)
        return NULL;
    profile->name = graph->name;
    profile->sizes = arguments_sizes_text(arena, arguments);
    profile->seconds = watch->best_seconds;
    profile->peak = is_mostly_single(graph) ? profile->roof.flops_f32 : profile->roof.flops_f64;
    add_rows(&chooser, watch, cost, profile);
    return profile;
}
