/* A long vector loop whose stores are aligned.

   A wide vector that straddles two cache lines costs about twice as much, and a grid's rows start
   anywhere. So the loop begins at the first aligned store, and two more vectors cover the ends.
   Those overlap their neighbours, so some elements are stored twice. If the loop reads what it
   overwrites, the ends are computed first and stored last, and all see the old values. Otherwise
   the vectors go in order, which the prefetchers follow better.

   Where a row is read at several offsets, only the highest is loaded. The others are cut from that
   vector and the one before it. */
#include "analysis/equations.h"
#include "codegen/passes.h"
#include "graph/rewrite.h"

/* Bytes of a vector from which two can be shuffled for less than one is loaded askew. */
enum { SHUFFLED_BYTES = 64 };

/* A row of an array, which the loop reaches through one pointer. */
typedef struct {
    const Expr *sample; /* an element of it */
    Statement *declaration;
    /* The constants of its last subscripts, among those that otherwise equal the sample's. */
    int64_t least, most;
    const Expr *before, *latest; /* the vectors that its loads are cut from, or NULL */
} Row;

typedef struct {
    Program *program;
    const Statement *loop;
    VECTOR(Row) rows;
    StatementList starts; /* declare each row's `before`, with no earlier vector to take it from */
    StatementList body;   /* declarations, and assignments to them */
    StatementList stores; /* of values that those hold */
    StatementList shifts; /* make each row's `latest` its `before` */
    ExprList shuffled;    /* elements that `body` already names */
    ExprList names;
} Stream;

static const Index *last_subscript(const Expr *element)
{
    return element->subscripts[element->variable->rank - 1];
}

static bool is_in_lanes(const Stream *stream, const Expr *expr)
{
    return expr->kind == EXPR_ELEMENT && expr->variable->rank > 0 &&
           index_mentions(last_subscript(expr), stream->loop->range.iterator);
}

/* ---- Whether stores can wait */

static bool may_be_stored(const Expr *expr, void *context)
{
    const Expr *stored = context;
    if (expr->kind != EXPR_ELEMENT || expr->variable != stored->variable)
        return false;
    for (int d = 0; d < expr->variable->rank; d++)
        if (equations_never_equal(expr->subscripts[d], stored->subscripts[d]))
            return false;
    return true;
}

typedef enum { STORES_NONE, STORES_APART, STORES_IN_PLACE, STORES_READ_BACK } Stores;

/* How an iteration's stores to arrays meet its own reads. */
static Stores classify_stores(StatementList body)
{
    Stores kind = STORES_NONE;
    for_each (store, body) {
        const Expr *stored = (*store)->target;
        if (!stored || stored->variable->rank == 0)
            continue;
        kind = kind == STORES_NONE ? STORES_APART : kind;
        for_each (reader, body) {
            if (!expr_find((*reader)->value, may_be_stored, (void *)stored) &&
                !((*reader)->update && expr_find((*reader)->target, may_be_stored, (void *)stored)))
                continue;
            if (reader > store)
                return STORES_READ_BACK;
            kind = STORES_IN_PLACE;
        }
    }
    return kind;
}

/* ---- Rows */

static Row *row_of(Stream *stream, const Expr *element)
{
    Arena *arena = stream->program->arena;
    Variable *array = element->variable;
    for_each (row, stream->rows)
        if (row->sample->variable == array &&
            indices_equal(row->sample->subscripts, element->subscripts, array->rank - 1) &&
            index_is_constant(
                index_subtract(arena, last_subscript(row->sample), last_subscript(element)), NULL))
            return row;
    const Index **start = arena_copy(arena, element->subscripts, array->rank, sizeof *start);
    start[array->rank - 1] = index_constant(arena, 0);
    Variable *pointer =
        variable_create(arena, VARIABLE_TRANSIENT, arena_format(arena, "%s_row", array->name),
                        array->type, 1, array->shape + array->rank - 1);
    Statement *declaration = tree_declare(arena, pointer, expr_element(arena, array, start));
    declaration->place = PLACE_READ_ROW;
    int64_t offset = last_subscript(element)->constant;
    vector_push(arena, &stream->rows, (Row){element, declaration, offset, .most = offset});
    return &stream->rows.items[stream->rows.count - 1];
}

