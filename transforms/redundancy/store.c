/* Arrays for the chosen forms of a grid, and the code that writes and reads them. */
#include "transforms/redundancy/store.h"

#include "transforms/arithmetic/values.h"
#include "transforms/redundancy/cover.h"

enum {
    NAMED_DEPTH = 200, /* a deeper value gets a name, to bound the depth of the result */
    SCALAR_DEPTH = 6,  /* a shallower scalar is written out, where `factor` can see it */
};

struct Store {
    Variable *array;
    Shift least;                   /* of the shifts */
    const Index *zero[AXIS_LIMIT]; /* the place that has subscript 0 */
    int ring;                      /* the length of the first axis if that wraps, else 0 */
};

/* ---- Groups */

static Shift least_shift(const Chosen *chosen)
{
    Shift least = chosen->copies.items[0]->shift;
    for_each (copy, chosen->copies)
        for (int k = 0; k < AXIS_LIMIT; k++)
            if ((*copy)->shift.along[k] < least.along[k])
                least.along[k] = (*copy)->shift.along[k];
    return least;
}

static Group group_of(Arena *arena, const Chosen *chosen)
{
    Group group = {.axes = chosen->form->axes};
    Shift least = least_shift(chosen);
    for_each (copy, chosen->copies) {
        Shift offset;
        for (int k = 0; k < AXIS_LIMIT; k++) {
            offset.along[k] = (*copy)->shift.along[k] - least.along[k];
            if (offset.along[k] > group.span.along[k])
                group.span.along[k] = offset.along[k];
        }
        vector_push(arena, &group.offsets, offset);
    }
    return group;
}

GroupList store_groups(Arena *arena, Choice choice)
{
    GroupList groups = {0};
    for_each (chosen, choice.forms) {
        Group own = group_of(arena, chosen), *home = NULL;
        for_each (group, groups)
            if (group->axes == own.axes && group->offsets.count == own.offsets.count &&
                !memcmp(group->offsets.items, own.offsets.items, own.offsets.count * sizeof(Shift)))
                home = group;
        if (!home) {
            vector_push(arena, &groups, own);
            home = &groups.items[groups.count - 1];
        }
        vector_push(arena, &home->members, chosen);
    }
    return groups;
}

/* ---- Arrays */

/* The offset along an axis that most copies have. */
static int commonest_offset(const Group *group, int axis)
{
    int best = 0, best_count = 0;
    for_each (offset, group->offsets) {
        int count = 0;
        for_each (other, group->offsets)
            count += other->along[axis] == offset->along[axis];
        if (count > best_count) {
            best = offset->along[axis];
            best_count = count;
        }
    }
    return best;
}

void store_declare(Step *step, const Grid *grid, const Group *group, const Extent *extent,
                   Region *region, const char *name)
{
    Arena *arena = step->graph->arena;
    Store store = {.ring = extent->is_ring ? group->span.along[0] + 1 : 0};
    const Index *shape[AXIS_LIMIT];
    int rank = 0;
    for (int k = 0; k < grid->rank; k++) {
        if (!(group->axes >> k & 1))
            continue;
        int lanes = k == grid->rank - 1 ? extent->lanes : 1;
        int padding = (lanes - commonest_offset(group, k) % lanes) % lanes;
        store.zero[k] = index_offset(arena, extent->begin[k], -padding);
        const Index *length = index_offset(
            arena, index_subtract(arena, extent->end[k], store.zero[k]), group->span.along[k]);
        if (lanes > 1)
            length = index_scale(
                arena, index_ceiling_divide(arena, length, index_constant(arena, lanes)), lanes);
        shape[rank++] = k == 0 && store.ring ? index_constant(arena, store.ring) : length;
    }
    for_each (member, group->members) {
        Form *form = (*member)->form;
        store.least = least_shift(*member);
        store.array = transient_create(step->graph, region, name, form->type, rank, shape);
        store.array->location = grid->bodies.items->map->location;
        form->store = arena_copy(step->scratch, &store, 1, sizeof store);
    }
}

/* ---- Writing values out */

typedef struct {
    Step *step;
    Grid *grid;
    const Index *point[AXIS_LIMIT];
    Rewriter spelling; /* of the first map's iterators as that point */
    bool uses_stores;
    Table seen, repeated, results; /* by Copy */
    Node *tasklet;
    Location location;
} Writer;

static void aim(Writer *writer, int axis, const Index *value)
{
    writer->point[axis] = value;
    rewriter_set_symbol(&writer->spelling, writer->grid->ranges[axis].iterator, value);
}

