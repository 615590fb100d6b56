/* Compares the analysis with brute force on small random nests: what it proves must hold in every
   run, and what it refutes must fail in some run. */
#include "analysis/analysis.h"
#include "base/random.h"
#include "graph/edit.h"
#include "graph/validate.h"
#include "tests/support/fixture.h"

#include <stdlib.h>

/* Subscripts are centred in arrays so large that none leaves them. */
enum { PROGRAMS = 300, LARGEST_SIZE = 4, DEPTH = 3, CENTRE = 500, STACK_LIMIT = 12 };

/* ---- Programs */

typedef struct {
    Arena *arena;
    Random random;
    Graph *graph;
    Variable *size, *noise, *arrays[3];
    VariableList symbols;
    bool is_wild; /* may read data, so that the runs below need not show every behaviour */
} Maker;

static int pick(Maker *maker, int low, int high)
{
    return random_between(&maker->random, low, high);
}

static const Index *constant(Maker *maker, int low, int high)
{
    return index_constant(maker->arena, pick(maker, low, high));
}

static const Index *any_symbol(Maker *maker)
{
    int last = maker->symbols.count - 1;
    return index_symbol(maker->arena,
                        maker->symbols.items[pick(maker, 0, 1) ? last : pick(maker, 0, last)]);
}

static const Index *any_index(Maker *maker)
{
    Arena *arena = maker->arena;
    const Index *symbol = any_symbol(maker);
    const Index *near = index_offset(arena, symbol, pick(maker, -1, 1));
    switch (pick(maker, 0, maker->is_wild ? 13 : 11)) {
    case 0:
        return constant(maker, 0, 2);
    case 1:
        return index_add(arena, near, symbol);
    case 2:
        return index_subtract(arena, any_symbol(maker), near);
    case 3:
        return index_floor_divide(arena, near, index_constant(arena, pick(maker, 0, 3) ? 2 : -2));
    case 4:
        return index_modulo(arena, near, constant(maker, 2, 3));
    case 5:
        return index_combine(arena, pick(maker, 0, 1) ? ATOM_MIN : ATOM_MAX, near,
                             constant(maker, 0, 3));
    case 6:
    case 7:
        return near;
    case 12:
        near = index_offset(arena, near, CENTRE);
        return index_from_expr(arena, expr_element(arena, maker->noise, &near));
    case 13:
        symbol = index_multiply(arena, symbol, index_symbol(arena, maker->size));
        return index_add(arena, symbol, any_symbol(maker));
    default:
        return symbol;
    }
}

static const Expr *any_condition(Maker *maker)
{
    const Index *left = any_index(maker);
    Operator op = (Operator)pick(maker, OP_LESS, OP_NOT_EQUAL);
    return expr_relation(maker->arena, left, op, constant(maker, 0, 2));
}

static const Expr *any_element(Maker *maker)
{
    Variable *array = maker->arrays[pick(maker, 0, 2) ? 1 : 2 * pick(maker, 0, 1)];
    const Index *subscripts[2];
    for (int d = 0; d < array->rank; d++)
        subscripts[d] = index_offset(maker->arena, any_index(maker), CENTRE);
    return expr_element(maker->arena, array, subscripts);
}

static Range any_range(Maker *maker)
{
    Arena *arena = maker->arena;
    const Index *low = pick(maker, 0, 4) ? constant(maker, 0, 1) : any_index(maker);
    const Index *high = pick(maker, 0, 2) ? index_symbol(arena, maker->size) : any_index(maker);
    bool counts_down = pick(maker, 0, 4) == 0;
    Range range = range_create(arena, "i", counts_down ? high : low, counts_down ? low : high);
    range.step = index_constant(arena, pick(maker, 0, 3) ? 1 : 2);
    range.step = index_scale(arena, range.step, counts_down ? -1 : 1);
    if (maker->is_wild && pick(maker, 0, 7) == 0)
        range.step = index_offset(arena, index_symbol(arena, maker->size), -2);
    return range;
}

static void fill(Maker *maker, Region *region, Node *loop, int depth);

static void add_tasklet(Maker *maker, Region *region)
{
    Assignment assignment = {.target = any_element(maker)};
    assignment.value =
        pick(maker, 0, 2) ? any_element(maker) : expr_integer(maker->arena, TYPE_F64, 1);
    if (pick(maker, 0, 5) == 0)
        assignment.guard = any_condition(maker);
    region_append(maker->graph, region, tasklet_create(maker->graph, "assign", assignment));
}

