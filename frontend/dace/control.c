/* Control flow: regions of blocks, loops, branches and jumps. A state machine is lifted into loops
   and branches at once, unless it has a cycle with two entries. */
#include "frontend/dace/reader.h"

#include "graph/edit.h"
#include "graph/lift.h"

typedef struct {
    const json_t *json; /* the InterstateEdge */
    int to;
} Exit;

typedef struct {
    const json_t *json;
    VECTOR(Exit) exits;
    int entry_count, visited_exits;
    bool is_reached;
    Node *node;
} Block;

typedef VECTOR(Block *) BlockList;

static void note_assigned(Reader *reader, const char *name)
{
    table_put_text(reader->scratch, &reader->at.instance->assigned, name, name);
}

void dace_find_assigned(Reader *reader, const json_t *region)
{
    if (strcmp(document_kind(region), "SDFGState") == 0)
        return;
    const json_t *edges = document_field(region, "edges"),
                 *blocks = document_field(region, "nodes");
    const json_t *branches = document_field(region, "branches");
    note_assigned(reader, document_string(document_attribute(region, "loop_variable")));
    for (int k = 0; k < document_length(edges); k++) {
        json_t *assignments =
            document_attribute(document_attribute(document_item(edges, k), "data"), "assignments");
        const char *name;
        json_t *value;
        json_object_foreach(assignments, name, value)
        {
            note_assigned(reader, name);
        }
    }
    for (int k = 0; k < document_length(blocks); k++)
        dace_find_assigned(reader, document_item(blocks, k));
    for (int k = 0; k < document_length(branches); k++)
        dace_find_assigned(reader, document_item(document_item(branches, k), 1));
}

void dace_leave(Reader *reader, Node *target)
{
    if (!target) {
        dace_fail(reader, "a break or a continue is outside any loop");
        return;
    }
    Node *jump = dace_add(reader, NODE_JUMP, NULL);
    jump->jump = JUMP_BREAK;
    jump->target = target;
}

/* NULL if it always holds. */
static const Expr *read_condition(Reader *reader, const json_t *code)
{
    const char *text = document_text(reader->scratch, code);
    if (!code || json_is_null(code) || (text && !*text))
        return NULL;
    const Expr *test = dace_convert(reader, TYPE_BOOL, dace_value_of(reader, code));
    return test->kind == EXPR_LITERAL && test->literal.bits ? NULL : test;
}

static void run_statements(Reader *reader, const json_t *code)
{
    CodeList statements = dace_parse_code(reader, document_text(reader->scratch, code));
    for_each (statement, statements)
        if (statement->kind != CODE_ASSIGN ||
            !table_get_text(&reader->at.instance->assigned, statement->target->text))
            dace_refuse(reader, "a loop statement that does more than assign symbols");
    dace_run(reader, statements);
}

static void leave_unless(Reader *reader, const json_t *condition, Node *loop)
{
    const Expr *test = read_condition(reader, condition);
    if (!test)
        return;
    Node *branch = dace_add(reader, NODE_BRANCH, "until");
    branch->condition = expr_not(reader->arena, test);
    reader->at.region = branch->body;
    dace_leave(reader, loop);
    reader->at.region = loop->body;
}

static void read_loop(Reader *reader, const json_t *json)
{
    const json_t *condition = document_attribute(json, "loop_condition");
    bool is_inverted = json_is_true(document_attribute(json, "inverted"));
    bool updates_first = !json_is_false(document_attribute(json, "update_before_condition"));
    Node *loop = node_create(reader->graph, NODE_LOOP, reader->at.label, reader->at.location);
    run_statements(reader, document_attribute(json, "init_statement"));
    region_append(reader->graph, reader->at.region, loop);
    const Expr *test = is_inverted ? NULL : read_condition(reader, condition);
    loop->condition = test ? test : expr_bool(reader->arena, true);
    reader->at.region = loop->body;
    reader->at.loop = loop;
    reader->at.iteration = dace_add_wrapper(reader);
    dace_read_region(reader, json);
    reader->at.region = loop->body;
    if (is_inverted && !updates_first)
        leave_unless(reader, condition, loop);
    run_statements(reader, document_attribute(json, "update_statement"));
    if (is_inverted && updates_first)
        leave_unless(reader, condition, loop);
}

