/* After which `for` statements a local may be read: liveness, backwards through the text. */
#include "frontend/c/lowering.h"

typedef struct {
    Family *family;
    const FunctionUsage *function;
    const CVariable *variable;
    Table live_labels;
    Table *live_after; /* NULL while only a loop's head is being worked out */
} Liveness;

/* Whether it is live where each way out of a statement leads. */
typedef struct {
    bool next, on_break, on_continue;
    bool *at_case;
} Exits;

static bool live_before_expr(const Liveness *liveness, const CExpr *expr, bool after)
{
    if (!expr)
        return after;
    if (expr->kind == C_EXPR_BINARY && expr->op == C_COMMA)
        return live_before_expr(liveness, expr->operands[0],
                                live_before_expr(liveness, expr->operands[1], after));
    if (expr->kind == C_EXPR_ASSIGN && expr->operands[0]->kind == C_EXPR_VARIABLE &&
        expr->operands[0]->variable == liveness->variable)
        return c_mentions(expr->operands[1], liveness->variable);
    return after || c_mentions(expr, liveness->variable);
}

static bool live_before_declaration(const Liveness *liveness, const CStatement *statement,
                                    bool live)
{
    for (int k = statement->variables.count - 1; k >= 0; k--) {
        const CVariable *declared = statement->variables.items[k];
        live &= declared != liveness->variable;
        live |= c_mentions(declared->initializer, liveness->variable);
        for (const CType *type = declared->type; type; type = type->target)
            live |= c_mentions(type->extent, liveness->variable);
    }
    return live;
}

static bool live_before(Liveness *liveness, const CStatement *statement, Exits exits);

/* At the top of the body, given the answer at the test. */
static bool live_in_body(Liveness *liveness, const CStatement *loop, Exits exits, bool at_test)
{
    bool at_step = live_before_expr(liveness, loop->step, at_test);
    return live_before(liveness, loop->body, (Exits){at_step, exits.next, at_step, exits.at_case});
}

/* For one variable, a single trip round the loop reaches the fixed point. */
static bool live_before_loop(Liveness *liveness, const CStatement *loop, Exits exits)
{
    Table *live_after = liveness->live_after;
    liveness->live_after = NULL;
    bool in_body =
        live_in_body(liveness, loop, exits, live_before_expr(liveness, loop->value, exits.next));
    bool at_test = live_before_expr(liveness, loop->value, exits.next || in_body);
    liveness->live_after = live_after;
    if (live_after) {
        live_in_body(liveness, loop, exits, at_test);
        if (exits.next)
            table_put(liveness->family->scratch, live_after, loop, loop);
    }
    exits.next = loop->kind == C_STATEMENT_DO ? in_body : at_test;
    return live_before(liveness, loop->start, exits);
}

static bool live_before(Liveness *liveness, const CStatement *statement, Exits exits)
{
    if (!statement)
        return exits.next;
    bool live = false;
    switch (statement->kind) {
    case C_STATEMENT_BLOCK:
        for (int k = statement->statements.count - 1; k >= 0; k--)
            exits.next = live_before(liveness, statement->statements.items[k], exits);
        return exits.next;
    case C_STATEMENT_DECLARATION:
        return live_before_declaration(liveness, statement, exits.next);
    case C_STATEMENT_IF:
        live = live_before(liveness, statement->otherwise, exits);
        live |= live_before(liveness, statement->body, exits);
        return live_before_expr(liveness, statement->value, live);
    case C_STATEMENT_FOR:
    case C_STATEMENT_WHILE:
    case C_STATEMENT_DO:
        return live_before_loop(liveness, statement, exits);
    case C_STATEMENT_SWITCH:
        live_before(liveness, statement->body,
                    (Exits){exits.next, exits.next, exits.on_continue, &live});
        return live_before_expr(liveness, statement->value, live || exits.next);
    case C_STATEMENT_CASE:
    case C_STATEMENT_DEFAULT:
        live = live_before(liveness, statement->body, exits);
        *exits.at_case |= live;
        return live;
    case C_STATEMENT_LABEL:
        live = live_before(liveness, statement->body, exits);
        if (live)
            table_put_text(liveness->family->scratch, &liveness->live_labels, statement->text,
                           statement);
        return live;
    case C_STATEMENT_GOTO: {
        const LabelUsage *label = table_get_text(&liveness->function->labels, statement->text);
        return label->is_backward || table_get_text(&liveness->live_labels, statement->text);
    }
    case C_STATEMENT_BREAK:
        return exits.on_break;
    case C_STATEMENT_CONTINUE:
        return exits.on_continue;
    case C_STATEMENT_RETURN:
        return live_before_expr(liveness, statement->value, false);
    default:
        return live_before_expr(liveness, statement->value, exits.next);
    }
}

/* A goto out of the loop leads elsewhere than its end. */
static bool reaches_live_label(Liveness *liveness, const CStatement *statement)
{
    if (!statement)
        return false;
    if (statement->kind == C_STATEMENT_GOTO)
        return live_before(liveness, statement, (Exits){0});
    for_each (member, statement->statements)
        if (reaches_live_label(liveness, *member))
            return true;
    return reaches_live_label(liveness, statement->body) ||
           reaches_live_label(liveness, statement->otherwise);
}

bool c_is_live_after(Family *family, CFunction *function, const CStatement *loop,
                     const CVariable *variable)
{
    for (int k = 0; loop->start && k < loop->start->variables.count; k++)
        if (loop->start->variables.items[k] == variable)
            return false;
    Usage *usage = c_usage(family, variable);
    Liveness liveness = {.family = family,
                         .function = table_get(&family->functions, function),
                         .variable = variable,
                         .live_after = &usage->live_after};
    if (!usage->has_liveness) {
        live_before(&liveness, c_function_body(family->file, function), (Exits){0});
        usage->live_labels = liveness.live_labels;
        usage->has_liveness = true;
    }
    liveness.live_labels = usage->live_labels;
    return table_get(&usage->live_after, loop) || reaches_live_label(&liveness, loop->body);
}