static void add_statement(Maker *maker, Region *region, Node *loop, int depth)
{
    Graph *graph = maker->graph;
    int kind = depth == 0 ? 9 : pick(maker, depth == DEPTH ? -4 : 0, 9);
    if (kind <= 2) {
        Node *inner = loop_create(graph, "loop", NOWHERE, any_range(maker));
        region_append(graph, region, inner);
        vector_push(maker->arena, &maker->symbols, inner->ranges.items[0].iterator);
        fill(maker, inner->body, inner, depth - 1);
        maker->symbols.count--;
    } else if (kind == 3) {
        Node *branch = branch_create(graph, "branch", NOWHERE, any_condition(maker));
        region_append(graph, region, branch);
        fill(maker, branch->body, loop, depth - 1);
        if (pick(maker, 0, 1))
            fill(maker, branch->otherwise, loop, depth - 1);
    } else if (kind == 4) {
        Node *branch = branch_create(graph, "guard", NOWHERE, any_condition(maker));
        region_append(graph, region, branch);
        JumpKind jump = loop ? (JumpKind)pick(maker, JUMP_BREAK, JUMP_RETURN) : JUMP_RETURN;
        region_append(graph, branch->body,
                      jump_create(graph, jump, jump == JUMP_RETURN ? NULL : loop, NOWHERE));
    } else if (kind == 5) {
        Node *scope = node_create(graph, NODE_SCOPE, "scope", NOWHERE);
        Binding binding = {symbol_create(maker->arena, "k"), any_index(maker)};
        vector_push(maker->arena, &scope->bindings, binding);
        region_append(graph, region, scope);
        vector_push(maker->arena, &maker->symbols, binding.symbol);
        fill(maker, scope->body, loop, depth - 1);
        maker->symbols.count--;
    } else {
        add_tasklet(maker, region);
    }
}

static void fill(Maker *maker, Region *region, Node *loop, int depth)
{
    for (int count = pick(maker, 1, 2) + (depth == DEPTH); count > 0; count--)
        add_statement(maker, region, loop, depth);
}

static void make_program(Maker *maker)
{
    Arena *arena = maker->arena;
    Graph *graph = maker->graph = graph_create(arena, "random");
    const Index *extent = index_constant(arena, 2L * CENTRE);
    const Index *shape[] = {extent, extent};
    maker->size = symbol_create(arena, "n");
    maker->size->is_size = true;
    maker->noise = variable_create(arena, VARIABLE_ARGUMENT, "noise", TYPE_I64, 1, shape);
    maker->arrays[0] = transient_create(graph, graph->body, "s", TYPE_F64, 0, shape);
    maker->arrays[1] = transient_create(graph, graph->body, "t", TYPE_F64, 1, shape);
    maker->arrays[2] = variable_create(arena, VARIABLE_ARGUMENT, "A", TYPE_F64, 2, shape);
    vector_push(arena, &graph->parameters, maker->size);
    vector_push(arena, &graph->parameters, maker->noise);
    vector_push(arena, &graph->parameters, maker->arrays[2]);
    vector_push(arena, &maker->symbols, maker->size);
    Node *small = branch_create(graph, "small", NOWHERE,
                                expr_relation(arena, index_symbol(arena, maker->size),
                                              OP_LESS_EQUAL, index_constant(arena, LARGEST_SIZE)));
    region_append(graph, graph->body, small);
    fill(maker, small->body, NULL, DEPTH);
}

/* ---- Runs */

typedef struct {
    const Node *node;
    int execution; /* of the node */
    int pass;      /* of the region around the node */
} Frame;

typedef struct {
    const Variable *array;
    int64_t element;
    bool writes;
    int depth;
    Frame stack[STACK_LIMIT];
} Event;

typedef struct {
    Arena *arena;
    uint64_t seed;
    Table values;
    VECTOR(Event) events;
    Event now;
    int clock;
} Run;

static int64_t value_of(Run *run, const Expr *expr);

static int64_t index_value(Run *run, const Index *index)
{
    static const Operator operators[] = {[ATOM_PRODUCT] = OP_MULTIPLY,
                                         [ATOM_QUOTIENT] = OP_FLOOR_DIVIDE,
                                         [ATOM_MODULO] = OP_MODULO,
                                         [ATOM_MIN] = OP_MIN,
                                         [ATOM_MAX] = OP_MAX};
    int64_t sum = index->constant;
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        Value value = {.integer = atom->kind == ATOM_SYMBOL
                                      ? *(int64_t *)table_get(&run->values, atom->symbol)
                                  : atom->kind == ATOM_VALUE ? value_of(run, atom->value)
                                                             : index_value(run, atom->operands[0])};
        for (int k = 1; k < atom->operand_count; k++) {
            Value operands[] = {value, {.integer = index_value(run, atom->operands[k])}};
            assert_true(operator_apply(operators[atom->kind], TYPE_I64, operands, &value));
        }
        sum += index->terms[t].coefficient * value.integer;
    }
    return sum;
}

