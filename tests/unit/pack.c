/* pack and accumulate. */
#include "tests/support/fixture.h"

#include "graph/print.h"

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_body(fixture,
                        "n: size, m: size, A: f64[n, m], B: f64[n, m], "
                        "y: f64[m], p: i32[n]",
                        body);
}

static void assert_ranges(const Graph *graph, const char *label, const char *expected)
{
    assert_string_equal(ranges_text(graph->arena, NULL, fixture_node(graph, label)->ranges),
                        expected);
}

static const char *value_of(const Graph *graph, const char *label)
{
    const Node *tasklet = region_only_statement(fixture_node(graph, label)->body);
    return expr_text(graph->arena, NULL, tasklet->assignments.items[0].value);
}

static const char *const copy = "x: map i in 0:n, j in 0:m { B[i, j] = A[i, j] }";

static void a_tile_is_packed_in_the_order_given(void **state)
{
    Graph *graph = kernel(*state, copy);
    fixture_apply(*state, graph, "tile x sizes=2,3\npack x array=A order=1,0");
    assert_ranges(graph, "x.pack_A",
                  "j in j_tile:min(j_tile + 3, m), i in i_tile:min(i_tile + 2, n)");
    assert_string_equal(value_of(graph, "x"), "A_packed[j - j_tile, i - i_tile]");
}

static void tiles_that_follow_the_panels_need_no_inner_division(void **state)
{
    Graph *graph = kernel(*state, copy);
    fixture_apply(*state, graph, "tile x sizes=3 along=j\npack x.tile panel=3");
    assert_string_equal(value_of(graph, "x"), "A_packed[j_tile // 3, i, j - j_tile]");
    assert_string_equal(value_of(graph, "x.tile.pad_A"), "0.0");

    graph = kernel(*state, copy);
    fixture_apply(*state, graph, "tile x sizes=2 along=j\npack x.tile panel=3");
    assert_string_equal(value_of(graph, "x"), "A_packed[j // 3, i, j % 3]");
}

static void the_box_stays_inside_the_array(void **state)
{
    static const char *const bodies[] = {
        "x: map i in 0:n, j in 0:m { B[i, j] = A[i - 1, j] if i > 0 else 0 }",
        "x: map i in 0:n, j in 0:m { if j + 2 < m { B[i, j] = A[i, j + 2] + A[i, j] } }",
        "x: map i in n - 1:-1:-2, j in 0:min(i, m) { B[i, j] = A[n - 1 - i, j] }",
        "x: map i in 0:n, j in 0:m { B[i, j] = A[i64(p[i]) % n, j] }",
        "x: map i in 0:n, j in m:m { B[i, j] = A[i + 100, 0] }",
    };
    static const char *const steps[] = {"pack x array=A", "pack x array=A panel=2",
                                        "pack x.tile array=A order=1,0 panel=2",
                                        "accumulate x.tile array=B"};
    Fixture *fixture = *state;
    for (int b = 0; b < COUNT_OF(bodies); b++)
        for (int s = 0; s < COUNT_OF(steps); s++)
            fixture_apply(fixture, kernel(fixture, bodies[b]),
                          arena_format(fixture->arena, "tile x sizes=2,2\n%s", steps[s]));
}

static void one_read_of_an_array_that_is_also_written(void **state)
{
    Graph *graph = kernel(*state, "for t in 0:min(n, m) {\n"
                                  "x: map i in t + 1:n, j in t + 1:m {\n"
                                  "A[i, j] += A[i, t] * A[t, j] } }");
    fixture_refuse(*state, graph, "pack x array=A", "may write the part of 'A'");
    fixture_refuse(*state, graph, "pack x array=A read=3", "2 distinct reads");
    fixture_apply(*state, graph, "pack x array=A read=2");
    assert_string_equal(value_of(graph, "x"), "A[i, t] * A_packed[0, j - t - 1]");
}

