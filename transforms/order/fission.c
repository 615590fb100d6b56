/* fission: run the statements of a loop or map in separate loops or maps. */
#include "graph/digraph.h"
#include "transforms/band.h"
#include "transforms/expansion.h"
#include "transforms/uses.h"

enum { AFTER };
enum { UNIT_LIMIT = 256 };

static const Parameter params[] = {
    [AFTER] = {"after", PARAMETER_TEXT,
               "the label of the statement to cut after; by default it is cut wherever it can be",
               .fallback = NULL},
    {0},
};

/* What cannot be parted: a statement, or the assignments of a tasklet that locals tie together. */
typedef struct {
    Node *statement;
    int first, count;  /* of a tasklet's assignments */
    const Node *probe; /* stands for it in questions */
    Effects effects;
} Unit;

/* A transient that the body declares. */
typedef struct {
    Variable *transient;
    VECTOR(int) users;
    const Expansion *expansion; /* if it has several users, and can pass between pieces */
    const char *obstacle;       /* if it cannot */
} Private;

typedef struct {
    Node *node;
    const Node *probe; /* the node, or a stand-in whose tasklets are split into units */
    VECTOR(Unit) units;
    VECTOR(Private) privates;
    int *pieces; /* of each unit */
    int piece_count;
} Plan;

/* Where the unit that starts at one of a tasklet's assignments ends. */
static int unit_end(AssignmentList assignments, int first)
{
    int end = first + 1;
    for (int k = first; k < end; k++) {
        const Expr *target = assignments.items[k].target;
        if (!target || target->variable->kind != VARIABLE_LOCAL)
            continue;
        for (int later = end; later < assignments.count; later++) {
            const Assignment *user = &assignments.items[later];
            if (expr_mentions(user->guard, target->variable) ||
                expr_mentions(user->target, target->variable) ||
                expr_mentions(user->value, target->variable))
                end = later + 1;
        }
    }
    return end;
}

static void find_units(Step *step, Plan *plan)
{
    for_each_statement (statement, plan->node->body) {
        int first = 0;
        do {
            int end = statement->assignments.count ? unit_end(statement->assignments, first) : 0;
            vector_push(step->scratch, &plan->units,
                        (Unit){statement, first, end - first, .probe = statement});
            first = end;
        } while (first < statement->assignments.count);
    }
}

static Node *tasklet_part(Graph *graph, const char *label, AssignmentList assignments, int first,
                          int count)
{
    Node *part = tasklet_create(graph, label, assignments.items[first]);
    for (int k = 1; k < count; k++)
        vector_push(graph->arena, &part->assignments, assignments.items[first + k]);
    return part;
}

/* Questions are about nodes, so a tasklet's units need nodes of their own. These go into a copy
   that knows its place in the graph, while the graph does not know of it. */
static void make_probes(Step *step, Plan *plan)
{
    const Node *node = plan->probe = plan->node;
    bool has_parts = false;
    for_each (unit, plan->units) {
        has_parts |= unit->first > 0;
        Effects effects = node_effects(step->scratch, unit->statement);
        for_each (access, effects.accesses)
            if (!unit->count ||
                (access->position >= unit->first && access->position < unit->first + unit->count))
                vector_push(step->scratch, &unit->effects.accesses, *access);
    }
    if (!has_parts || node->kind == NODE_MAP)
        return;
    Graph *shadow = graph_create(step->scratch, step->graph->name);
    Rewriter rewriter = {.arena = step->scratch};
    Node *copy = node_clone(shadow, &rewriter, node, NULL);
    copy->region = node->region;
    for_each (unit, plan->units) {
        Node *statement = table_get(&rewriter.nodes, unit->statement), *probe = statement;
        if (unit->count) {
            probe = tasklet_part(shadow, NULL, statement->assignments, unit->first, unit->count);
            probe->label = statement->label;
            node_insert_before(shadow, statement, probe);
            if (unit->first + unit->count == statement->assignments.count)
                node_detach(shadow, statement);
        }
        unit->probe = probe;
    }
    plan->probe = copy;
}

