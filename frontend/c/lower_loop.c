/* C's loops. A `for` becomes a counted loop where it provably visits just the values of a range. */
#include "frontend/c/lower_loop.h"
#include "graph/access.h"

static void split(Arena *scratch, const CExpr *expr, COperator op, Parts *parts)
{
    if (expr && expr->kind == C_EXPR_BINARY && expr->op == op) {
        split(scratch, expr->operands[0], op, parts);
        split(scratch, expr->operands[1], op, parts);
    } else if (expr) {
        vector_push(scratch, parts, expr);
    }
}

/* Recognizes `i++`, `i -= step`, `i = i + step` and `i = step + i`. */
static bool match_step(const CExpr *part, Counting *counting)
{
    if ((part->kind != C_EXPR_UPDATE && part->kind != C_EXPR_ASSIGN) ||
        part->operands[0]->kind != C_EXPR_VARIABLE)
        return false;
    const CVariable *counter = part->operands[0]->variable;
    const CExpr *sum = part->kind == C_EXPR_UPDATE ? part : part->operands[1];
    if ((sum->kind != C_EXPR_BINARY && sum != part) || (sum->op != C_ADD && sum->op != C_SUBTRACT))
        return false;
    int side = sum->op == C_ADD && is_variable(sum->operands[1], counter);
    const CExpr *step = sum->operands[1 - side];
    if (!is_variable(sum->operands[side], counter) || !c_is_integer(step->type) ||
        c_mentions(step, counter) || !c_mentions(counting->statement->value, counter))
        return false;
    counting->counter = counter;
    counting->step = step;
    counting->sign = sum->op == C_ADD ? 1 : -1;
    return true;
}

/* Recognizes the tests `i-- > 0`, `i-- != 0` and `i--`, of a loop with no other step. */
static bool match_countdown(Counting *counting)
{
    const CStatement *loop = counting->statement;
    const CExpr *test = loop->value;
    if (!test || loop->step || loop->kind == C_STATEMENT_DO)
        return false;
    bool compares = test->kind == C_EXPR_BINARY &&
                    (test->op == C_GREATER || test->op == C_NOT_EQUAL) &&
                    c_is_null(test->operands[1]);
    const CExpr *step = compares ? test->operands[0] : test;
    return step->kind == C_EXPR_UPDATE && step->yields_old_value && step->op == C_SUBTRACT &&
           c_is_integer(step->type) && type_size(step->type->number) >= 4 &&
           match_step(step, counting);
}

/* Whether the expression may read the counter, as any function may if that is a global. */
static bool may_see(Family *family, const CExpr *expr, const CVariable *counter)
{
    const CStatement alone = {.kind = C_STATEMENT_EXPRESSION, .value = expr};
    return c_mentions(expr, counter) ||
           (counter->storage == C_STORAGE_GLOBAL && c_conduct(family, &alone, counter).calls);
}

/* Whether the text has the form of a counted loop. */
static bool find_counter(Lowering *lowering, Counting *counting)
{
    Family *family = lowering->family;
    const CStatement *loop = counting->statement;
    Parts steps = {0};
    split(family->scratch, loop->step, C_COMMA, &steps);
    counting->counts_down = match_countdown(counting);
    if (!counting->counts_down)
        split(family->scratch, loop->value, C_AND, &counting->bounds);
    for_each (part, steps)
        if (counting->counter || !match_step(*part, counting))
            vector_push(family->scratch, &counting->other_steps, *part);
    const CVariable *counter = counting->counter;
    if (!counter || counter->type->is_volatile || c_usage(family, counter)->is_addressed)
        return false;
    for_each (part, counting->other_steps)
        if (may_see(family, *part, counter) || (*part)->kind != C_EXPR_UPDATE)
            return false;
    for_each (bound, counting->bounds)
        if ((*bound)->kind != C_EXPR_BINARY || (*bound)->op < C_LESS ||
            (*bound)->op > C_NOT_EQUAL || (*bound)->op == C_EQUAL)
            return false;
    Conduct conduct = counting->conduct = c_conduct(family, loop->body, counter);
    bool is_global = counter->storage == C_STORAGE_GLOBAL;
    counting->must_end = !conduct.leaves && !conduct.makes_callbacks;
    counting->is_live = is_global || c_is_live_after(family, lowering->function, loop, counter);
    return !conduct.writes_counter && !(is_global && conduct.calls) &&
           (c_is_integer(counter->type) || (c_is_pointer(counter->type) && !counting->is_live));
}

