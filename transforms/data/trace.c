/* Running a statement on expressions instead of values. */
#include "transforms/data/trace.h"

#include "analysis/faults.h"
#include "transforms/arithmetic/values.h"

#include <math.h>

/* Expressions share their parts, so a chain of squarings would otherwise double with each. */
enum { SPELLING_LIMIT = 300 };

/* ---- The walk */

static const Path *path_extend(const Trace *trace, const Path *path, const Expr *test)
{
    return arena_copy(trace->step->scratch, &(Path){path, test}, 1, sizeof(Path));
}

const Expr *trace_resolve(Trace *trace, const Expr *expr)
{
    return rewrite_expr(&trace->resolver, expr);
}

static bool is_too_long(const Expr *expr, void *context)
{
    (void)expr;
    int *count = context;
    return ++*count > SPELLING_LIMIT;
}

/* A value whose inputs the loop may change keeps its name: written out, it would be taken for the
   same expression at a later time. */
static bool can_be_spelt(const Trace *trace, const Expr *value)
{
    int count = 0;
    return value && !expr_is_callback(value) && !expr_find(value, is_too_long, &count) &&
           !effects_change_expr(&trace->effects, value);
}

static void define(Trace *trace, const Variable *scalar, const Expr *value)
{
    rewriter_set_value(&trace->resolver, scalar, can_be_spelt(trace, value) ? value : NULL);
}

static bool is_own_scalar(const Trace *trace, const Variable *variable)
{
    return variable->kind == VARIABLE_LOCAL ||
           (variable->rank == 0 && variable_is_inside(variable, trace->root));
}

static void forget_written(Trace *trace, const Node *node)
{
    Effects effects = node_effects(trace->step->scratch, node);
    for_each (access, effects.accesses)
        if (access_writes(access))
            define(trace, access->array, NULL);
}

static const Expr *note(Trace *trace, const Node *node, const Expr *expr, const Path *path)
{
    const Expr *resolved = trace_resolve(trace, expr);
    if (resolved)
        vector_push(trace->step->scratch, &trace->evaluations, (Evaluation){resolved, path, node});
    return resolved;
}

static void run_assignment(Trace *trace, const Node *node, Assignment *assignment, const Path *path)
{
    Arena *arena = trace->resolver.arena;
    const Expr *guard = note(trace, node, assignment->guard, path);
    if (guard)
        path = path_extend(trace, path, guard);
    const Expr *value = note(trace, node, assignment->value, path);
    const Variable *target = assignment->target ? assignment->target->variable : NULL;
    bool is_own = target && is_own_scalar(trace, target);
    const Expr *old = is_own ? table_get(&trace->resolver.values, target) : NULL;
    if (!is_own)
        note(trace, node, assignment->target, path);
    else if (assignment->update)
        value = old ? expr_updated(arena, assignment->update, old, value) : NULL;
    if (trace->editor) {
        *assignment = rewrite_assignment(trace->editor, *assignment);
        const Expr *stored = is_own && value && assignment->update
                                 ? trace->stored(value, trace->editor->context)
                                 : NULL;
        if (stored) {
            assignment->update = OP_NONE;
            assignment->value = stored;
        }
    }
    if (is_own && guard)
        value = old && value ? expr_select(arena, guard, value, old) : NULL;
    if (is_own)
        define(trace, target, value);
}

static void run_region(Trace *trace, const Region *region, const Path *path);

static Table values_now(const Trace *trace)
{
    Table copy = {0};
    for_each (entry, trace->resolver.values.entries)
        table_put(trace->step->scratch, &copy, entry->key, entry->value);
    return copy;
}

static void run_branch(Trace *trace, const Node *branch, const Expr *test, const Path *path)
{
    Arena *arena = trace->resolver.arena;
    Table before = values_now(trace);
    run_region(trace, branch->body, path_extend(trace, path, test));
    Table chosen = trace->resolver.values;
    trace->resolver.values = before;
    run_region(trace, branch->otherwise, path_extend(trace, path, expr_not(arena, test)));
    Table other = values_now(trace);
    for_each (entry, other.entries) {
        const Expr *value = table_get(&chosen, entry->key);
        if (value != entry->value)
            define(trace, entry->key,
                   value && entry->value ? expr_select(arena, test, value, entry->value) : NULL);
    }
}

/* The ranges of the root's points are the caller's concern. */
static bool surely_enters(const Trace *trace, const Node *node)
{
    for_each (range, node->ranges) {
        int64_t count;
        if (range->iterator != trace->point &&
            !(index_is_constant(range_count(trace->step->scratch, range), &count) && count > 0))
            return false;
    }
    return node->ranges.count || node->kind == NODE_SCOPE;
}

/* Ranges are not among the evaluations, so nothing is known of the elements that they read. */
static void edit_head(const Trace *trace, Node *node)
{
    Rewriter editor = *trace->editor;
    if (node->ranges.count)
        editor.on_element = NULL;
    rewrite_node_head(&editor, node);
}

