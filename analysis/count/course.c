/* From a graph and its sizes to a course. */
#include "analysis/count/course.h"

#include "analysis/interval.h"
#include "graph/instance.h"

/* Bindings that use each other could double an index at every step. */
enum { INDEX_SIZE_LIMIT = 1000 };

typedef struct {
    Arena *arena;
    const Accountant *accountant;
    Question question;
    Itinerary itinerary;
    Rewriter rewriter;
    Table levels;   /* symbol -> its loop */
    Table revealed; /* the arrays of those */
    Table privates; /* the arrays declared in the subject */
    int depth, repeats;
    bool is_counting, is_in_index;
    VECTOR(const Node *) jumps; /* that may have been taken, and whose targets have not ended */
} Planner;

static void add_expr(Planner *planner, const Expr *expr, Course *out);
static bool add_region(Planner *planner, const Region *region, Course *out);

/* ---- What is known */

static bool is_data(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS || expr->kind == EXPR_CALL;
}

static bool calls(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_CALL;
}

static bool is_known(const Planner *planner, const Expr *expr)
{
    VariableList variables = {0};
    expr_collect_variables(planner->arena, expr, &variables);
    for_each (variable, variables)
        if (!table_get(&planner->levels, *variable) && !table_get(&planner->revealed, *variable))
            return false;
    return !expr_find(expr, calls, NULL);
}

static bool index_is_known(const Planner *planner, const Index *index)
{
    return !index->overflowed && index->size <= INDEX_SIZE_LIMIT &&
           is_known(planner, expr_from_index(planner->arena, index));
}

/* A known index that is at least `index`, or NULL. */
static const Index *known_limit(const Planner *planner, const Index *index)
{
    Arena *arena = planner->arena;
    const Index *sum = index_constant(arena, index->constant);
    for (int t = 0; t < index->term_count; t++) {
        const Term *term = &index->terms[t];
        const Index *part = index_of_atom(arena, term->atom);
        bool may_choose = interval_needs_all(term);
        for (int k = 0; !index_is_known(planner, part); k++) {
            if (!may_choose || k == term->atom->operand_count)
                return NULL;
            part = term->atom->operands[k];
        }
        sum = index_add(arena, sum, index_scale(arena, part, term->coefficient));
    }
    return index->overflowed || sum->overflowed ? NULL : sum;
}

/* Comparisons of narrow integers become comparisons of indices, which can be reasoned about. */
static const Expr *widen_comparison(const Expr *expr, void *context)
{
    Arena *arena = context;
    if (expr->kind != EXPR_OPERATION || !operator_is_comparison(expr->op) ||
        !type_is(expr_operand_type(expr), CLASS_SIGNED))
        return expr;
    const Index *left = index_from_expr(arena, expr->operands[0]);
    const Index *right = index_from_expr(arena, expr->operands[1]);
    return left->has_value || right->has_value ? expr : expr_relation(arena, left, expr->op, right);
}

/* ---- Legs */

static Course *new_course(Planner *planner)
{
    return arena_new(planner->arena, Course);
}

static Leg *add_leg(Planner *planner, LegKind kind, Course *body, Course *otherwise, Course *out)
{
    Leg *leg = arena_new(planner->arena, Leg);
    *leg = (Leg){kind, .body = body, .otherwise = otherwise ? otherwise : new_course(planner)};
    vector_push(planner->arena, &out->legs, leg);
    return leg;
}

/* Returns the course that may or may not be taken. */
static Course *add_chance(Planner *planner, LegKind kind, Course *out)
{
    return add_leg(planner, kind, new_course(planner), NULL, out)->body;
}

static bool is_partly_known(const Planner *planner, const Expr *condition)
{
    if (condition->kind != EXPR_OPERATION ||
        (condition->op != OP_AND && condition->op != OP_OR && condition->op != OP_NOT))
        return is_known(planner, condition);
    for (int k = 0; k < condition->operand_count; k++)
        if (is_partly_known(planner, condition->operands[k]))
            return true;
    return false;
}

/* `condition` has been rewritten. Parts of it that are known get tests of their own. */
static void add_test(Planner *planner, const Expr *condition, Course *body, Course *otherwise,
                     Course *out)
{
    if (is_known(planner, condition)) {
        add_leg(planner, LEG_TEST, body, otherwise, out)->condition = condition;
    } else if (!is_partly_known(planner, condition)) {
        add_leg(planner, LEG_EITHER, body, otherwise, out);
    } else if (condition->op == OP_NOT) {
        add_test(planner, condition->operands[0], otherwise, body, out);
    } else {
        Course *rest = new_course(planner);
        bool is_and = condition->op == OP_AND;
        add_test(planner, condition->operands[1], body, otherwise, rest);
        add_test(planner, condition->operands[0], is_and ? rest : body, is_and ? otherwise : rest,
                 out);
    }
}

