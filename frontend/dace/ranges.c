/* Forms of ranges that would hinder the optimizer and the compiler: single values, truncated
   ends, slices that count from a moving start, and powers. */
#include "frontend/dace/reader.h"

#include "graph/access.h"
#include "graph/edit.h"
#include "graph/rewrite.h"

static bool is_plain_loop(const Node *node)
{
    if (node->kind != NODE_LOOP)
        return false;
    for_each_node (inner, node->body)
        if (inner->target == node)
            return false;
    return true;
}

void dace_drop_unit_ranges(Reader *reader)
{
    for_each_node (nest, reader->graph->body)
        for (int k = nest->ranges.count - 1; k >= 0; k--) {
            Range range = nest->ranges.items[k];
            if (range.begin->has_value || !index_is(range_count(reader->scratch, &range), 1) ||
                (nest->ranges.count == 1 && !is_plain_loop(nest)))
                continue;
            Rewriter rewriter = {.arena = reader->arena, .scratch = reader->scratch};
            rewriter_set_symbol(&rewriter, range.iterator, range.begin);
            vector_remove(&nest->ranges, k);
            if (nest->ranges.count == 0)
                nest->kind = NODE_SCOPE;
            rewrite_node(&rewriter, nest);
        }
}

/* ---- Truncated ends */

/* The same number wherever either is above `least`, with a quotient rounded down instead. The two
   roundings differ only for a negative dividend, where neither gives more than 0. */
static const Index *floored_above(Arena *arena, const Index *index, int64_t least)
{
    if (index->term_count != 1 || index->terms->coefficient != 1 || index->constant > least)
        return index;
    const Atom *atom = index->terms->atom;
    if (atom->kind != ATOM_VALUE || atom->value->kind != EXPR_OPERATION ||
        atom->value->op != OP_QUOTIENT)
        return index;
    const Index *dividend = index_from_expr(arena, atom->value->operands[0]);
    const Index *divisor = index_from_expr(arena, atom->value->operands[1]);
    int64_t constant;
    if (!index_is_constant(divisor, &constant) || constant < 1)
        return index;
    const Index *quotient = index_floor_divide(arena, floored_above(arena, dividend, 0), divisor);
    const Index *floored = index_offset(arena, quotient, index->constant);
    return floored->overflowed ? index : floored;
}

void dace_floor_ends(Reader *reader)
{
    for_each_node (node, reader->graph->body)
        for_each (range, node->ranges) {
            int64_t begin;
            if (index_is_constant(range->begin, &begin) && index_is_nonnegative(range->step))
                range->end = floored_above(reader->arena, range->end, begin);
        }
}

/* ---- Slices */

/* What every subscript that is read along the range adds to its iterator, or NULL. */
static const Index *common_offset(Arena *arena, const Node *product, const Range *range)
{
    const Index *common = NULL, *iterator = index_symbol(arena, range->iterator);
    Effects effects = region_effects(arena, product->body);
    for_each (access, effects.accesses)
        for (int d = 0; access->kind == ACCESS_READ && d < access->array->rank; d++) {
            if (!index_mentions(access->subscripts[d], range->iterator))
                continue;
            const Index *offset = index_subtract(arena, access->subscripts[d], iterator);
            if (offset->has_value || (common && !index_equal(common, offset)))
                return NULL;
            common = offset;
        }
    for_each (own, product->ranges)
        if (common && index_mentions(common, own->iterator))
            return NULL;
    return common;
}

static bool loses(const Index *before, const Index *after, const Variable *symbol)
{
    return index_mentions(before, symbol) && !index_mentions(after, symbol);
}

/* Whether an outer iterator or bound symbol moves the length of the range, but not `end`. */
static bool only_start_moves(const Node *product, const Range *range, const Index *end)
{
    for (const Node *outer = node_parent(product); outer; outer = node_parent(outer)) {
        for_each (around, outer->ranges)
            if (loses(range->end, end, around->iterator))
                return true;
        for_each (binding, outer->bindings)
            if (loses(range->end, end, binding->symbol))
                return true;
    }
    return false;
}

static void anchor_range(Reader *reader, Node *product, Range *range)
{
    Arena *arena = reader->arena;
    const Index *offset = common_offset(arena, product, range);
    const Index *end = offset ? index_add(arena, range->end, offset) : NULL;
    if (!end || end->overflowed || !only_start_moves(product, range, end))
        return;
    Range anchored = range_create(arena, range->iterator->name, offset, end);
    Rewriter rewriter = {.arena = arena, .scratch = reader->scratch};
    rewriter_set_symbol(&rewriter, range->iterator,
                        index_subtract(arena, index_symbol(arena, anchored.iterator), offset));
    rewrite_region(&rewriter, product->body);
    *range = anchored;
}

void dace_anchor_slices(Reader *reader)
{
    for_each_node (node, reader->graph->body)
        for (int k = 0; node->kind == NODE_LIBRARY && k < node->ranges.count; k++)
            anchor_range(reader, node, &node->ranges.items[k]);
}

/* ---- Powers */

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
