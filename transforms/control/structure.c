/* structure: lift a state machine into loops and branches. */
#include "graph/counting.h"
#include "graph/lift.h"
#include "transforms/control/pieces.h"

typedef VECTOR(Region *) RegionList;

static const char *lift_and_count(Graph *graph, Arena *scratch, Region *machine)
{
    NodeList loops = {0};
    const char *fault = lift_machine(graph, scratch, machine, &loops);
    /* Outer loops first, so that an inner one may start from an outer one's iterator. */
    for (int k = loops.count - 1; k >= 0; k--) {
        Counter counter;
        if (!counter_find(graph, scratch, loops.items[k], &counter))
            counter_make_range(graph, scratch, loops.items[k], &counter);
    }
    return fault;
}

/* Lifts a copy, since only that tells how deep the result is. */
static bool require_liftable(Step *step, const Region *machine)
{
    Graph *trial = graph_create(step->scratch, step->graph->name);
    region_clone(trial, &(Rewriter){.arena = step->scratch}, machine, trial->body, NULL);
    const char *fault = lift_and_count(trial, step->scratch, trial->body);
    if (fault)
        return refuse(step, "%s", fault);
    int levels = 0;
    for (const Node *outer = machine->owner; outer; outer = node_parent(outer))
        levels++;
    Step on_trial = *step;
    on_trial.graph = trial;
    return require_room(&on_trial, NULL, 0, levels) || refuse(step, "%s", on_trial.refusal);
}

static bool check(Step *step)
{
    const Node *owner = step->nodes[0];
    Region *regions[] = {owner ? owner->body : step->graph->body, owner ? owner->otherwise : NULL};
    RegionList *machines = step->plan = arena_new(step->scratch, RegionList);
    for (int k = 0; k < COUNT_OF(regions); k++) {
        if (!regions[k] || !regions[k]->is_machine)
            continue;
        if (!require_liftable(step, regions[k]))
            return false;
        vector_push(step->scratch, machines, regions[k]);
    }
    return machines->count ||
           refuse(step, "%s is not a state machine", owner ? "its body" : "the graph's own body");
}

static void apply(Step *step)
{
    const RegionList *machines = step->plan;
    for_each (machine, *machines)
        lift_and_count(step->graph, step->scratch, *machine);
}

const Transform structuring = {
    .name = "structure",
    .summary = "lift a state machine into loops and branches",
    .description =
        "The target is the node whose body is the machine; with none, it is the graph's own body, "
        "which `all` takes too. A cycle that starts at the block `b` becomes the loop `b.loop`, "
        "counted where `count` would apply. The conditions after `b` become branches `b.if`, and "
        "the assignments on its transitions tasklets `b.set`. A jump that no loop or branch "
        "expresses becomes a break out of the scope `b.before`. No block is copied, so a cycle with "
        "two entries is refused.",
    .pattern = {{"owner", KIND_ITERATION | KIND(NODE_BRANCH) | KIND(NODE_SCOPE), LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .takes_graph = true,
    .example_kernel = "<weir version=\"1\">\n"
                      "  <graph name=\"clear\" machine=\"true\">\n"
                      "    <size name=\"n\"/>\n"
                      "    <array name=\"x\" type=\"f64\" shape=\"n\"/>\n"
                      "    <transient name=\"i\" type=\"i64\"/>\n"
                      "    <state label=\"start\"/>\n"
                      "    <state label=\"guard\"/>\n"
                      "    <state label=\"work\"><tasklet><do>x[i] = 0.0</do></tasklet></state>\n"
                      "    <transition from=\"start\" to=\"guard\"><do>i = 0</do></transition>\n"
                      "    <transition from=\"guard\" to=\"work\" if=\"i &lt; n\"/>\n"
                      "    <transition from=\"work\" to=\"guard\"><do>i += 1</do></transition>\n"
                      "  </graph>\n"
                      "</weir>\n",
    .example_script = "structure",
};
