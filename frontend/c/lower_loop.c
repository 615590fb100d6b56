/* C's loops. A `for` becomes a counted loop where it provably visits just the values of a range.

   C lets a compiler assume that a loop with no way out and no I/O ends. So where only an endless
   loop, or one of 2^63 iterations, would tell the two apart, it is counted too. */
#include "frontend/c/lowering.h"
#include "graph/access.h"

#define SHORT_STEP_LIMIT (INT64_C(1) << 20)

typedef VECTOR(const CExpr *) Parts;

typedef struct {
    const CStatement *statement;
    Parts bounds;      /* the conjuncts of the test */
    Parts other_steps; /* what the third clause does beside stepping the counter */
    const CVariable *counter;
    const CExpr *step; /* added to the counter, */
    int64_t sign;      /* times this */
    Conduct conduct;
    bool must_end; /* only its test can end it */
    bool is_live;  /* the counter may be read afterwards */
    bool is_unset; /* the counter's first value is not stored yet */
    Number first;
    Pointer first_pointer;
    Range range;
    bool ascends;
    bool is_capped;   /* by cap_first */
    bool counts_down; /* as `i-- > 0` does, in its test */
} Counting;

static void split(Arena *scratch, const CExpr *expr, COperator op, Parts *parts)
{
    if (expr && expr->kind == C_EXPR_BINARY && expr->op == op) {
        split(scratch, expr->operands[0], op, parts);
        split(scratch, expr->operands[1], op, parts);
    } else if (expr) {
        vector_push(scratch, parts, expr);
    }
}

