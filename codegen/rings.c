/* Naming the slots of rings. A subscript such as `(t + 1) % 3` is computed where `t` gets its
   value, and not in the loops inside, which may be in other functions. */
#include "codegen/passes.h"
#include "graph/rewrite.h"

/* A loop, or the declaration of a symbol. */
typedef struct {
    const Variable *symbol;
    int loop_depth;      /* around the place where its slots are declared */
    bool is_closed;      /* no statement can stand there */
    StatementList slots; /* their declarations */
} Binder;

typedef struct {
    Arena *arena;
    VECTOR(Binder) binders; /* outermost first */
    int loop_depth;
    const Statement *statement;
} Namer;

static Binder *innermost_binder(const Namer *namer, const Index *index)
{
    for (int i = namer->binders.count - 1; i >= 0; i--)
        if (index_mentions(index, namer->binders.items[i].symbol))
            return &namer->binders.items[i];
    return NULL;
}

static const Index *name_slot(const Namer *namer, const Index *subscript)
{
    Arena *arena = namer->arena;
    const Atom *atom = index_as_atom(subscript);
    if (!atom || atom->kind != ATOM_MODULO || subscript->has_value ||
        !index_is_constant(atom->operands[1], NULL))
        return subscript;
    const Variable *lane = namer->statement->lane, *row = namer->statement->row;
    if ((lane && index_mentions(subscript, lane)) || (row && index_mentions(subscript, row)))
        return subscript;
    Binder *binder = innermost_binder(namer, subscript);
    if (!binder || binder->is_closed || binder->loop_depth == namer->loop_depth)
        return subscript;
    for_each (slot, binder->slots)
        if (index_equal((*slot)->value->index, subscript))
            return index_symbol(arena, (*slot)->variable);
    Variable *symbol = symbol_create(arena, arena_format(arena, "%s_slot", binder->symbol->name));
    vector_push(arena, &binder->slots,
                tree_declare(arena, symbol, expr_from_index(arena, subscript)));
    return index_symbol(arena, symbol);
}

static const Expr *name_in_element(const Expr *element, void *context)
{
    const Namer *namer = context;
    const Index *subscripts[RANK_LIMIT];
    bool changes = false;
    for (int d = 0; element->kind == EXPR_ELEMENT && d < element->variable->rank; d++) {
        subscripts[d] = name_slot(namer, element->subscripts[d]);
        changes |= subscripts[d] != element->subscripts[d];
    }
    return changes ? expr_element(namer->arena, element->variable, subscripts) : element;
}

static StatementList name_in_list(Namer *namer, StatementList list, int collapsed);

/* `collapsed` loops from this one on form one nest for the threads. */
static void name_in_statement(Namer *namer, Statement *statement, int collapsed)
{
    Arena *arena = namer->arena;
    namer->statement = statement;
    Rewriter rewriter = {.arena = arena, .on_element = name_in_element, .context = namer};
    statement->target = rewrite_expr(&rewriter, statement->target);
    statement->value = rewrite_expr(&rewriter, statement->value);
    if (statement->kind != STATEMENT_FOR) {
        bool is_shared = statement->kind == STATEMENT_PARALLEL;
        statement->body = name_in_list(namer, statement->body,
                                       is_shared ? statement->team->schedule.collapse : 0);
        statement->otherwise = name_in_list(namer, statement->otherwise, 0);
        return;
    }
    vector_push(arena, &namer->binders,
                (Binder){.symbol = statement->range.iterator,
                         .loop_depth = ++namer->loop_depth,
                         .is_closed = collapsed > 1 || statement->is_vector});
    StatementList body = name_in_list(namer, statement->body, collapsed - 1);
    statement->body = namer->binders.items[--namer->binders.count].slots;
    tree_extend(arena, &statement->body, body);
    namer->loop_depth--;
}

static bool declares_symbol(const Statement *statement)
{
    return statement->kind == STATEMENT_DECLARE && statement->variable->kind == VARIABLE_SYMBOL;
}

static StatementList name_in_list(Namer *namer, StatementList list, int collapsed)
{
    Arena *arena = namer->arena;
    int first = namer->binders.count;
    StatementList joined = {0};
    for_each (statement, list) {
        name_in_statement(namer, *statement, collapsed);
        if (declares_symbol(*statement))
            vector_push(arena, &namer->binders,
                        (Binder){.symbol = (*statement)->variable,
                                 .loop_depth = namer->loop_depth,
                                 .is_closed = !(*statement)->value || (*statement)->lane});
    }
    int next = first;
    for_each (statement, list) {
        vector_push(arena, &joined, *statement);
        if (declares_symbol(*statement))
            tree_extend(arena, &joined, namer->binders.items[next++].slots);
    }
    namer->binders.count = first;
    return joined;
}

void rings_name_slots(Program *program)
{
    program->body = name_in_list(&(Namer){.arena = program->arena}, program->body, 0);
}
