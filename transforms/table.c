/* The list of transformations. It drives scripts, matching, the reference and the random tester. */
#include "transforms/script.h"

/* One a line, in the order of the reference. */
/* clang-format off */
#define TRANSFORMS(X) \
    X(simplification) \
    \
    /* Control flow */ \
    X(inlining) \
    \
    /* Iteration order */ \
    X(fusion) \
    X(tiling) \
    \
    /* Data */ \
    \
    /* Arithmetic */ \
    \
    /* Threads and vectors */ \
    X(vectorization)
/* clang-format on */

#define DECLARE(transform) extern const Transform transform;
#define ADDRESS(transform) &transform,

TRANSFORMS(DECLARE)

static const Transform *const transforms[] = {TRANSFORMS(ADDRESS)};

int transform_count(void)
{
    return COUNT_OF(transforms);
}

const Transform *transform_at(int position)
{
    return transforms[position];
}
