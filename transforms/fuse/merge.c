/* Fusing by merging bodies: each iteration of the consumer takes one of the producer with it. */
#include "analysis/faults.h"
#include "graph/print.h"
#include "transforms/disjoint.h"
#include "transforms/fuse/fuse.h"
#include "transforms/private.h"

/* How many pairings are tried, and how far a loop is shifted unasked. */
enum { PAIRING_LIMIT = 8, SHIFT_LIMIT = 8 };

/* For each fused range of the producer, its value in terms of the consumer's iterators. */
typedef struct {
    const Index *values[RANK_LIMIT];
} Pairing;

typedef VECTOR(Pairing) PairingList;

struct Merge {
    int depth;
    bool is_parallel;
    Pairing pairing;
    Range ranges[RANK_LIMIT];
    const Expr *producer_guard, *consumer_guard;
    NodeList hoisted; /* statements in between that move before the producer */
};

const Index *fuse_solve(const Step *step, const Node *owner, const Variable *iterator,
                        const Index *subscript, const Index *wanted)
{
    Arena *arena = step->scratch;
    int64_t sign;
    if (!index_is_linear_in(subscript, iterator, &sign) || (sign != 1 && sign != -1))
        return NULL;
    const Index *offset = index_substitute(arena, subscript, iterator, index_constant(arena, 0));
    return index_varies_inside(step, offset, owner, 0)
               ? NULL
               : index_scale(arena, index_subtract(arena, wanted, offset), sign);
}

/* The consumer's range that a value follows one to one, or -1. */
static int followed_range(const Pair *pair, int depth, const Index *value, int64_t *sign)
{
    int followed = -1;
    for (int k = 0; k < depth; k++) {
        int64_t coefficient;
        if (!index_is_linear_in(value, pair->consumer->ranges.items[k].iterator, &coefficient) ||
            coefficient < -1 || coefficient > 1 || (coefficient && followed >= 0))
            return -1;
        if (coefficient) {
            followed = k;
            *sign = coefficient;
        }
    }
    return followed;
}

static void add_pairing(const Step *step, const Pair *pair, const Merge *merge, Pairing pairing,
                        PairingList *pairings)
{
    unsigned followed = 0;
    for (int k = 0; k < merge->depth; k++) {
        int64_t sign;
        if (!pairing.values[k] ||
            index_varies_inside(step, pairing.values[k], pair->consumer, merge->depth))
            return;
        int range = followed_range(pair, merge->depth, pairing.values[k], &sign);
        if (range < 0 || (followed & (1U << range)) || (sign < 0 && !merge->is_parallel))
            return;
        followed |= 1U << range;
    }
    for_each (known, *pairings)
        if (indices_equal(known->values, pairing.values, merge->depth))
            return;
    vector_push(step->scratch, pairings, pairing);
}

/* Pairs the iterations in which a write and a later access meet. A pairing is evaluated where they
   may not happen, so it must not fault. */
static void add_flow_pairings(const Step *step, const Pair *pair, const Merge *merge,
                              PairingList *pairings)
{
    int attempts = 0;
    for_each (array, pair->intermediates) {
        const Access *write = pair->produced.accesses.items;
        while (write->array != *array || !access_writes(write))
            write++;
        for_each (use, pair->consumed.accesses) {
            if (use->array != *array || use->is_exposed || write->is_exposed)
                continue;
            Pairing pairing = {0};
            for (int k = 0; k < merge->depth; k++)
                for (int d = 0; d < (*array)->rank && !pairing.values[k]; d++) {
                    const Index *value =
                        fuse_solve(step, pair->producer, pair->producer->ranges.items[k].iterator,
                                   write->subscripts[d], use->subscripts[d]);
                    pairing.values[k] = value && !index_may_fault(value) ? value : NULL;
                }
            add_pairing(step, pair, merge, pairing, pairings);
            if (++attempts == PAIRING_LIMIT)
                return;
        }
    }
}

