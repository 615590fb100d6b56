/* Random graphs and statements. */
#include "tests/support/program_generator.h"

#include "graph/edit.h"
#include "tests/support/program_generator_parts.h"

#define DEPTH_LIMIT 3
#define LOOP_DEPTH_LIMIT 3

static void append(const Surroundings *here, Node *node)
{
    region_append(here->graph, here->region, node);
}

static void append_store(const Surroundings *here, const Expr *target, const Expr *value)
{
    Assignment assignment = {.target = target, .value = value};
    append(here, tasklet_create(here->graph, target->variable->name, assignment));
}

static Surroundings inside(const Surroundings *here, Region *region)
{
    Surroundings inner = *here;
    inner.region = region;
    inner.depth++;
    return inner;
}

static Extent any_extent(const Surroundings *here)
{
    if (one_in(here, 8))
        return (Extent){NO_SIZE, pick(here, 1, 4)};
    int size = one_in(here, 8) ? 2 : pick(here, 0, 1);
    return (Extent){size, one_in(here, 3) ? pick(here, 1, 2) : 0};
}

/* ---- Tasklets */

static Assignment any_assignment(Surroundings *here, const Stock *stock)
{
    Assignment assignment = {.target = generate_element(here, stock)};
    if (!assignment.target)
        return assignment;
    Type type = stock->array->type;
    if (stock->use == USE_ACCUMULATE)
        assignment.update = stock->update;
    else if (one_in(here, 3))
        assignment.update = type_is(type, CLASS_FLOATING) && !one_in(here, 4)
                                ? OP_ADD
                                : generate_exact_update(here, type);
    assignment.guard = one_in(here, 8) ? generate_condition(here, 1) : NULL;
    assignment.value = generate_stored_value(here, type, assignment.update);
    return assignment;
}

static void append_tasklet(const Surroundings *here, const Stock *output)
{
    if (!output)
        return;
    Surroundings inner = *here;
    AssignmentList assignments = {0};
    if (one_in(here, 5)) {
        Type type = generate_type(here);
        Variable *local = variable_create(here->arena, VARIABLE_LOCAL, "t", type, 0, NULL);
        vector_push(here->arena, &assignments,
                    (Assignment){.target = expr_variable(here->arena, local),
                                 .value = generate_stored_value(&inner, type, OP_NONE)});
        generate_add_stock(&inner, (Stock){.array = local, .use = USE_READ});
    }
    for (int count = one_in(here, 6) ? 2 : 1; count > 0; count--) {
        Assignment assignment = any_assignment(&inner, output);
        if (!assignment.target)
            return;
        vector_push(here->arena, &assignments, assignment);
    }
    Node *tasklet = node_create(here->graph, NODE_TASKLET, output->array->name, NOWHERE);
    tasklet->assignments = assignments;
    append(here, tasklet);
}

static void generate_tasklet(Surroundings *here)
{
    append_tasklet(here, generate_stock(here, CHANGEABLE, 0));
}

static Variable *declare_scalar(Surroundings *here, const char *name, const Expr *value, Use use)
{
    Variable *scalar = transient_create(here->graph, here->region, name, value->type, 0, NULL);
    append_store(here, expr_variable(here->arena, scalar), value);
    generate_add_stock(here, (Stock){.array = scalar, .use = use});
    return scalar;
}

static void generate_scalar(Surroundings *here)
{
    declare_scalar(here, "s", generate_stored_value(here, generate_type(here), OP_NONE),
                   USE_FREELY);
}

/* ---- Ranges */

