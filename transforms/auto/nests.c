/* The last pass: it takes each innermost body that is not settled through a series of choices. */
#include "transforms/auto/nests.h"

enum { SHORT_TRIPS = 16, UNROLL_ROUNDS = 4, EDGE_ROUNDS = 5, ACCESS_LIMIT = 128 };

bool nest_reduces_along(const Nest *nest, const Range *range)
{
    for_each (access, nest->accesses) {
        Stride stride = cost_stride(access, range);
        if (access->kind == ACCESS_UPDATE && !survey_is_private_along(access->array, range) &&
            (stride == STRIDE_NONE || stride == STRIDE_INDIRECT))
            return true;
    }
    return false;
}

bool nest_is_long(const Nest *nest, const Range *range)
{
    return cost_trips(nest->arena, range) >= SHORT_TRIPS;
}

static bool is_iteration(const Node *node)
{
    return node && (KIND(node->kind) & KIND_ITERATION) && node->ranges.count;
}

static void add_access(Nest *nest, const Access *access)
{
    for_each (known, nest->accesses)
        if (known->array == access->array && !known->is_exposed && !access->is_exposed &&
            indices_equal(known->subscripts, access->subscripts, access->array->rank)) {
            known->kind = known->kind > access->kind ? known->kind : access->kind;
            return;
        }
    vector_push(nest->arena, &nest->accesses, *access);
}

static Nest nest_at(Planner *planner, Node *innermost)
{
    Nest nest = {planner, arena_create(planner->arena), .innermost = innermost};
    Node *outermost = innermost;
    for (Node *outer = node_parent(innermost);
         is_iteration(outer) && region_only_statement(outer->body) == outermost;
         outer = node_parent(outer))
        outermost = outer;
    for (Node *node = outermost;; node = region_only_statement(node->body)) {
        for_each (range, node->ranges)
            vector_push(nest.arena, &nest.band, (Dimension){node, range});
        if (node == innermost)
            break;
    }
    Effects effects = region_effects(nest.arena, innermost->body);
    for_each (access, effects.accesses)
        if (nest.accesses.count < ACCESS_LIMIT && !variable_is_inside(access->array, innermost))
            add_access(&nest, access);
    return nest;
}

/* Steps rename and replace the loops around a body, but its first statement keeps its label. */
static StringList list_bodies(Planner *planner)
{
    StringList bodies = {0}, labels = plan_labels(planner, KIND_ITERATION);
    for_each (label, labels) {
        const Node *node = plan_find(planner, *label);
        const Node *first = region_first_statement(node->body);
        if (is_iteration(node) && !region_has_iteration(node->body) && first && first->label)
            vector_push(planner->arena, &bodies, first->label);
    }
    return bodies;
}

/* Calls `choose` or `change`, whichever is given, on every body. Returns whether one changed. */
static bool visit(Planner *planner, void (*choose)(const Nest *nest),
                  bool (*change)(const Nest *nest))
{
    bool has_changed = false;
    StringList bodies = list_bodies(planner);
    for_each (label, bodies) {
        const Node *first = plan_find(planner, *label);
        Node *innermost = first ? node_parent(first) : NULL;
        if (!is_iteration(innermost) || region_has_iteration(innermost->body))
            continue;
        Nest nest = nest_at(planner, innermost);
        if (choose)
            choose(&nest);
        else
            has_changed |= change(&nest);
        arena_destroy(nest.arena);
    }
    return has_changed;
}

void order_nests(Planner *planner)
{
    int rounds = 0;
    while (rounds < UNROLL_ROUNDS && visit(planner, NULL, nest_unroll_short))
        rounds++;
    /* Offsets from a table are now constants, so subscripts that seemed to be data are not. */
    if (rounds && planner->graph->constants.count && plan_step(planner, "simplify") &&
        plan_step(planner, "form_clamps all"))
        plan_step(planner, "simplify");
    visit(planner, nest_choose_order, NULL);
}

void finish_nests(Planner *planner)
{
    visit(planner, nest_place_threads, NULL);
    visit(planner, nest_tile, NULL);
    visit(planner, nest_bind_threshold, NULL);
    for (int round = 0; round < EDGE_ROUNDS && visit(planner, NULL, nest_split_edge); round++)
        continue;
    visit(planner, nest_jam, NULL);
    visit(planner, nest_spare_arithmetic, NULL);
    visit(planner, nest_bind_rows, NULL);
    visit(planner, nest_vectorize, NULL);
}
