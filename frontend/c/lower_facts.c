/* What is known about symbols at a point of a C function, and small proofs from it. */
#include "frontend/c/lowering.h"

/* How many combinations of facts one proof may try, and how many facts back it looks. */
enum { PROOF_BUDGET = 48, FACT_REACH = 200 };

static const Interval everything = {INT64_MIN, INT64_MAX};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t greatest(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static bool is_unbounded(int64_t bound)
{
    return bound == INT64_MIN || bound == INT64_MAX;
}

static int64_t add_bounds(int64_t a, int64_t b, int64_t unknown)
{
    int64_t sum;
    return is_unbounded(a) || is_unbounded(b) || __builtin_add_overflow(a, b, &sum) ? unknown : sum;
}

static int64_t multiply_bounds(int64_t a, int64_t b)
{
    int64_t product;
    if (a && b && (is_unbounded(a) || is_unbounded(b) || __builtin_mul_overflow(a, b, &product)))
        return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
    return a * b;
}

static Interval multiply(Interval a, Interval b)
{
    int64_t corners[] = {multiply_bounds(a.low, b.low), multiply_bounds(a.low, b.high),
                         multiply_bounds(a.high, b.low), multiply_bounds(a.high, b.high)};
    return (Interval){least(least(corners[0], corners[1]), least(corners[2], corners[3])),
                      greatest(greatest(corners[0], corners[1]), greatest(corners[2], corners[3]))};
}

static Interval combine(AtomKind kind, Interval a, Interval b)
{
    switch (kind) {
    case ATOM_PRODUCT:
        return multiply(a, b);
    case ATOM_MIN:
        return (Interval){least(a.low, b.low), least(a.high, b.high)};
    case ATOM_MAX:
        return (Interval){greatest(a.low, b.low), greatest(a.high, b.high)};
    case ATOM_MODULO:
        return b.low < 0 ? everything : (Interval){0, add_bounds(b.high, -1, INT64_MAX)};
    default:
        if (b.low < 0)
            return everything;
        return (Interval){least(a.low, 0), a.high == INT64_MAX
                                               ? INT64_MAX
                                               : greatest(a.high, 0) / greatest(b.low, 1)};
    }
}

Interval c_type_interval(Type type)
{
    int bits = type == TYPE_BOOL ? 1 : 8 * type_size(type);
    if (bits == 64)
        return (Interval){type == TYPE_U64 ? 0 : INT64_MIN, INT64_MAX};
    int64_t low = type_is(type, CLASS_SIGNED) ? -(INT64_C(1) << (bits - 1)) : 0;
    return (Interval){low, low + (INT64_C(1) << bits) - 1};
}

static Interval atom_interval(Lowering *lowering, const Atom *atom)
{
    if (atom->kind == ATOM_VALUE) {
        Type type = atom->value->kind == EXPR_CAST ? atom->value->operands[0]->type : TYPE_I64;
        return type_holds(TYPE_I64, type) ? c_type_interval(type) : everything;
    }
    if (atom->kind == ATOM_SYMBOL) {
        for (int k = lowering->facts.count - 1; k >= 0; k--)
            if (lowering->facts.items[k].symbol == atom->symbol)
                return lowering->facts.items[k].interval;
        if (atom->symbol->is_size && atom->symbol->type == TYPE_I64)
            return (Interval){0, C_SIZE_LIMIT};
        return c_type_interval(atom->symbol->type);
    }
    Interval interval = c_interval(lowering, atom->operands[0]);
    for (int k = 1; k < atom->operand_count; k++)
        interval = combine(atom->kind, interval, c_interval(lowering, atom->operands[k]));
    return interval;
}

Interval c_interval(Lowering *lowering, const Index *index)
{
    Interval sum = {index->constant, index->constant};
    for (int k = 0; k < index->term_count; k++) {
        int64_t factor = index->terms[k].coefficient;
        Interval term =
            multiply(atom_interval(lowering, index->terms[k].atom), (Interval){factor, factor});
        sum = (Interval){add_bounds(sum.low, term.low, INT64_MIN),
                         add_bounds(sum.high, term.high, INT64_MAX)};
    }
    return index->overflowed ? everything : sum;
}

void c_assume_interval(Lowering *lowering, const Variable *symbol, Interval interval)
{
    vector_push(lowering->family->scratch, &lowering->facts,
                (Fact){.symbol = symbol, .interval = interval});
}

void c_assume_at_most(Lowering *lowering, const Index *left, const Index *right)
{
    Arena *scratch = lowering->family->scratch;
    const Index *margin = index_subtract(scratch, right, left);
    if (margin->has_value || margin->overflowed)
        return;
    for (int k = 0; k < margin->term_count; k++) {
        Term term = margin->terms[k];
        if (!term.atom->symbol || (term.coefficient != 1 && term.coefficient != -1))
            continue;
        const Index *own =
            index_scale(scratch, index_of_atom(scratch, term.atom), term.coefficient);
        int64_t rest = c_interval(lowering, index_subtract(scratch, margin, own)).high;
        if (is_unbounded(rest))
            continue;
        Interval known = atom_interval(lowering, term.atom);
        if (term.coefficient > 0)
            known.low = greatest(known.low, -rest);
        else
            known.high = least(known.high, rest);
        c_assume_interval(lowering, term.atom->symbol, known);
    }
    if (margin->size > 1)
        vector_push(scratch, &lowering->facts, (Fact){.margin = margin});
}

void c_assume_condition(Lowering *lowering, const Expr *condition, bool truth)
{
    if (condition->kind != EXPR_OPERATION)
        return;
    Arena *scratch = lowering->family->scratch;
    const Expr *const *sides = condition->operands;
    if (condition->op == OP_NOT || condition->op == (truth ? OP_AND : OP_OR))
        for (int k = 0; k < condition->operand_count; k++)
            c_assume_condition(lowering, sides[k], truth != (condition->op == OP_NOT));
    if (!operator_is_comparison(condition->op) || sides[0]->kind != EXPR_INDEX ||
        sides[1]->kind != EXPR_INDEX)
        return;
    Operator op = (truth ? condition : expr_not(scratch, condition))->op;
    const Index *left = sides[0]->index, *right = sides[1]->index;
    if (op == OP_NOT_EQUAL && c_prove_at_most(lowering, right, left))
        op = OP_GREATER;
    if (op == OP_LESS || op == OP_LESS_EQUAL || op == OP_EQUAL)
        c_assume_at_most(lowering, index_offset(scratch, left, op == OP_LESS), right);
    if (op == OP_GREATER || op == OP_GREATER_EQUAL || op == OP_EQUAL)
        c_assume_at_most(lowering, index_offset(scratch, right, op == OP_GREATER), left);
}

/* `left` is at most every operand of a min, and `right` at least every operand of a max. */
static void assume_ordered(Lowering *lowering, const Index *left, const Index *right)
{
    const Atom *lower = index_as_atom(left), *upper = index_as_atom(right);
    for (int k = 0; lower && lower->kind == ATOM_MAX && k < lower->operand_count; k++)
        c_assume_at_most(lowering, lower->operands[k], right);
    for (int k = 0; upper && upper->kind == ATOM_MIN && k < upper->operand_count; k++)
        c_assume_at_most(lowering, left, upper->operands[k]);
    c_assume_at_most(lowering, left, right);
}

void c_assume_range(Lowering *lowering, const Range *range, bool ascends)
{
    Arena *scratch = lowering->family->scratch;
    const Index *iterator = index_symbol(scratch, range->iterator);
    if (ascends) {
        assume_ordered(lowering, range->begin, iterator);
        assume_ordered(lowering, index_offset(scratch, iterator, 1), range->end);
    } else {
        assume_ordered(lowering, range->end, index_offset(scratch, iterator, -1));
        assume_ordered(lowering, iterator, range->begin);
    }
}

/* How many times `margin` must be taken from `goal` to cancel a term, or 0. */
static int64_t cancelling_factor(Arena *scratch, const Index *goal, const Index *margin)
{
    for_each_term (a, goal)
        for_each_term (b, margin)
            if ((b->coefficient == 1 || b->coefficient == -1) && a->coefficient != INT64_MIN &&
                a->coefficient * b->coefficient > 0 && a->atom->symbol == b->atom->symbol &&
                index_equal(index_of_atom(scratch, a->atom), index_of_atom(scratch, b->atom)))
                return a->coefficient * b->coefficient;
    return 0;
}

static bool prove(Lowering *lowering, const Index *goal, int fact_count, int *budget)
{
    Arena *scratch = lowering->family->scratch;
    Interval interval = c_interval(lowering, goal);
    if (interval.low >= 0 || interval.high < 0)
        return interval.low >= 0;
    for (int k = fact_count - 1; k >= 0 && k >= fact_count - FACT_REACH; k--) {
        const Index *margin = lowering->facts.items[k].margin;
        int64_t factor = margin ? cancelling_factor(scratch, goal, margin) : 0;
        if (factor && --*budget >= 0 &&
            prove(lowering, index_subtract(scratch, goal, index_scale(scratch, margin, factor)), k,
                  budget))
            return true;
    }
    return false;
}

bool c_prove_at_most(Lowering *lowering, const Index *left, const Index *right)
{
    int budget = PROOF_BUDGET;
    return prove(lowering, index_subtract(lowering->family->scratch, right, left),
                 lowering->facts.count, &budget);
}

bool c_prove_between(Lowering *lowering, int64_t low, const Index *index, int64_t high)
{
    Arena *scratch = lowering->family->scratch;
    Interval known = c_interval(lowering, index);
    return (known.low >= low || c_prove_at_most(lowering, index_constant(scratch, low), index)) &&
           (known.high <= high || c_prove_at_most(lowering, index, index_constant(scratch, high)));
}

static bool is_risky(const Expr *expr, void *context)
{
    (void)context;
    if (expr->kind == EXPR_INDEX)
        return c_may_fault(expr->index);
    if (expr->kind == EXPR_ELEMENT)
        return expr->variable->rank > 0;
    return expr->kind != EXPR_LITERAL &&
           (expr->kind != EXPR_CAST || !type_is(expr->operands[0]->type, CLASS_INTEGER));
}

bool c_may_fault(const Index *index)
{
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        if (expr_find(atom->value, is_risky, NULL) ||
            ((atom->kind == ATOM_QUOTIENT || atom->kind == ATOM_MODULO) &&
             !index_is_constant(atom->operands[1], NULL)))
            return true;
        for (int k = 0; k < atom->operand_count; k++)
            if (c_may_fault(atom->operands[k]))
                return true;
    }
    return false;
}
