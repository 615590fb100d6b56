/* Register tiles. Where a loop does nothing but update a small local array through short loops in
   vectors, those are unrolled, and each vector of the array becomes a variable around the loop.

   A partial tile runs the same code if what it computes beyond its edge can do no harm: it is real
   arithmetic that reads and writes only the padding of local arrays. */
#include "codegen/passes.h"
#include "graph/rewrite.h"

#include <inttypes.h>

enum { REGISTER_LIMIT = 64, STATEMENT_LIMIT = 512 };

/* A short loop with fewer values in a partial tile. */
typedef struct {
    Range range;
    const Index *full_end;
} Edge;

typedef struct {
    Program *program;
    Arena *arena;
    Summary summary; /* of the loop */
    Variable *array;
    int width;
    VECTOR(Edge) edges;
    bool may_overrun; /* a partial tile may run as a full one */

    StatementList body;
    Variable *lane;         /* of the statement being rewritten */
    Table registers;        /* name -> the DECLARE that loads it */
    StatementList operands; /* the DECLAREs of what the body reads from memory */
    bool has_failed;
} Tile;

static bool find_impure(const Expr *expr, void *context)
{
    (void)context;
    return !type_is(expr->type, CLASS_REAL) || expr->kind == EXPR_CALL;
}

/* Whether every value of the edge's iterator beyond its end falls into the element's padding. */
static bool has_padding_for(const Tile *tile, const Expr *element, const Edge *edge,
                            bool is_written)
{
    Arena *arena = tile->arena;
    const Variable *array = element->variable;
    const Range *range = &edge->range;
    const Index *offset = index_subtract(arena, index_symbol(arena, range->iterator), range->begin);
    int64_t full = index_subtract(arena, edge->full_end, range->begin)->constant, room = 0;
    bool is_moved = false;
    for (int axis = 0; axis < array->rank; axis++) {
        if (!index_mentions(element->subscripts[axis], range->iterator))
            continue;
        is_moved = true;
        if (array->kind != VARIABLE_TRANSIENT || array->strides ||
            !index_equal(element->subscripts[axis], offset) ||
            !index_is_constant(tree_shape(tile->program, array)[axis], &room) || room < full)
            return false;
        if (is_written &&
            !index_equal(array->shape[axis], index_subtract(arena, range->end, range->begin)))
            return false;
    }
    return is_moved || !is_written;
}

static bool overrun_is_harmless(const Tile *tile, Statement *loop, const Edge *edge)
{
    Summary summary = summary_of_one(tile->arena, loop);
    for_each (entry, summary.usages.entries) {
        const Usage *usage = entry->value;
        bool is_own = table_get(&summary.inside, usage->array);
        for_each (touch, usage->touches)
            if (expr_find(touch->statement->value, find_impure, NULL) ||
                (usage->is_written && !is_own && usage->array != tile->array) ||
                !has_padding_for(tile, touch->element, edge, usage->array == tile->array))
                return false;
    }
    for_each (entry, summary.inside.entries) {
        const Statement *inner = entry->value;
        if (inner->kind == STATEMENT_FOR && range_mentions(&inner->range, edge->range.iterator))
            return false;
    }
    return index_is(loop->range.step, 1);
}

/* The trips of a short loop in a full tile, or 0. */
static int64_t full_count(Tile *tile, Statement *loop)
{
    Arena *arena = tile->arena;
    Range range = loop->range;
    int64_t count = 0;
    if (index_is_constant(range_count(arena, &range), &count))
        return count > 0 && count <= STATEMENT_LIMIT ? count : 0;
    Edge edge = {range, tiles_full_end(arena, loop)};
    if (!edge.full_end || !summary_keeps_index(&tile->summary, range.end) ||
        !summary_keeps_index(&tile->summary, range.begin))
        return 0;
    tile->may_overrun = tile->may_overrun && overrun_is_harmless(tile, loop, &edge);
    range.end = edge.full_end;
    count = range_count(arena, &range)->constant;
    for_each (known, tile->edges)
        if (index_equal(known->range.begin, range.begin) &&
            index_equal(known->range.end, edge.range.end) &&
            index_equal(known->full_end, range.end))
            return count;
    vector_push(arena, &tile->edges, edge);
    return count;
}

static bool holds_only_loops(const Statement *loop)
{
    for_each (statement, loop->body)
        if ((*statement)->kind != STATEMENT_FOR ||
            range_mentions(&(*statement)->range, loop->range.iterator))
            return false;
    return true;
}

/* Unrolls the list into the tile's body; false unless that is all vector code of one width. */
static bool unroll(Tile *tile, StatementList list)
{
    for_each (item, list) {
        Statement *statement = *item;
        if (statement->lane) {
            vector_push(tile->arena, &tile->body, statement);
            if (tile->body.count > STATEMENT_LIMIT)
                return false;
            continue;
        }
        int64_t count = statement->kind == STATEMENT_FOR ? full_count(tile, statement) : 0;
        if (count == 0 || statement->body.count == 0 || statement->reductions.count > 0)
            return false;
        if (vectors_fit(tile->arena, statement)) {
            tile->width = tile->width ? tile->width : statement->vector_width;
            if (statement->vector_width != tile->width || count % tile->width != 0)
                return false;
        }
        StatementList unrolled = {0};
        if (!vectors_fit(tile->arena, statement) && !holds_only_loops(statement))
            return false;
        vectors_unroll(tile->program, statement, count, &unrolled);
        if (!unroll(tile, unrolled))
            return false;
    }
    return true;
}

