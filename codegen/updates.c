/* Finding the updates in which iterations meet, and moving them into scalars. */
#include "codegen/passes.h"

/* More accumulators than this for one array would not stay in registers. */
#define ACCUMULATOR_LIMIT 32

static bool same_place(const Expr *left, const Expr *right)
{
    return left->kind == EXPR_ELEMENT && right->kind == EXPR_ELEMENT &&
           indices_equal(left->subscripts, right->subscripts, left->variable->rank);
}

/* Whether the subscript takes another value in each iteration of the node's range. */
static bool tells_iterations_apart(const Index *subscript, const Statement *loop)
{
    bool found = false;
    for (int i = 0; i < subscript->term_count; i++) {
        const Atom *atom = subscript->terms[i].atom;
        if (atom->kind != ATOM_SYMBOL)
            return false;
        if (atom->symbol == loop->node->ranges.items[loop->dimension].iterator)
            found = true;
        else if (!atom->symbol->is_size)
            return false;
    }
    return found;
}

/* The common case, which needs no analysis: each iteration has its own row or column. */
static bool is_partitioned(const Statement *loop, const Usage *usage)
{
    for (int axis = 0; axis < usage->array->rank; axis++) {
        const Index *subscript = usage->touches.items[0].element->subscripts[axis];
        bool is_apart = tells_iterations_apart(subscript, loop);
        for_each (touch, usage->touches)
            is_apart = is_apart && touch->element->kind == EXPR_ELEMENT &&
                       index_equal(touch->element->subscripts[axis], subscript);
        if (is_apart)
            return true;
    }
    return false;
}

/* Whether iterations choose their elements by private scalars alone, so that nothing can be proved.
 */
static bool is_scattered(Arena *arena, const Statement *loop, const Expr *element)
{
    const Node *node = loop->node;
    NodeList nodes = node_subtree(arena, node);
    for_each (inner, nodes) {
        for (int k = *inner == node ? loop->dimension : 0; k < (*inner)->ranges.count; k++)
            if (expr_mentions(element, (*inner)->ranges.items[k].iterator))
                return false;
        for_each (binding, (*inner)->bindings)
            if (expr_mentions(element, binding->symbol))
                return false;
    }
    VariableList variables = {0};
    expr_collect_variables(arena, element, &variables);
    for_each (variable, variables)
        if ((*variable)->rank == 0 && variable_is_inside(*variable, node))
            return true;
    return false;
}

static Answer ask_if_apart(Arena *arena, Analysis *analysis, const Statement *loop,
                           const Variable *array)
{
    const Expr *when = NULL;
    for (int i = 0; i <= loop->dimension; i++)
        when = expr_and(arena, when,
                        analysis_compare_sides(analysis, arena, &loop->node->ranges.items[i],
                                               i < loop->dimension ? OP_EQUAL : OP_LESS));
    Conflicts question = {.first = loop->node,
                          .second = loop->node,
                          .around = loop->node,
                          .when = when,
                          .updates = UPDATES_CONFLICT,
                          .only = array};
    return analysis_no_conflict(analysis, &question);
}

/* Whether one iteration of a map may update an element several times, in an order that rounds. */
static bool order_shows(const Program *program, const Node *map, const Usage *usage)
{
    int count = 0;
    for_each (touch, usage->touches)
        count += touch->kind == ACCESS_UPDATE &&
                 operator_update_rounds(touch->statement->update, usage->array->type);
    if (count == 0 || map->kind != NODE_MAP || program->graph->may_reassociate)
        return false;
    bool repeats = count > 1 || map->body->is_machine;
    for_each_node (node, map->body)
        repeats |= node->kind == NODE_LOOP || (node->kind == NODE_LIBRARY && !node->is_unordered) ||
                   (node->region && node->region->is_machine);
    return repeats;
}

/* Whether data chooses which elements are updated, or whether they are. */
static bool is_steered(Arena *arena, const Node *map, const Usage *usage)
{
    for_each (touch, usage->touches)
        for (int axis = 0; axis < usage->array->rank; axis++)
            if (touch->element->subscripts[axis]->has_value)
                return true;
    NodeList nodes = node_subtree(arena, map);
    for_each (item, nodes) {
        const Node *node = *item;
        if (node->kind != NODE_TASKLET && node_own_effects(arena, node).accesses.count > 0)
            return true;
        for_each (assignment, node->assignments)
            if (expr_reads(arena, assignment->guard, node).count > 0)
                return true;
    }
    return false;
}

/* A step makes a map of a loop only if the analysis proves its rounding updates apart. So where
   that finds a witness, or data keeps it from an answer, the map is the user's own. */
static Meeting decide_with_care(Arena *arena, Analysis *analysis, const Statement *loop,
                                const Usage *usage)
{
    bool has_data = is_steered(arena, loop->node, usage);
    int64_t given_up = analysis_effort(analysis).past_quota;
    bool wanted_witnesses = analysis_want_witnesses(analysis, !has_data);
    Verdict verdict = ask_if_apart(arena, analysis, loop, usage->array).verdict;
    analysis_want_witnesses(analysis, wanted_witnesses);
    if (verdict == VERDICT_PROVED)
        return MEETING_NEVER;
    return verdict == VERDICT_REFUTED ||
                   (has_data && analysis_effort(analysis).past_quota == given_up)
               ? MEETING_ALLOWED
               : MEETING_IN_DOUBT;
}

