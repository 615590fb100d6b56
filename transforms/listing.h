/* Where each step applies to a graph, and why not where it nearly does: `weir match`. */
#ifndef TRANSFORMS_LISTING_H
#define TRANSFORMS_LISTING_H

#include "transforms/script.h"

typedef struct {
    const Transform *transform;
    const char *targets[TARGET_LIMIT]; /* NULL where the line names none */
    const char *line;                  /* of a script */
    const char *reason;                /* NULL if the line applies */
    bool is_near; /* refused by the analysis, and not for the shape of the target */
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

/* Every step at one place, with every refusal. */
typedef struct {
    const char *name; /* NULL for the whole graph */
    bool is_transient;
    bool is_partial; /* steps that were too costly to decide are left out */
    MatchList matches;
} PlaceListing;

typedef VECTOR(PlaceListing) PlaceListingList;

/* Lists places until `budget` is spent: the label `first` (may be NULL), the loops and maps
   from the outside in, the graph, and then the rest. A unit of the budget is a count that stands
   for about a microsecond. `samples` starts empty, and spares work if later calls get it too. */
PlaceListingList listing_by_place(Arena *arena, Table *samples, Optimizer *optimizer,
                                  const char *first, int64_t *budget);

/* As a script in which refusals are comments, and as a JSON object (listing_write.c). */
void listing_write_script(MatchList matches, Text *out);
void listing_write_json(MatchList matches, Text *out);

#endif
