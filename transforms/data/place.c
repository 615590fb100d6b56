/* place: choose a transient's memory, and where it is declared. */
#include "transforms/data/storage.h"
#include "transforms/uses.h"

enum { STORAGE, ALIGN, IN };

static const char *const storages[] = {
    [STORAGE_AUTOMATIC] = "auto", [STORAGE_STACK] = "stack", [STORAGE_HEAP] = "heap", NULL};

static const Parameter params[] = {
    [STORAGE] = {"storage", PARAMETER_CHOICE, "which memory holds it", .choices = storages},
    [ALIGN] = {"align", PARAMETER_INTEGER, "its alignment in bytes, a power of two", .least = 1,
               .most = 4096},
    [IN] = {"in", PARAMETER_NAME,
            "the node whose body declares it; the kernel's name for the outermost level",
            .fallback = NULL},
    {0},
};

/* NULL after a refusal. */
static Region *find_region(Step *step, const char *label)
{
    if (!graph_find(step->graph, label) && strcmp(label, step->graph->name) == 0)
        return step->graph->body;
    const Node *node = storage_find_node(step, label);
    if (!node)
        return NULL;
    if (!node->body)
        refuse(step, "%s has no body", node_describe(step->scratch, node));
    NodeList users = uses_of(step->uses, step->scratch, step->transient);
    bool is_in_otherwise =
        node->otherwise && users.count && region_contains(node->otherwise, users.items[0]);
    return is_in_otherwise ? node->otherwise : node->body;
}

static bool check(Step *step)
{
    const Setting *storage = &step->settings[STORAGE], *align = &step->settings[ALIGN],
                  *in = &step->settings[IN];
    if (!storage->is_set && !align->is_set && !in->is_set)
        return refuse(step, "it needs storage=, align= or in=");
    if (align->integer & (align->integer - 1))
        return refuse(step, "the alignment %d is not a power of two", (int)align->integer);
    if (!step->transient->rank && (storage->is_set || align->is_set))
        return refuse(step, "a scalar has no storage or alignment to choose");
    if (!in->is_set)
        return true;
    Region *region = step->plan = find_region(step, in->text);
    return region && require_declarable(step, region);
}

static void apply(Step *step)
{
    Variable *transient = step->transient;
    if (step->settings[STORAGE].is_set)
        transient->storage = (Storage)step->settings[STORAGE].integer;
    if (step->settings[ALIGN].is_set)
        transient->alignment = (int)step->settings[ALIGN].integer;
    if (step->plan && step->plan != transient->region)
        transient_move(step->graph, transient, step->plan);
}

const Transform placement = {
    .name = "place",
    .summary = "choose a transient's memory, its alignment, and where it is declared",
    .description =
        "An array that is too large for the stack, or has no known bound, goes to the heap even so. "
        "A declaration moves inward if no value enters that body from outside or from an earlier "
        "iteration, and outward through anything but a map or a node that its shape depends on.",
    .pattern = {{"array", KIND_TRANSIENT, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .keeps_uses = true,
    .example_kernel = "kernel mirror(n: size, A: f64[n, 8]) {\n"
                      "  rows: for i in 0:n {\n"
                      "    var row[j] = A[i, j]\n"
                      "    A[i, :] = row[::-1]\n"
                      "  }\n"
                      "}\n",
    .example_script = "place row in=mirror storage=stack align=64",
};
