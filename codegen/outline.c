/* Making functions of hot loops. Compilers honour `restrict` only on parameters, and gcc forgets
   it inside a parallel region. A function also lets the serial and threaded loops share a body. */
#include "codegen/passes.h"

typedef struct {
    Program *program;
    Table pointers; /* arrays that are reached through a local pointer */
    bool is_in_region;
} Outliner;

static void name_outline(Program *program, Statement *outline, const Node *node)
{
    Arena *arena = program->arena;
    const char *label = node && node->label ? node->label : "loop";
    outline->variable =
        symbol_create(arena, arena_format(arena, "%s_%s", program->graph->name, label));
    vector_push(arena, &program->outlines, outline);
}

/* A thread's slices of the workspace stay outside, to be passed as parameters. */
static void outline_iteration(Program *program, Statement *parallel)
{
    Arena *arena = program->arena;
    Statement *loop = tree_shared_loop(parallel);
    if (!summary_of(arena, loop->body).has_loop)
        return;
    Statement *outline = tree_statement(arena, STATEMENT_OUTLINE);
    StatementList kept = {0};
    for_each (statement, loop->body)
        vector_push(arena, (*statement)->slot ? &kept : &outline->body, *statement);
    vector_push(arena, &kept, outline);
    loop->body = kept;
    name_outline(program, outline, loop->node);
}

static bool needs_outline(const Outliner *outliner, Statement *loop)
{
    if (loop->kind != STATEMENT_FOR || loop->is_vector ||
        (!outliner->is_in_region && outliner->pointers.entries.count == 0))
        return false;
    Summary summary = summary_of_one(outliner->program->arena, loop);
    if (summary.has_jump || summary.has_team || summary.has_own_array || summary.has_callback)
        return false;
    for_each (entry, summary.usages.entries)
        if (table_get(&outliner->pointers, entry->key))
            return true;
    return outliner->is_in_region;
}

static void outline_list(Outliner *outliner, StatementList list)
{
    Program *program = outliner->program;
    for_each (item, list) {
        Statement *statement = *item;
        if (statement->place == PLACE_WORKSPACE || statement->place == PLACE_HEAP) {
            table_put(program->arena, &outliner->pointers, statement->variable, statement);
        } else if (statement->kind == STATEMENT_PARALLEL) {
            outline_iteration(program, statement);
        } else if (statement->kind == STATEMENT_REGION) {
            outliner->is_in_region = true;
            outline_list(outliner, statement->body);
            outliner->is_in_region = false;
        } else if (needs_outline(outliner, statement)) {
            const Statement *loop = tree_wrap(program->arena, statement, STATEMENT_OUTLINE);
            name_outline(program, statement, loop->node);
        } else if (statement->kind != STATEMENT_BLOCK || !statement->is_vector) {
            outline_list(outliner, statement->body);
            outline_list(outliner, statement->otherwise);
        }
    }
}

void outline_loops(Program *program)
{
    outline_list(&(Outliner){.program = program}, program->body);
}
