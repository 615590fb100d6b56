/* Puts constants, index expressions and other scalars in the place of the scalars and the bound
   symbols that hold them, and folds the result. The definitions stay, for unused.c to remove.

   One walk in the order of execution. What is learnt in a region is forgotten at its end, and what
   a loop writes is forgotten at its start. */
#include "transforms/simplify/fold.h"

typedef struct Scalar {
    int version;       /* counts the writes */
    const Expr *value; /* what it is known to hold, or NULL */
    /* If that is another scalar, it holds only while this is its version. */
    const struct Scalar *source;
    int source_version;
} Scalar;

typedef struct {
    Simplifier *simplifier;
    Rewriter rewriter;
    Folder folder;
    Table scalars;
    VECTOR(Scalar *) learnt;
} Walk;

static Scalar *scalar_of(Walk *walk, const Variable *variable)
{
    Scalar *scalar = table_get(&walk->scalars, variable);
    if (!scalar) {
        scalar = arena_new(walk->simplifier->scratch, Scalar);
        table_put(walk->simplifier->scratch, &walk->scalars, variable, scalar);
    }
    return scalar;
}

static void forget(Walk *walk, const Variable *variable)
{
    Scalar *scalar = table_get(&walk->scalars, variable);
    if (scalar)
        *scalar = (Scalar){.version = scalar->version + 1};
}

static void forget_writes(Walk *walk, const Node *node)
{
    const Survey *survey = walk->simplifier->survey;
    UseList writes = survey_during(survey->writes, survey_period(survey, node));
    for_each (write, writes)
        forget(walk, write->access->array);
}

static void forget_since(Walk *walk, int mark)
{
    while (walk->learnt.count > mark)
        walk->learnt.items[--walk->learnt.count]->value = NULL;
}

/* ---- Expressions */

static const Expr *on_value(const Expr *expr, void *context)
{
    Walk *walk = context;
    const Scalar *scalar =
        expr->kind == EXPR_ELEMENT ? table_get(&walk->scalars, expr->variable) : NULL;
    if (scalar && scalar->value &&
        (!scalar->source || scalar->source->version == scalar->source_version))
        return scalar->value;
    return fold_expr(&walk->folder, expr);
}

static bool has_overflowed(const Expr *expr, void *context)
{
    (void)context;
    if (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS)
        for (int d = 0; d < expr->variable->rank; d++)
            if (expr->subscripts[d]->overflowed)
                return true;
    return expr->kind == EXPR_INDEX && expr->index->overflowed;
}

static void improve_expr(Walk *walk, const Expr **expr)
{
    const Expr *better = rewrite_expr(&walk->rewriter, *expr);
    if (better == *expr || expr_equal(better, *expr) || better->depth > EXPR_DEPTH_LIMIT ||
        expr_find(better, has_overflowed, NULL))
        return;
    *expr = better;
    walk->simplifier->changed = true;
}

static void improve_index(Walk *walk, const Index **index)
{
    const Index *better = rewrite_index(&walk->rewriter, *index);
    if (better == *index || better->overflowed || index_equal(better, *index) ||
        index_find(better, has_overflowed, NULL))
        return;
    *index = better;
    walk->simplifier->changed = true;
}

/* An element that is written or passed stays an element. */
static void improve_place(Walk *walk, const Expr **element)
{
    if (!*element)
        return;
    Variable *array = (*element)->variable;
    const Index *subscripts[RANK_LIMIT] = {0};
    for (int d = 0; d < array->rank; d++) {
        subscripts[d] = (*element)->subscripts[d];
        improve_index(walk, &subscripts[d]);
    }
    if (!indices_equal(subscripts, (*element)->subscripts, array->rank))
        *element = expr_element(walk->simplifier->graph->arena, array, subscripts);
}

/* ---- Assignments */

/* What may stand for a scalar that was given `value`, or NULL. */
static const Expr *stand_in(Walk *walk, const Expr *value)
{
    if (value->kind == EXPR_LITERAL || (value->kind == EXPR_ELEMENT && !value->variable->rank))
        return value;
    return fold_to_symbols(&walk->folder, value);
}

static void learn(Walk *walk, const Assignment *assignment)
{
    const Variable *target = assignment->target->variable;
    forget(walk, target);
    if (target->rank || assignment->guard || assignment->update != OP_NONE)
        return;
    const Expr *value = stand_in(walk, assignment->value);
    if (!value)
        return;
    Scalar *scalar = scalar_of(walk, target);
    scalar->value = value;
    if (value->kind == EXPR_ELEMENT) {
        scalar->source = scalar_of(walk, value->variable);
        scalar->source_version = scalar->source->version;
    }
    vector_push(walk->simplifier->scratch, &walk->learnt, scalar);
}

/* An update of a known integer by a constant is a store. */
static void fold_update(Walk *walk, Assignment *assignment)
{
    const Expr *target = assignment->target;
    if (assignment->update == OP_NONE || !type_is(target->type, CLASS_INTEGER | CLASS_BOOL))
        return;
    Value operands[2], result;
    if (!expr_is_constant(assignment->value, &operands[1]) || target->variable->rank ||
        !expr_is_constant(rewrite_expr(&walk->rewriter, target), &operands[0]) ||
        !operator_apply(assignment->update, target->type, operands, &result))
        return;
    assignment->update = OP_NONE;
    assignment->value = expr_literal(walk->simplifier->graph->arena, target->type, result);
    walk->simplifier->changed = true;
}

