/* From a graph to the loop tree: everything serial, and declarations at the top of their region. */
#include "codegen/passes.h"

/* With a larger step, the iterator could overflow on its way past the end. */
#define STEP_LIMIT ((int64_t)1 << 32)

typedef struct {
    Arena *arena;
    const Node *loop; /* the innermost, which C's break and continue reach */
    Table exits;      /* node -> the label after it */
    Table repeats;    /* loop -> the label at the end of its body */
} Lowering;

static void lower_region(Lowering *lowering, const Region *region, StatementList *out);
static void lower_node(Lowering *lowering, const Node *node, StatementList *out);

static Statement *append(Lowering *lowering, StatementList *out, StatementKind kind)
{
    vector_push(lowering->arena, out, tree_statement(lowering->arena, kind));
    return out->items[out->count - 1];
}

/* Labels are made when a jump first needs them, so none is unused. */
static Variable *label_for(Lowering *lowering, Table *labels, const Node *node, const char *suffix)
{
    Arena *arena = lowering->arena;
    Variable *label = table_get(labels, node);
    if (!label) {
        const char *name = node->label ? node->label : "state";
        label = symbol_create(arena, arena_format(arena, "%s%s", name, suffix));
        table_put(arena, labels, node, label);
    }
    return label;
}

static void place_label(Lowering *lowering, Variable *label, StatementList *out)
{
    if (label)
        append(lowering, out, STATEMENT_LABEL)->variable = label;
}

static void lower_assignments(Lowering *lowering, AssignmentList assignments, StatementList *out)
{
    Arena *arena = lowering->arena;
    Statement *guarded = NULL;
    for_each (assignment, assignments) {
        const Expr *target = assignment->target;
        if (target && target->variable->kind == VARIABLE_LOCAL)
            vector_push(arena, out, tree_declare(arena, target->variable, NULL));
        Statement *statement = tree_assign(arena, target, assignment->update, assignment->value);
        if (!assignment->guard) {
            guarded = NULL;
            vector_push(arena, out, statement);
            continue;
        }
        if (!guarded || out->items[out->count - 1] != guarded ||
            !expr_equal(guarded->condition, assignment->guard)) {
            guarded = append(lowering, out, STATEMENT_IF);
            guarded->condition = assignment->guard;
        }
        vector_push(arena, &guarded->body, statement);
        if (!target || expr_is_callback(assignment->value) ||
            expr_mentions(assignment->guard, target->variable))
            guarded = NULL;
    }
}

static const Index *bind(Lowering *lowering, const Variable *iterator, const char *role,
                         const Index *value, StatementList *out)
{
    Arena *arena = lowering->arena;
    Variable *symbol = symbol_create(arena, arena_format(arena, "%s_%s", iterator->name, role));
    vector_push(arena, out, tree_declare(arena, symbol, expr_from_index(arena, value)));
    return index_symbol(arena, symbol);
}

/* How many values the range has, for a step of any sign. Division by zero gives zero in the
   generated code, and so does this. */
static const Index *count_for_any_step(Arena *arena, const Range *range)
{
    const Index *backward = index_subtract(arena, range->begin, range->end);
    return index_scale(arena, index_floor_divide(arena, backward, range->step), -1);
}

static Statement *lower_range(Lowering *lowering, Range range, StatementList *out)
{
    Arena *arena = lowering->arena;
    if (range.begin->has_value)
        range.begin = bind(lowering, range.iterator, "begin", range.begin, out);
    if (range.end->has_value)
        range.end = bind(lowering, range.iterator, "end", range.end, out);
    if (!index_is_constant(range.step, NULL))
        range.step = bind(lowering, range.iterator, "step", range.step, out);

    Statement *loop = append(lowering, out, STATEMENT_FOR);
    int64_t step = 0;
    if (index_is_constant(range.step, &step) && step != 0 && step > -STEP_LIMIT &&
        step < STEP_LIMIT) {
        loop->range = range;
        return loop;
    }
    const Index *zero = index_constant(arena, 0);
    const Index *count = index_is(range.step, 0) ? zero : count_for_any_step(arena, &range);
    loop->range =
        range_create(arena, arena_format(arena, "%s_trip", range.iterator->name), zero, count);
    const Index *trip = index_symbol(arena, loop->range.iterator);
    const Index *value = index_add(arena, range.begin, index_multiply(arena, trip, range.step));
    vector_push(arena, &loop->body,
                tree_declare(arena, range.iterator, expr_from_index(arena, value)));
    return loop;
}

static void lower_loop(Lowering *lowering, const Node *node, StatementList *out)
{
    StatementList *inner = out;
    for (int i = 0; i < node->ranges.count; i++) {
        Statement *loop = lower_range(lowering, node->ranges.items[i], inner);
        loop->node = node;
        loop->dimension = i;
        inner = &loop->body;
    }
    if (node->ranges.count == 0) {
        Statement *loop = append(lowering, out, STATEMENT_WHILE);
        loop->condition = node->condition;
        loop->node = node;
        inner = &loop->body;
    }

    const Node *outer = lowering->loop;
    StatementList body = {0};
    lowering->loop = node;
    lower_region(lowering, node->body, &body);
    lowering->loop = outer;

    Variable *repeat = table_get(&lowering->repeats, node);
    if (repeat)
        append(lowering, inner, STATEMENT_BLOCK)->body = body;
    else
        tree_extend(lowering->arena, inner, body);
    place_label(lowering, repeat, inner);
}

