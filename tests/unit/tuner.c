/* The tuner's parts: its decisions on made-up samples, the moves it proposes, and its children. */
#include "tests/support/fixture.h"

#include "base/random.h"
#include "runtime/run.h"
#include "runtime/tuner/child.h"
#include "runtime/tuner/decision.h"
#include "runtime/tuner/moves.h"
#include "tests/support/scratch_folder.h"

#include <signal.h>
#include <unistd.h>

/* ---- Decisions */

static void a_lead_must_be_steady_and_worth_having(void **state)
{
    (void)state;
    assert_true(decision_confirms((double[]){1.1, 1.2, 1.05, 1.1, 1.3, 1.1}, 6));
    assert_false(decision_confirms((double[]){2, 2, 2, 2, 2}, 5));
    assert_true(decision_confirms((double[]){1.1, 1.2, 0.1, 1.1, 1.3, 1.1, 1.1, 1.1, 1.1}, 9));
    assert_false(decision_confirms((double[]){1, 50, 1, 50, 1, 50, 1, 1, 1}, 9));
    double slight[DECISION_SAMPLE_LIMIT];
    for (int k = 0; k < DECISION_SAMPLE_LIMIT; k++)
        slight[k] = 1.01;
    assert_false(decision_confirms(slight, DECISION_SAMPLE_LIMIT));
    assert_true(decision_median((double[]){9, 1, 2, 4}, 4) == 3);
    assert_int_equal(decision_pairs_to_confirm(5, 1), 6);
    assert_int_equal(decision_pairs_to_confirm(1e-9, 1), DECISION_SAMPLE_LIMIT);
}

/* A time with 20% of noise, and now and then an interruption that triples it. */
static double noisy(Random *random, double seconds)
{
    return seconds * (1 + 0.2 * random_unit(random)) * (random_unit(random) < 0.05 ? 3 : 1);
}

/* How many of 1,000 candidates with that speedup pass both stages; and the pairs to screen one. */
static int count_kept(double speedup, double *pairs)
{
    enum { CANDIDATES = 1000 };
    const double seconds = 0.02;
    Random random = {1};
    int kept = 0;
    *pairs = 0;
    for (int k = 0; k < CANDIDATES; k++) {
        double ratios[DECISION_SAMPLE_LIMIT];
        int count = 0;
        Standing standing = STANDING_OPEN;
        while (standing == STANDING_OPEN) {
            double rival = noisy(&random, speedup);
            ratios[count++] = rival / noisy(&random, 1);
            standing = decision_screen(ratios, count, count * seconds);
        }
        *pairs += (double)count / CANDIDATES;
        count = decision_pairs_to_confirm(seconds, 1);
        for (int pair = 0; pair < count; pair++) {
            double rival = noisy(&random, speedup);
            ratios[pair] = rival / noisy(&random, 1);
        }
        kept += standing == STANDING_AHEAD && decision_confirms(ratios, count);
    }
    return kept;
}

static void noise_is_not_taken_for_a_gain(void **state)
{
    (void)state;
    double pairs;
    assert_in_range(count_kept(1, &pairs), 0, 2);
    assert_in_range(count_kept(1.15, &pairs), 900, 1000);
    assert_int_equal(count_kept(0.7, &pairs), 0);
    assert_true(pairs < 2);
}

/* ---- Moves */

static const char stages[] = "kernel k(n: size, x: f64[n, n], y: f64[n, n], z: f64[n, n]) {\n"
                             "  first: y = 2 * x\n"
                             "  second: z = y + 1\n}";
static const char product[] = "kernel k(n: size, A: f64[n, n], B: f64[n, n], C: f64[n, n]) {\n"
                              "  C[i, j] = sum(k, A[i, k] * B[k, j])\n}";

