/* Parameter values with which to try a step when the user has given none. */
#ifndef TRANSFORMS_SAMPLES_H
#define TRANSFORMS_SAMPLES_H

#include "transforms/matcher.h"

typedef struct Samples Samples;

/* Values come from each parameter's `samples`, or else from the step's example. Where that names
   an array, an iterator or a size, those at hand stand in for it. */
Samples *samples_create(Arena *arena, const Transform *transform);

/* Ways to fill in the parameters at one place, each as " key=value ...", likeliest first. */
typedef VECTOR(StringList) SampleChoices;

/* One list for each use of the step that is worth showing, such as each array that it could pack.
   `node` is NULL for a transient or the whole graph. */
SampleChoices samples_at(Arena *arena, const Samples *samples, const Graph *graph, Node *node);

#endif
