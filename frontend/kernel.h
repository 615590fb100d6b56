/* The kernel language (docs/language.md). */
#ifndef FRONTEND_KERNEL_H
#define FRONTEND_KERNEL_H

#include "graph/graph.h"

/* Builds, in `arena`, the graph of the kernel named `entry` (NULL for the last one) in `text`, the
   contents of `file`. The caller validates it. */
Graph *kernel_read(Arena *arena, const char *file, const char *text, const char *entry,
                   Diagnostics *diagnostics);

#endif
