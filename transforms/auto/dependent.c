/* Nests whose sums read their own results: factorizations, solves and dynamic programs. */
#include "transforms/auto/contractions.h"
#include "transforms/auto/passes.h"

enum { SMALLEST_TRIPS = 48, JAMMED_ROWS = 8, JAMMED_TERMS = 4, PIVOT_BATCH = 64 };

/* A statement that adds terms to the elements of a table, from what its nest has computed. */
typedef struct {
    const char *nest;
    Location location;
    int rank, bytes;   /* of the table, and of an element */
    bool reads_table;  /* a term comes from the very array that it goes to */
    bool crosses_rows; /* a term is read down a column while the results run along a row */
    bool has_two_ends; /* the terms lie between the row and the column, as for intervals */
    bool has_pivots;   /* the terms are the outermost range, and every element gets them all */
} Recurrence;

static bool is_moved(RangeList ranges, const Index *index)
{
    for_each (range, ranges)
        if (index_mentions(index, range->iterator))
            return true;
    return false;
}

/* The node around the write that brings the ranges of its element, and one more for its terms. */
static const Node *nest_around(Arena *arena, const Access *write, const Effects *body)
{
    for (const Node *nest = node_parent(write->node); nest; nest = node_parent(nest)) {
        RangeList ranges = cost_ranges_around(arena, write->node, nest);
        if (nest->ranges.count == 0 || ranges.count < 2)
            continue;
        if (ranges.count > 3)
            return NULL;
        const Node *outer = node_parent(nest);
        while (outer && outer->kind == NODE_BRANCH)
            outer = node_parent(outer);
        bool is_whole = ranges.count == 3 || !outer || outer->ranges.count != 1;
        if (!is_whole) {
            /* A loop that only repeats the nest, or picks its operands whole, stays outside. */
            is_whole = true;
            for_each (access, body->accesses)
                is_whole &= !moves_with(access, outer->ranges.items);
        }
        if (is_whole)
            return nest;
    }
    return NULL;
}

static bool describe(Arena *arena, const Access *write, const Effects *body, Recurrence *found)
{
    const Node *nest = nest_around(arena, write, body);
    if (!nest || nest->kind == NODE_LIBRARY)
        return false;
    RangeList ranges = cost_ranges_around(arena, write->node, nest);
    const Range *term = NULL, *column = NULL;
    for_each (range, ranges) {
        if (cost_trips(arena, range) < SMALLEST_TRIPS || (term && !moves_with(write, range)))
            return false;
        if (!moves_with(write, range))
            term = range;
        else if (cost_stride(write, range) == STRIDE_UNIT)
            column = range;
    }
    *found = (Recurrence){nest->label, nest->location, .rank = ranges.count - 1,
                          .bytes = type_size(write->array->type)};
    Effects whole = node_effects(arena, nest);
    bool feeds_back = false;
    for_each (read, body->accesses) {
        if (!term || access_writes(read) || !moves_with(read, term))
            continue;
        feeds_back |= effects_write(&whole, read->array) && !variable_is_inside(read->array, nest);
        found->reads_table |= read->array == write->array;
        found->crosses_rows |= column && cost_stride(read, column) == STRIDE_LONG;
    }
    found->has_two_ends = write->update == OP_MIN || write->update == OP_MAX ||
                          (term && is_moved(ranges, term->begin) && is_moved(ranges, term->end));
    found->has_pivots = ranges.count == 3 && term == ranges.items &&
                        !range_mentions(&ranges.items[1], term->iterator);
    /* Sums that the nest only adds to, and never reads, hold nothing up. */
    bool is_read = false;
    for_each (access, whole.accesses)
        is_read |= access->array == write->array && access->kind == ACCESS_READ;
    return feeds_back && is_read;
}

static bool find_recurrence(Planner *planner, const Node *innermost, Recurrence *found)
{
    Arena *arena = arena_create(planner->arena);
    Effects body = region_effects(arena, innermost->body);
    bool is_found = false;
    for_each (write, body.accesses)
        if (!is_found && access_writes(write) && write->array->rank && !write->is_exposed)
            is_found = describe(arena, write, &body, found);
    arena_destroy(arena);
    return is_found;
}

