/* microkernel: compute a product in register tiles, from packed operands. */
#include "transforms/product/microkernel.h"

enum { ROWS, COLUMNS, WIDTH, DEPTH, BLOCK, PARTS, LEAST, PROLOGUE, EPILOGUE };

static const Parameter params[] = {
    [ROWS] = {"rows", PARAMETER_INTEGER, "of a register tile", "6", .least = 1, .most = 16,
              .tuning = TUNING_COUNT},
    [COLUMNS] = {"columns", PARAMETER_INTEGER, "of a register tile, in vectors", "2", .least = 1,
                 .most = 4, .tuning = TUNING_TRADE},
    [WIDTH] = {"width", PARAMETER_INTEGER, "lanes of a vector: 2, 4, 8 or 16", "4", .least = 2,
               .most = 16},
    [DEPTH] = {"depth", PARAMETER_INTEGER, "updates of a tile between its load and its store",
               "256", .least = 1, .most = 4096, .tuning = TUNING_SIZE},
    [BLOCK] = {"block", PARAMETER_INTEGER, "tiles side by side in a packed block", "16", .least = 1,
               .most = 256, .tuning = TUNING_SIZE},
    [PARTS] = {"parts", PARAMETER_INTEGER, "tasks that share the rows, if the blocks are few", "1",
               .least = 1, .most = 1024, .tuning = TUNING_POWER},
    [LEAST] = {"least", PARAMETER_INTEGER, "with fewer updates in a matrix, the plain nest runs",
               "0", .least = 0, .most = 1 << 30},
    [PROLOGUE] = {"prologue", PARAMETER_INTEGER, "nests before it that move into the tiles", "0",
                  .least = 0, .most = END_LIMIT},
    [EPILOGUE] = {"epilogue", PARAMETER_INTEGER, "nests after it that do so", "0", .least = 0,
                  .most = END_LIMIT},
    {0},
};

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    const Setting *settings = step->settings;
    plan->width = (int)settings[WIDTH].integer;
    if (plan->width & (plan->width - 1))
        return refuse(step, "the width must be a power of two, not %d", plan->width);
    if (!product_find(step, &plan->product) ||
        !ends_find(step, &plan->product, (int)settings[PROLOGUE].integer,
                   (int)settings[EPILOGUE].integer, &plan->ends))
        return false;
    plan->arena = step->graph->arena;
    plan->row = plan->product.rows.symbol;
    plan->column = plan->product.columns.symbol;
    plan->step = plan->product.depth.symbol;
    plan->rows = (int)settings[ROWS].integer;
    plan->columns = (int)settings[COLUMNS].integer * plan->width;
    plan->depth = settings[DEPTH].integer;
    plan->block = settings[BLOCK].integer;
    plan->parts = plan->product.is_in_place ? 1 : settings[PARTS].integer;
    plan->least = settings[LEAST].integer;
    plan->packed = (Rewriter){.arena = plan->arena, .scratch = step->scratch};
    return true;
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Graph *graph = step->graph;
    Node *nest = step->nodes[0];
    const char *label = nest->label;
    Node *whole = node_create(graph, NODE_SCOPE, NULL, nest->location);
    node_wrap(graph, nest, whole);
    node_set_label(graph, nest, derived_label(step, nest, "plain"));
    node_set_label(graph, whole, label);

    Rewriter point = {.arena = plan->arena, .scratch = step->scratch};
    Cursor cursor = {graph, plan->arena, whole->body, label, nest->location, &point};
    node_detach(graph, nest);
    microkernel_build(cursor, plan, nest);
}

const Transform microkernel = {
    .name = "microkernel",
    .summary = "compute a product in register tiles, from packed copies of its operands",
    .description =
        "The target is a library node, or a perfect nest around one update whose value combines "
        "operands that are free of the columns with operands that are free of the rows. The "
        "operators, the subscripts and the order of the ranges do not matter, and bounds may be "
        "triangular. Further ranges join the rows, the columns or the depth, or form a batch. Each "
        "element takes its updates in the old order, so the bits stay; after `reassociate`, factors "
        "are regrouped too. `x` becomes a scope around the map `x.tasks`, and the old nest stays as "
        "`x.plain` if `least` is set. It is refused if the nest reads an element that it has "
        "updated, or if a map around it updates the same elements. A prologue, such as `C *= beta`, "
        "runs on each tile before its first update, and an epilogue after its last. Those nests "
        "must run over just the elements of the result, change no operand, and pass no value from "
        "one element to another; and all sums must have the same range.",
    .pattern = {{"product", KIND_ITERATION | KIND(NODE_LIBRARY), LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel paths(n: size, A: f64[n, n], B: f64[n, n], C: f64[n, n]) {\n"
                      "  C[i, j] = A[i, j]\n"
                      "  hop: for i in 0:n, j in 0:n, k in 0:n {\n"
                      "    C[i, j] min= A[i, k] + B[k, j]\n"
                      "  }\n"
                      "}\n",
    .example_script = "microkernel hop prologue=1",
};