static void run_statement(Trace *trace, Node *node, const Path *path)
{
    for_each (assignment, node->assignments)
        run_assignment(trace, node, assignment, path);
    if (node->callee)
        forget_written(trace, node);
    if (!node->body)
        return;
    bool repeats = node->kind != NODE_BRANCH && node->kind != NODE_SCOPE;
    if (repeats)
        forget_written(trace, node);
    for_each (binding, node->bindings) {
        Arena *arena = trace->resolver.arena;
        const Expr *value = note(trace, node, expr_from_index(arena, binding->value), path);
        if (!effects_change_expr(&trace->effects, value))
            rewriter_set_symbol(&trace->resolver, binding->symbol, index_from_expr(arena, value));
    }
    const Expr *test = note(trace, node, node->condition, path);
    if (trace->editor)
        edit_head(trace, node);
    if (node->kind == NODE_BRANCH)
        run_branch(trace, node, test, path);
    else
        run_region(trace, node->body,
                   surely_enters(trace, node) ? path : path_extend(trace, path, NULL));
    if (repeats || node_own_jump(node))
        forget_written(trace, node);
}

static void run_region(Trace *trace, const Region *region, const Path *path)
{
    for_each_statement (statement, region) {
        if (region->is_machine) {
            forget_written(trace, region->owner);
            path = path_extend(trace, path, NULL);
        }
        run_statement(trace, statement, path);
        if (node_escaping_jump(statement))
            path = path_extend(trace, path, NULL);
    }
    if (region->is_machine)
        forget_written(trace, region->owner);
}

Trace trace_create(Step *step, Node *root, const Node *loop)
{
    return (Trace){.step = step,
                   .root = root,
                   .loop = loop,
                   .effects = node_effects(step->scratch, loop),
                   .resolver = {.arena = step->scratch, .scratch = step->scratch}};
}

/* Takes in the steady scalars that a statement of the loop defines. */
static void run_earlier(Trace *trace, const Node *statement)
{
    if (statement->kind != NODE_TASKLET || node_effects(trace->step->scratch, statement).callback) {
        forget_written(trace, statement);
        return;
    }
    for_each (assignment, statement->assignments) {
        const Variable *target = assignment->target ? assignment->target->variable : NULL;
        if (!target || target->rank)
            continue;
        bool is_steady = !assignment->guard && !assignment->update &&
                         !trace_unsteady(trace, trace_resolve(trace, assignment->value));
        define(trace, target, is_steady ? note(trace, statement, assignment->value, NULL) : NULL);
    }
}

void trace_run(Trace *trace)
{
    const Node *loop = trace->loop;
    bool is_sure = node_parent(trace->root) == loop && !loop->body->is_machine &&
                   !node_own_jump(loop) && !node_escaping_jump(loop);
    trace->evaluations.count = 0;
    trace->resolver.values = trace->resolver.symbols = (Table){0};
    if (is_sure) {
        for (const Node *earlier = region_first_statement(loop->body); earlier != trace->root;
             earlier = statement_next(earlier))
            run_earlier(trace, earlier);
        forget_written(trace, trace->root);
    }
    run_statement(trace, trace->root, is_sure ? NULL : path_extend(trace, NULL, NULL));
}

/* ---- Evaluating early */

static bool is_bound_inside(Arena *arena, const Node *loop, const Variable *symbol)
{
    NodeList inside = node_subtree(arena, loop);
    for_each (node, inside) {
        for_each (range, (*node)->ranges)
            if (range->iterator == symbol)
                return true;
        for_each (binding, (*node)->bindings)
            if (binding->symbol == symbol)
                return true;
    }
    return false;
}

const Variable *trace_unsteady(const Trace *trace, const Expr *resolved)
{
    Arena *arena = trace->step->scratch;
    VariableList variables = {0};
    expr_collect_variables(arena, resolved, &variables);
    for_each (item, variables) {
        const Variable *variable = *item;
        if (variable->kind == VARIABLE_SYMBOL
                ? variable != trace->point && is_bound_inside(arena, trace->loop, variable)
                : variable->kind == VARIABLE_LOCAL || variable_is_inside(variable, trace->loop) ||
                      effects_write(&trace->effects, variable))
            return variable;
    }
    return NULL;
}

static bool is_same(const Expr *expr, void *wanted)
{
    return expr_equal(expr, wanted);
}

static bool surely_evaluates(const Expr *expr, const Expr *part);

static bool index_surely_evaluates(const Index *index, const Expr *part)
{
    for (int k = 0; index->has_value && k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        if (atom->kind == ATOM_VALUE && surely_evaluates(atom->value, part))
            return true;
        for (int i = 0; i < atom->operand_count; i++)
            if (index_surely_evaluates(atom->operands[i], part))
                return true;
    }
    return false;
}

static bool surely_evaluates(const Expr *expr, const Expr *part)
{
    if (expr_equal(expr, part))
        return true;
    for (int k = 0; expr->kind == EXPR_ELEMENT && k < expr->variable->rank; k++)
        if (index_surely_evaluates(expr->subscripts[k], part))
            return true;
    for (int k = 0; k < expr->operand_count; k++)
        if (!operand_is_lazy(expr, k) && surely_evaluates(expr->operands[k], part))
            return true;
    return false;
}