/* Adds a counter. Unless `is_whole`, the range may skip values, count down, or be a triangle. */
static Range any_range(Surroundings *here, Extent bound, bool is_whole)
{
    static const char *const names[] = {"i", "j", "i", "n"};
    Arena *arena = here->arena;
    const Index *low = index_constant(arena, 0), *high = generate_extent_index(here, bound);
    const Index *step = index_constant(arena, 1);
    if (!is_whole && one_in(here, 4)) {
        const Counter *outer =
            here->counter_count ? &here->counters[here->counter_count - 1] : NULL;
        if (outer && outer->bound.size == bound.size && outer->bound.pad <= bound.pad)
            high = index_offset(arena, index_symbol(arena, outer->symbol), pick(here, 0, 1));
        else if (outer && one_in(here, 2))
            low = index_symbol(arena, outer->symbol);
        else
            low = index_constant(arena, pick(here, 1, 2));
    }
    if (!is_whole && one_in(here, 6))
        step = one_in(here, 4) ? here->sizes[2] : index_constant(arena, pick(here, 2, 3));
    Range range = range_create(arena, names[here->counter_count % COUNT_OF(names)], low, high);
    range.step = step;
    if (!is_whole && one_in(here, 6))
        range = (Range){range.iterator, index_offset(arena, high, -1), index_offset(arena, low, -1),
                        index_scale(arena, step, -1)};
    generate_add_counter(here, (Counter){range.iterator, bound});
    here->loop_depth++;
    return range;
}

/* ---- Maps */

/* Starts the body of a map, in which what lies outside may only be read. */
static Surroundings inside_map(const Surroundings *here)
{
    Surroundings inner = inside(here, NULL);
    inner.loop = inner.scope = NULL;
    inner.may_return = false;
    inner.is_parallel = true;
    for (int k = 0; k < inner.stock_count; k++)
        if (inner.stocks[k].use == USE_FREELY)
            inner.stocks[k].use = USE_READ;
    return inner;
}

/* Gives the iterations of a map the right to change a stock, and so hides all that overlaps it. */
static Stock *claim(Surroundings *inner, ptrdiff_t position, Use use)
{
    Stock *stock = &inner->stocks[position];
    for (int k = 0; k < inner->stock_count; k++)
        if (inner->stocks[k].root == stock->root)
            inner->stocks[k].use = USE_NONE;
    stock->use = use;
    return stock;
}

static Stock *claim_accumulator(Surroundings *here, Surroundings *inner)
{
    const Stock *chosen = generate_stock(here, WRITABLE, 0);
    Operator update = chosen ? generate_exact_update(here, chosen->array->type) : OP_NONE;
    if (update == OP_NONE || inner->stocks[chosen - here->stocks].use != USE_READ)
        return NULL;
    Stock *stock = claim(inner, chosen - here->stocks, USE_ACCUMULATE);
    stock->update = update;
    return stock;
}

/* Ranges over dimensions of the stock, which is pinned to them. */
static RangeList ranges_over(Surroundings *inner, Stock *stock, bool is_whole)
{
    RangeList ranges = {0};
    int rank = stock->array->rank;
    bool transposes = one_in(inner, 5);
    for (int k = 0; k < rank; k++) {
        int d = transposes ? rank - 1 - k : k;
        if (stock->pinned[d] || (!is_whole && ranges.count > 0 && one_in(inner, 4)))
            continue;
        Extent bound = stock->extents[d];
        if (!is_whole && bound.size != NO_SIZE && !one_in(inner, 4))
            bound.pad = 0;
        Range range = any_range(inner, bound, is_whole);
        vector_push(inner->arena, &ranges, range);
        stock->pinned[d] = index_offset(inner->arena, index_symbol(inner->arena, range.iterator),
                                        pick(inner, 0, stock->extents[d].pad - bound.pad));
    }
    return ranges;
}

/* Appends one map, or a nest of maps and of loops that could be maps; returns the inmost body. */
static Region *append_nest(const Surroundings *here, const char *label, RangeList ranges)
{
    Region *region = here->region;
    bool is_split = one_in(here, 4);
    for (int k = 0; k < (is_split ? ranges.count : 1); k++) {
        Node *node = is_split && !one_in(here, 3)
                         ? loop_create(here->graph, label, NOWHERE, ranges.items[k])
                         : map_create(here->graph, label, NOWHERE, ranges.items + k,
                                      is_split ? 1 : ranges.count);
        /* Small sizes would otherwise never start a thread. */
        if (node->kind == NODE_MAP && !here->is_parallel && k == 0 && one_in(here, 4))
            node->schedule.threading = THREADS_PARALLEL;
        region_append(here->graph, region, node);
        region = node->body;
    }
    return region;
}

