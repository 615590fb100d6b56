/* Finding the rows, the columns, the depth and the operands of a product. */
#include "transforms/product/product.h"

#include "analysis/faults.h"
#include "graph/print.h"
#include "transforms/update_form.h"

enum {
    OPERAND_LIMIT = 4,  /* on each side */
    COUPLING_LIMIT = 6, /* inequalities between iterators; elimination may square their number */
    COMBINATION_DEPTH = 6,
    LOCAL_LIMIT = 4, /* each may double the value when it is put in place */
};

typedef struct {
    Step *step;
    Arena *arena;
    Product *product;
    RangeList ranges; /* of the nest, made to count up by 1 */
    VariableList iterators;
} Finder;

/* ---- The update and its domain */

/* A tasklet may define locals before its update; their values take their places. */
static bool read_update(const Graph *graph, const Node *statement, Assignment *update)
{
    if (statement->kind == NODE_BRANCH)
        return update_from_branch(graph->arena, statement, graph->may_reassociate, update);
    int locals = statement->assignments.count - 1;
    if (locals < 0 || locals > LOCAL_LIMIT)
        return false;
    Rewriter rewriter = {.arena = graph->arena};
    const Assignment *assignment = statement->assignments.items;
    for (; locals > 0; locals--, assignment++) {
        if (!assignment->target || assignment->target->variable->kind != VARIABLE_LOCAL ||
            expr_is_callback(assignment->value))
            return false;
        rewriter_set_value(&rewriter, assignment->target->variable,
                           rewrite_expr(&rewriter, assignment->value));
    }
    return update_from_assignment(graph->arena, rewrite_assignment(&rewriter, *assignment),
                                  graph->may_reassociate, update);
}

static bool find_update(Step *step, Product *product)
{
    Node *nest = step->nodes[0];
    if (!require_counted(step, nest))
        return false;
    product->band = band_from(step->scratch, nest);
    if (nest->kind == NODE_LIBRARY)
        for_each (range, nest->ranges)
            vector_push(step->scratch, &product->band, (Dimension){nest, range});
    if (product->band.count < 3 || product->band.count > RANK_LIMIT)
        return refuse(step, "its perfect nest has %d range%s, and a product has from 3 to %d",
                      product->band.count, product->band.count == 1 ? "" : "s", RANK_LIMIT);
    const Node *innermost = product->band.items[product->band.count - 1].node;
    const Node *statement = region_only_statement(innermost->body);
    bool is_update = statement && read_update(step->graph, statement, &product->update);
    if (!is_update || innermost->body->transients.count || expr_is_callback(product->update.value))
        return refuse(step,
                      "the body of '%s' is not one update such as += or min=; 'fold_accumulator', "
                      "'fission' or 'fuse_tasklets' may make it one",
                      innermost->label);
    return require_steady(step, product->band, product->band.count);
}

/* Bounds are evaluated even where a range before them is empty. */
static bool may_fault(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_ELEMENT
               ? expr->variable->rank > 0
               : expr->kind != EXPR_CAST || !type_is(expr->operands[0]->type, CLASS_INTEGER);
}

static bool add_inequality(Finder *finder, const Index *less, const Index *more, int64_t gap)
{
    Arena *arena = finder->arena;
    const Index *index = index_offset(arena, index_subtract(arena, more, less), -gap);
    return !index_find(index, may_fault, NULL) && !index_may_divide_by_zero(index) &&
           domain_add(arena, &finder->product->domain, index, finder->iterators);
}

static bool add_guard(Finder *finder, const Expr *guard)
{
    if (guard->kind != EXPR_OPERATION || guard->operand_count != 2)
        return false;
    const Expr *left = guard->operands[0], *right = guard->operands[1];
    if (guard->op == OP_AND)
        return add_guard(finder, left) && add_guard(finder, right);
    bool is_less = guard->op == OP_LESS || guard->op == OP_LESS_EQUAL;
    if (!type_is(left->type, CLASS_SIGNED) ||
        (!is_less && guard->op != OP_GREATER && guard->op != OP_GREATER_EQUAL))
        return false;
    const Index *less = index_from_expr(finder->arena, is_less ? left : right);
    const Index *more = index_from_expr(finder->arena, is_less ? right : left);
    return !less->has_value && !more->has_value &&
           add_inequality(finder, less, more, guard->op == OP_LESS || guard->op == OP_GREATER);
}

