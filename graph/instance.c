/* The body of a nested graph, spelt in its caller's names. */
#include "graph/instance.h"

#include "graph/edit.h"

typedef struct {
    Graph *graph;
    Rewriter *rewriter;
    Node *scope;
    AssignmentList passed; /* give the scalars that `store` makes their first values */
} Instance;

/* A symbol that has, throughout the scope, the value that `value` has on entry. */
static const Index *bind(Instance *instance, const char *name, Type type, const Index *value)
{
    Arena *arena = instance->graph->arena;
    for_each (binding, instance->scope->bindings)
        if (index_equal(binding->value, value))
            return index_symbol(arena, binding->symbol);
    Variable *symbol = symbol_create(arena, name);
    symbol->type = type;
    symbol->location = instance->scope->location;
    vector_push(arena, &instance->scope->bindings, (Binding){symbol, value});
    return index_symbol(arena, symbol);
}

/* The caller has converted the value, so it is one that the parameter's type holds. */
static void pass_symbol(Instance *instance, const Variable *parameter, const Index *value)
{
    if (value->has_value)
        value = bind(instance, parameter->name, parameter->type, value);
    rewriter_set_symbol(instance->rewriter, parameter, value);
}

/* A scalar that starts as what `value` is on entry. */
static Variable *store(Instance *instance, const char *name, const Expr *value)
{
    Graph *graph = instance->graph;
    Variable *scalar = transient_create(graph, instance->scope->body, name, value->type, 0, NULL);
    vector_push(graph->arena, &instance->passed,
                (Assignment){.target = expr_variable(graph->arena, scalar),
                             .value = value,
                             .location = instance->scope->location});
    return scalar;
}

static void pass_value(Instance *instance, const Variable *parameter, const Expr *value)
{
    Variable *scalar = store(instance, parameter->name, value);
    scalar->location = parameter->location;
    rewriter_rename(instance->rewriter, parameter, scalar);
}

static bool mentions_any(const Index *index, VariableList variables)
{
    for_each (variable, variables)
        if (index_mentions(index, *variable))
            return true;
    return false;
}

/* Replaces the parts that read data and no axis by scalars, since they may have any type. */
static const Expr *freeze_value(Instance *instance, const char *name, VariableList axes,
                                const Expr *value)
{
    Arena *arena = instance->graph->arena;
    if (value->kind == EXPR_ADDRESS || !expr_reads_data(value))
        return value;
    bool moves = false;
    for_each (axis, axes)
        moves |= expr_mentions(value, *axis);
    if (!moves)
        return expr_variable(arena, store(instance, name, value));
    const Expr **operands = arena_array(arena, const Expr *, value->operand_count);
    for (int k = 0; k < value->operand_count; k++)
        operands[k] = freeze_value(instance, name, axes, value->operands[k]);
    return expr_with_operands(arena, value, operands);
}

/* Replaces the parts of a window's subscript that read data by symbols called `name`. */
static const Index *freeze(Instance *instance, const char *name, VariableList axes,
                           const Index *subscript)
{
    Arena *arena = instance->graph->arena;
    if (!subscript->has_value)
        return subscript;
    const Index *sum = index_constant(arena, subscript->constant);
    for (int t = 0; t < subscript->term_count; t++) {
        const Atom *atom = subscript->terms[t].atom;
        const Index *part = index_of_atom(arena, atom);
        if (part->has_value && !mentions_any(part, axes)) {
            part = bind(instance, name, TYPE_I64, part);
        } else if (atom->kind == ATOM_VALUE) {
            part = index_from_expr(arena, freeze_value(instance, name, axes, atom->value));
        } else if (part->has_value) {
            part = freeze(instance, name, axes, atom->operands[0]);
            for (int o = 1; o < atom->operand_count; o++)
                part = index_combine(arena, atom->kind, part,
                                     freeze(instance, name, axes, atom->operands[o]));
        }
        sum = index_add(arena, sum, index_scale(arena, part, subscript->terms[t].coefficient));
    }
    return sum;
}

static void pass_window(Instance *instance, const Variable *parameter, Window window)
{
    Arena *arena = instance->graph->arena;
    Variable *array = window.element->variable;
    const char *name = arena_format(arena, "%s_at", parameter->name);
    const Index *subscripts[RANK_LIMIT] = {0};
    for (int d = 0; d < array->rank; d++)
        subscripts[d] = freeze(instance, name, window.axes, window.element->subscripts[d]);
    window.element = expr_element(arena, array, subscripts);
    rewriter_redirect(instance->rewriter, parameter, window);
}

static void pass_arguments(Instance *instance, const Node *nested)
{
    for (int p = 0; p < nested->callee->parameters.count; p++) {
        const Variable *parameter = nested->callee->parameters.items[p];
        if (parameter->kind == VARIABLE_SYMBOL)
            pass_symbol(instance, parameter, nested->arguments[p].index);
        else if (parameter->kind == VARIABLE_VALUE)
            pass_value(instance, parameter, nested->arguments[p].value);
        else
            pass_window(instance, parameter, nested->arguments[p].window);
    }
}

Node *nested_instantiate(Graph *graph, Rewriter *rewriter, const Node *nested, const char *prefix)
{
    Node *scope = node_create(graph, NODE_SCOPE, NULL, nested->location);
    Instance instance = {.graph = graph, .rewriter = rewriter, .scope = scope};
    pass_arguments(&instance, nested);
    region_clone(graph, rewriter, nested->callee->body, scope->body, prefix);

    /* Named last, so that the callee's own nodes keep their labels. */
    for (int p = instance.passed.count - 1; p >= 0; p--) {
        Assignment assignment = instance.passed.items[p];
        const char *label = arena_format(graph->arena, "%s%s", prefix ? prefix : "",
                                         assignment.target->variable->name);
        region_prepend(graph, scope->body, tasklet_create(graph, label, assignment));
    }

    for_each_node (node, scope->body) {
        if (node->kind == NODE_JUMP && node->jump == JUMP_RETURN) {
            node->jump = JUMP_BREAK;
            node->target = scope;
        }
    }
    return scope;
}

Node *nested_preview(Arena *arena, const Node *nested)
{
    Graph *graph = graph_create(arena, nested->callee->name);
    Rewriter rewriter = {.arena = arena};
    const char *prefix = nested->label ? arena_format(arena, "%s.", nested->label) : NULL;
    Node *scope = nested_instantiate(graph, &rewriter, nested, prefix);
    scope->label = nested->label;
    region_append(graph, graph->body, scope);
    graph->body->owner = (Node *)nested;
    return scope;
}
