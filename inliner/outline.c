/* Moving statements into a nested graph. */
#include "inliner/outline.h"

#include "graph/edit.h"
#include "graph/rewrite.h"

/* The variables and functions that some statements mention. */
typedef struct {
    Arena *arena;
    Table used;
} Mentions;

static void note_variable(Mentions *mentions, const Variable *variable);

static const Index *note_index(const Index *index, void *context)
{
    Mentions *mentions = context;
    VariableList variables = {0};
    index_collect_variables(mentions->arena, index, &variables);
    for_each (variable, variables)
        note_variable(mentions, *variable);
    return index;
}

static void note_variable(Mentions *mentions, const Variable *variable)
{
    if (table_get(&mentions->used, variable))
        return;
    table_put(mentions->arena, &mentions->used, variable, variable);
    for (int k = 0; k < variable->rank; k++) {
        note_index(variable->shape[k], mentions);
        if (variable->strides)
            note_index(variable->strides[k], mentions);
    }
}

static const Expr *note_expr(const Expr *expr, void *context)
{
    Mentions *mentions = context;
    if (expr->kind == EXPR_CALL)
        table_put(mentions->arena, &mentions->used, expr->function, expr->function);
    else if (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS)
        note_variable(mentions, expr->variable);
    return expr;
}

static void keep_used(Mentions *mentions, Variable *variable, VariableList *list)
{
    if (table_get(&mentions->used, variable))
        vector_push(mentions->arena, list, variable);
}

/* Those that are declared around `first`, outermost first. */
static VariableList used_outside(const Graph *graph, Mentions *mentions, Node *first)
{
    VariableList list = {0};
    for_each (parameter, graph->parameters)
        keep_used(mentions, *parameter, &list);
    NodeList path = node_ancestors(mentions->arena, first);
    vector_push(mentions->arena, &path, first);
    for_each (node, path) {
        if ((*node)->kind == NODE_STATE)
            continue;
        for_each (transient, node_region(*node)->transients)
            keep_used(mentions, *transient, &list);
        if (*node == first)
            break;
        for_each (range, (*node)->ranges)
            keep_used(mentions, range->iterator, &list);
        for_each (binding, (*node)->bindings)
            keep_used(mentions, binding->symbol, &list);
    }
    return list;
}

/* The label as an identifier that no graph of the family has. */
static const char *unique_name(const Graph *graph, Arena *scratch, const char *label)
{
    char *stem = arena_string(scratch, label);
    for (char *dot; (dot = strchr(stem, '.'));)
        *dot = '_';
    Table taken = {0};
    GraphList family = graph_family(scratch, graph);
    for_each (member, family)
        table_put_text(scratch, &taken, (*member)->name, *member);
    const char *name = stem;
    for (int number = 2; table_get_text(&taken, name); number++)
        name = arena_format(scratch, "%s_%d", stem, number);
    return arena_string(graph->arena, name);
}

static Argument *declare_parameters(Graph *callee, Rewriter *rewriter, VariableList passed)
{
    Arena *arena = callee->arena;
    Argument *arguments = arena_array(arena, Argument, passed.count);
    for (int k = 0; k < passed.count; k++) {
        Variable *outer = passed.items[k], *parameter = variable_copy(arena, outer);
        if (outer->kind == VARIABLE_SYMBOL) {
            arguments[k].index = index_symbol(arena, outer);
        } else {
            parameter->kind = VARIABLE_ARGUMENT;
            parameter->storage = STORAGE_AUTOMATIC;
            parameter->alignment = 0;
            arguments[k].window = window_whole(arena, outer);
        }
        rewriter_rename(rewriter, outer, parameter);
        vector_push(arena, &callee->parameters, parameter);
    }
    for_each (parameter, callee->parameters)
        rewrite_shape(rewriter, *parameter);
    return arguments;
}

Node *outline_statements(Graph *graph, Node *first, Node *last)
{
    Arena *arena = graph->arena, *scratch = arena_create(arena);
    Mentions mentions = {.arena = scratch};
    Rewriter reader = {.arena = arena,
                       .scratch = scratch,
                       .on_value = note_expr,
                       .on_element = note_expr,
                       .on_index = note_index,
                       .context = &mentions};
    NodeList statements = {0};
    for (Node *node = first; node; node = node == last ? NULL : statement_next(node)) {
        vector_push(scratch, &statements, node);
        rewrite_node(&reader, node);
    }

    Graph *callee = graph_create(arena, unique_name(graph, scratch, first->label));
    callee->location = first->location;
    callee->may_reassociate = graph->may_reassociate;
    for_each (constant, graph->constants)
        if (table_get(&mentions.used, *constant))
            vector_push(arena, &callee->constants, *constant);
    for_each (function, graph->functions)
        if (table_get(&mentions.used, *function))
            vector_push(arena, &callee->functions, *function);
    Rewriter rewriter = {.arena = arena, .scratch = scratch};
    Node *call = node_create(graph, NODE_NESTED, "call", first->location);
    call->callee = callee;
    call->arguments = declare_parameters(callee, &rewriter, used_outside(graph, &mentions, first));
    for_each (statement, statements)
        region_append(callee, callee->body, node_clone(callee, &rewriter, *statement, NULL));

    node_insert_before(graph, first, call);
    for_each (statement, statements)
        node_delete(graph, *statement);
    node_set_label(graph, call, first->label);
    arena_destroy(scratch);
    return call;
}
