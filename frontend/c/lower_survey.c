/* One pass over the text of a kernel and its callees: how each variable and label is used. */
#include "frontend/c/lowering.h"

typedef struct {
    Family *family;
    FunctionUsage *function;
    const bool *is_block_open; /* until its end, or the next label in it */
} Survey;

Usage *c_usage(Family *family, const CVariable *variable)
{
    Usage *usage = table_get(&family->variables, variable);
    if (!usage) {
        usage = arena_new(family->scratch, Usage);
        table_put(family->scratch, &family->variables, variable, usage);
    }
    return usage;
}

bool c_is_unchanged(Family *family, const CVariable *variable)
{
    const Usage *usage = c_usage(family, variable);
    return !usage->assignments && !usage->updates && !usage->is_addressed;
}

bool c_is_defined_once(Family *family, const CVariable *variable)
{
    const Usage *usage = c_usage(family, variable);
    return usage->definition && !usage->updates && !usage->is_addressed &&
           usage->assignments == (usage->definition != variable->initializer);
}

const CExpr *c_strip_casts(const CExpr *expr)
{
    while (expr->kind == C_EXPR_CAST)
        expr = expr->operands[0];
    return expr;
}

bool c_is_pointer(const CType *type)
{
    return type->kind == C_TYPE_POINTER || type->kind == C_TYPE_ARRAY;
}

bool c_is_integer(const CType *type)
{
    return type->kind == C_TYPE_NUMBER && type_is(type->number, CLASS_INTEGER);
}

bool c_is_null(const CExpr *expr)
{
    expr = c_strip_casts(expr);
    return expr->kind == C_EXPR_CONSTANT && expr->value.bits == 0;
}

bool c_mentions(const CExpr *expr, const CVariable *variable)
{
    for (int k = 0; expr && k < expr->operand_count; k++)
        if (c_mentions(expr->operands[k], variable))
            return true;
    return expr && expr->kind == C_EXPR_VARIABLE && expr->variable == variable;
}

/* Follows sums, products and choices only: what is hashed into a subscript is no size. */
static void note_steering(Family *family, const CExpr *expr)
{
    if (!expr || expr->kind == C_EXPR_SUBSCRIPT ||
        (expr->kind == C_EXPR_BINARY && expr->op >= C_REMAINDER && expr->op <= C_BIT_XOR))
        return;
    for (int k = 0; k < expr->operand_count; k++)
        note_steering(family, expr->operands[k]);
    Usage *usage = expr->kind == C_EXPR_VARIABLE ? c_usage(family, expr->variable) : NULL;
    if (usage && !usage->steers) {
        usage->steers = true;
        note_steering(family, usage->definition);
    }
}

static void note_copy(Family *family, const CVariable *target, const CExpr *value)
{
    value = c_strip_casts(value);
    if (c_is_pointer(target->type) && value->kind == C_EXPR_VARIABLE) {
        c_usage(family, target)->is_given_copy = true;
        c_usage(family, value->variable)->is_copied = true;
    }
}

static void survey_call(Survey *survey, const CExpr *call)
{
    Family *family = survey->family;
    CFunction *callee = call->function;
    if (!callee->is_defined) {
        survey->function->makes_callbacks |= !c_is_mathematics(callee);
        if (callee->is_system || c_is_mathematics(callee))
            return;
        table_put_text(family->scratch, &family->foreign, callee->name, callee);
        family->foreign_call = family->foreign_call ? family->foreign_call : call;
        return;
    }
    survey->function->makes_callbacks |= c_survey(family, callee, call->location)->makes_callbacks;
    for (int k = 0; k < call->operand_count && k < callee->parameters.count; k++)
        if (c_usage(family, callee->parameters.items[k])->steers)
            note_steering(family, call->operands[k]);
}

static void survey_mention(Survey *survey, const CVariable *variable)
{
    Family *family = survey->family;
    Usage *usage = c_usage(family, variable);
    usage->mentions++;
    if (usage->is_definition_visible && !*usage->is_definition_visible)
        usage->definition = NULL;
}

