/* Growable arrays in an arena. A zeroed vector is empty. */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include "base/arena.h"

#include <string.h>

#define VECTOR(Item)         \
    struct {                 \
        Item *items;         \
        int count, capacity; \
    }

/* Returns storage with room for one more item. */
void *vector_grow(Arena *arena, void *items, int count, int *capacity, size_t item_size);

/* The item is evaluated first, so it may refer to the vector. */
#define vector_push(arena, vector, ...)                                                \
    do {                                                                               \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                            \
        (vector)->items = vector_grow(arena, (void *)(vector)->items, (vector)->count, \
                                      &(vector)->capacity, sizeof pushed_);            \
        (vector)->items[(vector)->count++] = pushed_;                                  \
    } while (0)

/* Keeps the order of the other items. */
#define vector_remove(vector, position)                                             \
    do {                                                                            \
        int removed_ = (position);                                                  \
        memmove((vector)->items + removed_, (vector)->items + removed_ + 1,         \
                (size_t)(--(vector)->count - removed_) * sizeof(*(vector)->items)); \
    } while (0)

/* Declares `item` as a pointer to each item in turn. The vector must not grow meanwhile. */
#define for_each(item, vector)                               \
    for (__typeof__(*(vector).items) *item = (vector).items; \
         item && item < (vector).items + (vector).count; item++)

typedef VECTOR(const char *) StringList;

#endif
