/* Finding the variables that a compiler may turn into a widened truth value.

   When gcc 12 vectorizes a read such as `x[s]`, where `s` is the 0 or 1 of a comparison, it takes
   the comparison's mask for the lanes' offsets, and so reads other elements. It also finds such a
   value behind a select, a branch and arithmetic, so all of those count. */
#include "codegen/passes.h"

typedef struct {
    Program *program;
    Table depths; /* variable -> how many conditions lie around its declaration */
    bool has_grown;
} Survey;

bool truths_reach(const Program *program, const Expr *expr)
{
    if (expr->type == TYPE_BOOL)
        return true;
    if (expr->kind == EXPR_ELEMENT)
        return table_get(&program->truths, expr->variable);
    for (int i = 0; i < expr->operand_count; i++)
        if (truths_reach(program, expr->operands[i]))
            return true;
    return false;
}

static void note_store(Survey *survey, Variable *variable, const Expr *value, int depth)
{
    Program *program = survey->program;
    const int *declared = table_get(&survey->depths, variable);
    if (table_get(&program->truths, variable) ||
        (depth <= (declared ? *declared : 0) && !truths_reach(program, value)))
        return;
    table_put(program->arena, &program->truths, variable, variable);
    survey->has_grown = true;
}

/* Returns whether the statements hold a jump, which makes all that follows it conditional. */
static bool survey_list(Survey *survey, StatementList list, int depth)
{
    Arena *arena = survey->program->arena;
    bool has_jump = false;
    for_each (item, list) {
        const Statement *statement = *item;
        StatementKind kind = statement->kind;
        int here = depth + has_jump;
        if (kind == STATEMENT_DECLARE) {
            table_put(arena, &survey->depths, statement->variable,
                      arena_copy(arena, &here, 1, sizeof here));
            if (statement->value)
                note_store(survey, statement->variable, statement->value, here);
        } else if (kind == STATEMENT_ASSIGN && statement->target) {
            note_store(survey, statement->target->variable, statement->value, here);
        }
        int inner = here + (kind == STATEMENT_IF || kind == STATEMENT_WHILE);
        has_jump |= survey_list(survey, statement->body, inner);
        has_jump |= survey_list(survey, statement->otherwise, inner);
        has_jump |= kind == STATEMENT_BREAK || kind == STATEMENT_CONTINUE || kind == STATEMENT_GOTO;
    }
    return has_jump;
}

void truths_find(Program *program)
{
    Survey survey = {.program = program};
    do {
        survey.has_grown = false;
        survey_list(&survey, program->body, 0);
    } while (survey.has_grown);
}