Meeting updates_meeting(const Program *program, Analysis *analysis, const Statement *loop,
                        const Usage *usage)
{
    Arena *arena = program->arena;
    bool is_updated = false;
    for_each (touch, usage->touches)
        is_updated |= touch->kind == ACCESS_UPDATE;
    if (loop->node->is_disjoint || !is_updated || is_partitioned(loop, usage))
        return MEETING_NEVER;
    if (order_shows(program, loop->node, usage))
        return decide_with_care(arena, analysis, loop, usage);
    if (usage->array->rank == 0)
        return MEETING_ALLOWED;
    for_each (touch, usage->touches)
        if (touch->kind == ACCESS_UPDATE && is_scattered(arena, loop, touch->element))
            return MEETING_ALLOWED;
    return proved(ask_if_apart(arena, analysis, loop, usage->array)) ? MEETING_NEVER
                                                                     : MEETING_ALLOWED;
}

bool updates_may_regroup(const Program *program, Analysis *analysis, const Statement *loop,
                         const Usage *usage)
{
    return !order_shows(program, loop->node, usage) ||
           updates_meeting(program, analysis, loop, usage) == MEETING_ALLOWED;
}

static Operator touch_operator(const Touch *touch)
{
    return touch->kind == ACCESS_UPDATE ? touch->statement->update : OP_NONE;
}

Operator updates_sole_operator(const Usage *usage)
{
    Operator op = touch_operator(&usage->touches.items[0]);
    for_each (touch, usage->touches)
        if (touch_operator(touch) != op)
            return OP_NONE;
    return op;
}

/* Whether `other` is never the element `fixed`, whose subscripts do not change. */
static bool always_differs(Arena *arena, const Expr *fixed, const Expr *other)
{
    for (int i = 0; other->kind == EXPR_ELEMENT && i < fixed->variable->rank; i++) {
        int64_t distance = 0;
        if (index_is_constant(index_subtract(arena, fixed->subscripts[i], other->subscripts[i]),
                              &distance) &&
            distance != 0)
            return true;
    }
    return false;
}

/* Collects the updates of the element; false if something else may see or disturb it. */
static bool gather(Arena *arena, const Usage *usage, Accumulation *accumulation)
{
    accumulation->is_alone = true;
    for_each (touch, usage->touches) {
        bool commutes = touch_operator(touch) == accumulation->op;
        if (commutes && same_place(touch->element, accumulation->element))
            vector_push(arena, &accumulation->updates, touch->statement);
        else if (always_differs(arena, accumulation->element, touch->element))
            continue;
        else if (commutes)
            accumulation->is_alone = false;
        else
            return false;
    }
    return true;
}

AccumulationList updates_invariant(Arena *arena, const Summary *loop, const Usage *usage)
{
    AccumulationList found = {0};
    const Expr *tried[ACCUMULATOR_LIMIT];
    int tried_count = 0;
    for_each (touch, usage->touches) {
        bool is_new = touch->kind == ACCESS_UPDATE && tried_count < ACCUMULATOR_LIMIT &&
                      summary_keeps_place(loop, touch->element);
        for (int i = 0; is_new && i < tried_count; i++)
            is_new = !same_place(tried[i], touch->element);
        if (!is_new)
            continue;
        tried[tried_count++] = touch->element;
        Accumulation accumulation = {.element = touch->element, .op = touch_operator(touch)};
        if (gather(arena, usage, &accumulation))
            vector_push(arena, &found, accumulation);
    }
    return found;
}

static const Expr *redirect(Arena *arena, const Accumulation *accumulation, const char *role,
                            const Expr *start, Surround *surround)
{
    const Variable *array = accumulation->element->variable;
    Variable *scalar =
        variable_create(arena, VARIABLE_TRANSIENT, arena_format(arena, "%s_%s", array->name, role),
                        start->type, 0, NULL);
    vector_push(arena, &surround->before, tree_declare(arena, scalar, start));
    const Expr *value = expr_variable(arena, scalar);
    for_each (update, accumulation->updates) {
        (*update)->target = value;
        (*update)->protection = PROTECTION_NONE;
    }
    return value;
}

Reduction updates_reduce(Arena *arena, const Accumulation *accumulation, Surround *surround)
{
    const Expr *element = accumulation->element;
    Operator op = accumulation->op;
    Protection protection = accumulation->updates.items[0]->protection;
    const Expr *identity = expr_literal(arena, element->type, operator_identity(op, element->type));
    bool is_ranked = (op == OP_MIN || op == OP_MAX) && type_is(element->type, CLASS_REAL);
    const Expr *partial = redirect(arena, accumulation, "partial",
                                   is_ranked ? ranks_of(arena, identity) : identity, surround);
    Reduction reduction = {partial->variable, op};
    if (is_ranked) {
        /* An update passes over a NaN, which has no rank. */
        for_each (update, accumulation->updates)
            (*update)->value = ranks_of(arena, expr_binary(arena, op, (*update)->value, identity));
        partial = ranks_real(arena, partial);
    }

    Statement *combine = tree_assign(arena, element, op, partial);
    combine->protection = protection;
    /* If no update ran, the element need not even exist. */
    if (element->variable->rank > 0)
        combine = tree_if(arena, expr_binary(arena, OP_NOT_EQUAL, partial, identity),
                          tree_list(arena, combine));
    vector_push(arena, &surround->after, combine);
    return reduction;
}

void updates_keep_in_scalar(Arena *arena, const Accumulation *accumulation, Surround *surround)
{
    const Expr *element = accumulation->element;
    const Expr *running = redirect(arena, accumulation, "running", element, surround);
    vector_push(arena, &surround->after, tree_assign(arena, element, OP_NONE, running));
}

StatementList updates_surround(Arena *arena, Statement *loop, Surround surround)
{
    StatementList list = surround.before;
    if (list.count > 0) {
        list.items[0]->comment = loop->comment;
        loop->comment = NULL;
    }
    vector_push(arena, &list, loop);
    tree_extend(arena, &list, surround.after);
    return list;
}
