/* Loops for the instances of a nest, from isl's generator. */
#include "analysis/polyhedra.h"

#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/union_map.h>

/* After the axes come the statement's position, and what the axes leave of its iterators. */
enum { DEPTH_LIMIT = 16 };

typedef struct {
    const AffineNest *nest;
    Arena *arena;
    const Part *part;
    Order order;
    int parallel_depth; /* of loops over tiles; -1 if none is */
    bool is_of_tiles, has_failed;
    isl_id *ids[DEPTH_LIMIT];
    const Index *times[DEPTH_LIMIT];
    /* 0 until asked, then 1 if the axis carries a dependence between the two, else -1. */
    signed char carries[AFFINE_AXIS_LIMIT][AFFINE_STATEMENT_LIMIT][AFFINE_STATEMENT_LIMIT];
    bool tiles_meet; /* those of one front, in updates */
} Scanner;

static int depth_of(const Scanner *scanner, const isl_id *id)
{
    for (int depth = 0; depth < DEPTH_LIMIT; depth++)
        if (scanner->ids[depth] == id)
            return depth;
    return -1;
}

/* ---- Expressions. These take their isl argument. */

static const Index *no_index(Scanner *scanner)
{
    scanner->has_failed = true;
    return index_constant(scanner->arena, 0);
}

static const Index *read_leaf(Scanner *scanner, __isl_keep isl_ast_expr *expr)
{
    if (isl_ast_expr_get_type(expr) == isl_ast_expr_int) {
        isl_val *value = isl_ast_expr_int_get_val(expr);
        bool fits = isl_val_cmp_si(value, 1L << 40) < 0 && isl_val_cmp_si(value, -(1L << 40)) > 0;
        int64_t constant = fits ? isl_val_get_num_si(value) : 0;
        isl_val_free(value);
        return fits ? index_constant(scanner->arena, constant) : no_index(scanner);
    }
    isl_id *id = isl_ast_expr_id_get_id(expr);
    int depth = depth_of(scanner, id);
    const Unknown *unknown = isl_id_get_user(id);
    isl_id_free(id);
    if (depth >= 0 && scanner->times[depth])
        return scanner->times[depth];
    if (depth >= 0 || !unknown || !unknown->symbol || unknown->side != SIDE_SHARED)
        return no_index(scanner);
    return index_symbol(scanner->arena, (Variable *)unknown->symbol);
}

static const Index *apply_operator(Scanner *scanner, enum isl_ast_expr_op_type op,
                                   const Index *left, const Index *right)
{
    Arena *arena = scanner->arena;
    switch (op) {
    case isl_ast_expr_op_add:
        return index_add(arena, left, right);
    case isl_ast_expr_op_sub:
        return index_subtract(arena, left, right);
    case isl_ast_expr_op_mul:
        return index_multiply(arena, left, right);
    case isl_ast_expr_op_div:
    case isl_ast_expr_op_fdiv_q:
    case isl_ast_expr_op_pdiv_q:
        return index_floor_divide(arena, left, right);
    case isl_ast_expr_op_pdiv_r:
    case isl_ast_expr_op_zdiv_r:
        return index_modulo(arena, left, right);
    default:
        return no_index(scanner);
    }
}

