/* Removes nodes that do nothing, branches that always go one way, and scopes with no purpose. */
#include "inliner/inline.h"
#include "transforms/simplify/passes.h"

static bool is_empty(const Region *region)
{
    return !region_first_statement(region) && !region->transitions.count;
}

static bool is_false(const Expr *condition)
{
    Value truth;
    return condition && expr_is_constant(condition, &truth) && !truth.integer;
}

static bool never_runs(Arena *scratch, const Node *node)
{
    for_each (range, node->ranges) {
        const Index *shortfall = index_scale(scratch, range_count(scratch, range), -1);
        if (index_is(range->step, 0) || (!shortfall->overflowed && index_is_nonnegative(shortfall)))
            return true;
    }
    return is_false(node->condition);
}

/* Replaces a block by what is in one of its regions. */
static void unwrap(Simplifier *simplifier, Node *block, Region *region)
{
    Graph *graph = simplifier->graph;
    region_move_before(graph, region, block);
    simplifier_delete(simplifier, block);
}

/* Whether some part of a condition compares symbols alone, so that analysis may decide it. */
static bool tests_symbols(Arena *scratch, const Expr *condition)
{
    if (condition->kind == EXPR_OPERATION &&
        (condition->op == OP_AND || condition->op == OP_OR || condition->op == OP_NOT)) {
        for (int o = 0; o < condition->operand_count; o++)
            if (tests_symbols(scratch, condition->operands[o]))
                return true;
        return false;
    }
    VariableList variables = {0};
    expr_collect_variables(scratch, condition, &variables);
    for_each (variable, variables)
        if ((*variable)->kind != VARIABLE_SYMBOL)
            return false;
    return true;
}

/* The region that the branch always runs, or NULL. */
static Region *taken_region(Simplifier *simplifier, const Node *branch)
{
    const Expr *condition = branch->condition;
    if (expr_is_constant(condition, NULL))
        return is_false(condition) ? branch->otherwise : branch->body;
    if (!tests_symbols(simplifier->scratch, condition))
        return NULL;
    if (proved(analysis_holds(simplifier->analysis, branch, condition)))
        return branch->body;
    const Expr *opposite = expr_not(simplifier->scratch, condition);
    return proved(analysis_holds(simplifier->analysis, branch, opposite)) ? branch->otherwise
                                                                          : NULL;
}

static void simplify_branch(Simplifier *simplifier, Node *branch)
{
    Region *body = branch->body;
    if (is_empty(body) && is_empty(branch->otherwise)) {
        simplifier_delete(simplifier, branch);
        return;
    }
    Region *taken = taken_region(simplifier, branch);
    if (taken && is_empty(taken)) {
        simplifier_delete(simplifier, branch);
    } else if (taken && inline_can_lift_transients(taken)) {
        unwrap(simplifier, branch, taken);
    } else if (is_empty(body)) {
        branch->condition = expr_not(simplifier->graph->arena, branch->condition);
        branch->body = branch->otherwise;
        branch->otherwise = body;
        simplifier->changed = true;
    }
}

/* In a machine a scope is what makes several blocks one, and every block needs a label. */
static void unwrap_in_machine(Simplifier *simplifier, Node *scope)
{
    Graph *graph = simplifier->graph;
    Node *block = scope->body->first;
    const char *label = block->label ? block->label : scope->label;
    while (scope->body->transients.count)
        transient_move(graph, scope->body->transients.items[0], scope->region);
    node_set_label(graph, scope, NULL);
    if (!block->label)
        node_set_label(graph, block, label);
    node_replace(graph, scope, block);
    simplifier->changed = true;
}

static void simplify_scope(Simplifier *simplifier, Node *scope)
{
    Region *body = scope->body;
    if (is_empty(body)) {
        simplifier_delete(simplifier, scope);
    } else if (inline_needs_scope(scope)) {
        return;
    } else if (!scope->region->is_machine) {
        unwrap(simplifier, scope, body);
    } else if (body->first == body->last) {
        unwrap_in_machine(simplifier, scope);
    }
}

void simplify_control(Simplifier *simplifier)
{
    NodeList nodes = region_nodes(simplifier->scratch, simplifier->graph->body);
    for (int n = nodes.count - 1; n >= 0; n--) {
        Node *node = nodes.items[n];
        if (node->kind == NODE_BRANCH)
            simplify_branch(simplifier, node);
        else if (node->kind == NODE_SCOPE)
            simplify_scope(simplifier, node);
        else if ((node->kind == NODE_TASKLET && !node->assignments.count) ||
                 (node->ranges.count && is_empty(node->body)) ||
                 never_runs(simplifier->scratch, node))
            simplifier_delete(simplifier, node);
    }
}
