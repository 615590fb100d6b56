/* Where each step applies to a graph, and why not where it nearly does: `weir match`. */
#ifndef TRANSFORMS_LISTING_H
#define TRANSFORMS_LISTING_H

#include "transforms/script.h"

typedef struct {
    const Transform *transform;
    const char *targets[TARGET_LIMIT];
    const char *line;   /* of a script */
    const char *reason; /* NULL if the line applies */
} Match;

typedef VECTOR(Match) MatchList;

typedef struct {
    const Transform *transform; /* NULL for every step */
    const char *target;         /* a label, a transient or a glob; NULL for anywhere */
} MatchFilter;

/* In the order of the table, and for each step what applies before what does not. With no filter
   a refusal is kept only if the analysis objected; the others are about the shape of the target.
   Fails if nothing has the target's name. The graph stays as it is. */
bool listing_find(Arena *arena, Optimizer *optimizer, MatchFilter filter, MatchList *matches);

/* As a script in which refusals are comments, and as a JSON object. */
void listing_write_script(MatchList matches, Text *out);
void listing_write_json(MatchList matches, Text *out);

#endif
