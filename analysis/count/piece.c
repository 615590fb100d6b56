/* Proves that, over some iterations of a loop, the cost of an iteration is a polynomial.

   Each loop from that one inward counts its trips from 0. The first *varies*, and so does any whose
   number of trips depends on one that varies. The cost is a polynomial if every varying number of
   trips is affine and never negative, and no `min`, `max`, quotient or test changes its case with a
   varying trip. They may change with the other trips: a sum of polynomials is one too. */
#include "analysis/count/course.h"

#include <math.h>

enum { TRIP_LIMIT = 10, OPERAND_LIMIT = 8, EFFORT_PER_TERM = 5 };

/* Doubles hold these, and their quotients, without error. */
#define MAGNITUDE_LIMIT 0x1p50

/* A sum of multiples of the trips, plus a part between two bounds that no varying trip changes. */
typedef struct {
    double slopes[TRIP_LIMIT];
    double low, high;
} Form;

typedef struct {
    const Level *level;
    Form value, last; /* of the iterator, and the highest trip */
    bool varies;
} Trip;

typedef struct {
    Point *point;
    Trip trips[TRIP_LIMIT];
    int count;
    bool has_failed;
    int64_t period;
} Prover;

typedef enum { TRUTH_NEVER, TRUTH_ALWAYS, TRUTH_STEADY } Truth; /* the last: no varying trip says */

static Form form_of(Prover *prover, const Index *index);

static Form between(double low, double high)
{
    return (Form){.low = low, .high = high};
}

static Form exactly(Prover *prover, int64_t number)
{
    prover->has_failed |= fabs((double)number) > MAGNITUDE_LIMIT;
    return between((double)number, (double)number);
}

static Form failure(Prover *prover)
{
    prover->has_failed = true;
    return between(0, 0);
}

static void add_multiple(Prover *prover, Form *sum, const Form *form, double factor)
{
    if (factor == 0)
        return;
    for (int k = 0; k < prover->count; k++) {
        sum->slopes[k] += factor * form->slopes[k];
        prover->has_failed |= fabs(sum->slopes[k]) > MAGNITUDE_LIMIT;
    }
    sum->low += factor * (factor > 0 ? form->low : form->high);
    sum->high += factor * (factor > 0 ? form->high : form->low);
    if (fabs(sum->low) > MAGNITUDE_LIMIT)
        sum->low = -INFINITY;
    if (fabs(sum->high) > MAGNITUDE_LIMIT)
        sum->high = INFINITY;
}

static bool varies(const Prover *prover, const Form *form)
{
    for (int k = 0; k < prover->count; k++)
        if (form->slopes[k] != 0 && prover->trips[k].varies)
            return true;
    return false;
}

static bool is_constant(const Prover *prover, const Form *form)
{
    for (int k = 0; k < prover->count; k++)
        if (form->slopes[k] != 0)
            return false;
    return form->low == form->high;
}

/* The most that it can be, or with `sign` -1 the least. */
static double extreme(Prover *prover, Form form, int sign)
{
    for (int k = prover->count - 1; k >= 0; k--)
        if (sign * form.slopes[k] > 0)
            add_multiple(prover, &form, &prover->trips[k].last, form.slopes[k]);
    return sign > 0 ? form.high : form.low;
}

static Form difference(Prover *prover, Form left, const Form *right)
{
    add_multiple(prover, &left, right, -1);
    return left;
}

/* A maximum, or with `sign` -1 a minimum. */
static Form choose(Prover *prover, const Atom *atom, int sign)
{
    if (atom->operand_count > OPERAND_LIMIT)
        return failure(prover);
    Form forms[OPERAND_LIMIT] = {form_of(prover, atom->operands[0])};
    int best = 0;
    for (int k = 1; k < atom->operand_count; k++) {
        forms[k] = form_of(prover, atom->operands[k]);
        if (sign * extreme(prover, difference(prover, forms[k], &forms[best]), -sign) >= 0)
            best = k;
    }
    Form result = forms[best];
    for (int k = 0; k < atom->operand_count; k++) {
        if (k == best)
            continue;
        Form lead = difference(prover, forms[k], &forms[best]);
        double most = extreme(prover, lead, sign);
        if (sign * most <= 0)
            continue;
        if (varies(prover, &lead))
            return failure(prover);
        if (sign > 0)
            result.high = fmax(result.high, forms[best].high + most);
        else
            result.low = fmin(result.low, forms[best].low + most);
    }
    return result;
}

