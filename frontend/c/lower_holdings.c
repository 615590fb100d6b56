/* Which buffers the swapped pointers of a function can hold at the same time.

   Neighbouring copies, such as the three of a swap, are one shuffle. Starting from what the set-up
   leaves, any shuffle may follow any other. So two pairs that are swapped together have two
   holdings, where pointers taken one by one would have 256. */
#include "frontend/c/lowering.h"

enum { HOLDING_LIMIT = 256, POINTER_LIMIT = 64 };

typedef struct {
    Arena *arena;
    VECTOR(MoveList) shuffles;
    MoveList current;
    int loop_depth;
    bool has_label;
} Shuffles;

/* ---- Finding the shuffles */

static void end_shuffle(Shuffles *found)
{
    if (found->current.count)
        vector_push(found->arena, &found->shuffles, found->current);
    found->current = (MoveList){0};
}

static bool note_copy(Shuffles *found, const CVariable *target, const CExpr *value)
{
    value = c_strip_casts(value);
    if (value->kind != C_EXPR_VARIABLE || !c_is_pointer(target->type))
        return false;
    vector_push(found->arena, &found->current, (Move){target, .source = value->variable});
    return true;
}

static void walk_expr(Shuffles *found, const CExpr *expr)
{
    if (!expr || (expr->kind == C_EXPR_ASSIGN && expr->operands[0]->kind == C_EXPR_VARIABLE &&
                  note_copy(found, expr->operands[0]->variable, expr->operands[1])))
        return;
    bool is_sequence = expr->kind == C_EXPR_BINARY && expr->op == C_COMMA;
    for (int k = 0; k <= expr->operand_count; k++) {
        if (!is_sequence)
            end_shuffle(found);
        if (k < expr->operand_count)
            walk_expr(found, expr->operands[k]);
    }
}

static void walk_declaration(Shuffles *found, const CVariable *variable)
{
    if (variable->initializer && note_copy(found, variable, variable->initializer))
        return;
    walk_expr(found, variable->initializer);
    if (found->loop_depth && c_is_pointer(variable->type))
        vector_push(found->arena, &found->current, (Move){variable, .buffer = NO_BUFFER});
}

static void walk_statement(Shuffles *found, const CStatement *statement)
{
    if (!statement)
        return;
    CStatementKind kind = statement->kind;
    for_each (variable, statement->variables)
        walk_declaration(found, *variable);
    for_each (member, statement->statements)
        walk_statement(found, *member);
    if (kind == C_STATEMENT_EXPRESSION)
        walk_expr(found, statement->value);
    if (kind == C_STATEMENT_EXPRESSION || kind == C_STATEMENT_BLOCK ||
        kind == C_STATEMENT_DECLARATION)
        return;
    bool is_loop = c_is_loop(statement);
    found->has_label |= kind == C_STATEMENT_LABEL;
    found->loop_depth += is_loop;
    const CStatement *parts[] = {statement->start, statement->body, statement->otherwise};
    const CExpr *values[] = {statement->value, statement->step, NULL};
    for (int k = 0; k < COUNT_OF(parts); k++) {
        end_shuffle(found);
        walk_statement(found, parts[k]);
        end_shuffle(found);
        walk_expr(found, values[k]);
    }
    found->loop_depth -= is_loop;
}

/* ---- Following them */

int c_holdings_position(const Holdings *holdings, const CVariable *pointer)
{
    for (int k = 0; k < holdings->pointers.count; k++)
        if (holdings->pointers.items[k] == pointer)
            return k;
    return -1;
}

/* Adds the targets of the moves that give a buffer or copy a listed pointer. */
static void list_pointers(Arena *arena, Holdings *holdings, MoveList moves)
{
    for_each (move, moves)
        if (holdings->pointers.count <= POINTER_LIMIT &&
            c_holdings_position(holdings, move->target) < 0 &&
            (move->source ? c_holdings_position(holdings, move->source) >= 0
                          : move->buffer != NO_BUFFER))
            vector_push(arena, &holdings->pointers, move->target);
}

/* A copy of a pointer that is not listed gives a new buffer, which only the set-up does. */
static void add_outcome(Arena *arena, Holdings *holdings, const int *before, MoveList moves)
{
    size_t count = (size_t)holdings->pointers.count;
    int after[POINTER_LIMIT];
    memcpy(after, before, count * sizeof *after);
    for_each (move, moves) {
        int to = c_holdings_position(holdings, move->target),
            from = c_holdings_position(holdings, move->source);
        if (to >= 0 && (from >= 0 || !move->source))
            after[to] = move->source ? after[from] : move->buffer;
    }
    for_each (known, holdings->cases)
        if (memcmp(*known, after, count * sizeof *after) == 0)
            return;
    if (holdings->cases.count <= HOLDING_LIMIT)
        vector_push(arena, &holdings->cases, arena_copy(arena, after, count, sizeof *after));
}

Holdings c_holdings_find(Lowering *lowering)
{
    Arena *arena = lowering->family->scratch;
    Shuffles found = {.arena = arena};
    walk_statement(&found, c_function_body(lowering->family->file, lowering->function));
    end_shuffle(&found);
    Holdings holdings = {0};
    for (int listed = -1; listed < holdings.pointers.count;) {
        listed = holdings.pointers.count;
        list_pointers(arena, &holdings, lowering->set_up);
        for_each (shuffle, found.shuffles)
            list_pointers(arena, &holdings, *shuffle);
    }
    if (found.has_label || lowering->has_loose_set_up || holdings.pointers.count > POINTER_LIMIT)
        return (Holdings){0};
    int none[POINTER_LIMIT];
    for (int k = 0; k < POINTER_LIMIT; k++)
        none[k] = NO_BUFFER;
    add_outcome(arena, &holdings, none, (MoveList){0});
    for_each (move, lowering->set_up) {
        HoldingList before = holdings.cases;
        int count = before.count;
        if (move->is_sure)
            holdings.cases = (HoldingList){0};
        for (int k = 0; k < count; k++)
            add_outcome(arena, &holdings, (move->is_sure ? before : holdings.cases).items[k],
                        (MoveList){move, 1, 1});
        if (holdings.cases.count > HOLDING_LIMIT)
            return (Holdings){0};
    }
    for (int k = 0; k < holdings.cases.count; k++)
        for_each (shuffle, found.shuffles)
            add_outcome(arena, &holdings, holdings.cases.items[k], *shuffle);
    return holdings.cases.count > HOLDING_LIMIT ? (Holdings){0} : holdings;
}
