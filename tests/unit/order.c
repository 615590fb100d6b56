/* interchange, collapse, expand, fission, jam and threads. */
#include "tests/support/fixture.h"

#include "graph/edit.h"

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_body(
        fixture,
        "n: size, m: size, A: f64[n + 3, n + m + 3], x: f64[n + m + 3], y: f64[n + m + 3], p: i32[n + 1]",
        body);
}

/* A declaration clears its variable, which keeps a nest from being perfect. */
static void drop_first_statement(Graph *graph, const char *label)
{
    node_delete(graph, region_first_statement(fixture_node(graph, label)->body));
}

static void labels_follow_their_ranges(void **state)
{
    Graph *graph =
        kernel(*state, "a: map i in 0:n, j in 0:m { b: for k in 0:n { A[i, j] += x[k] } }");
    fixture_apply(*state, graph, "interchange a order=k,j");
    assert_node(graph, "a", NODE_MAP, "i in 0:n");
    assert_node(graph, "b", NODE_LOOP, "k in 0:n");
    assert_node(graph, "a.j", NODE_MAP, "j in 0:m");
    assert_ptr_equal(node_parent(fixture_node(graph, "a.j")), fixture_node(graph, "b"));
}

static void a_triangle_gets_plain_bounds(void **state)
{
    Graph *graph = kernel(*state, "a: map i in 0:n, j in 0:i + 1 { A[i, j] += 1 }");
    fixture_apply(*state, graph, "interchange a");
    assert_node(graph, "a", NODE_MAP, "j in 0:n, i in j:n");
    fixture_apply(*state, graph, "interchange a");
    assert_node(graph, "a", NODE_MAP, "i in 0:n, j in 0:i + 1");
}

static void every_order_visits_every_point_once(void **state)
{
    static const char *const ranges[] = {
        "i in 0:n, j in i:n, k in i:j",
        "i in n:0:-1, j in i // 2:i + m, k in j:-1:-1",
        "i in 1:n:2, j in i:n + m:2, k in 0:min(i, j):3",
        "i in 0:n:4, j in i:min(i + 4, n), k in max(j - 2, 0):2 * j",
        "i in 0:n:m, j in 0:m, k in j:0:-1",
    };
    static const char *const orders[] = {"i,k,j", "j,i,k", "j,k,i", "k,i,j", "k,j,i"};
    Fixture *fixture = *state;
    for (int r = 0; r < COUNT_OF(ranges); r++)
        for (int k = 0; k < COUNT_OF(orders); k++)
            fixture_apply(fixture,
                          kernel(fixture, arena_format(fixture->arena,
                                                       "a: map %s { p[i] += i32(1 + j + 100 * k) }",
                                                       ranges[r])),
                          arena_format(fixture->arena, "interchange a order=%s", orders[k]));
}

static void a_range_is_a_map_where_it_carries_nothing(void **state)
{
    Graph *graph =
        kernel(*state, "a: for i in 1:n { b: map j in 1:m { A[i, j] = A[i - 1, j - 1] } }");
    fixture_apply(*state, graph, "interchange a");
    assert_node(graph, "b", NODE_LOOP, "j in 1:m");
    assert_node(graph, "a", NODE_MAP, "i in 1:n");
}

static void what_cannot_be_interchanged_is_explained(void **state)
{
    Graph *graph = kernel(
        *state,
        "a: for i in 1:n { for j in 0:m { A[i, j] = A[i - 1, j + 1] } }\n"
        "b: for i in 0:n { for j in 0:m { x[0] += A[i, j] } }\n"
        "c: map i in 0:n, k in 0:i, j in 0:p[n] % 3 { A[i, j] += 1 }\n"
        "d: map i in 0:n, j in i:n:3 { A[i, j] = 1 }\n"
        "e: for i in 0:n { var t: f64\n for j in 0:m { if j == 0 { t = 0 }\n t += 1\n A[i, j] = t } }");
    fixture_refuse(*state, graph, "interchange a", "writes A[");
    fixture_refuse(*state, graph, "interchange a order=j,j", "named twice");
    fixture_refuse(*state, graph, "interchange b", "x[0]");
    fixture_refuse(*state, graph, "interchange c order=j,i,k", "not safe where 'k' has no values");
    fixture_refuse(*state, graph, "interchange d", "takes steps from a start");
    drop_first_statement(graph, "e");
    fixture_refuse(*state, graph, "interchange e", "may carry a value");
}

static void a_scratch_transient_sinks(void **state)
{
    Graph *graph = kernel(
        *state, "a: for i in 0:n { var t: f64\n b: for j in 0:m { t = x[j]\n A[i, j] = t } }");
    drop_first_statement(graph, "a");
    fixture_apply(*state, graph, "interchange a");
    assert_ptr_equal(fixture_variable(graph, "t")->region, fixture_node(graph, "a")->body);
    assert_node(graph, "b", NODE_MAP, "j in 0:m");
}

static void collapse_undoes_expand(void **state)
{
    Graph *graph = kernel(
        *state,
        "a: map i in 0:n, j in 0:i, k in 0:2 { A[i, j] += 1 }\nb: map i in 0:n { for j in 0:m { A[i, j] = 1 } }");
    fixture_apply(*state, graph, "vectorize a");
    const char *before = fixture_saved(*state, graph);
    fixture_refuse(*state, graph, "expand a depth=3", "leaves none");
    fixture_refuse(*state, graph, "collapse b", "not a map");
    fixture_apply(*state, graph, "expand a depth=2");
    assert_node(graph, "a.inner", NODE_MAP, "k in 0:2");
    fixture_apply(*state, graph, "expand all\ncollapse all");
    assert_string_equal(fixture_saved(*state, graph), before);
}

