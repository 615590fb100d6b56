/* Removes every variable and function that no result depends on, with the assignments to it.

   Needed are the arguments, and whatever a callback, a call or the flow of control uses; then
   whatever an assignment to something needed uses. */
#include "transforms/simplify/passes.h"

typedef struct {
    bool is_needed;
    VECTOR(const Assignment *) assignments;
    const Index *binding;
} Definition;

typedef struct {
    Arena *arena;
    Table definitions;
    Table functions;      /* those that are needed */
    VariableList pending; /* needed, and not yet looked into */
} Needs;

static Definition *definition_of(Needs *needs, const Variable *variable)
{
    Definition *definition = table_get(&needs->definitions, variable);
    if (!definition) {
        definition = arena_new(needs->arena, Definition);
        table_put(needs->arena, &needs->definitions, variable, definition);
    }
    return definition;
}

static bool is_needed(Needs *needs, const Variable *variable)
{
    return definition_of(needs, variable)->is_needed;
}

static void need_variable(Needs *needs, Variable *variable)
{
    Definition *definition = definition_of(needs, variable);
    if (!definition->is_needed)
        vector_push(needs->arena, &needs->pending, variable);
    definition->is_needed = true;
}

static void need_expr(Needs *needs, const Expr *expr);

static void need_index(Needs *needs, const Index *index)
{
    for (int t = 0; index && t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        if (atom->kind == ATOM_SYMBOL)
            need_variable(needs, atom->symbol);
        else if (atom->kind == ATOM_VALUE)
            need_expr(needs, atom->value);
        for (int o = 0; o < atom->operand_count; o++)
            need_index(needs, atom->operands[o]);
    }
}

static void need_expr(Needs *needs, const Expr *expr)
{
    if (!expr)
        return;
    if (expr->kind == EXPR_INDEX)
        need_index(needs, expr->index);
    if (expr->kind == EXPR_CALL)
        table_put(needs->arena, &needs->functions, expr->function, expr);
    if (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS) {
        need_variable(needs, expr->variable);
        for (int d = 0; d < expr->variable->rank; d++)
            need_index(needs, expr->subscripts[d]);
    }
    for (int o = 0; o < expr->operand_count; o++)
        need_expr(needs, expr->operands[o]);
}

static void need_assignment(Needs *needs, const Assignment *assignment)
{
    need_expr(needs, assignment->guard);
    need_expr(needs, assignment->target);
    need_expr(needs, assignment->value);
}

static void note_assignments(Needs *needs, AssignmentList assignments)
{
    for_each (assignment, assignments) {
        if (expr_is_callback(assignment->value)) {
            need_assignment(needs, assignment);
        } else {
            Definition *definition = definition_of(needs, assignment->target->variable);
            vector_push(needs->arena, &definition->assignments, assignment);
        }
    }
}

static void note_node(Needs *needs, const Node *node)
{
    note_assignments(needs, node->assignments);
    need_expr(needs, node->condition);
    for_each (range, node->ranges) {
        need_index(needs, range->begin);
        need_index(needs, range->end);
        need_index(needs, range->step);
    }
    for_each (binding, node->bindings)
        definition_of(needs, binding->symbol)->binding = binding->value;
    for (int p = 0; node->callee && p < node->callee->parameters.count; p++) {
        need_index(needs, node->arguments[p].index);
        need_expr(needs, node->arguments[p].value);
        need_expr(needs, node->arguments[p].window.element);
    }
}

static void spread(Needs *needs)
{
    while (needs->pending.count) {
        const Variable *variable = needs->pending.items[--needs->pending.count];
        const Definition *definition = definition_of(needs, variable);
        need_index(needs, definition->binding);
        for_each (assignment, definition->assignments)
            need_assignment(needs, *assignment);
        for (int d = 0; d < variable->rank; d++) {
            need_index(needs, variable->shape[d]);
            need_index(needs, variable->strides ? variable->strides[d] : NULL);
        }
    }
}

/* Keeps those items of a vector for which `condition`, about `item`, holds. */
#define keep_if(simplifier, item, vector, condition)     \
    do {                                                 \
        int kept_ = 0;                                   \
        for_each (item, vector)                          \
            if (condition)                               \
                (vector).items[kept_++] = *item;         \
        (simplifier)->changed |= kept_ < (vector).count; \
        (vector).count = kept_;                          \
    } while (0)

static bool stays(Needs *needs, const Assignment *assignment)
{
    return !assignment->target || is_needed(needs, assignment->target->variable);
}

static void remove_from_region(Simplifier *simplifier, Needs *needs, Region *region)
{
    for_each (transition, region->transitions)
        keep_if(simplifier, assignment, transition->assignments, stays(needs, assignment));
    for_each (transient, region->transients)
        if (!is_needed(needs, *transient))
            (*transient)->region = NULL;
    keep_if(simplifier, transient, region->transients, (*transient)->region);
}

void simplify_unused(Simplifier *simplifier)
{
    Graph *graph = simplifier->graph;
    Needs needs = {.arena = simplifier->scratch};
    RegionList regions = simplifier_regions(simplifier);
    for_each (parameter, graph->parameters)
        if ((*parameter)->kind == VARIABLE_ARGUMENT)
            need_variable(&needs, *parameter);
    for_each_node (node, graph->body)
        note_node(&needs, node);
    for_each (region, regions) {
        for_each (transition, (*region)->transitions) {
            need_expr(&needs, transition->condition);
            note_assignments(&needs, transition->assignments);
        }
    }
    spread(&needs);

    for_each_node (node, graph->body) {
        keep_if(simplifier, assignment, node->assignments, stays(&needs, assignment));
        keep_if(simplifier, binding, node->bindings, is_needed(&needs, binding->symbol));
    }
    for_each (region, regions)
        remove_from_region(simplifier, &needs, *region);
    keep_if(simplifier, constant, graph->constants, is_needed(&needs, *constant));
    keep_if(simplifier, function, graph->functions, table_get(&needs.functions, *function));
}
