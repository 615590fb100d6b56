/* What the passes over stencils share. */
#ifndef TRANSFORMS_AUTO_GRIDS_H
#define TRANSFORMS_AUTO_GRIDS_H

#include "transforms/auto/planner.h"

/* Orders a map's ranges like the axes of its first result, so that the last gets the lanes. */
void grids_follow_memory(Planner *planner, const char *label);

#endif
