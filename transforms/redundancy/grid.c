/* Numbering the values of maps up to a shift. */
#include "transforms/redundancy/grid.h"

#include "analysis/faults.h"
#include "transforms/arithmetic/values.h"
#include "transforms/redundancy/forms.h"

enum {
    SHIFT_LIMIT = 1 << 16,
    SEEN_DEPTH = 400,  /* a deeper value stays behind its scalar */
    CLAIM_LIMIT = 256, /* for one map; past it, a read of what the map writes counts as changing */
};

typedef struct {
    Step *step;
    Grid *grid;
    Table varying; /* what the loop binds or writes */
    const Node *loop;

    /* Of the map at hand. */
    const Node *map;
    AccessList writes;
    Table scalars; /* from a scalar of the body to its steady value, for now */
    Table apart;   /* from the text of a claim to its Answer */
    Rewriter to_first;
} Reader;

const char *grid_objection(Arena *arena, const Node *map)
{
    if (map->ranges.count > AXIS_LIMIT)
        return arena_format(arena, "it has more than %d ranges", AXIS_LIMIT);
    for_each (range, map->ranges) {
        bool is_box = index_is(range->step, 1) && !range_may_fault(range) &&
                      !range->begin->has_value && !range->end->has_value;
        for_each (other, map->ranges)
            is_box = is_box && !range_mentions(range, other->iterator);
        if (!is_box)
            return arena_format(arena, "the range of %s is not one side of a box with steps of 1",
                                range->iterator->name);
    }
    if (map->body->is_machine || !region_first_statement(map->body))
        return "its body is not a list of assignments";
    for_each_statement (statement, map->body)
        if (statement->kind != NODE_TASKLET)
            return arena_format(arena, "its body holds %s, and not assignments alone",
                                node_describe(arena, statement));
    return NULL;
}

bool grid_ranges_match(const Node *map, const Node *other)
{
    bool match = map->ranges.count == other->ranges.count;
    for (int k = 0; match && k < map->ranges.count; k++)
        match = index_equal(map->ranges.items[k].begin, other->ranges.items[k].begin) &&
                index_equal(map->ranges.items[k].end, other->ranges.items[k].end);
    return match;
}

/* ---- Leaves */

static bool is_of_body(const Reader *reader, const Variable *variable)
{
    return variable->kind == VARIABLE_LOCAL || variable->region == reader->map->body;
}

static bool is_fixed(const Reader *reader, const Index *index)
{
    for_each (range, reader->map->ranges)
        if (index_mentions(index, range->iterator))
            return false;
    return !index->has_value;
}

/* As two levels of a ring buffer do. */
static bool lie_apart(Reader *reader, const Index *one, const Index *other)
{
    if (index_equal(one, other) || !is_fixed(reader, one) || !is_fixed(reader, other))
        return false;
    Arena *arena = reader->grid->arena;
    Text key = {.arena = arena};
    forms_describe_index(&key, one);
    forms_describe_index(&key, other);
    Answer *answer = table_get_text(&reader->apart, text_string(&key));
    if (!answer) {
        if (reader->apart.entries.count >= CLAIM_LIMIT)
            return false;
        answer = arena_new(arena, Answer);
        *answer = analysis_holds(reader->step->analysis, reader->map,
                                 expr_relation(arena, one, OP_NOT_EQUAL, other));
        table_put_text(arena, &reader->apart, text_string(&key), answer);
    }
    return proved(*answer);
}

static bool may_change(const Expr *expr, void *context)
{
    Reader *reader = context;
    if (expr->kind != EXPR_ELEMENT)
        return expr->kind == EXPR_ADDRESS;
    if (is_of_body(reader, expr->variable))
        return true;
    for_each (write, reader->writes) {
        bool is_apart = write->array != expr->variable;
        for (int k = 0; !is_apart && !write->is_exposed && k < write->array->rank; k++)
            is_apart = lie_apart(reader, write->subscripts[k], expr->subscripts[k]);
        if (!is_apart)
            return true;
    }
    return false;
}

typedef struct {
    const Variable *iterator;
    int shift;
} Anchor;

static bool anchors_index(Anchor *anchor, const Index *index)
{
    int64_t coefficient;
    if (!index_is_linear_in(index, anchor->iterator, &coefficient) || coefficient != 1 ||
        index->constant < -SHIFT_LIMIT || index->constant > SHIFT_LIMIT)
        return false;
    anchor->shift = (int)index->constant;
    return true;
}

