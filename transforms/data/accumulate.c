/* accumulate: work on a local copy of the part of an array that a nest writes. */
#include "transforms/data/box.h"

enum { ARRAY };

static const Parameter params[] = {
    [ARRAY] = {"array", PARAMETER_NAME, "the output; by default the first array that it writes",
               .fallback = NULL},
    {0},
};

typedef struct {
    Box box;
    bool loads; /* false if the nest writes all of the box before it reads any */
} Plan;

static bool check(Step *step)
{
    Node *nest = step->nodes[0];
    const Setting *name = &step->settings[ARRAY];
    Effects effects = node_effects(step->scratch, nest);
    Variable *array =
        box_choose_array(step, effects.accesses, name->is_set ? name->text : NULL, true);
    if (!array)
        return false;
    if (!effects_write(&effects, array))
        return refuse(step, "it only reads '%s'; `pack` copies an input", array->name);
    if (node_escaping_jump(nest))
        return refuse(step, "a jump may leave it before the copy is stored");
    AccessList accesses = {0};
    for_each (access, effects.accesses)
        if (access->array == array)
            vector_push(step->scratch, &accesses, *access);
    if (step->is_sweep && !box_is_reused(step, accesses))
        return refuse(step, "it touches no element of '%s' repeatedly", array->name);
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    plan->box = box_around(step, accesses);
    const Box *box = &plan->box;
    const Node *load = box_probe(step, box, false);
    /* Sparing the load is not worth a long search. */
    bool was_hurried = analysis_hurry(step->analysis, true);
    plan->loads = node_region(nest)->is_machine ||
                  !proved(analysis_node_defines(step->analysis, nest, array)) ||
                  !proved(analysis_covers_reads(step->analysis, nest, load, array));
    analysis_hurry(step->analysis, was_hurried);
    if (plan->loads && !box_require_written(step, box, load))
        return false;
    return box_require_no_race(step, box, box_probe(step, box, true));
}

static void apply(Step *step)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    Node *nest = step->nodes[0];
    const Plan *plan = step->plan;
    const Box *box = &plan->box;
    Variable *array = box->array;
    Window window = window_whole(arena, array);
    const Index *shape[RANK_LIMIT], *subscripts[RANK_LIMIT];
    for (int axis = 0; axis < array->rank; axis++) {
        shape[axis] = index_subtract(arena, box->end[axis], box->begin[axis]);
        subscripts[axis] =
            index_subtract(arena, window.element->subscripts[axis], box->begin[axis]);
    }
    Variable *local =
        variable_create(arena, VARIABLE_TRANSIENT, arena_format(arena, "%s_local", array->name),
                        array->type, array->rank, shape);
    window.element = expr_element(arena, local, subscripts);
    Rewriter rewriter = {.arena = arena, .scratch = step->scratch};
    rewriter_redirect(&rewriter, array, window);
    rewrite_node(&rewriter, nest);

    const char *load = derived_label(step, nest, arena_format(arena, "load_%s", array->name));
    const char *store = derived_label(step, nest, arena_format(arena, "store_%s", array->name));
    if (plan->loads)
        node_insert_before(graph, nest, box_copy(graph, load, nest->location, box, local, false));
    node_insert_after(graph, nest, box_copy(graph, store, nest->location, box, local, true));
    transient_move(graph, local, node_region(nest));
}

const Transform accumulation = {
    .name = "accumulate",
    .summary = "work on a local copy of the part of an array that a nest writes",
    .description =
        "After `accumulate x array=C`, the map `x.load_C` copies the box of `C` that `x` touches "
        "into `C_local`, `x` works there, and `x.store_C` copies it back; there is no load if `x` overwrites the box. The updates keep their "
        "order, so the bits stay. A small tile that a loop updates in vectors of a given width then "
        "lives in registers. It is refused if another iteration of a map around `x` may touch the "
        "box, even by an update. `all` takes the nests that touch an element repeatedly.",
    .pattern = {{"nest", KIND_ITERATION | KIND(NODE_LIBRARY), LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel columns(n: size, m: size, A: f64[n, m], y: f64[m]) {\n"
                      "  rows: for i in 0:n {\n"
                      "    map j in 0:m { y[j] += A[i, j] }\n"
                      "  }\n"
                      "}\n",
    .example_script = "tile rows sizes=16 along=j\naccumulate rows array=y",
};
