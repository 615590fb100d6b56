/* Building the loop tree. */
#include "codegen/tree.h"

Statement *tree_statement(Arena *arena, StatementKind kind)
{
    Statement *statement = arena_new(arena, Statement);
    statement->kind = kind;
    return statement;
}

Statement *tree_assign(Arena *arena, const Expr *target, Operator update, const Expr *value)
{
    Statement *statement = tree_statement(arena, STATEMENT_ASSIGN);
    statement->target = target;
    statement->update = update;
    statement->value = value;
    return statement;
}

Statement *tree_declare(Arena *arena, Variable *variable, const Expr *value)
{
    Statement *statement = tree_statement(arena, STATEMENT_DECLARE);
    statement->variable = variable;
    statement->value = value;
    return statement;
}

Statement *tree_if(Arena *arena, const Expr *condition, StatementList body)
{
    Statement *statement = tree_statement(arena, STATEMENT_IF);
    statement->condition = condition;
    statement->body = body;
    return statement;
}

StatementList tree_list(Arena *arena, Statement *only)
{
    StatementList list = {0};
    vector_push(arena, &list, only);
    return list;
}

void tree_extend(Arena *arena, StatementList *list, StatementList more)
{
    for_each (statement, more)
        vector_push(arena, list, *statement);
}

Statement *tree_wrap(Arena *arena, Statement *statement, StatementKind kind)
{
    Statement *inner = arena_copy(arena, statement, 1, sizeof *statement);
    *statement = (Statement){.kind = kind, .body = tree_list(arena, inner)};
    statement->comment = inner->comment;
    inner->comment = NULL;
    return inner;
}

bool tree_is_in_memory(const Variable *variable)
{
    return variable->rank > 0 || variable->kind == VARIABLE_ARGUMENT;
}

bool tree_calls_back(const Statement *statement)
{
    return statement->value && expr_is_callback(statement->value);
}

Statement *tree_inner_loop(Statement *loop, int depth)
{
    for (; depth > 0; depth--)
        loop = loop->body.items[0];
    return loop;
}

Statement *tree_shared_loop(const Statement *parallel)
{
    return tree_inner_loop(parallel->body.items[0], parallel->team->schedule.collapse - 1);
}

const Index *const *tree_shape(const Program *program, const Variable *array)
{
    const Index *const *shape = table_get(&program->shapes, array);
    return shape ? shape : array->shape;
}
