/* A graph as a flat list of its nodes, each with what a picture or the page says about it. */
#ifndef VIEWER_PARTS_H
#define VIEWER_PARTS_H

#include "graph/print.h"
#include "viewer/view.h"

/* A memlet of a part. */
typedef struct {
    const Memlet *memlet;
    bool is_write;
    bool is_counted; /* `parts_volume` has worked out `bytes` */
    Figure bytes;
} Transfer;

typedef VECTOR(Transfer) TransferList;
typedef struct Scope Scope;

typedef struct {
    const Node *node; /* NULL for the graph itself */
    const char *name; /* the label, after "<call>." in a nested graph; NULL if it has none */
    int parent, end;  /* positions: of the part around it, and past the last inside it */
    int depth;        /* how many statements lie around it */
    const char *head; /* "map i in 0:n  [vector]" */
    StringList lines; /* its assignments or arguments */
    StringList declarations;
    Scope *scope;
    const ProfileRow *row; /* or NULL */
    double seconds;        /* of its row, or else of the rows inside it */

    /* Private: worked out on first use. */
    TransferList *transfers;
    Dataflow *flow;
} Part;

/* Each part comes before those inside it, and the graph itself first. A nested graph has parts at
   its first use only, so that their number grows in step with the file. */
typedef struct {
    Arena *arena;
    const Graph *graph;
    const ViewOptions *options;
    VECTOR(Part) list;
    Table by_node, by_name;
    const char *sizes;      /* at which volumes are counted: "n=4, m=1000 (assumed)" */
    const Profile *profile; /* once attached */
} Parts;

/* Siblings that follow each other, with all inside them: the positions from `first` up to `end`. */
typedef struct {
    int first, end;
} Run;

Parts *parts_create(Arena *arena, const Graph *graph, const ViewOptions *options);

/* Attaches the options' profile, if any, and finds their focus, or else the whole graph. */
bool parts_take_options(Parts *parts, Run *focus, Diagnostics *diagnostics);

static inline Part *parts_at(const Parts *parts, int position)
{
    return &parts->list.items[position];
}

int parts_position(const Parts *parts, const Node *node);

/* NULL if there is none. */
const Part *parts_named(const Parts *parts, const char *name);

/* States only hold statements, and the graph is none. */
bool part_is_statement(const Part *part);

/* Whether the part's first child is a state that holds all the rest. */
bool parts_has_one_state(const Parts *parts, int position);

Names *part_names(const Part *part);
TransferList parts_transfers(const Parts *parts, int position);

/* The bytes that one of a part's transfers moves in one call of the whole graph. */
Figure parts_volume(const Parts *parts, int position, Transfer *transfer);

const Dataflow *parts_dataflow(const Parts *parts, int state);

/* Of all executions. False inside a nested graph. */
bool parts_count(const Parts *parts, int position, Counts *counts);

/* The share of the profile's time, from 0 to 1; or -1 if none was measured there. */
double parts_share(const Parts *parts, Run run);

#endif
