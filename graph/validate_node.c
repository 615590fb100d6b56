/* The rules for regions and for each kind of node. */
#include "graph/rewrite.h"
#include "graph/validator.h"

static bool note_write(Validator *validator, Variable *array)
{
    validator_note_parameter(validator, &validator->summary->written, array);
    return array->kind != VARIABLE_CONSTANT ||
           validator_fail(validator, "the constant '%s' is written", array->name);
}

static bool note_callback(Validator *validator)
{
    validator->summary->makes_callbacks = true;
    return !validator->map ||
           validator_fail(
               validator,
               "callbacks keep their order, but the iterations of map '%s' have none; use a loop",
               validator->map->label);
}

static bool check_callback(Validator *validator, const Expr *call)
{
    for (int k = 0; k < call->operand_count; k++)
        if (call->operands[k]->kind == EXPR_ADDRESS)
            validator_note_parameter(validator, &validator->summary->written,
                                     call->operands[k]->variable);
    return validate_call(validator, call) && note_callback(validator);
}

static bool check_target(Validator *validator, const Assignment *assignment)
{
    const Expr *target = assignment->target;
    if (target->kind != EXPR_ELEMENT)
        return validator_fail(validator, "only an element or a scalar can be assigned");
    Variable *array = target->variable;
    if (target->type != assignment->value->type)
        return validator_fail(validator, "'%s' holds %s, but is given %s", array->name,
                              type_name(target->type), type_name(assignment->value->type));
    if (array->kind == VARIABLE_LOCAL) {
        if (assignment->guard || assignment->update || table_get(&validator->visible, array))
            return validator_fail(validator, "the local '%s' must be defined once, with no guard",
                                  array->name);
        return validate_declaration(validator, array, VARIABLE_LOCAL);
    }
    Operator update = assignment->update;
    if (update &&
        !(operator_is_update(update) && type_is(target->type, operator_info(update)->classes)))
        return validator_fail(validator, "'%s' cannot update %s", operator_info(update)->name,
                              type_name(target->type));
    return validate_place(validator, target) && note_write(validator, array);
}

static bool check_assignments(Validator *validator, AssignmentList assignments)
{
    Location outer = validator->location;
    for_each (assignment, assignments) {
        validator->location = assignment->location.line ? assignment->location : outer;
        const Expr *value = assignment->value;
        if (assignment->guard &&
            !validate_typed(validator, assignment->guard, TYPE_BOOL, "a guard"))
            return false;
        if (!(expr_is_callback(value) ? check_callback(validator, value)
                                      : validate_expr(validator, value)))
            return false;
        if (!assignment->target && !expr_is_callback(value))
            return validator_fail(validator, "a value is computed but not stored");
        if (assignment->target && !check_target(validator, assignment))
            return false;
    }
    for_each (assignment, assignments)
        if (assignment->target && assignment->target->variable->kind == VARIABLE_LOCAL)
            validator_hide(validator, assignment->target->variable);
    return true;
}

static bool check_transition(Validator *validator, const Region *region,
                             const Transition *transition)
{
    if (transition->location.line)
        validator->location = transition->location;
    if (!region->is_machine || !transition->from || !transition->to ||
        transition->from->region != region || transition->to->region != region)
        return validator_fail(validator, "a transition must join two blocks of one machine");
    if (transition->condition &&
        !validate_typed(validator, transition->condition, TYPE_BOOL, "a transition's condition"))
        return false;
    for_each (assignment, transition->assignments) {
        const Expr *target = assignment->target;
        if (!target || target->kind != EXPR_ELEMENT || target->variable->kind == VARIABLE_LOCAL)
            return validator_fail(validator, "a transition may only assign scalars and elements");
    }
    return check_assignments(validator, transition->assignments);
}

static bool check_jump(Validator *validator, const Node *jump)
{
    const Node *target = jump->target;
    if (jump->jump == JUMP_RETURN ? target != NULL : !target || !node_contains(target, jump))
        return validator_fail(validator, "its target must lie around it, and a return has none");
    if (target && target->kind != NODE_LOOP &&
        (target->kind != NODE_SCOPE || jump->jump != JUMP_BREAK))
        return validator_fail(validator, "it cannot go to %s",
                              node_describe(validator->arena, target));
    if (validator->map && !node_contains(validator->map, target))
        return validator_fail(validator, "it would leave map '%s', whose iterations have no order",
                              validator->map->label);
    return true;
}

