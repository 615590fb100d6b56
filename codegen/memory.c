/* Where variables are declared, and where arrays live. */
#include "analysis/faults.h"
#include "codegen/passes.h"

enum {
    STACK_ARRAY_BYTES = 16 << 10,
    STACK_TOTAL_BYTES = 64 << 10,
    STACK_ASKED_BYTES = 1 << 20, /* in all, with the arrays that ask for the stack */
    PADDED_ELEMENTS = 1 << 20,   /* the most that rounding extents up to constants may make */
    THREAD_LIMIT = 1 << 20,      /* above any machine's, yet its square does not overflow */
    SLOT_SEARCH = 16,            /* how many of the slots freed last are tried */
};

typedef struct {
    Program *program;
    Arena *arena;
    SymbolSpanList spans;
    int64_t stack_bytes;
    VECTOR(Slot *) free_slots;
    const Expr *condition; /* what the branches around say about the parameters, or NULL */

    /* Inside a team. */
    Team *team;
    const Index *iterations; /* a bound on those that it shares, or NULL */
    StatementList slices;    /* declarations, which move to the top of an iteration */
    Variable *abandon;       /* the label that ends an iteration which found no memory */
} Placer;

/* ---- Declarations */

typedef struct {
    Statement *declaration;
    int first, last; /* positions of the statements that touch it; -1 if none does */
    bool is_stored_first;
    bool is_exposed; /* a function gets its address, and so relies on its layout */
} Lifetime;

static bool is_unplaced(const Statement *statement)
{
    return statement->kind == STATEMENT_DECLARE && !statement->value;
}

static void extend_lifetime(Lifetime *lifetime, const Usage *usage, const Statement *statement,
                            int position)
{
    if (lifetime->first < 0) {
        lifetime->first = position;
        lifetime->is_stored_first = statement->target && !statement->update &&
                                    statement->target->variable == usage->array &&
                                    usage->touches.count == 1;
    }
    lifetime->last = position;
    for_each (touch, usage->touches)
        lifetime->is_exposed |= touch->element->kind == EXPR_ADDRESS;
}

/* Variable -> Lifetime, for those declared with no value in the list. */
static Table find_lifetimes(Arena *arena, StatementList list)
{
    Table lifetimes = {0};
    for (int i = 0; i < list.count; i++) {
        Statement *statement = list.items[i];
        if (is_unplaced(statement)) {
            Lifetime *lifetime = arena_new(arena, Lifetime);
            *lifetime = (Lifetime){.declaration = statement, .first = -1, .last = -1};
            table_put(arena, &lifetimes, statement->variable, lifetime);
        }
        if (lifetimes.entries.count == 0)
            continue;
        Summary summary = summary_of_one(arena, statement);
        for_each (entry, summary.usages.entries) {
            Lifetime *lifetime = table_get(&lifetimes, entry->key);
            if (lifetime)
                extend_lifetime(lifetime, entry->value, statement, i);
        }
    }
    return lifetimes;
}

/* ---- Arrays */

static const Index *not_negative(Arena *arena, const Index *index)
{
    return index_is_nonnegative(index) ? index : index_max(arena, index, index_constant(arena, 0));
}

/* Factors of the number of elements that the array spans. */
static IndexList storage_extents(const Placer *placer, const Variable *array)
{
    Arena *arena = placer->arena;
    const Index *const *shape = tree_shape(placer->program, array);
    IndexList extents = {0};
    const Index *span = index_constant(arena, 1);
    for (int i = 0; i < array->rank; i++) {
        if (!array->strides) {
            vector_push(arena, &extents, shape[i]);
            continue;
        }
        const Index *last = not_negative(arena, index_offset(arena, shape[i], -1));
        span = index_add(arena, span, index_multiply(arena, last, array->strides[i]));
    }
    if (array->strides)
        vector_push(arena, &extents, span);
    return extents;
}

/* Lays the array out with constant extents where they have a constant bound, as in a tile. If
   another extent has none, the padding would grow with that, so the bounds stay as they are. */
