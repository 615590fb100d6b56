/* Replacing a nested graph by its body. */
#include "inliner/inline.h"

#include "analysis/faults.h"
#include "graph/edit.h"
#include "graph/instance.h"

static bool constants_match(const Variable *left, const Variable *right)
{
    if (left == right)
        return true;
    if (strcmp(left->name, right->name) != 0 || left->type != right->type ||
        left->rank != right->rank || !indices_equal(left->shape, right->shape, left->rank))
        return false;
    int64_t size = variable_constant_size(left);
    for (int64_t e = 0; e < size; e++)
        if (value_compare(left->type, left->data[e], right->data[e]) != 0)
            return false;
    return true;
}

/* The graph's constant with the same content, which is added if there is none. */
static Variable *adopt_constant(Graph *graph, Variable *constant)
{
    for_each (own, graph->constants)
        if (constants_match(*own, constant))
            return *own;
    vector_push(graph->arena, &graph->constants, constant);
    return constant;
}

/* Deletes the breaks out of `scope` after which nothing in it would have run anyway. */
static void drop_final_breaks(Graph *graph, const Node *scope, Region *region)
{
    while (!region->is_machine && region->last && region->last->kind == NODE_JUMP &&
           region->last->target == scope)
        node_delete(graph, region->last);
    Node *last = region->is_machine ? NULL : region->last;
    if (last && (last->kind == NODE_BRANCH || last->kind == NODE_SCOPE))
        drop_final_breaks(graph, scope, last->body);
    if (last && last->kind == NODE_BRANCH)
        drop_final_breaks(graph, scope, last->otherwise);
}

bool inline_can_lift_transients(const Region *region)
{
    for_each (transient, region->transients)
        for (int d = 0; d < (*transient)->rank; d++)
            if (index_may_fault((*transient)->shape[d]) ||
                ((*transient)->strides && index_may_fault((*transient)->strides[d])))
                return false;
    return true;
}

bool inline_needs_scope(const Node *scope)
{
    return scope->bindings.count || scope->body->is_machine || node_own_jump(scope) ||
           !inline_can_lift_transients(scope->body);
}

void inline_nested(Graph *graph, Node *nested)
{
    Arena *scratch = arena_create(graph->arena);
    Rewriter rewriter = {.arena = graph->arena, .scratch = scratch};
    for_each (constant, nested->callee->constants)
        rewriter_rename(&rewriter, *constant, adopt_constant(graph, *constant));
    for_each (function, nested->callee->functions)
        rewriter_set_function(&rewriter, *function, graph_declare_function(graph, *function));

    const char *label = nested->label;
    Node *scope = nested_instantiate(graph, &rewriter, nested, arena_format(scratch, "%s.", label));
    drop_final_breaks(graph, scope, scope->body);
    if (inline_needs_scope(scope)) {
        node_replace(graph, nested, scope);
        node_set_label(graph, scope, label);
    } else {
        region_move_before(graph, scope->body, nested);
        node_delete(graph, nested);
        node_delete(graph, scope);
    }
    arena_destroy(scratch);
}

void inline_everything(Graph *graph)
{
    for (bool found = true; found;) {
        Arena *scratch = arena_create(graph->arena);
        NodeList nodes = region_nodes(scratch, graph->body);
        found = false;
        for_each (node, nodes) {
            if ((*node)->kind == NODE_NESTED) {
                inline_nested(graph, *node);
                found = true;
            }
        }
        arena_destroy(scratch);
    }
}
