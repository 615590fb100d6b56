/* Turning a graph into a plan, once for each run. */
#include "runtime/interpreter/plan.h"

typedef struct {
    Arena *arena;
    Plan *plan;
    Table slots, callees;
    const Window *window; /* whose subscripts are being planned, or NULL */
    View *view;           /* of that window */
} Planner;

static const Formula *plan_expr(Planner *planner, const Expr *expr);
static const Sum *plan_indices(Planner *planner, const Index *const *indices, int count);
static const Block *plan_region(Planner *planner, const Region *region);

static Slot *plan_variable(Planner *planner, const Variable *variable)
{
    Slot *slot = table_get(&planner->slots, variable);
    if (slot)
        return slot;
    slot = arena_new(planner->arena, Slot);
    table_put(planner->arena, &planner->slots, variable, slot);
    vector_push(planner->arena, &planner->plan->slots, slot);
    slot->variable = variable;
    slot->element_size = type_size(variable->type);
    slot->shape = arena_array(planner->arena, int64_t, variable->rank);
    slot->strides = arena_array(planner->arena, int64_t, variable->rank);

    const Window *window = planner->window;
    planner->window = NULL;
    slot->shape_sums = plan_indices(planner, variable->shape, variable->rank);
    if (variable->strides)
        slot->stride_sums = plan_indices(planner, variable->strides, variable->rank);
    planner->window = window;
    return slot;
}

static Sum plan_index(Planner *planner, const Index *index)
{
    Summand *summands = arena_array(planner->arena, Summand, index->term_count);
    for (int k = 0; k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        Summand *summand = &summands[k];
        summand->coefficient = index->terms[k].coefficient;
        summand->kind = atom->kind;
        if (atom->kind == ATOM_SYMBOL) {
            summand->symbol = plan_variable(planner, atom->symbol);
        } else if (atom->kind == ATOM_VALUE) {
            summand->value = plan_expr(planner, atom->value);
        } else {
            summand->operand_count = atom->operand_count;
            summand->operands = plan_indices(planner, atom->operands, atom->operand_count);
        }
    }
    return (Sum){index->constant, index->term_count, summands};
}

static const Sum *plan_indices(Planner *planner, const Index *const *indices, int count)
{
    Sum *sums = arena_array(planner->arena, Sum, count);
    for (int k = 0; k < count; k++)
        sums[k] = plan_index(planner, indices[k]);
    return sums;
}

static Formula plan_parts(Planner *planner, const Expr *expr)
{
    Formula formula = {.source = expr};
    if (expr->kind == EXPR_INDEX) {
        formula.indices = plan_indices(planner, &expr->index, 1);
    } else if (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS) {
        formula.slot = plan_variable(planner, expr->variable);
        formula.indices = plan_indices(planner, expr->subscripts, expr->variable->rank);
    } else if (expr->kind != EXPR_LITERAL) {
        Formula *operands = arena_array(planner->arena, Formula, expr->operand_count);
        for (int k = 0; k < expr->operand_count; k++)
            operands[k] = *plan_expr(planner, expr->operands[k]);
        formula.operands = operands;
    }
    return formula;
}

static bool is_fixed_by_view(const Planner *planner, const Expr *expr)
{
    if (!planner->window || expr->kind == EXPR_ADDRESS)
        return false;
    for_each (axis, planner->window->axes)
        if (expr_mentions(expr, *axis))
            return false;
    return true;
}

static const Formula *plan_expr(Planner *planner, const Expr *expr)
{
    if (!expr)
        return NULL;
    Formula *formula = arena_new(planner->arena, Formula);
    if (!is_fixed_by_view(planner, expr)) {
        *formula = plan_parts(planner, expr);
        return formula;
    }
    const Window *window = planner->window;
    planner->window = NULL;
    Capture capture = {plan_expr(planner, expr), arena_new(planner->arena, Value)};
    planner->window = window;
    vector_push(planner->arena, &planner->view->captures, capture);
    *formula = (Formula){.source = expr, .captured = capture.value};
    return formula;
}

static View plan_window(Planner *planner, const Window *window)
{
    View view = {0};
    for_each (axis, window->axes)
        vector_push(planner->arena, &view.axes, plan_variable(planner, *axis));
    planner->window = window;
    planner->view = &view;
    Formula element = plan_parts(planner, window->element);
    planner->window = NULL;
    planner->view = NULL;
    view.element = arena_copy(planner->arena, &element, 1, sizeof element);
    return view;
}

