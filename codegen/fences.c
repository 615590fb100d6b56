/* Keeping gcc's vectorizer out of loops that it gets wrong.

   gcc 12 gathers the neighbouring accesses of a loop that moves by several elements into groups,
   and moves each group to one place in the body. That can carry a store past an access that a later
   iteration makes to the same element, and it does not notice. */
#include "codegen/passes.h"

/* gcc unrolls a loop this short before it vectorizes the one around it. */
enum { UNROLLED_TRIP_LIMIT = 16 };

/* A fence is always safe, so the accesses to one array are compared in pairs only up to so many. */
enum { COMPARED_TOUCH_LIMIT = 256 };

/* Within its row, if rows lie anywhere. NULL if it overflows. */
static const Index *offset_of(const Program *program, const Expr *element)
{
    Arena *arena = program->arena;
    const Variable *array = element->variable;
    const Index *const *shape = tree_shape(program, array);
    const Index *offset = index_constant(arena, 0);
    for (int axis = array->is_row_table; axis < array->rank; axis++) {
        const Index *subscript = element->subscripts[axis];
        if (array->strides)
            subscript = index_multiply(arena, subscript, array->strides[axis]);
        else
            offset = index_multiply(arena, offset, shape[axis]);
        offset = index_add(arena, offset, subscript);
    }
    return offset->overflowed ? NULL : offset;
}

/* Whether the store, which moves by `stride`, may reach what the other touches in a later
   iteration and at a later place in the body, once short loops are unrolled. */
static bool feeds_forward(const Summary *body, const Index *gap, int64_t stride, bool comes_first)
{
    for (int k = 0; k < gap->term_count; k++) {
        const Atom *atom = gap->terms[k].atom;
        if (atom->kind != ATOM_SYMBOL || !table_get(&body->inside, atom->symbol))
            return false;
    }
    if (gap->term_count > 0 || gap->constant % stride != 0)
        return body->has_loop;
    return comes_first && gap->constant / stride > 0;
}

static bool is_map(const Statement *statement)
{
    return statement->kind == STATEMENT_FOR && statement->node && statement->node->kind == NODE_MAP;
}

static bool is_regrouped(const Program *program, const Statement *loop, const Summary *body,
                         const Usage *usage)
{
    const Range *range = &loop->range;
    for_each (store, usage->touches) {
        if (store->statement->lane)
            return false; /* gcc leaves alone a loop that has vectors already */
        const Index *offset =
            store->kind == ACCESS_READ ? NULL : offset_of(program, store->element);
        int64_t stride;
        if (!offset || !index_is_linear_in(offset, range->iterator, &stride) ||
            __builtin_mul_overflow(stride, range->step->constant, &stride) ||
            (stride >= -1 && stride <= 1))
            continue;
        /* The iterations of a map meet only in updates. */
        if (is_map(loop) && store->kind != ACCESS_UPDATE)
            continue;
        if (usage->touches.count > COMPARED_TOUCH_LIMIT)
            return true;
        for_each (other, usage->touches) {
            if (is_map(loop) && other->kind != ACCESS_UPDATE)
                continue;
            const Index *place = offset_of(program, other->element);
            if (place && feeds_forward(body, index_subtract(program->arena, offset, place), stride,
                                       store < other && store->statement != other->statement))
                return true;
        }
    }
    return false;
}

static void fence_loop(Program *program, Statement *loop)
{
    if (loop->is_vector)
        return;
    Arena *arena = program->arena;
    Summary body = summary_of(arena, loop->body);
    for_each (entry, body.usages.entries)
        if (is_regrouped(program, loop, &body, entry->value)) {
            /* Nothing may come between the loops that a team shares. */
            while (loop->body.count == 1 && is_map(loop->body.items[0]) &&
                   !loop->body.items[0]->is_vector)
                loop = loop->body.items[0];
            StatementList fenced = tree_list(arena, tree_statement(arena, STATEMENT_FENCE));
            tree_extend(arena, &fenced, loop->body);
            loop->body = fenced;
            return;
        }
}

/* Returns whether the statements hold a loop that stays one. */
static bool fence_list(Program *program, StatementList list)
{
    bool has_long_loop = false;
    for_each (item, list) {
        Statement *statement = *item;
        bool holds_one = fence_list(program, statement->body);
        holds_one |= fence_list(program, statement->otherwise);
        has_long_loop |= holds_one || statement->kind == STATEMENT_WHILE;
        if (statement->kind != STATEMENT_FOR || holds_one)
            continue;
        fence_loop(program, statement);
        int64_t trips;
        has_long_loop |=
            !index_is_constant(range_count(program->arena, &statement->range), &trips) ||
            trips > UNROLLED_TRIP_LIMIT;
    }
    return has_long_loop;
}

void fences_place(Program *program)
{
    fence_list(program, program->body);
}
