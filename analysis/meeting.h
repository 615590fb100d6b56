/* Whether two accesses of one array can touch the same element, asked of isl. */
#ifndef ANALYSIS_MEETING_H
#define ANALYSIS_MEETING_H

#include "analysis/model.h"

/* Proved if they never meet in the iterations that the question selects. */
Answer meeting_decide(Model *model, const Conflicts *question, const Access *first,
                      const Access *second);

/* Words for the smallest of the meetings of two accesses in a nest; NULL if none is certain. */
const char *meeting_witness(Model *model, const Access *first, const Access *second,
                            isl_set *meetings);

/* The nodes inside the stretch that lie around the declaration of `array`, innermost first. Only
   accesses that agree on their symbols see the same copy of it. */
NodeList meeting_owners(Arena *arena, const Stretch *stretch, const Variable *array);

#endif
