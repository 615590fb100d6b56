/* The ranges of a permuted nest, by Fourier-Motzkin elimination.

   Every bound of the old nest becomes an inequality, and is imposed at the deepest of its
   iterators. That alone makes the new nest exact. Elimination adds what follows for the outer
   iterators, and whatever the rest implies is then dropped. */
#include "analysis/bounds.h"

#include "analysis/faults.h"
#include "analysis/interval.h"
#include "graph/print.h"
#include "graph/rewrite.h"

enum { CONSTRAINT_LIMIT = 64 }; /* at one level */

typedef enum {
    ORIGIN_OWN,     /* from the old range of its level */
    ORIGIN_MOVED,   /* from that of another iterator */
    ORIGIN_DERIVED, /* implied by others, so it may be left out */
} Origin;

typedef struct {
    const Index *slack;  /* is never negative */
    int64_t coefficient; /* of the level's iterator */
    Origin origin;
} Constraint;

typedef struct {
    const Range *range;
    bool is_fixed;   /* the range must stay as it is */
    bool is_changed; /* it has lost a bound, or gained one that it must impose */
    VECTOR(Constraint) constraints;
} Level;

typedef struct {
    Analysis *analysis;
    Arena *arena;
    const Permutation *permutation;
    Level *levels;
    const char *failure;
    Arena *lasting; /* for the guard */
} Scan;

/* The deepest level whose iterator occurs, or -1. */
static int level_of(const Scan *scan, const Index *index)
{
    int level = scan->permutation->count - 1;
    while (level >= 0 && !index_mentions(index, scan->levels[level].range->iterator))
        level--;
    return level;
}

static void fail(Scan *scan, int level, const char *why)
{
    const Range *range = scan->levels[level].range;
    if (!scan->failure)
        scan->failure = arena_format(scan->arena, "the range %s in %s %s", range->iterator->name,
                                     range_text(scan->arena, NULL, range), why);
}

static void impose(Scan *scan, const Index *slack, int source);

/* Says the same without one of the extrema or quotients that hide the level's iterator. */
static bool impose_in_parts(Scan *scan, const Index *slack, int level, int source)
{
    Arena *arena = scan->arena;
    for_each_term (term, slack) {
        const Atom *atom = term->atom;
        const Index *whole = index_of_atom(arena, atom);
        if (!index_mentions(whole, scan->levels[level].range->iterator))
            continue;
        int64_t factor = term->coefficient, divisor;
        if (interval_needs_all(term)) {
            for (int k = 0; k < atom->operand_count && !scan->failure; k++)
                impose(scan, index_replace_term(arena, slack, term, atom->operands[k]), source);
            return true;
        }
        if (atom->kind == ATOM_QUOTIENT && (factor == 1 || factor == -1) &&
            index_is_constant(atom->operands[1], &divisor) && divisor > 0) {
            const Index *rest = index_subtract(arena, slack, index_scale(arena, whole, factor));
            const Index *scaled = index_add(arena, index_scale(arena, rest, divisor),
                                            index_scale(arena, atom->operands[0], factor));
            impose(scan, index_offset(arena, scaled, factor < 0 ? divisor - 1 : 0), source);
            return true;
        }
    }
    return false;
}

/* Records that `slack >= 0`. `source` is the level whose old range says so, or -1 if derived. */
static void impose(Scan *scan, const Index *slack, int source)
{
    int position = level_of(scan, slack);
    Level *level = position < 0 ? NULL : &scan->levels[position];
    int64_t coefficient = 0;
    bool is_usable = level && !level->is_fixed && !slack->overflowed &&
                     level->constraints.count < CONSTRAINT_LIMIT;
    if (is_usable && !index_is_linear_in(slack, level->range->iterator, &coefficient)) {
        if (impose_in_parts(scan, slack, position, source))
            return;
        is_usable = false;
    }
    if (!is_usable || coefficient == INT64_MIN) {
        if (source >= 0)
            fail(scan, source,
                 level ? arena_format(scan->arena, "cannot be turned into bounds on '%s'",
                                      level->range->iterator->name)
                       : "cannot be turned into bounds");
        return;
    }
    Origin origin = source < 0 ? ORIGIN_DERIVED : source == position ? ORIGIN_OWN : ORIGIN_MOVED;
    if (origin == ORIGIN_MOVED)
        level->is_changed = scan->levels[source].is_changed = true;
    for_each (known, level->constraints)
        if (index_equal(known->slack, slack)) {
            if (origin != ORIGIN_OWN)
                known->origin = origin;
            return;
        }
    vector_push(scan->arena, &level->constraints, (Constraint){slack, coefficient, origin});
}

