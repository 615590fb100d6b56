/* The nest that `microkernel` writes.

   A task takes a block of columns, and some of the panels of rows. For each block of the depth it
   packs its right operands, which then stay in the level 2 cache. Each panel of rows meets them
   tile by tile, from a packed copy unless its rows can be streamed as they are. Tasks share
   nothing, so there is no barrier. */
#include "transforms/product/microkernel.h"

enum {
    TASKS_FOR_EACH_PART = 4, /* so many blocks are enough to keep a thread busy */
    PANELS_IN_A_PART = 4, /* with fewer, packing the block again costs more than a thread saves */
    ROWS_PACKED_AT_ONCE = 8, /* of a right operand, so that it is read in a few long streams */
};

/* ---- Helpers */

static const Index *since(const Plan *plan, const Variable *symbol, const Index *first)
{
    return index_subtract(plan->arena, index_symbol(plan->arena, (Variable *)symbol), first);
}

static const char *named(const Plan *plan, const Variable *symbol, const char *suffix)
{
    return arena_format(plan->arena, "%s_%s", symbol->name, suffix);
}

static const Index *count_of(const Plan *plan, Stretch stretch, int64_t size)
{
    return index_ceiling_divide(plan->arena, stretch_length(plan->arena, stretch),
                                index_constant(plan->arena, size));
}

static void unless_empty(Cursor *cursor, Stretch stretch)
{
    cursor_branch(cursor, expr_relation(cursor->arena, stretch.begin, OP_LESS, stretch.end));
}

static bool is_array(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_ELEMENT && expr->variable->rank > 0;
}

/* An element of a new array, which is named after the first that `source` reads. */
static const Expr *declare(Cursor cursor, const Expr *source, const char *suffix, int rank,
                           const int64_t *extents, const Index *const *subscripts)
{
    const Expr *element = expr_find(source, is_array, NULL);
    const char *name =
        arena_format(cursor.arena, "%s_%s", element ? element->variable->name : "operand", suffix);
    const Index *shape[3];
    for (int k = 0; k < rank; k++)
        shape[k] = index_constant(cursor.arena, extents[k]);
    Variable *array =
        transient_create(cursor.graph, cursor.region, name, source->type, rank, shape);
    return expr_element(cursor.arena, array, subscripts);
}

static const Expr *packed_element(Plan *plan, const Operand *operand)
{
    return rewrite_expr(&plan->packed, expr_variable(plan->arena, operand->symbol));
}

/* Opens a loop over the packed panels that meet those columns, and returns the columns of one. */
static Stretch enter_panels(Cursor *cursor, const Plan *plan, Stretch columns)
{
    Arena *arena = plan->arena;
    const Index *skipped = index_subtract(arena, columns.begin, plan->first_column);
    Stretch panels = {index_floor_divide(arena, skipped, index_constant(arena, plan->columns)),
                      count_of(plan, (Stretch){plan->first_column, columns.end}, plan->columns)};
    const Index *panel = cursor_loop(cursor, "panel", panels, 1);
    rewriter_set_symbol(cursor->point, plan->panel, panel);
    const Index *offset = index_scale(arena, panel, plan->columns);
    return stretch_from(arena, index_add(arena, plan->first_column, offset), plan->columns);
}

/* ---- Packing */

static void pack_right(Cursor cursor, Plan *plan, const Operand *operand)
{
    Arena *arena = plan->arena;
    const Product *product = &plan->product;
    Patch patch = {&product->depth, &product->columns, plan->in_depth,
                   .domain = domain_project(arena, product->domain, plan->row)};
    if (axis_is_contiguous_in(&product->columns, operand->value)) {
        patch.width = plan->width;
        if (product->depth.ranges.count == 1) {
            const Index *first = cursor_loop(&cursor, named(plan, plan->step, "strip"),
                                             plan->in_depth, ROWS_PACKED_AT_ONCE);
            const Index *end = index_offset(arena, first, ROWS_PACKED_AT_ONCE);
            patch.outer_stretch = cursor_bind_stretch(
                &cursor, "strip", (Stretch){first, index_min(arena, end, plan->in_depth.end)});
        }
    }
    patch.inner_stretch = enter_panels(&cursor, plan, plan->in_columns);
    rewriter_set_symbol(cursor.point, plan->panel_begin, patch.inner_stretch.begin);
    cursor_load(cursor, &patch, packed_element(plan, operand), operand->value);
}

