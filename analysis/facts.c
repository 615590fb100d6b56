/* Whether a condition on symbols holds at some place. */
#include "analysis/interval.h"
#include "analysis/model.h"
#include "graph/print.h"
#include "graph/rewrite.h"

static bool evidently_holds(Arena *arena, const Node *owner, const Expr *claim)
{
    if (claim->kind == EXPR_LITERAL)
        return claim->literal.integer != 0;
    if (claim->kind != EXPR_OPERATION || claim->operand_count != 2)
        return false;
    const Expr *left = claim->operands[0];
    const Expr *right = claim->operands[1];
    Operator op = claim->op;
    if (op == OP_AND)
        return evidently_holds(arena, owner, left) && evidently_holds(arena, owner, right);
    if (op == OP_OR)
        return evidently_holds(arena, owner, left) || evidently_holds(arena, owner, right);
    if (left->kind != EXPR_INDEX || right->kind != EXPR_INDEX || op == OP_NOT_EQUAL)
        return false;
    int bound = owner ? owner->ranges.count : 0;
    const Index *above_left = index_offset(arena, left->index, op == OP_LESS);
    const Index *above_right = index_offset(arena, right->index, op == OP_GREATER);
    return (op == OP_GREATER || op == OP_GREATER_EQUAL ||
            interval_ordered(arena, owner, bound, above_left, right->index)) &&
           (op == OP_LESS || op == OP_LESS_EQUAL ||
            interval_ordered(arena, owner, bound, above_right, left->index));
}

/* An iterator's type holds only the values of its own range, and the claim may be about others. */
static const Expr *with_free_iterators(Arena *arena, Stretch stretch, const Expr *claim)
{
    Rewriter rewriter = {.arena = arena};
    NodeList nodes =
        stretch.first ? node_subtree(arena, stretch.first) : region_nodes(arena, stretch.region);
    for_each (node, nodes)
        for_each (range, (*node)->ranges)
            if (range->iterator->type != TYPE_I64)
                rewriter_rename(&rewriter, range->iterator,
                                symbol_create(arena, range->iterator->name));
    return rewrite_expr(&rewriter, claim);
}

static Answer decide(Analysis *analysis, Arena *arena, Stretch stretch, const Expr *claim)
{
    if (evidently_holds(arena, stretch.region ? stretch.region->owner : NULL, claim))
        return ANSWER_PROVED;
    claim = with_free_iterators(arena, stretch, claim);
    Model *model = model_open(analysis, arena, stretch, QUESTION_QUOTA);
    /* A value that holds for one evaluation needs a maker, and any node will do. */
    Node *asker = arena_new(arena, Node);
    isl_set *truth = translate_condition(model, (Place){SIDE_FIRST, asker}, claim);
    isl_set *failures = model_keep(model, isl_set_complement(truth));
    Finding finding = witness_decide(model, failures);
    if (finding.verdict == VERDICT_PROVED)
        return ANSWER_PROVED;
    if (finding.verdict == VERDICT_REFUTED)
        return analysis_answer(analysis, VERDICT_REFUTED, NULL, "%s is false%s",
                               expr_text(arena, NULL, claim), witness_symbols(model, failures));
    if (!finding.doubt)
        return (Answer){.reason = "a condition on the ranges may not hold"};
    return analysis_answer(analysis, VERDICT_UNKNOWN, NULL, "cannot tell whether %s: %s",
                           expr_text(arena, NULL, claim), finding.doubt);
}

static Answer holds(Analysis *analysis, Stretch stretch, const Expr *claim)
{
    if (!claim)
        return ANSWER_PROVED;
    Arena *scratch = arena_create(analysis->arena);
    Answer answer = decide(analysis, scratch, stretch, claim);
    arena_destroy(scratch);
    return answer;
}

Answer analysis_holds(Analysis *analysis, const Node *where, const Expr *claim)
{
    return holds(analysis, (Stretch){.region = node_region(where), .first = where}, claim);
}

Answer analysis_holds_inside(Analysis *analysis, const Region *where, const Expr *claim)
{
    return holds(analysis, (Stretch){.region = where}, claim);
}

/* The condition `upward` if the step is positive, and `downward` if it is negative. */
static const Expr *by_direction(Arena *arena, const Index *step, const Expr *upward,
                                const Expr *downward)
{
    int64_t constant = 0;
    if (index_is_constant(step, &constant) && constant != 0)
        return constant > 0 ? upward : downward;
    const Index *zero = index_constant(arena, 0);
    return expr_or(arena, expr_and(arena, expr_relation(arena, step, OP_GREATER, zero), upward),
                   expr_and(arena, expr_relation(arena, step, OP_LESS, zero), downward));
}

const Expr *range_membership(Arena *arena, const Range *range, const Index *value)
{
    if (index_is(range->step, 0))
        return expr_bool(arena, false);
    const Expr *upward = expr_and(arena, expr_relation(arena, range->begin, OP_LESS_EQUAL, value),
                                  expr_relation(arena, value, OP_LESS, range->end));
    const Expr *downward = expr_and(arena, expr_relation(arena, range->end, OP_LESS, value),
                                    expr_relation(arena, value, OP_LESS_EQUAL, range->begin));
    const Expr *between = by_direction(arena, range->step, upward, downward);
    if (index_is(range->step, 1) || index_is(range->step, -1))
        return between;
    const Index *offset =
        index_modulo(arena, index_subtract(arena, value, range->begin), range->step);
    return expr_and(arena, between,
                    expr_relation(arena, offset, OP_EQUAL, index_constant(arena, 0)));
}

const Expr *analysis_compare_sides(Analysis *analysis, Arena *arena, const Range *range,
                                   Operator op)
{
    return expr_relation(arena, index_symbol(arena, range->iterator), op,
                         index_symbol(arena, analysis_twin(analysis, range->iterator)));
}

const Expr *analysis_runs_before(Analysis *analysis, Arena *arena, const Range *range)
{
    return by_direction(arena, range->step, analysis_compare_sides(analysis, arena, range, OP_LESS),
                        analysis_compare_sides(analysis, arena, range, OP_GREATER));
}