static void fission_orders_components(void **state)
{
    Graph *graph = kernel(*state, "a: for i in 1:n { s: x[i] = y[i - 1]\n t: y[i] = A[i, 0] }");
    fixture_refuse(*state, graph, "fission a after=s", "writes y[");
    fixture_refuse(*state, graph, "fission a after=t", "nothing comes after");
    fixture_apply(*state, graph, "fission a");
    assert_ptr_equal(node_parent(fixture_node(graph, "t")), fixture_node(graph, "a"));
    assert_ptr_equal(node_parent(fixture_node(graph, "s")), fixture_node(graph, "a.part2"));
    graph = kernel(*state, "a: for i in 1:n { x[i] = y[i - 1]\n y[i] = x[i] + 1 }");
    fixture_refuse(*state, graph, "fission a", "writes y[");
}

static void fission_splits_tasklets(void **state)
{
    Graph *graph = kernel(*state, "a: for i in 1:n { s: x[i] = y[i - 1]\n t: y[i] = A[i, 0] }");
    Node *first = fixture_node(graph, "s"), *second = fixture_node(graph, "t");
    vector_push(graph->arena, &first->assignments, second->assignments.items[0]);
    node_delete(graph, second);
    fixture_apply(*state, graph, "fission a");
    assert_ptr_equal(node_parent(fixture_node(graph, "s.part2")), fixture_node(graph, "a"));
}

static void fission_expands_what_crosses_a_cut(void **state)
{
    Graph *graph = kernel(
        *state,
        "a: map i in n:0:-2, j in 0:i { var t = 0.0\n for k in 0:m { t += x[k] }\n A[i, j] = t }");
    fixture_apply(*state, graph, "fission a");
    assert_int_equal(graph_census(graph->arena, graph).maps, 3);
    assert_int_equal(fixture_variable(graph, "t")->rank, 2);
    graph = kernel(*state, "a: for i in 0:p[0] { var t = x[0]\n y[0] += t }");
    fixture_refuse(*state, graph, "fission a", "not known before 'a' runs");
}

static void jam_gives_each_copy_its_accumulator(void **state)
{
    Graph *graph = kernel(
        *state,
        "a: map i in 2:n, j in 0:m { var t = 0.0\n b: for k in 0:n { t += x[k] * y[i] }\n A[i, j] = t }");
    fixture_apply(*state, graph, "jam a factor=3\njam a factor=2 along=j");
    assert_node(graph, "a", NODE_MAP, "i in 2:n - 2:3, j in 0:m - 1:2");
    assert_int_equal(fixture_node(graph, "a")->body->transients.count, 6);
    assert_int_equal(graph_census(graph->arena, graph).loops, 3);
    graph = kernel(*state, "a: for i in 8:0:-1 { for k in 0:n { x[k] = x[k] * 0.5 + 1 } }");
    fixture_apply(*state, graph, "jam a");
    assert_null(graph_find(graph, "a.rest"));
}

static void jam_lets_no_copy_overtake(void **state)
{
    Graph *graph =
        kernel(*state, "a: for i in 2:n { for j in 0:m { A[i, j] = A[i - 2, j + 1] } }\n"
                       "b: for i in 1:n { map j in 1:m { A[i, j] = A[i - 1, j - 1] } }\n"
                       "c: for i in 1:n { x[i] = y[i - 1]\n for j in 0:m { y[i] += x[i] } }\n"
                       "d: map i in 0:n, j in 0:i { A[i, j] = 1 }");
    fixture_refuse(*state, graph, "jam a factor=3", "writes A[");
    fixture_refuse(*state, graph, "jam b", "writes A[");
    fixture_refuse(*state, graph, "jam c", "y[");
    fixture_refuse(*state, graph, "jam d", "depends on 'i'");
    fixture_apply(*state, graph, "jam a factor=2");
}

static void threads_sets_the_schedule(void **state)
{
    Graph *graph = kernel(
        *state,
        "a: map i in 0:n, j in 0:m { b: map k in 0:2 { A[i, j] += 1 } }\nc: for i in 0:n { p[i] = 1 }");
    fixture_refuse(*state, graph, "threads c", "run in order");
    fixture_refuse(*state, graph, "threads a collapse=3", "it has 2 ranges");
    fixture_refuse(*state, graph, "threads a mode=serial chunk=2", "no use for 'chunk'");
    fixture_apply(*state, graph, "threads all schedule=dynamic chunk=8 count=3");
    Schedule schedule = fixture_node(graph, "a")->schedule;
    assert_true(schedule.threading == THREADS_PARALLEL && schedule.sharing == SHARING_DYNAMIC &&
                schedule.chunk == 8 && schedule.thread_count == 3);
    assert_int_equal(fixture_node(graph, "b")->schedule.threading, THREADS_AUTOMATIC);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(labels_follow_their_ranges),
        FIXTURE_TEST(a_triangle_gets_plain_bounds),
        FIXTURE_TEST(every_order_visits_every_point_once),
        FIXTURE_TEST(a_range_is_a_map_where_it_carries_nothing),
        FIXTURE_TEST(what_cannot_be_interchanged_is_explained),
        FIXTURE_TEST(a_scratch_transient_sinks),
        FIXTURE_TEST(collapse_undoes_expand),
        FIXTURE_TEST(fission_orders_components),
        FIXTURE_TEST(fission_splits_tasklets),
        FIXTURE_TEST(fission_expands_what_crosses_a_cut),
        FIXTURE_TEST(jam_gives_each_copy_its_accumulator),
        FIXTURE_TEST(jam_lets_no_copy_overtake),
        FIXTURE_TEST(threads_sets_the_schedule),
    };
    return cmocka_run_group_tests_name("order", tests, NULL, NULL);
}
