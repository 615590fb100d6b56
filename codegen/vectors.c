/* Spelling out loops in explicit vectors, where the schedule gives a width. */
#include "codegen/passes.h"
#include "graph/rewrite.h"

enum {
    UNROLLED_VECTORS = 8,     /* a longer loop stays a loop, over vectors */
    UNROLLED_TRIPS = 8,       /* of a loop around them */
    UNROLLED_STATEMENTS = 64, /* that unrolling such a loop may give */
    TRANSPOSED_WIDTH = 16,    /* a wider square does not fit the registers */
    EXTREMUM_DEPTH = 4,       /* a min or max spells its operands twice */
};

typedef struct {
    const Variable *lane;
    Table vectors;
} Lanes;

static bool is_vector_variable(const Expr *expr, void *vectors)
{
    return expr->kind == EXPR_ELEMENT && table_get(vectors, expr->variable);
}

bool vectors_vary(const Table *vectors, const Expr *expr, const Variable *lane)
{
    return expr_mentions(expr, lane) || expr_find(expr, is_vector_variable, (void *)vectors);
}

static bool is_contiguous(const Lanes *lanes, const Expr *element)
{
    const Variable *array = element->variable;
    int last = array->rank - 1;
    if (array->rank == 0)
        return table_get(&lanes->vectors, array) != NULL;
    for (int axis = 0; axis <= last; axis++) {
        const Index *subscript = element->subscripts[axis];
        int64_t stride = 0;
        if (!index_is_linear_in(subscript, lanes->lane, &stride) || stride != (axis == last) ||
            index_find(subscript, is_vector_variable, (void *)&lanes->vectors))
            return false;
    }
    return !array->strides || index_is(array->strides[last], 1);
}

static bool expr_fits(const Lanes *lanes, const Expr *expr, int extrema)
{
    if (!type_has_vectors(expr->type))
        return false;
    if (!vectors_vary(&lanes->vectors, expr, lanes->lane))
        return true;
    if (expr->kind == EXPR_ELEMENT)
        return is_contiguous(lanes, expr);
    if (expr->kind == EXPR_OPERATION) {
        Operator op = expr->op;
        bool is_plain = op == OP_NEGATE || (op >= OP_BIT_NOT && op <= OP_DIVIDE) ||
                        (op >= OP_BIT_AND && op <= OP_BIT_XOR) ||
                        (op == OP_ABS && type_is(expr->type, CLASS_REAL));
        if (!is_plain && ((op != OP_MIN && op != OP_MAX) || ++extrema > EXTREMUM_DEPTH))
            return false;
    } else if (expr->kind != EXPR_CAST) {
        return false;
    }
    for (int i = 0; i < expr->operand_count; i++)
        if (!expr_fits(lanes, expr->operands[i], extrema))
            return false;
    return true;
}

bool vectors_fit(Arena *arena, const Statement *loop)
{
    if (loop->kind != STATEMENT_FOR || !loop->is_vector || !loop->vector_width ||
        loop->reductions.count > 0 || !index_is(loop->range.step, 1) || loop->body.count == 0)
        return false;
    Lanes lanes = {.lane = loop->range.iterator};
    for_each (item, loop->body) {
        const Statement *statement = *item;
        if (!statement->value || statement->protection != PROTECTION_NONE ||
            !expr_fits(&lanes, statement->value, 0))
            return false;
        if (statement->kind == STATEMENT_DECLARE && statement->variable->kind != VARIABLE_SYMBOL)
            table_put(arena, &lanes.vectors, statement->variable, statement);
        else if (!statement->target || !is_contiguous(&lanes, statement->target))
            return false;
    }
    return true;
}

static StatementList copy_list(Program *program, Rewriter *rewriter, StatementList list)
{
    Arena *arena = program->arena;
    StatementList copies = {0};
    for_each (original, list) {
        Statement *copy = arena_copy(arena, *original, 1, sizeof *copy);
        copy->comment = NULL;
        copy->value = rewrite_expr(rewriter, copy->value);
        copy->next = rewrite_expr(rewriter, copy->next);
        copy->target = rewrite_expr(rewriter, copy->target);
        if (copy->kind == STATEMENT_FOR)
            copy->range = rewrite_range(rewriter, copy->range);
        if (copy->kind == STATEMENT_DECLARE) {
            copy->variable = variable_copy(arena, copy->variable);
            rewriter_rename(rewriter, (*original)->variable, copy->variable);
            if (copy->lane)
                table_put(arena, &program->vectors, copy->variable, copy);
        }
        copy->body = copy_list(program, rewriter, copy->body);
        vector_push(arena, &copies, copy);
    }
    return copies;
}

StatementList vectors_body_at(Program *program, const Statement *loop, const Index *first)
{
    Arena *arena = program->arena;
    Variable *lane = vectors_fit(arena, loop) ? symbol_create(arena, "lane") : NULL;
    Rewriter rewriter = {.arena = arena};
    rewriter_set_symbol(&rewriter, loop->range.iterator,
                        lane ? index_add(arena, first, index_symbol(arena, lane)) : first);
    StatementList body = copy_list(program, &rewriter, loop->body);
    for (int i = 0; lane && i < body.count; i++) {
        body.items[i]->lane = lane;
        body.items[i]->vector_width = loop->vector_width;
        if (body.items[i]->kind == STATEMENT_DECLARE)
            table_put(arena, &program->vectors, body.items[i]->variable, body.items[i]);
    }
    return body;
}

