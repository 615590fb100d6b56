/* Simultaneous substitution. */
#include "graph/rewrite.h"

static void remember(Rewriter *rewriter, Table *table, const void *key, const void *value)
{
    table_put(rewriter->scratch ? rewriter->scratch : rewriter->arena, table, key, value);
}

void rewriter_set_symbol(Rewriter *rewriter, const Variable *symbol, const Index *value)
{
    remember(rewriter, &rewriter->symbols, symbol, value);
}

void rewriter_rename(Rewriter *rewriter, const Variable *variable, Variable *replacement)
{
    remember(rewriter, &rewriter->variables, variable, replacement);
    if (variable->kind == VARIABLE_SYMBOL)
        rewriter_set_symbol(rewriter, variable, index_symbol(rewriter->arena, replacement));
}

void rewriter_redirect(Rewriter *rewriter, const Variable *array, Window window)
{
    remember(rewriter, &rewriter->windows, array,
             arena_copy(rewriter->arena, &window, 1, sizeof window));
}

void rewriter_set_value(Rewriter *rewriter, const Variable *scalar, const Expr *value)
{
    remember(rewriter, &rewriter->values, scalar, value);
}

void rewriter_set_function(Rewriter *rewriter, const Function *function, Function *replacement)
{
    remember(rewriter, &rewriter->functions, function, replacement);
}

/* NULL if nothing in the atom changes. */
static const Index *rewrite_atom(Rewriter *rewriter, const Atom *atom)
{
    if (atom->kind == ATOM_SYMBOL)
        return table_get(&rewriter->symbols, atom->symbol);
    if (atom->kind == ATOM_VALUE) {
        const Expr *value = rewrite_expr(rewriter, atom->value);
        return value == atom->value ? NULL : index_from_expr(rewriter->arena, value);
    }
    const Index *result = NULL;
    for (int k = 0; k < atom->operand_count; k++) {
        const Index *operand = rewrite_index(rewriter, atom->operands[k]);
        if (result) {
            result = index_combine(rewriter->arena, atom->kind, result, operand);
        } else if (operand != atom->operands[k]) {
            /* The first change: take in the operands before it. */
            result = operand;
            for (int earlier = k - 1; earlier >= 0; earlier--)
                result =
                    index_combine(rewriter->arena, atom->kind, atom->operands[earlier], result);
        }
    }
    return result;
}

const Index *rewrite_index(Rewriter *rewriter, const Index *index)
{
    if (!index)
        return NULL;
    Arena *arena = rewriter->arena;
    const Index *sum = NULL;
    for (int k = 0; k < index->term_count; k++) {
        const Index *part = rewrite_atom(rewriter, index->terms[k].atom);
        if (!sum && !part)
            continue;
        if (!sum) {
            sum = index_constant(arena, index->constant);
            for (const Term *term = index->terms; term < index->terms + k; term++)
                sum = index_add(
                    arena, sum,
                    index_scale(arena, index_of_atom(arena, term->atom), term->coefficient));
        }
        if (!part)
            part = index_of_atom(arena, index->terms[k].atom);
        sum = index_add(arena, sum, index_scale(arena, part, index->terms[k].coefficient));
    }
    if (sum)
        index = sum;
    return rewriter->on_index ? rewriter->on_index(index, rewriter->context) : index;
}

/* An element or an address, as a place rather than as the value there. */
static const Expr *rewrite_place(Rewriter *rewriter, const Expr *place)
{
    Arena *arena = rewriter->arena;
    const Index *subscripts[RANK_LIMIT];
    Variable *renamed = table_get(&rewriter->variables, place->variable);
    const Window *window = table_get(&rewriter->windows, place->variable);
    bool has_changed = renamed != NULL;
    for (int k = 0; k < place->variable->rank; k++) {
        subscripts[k] = rewrite_index(rewriter, place->subscripts[k]);
        has_changed |= subscripts[k] != place->subscripts[k];
    }
    const Expr *result = place;
    if (window)
        result = window_element(arena, window, subscripts);
    else if (has_changed)
        result = expr_element(arena, renamed ? renamed : place->variable, subscripts);
    if (rewriter->on_element)
        result = rewriter->on_element(result, rewriter->context);
    if (place->kind == EXPR_ADDRESS && result->kind != EXPR_ADDRESS)
        return expr_address(arena, result->variable, result->subscripts);
    return result;
}

static const Expr *rewrite_operands(Rewriter *rewriter, const Expr *expr)
{
    const Expr *few[3];
    const Expr **operands = expr->operand_count <= COUNT_OF(few)
                                ? few
                                : arena_array(rewriter->arena, const Expr *, expr->operand_count);
    bool has_changed = false;
    for (int k = 0; k < expr->operand_count; k++) {
        operands[k] = rewrite_expr(rewriter, expr->operands[k]);
        has_changed |= operands[k] != expr->operands[k];
    }
    Function *function =
        expr->kind == EXPR_CALL ? table_get(&rewriter->functions, expr->function) : NULL;
    if (function)
        return expr_call(rewriter->arena, function, operands, expr->operand_count);
    return has_changed ? expr_with_operands(rewriter->arena, expr, operands) : expr;
}

