/* The range that a C loop's counter runs over.

   C lets a compiler assume that a loop with no way out and no I/O ends. So where only an endless
   loop, or one of 2^63 iterations, would tell a loop from a range, it has that range too. */
#include "frontend/c/lower_loop.h"

#define SHORT_STEP_LIMIT (INT64_C(1) << 20)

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

bool c_find_range(Lowering *lowering, Counting *counting, Object *object)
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
