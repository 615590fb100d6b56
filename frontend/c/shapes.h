/* The shapes of a C function's arrays, recovered from how it uses them. */
#ifndef FRONTEND_C_SHAPES_H
#define FRONTEND_C_SHAPES_H

#include "graph/linkage.h"

/* Call once, on a freshly lowered entry graph with its linkage, before validation. It keeps the
   graph as `general`, gives flat arrays their dimensions, and infers extents and what is reached.

   In the entry graph and in callees, an array behind a pointer parameter `is_open`; its first
   extent is the declared one, or 0 if there is none, and its first subscript may be negative.
   Subscripts should be index arithmetic (`i * n + j` as a product of symbols), not values. */
void shapes_recover(Graph *graph);

#endif