static void survey_expr(Survey *survey, const CExpr *expr)
{
    if (!expr)
        return;
    Family *family = survey->family;
    for (int k = 0; k < expr->operand_count; k++)
        survey_expr(survey, expr->operands[k]);
    const CExpr *first = expr->operand_count ? expr->operands[0] : NULL;
    if (first && first->kind == C_EXPR_VARIABLE) {
        Usage *usage = c_usage(family, first->variable);
        if (expr->kind == C_EXPR_ASSIGN)
            note_copy(family, first->variable, expr->operands[1]);
        usage->assignments += expr->kind == C_EXPR_ASSIGN;
        usage->updates += expr->kind == C_EXPR_UPDATE;
        usage->accesses += expr->kind == C_EXPR_ASSIGN || expr->kind == C_EXPR_UPDATE ||
                           expr->kind == C_EXPR_SUBSCRIPT || expr->kind == C_EXPR_DEREFERENCE;
        usage->is_addressed |= expr->kind == C_EXPR_ADDRESS && first->type->kind != C_TYPE_ARRAY;
    }
    if (expr->kind == C_EXPR_VARIABLE)
        survey_mention(survey, expr->variable);
    else if (expr->kind == C_EXPR_CALL)
        survey_call(survey, expr);
    else if (expr->kind == C_EXPR_SUBSCRIPT)
        note_steering(family, expr->operands[1]);
    else if (expr->kind == C_EXPR_BINARY && c_is_pointer(expr->type))
        note_steering(family, expr);
}

static void survey_declaration(Survey *survey, const CVariable *variable)
{
    for (const CType *type = variable->type; type; type = type->target) {
        survey_expr(survey, type->extent);
        note_steering(survey->family, type->extent);
    }
    const CExpr *value = variable->initializer;
    survey_expr(survey, value);
    if (value)
        note_copy(survey->family, variable, value);
    Usage *usage = c_usage(survey->family, variable);
    if (value && !usage->mentions && !(c_is_pointer(variable->type) && c_is_null(value)))
        usage->definition = value;
}

/* An assignment that is a local's first mention defines it for the rest of its block. */
static void survey_member(Survey *survey, const CExpr *expr)
{
    const CExpr *target = expr->kind == C_EXPR_ASSIGN ? expr->operands[0] : NULL;
    if (target && target->kind == C_EXPR_VARIABLE && target->variable->storage == C_STORAGE_LOCAL &&
        !c_mentions(expr->operands[1], target->variable)) {
        Usage *usage = c_usage(survey->family, target->variable);
        if (!usage->mentions && !usage->definition) {
            usage->definition = expr->operands[1];
            usage->is_definition_visible = survey->is_block_open;
        }
    }
}

static LabelUsage *label_usage(Survey *survey, const char *name)
{
    Arena *scratch = survey->family->scratch;
    if (!table_get_text(&survey->function->labels, name))
        table_put_text(scratch, &survey->function->labels, name, arena_new(scratch, LabelUsage));
    return table_get_text(&survey->function->labels, name);
}

static bool is_case(const CStatement *statement)
{
    return statement->kind == C_STATEMENT_CASE || statement->kind == C_STATEMENT_DEFAULT;
}

static void survey_statement(Survey *survey, const CStatement *statement);

static void survey_block(Survey *survey, const CStatement *block, bool is_switch)
{
    Arena *scratch = survey->family->scratch;
    const bool *outer = survey->is_block_open;
    bool *is_open = arena_new(scratch, bool);
    *is_open = true;
    for_each (member, block->statements) {
        const CStatement *statement = *member;
        /* A jump to here skips what was defined above. */
        if (is_case(statement) || statement->kind == C_STATEMENT_LABEL) {
            *is_open = false;
            is_open = arena_new(scratch, bool);
            *is_open = true;
        }
        while (is_switch && is_case(statement))
            statement = statement->body;
        survey->is_block_open = is_open;
        if (statement->kind == C_STATEMENT_EXPRESSION)
            survey_member(survey, statement->value);
        survey_statement(survey, statement);
    }
    *is_open = false;
    survey->is_block_open = outer;
}

