/* Tables of short programs with one set of parameters, each with a script and what comes of it. */
#include "tests/support/corner_cases.h"

#include "tests/support/step_cases.h"

#include <stdlib.h>

static const char kernel_form[] =
    "extern note(i64); extern poke(f64[]); extern pure peek(f64[]) -> f64\n"
    "kernel copy(len: size, from: f64[len], to: f64[len]) { to[q] = from[q] }\n"
    "kernel shift(len: size, from: f64[len + 1], to: f64[len + 1]) { to[q + 1] = from[q] + 1 }\n"
    "kernel ignore(unused: f64[1]) { }\n"
    "kernel k(n: size, m: size, x: f64[n + m + 3], y: f64[n + m + 3], A: f64[n + 3, n + m + 3],\n"
    "         B: f64[n + 3, n + m + 3], p: i32[n + m + 3], flags: bool[n + 3],\n"
    "         U: f64[2, n + 3, n + 3]) {\n%s\n}\n";

static const char saved_form[] =
    "<weir version='1'><graph name='ignore'><array name='unused' type='f64' shape='1'/></graph>"
    "<graph name='k'><size name='n'/><size name='m'/><size name='small' type='i8'/>"
    "<array name='x' type='f64' shape='n + m + 3'/><array name='y' type='f64' shape='n + m + 3'/>"
    "<array name='A' type='f64' shape='n + 3, n + m + 3'/>"
    "<array name='p' type='i32' shape='n + m + 3'/>"
    "<array name='open' type='f64' shape='n + m + 3' open='true'/>"
    "<array name='Open' type='f64' shape='n + 3, n + 3' open='true'/>"
    "<function name='poke' parameters='f64*'/>"
    "<function name='peek' parameters='f64*' result='f64' pure='true'/>"
    "<function name='count' parameters='i64*' result='f64' pure='true'/>%s</graph></weir>";

static const char *with_copies(Arena *arena, const char *source)
{
    Text text = {.arena = arena};
    for (const char *open; (open = strchr(source, '`')); source = strchr(open + 1, '`') + 1) {
        text_append_bytes(&text, source, (size_t)(open - source));
        char *start;
        long count = strtol(open + 1, &start, 10);
        for (long k = 0; k < count; k++)
            for (const char *next = start + 1; *next != '`'; next++)
                if (*next == '@')
                    text_format(&text, "%ld", k);
                else
                    text_append_bytes(&text, next, 1);
    }
    text_append(&text, source);
    return text_string(&text);
}

static Graph *corner_graph(Fixture *fixture, const char *source)
{
    source = with_copies(fixture->arena, source);
    return source[0] == '<'
               ? fixture_xml(fixture, arena_format(fixture->arena, saved_form, source))
               : fixture_kernel(fixture, arena_format(fixture->arena, kernel_form, source));
}

typedef struct {
    Fixture fixture;
    const CornerCase *corner;
} Trial;

static void refuse_case(void **state)
{
    Trial *trial = *state;
    Fixture *fixture = &trial->fixture;
    const char *script = trial->corner->script, *last = strrchr(script, '\n');
    Graph *graph = corner_graph(fixture, trial->corner->source);
    if (last)
        fixture_apply(fixture, graph,
                      arena_substring(fixture->arena, script, (size_t)(last - script)));
    fixture_refuse(fixture, graph, last ? last + 1 : script, trial->corner->outcome);
}

static void apply_case(void **state)
{
    Trial *trial = *state;
    Fixture *fixture = &trial->fixture;
    Graph *graph = corner_graph(fixture, trial->corner->source);
    fixture_apply(fixture, graph, trial->corner->script);
    const char *outcome = trial->corner->outcome;
    bool is_wanted = outcome[0] != '!';
    step_case_check(fixture->arena, step_case_saved(fixture, graph), outcome + !is_wanted,
                    is_wanted);
}

static int run_cases(const char *group, const CornerCase *cases, int count, CMUnitTestFunction run)
{
    Arena *arena = arena_create(NULL);
    Trial *trials = arena_array(arena, Trial, count);
    struct CMUnitTest *tests = arena_array(arena, struct CMUnitTest, count);
    for (int c = 0; c < count; c++) {
        trials[c] = (Trial){{arena, {.arena = arena}}, &cases[c]};
        const char *name = arena_format(arena, "%s: %s", cases[c].script, cases[c].outcome);
        tests[c] = (struct CMUnitTest){.name = name, .test_func = run, .initial_state = &trials[c]};
    }
    int failures = _cmocka_run_group_tests(group, tests, count, NULL, NULL);
    arena_destroy(arena);
    return failures;
}

int corner_cases_refuse(const char *group, const CornerCase *cases, int count)
{
    return run_cases(group, cases, count, refuse_case);
}

int corner_cases_apply(const char *group, const CornerCase *cases, int count)
{
    return run_cases(group, cases, count, apply_case);
}