/* Pairs ranges by position and iterations by rank, with the producer `lead` iterations ahead. */
static Pairing positional_pairing(Arena *arena, const Pair *pair, int depth, int64_t lead)
{
    Pairing pairing = {0};
    Rewriter earlier = {.arena = arena};
    for (int k = 0; k < depth; k++) {
        Range own = rewrite_range(&earlier, pair->producer->ranges.items[k]);
        const Range *other = &pair->consumer->ranges.items[k];
        const Index *offset = index_add(arena, index_subtract(arena, own.begin, other->begin),
                                        index_scale(arena, own.step, lead));
        pairing.values[k] = index_add(arena, index_symbol(arena, other->iterator), offset);
        rewriter_set_symbol(&earlier, own.iterator, pairing.values[k]);
    }
    return pairing;
}

static Rewriter pairing_rewriter(Step *step, Arena *arena, const Pair *pair, const Merge *merge)
{
    Rewriter rewriter = {.arena = arena, .scratch = step->scratch};
    for (int k = 0; k < merge->depth; k++)
        rewriter_set_symbol(&rewriter, pair->producer->ranges.items[k].iterator,
                            index_copy(arena, merge->pairing.values[k]));
    return rewriter;
}

/* Fills `ranges` with the producer's, as ranges of the consumer's iterators. */
static void translate_ranges(Step *step, Arena *arena, const Pair *pair, const Merge *merge,
                             Range *ranges)
{
    Rewriter rewriter = pairing_rewriter(step, arena, pair, merge);
    for (int k = 0; k < merge->depth; k++) {
        int64_t sign = 1;
        const Index *value = index_copy(arena, merge->pairing.values[k]);
        int followed = followed_range(pair, merge->depth, value, &sign);
        Variable *iterator = pair->consumer->ranges.items[followed].iterator;
        const Index *offset = index_substitute(arena, value, iterator, index_constant(arena, 0));
        Range own = rewrite_range(&rewriter, pair->producer->ranges.items[k]);
        Range range = {iterator, index_scale(arena, index_subtract(arena, own.begin, offset), sign),
                       index_scale(arena, index_subtract(arena, own.end, offset), sign),
                       index_scale(arena, own.step, sign)};
        /* A map has no direction. */
        const Index *wanted = pair->consumer->ranges.items[followed].step;
        if (pair->producer->kind == NODE_MAP && (index_is(wanted, 1) || index_is(wanted, -1)) &&
            index_is(range.step, -wanted->constant))
            range = (Range){iterator, index_add(arena, range.end, wanted),
                            index_add(arena, range.begin, wanted), wanted};
        ranges[followed] = range;
    }
}

static bool cover_same_points(Step *step, const Pair *pair, const Merge *merge,
                              const Range *translated)
{
    Arena *arena = step->scratch;
    const Expr *in_producer = NULL, *in_consumer = NULL;
    bool are_identical = true;
    for (int k = 0; k < merge->depth; k++) {
        const Range *own = &translated[k], *other = &pair->consumer->ranges.items[k];
        if (!merge->is_parallel && !index_equal(own->step, other->step))
            return false;
        are_identical &= index_equal(own->begin, other->begin) &&
                         index_equal(own->end, other->end) && index_equal(own->step, other->step);
    }
    if (are_identical)
        return true;
    for (int k = 0; k < merge->depth; k++) {
        const Index *point = index_symbol(arena, translated[k].iterator);
        in_producer = expr_and(arena, in_producer, range_membership(arena, &translated[k], point));
        in_consumer = expr_and(arena, in_consumer,
                               range_membership(arena, &pair->consumer->ranges.items[k], point));
    }
    const Expr *neither =
        expr_and(arena, expr_not(arena, in_producer), expr_not(arena, in_consumer));
    bool wanted = analysis_want_witnesses(step->analysis, false);
    /* Tiled bounds make this dear, and without a proof the ranges can still be guarded. */
    bool was_hurried = analysis_hurry(step->analysis, true);
    Answer answer =
        analysis_holds(step->analysis, pair->consumer,
                       expr_or(arena, expr_and(arena, in_producer, in_consumer), neither));
    analysis_hurry(step->analysis, was_hurried);
    analysis_want_witnesses(step->analysis, wanted);
    return proved(answer);
}

