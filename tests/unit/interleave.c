/* interleave, and the steps that prepare recurrences for it: spare_scratch and keep_plain. */
#include "tests/support/fixture.h"

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_body(fixture,
                        "n: size, m: size, A: f64[n + 9, m + 9], "
                        "B: f64[n + 9, m + 9], v: f64[n + m + 9]",
                        body);
}

static bool has_label(const Graph *graph, const char *label)
{
    return graph_find(graph, label) != NULL;
}

static void neighbouring_chains_need_no_strips(void **state)
{
    Graph *graph = kernel(*state, "x: map j in 0:m {\n"
                                  "  var s = 0.0\n"
                                  "  y: for i in 0:n { s = 0.5 * s + B[i, j]\n A[i, j] = s }\n"
                                  "}");
    fixture_apply(*state, graph, "interleave x lanes=4 width=2");
    assert_true(fixture_node(graph, "y.lanes")->schedule.is_vector);
    assert_int_equal(fixture_variable(graph, "s")->rank, 1);
    assert_false(has_label(graph, "y.blocks"));
}

static void rows_go_through_strips(void **state)
{
    Graph *graph = kernel(*state, "x: map i in 0:n + 5 {\n"
                                  "  y: for j in 1:m + 7 { A[i, j] = A[i, j - 1] * B[i, j] }\n"
                                  "}");
    fixture_apply(*state, graph, "interleave x lanes=4 width=2 block=4");
    assert_true(has_label(graph, "y.load_B.squares"));
    assert_true(has_label(graph, "y.store_A.squares"));
    /* It is overwritten, so only the column before each block is needed. */
    assert_false(has_label(graph, "y.load_A.squares"));
}

static void a_row_that_chains_share_is_not_stored_back(void **state)
{
    Graph *graph = kernel(*state, "x: map i in 0:n + 5 {\n"
                                  "  y: for j in 0:m + 2 { if j < m { A[i, j] = B[i, j] } }\n"
                                  "  A[i + 1, m] = 1\n"
                                  "}");
    fixture_apply(*state, graph, "interleave x lanes=4 width=2 block=4");
    assert_false(has_label(graph, "y.store_A.squares"));
}

static void a_guarded_read_stays_in_its_array(void **state)
{
    Graph *graph = kernel(*state, "x: map i in 0:n + 5 {\n"
                                  "  y: for j in 0:m + 7 { if j > 0 { A[i, j] = B[i, j - 1] } }\n"
                                  "}");
    fixture_apply(*state, graph, "interleave x lanes=4 width=2 block=4");
    assert_false(has_label(graph, "y.load_B.squares"));
}

static int pick(uint32_t *seed, int count)
{
    *seed = *seed * 1664525U + 1013904223U;
    return (int)(*seed >> 16) % count;
}

static const char *random_value(Arena *arena, uint32_t *seed, bool is_map)
{
    const char *value = pick(seed, 2) ? "v[j]" : "v[i]";
    for (int count = 1 + pick(seed, 4); count > 0; count--) {
        bool is_own = pick(seed, 3);
        int row = is_own && is_map ? 0 : pick(seed, 4) - 2, column = pick(seed, 5) - 2;
        value = arena_format(arena, "0.5 * (%s) + 0.25 * %c[i + %d, j + %d]", value,
                             is_own ? 'A' : 'B', row, column);
    }
    return value;
}

