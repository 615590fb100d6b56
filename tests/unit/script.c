/* Reading scripts, and finding their targets. */
#include "tests/support/fixture.h"

static Graph *kernel(Fixture *fixture)
{
    return fixture_kernel(fixture, "kernel twice(n: size, x: f64[n]) { double: x = 2 * x }\n"
                                   "kernel k(n: size, x: f64[n], y: f64[n], z: f64[n]) {\n"
                                   "  stage_a: y = x + 1\n  stage_b: z = y + 1\n  twice(n, z)\n}");
}

static void faults_are_found_before_anything_runs(void **state)
{
    static const char *const cases[][2] = {
        {"inline all\nfuze all",
         "test.script:2:1: error: unknown step 'fuze'; did you mean 'fuse'?"},
        {"inline all\ntile stage_a size=4",
         "2:14: error: 'tile' has no parameter 'size'; did you mean 'sizes'?"},
        {"inline all\ntile stage_a sizes=4,0", "'sizes' must be from 1 to"},
        {"tile stage_a sizes=99999999999999999999", "'sizes' must be from 1 to"},
        {"tile stage_a sizes=4x", "takes whole numbers separated by commas, not '4x'"},
        {"tile stage_a sizes=", "'sizes' needs a value"},
        {"tile stage_a", "'tile' needs sizes="},
        {"tile sizes=4", "needs a target"},
        {"tile stage_a sizes=4 sizes=8", "given twice"},
        {"tile stage_a sizes=4 along=3", "takes names"},
        {"fuse all recompute=ture", "is false or true, not 'ture'; did you mean 'true'?"},
        {"fuse a b c", "at most two targets"},
        {"simplify stage_a", "takes no target"},
        {"try", "needs a step"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_refuse(*state, kernel(*state), cases[k][0], cases[k][1]);
}

static void a_missing_label_gets_a_hint(void **state)
{
    Graph *graph = kernel(*state);
    fixture_refuse(*state, graph, "vectorize stag_a",
                   "1:11: error: there is no label 'stag_a'; did you mean 'stage_a'?");
    fixture_refuse(*state, graph, "vectorize twice.double", "'inline twice' first");
    fixture_refuse(*state, graph, "vectorize blur*", "no label matches 'blur*'");
    fixture_apply(*state, graph, "inline twice");
    fixture_refuse(*state, graph, "vectorize double", "did you mean 'twice.double'?");
}

static void try_only_reports(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = kernel(fixture);
    fixture_apply(fixture, graph,
                  "try fuse stage_b stage_a\ntry vectorize nothing\nvectorize stage_a");
    assert_int_equal(fixture->diagnostics.list.count, 2);
    assert_int_equal(fixture->diagnostics.error_count, 0);
    assert_true(fixture_node(graph, "stage_a")->schedule.is_vector);
}

static void a_step_takes_globs_and_lists(void **state)
{
    static const char *const scripts[] = {
        "tile stage_* sizes=4",
        "tile stage_a stage_b sizes=4",
        "tile all sizes=4",
        "\xef\xbb\xbf# as Windows saves it\r\n\ttile\tstage_a sizes = 4 # a comment\r\n\r\ntile stage_b sizes=4",
    };
    for (int k = 0; k < COUNT_OF(scripts); k++) {
        Graph *graph = kernel(*state);
        fixture_apply(*state, graph, scripts[k]);
        assert_non_null(graph_find(graph, "stage_a.tile"));
        assert_non_null(graph_find(graph, "stage_b.tile"));
        assert_int_equal(graph_census(graph->arena, graph).maps, 5);
    }
}

static void a_partner_is_found_when_none_is_named(void **state)
{
    Graph *graph = kernel(*state);
    fixture_refuse(*state, graph, "fuse stage_b", "no consumer follows it");
    fixture_apply(*state, graph, "fuse stage_a");
    assert_null(graph_find(graph, "stage_a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(faults_are_found_before_anything_runs),
        FIXTURE_TEST(a_missing_label_gets_a_hint),
        FIXTURE_TEST(try_only_reports),
        FIXTURE_TEST(a_step_takes_globs_and_lists),
        FIXTURE_TEST(a_partner_is_found_when_none_is_named),
    };
    return cmocka_run_group_tests_name("script", tests, NULL, NULL);
}
