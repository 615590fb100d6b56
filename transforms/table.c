/* The list of transformations. It drives scripts, matching, the reference and the random tester. */
#include "transforms/script.h"

/* One a line, in the order of the reference. */
/* clang-format off */
#define TRANSFORMS(X, GROUP) \
    GROUP("Cleaning up") \
    X(simplification) \
    \
    GROUP("Control flow") \
    X(inlining) \
    X(outlining) \
    X(parallelization) \
    X(sequentialization) \
    X(structuring) \
    X(counting) \
    X(state_splitting) \
    X(peeling) \
    X(unrolling) \
    X(cycle_unrolling) \
    X(steady_binding) \
    X(range_splitting) \
    X(striding) \
    X(unswitching) \
    X(specialization) \
    X(plain_keeping) \
    \
    GROUP("Iteration order") \
    X(fusion) \
    X(fission) \
    X(interchange) \
    X(collapsing) \
    X(map_expansion) \
    X(tiling) \
    X(skewing) \
    X(reversal) \
    X(wavefront) \
    X(blocking) \
    X(pivot_batching) \
    X(time_tiling) \
    X(jamming) \
    X(interleaving) \
    X(computing_at) \
    \
    GROUP("Data") \
    X(packing) \
    X(accumulation) \
    X(accumulator_folding) \
    X(scalarization) \
    X(privatization) \
    X(scratch_privatization) \
    X(scalar_expansion) \
    X(rotation) \
    X(buffering) \
    X(binning) \
    X(memory_reuse) \
    X(relayout) \
    X(padding) \
    X(placement) \
    \
    GROUP("Arithmetic") \
    X(reassociation) \
    X(denormal_flushing) \
    X(update_forming) \
    X(clamp_forming) \
    X(tasklet_fusion) \
    X(value_sharing) \
    X(hoisting) \
    X(precomputation) \
    X(shift_sharing) \
    X(recognition) \
    X(library_expansion) \
    X(microkernel) \
    X(stripping) \
    X(blas_call) \
    X(factoring) \
    \
    GROUP("Threads and vectors") \
    X(threading) \
    X(vectorization)
/* clang-format on */

#define DECLARE(transform) extern const Transform transform;
#define ADDRESS(transform) &transform,
#define LISTED(transform) {.step = &(transform)},
#define HEADING(text) {.title = (text)},
#define NOTHING(text)

TRANSFORMS(DECLARE, NOTHING)

static const Transform *const transforms[] = {TRANSFORMS(ADDRESS, NOTHING)};

static const struct {
    const char *title;
    const Transform *step;
} contents[] = {TRANSFORMS(LISTED, HEADING)};

int transform_count(void)
{
    return COUNT_OF(transforms);
}

const Transform *transform_at(int position)
{
    return transforms[position];
}

const Transform *transform_named(const char *name)
{
    for (int k = 0; k < COUNT_OF(transforms); k++)
        if (strcmp(name, transforms[k]->name) == 0)
            return transforms[k];
    return NULL;
}

const char *transform_suggestion(Arena *arena, const char *name)
{
    StringList known = {0};
    for (int k = 0; k < COUNT_OF(transforms); k++)
        vector_push(arena, &known, transforms[k]->name);
    return suggest_spelling(arena, name, known);
}

const char *transform_opens_group(const Transform *transform)
{
    for (int k = 1; k < COUNT_OF(contents); k++)
        if (contents[k].step == transform)
            return contents[k - 1].title;
    return NULL;
}
