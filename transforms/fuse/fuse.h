/* The two ways to fuse: merging the bodies, and recomputing the producer where it is read. */
#ifndef TRANSFORMS_FUSE_FUSE_H
#define TRANSFORMS_FUSE_FUSE_H

#include "transforms/band.h"

/* Two statements of one chain, in order. */
typedef struct {
    Node *producer, *consumer;
    Effects produced, consumed; /* on what is declared outside them */
    NodeList between;
    VariableList intermediates; /* written by the producer, and touched by the consumer */
} Pair;

/* If `subscript` is plus or minus `iterator` and an offset free of all that `owner` binds, the
   value of the iterator at which it equals `wanted`; else NULL. */
const Index *fuse_solve(const Step *step, const Node *owner, const Variable *iterator,
                        const Index *subscript, const Index *wanted);

typedef struct Merge Merge;

/* Merges the first `depth` ranges. `shift` may be NULL. Unless `may_guard`, the two must run over
   the same points. NULL after a refusal. */
Merge *merge_plan(Step *step, const Pair *pair, int depth, const int64_t *shift, bool may_guard);
void merge_apply(Step *step, const Pair *pair, const Merge *merge);

typedef struct Recomputation Recomputation;

/* NULL after a refusal. */
Recomputation *recomputation_plan(Step *step, const Pair *pair);

/* Whether the producer goes, and none of its iterations is done twice. */
bool recomputation_is_free(const Recomputation *recomputation);
void recomputation_apply(Step *step, const Pair *pair, const Recomputation *recomputation);

#endif