static void generate_map(Surroundings *here)
{
    const Stock *chosen = generate_stock(here, WRITABLE, 1);
    if (!chosen)
        return;
    Surroundings inner = inside_map(here);
    Stock *output = claim(&inner, chosen - here->stocks, USE_FREELY);
    const Stock *accumulator = one_in(here, 5) ? claim_accumulator(here, &inner) : NULL;
    inner.region = append_nest(here, "each", ranges_over(&inner, output, false));
    if (one_in(here, 3))
        generate_statements(&inner, pick(here, 1, 2));
    append_tasklet(&inner, output);
    append_tasklet(&inner, accumulator);
}

static RangeList any_ranges(Surroundings *inner)
{
    RangeList ranges = {0};
    for (int count = pick(inner, 1, 2); count > 0; count--)
        vector_push(inner->arena, &ranges, any_range(inner, any_extent(inner), false));
    return ranges;
}

static void generate_reduction(Surroundings *here)
{
    Surroundings inner = inside_map(here);
    const Stock *accumulator = claim_accumulator(here, &inner);
    if (!accumulator)
        return;
    inner.region = append_nest(here, "gather", any_ranges(&inner));
    if (one_in(here, 4))
        generate_statements(&inner, 1);
    append_tasklet(&inner, accumulator);
}

/* A floating sum in no set order, which is exact because its terms are small whole numbers. */
static void generate_tally(Surroundings *here)
{
    Surroundings inner = inside_map(here);
    Variable *sum = declare_scalar(here, "tally", expr_integer(here->arena, TYPE_F64, 0), USE_READ);
    inner.region = append_nest(here, "tally", any_ranges(&inner));
    const Expr *term = expr_cast(here->arena, TYPE_F64, generate_value(&inner, TYPE_U8, 1));
    Assignment add = {.target = expr_variable(here->arena, sum), .update = OP_ADD, .value = term};
    append(&inner, tasklet_create(here->graph, "count", add));
    generate_tasklet(here);
}

/* A new array, written in full by a map, and then often a map that may consume it. */
static void generate_producer(Surroundings *here)
{
    const Stock *model = generate_stock(here, READABLE, 1);
    if (!model)
        return;
    int rank = here->loop_depth > 0 ? 1 : model->array->rank;
    Stock stock = {.use = USE_FREELY};
    const Index *shape[DIMENSION_LIMIT];
    bool keeps_padding = one_in(here, 2);
    for (int d = 0; d < rank; d++) {
        stock.extents[d] = model->extents[d];
        if (!keeps_padding && stock.extents[d].size != NO_SIZE)
            stock.extents[d].pad = 0;
        shape[d] = generate_extent_index(here, stock.extents[d]);
    }
    Type type = one_in(here, 4) ? generate_type(here) : model->array->type;
    stock.array = transient_create(here->graph, here->region, "tmp", type, rank, shape);

    Surroundings inner = inside_map(here);
    Stock written = stock;
    inner.region = append_nest(here, "produce", ranges_over(&inner, &written, true));
    if (one_in(here, 5))
        generate_scalar(&inner);
    const Expr *value = generate_stored_value(&inner, type, OP_NONE);
    if (one_in(here, 5) && type == model->array->type && rank == model->array->rank) {
        Stock source = *model;
        for (int d = 0; d < rank; d++)
            source.pinned[d] = source.pinned[d] ? source.pinned[d] : written.pinned[d];
        value = generate_element(&inner, &source);
    }
    append_store(&inner, generate_element(&inner, &written), value);
    generate_add_stock(here, stock);
    if (one_in(here, 4))
        generate_producer(here);
    else
        generate_map(here);
}

