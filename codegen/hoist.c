/* Naming values: indirect indices that a run of assignments uses more than once, and parts of
   expressions that are nested deeper than C compilers accept. */
#include "codegen/passes.h"
#include "graph/print.h"
#include "graph/rewrite.h"

/* Clang refuses more than 256 open brackets, and one operation may open three. */
#define DEPTH_LIMIT 48

/* ---- Indirect indices */

typedef struct {
    const Expr *value;
    int first; /* the position of the first statement to compute it */
    int uses;
    Variable *symbol; /* once it is declared */
} Indirect;

typedef struct {
    Arena *arena;
    Table indirects; /* text -> Indirect */
    Table writes;    /* variable -> the place in the run of the last statement to write it */
    VECTOR(Indirect *) found;
    int position, weight;
} Run;

static void count_in_index(Run *run, const Index *index, bool is_certain)
{
    for (int i = 0; index->has_value && i < index->term_count; i++) {
        const Atom *atom = index->terms[i].atom;
        for (int k = 0; k < atom->operand_count; k++)
            count_in_index(run, atom->operands[k], is_certain);
        if (atom->kind != ATOM_VALUE)
            continue;
        const Expr *read = atom->value->kind == EXPR_CAST ? atom->value->operands[0] : atom->value;
        if (read->kind == EXPR_ELEMENT && read->variable->rank == 0)
            continue;
        const char *text = expr_text(run->arena, NULL, atom->value);
        Indirect *indirect = table_get_text(&run->indirects, text);
        if (!indirect && is_certain) {
            indirect = arena_new(run->arena, Indirect);
            *indirect = (Indirect){.value = atom->value, .first = run->position};
            table_put_text(run->arena, &run->indirects, text, indirect);
            vector_push(run->arena, &run->found, indirect);
        }
        if (indirect)
            indirect->uses += run->weight;
    }
}

static void count_in_expr(Run *run, const Expr *expr, bool is_certain)
{
    for (int i = 0; expr->kind == EXPR_ELEMENT && i < expr->variable->rank; i++)
        count_in_index(run, expr->subscripts[i], is_certain);
    for (int i = 0; i < expr->operand_count; i++)
        count_in_expr(run, expr->operands[i], is_certain && (i == 0 || !expr_is_lazy(expr)));
}

static const Expr *use_symbol(const Expr *expr, void *context)
{
    Run *run = context;
    if (expr->type != TYPE_I64 || expr->depth > DEPTH_LIMIT)
        return expr;
    const Indirect *indirect = table_get_text(&run->indirects, expr_text(run->arena, NULL, expr));
    bool is_known = indirect && indirect->symbol && expr_equal(indirect->value, expr);
    return is_known ? expr_variable(run->arena, indirect->symbol) : expr;
}

/* Declares the index if it is used again, and keeps its value for the rest of the run. */
static void declare_indirect(Run *run, Indirect *indirect, Statement **here, StatementList *out)
{
    Arena *arena = run->arena;
    VariableList read = {0};
    expr_collect_variables(arena, indirect->value, &read);
    const char *name = "at";
    for_each (variable, read) {
        Statement **writer = table_get(&run->writes, *variable);
        if (writer && writer >= here)
            return;
        if ((*variable)->rank > 0)
            name = arena_format(arena, "%s_at", (*variable)->name);
    }
    if (indirect->uses < 2)
        return;
    indirect->symbol = symbol_create(arena, name);
    vector_push(arena, out, tree_declare(arena, indirect->symbol, indirect->value));
}

static void hoist_run(Arena *arena, Statement **statements, int count, StatementList *out)
{
    Run run = {.arena = arena};
    for (; run.position < count; run.position++) {
        const Statement *statement = statements[run.position];
        if (statement->kind != STATEMENT_ASSIGN)
            continue;
        run.weight = 1;
        count_in_expr(&run, statement->value, true);
        run.weight = statement->update == OP_MIN || statement->update == OP_MAX ? 2 : 1;
        count_in_expr(&run, statement->target, true);
        table_put(arena, &run.writes, statement->target->variable, &statements[run.position]);
    }
    Rewriter rewriter = {.arena = arena, .on_value = use_symbol, .context = &run};
    int next = 0;
    for (int i = 0; i < count; i++) {
        for (; next < run.found.count && run.found.items[next]->first == i; next++)
            declare_indirect(&run, run.found.items[next], &statements[i], out);
        if (next > 0 && statements[i]->kind == STATEMENT_ASSIGN) {
            statements[i]->target = rewrite_expr(&rewriter, statements[i]->target);
            statements[i]->value = rewrite_expr(&rewriter, statements[i]->value);
        }
        vector_push(arena, out, statements[i]);
    }
}

static bool continues_run(const Statement *statement)
{
    if (statement->kind == STATEMENT_ASSIGN)
        return statement->target && !tree_calls_back(statement);
    return statement->kind == STATEMENT_DECLARE && !statement->value;
}

/* ---- Deep expressions */

static const Expr *name_value(Arena *arena, const char *name, const Expr *value, StatementList *out)
{
    Variable *scalar = variable_create(arena, VARIABLE_LOCAL, name, value->type, 0, NULL);
    vector_push(arena, out, tree_declare(arena, scalar, value));
    return expr_variable(arena, scalar);
}

/* What is evaluated only on a condition stays where it is. */
static const Expr *flatten(Arena *arena, const Expr *expr, StatementList *out)
{
    if (!expr || expr->depth <= DEPTH_LIMIT || expr->operand_count == 0)
        return expr;
    const Expr **operands =
        arena_copy(arena, expr->operands, expr->operand_count, sizeof *operands);
    for (int i = 0; i < (expr_is_lazy(expr) ? 1 : expr->operand_count); i++) {
        operands[i] = flatten(arena, operands[i], out);
        if (operands[i]->depth >= DEPTH_LIMIT && operands[i]->kind != EXPR_ADDRESS)
            operands[i] = name_value(arena, "part", operands[i], out);
    }
    return expr_with_operands(arena, expr, operands);
}

static void hoist_list(Arena *arena, StatementList *list)
{
    StatementList hoisted = {0};
    for (int first = 0, end = 0; first < list->count; first = end) {
        while (end < list->count && continues_run(list->items[end]))
            end++;
        if (end > first)
            hoist_run(arena, list->items + first, end - first, &hoisted);
        else
            vector_push(arena, &hoisted, list->items[end++]);
    }
    *list = (StatementList){0};
    for_each (item, hoisted) {
        Statement *statement = *item;
        if (statement->kind == STATEMENT_ASSIGN)
            statement->value = flatten(arena, statement->value, list);
        if (statement->kind == STATEMENT_IF)
            statement->condition = flatten(arena, statement->condition, list);
        /* Other threads wait for an atomic update, so it computes nothing more than it must. */
        if (statement->protection == PROTECTION_ATOMIC && statement->value->operand_count > 0)
            statement->value = name_value(arena, "value", statement->value, list);
        hoist_list(arena, &statement->body);
        hoist_list(arena, &statement->otherwise);
        vector_push(arena, list, statement);
    }
}

void hoist_values(Program *program)
{
    hoist_list(program->arena, &program->body);
}