/* The labels of the outermost loops and maps that begin with `nest.part`. */
static StringList parts_of(Planner *planner, const char *nest, const char *part)
{
    const char *prefix = arena_format(planner->arena, "%s.%s", nest, part);
    StringList parts = {0}, labels = plan_labels(planner, KIND_ITERATION);
    const Node *last = NULL;
    for_each (label, labels) {
        const Node *node = plan_find(planner, *label);
        if (strncmp(*label, prefix, strlen(prefix)) == 0 && !(last && node_contains(last, node))) {
            vector_push(planner->arena, &parts, *label);
            last = node;
        }
    }
    return parts;
}

static StringList rows_in(Planner *planner, const char *label)
{
    StringList rows = {0};
    for_each_node (node, plan_find(planner, label)->body)
        if (node->kind == NODE_MAP && !region_has_iteration(node->body) &&
            !plan_is_settled(planner, node))
            vector_push(planner->arena, &rows, node->label);
    return rows;
}

/* Several terms at a time share the loads and stores of a row. */
static void jam_terms(Planner *planner, const char *label)
{
    StringList rows = rows_in(planner, label);
    for_each (row, rows) {
        const Node *map = plan_find(planner, *row), *terms = node_parent(map);
        const Node *body = region_only_statement(map->body);
        if (terms->kind == NODE_LOOP && terms->ranges.count && body && body->kind == NODE_TASKLET &&
            region_only_statement(terms->body) &&
            !range_mentions(map->ranges.items, terms->ranges.items[0].iterator))
            plan_step(planner, "jam %s factor=%d", terms->label, JAMMED_TERMS);
    }
}

/* Gives the innermost maps that are not settled the target's whole width. */
static void widen_rows(Planner *planner, const char *label)
{
    StringList rows = rows_in(planner, label);
    for_each (row, rows) {
        const Node *map = plan_find(planner, *row);
        Effects effects = region_effects(planner->arena, map->body);
        int bytes = 0;
        bool has_jumps = false;
        for_each (access, effects.accesses) {
            has_jumps |= cost_stride(access, map->ranges.items) > STRIDE_UNIT;
            if (access_writes(access))
                bytes = type_size(access->array->type);
        }
        if (has_jumps || !bytes)
            continue;
        plan_step(planner, "vectorize %s width=%d", *row, planner->target->vector_bytes / bytes);
    }
}

/* ---- Tiles */

/* Where sums may be reordered, the terms of each row of a solve go through vector lanes. */
static void widen_terms(Planner *planner, const Node *product)
{
    const Node *terms = product ? region_only_statement(product->body) : NULL;
    if (!planner->graph->may_reassociate || !terms || terms->ranges.count != 1)
        return;
    Effects effects = node_effects(planner->arena, terms);
    for_each (access, effects.accesses)
        if (cost_stride(access, terms->ranges.items) > STRIDE_UNIT)
            return;
    /* The sum is an element of the array that the terms read, which no lane could keep apart. */
    const char *label = terms->label;
    plan_step(planner, "scalarize %s", label);
    if (plan_find(planner, label)->kind == NODE_MAP || plan_step(planner, "parallelize %s", label))
        plan_step(planner, "vectorize %s width=%d", label,
                  planner->target->vector_bytes /
                      survey_narrowest_element(planner->arena, plan_find(planner, label)));
}

static void finish_products(Planner *planner, const Recurrence *recurrence, const char *part)
{
    StringList products = parts_of(planner, recurrence->nest, part);
    for_each (label, products) {
        if (recurrence->rank == 2 && plan_contraction(planner, *label))
            continue;
        const Node *product = plan_find(planner, *label);
        if (recurrence->rank == 1)
            widen_terms(planner, product);
        if (recurrence->rank == 1 || recurrence->crosses_rows)
            plan_step(planner, "jam %s factor=%d", *label, JAMMED_ROWS);
        else if (product && region_only_statement(product->body))
            plan_step(planner, "interchange %s", region_only_statement(product->body)->label);
    }
}

