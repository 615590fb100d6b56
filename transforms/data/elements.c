/* Questions about one element of an array. */
#include "transforms/data/elements.h"

#include "graph/print.h"

bool access_spells(const Access *access, const Expr *element)
{
    return access->array == element->variable && !access->is_exposed &&
           indices_equal(access->subscripts, element->subscripts, access->array->rank);
}

Answer access_misses(Step *step, const Access *access, const Expr *element)
{
    Arena *arena = step->scratch;
    if (access->array != element->variable)
        return (Answer){.verdict = VERDICT_PROVED};
    const Expr *differs = NULL;
    for (int k = 0; !access->is_exposed && k < access->array->rank; k++) {
        const Index *own = access->subscripts[k], *other = element->subscripts[k];
        if (own->has_value || other->has_value || index_equal(own, other))
            continue;
        if (index_is_constant(index_subtract(arena, own, other), NULL))
            return (Answer){.verdict = VERDICT_PROVED};
        differs = expr_or(arena, differs, expr_relation(arena, own, OP_NOT_EQUAL, other));
    }
    /* A transition lies outside the block that it leaves, but a block's start knows no more. */
    return differs ? analysis_holds(step->analysis, access->node, differs) : (Answer){0};
}

const char *access_describe(Arena *arena, const Access *access)
{
    const char *touched =
        access->is_exposed
            ? arena_format(arena, "any element of '%s'", access->array->name)
            : expr_text(arena, NULL, expr_element(arena, access->array, access->subscripts));
    return arena_format(arena, "%s%s %s %s", node_describe(arena, access->node),
                        at_line(arena, access->location),
                        access_writes(access) ? "writes" : "reads", touched);
}

bool require_misses(Step *step, const Access *access, const Expr *element)
{
    Answer answer = access_misses(step, access, element);
    return proved(answer) ||
           refuse(step, "%s is in use meanwhile: %s%s%s", expr_text(step->scratch, NULL, element),
                  access_describe(step->scratch, access), answer.reason ? ", and " : "",
                  answer.reason ? answer.reason : "");
}

static bool is_local(const Expr *expr, void *context)
{
    (void)context;
    return (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS) &&
           expr->variable->kind == VARIABLE_LOCAL;
}

bool index_is_steady(const Index *index, const Effects *effects)
{
    return !effects_change_index(effects, index) && !index_find(index, is_local, NULL);
}

bool element_is_steady(const Expr *element, const Effects *effects)
{
    for (int k = 0; k < element->variable->rank; k++)
        if (!index_is_steady(element->subscripts[k], effects))
            return false;
    return !is_local(element, NULL);
}
