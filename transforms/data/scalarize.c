/* scalarize: keep an element that is used again and again in a scalar. */
#include "graph/print.h"
#include "transforms/band.h"
#include "transforms/data/elements.h"
#include "transforms/data/prologue.h"
#include "transforms/uses.h"

enum { ARRAY };

static const Parameter params[] = {
    [ARRAY] = {"array", PARAMETER_NAME, "only elements of this array", .fallback = NULL},
    {0},
};

typedef struct {
    const Expr *element, *scalar;
    bool is_loaded, is_stored;
} Kept;

typedef struct {
    Node *node;
    Effects effects;
    Table groups;  /* from an array to its AccessList */
    Table certain; /* the tasklets that every iteration runs */
    bool may_jump; /* out of an iteration */
    int depth;     /* the scalars live inside that many of the node's ranges */
    VECTOR(Kept) kept;
} Plan;

static bool is_certain(const Plan *plan, const Access *access)
{
    return !access->is_conditional && table_get(&plan->certain, access->node);
}

static bool can_be_replaced(const Plan *plan, const Access *access, const Expr *element)
{
    if (!access_spells(access, element) || access->node == plan->node || access->is_on_transition)
        return false;
    for (const Node *node = access->node; node != plan->node; node = node_parent(node))
        if (!node || node->callee)
            return false;
    return true;
}

/* A load and a store would race where iterations share the element, as they may in updates. */
static bool require_unshared(Step *step, const Plan *plan, const Variable *array)
{
    for (Node *map = plan->node; map; map = node_parent(map)) {
        int count = map == plan->node ? plan->depth : map->ranges.count;
        const Expr *differs = map->kind == NODE_MAP ? ranges_differ(step, map, count) : NULL;
        Conflicts question = {map, map, map, differs, .only = array};
        if (differs && !require(step, analysis_no_conflict(step->analysis, &question)))
            return false;
    }
    return true;
}

static bool is_invariant(Step *step, const Plan *plan, const Expr *element)
{
    for (int k = plan->depth; k < plan->node->ranges.count; k++)
        if (expr_mentions(element, plan->node->ranges.items[k].iterator))
            return false;
    VariableList variables = {0};
    expr_collect_variables(step->scratch, element, &variables);
    for_each (variable, variables)
        if (variable_is_inside(*variable, plan->node))
            return false;
    return element_is_steady(element, &plan->effects);
}

static bool subscripts_mention(const Expr *element, const Variable *array)
{
    for (int k = 0; k < element->variable->rank; k++)
        if (index_mentions(element->subscripts[k], array))
            return true;
    return false;
}

/* Replacing `p[i]` would change how `x[p[i]]` is spelled. */
static bool is_entangled(const Plan *plan, const Expr *element)
{
    for_each (kept, plan->kept)
        if (subscripts_mention(kept->element, element->variable) ||
            subscripts_mention(element, kept->element->variable))
            return true;
    return false;
}

/* The store asks again whether the ranges had any values. */
static bool require_lasting_ranges(Step *step, const Plan *plan)
{
    for (int k = plan->depth; k < plan->node->ranges.count; k++) {
        const Range *range = &plan->node->ranges.items[k];
        if (effects_change_range(&plan->effects, range))
            return refuse(step, "its range %s reads data that it writes",
                          range_text(step->scratch, NULL, range));
    }
    return true;
}

/* `first` is certain, and so the element exists. */
static void consider(Step *step, Plan *plan, AccessList group, const Access *first)
{
    const Expr *element = expr_element(step->scratch, first->array, first->subscripts);
    Kept kept = {.element = element, .is_loaded = access_reads(first)};
    int count = 0;
    bool is_overwritten = false;
    for_each (access, group) {
        if (access->is_exposed || (access < first && access_spells(access, element)))
            return;
        if (!can_be_replaced(plan, access, element))
            continue;
        count++;
        kept.is_stored |= access_writes(access);
        is_overwritten |= access->kind == ACCESS_WRITE && is_certain(plan, access);
    }
    bool is_repeated =
        plan->depth < plan->node->ranges.count || count > kept.is_loaded + kept.is_stored;
    if (!is_repeated || !is_invariant(step, plan, element) || is_entangled(plan, element))
        return;
    if (kept.is_stored && plan->may_jump) {
        refuse(step, "a jump may skip the store to %s", expr_text(step->scratch, NULL, element));
        return;
    }
    if (kept.is_stored && !require_lasting_ranges(step, plan))
        return;
    for_each (access, group)
        if (!can_be_replaced(plan, access, element) && (kept.is_stored || access_writes(access)) &&
            !require_misses(step, access, element))
            return;
    if (!kept.is_stored || is_overwritten || require_unshared(step, plan, first->array))
        vector_push(step->scratch, &plan->kept, kept);
}