static void settle_tiles(Planner *planner, const Recurrence *recurrence)
{
    StringList loops = parts_of(planner, recurrence->nest, "tiles");
    for_each (label, loops) {
        const Node *tiles = plan_find(planner, *label);
        const Node *inner = tiles->kind == NODE_MAP ? tiles : region_only_statement(tiles->body);
        if (recurrence->rank == 2 && inner && inner->kind == NODE_MAP)
            plan_step(planner, "threads %s mode=auto collapse=1 schedule=dynamic chunk=1",
                      inner->label);
        jam_terms(planner, *label);
        widen_rows(planner, *label);
        plan_settle(planner, *label);
    }
}

/* A small tile is as wide as a register tile or two. What its own columns add to it runs one
   element at a time if it crosses rows, so then both tiles are smaller. Many threads need many
   tiles in a front. */
static const char *tile_settings(const Planner *planner, const Recurrence *recurrence)
{
    if (recurrence->rank == 1)
        return "sizes=256 inner=32 products=2";
    if (recurrence->has_two_ends)
        return "sizes=96";
    int size = planner->target->threads > 4 || recurrence->crosses_rows ? 96 : 192;
    bool is_narrow =
        recurrence->crosses_rows && planner->target->vector_bytes / recurrence->bytes <= 8;
    return arena_format(planner->arena, "sizes=%d inner=%d,%d products=2", size,
                        recurrence->crosses_rows ? size : 48, is_narrow ? 24 : 48);
}

/* Each row of such a tile sweeps whole columns of other arrays. Copies bring those from a page for
   each term onto a few. */
static void copy_columns(Planner *planner, const char *label)
{
    Effects effects = node_effects(planner->arena, plan_find(planner, label));
    VariableList swept = {0};
    for_each (access, effects.accesses) {
        RangeList ranges =
            cost_ranges_around(planner->arena, access->node, plan_find(planner, label));
        if (ranges.count == 3 && cost_stride(access, &ranges.items[1]) == STRIDE_LONG &&
            !variable_list_has(swept, access->array))
            vector_push(planner->arena, &swept, access->array);
    }
    for_each (array, swept)
        plan_step(planner, "%s %s array=%s",
                  effects_write(&effects, *array) ? "accumulate" : "pack", label,
                  plan_transient_name(planner, *array));
}

/* A table that is narrower than two tiles runs as it is, since the copies would outgrow it. */
static bool tile_with_copies(Planner *planner, const char *nest)
{
    enum { SIDE = 48 };
    Checkpoint before = plan_checkpoint(planner);
    plan_step(planner, "keep_plain %s below=%d", nest, 2 * SIDE);
    if (!plan_step(planner, "block %s sizes=%d products=0 order=rstc diagonal=true", nest, SIDE)) {
        plan_restore(planner, before);
        return false;
    }
    StringList sweeps = parts_of(planner, nest, "rest");
    for_each (label, sweeps)
        copy_columns(planner, *label);
    return true;
}

/* Tiles with no product, in the best order that is legal. */
static bool tile_only(Planner *planner, const Recurrence *recurrence)
{
    const char *nest = recurrence->nest;
    return plan_step(planner, "block %s sizes=64,128 products=0", nest) ||
           (!recurrence->reads_table && tile_with_copies(planner, nest)) ||
           plan_step(planner, "block %s sizes=32 products=0 order=rcst", nest);
}

static bool block_nest(Planner *planner, const Recurrence *recurrence)
{
    const char *nest = recurrence->nest, *settings = tile_settings(planner, recurrence);
    if (plan_step(planner, "block %s %s", nest, settings)) {
        finish_products(planner, recurrence, "product");
        finish_products(planner, recurrence, "inner.product");
        plan_remark(planner, recurrence->location,
                    "'%s' is computed in tiles (%s); terms from earlier tiles are a product", nest,
                    settings);
        settle_tiles(planner, recurrence);
        return true;
    }
    const char *obstacle = planner->refusal;
    if (recurrence->rank != 2 || !tile_only(planner, recurrence)) {
        planner->refusal = obstacle;
        return false;
    }
    plan_remark(planner, recurrence->location,
                "'%s' is computed in tiles alone, since 'block %s' is refused: %s", nest, settings,
                obstacle);
    settle_tiles(planner, recurrence);
    return true;
}

