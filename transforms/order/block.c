/* block: compute a table tile by tile, with the terms that lie outside a tile as one product. */
#include "transforms/order/embedding.h"

enum { SIZES, INNER, ORDER, PRODUCTS, DIAGONAL };
enum { LEVEL_LIMIT = 2, GROWTH_LIMIT = 400 /* new loops, tests and statements */ };

/* The loops of a tile, outermost first: over rows, columns, terms and statements. */
static const char *const orders[] = {"rtc", "trc", "rstc", "rcst", NULL};

static const Parameter params[] = {
    [SIZES] = {"sizes", PARAMETER_INTEGERS, "rows and columns in a tile; one number is for both",
               .fallback = "64", .least = 1, .most = 1 << 16, .samples = "2 3,4",
               .tuning = TUNING_SIZE},
    [INNER] = {"inner", PARAMETER_INTEGERS, "likewise, for smaller tiles inside each", .least = 1,
               .most = 1 << 16, .tuning = TUNING_SIZE},
    [ORDER] = {"order", PARAMETER_CHOICE,
               "of the loops in a tile: over rows, columns, terms and statements",
               .fallback = "rtc", .choices = orders, .tuning = TUNING_CHOICE},
    [PRODUCTS] = {"products", PARAMETER_INTEGER, "how many levels of tiles get products",
                  .fallback = "1", .least = 0, .most = LEVEL_LIMIT, .tuning = TUNING_COUNT},
    [DIAGONAL] = {"diagonal", PARAMETER_BOOL, "give the tiles on the diagonal loops of their own",
                  .fallback = "false"},
    {0},
};

typedef struct {
    Tiling tiling;
    ScanList tiles, start;
    VECTOR(ScanList) products;
} Level;

typedef struct {
    Embedding embedding;
    Level levels[LEVEL_LIMIT];
    int level_count;
    Part left; /* what no loop runs yet */
    ScanList diagonal, rest;
} Plan;

static int statement_count(const Plan *plan)
{
    return plan->embedding.nest.statements.count;
}

static const Index *corner(Arena *arena, const Tiling *tiling, int dimension, int tiles_on)
{
    const Index *number = index_symbol(arena, tiling->numbers[dimension]);
    return index_scale(arena, index_offset(arena, number, tiles_on), tiling->sizes[dimension]);
}

static bool cut_tiles(Step *step, Plan *plan, Level *level, const Setting *sizes)
{
    Arena *arena = step->scratch;
    Embedding *embedding = &plan->embedding;
    Tiling *tiling = &level->tiling;
    if (sizes->integers.count > embedding->rank)
        return refuse(step, "there are %d sizes, but its table has %d dimension%s",
                      sizes->integers.count, embedding->rank, embedding->rank == 1 ? "" : "s");
    tiling->is_threaded = level == plan->levels;
    tiling->order.count = embedding->rank;
    for (int d = 0; d < embedding->rank; d++) {
        tiling->order.axes[d] = &embedding->place[d];
        tiling->sizes[d] = sizes->integers.items[d < sizes->integers.count ? d : 0];
        tiling->numbers[d] =
            symbol_create(arena, arena_format(arena, "%s_%s", embedding->place[d].name,
                                              tiling->is_threaded ? "tile" : "part"));
    }
    if (!require(step, affine_scan_tiles(&embedding->nest, step->graph->arena, &plan->left, tiling,
                                         &level->tiles)))
        return false;
    for (int s = 0; s < statement_count(plan); s++)
        for (int d = 0; plan->left.conditions[s] && d < embedding->rank; d++) {
            const Index *value = embedding->place[d].values[s];
            const Expr *inside = expr_and(
                arena, expr_relation(arena, value, OP_GREATER_EQUAL, corner(arena, tiling, d, 0)),
                expr_relation(arena, value, OP_LESS, corner(arena, tiling, d, 1)));
            plan->left.conditions[s] = expr_and(arena, plan->left.conditions[s], inside);
        }
    return true;
}