static bool note_load(const Expr *expr, void *context)
{
    Stream *stream = context;
    if (is_in_lanes(stream, expr)) {
        Row *row = row_of(stream, expr);
        int64_t offset = last_subscript(expr)->constant;
        row->least = offset < row->least ? offset : row->least;
        row->most = offset > row->most ? offset : row->most;
    }
    return false;
}

static const Expr *declare_vector(Arena *arena, StatementList *list, const Variable *array,
                                  const char *suffix, const Expr *value)
{
    Variable *vector =
        variable_create(arena, VARIABLE_LOCAL, arena_format(arena, "%s_%s", array->name, suffix),
                        value->type, 0, NULL);
    vector_push(arena, list, tree_declare(arena, vector, value));
    return expr_variable(arena, vector);
}

static void slide_last(StatementList list, const Expr *next, int64_t lanes)
{
    list.items[list.count - 1]->next = next;
    list.items[list.count - 1]->slide = (int)lanes;
}

static const Expr *row_at(Arena *arena, const Row *row, int64_t offset)
{
    const Index *sample = last_subscript(row->sample);
    const Index *subscript = index_offset(arena, sample, offset - sample->constant);
    return expr_element(arena, row->declaration->variable, &subscript);
}

/* Only the top lanes of `before` are ever used, so at a start they come from the lowest load. */
static void carry_row(Stream *stream, Row *row)
{
    Arena *arena = stream->program->arena;
    int width = stream->loop->vector_width;
    uint64_t span = (uint64_t)row->most - (uint64_t)row->least;
    if (width * type_size(row->sample->type) != SHUFFLED_BYTES || span == 0 ||
        span > (uint64_t)width)
        return;
    const Variable *array = row->sample->variable;
    const Expr *lowest = row_at(arena, row, row->least);
    row->before = declare_vector(arena, &stream->starts, array, "before", lowest);
    slide_last(stream->starts, lowest, (int64_t)span);
    row->latest =
        declare_vector(arena, &stream->body, array, "latest", row_at(arena, row, row->most));
    vector_push(arena, &stream->shifts, tree_assign(arena, row->before, OP_NONE, row->latest));
}

static const Expr *load_from_row(const Expr *expr, void *context)
{
    Stream *stream = context;
    Arena *arena = stream->program->arena;
    if (!is_in_lanes(stream, expr))
        return expr;
    const Row *row = row_of(stream, expr);
    int64_t offset = last_subscript(expr)->constant;
    const Expr *element = row_at(arena, row, offset);
    if (!row->latest || offset == row->most)
        return row->latest ? row->latest : element;
    for (int k = 0; k < stream->shuffled.count; k++)
        if (expr_equal(stream->shuffled.items[k], element))
            return stream->names.items[k];
    const Expr *name = declare_vector(arena, &stream->body, expr->variable, "near", row->before);
    slide_last(stream->body, row->latest, stream->loop->vector_width - (row->most - offset));
    vector_push(arena, &stream->shuffled, element);
    vector_push(arena, &stream->names, name);
    return name;
}

/* ---- The loop */

static void split_body(Stream *stream)
{
    Arena *arena = stream->program->arena;
    for_each (statement, stream->loop->body)
        expr_find((*statement)->value, note_load, stream);
    for_each (row, stream->rows)
        carry_row(stream, row);
    Rewriter loads = {.arena = arena, .on_value = load_from_row, .context = stream};
    for_each (item, stream->loop->body) {
        Statement *statement = arena_copy(arena, *item, 1, sizeof *statement);
        statement->value = rewrite_expr(&loads, statement->value);
        if (!statement->target || statement->target->variable->rank == 0) {
            vector_push(arena, &stream->body, statement);
            continue;
        }
        Row *row = row_of(stream, statement->target);
        row->declaration->place = PLACE_WRITTEN_ROW;
        const Expr *target = row_at(arena, row, last_subscript(statement->target)->constant);
        const Expr *value = declare_vector(arena, &stream->body, statement->target->variable, "new",
                                           statement->update ? target : statement->value);
        if (statement->update) {
            statement->target = value;
            vector_push(arena, &stream->body, statement);
        }
        vector_push(arena, &stream->stores, tree_assign(arena, target, OP_NONE, value));
    }
}