static void survey(Step *step, Plan *plan)
{
    Arena *arena = step->scratch;
    const Setting *wanted = &step->settings[ARRAY];
    plan->effects = node_effects(arena, plan->node);
    for_each (access, plan->effects.accesses) {
        const Variable *array = access->array;
        if ((!array->rank && array->kind != VARIABLE_ARGUMENT) ||
            (wanted->is_set && strcmp(array->name, wanted->text) != 0))
            continue;
        AccessList *group = table_get(&plan->groups, array);
        if (!group)
            table_put(arena, &plan->groups, array, group = arena_new(arena, AccessList));
        vector_push(arena, group, *access);
    }
    for_each_statement (statement, plan->node->body) {
        plan->may_jump = plan->may_jump || node_escaping_jump(statement);
        if (statement->kind == NODE_TASKLET && !plan->may_jump && !plan->node->body->is_machine)
            table_put(arena, &plan->certain, statement, statement);
    }
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    Node *node = plan->node = step->nodes[0];
    if (node->ranges.count == 0)
        return require_counted(step, node);
    survey(step, plan);
    if (step->settings[ARRAY].is_set && plan->groups.entries.count == 0)
        return refuse(step, "it touches no array '%s'", step->settings[ARRAY].text);
    for (plan->depth = prologue_least_depth(node, &plan->effects);
         plan->depth <= node->ranges.count; plan->depth++) {
        for_each (entry, plan->groups.entries) {
            const AccessList *group = entry->value;
            for_each (access, *group)
                if (is_certain(plan, access))
                    consider(step, plan, *group, access);
        }
        if (plan->kept.count)
            return true;
    }
    return !step->refusal &&
           refuse(step,
                  "no element that every iteration is sure to touch is invariant or repeated");
}

static const Expr *replace(const Expr *element, void *context)
{
    const Plan *plan = context;
    for_each (kept, plan->kept)
        if (expr_equal(kept->element, element))
            return kept->scalar;
    return element;
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Graph *graph = step->graph;
    Node *node = plan->node;
    const Expr *guard = prologue_guard(step, node, plan->depth);
    AssignmentList loads = {0}, stores = {0};
    for_each (kept, plan->kept) {
        Variable *array = kept->element->variable;
        const char *name = arena_format(step->scratch, "%s_value", array->name);
        const Expr *element = expr_element(graph->arena, array, kept->element->subscripts);
        kept->scalar = expr_variable(graph->arena, variable_create(graph->arena, VARIABLE_TRANSIENT,
                                                                   name, array->type, 0, NULL));
        if (kept->is_loaded)
            vector_push(step->scratch, &loads,
                        (Assignment){guard, kept->scalar, OP_NONE, element, node->location});
        if (kept->is_stored)
            vector_push(step->scratch, &stores,
                        (Assignment){guard, element, OP_NONE, kept->scalar, node->location});
    }
    Rewriter rewriter = {.arena = graph->arena, .on_element = replace, .context = plan};
    for_each_node (inner, node->body)
        if (!inner->callee)
            rewrite_node_head(&rewriter, inner);

    Node *inner = plan->depth < node->ranges.count ? prologue_split(step, node, plan->depth) : NULL;
    if (loads.count && inner)
        node_insert_before(graph, inner, prologue_tasklet(step, node, "load", loads));
    else if (loads.count)
        region_prepend(graph, node->body, prologue_tasklet(step, node, "load", loads));
    if (stores.count && inner)
        node_insert_after(graph, inner, prologue_tasklet(step, node, "store", stores));
    else if (stores.count)
        region_append(graph, node->body, prologue_tasklet(step, node, "store", stores));
    for_each (kept, plan->kept)
        transient_move(graph, kept->scalar->variable, inner ? node_region(inner) : node->body);
    uses_note(step->uses, node);
    if (inner && loads.count)
        uses_note(step->uses, statement_previous(inner));
    if (inner && stores.count)
        uses_note(step->uses, statement_next(inner));
}

const Transform scalarization = {
    .name = "scalarize",
    .summary = "keep an element that is used again and again in a scalar",
    .description =
        "An element that stays the same in a loop, or in the later ranges of a map, is read once by "
        "`x.load` and written once by `x.store`, and not at all if the ranges are empty. Those later "
        "ranges become the map `x.<iterator>`. If there is no such element, the same is done within "
        "each iteration for elements that it uses repeatedly. An element stays in memory if another "
        "access may touch it, or if the iterations of a map around it may share it.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .example_kernel = "kernel rows(n: size, m: size, A: f64[n, m], y: f64[n]) {\n"
                      "  map i in 0:n {\n"
                      "    row: for j in 0:m { y[i] += A[i, j] }\n"
                      "  }\n"
                      "}\n",
    .example_script = "scalarize row",
};