static double common_divisor(double left, double right)
{
    return right == 0 ? left : common_divisor(right, fmod(left, right));
}

/* The quotient or the remainder, for a positive divisor. */
static Form divide(Prover *prover, Form rest, double divisor, bool wants_remainder)
{
    Form quotient = between(0, 0);
    if (divisor == 1)
        return wants_remainder ? quotient : rest;
    for (int k = 0; k < prover->count; k++) {
        if (fmod(rest.slopes[k], divisor) == 0) {
            quotient.slopes[k] = rest.slopes[k] / divisor;
            rest.slopes[k] = 0;
        }
    }
    quotient.low = floor(extreme(prover, rest, -1) / divisor);
    quotient.high = floor(extreme(prover, rest, 1) / divisor);
    if (quotient.low == quotient.high) {
        rest.low -= quotient.low * divisor;
        rest.high -= quotient.low * divisor;
        return wants_remainder ? rest : quotient;
    }
    if (!varies(prover, &rest))
        return wants_remainder ? between(0, divisor - 1) : quotient;
    if (rest.slopes[0] != 0 && !prover->has_failed)
        prover->period = (int64_t)(divisor / common_divisor(fabs(rest.slopes[0]), divisor));
    return failure(prover);
}

static Form combine(Prover *prover, AtomKind kind, Form left, Form right)
{
    Form product = between(0, 0);
    if (kind != ATOM_PRODUCT && is_constant(prover, &right) && right.low > 0)
        return divide(prover, left, right.low, kind == ATOM_MODULO);
    if (kind == ATOM_PRODUCT && is_constant(prover, &right))
        add_multiple(prover, &product, &left, right.low);
    else if (kind == ATOM_PRODUCT && is_constant(prover, &left))
        add_multiple(prover, &product, &right, left.low);
    else if (varies(prover, &left) || varies(prover, &right))
        return failure(prover);
    else
        return between(-INFINITY, INFINITY);
    return product;
}

/* Of an integer or bool expression that cannot be looked into. */
static Form form_of_value(Prover *prover, const Expr *expr)
{
    bool is_fixed = true;
    for (int k = 0; k < prover->count; k++) {
        if (!expr_mentions(expr, &prover->trips[k].level->symbol))
            continue;
        if (varies(prover, &prover->trips[k].value))
            return failure(prover);
        is_fixed = false;
    }
    return is_fixed ? exactly(prover, point_value(prover->point, expr).integer)
                    : between(-INFINITY, INFINITY);
}

static Form form_of_atom(Prover *prover, const Atom *atom)
{
    if (atom->kind == ATOM_SYMBOL) {
        const Level *level = level_of(atom->symbol);
        for (int k = 0; k < prover->count; k++)
            if (prover->trips[k].level == level)
                return prover->trips[k].value;
        return exactly(prover, prover->point->values[level->depth]);
    }
    if (atom->kind == ATOM_VALUE)
        return form_of_value(prover, atom->value);
    if (atom->kind == ATOM_MIN || atom->kind == ATOM_MAX)
        return choose(prover, atom, atom->kind == ATOM_MAX ? 1 : -1);
    Form result = form_of(prover, atom->operands[0]);
    for (int k = 1; k < atom->operand_count; k++)
        result = combine(prover, atom->kind, result, form_of(prover, atom->operands[k]));
    return result;
}

static Form form_of(Prover *prover, const Index *index)
{
    Form sum = exactly(prover, index->constant);
    for (int t = 0; t < index->term_count && !prover->has_failed; t++) {
        Form atom = form_of_atom(prover, index->terms[t].atom);
        add_multiple(prover, &sum, &atom, exactly(prover, index->terms[t].coefficient).low);
        prover->point->effort += EFFORT_PER_TERM;
    }
    return sum;
}

/* ---- Tests */

static Truth negated(Truth truth)
{
    return truth == TRUTH_STEADY ? truth : truth == TRUTH_NEVER ? TRUTH_ALWAYS : TRUTH_NEVER;
}

/* Whether it lies between two bounds. */
static Truth truth_within(Prover *prover, Form form, double low, double high)
{
    double least = extreme(prover, form, -1), most = extreme(prover, form, 1);
    if (least >= low && most <= high)
        return TRUTH_ALWAYS;
    if (most < low || least > high)
        return TRUTH_NEVER;
    prover->has_failed |= varies(prover, &form);
    return TRUTH_STEADY;
}

