/* privatize: give a loop its own copy of the scalars that it only borrows. */
#include "transforms/private.h"

static bool is_borrowed(Step *step, const Node *loop, const Variable *array)
{
    Effects head = node_own_effects(step->scratch, loop);
    return array->kind == VARIABLE_TRANSIENT && !variable_is_inside(array, loop) &&
           !effects_read(&head, array) &&
           proved(analysis_region_defines(step->analysis, loop->body, array)) &&
           (!uses_read_outside(step->uses, array, loop, NULL) ||
            proved(analysis_dead_after(step->analysis, loop, array)));
}

static bool check(Step *step)
{
    VariableList *borrowed = step->plan = arena_new(step->scratch, VariableList);
    const Node *loop = step->nodes[0];
    Effects effects = region_effects(step->scratch, loop->body);
    Table seen = {0};
    for_each (access, effects.accesses) {
        if (access->kind != ACCESS_WRITE || access->array->rank || table_get(&seen, access->array))
            continue;
        table_put(step->scratch, &seen, access->array, access);
        if (is_borrowed(step, loop, access->array))
            vector_push(step->scratch, borrowed, access->array);
    }
    return borrowed->count ||
           refuse(step, "each outer scalar that it assigns carries a value into an iteration, or "
                        "out of the loop");
}

static void apply(Step *step)
{
    const VariableList *borrowed = step->plan;
    Node *loop = step->nodes[0];
    Rewriter rewriter = {.arena = step->graph->arena, .scratch = step->scratch};
    for_each (scalar, *borrowed) {
        Variable *own =
            transient_create(step->graph, loop->body, (*scalar)->name, (*scalar)->type, 0, NULL);
        own->location = (*scalar)->location;
        rewriter_rename(&rewriter, *scalar, own);
    }
    rewrite_region(&rewriter, loop->body);
    uses_note(step->uses, loop);
    for_each (scalar, *borrowed)
        drop_if_unused(step, *scalar);
}

const Transform privatization = {
    .name = "privatize",
    .summary = "give a loop its own copy of the scalars that it only borrows",
    .description = "A scalar that is declared outside, and that each iteration assigns before it "
                   "reads it, is declared anew in the body, unless its last value is needed. Loops "
                   "that shared a temporary no longer depend on each other through it.",
    .pattern = {{"loop", KIND(NODE_LOOP), LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .sweeps_once = true,
    .example_kernel = "kernel twice(n: size, x: f64[n], y: f64[n]) {\n"
                      "  var t = 0.0\n"
                      "  first: for i in 1:n {\n"
                      "    t = x[i - 1]\n"
                      "    x[i] += t * t\n"
                      "  }\n"
                      "  second: for i in 1:n {\n"
                      "    t = y[i - 1]\n"
                      "    y[i] += t * t\n"
                      "  }\n"
                      "}\n",
    .example_script = "privatize first",
};