/* `sign * expr + offset`, with both moved inside a min or max. */
static const Index *read_index(Scanner *scanner, isl_ast_expr *expr, int sign, int offset)
{
    Arena *arena = scanner->arena;
    bool is_leaf = isl_ast_expr_get_type(expr) != isl_ast_expr_op;
    enum isl_ast_expr_op_type op = is_leaf ? isl_ast_expr_op_error : isl_ast_expr_op_get_type(expr);
    const Index *index = NULL;
    if (op == isl_ast_expr_op_min || op == isl_ast_expr_op_max) {
        AtomKind kind = (op == isl_ast_expr_op_min) == (sign > 0) ? ATOM_MIN : ATOM_MAX;
        for (int k = 0; k < isl_ast_expr_op_get_n_arg(expr); k++) {
            const Index *next = read_index(scanner, isl_ast_expr_op_get_arg(expr, k), sign, offset);
            index = index ? index_combine(arena, kind, index, next) : next;
        }
    } else {
        if (is_leaf)
            index = expr ? read_leaf(scanner, expr) : NULL;
        else if (op == isl_ast_expr_op_minus)
            index = read_index(scanner, isl_ast_expr_op_get_arg(expr, 0), -1, 0);
        else if (isl_ast_expr_op_get_n_arg(expr) == 2)
            index = apply_operator(scanner, op,
                                   read_index(scanner, isl_ast_expr_op_get_arg(expr, 0), 1, 0),
                                   read_index(scanner, isl_ast_expr_op_get_arg(expr, 1), 1, 0));
        if (index)
            index = index_offset(arena, index_scale(arena, index, sign), offset);
    }
    isl_ast_expr_free(expr);
    return index && !index->overflowed ? index : no_index(scanner);
}

static Operator operator_of(__isl_keep isl_ast_expr *expr)
{
    if (isl_ast_expr_get_type(expr) != isl_ast_expr_op)
        return OP_NONE;
    switch (isl_ast_expr_op_get_type(expr)) {
    case isl_ast_expr_op_and:
    case isl_ast_expr_op_and_then:
        return OP_AND;
    case isl_ast_expr_op_or:
    case isl_ast_expr_op_or_else:
        return OP_OR;
    case isl_ast_expr_op_eq:
        return OP_EQUAL;
    case isl_ast_expr_op_le:
        return OP_LESS_EQUAL;
    case isl_ast_expr_op_lt:
        return OP_LESS;
    case isl_ast_expr_op_ge:
        return OP_GREATER_EQUAL;
    case isl_ast_expr_op_gt:
        return OP_GREATER;
    default:
        return OP_NONE;
    }
}

static const Expr *read_condition(Scanner *scanner, isl_ast_expr *expr)
{
    Arena *arena = scanner->arena;
    Operator op = operator_of(expr);
    if (op == OP_NONE)
        return expr_relation(arena, read_index(scanner, expr, 1, 0), OP_NOT_EQUAL,
                             index_constant(arena, 0));
    isl_ast_expr *left = isl_ast_expr_op_get_arg(expr, 0);
    isl_ast_expr *right = isl_ast_expr_op_get_arg(expr, 1);
    isl_ast_expr_free(expr);
    if (op == OP_AND || op == OP_OR)
        return expr_binary(arena, op, read_condition(scanner, left),
                           read_condition(scanner, right));
    return expr_relation(arena, read_index(scanner, left, 1, 0), op,
                         read_index(scanner, right, 1, 0));
}

/* ---- Statements. These return the set of statements that they run, as bits. */

static unsigned read_node(Scanner *scanner, isl_ast_node *node, ScanList *list);

static bool runs_at_once(Scanner *scanner, int depth, unsigned statements)
{
    const AffineNest *nest = scanner->nest;
    if (scanner->is_of_tiles)
        return depth == scanner->parallel_depth;
    if (depth >= scanner->order.count)
        return false;
    Order prefix = scanner->order;
    prefix.count = depth + 1;
    for (int first = 0; first < nest->statements.count; first++)
        for (int second = 0; second < nest->statements.count; second++) {
            if (!(statements >> first & 1) || !(statements >> second & 1))
                continue;
            signed char *carries = &scanner->carries[depth][first][second];
            if (!*carries)
                *carries = polyhedra_carries(nest, scanner->part, prefix, first, second) ? 1 : -1;
            if (*carries > 0)
                return false;
        }
    return true;
}

