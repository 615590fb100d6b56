/* Measuring what this machine can do at best. */
#ifndef RUNTIME_ROOF_H
#define RUNTIME_ROOF_H

#include "analysis/profile.h"

/* Takes about a second, once for each compiler, machine and number of threads; then the cache has
   the result. */
bool roof_measure(Arena *arena, Roof *roof, Diagnostics *diagnostics);

#endif