static void read_branches(Reader *reader, const json_t *json)
{
    const json_t *branches = document_field(json, "branches");
    for (int k = 0; k < document_length(branches) && dace_descend(reader); k++) {
        const json_t *pair = document_item(branches, k);
        const Expr *test = read_condition(reader, document_item(pair, 0));
        Node *branch = test ? dace_add(reader, NODE_BRANCH, NULL) : NULL;
        if (branch) {
            branch->condition = test;
            reader->at.region = branch->body;
        }
        dace_read_region(reader, document_item(pair, 1));
        if (!branch)
            return;
        reader->at.region = branch->otherwise;
    }
}

static bool is_plain_region(const char *kind)
{
    return strcmp(kind, "ControlFlowRegion") == 0 || strcmp(kind, "FunctionCallRegion") == 0 ||
           strcmp(kind, "NamedRegion") == 0 || strcmp(kind, "UnstructuredControlFlow") == 0;
}

static void add_block(Reader *reader, Block *block)
{
    Position outer = dace_enter(reader, block->json, "block", NULL);
    block->node = dace_add_wrapper(reader);
    reader->at = outer;
}

static void read_block(Reader *reader, const Block *block)
{
    const json_t *json = block->json;
    const char *kind = document_kind(json);
    bool is_state = strcmp(kind, "SDFGState") == 0;
    Position outer = dace_enter(reader, json, is_state ? "state" : "block", NULL);
    reader->at.region = block->node->body;
    if (is_state)
        dace_read_state(reader, json);
    else if (strcmp(kind, "LoopRegion") == 0)
        read_loop(reader, json);
    else if (strcmp(kind, "ConditionalBlock") == 0)
        read_branches(reader, json);
    else if (strcmp(kind, "BreakBlock") == 0)
        dace_leave(reader, reader->at.loop);
    else if (strcmp(kind, "ContinueBlock") == 0)
        dace_leave(reader, reader->at.iteration);
    else if (strcmp(kind, "ReturnBlock") == 0)
        dace_leave(reader, reader->at.instance->scope);
    else if (is_plain_region(kind))
        dace_read_region(reader, json);
    else
        dace_refuse(reader, "a block of the kind '%s'", kind);
    reader->at = outer;
}

static Transition read_transition(Reader *reader, const Block *from, const Exit *exit)
{
    Position outer = dace_enter(reader, from->json, "an edge after", NULL);
    Transition transition = {.from = from->node, .location = reader->at.location};
    transition.condition = read_condition(reader, document_attribute(exit->json, "condition"));
    json_t *assignments = document_attribute(exit->json, "assignments"), *text;
    const char *name;
    json_object_foreach(assignments, name, text)
    {
        const Expr *value = dace_value_of(reader, text);
        Container *container = dace_container(reader, name);
        const Expr *target = container
                                 ? place_element(reader->arena, dace_use(reader, container), NULL)
                                 : dace_mutable_symbol(reader, name, value->type);
        if (target->kind != EXPR_ELEMENT || !is_identifier(name))
            dace_refuse(reader, "an assignment to '%s'", name);
        vector_push(reader->arena, &transition.assignments,
                    (Assignment){.target = target,
                                 .value = dace_convert(reader, target->type, value),
                                 .location = reader->at.location});
    }
    reader->at = outer;
    return transition;
}

/* The blocks that `start` reaches, each before its successors but for the edges that loop back. */
static BlockList reach(Arena *arena, Block *blocks, int start)
{
    BlockList path = {0}, finished = {0}, order = {0};
    blocks[start].is_reached = true;
    vector_push(arena, &path, &blocks[start]);
    while (path.count) {
        Block *block = path.items[path.count - 1];
        if (block->visited_exits == block->exits.count) {
            vector_push(arena, &finished, path.items[--path.count]);
            continue;
        }
        Block *next = &blocks[block->exits.items[block->visited_exits++].to];
        if (!next->is_reached)
            vector_push(arena, &path, next);
        next->is_reached = true;
    }
    while (finished.count)
        vector_push(arena, &order, finished.items[--finished.count]);
    return order;
}