static unsigned read_loop(Scanner *scanner, __isl_keep isl_ast_node *node, Scan *loop)
{
    Arena *arena = scanner->arena;
    isl_ast_expr *iterator = isl_ast_node_for_get_iterator(node);
    isl_ast_expr *test = isl_ast_node_for_get_cond(node);
    isl_id *id = isl_ast_expr_id_get_id(iterator);
    int depth = depth_of(scanner, id);
    Operator op = operator_of(test);
    isl_ast_expr *tested = op ? isl_ast_expr_op_get_arg(test, 0) : NULL;
    unsigned statements = 0;
    if (depth >= 0 && (op == OP_LESS || op == OP_LESS_EQUAL) &&
        isl_ast_expr_is_equal(tested, iterator) == isl_bool_true) {
        const Axis *axis = depth < scanner->order.count ? scanner->order.axes[depth] : NULL;
        int sign = axis && axis->is_descending ? -1 : 1;
        loop->range = (Range){
            symbol_create(arena, axis ? axis->name : "inner"),
            read_index(scanner, isl_ast_node_for_get_init(node), sign, 0),
            read_index(scanner, isl_ast_expr_op_get_arg(test, 1), sign, op == OP_LESS ? 0 : sign),
            read_index(scanner, isl_ast_node_for_get_inc(node), sign, 0)};
        scanner->times[depth] = index_scale(arena, index_symbol(arena, loop->range.iterator), sign);
        statements = read_node(scanner, isl_ast_node_for_get_body(node), &loop->body);
        scanner->times[depth] = NULL;
        loop->is_parallel = runs_at_once(scanner, depth, statements);
        loop->is_disjoint = loop->is_parallel && !scanner->tiles_meet;
    } else {
        scanner->has_failed = true;
    }
    isl_id_free(id);
    isl_ast_expr_free(tested);
    isl_ast_expr_free(test);
    isl_ast_expr_free(iterator);
    return statements;
}

static unsigned read_instance(Scanner *scanner, __isl_keep isl_ast_node *node, Scan *instance)
{
    isl_ast_expr *call = isl_ast_node_user_get_expr(node);
    isl_ast_expr *name = isl_ast_expr_op_get_arg(call, 0);
    isl_id *id = isl_ast_expr_id_get_id(name);
    const Statement *statement = isl_id_get_user(id);
    instance->statement = statement ? (int)(statement - scanner->nest->statements.items) : 0;
    for (int k = 1; k < isl_ast_expr_op_get_n_arg(call); k++)
        vector_push(scanner->arena, &instance->values,
                    read_index(scanner, isl_ast_expr_op_get_arg(call, k), 1, 0));
    isl_id_free(id);
    isl_ast_expr_free(name);
    isl_ast_expr_free(call);
    return 1U << instance->statement;
}

static unsigned read_node(Scanner *scanner, isl_ast_node *node, ScanList *list)
{
    enum isl_ast_node_type type = node ? isl_ast_node_get_type(node) : isl_ast_node_error;
    unsigned statements = 0;
    Scan scan = {0};
    if (type == isl_ast_node_block) {
        isl_ast_node_list *children = isl_ast_node_block_get_children(node);
        for (int k = 0; k < isl_ast_node_list_size(children); k++)
            statements |= read_node(scanner, isl_ast_node_list_get_at(children, k), list);
        isl_ast_node_list_free(children);
    } else if (type == isl_ast_node_for) {
        statements = read_loop(scanner, node, &scan);
    } else if (type == isl_ast_node_user) {
        statements = read_instance(scanner, node, &scan);
    } else if (type == isl_ast_node_if) {
        scan.condition = read_condition(scanner, isl_ast_node_if_get_cond(node));
        statements = read_node(scanner, isl_ast_node_if_get_then_node(node), &scan.body);
        if (isl_ast_node_if_has_else_node(node) == isl_bool_true)
            statements |= read_node(scanner, isl_ast_node_if_get_else_node(node), &scan.otherwise);
    } else {
        scanner->has_failed = true;
    }
    if (type != isl_ast_node_block)
        vector_push(scanner->arena, list, scan);
    isl_ast_node_free(node);
    return statements;
}

