/* Transients whose shape depends on an assigned symbol or on data. Each is declared by a scope that
   reads those values, just before the transient is first used. */
#include "frontend/dace/reader.h"

#include "graph/access.h"
#include "graph/edit.h"
#include "graph/rewrite.h"

typedef struct {
    Node *first, *last; /* that use it, in the order of the text */
    NodeList writers;
} Usage;

typedef struct {
    Reader *reader;
    Table usages;    /* Variable -> Usage */
    Table scopes;    /* Node -> ExprList: what each binding reads */
    ExprList inputs; /* the elements in the shape that is being placed */
} Placing;

static bool collect_input(const Expr *expr, void *context)
{
    Placing *placing = context;
    if (expr->kind == EXPR_ELEMENT)
        vector_push(placing->reader->scratch, &placing->inputs, expr);
    return false;
}

static bool changes(const Placing *placing, const Node *statement, const Expr *input)
{
    const Usage *usage = table_get(&placing->usages, input->variable);
    for (int k = 0; usage && k < usage->writers.count; k++)
        if (node_contains(statement, usage->writers.items[k]))
            return true;
    return false;
}

static bool changes_shape(const Placing *placing, const Node *statement)
{
    for_each (input, placing->inputs)
        if (changes(placing, statement, *input))
            return true;
    return false;
}

static int position_of(const ExprList *reads, const Expr *element)
{
    for (int k = 0; k < reads->count; k++)
        if (expr_equal(reads->items[k], element))
            return k;
    return -1;
}

static bool knows_shape(const Placing *placing, const Node *scope)
{
    for_each (input, placing->inputs)
        if (position_of(table_get(&placing->scopes, scope), *input) < 0)
            return false;
    return !changes_shape(placing, scope);
}

/* Moves the statements after the scope into it, up to the one that holds `last`. */
static void extend(Graph *graph, Node *scope, const Node *last)
{
    while (!node_contains(scope, last))
        region_append(graph, scope->body, statement_next(scope));
}

static Node *open_scope(Placing *placing, const Variable *array, Node *first)
{
    Reader *reader = placing->reader;
    Node *scope =
        node_create(reader->graph, NODE_SCOPE,
                    arena_format(reader->scratch, "%s.size", array->name), first->location);
    ExprList *reads = arena_new(reader->scratch, ExprList);
    for_each (input, placing->inputs) {
        if (position_of(reads, *input) >= 0)
            continue;
        Variable *symbol = symbol_create(reader->arena, (*input)->variable->name);
        if (type_holds(TYPE_I64, (*input)->type) && (*input)->type != TYPE_BOOL)
            symbol->type = (*input)->type;
        if (!type_is((*input)->type, CLASS_INTEGER))
            dace_refuse(reader, "a shape that depends on '%s', which is no integer", symbol->name);
        vector_push(reader->arena, &scope->bindings,
                    (Binding){symbol, index_from_expr(reader->arena, *input)});
        vector_push(reader->scratch, reads, *input);
    }
    table_put(reader->scratch, &placing->scopes, scope, reads);
    node_wrap(reader->graph, first, scope);
    return scope;
}

static Region *region_holding(const Node *owner, const Usage *usage)
{
    Region *regions[] = {owner->body, owner->otherwise};
    for (int k = 0; k < 2; k++)
        if (regions[k] && region_contains(regions[k], usage->first) &&
            region_contains(regions[k], usage->last))
            return regions[k];
    return NULL;
}

/* Goes in from `region` until the shape is settled where the uses begin. NULL if it never is. */
static Node *find_scope(Placing *placing, const Variable *array, Region *region)
{
    const Usage *usage = table_get(&placing->usages, array);
    while (region) {
        Node *first = region_statement_around(region, usage->first);
        bool is_ours = table_get(&placing->scopes, first);
        if (!is_ours && !changes_shape(placing, first) && !region->is_machine)
            first = open_scope(placing, array, first);
        else if (!is_ours || region->is_machine) {
            region = region_holding(first, usage);
            continue;
        }
        bool is_settled = knows_shape(placing, first);
        extend(placing->reader->graph, first, usage->last);
        if (is_settled)
            return first;
        region = first->body;
    }
    return NULL;
}

typedef struct {
    const Placing *placing;
    const Node *scope;
    bool only_steady; /* leave what the scope changes */
} Binder;

static const Expr *bound_value(const Expr *expr, void *context)
{
    const Binder *binder = context;
    const Placing *placing = binder->placing;
    int position = expr->kind == EXPR_ELEMENT
                       ? position_of(table_get(&placing->scopes, binder->scope), expr)
                       : -1;
    if (position < 0 ||
        (binder->only_steady && (expr->variable->rank || changes(placing, binder->scope, expr))))
        return expr;
    Arena *arena = placing->reader->arena;
    return expr_cast(arena, expr->type,
                     expr_variable(arena, binder->scope->bindings.items[position].symbol));
}

static Rewriter binding_rewriter(Binder *binder)
{
    return (Rewriter){.arena = binder->placing->reader->arena,
                      .scratch = binder->placing->reader->scratch,
                      .on_value = bound_value,
                      .context = binder};
}

static void place(Placing *placing, const SizedTransient *sized)
{
    Reader *reader = placing->reader;
    Variable *array = sized->array;
    Position outer = dace_enter(reader, NULL, "array", array->name);
    reader->at.location = array->location.file ? array->location : outer.location;
    placing->inputs.count = 0;
    for (int k = 0; k < array->rank; k++)
        index_find(array->shape[k], collect_input, placing);
    Node *scope = find_scope(placing, array, sized->home);
    if (scope) {
        Rewriter rewriter = binding_rewriter(&(Binder){placing, scope, false});
        rewrite_shape(&rewriter, array);
        dace_declare(reader, array, scope->body, sized->starts_zero);
    } else {
        dace_refuse(reader, "a shape that changes while the array is in use");
    }
    reader->at = outer;
}

void dace_place_sized(Reader *reader)
{
    if (reader->sized.count == 0)
        return;
    Arena *scratch = reader->scratch;
    Placing placing = {.reader = reader};
    Effects effects = region_effects(scratch, reader->graph->body);
    for_each (access, effects.accesses) {
        Usage *usage = table_get(&placing.usages, access->array);
        if (!usage) {
            usage = arena_new(scratch, Usage);
            usage->first = (Node *)access->node;
            table_put(scratch, &placing.usages, access->array, usage);
        }
        usage->last = (Node *)access->node;
        if (access_writes(access))
            vector_push(scratch, &usage->writers, usage->last);
    }
    Table waiting = {0};
    for_each (sized, reader->sized)
        table_put(scratch, &waiting, sized->array, arena_copy(scratch, sized, 1, sizeof *sized));
    for_each (entry, placing.usages.entries)
        if (table_get(&waiting, entry->key))
            place(&placing, table_get(&waiting, entry->key));
    /* Inner scopes first: their bindings then read the outer symbols. */
    for (int k = placing.scopes.entries.count - 1; k >= 0; k--) {
        Binder binder = {&placing, placing.scopes.entries.items[k].key, true};
        Rewriter rewriter = binding_rewriter(&binder);
        rewrite_region(&rewriter, binder.scope->body);
    }
}