static bool path_leads_to(const Path *path, const Path *later)
{
    while (later && later != path)
        later = later->parent;
    return later == path;
}

/* Finds the steady condition under which the root evaluates an expression: NULL for always. */
static bool find_condition(const Trace *trace, const Expr *expr, const Expr **condition)
{
    const Evaluation *first = NULL;
    for_each (evaluation, trace->evaluations) {
        if (!expr_find(evaluation->expr, is_same, (void *)expr))
            continue;
        if (!first && !surely_evaluates(evaluation->expr, expr))
            return false;
        first = first ? first : evaluation;
        if (!path_leads_to(first->path, evaluation->path))
            return false;
    }
    *condition = NULL;
    for (const Path *path = first ? first->path : NULL; path; path = path->parent) {
        if (!path->test || trace_unsteady(trace, path->test))
            return false;
        *condition = expr_and(trace->resolver.arena, path->test, *condition);
    }
    return first != NULL;
}

static bool is_safe_read(const Trace *trace, const Expr *element)
{
    Arena *arena = trace->step->scratch;
    const Variable *array = element->variable;
    if (array->kind == VARIABLE_TRANSIENT || array->is_open)
        return false;
    const Expr *claim = NULL, *outside = NULL;
    for (int k = 0; k < array->rank; k++) {
        const Index *subscript = element->subscripts[k];
        if (subscript->has_value || index_may_fault(subscript))
            return false;
        Range extent = range_create(arena, "i", index_constant(arena, 0), array->shape[k]);
        claim = expr_and(arena, claim, range_membership(arena, &extent, subscript));
    }
    for_each (range, trace->root->ranges)
        if (range->iterator == trace->point)
            outside = expr_not(
                arena, range_membership(arena, range, index_symbol(arena, range->iterator)));
    return !claim || proved(analysis_holds(trace->step->analysis, trace->loop,
                                           expr_or(arena, outside, claim)));
}

/* Gives 0 where the conversion would be undefined. */
static const Expr *convert_safely(Arena *arena, Type type, const Expr *real)
{
    bool is_signed = type_is(type, CLASS_SIGNED);
    double limit = ldexp(1, 8 * type_size(type) - is_signed);
    const Expr *whole = expr_unary(arena, OP_TRUNC, real);
    const Expr *low = expr_literal(arena, real->type, (Value){.real = is_signed ? -limit : 0});
    const Expr *high = expr_literal(arena, real->type, (Value){.real = limit});
    const Expr *fits = expr_and(arena, expr_binary(arena, OP_GREATER_EQUAL, whole, low),
                                expr_binary(arena, OP_LESS, whole, high));
    return expr_select(arena, fits, expr_cast(arena, type, real), expr_integer(arena, type, 0));
}

typedef struct {
    const Trace *trace;
    ExprList parts, replacements;
} Early;

static const Expr *replace_part(const Expr *expr, void *context)
{
    const Early *early = context;
    for (int k = 0; k < early->parts.count; k++)
        if (expr_equal(expr, early->parts.items[k]))
            return early->replacements.items[k];
    return expr;
}

static const Expr *make_early(Early *early, const Expr *expr);

/* The same operation on safe operands, if that cannot fault. */
static const Expr *make_total(Early *early, const Expr *expr)
{
    Arena *arena = early->trace->resolver.arena;
    if (expr->kind == EXPR_INDEX)
        return index_may_fault(expr->index) ? NULL : expr;
    if (expr->kind == EXPR_ELEMENT)
        return is_safe_read(early->trace, expr) ? expr : NULL;
    if (expr->kind == EXPR_LITERAL)
        return expr;
    bool is_conversion = expr->kind == EXPR_CAST && operation_may_fault(expr);
    if (is_conversion ? !type_is(expr->operands[0]->type, CLASS_REAL)
                      : operation_may_fault(expr) && expr->op != OP_SELECT)
        return NULL;
    if (expr->kind == EXPR_CALL)
        return NULL;
    const Expr *operands[3];
    for (int k = 0; k < expr->operand_count; k++)
        if (!(operands[k] = make_early(early, expr->operands[k])))
            return NULL;
    return is_conversion ? convert_safely(arena, expr->type, operands[0])
                         : expr_with_operands(arena, expr, operands);
}

static const Expr *make_early(Early *early, const Expr *expr)
{
    Arena *arena = early->trace->resolver.arena;
    const Expr *replaced = replace_part(expr, early), *condition = NULL;
    if (replaced != expr)
        return replaced;
    bool has_condition = find_condition(early->trace, expr, &condition);
    const Expr *total = has_condition && !condition ? NULL : make_total(early, expr);
    if (total || !has_condition)
        return total;
    Rewriter rewriter = {.arena = arena, .on_value = replace_part, .context = early};
    replaced = rewrite_expr(&rewriter, expr);
    return condition ? expr_select(arena, rewrite_expr(&rewriter, condition), replaced,
                                   expr_integer(arena, expr->type, 0))
                     : replaced;
}

const Expr *trace_early(const Trace *trace, const Expr *resolved, ExprList parts,
                        ExprList replacements)
{
    return make_early(&(Early){trace, parts, replacements}, resolved);
}
