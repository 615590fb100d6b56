/* fuse: run two loops or maps as one. */
#include "transforms/fuse/fuse.h"

enum { RECOMPUTE, DEPTH, SHIFT, GUARD };

static const Parameter params[] = {
    [RECOMPUTE] = {"recompute", PARAMETER_BOOL, "compute an element again wherever it is read",
                   .fallback = "false", .tuning = TUNING_CHOICE},
    [DEPTH] = {"depth", PARAMETER_INTEGER,
               "how many leading ranges to fuse; by default all that both have", .least = 1,
               .most = RANK_LIMIT},
    [SHIFT] =
        {"shift", PARAMETER_INTEGER,
         "how many iterations a producing loop runs ahead; by default the fewest that are legal",
         .least = -1024, .most = 1024},
    [GUARD] = {"guard", PARAMETER_BOOL, "fuse ranges that differ, by guarding each side",
               .fallback = "true"},
    {0},
};

typedef struct {
    Pair pair;
    const Merge *merge;
    const Recomputation *recomputation;
} Plan;

static Effects outer_effects(Arena *arena, const Node *node)
{
    Effects effects = node_effects(arena, node);
    int kept = 0;
    for_each (access, effects.accesses)
        if (!variable_is_inside(access->array, node))
            effects.accesses.items[kept++] = *access;
    effects.accesses.count = kept;
    return effects;
}

static bool describe_pair(Step *step, Pair *pair)
{
    Arena *arena = step->scratch;
    Node *producer = pair->producer = step->nodes[0], *consumer = pair->consumer = step->nodes[1];
    if (producer == consumer)
        return refuse(step, "they are the same node");
    if (node_region(producer) != node_region(consumer))
        return refuse(step, "they are not in the same region");
    if (node_region(producer)->is_machine)
        return refuse(step,
                      "their region is a state machine, in which statements have no fixed order");
    if (!statement_precedes(producer, consumer))
        return refuse(step, "'%s' runs first, so name it first", consumer->label);
    if (!require_counted(step, producer) || !require_counted(step, consumer))
        return false;
    for (Node *node = statement_next(producer); node != consumer; node = statement_next(node))
        vector_push(arena, &pair->between, node);
    pair->produced = outer_effects(arena, producer);
    pair->consumed = outer_effects(arena, consumer);

    Table written = {0};
    for_each (access, pair->produced.accesses)
        if (access_writes(access))
            table_put(arena, &written, access->array, access->array);
    for_each (access, pair->consumed.accesses)
        if (table_get(&written, access->array)) {
            table_put(arena, &written, access->array, NULL);
            vector_push(arena, &pair->intermediates, access->array);
        }
    return true;
}

/* Prefers, in order: a merge over the same points; a recomputation, if it is free or allowed; and
   a merge in which each side is guarded to its own points. */
static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    Pair *pair = &plan->pair;
    if (!describe_pair(step, pair))
        return false;
    if (step->is_sweep && pair->producer->kind != pair->consumer->kind)
        return refuse(step, "the map would lose its parallelism");
    int common = pair->producer->ranges.count < pair->consumer->ranges.count
                     ? pair->producer->ranges.count
                     : pair->consumer->ranges.count;
    int depth = step->settings[DEPTH].is_set ? (int)step->settings[DEPTH].integer : common;
    if (depth > common)
        return refuse(step, "they have only %d range%s in common", common, common == 1 ? "" : "s");
    const int64_t *shift = step->settings[SHIFT].is_set ? &step->settings[SHIFT].integer : NULL;
    if (shift && pair->producer->kind == NODE_MAP && pair->consumer->kind == NODE_MAP)
        return refuse(step, "a shift needs a loop: the iterations of a map have no order");

    plan->merge = merge_plan(step, pair, depth, shift, false);
    if (plan->merge)
        return true;
    bool may_recompute = step->settings[RECOMPUTE].integer;
    const Recomputation *recomputation =
        shift || step->settings[DEPTH].is_set ? NULL : recomputation_plan(step, pair);
    if (recomputation && (may_recompute || recomputation_is_free(recomputation))) {
        plan->recomputation = recomputation;
        return true;
    }
    if (step->is_sweep || !step->settings[GUARD].integer)
        return false;
    const char *no_recomputation = step->refusal;
    plan->merge = merge_plan(step, pair, depth, shift, true);
    if (plan->merge)
        return true;
    if (recomputation)
        return refuse(step, "%s\nwith recompute=true, '%s' would compute again what it reads",
                      step->refusal, pair->consumer->label);
    if (may_recompute && strcmp(no_recomputation, step->refusal) != 0)
        return refuse(step, "%s\nand it cannot be recomputed: %s", step->refusal, no_recomputation);
    return false;
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    if (plan->merge)
        merge_apply(step, &plan->pair, plan->merge);
    else
        recomputation_apply(step, &plan->pair, plan->recomputation);
}

const Transform fusion = {
    .name = "fuse",
    .summary = "merge a loop or map into a later one",
    .description =
        "The result keeps the consumer's label. Iterations are paired by the elements that pass "
        "between them, so indices may be permuted or shifted; siblings that share nothing are "
        "paired in order. An intermediate that nothing else reads shrinks to what one iteration "
        "needs. Ranges that differ are guarded. Two maps are refused if an iteration of one needs "
        "another iteration of the other, unless `recompute=true` can repeat the producer's work. "
        "With a loop the result is a loop, and the producer may run ahead. `all` adds no guards "
        "and turns no map into a loop.",
    .pattern = {{"producer", KIND_ITERATION, LINK_NONE}, {"consumer", KIND_ITERATION, LINK_FLOW}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .may_not_pay = true,
    .long_shots = (const char *const[]){"", NULL},
    .example_kernel = "kernel norm(n: size, x: f64[n], y: f64[n], r: f64[n]) {\n"
                      "  var squares[i] = x[i] * x[i] + y[i] * y[i]\n"
                      "  r[i] = sqrt(squares[i])\n"
                      "}\n",
    .example_script = "fuse squares r",
};
