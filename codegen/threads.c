/* Choosing the loops that threads share, how they share them, and what protects their updates. */
#include "codegen/passes.h"
#include "graph/linkage.h"

enum {
    ITERATIONS_PER_THREAD = 16, /* with fewer, an uneven split is felt */
    WORK_FOR_COLLAPSE = 256,    /* in one iteration; with less, the loop is better in lanes */
    THREADS_FOR_ATOMICS = 8,    /* with fewer, atomics lose to one thread that has none */
    WORK_FOR_ATOMICS = 64,      /* in one iteration, which hides their cost */
};

typedef struct {
    Program *program;
    Arena *arena;
    Analysis *analysis;
} Planner;

static bool has_parallel_map_inside(const Node *node)
{
    for_each_node (inner, node->body)
        if (inner->kind == NODE_MAP && inner->schedule.threading == THREADS_PARALLEL)
            return true;
    return false;
}

/* The arrays from outside in which iterations of a loop may meet. */
typedef struct {
    Table usages;
    bool is_in_doubt;
} Meetings;

static Meetings find_meetings(const Planner *planner, const Statement *loop, const Summary *nest)
{
    Meetings meetings = {0};
    for_each (entry, nest->usages.entries) {
        if (table_get(&nest->inside, entry->key))
            continue;
        Meeting meeting = updates_meeting(planner->program, planner->analysis, loop, entry->value);
        if (meeting != MEETING_NEVER)
            table_put(planner->arena, &meetings.usages, entry->key, entry->value);
        meetings.is_in_doubt |= meeting == MEETING_IN_DOUBT;
    }
    return meetings;
}

static Statement *next_dimension(const Statement *loop)
{
    Statement *last = loop->body.count > 0 ? loop->body.items[loop->body.count - 1] : NULL;
    return last && last->kind == STATEMENT_FOR && last->node == loop->node ? last : NULL;
}

/* A library node runs in order, except over ranges that index its output. Where it has no such
   range, threads may still reduce if the order is free. */
static bool library_allows(const Planner *planner, Statement *loop)
{
    Summary nest = summary_of_one(planner->arena, loop);
    Table meeting = find_meetings(planner, loop, &nest).usages;
    if (nest.has_callback || meeting.entries.count == 0)
        return !nest.has_callback;
    const Usage *usage = meeting.entries.items[0].value;
    Operator op = updates_sole_operator(usage);
    if (!op || (!loop->node->is_unordered && type_is(usage->array->type, CLASS_FLOATING)))
        return false;
    return loop->dimension == 0;
}

static bool may_start_team(const Planner *planner, Statement *loop)
{
    const Node *node = loop->node;
    if (node->kind == NODE_LOOP || node->schedule.threading == THREADS_SERIAL)
        return false;
    bool is_single = index_is(range_count(planner->arena, &loop->range), 1);
    if (is_single && next_dimension(loop) && node->schedule.collapse == 0)
        return false;
    if (node->kind == NODE_LIBRARY)
        return library_allows(planner, loop);
    return node->schedule.threading == THREADS_PARALLEL ||
           (!is_single && !has_parallel_map_inside(node));
}

static bool is_tile_loop(const Statement *loop)
{
    return !index_is(loop->range.step, 1) && !index_is(loop->range.step, -1);
}

/* Whether sharing `inner` too is worth its cost, after loops with `iterations` in all, or 0 if
   that depends on sizes. The loop that streams through memory is left whole. */
static bool collapse_pays(const Planner *planner, const Statement *inner, double iterations)
{
    if (iterations >= planner->program->target.threads * ITERATIONS_PER_THREAD)
        return false;
    bool is_uneven = false, is_heavy = false;
    Statement body = {.kind = STATEMENT_BLOCK, .body = inner->body};
    Work work = work_estimate(planner->arena, &body, 0, &is_uneven);
    for_each (term, work)
        is_heavy |=
            term->counts.count > 0 || (!is_uneven && term->coefficient >= WORK_FOR_COLLAPSE);
    return is_heavy && summary_of(planner->arena, inner->body).has_loop &&
           (iterations > 0 || is_tile_loop(inner) || inner->dimension < 2);
}

/* How many loops of the nest the threads share. Adds the arrays in which they then meet. */
static int choose_collapse(const Planner *planner, Statement *loop, const Summary *nest,
                           Table *meeting)
{
    int asked = loop->node->schedule.collapse;
    double iterations = 1;
    for (int shared = 1;; shared++) {
        int64_t count = 0;
        bool is_constant = index_is_constant(range_count(planner->arena, &loop->range), &count);
        iterations *= is_constant ? (double)count : 0;
        Statement *inner = next_dimension(loop);
        if (!inner || loop->body.count != 1 || !summary_keeps_index(nest, inner->range.begin) ||
            !summary_keeps_index(nest, inner->range.end))
            return shared;
        if (asked ? shared >= asked : !collapse_pays(planner, inner, iterations))
            return shared;
        Meetings more = find_meetings(planner, inner, nest);
        if (more.is_in_doubt || (!asked && more.usages.entries.count > 0))
            return shared;
        for_each (entry, more.usages.entries)
            table_put(planner->arena, meeting, entry->key, entry->value);
        loop = inner;
    }
}