/* The variable for an element of the array that is a whole vector at a constant place. */
static const Expr *use_register(const Expr *element, void *context)
{
    Tile *tile = context;
    Arena *arena = tile->arena;
    if (element->variable != tile->array)
        return element;
    Text name = {.arena = arena};
    text_append(&name, tile->array->name);
    for (int axis = 0; axis < tile->array->rank; axis++) {
        bool is_last = axis == tile->array->rank - 1;
        int unit = is_last ? tile->width : 1;
        const Index *first = element->subscripts[axis];
        if (is_last)
            first = index_subtract(arena, first, index_symbol(arena, tile->lane));
        int64_t at = 0, room = 0;
        tile->has_failed |=
            !index_is_constant(first, &at) || at < 0 || at % unit != 0 ||
            !index_is_constant(tree_shape(tile->program, tile->array)[axis], &room) ||
            at > room - unit;
        text_format(&name, "_%" PRId64, at / unit);
    }
    Statement *load = table_get_text(&tile->registers, text_string(&name));
    if (!load) {
        Variable *variable =
            variable_create(arena, VARIABLE_TRANSIENT, text_string(&name), element->type, 0, NULL);
        load = tree_declare(arena, variable, element);
        load->lane = tile->lane;
        load->vector_width = tile->width;
        table_put_text(arena, &tile->registers, variable->name, load);
        table_put(arena, &tile->program->vectors, variable, load);
    }
    return expr_variable(arena, load->variable);
}

static bool is_lazy(const Expr *expr, void *context)
{
    (void)context;
    return expr_is_lazy(expr);
}

/* Names an element that the loop does not write, so that it is spelt once for all its uses. */
static const Expr *use_operand(const Expr *expr, void *context)
{
    Tile *tile = context;
    Arena *arena = tile->arena;
    if (expr->kind != EXPR_ELEMENT || expr->variable->rank == 0)
        return expr;
    const Usage *usage = table_get(&tile->summary.usages, expr->variable);
    for (int axis = 0; axis < expr->variable->rank; axis++)
        if (usage->is_written || expr->subscripts[axis]->has_value)
            return expr;
    int number = 0;
    for_each (item, tile->operands) {
        const Statement *operand = *item;
        if (operand->value->variable != expr->variable)
            continue;
        Rewriter same_lane = {.arena = arena};
        if (operand->lane)
            rewriter_rename(&same_lane, operand->lane, tile->lane);
        if (expr_equal(rewrite_expr(&same_lane, operand->value), expr))
            return expr_variable(arena, operand->variable);
        number++;
    }
    const char *name = arena_format(arena, "%s_%d", expr->variable->name, number);
    Variable *variable = variable_create(arena, VARIABLE_TRANSIENT, name, expr->type, 0, NULL);
    Statement *operand = tree_declare(arena, variable, expr);
    if (expr_mentions(expr, tile->lane)) {
        operand->lane = tile->lane;
        operand->vector_width = tile->width;
        table_put(arena, &tile->program->vectors, variable, operand);
    }
    vector_push(arena, &tile->operands, operand);
    vector_push(arena, &tile->body, operand);
    return expr_variable(arena, variable);
}

static void rewrite_body(Tile *tile)
{
    Rewriter registers = {.arena = tile->arena, .on_element = use_register, .context = tile};
    Rewriter operands = {.arena = tile->arena, .on_value = use_operand, .context = tile};
    StatementList unrolled = tile->body;
    tile->body = (StatementList){0};
    for_each (item, unrolled) {
        Statement *statement = *item;
        tile->lane = statement->lane;
        statement->target = rewrite_expr(&registers, statement->target);
        statement->value = rewrite_expr(&registers, statement->value);
        if (!expr_find(statement->value, is_lazy, NULL))
            statement->value = rewrite_expr(&operands, statement->value);
        vector_push(tile->arena, &tile->body, statement);
    }
}

/* The loop on registers, between their loads and stores; or NULL. */
static Statement *build_kernel(Tile *tile, const Statement *loop)
{
    Arena *arena = tile->arena;
    if (!unroll(tile, loop->body))
        return NULL;
    rewrite_body(tile);
    if (tile->has_failed || tile->registers.entries.count > REGISTER_LIMIT)
        return NULL;

    Statement *kernel = tree_statement(arena, STATEMENT_BLOCK);
    Statement *inner = arena_copy(arena, loop, 1, sizeof *loop);
    kernel->is_vector = true;
    inner->comment = NULL;
    inner->body = tile->body;
    for_each (entry, tile->registers.entries)
        vector_push(arena, &kernel->body, entry->value);
    vector_push(arena, &kernel->body, inner);
    for_each (entry, tile->registers.entries) {
        const Statement *load = entry->value;
        Statement *store =
            tree_assign(arena, load->value, OP_NONE, expr_variable(arena, load->variable));
        store->lane = load->lane;
        store->vector_width = tile->width;
        vector_push(arena, &kernel->body, store);
    }
    return kernel;
}