/* The range over a new iterator that counts up by 1, for which the rewriter learns the old. */
static Range count_up(Arena *arena, Rewriter *rewriter, Range range)
{
    const char *name = range.iterator->name;
    bool is_unit = index_is(range.step, 1) || index_is(range.step, -1);
    Range counted =
        is_unit ? range_create(arena, name, index_multiply(arena, range.begin, range.step),
                               index_multiply(arena, range.end, range.step))
                : range_create(arena, name, index_constant(arena, 0), range_count(arena, &range));
    const Index *value = index_multiply(arena, index_symbol(arena, counted.iterator), range.step);
    rewriter_set_symbol(rewriter, range.iterator,
                        is_unit ? value : index_add(arena, range.begin, value));
    return counted;
}

static int iterators_in(const Finder *finder, const Index *index)
{
    int count = 0;
    for_each (iterator, finder->iterators)
        count += index_mentions(index, *iterator);
    return count;
}

static bool find_domain(Finder *finder)
{
    Step *step = finder->step;
    Arena *arena = finder->arena;
    Product *product = finder->product;
    Rewriter rewriter = {.arena = arena, .scratch = step->scratch};
    for_each (dimension, product->band) {
        Range range = count_up(arena, &rewriter, rewrite_range(&rewriter, *dimension->range));
        const Index *iterator = index_symbol(arena, range.iterator);
        vector_push(step->scratch, &finder->ranges, range);
        vector_push(step->scratch, &finder->iterators, range.iterator);
        if (!index_is_constant(dimension->range->step, NULL) ||
            !add_inequality(finder, range.begin, iterator, 0) ||
            !add_inequality(finder, iterator, range.end, 1))
            return refuse(
                step,
                "the range %s needs a constant step, and bounds that read no array, cannot divide by zero, and "
                "only add or subtract earlier iterators",
                range_text(step->scratch, NULL, dimension->range));
    }
    product->update = rewrite_assignment(&rewriter, product->update);
    if (product->update.guard && !add_guard(finder, product->update.guard))
        return refuse(step, "the guard %s does more than compare sums of iterators and sizes",
                      expr_text(step->scratch, NULL, product->update.guard));
    product->update.guard = NULL;
    int couplings = 0;
    for_each (index, product->domain)
        couplings += iterators_in(finder, *index) > 1;
    return couplings <= COUPLING_LIMIT ||
           refuse(step, "more than %d bounds tie its iterators to each other", COUPLING_LIMIT);
}

/* ---- Operands */

static bool axis_occurs_in(const Axis *axis, const Expr *expr)
{
    for_each (range, axis->ranges)
        if (expr_mentions(expr, range->iterator))
            return true;
    return false;
}

static bool moves_by_one(const Expr *element, void *iterator)
{
    if (element->kind != EXPR_ELEMENT || element->variable->rank == 0)
        return false;
    int last = element->variable->rank - 1;
    for (int axis = 0; axis < last; axis++)
        if (index_mentions(element->subscripts[axis], iterator))
            return false;
    int64_t stride = 0;
    return index_is_linear_in(element->subscripts[last], iterator, &stride) &&
           (stride == 1 || stride == -1);
}

bool axis_is_contiguous_in(const Axis *axis, const Expr *expr)
{
    return expr_find(expr, moves_by_one, axis->ranges.items[axis->ranges.count - 1].iterator);
}

/* Whether vectors have the operation, and it is harmless on the zeros that pad a tile. */
static bool runs_in_lanes(const Expr *expr)
{
    if (expr->kind == EXPR_CAST)
        return type_is(expr->type, CLASS_REAL) || type_is(expr->operands[0]->type, CLASS_INTEGER);
    if (expr->kind != EXPR_OPERATION || !type_has_vectors(expr->operands[0]->type))
        return false;
    Operator op = expr->op;
    return operator_is_update(op) || op == OP_NEGATE || op == OP_SUBTRACT || op == OP_DIVIDE ||
           op == OP_BIT_NOT || op == OP_ABS;
}

static const Expr *name_operand(Arena *arena, OperandList *operands, const Expr *value)
{
    for_each (operand, *operands)
        if (expr_equal(operand->value, value))
            return expr_variable(arena, operand->symbol);
    Variable *symbol = variable_create(arena, VARIABLE_LOCAL, "operand", value->type, 0, NULL);
    vector_push(arena, operands, (Operand){value, symbol});
    return operands->count <= OPERAND_LIMIT ? expr_variable(arena, symbol) : NULL;
}

