/* precompute: compute what a loop's maps would compute again in every step, once, into arrays. */
#include "transforms/data/prologue.h"
#include "transforms/redundancy/store.h"

enum { GAIN, BYTES };

static const Parameter params[] = {
    [GAIN] =
        {"gain", PARAMETER_INTEGER,
         "the operations that an array must save at each point; a division counts 8, and `sin` 40",
         .fallback = "32", .least = 0, .most = 1 << 20, .samples = "32 0", .tuning = TUNING_POWER},
    [BYTES] = {"bytes", PARAMETER_INTEGER, "the most that the arrays may take for each point",
               .fallback = "64", .least = 0, .most = 1024},
    {0},
};

typedef struct {
    Grid *grid;
    Choice choice;
} Part;

typedef VECTOR(Part) Plan;
typedef VECTOR(NodeList) Families;

static bool has_fixed_ranges(const Node *map, const Node *loop)
{
    for (const Node *outer = node_parent(map);; outer = node_parent(outer)) {
        for_each (range, map->ranges) {
            for_each (own, outer->ranges)
                if (range_mentions(range, own->iterator))
                    return false;
            for_each (binding, outer->bindings)
                if (range_mentions(range, binding->symbol))
                    return false;
        }
        if (outer == loop)
            return true;
    }
}

/* Sorts the maps that the first step is sure to run by their ranges. */
static void find_maps(Step *step, const Region *region, Families *families)
{
    if (region->is_machine)
        return;
    for_each_statement (node, region) {
        if (node->kind == NODE_SCOPE)
            find_maps(step, node->body, families);
        if (node_escaping_jump(node))
            return;
        if (node->kind != NODE_MAP || grid_objection(step->scratch, node) ||
            !has_fixed_ranges(node, step->nodes[0]))
            continue;
        int k = 0;
        while (k < families->count && !grid_ranges_match(families->items[k].items[0], node))
            k++;
        if (k == families->count)
            vector_push(step->scratch, families, (NodeList){0});
        vector_push(step->scratch, &families->items[k], node);
    }
}

static bool check(Step *step)
{
    const Node *loop = step->nodes[0];
    Families families = {0};
    find_maps(step, loop->body, &families);
    if (families.count == 0)
        return refuse(step,
                      "it holds no map of assignments that every step runs over the same box");
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    int64_t gain = step->settings[GAIN].integer, bytes = step->settings[BYTES].integer;
    for_each (maps, families) {
        Grid *grid = grid_number(step, loop, *maps);
        Choice choice = choice_make(grid, STORE_INVARIANTS, gain, bytes);
        for_each (chosen, choice.forms)
            if (chosen->form->axes == (1U << grid->rank) - 1)
                bytes -= type_size(chosen->form->type);
        if (choice.forms.count)
            vector_push(step->scratch, plan, (Part){grid, choice});
    }
    return plan->count > 0 ||
           refuse(step,
                  "no value that is the same in every step would save more than %d operations a "
                  "point, within %d bytes",
                  (int)gain, (int)step->settings[BYTES].integer);
}

static void apply_part(Step *step, const Part *part)
{
    Graph *graph = step->graph;
    Node *loop = step->nodes[0];
    Grid *grid = part->grid;
    const Expr *runs = loop->ranges.count ? prologue_guard(step, loop, 0) : loop->condition;
    Extent extent = {.lanes = 1};
    for (int k = 0; k < grid->rank; k++) {
        extent.begin[k] = grid->ranges[k].begin;
        extent.end[k] = grid->ranges[k].end;
        runs = expr_and(graph->arena, runs,
                        expr_relation(graph->arena, extent.begin[k], OP_LESS, extent.end[k]));
    }
    Node *branch = branch_create(graph, derived_label(step, loop, "runs"), loop->location, runs);
    node_insert_before(graph, loop, branch);
    GroupList groups = store_groups(step->scratch, part->choice);
    for_each (group, groups) {
        store_declare(step, grid, group, &extent, node_region(branch), "invariant");
        const char *label = derived_label(step, loop, "invariants");
        region_append(graph, branch->body, store_fill(step, grid, group, &extent, NULL, label));
    }
    for_each (body, grid->bodies)
        store_rewrite(step, grid, body);
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    for_each (part, *plan)
        apply_part(step, part);
}

const Transform precomputation = {
    .name = "precompute",
    .summary = "compute what is the same in every step of a loop once, into arrays",
    .description =
        "Looks at the maps that every step runs over a fixed box. A value that differs between points "
        "but not between steps is computed by `x.invariants`, before the loop. Its shifted copies, "
        "also in other maps over that box, read one array. It is computed only at the places where "
        "the first step would, so not at the corners of a star, and not at all if there is no step. "
        "An array is one more stream from memory, so it must save more than `gain`, or a quarter of "
        "that if it lacks an axis of the box; and it is never larger in rank than an array that the maps sweep. After `reassociate`, the invariant factors of a product "
        "are taken together, and sums match in any order.",
    .pattern = {{"loop", KIND(NODE_LOOP), LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .may_not_pay = true,
    .example_kernel = "kernel drift(steps: size, n: size, a: f32[n + 1], u: f32[n]) {\n"
                      "  time: for t in 0:steps {\n"
                      "    u[i] = u[i] * sin(a[i]) + sin(a[i + 1])\n"
                      "  }\n"
                      "}\n",
    .example_script = "precompute time",
};
