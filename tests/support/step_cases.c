/* Tables of small programs, each with what some steps must and must not leave of it. */
#include "tests/support/step_cases.h"

const char *step_case_saved(Fixture *fixture, const Graph *graph)
{
    Text plain = {.arena = fixture->arena};
    for (const char *next = fixture_saved(fixture, graph); *next; next++) {
        if (strncmp(next, " at=\"", 5) == 0 || strncmp(next, " source=\"", 9) == 0)
            next = strchr(strchr(next, '"') + 1, '"');
        else
            text_append_bytes(&plain, *next == '"' ? "'" : next, 1);
    }
    return text_string(&plain);
}

const char *step_case_result(Arena *arena, const char *source, const char *script)
{
    Fixture fixture = {arena, {.arena = arena}};
    const char *document = arena_format(arena, "<weir version='1'>%s</weir>", source);
    Graph *graph =
        source[0] == '<' ? fixture_xml(&fixture, document) : fixture_kernel(&fixture, source);
    fixture_apply(&fixture, graph, script);
    const char *result = step_case_saved(&fixture, graph);
    fixture_apply(&fixture, graph, "simplify");
    const char *simplest = step_case_saved(&fixture, graph);
    fixture_apply(&fixture, graph, "simplify");
    assert_string_equal(simplest, step_case_saved(&fixture, graph));
    return result;
}

void step_case_check(Arena *arena, const char *result, const char *pieces, bool are_wanted)
{
    char *rest = pieces ? arena_string(arena, pieces) : NULL;
    for (const char *piece; (piece = strsep(&rest, "|"));)
        if ((strstr(result, piece) != NULL) != are_wanted)
            fail_msg("%s \"%s\" in\n%s", are_wanted ? "no" : "unwanted", piece, result);
}

typedef struct {
    Arena *arena;
    const StepCase *step_case;
    const char *script;
} Trial;

static void run_trial(void **state)
{
    const Trial *trial = *state;
    const char *result = step_case_result(trial->arena, trial->step_case->source, trial->script);
    step_case_check(trial->arena, result, trial->step_case->present, true);
    step_case_check(trial->arena, result, trial->step_case->absent, false);
}

int step_cases_run(const char *group, const StepCase *cases, int count, const char *script)
{
    Arena *arena = arena_create(NULL);
    Trial *trials = arena_array(arena, Trial, count);
    struct CMUnitTest *tests = arena_array(arena, struct CMUnitTest, count);
    for (int c = 0; c < count; c++) {
        trials[c] = (Trial){arena, &cases[c], script};
        tests[c] = (struct CMUnitTest){
            .name = cases[c].name, .test_func = run_trial, .initial_state = &trials[c]};
    }
    int failures = _cmocka_run_group_tests(group, tests, count, NULL, NULL);
    arena_destroy(arena);
    return failures;
}