/* ---- The first clause. */

static void store_first(Lowering *lowering, Counting *counting)
{
    if (counting->is_unset && c_is_pointer(counting->counter->type))
        c_bind_pointer(lowering, counting->counter, counting->first_pointer);
    else if (counting->is_unset)
        c_bind_number(lowering, counting->counter, counting->first);
    counting->is_unset = false;
}

static void take_first(Lowering *lowering, Counting *counting, const CExpr *value)
{
    if (!c_is_pointer(counting->counter->type)) {
        counting->first = c_lower_steering(lowering, value, true);
        return;
    }
    const Object *object = c_object(lowering, counting->counter);
    Pointer pointer = c_lower_pointer(lowering, value);
    c_check_elements(lowering, &pointer, counting->counter->type);
    pointer = c_pointer_retype(lowering, pointer, object->rows, object->row_count);
    counting->first_pointer = c_pointer_freeze(lowering, counting->counter->name, pointer);
}

/* Lowers `variable = value`, or else `effect`; the counter's value is held back while it can be. */
static void lower_start_part(Lowering *lowering, Counting *counting, const CVariable *variable,
                             const CExpr *value, const CExpr *effect)
{
    if (counting->is_unset &&
        (may_see(lowering->family, effect ? effect : value, counting->counter) ||
         (counting->first.value && expr_reads_data(counting->first.value))))
        store_first(lowering, counting);
    if (variable == counting->counter) {
        take_first(lowering, counting, value);
        counting->is_unset = true;
    } else if (effect) {
        c_lower_effect(lowering, effect);
    } else {
        c_initialize(lowering, variable, value);
    }
}

static void lower_start(Lowering *lowering, Counting *counting)
{
    const CStatement *start = counting->statement->start;
    Parts parts = {0};
    if (start && start->kind == C_STATEMENT_UNSUPPORTED)
        c_lower_statement(lowering, start);
    split(lowering->family->scratch, start ? start->value : NULL, C_COMMA, &parts);
    for_each (part, parts) {
        bool sets =
            (*part)->kind == C_EXPR_ASSIGN && is_variable((*part)->operands[0], counting->counter);
        lower_start_part(lowering, counting, sets ? counting->counter : NULL,
                         sets ? (*part)->operands[1] : NULL, *part);
    }
    for (int k = 0; start && k < start->variables.count; k++) {
        const CVariable *variable = start->variables.items[k];
        for (const CType *type = variable->type; type; type = type->target)
            if (may_see(lowering->family, type->extent, counting->counter))
                store_first(lowering, counting);
        c_declare_local(lowering, variable);
        if (variable->initializer)
            lower_start_part(lowering, counting, variable, variable->initializer, NULL);
    }
    if (!counting->is_unset)
        take_first(lowering, counting,
                   &(CExpr){.kind = C_EXPR_VARIABLE,
                            .type = counting->counter->type,
                            .variable = counting->counter});
}

/* ---- Whether the range stays what it was. */