static const Expr *guard_within(Arena *arena, const Expr *guard, const Range *own,
                                const Range *hull)
{
    bool is_upward = own->step->constant > 0;
    const Index *point = index_symbol(arena, hull->iterator);
    if (!index_equal(own->begin, hull->begin))
        guard = expr_and(
            arena, guard,
            expr_relation(arena, point, is_upward ? OP_GREATER_EQUAL : OP_LESS_EQUAL, own->begin));
    if (!index_equal(own->end, hull->end))
        guard = expr_and(arena, guard,
                         expr_relation(arena, point, is_upward ? OP_LESS : OP_GREATER, own->end));
    return guard;
}

/* Widens the ranges to hold the points of both. */
static bool take_hull(Step *step, const Pair *pair, Merge *merge)
{
    Arena *arena = step->graph->arena;
    Range translated[RANK_LIMIT];
    translate_ranges(step, arena, pair, merge, translated);
    for (int k = 0; k < merge->depth; k++) {
        const Range *own = &translated[k], *other = &pair->consumer->ranges.items[k];
        int64_t stride;
        if (!index_is_constant(other->step, &stride) || stride == 0 ||
            !index_is(own->step, stride) ||
            !index_is(
                index_modulo(arena, index_subtract(arena, own->begin, other->begin), other->step),
                0) ||
            own->begin->has_value || own->end->has_value || other->begin->has_value ||
            other->end->has_value)
            return false;
        /* One side's range is now evaluated at the other side's points too. */
        if (merge->depth > 1 && (range_may_fault(own) || range_may_fault(other)))
            return false;
        for (int later = k; later < merge->depth; later++)
            if (range_mentions(own, pair->consumer->ranges.items[later].iterator))
                return false;
        Range *hull = &merge->ranges[k];
        *hull = *other;
        hull->begin =
            index_combine(arena, stride > 0 ? ATOM_MIN : ATOM_MAX, own->begin, other->begin);
        hull->end = index_combine(arena, stride > 0 ? ATOM_MAX : ATOM_MIN, own->end, other->end);
        merge->producer_guard = guard_within(arena, merge->producer_guard, own, hull);
        merge->consumer_guard = guard_within(arena, merge->consumer_guard, other, hull);
    }
    return true;
}

static bool fit_ranges(Step *step, const Pair *pair, Merge *merge, bool may_guard)
{
    Range translated[RANK_LIMIT];
    translate_ranges(step, step->scratch, pair, merge, translated);
    memcpy(merge->ranges, pair->consumer->ranges.items, (size_t)merge->depth * sizeof(Range));
    merge->producer_guard = merge->consumer_guard = NULL;
    return cover_same_points(step, pair, merge, translated) ||
           (may_guard && take_hull(step, pair, merge));
}

/* An iteration of the consumer may depend on the one that it is paired with and, in a loop, on
   those before that one. */
static Conflicts order_question(Step *step, const Pair *pair, const Merge *merge)
{
    Arena *arena = step->scratch;
    Rewriter twins = {.arena = arena};
    for (int k = 0; k < merge->depth; k++) {
        Variable *iterator = pair->consumer->ranges.items[k].iterator;
        rewriter_rename(&twins, iterator, analysis_twin(step->analysis, iterator));
    }
    const Expr *when = NULL;
    for (int k = 0; k < merge->depth; k++) {
        int64_t stride;
        bool is_ordered = !merge->is_parallel && index_is_constant(merge->ranges[k].step, &stride);
        Operator unsafe = !is_ordered ? OP_NOT_EQUAL : stride > 0 ? OP_GREATER : OP_LESS;
        const Index *own = index_symbol(arena, pair->producer->ranges.items[k].iterator);
        when = expr_or(
            arena, when,
            expr_relation(arena, own, unsafe, rewrite_index(&twins, merge->pairing.values[k])));
    }
    return (Conflicts){pair->producer, pair->consumer, NULL, when,
                       .updates = step_update_rule(step)};
}