/* Runs a part before all that is left, element by element, and with no direction of its own. */
static bool run_first(Step *step, Plan *plan, const Part *part, ScanList *loops)
{
    const Embedding *embedding = &plan->embedding;
    Axis axes[2];
    Order order = {.count = embedding->rank + 1};
    for (int d = 0; d < embedding->rank; d++) {
        axes[d] = embedding->place[d];
        axes[d].is_descending = false;
        order.axes[d] = &axes[d];
    }
    order.axes[embedding->rank] = &embedding->term;
    return require(step, affine_precedes(&embedding->nest, part, &plan->left)) &&
           require(step, affine_scan(&embedding->nest, step->graph->arena, part, order, loops));
}

/* The statements that wait for nothing give the tile its first values. */
static bool take_start(Step *step, Plan *plan, Level *level)
{
    Part start = {0};
    bool has_any = false;
    for (int s = 0; s < statement_count(plan); s++)
        if (!affine_waits(&plan->embedding.nest, s) && !embedding_is_deep(&plan->embedding, s)) {
            start.conditions[s] = plan->left.conditions[s];
            plan->left.conditions[s] = NULL;
            has_any = true;
        }
    return !has_any || run_first(step, plan, &start, &level->start);
}

/* An offset that would let in one more term is left out, so that the product stays a box. */
static const Expr *lies_before(Arena *arena, const Tiling *tiling, int dimension,
                               const Index *place)
{
    bool is_descending = tiling->order.axes[dimension]->is_descending;
    if (is_descending == (place->constant > 0))
        place = index_offset(arena, place, -place->constant);
    return expr_relation(arena, place, is_descending ? OP_GREATER_EQUAL : OP_LESS,
                         corner(arena, tiling, dimension, is_descending));
}

/* Where all that a deep statement reads for its term comes from earlier tiles. */
static const Expr *operands_are_final(Arena *arena, const Embedding *embedding,
                                      const Tiling *tiling, int statement)
{
    const Variable *term = index_as_symbol(embedding->term.values[statement]);
    const Expr *all = expr_bool(arena, true);
    for_each (read, embedding->nest.statements.items[statement].accesses) {
        const Index *source[2];
        if (access_writes(read) || !embedding_source(arena, embedding, read, source))
            continue;
        const Expr *any = NULL;
        for (int d = 0; d < embedding->rank; d++)
            if (index_mentions(source[d], term))
                any = expr_or(arena, any, lies_before(arena, tiling, d, source[d]));
        all = expr_and(arena, all, any);
    }
    return all;
}

static bool take_product(Step *step, Plan *plan, Level *level, int statement)
{
    Arena *arena = step->scratch;
    const Embedding *embedding = &plan->embedding;
    const Expr *is_final = operands_are_final(arena, embedding, &level->tiling, statement);
    const Expr **left = &plan->left.conditions[statement];
    Part product = {0};
    product.conditions[statement] = expr_and(arena, *left, is_final);
    *left = expr_and(arena, *left, expr_not(arena, is_final));
    ScanList loops;
    if (!run_first(step, plan, &product, &loops))
        return refuse(step, "for a product, %s; try products=0", step->refusal);
    vector_push(arena, &level->products, loops);
    return true;
}

static bool take_products(Step *step, Plan *plan, Level *level)
{
    const Embedding *embedding = &plan->embedding;
    const Statement *statements = embedding->nest.statements.items;
    for (int s = 0; s < statement_count(plan); s++)
        if (embedding_is_deep(embedding, s) &&
            statements[s].iterators.count == statements[embedding->dominant].iterators.count &&
            !take_product(step, plan, level, s))
            return false;
    return true;
}

/* Of what is left, the part that runs if the numbers of the smallest tile compare like that. */
static bool scan_side(Step *step, Plan *plan, Order order, Operator op, ScanList *loops)
{
    Arena *arena = step->scratch;
    Variable *const *numbers = plan->levels[plan->level_count - 1].tiling.numbers;
    const Expr *test =
        expr_relation(arena, index_symbol(arena, numbers[0]), op, index_symbol(arena, numbers[1]));
    Part side = plan->left;
    for (int s = 0; s < statement_count(plan); s++)
        if (side.conditions[s])
            side.conditions[s] = expr_and(arena, side.conditions[s], test);
    return require(step,
                   affine_scan(&plan->embedding.nest, step->graph->arena, &side, order, loops));
}

