/* Writing the DOT language. Nodes and clusters are numbered from 1; 0 means none. */
#ifndef VIEWER_CANVAS_H
#define VIEWER_CANVAS_H

#include "base/text.h"

typedef struct {
    Arena *arena;
    Text *out;
    int depth;
    int node_count, cluster_count;
} Canvas;

/* An edge that has a cluster at an end stops at that cluster's border. */
typedef struct {
    int node, cluster;
} Port;

/* A `style` is a list of DOT attributes. A `label` is any text, and may have several lines; long
   lines are wrapped, and long labels cut short. */
void canvas_begin(Canvas *canvas, const char *name, const char *label);
int canvas_begin_cluster(Canvas *canvas, const char *label, const char *style);

/* Ends the innermost cluster, or else the picture. */
void canvas_end(Canvas *canvas);

int canvas_node(Canvas *canvas, const char *label, const char *style);
void canvas_edge(Canvas *canvas, Port from, Port to, const char *label, const char *style);

#endif
