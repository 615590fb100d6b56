/* Kernels that differ only in their bodies. */
#include "tests/support/bodies.h"

#include "graph/print.h"

Graph *body_kernel(Fixture *fixture, const char *body)
{
    return fixture_body(fixture,
                        "n: size, m: size, A: f64[n, n], B: f64[n, n], x: f64[n], "
                        "y: f64[n], z: f64[m], p: i32[n]",
                        body);
}

void assert_does(const Graph *graph, const char *label, const char *expected)
{
    const Assignment *first = fixture_node(graph, label)->assignments.items;
    assert_string_equal(assignment_text(graph->arena, NULL, first), expected);
}