static bool scan_rest(Step *step, Plan *plan)
{
    Embedding *embedding = &plan->embedding;
    const char *letters = orders[step->settings[ORDER].integer];
    Axis position = {.name = "statement"};
    for (int s = 0; s < statement_count(plan); s++)
        position.values[s] = index_constant(step->scratch, s);
    Order order = {0};
    for (const char *letter = letters; *letter; letter++)
        if (*letter != 'c' || embedding->rank == 2)
            order.axes[order.count++] = *letter == 's'   ? &position
                                        : *letter == 't' ? &embedding->term
                                                         : &embedding->place[*letter == 'c'];
    if (!strchr(letters, 's') && !embedding_find_terms(step, embedding, &plan->left, order))
        return refuse(step, "%s; try order=rcst", step->refusal);
    if (step->settings[DIAGONAL].integer && embedding->rank == 2)
        return scan_side(step, plan, order, OP_EQUAL, &plan->diagonal) &&
               scan_side(step, plan, order, OP_NOT_EQUAL, &plan->rest);
    return require(
        step, affine_scan(&embedding->nest, step->graph->arena, &plan->left, order, &plan->rest));
}

/* How many nodes the loops become, if each of their instances becomes `each`. */
static int64_t size_of(ScanList scans, int64_t each)
{
    int64_t size = 0;
    for_each (scan, scans)
        size += scan->range.iterator || scan->condition
                    ? 1 + size_of(scan->body, each) + size_of(scan->otherwise, each)
                    : each;
    return size;
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    if (!embedding_find(step, &plan->embedding))
        return false;
    if (step->is_sweep && !embedding_is_deep(&plan->embedding, plan->embedding.dominant))
        return refuse(step, "no element is computed from a range of terms");
    for (int s = 0; s < statement_count(plan); s++)
        plan->left.conditions[s] = expr_bool(step->scratch, true);
    plan->level_count = step->settings[INNER].is_set ? 2 : 1;
    for (int k = 0; k < plan->level_count; k++) {
        Level *level = &plan->levels[k];
        if (!cut_tiles(step, plan, level, &step->settings[k ? INNER : SIZES]) ||
            (k == 0 && !take_start(step, plan, level)) ||
            (k < step->settings[PRODUCTS].integer && !take_products(step, plan, level)))
            return false;
    }
    if (!scan_rest(step, plan))
        return false;
    int64_t size = size_of(plan->diagonal, 1) + size_of(plan->rest, 1);
    for (int k = plan->level_count - 1; k >= 0; k--) {
        const Level *level = &plan->levels[k];
        for_each (product, level->products)
            size += size_of(*product, 1);
        size = size_of(level->tiles, size + size_of(level->start, 1));
    }
    return size <= GROWTH_LIMIT || refuse(step, "the tiles would need too many kinds of loops");
}

/* ---- Building */

typedef struct {
    Step *step;
    const Plan *plan;
    Rewriter *symbols; /* from those of the scans to those of the graph */
    int level;         /* whose tiles the instances are; -1 if they are statements */
    const char *label;
} Builder;

static void build(Builder builder, ScanList scans, Region *region);

static void build_tile(Builder builder, const Scan *instance, Region *region)
{
    const Node *nest = builder.step->nodes[0];
    const Level *level = &builder.plan->levels[builder.level];
    for (int d = 0; d < instance->values.count; d++)
        rewriter_set_symbol(builder.symbols, level->tiling.numbers[d],
                            rewrite_index(builder.symbols, instance->values.items[d]));
    int next = builder.level + 1;
    builder.level = -1;
    builder.label = derived_label(builder.step, nest, "start");
    build(builder, level->start, region);
    builder.label = derived_label(builder.step, nest, next == 1 ? "product" : "inner.product");
    for_each (product, level->products)
        build(builder, *product, region);
    bool is_last = next == builder.plan->level_count;
    builder.label = derived_label(builder.step, nest, "diagonal");
    if (is_last)
        build(builder, builder.plan->diagonal, region);
    builder.level = is_last ? -1 : next;
    builder.label = derived_label(builder.step, nest, is_last ? "rest" : "inner");
    build(builder, is_last ? builder.plan->rest : builder.plan->levels[next].tiles, region);
}

