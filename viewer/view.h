/* Showing a graph to a person. */
#ifndef VIEWER_VIEW_H
#define VIEWER_VIEW_H

#include "graph/graph.h"

/* An indented outline with the labels that scripts use. */
void view_outline(const Graph *graph, Text *out);

void view_dot(const Graph *graph, Text *out);

/* Runs GraphViz's `dot`; `format` is "svg" or "png". */
bool view_picture(const Graph *graph, const char *format, Text *out, Diagnostics *diagnostics);

#endif