static const Expr *place_of(const Writer *writer, const Copy *copy)
{
    Arena *arena = writer->step->graph->arena;
    const Store *store = copy->form->store;
    const Index *subscripts[AXIS_LIMIT];
    int rank = 0;
    for (int k = 0; k < writer->grid->rank; k++) {
        if (!store->zero[k])
            continue;
        const Index *subscript =
            index_offset(arena, index_subtract(arena, writer->point[k], store->zero[k]),
                         copy->shift.along[k] - store->least.along[k]);
        subscripts[rank++] =
            k == 0 && store->ring
                ? index_modulo(arena, subscript, index_constant(arena, store->ring))
                : subscript;
    }
    return expr_element(arena, store->array, subscripts);
}

static bool is_read(const Writer *writer, const Copy *copy)
{
    return writer->uses_stores && copy->form->store;
}

static void find_repeats(Writer *writer, const Copy *copy)
{
    bool is_seen = table_get(&writer->seen, copy);
    table_put(writer->step->scratch, is_seen ? &writer->repeated : &writer->seen, copy, copy);
    if (!is_seen && !is_read(writer, copy))
        for_each (operand, copy->operands)
            find_repeats(writer, *operand);
}

/* Appends to the tasklet the definitions that the result needs. */
static const Expr *spell(Writer *writer, const Copy *copy)
{
    const Expr *result = table_get(&writer->results, copy);
    if (result)
        return result;
    Arena *arena = writer->step->graph->arena, *scratch = writer->step->scratch;
    if (is_read(writer, copy)) {
        result = place_of(writer, copy);
    } else if (copy->operands.count == 0) {
        result = copy->form->is_steady ? rewrite_expr(&writer->spelling, copy->expr) : copy->expr;
    } else {
        ExprList operands = {0};
        for_each (operand, copy->operands)
            vector_push(scratch, &operands, spell(writer, *operand));
        result = copy->op ? expr_operation(arena, copy->op, operands.items)
                          : expr_with_operands(arena, copy->expr, operands.items);
    }
    bool is_shared = table_get(&writer->repeated, copy) && result->operand_count &&
                     (copy->form->axes || result->depth > SCALAR_DEPTH);
    if (is_shared || result->depth > NAMED_DEPTH) {
        const Expr *local = expr_variable(arena, scalar_for(arena, VARIABLE_LOCAL, result));
        vector_push(arena, &writer->tasklet->assignments,
                    (Assignment){.target = local, .value = result, .location = writer->location});
        result = local;
    }
    table_put(scratch, &writer->results, copy, result);
    return result;
}

static Writer writer_create(Step *step, Grid *grid, Node *tasklet)
{
    return (Writer){step, grid, .spelling = {.arena = step->graph->arena, .scratch = step->scratch},
                    .tasklet = tasklet, .location = tasklet->location};
}

void store_rewrite(Step *step, Grid *grid, const Body *body)
{
    Graph *graph = step->graph;
    Node *tasklet = region_first_statement(body->map->body);
    while (statement_next(tasklet))
        node_delete(graph, statement_next(tasklet));
    tasklet->assignments = (AssignmentList){0};
    Writer writer = writer_create(step, grid, tasklet);
    writer.uses_stores = true;
    for (int k = 0; k < grid->rank; k++)
        aim(&writer, k, index_symbol(graph->arena, body->map->ranges.items[k].iterator));
    for_each (line, body->lines)
        if (line->value)
            find_repeats(&writer, line->value);
    for_each (line, body->lines) {
        Assignment assignment = line->assignment;
        writer.location = assignment.location;
        if (line->value)
            assignment.value = spell(&writer, line->value);
        vector_push(graph->arena, &tasklet->assignments, assignment);
    }
    Effects effects = node_own_effects(step->scratch, tasklet);
    VariableList *transients = &body->map->body->transients;
    for (int k = transients->count - 1; k >= 0; k--)
        if (!effects_write(&effects, transients->items[k]) &&
            !effects_read(&effects, transients->items[k]))
            transient_move(graph, transients->items[k], NULL);
    if (tasklet->assignments.count == 0)
        node_delete(graph, tasklet);
}

/* ---- Filling */

typedef struct {
    Step *step;
    Grid *grid;
    const Group *group;
    const char *label;
    Location location;
    Cover cover;
    int last; /* the axis that rows run along */
} Filler;

