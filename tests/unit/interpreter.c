/* What the interpreter computes, and the faults that it finds. */
#include "runtime/interpret.h"
#include "tests/support/fixture.h"
#include "tests/support/same_results.h"

#define DO(assignment) "<tasklet><do>" assignment "</do></tasklet>"
#define MAP(ranges, body) "<map over='" ranges "'>" body "</map>"
#define LOOP(range, body) "<loop over='" range "'>" body "</loop>"

typedef struct {
    Outcome outcome;
    Trace trace;
    const int64_t *x;
    CallList calls;
    const char *message;
} Result;

/* Runs `body` with n=4 and x: i64[n] = [10, 20, 30, 40]. */
static Result run_after(Fixture *fixture, const char *callees, const char *body)
{
    Arena *arena = fixture->arena;
    const Graph *graph = fixture_xml(
        fixture, arena_format(arena,
                              "<weir version='1'>%s<graph name='main'><size name='n'/>"
                              "<array name='x' type='i64' shape='n'/>\n%s</graph></weir>",
                              callees, body));
    Tensor x = {TYPE_I64, 1, {4}, 4, (int64_t[]){10, 20, 30, 40}};
    GivenList given = {&(Given){.name = "x", .tensor = &x}, 1, 1};
    Diagnostics diagnostics = {.arena = arena};
    Arguments *arguments = arguments_create(arena, graph, given, 1, &diagnostics);
    Result result = {.x = arguments->buffers[1].data};
    InterpretOptions options = {10000,
                                externals_record(arena, externals_pretend(arena), &result.calls),
                                .flushes_denormals = false};
    result.outcome = interpret(graph, arguments, &options, &result.trace, &diagnostics);
    result.message = diagnostics_render(&diagnostics);
    return result;
}

static Result run(Fixture *fixture, const char *body)
{
    return run_after(fixture, "", body);
}

static void assert_gives(Result result, int64_t first, int64_t second, int64_t third, int64_t last)
{
    assert_string_equal(result.message, "");
    const int64_t expected[] = {first, second, third, last};
    for (int k = 0; k < COUNT_OF(expected); k++)
        assert_int_equal(result.x[k], expected[k]);
}

static void assert_faults(Result result, const char *message)
{
    assert_contains(result.message, message);
    assert_int_equal(result.outcome, OUTCOME_FAULT);
}

static void ranges_run_in_their_direction(void **state)
{
    assert_gives(run(*state, LOOP("i in 1:n", DO("x[i] += x[i - 1]"))), 10, 30, 60, 100);
    assert_gives(run(*state, LOOP("i in n - 1:0:-1", DO("x[i] += x[i - 1]"))), 10, 30, 50, 70);
    assert_gives(run(*state, LOOP("i in 0:n:3", DO("x[i] = (i - 5) // 2"))), -3, 20, 30, -1);
    assert_gives(run(*state, LOOP("i in 0:n:n - 4", DO("x[i] = 0"))), 10, 20, 30, 40);
    assert_gives(run(*state, MAP("i in 0:n, j in 0:i", DO("x[i] += j + 1"))), 10, 21, 33, 46);
    assert_gives(run(*state, LOOP("i in 0:x[0] - 8", DO("x[0] += 1"))), 12, 20, 30, 40);
}

static void jumps_and_machines(void **state)
{
    assert_gives(
        run(*state, LOOP("i in 0:n", "<branch if='i == 1'><continue/></branch>"
                                     "<branch if='i == 3'><break/></branch>" DO("x[i] = i"))),
        0, 20, 2, 40);
    assert_gives(run(*state, LOOP("i in 0:n", DO("x[i] = 0") "<return/>") DO("x[3] = 0")), 0, 20,
                 30, 40);
    assert_gives(
        run(*state,
            "<scope machine='true'>"
            "<state label='a'>" DO(
                "x[0] += 1") "</state>"
                             "<state label='b'>" DO(
                                 "x[1] = x[0]") "</state>"
                                                "<transition from='a' to='a' if='x[0] != 13'/>"
                                                "<transition from='a' to='b'/></scope>"),
        13, 13, 30, 40);
}

