/* specialize: add a copy of the graph in which a size is a constant. */
#include "graph/validate.h"
#include "transforms/control/pieces.h"

enum { SIZE, VALUE };

static const Parameter params[] = {
    [SIZE] = {"size", PARAMETER_NAME, "a size or another integer parameter", .is_required = true},
    [VALUE] = {"value", PARAMETER_INTEGER, "its value in the copy", .is_required = true, .least = 0,
               .most = INT32_MAX},
    {0},
};

static Variable *find_size(Step *step)
{
    const char *name = step->settings[SIZE].text;
    StringList known = {0};
    for_each (parameter, step->graph->parameters) {
        if ((*parameter)->kind != VARIABLE_SYMBOL)
            continue;
        if (strcmp((*parameter)->name, name) == 0)
            return *parameter;
        vector_push(step->scratch, &known, (*parameter)->name);
    }
    refuse(step, "'%s' has no size '%s'%s", step->graph->name, name,
           suggest_spelling(step->scratch, name, known));
    return NULL;
}

/* Makes `graph` choose between a copy of `general` for that value, and whatever is in the other
   arm of the branch that is returned. */
static Node *special_case(Step *step, Graph *graph, const Region *general, Variable *size)
{
    Arena *arena = graph->arena;
    const Index *value = index_constant(arena, step->settings[VALUE].integer);
    const char *label = arena_format(step->scratch, "%s%d", size->name, (int)value->constant);
    Node *branch = branch_create(graph, label, graph->location,
                                 expr_relation(arena, index_symbol(arena, size), OP_EQUAL, value));
    Rewriter rewriter = {.arena = arena, .scratch = step->scratch};
    rewriter_set_symbol(&rewriter, size, value);
    region_clone(graph, &rewriter, general, branch->body,
                 arena_format(step->scratch, "%s.", branch->label));
    return branch;
}

/* The constant may overflow an index, or show an access to be out of bounds. */
static bool require_valid_copy(Step *step, Variable *size)
{
    Graph *trial = graph_create(step->scratch, step->graph->name);
    trial->parameters = step->graph->parameters;
    trial->constants = step->graph->constants;
    trial->functions = step->graph->functions;
    region_append(trial, trial->body, special_case(step, trial, step->graph->body, size));
    Diagnostics faults = {.arena = step->scratch};
    return (graph_validate(trial, &faults) &&
            analysis_validate(step->analysis, trial, BOUNDS_OF_SOURCE, &faults)) ||
           refuse(step, "with that value, %s", faults.list.items[0].message);
}

static bool check(Step *step)
{
    Variable *size = step->plan = find_size(step);
    if (!size)
        return false;
    Value value = {.integer = step->settings[VALUE].integer}, held;
    if (!value_convert(value, TYPE_I64, size->type, &held) || held.integer != value.integer)
        return refuse(step, "'%s' is %s, and never has that value", size->name,
                      type_name(size->type));
    return require_room(step, NULL, 1, 1) && require_valid_copy(step, size);
}

static void apply(Step *step)
{
    Graph *graph = step->graph;
    Node *branch = special_case(step, graph, graph->body, step->plan);
    region_move_to_end(graph, graph->body, branch->otherwise);
    region_append(graph, graph->body, branch);
}

const Transform specialization = {
    .name = "specialize",
    .summary = "add a copy of the graph in which a size is a constant",
    .description =
        "The signature stays, and so do the results for other values: after `size=n value=4`, the "
        "branch `n4` runs the copy if `n` is 4, and the general code otherwise. Labels in the copy "
        "start with `n4.`, so `unroll n4.*` unrolls what has become constant. It is refused if the "
        "value puts an access out of bounds.",
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel rows(n: size, m: size, A: f64[n, m], y: f64[n]) {\n"
                      "  total: y[i] += A[i, j]\n"
                      "}\n",
    .example_script = "specialize size=m value=3",
};
