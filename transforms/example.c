/* Running the example that each transformation carries. */
#include "transforms/example.h"

#include "frontend/kernel.h"
#include "graph/validate.h"
#include "serialize/xml.h"

static Graph *read_kernel(Arena *arena, const char *text, Diagnostics *diagnostics)
{
    if (text[0] == '<') {
        Text contents = {.arena = arena};
        text_append(&contents, text);
        return xml_read(arena, "example.xml", &contents, NULL, diagnostics);
    }
    Graph *graph = kernel_read(arena, "example.weir", text, NULL, diagnostics);
    return graph && graph_validate(graph, diagnostics) ? graph : NULL;
}

static void split_lines(Arena *arena, const char *text, int first_own_line, Example *example)
{
    for (int line = 1; *text; line++) {
        size_t length = strcspn(text, "\n");
        vector_push(arena, line < first_own_line ? &example->preparation : &example->lines,
                    arena_substring(arena, text, length));
        text += length + (text[length] != '\0');
    }
}

static bool run(Arena *arena, const Transform *transform, Example *example,
                Diagnostics *diagnostics)
{
    if (!transform->example_kernel || !transform->example_script)
        return report_error(diagnostics, NOWHERE, "there is none");
    Script script = {0};
    Graph *graph = read_kernel(arena, transform->example_kernel, diagnostics);
    if (!graph ||
        !script_parse(arena, "example.script", transform->example_script, &script, diagnostics))
        return false;
    int own = script.count;
    while (own > 0 && script.items[own - 1].transform == transform)
        own--;
    if (own == script.count)
        return report_error(diagnostics, NOWHERE, "it does not end with that step");
    *example = (Example){.original = graph_clone(arena, graph),
                         .after = graph,
                         .command = &script.items[script.count - 1]};
    split_lines(arena, transform->example_script, script.items[own].location.line, example);

    Optimizer optimizer = {.graph = graph, .target = target_generic(), .diagnostics = diagnostics};
    if (!script_run(&optimizer, (Script){.items = script.items, .count = own}))
        return false;
    example->before = graph_clone(arena, graph);
    return script_run(&optimizer,
                      (Script){.items = script.items + own, .count = script.count - own});
}

bool example_run(Arena *arena, const Transform *transform, Example *example,
                 Diagnostics *diagnostics)
{
    Diagnostics faults = {.arena = arena};
    return run(arena, transform, example, &faults) ||
           report(diagnostics, SEVERITY_INTERNAL, NOWHERE, "the example of '%s' fails\n%s",
                  transform->name, diagnostics_render(&faults));
}