static void only_what_is_chosen_is_evaluated(void **state)
{
    assert_gives(run(*state, LOOP("i in 0:n", DO("x[i] = x[i + 1] if i != 3 else 0"))), 20, 30, 40,
                 0);
    assert_gives(run(*state, LOOP("i in 0:n", DO("if i > 0 and x[i - 1] > 10: x[i] = 0"))), 10, 20,
                 0, 40);
}

static void bad_accesses_are_located(void **state)
{
    Result result = run(*state, "<loop over='i in 0:n'>\n<tasklet label='shift'>"
                                "<do>x[i] = x[i + 1]</do></tasklet></loop>");
    assert_faults(result, "reads x[4], outside its shape [4]\n  in tasklet 'shift', with n=4, i=3");
    assert_contains(result.message, ":3:");
    assert_faults(run(*state, DO("x[x[0] - 11] = 0")), "writes x[-1]");
}

static void transients_start_unwritten_each_time(void **state)
{
#define T "<transient name='t' type='i64' shape='2'/>"
    assert_faults(run(*state, T DO("t[0] = 1") DO("x[0] = t[1]")),
                  "reads t[1], which has not been written");
    assert_faults(run(*state, T DO("t[0] += 1")), "updates t[0], which has not been written");
#define CARRY DO("if i == 0: t[0] = 1") DO("x[i] = t[0]")
    assert_gives(run(*state, T LOOP("i in 0:n", CARRY)), 1, 1, 1, 1);
    assert_faults(run(*state, LOOP("i in 0:n", T CARRY)), "with n=4, i=1");
}

static void conflicts_name_both_iterations(void **state)
{
    Result result = run(*state, MAP("i in 1:n", DO("x[i] = x[i - 1]")));
    assert_faults(result, "iteration i=1 writes x[1]");
    assert_faults(result, "which iteration i=2 reads");
    assert_faults(
        run(*state, MAP("i in 0:n", DO("if i == 3: x[1] = x[1]") DO("if i == 1: x[0] = x[1]"))),
        "iteration i=1 reads x[1]");
    assert_faults(run(*state, MAP("i in 0:n", MAP("j in 0:n", DO("x[j] = 0")))),
                  "iteration i=0 writes x[0]");
    assert_faults(run(*state, MAP("i in 0:n", MAP("j in 0:n", DO("x[i] = 0")))),
                  "iteration j=0 writes x[0]");
    assert_faults(run(*state, T MAP("i in 0:n", DO("t[0] = i") DO("x[i] = t[0]"))), "writes t[0]");
    assert_gives(run(*state, MAP("i in 0:n", T DO("t[0] = i") DO("x[i] = t[0]"))), 0, 1, 2, 3);
    assert_gives(run(*state, LOOP("s in 0:2", MAP("i in 0:2", DO("x[i + s] = i")))), 0, 0, 1, 40);
}

static void updates_meet_only_with_one_operator(void **state)
{
    assert_gives(run(*state, MAP("i in 1:n", DO("x[0] += x[i]"))), 100, 20, 30, 40);
    assert_faults(run(*state, "<map over='i in 1:n' disjoint='true'>" DO("x[0] += x[i]") "</map>"),
                  "iteration i=1 updates x[0]");
    assert_faults(run(*state, MAP("i in 0:n", DO("x[0] += x[i]"))), "iteration i=0 reads x[0]");
    assert_faults(run(*state, MAP("i in 0:2", DO("if i == 0: x[0] *= 2") DO("x[0] += 1"))),
                  "iteration i=0 updates x[0]");
    assert_gives(run(*state, MAP("i in 0:2", DO("x[i] *= 2") DO("x[i] += 1"))), 21, 41, 30, 40);

#define SUMS "<transient name='s' type='f32' shape='n'/>" MAP("i in 0:n", DO("s[i] = 0.0f"))
    Trace ordered = run(*state, SUMS MAP("i in 0:n", LOOP("j in 0:n", DO("s[i] += 0.1f")))).trace;
    assert_int_equal(ordered.coarsest, TYPE_F32);
    assert_int_equal(ordered.coarsest_unordered, TYPE_VOID);
    Trace unordered = run(*state, SUMS MAP("i in 0:n, j in 0:n", DO("s[i] += 0.1f"))).trace;
    assert_int_equal(unordered.coarsest_unordered, TYPE_F32);
}

