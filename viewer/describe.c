/* Short descriptions of the parts of a graph, close to the kernel language. */
#include "viewer/describe.h"

#include "graph/access.h"
#include "graph/rewrite.h"

const char *describe_join(Arena *arena, StringList texts, const char *separator)
{
    Text joined = {.arena = arena};
    for (int i = 0; i < texts.count; i++)
        text_format(&joined, "%s%s", i > 0 ? separator : "", texts.items[i]);
    return text_string(&joined);
}

bool describe_as_one_state(const Region *region)
{
    const Node *block = region->first;
    return block && block == region->last && block->first && !block->label && !region->is_machine;
}

void describe_declare_graph(Names *names, const Graph *graph)
{
    for_each (parameter, graph->parameters)
        names_declare(names, *parameter);
    for_each (function, graph->functions)
        names_declare_function(names, *function);
    for_each (constant, graph->constants)
        names_declare(names, *constant);
}

void describe_declare_region(Names *names, const Region *region)
{
    for_each (transient, region->transients)
        names_declare(names, *transient);
}

const char *describe_variable(const Names *names, const Variable *variable)
{
    Arena *arena = names->arena;
    Text text = {.arena = arena};
    text_format(&text, "%s: %s", names_of(names, variable),
                variable_type_text(arena, names, variable));
    if (variable->kind == VARIABLE_ARGUMENT && variable->rank == 0)
        text_append(&text, " by reference");
    if (variable->strides)
        text_format(&text, " strides (%s)",
                    indices_text(arena, names, variable->strides, variable->rank));
    if (variable->storage != STORAGE_AUTOMATIC)
        text_append(&text, variable->storage == STORAGE_STACK ? " on the stack" : " on the heap");
    if (variable->alignment)
        text_format(&text, " aligned to %d", variable->alignment);
    return text_string(&text);
}

const char *describe_signature(const Names *names, const Graph *graph)
{
    Arena *arena = names->arena;
    StringList parameters = {0};
    for_each (parameter, graph->parameters)
        vector_push(arena, &parameters, describe_variable(names, *parameter));
    return arena_format(arena, "%s(%s)", graph->name, describe_join(arena, parameters, ", "));
}

static const char *with_ranges(Names *names, const char *word, RangeList ranges)
{
    for_each (range, ranges)
        names_declare(names, range->iterator);
    return arena_format(names->arena, "%s %s", word, ranges_text(names->arena, names, ranges));
}

static const char *describe_scope(Names *names, const Node *scope)
{
    Text text = {.arena = names->arena};
    text_append(&text, "scope");
    for_each (binding, scope->bindings) {
        const char *value = index_text(names->arena, names, binding->value);
        text_format(&text, "%s %s = %s", binding == scope->bindings.items ? "" : ",",
                    names_declare(names, binding->symbol), value);
    }
    return text_string(&text);
}

static const char *describe_work(Names *names, const Node *node)
{
    Arena *arena = names->arena;
    switch (node->kind) {
    case NODE_LOOP:
        if (node->ranges.count > 0)
            return with_ranges(names, "for", node->ranges);
        return arena_format(arena, "while %s", expr_text(arena, names, node->condition));
    case NODE_BRANCH:
        return arena_format(arena, "if %s", expr_text(arena, names, node->condition));
    case NODE_SCOPE:
        return describe_scope(names, node);
    case NODE_JUMP:
        if (node->jump == JUMP_RETURN)
            return "return";
        return arena_format(arena, "%s %s", node->jump == JUMP_BREAK ? "break" : "continue",
                            node->target->label);
    case NODE_MAP:
        return with_ranges(names, "map", node->ranges);
    case NODE_LIBRARY:
        return with_ranges(names, node->library == LIBRARY_REDUCE ? "reduce" : "contract",
                           node->ranges);
    case NODE_NESTED:
        return arena_format(arena, "call %s", node->callee->name);
    default:
        return node_kind_name(node->kind);
    }
}

