/* How an entry graph that was read from C meets its callers. */
#include "graph/linkage.h"

Linkage *linkage_create(Graph *graph)
{
    graph->linkage = arena_new(graph->arena, Linkage);
    return graph->linkage;
}

void linkage_add(Graph *graph, Variable *parameter, Link link)
{
    vector_push(graph->arena, &graph->parameters, parameter);
    vector_push(graph->arena, &graph->linkage->links, link);
}

const Link *linkage_find(const Graph *graph, const Variable *parameter)
{
    for (int k = 0; graph->linkage && k < graph->parameters.count; k++)
        if (graph->parameters.items[k] == parameter)
            return &graph->linkage->links.items[k];
    return NULL;
}

int linkage_parameter(const Linkage *linkage, const char *name)
{
    for (int k = 0; k < linkage->links.count; k++)
        if (linkage->links.items[k].role == LINK_PARAMETER &&
            strcmp(linkage->links.items[k].name, name) == 0)
            return k;
    return -1;
}

void linkage_require(Graph *graph, const Expr *condition)
{
    for_each (known, graph->linkage->requirements)
        if (expr_equal(*known, condition))
            return;
    vector_push(graph->arena, &graph->linkage->requirements, condition);
}

const Index *linkage_slack(Arena *arena, const Expr *requirement)
{
    if (requirement->kind != EXPR_OPERATION || requirement->op != OP_LESS_EQUAL ||
        expr_operand_type(requirement) != TYPE_I64)
        return NULL;
    return index_subtract(arena, index_from_expr(arena, requirement->operands[1]),
                          index_from_expr(arena, requirement->operands[0]));
}

bool linkage_reaches_all(Arena *arena, const Graph *graph, const Variable *array)
{
    const Link *link = linkage_find(graph, array);
    if (!link)
        return true;
    const Index *size = index_multiply(arena, array->shape[0], variable_stride(arena, array, 0));
    return !array->is_open && link->end && link->form != FORM_ROW_TABLE &&
           index_equal(index_subtract(arena, link->end, link->begin), size);
}

bool linkage_is_unbounded(Arena *arena, const Graph *graph, int position)
{
    const Variable *array = graph->parameters.items[position];
    if (!graph->linkage || !array->is_open || !index_is(array->shape[0], NOMINAL_EXTENT))
        return false;
    const Index *end = graph->linkage->links.items[position].end;
    return !end ||
           !index_equal(end, index_scale(arena, variable_stride(arena, array, 0), NOMINAL_EXTENT));
}