/* C lets an object be written through its own type, of either sign, or as bytes. */
static bool may_share_memory(const Lowering *lowering, const Variable *read,
                             const Variable *written)
{
    if (read->kind != VARIABLE_ARGUMENT || written->kind != VARIABLE_ARGUMENT ||
        (!read->is_open && !written->is_open) || written == lowering->result ||
        variable_list_has(lowering->restricted, read) ||
        variable_list_has(lowering->restricted, written))
        return false;
    return read->type == written->type || type_size(read->type) == 1 ||
           type_size(written->type) == 1 ||
           (type_is(read->type, CLASS_INTEGER) && type_is(written->type, CLASS_INTEGER) &&
            type_size(read->type) == type_size(written->type));
}

/* Whether a callback may have kept the address of a local. Arrays are not followed. */
static bool is_handed_out(const Lowering *lowering, const Variable *local)
{
    for_each (entry, lowering->objects.entries)
        if (((const Object *)entry->value)->scalar == local)
            return c_usage(lowering->family, entry->key)->is_addressed;
    return local->kind == VARIABLE_TRANSIENT && local->rank > 0;
}

static bool changes_range(Lowering *lowering, const Node *loop)
{
    const Range *range = loop->ranges.items;
    if (!range->end->has_value && !range->step->has_value)
        return false;
    Arena *scratch = arena_create(lowering->family->scratch);
    VariableList read = {0};
    index_collect_variables(scratch, range->end, &read);
    index_collect_variables(scratch, range->step, &read);
    Effects effects = region_effects(scratch, loop->body);
    bool changes = false, may_overlap = false;
    for_each (variable, read) {
        changes |= effects.callback && lowering->family->foreign_call &&
                   ((*variable)->kind == VARIABLE_ARGUMENT || is_handed_out(lowering, *variable));
        for_each (access, effects.accesses) {
            changes |= access_writes(access) && access->array == *variable;
            may_overlap |=
                access_writes(access) && may_share_memory(lowering, *variable, access->array);
        }
    }
    arena_destroy(scratch);
    lowering->family->relies_on_guard |= may_overlap && !changes && lowering->is_guarded;
    return changes || (may_overlap && !lowering->is_guarded);
}

/* ---- Building. */

/* The body and then `steps`, which a continue must not skip. */
static void lower_body(Lowering *lowering, const CStatement *statement, Target target,
                       bool has_steps)
{
    Node *body = target.node;
    if (has_steps && c_conduct(lowering->family, statement->body, NULL).continues)
        body =
            c_append(lowering, node_create(lowering->graph, NODE_SCOPE, NULL, statement->location));
    target.outer = lowering->targets;
    target.iteration = body;
    lowering->targets = &target;
    c_lower_into(lowering, body == target.node ? lowering->region : body->body, statement->body);
    lowering->targets = target.outer;
    lowering->location = statement->location;
}

/* The counter gets its final value before the loop, and a jump out of the loop corrects it. */
static void store_final(Lowering *lowering, Counting *counting, const Object *object)
{
    Arena *arena = lowering->arena;
    Range *range = &counting->range;
    range->begin =
        c_bind(lowering, arena_format(arena, "%s_begin", counting->counter->name), range->begin);
    const Index *trips = index_max(arena, range_count(arena, range), index_constant(arena, 0));
    const Index *last = index_add(arena, range->begin, index_multiply(arena, trips, range->step));
    if (index_is(range->step, counting->ascends ? 1 : -1))
        last =
            index_combine(arena, counting->ascends ? ATOM_MAX : ATOM_MIN, range->begin, range->end);
    c_store(lowering, expr_variable(arena, object->scalar), OP_NONE,
            c_number_from_index(lowering, counter_type(counting), last).value);
}

