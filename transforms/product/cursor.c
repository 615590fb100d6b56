/* Loops over the axes of a product, and copies between its arrays and local ones. */
#include "transforms/product/cursor.h"

Cursor cursor_part(Cursor cursor, const char *name)
{
    cursor.label = arena_format(cursor.arena, "%s.%s", cursor.label, name);
    return cursor;
}

static Node *enter(Cursor *cursor, NodeKind kind, const char *name)
{
    const char *label = cursor_part(*cursor, name).label;
    Node *node = node_create(cursor->graph, kind, label, cursor->location);
    region_append(cursor->graph, cursor->region, node);
    cursor->region = node->body;
    return node;
}

static Node *enter_range(Cursor *cursor, NodeKind kind, const char *name, Stretch stretch)
{
    Node *node = enter(cursor, kind, name);
    vector_push(cursor->arena, &node->ranges,
                range_create(cursor->arena, name, stretch.begin, stretch.end));
    return node;
}

const Index *cursor_loop(Cursor *cursor, const char *name, Stretch stretch, int64_t step)
{
    Range *range = enter_range(cursor, NODE_LOOP, name, stretch)->ranges.items;
    range->step = index_constant(cursor->arena, step);
    return index_symbol(cursor->arena, range->iterator);
}

const Index *cursor_lanes(Cursor *cursor, const char *name, Stretch stretch, int width)
{
    Node *map = enter_range(cursor, NODE_MAP, name, stretch);
    map->schedule =
        (Schedule){.threading = THREADS_SERIAL, .is_vector = width > 0, .vector_width = width};
    return index_symbol(cursor->arena, map->ranges.items[0].iterator);
}

const Index *cursor_bind(Cursor *cursor, const char *name, const Index *value)
{
    if (value->size <= 1)
        return value;
    Node *scope = cursor->region->owner;
    if (!scope || scope->kind != NODE_SCOPE || cursor->region->first ||
        cursor->region->transients.count)
        scope = enter(cursor, NODE_SCOPE, "bounds");
    Variable *symbol = symbol_create(cursor->arena, name);
    vector_push(cursor->arena, &scope->bindings, (Binding){symbol, value});
    return index_symbol(cursor->arena, symbol);
}

Stretch cursor_bind_stretch(Cursor *cursor, const char *name, Stretch stretch)
{
    stretch.begin =
        cursor_bind(cursor, arena_format(cursor->arena, "%s_begin", name), stretch.begin);
    stretch.end = cursor_bind(cursor, arena_format(cursor->arena, "%s_end", name), stretch.end);
    return stretch;
}

Cursor cursor_branch(Cursor *cursor, const Expr *condition)
{
    Cursor otherwise = *cursor;
    Node *branch = enter(cursor, NODE_BRANCH, "test");
    branch->condition = condition;
    otherwise.region = branch->otherwise;
    return otherwise;
}

void cursor_assign(Cursor cursor, const Expr *target, Operator update, const Expr *value)
{
    Assignment assignment = {NULL, target, update, value, cursor.location};
    region_append(
        cursor.graph, cursor.region,
        tasklet_create(cursor.graph, cursor.label, rewrite_assignment(cursor.point, assignment)));
}

/* ---- An axis of several ranges is walked line by line. Within a line, only its last range moves.
 */

static const Range *last_range(const Axis *axis)
{
    return &axis->ranges.items[axis->ranges.count - 1];
}

/* Positions on one line, and the position at which that line's last iterator would be 0. */
typedef struct {
    Stretch stretch;
    const Index *origin;
} Run;

static Run enter_line(Cursor *cursor, const Axis *axis, const Index *line, Stretch stretch)
{
    Arena *arena = cursor->arena;
    const Range *last = last_range(axis);
    const Index *start = index_multiply(arena, line, range_count(arena, last));
    for (const Range *range = last - 1; range >= axis->ranges.items; range--) {
        const Index *count = range_count(arena, range);
        const Index *offset = range > axis->ranges.items ? index_modulo(arena, line, count) : line;
        rewriter_set_symbol(
            cursor->point, range->iterator,
            cursor_bind(cursor, range->iterator->name, index_add(arena, range->begin, offset)));
        line = index_floor_divide(arena, line, count);
    }
    return (Run){stretch, index_subtract(arena, start, last->begin)};
}

