/* What most unit tests need: an arena, graphs from text, and scripts run on them.

       static void fuses(void **state)
       {
           Graph *graph = fixture_kernel(*state, "kernel k(n: size, x: f64[n]) { ... }");
           fixture_apply(*state, graph, "fuse all");
           assert_int_equal(graph_census(graph->arena, graph).maps, 1);
       }
       const struct CMUnitTest tests[] = {FIXTURE_TEST(fuses)};                               */
#ifndef TESTS_SUPPORT_FIXTURE_H
#define TESTS_SUPPORT_FIXTURE_H

#include "graph/graph.h"

#include <cmocka.h>

typedef struct {
    Arena *arena;
    Diagnostics diagnostics;
} Fixture;

int fixture_set_up(void **state);
int fixture_tear_down(void **state);
#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_set_up, fixture_tear_down)

/* Fail the test unless the text is a valid graph. Races and bounds are not checked. */
Graph *fixture_kernel(Fixture *fixture, const char *text);
Graph *fixture_xml(Fixture *fixture, const char *text);

/* The same for the kernel `k` with those parameters, whose body starts on line 2. */
Graph *fixture_body(Fixture *fixture, const char *parameters, const char *body);

const char *fixture_saved(Fixture *fixture, const Graph *graph);

/* Fail the test if there is none. A variable is a parameter, a transient or an iterator. */
Node *fixture_node(const Graph *graph, const char *label);
Variable *fixture_variable(const Graph *graph, const char *name);

/* Runs a script, and fails unless it applies and the graph still computes the same. */
void fixture_apply(Fixture *fixture, Graph *graph, const char *script);

/* Fails unless the script is refused with a message that holds `reason`, and changes nothing. */
void fixture_refuse(Fixture *fixture, Graph *graph, const char *script, const char *reason);

/* `ranges` as in "i in 0:n, j in 0:i". */
void assert_node(const Graph *graph, const char *label, NodeKind kind, const char *ranges);

void assert_contains(const char *text, const char *part);

#endif
