/* bin. */
#include "tests/support/fixture.h"

#include "graph/access.h"
#include "graph/print.h"

static Graph *kernel(Fixture *fixture, const char *statement)
{
    return fixture_kernel(
        fixture,
        arena_format(
            fixture->arena,
            "kernel k(n: size, m: size, count: size, steps: size, u: f64[3, n, m, 3],\n"
            "         at: f64[count, 3], near: i32[count + 1, 2], r: f64[steps, count]) {\n"
            "  time: for t in 0:steps {\n"
            "    u[(t + 1) %% 3, :, :, :] = u[t %% 3, :, :, :] * 0.5\n%s\n  }\n}",
            statement));
}

/* How many leading dimensions of the grid are free of data in all that `x` does. */
static int affine_dimensions(const Graph *graph)
{
    Effects effects = node_effects(graph->arena, fixture_node(graph, "x"));
    int count = 3;
    for_each (access, effects.accesses)
        for (int k = 0; k < count && strcmp(access->array->name, "u") == 0; k++)
            if (access->subscripts[k + 1]->has_value)
                count = k;
    return count;
}

#define PLACE                                                                            \
    "var f = at[p, 0] * 9 - 2; var g = at[p, 1] * 9 - 2\n"                               \
    "var i = i32(floor(f)); var j = i32(floor(g)); var k = i32(abs(at[p, 2]) * 7) % 3\n" \
    "f -= i\n"
#define INSIDE "i + a >= 0 and i + a < n and j + b >= 0 and j + b < m"
#define INJECT \
    "map a in 0:2, b in -1:2 { if " INSIDE " { u[(t + 1) % 3, i + a, j + b, k] += f * r[t, p] } }\n"

static void subscripts_along_the_cells_become_affine(void **state)
{
    static const char *const statements[] = {
        "x: map p in 0:count {\n" PLACE INJECT "}",
        "x: map p in 1:count - 1 {\n" PLACE INJECT "}",
        "x: for p in 0:count {\n" PLACE "r[t, p] = 0\nif g < 0 { continue }\n"
        "for a in 0:2, b in 0:2 { var row = i + a\n"
        "if " INSIDE " { r[t, p] += f * u[t % 3, row, j + b, k] } } }",
        "if t > 1 { x: map p in 0:count {\n" PLACE INJECT "} }",
        "x: map p in 0:count { if r[t, p] > 0.3 {\n" PLACE INJECT "} }",
        "x: map p in 0:count { var i = i64(at[p, 0] * 9); var j = i64(at[p, 1] * 9)\n"
        "if i > n - 1 { i = n - 1 }\ni = max(i, 0); j = max(min(j, m - 1), 0)\n"
        "if n > 0 and m > 0 { r[t, p] = u[t % 3, i, j, 1] } }",
        "x: map a in 0:2, p in 0:count, b in 0:2 { var i = near[p, 0]; var j = near[p, 1]\n"
        "if " INSIDE " { u[t % 3, i + a, j + b, 0] += 1 } }",
        "x: map a in 0:2, b in 0:2 { var i = near[0, 0]; var j = near[0, 1]\n"
        "if " INSIDE " { u[t % 3, i + a, j + b, 0] += 1 } }",
        "var f = n * 0.4; var i = i32(floor(f)); var j = near[0, 1]; var w = f - i\n"
        "x: if i < n and j >= 0 and j < m { u[t % 3, i, j, 0] += w }",
        /* The conversion would be undefined for the points that the test leaves out. */
        "x: map p in 0:count { var f = at[p, 0] * (1e30 if p % 2 == 0 else 5.0)\n"
        "if f >= 0 and f < n and m > 0 and t > 0 { r[t, p] = u[t % 3, i32(f), 0, 0] } }",
        /* So would the read. */
        "x: map p in 0:count { if p % 2 == 0 and p + 2 < count { var i = near[p + 3, 0]\n"
        "if i >= 0 and i < n and m > 0 { r[t, p] = u[t % 3, i, 0, 0] } } }",
    };
    for (int k = 0; k < COUNT_OF(statements); k++) {
        Graph *graph = kernel(*state, statements[k]);
        fixture_apply(*state, graph, "simplify\nbin x");
        assert_int_equal(fixture_node(graph, "x")->kind, NODE_MAP);
        assert_true(affine_dimensions(graph) >= 2);
        assert_true(statement_precedes(fixture_node(graph, "x.sort"), fixture_node(graph, "time")));
    }
}