/* The first index of the form `iterator + constant + ...` says how far a leaf is shifted. */
static bool anchors(const Expr *expr, void *anchor)
{
    for (int k = 0; expr->kind == EXPR_ELEMENT && k < expr->variable->rank; k++)
        if (anchors_index(anchor, expr->subscripts[k]))
            return true;
    return expr->kind == EXPR_INDEX && anchors_index(anchor, expr->index);
}

/* Each read of something that changes is a form of its own. */
static Copy *unsteady_leaf(Reader *reader, const Expr *expr)
{
    Form form = {.type = expr->type, .axes = (1U << reader->grid->rank) - 1};
    return forms_leaf(reader->grid, NULL, form, (Copy){.expr = expr});
}

static Copy *leaf(Reader *reader, const Expr *expr)
{
    if (expr_find(expr, may_change, reader))
        return unsteady_leaf(reader, expr);
    Grid *grid = reader->grid;
    Arena *arena = grid->arena;
    Copy copy = {.expr = rewrite_expr(&reader->to_first, expr)};
    Form form = {.type = expr->type, .is_steady = true, .is_invariant = reader->loop != NULL};
    Rewriter back = {.arena = arena};
    for (int k = 0; k < grid->rank; k++) {
        Variable *iterator = grid->ranges[k].iterator;
        Anchor anchor = {iterator, 0};
        form.axes |= (unsigned)expr_mentions(copy.expr, iterator) << k;
        if (expr_find(copy.expr, anchors, &anchor) && anchor.shift)
            rewriter_set_symbol(&back, iterator,
                                index_offset(arena, index_symbol(arena, iterator), -anchor.shift));
        copy.shift.along[k] = anchor.shift;
    }
    VariableList variables = {0};
    expr_collect_variables(arena, copy.expr, &variables);
    for_each (variable, variables)
        form.is_invariant = form.is_invariant && !table_get(&reader->varying, *variable) &&
                            !variable_is_inside(*variable, reader->loop);
    return forms_leaf(grid, rewrite_expr(&back, copy.expr), form, copy);
}

/* ---- Operations */

static Copy *number(Reader *reader, const Expr *expr, bool may_round)
{
    Grid *grid = reader->grid;
    Copy *known = expr->kind == EXPR_ELEMENT ? table_get(&reader->scalars, expr->variable) : NULL;
    if (known)
        return known;
    bool is_leaf = expr->operand_count == 0 || expr_is_lazy(expr);
    for (int k = 0; k < expr->operand_count; k++)
        is_leaf |= expr->operands[k]->kind == EXPR_ADDRESS;
    if (is_leaf)
        return leaf(reader, expr);
    may_round = may_round && !expr_is_abrupt(expr);
    Copy copy = {.op = expr->kind == EXPR_OPERATION ? expr->op : OP_NONE, .expr = expr};
    for (int k = 0; k < expr->operand_count; k++)
        vector_push(grid->arena, &copy.operands, number(reader, expr->operands[k], may_round));
    if (!may_round || !type_is(expr->type, CLASS_REAL))
        return forms_combine(grid, copy, expr->type);
    Copy **operands = copy.operands.items;
    if (copy.op == OP_MULTIPLY)
        return forms_regroup(grid, operands[0], operands[1]);
    if (copy.op == OP_DIVIDE && operands[0]->form->axes && !operands[1]->form->axes) {
        Copy *one = leaf(reader, expr_integer(reader->step->graph->arena, expr->type, 1));
        return forms_regroup(grid, operands[0], forms_operation(grid, OP_DIVIDE, one, operands[1]));
    }
    if (copy.op == OP_ADD || copy.op == OP_SUBTRACT)
        forms_list_addends(grid->arena, &copy);
    return forms_combine(grid, copy, expr->type);
}

/* ---- Bodies */

static Line read_line(Reader *reader, Assignment assignment)
{
    Variable *target = assignment.target ? assignment.target->variable : NULL;
    bool is_scalar = target && !target->rank && is_of_body(reader, target);
    if (is_scalar && !assignment.guard && table_get(&reader->scalars, target) &&
        (assignment.update == OP_ADD || assignment.update == OP_MULTIPLY)) {
        assignment.value = expr_binary(reader->step->graph->arena, assignment.update,
                                       assignment.target, assignment.value);
        assignment.update = OP_NONE;
    }
    Line line = {assignment, NULL};
    if (!assignment.guard)
        line.value = number(reader, assignment.value, reader->step->graph->may_reassociate);
    /* Arithmetic on i64 could turn into an index, which has other limits. */
    bool is_seen = line.value && line.value->form->is_steady && !assignment.update &&
                   line.value->depth < SEEN_DEPTH && assignment.value->type != TYPE_I64;
    if (is_scalar)
        table_put(reader->grid->arena, &reader->scalars, target, is_seen ? line.value : NULL);
    return line;
}

