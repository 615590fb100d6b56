/* Showing a graph to a person (docs/viewing.md). */
#ifndef VIEWER_VIEW_H
#define VIEWER_VIEW_H

#include "analysis/profile.h"

/* What stands for a size that has no value, so that volumes can be compared. */
#define VIEW_ASSUMED_SIZE 1000

typedef struct {
    const char *name;
    int64_t value;
} ViewSize;

/* Zeroed, they leave every choice to the viewer. */
typedef struct {
    int depth;              /* how many levels of statements are drawn, below the focus if any */
    const char *focus;      /* the label to draw in full, with the rest collapsed */
    VECTOR(ViewSize) sizes; /* at which data volumes are counted; the last of a name holds */
    const Profile *profile;
} ViewOptions;

/* An indented outline with the labels that scripts use. */
void view_outline(const Graph *graph, Text *out);

/* Fails if the focus names nothing, or if the profile does not fit the graph. */
bool view_dot(const Graph *graph, const ViewOptions *options, Text *out, Diagnostics *diagnostics);

/* Runs GraphViz's `dot`; `format` is "svg" or "png". */
bool view_picture(const Graph *graph, const ViewOptions *options, const char *format, Text *out,
                  Diagnostics *diagnostics);

#endif