static void cells_reach_just_past_the_grid(void **state)
{
    static const struct {
        const char *script, *ranges;
    } cases[] = {
        {"bin x", "cell_x in -1:n + 1, cell_y in -1:m + 2"},
        {"bin x dimensions=1", "cell_x in -1:n + 1"},
        {"bin x dimensions=3", "cell_x in -1:n + 1, cell_y in -1:m + 2, cell_z in 0:4"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        Graph *graph = kernel(*state, "x: map p in 0:count {\n" PLACE INJECT "}");
        fixture_apply(*state, graph, cases[k].script);
        RangeList cells = fixture_node(graph, "x")->ranges;
        assert_string_equal(ranges_text(graph->arena, NULL, cells), cases[k].ranges);
        assert_int_equal(affine_dimensions(graph), cells.count);
    }
}

static void a_position_is_rounded_once(void **state)
{
    Graph *graph = kernel(*state, "x: map p in 0:count {\n" PLACE INJECT "}");
    fixture_apply(*state, graph, "bin x dimensions=3");
    Effects effects = node_effects(graph->arena, fixture_node(graph, "x"));
    assert_true(effects_read(&effects, fixture_variable(graph, "place")));
    assert_false(effects_read(&effects, fixture_variable(graph, "at")));
}

static void a_loop_of_sums_needs_permission(void **state)
{
    Graph *graph = kernel(*state, "x: for p in 0:count {\n" PLACE INJECT "}");
    fixture_refuse(*state, graph, "bin x", "u");
    fixture_apply(*state, graph, "reassociate\nbin x");
}

static void refusals_say_why(void **state)
{
    static const struct {
        const char *statement, *reason;
    } cases[] = {
        {"x: map p in 0:count { r[t, p] = u[0, 0, 0, 0] }", "depends on data"},
        {"x: map p in 0:count { r[t, p] = u[0, i32(at[p, 0] * t), 0, 0] }", "depends on t"},
        {"x: map p in 0:count { r[t, p] = u[0, near[p, 0], 0, 0] }\nnear[0, 0] = 1",
         "depends on near"},
        {"x: map p in 0:count { r[t, p] = u[0, near[p, 0], 0, 0] - u[0, near[p, 1], 0, 0] }",
         "no bounded distance"},
        {"x: map p in 0:count { r[t, p] = u[0, near[p, 0] + t, 0, 0] }", "no bounded distance"},
        {"x: map p in 0:t { r[t, p] = u[0, near[p, 0], 0, 0] }", "known before 'time'"},
        {"x: map p in 0:count { if t > 3 { r[t, p] = u[0, near[p + 2, 0], 0, 0] } }", "may fault"},
        {"x: map p in 0:count, q in 0:count { u[0, near[p, 0], near[q, 1], 0] += 1 }",
         "both p and q"},
        {"x: for p in 0:count { u[0, near[p, 0], 0, 0] = p }", "u"},
        {"x: for p in 0:count { r[t, p] = u[0, near[p, 0], 0, 0]\nif r[t, p] > 0 { break } }",
         "break"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_refuse(*state, kernel(*state, cases[k].statement), "bin x", cases[k].reason);
}

static void cells_are_disjoint_if_their_points_are(void **state)
{
    static const struct {
        const char *statement;
        bool is_disjoint;
    } cases[] = {
        {"x: for p in 0:min(count, m) { for a in 0:2 { if n > 2 { u[0, near[p, 0] % 3, p, 0] += 0.3 } } }",
         true},
        {"x: for a in 0:3 { if n > 2 and m > 0 { u[0, near[0, 0] % 3, 0, 0] += 0.3 } }", true},
        {"x: map p in 0:count {\n" PLACE INJECT "}", false},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        Graph *graph = kernel(*state, cases[k].statement);
        fixture_apply(*state, graph, "bin x");
        assert_int_equal(fixture_node(graph, "x")->is_disjoint, cases[k].is_disjoint);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(subscripts_along_the_cells_become_affine),
        FIXTURE_TEST(cells_reach_just_past_the_grid),
        FIXTURE_TEST(a_position_is_rounded_once),
        FIXTURE_TEST(a_loop_of_sums_needs_permission),
        FIXTURE_TEST(refusals_say_why),
        FIXTURE_TEST(cells_are_disjoint_if_their_points_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
