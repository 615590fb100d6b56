/* Splitting full tiles from partial ones, so that the compiler sees constant trip counts. */
#include "codegen/passes.h"

/* A longer loop gains little from a constant count. */
#define SMALL_TILE 64

typedef struct {
    Arena *arena;
    Summary nest;
    ExprList tests;     /* all hold in a full tile */
    bool is_worthwhile; /* an innermost loop got a constant count */
} Splitter;

const Index *tiles_full_end(Arena *arena, const Statement *loop)
{
    const Index *end = loop->range.end;
    if (loop->kind != STATEMENT_FOR || loop->range.step->constant < 0)
        return NULL;
    for (int i = 0; i < end->term_count; i++) {
        const Atom *atom = end->terms[i].atom;
        if (atom->kind != ATOM_MIN || end->terms[i].coefficient != 1)
            continue;
        const Index *rest = index_subtract(arena, end, index_of_atom(arena, atom));
        for (int k = 0; k < atom->operand_count; k++) {
            const Index *candidate = index_add(arena, rest, atom->operands[k]);
            int64_t size = 0;
            if (index_is_constant(index_subtract(arena, candidate, loop->range.begin), &size) &&
                size > 1 && size / loop->range.step->constant <= SMALL_TILE)
                return candidate;
        }
    }
    return NULL;
}

static void add_test(Splitter *splitter, const Index *full, const Index *end)
{
    Arena *arena = splitter->arena;
    const Atom *atom = index_as_atom(end);
    if (atom && atom->kind == ATOM_MIN) {
        for (int i = 0; i < atom->operand_count; i++)
            if (!index_equal(atom->operands[i], full))
                add_test(splitter, full, atom->operands[i]);
        return;
    }
    const Expr *test = expr_relation(arena, full, OP_LESS_EQUAL, end);
    for_each (known, splitter->tests)
        if (expr_equal(*known, test))
            return;
    vector_push(arena, &splitter->tests, test);
}

static StatementList specialize(Splitter *splitter, StatementList list)
{
    Arena *arena = splitter->arena;
    StatementList copies = {0};
    for_each (original, list) {
        Statement *copy = arena_copy(arena, *original, 1, sizeof *copy);
        const Index *full = tiles_full_end(arena, copy);
        if (full && summary_keeps_index(&splitter->nest, copy->range.end)) {
            add_test(splitter, full, copy->range.end);
            copy->range.end = full;
            splitter->is_worthwhile |= !summary_of(arena, copy->body).has_loop;
        }
        copy->body = specialize(splitter, copy->body);
        copy->otherwise = specialize(splitter, copy->otherwise);
        vector_push(arena, &copies, copy);
    }
    return copies;
}

static bool split(Arena *arena, Statement *loop)
{
    Splitter splitter = {.arena = arena, .nest = summary_of_one(arena, loop)};
    if (splitter.nest.has_jump || splitter.nest.has_team)
        return false;
    StatementList full = specialize(&splitter, tree_list(arena, loop));
    if (!splitter.is_worthwhile || splitter.tests.count == 0)
        return false;
    full.items[0]->comment = NULL;
    tree_wrap(arena, loop, STATEMENT_IF);
    loop->otherwise = loop->body;
    loop->body = full;
    for_each (test, splitter.tests)
        loop->condition = expr_and(arena, loop->condition, *test);
    return true;
}

static void split_list(Arena *arena, StatementList list)
{
    for_each (item, list) {
        Statement *statement = *item;
        if (statement->kind == STATEMENT_PARALLEL)
            statement = tree_shared_loop(statement);
        else if (tiles_full_end(arena, statement) && split(arena, statement))
            continue;
        split_list(arena, statement->body);
        split_list(arena, statement->otherwise);
    }
}

void tiles_split(Program *program)
{
    split_list(program->arena, program->body);
}
