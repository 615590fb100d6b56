/* Perfect nests of loops and maps. */
#include "transforms/band.h"

#include "graph/print.h"

Band band_past_transients(Arena *arena, Node *outermost)
{
    Band band = {0};
    for (Node *node = outermost; node && node->ranges.count && (KIND(node->kind) & KIND_ITERATION);
         node = region_only_statement(node->body))
        for_each (range, node->ranges)
            vector_push(arena, &band, (Dimension){node, range});
    return band;
}

int band_node_end(Band band, int count)
{
    while (count < band.count && band.items[count].node == band.items[count - 1].node)
        count++;
    return count;
}

Band band_from(Arena *arena, Node *outermost)
{
    Band band = band_past_transients(arena, outermost);
    for (int k = 0; k < band.count; k++)
        if (band.items[k].node->body->transients.count)
            band.count = band_node_end(band, k + 1);
    return band;
}

int band_find(Step *step, Band band, const char *name)
{
    /* Iterators of one nest may share a name, and are then told apart as in print. */
    Names names = {.arena = step->scratch};
    StringList known = {0};
    Text listed = {.arena = step->scratch};
    for (int k = 0; k < band.count; k++) {
        const char *own = names_declare(&names, band.items[k].range->iterator);
        if (strcmp(own, name) == 0)
            return k;
        vector_push(step->scratch, &known, own);
        text_format(&listed, "%s%s", k ? ", " : "", own);
    }
    refuse(step, "its perfect nest runs over %s, not '%s'%s", text_string(&listed), name,
           suggest_spelling(step->scratch, name, known));
    return -1;
}

bool require_counted(Step *step, const Node *node)
{
    if (node->ranges.count == 0)
        return refuse(step, "'%s' runs while a condition holds, not over a range", node->label);
    if (node->kind != NODE_LOOP)
        return true;
    const Node *jump = node_escaping_jump(node);
    if (!jump)
        jump = node_own_jump(node);
    if (!jump)
        return true;
    static const char *const words[] = {
        [JUMP_BREAK] = "break", [JUMP_CONTINUE] = "continue", [JUMP_RETURN] = "return"};
    return refuse(step, "a %s%s may cut '%s' short", words[jump->jump],
                  at_line(step->scratch, jump->location), node->label);
}

bool require_steady(Step *step, Band band, int count)
{
    for (int k = 0; k < count; k++) {
        Dimension dimension = band.items[k];
        const Range *range = dimension.range;
        if (!require_counted(step, dimension.node))
            return false;
        if (!range->begin->has_value && !range->end->has_value && !range->step->has_value)
            continue;
        Effects effects = node_effects(step->scratch, band.items[0].node);
        if (effects_change_range(&effects, range))
            return refuse(step, "the range %s of '%s' reads data that the nest writes",
                          range_text(step->scratch, NULL, range), dimension.node->label);
    }
    return true;
}

bool require_sinkable(Step *step, Band band, int count, VariableList *sunk)
{
    const Node *last = band.items[count - 1].node;
    for (int k = 0; band.items[k].node != last; k = band_node_end(band, k + 1))
        for_each (transient, band.items[k].node->body->transients) {
            bool is_local = proved(analysis_region_defines(step->analysis, last->body, *transient));
            for (int inner = k + 1; inner < count; inner++)
                is_local = is_local && !range_mentions(band.items[inner].range, *transient);
            if (!is_local)
                return refuse(
                    step,
                    "'%s', declared in '%s', may carry a value between the iterations of '%s'",
                    (*transient)->name, band.items[k].node->label, last->label);
            vector_push(step->scratch, sunk, *transient);
        }
    return true;
}

void band_replace(Graph *graph, Band band, int count, Node *nest, Region *body)
{
    const Node *last = band.items[count - 1].node;
    for (int k = 0; band.items[k].node != last; k++)
        for (const Region *region = band.items[k].node->body; region->transients.count;)
            transient_move(graph, region->transients.items[0], body);
    region_move_to_end(graph, last->body, body);
    node_replace(graph, band.items[0].node, nest);
}

const Expr *band_same_prefix(Step *step, Band band, int count)
{
    const Expr *same = NULL;
    for (int k = 0; k < count; k++)
        same = expr_and(
            step->scratch, same,
            analysis_compare_sides(step->analysis, step->scratch, band.items[k].range, OP_EQUAL));
    return same;
}

const Expr *dimension_differs(Step *step, Dimension dimension)
{
    return analysis_compare_sides(step->analysis, step->scratch, dimension.range, OP_NOT_EQUAL);
}

const Expr *ranges_differ(Step *step, const Node *node, int count)
{
    Arena *arena = step->scratch;
    const Expr *differ = NULL;
    for (int k = 0; k < count; k++)
        differ = expr_or(
            arena, differ,
            analysis_compare_sides(step->analysis, arena, &node->ranges.items[k], OP_NOT_EQUAL));
    return differ;
}

const Expr *band_carries(Step *step, Band band, int position)
{
    return expr_and(
        step->scratch, band_same_prefix(step, band, position),
        analysis_runs_before(step->analysis, step->scratch, band.items[position].range));
}

bool require_permutable(Step *step, Band band, int count)
{
    Arena *arena = step->scratch;
    Node *nest = band.items[0].node;
    /* A map orders nothing, so only a loop can carry a dependence that an inner range reverses. */
    for (int outer = 0; outer + 1 < count; outer++) {
        if (band.items[outer].node->kind != NODE_LOOP)
            continue;
        const Expr *reversed = NULL;
        for (int inner = outer + 1; inner < count; inner++) {
            const Expr *forward =
                analysis_runs_before(step->analysis, arena, band.items[inner].range);
            reversed = expr_or(arena, reversed,
                               expr_and(arena, dimension_differs(step, band.items[inner]),
                                        expr_not(arena, forward)));
        }
        const Expr *carried = band_carries(step, band, outer);
        Conflicts question = {nest, nest, nest, expr_and(arena, carried, reversed),
                              .updates = step_update_rule(step)};
        if (!require(step, analysis_no_conflict(step->analysis, &question)))
            return false;
    }
    return true;
}

Schedule schedule_threads(Schedule schedule, int range_count)
{
    schedule.is_vector = schedule.is_aligned = false;
    schedule.vector_width = 0;
    if (schedule.collapse > range_count)
        schedule.collapse = range_count;
    return schedule;
}

Schedule schedule_lanes(Schedule schedule)
{
    return (Schedule){.is_vector = schedule.is_vector,
                      .vector_width = schedule.vector_width,
                      .is_aligned = schedule.is_aligned};
}

Node *map_split(Graph *graph, Node *map, int depth, const char *inner_label)
{
    Node *inner = map_create(graph, inner_label, map->location, map->ranges.items + depth,
                             map->ranges.count - depth);
    inner->is_disjoint = map->is_disjoint;
    inner->schedule = schedule_lanes(map->schedule);
    map->schedule = schedule_threads(map->schedule, depth);
    map->ranges.count = depth;
    region_move_to_end(graph, map->body, inner->body);
    region_append(graph, map->body, inner);
    return inner;
}