static void pad_shape(Placer *placer, const Variable *array)
{
    const Index **shape = arena_copy(placer->arena, array->shape, array->rank, sizeof *shape);
    const Index *bounds[RANK_LIMIT];
    int64_t limits[RANK_LIMIT];
    bool is_small = true;
    for (int i = 0; i < array->rank; i++) {
        bounds[i] = bounds_above(placer->arena, shape[i], placer->spans);
        if (bounds[i] && !bounds_constant(bounds[i], &limits[i]))
            bounds[i] = NULL;
        is_small = is_small && bounds[i];
    }
    double elements = 1;
    for (int i = 0; i < array->rank; i++) {
        if (!bounds[i])
            continue;
        int64_t limit = limits[i] > 0 ? limits[i] : 0;
        shape[i] = is_small ? index_constant(placer->arena, limit) : bounds[i];
        elements *= (double)limit;
    }
    if (elements <= PADDED_ELEMENTS)
        table_put(placer->arena, &placer->program->shapes, array, shape);
}

/* Replaces each extent by a bound that is known on entry; false if one has none. */
static bool bound_extents(const Placer *placer, IndexList extents, IndexList *bounds)
{
    for_each (extent, extents) {
        const Index *most = bounds_above(placer->arena, *extent, placer->spans);
        if (!most)
            return false;
        vector_push(placer->arena, bounds, most);
    }
    return true;
}

static bool place_on_stack(Placer *placer, Statement *declaration, IndexList extents)
{
    const Variable *array = declaration->variable;
    double elements = 1;
    for_each (extent, extents) {
        int64_t constant = 0;
        if (!index_is_constant(*extent, &constant))
            return false;
        elements *= constant > 1 ? (double)constant : 1;
    }
    double bytes = elements * type_size(array->type) + ARRAY_ALIGNMENT + array->alignment;
    double total = bytes + (double)placer->stack_bytes;
    bool fits = array->storage == STORAGE_STACK
                    ? total <= STACK_ASKED_BYTES
                    : bytes <= STACK_ARRAY_BYTES + ARRAY_ALIGNMENT && total <= STACK_TOTAL_BYTES;
    if (!fits || array->storage == STORAGE_HEAP)
        return false;
    placer->stack_bytes = (int64_t)total;
    declaration->place = PLACE_STACK;
    declaration->stack_size = (int64_t)elements;
    return true;
}

static bool slots_match(const Slot *left, const Slot *right)
{
    return left->element_size == right->element_size && left->thread_count == right->thread_count &&
           left->is_per_thread == right->is_per_thread &&
           left->extents.count == right->extents.count &&
           indices_equal(left->extents.items, right->extents.items, left->extents.count);
}

static bool is_constant(IndexList extents)
{
    for_each (extent, extents)
        if (!index_is_constant(*extent, NULL))
            return false;
    return true;
}

/* Makes a slot serve one more array. */
static void widen_slot(Arena *arena, Slot *slot, const Slot *wanted)
{
    if (!slot->condition || !wanted->condition)
        slot->condition = NULL;
    else if (!expr_equal(slot->condition, wanted->condition))
        slot->condition = expr_or(arena, slot->condition, wanted->condition);
    slot->thread_limit = slot->thread_limit && wanted->thread_limit
                             ? index_max(arena, slot->thread_limit, wanted->thread_limit)
                             : NULL;
}

static void place_in_workspace(Placer *placer, Statement *declaration, IndexList extents)
{
    Arena *arena = placer->arena;
    const Variable *array = declaration->variable;
    Slot wanted = {.extents = extents, .element_size = type_size(array->type)};
    if (placer->team) {
        placer->team->has_slices = wanted.is_per_thread = true;
        wanted.thread_count = placer->team->schedule.thread_count;
    }
    if (!is_constant(extents)) {
        wanted.condition = placer->condition;
        if (placer->team && !wanted.thread_count)
            wanted.thread_limit = placer->team->thread_limit = placer->iterations;
    }
    if (array->alignment > placer->program->alignment)
        placer->program->alignment = array->alignment;
    declaration->place = PLACE_WORKSPACE;

    int count = placer->free_slots.count;
    for (int i = count - 1; i >= 0 && i >= count - SLOT_SEARCH; i--) {
        if (slots_match(placer->free_slots.items[i], &wanted)) {
            widen_slot(arena, placer->free_slots.items[i], &wanted);
            declaration->slot = placer->free_slots.items[i];
            vector_remove(&placer->free_slots, i);
            return;
        }
    }
    wanted.offset = symbol_create(arena, arena_format(arena, "%s_offset", array->name));
    wanted.slice = symbol_create(arena, arena_format(arena, "%s_bytes", array->name));
    Slot *slot = arena_copy(arena, &wanted, 1, sizeof wanted);
    vector_push(arena, &placer->program->slots, slot);
    declaration->slot = slot;
}

static void release(Placer *placer, const Statement *declaration)
{
    if (declaration->slot)
        vector_push(placer->arena, &placer->free_slots, (Slot *)declaration->slot);
}