/* Where to go on in each case; NULL in a case that the sizes rule out. */
typedef struct {
    Course *body, *otherwise;
} Arms;

static Arms add_choice(Planner *planner, const Expr *condition, Course *out)
{
    condition = rewrite_expr(&planner->rewriter, condition);
    VariableList variables = {0};
    expr_collect_variables(planner->arena, condition, &variables);
    bool is_fixed = is_known(planner, condition);
    for_each (variable, variables)
        is_fixed &= (*variable)->kind != VARIABLE_SYMBOL;
    if (is_fixed)
        return point_value(&(Point){0}, condition).integer ? (Arms){out, NULL} : (Arms){NULL, out};
    Arms arms = {new_course(planner), new_course(planner)};
    add_test(planner, condition, arms.body, arms.otherwise, out);
    return arms;
}

/* ---- Expressions */

static void spend(const Planner *planner, Measure measure, double amount, Course *out)
{
    if (planner->is_counting) {
        out->cost.least[measure] += amount;
        out->cost.most[measure] += amount;
    }
}

static void add_operation(const Planner *planner, Operator op, Type type, Course *out)
{
    if (!planner->is_in_index && !planner->question.array)
        spend(planner, type_is(type, CLASS_FLOATING) ? MEASURE_FLOPS : MEASURE_INTEGER_OPERATIONS,
              operator_weight(op, type), out);
}

static void add_index(Planner *planner, const Index *index, Course *out)
{
    bool was_in_index = planner->is_in_index;
    planner->is_in_index = true;
    for (int t = 0; index->has_value && t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        if (atom->kind == ATOM_VALUE)
            add_expr(planner, atom->value, out);
        for (int k = 0; k < atom->operand_count; k++)
            add_index(planner, atom->operands[k], out);
    }
    planner->is_in_index = was_in_index;
}

static void add_subscripts(Planner *planner, const Expr *element, Course *out)
{
    for (int d = 0; d < element->variable->rank; d++)
        add_index(planner, element->subscripts[d], out);
}

static void add_access(Planner *planner, const Expr *element, bool is_write, Course *out)
{
    const Variable *array = element->variable, *only = planner->question.array;
    if (only ? array != only : array->rank == 0)
        return;
    spend(planner, is_write ? MEASURE_STORED : MEASURE_LOADED, type_size(array->type), out);
    if (only || table_get(&planner->privates, array))
        return;
    const Index **subscripts = arena_array(planner->arena, const Index *, array->rank);
    for (int d = 0; subscripts && d < array->rank; d++) {
        subscripts[d] = rewrite_index(&planner->rewriter, element->subscripts[d]);
        if (!index_is_known(planner, subscripts[d]))
            subscripts = NULL;
    }
    vector_push(planner->arena, &out->contacts, (Contact){array, subscripts, is_write});
}

static void add_expr(Planner *planner, const Expr *expr, Course *out)
{
    if (!expr || !out || !planner->is_counting)
        return;
    const Expr *const *operands = expr->operands;
    Operator op = expr->kind == EXPR_OPERATION ? expr->op : OP_NONE;
    if (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS) {
        add_subscripts(planner, expr, out);
        if (expr->kind == EXPR_ELEMENT)
            add_access(planner, expr, false, out);
    } else if (op == OP_AND || op == OP_OR || op == OP_SELECT) {
        add_expr(planner, operands[0], out);
        Arms arms = add_choice(planner, operands[0], out);
        add_expr(planner, operands[1], op == OP_OR ? arms.otherwise : arms.body);
        if (op == OP_SELECT)
            add_expr(planner, operands[2], arms.otherwise);
    } else {
        for (int k = 0; k < expr->operand_count; k++)
            add_expr(planner, operands[k], out);
        if (op != OP_NONE)
            add_operation(planner, op, expr_operand_type(expr), out);
    }
}

/* One that only tests symbols is control, like a range, and costs nothing. */
static void add_condition(Planner *planner, const Expr *condition, Course *out)
{
    if (expr_find(condition, is_data, NULL))
        add_expr(planner, condition, out);
}

static void add_assignments(Planner *planner, AssignmentList assignments, Course *all)
{
    for (int k = 0; planner->is_counting && k < assignments.count; k++) {
        const Assignment *assignment = &assignments.items[k];
        add_condition(planner, assignment->guard, all);
        Course *out = assignment->guard ? add_choice(planner, assignment->guard, all).body : all;
        add_expr(planner, assignment->value, out);
        if (!out || !assignment->target)
            continue;
        add_subscripts(planner, assignment->target, out);
        add_access(planner, assignment->target, true, out);
        if (assignment->update == OP_NONE)
            continue;
        add_operation(planner, assignment->update, assignment->target->type, out);
        if (!planner->question.updates_only_store)
            add_access(planner, assignment->target, false, out);
    }
}