/* Whether a test before the nest can see to it that the range has a value. */
static bool guard_against_empty(Scan *scan, const Range *range)
{
    const Permutation *permutation = scan->permutation;
    int64_t step;
    if (!permutation->guard || range_may_fault(range) || !index_is_constant(range->step, &step) ||
        step == 0)
        return false;
    for (int k = 0; k < permutation->count; k++)
        if (range_mentions(range, permutation->ranges[k].iterator))
            return false;
    const Expr *has_value =
        expr_relation(scan->lasting, range->begin, step > 0 ? OP_LESS : OP_GREATER, range->end);
    *permutation->guard = expr_and(scan->lasting, *permutation->guard, has_value);
    return true;
}

/* A range that may fault, or whose direction is unknown, can only move inward. */
static void classify(Scan *scan, int position)
{
    const Permutation *permutation = scan->permutation;
    Level *level = &scan->levels[position];
    const Range *range = level->range;
    bool may_fault = range_may_fault(range);
    level->is_fixed = may_fault || !index_is_constant(range->step, NULL) || !range->step->constant;
    for (int inner = position + 1; level->is_fixed && inner < permutation->count; inner++) {
        const Variable *iterator = scan->levels[inner].range->iterator;
        if (range_mentions(range, iterator))
            fail(scan, position,
                 arena_format(scan->arena, "cannot be turned into bounds on '%s'", iterator->name));
        if (may_fault && permutation->order[inner] < permutation->order[position] &&
            !guard_against_empty(scan, scan->levels[inner].range))
            fail(scan, position,
                 arena_format(scan->arena,
                              "reads data or divides, which is not safe where '%s' has no values",
                              iterator->name));
    }
}

static void impose_range(Scan *scan, int position)
{
    Arena *arena = scan->arena;
    const Range *range = scan->levels[position].range;
    const Index *iterator = index_symbol(arena, range->iterator);
    impose(scan, index_subtract(arena, iterator, range_lowest(arena, range)), position);
    impose(scan, index_subtract(arena, range_highest(arena, range), iterator), position);
}

static void eliminate(Scan *scan, const Level *level)
{
    Arena *arena = scan->arena;
    for_each (lower, level->constraints)
        for_each (upper, level->constraints)
            if (lower->coefficient > 0 && upper->coefficient < 0 &&
                (lower->origin != ORIGIN_OWN || upper->origin != ORIGIN_OWN))
                impose(scan,
                       index_add(arena, index_scale(arena, lower->slack, -upper->coefficient),
                                 index_scale(arena, upper->slack, lower->coefficient)),
                       -1);
}

static const Expr *satisfied(Arena *arena, const Constraint *constraint)
{
    return expr_relation(arena, constraint->slack, OP_GREATER_EQUAL, index_constant(arena, 0));
}

static bool is_implied(const Scan *scan, const Level *level, const Constraint *constraint,
                       const Expr *context)
{
    Arena *arena = scan->arena;
    bool has_rival = false;
    for_each (other, level->constraints)
        if (other != constraint && (other->coefficient > 0) == (constraint->coefficient > 0)) {
            has_rival = true;
            context = expr_and(arena, context, satisfied(arena, other));
        }
    return has_rival && proved(analysis_holds(scan->analysis, scan->permutation->where,
                                              expr_or(arena, expr_not(arena, context),
                                                      satisfied(arena, constraint))));
}