static void build_statement(Builder builder, const Scan *instance, Region *region)
{
    Graph *graph = builder.step->graph;
    const Statement *statement =
        &builder.plan->embedding.nest.statements.items[instance->statement];
    Rewriter rewriter = {.arena = graph->arena, .scratch = builder.step->scratch};
    for (int k = 0; k < statement->iterators.count; k++)
        rewriter_set_symbol(&rewriter, statement->iterators.items[k],
                            rewrite_index(builder.symbols, instance->values.items[k]));
    for_each (private, statement->privates)
        rewriter_rename(
            &rewriter, *private,
            transient_create(graph, region, (*private)->name, (*private)->type, 0, NULL));
    for_each (node, statement->nodes)
        region_append(graph, region, node_clone(graph, &rewriter, *node, NULL));
}

static Node *build_loop(Builder builder, const Scan *scan, Region *region)
{
    Graph *graph = builder.step->graph;
    Range range = rewrite_range(builder.symbols, scan->range);
    range.iterator = symbol_create(graph->arena, scan->range.iterator->name);
    rewriter_set_symbol(builder.symbols, scan->range.iterator,
                        index_symbol(graph->arena, range.iterator));
    const char *label = builder.label;
    if (region->owner && region->owner->ranges.count && region->owner->label &&
        strncmp(region->owner->label, label, strlen(label)) == 0)
        label = arena_format(builder.step->scratch, "%s.%s", label, range.iterator->name);
    Node *loop = node_create(graph, scan->is_parallel ? NODE_MAP : NODE_LOOP, label,
                             builder.step->nodes[0]->location);
    loop->is_disjoint = scan->is_disjoint;
    vector_push(graph->arena, &loop->ranges, range);
    return loop;
}

static void build(Builder builder, ScanList scans, Region *region)
{
    Graph *graph = builder.step->graph;
    for_each (scan, scans) {
        if (!scan->range.iterator && !scan->condition) {
            (builder.level < 0 ? build_statement : build_tile)(builder, scan, region);
            continue;
        }
        Node *node =
            scan->condition
                ? branch_create(graph, arena_format(builder.step->scratch, "%s.if", builder.label),
                                builder.step->nodes[0]->location,
                                rewrite_expr(builder.symbols, scan->condition))
                : build_loop(builder, scan, region);
        region_append(graph, region, node);
        build(builder, scan->body, node->body);
        if (scan->condition)
            build(builder, scan->otherwise, node->otherwise);
    }
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Node *nest = step->nodes[0];
    Rewriter symbols = {.arena = step->graph->arena, .scratch = step->scratch};
    Node *holder = node_create(step->graph, NODE_SCOPE, NULL, nest->location);
    node_insert_before(step->graph, nest, holder);
    build((Builder){step, plan, &symbols, 0, derived_label(step, nest, "tiles")},
          plan->levels[0].tiles, holder->body);
    region_move_before(step->graph, holder->body, holder);
    node_delete(step->graph, holder);
    node_delete(step->graph, nest);
}

const Transform blocking = {
    .name = "block",
    .summary = "compute a factorization, a solve or a dynamic program tile by tile",
    .description =
        "The nest need not be perfect, but its ranges must be affine. Its deepest statement adds "
        "terms to the elements of a table, and every other statement is given a place in that table. "
        "`x.tiles` runs over tiles, in parallel fronts. In a tile, `x.start` stores first values, "
        "`x.product` takes all terms whose operands lie in earlier tiles, and `x.rest` takes the "
        "others; with `inner`, `x.inner` does the same again. Loops that can be maps become maps. "
        "Each element gets its terms in the old order, unless they commute. It is refused if the new "
        "order cannot be proved to keep every dependence.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .sweeps_once = true,
    .example_kernel = "kernel solve(n: size, L: f64[n, n], x: f64[n]) {\n"
                      "  rows: for i in 0:n {\n"
                      "    for k in 0:i { x[i] -= L[i, k] * x[k] }\n"
                      "    x[i] /= L[i, i]\n"
                      "  }\n"
                      "}\n",
    .example_script = "block rows sizes=8",
};