static int plan_site(Planner *planner, const Node *node, Location location, Operator update)
{
    Site site = {node, location.line || !node ? location : node->location, update};
    vector_push(planner->arena, &planner->plan->sites, site);
    return planner->plan->sites.count - 1;
}

static ActionList plan_assignments(Planner *planner, const Node *node, AssignmentList assignments)
{
    ActionList actions = {0};
    for_each (assignment, assignments) {
        Action action = {.update = assignment->update};
        action.site = plan_site(planner, node, assignment->location, assignment->update);
        action.guard = plan_expr(planner, assignment->guard);
        action.value = plan_expr(planner, assignment->value);
        action.target = plan_expr(planner, assignment->target);
        vector_push(planner->arena, &actions, action);
    }
    return actions;
}

static void plan_nested(Planner *planner, Task *task)
{
    const Graph *callee = task->node->callee;
    for (int k = 0; k < callee->parameters.count; k++) {
        const Argument *argument = &task->node->arguments[k];
        Input input = {.slot = plan_variable(planner, callee->parameters.items[k])};
        if (input.slot->variable->kind == VARIABLE_SYMBOL)
            input.index = plan_index(planner, argument->index);
        else if (input.slot->variable->kind == VARIABLE_VALUE)
            input.value = plan_expr(planner, argument->value);
        else
            input.view = plan_window(planner, &argument->window);
        vector_push(planner->arena, &task->inputs, input);
    }
    task->body = table_get(&planner->callees, callee);
    if (!task->body) {
        task->body = plan_region(planner, callee->body);
        table_put(planner->arena, &planner->callees, callee, task->body);
    }
}

static Task *plan_nodes(Planner *planner, const Node *first, Table *tasks);

static Task *plan_node(Planner *planner, const Node *node)
{
    Task *task = arena_new(planner->arena, Task);
    task->node = node;
    task->site = plan_site(planner, node, node->location, OP_NONE);
    for_each (range, node->ranges) {
        Sweep sweep = {plan_variable(planner, range->iterator), plan_index(planner, range->begin),
                       plan_index(planner, range->end), plan_index(planner, range->step)};
        vector_push(planner->arena, &task->sweeps, sweep);
    }
    for_each (binding, node->bindings) {
        Input input = {.slot = plan_variable(planner, binding->symbol),
                       .index = plan_index(planner, binding->value)};
        vector_push(planner->arena, &task->inputs, input);
    }
    task->actions = plan_assignments(planner, node, node->assignments);
    task->condition = plan_expr(planner, node->condition);
    task->body = plan_region(planner, node->body);
    task->otherwise = plan_region(planner, node->otherwise);
    if (node->kind == NODE_NESTED)
        plan_nested(planner, task);
    if (node->kind == NODE_STATE) {
        Block *contents = arena_new(planner->arena, Block);
        contents->first = plan_nodes(planner, node->first, NULL);
        task->body = contents;
    }
    return task;
}

/* `tasks`, if given, learns the task of each node. */
static Task *plan_nodes(Planner *planner, const Node *first, Table *tasks)
{
    Task *head = NULL, *tail = NULL;
    for (const Node *node = first; node; node = node->next) {
        Task *task = plan_node(planner, node);
        if (tasks)
            table_put(planner->arena, tasks, node, task);
        if (tail)
            tail->next = task;
        else
            head = task;
        tail = task;
    }
    return head;
}

static const Block *plan_region(Planner *planner, const Region *region)
{
    if (!region)
        return NULL;
    Block *block = arena_new(planner->arena, Block);
    block->is_machine = region->is_machine;
    for_each (transient, region->transients)
        vector_push(planner->arena, &block->transients, plan_variable(planner, *transient));
    Table tasks = {0};
    block->first = plan_nodes(planner, region->first, region->is_machine ? &tasks : NULL);
    for_each (transition, region->transitions) {
        Exit exit = {.to = table_get(&tasks, transition->to)};
        exit.site = plan_site(planner, transition->from, transition->location, OP_NONE);
        exit.condition = plan_expr(planner, transition->condition);
        exit.actions = plan_assignments(planner, transition->from, transition->assignments);
        Task *from = table_get(&tasks, transition->from);
        vector_push(planner->arena, &from->exits, exit);
    }
    return block;
}

Plan *plan_create(Arena *arena, const Graph *graph)
{
    Plan *plan = arena_new(arena, Plan);
    Planner planner = {.arena = arena, .plan = plan};
    plan_site(&planner, NULL, graph->location, OP_NONE);
    for_each (parameter, graph->parameters)
        vector_push(arena, &plan->parameters, plan_variable(&planner, *parameter));
    plan->body = plan_region(&planner, graph->body);
    return plan;
}
