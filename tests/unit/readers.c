/* Inputs that once broke a reader, replayed through what libFuzzer calls (docs/testing.md). */
#include "base/file.h"
#include "tests/readers/targets.h"
#include "tests/support/fixture.h"

#include <glob.h>

#define FOLDER "tests/readers/cases/"

typedef struct {
    const char *file;
    const char *refusal; /* a part of the message, or NULL if the input is to be accepted */
} Case;

static const Case cases[] = {
    {"attribute_in_utf7.xml", NULL},
    {"constant_has_no_terms.weir", NULL},
    {"solve_around_inferred_sum.weir", NULL},
    {"shape_through_a_real.xml", NULL},
    {"callee_with_linkage.xml", "'f' has a linkage, so it can only be the entry graph"},
};

static void try_case(Fixture *fixture, const Case *kept)
{
    Arena *arena = arena_create(fixture->arena);
    Text input = {.arena = arena};
    assert_true(file_read(arena_format(arena, FOLDER "%s", kept->file), SOURCE_SIZE_LIMIT, &input,
                          &fixture->diagnostics));
    Outcome outcome = reader_try(arena, path_extension(kept->file) + 1, input.bytes, input.length);
    if (outcome.fault || outcome.is_accepted != !kept->refusal ||
        (kept->refusal && !strstr(outcome.messages, kept->refusal)))
        fail_msg("%s: %s\n%s", kept->file, outcome.fault ? outcome.fault : "the outcome is wrong",
                 outcome.messages);
    arena_destroy(arena);
}

static void test_each_case_has_its_outcome(void **state)
{
    for (int k = 0; k < COUNT_OF(cases); k++)
        try_case(*state, &cases[k]);
}

static void test_every_file_is_a_case(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(FOLDER "*", 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    assert_int_equal(count, COUNT_OF(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_each_case_has_its_outcome),
        FIXTURE_TEST(test_every_file_is_a_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
