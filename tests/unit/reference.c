/* Every step's example: it applies, changes the graph, keeps the results, and is found by `match`.
 */
#include "tests/support/fixture.h"

#include "tests/support/same_results.h"
#include "transforms/example.h"
#include "transforms/listing.h"

static Example example_of(Fixture *fixture, const Transform *transform)
{
    Example example;
    if (!example_run(fixture->arena, transform, &example, &fixture->diagnostics))
        fail_msg("%s", diagnostics_render(&fixture->diagnostics));
    return example;
}

static void examples_change_the_graph_and_keep_the_results(void **state)
{
    Fixture *fixture = *state;
    for (int k = 0; k < transform_count(); k++) {
        const char *name = transform_at(k)->name;
        Example example = example_of(fixture, transform_at(k));
        const char *saved = fixture_saved(fixture, example.after);
        if (strcmp(fixture_saved(fixture, example.before), saved) == 0)
            fail_msg("the example of '%s' changes nothing", name);
        if (transform_at(k)->adds_call)
            continue;
        const char *difference =
            results_difference(fixture->arena, example.original, example.after);
        if (difference)
            fail_msg("the example of '%s': %s", name, difference);
    }
}

static void match_finds_each_step_in_its_example(void **state)
{
    Fixture *fixture = *state;
    for (int k = 0; k < transform_count(); k++) {
        const Transform *transform = transform_at(k);
        Graph *graph = graph_clone(fixture->arena, example_of(fixture, transform).before);
        const char *before = fixture_saved(fixture, graph);
        Optimizer optimizer = {
            .graph = graph, .target = target_generic(), .diagnostics = &fixture->diagnostics};
        MatchList matches = {0};
        assert_true(
            listing_find(fixture->arena, &optimizer, (MatchFilter){transform, NULL}, &matches));
        assert_string_equal(fixture_saved(fixture, graph), before);
        if (matches.count == 0 || matches.items[0].reason)
            fail_msg("'%s' is not listed for its own example; its parameters may need samples",
                     transform->name);
        if (!transform->adds_call)
            fixture_apply(fixture, graph, matches.items[0].line);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(examples_change_the_graph_and_keep_the_results),
        FIXTURE_TEST(match_finds_each_step_in_its_example),
    };
    return cmocka_run_group_tests_name("reference", tests, NULL, NULL);
}