static void survey_statement(Survey *survey, const CStatement *statement)
{
    if (!statement)
        return;
    if (is_case(statement))
        c_refuse(survey->family, statement->location, "put it directly in the switch's braces",
                 "a case label inside another statement");
    if (statement->kind == C_STATEMENT_BLOCK) {
        survey_block(survey, statement, false);
        return;
    }
    if (statement->kind == C_STATEMENT_LABEL)
        label_usage(survey, statement->text)->is_passed = true;
    if (statement->kind == C_STATEMENT_GOTO) {
        LabelUsage *label = label_usage(survey, statement->text);
        label->is_reached = true;
        label->is_backward |= label->is_passed;
    }
    for_each (variable, statement->variables)
        survey_declaration(survey, *variable);
    survey_statement(survey, statement->start);
    survey_expr(survey, statement->value);
    survey_expr(survey, statement->step);
    if (statement->kind == C_STATEMENT_FOR) {
        note_steering(survey->family, statement->value);
        note_steering(survey->family, statement->step);
        if (statement->start)
            note_steering(survey->family, statement->start->value);
    }
    if (statement->kind == C_STATEMENT_SWITCH && statement->body->kind == C_STATEMENT_BLOCK)
        survey_block(survey, statement->body, true);
    else
        survey_statement(survey, statement->body);
    survey_statement(survey, statement->otherwise);
}

FunctionUsage *c_survey(Family *family, CFunction *function, Location call)
{
    FunctionUsage *usage = table_get(&family->functions, function);
    if (usage && !usage->is_done)
        c_refuse(family, call, "write it as a loop", "a recursive call of '%s'", function->name);
    if (usage)
        return usage;
    if (function->is_variadic && function->parameters.count)
        c_refuse(family, call, NULL, "the variadic function '%s'", function->name);
    if (++family->call_depth > NESTING_LIMIT)
        c_refuse(family, call, NULL, "calls nested more than %d deep", NESTING_LIMIT);
    usage = arena_new(family->scratch, FunctionUsage);
    table_put(family->scratch, &family->functions, function, usage);
    Survey survey = {.family = family, .function = usage};
    for_each (parameter, function->parameters)
        survey_declaration(&survey, *parameter);
    survey_statement(&survey, c_function_body(family->file, function));
    usage->is_done = true;
    family->call_depth--;
    return usage;
}

typedef struct {
    Family *family;
    const CVariable *counter;
    Conduct conduct;
} Watch;

static void watch_expr(Watch *watch, const CExpr *expr)
{
    if (!expr)
        return;
    for (int k = 0; k < expr->operand_count; k++)
        watch_expr(watch, expr->operands[k]);
    if ((expr->kind == C_EXPR_ASSIGN || expr->kind == C_EXPR_UPDATE) &&
        expr->operands[0]->kind == C_EXPR_VARIABLE)
        watch->conduct.writes_counter |= expr->operands[0]->variable == watch->counter;
    if (expr->kind == C_EXPR_CALL && !c_is_mathematics(expr->function)) {
        const FunctionUsage *callee = table_get(&watch->family->functions, expr->function);
        watch->conduct.calls = true;
        watch->conduct.makes_callbacks |= !callee || callee->makes_callbacks;
    }
}

static void watch_statement(Watch *watch, const CStatement *statement, bool breaks, bool continues)
{
    if (!statement)
        return;
    CStatementKind kind = statement->kind;
    watch->conduct.leaves |= kind == C_STATEMENT_GOTO || kind == C_STATEMENT_RETURN ||
                             (kind == C_STATEMENT_BREAK && breaks);
    watch->conduct.continues |= kind == C_STATEMENT_CONTINUE && continues;
    bool is_loop = c_is_loop(statement);
    breaks &= !is_loop && kind != C_STATEMENT_SWITCH;
    continues &= !is_loop;
    for_each (variable, statement->variables) {
        watch_expr(watch, (*variable)->initializer);
        for (const CType *type = (*variable)->type; type; type = type->target)
            watch_expr(watch, type->extent);
    }
    watch_expr(watch, statement->value);
    watch_expr(watch, statement->step);
    for_each (member, statement->statements)
        watch_statement(watch, *member, breaks, continues);
    watch_statement(watch, statement->start, breaks, continues);
    watch_statement(watch, statement->body, breaks, continues);
    watch_statement(watch, statement->otherwise, breaks, continues);
}

Conduct c_conduct(Family *family, const CStatement *body, const CVariable *counter)
{
    Watch watch = {.family = family, .counter = counter};
    watch_statement(&watch, body, true, true);
    return watch.conduct;
}
