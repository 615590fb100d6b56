/* A kernel that is given one part at a time, and not as a file. The parts mean what they do in the
   kernel language. In messages, each call here is one line of a file "<builder NAME>". */
#ifndef FRONTEND_DRAFT_H
#define FRONTEND_DRAFT_H

#include "graph/graph.h"

typedef struct Draft Draft;

typedef enum {
    /* `name` is what these declare. */
    DRAFT_PARAMETER,
    DRAFT_TRANSIENT,
    DRAFT_CONSTANT,
    DRAFT_FUNCTION,
    /* `name` is a label or NULL. All but the first open a block. */
    DRAFT_STATEMENT,
    DRAFT_MAP,
    DRAFT_LOOP,
    DRAFT_WHILE,
    DRAFT_IF,
} DraftPart;

/* After a failure, a draft must not be used again. */
Draft *draft_create(Arena *arena, const char *name, Diagnostics *diagnostics);
bool draft_add(Draft *draft, DraftPart part, const char *name, const char *text);
bool draft_else(Draft *draft);
bool draft_end(Draft *draft);

/* Nests a copy of a valid graph. Calls with the same `callee` and `revision` share one copy. */
bool draft_call(Draft *draft, const char *label, const Graph *callee, int revision,
                const char *arguments);

/* A new graph of the parts so far. The caller validates it. */
Graph *draft_finish(Draft *draft);

#endif