/* The copy keeps the operand's own order: a tile reads it one element at a time either way. */
static bool packs_by_rows(const Product *product, const Operand *operand)
{
    return axis_is_contiguous_in(&product->depth, operand->value) &&
           (product->depth.ranges.count == 1 || product->rows.ranges.count > 1);
}

static void declare_left(Cursor cursor, Plan *plan, const Operand *operand)
{
    const Index *row = since(plan, plan->row, plan->in_rows.begin);
    const Index *step = since(plan, plan->step, plan->first_step);
    /* Rows that are a power of two apart would compete for the same sets of the cache. */
    int64_t padded = plan->depth + plan->width;
    rewriter_set_value(&plan->packed, operand->symbol,
                       packs_by_rows(&plan->product, operand)
                           ? declare(cursor, operand->value, "panel", 2,
                                     (int64_t[]){plan->rows, padded}, (const Index *[]){row, step})
                           : declare(cursor, operand->value, "panel", 2,
                                     (int64_t[]){plan->depth, plan->rows},
                                     (const Index *[]){step, row}));
}

static void pack_left(Cursor cursor, Plan *plan, const Operand *operand)
{
    const Product *product = &plan->product;
    Domain domain = domain_project(plan->arena, product->domain, plan->column);
    Patch by_rows = {&product->rows, &product->depth, plan->in_rows,
                     plan->in_depth, domain,          plan->width};
    Patch by_depth = {&product->depth, &product->rows,
                      plan->in_depth,  plan->in_rows,
                      domain,          plan->rows % plan->width == 0 ? plan->width : 0};
    cursor_load(cursor, packs_by_rows(product, operand) ? &by_rows : &by_depth,
                packed_element(plan, operand), operand->value);
}

/* ---- One tile */

/* The same in unsigned arithmetic, for which an overflow in the padding of a tile is no fault. */
static const Expr *wrap_around(const Expr *expr, void *arena)
{
    if (expr->kind != EXPR_OPERATION || !type_is(expr->type, CLASS_INTEGER))
        return expr;
    const Expr *first = expr->operands[0];
    bool is_signed = type_is(expr->type, CLASS_SIGNED);
    if (expr->op == OP_ABS && is_signed)
        return expr_binary(arena, OP_MAX, first,
                           wrap_around(expr_unary(arena, OP_NEGATE, first), arena));
    if (!is_signed || (expr->op != OP_NEGATE && (expr->op < OP_ADD || expr->op > OP_MULTIPLY)))
        return expr;
    const Expr *operands[2];
    for (int k = 0; k < expr->operand_count; k++) {
        const Expr *operand = expr->operands[k];
        Type type = expr->type == TYPE_I32 ? TYPE_U32 : TYPE_U64;
        bool is_wrapped = operand->kind == EXPR_CAST && operand->operands[0]->type == type;
        operands[k] = is_wrapped ? operand->operands[0] : expr_cast(arena, type, operand);
    }
    return expr_cast(arena, expr->type, expr_with_operands(arena, expr, operands));
}

/* Updates the tile at one step, over the given columns of the row that the cursor is in. */
static void update_row(Cursor cursor, Plan *plan, const Expr *tile, const Expr *value,
                       Stretch stretch)
{
    Arena *arena = plan->arena;
    Operator update = plan->product.update.update;
    if (type_is(tile->type, CLASS_SIGNED) && (update == OP_ADD || update == OP_MULTIPLY)) {
        value = expr_binary(arena, update, tile, value);
        update = OP_NONE;
    }
    Rewriter wrapping = {.arena = arena, .on_value = wrap_around, .context = arena};
    value = rewrite_expr(&plan->packed, rewrite_expr(&wrapping, value));
    rewriter_set_symbol(cursor.point, plan->column,
                        cursor_lanes(&cursor, plan->column->name, stretch, plan->width));
    cursor_assign(cursor, tile, update, value);
}

