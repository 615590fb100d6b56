/* Hash tables keyed by identity or by text. A zeroed table is empty; one table uses one kind of
   key. `entries` is in order of first insertion, so a walk over it never depends on a hash. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/vector.h"

typedef struct {
    const void *key;
    void *value;
    uint64_t hash;
} TableEntry;

typedef struct {
    VECTOR(TableEntry) entries;
    int *slots;
    int slot_count;
} Table;

/* A missing key reads as NULL, and storing NULL makes a key missing. */
void *table_get(const Table *table, const void *key);
void table_put(Arena *arena, Table *table, const void *key, const void *value);

/* The key is not copied. */
void *table_get_text(const Table *table, const char *key);
void table_put_text(Arena *arena, Table *table, const char *key, const void *value);

#endif