/* The tightest of the level's bounds on one side, plus `offset`; NULL if it has none. */
static const Index *tightest(Arena *arena, const Level *level, BoundSide side, int offset)
{
    const Index *result = NULL;
    int sign = side == BOUND_LOWER ? -1 : 1;
    for_each (constraint, level->constraints) {
        int64_t divisor = -sign * constraint->coefficient;
        if (divisor < 0)
            continue;
        const Index *rest = index_substitute(arena, constraint->slack, level->range->iterator,
                                             index_constant(arena, 0));
        const Index *bound = (sign < 0 ? index_ceiling_divide : index_floor_divide)(
            arena, index_scale(arena, rest, sign), index_constant(arena, divisor));
        bound = index_offset(arena, bound, offset);
        result =
            result ? index_combine(arena, sign < 0 ? ATOM_MAX : ATOM_MIN, result, bound) : bound;
    }
    return result;
}

/* A value of the level's iterator modulo its step, in terms of outer levels only; or NULL. An inner
   iterator that moves it by whole steps may stand at its own first value. */
static const Index *lattice_origin(const Scan *scan, int position)
{
    const Range *range = scan->levels[position].range;
    const Index *origin = range->begin;
    for (int level; (level = level_of(scan, origin)) > position;) {
        const Range *inner = scan->levels[level].range;
        int64_t coefficient, move;
        if (!index_is_linear_in(origin, inner->iterator, &coefficient) ||
            !index_is_constant(inner->step, &move) ||
            __builtin_mul_overflow(move, coefficient, &move) || move % range->step->constant != 0)
            return NULL;
        origin = index_substitute(scan->arena, origin, inner->iterator, inner->begin);
    }
    return origin;
}

static Range solve(Scan *scan, int position, const Expr *context)
{
    Arena *arena = scan->arena;
    Level *level = &scan->levels[position];
    Range range = *level->range;
    if (!level->is_changed)
        return range;
    for (int k = level->constraints.count - 1; k >= 0; k--)
        if (is_implied(scan, level, &level->constraints.items[k], context))
            vector_remove(&level->constraints, k);
    int64_t step = range.step->constant;
    const Index *first = tightest(arena, level, step > 0 ? BOUND_LOWER : BOUND_UPPER, 0);
    const Index *end =
        tightest(arena, level, step > 0 ? BOUND_UPPER : BOUND_LOWER, step > 0 ? 1 : -1);
    const Index *origin = step == 1 || step == -1 ? first : lattice_origin(scan, position);
    if (!first || !end || !origin) {
        fail(scan, position,
             first && end ? "takes steps from a start that would be known only further in"
                          : "has no known bound in the new order");
        return range;
    }
    const Index *skipped = range_count(arena, &(Range){NULL, origin, first, range.step});
    range.begin = index_add(arena, origin, index_scale(arena, skipped, step));
    range.end = end;
    if (range.begin->overflowed || range.end->overflowed)
        fail(scan, position, "would get bounds too large for 64-bit indices");
    return range;
}

const char *bounds_permute(Analysis *analysis, Arena *arena, Arena *scratch,
                           const Permutation *permutation, Range *result)
{
    int count = permutation->count;
    Scan scan = {analysis, scratch, permutation, arena_array(scratch, Level, count), NULL, arena};
    for (int k = 0; k < count; k++)
        scan.levels[k].range = &permutation->ranges[permutation->order[k]];
    for (int k = 0; k < count; k++)
        classify(&scan, k);
    for (int k = 0; k < count; k++)
        if (!scan.levels[k].is_fixed)
            impose_range(&scan, k);
    for (int k = count - 1; k > 0 && !scan.failure; k--)
        eliminate(&scan, &scan.levels[k]);

    bool wanted_witnesses = analysis_want_witnesses(analysis, false);
    const Expr *context = NULL;
    for (int k = 0; k < count && !scan.failure; k++) {
        Range range = solve(&scan, k, context);
        result[k] = (Range){range.iterator, index_copy(arena, range.begin),
                            index_copy(arena, range.end), index_copy(arena, range.step)};
        if (!scan.levels[k].is_fixed)
            context =
                expr_and(scratch, context,
                         range_membership(scratch, &range, index_symbol(scratch, range.iterator)));
    }
    analysis_want_witnesses(analysis, wanted_witnesses);
    return scan.failure;
}
