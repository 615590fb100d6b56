/* Removing what known conditions settle. */
#include "transforms/control/decided.h"

#include "transforms/control/pieces.h"

static bool is_known(const Expr *condition)
{
    return condition && condition->kind == EXPR_LITERAL;
}

const Expr *decided_fold(const Expr *expr, void *arena)
{
    if (expr->kind != EXPR_OPERATION)
        return expr;
    const Expr *const *operands = expr->operands;
    if (expr->op == OP_NOT && is_known(operands[0]))
        return expr_not(arena, operands[0]);
    if (expr->op == OP_SELECT && is_known(operands[0]))
        return operands[operands[0]->literal.bits ? 1 : 2];
    for (int k = 0; k < 2 && (expr->op == OP_AND || expr->op == OP_OR); k++)
        if (is_known(operands[k]))
            return operands[(operands[k]->literal.bits != 0) == (expr->op == OP_OR) ? k : 1 - k];
    return expr;
}

static void prune_tasklet(Graph *graph, Node *tasklet)
{
    const Node *parent = node_parent(tasklet);
    bool must_stay = parent && parent->kind == NODE_LIBRARY;
    int kept = 0;
    for_each (assignment, tasklet->assignments) {
        if (is_known(assignment->guard) && assignment->guard->literal.bits)
            assignment->guard = NULL;
        if (must_stay || !is_known(assignment->guard))
            tasklet->assignments.items[kept++] = *assignment;
    }
    tasklet->assignments.count = kept;
    if (kept == 0)
        node_delete(graph, tasklet);
}

static void prune_branch(Graph *graph, Node *branch)
{
    Node *scope = node_create(graph, NODE_SCOPE, "arm", branch->location);
    region_move_to_end(graph, branch->condition->literal.bits ? branch->body : branch->otherwise,
                       scope->body);
    node_replace(graph, branch, scope);
    node_set_label(graph, scope, branch->label);
    pieces_dissolve(graph, scope);
}

void decided_prune(Step *step, Region *region)
{
    Graph *graph = step->graph;
    Rewriter folder = {.arena = graph->arena,
                       .scratch = step->scratch,
                       .on_value = decided_fold,
                       .context = graph->arena};
    rewrite_region(&folder, region);
    NodeList nodes = region_nodes(step->scratch, region);
    for (int k = nodes.count - 1; k >= 0; k--) {
        Node *node = nodes.items[k];
        if (node->kind == NODE_TASKLET)
            prune_tasklet(graph, node);
        else if (node->kind == NODE_BRANCH && is_known(node->condition))
            prune_branch(graph, node);
    }
    region_fuse_states(graph, region);
}