static void find_privates(Step *step, Plan *plan)
{
    for_each (transient, plan->node->body->transients) {
        Private private = {.transient = *transient};
        for (int k = 0; k < plan->units.count; k++) {
            const Unit *unit = &plan->units.items[k];
            if (effects_read(&unit->effects, *transient) ||
                effects_write(&unit->effects, *transient) ||
                uses_call_naming(step->scratch, unit->statement, *transient))
                vector_push(step->scratch, &private.users, k);
        }
        if (private.users.count > 1) {
            private.expansion = expansion_plan(step, *transient);
            private.obstacle = step->refusal;
            step->refusal = NULL;
        }
        vector_push(step->scratch, &plan->privates, private);
    }
}

/* Whether no dependence leads from one unit of a loop to another. */
static Answer independent(Step *step, const Plan *plan, int from, int to)
{
    Arena *arena = step->scratch;
    Dimension dimension = {.range = plan->probe->ranges.items};
    const Expr *when = analysis_runs_before(step->analysis, arena, dimension.range);
    if (from < to)
        when = expr_or(arena, when, expr_not(arena, dimension_differs(step, dimension)));
    Conflicts question = {plan->units.items[from].probe, plan->units.items[to].probe, plan->probe,
                          when, .updates = step_update_rule(step)};
    return analysis_no_conflict(step->analysis, &question);
}

/* Refuses unless all iterations of the units before `cut` may run before the others. */
static bool require_cut(Step *step, const Plan *plan, int cut)
{
    for_each (private, plan->privates)
        if (private->users.count > 1 && !private->expansion && private->users.items[0] < cut &&
            private->users.items[private->users.count - 1] >= cut)
            return refuse(step, "%s", private->obstacle);
    for (int from = cut; plan->node->kind == NODE_LOOP && from < plan->units.count; from++)
        for (int to = 0; to < cut; to++)
            if (!require(step, independent(step, plan, from, to)))
                return false;
    return true;
}

static bool cut_after(Step *step, Plan *plan, const char *label)
{
    const Node *named = graph_find(step->graph, label);
    const Node *statement = named ? region_statement_around(plan->node->body, named) : NULL;
    StringList labels = {0};
    int cut = 0;
    for (int k = 0; k < plan->units.count; k++) {
        vector_push(step->scratch, &labels, plan->units.items[k].statement->label);
        if (plan->units.items[k].statement == statement)
            cut = k + 1;
    }
    if (cut == 0)
        return refuse(step, "it has no statement '%s'%s", label,
                      suggest_spelling(step->scratch, label, labels));
    if (cut == plan->units.count)
        return refuse(step, "nothing comes after '%s'", label);
    plan->pieces = arena_array(step->scratch, int, plan->units.count);
    for (int k = cut; k < plan->units.count; k++)
        plan->pieces[k] = 1;
    plan->piece_count = 2;
    return require_cut(step, plan, cut);
}

/* The pieces are the strongly connected components. A map carries nothing, so its units only have
   to keep their order. */
static bool cut_everywhere(Step *step, Plan *plan)
{
    Arena *arena = step->scratch;
    Digraph dependences = {.vertex_count = plan->units.count};
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    for (int from = 0; from < plan->units.count; from++)
        for (int to = 0; to < plan->units.count; to++)
            if (plan->node->kind == NODE_MAP
                    ? to == from + 1
                    : to != from && !proved(independent(step, plan, from, to)))
                vector_push(arena, &dependences.arcs, (Arc){from, to});
    analysis_want_witnesses(step->analysis, wanted_witnesses);
    for_each (private, plan->privates)
        for (int k = 1; k < private->users.count && !private->expansion; k++) {
            vector_push(arena, &dependences.arcs,
                        (Arc){private->users.items[0], private->users.items[k]});
            vector_push(arena, &dependences.arcs,
                        (Arc){private->users.items[k], private->users.items[0]});
        }
    plan->pieces = digraph_components(arena, &dependences, &plan->piece_count);
    /* With one component no cut is legal, so any one of them has a witness. */
    return plan->piece_count > 1 ||
           (require_cut(step, plan, 1) && refuse(step, "its statements depend on each other"));
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    Node *node = plan->node = step->nodes[0];
    if (!require_counted(step, node))
        return false;
    if (node->body->is_machine)
        return refuse(step, "its body is a state machine");
    find_units(step, plan);
    if (plan->units.count < 2)
        return refuse(step, "its body is not several statements");
    if (node->kind == NODE_LOOP && plan->units.count > UNIT_LIMIT)
        return refuse(step, "its body has more than %d statements", UNIT_LIMIT);
    if (!require_steady(step, band_from(step->scratch, node), node->ranges.count))
        return false;
    make_probes(step, plan);
    find_privates(step, plan);
    const Setting *after = &step->settings[AFTER];
    return after->is_set ? cut_after(step, plan, after->text) : cut_everywhere(step, plan);
}