static void place_on_heap(Placer *placer, Statement *declaration, IndexList extents)
{
    Arena *arena = placer->arena;
    Program *program = placer->program;
    if (!program->status)
        program->status = variable_create(arena, VARIABLE_TRANSIENT, "status", TYPE_I32, 0, NULL);
    if (declaration->variable->alignment > program->alignment)
        program->alignment = declaration->variable->alignment;
    Statement *fail = tree_assign(arena, expr_variable(arena, program->status), OP_BIT_OR,
                                  expr_integer(arena, TYPE_I32, 1));
    Statement *leave = tree_statement(arena, placer->team ? STATEMENT_GOTO : STATEMENT_RETURN);
    if (placer->team) {
        if (!placer->abandon)
            placer->abandon = symbol_create(arena, "abandoned");
        leave->variable = placer->abandon;
        fail->protection = PROTECTION_ATOMIC;
    }
    declaration->place = PLACE_HEAP;
    declaration->extents = extents;
    declaration->body = tree_list(arena, fail);
    vector_push(arena, &declaration->body, leave);
}

static void place_array(Placer *placer, Statement *declaration)
{
    IndexList extents = storage_extents(placer, declaration->variable), bounds = {0};
    if (!bound_extents(placer, extents, &bounds))
        place_on_heap(placer, declaration, extents);
    else if (!place_on_stack(placer, declaration, bounds))
        place_in_workspace(placer, declaration, bounds);
}

/* A copy has room for at most COPY_SIZE_LIMIT elements, and is not used for a larger array. */
static void place_copy(Placer *placer, Copy *copy)
{
    Arena *arena = placer->arena;
    IndexList extents = storage_extents(placer, copy->array);
    copy->size = index_constant(arena, 1);
    for_each (extent, extents)
        copy->size = index_multiply(arena, copy->size, not_negative(arena, *extent));
    const Index *limit = index_constant(arena, COPY_SIZE_LIMIT);
    const Index *most = bounds_above(arena, copy->size, placer->spans);
    IndexList room = {0};
    vector_push(arena, &room, most ? index_min(arena, most, limit) : limit);

    const char *name = arena_format(arena, "%s_copy", copy->array->name);
    copy->declaration = tree_declare(
        arena, variable_create(arena, VARIABLE_TRANSIENT, name, copy->array->type, 1, room.items),
        NULL);
    if (!place_on_stack(placer, copy->declaration, room))
        place_in_workspace(placer, copy->declaration, room);
}

/* ---- What is known on entry */

static bool may_change_or_fault(const Expr *expr, void *context)
{
    (void)context;
    if (expr->kind == EXPR_INDEX)
        return index_may_divide_by_zero(expr->index);
    if (expr->kind == EXPR_CAST)
        return !type_is(expr->type, CLASS_REAL);
    if (expr->kind == EXPR_OPERATION)
        return !type_is(expr->type, CLASS_REAL) && expr->type != TYPE_BOOL;
    return expr->kind != EXPR_LITERAL;
}

static bool is_known_on_entry(const Placer *placer, const Expr *expr)
{
    VariableList variables = {0};
    expr_collect_variables(placer->arena, expr, &variables);
    for_each (variable, variables)
        if (!variable_list_has(placer->program->graph->parameters, *variable))
            return false;
    return !expr_find(expr, may_change_or_fault, NULL);
}

static void assume(Placer *placer, const Expr *condition)
{
    if (condition->kind == EXPR_OPERATION && condition->op == OP_AND) {
        assume(placer, condition->operands[0]);
        assume(placer, condition->operands[1]);
    } else if (is_known_on_entry(placer, condition)) {
        placer->condition = expr_and(placer->arena, placer->condition, condition);
    }
}

/* ---- The walk */

static void place_list(Placer *placer, StatementList *list);

static const Index *bound_iterations(const Placer *placer, const Statement *parallel)
{
    Arena *arena = placer->arena;
    const Index *limit = index_constant(arena, THREAD_LIMIT), *total = NULL;
    for (int depth = 0; depth < parallel->team->schedule.collapse; depth++) {
        const Range *range = &tree_inner_loop(parallel->body.items[0], depth)->range;
        const Index *most = bounds_above(arena, range_count(arena, range), placer->spans);
        if (!most || !is_known_on_entry(placer, expr_from_index(arena, most)))
            return NULL;
        most = index_max(arena, most, index_constant(arena, 1));
        total = total ? index_multiply(arena, index_min(arena, total, limit),
                                       index_min(arena, most, limit))
                      : most;
    }
    return total && !total->overflowed ? total : NULL;
}