/* Where rounding may change, each term of a sum is added by itself, and so fuses with its product.
 */
static void update_tile(Cursor cursor, Plan *plan, const Expr *tile, const Expr *value)
{
    if (product_adds_in_turn(cursor.graph, &plan->product, value)) {
        update_tile(cursor, plan, tile, value->operands[0]);
        update_tile(cursor, plan, tile, value->operands[1]);
        return;
    }
    rewriter_set_symbol(cursor.point, plan->row,
                        cursor_loop(&cursor, plan->row->name, plan->in_rows, 1));
    update_row(cursor, plan, tile, value, plan->in_columns);
}

/* The steps at which only some points of the tile lie in the `slanted` part of the domain. */
static void update_fringe(Cursor cursor, Plan *plan, const Expr *tile, Domain slanted,
                          Stretch steps)
{
    Arena *arena = plan->arena;
    unless_empty(&cursor, steps);
    const Index *row = cursor_loop(&cursor, plan->row->name, plan->in_rows, 1);
    rewriter_set_symbol(cursor.point, plan->row, row);
    slanted = domain_somewhere(arena, slanted, plan->row, stretch_from(arena, row, 1));
    steps = domain_stretch(arena, domain_free_of(arena, slanted, plan->column), plan->step, steps);
    const Index *step = cursor_loop(&cursor, plan->step->name, steps, 1);
    rewriter_set_symbol(cursor.point, plan->step, step);
    slanted = domain_somewhere(arena, slanted, plan->step, stretch_from(arena, step, 1));
    update_row(cursor, plan, tile, plan->product.combination,
               domain_stretch(arena, slanted, plan->column, plan->in_columns));
}

/* The inequalities that make the depth differ from point to point. */
static Domain slanted_part(const Plan *plan)
{
    Domain slanted = {0};
    for_each (index, plan->product.domain)
        if (index_mentions(*index, plan->step) &&
            (index_mentions(*index, plan->row) || index_mentions(*index, plan->column)))
            vector_push(plan->arena, &slanted, *index);
    return slanted;
}

/* Narrows the depth to the steps that some of the current rows and columns take. */
static void narrow_depth(Cursor *cursor, Plan *plan, Domain slanted, const char *name)
{
    Arena *arena = plan->arena;
    if (slanted.count == 0)
        return;
    slanted = domain_somewhere(arena, slanted, plan->row, plan->in_rows);
    slanted = domain_somewhere(arena, slanted, plan->column, plan->in_columns);
    plan->in_depth = cursor_bind_stretch(
        cursor, name, domain_stretch(arena, slanted, plan->step, plan->in_depth));
    unless_empty(cursor, plan->in_depth);
}

static void update_steps(Cursor cursor, Plan *plan, const Expr *tile)
{
    Arena *arena = plan->arena;
    Domain slanted = slanted_part(plan);
    Domain whole = domain_throughout(arena, slanted, plan->row, plan->in_rows);
    whole = domain_throughout(arena, whole, plan->column, plan->in_columns);
    Stretch any = plan->in_depth, all = any,
            limits = domain_stretch(arena, whole, plan->step, (Stretch){0});
    if (limits.begin)
        all.begin =
            cursor_bind(&cursor, "whole_begin",
                        index_min(arena, index_max(arena, any.begin, limits.begin), any.end));
    if (limits.end)
        all.end = cursor_bind(&cursor, "whole_end",
                              index_max(arena, index_min(arena, any.end, limits.end), all.begin));
    if (limits.begin)
        update_fringe(cursor_part(cursor, "head"), plan, tile, slanted,
                      (Stretch){any.begin, all.begin});
    Cursor inner = cursor_part(cursor, "update");
    rewriter_set_symbol(inner.point, plan->step, cursor_loop(&inner, plan->step->name, all, 1));
    update_tile(inner, plan, tile, plan->product.combination);
    if (limits.end)
        update_fringe(cursor_part(cursor, "tail"), plan, tile, slanted,
                      (Stretch){all.end, any.end});
}

