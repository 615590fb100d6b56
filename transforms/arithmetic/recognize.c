/* recognize: turn a nest around one update into a library node. */
#include "transforms/band.h"
#include "transforms/update_form.h"
#include "transforms/uses.h"

typedef struct {
    Band band;
    Node *statement; /* in the innermost body */
    Assignment update;
    LibraryKind kind;
    bool is_unordered;
} Plan;

static bool find_update(Step *step, Plan *plan)
{
    const Node *innermost = plan->band.items[plan->band.count - 1].node;
    Node *statement = plan->statement = region_only_statement(innermost->body);
    Arena *arena = step->graph->arena;
    bool may_round = step->graph->may_reassociate;
    if (!statement || innermost->body->transients.count || statement->assignments.count > 1)
        return refuse(step,
                      "the body of '%s' is more than one assignment; 'fold_accumulator', 'fission' "
                      "or 'fuse_tasklets' may make it one",
                      innermost->label);
    bool is_update = false;
    if (statement->kind == NODE_BRANCH)
        is_update = update_from_branch(arena, statement, may_round, &plan->update);
    else if (statement->assignments.count)
        is_update =
            update_from_assignment(arena, *statement->assignments.items, may_round, &plan->update);
    if (!is_update || expr_is_callback(plan->update.value))
        return refuse(step, "%s is not an update such as += or max=",
                      node_describe(step->scratch, statement));
    return true;
}

typedef struct {
    Arena *arena;
    Band band;
    ExprList reused; /* distinct operands that change with some iterators but not with all */
} Operands;

static void find_reused(Operands *operands, const Expr *expr)
{
    for (int k = 0; k < expr->operand_count; k++)
        find_reused(operands, expr->operands[k]);
    if (expr->kind != EXPR_ELEMENT || operands->reused.count > 1 ||
        (operands->reused.count && expr_equal(operands->reused.items[0], expr)))
        return;
    int mentioned = 0;
    for_each (dimension, operands->band)
        mentioned += expr_mentions(expr, dimension->range->iterator);
    if (mentioned > 0 && mentioned < operands->band.count)
        vector_push(operands->arena, &operands->reused, expr);
}

/* Returns whether any iterations may meet. */
static bool find_order(Step *step, Plan *plan, const Node *library)
{
    bool may_meet = false;
    plan->is_unordered = true;
    analysis_want_witnesses(step->analysis, false);
    for (int k = 0; k < plan->band.count; k++) {
        if (proved(
                analysis_parallel(step->analysis, library, k, UPDATES_CONFLICT, (VariableList){0})))
            continue;
        may_meet = true;
        plan->is_unordered &= plan->band.items[k].node->kind == NODE_MAP;
    }
    return may_meet;
}

/* The library node as it would stand in the place of the nest, linked only from itself. */
static const Node *preview(Step *step, const Plan *plan)
{
    Arena *arena = step->scratch;
    const Node *nest = step->nodes[0];
    Node *library = arena_copy(arena, nest, 1, sizeof *nest);
    Node *state = arena_new(arena, Node), *tasklet = arena_new(arena, Node);
    Region *body = arena_new(arena, Region);
    *body = (Region){.owner = library, .first = state, .last = state};
    *state = (Node){.kind = NODE_STATE, .region = body, .first = tasklet, .last = tasklet};
    *tasklet = (Node){.kind = NODE_TASKLET,
                      .label = plan->statement->label,
                      .location = plan->statement->location,
                      .state = state};
    vector_push(arena, &tasklet->assignments, plan->update);
    library->kind = NODE_LIBRARY;
    library->body = body;
    library->ranges = (RangeList){0};
    for_each (dimension, plan->band)
        vector_push(arena, &library->ranges, *dimension->range);
    return library;
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    if (!require_counted(step, step->nodes[0]))
        return false;
    Band band = plan->band = band_from(step->scratch, step->nodes[0]);
    if (band.count > RANK_LIMIT)
        return refuse(step, "a library node has at most %d ranges", RANK_LIMIT);
    if (!find_update(step, plan) || !require_steady(step, band, band.count))
        return false;
    const Node *library = preview(step, plan);
    Conflicts question = {library, library, library, .updates = UPDATES_COMMUTE};
    if (!require(step, analysis_no_conflict(step->analysis, &question)))
        return false;
    Operands operands = {.arena = step->scratch, .band = band};
    find_reused(&operands, plan->update.value);
    plan->kind = operands.reused.count > 1 ? LIBRARY_CONTRACT : LIBRARY_REDUCE;
    return find_order(step, plan, library) || plan->kind == LIBRARY_CONTRACT ||
           refuse(step, "it reduces nothing: each iteration updates an element of its own");
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Graph *graph = step->graph;
    Node *nest = step->nodes[0];
    const char *label = nest->label, *body_label = plan->statement->label;
    Node *library = node_create(graph, NODE_LIBRARY, NULL, nest->location);
    library->library = plan->kind;
    library->is_unordered = plan->is_unordered;
    for_each (dimension, plan->band)
        vector_push(graph->arena, &library->ranges, *dimension->range);
    node_replace(graph, nest, library);
    node_set_label(graph, library, label);
    region_append(graph, library->body, tasklet_create(graph, body_label, plan->update));
    uses_note(step->uses, library);
}

const Transform recognition = {
    .name = "recognize",
    .summary = "turn a perfect nest around one update into a reduction or a contraction",
    .description =
        "The nest becomes a library node with the same label. It is a contraction if its value "
        "combines two or more elements that each stay the same along some range, whatever the "
        "operators, and otherwise a reduction. Its updates keep their order unless the ranges that "
        "they meet in were maps. It is refused if the nest reads an element that it updates.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .example_kernel = "kernel paths(n: size, A: f64[n, n], B: f64[n, n], C: f64[n, n]) {\n"
                      "  hop: for i in 0:n, j in 0:n, k in 0:n {\n"
                      "    C[i, j] min= A[i, k] + B[k, j]\n"
                      "  }\n"
                      "}\n",
    .example_script = "recognize hop",
};