static void place_team(Placer *placer, Statement *parallel, StatementList *after)
{
    Arena *arena = placer->arena;
    placer->team = parallel->team;
    placer->slices = (StatementList){0};
    placer->abandon = NULL;
    placer->iterations = bound_iterations(placer, parallel);
    for_each (copy, parallel->team->copies)
        place_copy(placer, copy);
    place_list(placer, &parallel->body);
    placer->team = NULL;
    for_each (copy, parallel->team->copies)
        release(placer, copy->declaration);
    for_each (slice, placer->slices)
        release(placer, *slice);

    Statement *loop = tree_shared_loop(parallel);
    StatementList body = placer->slices;
    if (placer->abandon) {
        Statement *block = tree_statement(arena, STATEMENT_BLOCK);
        Statement *label = tree_statement(arena, STATEMENT_LABEL);
        block->body = loop->body;
        label->variable = placer->abandon;
        loop->body = tree_list(arena, block);
        vector_push(arena, &loop->body, label);
        const Expr *failed =
            expr_cast(arena, TYPE_BOOL, expr_variable(arena, placer->program->status));
        vector_push(
            arena, after,
            tree_if(arena, failed, tree_list(arena, tree_statement(arena, STATEMENT_RETURN))));
    }
    tree_extend(arena, &body, loop->body);
    loop->body = body;
}

static void place_inside(Placer *placer, Statement *statement, StatementList *after)
{
    int depth = placer->spans.count;
    bounds_enter(placer->arena, &placer->spans, statement);
    if (statement->kind == STATEMENT_DECLARE)
        return;
    const Expr *around = placer->condition;
    if (statement->kind == STATEMENT_IF)
        assume(placer, statement->condition);
    if (statement->kind == STATEMENT_PARALLEL)
        place_team(placer, statement, after);
    else
        place_list(placer, &statement->body);
    placer->condition = around;
    if (statement->kind == STATEMENT_IF)
        assume(placer, expr_not(placer->arena, statement->condition));
    place_list(placer, &statement->otherwise);
    placer->condition = around;
    placer->spans.count = depth;
}

/* Declares a variable before `user`, the first statement to touch it, or as a part of it. */
static void declare(Placer *placer, const Lifetime *lifetime, Statement *user, StatementList *out)
{
    Arena *arena = placer->arena;
    Statement *declaration = lifetime->declaration;
    Variable *variable = declaration->variable;
    if (variable->rank == 0 && lifetime->is_stored_first) {
        *user = *tree_declare(arena, variable, user->value);
        return;
    }
    if (variable->rank > 0 && !lifetime->is_exposed)
        pad_shape(placer, variable);
    if (variable->rank > 0)
        place_array(placer, declaration);
    else
        declaration->value = expr_integer(arena, variable->type, 0);
    vector_push(arena, declaration->slot && placer->team ? &placer->slices : out, declaration);
}

static void place_list(Placer *placer, StatementList *list)
{
    typedef VECTOR(const Lifetime *) Lifetimes;
    Arena *arena = placer->arena;
    if (list->count == 0)
        return;
    Table lifetimes = find_lifetimes(arena, *list);
    Lifetimes *starting = arena_array(arena, Lifetimes, list->count);
    Lifetimes *ending = arena_array(arena, Lifetimes, list->count);
    for_each (entry, lifetimes.entries) {
        const Lifetime *lifetime = entry->value;
        if (lifetime->first >= 0)
            vector_push(arena, &starting[lifetime->first], lifetime);
        if (lifetime->first >= 0 && lifetime->declaration->variable->rank > 0 && !placer->team)
            vector_push(arena, &ending[lifetime->last], lifetime);
    }

    int depth = placer->spans.count;
    StatementList placed = {0};
    for (int i = 0; i < list->count; i++) {
        Statement *statement = list->items[i];
        if (is_unplaced(statement))
            continue;
        for_each (lifetime, starting[i])
            declare(placer, *lifetime, statement, &placed);
        vector_push(arena, &placed, statement);
        place_inside(placer, statement, &placed);
        for_each (lifetime, ending[i])
            release(placer, (*lifetime)->declaration);
    }
    placer->spans.count = depth;
    *list = placed;
}

void memory_place(Program *program)
{
    program->alignment = ARRAY_ALIGNMENT;
    place_list(&(Placer){.program = program, .arena = program->arena}, &program->body);
}
