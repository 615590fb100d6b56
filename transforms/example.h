/* Running the example that each transformation carries. */
#ifndef TRANSFORMS_EXAMPLE_H
#define TRANSFORMS_EXAMPLE_H

#include "transforms/script.h"

typedef struct {
    const Graph *original;
    const Graph *before; /* once the steps that prepare for this one have run */
    const Graph *after;
    StringList preparation, lines; /* of the script: those steps, and the rest */
    const Command *command;        /* the last use of the step */
} Example;

/* A step without an example, or with one that is refused, is a fault in weir. */
bool example_run(Arena *arena, const Transform *transform, Example *example,
                 Diagnostics *diagnostics);

#endif