/* The statements for the vector at `first`, each part of them at the end of its own list. The
   shifts are left out if their list is NULL. */
static void append_vector(const Stream *stream, const Index *first, StatementList *const lists[4])
{
    Arena *arena = stream->program->arena;
    const StatementList parts[] = {stream->starts, stream->body, stream->stores, stream->shifts};
    Statement loop = *stream->loop;
    loop.body = (StatementList){0};
    for (int part = 0; part < COUNT_OF(parts); part++)
        tree_extend(arena, &loop.body, parts[part]);
    Statement **next = vectors_body_at(stream->program, &loop, first).items;
    for (int part = 0; part < COUNT_OF(parts) && lists[part]; part++)
        for (int k = 0; k < parts[part].count; k++)
            vector_push(arena, lists[part], *next++);
}

/* The loop over the aligned vectors before `last`. */
static void append_middle(const Stream *stream, const Index *last, StatementList *list)
{
    Arena *arena = stream->program->arena;
    const Range *range = &stream->loop->range;
    int width = stream->loop->vector_width;
    Statement *aligned =
        tree_declare(arena, symbol_create(arena, "aligned"),
                     expr_from_index(arena, index_offset(arena, range->begin, width)));
    Rewriter at_begin = {.arena = arena}, at_start = {.arena = arena};
    rewriter_set_symbol(&at_begin, range->iterator, range->begin);
    aligned->aligned = rewrite_expr(&at_begin, stream->stores.items[0]->target);
    aligned->vector_width = width;
    vector_push(arena, list, aligned);

    Statement *middle = tree_statement(arena, STATEMENT_FOR);
    middle->node = stream->loop->node;
    middle->range = (Range){range->iterator, index_symbol(arena, aligned->variable), last,
                            index_constant(arena, width)};
    StatementList starts = {0};
    append_vector(stream, index_symbol(arena, range->iterator),
                  (StatementList *[]){&starts, &middle->body, &middle->body, &middle->body});
    rewriter_set_symbol(&at_start, range->iterator, index_min(arena, middle->range.begin, last));
    for_each (start, starts)
        (*start)->value = (*start)->next = rewrite_expr(&at_start, (*start)->value);
    tree_extend(arena, list, starts);
    vector_push(arena, list, middle);
}

bool streams_expand(Program *program, Statement *loop)
{
    Arena *arena = program->arena;
    if (!loop->node || !loop->node->schedule.is_aligned || !vectors_fit(arena, loop))
        return false;
    Stores stores = classify_stores(loop->body);
    if (stores == STORES_NONE || stores == STORES_READ_BACK)
        return false;
    Statement *plain = arena_copy(arena, loop, 1, sizeof *loop);
    plain->comment = NULL;
    plain->vector_width = 0;
    Stream stream = {.program = program, .loop = loop};
    split_body(&stream);

    const Range *range = &loop->range;
    const Index *last = index_offset(arena, range->end, -loop->vector_width);
    StatementList list = {0}, ends = {0};
    for_each (row, stream.rows)
        vector_push(arena, &list, row->declaration);
    bool is_in_place = stores == STORES_IN_PLACE;
    append_vector(&stream, range->begin,
                  (StatementList *[]){&list, &list, is_in_place ? &ends : &list, NULL});
    StatementList *early = is_in_place ? &list : &ends;
    append_vector(&stream, last, (StatementList *[]){early, early, &ends, NULL});
    append_middle(&stream, last, &list);
    tree_extend(arena, &list, ends);

    Statement *block = tree_statement(arena, STATEMENT_BLOCK);
    block->body = list;
    block->is_vector = true;
    Statement *branch = tree_if(arena, expr_relation(arena, range->begin, OP_LESS_EQUAL, last),
                                tree_list(arena, block));
    branch->otherwise = tree_list(arena, plain);
    branch->comment = loop->comment;
    *loop = *branch;
    return true;
}