static Answer generate(Scanner *scanner, isl_union_map *schedule, ScanList *loops)
{
    const Polyhedra *polyhedra = scanner->nest->polyhedra;
    Model *model = polyhedra->model;
    isl_id_list *ids = isl_id_list_alloc(model->isl, DEPTH_LIMIT);
    for (int depth = 0; depth < DEPTH_LIMIT; depth++) {
        scanner->ids[depth] = isl_id_alloc(model->isl, "time", &scanner->times[depth]);
        ids = isl_id_list_add(ids, isl_id_copy(scanner->ids[depth]));
    }
    isl_ast_build *build = isl_ast_build_from_context(isl_set_copy(polyhedra->known));
    build = isl_ast_build_set_iterators(build, ids);
    *loops = (ScanList){0};
    read_node(scanner, isl_ast_build_node_from_schedule_map(build, schedule), loops);
    isl_ast_build_free(build);
    for (int depth = 0; depth < DEPTH_LIMIT; depth++)
        isl_id_free(scanner->ids[depth]);
    if (isl_ctx_last_error(model->isl) == isl_error_quota)
        return polyhedra_past_quota(scanner->nest);
    if (scanner->has_failed || affine_is_past_quota(scanner->nest))
        return analysis_answer(model->analysis, VERDICT_UNKNOWN, NULL,
                               "no ranges were found for the new loops");
    return ANSWER_PROVED;
}

static Answer keeps_all(const AffineNest *nest, const Part *part, Order order, bool breaks_ties)
{
    Answer answer = ANSWER_PROVED;
    for (int first = 0; first < nest->statements.count; first++)
        for (int second = 0; proved(answer) && second < nest->statements.count; second++)
            answer = affine_keeps(nest, part, order, first, second, breaks_ties);
    return answer;
}

Answer affine_scan(const AffineNest *nest, Arena *arena, const Part *part, Order order,
                   ScanList *loops)
{
    Answer answer = keeps_all(nest, part, order, true);
    if (!proved(answer))
        return answer;
    Model *model = nest->polyhedra->model;
    isl_union_map *schedule = isl_union_map_empty_ctx(model->isl);
    for (int s = 0; s < nest->statements.count; s++) {
        if (!part->conditions[s])
            continue;
        IndexList time = {0};
        for (int k = 0; k < order.count; k++)
            vector_push(model->arena, &time,
                        index_scale(model->arena, order.axes[k]->values[s],
                                    order.axes[k]->is_descending ? -1 : 1));
        vector_push(model->arena, &time, index_constant(model->arena, s));
        isl_map *times = isl_map_intersect_domain(polyhedra_map(nest, s, time),
                                                  polyhedra_instances(nest, part, s));
        isl_id *name = isl_id_alloc(model->isl, "statement", &nest->statements.items[s]);
        schedule = isl_union_map_add_map(schedule, isl_map_set_tuple_id(times, isl_dim_in, name));
    }
    schedule = isl_union_map_intersect_params(schedule, isl_set_copy(nest->polyhedra->known));
    Scanner scanner = {.nest = nest, .arena = arena, .part = part, .order = order};
    return generate(&scanner, schedule, loops);
}

/* ---- Tiles */

