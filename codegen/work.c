/* An estimate of the operations in a loop nest, in terms of what is known before it starts. */
#include "analysis/cost.h"
#include "codegen/passes.h"

enum {
    SHORT_VECTORS = 8,
    LANE_GAIN = 4,  /* the most that vectors are trusted to gain, since memory bounds them */
    TERM_LIMIT = 4, /* keeps the test short */
};

typedef struct {
    Arena *arena;
    SymbolSpanList spans;
    Summary nest;
    int shared;                   /* loops that have yet to be entered and that threads share */
    const Statement *only_shared; /* if they share just one */
    bool is_uneven;
} Estimator;

static bool is_lighter(const WorkTerm *left, const WorkTerm *right)
{
    return left->counts.count != right->counts.count ? left->counts.count < right->counts.count
                                                     : left->coefficient < right->coefficient;
}

/* The term takes the place of the lightest, if it is heavier. The one left over is counted with the
   heaviest if it has as many loops, and otherwise not at all. */
static void merge_term(Work *work, WorkTerm added)
{
    WorkTerm *heaviest = work->items;
    for_each (term, *work) {
        if (is_lighter(term, &added)) {
            WorkTerm lighter = *term;
            *term = added;
            added = lighter;
        }
        if (is_lighter(heaviest, term))
            heaviest = term;
    }
    if (heaviest->counts.count == added.counts.count)
        heaviest->coefficient += added.coefficient;
}

void work_add(Arena *arena, Work *work, WorkTerm added)
{
    for_each (term, *work) {
        if (term->counts.count == added.counts.count &&
            indices_equal(term->counts.items, added.counts.items, added.counts.count)) {
            term->coefficient += added.coefficient;
            return;
        }
    }
    if (work->count > TERM_LIMIT)
        merge_term(work, added);
    else
        vector_push(arena, work, added);
}

/* `count` is NULL if it is unknown. */
static WorkTerm repeat_term(Arena *arena, WorkTerm term, const Index *count)
{
    static const double plenty = 1e15;
    int64_t trips = TRIPS_OF_DATA;
    WorkTerm repeated = {.coefficient = term.coefficient};
    if (count && !index_is_constant(count, &trips))
        vector_push(arena, &repeated.counts, count);
    else
        repeated.coefficient *= trips > 0 ? (double)trips : 0;
    if (repeated.coefficient > plenty)
        repeated.coefficient = plenty;
    for_each (inner, term.counts)
        vector_push(arena, &repeated.counts, *inner);
    return repeated;
}

static const Index *trip_count(Estimator *estimator, const Statement *loop)
{
    if (loop->kind == STATEMENT_WHILE) {
        estimator->is_uneven = true;
        return NULL;
    }
    const Index *exact = range_count(estimator->arena, &loop->range);
    const Index *most = bounds_above(estimator->arena, exact, estimator->spans);
    int64_t limit = 0;
    /* A short loop of a fixed length becomes whole vectors. */
    int width = loop->node && loop->dimension == loop->node->ranges.count - 1
                    ? loop->node->schedule.vector_width
                    : 0;
    if (width > 0 && index_is_constant(exact, &limit) && limit % width == 0 &&
        limit <= (int64_t)width * SHORT_VECTORS)
        most = index_constant(estimator->arena, limit / width);
    /* A range of tiles or of a front may have one value, which a second thread cannot share. */
    if (most && loop == estimator->only_shared && most->size > 2)
        most = index_offset(estimator->arena, most, -1);
    bool is_tile = most && bounds_constant(most, &limit) && !index_is_constant(most, NULL);
    if (estimator->shared-- <= 0 && !is_tile && !summary_keeps_index(&estimator->nest, exact))
        estimator->is_uneven = true;
    return most;
}

/* What share of its body's operations an iteration costs, beyond what the trip count says. */
static double share_of_body(const Statement *loop, const Index *count)
{
    if (loop->kind != STATEMENT_FOR)
        return 1;
    int64_t step = 1;
    double share =
        !count && index_is_constant(loop->range.step, &step) && step > 1 ? 1.0 / (double)step : 1;
    bool is_in_lanes = loop->node && loop->dimension == loop->node->ranges.count - 1 &&
                       loop->node->schedule.vector_width >= LANE_GAIN;
    return is_in_lanes && !(count && index_is_constant(count, NULL)) ? share / LANE_GAIN : share;
}

static void add_statement(Estimator *estimator, const Statement *statement, Work *work)
{
    Arena *arena = estimator->arena;
    double cost = cost_of_expr(statement->condition) + cost_of_expr(statement->target) +
                  cost_of_expr(statement->value);
    if (statement->kind == STATEMENT_ASSIGN)
        cost++;
    if (cost > 0)
        work_add(arena, work, (WorkTerm){.coefficient = cost});

    bool is_loop = statement->kind == STATEMENT_FOR || statement->kind == STATEMENT_WHILE;
    const Index *count = is_loop ? trip_count(estimator, statement) : NULL;
    int depth = estimator->spans.count;
    bounds_enter(arena, &estimator->spans, statement);
    if (statement->kind == STATEMENT_DECLARE)
        return;
    Work body = {0};
    for_each (inner, statement->body)
        add_statement(estimator, *inner, &body);
    for_each (inner, statement->otherwise)
        add_statement(estimator, *inner, &body);
    estimator->spans.count = depth;
    for_each (term, body) {
        term->coefficient *= share_of_body(statement, count);
        work_add(arena, work, is_loop ? repeat_term(arena, *term, count) : *term);
    }
}

Work work_estimate(Arena *arena, Statement *loop, int shared, bool *is_uneven)
{
    Estimator estimator = {.arena = arena, .nest = summary_of_one(arena, loop), .shared = shared};
    estimator.only_shared = shared == 1 ? loop : NULL;
    Work work = {0};
    add_statement(&estimator, loop, &work);
    *is_uneven = estimator.is_uneven;
    return work;
}