static void note_variables(Arena *arena, Table *needed, const Expr *expr)
{
    VariableList variables = {0};
    expr_collect_variables(arena, expr, &variables);
    for_each (variable, variables)
        table_put(arena, needed, *variable, *variable);
}

static void note_leaves(Arena *arena, Table *needed, const Copy *copy)
{
    if (copy->form->is_steady)
        return;
    if (copy->operands.count == 0)
        note_variables(arena, needed, copy->expr);
    for_each (operand, copy->operands)
        note_leaves(arena, needed, *operand);
}

/* Walks backward, so that a definition stays only if a line that stays reads it by name. */
static void drop_definitions(const Reader *reader, Body *body)
{
    Arena *arena = reader->grid->arena;
    Table needed = {0};
    int kept = body->lines.count;
    for (int k = body->lines.count - 1; k >= 0; k--) {
        Line line = body->lines.items[k];
        const Expr *target = line.assignment.target;
        if (target && !target->variable->rank && is_of_body(reader, target->variable) &&
            !table_get(&needed, target->variable))
            continue;
        note_variables(arena, &needed, target);
        note_variables(arena, &needed, line.assignment.guard);
        if (line.value)
            note_leaves(arena, &needed, line.value);
        else
            note_variables(arena, &needed, line.assignment.value);
        body->lines.items[--kept] = line;
    }
    body->lines.items += kept;
    body->lines.capacity = body->lines.count -= kept;
}

static void note_sweep(Grid *grid, const Node *map, const Access *access)
{
    unsigned axes = 0;
    for (int d = 0; !access->is_exposed && d < access->array->rank; d++) {
        int k = 0;
        while (k < grid->rank && (axes >> k & 1 || !index_mentions(access->subscripts[d],
                                                                   map->ranges.items[k].iterator)))
            k++;
        axes |= k < grid->rank && !access->subscripts[d]->has_value ? 1U << k : 0;
    }
    for (unsigned subset = axes; subset; subset = (subset - 1) & axes)
        grid->swept |= (uint64_t)1 << subset;
}

static Body read_body(Reader *reader, Node *map)
{
    Arena *arena = reader->grid->arena;
    reader->map = map;
    reader->writes = (AccessList){0};
    reader->scalars = reader->apart = (Table){0};
    reader->to_first = (Rewriter){.arena = reader->step->graph->arena, .scratch = arena};
    for (int k = 0; reader->grid->bodies.count && k < map->ranges.count; k++)
        rewriter_rename(&reader->to_first, map->ranges.items[k].iterator,
                        reader->grid->ranges[k].iterator);
    Effects effects = node_effects(arena, map);
    for_each (access, effects.accesses) {
        note_sweep(reader->grid, map, access);
        if (access_writes(access) && !is_of_body(reader, access->array))
            vector_push(arena, &reader->writes, *access);
    }
    Body body = {.map = map};
    for_each_statement (tasklet, map->body)
        for_each (assignment, tasklet->assignments)
            vector_push(arena, &body.lines, read_line(reader, *assignment));
    if (body.lines.count)
        drop_definitions(reader, &body);
    return body;
}

static void note_varying(Reader *reader)
{
    Arena *arena = reader->grid->arena;
    const Node *loop = reader->loop;
    for_each (range, loop->ranges)
        table_put(arena, &reader->varying, range->iterator, loop);
    for_each_node (node, loop->body)
        for_each (binding, node->bindings)
            table_put(arena, &reader->varying, binding->symbol, loop);
    Effects effects = node_effects(arena, loop);
    for_each (access, effects.accesses)
        if (access_writes(access))
            table_put(arena, &reader->varying, access->array, loop);
}

Grid *grid_number(Step *step, const Node *loop, NodeList maps)
{
    Grid *grid = arena_new(step->scratch, Grid);
    const RangeList *ranges = &maps.items[0]->ranges;
    *grid = (Grid){.arena = step->scratch,
                   .ranges = arena_copy(step->scratch, ranges->items, ranges->count, sizeof(Range)),
                   .rank = ranges->count};
    Reader reader = {step, grid, .loop = loop};
    if (loop)
        note_varying(&reader);
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    for_each (map, maps)
        vector_push(grid->arena, &grid->bodies, read_body(&reader, *map));
    analysis_want_witnesses(step->analysis, wanted_witnesses);
    return grid;
}
