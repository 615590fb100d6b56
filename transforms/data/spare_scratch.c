/* spare_scratch: keep scratch arrays private in all iterations of a loop but the last. */
#include "transforms/control/pieces.h"
#include "transforms/private.h"

static bool touches(const Effects *effects, const Variable *array)
{
    return effects_read(effects, array) || effects_write(effects, array);
}

/* Whether the array only passes values within single iterations of the maps in the loop's body. */
static bool is_scratch(Step *step, const Node *loop, const Variable *array)
{
    Effects head = node_own_effects(step->scratch, loop);
    if (!array->rank || variable_is_inside(array, loop) || touches(&head, array))
        return false;
    for_each_statement (statement, loop->body) {
        Effects effects = node_effects(step->scratch, statement);
        if (touches(&effects, array) &&
            (statement->kind != NODE_MAP || !is_scratch_of(step, statement, array)))
            return false;
    }
    return proved(analysis_last_iteration_covers(step->analysis, loop, array));
}

static bool check(Step *step)
{
    VariableList *arrays = step->plan = arena_new(step->scratch, VariableList);
    const Node *loop = step->nodes[0];
    if (!require_unbroken(step, loop) || !require_room(step, loop, 1, 3))
        return false;
    if (loop->body->is_machine || node_escaping_jump(loop) || node_own_jump(loop))
        return refuse(step, "its last iteration may not run to the end of its body");
    const Range *range = &loop->ranges.items[0];
    if (range->begin->has_value || range->end->has_value || !index_is_constant(range->step, NULL))
        return refuse(step, "its range reads data, or its step is not a constant");
    Effects effects = region_effects(step->scratch, loop->body);
    Table seen = {0};
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    for_each (access, effects.accesses) {
        if (access->kind != ACCESS_WRITE || table_get(&seen, access->array))
            continue;
        table_put(step->scratch, &seen, access->array, access);
        if (effects_read(&effects, access->array) && is_scratch(step, loop, access->array))
            vector_push(step->scratch, arrays, access->array);
    }
    analysis_want_witnesses(step->analysis, wanted_witnesses);
    return arrays->count ||
           refuse(step, "no array passes values only within single iterations of its maps, and is "
                        "then overwritten by its last iteration");
}

static void apply(Step *step)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    const VariableList *arrays = step->plan;
    Node *loop = step->nodes[0];
    Range *range = &loop->ranges.items[0];
    const Index *final =
        pieces_value_at(arena, range, index_offset(arena, range_count(arena, range), -1));
    Node *last = pieces_iteration(graph, loop, final, "last");
    for_each_statement (map, loop->body) {
        Effects effects = node_effects(step->scratch, map);
        for_each (array, *arrays)
            if (touches(&effects, *array))
                privatize_scratch(step, map, *array);
    }
    node_insert_after(graph, loop, last);
    pieces_guard(step, last, pieces_has_more_than(arena, range, 0));
    range->end = final;
}

const Transform scratch_privatization = {
    .name = "spare_scratch",
    .summary = "keep scratch arrays private in all iterations of a loop but the last",
    .description =
        "An array is scratch if only maps in the loop's body touch it, and each of their iterations "
        "reads only what it wrote itself. Those iterations get private copies, without the "
        "dimensions in which they touch one element. The caller may still look at the array, so the "
        "last iteration, `x.last`, runs as it did; it must overwrite all that the others wrote.",
    .pattern = {{"loop", KIND(NODE_LOOP), LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel mirror(steps: size, n: size, A: f64[n, n], work: f64[n, n]) {\n"
                      "  time: for t in 0:steps {\n"
                      "    rows: map i in 0:n {\n"
                      "      map j in 0:n { work[i, j] = A[i, j] }\n"
                      "      map j in 0:n { A[i, j] += work[i, n - 1 - j] }\n"
                      "    }\n"
                      "  }\n"
                      "}\n",
    .example_script = "spare_scratch time",
};