static bool scatters(const Usage *usage)
{
    for_each (touch, usage->touches)
        for (int i = 0; touch->kind == ACCESS_UPDATE && i < usage->array->rank; i++)
            if (touch->element->subscripts[i]->has_value)
                return true;
    return false;
}

/* Protects the updates of an array that no reduction took. */
static void protect(const Planner *planner, Team *team, const Usage *usage)
{
    Usage rest = {.array = usage->array};
    for_each (touch, usage->touches)
        if (touch->kind != ACCESS_UPDATE || touch->statement->target == touch->element)
            vector_push(planner->arena, &rest.touches, *touch);
    if (rest.touches.count == 0)
        return;
    /* Merging a copy touches every element, and the gaps between them if there were any. */
    bool is_whole = !rest.array->strides && rest.array->rank > 0 &&
                    linkage_reaches_all(planner->arena, planner->program->graph, rest.array);
    Operator op = is_whole ? updates_sole_operator(&rest) : OP_NONE;
    if (op)
        vector_push(planner->arena, &team->copies, (Copy){.array = rest.array, .op = op});
    for_each (touch, rest.touches)
        if (touch->kind == ACCESS_UPDATE)
            touch->statement->protection = op ? PROTECTION_COPY : PROTECTION_ATOMIC;
    /* One thread would stream through direct updates in lanes, but not through a scatter. */
    team->prefers_atomics |=
        op && scatters(&rest) && planner->program->target.threads >= THREADS_FOR_ATOMICS;
}

/* The most operations that the term can stand for, or at least enough for threads. */
static double work_limit(const WorkTerm *term)
{
    double most = term->coefficient;
    for_each (count, term->counts) {
        int64_t limit = 0;
        if (!bounds_constant(*count, &limit))
            return PARALLEL_WORK;
        most *= (double)limit;
    }
    return most;
}

/* Decides whether the team always runs, or depends on sizes. False if it would never pay. */
static bool weigh(Team *team)
{
    bool is_forced = team->schedule.threading == THREADS_PARALLEL;
    double constant = 0, heaviest = 0, most = 0;
    for_each (term, team->work) {
        most += work_limit(term);
        if (term->counts.count == 0)
            constant += term->coefficient;
        if (term->coefficient > heaviest)
            heaviest = term->coefficient;
    }
    team->prefers_atomics = is_forced || heaviest >= WORK_FOR_ATOMICS;
    team->is_guarded = !is_forced && constant < PARALLEL_WORK;
    return is_forced || most >= PARALLEL_WORK;
}

/* Threads cannot copy an array of unknown length, and on a few of them atomics are a loss. */
static bool loses_to_atomics(const Planner *planner, const Team *team, const Table *meeting)
{
    const Program *program = planner->program;
    if (team->prefers_atomics || program->target.threads >= THREADS_FOR_ATOMICS)
        return false;
    for_each (entry, meeting->entries)
        if (scatters(entry->value) &&
            !linkage_reaches_all(planner->arena, program->graph, entry->key))
            return true;
    return false;
}

/* Returns false if the loops inside should be tried instead. */
static bool start_team(const Planner *planner, Statement *loop, Surround *surround)
{
    Arena *arena = planner->arena;
    Summary nest = summary_of_one(arena, loop);
    Meetings meetings = find_meetings(planner, loop, &nest);
    if (meetings.is_in_doubt)
        return false;
    Team *team = arena_new(arena, Team);
    team->schedule = loop->node->schedule;
    team->schedule.collapse = choose_collapse(planner, loop, &nest, &meetings.usages);

    bool is_uneven = false;
    team->work = work_estimate(arena, loop, team->schedule.collapse, &is_uneven);
    if (!weigh(team))
        return true;
    if (loses_to_atomics(planner, team, &meetings.usages))
        return false;
    if (team->schedule.sharing == SHARING_AUTOMATIC)
        team->schedule.sharing = is_uneven ? SHARING_DYNAMIC : SHARING_STATIC;

    for_each (entry, meetings.usages.entries) {
        AccumulationList invariant = updates_invariant(arena, &nest, entry->value);
        for_each (accumulation, invariant)
            vector_push(arena, &loop->reductions, updates_reduce(arena, accumulation, surround));
        protect(planner, team, entry->value);
    }
    tree_wrap(arena, loop, STATEMENT_PARALLEL);
    loop->team = team;
    return true;
}

static void plan(const Planner *planner, StatementList *list)
{
    StatementList planned = {0};
    for_each (item, *list) {
        Statement *statement = *item;
        Surround surround = {0};
        if (statement->kind != STATEMENT_FOR || !may_start_team(planner, statement) ||
            !start_team(planner, statement, &surround)) {
            plan(planner, &statement->body);
            plan(planner, &statement->otherwise);
        }
        tree_extend(planner->arena, &planned,
                    updates_surround(planner->arena, statement, surround));
    }
    *list = planned;
}

void threads_assign(Program *program, Analysis *analysis)
{
    plan(&(Planner){program, program->arena, analysis}, &program->body);
}
