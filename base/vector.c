/* Growth of vectors. */
#include "base/vector.h"

#include <limits.h>

void *vector_grow(Arena *arena, void *items, int count, int *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    if (count > INT_MAX / 2)
        arena_exhausted(arena);
    *capacity = count < 2 ? 2 : 2 * count;
    void *larger = arena_allocate(arena, (size_t)*capacity, item_size);
    return count ? memcpy(larger, items, (size_t)count * item_size) : larger;
}