static void build_tiles(Cursor cursor, Plan *plan)
{
    Arena *arena = plan->arena;
    const Product *product = &plan->product;
    Domain face = domain_project(arena, product->domain, plan->step);
    Domain diagonal = domain_mentioning(arena, face, plan->row);
    diagonal = domain_somewhere(arena, diagonal, plan->row, plan->in_rows);
    plan->in_columns = enter_panels(
        &cursor, plan, domain_stretch(arena, diagonal, plan->column, plan->in_columns));
    rewriter_set_symbol(cursor.point, plan->panel_begin, plan->in_columns.begin);
    narrow_depth(&cursor, plan, domain_mentioning(arena, slanted_part(plan), plan->column), "tile");

    const Expr *target = product->update.target;
    const Expr *tile =
        declare(cursor, target, "tile", 2, (int64_t[]){plan->rows, plan->columns},
                (const Index *[]){since(plan, plan->row, plan->in_rows.begin),
                                  since(plan, plan->column, plan->in_columns.begin)});
    Patch patch = {
        &product->rows, &product->columns,
        plan->in_rows,  plan->in_columns,
        face,           axis_is_contiguous_in(&product->columns, target) ? plan->width : 0};
    cursor_open_tile(cursor, &patch, tile, target, &plan->ends, plan->is_first_block);
    update_steps(cursor, plan, tile);
    cursor_close_tile(cursor, &patch, tile, target, &plan->ends, plan->is_last_block);
}

/* ---- Tasks */

/* A copy of rows that are already contiguous only waits for memory, while the first tile to read
   them computes meanwhile. More operands would be more streams than a cache has ways. */
static bool streams_left(const Plan *plan)
{
    const Product *product = &plan->product;
    const Expr *value = product->left.items[0].value;
    return product->left.count == 1 && value->kind == EXPR_ELEMENT &&
           product->rows.ranges.count == 1 && product->depth.ranges.count == 1 &&
           axis_is_contiguous_in(&product->depth, value) && slanted_part(plan).count == 0;
}

/* Narrows the rows to those that exist. The padding of the last panel repeats the last of them. */
static void stream_left(Cursor *cursor, Plan *plan, Stretch *rows)
{
    Arena *arena = plan->arena;
    const Operand *operand = plan->product.left.items;
    Domain domain = domain_project(arena, plan->product.domain, plan->column);
    *rows = domain_stretch(arena, domain, plan->row, *rows);
    rows->end = cursor_bind(cursor, named(plan, plan->row, "end"), rows->end);
    Rewriter clamp = {.arena = arena};
    rewriter_set_symbol(&clamp, plan->row,
                        index_min(arena, index_symbol(arena, (Variable *)plan->row),
                                  index_offset(arena, rows->end, -1)));
    rewriter_set_value(&plan->packed, operand->symbol, rewrite_expr(&clamp, operand->value));
}