/* A transient that passes between the loops of the nest, such as the factor of a row; or NULL. */
static const Variable *passing_transient(Planner *planner, const char *label)
{
    NodeList nodes = node_subtree(planner->arena, plan_find(planner, label));
    for_each (node, nodes)
        if ((*node)->ranges.count && (*node)->body->transients.count &&
            region_has_iteration((*node)->body))
            return (*node)->body->transients.items[0];
    return NULL;
}

/* One scalar may become an array, which is then no larger than the table. */
static void plan_tiles(Planner *planner, const Recurrence *recurrence)
{
    const Variable *scalar = passing_transient(planner, recurrence->nest);
    if (scalar && scalar->rank < recurrence->rank) {
        Checkpoint before = plan_checkpoint(planner);
        for (int rank = scalar->rank; scalar && scalar->rank == rank && rank < recurrence->rank;
             rank++) {
            plan_step(planner, "expand_scalar %s", plan_transient_name(planner, scalar));
            scalar = passing_transient(planner, recurrence->nest);
        }
        if (block_nest(planner, recurrence))
            return;
        plan_restore(planner, before);
    } else if (block_nest(planner, recurrence)) {
        return;
    }
    plan_remark(planner, recurrence->location, "'%s' is not blocked: %s", recurrence->nest,
                planner->refusal);
}

/* ---- Pivots */

/* The pivot's own column is the one that the others read, so each side of it is a map. */
static void part_at_pivot(Planner *planner, const char *label, const char *pivot)
{
    const char *rest = arena_format(planner->arena, "%s.rest", label);
    if (plan_step(planner, "parallelize %s", label) ||
        !plan_step(planner, "split %s at=%s", label, pivot))
        return;
    plan_step(planner, "parallelize %s", label);
    if (plan_step(planner, "split %s at=%s+1", rest, pivot))
        plan_step(planner, "parallelize %s.rest", rest);
}

static bool plan_pivots(Planner *planner, const Recurrence *recurrence)
{
    const char *nest = recurrence->nest;
    const char *pivot = plan_find(planner, nest)->ranges.items[0].iterator->name;
    if (!plan_step(planner, "batch_pivots %s size=%d", nest, PIVOT_BATCH))
        return false;
    const char *batch = node_parent(plan_find(planner, nest))->label;
    finish_products(planner, recurrence, "product");
    StringList columns = {0};
    for_each_node (node, plan_find(planner, batch)->body)
        if (node->kind == NODE_LOOP && node->ranges.count && !region_has_iteration(node->body) &&
            !plan_is_settled(planner, node))
            vector_push(planner->arena, &columns, node->label);
    for_each (label, columns)
        part_at_pivot(planner, *label, pivot);
    jam_terms(planner, batch);
    widen_rows(planner, batch);
    plan_settle(planner, batch);
    plan_remark(planner, recurrence->location,
                "'%s' takes each row through %d pivots at a time, with the rows in parallel", nest,
                PIVOT_BATCH);
    return true;
}

static bool is_listed(StringList labels, const char *label)
{
    for_each (known, labels)
        if (strcmp(*known, label) == 0)
            return true;
    return false;
}

/* Tables go before vectors, whose sums may be a small part of the same nest. */
void plan_dependent(Planner *planner)
{
    StringList labels = plan_labels(planner, KIND_ITERATION);
    StringList tried = {0};
    for (int rank = 2; rank >= 1; rank--)
        for_each (label, labels) {
            const Node *node = plan_find(planner, *label);
            Recurrence recurrence;
            if (!node || region_has_iteration(node->body) || plan_is_settled(planner, node) ||
                !find_recurrence(planner, node, &recurrence) || recurrence.rank != rank)
                continue;
            if (is_listed(tried, recurrence.nest))
                continue;
            vector_push(planner->arena, &tried, recurrence.nest);
            if (!recurrence.has_pivots || !plan_pivots(planner, &recurrence))
                plan_tiles(planner, &recurrence);
        }
}