static Truth truth_of(Prover *prover, const Expr *condition)
{
    Operator op = condition->kind == EXPR_OPERATION ? condition->op : OP_NONE;
    const Expr *const *operands = condition->operands;
    if (op == OP_NOT)
        return negated(truth_of(prover, operands[0]));
    if (op == OP_AND || op == OP_OR) {
        Truth decisive = op == OP_AND ? TRUTH_NEVER : TRUTH_ALWAYS;
        Truth left = truth_of(prover, operands[0]);
        Truth right = left == decisive ? left : truth_of(prover, operands[1]);
        return right == decisive || left != TRUTH_STEADY ? right : left;
    }
    if (op == OP_NONE || !operator_is_comparison(op) || operands[0]->kind != EXPR_INDEX ||
        operands[1]->kind != EXPR_INDEX)
        return negated(truth_within(prover, form_of_value(prover, condition), 0, 0));
    Form right = form_of(prover, operands[1]->index);
    Form lead = difference(prover, form_of(prover, operands[0]->index), &right);
    Truth truth = op == OP_EQUAL || op == OP_NOT_EQUAL ? truth_within(prover, lead, 0, 0)
                  : op == OP_LESS || op == OP_GREATER_EQUAL
                      ? truth_within(prover, lead, -INFINITY, -1)
                      : truth_within(prover, lead, -INFINITY, 0);
    return op == OP_NOT_EQUAL || op == OP_GREATER || op == OP_GREATER_EQUAL ? negated(truth)
                                                                            : truth;
}

/* ---- Degrees */

static int degree_of(Prover *prover, const Course *course);

static int degree_of_loop(Prover *prover, const Leg *loop)
{
    Form step = form_of(prover, loop->step), distance = form_of(prover, loop->distance);
    if (!is_constant(prover, &step) || step.low == 0 || prover->count == TRIP_LIMIT) {
        prover->has_failed = true;
        return 0;
    }
    Form last = between(-1, -1);
    add_multiple(prover, &last, &distance, step.low > 0 ? 1 : -1);
    if (extreme(prover, last, 1) < 0)
        return 0;
    last = divide(prover, last, fabs(step.low), false);
    bool is_varying = varies(prover, &last);
    prover->has_failed |= is_varying && extreme(prover, last, -1) < -1;
    if (!loop->level->is_needed)
        return is_varying + degree_of(prover, loop->body);

    Trip trip = {loop->level, form_of(prover, loop->begin), last, is_varying};
    trip.value.slopes[prover->count] = step.low;
    prover->trips[prover->count++] = trip;
    int degree = is_varying + degree_of(prover, loop->body);
    prover->count--;
    return degree;
}

static int degree_of_leg(Prover *prover, const Leg *leg)
{
    if (leg->kind == LEG_LOOP)
        return degree_of_loop(prover, leg);
    Truth truth = leg->kind == LEG_TEST ? truth_of(prover, leg->condition) : TRUTH_STEADY;
    int body = truth == TRUTH_NEVER ? 0 : degree_of(prover, leg->body);
    int otherwise = truth == TRUTH_ALWAYS ? 0 : degree_of(prover, leg->otherwise);
    int degree = body > otherwise ? body : otherwise;
    /* The larger of two polynomials is none. */
    prover->has_failed |= leg->kind == LEG_EITHER && degree > 0 && !course_is_blank(leg->body) &&
                          !course_is_blank(leg->otherwise);
    return degree;
}

static int degree_of(Prover *prover, const Course *course)
{
    int highest = 0;
    for (int k = 0; k < course->legs.count && !prover->has_failed; k++) {
        int degree = degree_of_leg(prover, course->legs.items[k]);
        highest = degree > highest ? degree : highest;
        prover->point->effort += EFFORT_PER_TERM;
    }
    return highest;
}

Piece piece_prove(Point *point, const Leg *loop, Progression iterations)
{
    Prover prover = {.point = point, .count = 1};
    Trip *trip = &prover.trips[0];
    *trip = (Trip){loop->level, exactly(&prover, iterations.first),
                   exactly(&prover, iterations.count - 1), true};
    trip->value.slopes[0] = exactly(&prover, iterations.step).low;
    int degree = degree_of(&prover, loop->body);
    return prover.has_failed ? (Piece){-1, prover.period} : (Piece){degree, 0};
}