static bool is_variable(const CExpr *expr, const CVariable *variable)
{
    return expr->kind == C_EXPR_VARIABLE && expr->variable == variable;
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
        if (c_mentions(*part, counter) || (*part)->kind != C_EXPR_UPDATE)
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
    if (counting->is_unset && (c_mentions(effect ? effect : value, counting->counter) ||
                               (counting->first.value && !c_is_fixed(counting->first.value))))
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

/* ---- The range. */

static Type counter_type(const Counting *counting)
{
    return c_is_pointer(counting->counter->type) ? TYPE_I64 : counting->counter->type->number;
}

static bool cannot_wrap(Type type)
{
    return type == TYPE_I32 || type == TYPE_I64;
}

/* A step toward the wrong side never ends the loop, so the test says which side is right. */
static bool find_step(Lowering *lowering, Counting *counting)
{
    Arena *arena = lowering->arena;
    Number number = c_lower_value(lowering, counting->step);
    const Index *step = index_scale(arena, number.index, counting->sign);
    Type type = counter_type(counting);
    Interval limits = c_type_interval(type), known = c_interval(lowering, number.index);
    /* In a wider or an unsigned type, the sum may wrap on its way back into the counter. */
    bool is_plain = c_is_pointer(counting->counter->type) || number.value->type == type;
    counting->range.step = step;
    return number.is_exact && !c_may_fault(step) && !step->overflowed && !index_is(step, 0) &&
           (is_plain || (known.low >= -limits.high && known.high <= limits.high &&
                         (!cannot_wrap(type) || counting->must_end)));
}

static bool orient_step(Lowering *lowering, Counting *counting, bool ascends)
{
    Arena *arena = lowering->arena;
    int64_t sign = ascends ? 1 : -1;
    const Index *stride = index_scale(arena, counting->range.step, sign);
    counting->ascends = ascends;
    if (c_prove_between(lowering, 1, stride, INT64_MAX))
        return true;
    counting->range.step =
        index_scale(arena, index_max(arena, stride, index_constant(arena, 1)), sign);
    return counting->must_end && !index_is_constant(stride, NULL) &&
           (cannot_wrap(counter_type(counting)) || c_prove_between(lowering, 0, stride, INT64_MAX));
}

static bool has_short_step(const Counting *counting)
{
    int64_t step;
    return index_is_constant(counting->range.step, &step) && step <= SHORT_STEP_LIMIT &&
           step >= -SHORT_STEP_LIMIT;
}

/* Whether a 64-bit unsigned end of the range that wrapped would keep the loop from ending. */
static bool is_endless_if_huge(const Counting *counting)
{
    return counting->must_end && counting->bounds.count == 1 && has_short_step(counting);
}

/* The index that is positive just while the bound holds, or NULL. */
static const Index *find_margin(Lowering *lowering, Counting *counting, const CExpr *bound)
{
    Arena *arena = lowering->arena;
    const Range *range = &counting->range;
    Number sides[2];
    lowering->is_addressing = true;
    c_lower_sides(lowering, bound, sides);
    lowering->is_addressing = false;
    if (!sides[0].index)
        return NULL;
    int moving = index_mentions(sides[1].index, range->iterator);
    COperator op = bound->op;
    if (op == C_NOT_EQUAL) {
        const Index *ahead = index_subtract(arena, sides[1 - moving].index, sides[moving].index);
        const Index *goal = index_add(arena, ahead, index_symbol(arena, range->iterator));
        bool ascends = index_is(range->step, 1);
        bool cannot_miss =
            counting->must_end && counting->bounds.count == 1 &&
            (cannot_wrap(counter_type(counting)) || counter_type(counting) == TYPE_U64);
        if ((!ascends && !index_is(range->step, -1)) || index_mentions(goal, range->iterator) ||
            !(cannot_miss || (ascends ? c_prove_at_most(lowering, range->begin, goal)
                                      : c_prove_at_most(lowering, goal, range->begin))))
            return NULL;
        op = ascends == (moving == 0) ? C_LESS : C_GREATER;
    }
    int upper = op == C_LESS || op == C_LESS_EQUAL;
    if (!sides[1 - upper].is_exact ||
        (!sides[upper].is_exact && (upper == moving || !is_endless_if_huge(counting))))
        return NULL;
    bool is_inclusive = op == C_LESS_EQUAL || op == C_GREATER_EQUAL;
    if (is_inclusive && !counting->must_end &&
        !c_prove_between(lowering, INT64_MIN + 2, sides[1 - moving].index, INT64_MAX - 2))
        return NULL;
    return index_offset(arena, index_subtract(arena, sides[upper].index, sides[1 - upper].index),
                        is_inclusive);
}

static bool add_bound(Lowering *lowering, Counting *counting, const CExpr *bound)
{
    Arena *arena = lowering->arena;
    Range *range = &counting->range;
    const Index *margin = find_margin(lowering, counting, bound);
    int64_t slope;
    if (!margin || !index_is_linear_in(margin, range->iterator, &slope) || slope == 0 ||
        slope == INT64_MIN)
        return false;
    if (range->end ? counting->ascends != (slope < 0) : !orient_step(lowering, counting, slope < 0))
        return false;
    const Index *rest = index_subtract(
        arena, margin, index_scale(arena, index_symbol(arena, range->iterator), slope));
    const Index *reach =
        index_ceiling_divide(arena, rest, index_constant(arena, slope < 0 ? -slope : slope));
    const Index *end = index_scale(arena, reach, slope < 0 ? 1 : -1);
    if (range->end && c_may_fault(end))
        return false;
    range->end =
        range->end ? index_combine(arena, slope < 0 ? ATOM_MIN : ATOM_MAX, range->end, end) : end;
    return !index_scale(arena, range->end, 2)->overflowed;
}

/* Whether the step past the last value stays in the counter's type, or else never ends the loop. */
static bool ends_without_wrapping(Lowering *lowering, const Counting *counting)
{
    Arena *arena = lowering->arena;
    const Range *range = &counting->range;
    Type type = counter_type(counting);
    if (cannot_wrap(type))
        return true;
    if (type == TYPE_U64 && !counting->first.is_exact && !counting->is_capped &&
        (counting->ascends || !is_endless_if_huge(counting)))
        return false;
    Interval limits = c_type_interval(type);
    const Index *beyond =
        index_offset(arena, index_add(arena, range->end, range->step), counting->ascends ? -1 : 1);
    if (counting->ascends
            ? c_prove_between(lowering, INT64_MIN, beyond, limits.high - (type == TYPE_U64))
            : c_prove_between(lowering, limits.low, beyond, INT64_MAX))
        return true;
    /* After wrapping, a power of two visits only values that passed the test or lie before them. */
    uint64_t stride = (uint64_t)range->step->constant * (counting->ascends ? 1 : UINT64_MAX);
    return counting->must_end && has_short_step(counting) &&
           (!(stride & (stride - 1)) || (type == TYPE_U64 && counting->ascends));
}

/* Makes reads of the counter read the iterator. */
static void bind_iterator(Lowering *lowering, const Counting *counting, Object *object)
{
    const Index *iterator = index_symbol(lowering->arena, counting->range.iterator);
    if (c_is_pointer(counting->counter->type)) {
        object->pointer = counting->first_pointer;
        object->pointer.at[c_pointer_dimension(&object->pointer)] = iterator;
        return;
    }
    object->number = c_number_from_index(lowering, counter_type(counting), iterator);
    if (counter_type(counting) == TYPE_U64)
        c_assume_interval(lowering, counting->range.iterator, (Interval){0, INT64_MAX / 2});
}

/* A counter that starts below zero, or at 2^63, meets zero only if the loop runs for ever. */
static bool find_countdown(Lowering *lowering, Counting *counting)
{
    Range *range = &counting->range;
    Type type = counter_type(counting);
    const CExpr *test = counting->statement->value;
    bool stops_below_zero = type_is(type, CLASS_SIGNED) && test->op == C_GREATER;
    bool is_plain =
        counting->first.is_exact && c_prove_between(lowering, 0, range->begin, INT64_MAX);
    range->begin = index_offset(lowering->arena, range->begin, -1);
    range->end = range->step = index_constant(lowering->arena, -1);
    return stops_below_zero || is_plain || counting->must_end;
}

/* Whether the value of an expression is not computed without an access at `[counter]`. */
static bool always_subscripts(const CExpr *expr, const CVariable *counter)
{
    if (!expr || expr->kind == C_EXPR_CONDITIONAL || expr->kind == C_EXPR_ADDRESS ||
        (expr->kind == C_EXPR_BINARY && (expr->op == C_AND || expr->op == C_OR)))
        return false;
    if (expr->kind == C_EXPR_SUBSCRIPT && is_variable(expr->operands[1], counter))
        return true;
    for (int k = 0; k < expr->operand_count; k++)
        if (always_subscripts(expr->operands[k], counter))
            return true;
    return false;
}

/* In `for (size_t k = row[i]; k < row[i + 1]; k++) a[k]`, no `k` of 2^63 or more can pass the test,
   since no array is that long. So a first value that large may be lowered to one that fails too. */
static void cap_first(Lowering *lowering, Counting *counting)
{
    const CStatement *body = counting->statement->body;
    while (body->statements.count)
        body = body->statements.items[0];
    const CExpr *value =
        body->variables.count ? body->variables.items[0]->initializer : body->value;
    const CExpr *test = counting->statement->value;
    if (counter_type(counting) != TYPE_U64 || counting->first.is_exact || counting->is_live ||
        test->kind != C_EXPR_BINARY || test->op != C_LESS ||
        !is_variable(test->operands[0], counting->counter) ||
        !always_subscripts(value, counting->counter))
        return;
    Arena *arena = lowering->arena;
    const Expr *capped =
        expr_binary(arena, OP_MIN, counting->first.value, expr_integer(arena, TYPE_U64, INT64_MAX));
    counting->range.begin = c_number(lowering, capped).index;
    counting->is_capped = true;
}

static bool find_range(Lowering *lowering, Counting *counting, Object *object)
{
    Arena *arena = lowering->arena;
    Range *range = &counting->range;
    const Pointer *pointer = &counting->first_pointer;
    if (pointer->array && (!pointer->array->rank || pointer->is_flat))
        return false;
    Type type = counter_type(counting);
    range->iterator = symbol_create(arena, counting->counter->name);
    range->iterator->type = type == TYPE_U64 ? TYPE_I64 : type;
    range->iterator->location = counting->statement->location;
    range->begin =
        pointer->array ? pointer->at[c_pointer_dimension(pointer)] : counting->first.index;
    if (type == TYPE_U64 && counting->first.is_exact &&
        !c_prove_between(lowering, 0, range->begin, INT64_MAX / 4))
        return false;
    bind_iterator(lowering, counting, object);
    if (counting->counts_down)
        return find_countdown(lowering, counting);
    cap_first(lowering, counting);

    /* A step or a test that needs statements of its own lands in a scope, and is turned down. */
    Region *outer = lowering->region;
    Node *trial = c_append(lowering, node_create(lowering->graph, NODE_SCOPE, NULL, NOWHERE));
    lowering->region = trial->body;
    bool is_counted = find_step(lowering, counting);
    if (is_counted && c_prove_between(lowering, 1, range->step, INT64_MAX) && cannot_wrap(type))
        c_assume_at_most(lowering, range->begin, index_symbol(arena, range->iterator));
    for_each (bound, counting->bounds)
        is_counted = is_counted && add_bound(lowering, counting, *bound);
    is_counted = is_counted && !trial->body->first && ends_without_wrapping(lowering, counting);
    lowering->region = outer;
    node_delete(lowering->graph, trial);
    return is_counted;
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
        find_range(lowering, counting, object) ? build_counted(lowering, counting, object) : NULL;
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

Node *c_lower_loop(Lowering *lowering, const CStatement *statement)
{
    Region *outer = lowering->region;
    Counting counting = {.statement = statement};
    Node *loop = NULL;
    lowering->location = statement->location;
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
