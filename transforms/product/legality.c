/* When the elements of a product may be computed tile by tile, from copies of the operands. */
#include "transforms/product/product.h"

static bool is_reduced(const Product *product, int position)
{
    return !expr_mentions(product->update.target, product->iterators.items[position]);
}

static bool is_row(const Product *product, int position)
{
    for_each (range, product->rows.ranges)
        if (range->iterator == product->iterators.items[position])
            return true;
    return false;
}

static Answer ask(Step *step, const Product *product, const Node *nest, Conflicts question)
{
    question.first = question.second = question.around = nest;
    question.only = product->update.target->variable;
    return analysis_no_conflict(step->analysis, &question);
}

static bool require_own_elements(Step *step, const Product *product)
{
    const Expr *differs = NULL;
    for (int k = 0; k < product->band.count; k++)
        if (!is_reduced(product, k))
            differs =
                expr_or(step->scratch, differs, dimension_differs(step, product->band.items[k]));
    return require(step, ask(step, product, step->nodes[0],
                             (Conflicts){.when = differs, .kinds = WRITE_WRITE}));
}

/* A tile is loaded and stored, which is no update: the maps around it must not meet in it. */
static bool require_unshared(Step *step, const Product *product)
{
    const Variable *output = product->update.target->variable;
    for (Node *map = node_parent(step->nodes[0]); map && !variable_is_inside(output, map);
         map = node_parent(map)) {
        if (map->kind != NODE_MAP || map->is_disjoint)
            continue;
        const Expr *differs = ranges_differ(step, map, map->ranges.count);
        if (!require(step,
                     ask(step, product, map, (Conflicts){.when = differs, .kinds = WRITE_WRITE})))
            return false;
    }
    return true;
}

static bool left_reads_output(const Product *product)
{
    for_each (operand, product->left)
        if (expr_mentions(operand->value, product->update.target->variable))
            return true;
    return false;
}

/* The condition that the second side's value of the range comes before the first's. */
static const Expr *runs_after(Step *step, Dimension dimension)
{
    Arena *arena = step->scratch;
    return expr_and(arena, dimension_differs(step, dimension),
                    expr_not(arena, analysis_runs_before(step->analysis, arena, dimension.range)));
}

/* Whether every read of the output sees its old value, both in the nest and when a block of the
   depth is copied just before the columns that it belongs to take its updates. */
static bool reads_old_values(Step *step, const Product *product)
{
    if (left_reads_output(product) || product->depth.ranges.count > 1)
        return false;
    Arena *arena = step->scratch;
    const Expr *harmful = NULL;
    for (int k = 0; k < product->band.count; k++) {
        Dimension dimension = product->band.items[k];
        const Expr *earlier = runs_after(step, dimension);
        harmful = expr_or(arena, harmful,
                          is_reduced(product, k) ? earlier
                          : is_row(product, k)
                              ? expr_and(arena, band_same_prefix(step, product->band, k), earlier)
                              : dimension_differs(step, dimension));
    }
    return proved(
        ask(step, product, step->nodes[0],
            (Conflicts){.when = harmful, .updates = UPDATES_COMMUTE, .kinds = READ_WRITE}));
}

static bool is_bounded(Arena *arena, const Product *product, const Variable *symbol)
{
    Stretch stretch = product_bounds(arena, product, symbol);
    return stretch.begin && stretch.end && !stretch.begin->overflowed && !stretch.end->overflowed;
}

static bool require_bounds(Step *step, const Product *product)
{
    Arena *arena = step->scratch;
    bool has_bounds = is_bounded(arena, product, product->rows.symbol) &&
                      is_bounded(arena, product, product->columns.symbol) &&
                      is_bounded(arena, product, product->depth.symbol);
    for_each (iterator, product->batch)
        has_bounds = has_bounds && is_bounded(arena, product, *iterator);
    return has_bounds || refuse(step, "its extents are too large for 64-bit indices");
}

bool product_find(Step *step, Product *product)
{
    if (!product_describe(step, product, false) || !require_own_elements(step, product) ||
        !require_unshared(step, product))
        return false;
    const Variable *output = product->update.target->variable;
    Answer apart = ask(step, product, step->nodes[0], (Conflicts){.updates = UPDATES_COMMUTE});
    if (proved(apart))
        return require_bounds(step, product);
    for (int k = 0; k < output->rank; k++)
        if (index_mentions(product->update.target->subscripts[k], output))
            return require(step, apart);
    product->is_in_place = reads_old_values(step, product);
    if (!product->is_in_place && product_describe(step, product, true))
        product->is_in_place = reads_old_values(step, product);
    return product->is_in_place ? require_bounds(step, product) : require(step, apart);
}