/* Zeroes the padding of a partial tile, where stray denormal numbers would be slow. */
static Statement *clear_partial(const Tile *tile)
{
    Arena *arena = tile->arena;
    const Expr *is_partial = NULL;
    const Index *const *padded = tree_shape(tile->program, tile->array);
    for (int axis = 0; axis < tile->array->rank; axis++)
        if (!index_equal(tile->array->shape[axis], padded[axis]))
            is_partial =
                expr_or(arena, is_partial,
                        expr_relation(arena, tile->array->shape[axis], OP_LESS, padded[axis]));
    Statement *branch = tree_if(arena, is_partial, (StatementList){0});
    for_each (entry, tile->registers.entries) {
        const Statement *load = entry->value;
        Statement *clear =
            tree_assign(arena, load->value, OP_NONE, expr_integer(arena, tile->array->type, 0));
        clear->lane = load->lane;
        clear->vector_width = tile->width;
        vector_push(arena, &branch->body, clear);
    }
    return is_partial ? branch : NULL;
}

static bool is_perfect(const Statement *loop)
{
    for_each (statement, loop->body)
        if ((*statement)->kind == STATEMENT_FOR)
            return loop->body.count == 1 && is_perfect(*statement);
    return true;
}

/* Replaces the loop if it is a register tile of the array that `declaration` declares. */
static bool try_tile(Program *program, Statement *loop, const Summary *summary,
                     const Statement *declaration, Table *clears)
{
    Arena *arena = program->arena;
    Tile tile = {program, arena, *summary, declaration->variable, .may_overrun = true};
    Statement *kernel = build_kernel(&tile, loop);
    if (!kernel)
        return false;
    const Expr *condition = NULL;
    for_each (edge, tile.edges)
        condition =
            expr_and(arena, condition,
                     tile.may_overrun
                         ? expr_relation(arena, edge->range.begin, OP_LESS, edge->range.end)
                         : expr_relation(arena, edge->full_end, OP_LESS_EQUAL, edge->range.end));
    if (condition && tile.may_overrun)
        table_put(arena, clears, declaration, clear_partial(&tile));
    Statement *whole = condition ? tree_if(arena, condition, tree_list(arena, kernel)) : kernel;
    whole->comment = loop->comment;
    /* A perfect nest has nothing to do if one of its ranges is empty. */
    if (condition && !(tile.may_overrun && is_perfect(loop))) {
        whole->otherwise = tree_list(arena, arena_copy(arena, loop, 1, sizeof *loop));
        whole->otherwise.items[0]->comment = NULL;
    }
    *loop = *whole;
    return true;
}

typedef struct {
    Program *program;
    Table declarations; /* array on the stack -> its DECLARE */
    Table clears;       /* DECLARE -> what follows it */
} Finder;

static bool try_loop(Finder *finder, Statement *loop)
{
    if (loop->kind != STATEMENT_FOR || loop->is_vector || finder->declarations.entries.count == 0)
        return false;
    Summary summary = summary_of_one(finder->program->arena, loop);
    if (summary.has_team || summary.has_own_array || summary.has_address || summary.has_jump)
        return false;
    for_each (entry, summary.usages.entries) {
        const Usage *usage = entry->value;
        const Statement *declaration = table_get(&finder->declarations, usage->array);
        bool is_repeated = declaration && usage->is_written;
        for_each (touch, usage->touches)
            is_repeated = is_repeated && !expr_mentions(touch->element, loop->range.iterator);
        if (is_repeated)
            return try_tile(finder->program, loop, &summary, declaration, &finder->clears);
    }
    return false;
}

static void find_tiles(Finder *finder, StatementList *list)
{
    Arena *arena = finder->program->arena;
    for_each (item, *list) {
        Statement *statement = *item;
        if (statement->place == PLACE_STACK && !statement->variable->strides)
            table_put(arena, &finder->declarations, statement->variable, statement);
        if (statement->kind == STATEMENT_PARALLEL) {
            /* An array from outside is shared, so no thread may hold it in registers. */
            Finder inner = {.program = finder->program};
            find_tiles(&inner, &tree_shared_loop(statement)->body);
        } else if (!try_loop(finder, statement)) {
            find_tiles(finder, &statement->body);
            find_tiles(finder, &statement->otherwise);
        }
    }
    StatementList cleared = {0};
    for_each (statement, *list) {
        Statement *clear = table_get(&finder->clears, *statement);
        vector_push(arena, &cleared, *statement);
        if (clear)
            vector_push(arena, &cleared, clear);
    }
    *list = cleared;
}

void registers_assign(Program *program)
{
    find_tiles(&(Finder){.program = program}, &program->body);
}