static int64_t value_of(Run *run, const Expr *expr)
{
    if (expr->kind == EXPR_LITERAL)
        return expr->literal.integer;
    if (expr->kind == EXPR_INDEX)
        return index_value(run, expr->index);
    if (expr->kind == EXPR_ELEMENT)
        return random_between(
            &(Random){run->seed + (uint64_t)index_value(run, expr->subscripts[0])}, 0, 3);
    Value operands[3], result;
    for (int k = 0; k < expr->operand_count; k++)
        operands[k].integer = value_of(run, expr->operands[k]);
    assert_true(operator_apply(expr->op, expr_operand_type(expr), operands, &result));
    return result.integer;
}

static void set_symbol(Run *run, const Variable *symbol, int64_t value)
{
    table_put(run->arena, &run->values, symbol, arena_copy(run->arena, &value, 1, sizeof value));
}

static void touch(Run *run, const Expr *element, bool writes)
{
    if (element->kind != EXPR_ELEMENT)
        return;
    Event event = run->now;
    event.array = element->variable;
    event.writes = writes;
    for (int d = 0; d < event.array->rank; d++)
        event.element = event.element * 2 * CENTRE + index_value(run, element->subscripts[d]);
    vector_push(run->arena, &run->events, event);
}

/* These return the jump that is under way, or NULL. */
static const Node *run_region(Run *run, const Region *region);

static const Node *run_loop(Run *run, const Node *loop)
{
    const Range *range = &loop->ranges.items[0];
    int64_t end = index_value(run, range->end);
    int64_t step = index_value(run, range->step);
    for (int64_t i = index_value(run, range->begin); (end - i) * step > 0; i += step) {
        set_symbol(run, range->iterator, i);
        const Node *jump = run_region(run, loop->body);
        if (jump && jump->jump != JUMP_CONTINUE)
            return jump->target ? NULL : jump;
    }
    return NULL;
}

static const Node *run_node(Run *run, const Node *node)
{
    for_each (assignment, node->assignments)
        if (!assignment->guard || value_of(run, assignment->guard)) {
            touch(run, assignment->value, false);
            touch(run, assignment->target, true);
        }
    for_each (binding, node->bindings)
        set_symbol(run, binding->symbol, index_value(run, binding->value));
    if (node->kind == NODE_LOOP)
        return run_loop(run, node);
    if (node->kind == NODE_BRANCH && !value_of(run, node->condition))
        return run_region(run, node->otherwise);
    return node->body ? run_region(run, node->body) : node->kind == NODE_JUMP ? node : NULL;
}

static const Node *run_region(Run *run, const Region *region)
{
    int pass = ++run->clock;
    const Node *jump = NULL;
    for (const Node *node = region_first_statement(region); node && !jump;
         node = statement_next(node)) {
        run->now.stack[run->now.depth++] = (Frame){node, ++run->clock, pass};
        jump = run_node(run, node);
        run->now.depth--;
    }
    return jump;
}

/* ---- Questions, by brute force */

typedef enum { PARALLEL, NO_CONFLICT, DEFINES, COVERS, DEAD, QUESTION_KINDS } QuestionKind;

typedef struct {
    QuestionKind kind;
    const Node *node, *next;
    const Variable *array;
} Question;

static const Frame *frame_of(const Event *event, const Node *node)
{
    for (int f = 0; f < event->depth; f++)
        if (event->stack[f].node == node)
            return &event->stack[f];
    return NULL;
}

static bool same_element(const Event *one, const Event *other)
{
    return one->array == other->array && one->element == other->element;
}

static bool conflicts(const Run *run, const Question *question, const Event *first)
{
    const Frame *frame = frame_of(first, question->node);
    const Event *end = run->events.items + run->events.count;
    for (const Event *second = first + 1; frame && second < end; second++) {
        if (!same_element(first, second) || !(first->writes || second->writes))
            continue;
        const Frame *other =
            frame_of(second, question->kind == PARALLEL ? question->node : question->next);
        if (other && question->kind == NO_CONFLICT && other->pass == frame->pass)
            return true;
        if (other && other->execution == frame->execution && other[1].pass != frame[1].pass)
            return true;
    }
    return false;
}

