/* Choosing what a picture collapses. A fold is a run of parts that is drawn as one box. */
#ifndef VIEWER_FOLDING_H
#define VIEWER_FOLDING_H

#include "viewer/parts.h"

/* About how many statements make a picture that is readable, and that GraphViz lays out at once. */
#define FOLDING_BUDGET 80

typedef struct {
    const Parts *parts;
    int *ends;         /* for each part, the end of the fold that starts there; else 0 */
    VECTOR(Run) folds; /* those inside the focus */
    int drawn;         /* statements and folds */
} Folding;

/* Collapses all but the way to the focus and its neighbours. The focus is drawn `depth` levels
   deep; or with 0, whole if it fits `budget`, and otherwise as an overview of half that size: level
   by level, with long lists cut into runs. */
Folding folding_plan(Arena *arena, const Parts *parts, Run focus, int depth, int budget);

/* How many statements the run holds, at every depth. */
int folding_weight(const Parts *parts, Run run);

#endif
