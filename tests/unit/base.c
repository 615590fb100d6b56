/* Text for the terminal, and Linux's accounts of memory. */
#include "base/headroom.h"
#include "tests/support/fixture.h"
#include "tests/support/scratch_folder.h"

#include <sys/stat.h>

static void only_what_could_steer_a_terminal_is_replaced(void **state)
{
    Fixture *fixture = *state;
    static const char *const cases[][2] = {
        {"caf\xc3\xa9\t\xe2\x88\x82 \xf0\x9f\x8c\x8a",
         "caf\xc3\xa9\t\xe2\x88\x82 \xf0\x9f\x8c\x8a"},
        {"\x1b[2J\r\n\x7f", "?[2J???"},
        {"\xc2\x9b", "?"},         /* the other way to start an escape sequence */
        {"\xe2\x80\xa8", "?"},     /* a line separator */
        {"\xc0\x9b", "??"},        /* an escape in too many bytes */
        {"\xed\xa0\x80", "???"},   /* half of a surrogate pair */
        {"\xe9t\xe2\x88", "?t??"}, /* Latin-1, and a character cut short */
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        assert_string_equal(printable(fixture->arena, cases[k][0]), cases[k][1]);
}

static void plant(Fixture *fixture, const char *name, const char *text)
{
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
        mkdir(scratch_path(fixture->arena, arena_substring(fixture->arena, name, slash - name)),
              S_IRWXU);
    scratch_write(fixture->arena, name, text);
}

static void assert_headroom(Fixture *fixture, int bytes, const char *limit)
{
    Headroom headroom = headroom_measure(fixture->arena, scratch_path(fixture->arena, ""));
    assert_true(headroom.bytes == bytes);
    assert_string_equal(headroom.limit, limit);
}

static void the_tightest_account_sets_the_headroom(void **state)
{
    Fixture *fixture = *state;
    plant(fixture, "proc/meminfo", "MemTotal:   900 kB\nMemAvailable:   100 kB\n");
    plant(fixture, "proc/self/cgroup", "4:memory:/hidden/job\n0::/slice/job\n");
    plant(fixture, "sys/fs/cgroup/slice/job/memory.max", "max\n");
    assert_headroom(fixture, 102400, "this machine");

    plant(fixture, "sys/fs/cgroup/slice/memory.max", "9000\n");
    plant(fixture, "sys/fs/cgroup/slice/memory.stat", "anon 1000\nfile 7000\n");
    assert_headroom(fixture, 8000, "the control group");

    plant(fixture, "sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
    plant(fixture, "sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 2000\n");
    assert_headroom(fixture, 3000, "the control group");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(only_what_could_steer_a_terminal_is_replaced),
        FIXTURE_TEST(the_tightest_account_sets_the_headroom),
    };
    return cmocka_run_group_tests(tests, scratch_set_up, scratch_tear_down);
}
