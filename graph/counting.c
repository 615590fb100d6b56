/* From while loops to counted loops. */
#include "graph/counting.h"

#include "graph/access.h"
#include "graph/edit.h"
#include "graph/rewrite.h"

/* How many statements back a counter's first value is looked for. */
enum { START_REACH = 32 };

/* Overflow is undefined in these types, so a counter of one never wraps. */
static bool is_exact(Type type)
{
    return type == TYPE_I32 || type == TYPE_I64;
}

/* What the assignment adds to its target, or NULL. */
static const Index *increment_of(Arena *arena, const Assignment *assignment)
{
    const Expr *value = assignment->value;
    if (assignment->guard || expr_is_callback(value))
        return NULL;
    if (assignment->update)
        return assignment->update == OP_ADD ? index_from_expr(arena, value) : NULL;
    if (value->kind != EXPR_OPERATION || (value->op != OP_ADD && value->op != OP_SUBTRACT))
        return NULL;
    if (expr_equal(value->operands[0], assignment->target))
        return index_scale(arena, index_from_expr(arena, value->operands[1]),
                           value->op == OP_ADD ? 1 : -1);
    return value->op == OP_ADD && expr_equal(value->operands[1], assignment->target)
               ? index_from_expr(arena, value->operands[0])
               : NULL;
}

static const char *find_step(Arena *arena, const Node *loop, const Effects *effects,
                             Counter *counter)
{
    const Access *write = NULL;
    for_each (access, effects->accesses)
        if (access->array == counter->scalar && access_writes(access)) {
            if (write)
                return "is assigned more than once";
            write = access;
        }
    if (!write || write->node->kind != NODE_TASKLET || write->is_exposed ||
        node_region(write->node) != loop->body)
        return "is not stepped in every iteration";
    counter->tasklet = (Node *)write->node;
    counter->position = write->position;
    counter->step = increment_of(arena, &write->node->assignments.items[write->position]);
    if (!counter->step || counter->step->has_value)
        return "does not move by a fixed step in every iteration";
    for (const Node *node = region_walk_next(loop->body, NULL); node != write->node;
         node = region_walk_next(loop->body, node))
        if (node->target == loop && node->jump == JUMP_CONTINUE)
            return "is not stepped after a continue";
    return NULL;
}

static const char *find_end(Arena *arena, const Node *loop, const Effects *effects,
                            Counter *counter)
{
    int64_t direction = index_is_nonnegative(index_offset(arena, counter->step, -1)) ? 1 : -1;
    const Index *stride = index_scale(arena, counter->step, direction);
    if (!index_is_nonnegative(index_offset(arena, stride, -1)))
        return "has a step whose sign is not known";

    /* The loop runs while `gap` is positive; or not negative; or not zero. */
    Operator op = loop->condition->op;
    const Expr *const *sides = loop->condition->operands;
    const Index *gap =
        index_subtract(arena, index_from_expr(arena, sides[1]), index_from_expr(arena, sides[0]));
    const Index *present = index_from_expr(arena, expr_variable(arena, counter->scalar));
    const Index *progress = index_scale(arena, present, direction);
    if (op == OP_GREATER || op == OP_GREATER_EQUAL ||
        (op == OP_NOT_EQUAL && index_mentions(index_add(arena, gap, progress), counter->scalar)))
        gap = index_scale(arena, gap, -1);
    bool is_inclusive = op == OP_LESS_EQUAL || op == OP_GREATER_EQUAL;
    const Index *bound = index_offset(arena, index_add(arena, gap, progress), is_inclusive);
    counter->end = index_scale(arena, bound, direction);
    if (index_mentions(bound, counter->scalar) || index_scale(arena, bound, 4)->overflowed)
        return "does not move toward a bound";
    if (effects_change_index(effects, bound))
        return "is compared with something that the loop changes";

    Type type = counter->scalar->type;
    const Expr *scalar = expr_variable(arena, counter->scalar);
    bool is_compared_plainly = expr_equal(sides[0], scalar) || expr_equal(sides[1], scalar);
    if (op == OP_NOT_EQUAL && (!index_is(stride, 1) || !is_exact(type) || effects->callback ||
                               node_own_jump(loop) || node_escaping_jump(loop)))
        return "may miss its bound";
    if (!is_exact(type) && (is_inclusive || !index_is(stride, 1) || !is_compared_plainly))
        return "may wrap around";
    return NULL;
}

const char *counter_find(const Graph *graph, Arena *scratch, const Node *loop, Counter *counter)
{
    const Expr *test = loop->condition;
    if (!test)
        return "it already runs over a range";
    if (loop->body->is_machine)
        return "its body is a state machine";
    if (test->kind != EXPR_OPERATION || !operator_is_comparison(test->op) || test->op == OP_EQUAL ||
        !type_is(expr_operand_type(test), CLASS_INTEGER) || expr_operand_type(test) == TYPE_U64)
        return "its condition is not one comparison of integers that fit i64";
    Effects effects = region_effects(scratch, loop->body);
    VariableList variables = {0};
    expr_collect_variables(scratch, test, &variables);
    for_each (variable, variables) {
        if ((*variable)->rank || !type_is((*variable)->type, CLASS_INTEGER) ||
            (*variable)->type == TYPE_U64 || !effects_write(&effects, *variable))
            continue;
        *counter = (Counter){.scalar = *variable};
        const char *fault = find_step(graph->arena, loop, &effects, counter);
        if (!fault)
            fault = find_end(graph->arena, loop, &effects, counter);
        return fault ? arena_format(scratch, "the counter '%s' %s", (*variable)->name, fault)
                     : NULL;
    }
    return "its condition reads no integer scalar that the loop changes";
}