/* The expression in terms of operands, which it adds to the product; or NULL. */
static const Expr *split(Arena *arena, Product *product, const Expr *expr, int depth)
{
    if (!type_has_vectors(expr->type))
        return NULL;
    if (expr->kind == EXPR_LITERAL || (expr->kind == EXPR_ELEMENT && expr->variable->rank == 0))
        return expr;
    if (!axis_occurs_in(&product->columns, expr))
        return name_operand(arena, &product->left, expr);
    if (!axis_occurs_in(&product->rows, expr))
        return name_operand(arena, &product->right, expr);
    if (!runs_in_lanes(expr) || depth == COMBINATION_DEPTH)
        return NULL;
    const Expr *operands[2];
    for (int k = 0; k < expr->operand_count; k++) {
        operands[k] = split(arena, product, expr->operands[k], depth + 1);
        if (!operands[k])
            return NULL;
    }
    return expr_with_operands(arena, expr, operands);
}

typedef enum { SIDE_LEFT, SIDE_RIGHT, SIDE_BOTH, SIDE_COUNT } Side;

static void sort_factors(Arena *arena, const Product *product, const Expr *expr, const Expr **sides)
{
    Side side = !axis_occurs_in(&product->rows, expr)     ? SIDE_RIGHT
                : axis_occurs_in(&product->columns, expr) ? SIDE_BOTH
                                                          : SIDE_LEFT;
    if (side != SIDE_RIGHT && expr->kind == EXPR_OPERATION && expr->op == OP_MULTIPLY) {
        sort_factors(arena, product, expr->operands[0], sides);
        sort_factors(arena, product, expr->operands[1], sides);
    } else {
        sides[side] = sides[side] ? expr_binary(arena, OP_MULTIPLY, sides[side], expr) : expr;
    }
}

/* Gathers the real factors of each side, so that `alpha * (a * b)` takes one multiplication. A
   factor that either side could have goes to the right, which is always packed. */
static const Expr *regroup(Arena *arena, const Product *product, const Expr *expr)
{
    if (expr->kind != EXPR_OPERATION || !type_is(expr->type, CLASS_REAL))
        return expr;
    if (expr->op == OP_NEGATE)
        return expr_unary(arena, OP_NEGATE, regroup(arena, product, expr->operands[0]));
    if (expr->op == OP_ADD || expr->op == OP_SUBTRACT)
        return expr_binary(arena, expr->op, regroup(arena, product, expr->operands[0]),
                           regroup(arena, product, expr->operands[1]));
    const Expr *sides[SIDE_COUNT] = {0};
    sort_factors(arena, product, expr, sides);
    return sides[SIDE_LEFT] && sides[SIDE_RIGHT] && !sides[SIDE_BOTH]
               ? expr_binary(arena, OP_MULTIPLY, sides[SIDE_LEFT], sides[SIDE_RIGHT])
               : expr;
}

static bool has_matrix(const Product *product, OperandList operands, const Axis *axis)
{
    for_each (operand, operands)
        if (axis_occurs_in(axis, operand->value) && axis_occurs_in(&product->depth, operand->value))
            return true;
    return false;
}

/* Whether the value falls into operands for the rows and the columns that the product has now. */
static bool find_operands(Finder *finder)
{
    Product *product = finder->product;
    const Expr *value = product->update.value;
    if (finder->step->graph->may_reassociate)
        value = regroup(finder->arena, product, value);
    product->left = product->right = (OperandList){0};
    product->combination = split(finder->arena, product, value, 0);
    return product->combination && has_matrix(product, product->left, &product->rows) &&
           has_matrix(product, product->right, &product->columns);
}

/* ---- Axes */

static bool is_rectangular(const Finder *finder, const Range *range)
{
    for_each (index, finder->product->domain)
        if (index_mentions(*index, range->iterator) && iterators_in(finder, *index) > 1)
            return false;
    return true;
}

/* The ranges that move the target, those of its last subscript first. */
static RangeList free_ranges(const Finder *finder)
{
    const Expr *target = finder->product->update.target;
    RangeList ranges = {0};
    VariableList seen = {0};
    for (int axis = target->variable->rank - 1; axis >= 0; axis--)
        for (int k = finder->ranges.count - 1; k >= 0; k--) {
            Range range = finder->ranges.items[k];
            if (!index_mentions(target->subscripts[axis], range.iterator) ||
                variable_list_has(seen, range.iterator))
                continue;
            vector_push(finder->step->scratch, &seen, range.iterator);
            vector_push(finder->step->scratch, &ranges, range);
        }
    return ranges;
}