static void undefined_arithmetic_and_endless_loops(void **state)
{
    assert_faults(run(*state, DO("x[0] = x[0] // (x[1] - 20)")), "'//' of 10 and 0 is undefined");
    assert_faults(run(*state, DO("x[0] = i64(i32(x[0]) * 2000000000i32)")), "undefined in i32");
    assert_faults(run(*state, DO("x[0] = i64(f64(x[0]) * 1e30)")), "does not fit in i64");
    assert_faults(run(*state, DO("x[n % (n - 4)] = 0")), "divides 4 by zero");
    assert_int_equal(run(*state, "<loop while='x[0] > 0'/>").outcome, OUTCOME_OVER_BUDGET);
    assert_int_equal(
        run(*state, "<transient name='t' type='f64' shape='n * 1000000000000'/>").outcome,
        OUTCOME_OVER_BUDGET);
}

static Result run_counting(Fixture *fixture, const char *count, const char *window)
{
    static const char callee[] =
        "<graph name='number'><size name='m'/>"
        "<array name='y' type='i64' shape='m'/>" LOOP("i in 0:2", DO("y[i] = i")) "</graph>";
    return run_after(fixture, callee,
                     arena_format(fixture->arena,
                                  "<nested graph='number'><pass to='m'>%s</pass>"
                                  "<pass to='y' axes='a'>%s</pass></nested>",
                                  count, window));
}

static void windows_are_checked_on_both_sides(void **state)
{
    assert_gives(run_counting(*state, "2", "x[3 - 2 * a]"), 10, 1, 30, 0);
    assert_faults(run_counting(*state, "1", "x[a]"), "writes y[1], outside its shape [1]");
    assert_faults(run_counting(*state, "2", "x[a + 3]"), "writes x[4] through 'y'");
    assert_faults(run_counting(*state, "n - 5", "x[a]"), "the size 'm' is -1");
    /* The first store changes x[0], which the window has already read. */
    assert_gives(run_counting(*state, "2", "x[x[0] - 10 + a]"), 0, 1, 30, 40);
}

static void functions_are_called_and_callbacks_recorded(void **state)
{
    Fixture *fixture = *state;
    Result result =
        run(fixture,
            "<function name='ldexpf' parameters='f32 i32' result='f32' pure='true'/>"
            "<function name='note' parameters='i64 i64*'/>" LOOP(
                "i in 1:3", DO("x[i] = i64(ldexpf(1.5f, i32(i)))") DO("note(x[i], &amp;x[0])")));
    assert_gives(result, 10, 3, 6, 40);
    assert_int_equal(result.calls.count, 2);
    assert_string_equal(call_text(fixture->arena, result.calls.items[1]), "note(6, &)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(ranges_run_in_their_direction),
        FIXTURE_TEST(jumps_and_machines),
        FIXTURE_TEST(only_what_is_chosen_is_evaluated),
        FIXTURE_TEST(bad_accesses_are_located),
        FIXTURE_TEST(transients_start_unwritten_each_time),
        FIXTURE_TEST(conflicts_name_both_iterations),
        FIXTURE_TEST(updates_meet_only_with_one_operator),
        FIXTURE_TEST(undefined_arithmetic_and_endless_loops),
        FIXTURE_TEST(windows_are_checked_on_both_sides),
        FIXTURE_TEST(functions_are_called_and_callbacks_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