/* The scalar's value when the loop starts, if that is made of symbols; else NULL. */
static const Index *known_start(Arena *arena, Arena *scratch, const Node *loop, Variable *scalar)
{
    const Node *earlier = loop->region->is_machine ? NULL : statement_previous(loop);
    for (int k = 0; earlier && k < START_REACH; k++, earlier = statement_previous(earlier)) {
        Effects effects = node_effects(scratch, earlier);
        const Access *write = NULL;
        for_each (access, effects.accesses)
            if (access->array == scalar && access_writes(access))
                write = access;
        if (!write)
            continue;
        if (earlier->kind != NODE_TASKLET || write->is_exposed || write->condition ||
            write->kind != ACCESS_WRITE)
            return NULL;
        const Expr *value = earlier->assignments.items[write->position].value;
        const Index *start = expr_is_callback(value) ? NULL : index_from_expr(arena, value);
        return start && !start->has_value ? start : NULL;
    }
    return NULL;
}

/* Whether the scalar must be right all along: a jump may leave, something reads it by reference,
   or a store after a loop that never ran could race in a map around. */
static bool must_stay_current(Arena *scratch, const Node *loop, const Variable *scalar)
{
    if (node_escaping_jump(loop))
        return true;
    for_each_node (node, loop->body) {
        if (node->target == loop && node->jump == JUMP_BREAK)
            return true;
        for (int p = 0; node->callee && p < node->callee->parameters.count; p++)
            if (node->arguments[p].window.element &&
                node->arguments[p].window.element->variable == scalar)
                return true;
    }
    Effects effects = region_effects(scratch, loop->body);
    for_each (access, effects.accesses)
        if (access->array == scalar && access->is_exposed)
            return true;
    for (const Node *outer = node_parent(loop); outer; outer = node_parent(outer))
        if (outer->kind == NODE_MAP)
            return !variable_is_inside(scalar, outer);
    return false;
}

static void replace_reads(Graph *graph, Arena *scratch, Node *loop, const Counter *counter,
                          const Expr *before, const Expr *after)
{
    Rewriter rewriter = {.arena = graph->arena, .scratch = scratch};
    rewriter_set_value(&rewriter, counter->scalar, before);
    for_each_statement (statement, loop->body) {
        if (statement != counter->tasklet) {
            rewrite_node(&rewriter, statement);
            continue;
        }
        for (int k = 0; k < statement->assignments.count; k++) {
            Assignment *assignment = &statement->assignments.items[k];
            *assignment = rewrite_assignment(&rewriter, *assignment);
            if (k == counter->position) {
                assignment->update = OP_NONE;
                assignment->value = after;
                rewriter_set_value(&rewriter, counter->scalar, after);
            }
        }
    }
}

void counter_make_range(Graph *graph, Arena *scratch, Node *loop, const Counter *counter)
{
    Arena *arena = graph->arena;
    Variable *scalar = counter->scalar;
    const Expr *target = expr_variable(arena, scalar);
    Range range = {symbol_create(arena, scalar->name), known_start(arena, scratch, loop, scalar),
                   counter->end, counter->step};
    range.iterator->type = scalar->type;
    if (!range.begin) {
        Node *scope = node_create(graph, NODE_SCOPE, arena_format(scratch, "%s.range", loop->label),
                                  loop->location);
        Variable *begin = symbol_create(arena, arena_format(scratch, "%s_begin", scalar->name));
        begin->type = scalar->type;
        vector_push(arena, &scope->bindings, (Binding){begin, index_from_expr(arena, target)});
        node_wrap(graph, loop, scope);
        range.begin = index_symbol(arena, begin);
    }
    bool stays_current = must_stay_current(scratch, loop, scalar);
    const Expr *before = expr_cast(arena, scalar->type, expr_variable(arena, range.iterator));
    const Expr *step = expr_cast(arena, scalar->type, expr_from_index(arena, range.step));
    replace_reads(graph, scratch, loop, counter, before, expr_binary(arena, OP_ADD, before, step));
    loop->condition = NULL;
    vector_push(arena, &loop->ranges, range);
    if (stays_current)
        return;

    vector_remove(&counter->tasklet->assignments, counter->position);
    if (counter->tasklet->assignments.count == 0)
        node_delete(graph, counter->tasklet);
    const Index *trips = index_max(arena, range_count(arena, &range), index_constant(arena, 0));
    const Index *final = index_add(arena, range.begin, index_multiply(arena, trips, range.step));
    Assignment store = {.target = target,
                        .value = expr_cast(arena, scalar->type, expr_from_index(arena, final)),
                        .location = loop->location};
    node_insert_after(graph, loop,
                      tasklet_create(graph, arena_format(scratch, "%s.final", loop->label), store));
}