static TuneProblem problem_of(Fixture *fixture, const char *kernel, const char *script, int level)
{
    TuneProblem problem = {fixture_kernel(fixture, kernel), .target = target_generic()};
    ScriptStage stage = {.level = level};
    assert_true(script_parse(fixture->arena, "s", script, &stage.script, &fixture->diagnostics));
    vector_push(fixture->arena, &problem.stages, stage);
    return problem;
}

static MoveList first_moves(Fixture *fixture, const TuneProblem *problem)
{
    StringList script;
    assert_non_null(
        variant_plan(fixture->arena, problem, (Variant){0}, &script, &fixture->diagnostics));
    return moves_from(fixture->arena, problem, (Variant){0}, script);
}

/* The script that the first move with those words in its title leads to. */
static const char *script_after(Fixture *fixture, const TuneProblem *problem, const char *words)
{
    MoveList moves = first_moves(fixture, problem);
    Text text = {.arena = fixture->arena};
    for_each (move, moves) {
        StringList script;
        if (!strstr(move->title, words))
            continue;
        assert_non_null(
            variant_plan(fixture->arena, problem, move->variant, &script, &fixture->diagnostics));
        for_each (line, script)
            text_format(&text, "%s\n", *line);
        return text_string(&text);
    }
    fail_msg("there is no move '%s'", words);
    return "";
}

static void lines_move_together_and_alone(void **state)
{
    TuneProblem problem = problem_of(*state, stages, "tile all sizes=8,32", 0);
    assert_string_equal(script_after(*state, &problem, "(and 1 more) sizes=8,64"),
                        "tile first sizes=8,64\ntile second sizes=8,64\n");
    assert_string_equal(script_after(*state, &problem, "tile second sizes=4,32"),
                        "tile first sizes=8,32\ntile second sizes=4,32\n");
    assert_contains(script_after(*state, &problem, "schedule=dynamic"),
                    "threads first.tile mode=auto schedule=dynamic\nthreads second.tile");

    problem = problem_of(*state, stages, "tile first sizes=36\ntile first sizes=8", 0);
    assert_string_equal(script_after(*state, &problem, "tile first sizes=4"),
                        "tile first sizes=36\ntile first sizes=4\n");
}

static void steps_on_what_is_left_out_go_with_it(void **state)
{
    TuneProblem problem = problem_of(
        *state, stages, "fuse first second\ntile second sizes=8\nthreads second.tile", 0);
    assert_string_equal(script_after(*state, &problem, "without tile"), "fuse first second\n");
    assert_string_equal(script_after(*state, &problem, "without fuse"),
                        "tile second sizes=8\nthreads second.tile\n");
}

static void a_level_plans_around_a_change(void **state)
{
    TuneProblem problem = problem_of(*state, stages, "", 2);
    const char *apart = script_after(*state, &problem, "without fuse");
    assert_null(strstr(apart, "fuse first"));
    assert_contains(apart, "vectorize first width=4");
    assert_contains(script_after(*state, &problem, "half as wide"), "vectorize second width=2");

    problem = problem_of(*state, product, "", 3);
    assert_contains(script_after(*state, &problem, "columns=3"), "rows=4 columns=3");
}

static void open_choices_alone_are_combined(void **state)
{
    TuneProblem problem = problem_of(
        *state, stages, "tile first second sizes={2,4,8},{16,32}\nvectorize first width=4", 0);
    Table variants = {0};
    MoveList moves = first_moves(*state, &problem);
    Arena *arena = ((Fixture *)*state)->arena;
    for_each (move, moves)
        table_put_text(arena, &variants, variant_text(arena, move->variant), move);
    assert_int_equal(variants.entries.count, 6);
    assert_string_equal(script_after(*state, &problem, "sizes=8,32"),
                        "tile first sizes=8,32\ntile second sizes=8,32\nvectorize first width=4\n");
}