/* Returns whether it still does anything. */
static bool improve_assignment(Walk *walk, Assignment *assignment)
{
    Value truth;
    improve_expr(walk, &assignment->guard);
    if (assignment->guard && expr_is_constant(assignment->guard, &truth)) {
        assignment->guard = NULL;
        walk->simplifier->changed = true;
        if (!truth.integer)
            return false;
    }
    improve_expr(walk, &assignment->value);
    improve_place(walk, &assignment->target);
    fold_update(walk, assignment);
    return assignment->update != OP_NONE || !expr_equal(assignment->target, assignment->value);
}

static void walk_assignments(Walk *walk, AssignmentList *assignments)
{
    for_each (assignment, *assignments) {
        if (!improve_assignment(walk, assignment)) {
            assignment->value = NULL;
            continue;
        }
        const Expr *value = assignment->value;
        for (int o = 0; expr_is_callback(value) && o < value->operand_count; o++)
            if (value->operands[o]->kind == EXPR_ADDRESS)
                forget(walk, value->operands[o]->variable);
        if (assignment->target)
            learn(walk, assignment);
    }
    simplifier_sweep(walk->simplifier, assignments);
    for_each (assignment, *assignments)
        if (assignment->target && assignment->target->variable->kind == VARIABLE_LOCAL)
            forget(walk, assignment->target->variable);
}

/* ---- Nodes */

static void walk_node(Walk *walk, Node *node);

static void walk_machine(Walk *walk, Region *machine)
{
    int mark = walk->learnt.count;
    for (const Node *block = machine->first; block; block = block->next)
        forget_writes(walk, block);
    for (Node *block = machine->first; block; block = block->next) {
        walk_node(walk, block);
        forget_since(walk, mark);
    }
    for_each (transition, machine->transitions) {
        walk->folder.where = transition->from;
        improve_expr(walk, &transition->condition);
        walk_assignments(walk, &transition->assignments);
        forget_since(walk, mark);
    }
}

/* What is learnt in a region that `is_certain` to run holds after it, but for its own scalars. */
static void walk_region(Walk *walk, Region *region, bool is_certain)
{
    int mark = walk->learnt.count;
    for_each (transient, region->transients) {
        for (int d = 0; d < (*transient)->rank; d++) {
            improve_index(walk, &(*transient)->shape[d]);
            if ((*transient)->strides)
                improve_index(walk, &(*transient)->strides[d]);
        }
    }
    if (region->is_machine)
        walk_machine(walk, region);
    else
        for (Node *block = region->first; block; block = block->next)
            walk_node(walk, block);
    for_each (transient, region->transients)
        forget(walk, *transient);
    if (!is_certain)
        forget_since(walk, mark);
}

static void walk_iteration(Walk *walk, Node *node)
{
    if (!node->ranges.count)
        forget_writes(walk, node);
    for_each (range, node->ranges) {
        improve_index(walk, &range->begin);
        improve_index(walk, &range->end);
        improve_index(walk, &range->step);
        /* Only the first range is evaluated before anything runs. */
        if (range == node->ranges.items)
            forget_writes(walk, node);
    }
    improve_expr(walk, &node->condition);
    walk_region(walk, node->body, false);
}

static void walk_branch(Walk *walk, Node *branch)
{
    Value truth;
    improve_expr(walk, &branch->condition);
    if (expr_is_constant(branch->condition, &truth)) {
        walk_region(walk, truth.integer ? branch->body : branch->otherwise, true);
    } else {
        walk_region(walk, branch->body, false);
        walk_region(walk, branch->otherwise, false);
    }
}

static void walk_scope(Walk *walk, Node *scope)
{
    for_each (binding, scope->bindings) {
        improve_index(walk, &binding->value);
        if (fold_is_small(binding->value))
            rewriter_set_symbol(&walk->rewriter, binding->symbol, binding->value);
    }
    walk_region(walk, scope->body, false);
}

static void walk_call(Walk *walk, Node *nested)
{
    for (int p = 0; p < nested->callee->parameters.count; p++) {
        improve_index(walk, &nested->arguments[p].index);
        improve_expr(walk, &nested->arguments[p].value);
        improve_place(walk, &nested->arguments[p].window.element);
    }
    forget_writes(walk, nested);
}

static void walk_node(Walk *walk, Node *node)
{
    walk->folder.where = node;
    switch (node->kind) {
    case NODE_STATE:
        for (Node *compute = node->first; compute; compute = compute->next)
            walk_node(walk, compute);
        break;
    case NODE_LOOP:
    case NODE_MAP:
    case NODE_LIBRARY:
        walk_iteration(walk, node);
        break;
    case NODE_BRANCH:
        walk_branch(walk, node);
        break;
    case NODE_SCOPE:
        walk_scope(walk, node);
        break;
    case NODE_TASKLET:
        walk_assignments(walk, &node->assignments);
        break;
    case NODE_NESTED:
        walk_call(walk, node);
        break;
    case NODE_JUMP:
        break;
    }
}

void simplify_values(Simplifier *simplifier)
{
    Graph *graph = simplifier->graph;
    Walk walk = {.simplifier = simplifier,
                 .folder = {.simplifier = simplifier, .where = graph->body->first}};
    walk.rewriter = (Rewriter){.arena = graph->arena,
                               .scratch = simplifier->scratch,
                               .on_value = on_value,
                               .context = &walk};
    simplifier_survey(simplifier);
    if (graph->body->first)
        walk_region(&walk, graph->body, false);
}