/* A convex set of tile numbers that covers the part. */
static isl_set *tiles_of(const AffineNest *nest, const Part *part, const Tiling *tiling)
{
    Model *model = nest->polyhedra->model;
    int count = tiling->order.count;
    isl_set *tiles = isl_set_empty(isl_space_set_alloc(model->isl, 0, (unsigned)count));
    for (int s = 0; s < nest->statements.count; s++) {
        IndexList numbers = {0};
        for (int k = 0; part->conditions[s] && k < count; k++)
            vector_push(model->arena, &numbers,
                        index_floor_divide(model->arena, tiling->order.axes[k]->values[s],
                                           index_constant(model->arena, tiling->sizes[k])));
        if (numbers.count)
            tiles = isl_set_union(tiles, isl_set_apply(polyhedra_instances(nest, part, s),
                                                       polyhedra_map(nest, s, numbers)));
    }
    tiles = isl_set_intersect_params(tiles, isl_set_copy(nest->polyhedra->known));
    tiles = isl_set_remove_divs(tiles);
    isl_set *hull = isl_set_from_basic_set(isl_set_simple_hull(isl_set_copy(tiles)));
    if (isl_set_is_bounded(hull) != isl_bool_true) {
        isl_set_free(hull);
        return isl_set_coalesce(tiles);
    }
    isl_set_free(tiles);
    return hull;
}

static void assume_tile(AffineNest *nest, const Tiling *tiling, isl_set *tiles)
{
    Polyhedra *polyhedra = nest->polyhedra;
    Model *model = polyhedra->model;
    isl_id_list *ids = isl_id_list_alloc(model->isl, 2);
    for (int k = 0; k < tiling->order.count; k++)
        ids = isl_id_list_add(
            ids, isl_id_copy(model_iterator(model, tiling->numbers[k], SIDE_SHARED)->id));
    isl_space *space = isl_space_set_alloc(model->isl, 0, (unsigned)tiling->order.count);
    isl_set *known = isl_set_bind(tiles, isl_multi_id_from_id_list(space, ids));
    polyhedra->known = model_keep(model, isl_set_intersect(known, isl_set_copy(polyhedra->known)));
}

Answer affine_scan_tiles(AffineNest *nest, Arena *arena, const Part *part, const Tiling *tiling,
                         ScanList *loops)
{
    Model *model = nest->polyhedra->model;
    int count = tiling->order.count, parallel = -1, signs[2] = {0};
    Axis axes[2] = {0};
    for (int k = 0; k < count; k++) {
        const Axis *axis = tiling->order.axes[k];
        Answer answer = keeps_all(nest, part, (Order){{axis}, 1}, false);
        if (!proved(answer))
            return answer;
        if (tiling->is_threaded && affine_is_parallel(nest, part, axis))
            parallel = k;
        signs[k] = axis->is_descending ? -1 : 1;
        axes[k] = (Axis){.name = tiling->numbers[k]->name, .is_descending = axis->is_descending};
    }
    /* Tiles of one front can meet only in updates that commute, which a map allows. */
    bool has_fronts = tiling->is_threaded && count == 2 && parallel < 0;
    int outer = parallel == 1, inner = 1 - outer;
    Scanner scanner = {.nest = nest,
                       .arena = arena,
                       .order = {{&axes[outer], &axes[inner]}, count},
                       .parallel_depth = has_fronts ? 1 : (parallel < 0 ? -1 : 0),
                       .is_of_tiles = true};
    for (int k = 0; has_fronts && k < count; k++)
        scanner.tiles_meet |= polyhedra_updates_cross(nest, part, tiling->order.axes[k]);
    if (has_fronts)
        axes[0] = (Axis){.name = "front"};
    const char *text = arena_format(model->arena, "{ tile[t0] -> [%d * t0] }", signs[0]);
    if (count == 2)
        text = arena_format(model->arena, "{ tile[t0, t1] -> [%d * t%d + %d * t1, %d * t%d] }",
                            signs[outer], outer, has_fronts ? signs[1] : 0, signs[inner], inner);
    isl_set *tiles = tiles_of(nest, part, tiling);
    isl_map *times = isl_map_intersect_domain(isl_map_read_from_str(model->isl, text),
                                              isl_set_set_tuple_name(isl_set_copy(tiles), "tile"));
    Answer answer = generate(&scanner, isl_union_map_from_map(times), loops);
    assume_tile(nest, tiling, tiles);
    return answer;
}