/* Panels go to the parts in turn, which is fair on a triangle too. */
static void build_panels(Cursor cursor, Plan *plan, const Index *part, const Index *parts)
{
    Arena *arena = plan->arena;
    const Product *product = &plan->product;
    Domain face = domain_project(arena, product->domain, plan->step);
    Stretch rows =
        domain_stretch(arena, domain_somewhere(arena, face, plan->column, plan->in_columns),
                       plan->row, (Stretch){0});
    bool is_streamed = streams_left(plan);
    if (is_streamed)
        stream_left(&cursor, plan, &rows);
    rows.begin = cursor_bind(&cursor, named(plan, plan->row, "begin"), rows.begin);
    const Index *first = cursor_loop(&cursor, named(plan, plan->row, "panel"), rows, plan->rows);
    if (part) {
        const Index *number = index_floor_divide(arena, index_subtract(arena, first, rows.begin),
                                                 index_constant(arena, plan->rows));
        cursor_branch(&cursor,
                      expr_relation(arena, index_modulo(arena, number, parts), OP_EQUAL, part));
    }
    plan->in_rows = stretch_from(arena, first, plan->rows);
    narrow_depth(&cursor, plan, slanted_part(plan), "panel");
    if (!is_streamed) {
        for_each (operand, product->left)
            declare_left(cursor, plan, operand);
        for_each (operand, product->left)
            pack_left(cursor_part(cursor, "pack_left"), plan, operand);
    }
    build_tiles(cursor, plan);
}

static void build_task(Cursor cursor, Plan *plan, const Index *part, const Index *parts)
{
    Arena *arena = plan->arena;
    const Product *product = &plan->product;
    Domain side = domain_project(arena, product->domain, plan->row);
    Stretch steps =
        domain_stretch(arena, domain_somewhere(arena, side, plan->column, plan->in_columns),
                       plan->step, (Stretch){0});
    plan->first_step = cursor_loop(&cursor, named(plan, plan->step, "block"), steps, plan->depth);
    const Index *end = index_offset(arena, plan->first_step, plan->depth);
    plan->is_first_block = expr_relation(arena, plan->first_step, OP_EQUAL, steps.begin);
    plan->is_last_block = expr_relation(arena, steps.end, OP_LESS_EQUAL, end);
    plan->in_depth = cursor_bind_stretch(
        &cursor, plan->step->name, (Stretch){plan->first_step, index_min(arena, end, steps.end)});
    plan->panel = symbol_create(arena, "panel");
    plan->panel_begin = symbol_create(arena, "panel_begin");
    const Index *subscripts[] = {index_symbol(arena, plan->panel),
                                 since(plan, plan->step, plan->first_step),
                                 since(plan, plan->column, index_symbol(arena, plan->panel_begin))};
    for_each (operand, product->right)
        rewriter_set_value(&plan->packed, operand->symbol,
                           declare(cursor, operand->value, "block", 3,
                                   (int64_t[]){plan->block, plan->depth, plan->columns},
                                   subscripts));
    for_each (operand, product->right)
        pack_right(cursor_part(cursor, "pack_right"), plan, operand);
    build_panels(cursor, plan, part, parts);
}

static const Index *extent_of(const Plan *plan, const Variable *symbol)
{
    return stretch_length(plan->arena, product_bounds(plan->arena, &plan->product, symbol));
}

/* One part if the batch and the blocks give the threads enough tasks, or if the rows are few. */
static const Index *count_parts(const Plan *plan, const Index *blocks)
{
    Arena *arena = plan->arena;
    const Index *one = index_constant(arena, 1), *tasks = blocks;
    for_each (iterator, plan->product.batch)
        tasks = index_multiply(arena, tasks, extent_of(plan, *iterator));
    const Index *are_few =
        index_floor_divide(arena, index_constant(arena, TASKS_FOR_EACH_PART * plan->parts - 1),
                           index_max(arena, tasks, one));
    const Index *worthwhile =
        index_floor_divide(arena, extent_of(plan, plan->row),
                           index_constant(arena, (int64_t)PANELS_IN_A_PART * plan->rows));
    const Index *wanted = index_min(arena, index_scale(arena, are_few, plan->parts),
                                    index_constant(arena, plan->parts));
    return index_max(arena, index_min(arena, wanted, worthwhile), one);
}

static const Index *add_range(Node *map, Arena *arena, Range range)
{
    vector_push(arena, &map->ranges, range);
    return index_symbol(arena, range.iterator);
}

