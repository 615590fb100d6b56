/* The service's own state, and small helpers that every question uses. */
#include "analysis/service.h"

#include "graph/print.h"

Analysis *analysis_create(Arena *arena)
{
    Analysis *analysis = arena_new(arena, Analysis);
    analysis->arena = arena;
    analysis->wants_witnesses = true;
    return analysis;
}

bool analysis_want_witnesses(Analysis *analysis, bool wanted)
{
    bool before = analysis->wants_witnesses;
    analysis->wants_witnesses = wanted;
    return before;
}

int64_t analysis_objection_count(const Analysis *analysis)
{
    return analysis->objection_count;
}

bool analysis_hurry(Analysis *analysis, bool is_hurried)
{
    bool was_hurried = analysis->is_hurried;
    analysis->is_hurried = is_hurried;
    return was_hurried;
}

Variable *analysis_twin(Analysis *analysis, Variable *iterator)
{
    Variable *twin = table_get(&analysis->twins, iterator);
    if (!twin) {
        twin = symbol_create(analysis->arena, iterator->name);
        table_put(analysis->arena, &analysis->twins, iterator, twin);
        table_put(analysis->arena, &analysis->originals, twin, iterator);
    }
    return twin;
}

Answer analysis_answer(Analysis *analysis, Verdict verdict, const Variable *array,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *reason = arena_format_list(analysis->arena, format, arguments);
    va_end(arguments);
    analysis->objection_count++;
    return (Answer){verdict, reason, array};
}

const Region *region_parent(const Region *region)
{
    return region->owner ? node_region(region->owner) : NULL;
}

bool region_encloses(const Region *outer, const Region *inner)
{
    while (inner && inner != outer)
        inner = region_parent(inner);
    return inner != NULL;
}

Stretch stretch_between(const Node *one, const Node *other)
{
    while (node_parent(one) && !region_encloses(node_region(one), node_region(other)))
        one = node_parent(one);
    const Region *region = node_region(one);
    while (other && node_region(other) != region)
        other = node_parent(other);
    if (!region || !other)
        return (Stretch){0};
    if (one == other)
        return (Stretch){region, one, one, false};
    if (region->is_machine || one->kind == NODE_STATE || other->kind == NODE_STATE)
        return (Stretch){.region = region, .is_whole = true};
    if (statement_precedes(one, other))
        return (Stretch){region, one, other, false};
    return (Stretch){region, other, one, false};
}

bool loop_may_break(const Node *loop)
{
    for_each_node (node, loop->body)
        if (node->kind == NODE_JUMP && node->jump == JUMP_BREAK && node->target == loop)
            return true;
    return false;
}

bool updates_commute(UpdateRule rule, const Access *first, const Access *second)
{
    if (rule == UPDATES_CONFLICT || first->kind != ACCESS_UPDATE || second->kind != ACCESS_UPDATE ||
        first->is_exposed || second->is_exposed || first->update != second->update)
        return false;
    if (rule == UPDATES_COMMUTE_SAME_BITS && (first->orders_zeros || second->orders_zeros))
        return false;
    return rule == UPDATES_COMMUTE || !operator_update_rounds(first->update, first->array->type);
}

int access_bound_ranges(const Access *access)
{
    return access->node->ranges.count > 0 && !access->is_on_transition ? access->position : 0;
}

const char *access_text(Arena *arena, const Access *access)
{
    const Variable *array = access->array;
    if (array->rank == 0 || access->is_exposed)
        return array->name;
    return arena_format(arena, "%s[%s]", array->name,
                        indices_text(arena, NULL, access->subscripts, array->rank));
}

const char *place_text(Arena *arena, Location location)
{
    const char *brief = location_brief(arena, location);
    return brief ? arena_format(arena, " (%s)", brief) : "";
}

const char *access_verb(const Access *access)
{
    if (access->kind == ACCESS_UPDATE && !access->is_exposed)
        return "updates";
    return access_writes(access) ? "writes" : "reads";
}