static const char *describe_schedule(Arena *arena, const Node *node)
{
    const Schedule *schedule = &node->schedule;
    StringList words = {0};
    if (schedule->threading != THREADS_AUTOMATIC)
        vector_push(arena, &words, schedule->threading == THREADS_SERIAL ? "serial" : "parallel");
    if (schedule->sharing != SHARING_AUTOMATIC)
        vector_push(arena, &words, schedule->sharing == SHARING_STATIC ? "static" : "dynamic");
    if (schedule->collapse)
        vector_push(arena, &words, arena_format(arena, "collapse %d", schedule->collapse));
    if (schedule->chunk)
        vector_push(arena, &words, arena_format(arena, "chunk %d", schedule->chunk));
    if (schedule->thread_count)
        vector_push(arena, &words, arena_format(arena, "threads %d", schedule->thread_count));
    if (schedule->is_vector)
        vector_push(arena, &words, "vector");
    if (schedule->vector_width)
        vector_push(arena, &words, arena_format(arena, "width %d", schedule->vector_width));
    if (schedule->is_aligned)
        vector_push(arena, &words, "aligned");
    if (node->is_disjoint && node_shares_updates(arena, node))
        vector_push(arena, &words, "disjoint");
    if (node->is_unordered)
        vector_push(arena, &words, "unordered");
    return describe_join(arena, words, ", ");
}

const char *describe_head(Names *names, const Node *node)
{
    const char *work = describe_work(names, node);
    const char *schedule = describe_schedule(names->arena, node);
    return *schedule ? arena_format(names->arena, "%s  [%s]", work, schedule) : work;
}

const char *describe_graph(Arena *arena, const Graph *graph, const char *title)
{
    return arena_format(arena, "graph %s%s%s", title,
                        graph->may_reassociate ? "  [reassociate]" : "",
                        graph->flushes_denormals ? "  [flush denormals]" : "");
}

StringList describe_assignments(Names *names, AssignmentList assignments)
{
    StringList texts = {0};
    int scope = names_enter(names);
    for_each (assignment, assignments)
        vector_push(names->arena, &texts, assignment_text(names->arena, names, assignment));
    names_leave(names, scope);
    return texts;
}

static const char *describe_argument(Names *names, const Variable *parameter,
                                     const Argument *argument)
{
    Arena *arena = names->arena;
    const Window *window = &argument->window;
    const char *name = parameter->name, *value;
    int scope = names_enter(names);
    if (parameter->kind == VARIABLE_SYMBOL) {
        value = index_text(arena, names, argument->index);
    } else if (parameter->kind == VARIABLE_VALUE) {
        value = expr_text(arena, names, argument->value);
    } else if (window_is_whole(window)) {
        value = names_of(names, window->element->variable);
    } else {
        StringList axes = {0};
        for_each (axis, window->axes)
            vector_push(arena, &axes, names_declare(names, *axis));
        if (axes.count > 0)
            name = arena_format(arena, "%s[%s]", name, describe_join(arena, axes, ", "));
        value = expr_text(arena, names, window->element);
    }
    names_leave(names, scope);
    return arena_format(arena, "%s = %s", name, value);
}

StringList describe_arguments(Names *names, const Node *nested)
{
    StringList texts = {0};
    VariableList parameters = nested->callee->parameters;
    for (int i = 0; i < parameters.count; i++)
        vector_push(names->arena, &texts,
                    describe_argument(names, parameters.items[i], &nested->arguments[i]));
    return texts;
}

const char *describe_transition(Names *names, const Transition *transition)
{
    Arena *arena = names->arena;
    const char *assignments =
        describe_join(arena, describe_assignments(names, transition->assignments), "; ");
    if (!transition->condition)
        return assignments;
    return arena_format(arena, "if %s%s%s", expr_text(arena, names, transition->condition),
                        *assignments ? ": " : "", assignments);
}
