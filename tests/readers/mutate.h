/* Changes that keep an input well formed, so that most inputs get past the syntax. */
#ifndef TESTS_READERS_MUTATE_H
#define TESTS_READERS_MUTATE_H

#include "base/random.h"
#include "base/text.h"

typedef struct {
    Arena *arena;
    Random random;
    StringList words; /* of the reader's dictionary; never empty */
} Mutator;

/* Each makes one change to `text`, and may take a part from `donor`, which may be the same. NULL
   if it cannot read them. */
typedef const char *Mutation(Mutator *mutator, const char *text, const char *donor);
Mutation mutate_text, mutate_xml, mutate_json;

/* From 0 to `count - 1`. */
static inline int mutator_below(Mutator *mutator, int count)
{
    return random_between(&mutator->random, 0, count - 1);
}

#define mutator_pick(mutator, vector) ((vector).items[mutator_below(mutator, (vector).count)])
#define mutator_pick_of(mutator, array) ((array)[mutator_below(mutator, COUNT_OF(array))])

#endif