/* What must hold for a point of the batch to have updates; without `in_batch`, for any to. */
static const Expr *has_points(const Plan *plan, bool in_batch)
{
    Arena *arena = plan->arena;
    Domain domain = domain_project(arena, plan->product.domain, plan->step);
    domain = domain_project(arena, domain_project(arena, domain, plan->column), plan->row);
    Domain whole = domain, rest = {0};
    for_each (iterator, plan->product.batch)
        whole = domain_project(arena, whole, *iterator);
    for_each (index, domain)
        for_each (iterator, plan->product.batch)
            if (index_mentions(*index, *iterator)) {
                vector_push(arena, &rest, *index);
                break;
            }
    return domain_condition(arena, in_batch ? rest : whole);
}

static void build_tasks(Cursor cursor, Plan *plan)
{
    Arena *arena = plan->arena;
    const Product *product = &plan->product;
    Stretch columns = product_bounds(arena, product, plan->column);
    int64_t block = plan->block * plan->columns;
    const Index *parts = NULL, *part = NULL;
    if (plan->parts > 1)
        parts = cursor_bind(&cursor, "parts", count_parts(plan, count_of(plan, columns, block)));

    Node *map =
        node_create(cursor.graph, NODE_MAP, cursor_part(cursor, "tasks").label, cursor.location);
    region_append(cursor.graph, cursor.region, map);
    cursor.region = map->body;
    for (int k = product->batch.count - 1; k >= 0; k--) {
        Stretch stretch = product_bounds(arena, product, product->batch.items[k]);
        add_range(
            map, arena,
            (Range){product->batch.items[k], stretch.begin, stretch.end, index_constant(arena, 1)});
    }
    Range blocks =
        range_create(arena, named(plan, plan->column, "block"), columns.begin, columns.end);
    blocks.step = index_constant(arena, block);
    plan->first_column = add_range(map, arena, blocks);
    if (parts)
        part = add_range(map, arena, range_create(arena, "part", index_constant(arena, 0), parts));
    map->is_disjoint = true;
    map->schedule = (Schedule){.sharing = SHARING_DYNAMIC, .collapse = map->ranges.count};

    const Expr *in_batch = has_points(plan, true);
    if (in_batch)
        cursor_branch(&cursor, in_batch);
    const Index *end =
        index_min(arena, index_offset(arena, plan->first_column, block), columns.end);
    plan->in_columns =
        cursor_bind_stretch(&cursor, plan->column->name, (Stretch){plan->first_column, end});
    build_task(cursor, plan, part, parts);
}

/* Counted in floating point, since the product of three extents may leave 64 bits. */
static const Expr *is_large(const Plan *plan)
{
    Arena *arena = plan->arena;
    const Variable *symbols[] = {plan->row, plan->column, plan->step};
    const Expr *updates = NULL;
    for (int k = 0; k < COUNT_OF(symbols); k++) {
        const Expr *extent =
            expr_cast(arena, TYPE_F64, expr_from_index(arena, extent_of(plan, symbols[k])));
        updates = updates ? expr_binary(arena, OP_MULTIPLY, updates, extent) : extent;
    }
    return expr_binary(arena, OP_GREATER_EQUAL, updates,
                       expr_integer(arena, TYPE_F64, plan->least));
}

/* The old nests run where tiles do not pay, and where empty sums leave work for the others. */
static void keep_plain(Cursor *cursor, const Plan *plan, Node *nest)
{
    Arena *arena = plan->arena;
    NodeList nests = ends_nests(arena, &plan->ends, nest);
    const Expr *is_tiled = has_points(plan, false);
    bool is_needed = plan->least > 0 || (is_tiled && nests.count > 1);
    if (plan->least > 0)
        is_tiled = expr_and(arena, is_tiled, is_large(plan));
    Region *plain = is_tiled ? cursor_branch(cursor, is_tiled).region : NULL;
    for_each (old, nests) {
        if (is_needed)
            region_append(cursor->graph, plain, *old);
        else
            node_delete(cursor->graph, *old);
    }
}

void microkernel_build(Cursor cursor, Plan *plan, Node *nest)
{
    keep_plain(&cursor, plan, nest);
    build_tasks(cursor, plan);
}
