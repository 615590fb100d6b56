/* Choosing the loops that run in vector lanes, and giving serial loops their accumulators. */
#include "codegen/passes.h"

typedef struct {
    const Program *program;
    Arena *arena;
    Analysis *analysis;
} Planner;

static bool streams(const Statement *loop, const Summary *summary)
{
    for_each (entry, summary->usages.entries) {
        const Usage *usage = entry->value;
        for_each (touch, usage->touches)
            for (int axis = 0; axis < usage->array->rank - 1; axis++)
                if (index_mentions(touch->element->subscripts[axis], loop->range.iterator))
                    return false;
    }
    return true;
}

static bool is_reduced_by(const Statement *loop, const Variable *scalar)
{
    for_each (reduction, loop->reductions)
        if (reduction->scalar == scalar)
            return true;
    return false;
}

/* Whether the lanes are independent but for the accumulations that this adds to `reduced`. */
static bool lanes_are_safe(const Planner *planner, const Statement *loop, const Summary *summary,
                           bool may_reduce, AccumulationList *reduced)
{
    Arena *arena = planner->arena;
    for_each (entry, summary->usages.entries) {
        const Usage *usage = entry->value;
        if (!usage->is_written || table_get(&summary->inside, usage->array))
            continue;
        if (may_reduce && is_reduced_by(loop, usage->array))
            continue;
        AccumulationList invariant = updates_invariant(arena, summary, usage);
        int taken = 0;
        for_each (accumulation, invariant) {
            taken += accumulation->updates.count;
            vector_push(arena, reduced, *accumulation);
        }
        if (taken > 0 ? !may_reduce || taken < usage->touches.count ||
                            !updates_may_regroup(planner->program, planner->analysis, loop, usage)
                      : updates_meeting(planner->program, planner->analysis, loop, usage) !=
                            MEETING_NEVER)
            return false;
    }
    return true;
}

/* `surround` is NULL for a loop that threads share, which has its reductions already. */
static bool vectorize(const Planner *planner, Statement *loop, const Summary *summary,
                      Surround *surround)
{
    const Node *node = loop->node;
    if (node->kind == NODE_LOOP || loop->dimension != node->ranges.count - 1)
        return false;
    if (summary->has_own_array || summary->has_address || summary->has_callback ||
        summary->has_team || summary->protection == PROTECTION_ATOMIC)
        return false;
    bool is_asked = node->schedule.is_vector;
    if (!is_asked && (summary->has_jump || summary_of(planner->arena, loop->body).has_loop))
        return false;
    bool may_reduce = is_asked || (node->is_unordered && streams(loop, summary));
    AccumulationList reduced = {0};
    if (!lanes_are_safe(planner, loop, summary, may_reduce, &reduced) ||
        (!surround && reduced.count > 0))
        return false;
    for_each (accumulation, reduced)
        vector_push(planner->arena, &loop->reductions,
                    updates_reduce(planner->arena, accumulation, surround));
    loop->is_vector = true;
    loop->vector_width = node->schedule.vector_width;
    return true;
}

static bool always_runs(const Statement *loop, const Summary *summary,
                        const Accumulation *accumulation)
{
    for_each (statement, loop->body)
        if (*statement == accumulation->updates.items[0])
            return !summary->has_jump;
    return false;
}

/* Returns whether the loop must not be empty for what surrounds it to be safe. */
static bool accumulate(const Planner *planner, Statement *loop, const Summary *summary,
                       Surround *surround)
{
    bool loads = false;
    if (summary->has_team || summary->has_callback)
        return false;
    for_each (entry, summary->usages.entries) {
        AccumulationList invariant = updates_invariant(planner->arena, summary, entry->value);
        for_each (accumulation, invariant) {
            if (accumulation->updates.items[0]->protection != PROTECTION_NONE) {
                if (!summary->has_jump)
                    updates_reduce(planner->arena, accumulation, surround);
            } else if (accumulation->element->variable->rank > 0 && accumulation->is_alone &&
                       always_runs(loop, summary, accumulation)) {
                updates_keep_in_scalar(planner->arena, accumulation, surround);
                loads = true;
            }
        }
    }
    return loads;
}

static StatementList unless_empty(Arena *arena, const Range *range, StatementList list)
{
    int64_t count = 0;
    if (index_is_constant(range_count(arena, range), &count) && count > 0)
        return list;
    Operator order = range->step->constant > 0 ? OP_GREATER : OP_LESS;
    Statement *guard = tree_if(arena, expr_relation(arena, range->end, order, range->begin), list);
    guard->comment = list.items[0]->comment;
    list.items[0]->comment = NULL;
    return tree_list(arena, guard);
}

static void plan(const Planner *planner, StatementList *list);

/* Nothing may come between the loops that a team shares. */
static void plan_team(const Planner *planner, Statement *parallel)
{
    Statement *loop = parallel->body.items[0];
    if (parallel->team->schedule.collapse == 1) {
        Summary summary = summary_of_one(planner->arena, loop);
        vectorize(planner, loop, &summary, NULL);
    }
    plan(planner, &tree_shared_loop(parallel)->body);
}

static void plan(const Planner *planner, StatementList *list)
{
    Arena *arena = planner->arena;
    StatementList planned = {0};
    for_each (item, *list) {
        Statement *statement = *item;
        Surround surround = {0};
        bool loads = false;
        if (statement->kind == STATEMENT_FOR) {
            Summary summary = summary_of_one(arena, statement);
            if (!vectorize(planner, statement, &summary, &surround))
                loads = accumulate(planner, statement, &summary, &surround);
        }
        if (statement->kind == STATEMENT_PARALLEL) {
            plan_team(planner, statement);
        } else {
            plan(planner, &statement->body);
            plan(planner, &statement->otherwise);
        }
        StatementList whole = updates_surround(arena, statement, surround);
        tree_extend(arena, &planned, loads ? unless_empty(arena, &statement->range, whole) : whole);
    }
    *list = planned;
}

void lanes_assign(Program *program, Analysis *analysis)
{
    plan(&(Planner){program, program->arena, analysis}, &program->body);
}
