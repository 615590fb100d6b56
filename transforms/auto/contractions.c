/* Finds the products of a graph, and chooses their tiles from the target. */
#include "transforms/auto/contractions.h"

#include "transforms/auto/passes.h"
#include "transforms/product/ends.h"
#include "transforms/uses.h"

#include <inttypes.h>

enum {
    LEAST_EXTENT = 4,     /* of each axis; a thinner product is bound by memory */
    LEAST_UPDATES = 2048, /* in one matrix; fewer do not pay for the packing */
    ROW_LIMIT = 8,
    DEPTH = 256,
    USEFUL_BLOCK_BYTES = 512 << 10,
    STRIP_ROWS = 128,
    TRIAL_LIMIT = 32, /* of strips; each copies the graph */
    PART_LIMIT = 8,   /* each part packs the same block again */
};

typedef struct {
    int rows, columns, width, parts, prologue, epilogue;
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

/* The tile shares the registers with a row of each right operand, an element of each left one, and
   the results that are not yet added. */
static void choose_tile(const Planner *planner, const Product *product, Tiles *tiles)
{
    const Target *target = planner->target;
    int size = type_size(product->update.target->type);
    tiles->width = (int)clamp(target->vector_bytes / size, 2, 16);
    tiles->columns = target->vector_registers >= 32 ? 3 : 2;
    int others = (tiles->columns + 1) * product->right.count + product->left.count;
    if (product_adds_in_turn(planner->graph, product, product->combination))
        others = tiles->columns + 2;
    tiles->rows = (int)clamp((target->vector_registers - others) / tiles->columns, 2, ROW_LIMIT);
}

/* A packed block takes half of the level 2 cache. The left operand is read again for each block,
   so a block of a useful width may take all of it. */
static void choose_blocks(const Target *target, const Product *product, int64_t depth, Tiles *tiles)
{
    int64_t bytes = 0;
    for_each (operand, product->right)
        bytes += (int64_t)type_size(operand->value->type) * tiles->columns * tiles->width;
    tiles->depth = DEPTH / (product->left.count > 1 ? 2 : 1);
    if (depth > 0 && depth < tiles->depth)
        tiles->depth = depth;
    int64_t cache = target->cache_bytes[1], room = cache / 2;
    if (room < USEFUL_BLOCK_BYTES && USEFUL_BLOCK_BYTES <= cache)
        room = USEFUL_BLOCK_BYTES;
    tiles->block = clamp(room / (bytes * tiles->depth), 2, 32);
}

static bool describe(Planner *planner, Node *nest, Product *product)
{
    Step step = {.graph = planner->graph, .scratch = planner->arena, .nodes = {nest}};
    planner->refusal = "there is no such nest";
    if (!nest || nest->ranges.count == 0)
        return false;
    bool is_product = product_describe(&step, product, false);
    planner->refusal = step.refusal;
    return is_product;
}

bool is_contraction(Planner *planner, Node *nest)
{
    return describe(planner, nest, &(Product){0});
}

static bool is_call_free_of(const Expr *expr, void *iterator)
{
    bool is_call = expr->kind == EXPR_CALL || (expr->kind == EXPR_OPERATION && expr->op >= OP_SQRT);
    return is_call && !expr_mentions(expr, iterator);
}

/* A call that does not change along a row is better computed once, in a nest of its own. */
static bool suits_tiles(Planner *planner, const Visit *visit)
{
    Variable *column =
        visit->body->owner->ranges.items[visit->body->owner->ranges.count - 1].iterator;
    for_each_node (node, visit->body)
        for_each (assignment, node->assignments)
            if (expr_find(assignment->value, is_call_free_of, column))
                return false;
    return !plan_is_settled(planner, visit->nest);
}

/* As many nests before the product, and then after it, as may run in its tiles. */
static void choose_ends(Planner *planner, Node *nest, const Product *product, Tiles *tiles)
{
    Arena *arena = arena_create(planner->arena);
    Step step = {.graph = planner->graph,
                 .analysis = analysis_create(arena),
                 .scratch = arena,
                 .uses = uses_create(arena, planner->graph),
                 .nodes = {nest}};
    analysis_want_witnesses(step.analysis, false);
    Ends ends;
    while (tiles->prologue < END_LIMIT &&
           ends_find(&step, product, tiles->prologue + 1, 0, &ends) &&
           suits_tiles(planner, ends.prologue.items))
        tiles->prologue++;
    while (tiles->epilogue < END_LIMIT &&
           ends_find(&step, product, tiles->prologue, tiles->epilogue + 1, &ends) &&
           suits_tiles(planner, &ends.epilogue.items[tiles->epilogue]))
        tiles->epilogue++;
    arena_destroy(arena);
}

static bool plan_product(Planner *planner, const char *label, bool takes_ends)
{
    Node *nest = plan_find(planner, label);
    Product product;
    if (!describe(planner, nest, &product))
        return false;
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
    tiles.parts =
        survey_is_inside(nest, NODE_MAP) ? 1 : (int)clamp(planner->target->threads, 1, PART_LIMIT);
    choose_tile(planner, &product, &tiles);
    choose_blocks(planner->target, &product, extents[2], &tiles);
    if (takes_ends)
        choose_ends(planner, nest, &product, &tiles);
    Location location = nest->location;
    if (!plan_step(planner,
                   "microkernel %s rows=%d columns=%d width=%d depth=%" PRId64 " block=%" PRId64
                   " parts=%d least=%" PRId64 " prologue=%d epilogue=%d",
                   label, tiles.rows, tiles.columns, tiles.width, tiles.depth, tiles.block,
                   tiles.parts, tiles.least, tiles.prologue, tiles.epilogue))
        return false;
    plan_settle(planner, label);
    plan_remark(planner, location, "a product: register tiles of %d x %d, from packed operands",
                tiles.rows, tiles.columns * tiles.width);
    if (tiles.prologue > 0)
        plan_remark(planner, location, "each tile takes its first values in the same pass");
    if (tiles.epilogue > 0)
        plan_remark(planner, location, "what follows the sum is done to each tile as it ends");
    return true;
}

bool plan_contraction(Planner *planner, const char *label)
{
    return plan_product(planner, label, false);
}

/* ---- Products that pass through the private arrays of a map */

/* Whether the statement sums, along a range, over a matrix that all rows of the map share. */
static bool is_shared_matrix_vector(Arena *arena, const Node *map, Node *statement)
{
    Band band = band_from(arena, statement);
    const Node *body =
        band.count > 1 ? region_only_statement(band.items[band.count - 1].node->body) : NULL;
    if (!body || body->assignments.count == 0)
        return false;
    const Assignment *update = &body->assignments.items[body->assignments.count - 1];
    const Variable *row = map->ranges.items[map->ranges.count - 1].iterator;
    Effects effects = node_own_effects(arena, body);
    for_each (read, effects.accesses) {
        if (!update->update || read->kind != ACCESS_READ || variable_is_inside(read->array, map))
            continue;
        const Expr *element = expr_element(arena, read->array, read->subscripts);
        bool is_moved[2] = {false, false};
        for_each (dimension, band)
            is_moved[expr_mentions(update->target, dimension->range->iterator)] |=
                expr_mentions(element, dimension->range->iterator);
        if (is_moved[0] && is_moved[1] && !expr_mentions(element, row))
            return true;
    }
    return false;
}

/* The labels of the statements after which a cut sets those sums apart, last first. */
static StringList find_cuts(Planner *planner, const Node *map)
{
    StringList cuts = {0};
    if (map->ranges.count == 0 || map->body->is_machine || map->body->transients.count == 0)
        return cuts;
    bool follows = false;
    for (Node *cut = region_last_statement(map->body); cut; cut = statement_previous(cut)) {
        bool is_wanted = is_shared_matrix_vector(planner->arena, map, cut);
        if (is_wanted && is_contraction(planner, cut))
            return (StringList){0};
        if ((is_wanted || follows) && cut->label && statement_next(cut))
            vector_push(planner->arena, &cuts, cut->label);
        follows = is_wanted;
    }
    return cuts;
}

bool has_strip_product(Planner *planner, const Node *map)
{
    return find_cuts(planner, map).count > 0;
}

/* The old map runs where its private rows are long. Merging the passes that the normal form parted
   turns an expanded accumulator back into a scalar. */
static void rejoin_passes(Planner *planner, const char *label)
{
    const Node *pass = region_first_statement(plan_find(planner, label)->body);
    for (const Node *next; pass && (next = statement_next(pass));) {
        const char *consumer = next->label;
        bool is_merged = pass->ranges.count && next->ranges.count &&
                         plan_step(planner, "fuse %s %s guard=false", pass->label, consumer);
        pass = is_merged ? plan_find(planner, consumer) : next;
    }
}

/* Returns whether it tried. */
static bool plan_strips(Planner *planner, const char *label)
{
    const Node *map = plan_find(planner, label);
    StringList cuts = find_cuts(planner, map);
    if (cuts.count == 0)
        return false;
    Location location = map->location;
    Checkpoint before = plan_checkpoint(planner);
    bool has_product = false;
    const char *old = NULL;
    if (plan_step(planner, "strips %s size=%d", label, STRIP_ROWS)) {
        const Node *fits = node_parent(node_parent(plan_find(planner, label)));
        old = region_first_statement(fits->otherwise)->label;
        for_each (cut, cuts)
            plan_step(planner, "fission %s after=%s", label, *cut);
        StringList pieces = {0};
        for_each_statement (piece, node_region(plan_find(planner, label)))
            vector_push(planner->arena, &pieces, piece->label);
        for_each (piece, pieces)
            has_product |= *piece && plan_product(planner, *piece, true);
    }
    if (!has_product) {
        plan_restore(planner, before);
        return true;
    }
    rejoin_passes(planner, old);
    plan_remark(planner, location, "%d rows at a time, so that they share their matrices",
                STRIP_ROWS);
    return true;
}

void plan_contractions(Planner *planner)
{
    StringList labels = plan_labels(planner, KIND_ITERATION | KIND(NODE_LIBRARY));
    int trials = 0;
    for_each (label, labels) {
        const Node *nest = plan_find(planner, *label);
        if (!nest || plan_is_settled(planner, nest) || plan_product(planner, *label, true))
            continue;
        if (nest->kind == NODE_MAP && trials < TRIAL_LIMIT)
            trials += plan_strips(planner, *label);
    }
}