static const Index *line_of(Arena *arena, const Axis *axis, const Index *position)
{
    return index_floor_divide(arena, position, range_count(arena, last_range(axis)));
}

/* Opens a loop over the lines that the stretch meets, unless it is known to lie on one. */
static Run enter_lines(Cursor *cursor, const Axis *axis, Stretch stretch, bool is_on_one)
{
    Arena *arena = cursor->arena;
    if (axis->ranges.count == 1)
        return (Run){stretch, index_constant(arena, 0)};
    const Index *first = line_of(arena, axis, stretch.begin);
    if (is_on_one)
        return enter_line(cursor, axis, cursor_bind(cursor, "line", first), stretch);
    const Index *last = line_of(arena, axis, index_offset(arena, stretch.end, -1));
    const Index *line =
        cursor_loop(cursor, "line", (Stretch){first, index_offset(arena, last, 1)}, 1);
    Run run = enter_line(cursor, axis, line, stretch);
    const Range *range = last_range(axis);
    run.stretch.begin = index_max(arena, stretch.begin, index_add(arena, run.origin, range->begin));
    run.stretch.end = index_min(arena, stretch.end, index_add(arena, run.origin, range->end));
    return run;
}

static void set_position(Cursor *cursor, const Axis *axis, Run run, const Index *position)
{
    rewriter_set_symbol(cursor->point, axis->symbol, position);
    rewriter_set_symbol(cursor->point, last_range(axis)->iterator,
                        index_subtract(cursor->arena, position, run.origin));
}

/* ---- Copies */

/* What happens at each point of a patch, between memory and a local array. */
typedef struct {
    const Expr *local, *memory;
    VisitList visits; /* run after a load or before a store, on `local` instead of `memory` */
    bool only_visits; /* nothing is loaded or stored */
} Transfer;

static const Expr *use_local(const Expr *element, void *context)
{
    const Transfer *transfer = context;
    return element->variable == transfer->memory->variable ? transfer->local : element;
}

static void run_visits(Cursor cursor, Transfer transfer)
{
    transfer.local = rewrite_expr(cursor.point, transfer.local);
    for_each (visit, transfer.visits) {
        Rewriter rewriter = {.arena = cursor.arena,
                             .scratch = cursor.point->scratch,
                             .on_element = use_local,
                             .context = &transfer};
        for_each (binding, visit->bindings)
            rewriter_set_symbol(&rewriter, binding->symbol,
                                rewrite_index(cursor.point, binding->value));
        region_clone(cursor.graph, &rewriter, visit->body, cursor.region,
                     cursor_part(cursor, "").label);
    }
}

/* Opens loops over the points of the patch; with `is_whole`, that is all of its box, on one inner
   line. */
static Cursor enter_patch(Cursor cursor, const Patch *patch, bool is_whole)
{
    Arena *arena = cursor.arena;
    const Variable *outer = patch->outer->symbol, *inner = patch->inner->symbol;
    Domain domain = is_whole ? (Domain){0} : patch->domain;
    Domain on_inner = domain_mentioning(arena, domain, inner);
    Stretch outer_stretch =
        domain_stretch(arena, domain_free_of(arena, domain, inner), outer, patch->outer_stretch);
    Stretch inner_stretch =
        domain_stretch(arena, domain_free_of(arena, on_inner, outer), inner, patch->inner_stretch);
    Run across = enter_lines(&cursor, patch->inner, inner_stretch, is_whole);
    Run down = enter_lines(&cursor, patch->outer, outer_stretch, false);
    const Index *position = cursor_loop(&cursor, outer->name, down.stretch, 1);
    set_position(&cursor, patch->outer, down, position);
    Domain slanted = domain_somewhere(arena, domain_mentioning(arena, on_inner, outer), outer,
                                      stretch_from(arena, position, 1));
    Stretch stretch = domain_stretch(arena, slanted, inner, across.stretch);
    set_position(&cursor, patch->inner, across,
                 cursor_lanes(&cursor, inner->name, stretch, is_whole ? patch->width : 0));
    return cursor;
}

static void load_points(Cursor cursor, const Patch *patch, Transfer transfer, bool is_whole)
{
    cursor = enter_patch(cursor, patch, is_whole);
    if (!transfer.only_visits)
        cursor_assign(cursor, transfer.local, OP_NONE, transfer.memory);
    run_visits(cursor, transfer);
}

