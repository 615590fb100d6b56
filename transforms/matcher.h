/* Finding the places that fit a transformation's pattern, and trying it there. */
#ifndef TRANSFORMS_MATCHER_H
#define TRANSFORMS_MATCHER_H

#include "transforms/growth.h"
#include "transforms/script.h"

/* A node or a transient, under the name that a script calls it by. */
typedef struct {
    const char *name;
    Node *node;
    Variable *transient;
} Place;

typedef VECTOR(Place) PlaceList;

/* Every labelled node and transient of those kinds, in the order of the outline. A transient whose
   name is not unique is `<label of the node that declares it>/<name>`. */
PlaceList matcher_places(Arena *arena, const Graph *graph, unsigned kinds);

/* What may fill a pattern's second slot when `first` fills its first, likeliest first. */
PlaceList matcher_partners(Arena *arena, const Slot *slot, const Node *first);

/* What the steps of one run share. */
typedef struct {
    Optimizer *optimizer;
    Arena *arena;
    Analysis *analysis;
    Uses *uses;
    Growth growth;
    const char *excess; /* a limit that the graph has passed; no step applies after that */
} Matcher;

/* Ends with `arena_destroy(matcher.arena)`. */
Matcher matcher_start(Optimizer *optimizer);

typedef enum {
    ATTEMPT_CHECK, /* only say whether it would apply */
    ATTEMPT_APPLY,
    ATTEMPT_SWEEP, /* apply, unless it is pointless; a refusal need not explain itself */
} Attempt;

/* Tries the command's step with one place for each slot. Returns NULL, or why it was refused. */
const char *matcher_try(Matcher *matcher, const Command *command, const Place *places,
                        Attempt attempt);

/* The line of a script that does just that. */
const char *command_line(Arena *arena, const Command *command, const Place *places);

#endif
