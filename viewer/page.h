/* One HTML file that shows a graph, and how steps made it (docs/viewing.md). */
#ifndef VIEWER_PAGE_H
#define VIEWER_PAGE_H

#include "viewer/view.h"

/* A step that was tried at one place. */
typedef struct {
    const char *step, *summary;
    const char *line;   /* of a script */
    const char *reason; /* NULL if the line applies */
    bool is_near;       /* the place has the right shape, but the analysis objects */
} PageMatch;

typedef struct {
    const char *name; /* a label or a transient; NULL for the whole graph */
    bool is_transient;
    bool is_partial; /* some steps were not tried */
    VECTOR(PageMatch) matches;
} PagePlace;

/* The graph at one moment. */
typedef struct {
    const Graph *graph;
    StringList steps;         /* that made it from the frame before */
    const char *code;         /* its C, or NULL */
    const char *no_code;      /* why not */
    VECTOR(PagePlace) places; /* one that is missing was not tried */
} PageFrame;

typedef VECTOR(PageFrame) PageFrameList;

/* There is at least one frame; the options' focus and profile are about the last. Source lines come
   from the files that `diagnostics` knows. Runs GraphViz's `dot` once. */
bool view_page(PageFrameList frames, const ViewOptions *options, Text *out,
               Diagnostics *diagnostics);

#endif