static void generate_library(Surroundings *here)
{
    const Stock *chosen = generate_stock(here, WRITABLE, 0);
    if (!chosen || !type_is(chosen->array->type, CLASS_INTEGER | CLASS_REAL))
        return;
    Type type = chosen->array->type;
    Surroundings inner = inside_map(here);
    Stock *output = claim(&inner, chosen - here->stocks, USE_NONE);
    RangeList ranges = ranges_over(&inner, output, false);
    vector_push(here->arena, &ranges, any_range(&inner, any_extent(here), false));

    Assignment update = {.target = generate_element(&inner, output), .update = OP_ADD};
    if (!update.target)
        return;
    Node *node = node_create(here->graph, NODE_LIBRARY, "reduce", NOWHERE);
    if (type_is(type, CLASS_REAL) && one_in(here, 2)) {
        node->library = LIBRARY_CONTRACT;
        const Expr *left = generate_value(&inner, type, 0);
        update.value = expr_binary(here->arena, OP_MULTIPLY, left, generate_value(&inner, type, 0));
    } else {
        update.update = generate_exact_update(here, type);
        update.value = generate_stored_value(&inner, type, update.update);
        node->is_unordered = one_in(here, 2);
    }
    node->ranges = ranges;
    region_append(here->graph, node->body, tasklet_create(here->graph, "term", update));
    append(here, node);
}

/* ---- Control flow */

static void generate_loop(Surroundings *here)
{
    Surroundings inner = inside(here, NULL);
    inner.loop =
        loop_create(here->graph, "sweep", NOWHERE, any_range(&inner, any_extent(here), false));
    inner.region = inner.loop->body;
    append(here, inner.loop);
    generate_statements(&inner, pick(here, 1, 2));
}

static const Expr *is_below(const Surroundings *here, Variable *count, int limit)
{
    return expr_binary(here->arena, OP_LESS, expr_variable(here->arena, count),
                       expr_integer(here->arena, count->type, limit));
}

static Assignment increment(const Surroundings *here, Variable *count)
{
    const Expr *old = expr_variable(here->arena, count);
    const Expr *one = expr_integer(here->arena, count->type, 1);
    return (Assignment){.target = old, .value = expr_binary(here->arena, OP_ADD, old, one)};
}

static void generate_while(Surroundings *here)
{
    Variable *count =
        declare_scalar(here, "count", expr_integer(here->arena, TYPE_I32, 0), USE_READ);
    Node *loop = node_create(here->graph, NODE_LOOP, "repeat", NOWHERE);
    const Expr *extra = one_in(here, 3) ? generate_condition(here, 0) : NULL;
    loop->condition = expr_and(here->arena, is_below(here, count, pick(here, 1, 3)), extra);
    append(here, loop);
    Surroundings inner = inside(here, loop->body);
    inner.loop = loop;
    append(&inner, tasklet_create(here->graph, "count", increment(here, count)));
    generate_statements(&inner, pick(here, 1, 2));
}

/* A loop that steps an integer through a short cycle, at the start or the end of its body. */
static void generate_cycle(Surroundings *here)
{
    Arena *arena = here->arena;
    Variable *phase =
        declare_scalar(here, "phase", expr_integer(arena, TYPE_I32, pick(here, 0, 2)), USE_READ);
    generate_loop(here);
    Node *loop = region_last_statement(here->region);
    if (loop->kind != NODE_LOOP || loop->body->is_machine)
        return;
    Assignment next = increment(here, phase);
    next.value = expr_binary(arena, OP_REMAINDER, next.value,
                             expr_integer(arena, TYPE_I32, pick(here, 2, 4)));
    Node *turn = tasklet_create(here->graph, "turn", next);
    (one_in(here, 2) ? region_append : region_prepend)(here->graph, loop->body, turn);
}

static void generate_branch(Surroundings *here)
{
    Node *branch = branch_create(here->graph, "choose", NOWHERE, generate_condition(here, 1));
    append(here, branch);
    Surroundings body = inside(here, branch->body), otherwise = inside(here, branch->otherwise);
    generate_statements(&body, pick(here, 1, 2));
    generate_statements(&otherwise, pick(here, 0, 1));
}