static bool reads_by_axis(const Expr *expr, void *window)
{
    for_each (axis, ((const Window *)window)->axes)
        if (expr->kind == EXPR_ELEMENT && expr_mentions(expr, *axis))
            return true;
    return false;
}

/* Whether the window's elements lie in memory as those of an array of that shape would. */
static bool window_is_dense(const Validator *validator, const Node *nested, int position)
{
    Arena *arena = validator->arena;
    const Variable *parameter = nested->callee->parameters.items[position];
    const Window *window = &nested->arguments[position].window;
    const Variable *array = window->element->variable;
    Rewriter outward = {.arena = arena};
    for (int k = 0; k < nested->callee->parameters.count; k++)
        if (nested->arguments[k].index)
            rewriter_set_symbol(&outward, nested->callee->parameters.items[k],
                                nested->arguments[k].index);
    const Index *offset = index_constant(arena, 0);
    for (int k = 0; k < array->rank; k++)
        offset = index_add(arena, offset,
                           index_multiply(arena, window->element->subscripts[k],
                                          variable_stride(arena, array, k)));
    for (int k = 0; k < parameter->rank; k++) {
        const Index *stride = rewrite_index(&outward, variable_stride(arena, parameter, k));
        offset = index_subtract(
            arena, offset,
            index_multiply(arena, stride, index_symbol(arena, window->axes.items[k])));
    }
    for (int k = 0; k < parameter->rank; k++)
        if (index_mentions(offset, window->axes.items[k]) &&
            !index_is(rewrite_index(&outward, parameter->shape[k]), 1))
            return false;
    return true;
}

static bool check_window(Validator *validator, const Node *nested, int position,
                         const Summary *callee)
{
    const Variable *parameter = nested->callee->parameters.items[position];
    const Window *window = &nested->arguments[position].window;
    const Expr *element = window->element;
    if (!element || element->kind != EXPR_ELEMENT || element->type != parameter->type ||
        window->axes.count != parameter->rank)
        return validator_fail(validator, "'%s' needs a window with %d axes on an array of %s",
                              parameter->name, parameter->rank, type_name(parameter->type));
    for_each (axis, window->axes)
        if (!validate_declaration(validator, *axis, VARIABLE_SYMBOL))
            return false;
    if (!validate_place(validator, element))
        return false;
    for_each (axis, window->axes)
        table_put(validator->arena, &validator->visible, *axis, NULL);
    for (int k = 0; k < element->variable->rank; k++)
        if (index_find(element->subscripts[k], reads_by_axis, (void *)window))
            return validator_fail(validator, "the window for '%s' reads data by its axes",
                                  parameter->name);
    if (variable_list_has(callee->exposed, parameter)) {
        validator_note_parameter(validator, &validator->summary->exposed, element->variable);
        if (!window_is_dense(validator, nested, position))
            return validator_fail(
                validator,
                "'%s' is passed on to an external function, so its elements must be contiguous",
                parameter->name);
    }
    return !variable_list_has(callee->written, parameter) ||
           note_write(validator, element->variable);
}

static bool reach_depth(Validator *validator, int depth)
{
    if (depth > validator->summary->depth)
        validator->summary->depth = depth;
    validator->is_past_limit = depth > NESTING_LIMIT;
    return !validator->is_past_limit ||
           validator_fail(validator, "it is nested more than %d deep", NESTING_LIMIT);
}

static bool check_nested(Validator *validator, const Node *nested)
{
    const Summary *callee = nested->callee ? table_get(validator->summaries, nested->callee) : NULL;
    if (!callee)
        return validator_fail(validator, "a graph cannot contain itself");
    if (nested->callee->linkage)
        return validator_fail(validator, "'%s' has a linkage, so it can only be the entry graph",
                              nested->callee->name);
    for (int k = 0; k < nested->callee->parameters.count; k++) {
        const Variable *parameter = nested->callee->parameters.items[k];
        const Argument *argument = &nested->arguments[k];
        bool is_valid =
            parameter->kind == VARIABLE_SYMBOL ? validate_index(validator, argument->index)
            : parameter->kind == VARIABLE_VALUE
                ? validate_typed(validator, argument->value, parameter->type, parameter->name)
                : check_window(validator, nested, k, callee);
        if (!is_valid)
            return false;
    }
    return reach_depth(validator, validator->depth + callee->depth) &&
           validate_operations(validator, callee->operations) &&
           (!callee->makes_callbacks || note_callback(validator));
}

