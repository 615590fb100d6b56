/* A power in an index is a call of `pow`, so each is computed once and bound to a symbol. */
#include "frontend/dace/reader.h"

#include "graph/edit.h"
#include "graph/rewrite.h"

typedef struct {
    Reader *reader;
    VECTOR(Binding) bindings;
    const Table *outer; /* the symbols that have a value where the scope would begin */
    ExprList powers;    /* one for each binding */
} Namer;

static bool is_known_power(const Namer *namer, const Expr *expr)
{
    if (expr->kind != EXPR_CAST || expr->type != TYPE_I64)
        return false;
    const Expr *rounded = expr->operands[0];
    if (rounded->kind != EXPR_OPERATION || rounded->op != OP_RINT ||
        rounded->operands[0]->kind != EXPR_OPERATION || rounded->operands[0]->op != OP_POW)
        return false;
    VariableList variables = {0};
    expr_collect_variables(namer->reader->scratch, expr, &variables);
    for_each (variable, variables)
        if (!table_get(namer->outer, *variable))
            return false;
    return true;
}

/* It is now computed even where it is not used, so the conversion must not overflow. */
static const Index *clamped(Arena *arena, const Expr *power)
{
    const Expr *most = expr_literal(arena, TYPE_F64, (Value){.real = 0x1p62});
    const Expr *value = expr_binary(arena, OP_MIN, power->operands[0], most);
    return index_from_expr(arena,
                           expr_binary(arena, OP_MAX, value, expr_unary(arena, OP_NEGATE, most)));
}

static const Expr *named_power(const Expr *expr, void *context)
{
    Namer *namer = context;
    Arena *arena = namer->reader->arena;
    if (!is_known_power(namer, expr))
        return expr;
    int k = 0;
    while (k < namer->powers.count && !expr_equal(namer->powers.items[k], expr))
        k++;
    if (k == namer->powers.count) {
        vector_push(namer->reader->scratch, &namer->powers, expr);
        vector_push(arena, &namer->bindings,
                    (Binding){symbol_create(arena, "power"), clamped(arena, expr)});
    }
    return expr_variable(arena, namer->bindings.items[k].symbol);
}

static void name_powers_in(Reader *reader, Region *region, const Table *outer)
{
    Graph *graph = reader->graph;
    Namer namer = {.reader = reader, .outer = outer};
    Rewriter rewriter = {.arena = reader->arena,
                         .scratch = reader->scratch,
                         .on_value = named_power,
                         .context = &namer};
    if (!region->is_machine)
        rewrite_region(&rewriter, region);
    if (!namer.powers.count)
        return;
    Node *scope = node_create(graph, NODE_SCOPE, "powers", graph->location);
    for_each (binding, namer.bindings)
        vector_push(reader->arena, &scope->bindings, *binding);
    region_move_to_end(graph, region, scope->body);
    region_append(graph, region, scope);
}

void dace_name_powers(Reader *reader)
{
    if (!reader->has_powers)
        return;
    Table outer = {0};
    for_each (entry, reader->free_symbols.entries)
        if (((const Variable *)entry->value)->kind == VARIABLE_SYMBOL)
            table_put(reader->scratch, &outer, entry->value, entry->value);
    for_each (parameter, reader->graph->parameters)
        table_put(reader->scratch, &outer, *parameter,
                  (*parameter)->kind == VARIABLE_SYMBOL ? *parameter : NULL);
    NodeList nodes = region_nodes(reader->scratch, reader->graph->body);
    name_powers_in(reader, reader->graph->body, &outer);
    /* A symbol is mentioned only inside its node, so it can stay in the table afterwards. */
    for_each (node, nodes) {
        for_each (range, (*node)->ranges)
            table_put(reader->scratch, &outer, range->iterator, range->iterator);
        for_each (binding, (*node)->bindings)
            table_put(reader->scratch, &outer, binding->symbol, binding->symbol);
        if ((*node)->kind == NODE_LOOP || (*node)->kind == NODE_SCOPE)
            name_powers_in(reader, (*node)->body, &outer);
    }
}