/* Whether the event reads what the question's node had not written in this pass. */
static bool is_uncovered(const Run *run, const Question *question, const Event *read)
{
    const Frame *frame = frame_of(read, question->kind == COVERS ? question->next : question->node);
    if (!frame || read->writes || read->array != question->array)
        return false;
    for (const Event *write = run->events.items; write < read; write++) {
        const Frame *other = frame_of(write, question->node);
        if (write->writes && same_element(write, read) && other && other->pass == frame->pass)
            return false;
    }
    return true;
}

static bool is_live(const Run *run, const Question *question, const Event *write)
{
    const Frame *frame = frame_of(write, question->node);
    if (!frame || !write->writes || write->array != question->array)
        return false;
    for (const Event *later = write + 1; later < run->events.items + run->events.count; later++) {
        const Frame *other = frame_of(later, question->node);
        if (same_element(write, later) && !(other && other->execution == frame->execution))
            return !later->writes;
    }
    return write->array->kind == VARIABLE_ARGUMENT;
}

static bool fails(const Run *run, const Question *question)
{
    for_each (event, run->events)
        if (question->kind <= NO_CONFLICT ? conflicts(run, question, event)
            : question->kind == DEAD      ? is_live(run, question, event)
                                          : is_uncovered(run, question, event))
            return true;
    return false;
}

static Answer ask(Analysis *analysis, const Question *question)
{
    switch (question->kind) {
    case PARALLEL:
        return analysis_parallel(analysis, question->node, 0, UPDATES_CONFLICT, (VariableList){0});
    case NO_CONFLICT:
        return analysis_no_conflict(
            analysis, &(Conflicts){.first = question->node, .second = question->next});
    case DEFINES:
        return analysis_node_defines(analysis, question->node, question->array);
    case COVERS:
        return analysis_covers_reads(analysis, question->node, question->next, question->array);
    default:
        return analysis_dead_after(analysis, question->node, question->array);
    }
}

typedef int Tally[QUESTION_KINDS][VERDICT_REFUTED + 1];

static void check_program(Fixture *fixture, int seed, Tally tally)
{
    Arena *arena = arena_create(fixture->arena);
    Maker maker = {.arena = arena, .random = {(uint64_t)seed}, .is_wild = seed % 3 == 0};
    make_program(&maker);
    if (!graph_validate(maker.graph, &fixture->diagnostics))
        fail_msg("seed %d: %s", seed, diagnostics_render(&fixture->diagnostics));
    Run runs[2 * (LARGEST_SIZE + 1)];
    for (int r = 0; r < COUNT_OF(runs); r++) {
        runs[r] = (Run){.arena = arena, .seed = random_bits(&maker.random)};
        set_symbol(&runs[r], maker.size, r / 2);
        run_region(&runs[r], maker.graph->body);
    }
    Analysis *analysis = analysis_create(arena);
    for_each_node (node, maker.graph->body) {
        if (node->kind == NODE_STATE || node->kind == NODE_JUMP)
            continue;
        Question question = {(QuestionKind)pick(&maker, node->kind != NODE_LOOP, DEAD), node,
                             statement_next(node), NULL};
        question.array = any_element(&maker)->variable;
        if (!question.next && (question.kind == NO_CONFLICT || question.kind == COVERS))
            question.kind = node->kind == NODE_LOOP ? PARALLEL : DEAD;
        Answer answer = ask(analysis, &question);
        bool has_failed = false;
        for (int r = 0; r < COUNT_OF(runs) && !has_failed; r++)
            has_failed = fails(&runs[r], &question);
        if (has_failed ? proved(answer) : answer.verdict == VERDICT_REFUTED && !maker.is_wild)
            fail_msg("seed %d, question %d about '%s' and %s: %s\n%s", seed, (int)question.kind,
                     node->label, question.array->name, has_failed ? "proved" : answer.reason,
                     fixture_saved(fixture, maker.graph));
        tally[question.kind][answer.verdict]++;
    }
    arena_destroy(arena);
}

static void agrees_with_brute_force(void **state)
{
    const char *wanted = getenv("WEIR_RANDOM_PROGRAMS");
    int count = wanted ? (int)strtol(wanted, NULL, 10) : PROGRAMS;
    Tally tally = {{0}};
    for (int seed = 1; seed <= count; seed++)
        check_program(*state, seed, tally);
    for (int kind = 0; kind < QUESTION_KINDS; kind++) {
        assert_true(tally[kind][VERDICT_PROVED] > 10);
        assert_true(tally[kind][VERDICT_REFUTED] > 10);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(agrees_with_brute_force)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
