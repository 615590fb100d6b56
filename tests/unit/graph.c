/* The IR itself: canonical indices, editing, cloning, wiring and validation. */
#include "tests/support/fixture.h"

#include "base/random.h"
#include "graph/digraph.h"
#include "graph/edit.h"
#include "graph/print.h"
#include "graph/rewrite.h"
#include "graph/validate.h"

typedef struct {
    Arena *arena;
    Random random;
    Variable *symbols[3];
    int64_t values[3];
} Sampler;

/* A random index, with the value that plain arithmetic gives it. */
static const Index *sample(Sampler *sampler, int depth, int64_t *value)
{
    Arena *arena = sampler->arena;
    int choice = random_between(&sampler->random, 0, depth ? 8 : 1);
    if (choice == 0)
        return index_constant(arena, *value = random_between(&sampler->random, -4, 4));
    if (choice == 1) {
        int which = random_between(&sampler->random, 0, 2);
        *value = sampler->values[which];
        return index_symbol(arena, sampler->symbols[which]);
    }
    static const Operator operators[] = {OP_ADD,    OP_SUBTRACT, OP_MULTIPLY, OP_FLOOR_DIVIDE,
                                         OP_MODULO, OP_MIN,      OP_MAX};
    Value operands[2], result;
    const Index *left = sample(sampler, depth - 1, &operands[0].integer);
    const Index *right = sample(sampler, depth - 1, &operands[1].integer);
    Operator op = operators[choice - 2];
    if (!operator_apply(op, TYPE_I64, operands, &result))
        return sample(sampler, 0, value);
    *value = result.integer;
    return expr_binary(arena, op, expr_from_index(arena, left), expr_from_index(arena, right))
        ->index;
}

static int64_t evaluate(Sampler *sampler, const Index *index)
{
    Rewriter rewriter = {.arena = sampler->arena};
    for (int k = 0; k < 3; k++)
        rewriter_set_symbol(&rewriter, sampler->symbols[k],
                            index_constant(sampler->arena, sampler->values[k]));
    int64_t value = 0;
    assert_true(index_is_constant(rewrite_index(&rewriter, index), &value));
    return value;
}

static void canonical_forms_and_bounds_keep_the_value(void **state)
{
    Arena *arena = ((Fixture *)*state)->arena;
    Sampler sampler = {
        arena,
        {1},
        {symbol_create(arena, "n"), symbol_create(arena, "i"), symbol_create(arena, "j")},
        {0}};
    sampler.symbols[0]->is_size = true;
    for (int round = 0; round < 3000; round++) {
        for (int k = 0; k < 3; k++)
            sampler.values[k] = random_between(&sampler.random, k ? -6 : 0, 6);
        int64_t value;
        const Index *index = sample(&sampler, 3, &value);
        assert_int_equal(evaluate(&sampler, index), value);
        const Index *low = index_constant(arena, sampler.values[1] - 2),
                    *high = index_offset(arena, low, 5);
        const Index *lower = index_bound(arena, index, BOUND_LOWER, sampler.symbols[1], low, high);
        const Index *upper = index_bound(arena, index, BOUND_UPPER, sampler.symbols[1], low, high);
        assert_true(!lower || evaluate(&sampler, lower) <= value);
        assert_true(!upper || evaluate(&sampler, upper) >= value);
    }
}

static void a_range_counts_its_values_for_any_step(void **state)
{
    Arena *arena = ((Fixture *)*state)->arena;
    Sampler sampler = {
        arena,
        {1},
        {symbol_create(arena, "a"), symbol_create(arena, "b"), symbol_create(arena, "s")},
        {0}};
    Range range = {NULL, index_symbol(arena, sampler.symbols[0]),
                   index_symbol(arena, sampler.symbols[1]),
                   index_symbol(arena, sampler.symbols[2])};
    for (int end = -7; end <= 7; end++)
        for (int step = -3; step <= 3; step++) {
            int expected = 0;
            for (int at = 1; step && (step > 0 ? at < end : at > end); at += step)
                expected++;
            memcpy(sampler.values, (int64_t[]){1, end, step}, sizeof sampler.values);
            int64_t count = evaluate(&sampler, range_count(arena, &range));
            assert_int_equal(count < 0 ? 0 : count, expected);
        }
}

static void overflow_is_marked_and_spreads(void **state)
{
    Arena *arena = ((Fixture *)*state)->arena;
    const Index *n = index_symbol(arena, symbol_create(arena, "n"));
    const Index *huge = index_scale(arena, index_scale(arena, n, INT64_MAX), 2);
    assert_true(huge->overflowed);
    assert_true(index_min(arena, n, index_subtract(arena, huge, huge))->overflowed);
    assert_false(index_is_constant(huge, NULL));
}

static Graph *three_maps(Fixture *fixture)
{
    Graph *graph = fixture_kernel(
        fixture, "kernel k(n: size, x: f64[n + 1], y: f64[n], s: f64[1]) {\n"
                 "  a: y[i] = x[i] + x[i + 1]\n  b: x = 0\n  c: map i in 0:n { s[0] += y[i] }\n}");
    region_fuse_states(graph, graph->body);
    return graph;
}

