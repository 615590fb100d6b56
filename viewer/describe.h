/* The words that the outline and the pictures share. Everything is allocated in `names->arena`. */
#ifndef VIEWER_DESCRIBE_H
#define VIEWER_DESCRIBE_H

#include "graph/print.h"

/* Declares the graph's parameters, functions and constants; or a region's transients. */
void describe_declare_graph(Names *names, const Graph *graph);
void describe_declare_region(Names *names, const Region *region);

/* "blur(n: size, image: f32[n])" */
const char *describe_signature(const Names *names, const Graph *graph);

/* "soft: f32[n, m]", with any strides, storage and alignment. */
const char *describe_variable(const Names *names, const Variable *variable);

/* What a node does, without its label and what is inside it: "while x > 0.0", "call blur",
   "map i in 0:n  [parallel, vector]". Declares its iterators and bindings. */
const char *describe_head(Names *names, const Node *node);

/* "graph <title>  [reassociate]" */
const char *describe_graph(Arena *arena, const Graph *graph, const char *title);

/* One text for each assignment; and one for each argument of a nested graph: "rows = n". */
StringList describe_assignments(Names *names, AssignmentList assignments);
StringList describe_arguments(Names *names, const Node *nested);

/* "if i < n: i = i + 1; j = 0", or "" for a bare transition. */
const char *describe_transition(Names *names, const Transition *transition);

/* Whether a region is one state with no label and some work, which can be shown without the state.
 */
bool describe_as_one_state(const Region *region);

const char *describe_join(Arena *arena, StringList texts, const char *separator);

#endif