static void generate_jump(Surroundings *here)
{
    Node *target = here->scope && (!here->loop || one_in(here, 2)) ? here->scope : here->loop;
    JumpKind kind = target == here->loop && one_in(here, 2) ? JUMP_CONTINUE : JUMP_BREAK;
    if (here->may_return && here->depth > 0 && (!target || one_in(here, 4))) {
        target = NULL;
        kind = JUMP_RETURN;
    } else if (!target) {
        return;
    }
    Node *branch = branch_create(here->graph, "leave", NOWHERE, generate_condition(here, 1));
    append(here, branch);
    region_append(here->graph, branch->body, jump_create(here->graph, kind, target, NOWHERE));
    generate_tasklet(here);
}

static Surroundings append_scope(const Surroundings *here)
{
    Node *scope = node_create(here->graph, NODE_SCOPE, "block", NOWHERE);
    append(here, scope);
    Surroundings inner = inside(here, scope->body);
    inner.scope = scope;
    return inner;
}

static void generate_scope(Surroundings *here)
{
    Surroundings inner = append_scope(here);
    Counter counter = {symbol_create(here->arena, "at"), any_extent(here)};
    const Index *value = generate_subscript(here, counter.bound);
    if (value) {
        vector_push(here->arena, &inner.scope->bindings, (Binding){counter.symbol, value});
        generate_add_counter(&inner, counter);
    }
    generate_statements(&inner, pick(here, 1, 3));
}

/* Every edge back counts its uses, so the machine ends whatever its shape. */
static void generate_machine(Surroundings *here)
{
    Surroundings inner = append_scope(here);
    Variable *laps =
        declare_scalar(&inner, "laps", expr_integer(here->arena, TYPE_I64, 0), USE_READ);
    Node *blocks[5] = {inner.region->last};
    int count = pick(here, 3, COUNT_OF(blocks));
    for (int k = 1; k < count; k++) {
        if (one_in(here, 2)) {
            append(&inner, node_create(here->graph, NODE_STATE, "stage", NOWHERE));
            generate_tasklet(&inner);
        } else {
            Surroundings block = append_scope(&inner);
            generate_statements(&block, 1);
        }
        blocks[k] = inner.region->last;
    }
    inner.region->is_machine = true;
    for (int k = 0; k < count; k++) {
        int other = pick(here, 1, count - 1);
        Transition leap = {blocks[k], blocks[other], generate_condition(&inner, 0), {0}, NOWHERE};
        if (other <= k) {
            leap.condition = expr_and(here->arena, is_below(here, laps, 3),
                                      one_in(here, 2) ? leap.condition : NULL);
            vector_push(here->arena, &leap.assignments, increment(here, laps));
        }
        if (!one_in(here, 3))
            vector_push(here->arena, &inner.region->transitions, leap);
        Transition onward = {.from = blocks[k], .to = k + 1 < count ? blocks[k + 1] : NULL};
        onward.condition = one_in(here, 6) ? generate_condition(&inner, 0) : NULL;
        if (onward.to)
            vector_push(here->arena, &inner.region->transitions, onward);
    }
}

/* ---- Graphs */

void generate_statements(Surroundings *here, int count)
{
    static const struct {
        void (*generate)(Surroundings *here);
        int weight;
        bool nests, iterates;
    } kinds[] = {
        {generate_tasklet, 8, false, false},  {generate_scalar, 3, false, false},
        {generate_callback, 2, false, false}, {generate_jump, 3, false, false},
        {generate_map, 10, true, true},       {generate_producer, 10, true, true},
        {generate_reduction, 3, true, true},  {generate_tally, 1, true, true},
        {generate_library, 3, true, true},    {generate_loop, 8, true, true},
        {generate_while, 2, true, false},     {generate_branch, 3, true, false},
        {generate_scope, 2, true, false},     {generate_machine, 4, true, false},
        {generate_nested, 6, true, false},    {generate_cycle, 2, true, true},
    };
    while (count > 0) {
        int k = pick(here, 0, COUNT_OF(kinds) - 1);
        if (pick(here, 1, 10) > kinds[k].weight || (kinds[k].nests && here->depth >= DEPTH_LIMIT) ||
            (kinds[k].iterates && here->loop_depth >= LOOP_DEPTH_LIMIT))
            continue;
        kinds[k].generate(here);
        count--;
    }
}