const Expr *rewrite_expr(Rewriter *rewriter, const Expr *expr)
{
    if (!expr)
        return NULL;
    if (expr->kind == EXPR_ADDRESS)
        return rewrite_place(rewriter, expr);
    const Expr *result;
    if (expr->kind == EXPR_ELEMENT) {
        result = table_get(&rewriter->values, expr->variable);
        if (!result)
            result = rewrite_place(rewriter, expr);
    } else if (expr->kind == EXPR_INDEX) {
        const Index *index = rewrite_index(rewriter, expr->index);
        result = index == expr->index ? expr : expr_from_index(rewriter->arena, index);
    } else {
        result = rewrite_operands(rewriter, expr);
    }
    return rewriter->on_value ? rewriter->on_value(result, rewriter->context) : result;
}

Range rewrite_range(Rewriter *rewriter, Range range)
{
    range.begin = rewrite_index(rewriter, range.begin);
    range.end = rewrite_index(rewriter, range.end);
    range.step = rewrite_index(rewriter, range.step);
    return range;
}

Assignment rewrite_assignment(Rewriter *rewriter, Assignment assignment)
{
    assignment.guard = rewrite_expr(rewriter, assignment.guard);
    assignment.value = rewrite_expr(rewriter, assignment.value);
    if (assignment.target)
        assignment.target = rewrite_place(rewriter, assignment.target);
    return assignment;
}

void rewrite_node_head(Rewriter *rewriter, Node *node)
{
    for_each (range, node->ranges)
        *range = rewrite_range(rewriter, *range);
    node->condition = rewrite_expr(rewriter, node->condition);
    for_each (binding, node->bindings)
        binding->value = rewrite_index(rewriter, binding->value);
    for_each (assignment, node->assignments)
        *assignment = rewrite_assignment(rewriter, *assignment);
    for (int k = 0; node->callee && k < node->callee->parameters.count; k++) {
        Argument *argument = &node->arguments[k];
        argument->index = rewrite_index(rewriter, argument->index);
        argument->value = rewrite_expr(rewriter, argument->value);
        if (argument->window.element)
            argument->window.element = rewrite_place(rewriter, argument->window.element);
    }
}

void rewrite_node(Rewriter *rewriter, Node *node)
{
    rewrite_node_head(rewriter, node);
    for (Node *inner = node->first; inner; inner = inner->next)
        rewrite_node(rewriter, inner);
    if (node->body)
        rewrite_region(rewriter, node->body);
    if (node->otherwise)
        rewrite_region(rewriter, node->otherwise);
}

void rewrite_shape(Rewriter *rewriter, Variable *array)
{
    for (int k = 0; k < array->rank; k++) {
        array->shape[k] = rewrite_index(rewriter, array->shape[k]);
        if (array->strides)
            array->strides[k] = rewrite_index(rewriter, array->strides[k]);
    }
}

void rewrite_transition(Rewriter *rewriter, Transition *transition)
{
    transition->condition = rewrite_expr(rewriter, transition->condition);
    for_each (assignment, transition->assignments)
        *assignment = rewrite_assignment(rewriter, *assignment);
}

void rewrite_region(Rewriter *rewriter, Region *region)
{
    for_each (transient, region->transients)
        rewrite_shape(rewriter, *transient);
    for (Node *block = region->first; block; block = block->next)
        rewrite_node(rewriter, block);
    for_each (transition, region->transitions)
        rewrite_transition(rewriter, transition);
}

const Index *index_substitute(Arena *arena, const Index *index, const Variable *symbol,
                              const Index *value)
{
    if (!index_mentions(index, symbol))
        return index;
    Rewriter rewriter = {.arena = arena};
    rewriter_set_symbol(&rewriter, symbol, value);
    return rewrite_index(&rewriter, index);
}

Window window_whole(Arena *arena, Variable *array)
{
    Window window = {0};
    const Index *subscripts[RANK_LIMIT];
    for (int k = 0; k < array->rank; k++) {
        vector_push(arena, &window.axes, symbol_create(arena, arena_format(arena, "d%d", k)));
        subscripts[k] = index_symbol(arena, window.axes.items[k]);
    }
    window.element = expr_element(arena, array, subscripts);
    return window;
}

bool window_is_whole(const Window *window)
{
    if (window->axes.count != window->element->variable->rank)
        return false;
    for (int i = 0; i < window->axes.count; i++)
        if (index_as_symbol(window->element->subscripts[i]) != window->axes.items[i])
            return false;
    return true;
}

const Expr *window_element(Arena *arena, const Window *window, const Index *const *subscripts)
{
    Rewriter rewriter = {.arena = arena};
    for (int k = 0; k < window->axes.count; k++)
        rewriter_set_symbol(&rewriter, window->axes.items[k], subscripts[k]);
    return rewrite_place(&rewriter, window->element);
}
