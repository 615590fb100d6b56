/* expand_scalar: give a private transient a place for each iteration. */
#include "transforms/data/storage.h"
#include "transforms/expansion.h"
#include "transforms/uses.h"

enum { IN };

static const Parameter params[] = {
    [IN] = {"in", PARAMETER_NAME, "the loop or map; by default the one that declares it",
            .fallback = NULL},
    {0},
};

typedef struct {
    Node *node;
    Variable *own; /* the transient, or a private copy that takes over its uses in the node */
    const Expansion *expansion;
} Plan;

static bool require_privatizable(Step *step, const Node *node)
{
    const Variable *transient = step->transient;
    Effects head = node_own_effects(step->scratch, node);
    Effects body = region_effects(step->scratch, node->body);
    if (!effects_write(&body, transient) || effects_read(&head, transient))
        return refuse(step, "it is not a temporary of the body of '%s'", node->label);
    return require(step, analysis_region_defines(step->analysis, node->body, transient)) &&
           (!uses_read_outside(step->uses, transient, node, NULL) ||
            require(step, analysis_dead_after(step->analysis, node, transient)));
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    Variable *transient = plan->own = step->transient;
    if (step->is_sweep && transient->rank > 0)
        return refuse(step, "it is an array already");
    const Setting *in = &step->settings[IN];
    Node *node = plan->node =
        in->is_set ? storage_find_node(step, in->text) : transient->region->owner;
    if (!node)
        return !in->is_set && refuse(step, "no loop or map declares it; name one with in=");
    if (!(KIND(node->kind) & KIND_ITERATION) || node->ranges.count == 0)
        return refuse(step, "%s is not a counted loop or a map",
                      node_describe(step->scratch, node));
    if (transient->region != node->body) {
        if (variable_is_inside(transient, node) ? !require_declarable(step, node->body)
                                                : !require_privatizable(step, node))
            return false;
        if (!expansion_require_plain_uses(step, node, transient))
            return false;
        plan->own = variable_copy(step->graph->arena, transient);
        plan->own->region = node->body;
    }
    plan->expansion = expansion_plan(step, plan->own);
    return plan->expansion != NULL;
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Variable *transient = step->transient;
    if (plan->own != transient) {
        bool is_spent = variable_is_inside(transient, plan->node) ||
                        uses_confined(step->uses, transient, plan->node, NULL);
        Rewriter rewriter = {.arena = step->graph->arena, .scratch = step->scratch};
        rewriter_rename(&rewriter, transient, plan->own);
        rewrite_region(&rewriter, plan->node->body);
        vector_push(step->graph->arena, &plan->node->body->transients, plan->own);
        if (is_spent)
            transient_move(step->graph, transient, NULL);
        uses_forget(step->uses);
    }
    expansion_apply(step, plan->expansion);
}

const Transform scalar_expansion = {
    .name = "expand_scalar",
    .summary = "give a private scalar or array a place for each iteration",
    .description =
        "It gets a leading dimension for each range of the loop or map, and is declared outside. "
        "One that is declared further out already is expanded only where `in` uses it, and only if "
        "no value passes into, out of or between those iterations.",
    .pattern = {{"temporary", KIND_TRANSIENT, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel swap(n: size, x: f64[n], y: f64[n]) {\n"
                      "  for i in 0:n {\n"
                      "    var t = x[i]\n"
                      "    x[i] = y[i]\n"
                      "    y[i] = t\n"
                      "  }\n"
                      "}\n",
    .example_script = "expand_scalar t",
};
