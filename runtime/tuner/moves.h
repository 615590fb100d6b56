/* The variants that lie one change away from another. */
#ifndef RUNTIME_TUNER_MOVES_H
#define RUNTIME_TUNER_MOVES_H

#include "runtime/tuner/variant.h"

typedef struct {
    Variant variant;
    const char *title; /* "tile mix sizes=32,512" */
    const char *kind;  /* the same for this change from any variant, as "doubling that size" is */
    const char *line;  /* that the script must have if the change was accepted; or NULL */
    int rank;          /* the lower, the likelier to pay */
} Move;

typedef VECTOR(Move) MoveList;

/* The moves from a variant that gave `script`. If the steps leave choices open, only those move. */
MoveList moves_from(Arena *arena, const TuneProblem *problem, Variant variant, StringList script);

#endif