static void wiring_derives_memlets_and_order(void **state)
{
    Graph *graph = three_maps(*state);
    Dataflow flow = state_wire(graph->arena, graph->body->first);
    Text text = {.arena = graph->arena};
    for_each (edge, flow.edges) {
        Vertex from = flow.vertices.items[edge->from], to = flow.vertices.items[edge->to];
        text_format(&text, "%s>%s %s\n", from.node ? from.node->label : from.array->name,
                    to.node ? to.node->label : to.array->name,
                    edge->memlet ? memlet_text(graph->arena, NULL, edge->memlet) : "orders");
    }
    assert_contains(text_string(&text),
                    "x>a x[0:n + 1]\na>y y[0:n]\na>b orders\nb>x x[0:n + 1]\ny>c y[0:n]\nc>s s[0]");
}

static void a_block_splits_the_state_it_enters(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = three_maps(fixture);
    Node *scope = node_create(graph, NODE_SCOPE, "b", NOWHERE);
    assert_string_equal(scope->label, "b_2");
    node_wrap(graph, fixture_node(graph, "b"), scope);
    assert_true(graph_validate(graph, &fixture->diagnostics));
    assert_ptr_equal(statement_next(fixture_node(graph, "a")), scope);
    assert_ptr_equal(statement_previous(fixture_node(graph, "c")), scope);
    node_delete(graph, scope);
    assert_null(graph_find(graph, "b"));
    assert_ptr_equal(statement_next(fixture_node(graph, "a")), fixture_node(graph, "c"));
}

static void a_clone_is_equal_and_apart(void **state)
{
    Graph *graph = three_maps(*state), *clone = graph_clone(graph->arena, graph);
    const char *saved = fixture_saved(*state, graph);
    assert_string_equal(fixture_saved(*state, clone), saved);
    assert_ptr_not_equal(fixture_variable(clone, "i"), fixture_variable(graph, "i"));
    node_delete(clone, fixture_node(clone, "b"));
    assert_string_equal(fixture_saved(*state, graph), saved);
}

static void assert_invalid(Fixture *fixture, const Graph *graph, const char *message)
{
    assert_false(graph_validate(graph, &fixture->diagnostics));
    assert_contains(diagnostics_render(&fixture->diagnostics), message);
}

static void validation_names_the_node_and_its_line(void **state)
{
    Graph *graph = three_maps(*state);
    fixture_node(graph, "c")->ranges.items[0].end =
        index_symbol(graph->arena, fixture_variable(graph, "i"));
    assert_invalid(*state, graph, "test.weir:4:");
    assert_invalid(*state, graph, "in map 'c': 'i' is not declared where it is used");

    graph = three_maps(*state);
    region_append(graph, fixture_node(graph, "b")->body,
                  jump_create(graph, JUMP_RETURN, NULL, NOWHERE));
    assert_invalid(*state, graph, "it would leave map 'b'");

    graph = three_maps(*state);
    region_first_statement(fixture_node(graph, "b")->body)->assignments.items[0].value =
        expr_integer(graph->arena, TYPE_F32, 0);
    assert_invalid(*state, graph, "'x' holds f64, but is given f32");
}

static void graph_algorithms_take_parallel_arcs_and_loops(void **state)
{
    Arena *arena = ((Fixture *)*state)->arena;
    Arc arcs[] = {{0, 3}, {0, 3}, {3, 1}, {1, 2}, {2, 1}, {4, 4}};
    Digraph digraph = {5, {arcs, COUNT_OF(arcs), COUNT_OF(arcs)}};
    int count;
    assert_memory_equal(digraph_components(arena, &digraph, &count), ((int[]){0, 2, 2, 1, 3}),
                        5 * sizeof(int));
    assert_memory_equal(digraph_dominators(arena, &digraph, 0), ((int[]){-1, 3, 1, 0, -1}),
                        5 * sizeof(int));
    assert_memory_equal(digraph_reachable(arena, &digraph, 3),
                        ((bool[]){false, true, true, true, false}), 5);
    assert_null(digraph_topological_order(arena, &digraph));
    digraph = (Digraph){4, {arcs, 4, 4}};
    assert_memory_equal(digraph_topological_order(arena, &digraph), ((int[]){0, 3, 1, 2}),
                        4 * sizeof(int));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(canonical_forms_and_bounds_keep_the_value),
        FIXTURE_TEST(a_range_counts_its_values_for_any_step),
        FIXTURE_TEST(overflow_is_marked_and_spreads),
        FIXTURE_TEST(wiring_derives_memlets_and_order),
        FIXTURE_TEST(a_block_splits_the_state_it_enters),
        FIXTURE_TEST(a_clone_is_equal_and_apart),
        FIXTURE_TEST(validation_names_the_node_and_its_line),
        FIXTURE_TEST(graph_algorithms_take_parallel_arcs_and_loops),
    };
    return cmocka_run_group_tests_name("graph", tests, NULL, NULL);
}
