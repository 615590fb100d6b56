/* What statements of the loop tree declare, read and write. */
#include "codegen/tree.h"

typedef struct {
    Arena *arena;
    Summary summary;
    Statement *statement;
} Summarizer;

static void add_touch(Summarizer *summarizer, AccessKind kind, const Expr *element)
{
    Arena *arena = summarizer->arena;
    Usage *usage = table_get(&summarizer->summary.usages, element->variable);
    if (!usage) {
        usage = arena_new(arena, Usage);
        usage->array = element->variable;
        table_put(arena, &summarizer->summary.usages, usage->array, usage);
    }
    usage->is_written |= kind != ACCESS_READ;
    vector_push(arena, &usage->touches, (Touch){kind, element, summarizer->statement});
}

static bool add_read(const Expr *expr, void *context)
{
    Summarizer *summarizer = context;
    if (expr->kind == EXPR_ELEMENT)
        add_touch(summarizer, ACCESS_READ, expr);
    if (expr->kind == EXPR_ADDRESS) {
        add_touch(summarizer, ACCESS_WRITE, expr);
        summarizer->summary.has_address = true;
    }
    summarizer->summary.has_callback |= expr_is_callback(expr);
    return false;
}

static void add_target(Summarizer *summarizer, const Statement *assignment)
{
    const Expr *target = assignment->target;
    for (int i = 0; i < target->variable->rank; i++)
        index_find(target->subscripts[i], add_read, summarizer);
    add_touch(summarizer, assignment->update ? ACCESS_UPDATE : ACCESS_WRITE, target);
    if (assignment->protection > summarizer->summary.protection)
        summarizer->summary.protection = assignment->protection;
}

static void add_statement(Summarizer *summarizer, Statement *statement)
{
    Summary *summary = &summarizer->summary;
    summarizer->statement = statement;
    expr_find(statement->condition, add_read, summarizer);
    expr_find(statement->value, add_read, summarizer);
    if (statement->target)
        add_target(summarizer, statement);

    switch (statement->kind) {
    case STATEMENT_DECLARE:
        table_put(summarizer->arena, &summary->inside, statement->variable, statement);
        summary->has_own_array |= statement->variable->rank > 0 && !statement->value;
        break;
    case STATEMENT_FOR:
        table_put(summarizer->arena, &summary->inside, statement->range.iterator, statement);
        summary->has_loop = true;
        break;
    case STATEMENT_WHILE:
        summary->has_loop = true;
        break;
    case STATEMENT_BREAK:
    case STATEMENT_CONTINUE:
    case STATEMENT_RETURN:
    case STATEMENT_GOTO:
        summary->has_jump = true;
        break;
    case STATEMENT_PARALLEL:
        summary->has_team = true;
        break;
    default:
        break;
    }
    for_each (inner, statement->body)
        add_statement(summarizer, *inner);
    for_each (inner, statement->otherwise)
        add_statement(summarizer, *inner);
}

Summary summary_of(Arena *arena, StatementList statements)
{
    Summarizer summarizer = {.arena = arena};
    for_each (statement, statements)
        add_statement(&summarizer, *statement);
    return summarizer.summary;
}

Summary summary_of_one(Arena *arena, Statement *statement)
{
    return summary_of(arena, (StatementList){.items = &statement, .count = 1});
}

bool summary_keeps_expr(const Summary *summary, const Expr *expr)
{
    if (expr->kind == EXPR_INDEX)
        return summary_keeps_index(summary, expr->index);
    if (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS) {
        const Usage *usage = table_get(&summary->usages, expr->variable);
        return !(usage && usage->is_written) && summary_keeps_place(summary, expr);
    }
    for (int i = 0; i < expr->operand_count; i++)
        if (!summary_keeps_expr(summary, expr->operands[i]))
            return false;
    return true;
}

bool summary_keeps_index(const Summary *summary, const Index *index)
{
    for (int i = 0; i < index->term_count; i++) {
        const Atom *atom = index->terms[i].atom;
        if (atom->kind == ATOM_SYMBOL && table_get(&summary->inside, atom->symbol))
            return false;
        if (atom->kind == ATOM_VALUE && !summary_keeps_expr(summary, atom->value))
            return false;
        for (int k = 0; k < atom->operand_count; k++)
            if (!summary_keeps_index(summary, atom->operands[k]))
                return false;
    }
    return true;
}

bool summary_keeps_place(const Summary *summary, const Expr *element)
{
    for (int i = 0; i < element->variable->rank; i++)
        if (!summary_keeps_index(summary, element->subscripts[i]))
            return false;
    return !table_get(&summary->inside, element->variable);
}
