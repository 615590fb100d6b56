/* Scripts run on graphs, for tests. */
#include "tests/support/fixture.h"

#include "tests/support/same_results.h"
#include "transforms/script.h"

#include <stdio.h>
#include <stdlib.h>

/* tests/step_coverage.py reads the file that $STEP_LOG names. */
static void log_outcome(const char *outcome, const char *line)
{
    const char *path = getenv("STEP_LOG");
    if (!path)
        return;
    FILE *log = fopen(path, "a");
    assert_non_null(log);
    fprintf(log, "%s %.*s\n", outcome, (int)strcspn(line, "\n"), line);
    fclose(log);
}

static bool run(Fixture *fixture, Graph *graph, const char *text)
{
    fixture->diagnostics = (Diagnostics){.arena = fixture->arena};
    Optimizer optimizer = {
        .graph = graph, .target = target_generic(), .diagnostics = &fixture->diagnostics};
    Script script = {0};
    bool has_run =
        script_parse(fixture->arena, "test.script", text, &script, &fixture->diagnostics) &&
        script_run(&optimizer, script);
    for_each (line, optimizer.applied)
        log_outcome("applied", *line);
    return has_run;
}

void fixture_apply(Fixture *fixture, Graph *graph, const char *script)
{
    const Graph *original = graph_clone(fixture->arena, graph);
    if (!run(fixture, graph, script))
        fail_msg("%s", diagnostics_render(&fixture->diagnostics));
    assert_same_results(original, graph);
    const char *saved = fixture_saved(fixture, graph);
    assert_string_equal(fixture_saved(fixture, fixture_xml(fixture, saved)), saved);
}

void fixture_refuse(Fixture *fixture, Graph *graph, const char *script, const char *reason)
{
    const char *before = fixture_saved(fixture, graph);
    if (run(fixture, graph, script))
        fail_msg("'%s' was not refused", script);
    assert_contains(diagnostics_render(&fixture->diagnostics), reason);
    assert_string_equal(fixture_saved(fixture, graph), before);
    /* A step that only met a wrong label or parameter has not refused anything. */
    const char *message = fixture->diagnostics.list.items[0].message;
    if (strncmp(message, "cannot ", strlen("cannot ")) == 0 && !strstr(message, "' is a "))
        log_outcome("refused", arena_format(fixture->arena, "%.*s: %s",
                                            (int)strcspn(message + strlen("cannot "), " \n"),
                                            message + strlen("cannot "), reason));
}
