/* Conditions that a step decides: where they may be tested, and what goes once they are known. */
#ifndef TRANSFORMS_CONTROL_DECIDED_H
#define TRANSFORMS_CONTROL_DECIDED_H

#include "transforms/transform.h"

/* Whether the index has a value wherever its symbols do: it reads no data, and divides only by
   what is plainly not zero. */
bool index_never_faults(const Index *index);

/* Folds the conditions in a region that have become literals, and removes the guards, selects and
   branches that they settle. */
void decided_prune(Step *step, Region *region);

#endif
