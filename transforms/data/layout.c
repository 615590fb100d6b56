/* layout: permute the dimensions of a transient. */
#include "transforms/data/storage.h"

enum { ORDER };

static const Parameter params[] = {
    [ORDER] = {"order", PARAMETER_INTEGERS,
               "the present dimensions, from 0, in their new order; by default reversed",
               .least = 0, .most = RANK_LIMIT - 1},
    {0},
};

static bool check(Step *step)
{
    if (!require_reshapable(step))
        return false;
    const Setting *given = &step->settings[ORDER];
    int rank = step->transient->rank;
    if (given->is_set && given->integers.count != rank)
        return refuse(step, "the order lists %d dimensions, but it has %d", given->integers.count,
                      rank);
    int *order = step->plan = arena_array(step->scratch, int, rank);
    bool is_listed[RANK_LIMIT] = {false}, changes = false;
    for (int k = 0; k < rank; k++) {
        order[k] = given->is_set ? (int)given->integers.items[k] : rank - 1 - k;
        if (!require_dimension(step, order[k]))
            return false;
        if (is_listed[order[k]])
            return refuse(step, "dimension %d is listed twice", order[k]);
        is_listed[order[k]] = true;
        changes |= order[k] != k;
    }
    return changes || refuse(step, "its dimensions are in that order already");
}

static void apply(Step *step)
{
    const int *order = step->plan;
    Variable *array = step->transient;
    Window window = window_whole(step->scratch, array);
    const Index *shape[RANK_LIMIT], *subscripts[RANK_LIMIT];
    for (int k = 0; k < array->rank; k++) {
        shape[k] = array->shape[order[k]];
        subscripts[k] = window.element->subscripts[order[k]];
    }
    window.element = expr_element(step->scratch, array, subscripts);
    storage_redirect(step, window);
    array->shape = arena_copy(step->graph->arena, shape, array->rank, sizeof *shape);
}

const Transform relayout = {
    .name = "layout",
    .summary = "permute the dimensions of a transient",
    .description =
        "The last dimension of the new order is the contiguous one. It is refused if the "
        "array's address is passed to a function.",
    .pattern = {{"array", KIND_TRANSIENT, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .keeps_uses = true,
    .example_kernel = "kernel columns(n: size, m: size, A: f64[n, m], y: f64[m]) {\n"
                      "  var T[i, j] = exp(A[i, j])\n"
                      "  map j in 0:m, i in 0:n { y[j] += T[i, j] }\n"
                      "}\n",
    .example_script = "layout T order=1,0",
};