static bool find_depth(Finder *finder)
{
    Product *product = finder->product;
    for_each (range, finder->ranges)
        if (!expr_mentions(product->update.target, range->iterator))
            vector_push(finder->arena, &product->depth.ranges, *range);
    if (product->depth.ranges.count == 0)
        return refuse(finder->step, "it reduces nothing: every iterator moves the target");
    for_each (range, product->depth.ranges)
        if (product->depth.ranges.count > 1 && !is_rectangular(finder, range))
            return refuse(finder->step,
                          "it reduces over several ranges, and a bound ties '%s' to another",
                          range->iterator->name);
    return true;
}

/* Puts the range at the slow end of the axis, if the value still falls into operands then. */
static bool try_joining(Finder *finder, Axis *axis, Range range)
{
    Axis before = *axis;
    if (!is_rectangular(finder, &range) || !is_rectangular(finder, axis->ranges.items))
        return false;
    axis->ranges = (RangeList){0};
    vector_push(finder->arena, &axis->ranges, range);
    for_each (inner, before.ranges)
        vector_push(finder->arena, &axis->ranges, *inner);
    if (find_operands(finder))
        return true;
    *axis = before;
    return false;
}

static bool find_axes(Finder *finder, bool is_transposed)
{
    Product *product = finder->product;
    RangeList ranges = free_ranges(finder);
    for_each (fast, ranges)
        for (Range *slow = fast + 1; slow < ranges.items + ranges.count; slow++) {
            product->rows.ranges = product->columns.ranges = (RangeList){0};
            vector_push(finder->arena, &product->columns.ranges, is_transposed ? *slow : *fast);
            vector_push(finder->arena, &product->rows.ranges, is_transposed ? *fast : *slow);
            if (!find_operands(finder))
                continue;
            for_each (other, ranges)
                if (other != fast && other != slow &&
                    !try_joining(finder, &product->rows, *other) &&
                    !try_joining(finder, &product->columns, *other))
                    vector_push(finder->arena, &product->batch, other->iterator);
            return find_operands(finder);
        }
    return refuse(finder->step,
                  "%s does not combine, in arithmetic that vectors have, operands free of one "
                  "subscript of the target with operands free of another",
                  expr_text(finder->step->scratch, NULL, product->update.value));
}

/* Gives the axis its symbol, which takes the place of its iterators in the domain. */
static void number_axis(Finder *finder, Axis *axis, const char *name)
{
    Arena *arena = finder->arena;
    Domain *domain = &finder->product->domain;
    axis->symbol = axis->ranges.items[0].iterator;
    if (axis->ranges.count == 1)
        return;
    axis->symbol = symbol_create(arena, name);
    const Index *count = index_constant(arena, 1), *position = index_symbol(arena, axis->symbol);
    for_each (range, axis->ranges) {
        Stretch stretch = domain_stretch(arena, *domain, range->iterator, (Stretch){0});
        range->begin = stretch.begin ? stretch.begin : range->begin;
        range->end = stretch.end ? stretch.end : range->end;
        count = index_multiply(arena, count, range_count(arena, range));
        *domain = domain_project(arena, *domain, range->iterator);
    }
    vector_push(arena, domain, position);
    vector_push(arena, domain, index_offset(arena, index_subtract(arena, count, position), -1));
}

bool product_describe(Step *step, Product *product, bool is_transposed)
{
    Finder finder = {.step = step, .arena = step->graph->arena, .product = product};
    *product = (Product){0};
    if (!find_update(step, product) || !find_domain(&finder) || !find_depth(&finder) ||
        !find_axes(&finder, is_transposed))
        return false;
    product->iterators = finder.iterators;
    product->points = product->domain;
    number_axis(&finder, &product->rows, "row");
    number_axis(&finder, &product->columns, "column");
    number_axis(&finder, &product->depth, "depth");
    for_each (index, product->domain)
        if ((*index)->overflowed)
            return refuse(step, "its extents are too large for 64-bit indices");
    return true;
}

Stretch product_bounds(Arena *arena, const Product *product, const Variable *symbol)
{
    const Variable *axes[] = {product->depth.symbol, product->columns.symbol, product->rows.symbol};
    Domain domain = product->domain;
    for (int k = 0; k < COUNT_OF(axes) + product->batch.count; k++) {
        const Variable *other =
            k < COUNT_OF(axes) ? axes[k] : product->batch.items[k - COUNT_OF(axes)];
        if (other != symbol)
            domain = domain_project(arena, domain, other);
    }
    return domain_stretch(arena, domain, symbol, (Stretch){0});
}

bool product_adds_in_turn(const Graph *graph, const Product *product, const Expr *part)
{
    return graph->may_reassociate && product->update.update == OP_ADD &&
           type_is(part->type, CLASS_REAL) && part->kind == EXPR_OPERATION && part->op == OP_ADD;
}