void generate_parameter(Surroundings *here, VariableKind kind, const char *name, Type type,
                        int rank, Stock stock)
{
    const Index *shape[DIMENSION_LIMIT];
    for (int d = 0; d < rank; d++)
        shape[d] = generate_extent_index(here, stock.extents[d]);
    stock.array = variable_create(here->arena, kind, name, type, rank, shape);
    vector_push(here->arena, &here->graph->parameters, stock.array);
    generate_add_stock(here, stock);
}

Surroundings generate_graph(Arena *arena, Random *random, const char *name)
{
    static const char *const size_names[SIZE_COUNT] = {"n", "m", "k"};
    Graph *graph = graph_create(arena, name);
    Surroundings here = {.graph = graph,
                         .arena = arena,
                         .random = random,
                         .region = graph->body,
                         .may_return = true};
    for (int k = 0; k < SIZE_COUNT; k++) {
        Variable *size = symbol_create(arena, size_names[k]);
        size->is_size = true;
        vector_push(arena, &graph->parameters, size);
        here.sizes[k] = index_symbol(arena, size);
    }
    Stock table = {.use = USE_READ, .extents = {{NO_SIZE, 3}}};
    const Index *length = generate_extent_index(&here, table.extents[0]);
    table.array = variable_create(arena, VARIABLE_CONSTANT, "table", TYPE_F64, 1, &length);
    Value *data = arena_array(arena, Value, 3);
    for (int k = 0; k < 3; k++)
        data[k].real = (k + 1) / 4.0;
    data[0].real *= pick(&here, 1, 2); /* so that two tables are equal or only share a name */
    table.array->data = data;
    vector_push(arena, &graph->constants, table.array);
    generate_add_stock(&here, table);
    return here;
}

static void add_array(Surroundings *here, const char *name, Type type, int rank, int first_size)
{
    Stock stock = {.use = USE_FREELY};
    for (int d = 0; d < rank; d++)
        stock.extents[d] = (Extent){one_in(here, 8) ? pick(here, 0, 2) : (first_size + d) % 3, 2};
    generate_parameter(here, VARIABLE_ARGUMENT, name, type, rank, stock);
    Variable *array = here->stocks[here->stock_count - 1].array;
    if (rank == 2 && one_in(here, 10)) {
        array->strides = arena_array(here->arena, const Index *, 2);
        int unit = pick(here, 0, 1);
        array->strides[unit] = index_constant(here->arena, 1);
        array->strides[1 - unit] = index_offset(here->arena, array->shape[unit], 1);
    }
}

Graph *program_generate(Arena *arena, uint64_t seed)
{
    Random random = {seed};
    Surroundings here = generate_graph(arena, &random, "sample");
    Type real = one_in(&here, 3) ? TYPE_F32 : TYPE_F64;
    generate_parameter(&here, VARIABLE_VALUE, "alpha", real, 0, (Stock){.use = USE_FREELY});
    add_array(&here, "total", generate_type(&here), 0, 0);
    add_array(&here, "keys", TYPE_I32, 1, 0);
    add_array(&here, "x", generate_type(&here), 1, 1);
    add_array(&here, "y", real, 1, 0);
    Type third = generate_type(&here);
    add_array(&here, "C", third, one_in(&here, 4) ? 3 : 2, 0);
    add_array(&here, "B", real, 2, 0);
    add_array(&here, "A", real, 2, 0);
    generate_statements(&here, pick(&here, 2, 4));
    return here.graph;
}