static void the_table_tunes_only_what_it_can(void **state)
{
    Fixture *fixture = *state;
    for (int k = 0; k < transform_count(); k++) {
        const Transform *transform = transform_at(k);
        Command command = {.transform = transform};
        for (const char *const *options = transform->long_shots; options && *options; options++)
            assert_true(script_set_options(fixture->arena, &command, *options));
        for (const Parameter *item = transform->params; item && item->name; item++) {
            if (item->tuning == TUNING_CHOICE)
                assert_true(item->type == PARAMETER_CHOICE || item->type == PARAMETER_BOOL);
            else if (item->tuning == TUNING_TRADE)
                assert_true(item > transform->params && item[-1].fallback && item->least > 0);
            else if (item->tuning)
                assert_true(item->type == PARAMETER_INTEGER || item->type == PARAMETER_INTEGERS);
        }
    }
}

/* ---- Children */

static StringList answer(Arena *arena, const void *context)
{
    StringList reply = {0};
    vector_push(arena, &reply, "");
    vector_push(arena, &reply, arena_format(arena, "%200000s", (const char *)context));
    return reply;
}

static StringList hang(Arena *arena, const void *seconds)
{
    (void)arena;
    child_set_alarm(*(const double *)seconds);
    pause();
    return (StringList){0};
}

static const Child *finished(Fixture *fixture, ChildWork *work, const void *context)
{
    Child *child = child_start(fixture->arena, work, context, &fixture->diagnostics);
    while (!child->has_ended)
        child_wait((ChildList){.items = &child, .count = 1}, 1);
    return child;
}

static void children_reply_time_out_and_are_stopped(void **state)
{
    Fixture *fixture = *state;
    const Child *child = finished(fixture, answer, "x");
    assert_int_equal(child->reply.count, 2);
    assert_int_equal(strlen(child->reply.items[1]), 200000);
    assert_int_equal(finished(fixture, hang, &(double){0.001})->signal, SIGALRM);

    Arena *arena = arena_create(fixture->arena);
    child = child_start(arena, hang, &(double){0}, &fixture->diagnostics);
    pid_t process = child->process;
    child_pause(child);
    arena_destroy(arena);
    assert_int_equal(kill(process, 0), -1);
}

/* A plain fork would wait for ever for OpenMP's threads, which it does not inherit. */
static void tuning_works_after_threads_have_run(void **state)
{
    Fixture *fixture = *state;
    Diagnostics *diagnostics = &fixture->diagnostics;
    TuneProblem problem = problem_of(fixture, stages, "threads first count={2}", 0);
    GivenList given = {.items = &(Given){"n", .text = "8"}, .count = 1};
    Arguments *inputs = arguments_create(fixture->arena, problem.graph, given, 1, diagnostics);
    Graph *graph =
        variant_plan(fixture->arena, &problem, (Variant){0}, &(StringList){0}, diagnostics);
    const Program *program =
        program_build(fixture->arena, graph, problem.target, (StringList){0}, diagnostics);
    assert_true(program && program_call(program, inputs, diagnostics));

    problem.inputs = inputs;
    TuneResult result;
    assert_true(
        tuner_run(fixture->arena, &problem, &(TuneOptions){.budget = 100}, &result, diagnostics));
    assert_true(result.progress.is_complete);
    assert_string_equal(result.best.items[0], "threads first count=2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_lead_must_be_steady_and_worth_having),
        FIXTURE_TEST(noise_is_not_taken_for_a_gain),
        FIXTURE_TEST(lines_move_together_and_alone),
        FIXTURE_TEST(steps_on_what_is_left_out_go_with_it),
        FIXTURE_TEST(a_level_plans_around_a_change),
        FIXTURE_TEST(open_choices_alone_are_combined),
        FIXTURE_TEST(the_table_tunes_only_what_it_can),
        FIXTURE_TEST(children_reply_time_out_and_are_stopped),
        FIXTURE_TEST(tuning_works_after_threads_have_run),
    };
    return cmocka_run_group_tests_name("tuner", tests, scratch_set_up, scratch_tear_down);
}