static void store_points(Cursor cursor, const Patch *patch, Transfer transfer, bool is_whole)
{
    cursor = enter_patch(cursor, patch, is_whole);
    run_visits(cursor, transfer);
    if (!transfer.only_visits)
        cursor_assign(cursor, transfer.memory, OP_NONE, transfer.local);
}

/* The condition that the box lies inside the domain. */
static const Expr *is_inside(Arena *arena, const Patch *patch)
{
    Domain domain = {0};
    for_each (index, patch->domain)
        if (index_mentions(*index, patch->outer->symbol) ||
            index_mentions(*index, patch->inner->symbol))
            vector_push(arena, &domain, *index);
    domain = domain_throughout(arena, domain, patch->outer->symbol, patch->outer_stretch);
    domain = domain_throughout(arena, domain, patch->inner->symbol, patch->inner_stretch);
    const Expr *condition = domain_condition(arena, domain);
    return condition ? condition : expr_bool(arena, true);
}

static const Expr *is_on_one_line(Arena *arena, const Patch *patch)
{
    if (patch->inner->ranges.count == 1)
        return NULL;
    const Index *count = range_count(arena, last_range(patch->inner));
    const Index *offset = index_modulo(arena, patch->inner_stretch.begin, count);
    return expr_relation(arena,
                         index_add(arena, offset, stretch_length(arena, patch->inner_stretch)),
                         OP_LESS_EQUAL, count);
}

static void clear(Cursor cursor, const Patch *patch, const Expr *local)
{
    const Variable *outer = patch->outer->symbol, *inner = patch->inner->symbol;
    rewriter_set_symbol(cursor.point, outer,
                        cursor_loop(&cursor, outer->name, patch->outer_stretch, 1));
    rewriter_set_symbol(cursor.point, inner,
                        cursor_lanes(&cursor, inner->name, patch->inner_stretch, patch->width));
    cursor_assign(cursor, local, OP_NONE, expr_integer(cursor.arena, local->type, 0));
}

static void load(Cursor cursor, const Patch *patch, Transfer transfer)
{
    Arena *arena = cursor.arena;
    const Expr *inside = is_inside(arena, patch), *straight = is_on_one_line(arena, patch);
    Cursor ragged = cursor_branch(&cursor, expr_and(arena, inside, straight));
    load_points(cursor, patch, transfer, true);
    Cursor padded = ragged;
    if (straight)
        cursor_branch(&padded, expr_not(arena, inside));
    clear(padded, patch, transfer.local);
    load_points(ragged, patch, transfer, false);
}

static void store(Cursor cursor, const Patch *patch, Transfer transfer)
{
    Arena *arena = cursor.arena;
    Cursor ragged = cursor_branch(
        &cursor, expr_and(arena, is_inside(arena, patch), is_on_one_line(arena, patch)));
    store_points(cursor, patch, transfer, true);
    store_points(ragged, patch, transfer, false);
}

void cursor_load(Cursor cursor, const Patch *patch, const Expr *local, const Expr *value)
{
    load(cursor, patch, (Transfer){.local = local, .memory = value});
}

void cursor_open_tile(Cursor cursor, const Patch *patch, const Expr *tile, const Expr *result,
                      const Ends *ends, const Expr *is_first)
{
    if (ends->prologue.count > 0) {
        Cursor first = cursor_part(cursor, "prologue");
        cursor.region = cursor_branch(&first, is_first).region;
        load(first, patch, (Transfer){tile, result, ends->prologue, ends->ignores_old_result});
    }
    load(cursor_part(cursor, "load"), patch, (Transfer){.local = tile, .memory = result});
}

void cursor_close_tile(Cursor cursor, const Patch *patch, const Expr *tile, const Expr *result,
                       const Ends *ends, const Expr *is_last)
{
    if (ends->epilogue.count > 0) {
        Cursor last = cursor_part(cursor, "epilogue");
        cursor.region = cursor_branch(&last, is_last).region;
        store(last, patch, (Transfer){tile, result, ends->epilogue, ends->leaves_no_result});
    }
    store(cursor_part(cursor, "store"), patch, (Transfer){.local = tile, .memory = result});
}