/* Returns the first block, or -1. */
static int link_blocks(Reader *reader, const json_t *region, Block *blocks, int count)
{
    const json_t *edges = document_field(region, "edges");
    for (int k = 0; k < document_length(edges); k++) {
        const json_t *edge = document_item(edges, k);
        int from = document_reference(document_field(edge, "src"), count);
        int to = document_reference(document_field(edge, "dst"), count);
        if (from < 0 || to < 0) {
            dace_fail(reader, "an edge does not join two of its blocks");
            return -1;
        }
        vector_push(reader->scratch, &blocks[from].exits,
                    (Exit){document_attribute(edge, "data"), to});
        blocks[to].entry_count++;
    }
    int start = -1, sources = 0;
    for (int k = 0; k < count; k++) {
        sources += blocks[k].entry_count == 0;
        start = blocks[k].entry_count == 0 ? k : start;
    }
    if (sources != 1)
        start = document_reference(document_field(region, "start_block"), count);
    if (start < 0 && count)
        dace_fail(reader, "nothing says which of its blocks is the first");
    return start;
}

/* DaCe tests both sides of a branch, and an edge with no condition is its `else`. */
static void order_transitions(Arena *arena, Transition *transitions, int count)
{
    for (int k = 0; k + 1 < count; k++) {
        if (transitions[k].condition)
            continue;
        Transition otherwise = transitions[k];
        transitions[k] = transitions[k + 1];
        transitions[k + 1] = otherwise;
    }
    if (count != 2 || !transitions[0].condition || !transitions[1].condition ||
        !expr_equal(expr_not(arena, transitions[0].condition), transitions[1].condition))
        return;
    if (transitions[0].condition->kind == EXPR_OPERATION &&
        transitions[0].condition->op == OP_NOT) {
        Transition negative = transitions[0];
        transitions[0] = transitions[1];
        transitions[1] = negative;
    }
    transitions[1].condition = NULL;
}

/* `for_7` for the loop that is lifted from the guard state `for_7_guard`. */
static void name_loop(Reader *reader, Node *loop)
{
    size_t length = strcspn(loop->label, ".");
    if (length > 6 && strncmp(loop->label + length - 6, "_guard", 6) == 0)
        length -= 6;
    node_set_label(reader->graph, loop, arena_substring(reader->scratch, loop->label, length));
}

static void read_machine(Reader *reader, const Block *blocks, BlockList order)
{
    Region *machine = dace_add_wrapper(reader)->body;
    machine->is_machine = true;
    for_each (block, order)
        add_block(reader, *block);
    for_each (block, order) {
        read_block(reader, *block);
        int first = machine->transitions.count;
        for_each (exit, (*block)->exits) {
            Transition transition = read_transition(reader, *block, exit);
            transition.to = blocks[exit->to].node;
            vector_push(reader->arena, &machine->transitions, transition);
        }
        if ((*block)->exits.count)
            order_transitions(reader->arena, machine->transitions.items + first,
                              (*block)->exits.count);
    }
    NodeList loops = {0};
    if (!reader->has_failed && !lift_machine(reader->graph, reader->scratch, machine, &loops))
        for_each (loop, loops)
            name_loop(reader, *loop);
}

static bool is_chain(Reader *reader, BlockList order)
{
    for_each (block, order) {
        if ((*block)->exits.count != (block < order.items + order.count - 1))
            return false;
        for_each (exit, (*block)->exits) {
            const json_t *condition = document_attribute(exit->json, "condition");
            const char *text = document_text(reader->scratch, condition);
            if (condition && (!text || strcmp(text, "1") != 0))
                return false;
        }
    }
    return true;
}

static void read_chain(Reader *reader, BlockList order)
{
    for_each (block, order) {
        add_block(reader, *block);
        read_block(reader, *block);
        for_each (exit, (*block)->exits) {
            AssignmentList assignments = read_transition(reader, *block, exit).assignments;
            Position outer = dace_enter(reader, (*block)->json, "block", NULL);
            if (assignments.count)
                dace_add(reader, NODE_TASKLET, "set")->assignments = assignments;
            reader->at = outer;
        }
    }
}

void dace_read_region(Reader *reader, const json_t *region)
{
    const json_t *nodes = document_field(region, "nodes");
    int count = document_length(nodes);
    Position outer = reader->at;
    if (!json_is_array(nodes))
        dace_fail(reader, "it has no list of blocks");
    Block *blocks = arena_array(reader->scratch, Block, count + 1);
    for (int k = 0; k < count; k++)
        blocks[k].json = document_item(nodes, k);
    int start = link_blocks(reader, region, blocks, count);
    if (start >= 0 && dace_descend(reader)) {
        BlockList order = reach(reader->scratch, blocks, start);
        if (is_chain(reader, order))
            read_chain(reader, order);
        else
            read_machine(reader, blocks, order);
    }
    reader->at = outer;
}
