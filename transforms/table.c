/* The list of transformations. It drives scripts, matching, the reference and the random tester. */
#include "transforms/script.h"

extern const Transform inlining;
extern const Transform simplification;
extern const Transform fusion;
extern const Transform tiling;
extern const Transform vectorization;

static const Transform *const transforms[] = {
    &inlining, &simplification, &fusion, &tiling, &vectorization,
};

int transform_count(void)
{
    return COUNT_OF(transforms);
}

const Transform *transform_at(int position)
{
    return transforms[position];
}
