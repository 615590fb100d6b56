/* Scripts run on graphs, for tests. */
#include "tests/support/fixture.h"

#include "tests/support/same_results.h"
#include "transforms/script.h"

static bool run(Fixture *fixture, Graph *graph, const char *text)
{
    fixture->diagnostics = (Diagnostics){.arena = fixture->arena};
    Optimizer optimizer = {
        .graph = graph, .target = target_generic(), .diagnostics = &fixture->diagnostics};
    Script script = {0};
    return script_parse(fixture->arena, "test.script", text, &script, &fixture->diagnostics) &&
           script_run(&optimizer, script);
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
}
