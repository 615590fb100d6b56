/* Finds the products of a graph, and chooses their tiles from the target. */
#include "transforms/auto/contractions.h"

#include "transforms/auto/passes.h"
#include "transforms/product/product.h"

#include <inttypes.h>

enum {
    LEAST_EXTENT = 4,     /* of each axis; a thinner product is bound by memory */
    LEAST_UPDATES = 2048, /* in one matrix; fewer do not pay for the packing */
    ROW_LIMIT = 8,
    DEPTH = 256,
    PART_LIMIT = 8, /* each part packs the same block again */
};

typedef struct {
    int rows, columns, width, parts;
    int64_t depth, block, least;
} Tiles;

/* The extent of an axis, or 0 if it depends on sizes. */
static int64_t known_extent(Arena *arena, const Product *product, const Axis *axis)
{
    Stretch bounds = product_bounds(arena, product, axis->symbol);
    int64_t extent = 0;
    if (!bounds.begin || !bounds.end || !index_is_constant(stretch_length(arena, bounds), &extent))
        return 0;
    return extent > 0 ? extent : 1;
}

static bool is_in_map(const Node *node)
{
    while ((node = node_parent(node)))
        if (node->kind == NODE_MAP)
            return true;
    return false;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* The tile shares the registers with a row of each right operand, an element of each left one, and
   the results that are not yet added. */
static void choose_tile(const Target *target, const Product *product, Tiles *tiles)
{
    int size = type_size(product->update.target->type);
    tiles->width = (int)clamp(target->vector_bytes / size, 2, 16);
    tiles->columns = target->vector_registers >= 32 ? 3 : 2;
    int others = (tiles->columns + 1) * product->right.count + product->left.count;
    tiles->rows = (int)clamp((target->vector_registers - others) / tiles->columns, 2, ROW_LIMIT);
}

/* A packed block takes half of the level 2 cache. */
static void choose_blocks(const Target *target, const Product *product, int64_t depth, Tiles *tiles)
{
    int64_t bytes = 0;
    for_each (operand, product->right)
        bytes += (int64_t)type_size(operand->value->type) * tiles->columns * tiles->width;
    tiles->depth = DEPTH / (product->left.count > 1 ? 2 : 1);
    if (depth > 0 && depth < tiles->depth)
        tiles->depth = depth;
    tiles->block = clamp(target->cache_bytes[1] / 2 / (bytes * tiles->depth), 2, 32);
}

bool plan_contraction(Planner *planner, const char *label)
{
    Node *nest = plan_find(planner, label);
    Step step = {.graph = planner->graph, .scratch = planner->arena, .nodes = {nest}};
    Product product;
    if (!nest || !product_describe(&step, &product, false)) {
        planner->refusal = nest ? step.refusal : "there is no such nest";
        return false;
    }
    const Axis *axes[] = {&product.rows, &product.columns, &product.depth};
    int64_t extents[COUNT_OF(axes)];
    double updates = 1;
    bool is_thin = false;
    for (int k = 0; k < COUNT_OF(axes); k++) {
        extents[k] = known_extent(planner->arena, &product, axes[k]);
        updates *= (double)extents[k];
        is_thin |= extents[k] > 0 && extents[k] < LEAST_EXTENT;
    }
    if (is_thin || (updates > 0 && updates < LEAST_UPDATES)) {
        planner->refusal = "it is too small or too thin for register tiles";
        return false;
    }
    Tiles tiles = {.least = updates > 0 ? 0 : LEAST_UPDATES};
    tiles.parts = is_in_map(nest) ? 1 : (int)clamp(planner->target->threads, 1, PART_LIMIT);
    choose_tile(planner->target, &product, &tiles);
    choose_blocks(planner->target, &product, extents[2], &tiles);
    Location location = nest->location;
    if (!plan_step(planner,
                   "microkernel %s rows=%d columns=%d width=%d depth=%" PRId64 " block=%" PRId64
                   " parts=%d least=%" PRId64,
                   label, tiles.rows, tiles.columns, tiles.width, tiles.depth, tiles.block,
                   tiles.parts, tiles.least))
        return false;
    plan_settle(planner, label);
    plan_remark(planner, location, "a product: register tiles of %d x %d, from packed operands",
                tiles.rows, tiles.columns * tiles.width);
    return true;
}

void plan_contractions(Planner *planner)
{
    StringList labels = plan_labels(planner, KIND_ITERATION | KIND(NODE_LIBRARY));
    for_each (label, labels) {
        const Node *nest = plan_find(planner, *label);
        if (nest && !plan_is_settled(planner, nest))
            plan_contraction(planner, *label);
    }
}
