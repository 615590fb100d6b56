/* What goes once a step has decided some conditions. */
#ifndef TRANSFORMS_CONTROL_DECIDED_H
#define TRANSFORMS_CONTROL_DECIDED_H

#include "transforms/transform.h"

/* Folds the conditions in a region that have become literals, and removes the guards, selects and
   branches that they settle. */
void decided_prune(Step *step, Region *region);

#endif