/* NULL, with nothing added, if the body turns out to change what the range reads. */
static Node *build_counted(Lowering *lowering, Counting *counting, const Object *object)
{
    Region *outer = lowering->region;
    Node *before = outer->last;
    Target target = {0};
    if (counting->is_live) {
        store_final(lowering, counting, object);
        target.on_leaving = (Assignment){.target = expr_variable(lowering->arena, object->scalar),
                                         .value = object->number.value};
    }
    const CStatement *statement = counting->statement;
    target.node = c_append(
        lowering, loop_create(lowering->graph, NULL, statement->location, counting->range));
    lowering->region = target.node->body;
    c_assume_range(lowering, &counting->range, counting->ascends);
    lower_body(lowering, statement, target, counting->other_steps.count > 0);
    for_each (step, counting->other_steps)
        c_lower_effect(lowering, *step);
    lowering->region = outer;
    if (!changes_range(lowering, target.node))
        return target.node;
    while (outer->last != before)
        node_delete(lowering->graph, outer->last);
    table_put(lowering->family->scratch, &lowering->uncounted, statement, statement);
    return NULL;
}

static Node *lower_counted(Lowering *lowering, Counting *counting)
{
    Object *object = c_object(lowering, counting->counter), saved = *object;
    int fact_count = lowering->facts.count;
    Node *loop =
        c_find_range(lowering, counting, object) ? build_counted(lowering, counting, object) : NULL;
    *object = saved;
    lowering->facts.count = fact_count;
    return loop;
}

static void leave_unless(Lowering *lowering, Node *loop, const Expr *condition)
{
    Graph *graph = lowering->graph;
    Node *test = branch_create(graph, NULL, loop->location, expr_not(graph->arena, condition));
    region_append(graph, c_append(lowering, test)->body,
                  jump_create(graph, JUMP_BREAK, loop, loop->location));
}

static Node *lower_while(Lowering *lowering, const CStatement *statement)
{
    Node *loop =
        c_append(lowering, node_create(lowering->graph, NODE_LOOP, NULL, statement->location));
    bool tests_last = statement->kind == C_STATEMENT_DO;
    loop->condition = expr_bool(lowering->arena, true);
    lowering->region = loop->body;
    if (statement->value && !tests_last) {
        const Expr *condition = c_lower_condition(lowering, statement->value);
        if (loop->body->first)
            leave_unless(lowering, loop, condition);
        else
            loop->condition = condition;
    }
    lower_body(lowering, statement, (Target){.node = loop}, tests_last || statement->step);
    c_lower_effect(lowering, statement->step);
    if (tests_last)
        leave_unless(lowering, loop, c_lower_condition(lowering, statement->value));
    return loop;
}

/* `do { ... } while (0)` only groups statements. */
static Node *lower_once(Lowering *lowering, const CStatement *statement)
{
    Node *scope =
        c_append(lowering, node_create(lowering->graph, NODE_SCOPE, NULL, statement->location));
    lowering->region = scope->body;
    lower_body(lowering, statement, (Target){.node = scope}, false);
    return scope;
}

static void check_private_counter(Lowering *lowering, const CStatement *loop)
{
    const CVariable *counter = loop->private_counter;
    if (counter &&
        (counter->storage == C_STORAGE_GLOBAL || c_usage(lowering->family, counter)->is_addressed ||
         c_is_live_after(lowering->family, lowering->function, loop, counter)))
        REFUSE(lowering, "declare the counter in the `for`",
               "the private copy of '%s', whose original is still needed", counter->name);
}

Node *c_lower_loop(Lowering *lowering, const CStatement *statement)
{
    Region *outer = lowering->region;
    Counting counting = {.statement = statement};
    Node *loop = NULL;
    lowering->location = statement->location;
    check_private_counter(lowering, statement);
    if (statement->kind == C_STATEMENT_DO && statement->value->kind == C_EXPR_CONSTANT &&
        c_is_null(statement->value)) {
        loop = lower_once(lowering, statement);
    } else if (!table_get(&lowering->uncounted, statement) && find_counter(lowering, &counting)) {
        lower_start(lowering, &counting);
        loop = lower_counted(lowering, &counting);
        if (!loop)
            store_first(lowering, &counting);
    } else if (statement->start) {
        c_lower_statement(lowering, statement->start);
    }
    if (!loop)
        loop = lower_while(lowering, statement);
    lowering->region = outer;
    return loop;
}