static bool stays_disjoint(Step *step, const Pair *pair, const Merge *merge)
{
    return merge->is_parallel && (pair->producer->is_disjoint || pair->consumer->is_disjoint) &&
           disjoint_map(step, pair->producer) && disjoint_map(step, pair->consumer) &&
           disjoint_also_holds(step, order_question(step, pair, merge));
}

static bool ranges_are_steady(Step *step, const Pair *pair, int depth)
{
    for (int k = 0; k < 2 * depth; k++) {
        const Node *node = k < depth ? pair->producer : pair->consumer;
        const Range *range = &node->ranges.items[k % depth];
        if (effects_change_range(&pair->produced, range) ||
            effects_change_range(&pair->consumed, range))
            return refuse(step, "the range %s of '%s' reads data that one of them writes",
                          range_text(step->scratch, NULL, range), node->label);
    }
    return true;
}

/* Each statement in between goes before the producer if it can, and else after the consumer. */
static bool clear_the_way(Step *step, const Pair *pair, Merge *merge)
{
    NodeList stuck = {0};
    bool wanted = analysis_want_witnesses(step->analysis, false);
    for_each (statement, pair->between) {
        bool is_free = proved(analysis_commute(step->analysis, pair->producer, *statement));
        for (int k = 0; k < stuck.count && is_free; k++)
            is_free = proved(analysis_commute(step->analysis, stuck.items[k], *statement));
        vector_push(step->scratch, is_free ? &merge->hoisted : &stuck, *statement);
    }
    analysis_want_witnesses(step->analysis, wanted);
    for_each (statement, stuck) {
        Answer answer = analysis_commute(step->analysis, *statement, pair->consumer);
        if (!proved(answer))
            return refuse(step, "%s must run between them: %s",
                          node_describe(step->scratch, *statement), answer.reason);
    }
    return true;
}

static PairingList list_pairings(const Step *step, const Pair *pair, const Merge *merge,
                                 const int64_t *shift, bool may_guard)
{
    PairingList pairings = {0};
    if (!shift && merge->is_parallel)
        add_flow_pairings(step, pair, merge, &pairings);
    int64_t last = shift ? *shift : may_guard && !merge->is_parallel ? SHIFT_LIMIT : 0;
    for (int64_t lead = shift ? *shift : 0; lead <= last; lead++)
        add_pairing(step, pair, merge, positional_pairing(step->scratch, pair, merge->depth, lead),
                    &pairings);
    if (!shift && !merge->is_parallel)
        add_flow_pairings(step, pair, merge, &pairings);
    return pairings;
}

/* A witness with equal values on both sides makes sense only once the pairing is known. */
static const char *with_pairing(Arena *arena, const Pair *pair, const Merge *merge,
                                const char *reason)
{
    Text consumed = {.arena = arena}, produced = {.arena = arena};
    bool is_evident = true;
    for (int k = 0; k < merge->depth; k++) {
        const char *name = pair->producer->ranges.items[k].iterator->name;
        const Index *value = merge->pairing.values[k];
        const Variable *partner = index_as_symbol(value);
        is_evident &= partner && (merge->depth == 1 || strcmp(partner->name, name) == 0);
        text_format(&consumed, "%s%s", k ? ", " : "",
                    pair->consumer->ranges.items[k].iterator->name);
        text_format(&produced, "%s%s=%s", k ? ", " : "", name, index_text(arena, NULL, value));
    }
    return is_evident
               ? reason
               : arena_format(arena, "%s\nfused, iteration %s of '%s' would go with %s of '%s'",
                              reason, text_string(&consumed), pair->consumer->label,
                              text_string(&produced), pair->producer->label);
}

