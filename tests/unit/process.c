/* Child processes, and facts about the machine. */
#include "base/process.h"

#include "base/target.h"
#include "tests/support/fixture.h"

#define WORDS(...) \
    ((StringList){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})), 0})

static void passes_more_than_a_pipe_holds(void **state)
{
    Fixture *fixture = *state;
    Text input = {.arena = fixture->arena}, output = input;
    for (int k = 0; k < 200000; k++)
        text_append_bytes(&input, &k, sizeof k);
    assert_true(process_run(WORDS("cat"), &input, &output, "copy", &fixture->diagnostics));
    assert_int_equal(output.length, input.length);
    assert_memory_equal(output.bytes, input.bytes, input.length);
    assert_true(process_run(WORDS("true"), &input, &output, "ignore it", &fixture->diagnostics));
}

static void arguments_stay_text(void **state)
{
    Fixture *fixture = *state;
    Text output = {.arena = fixture->arena};
    assert_true(
        process_run(WORDS("echo", "$HOME; *", "'a b'"), NULL, &output, "", &fixture->diagnostics));
    assert_string_equal(text_string(&output), "$HOME; * 'a b'\n");
}

static void assert_fails(Fixture *fixture, StringList words, const char *message)
{
    Diagnostics diagnostics = {.arena = fixture->arena};
    Text output = {.arena = fixture->arena};
    assert_false(process_run(words, NULL, &output, "draw", &diagnostics));
    assert_int_equal(diagnostics.list.items[0].severity, SEVERITY_MACHINE);
    assert_contains(diagnostics.list.items[0].message, message);
}

static void failures_are_explained(void **state)
{
    assert_fails(*state, WORDS("weir-no-such-program"),
                 "cannot run 'weir-no-such-program', needed to draw");
    assert_fails(*state, WORDS("sh", "-c", "echo one >&2; echo two >&2; exit 3"),
                 "'sh', needed to draw, failed with status 3\n  one\n  two");
    assert_fails(*state, WORDS("sh", "-c", "kill -9 $$"), "was stopped by signal 9");
}

static void the_target_is_plausible(void **state)
{
    (void)state;
    Target target = target_detect();
    assert_in_range(target.cache_bytes[0], 4096, target.cache_bytes[1]);
    assert_in_range(target.vector_bytes, 16, 64);
    assert_true(target.threads >= 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(passes_more_than_a_pipe_holds),
        FIXTURE_TEST(arguments_stay_text),
        FIXTURE_TEST(failures_are_explained),
        FIXTURE_TEST(the_target_is_plausible),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
