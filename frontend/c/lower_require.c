/* What could happen but in practice does not: an unsigned subscript wraps, or a pointer is null.
   Where the parameters decide that, the guard checks it, and the graph is spared the case. */
#include "frontend/c/lowering.h"

/* A bound on the index over all the loops around, or NULL. */
static const Index *bound_over_loops(Lowering *lowering, const Index *index, BoundSide side)
{
    Arena *arena = lowering->arena;
    for (const Node *node = lowering->region->owner; node && index; node = node_parent(node))
        for_each (range, node->ranges)
            if (index_mentions(index, range->iterator))
                index = index_bound(arena, index, side, range->iterator, range_lowest(arena, range),
                                    range_highest(arena, range));
    return index;
}

static VariableList symbols_of(Lowering *lowering, const Index *index)
{
    VariableList symbols = {0};
    index_collect_variables(lowering->family->scratch, index, &symbols);
    return symbols;
}

static bool is_known_on_entry(Lowering *lowering, const Index *index)
{
    if (!index || index->has_value || index->overflowed || c_may_fault(index))
        return false;
    VariableList symbols = symbols_of(lowering, index);
    for_each (symbol, symbols)
        if (!variable_list_has(lowering->graph->parameters, *symbol) &&
            !variable_list_has(lowering->global_parameters, *symbol))
            return false;
    return true;
}

static void require(Lowering *lowering, const Index *low, const Index *high)
{
    lowering->family->relies_on_guard = true;
    vector_push(lowering->family->scratch, &lowering->requirements,
                expr_relation(lowering->arena, low, OP_LESS_EQUAL, high));
}

static Interval clamped(const Variable *symbol, int64_t limit)
{
    Interval interval = c_type_interval(symbol->type);
    interval.low = symbol->is_size ? 0 : interval.low < -limit ? -limit : interval.low;
    interval.high = interval.high > limit ? limit : interval.high;
    return interval;
}

/* Limits the parameters so that the guard itself can compute the index without overflow. */
static bool make_computable(Lowering *lowering, const Index *index)
{
    static const int64_t limits[] = {UINT32_MAX, INT32_MAX, 1 << 30, 1 << 20, 1 << 15};
    Arena *arena = lowering->arena;
    VariableList symbols = symbols_of(lowering, index);
    int fact_count = lowering->facts.count;
    for (int k = 0; k < COUNT_OF(limits); k++) {
        for_each (symbol, symbols)
            c_assume_interval(lowering, *symbol, clamped(*symbol, limits[k]));
        Interval values = c_interval(lowering, index);
        lowering->facts.count = fact_count;
        if (values.low < INT64_MIN / 2 || values.high > INT64_MAX / 2)
            continue;
        for_each (symbol, symbols) {
            Interval all = clamped(*symbol, INT64_MAX), kept = clamped(*symbol, limits[k]);
            if (kept.low > all.low)
                require(lowering, index_constant(arena, kept.low), index_symbol(arena, *symbol));
            if (kept.high < all.high)
                require(lowering, index_symbol(arena, *symbol), index_constant(arena, kept.high));
        }
        return true;
    }
    return false;
}

bool c_require_unwrapped(Lowering *lowering, const Index *index, bool is_nonnegative)
{
    Arena *arena = lowering->arena;
    if (!lowering->is_guarded || !lowering->is_addressing || index->has_value ||
        index_is_constant(index, NULL))
        return false;
    /* A lower bound over the loops is not required, since an `if` often keeps clear of it. */
    const Index *least = bound_over_loops(lowering, index, BOUND_LOWER);
    is_nonnegative = is_nonnegative || c_prove_between(lowering, 0, index, INT64_MAX) ||
                     (least && !least->has_value && c_prove_between(lowering, 0, least, INT64_MAX));
    const Index *greatest = bound_over_loops(lowering, index, BOUND_UPPER);
    bool fits = c_prove_between(lowering, INT64_MIN, index, UINT32_MAX);
    if ((!is_nonnegative && !is_known_on_entry(lowering, index)) ||
        !is_known_on_entry(lowering, greatest) || !make_computable(lowering, greatest))
        return false;
    if (!is_nonnegative)
        require(lowering, index_constant(arena, 0), index);
    if (!fits)
        require(lowering, greatest, index_constant(arena, UINT32_MAX));
    return true;
}

/* A length such as `n - k`, unlike `-k`, is meant to be positive. */
static bool is_a_length(Lowering *lowering, const Index *index)
{
    bool has_gain = false;
    for (int k = 0; k < index->term_count; k++)
        has_gain |= index->terms[k].coefficient > 0;
    Interval values = c_interval(lowering, index);
    return has_gain && is_known_on_entry(lowering, index) && values.low > INT64_MIN / 2 &&
           values.high < INT64_MAX / 2;
}

bool c_ensure_nonnegative(Lowering *lowering, const Index *dividend, const Index *divisor)
{
    const Index *both[] = {dividend, divisor};
    bool is_proved[2];
    for (int k = 0; k < 2; k++) {
        is_proved[k] = c_prove_between(lowering, 0, both[k], INT64_MAX);
        if (!is_proved[k] && !(lowering->is_guarded && is_a_length(lowering, both[k])))
            return false;
    }
    for (int k = 0; k < 2; k++)
        if (!is_proved[k])
            require(lowering, index_constant(lowering->arena, 0), both[k]);
    return true;
}

Number c_lower_steering(Lowering *lowering, const CExpr *expr, bool steers)
{
    bool was_addressing = lowering->is_addressing;
    lowering->is_addressing = steers;
    Number number = c_lower_value(lowering, expr);
    lowering->is_addressing = was_addressing;
    return number;
}

const Expr *c_presence(Lowering *lowering, Variable *array)
{
    Arena *arena = lowering->arena, *scratch = lowering->family->scratch;
    if (lowering->function != lowering->family->kernel ||
        !variable_list_has(lowering->graph->parameters, array))
        return NULL;
    int at = 0;
    while (at < lowering->nullable.count && lowering->nullable.items[at] != array)
        at++;
    if (at == lowering->nullable.count) {
        Variable *symbol = symbol_create(arena, arena_format(scratch, "has_%s", array->name));
        symbol->type = TYPE_I32;
        symbol->location = array->location;
        vector_push(scratch, &lowering->nullable, array);
        vector_push(scratch, &lowering->presences, symbol);
    }
    const Index *one = index_constant(arena, 1);
    const Index *presence = index_symbol(arena, lowering->presences.items[at]);
    if (!lowering->is_guarded)
        return expr_relation(arena, one, OP_LESS_EQUAL, presence);
    require(lowering, one, presence);
    return expr_bool(arena, true);
}