static bool check_library(Validator *validator, const Node *node)
{
    const Node *tasklet = region_only_statement(node->body);
    return (tasklet && tasklet->assignments.count == 1 && tasklet->assignments.items[0].update &&
            !expr_is_callback(tasklet->assignments.items[0].value)) ||
           validator_fail(validator, "its body must be one tasklet with one update");
}

static bool check_schedule(Validator *validator, const Node *map)
{
    if (map->is_disjoint && map->kind != NODE_MAP)
        return validator_fail(validator, "only a map can be disjoint");
    Schedule schedule = map->schedule;
    return (schedule.collapse >= 0 && schedule.collapse <= map->ranges.count &&
            schedule.chunk >= 0 && schedule.thread_count >= 0 && schedule.vector_width >= 0) ||
           validator_fail(validator, "its schedule is out of range");
}

/* A node with a body: its head declares symbols for the regions under it. */
static bool check_owner(Validator *validator, const Node *node)
{
    bool is_nest = node->kind == NODE_MAP || node->kind == NODE_LIBRARY;
    bool is_counted = node->kind == NODE_LOOP && node->ranges.count;
    if (is_nest ? node->ranges.count < 1 || node->ranges.count > RANK_LIMIT
                : node->ranges.count > is_counted)
        return validator_fail(validator, "it cannot have %d ranges", node->ranges.count);
    if (node->kind == NODE_BRANCH || (node->kind == NODE_LOOP && !is_counted)) {
        if (!validate_typed(validator, node->condition, TYPE_BOOL, "its condition"))
            return false;
    } else if (node->condition) {
        return validator_fail(validator, "it cannot have a condition");
    }
    for_each (range, node->ranges)
        if (!validate_index(validator, range->begin) || !validate_index(validator, range->end) ||
            !validate_index(validator, range->step) ||
            !validate_declaration(validator, range->iterator, VARIABLE_SYMBOL))
            return false;
    for_each (binding, node->bindings)
        if (!validate_index(validator, binding->value) ||
            !validate_declaration(validator, binding->symbol, VARIABLE_SYMBOL))
            return false;
    if (!check_schedule(validator, node) ||
        (node->kind == NODE_LIBRARY && !check_library(validator, node)))
        return false;

    const Node *outer_map = validator->map;
    if (is_nest)
        validator->map = node;
    if (!validate_region(validator, node->body) ||
        (node->otherwise && !validate_region(validator, node->otherwise)))
        return false;
    validator->map = outer_map;
    for_each (range, node->ranges)
        validator_hide(validator, range->iterator);
    for_each (binding, node->bindings)
        validator_hide(validator, binding->symbol);
    return true;
}

static bool check_label(Validator *validator, const Node *node)
{
    if (!node->label)
        return node->kind == NODE_STATE || node->kind == NODE_JUMP ||
               validator_fail(validator, "it has no label");
    if (!label_is_valid(node->label))
        return validator_fail(validator, "a label is names joined by dots");
    return graph_find(validator->graph, node->label) == node ||
           validator_fail(validator, "its label belongs to another node");
}

static bool check_node(Validator *validator, const Node *node)
{
    const Node *outer = validator->node;
    Location outer_location = validator->location;
    validator->node = node;
    if (node->location.line)
        validator->location = node->location;
    bool is_valid = check_label(validator, node);
    for (const Node *inner = node->first; inner && is_valid; inner = inner->next)
        is_valid = check_node(validator, inner);
    if (is_valid && node->kind != NODE_STATE)
        is_valid = node->kind == NODE_TASKLET  ? check_assignments(validator, node->assignments)
                   : node->kind == NODE_JUMP   ? check_jump(validator, node)
                   : node->kind == NODE_NESTED ? check_nested(validator, node)
                                               : check_owner(validator, node);
    validator->node = outer;
    validator->location = outer_location;
    return is_valid;
}

bool validate_region(Validator *validator, const Region *region)
{
    if (!reach_depth(validator, ++validator->depth))
        return false;
    for_each (transient, region->transients) {
        if ((*transient)->region != region)
            return validator_fail(validator, "'%s' belongs to another region", (*transient)->name);
        if (!validate_declaration(validator, *transient, VARIABLE_TRANSIENT))
            return false;
    }
    for (const Node *block = region->first; block; block = block->next)
        if (!check_node(validator, block))
            return false;
    for_each (transition, region->transitions)
        if (!check_transition(validator, region, transition))
            return false;
    for_each (transient, region->transients)
        validator_hide(validator, *transient);
    validator->depth--;
    return true;
}
