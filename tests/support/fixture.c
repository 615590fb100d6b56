/* Graphs from text, for tests. */
#include "tests/support/fixture.h"

#include "frontend/kernel.h"
#include "graph/print.h"
#include "graph/validate.h"
#include "serialize/xml.h"

int fixture_set_up(void **state)
{
    Arena *arena = arena_create(NULL);
    Fixture *fixture = arena_new(arena, Fixture);
    *fixture = (Fixture){arena, {.arena = arena}};
    *state = fixture;
    return 0;
}

int fixture_tear_down(void **state)
{
    arena_destroy(((Fixture *)*state)->arena);
    return 0;
}

static Graph *expect_valid(Fixture *fixture, Graph *graph)
{
    if (!graph || !graph_validate(graph, &fixture->diagnostics))
        fail_msg("%s", diagnostics_render(&fixture->diagnostics));
    return graph;
}

Graph *fixture_kernel(Fixture *fixture, const char *text)
{
    diagnostics_add_source(&fixture->diagnostics, "test.weir", text);
    return expect_valid(
        fixture, kernel_read(fixture->arena, "test.weir", text, NULL, &fixture->diagnostics));
}

Graph *fixture_body(Fixture *fixture, const char *parameters, const char *body)
{
    return fixture_kernel(fixture,
                          arena_format(fixture->arena, "kernel k(%s) {\n%s\n}", parameters, body));
}

Graph *fixture_xml(Fixture *fixture, const char *text)
{
    Text contents = {.arena = fixture->arena};
    text_append(&contents, text);
    return expect_valid(
        fixture, xml_read(fixture->arena, "test.xml", &contents, NULL, &fixture->diagnostics));
}

const char *fixture_saved(Fixture *fixture, const Graph *graph)
{
    Text saved = {.arena = fixture->arena};
    xml_write(graph, &saved);
    return text_string(&saved);
}

Node *fixture_node(const Graph *graph, const char *label)
{
    Node *node = graph_find(graph, label);
    if (!node)
        fail_msg("no node is labelled '%s'", label);
    return node;
}

Variable *fixture_variable(const Graph *graph, const char *name)
{
    VariableList known = {0};
    for_each (parameter, graph->parameters)
        vector_push(graph->arena, &known, *parameter);
    for_each (transient, graph->body->transients)
        vector_push(graph->arena, &known, *transient);
    for_each_node (node, graph->body) {
        for_each (range, node->ranges)
            vector_push(graph->arena, &known, range->iterator);
        if (node->body)
            for_each (transient, node->body->transients)
                vector_push(graph->arena, &known, *transient);
    }
    for_each (variable, known)
        if (strcmp((*variable)->name, name) == 0)
            return *variable;
    fail_msg("no variable is named '%s'", name);
    return NULL;
}

void assert_node(const Graph *graph, const char *label, NodeKind kind, const char *ranges)
{
    const Node *node = fixture_node(graph, label);
    assert_string_equal(ranges_text(graph->arena, NULL, node->ranges), ranges);
    assert_int_equal(node->kind, kind);
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("expected '%s' in:\n%s", part, text ? text : "(nothing)");
}