/* ---- Nodes. Those that return a bool say whether they are sure to end in a jump. */

/* Forgets the jumps since `first` that end at the node. Returns whether any may cut a loop short.
 */
static bool end_jumps(Planner *planner, const Node *node, int first)
{
    bool cuts_short = false;
    for (int k = planner->jumps.count - 1; k >= first; k--) {
        const Node *jump = planner->jumps.items[k];
        cuts_short |= jump->target != node || jump->jump == JUMP_BREAK;
        if (jump->target == node)
            vector_remove(&planner->jumps, k);
    }
    return cuts_short;
}

static Course *add_repeats(Planner *planner, Course *out)
{
    planner->repeats++;
    return add_chance(planner, LEG_REPEATS, out);
}

/* Returns the course of one iteration. Where data moves the range, the iterator stays unknown. */
static Course *add_range(Planner *planner, const Range *written, Course *out)
{
    Arena *arena = planner->arena;
    add_index(planner, written->begin, out);
    add_index(planner, written->end, out);
    add_index(planner, written->step, out);
    Range range = rewrite_range(&planner->rewriter, *written);
    const Index *distance = index_subtract(arena, range.end, range.begin);
    bool is_whole = index_is_known(planner, distance);
    if (!is_whole)
        distance = index_is_nonnegative(range.step) ? known_limit(planner, distance) : NULL;
    if (!distance || !index_is_known(planner, range.step))
        return add_repeats(planner, out);

    Leg *loop = add_leg(planner, LEG_LOOP, new_course(planner), NULL, out);
    bool is_placed = index_is_known(planner, range.begin);
    loop->begin = is_placed ? range.begin : index_constant(arena, 0);
    loop->distance = distance;
    loop->step = range.step;
    loop->level = arena_new(arena, Level);
    *loop->level = (Level){*symbol_create(arena, range.iterator->name), .depth = planner->depth++};
    if (planner->depth > planner->itinerary.depth)
        planner->itinerary.depth = planner->depth;
    table_put(arena, &planner->levels, &loop->level->symbol, loop);
    if (is_placed)
        rewriter_set_symbol(&planner->rewriter, range.iterator,
                            index_symbol(arena, &loop->level->symbol));
    return is_whole ? loop->body : add_chance(planner, LEG_EITHER, loop->body);
}

static void add_loop(Planner *planner, const Node *node, Course *out)
{
    int depth = planner->depth, repeats = planner->repeats, first_jump = planner->jumps.count;
    for_each (range, node->ranges)
        out = add_range(planner, range, out);
    if (node->kind == NODE_LOOP && node->ranges.count == 0) {
        add_condition(planner, node->condition, out);
        out = add_repeats(planner, out);
        add_condition(planner, node->condition, out);
    }
    add_region(planner, node->body, out);
    if (end_jumps(planner, node, first_jump)) {
        Course iteration = *out;
        *out = (Course){0};
        *add_chance(planner, LEG_EITHER, out) = iteration;
    }
    planner->depth = depth;
    planner->repeats = repeats;
}

static void bind(Planner *planner, const Node *scope, Course *out)
{
    for_each (binding, scope->bindings) {
        add_index(planner, binding->value, out);
        const Index *value = rewrite_index(&planner->rewriter, binding->value);
        if (index_is_known(planner, value))
            rewriter_set_symbol(&planner->rewriter, binding->symbol, value);
    }
}

static bool add_scope(Planner *planner, const Node *scope, Course *out)
{
    int first_jump = planner->jumps.count;
    bind(planner, scope, out);
    bool jumps = add_region(planner, scope->body, out);
    int jump_count = planner->jumps.count;
    end_jumps(planner, scope, first_jump);
    return jumps && jump_count == planner->jumps.count;
}

/* If only one arm gets to the end, what follows the branch goes on in that arm. */
static bool add_branch(Planner *planner, const Node *branch, Course **out)
{
    add_condition(planner, branch->condition, *out);
    Arms arms = add_choice(planner, branch->condition, *out);
    int before = planner->jumps.count;
    bool body_jumps = !arms.body || add_region(planner, branch->body, arms.body);
    int between = planner->jumps.count;
    bool other_jumps = !arms.otherwise || add_region(planner, branch->otherwise, arms.otherwise);
    int after = planner->jumps.count;
    if (body_jumps && other_jumps)
        return true;
    if (body_jumps != other_jumps)
        *out = body_jumps ? arms.otherwise : arms.body;
    if ((!body_jumps && between > before) || (!other_jumps && after > between))
        *out = add_chance(planner, LEG_EITHER, *out);
    return false;
}

