/* Finding the first step that changes a result, with steps that are wrong on purpose. */
#include "tests/support/fixture.h"

#include "runtime/stepwise.h"
#include "tests/support/scratch_folder.h"

static bool always(Step *step)
{
    (void)step;
    return true;
}

static void skip_first_iteration(Step *step)
{
    step->nodes[0]->ranges.items[0].begin = index_constant(step->graph->arena, 1);
}

static const Transform faulty = {.name = "spoil",
                                 .pattern = {{"map", KIND(NODE_MAP), LINK_NONE}},
                                 .check = always,
                                 .apply = skip_first_iteration,
                                 .sweeps_once = true};

/* Runs the script with its second command replaced by the faulty step, if `is_spoilt`. */
static Stepwise run(Fixture *fixture, const char *text, bool is_spoilt)
{
    Graph *graph = fixture_kernel(fixture, "kernel k(x: f64[9], y: f64[9], z: f64[9]) {\n"
                                           "  tail: map i in 1:9 { x[i] = x[i] + 1 }\n"
                                           "  whole: y = 2 * x\n"
                                           "  last: z = y + 1\n}");
    Script script = {0};
    assert_true(script_parse(fixture->arena, "tune.script", text, &script, &fixture->diagnostics));
    if (is_spoilt)
        script.items[1].transform = &faulty;
    Optimizer optimizer = {
        .graph = graph, .target = target_generic(), .diagnostics = &fixture->diagnostics};
    Stepwise stepwise;
    assert_true(stepwise_start(&stepwise, &optimizer,
                               (VerifyOptions){.seed = 1, .target = target_generic()}));
    assert_true(script_run(&optimizer, script));
    return stepwise;
}

static void sound_steps_are_counted(void **state)
{
    Stepwise stepwise = run(*state, "vectorize tail whole", false);
    assert_false(stepwise.has_failed);
    assert_int_equal(stepwise.verified, 2);
}

static void the_first_wrong_application_is_named(void **state)
{
    Fixture *fixture = *state;
    /* The fault does no harm at `tail`, and does it again at `last`. */
    Stepwise stepwise = run(fixture, "vectorize tail\n\nvectorize all\nsimplify", true);
    assert_true(stepwise.has_failed);
    assert_int_equal(stepwise.verified, 2);
    assert_int_equal(fixture->diagnostics.error_count, 1);
    const char *message = diagnostics_render(&fixture->diagnostics);
    assert_contains(
        message, "tune.script:3:1: error: 'spoil whole' is the first step that changes a result");
    assert_contains(message, "y[0]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(sound_steps_are_counted),
        FIXTURE_TEST(the_first_wrong_application_is_named),
    };
    return cmocka_run_group_tests_name("stepwise", tests, scratch_set_up, scratch_tear_down);
}