static void random_stencils_keep_their_bits(void **state)
{
    Fixture *fixture = *state;
    Arena *arena = fixture->arena;
    uint32_t seed = 1;
    for (int round = 0; round < 40; round++) {
        bool is_map = pick(&seed, 3) == 0;
        const char *first = random_value(arena, &seed, is_map);
        const char *second = random_value(arena, &seed, is_map);
        const char *body = NULL;
        switch (pick(&seed, 5)) {
        case 0:
            body = arena_format(arena, "A[i, j] = %s", first);
            break;
        case 1:
            body = arena_format(arena, "A[i, j] += %s", first);
            break;
        case 2:
            body = arena_format(arena, "if v[j] > 0.3 { A[i, j] = %s } else { A[i, j] = %s }",
                                first, second);
            break;
        case 3:
            body = arena_format(arena, "if v[j] > v[i] { A[i, j] = %s }", first);
            break;
        default:
            body = arena_format(arena, "s = 0.5 * s + %s\n A[i, j] = s + %s", first, second);
        }
        const char *rows = pick(&seed, 2) ? "2:n + 7" : "n + 6:1:-1";
        const char *columns = pick(&seed, 4) == 0 ? "2:m"
                              : pick(&seed, 2)    ? "2:m + 7"
                                                  : "m + 6:1:-1";
        Graph *graph = kernel(
            fixture, arena_format(arena, "x: %s i in %s {\n var s = v[i]\n for j in %s {\n%s\n}\n}",
                                  is_map ? "map" : "for", rows, columns, body));
        int lanes = 2 + pick(&seed, 7), block = 1 + pick(&seed, 9), extra = 1 + pick(&seed, 2);
        fixture_apply(fixture, graph,
                      arena_format(arena, "interleave x lanes=%d width=2 block=%d %s=%d", lanes,
                                   block, is_map && extra == 2 ? "parts" : "slack",
                                   extra - !is_map));
    }
}

static void rows_that_cannot_overlap_are_refused(void **state)
{
    fixture_refuse(*state,
                   kernel(*state, "x: for i in 1:n { for j in 1:m {\n"
                                  "  A[i, j] = A[i, j - 1] + A[i - 1, m - j] } }"),
                   "interleave x", "writes A[");
    fixture_refuse(*state,
                   kernel(*state, "x: for i in 1:n {\n A[i, 0] = A[i - 1, m]\n"
                                  "  for j in 1:m + 1 { A[i, j] += A[i, j - 1] } }"),
                   "interleave x", "updates A[1, 1]");
    fixture_refuse(*state, kernel(*state, "x: map i in 1:n { for j in 1:i { v[i] += 1 } }"),
                   "interleave x", "same range in every iteration");
}

static const char *solver(Arena *arena, const char *columns)
{
    return arena_format(arena,
                        "time: for t in 0:n { x: map i in 0:n {\n"
                        "  for j in 0:%s { B[i, j] = A[i, j] + 1 }\n"
                        "  for j in 0:%s { A[i, j] *= B[i, j] }\n"
                        "} }",
                        columns, columns);
}

static void only_the_last_iteration_writes_scratch(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = kernel(fixture, solver(fixture->arena, "m"));
    fixture_apply(fixture, graph, "spare_scratch time");
    const VariableList *own = &fixture_node(graph, "x")->body->transients;
    assert_int_equal(own->count, 1);
    assert_int_equal(own->items[0]->rank, 1);
    fixture_refuse(fixture, kernel(fixture, solver(fixture->arena, "m - t")), "spare_scratch time",
                   "overwritten by its last iteration");
}

static void a_plain_copy_needs_a_known_length(void **state)
{
    Graph *graph = kernel(*state, "x: for i in 0:n { y: for j in 0:m { A[i, j] += 1 }\n"
                                  "  z: for j in 0:i { v[j] += 1 } }");
    fixture_refuse(*state, graph, "keep_plain x inner=z", "not known before 'x' starts");
    fixture_apply(*state, graph, "keep_plain x inner=y below=3");
    assert_ptr_equal(node_parent(fixture_node(graph, "x.plain")), fixture_node(graph, "x.size"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(neighbouring_chains_need_no_strips),
        FIXTURE_TEST(rows_go_through_strips),
        FIXTURE_TEST(a_row_that_chains_share_is_not_stored_back),
        FIXTURE_TEST(a_guarded_read_stays_in_its_array),
        FIXTURE_TEST(random_stencils_keep_their_bits),
        FIXTURE_TEST(rows_that_cannot_overlap_are_refused),
        FIXTURE_TEST(only_the_last_iteration_writes_scratch),
        FIXTURE_TEST(a_plain_copy_needs_a_known_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