/* A map over part of one row. If `is_tested`, it skips the places that no copy needs. */
static Node *fill_row(Filler *filler, const char *suffix, const Index *begin, const Index *end,
                      bool is_tested)
{
    Graph *graph = filler->step->graph;
    Arena *arena = graph->arena;
    const char *label = arena_format(arena, "%s.%s", filler->label, suffix);
    Range range =
        range_create(arena, filler->grid->ranges[filler->last].iterator->name, begin, end);
    filler->cover.place[filler->last] = index_symbol(arena, range.iterator);
    Node *map = map_create(graph, label, filler->location, &range, 1);
    Node *tasklet =
        node_create(graph, NODE_TASKLET, arena_format(arena, "%s.body", label), filler->location);
    region_append(graph, map->body, tasklet);

    /* The first copies of all members have one offset, so they may share values. */
    Writer writer = writer_create(filler->step, filler->grid, tasklet);
    for (int k = 0; k <= filler->last; k++)
        if (filler->cover.place[k])
            aim(&writer, k,
                index_offset(arena, filler->cover.place[k],
                             -filler->group->offsets.items->along[k]));
    for_each (member, filler->group->members)
        find_repeats(&writer, (*member)->copies.items[0]);
    for_each (member, filler->group->members) {
        const Copy *copy = (*member)->copies.items[0];
        vector_push(arena, &tasklet->assignments,
                    (Assignment){.target = place_of(&writer, copy),
                                 .value = spell(&writer, copy),
                                 .location = filler->location});
    }
    const Expr *test = is_tested ? cover_test(&filler->cover) : NULL;
    if (test)
        node_wrap(
            graph, tasklet,
            branch_create(graph, arena_format(arena, "%s.needed", label), filler->location, test));
    return map;
}

static const Index *bind(Arena *arena, Node *scope, const char *name, const Index *value)
{
    Binding binding = {symbol_create(arena, name), value};
    vector_push(arena, &scope->bindings, binding);
    return index_symbol(arena, binding.symbol);
}

/* A row from its first needed place to its last. What is left after the whole vectors is done by
   one more, which computes some places again. */
static Node *fill_whole_row(Filler *filler, int lanes)
{
    Graph *graph = filler->step->graph;
    Arena *arena = graph->arena;
    const Index *begin = cover_edge(&filler->cover, BOUND_LOWER);
    const Index *end = cover_edge(&filler->cover, BOUND_UPPER);
    if (lanes == 1 && !begin->has_value && !end->has_value)
        return fill_row(filler, "row", begin, end, false);
    Node *scope = node_create(graph, NODE_SCOPE, arena_format(arena, "%s.ends", filler->label),
                              filler->location);
    begin = bind(arena, scope, "first", begin);
    end = bind(arena, scope, "last", end);
    const Index *rest =
        index_modulo(arena, index_subtract(arena, end, begin), index_constant(arena, lanes));
    region_append(graph, scope->body,
                  fill_row(filler, "row", begin, index_subtract(arena, end, rest), false));
    if (lanes == 1)
        return scope;
    Node *ragged =
        branch_create(graph, arena_format(arena, "%s.ragged", filler->label), filler->location,
                      expr_relation(arena, rest, OP_GREATER, index_constant(arena, 0)));
    const Index *tail = index_max(arena, begin, index_offset(arena, end, -lanes));
    region_append(graph, ragged->body, fill_row(filler, "tail", tail, end, false));
    region_append(graph, scope->body, ragged);
    return scope;
}

Node *store_fill(Step *step, Grid *grid, const Group *group, const Extent *extent,
                 const Index *const *row, const char *label)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    Filler filler = {step,
                     grid,
                     group,
                     label,
                     grid->bodies.items->map->location,
                     .cover = {arena, step->scratch, group, .extent = extent}};
    while (group->axes >> (filler.last + 1))
        filler.last++;
    int last = filler.cover.last = filler.last, span = group->span.along[last], count = 0;
    Range ranges[AXIS_LIMIT];
    for (int k = 0; k < last; k++)
        if (row) {
            filler.cover.place[k] = row[k];
        } else if (group->axes >> k & 1) {
            ranges[count] = range_create(arena, grid->ranges[k].iterator->name, extent->begin[k],
                                         index_offset(arena, extent->end[k], group->span.along[k]));
            filler.cover.place[k] = index_symbol(arena, ranges[count++].iterator);
        }
    Node *fill = fill_whole_row(&filler, last == grid->rank - 1 ? extent->lanes : 1);
    if (span > 1) {
        /* A row that is shorter than the copies are apart leaves gaps between them. */
        const Index *begin = extent->begin[last], *end = extent->end[last];
        Node *is_long = branch_create(
            graph, arena_format(arena, "%s.long", label), filler.location,
            expr_relation(arena, index_offset(arena, begin, span), OP_LESS_EQUAL, end));
        region_append(graph, is_long->body, fill);
        region_append(graph, is_long->otherwise,
                      fill_row(&filler, "short", begin, index_offset(arena, end, span), true));
        fill = is_long;
    }
    if (count == 0)
        return fill;
    Node *rows = map_create(graph, label, filler.location, ranges, count);
    region_append(graph, rows->body, fill);
    return rows;
}
