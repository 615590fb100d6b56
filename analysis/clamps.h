/* Subscripts that tests keep inside an array, and the min, max or modulo that each amounts to. */
#ifndef ANALYSIS_CLAMPS_H
#define ANALYSIS_CLAMPS_H

#include "analysis/analysis.h"

typedef struct Clamps Clamps;

/* Those at any depth of the region, or NULL if there are none. It leaves the graph as it is. */
Clamps *clamps_find(Analysis *analysis, Arena *scratch, Graph *graph, const Region *region);

/* Puts them in place, and adds what they assume of sizes to the graph's linkage. */
void clamps_write(const Clamps *found);

#endif