static void lower_scope(Lowering *lowering, const Node *node, StatementList *out)
{
    Arena *arena = lowering->arena;
    Statement *block = append(lowering, out, STATEMENT_BLOCK);
    for_each (binding, node->bindings)
        vector_push(arena, &block->body,
                    tree_declare(arena, binding->symbol, expr_from_index(arena, binding->value)));
    lower_region(lowering, node->body, &block->body);
}

static void lower_jump(Lowering *lowering, const Node *node, StatementList *out)
{
    bool is_break = node->jump == JUMP_BREAK;
    if (node->jump == JUMP_RETURN)
        append(lowering, out, STATEMENT_RETURN);
    else if (node->target == lowering->loop)
        append(lowering, out, is_break ? STATEMENT_BREAK : STATEMENT_CONTINUE);
    else
        append(lowering, out, STATEMENT_GOTO)->variable =
            is_break ? label_for(lowering, &lowering->exits, node->target, "_done")
                     : label_for(lowering, &lowering->repeats, node->target, "_next");
}

static void lower_node(Lowering *lowering, const Node *node, StatementList *out)
{
    int first = out->count;
    switch (node->kind) {
    case NODE_STATE:
        for (const Node *inner = node->first; inner; inner = inner->next)
            lower_node(lowering, inner, out);
        return;
    case NODE_TASKLET:
        lower_assignments(lowering, node->assignments, out);
        return;
    case NODE_JUMP:
        lower_jump(lowering, node, out);
        return;
    case NODE_BRANCH: {
        Statement *branch = append(lowering, out, STATEMENT_IF);
        branch->condition = node->condition;
        lower_region(lowering, node->body, &branch->body);
        lower_region(lowering, node->otherwise, &branch->otherwise);
        return;
    }
    case NODE_SCOPE:
        lower_scope(lowering, node, out);
        break;
    default:
        lower_loop(lowering, node, out);
        break;
    }
    out->items[first]->comment = node->label;
    place_label(lowering, table_get(&lowering->exits, node), out);
}

/* ---- State machines */

typedef struct {
    Table leaving; /* block -> its transitions, as a Departures */
    Table labels;  /* block -> label */
    Variable *end;
} Machine;

typedef VECTOR(const Transition *) Departures;

static void lower_transitions(Lowering *lowering, Machine *machine, const Node *block,
                              StatementList *out)
{
    Arena *arena = lowering->arena;
    const Departures *leaving = table_get(&machine->leaving, block);
    for (int i = 0; leaving && i < leaving->count; i++) {
        const Transition *transition = leaving->items[i];
        StatementList taken = {0};
        lower_assignments(lowering, transition->assignments, &taken);
        if (transition->condition || transition->to != block->next)
            append(lowering, &taken, STATEMENT_GOTO)->variable =
                label_for(lowering, &machine->labels, transition->to, "");
        if (!transition->condition) {
            tree_extend(arena, out, taken);
            return;
        }
        vector_push(arena, out, tree_if(arena, transition->condition, taken));
    }
    if (block->next) {
        if (!machine->end)
            machine->end = symbol_create(arena, "finished");
        append(lowering, out, STATEMENT_GOTO)->variable = machine->end;
    }
}

/* One statement, and each of its blocks another, so that no goto passes a declaration. */
static void lower_machine(Lowering *lowering, const Region *region, StatementList *out)
{
    Arena *arena = lowering->arena;
    Machine machine = {0};
    for_each (transition, region->transitions) {
        if (!table_get(&machine.leaving, transition->from))
            table_put(arena, &machine.leaving, transition->from, arena_new(arena, Departures));
        Departures *leaving = table_get(&machine.leaving, transition->from);
        vector_push(arena, leaving, transition);
    }
    StatementList blocks = {0};
    for (const Node *block = region->first; block; block = block->next) {
        Statement *lowered = append(lowering, &blocks, STATEMENT_BLOCK);
        lower_node(lowering, block, &lowered->body);
        lower_transitions(lowering, &machine, block, &lowered->body);
    }
    Statement *whole = append(lowering, out, STATEMENT_BLOCK);
    const Node *block = region->first;
    for_each (lowered, blocks) {
        place_label(lowering, table_get(&machine.labels, block), &whole->body);
        vector_push(arena, &whole->body, *lowered);
        block = block->next;
    }
    place_label(lowering, machine.end, &whole->body);
}

static void lower_region(Lowering *lowering, const Region *region, StatementList *out)
{
    for_each (transient, region->transients)
        vector_push(lowering->arena, out, tree_declare(lowering->arena, *transient, NULL));
    if (region->is_machine)
        lower_machine(lowering, region, out);
    else
        for (const Node *block = region->first; block; block = block->next)
            lower_node(lowering, block, out);
}

void tree_from_graph(Program *program)
{
    Lowering lowering = {.arena = program->arena};
    lower_region(&lowering, program->graph->body, &program->body);
}