void vectors_unroll(Program *program, const Statement *loop, int64_t count, StatementList *out)
{
    Arena *arena = program->arena;
    int width = vectors_fit(arena, loop) ? loop->vector_width : 1;
    for (int64_t trip = 0; trip < count; trip += width) {
        const Index *first =
            index_offset(arena, loop->range.begin, trip * loop->range.step->constant);
        tree_extend(arena, out, vectors_body_at(program, loop, first));
    }
}

static void become_block(Statement *loop, StatementList body)
{
    *loop = (Statement){STATEMENT_BLOCK, loop->comment, body, .is_vector = true};
}

/* Whole vectors, and then the loop itself over what they leave. */
static void expand_loop(Program *program, Statement *loop, int64_t count)
{
    Arena *arena = program->arena;
    int width = loop->vector_width;
    int64_t whole = count - count % width;
    const Index *end = index_offset(arena, loop->range.begin, whole);
    StatementList list = {0};
    if (whole / width <= UNROLLED_VECTORS) {
        vectors_unroll(program, loop, whole, &list);
    } else {
        Statement *vectors = tree_statement(arena, STATEMENT_FOR);
        vectors->node = loop->node;
        vectors->range =
            (Range){loop->range.iterator, loop->range.begin, end, index_constant(arena, width)};
        vectors->body = vectors_body_at(program, loop, index_symbol(arena, loop->range.iterator));
        vector_push(arena, &list, vectors);
    }
    if (whole < count) {
        Statement *rest = arena_copy(arena, loop, 1, sizeof *loop);
        rest->comment = NULL;
        rest->range.begin = end;
        vector_push(arena, &list, rest);
    }
    become_block(loop, list);
}

/* Turns two loops that copy a square of one vector's width across its diagonal into one statement.
 */
static bool become_transposition(Arena *arena, Statement *loop)
{
    const Statement *inner = loop->body.count == 1 ? loop->body.items[0] : NULL;
    if (loop->kind != STATEMENT_FOR || !inner || inner->kind != STATEMENT_FOR ||
        !inner->is_vector || inner->vector_width < 2 || inner->vector_width > TRANSPOSED_WIDTH ||
        inner->body.count != 1 || inner->reductions.count ||
        range_mentions(&inner->range, loop->range.iterator))
        return false;
    const Range *ranges[] = {&loop->range, &inner->range};
    for (int k = 0; k < COUNT_OF(ranges); k++)
        if (!index_is(ranges[k]->step, 1) ||
            !index_is(range_count(arena, ranges[k]), inner->vector_width))
            return false;
    const Statement *copy = inner->body.items[0];
    if (copy->kind != STATEMENT_ASSIGN || !copy->target || copy->update ||
        copy->protection != PROTECTION_NONE || copy->value->kind != EXPR_ELEMENT ||
        copy->value->variable == copy->target->variable ||
        !type_is(copy->value->type, CLASS_REAL | CLASS_INTEGER) ||
        !is_contiguous(&(Lanes){.lane = inner->range.iterator}, copy->target) ||
        !is_contiguous(&(Lanes){.lane = loop->range.iterator}, copy->value))
        return false;
    Variable *symbols[] = {symbol_create(arena, "row"), symbol_create(arena, "lane")};
    Rewriter rewriter = {.arena = arena};
    for (int k = 0; k < COUNT_OF(ranges); k++)
        rewriter_set_symbol(&rewriter, ranges[k]->iterator,
                            index_add(arena, ranges[k]->begin, index_symbol(arena, symbols[k])));
    Statement *square = tree_assign(arena, rewrite_expr(&rewriter, copy->target), OP_NONE,
                                    rewrite_expr(&rewriter, copy->value));
    square->row = symbols[0];
    square->lane = symbols[1];
    square->vector_width = inner->vector_width;
    become_block(loop, tree_list(arena, square));
    return true;
}

static void note_travel(Statement *loop)
{
    const Statement *only = loop->body.count == 1 ? loop->body.items[0] : NULL;
    if (loop->kind == STATEMENT_FOR && only && only->kind == STATEMENT_BLOCK &&
        only->body.count == 1 && only->body.items[0]->row)
        only->body.items[0]->travel = &loop->range;
}

/* The statements of a body that is nothing but one block of straight vector code; else none. */
static StatementList straight_code(StatementList body)
{
    if (body.count != 1 || body.items[0]->kind != STATEMENT_BLOCK)
        return (StatementList){0};
    for_each (statement, body.items[0]->body)
        if (!(*statement)->lane || (*statement)->row)
            return (StatementList){0};
    return body.items[0]->body;
}

static void expand_list(Program *program, StatementList list)
{
    Arena *arena = program->arena;
    for_each (item, list) {
        Statement *statement = *item;
        bool is_shared = statement->kind == STATEMENT_PARALLEL;
        if (is_shared)
            statement = tree_shared_loop(statement);
        else if (become_transposition(arena, statement))
            continue;
        expand_list(program, statement->body);
        expand_list(program, statement->otherwise);
        note_travel(statement);
        int64_t count = 0;
        if (is_shared || statement->kind != STATEMENT_FOR || streams_expand(program, statement) ||
            !index_is_constant(range_count(arena, &statement->range), &count) || count < 1)
            continue;
        StatementList straight = straight_code(statement->body), unrolled = {0};
        if (vectors_fit(arena, statement) && count >= statement->vector_width) {
            expand_loop(program, statement, count);
        } else if (straight.count > 0 && count <= UNROLLED_TRIPS && !statement->is_vector &&
                   count * straight.count <= UNROLLED_STATEMENTS) {
            statement->body = straight;
            vectors_unroll(program, statement, count, &unrolled);
            become_block(statement, unrolled);
        }
    }
}

void vectors_expand(Program *program)
{
    expand_list(program, program->body);
}
