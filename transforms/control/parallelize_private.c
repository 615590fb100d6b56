/* Arrays of which each iteration of a loop can have its own copy. */
#include "transforms/control/parallelize.h"
#include "transforms/data/box.h"
#include "transforms/private.h"

static void find_kept_dimensions(Step *step, const Plan *plan, Private *copy)
{
    const Access *first = NULL;
    for_each (access, plan->effects.accesses) {
        if (access->array != copy->array)
            continue;
        first = first ? first : access;
        for (int k = 0; k < copy->array->rank; k++)
            copy->is_kept[k] |= copy->is_copied_in || access->is_exposed || first->is_exposed ||
                                !index_equal(access->subscripts[k], first->subscripts[k]) ||
                                index_varies_inside(step, first->subscripts[k], plan->loop, 1);
    }
    /* A window may be passed on as an address, which needs the layout. */
    if (uses_call_naming(step->scratch, plan->loop, copy->array))
        memset(copy->is_kept, true, sizeof copy->is_kept);
}

/* Whether an iteration has a write that runs over about as much as the whole array. */
static bool is_mostly_written(const Plan *plan, const Variable *array)
{
    for_each (access, plan->effects.accesses) {
        if (access->array != array || !access_writes(access) || access->is_exposed)
            continue;
        int swept = 0;
        for (int k = 0; k < array->rank; k++) {
            bool is_swept = index_is_constant(array->shape[k], NULL);
            for (const Node *outer = access->node; outer != plan->loop; outer = node_parent(outer))
                for_each (range, outer->ranges)
                    is_swept |= index_mentions(access->subscripts[k], range->iterator);
            swept += is_swept;
        }
        if (swept == array->rank)
            return true;
    }
    return false;
}

/* A copy reads the whole array, of which a map around the loop may be writing other parts. */
static bool may_copy_in(Step *step, const Plan *plan, const Variable *array)
{
    for (const Node *outer = node_parent(plan->loop); outer; outer = node_parent(outer))
        if (outer->kind == NODE_MAP && !variable_is_inside(array, outer))
            return false;
    return array->rank > 0 && is_mostly_written(plan, array) &&
           proved(analysis_iterations_afresh(step->analysis, plan->loop, array));
}

/* A ring of time levels, or a field that a wide stencil reads before anything writes it. Neither is
   scratch, and proving so takes long. */
static bool is_state(const Plan *plan, const Variable *array)
{
    enum { READ_LIMIT = 16 };
    int reads = 0;
    bool is_written = false;
    for_each (access, plan->effects.accesses) {
        if (access->array != array || access->is_exposed)
            continue;
        is_written |= access_writes(access);
        reads += !is_written;
        const Atom *atom = array->rank > 1 ? index_as_atom(access->subscripts[0]) : NULL;
        if (reads > READ_LIMIT ||
            (!is_written && atom && atom->kind == ATOM_MODULO &&
             index_mentions(atom->operands[0], plan->loop->ranges.items->iterator)))
            return true;
    }
    return false;
}

bool parallelize_plan_private(Step *step, Plan *plan, Variable *array, const char **note)
{
    Private copy = {.array = array};
    if (step->is_sweep && is_state(plan, array))
        return false;
    if (!proved(analysis_region_defines(step->analysis, plan->loop->body, array))) {
        if (!may_copy_in(step, plan, array))
            return false;
        copy.is_copied_in = true;
    }
    bool is_dead = (array->kind != VARIABLE_ARGUMENT && !copy.is_copied_in &&
                    uses_confined(step->uses, array, plan->loop, NULL) &&
                    !range_mentions(&plan->loop->ranges.items[0], array)) ||
                   proved(analysis_dead_after(step->analysis, plan->loop, array));
    if (!is_dead) {
        if (!proved(analysis_last_iteration_covers(step->analysis, plan->loop, array))) {
            *note = arena_format(
                step->scratch,
                "'%s' is needed after the loop, and the last iteration may not write all of it",
                array->name);
            return false;
        }
        plan->keeps_last = true;
    }
    find_kept_dimensions(step, plan, &copy);
    for (int k = 0; k < array->rank; k++)
        if (copy.is_kept[k] && variable_is_open_in(array, k)) {
            *note = arena_format(
                step->scratch, "each iteration would need its own '%s', whose length is not known",
                array->name);
            return false;
        }
    vector_push(step->scratch, &plan->privates, copy);
    return true;
}

void parallelize_make_private(Step *step, Node *loop, const Private *copy)
{
    Graph *graph = step->graph;
    Variable *array = copy->array;
    Rewriter rewriter = {.arena = graph->arena, .scratch = step->scratch};
    Variable *own = private_declare(graph, loop->body, array, copy->is_kept, &rewriter);
    rewrite_region(&rewriter, loop->body);
    if (!copy->is_copied_in) {
        drop_if_unused(step, array);
        return;
    }
    Box whole = box_whole(graph->arena, array);
    const char *label = derived_label(step, loop, array->name);
    region_prepend(graph, loop->body, box_copy(graph, label, loop->location, &whole, own, false));
}