static const char *part_label(const Step *step, const Node *node, int position)
{
    return arena_format(step->scratch, "%s.part%d", node->label, position + 1);
}

/* Moves each unit into its piece. A tasklet is split only where its assignments part ways. */
static void distribute(Step *step, const Plan *plan, Node *const *pieces)
{
    AssignmentList assignments = {0};
    for (int k = 0, part = 0; k < plan->units.count; k++) {
        Unit unit = plan->units.items[k];
        for (; k + 1 < plan->units.count && plan->units.items[k + 1].first &&
               plan->pieces[k + 1] == plan->pieces[k];
             k++)
            unit.count += plan->units.items[k + 1].count;
        Node *statement = unit.statement;
        if (unit.first) {
            statement = tasklet_part(step->graph, part_label(step, statement, ++part), assignments,
                                     unit.first, unit.count);
        } else {
            part = 0;
            assignments = statement->assignments;
            statement->assignments.count = unit.count;
        }
        region_append(step->graph, pieces[plan->pieces[k]]->body, statement);
    }
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Graph *graph = step->graph;
    Node *node = plan->node;
    Node **pieces = arena_array(step->scratch, Node *, plan->piece_count);
    for (int k = 0; k < plan->piece_count; k++) {
        pieces[k] = node_create(graph, node->kind, part_label(step, node, k), node->location);
        pieces[k]->is_disjoint = node->is_disjoint;
        pieces[k]->schedule = node->schedule;
    }
    for_each (private, plan->privates) {
        int home = private->users.count ? plan->pieces[private->users.items[0]] : 0;
        bool crosses = false;
        for_each (user, private->users)
            crosses |= plan->pieces[*user] != home;
        if (crosses)
            expansion_apply(step, private->expansion);
        else
            transient_move(graph, private->transient, pieces[home]->body);
    }
    distribute(step, plan, pieces);
    for (int k = 0; k < plan->piece_count; k++) {
        Rewriter rewriter = {.arena = graph->arena, .scratch = step->scratch};
        for_each (original, node->ranges) {
            Range range = *original;
            range.iterator = variable_copy(graph->arena, original->iterator);
            rewriter_rename(&rewriter, original->iterator, range.iterator);
            vector_push(graph->arena, &pieces[k]->ranges, range);
        }
        rewrite_node(&rewriter, pieces[k]);
        node_insert_before(graph, node, pieces[k]);
    }
    node_delete(graph, node);
    node_set_label(graph, pieces[0], node->label);
}

const Transform fission = {
    .name = "fission",
    .summary = "run the statements of a loop or map in separate loops or maps",
    .description =
        "Statements that depend on each other in a cycle stay together, and the rest are ordered by "
        "their dependences. The pieces of `x` are `x`, `x.part2`, `x.part3` and so on, in the order "
        "in which they run; a tasklet whose assignments part ways is named likewise. A private "
        "transient that passes between pieces becomes an array with a dimension for each range. It "
        "is refused if a dependence leads back across every cut.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel running(n: size, x: f64[n], y: f64[n + 1]) {\n"
                      "  scan: for i in 0:n {\n"
                      "    var root = sqrt(abs(x[i]))\n"
                      "    y[i + 1] = y[i] + root\n"
                      "  }\n"
                      "}\n",
    .example_script = "fission scan",
};
