/* Where every array and scalar is used. */
#include "transforms/simplify/survey.h"

/* Returns how many nodes there are. */
static int number_nodes(Arena *arena, Survey *survey, const Graph *graph)
{
    NodeList nodes = region_nodes(arena, graph->body);
    Period *periods = arena_array(arena, Period, nodes.count);
    survey->jumps_before = arena_array(arena, int, nodes.count + 1);
    for (int n = 0; n < nodes.count; n++) {
        periods[n] = (Period){n, n};
        table_put(arena, &survey->periods, nodes.items[n], &periods[n]);
        survey->jumps_before[n + 1] = survey->jumps_before[n] + (nodes.items[n]->kind == NODE_JUMP);
    }
    for (int n = nodes.count - 1; n >= 0; n--) {
        const Node *node = nodes.items[n];
        const Node *holder = node_is_block(node) ? node_parent(node) : node->state;
        Period *outer = holder ? table_get(&survey->periods, holder) : NULL;
        if (outer && outer->last < periods[n].last)
            outer->last = periods[n].last;
    }
    return nodes.count;
}

static void add_use(Arena *arena, const Survey *survey, UseList *by_time, const Access *access)
{
    const Node *node = access->node;
    const Period *period;
    while (!(period = table_get(&survey->periods, node)))
        node = node_parent(node);
    bool is_opaque = node->kind == NODE_NESTED || access->is_on_transition || access->is_exposed;
    vector_push(arena, &by_time[period->first],
                (Use){access, (Node *)node, period->first, is_opaque});
}

/* The callee may ignore a parameter, and the call still names the array. */
static void add_windows(Arena *arena, const Survey *survey, UseList *by_time, const Node *nested)
{
    for (int p = 0; p < nested->callee->parameters.count; p++) {
        const Expr *element = nested->arguments[p].window.element;
        if (!element)
            continue;
        Access *access = arena_new(arena, Access);
        *access = (Access){.array = element->variable, .is_exposed = true, .node = nested};
        add_use(arena, survey, by_time, access);
    }
}

static void record(Arena *arena, Survey *survey, Use use)
{
    Usage *usage = table_get(&survey->usages, use.access->array);
    if (!usage) {
        usage = arena_new(arena, Usage);
        usage->variable = use.access->array;
        table_put(arena, &survey->usages, usage->variable, usage);
    }
    vector_push(arena, &usage->uses, use);
    if (access_writes(use.access)) {
        vector_push(arena, &usage->writes, use);
        vector_push(arena, &survey->writes, use);
    }
}

const Survey *survey_create(Arena *arena, const Graph *graph)
{
    Survey *survey = arena_new(arena, Survey);
    int node_count = number_nodes(arena, survey, graph);
    UseList *by_time = arena_array(arena, UseList, node_count);
    for_each_node (node, graph->body)
        if (node->kind == NODE_NESTED)
            add_windows(arena, survey, by_time, node);
    Effects effects = region_effects(arena, graph->body);
    for_each (access, effects.accesses)
        add_use(arena, survey, by_time, access);
    for (int time = 0; time < node_count; time++)
        for_each (use, by_time[time])
            record(arena, survey, *use);
    return survey;
}

const Usage *survey_usage(const Survey *survey, const Variable *variable)
{
    return table_get(&survey->usages, variable);
}

Period survey_period(const Survey *survey, const Node *node)
{
    return *(const Period *)table_get(&survey->periods, node);
}

bool survey_has_jump(const Survey *survey, Period period)
{
    return survey->jumps_before[period.last + 1] > survey->jumps_before[period.first];
}

static int count_before(UseList uses, int time)
{
    int low = 0, high = uses.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (uses.items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

UseList survey_during(UseList uses, Period period)
{
    int begin = count_before(uses, period.first), end = count_before(uses, period.last + 1);
    if (begin >= end)
        return (UseList){0};
    return (UseList){.items = uses.items + begin, .count = end - begin};
}

Region *survey_common_region(Region *region, const Node *node)
{
    while (region->owner && !region_contains(region, node))
        region = node_region(region->owner);
    return region;
}