static void pack_refuses_what_it_cannot_copy(void **state)
{
    Graph *graph = kernel(*state, copy);
    fixture_refuse(*state, graph, "pack x array=y", "no array called 'y'");
    fixture_refuse(*state, graph, "pack x array=B", "only writes 'B'");
    fixture_refuse(*state, graph, "pack x array=A order=0,0", "each dimension of 'A'");
    fixture_refuse(*state, graph, "accumulate x array=A", "only reads 'A'");

    /* The odd columns lie in the box, and other iterations write them. */
    graph = kernel(*state, "map i in 0:n {\n"
                           "x: for j in 0:m:2 { B[i, j] = y[j] }\n"
                           "if 2 * i + 1 < m { y[2 * i + 1] = 1 } }");
    fixture_refuse(*state, graph, "pack x array=y", "other iterations of map");

    graph = kernel(*state, "var t: f64[m]\n"
                           "map j in 0:m:2 { t[j] = 1 }\n"
                           "x: map j in 0:m:2 { y[j] = t[j] }");
    fixture_apply(*state, graph, "simplify"); /* drops the zeros that `t` starts with */
    fixture_refuse(*state, graph, "pack x array=t", "must write all");
}

static void a_written_transient_is_packed(void **state)
{
    Graph *graph = kernel(*state, "var t: f64[m]\nt[j] = y[j] * 2\n"
                                  "x: map i in 0:n, j in 0:m { B[i, j] = t[j] }");
    fixture_apply(*state, graph, "tile x sizes=2,3\npack x array=t");
    assert_ranges(graph, "x.pack_t", "j in j_tile:min(j_tile + 3, m)");
}

static void a_tile_is_accumulated(void **state)
{
    Graph *graph = kernel(*state, "x: for i in 0:n { map j in 0:m { y[j] += A[i, j] } }");
    fixture_apply(*state, graph, "tile x sizes=3 along=j\naccumulate x");
    assert_ranges(graph, "x.load_y", "j in j_tile:min(j_tile + 3, m)");
    assert_string_equal(value_of(graph, "x.store_y"), "y_local[j - j_tile]");
}

static void a_box_that_is_overwritten_is_not_loaded(void **state)
{
    Graph *graph = kernel(*state, copy);
    fixture_apply(*state, graph, "tile x sizes=2,3\naccumulate x");
    assert_null(graph_find(graph, "x.load_B"));

    graph = kernel(*state, "x: map j in 0:m:2 { y[j] = 1 }");
    fixture_apply(*state, graph, "accumulate x");
    assert_non_null(graph_find(graph, "x.load_y"));
}

static void accumulate_refuses_a_box_that_is_shared(void **state)
{
    fixture_refuse(*state, kernel(*state, "map i in 0:n { x: for j in 0:m { y[j] += A[i, j] } }"),
                   "accumulate x", "other iterations of map");
    fixture_refuse(*state, kernel(*state, "map i in 0:2 { x: for j in i:m:2 { y[j] = 1 } }"),
                   "accumulate x", "other iterations of map");
    fixture_refuse(*state, kernel(*state, "x: for j in 0:m { y[j] = 1\nif j == n { return } }"),
                   "accumulate x", "a jump may leave it");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_tile_is_packed_in_the_order_given),
        FIXTURE_TEST(tiles_that_follow_the_panels_need_no_inner_division),
        FIXTURE_TEST(the_box_stays_inside_the_array),
        FIXTURE_TEST(one_read_of_an_array_that_is_also_written),
        FIXTURE_TEST(pack_refuses_what_it_cannot_copy),
        FIXTURE_TEST(a_written_transient_is_packed),
        FIXTURE_TEST(a_tile_is_accumulated),
        FIXTURE_TEST(a_box_that_is_overwritten_is_not_loaded),
        FIXTURE_TEST(accumulate_refuses_a_box_that_is_shared),
    };
    return cmocka_run_group_tests_name("pack", tests, NULL, NULL);
}
