/* Open addressing over a list of entries. A slot holds an entry's position plus one. */
#include "base/table.h"

#include "base/random.h"

#include <stdbool.h>

/* Tables this small are searched in order, and have no slots. */
enum { SMALL_TABLE = 8 };

typedef struct {
    const void *key;
    uint64_t hash;
    bool is_text;
} Key;

static Key identity_key(const void *key)
{
    return (Key){key, random_bits(&(Random){(uintptr_t)key}), false};
}

static Key text_key(const char *key)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (const char *byte = key; *byte; byte++)
        hash = (hash ^ (unsigned char)*byte) * 0x100000001b3U;
    return (Key){key, random_bits(&(Random){hash}), true};
}

static bool matches(const TableEntry *entry, Key key)
{
    return entry->hash == key.hash &&
           (key.is_text ? strcmp(entry->key, key.key) == 0 : entry->key == key.key);
}

static TableEntry *find(const Table *table, Key key)
{
    if (!table->slots) {
        for_each (entry, table->entries)
            if (matches(entry, key))
                return entry;
        return NULL;
    }
    uint64_t mask = (uint64_t)table->slot_count - 1;
    for (uint64_t slot = key.hash & mask; table->slots[slot]; slot = (slot + 1) & mask) {
        TableEntry *entry = &table->entries.items[table->slots[slot] - 1];
        if (matches(entry, key))
            return entry;
    }
    return NULL;
}

static void place(Table *table, int position)
{
    uint64_t mask = (uint64_t)table->slot_count - 1;
    uint64_t slot = table->entries.items[position].hash & mask;
    while (table->slots[slot])
        slot = (slot + 1) & mask;
    table->slots[slot] = position + 1;
}

static void put(Arena *arena, Table *table, Key key, const void *value)
{
    TableEntry *entry = find(table, key);
    if (entry) {
        entry->value = (void *)value;
        return;
    }
    vector_push(arena, &table->entries, (TableEntry){key.key, (void *)value, key.hash});
    int count = table->entries.count;
    if (count <= SMALL_TABLE)
        return;
    if (2 * count <= table->slot_count) {
        place(table, count - 1);
        return;
    }
    table->slot_count = table->slot_count ? 2 * table->slot_count : 4 * SMALL_TABLE;
    table->slots = arena_array(arena, int, table->slot_count);
    for (int position = 0; position < count; position++)
        place(table, position);
}

void *table_get(const Table *table, const void *key)
{
    const TableEntry *entry = table->entries.count ? find(table, identity_key(key)) : NULL;
    return entry ? entry->value : NULL;
}

void table_put(Arena *arena, Table *table, const void *key, const void *value)
{
    put(arena, table, identity_key(key), value);
}

void *table_get_text(const Table *table, const char *key)
{
    const TableEntry *entry = find(table, text_key(key));
    return entry ? entry->value : NULL;
}

void table_put_text(Arena *arena, Table *table, const char *key, const void *value)
{
    put(arena, table, text_key(key), value);
}