/* Leaves in `out` the course of what follows the node. */
static bool add_node(Planner *planner, const Node *node, Course **out)
{
    int first_jump = planner->jumps.count;
    bool jumps = false;
    switch (node->kind) {
    case NODE_BRANCH:
        return add_branch(planner, node, out);
    case NODE_JUMP:
        vector_push(planner->arena, &planner->jumps, node);
        return true;
    case NODE_TASKLET:
        add_assignments(planner, node->assignments, *out);
        break;
    case NODE_SCOPE:
        jumps = add_scope(planner, node, *out);
        break;
    case NODE_NESTED:
        add_scope(planner, nested_preview(planner->arena, node), *out);
        break;
    default:
        add_loop(planner, node, *out);
        break;
    }
    if (planner->jumps.count > first_jump)
        *out = add_chance(planner, LEG_EITHER, *out);
    return jumps;
}

static bool add_statement(Planner *planner, const Node *statement, Course **out)
{
    const Node *subject = planner->question.subject;
    if (planner->is_counting)
        return add_node(planner, statement, out);
    if (statement != subject && statement->state != subject)
        return (node_is_block(statement) || node_contains(statement, subject)) &&
               add_node(planner, statement, out);
    planner->is_counting = true;
    planner->itinerary.outer_depth = planner->depth;
    planner->itinerary.is_repeated = planner->repeats > 0;
    if (statement == subject || statement == subject->first)
        spend(planner, MEASURE_EXECUTIONS, 1, *out);
    bool jumps = add_node(planner, statement, out);
    planner->is_counting = false;
    return jumps;
}

static bool has_cycle(Arena *arena, const Region *machine)
{
    Table positions = {0};
    int count = 0;
    for (const Node *block = machine->first; block; block = block->next, count++)
        table_put(arena, &positions, block, arena_copy(arena, &count, 1, sizeof count));
    for_each (transition, machine->transitions)
        if (*(int *)table_get(&positions, transition->to) <=
            *(int *)table_get(&positions, transition->from))
            return true;
    return false;
}

static void add_machine(Planner *planner, const Region *machine, Course *out)
{
    int repeats = planner->repeats;
    out = has_cycle(planner->arena, machine) ? add_repeats(planner, out)
                                             : add_chance(planner, LEG_EITHER, out);
    for_each_statement (statement, machine)
        add_statement(planner, statement, &(Course *){out});
    for_each (transition, machine->transitions) {
        add_condition(planner, transition->condition, out);
        add_assignments(planner, transition->assignments, out);
    }
    planner->repeats = repeats;
}

static bool add_region(Planner *planner, const Region *region, Course *out)
{
    const Node *subject = planner->question.subject;
    for (int k = 0; planner->is_counting && k < region->transients.count; k++)
        table_put(planner->arena, &planner->privates, region->transients.items[k], region);
    if (region->is_machine) {
        add_machine(planner, region, out);
        return false;
    }
    /* Where nothing jumps, only the way to the subject matters. */
    if (!planner->is_counting && !planner->accountant->has_jumps && subject->kind != NODE_STATE) {
        const Node *around = region_statement_around(region, subject);
        return around && add_statement(planner, around, &out);
    }
    for_each_statement (statement, region)
        if (add_statement(planner, statement, &out))
            return true;
    return false;
}

Itinerary course_plan(Arena *arena, const Accountant *accountant, Question question)
{
    Planner planner = {
        .arena = arena,
        .accountant = accountant,
        .question = question,
        .rewriter = {.arena = arena, .on_value = widen_comparison, .context = arena},
        .is_counting = !question.subject,
    };
    for_each (size, accountant->sizes)
        rewriter_set_symbol(&planner.rewriter, size->symbol, index_constant(arena, size->value));
    for_each (entry, accountant->revealed.entries) {
        Variable *array = &((Revealed *)entry->value)->array;
        rewriter_rename(&planner.rewriter, entry->key, array);
        table_put(arena, &planner.revealed, array, array);
    }
    Course *course = planner.itinerary.course = new_course(&planner);
    if (question.is_once) {
        NodeList ancestors = node_ancestors(arena, question.subject);
        for_each (ancestor, ancestors)
            bind(&planner, *ancestor, course);
        add_statement(&planner, question.subject, &(Course *){course});
    } else {
        spend(&planner, MEASURE_EXECUTIONS, 1, course);
        add_region(&planner, accountant->graph->body, course);
    }
    course_settle(arena, course);
    return planner.itinerary;
}