Merge *merge_plan(Step *step, const Pair *pair, int depth, const int64_t *shift, bool may_guard)
{
    Arena *arena = step->scratch;
    Merge *merge = arena_new(arena, Merge);
    merge->depth = depth;
    merge->is_parallel = pair->producer->kind == NODE_MAP && pair->consumer->kind == NODE_MAP;
    if (!ranges_are_steady(step, pair, depth))
        return NULL;
    const char *reason = NULL;
    PairingList pairings = list_pairings(step, pair, merge, shift, may_guard);
    for_each (pairing, pairings) {
        merge->pairing = *pairing;
        if (!fit_ranges(step, pair, merge, may_guard))
            continue;
        Conflicts question = order_question(step, pair, merge);
        Answer answer = analysis_no_conflict(step->analysis, &question);
        if (proved(answer))
            return clear_the_way(step, pair, merge) ? merge : NULL;
        if (!reason)
            reason = with_pairing(arena, pair, merge, answer.reason);
    }
    if (reason)
        refuse(step, "%s", reason);
    else
        refuse(step, "their ranges cannot be paired: %s, and %s",
               ranges_text(arena, NULL, pair->producer->ranges),
               ranges_text(arena, NULL, pair->consumer->ranges));
    return NULL;
}

static void guard_body(Step *step, Node *node, const Expr *guard)
{
    if (!guard)
        return;
    Node *branch =
        branch_create(step->graph, derived_label(step, node, "guard"), node->location, guard);
    region_move_to_end(step->graph, node->body, branch->body);
    region_append(step->graph, node->body, branch);
}

void merge_apply(Step *step, const Pair *pair, const Merge *merge)
{
    Graph *graph = step->graph;
    Node *producer = pair->producer, *consumer = pair->consumer;
    bool is_disjoint = stays_disjoint(step, pair, merge);
    for_each (statement, merge->hoisted)
        node_insert_before(graph, producer, *statement);
    if (pair->between.count > merge->hoisted.count)
        node_insert_after(graph, producer, consumer);

    Rewriter rewriter = pairing_rewriter(step, graph->arena, pair, merge);
    if (consumer->ranges.count > merge->depth)
        uses_note(step->uses,
                  map_split(graph, consumer, merge->depth, derived_label(step, consumer, "inner")));
    Node *rest = producer->ranges.count > merge->depth
                     ? map_split(graph, producer, merge->depth, NULL)
                     : NULL;
    rewrite_region(&rewriter, producer->body);
    guard_body(step, producer, merge->producer_guard);
    guard_body(step, consumer, merge->consumer_guard);
    region_move_to_end(graph, consumer->body, producer->body);

    Node *fused = consumer;
    if (consumer->kind == NODE_MAP && !merge->is_parallel) {
        fused = loop_create(graph, NULL, consumer->location, merge->ranges[0]);
        node_replace(graph, consumer, fused);
        node_set_label(graph, fused, consumer->label);
        uses_note(step->uses, fused);
    }
    fused->is_disjoint = is_disjoint;
    region_move_to_end(graph, producer->body, fused->body);
    node_delete(graph, producer);
    if (rest) {
        node_set_label(graph, rest, producer->label);
        uses_note(step->uses, rest);
    }
    for (int k = 0; k < merge->depth; k++) {
        fused->ranges.items[k] = merge->ranges[k];
        if (merge->consumer_guard)
            merge->ranges[k].iterator->type = TYPE_I64;
    }
    region_fuse_states(graph, fused->body);
    for_each (array, pair->intermediates)
        privatize_if_local(step, fused, *array);
}
