/* Changing JSON by whole values, and inside the strings that hold code. */
#include "tests/readers/mutate.h"

#include <jansson.h>
#include <stdlib.h>

/* Where a value stands. An item of an array has the key of that array. */
typedef struct {
    json_t *parent, *value;
    const char *key;
    size_t position;
} Slot;

typedef VECTOR(Slot) SlotList;

static void list_slots(Arena *arena, json_t *parent, const char *parent_key, SlotList *slots)
{
    for (size_t k = 0; k < json_array_size(parent); k++) {
        vector_push(arena, slots, (Slot){parent, json_array_get(parent, k), parent_key, k});
        list_slots(arena, json_array_get(parent, k), parent_key, slots);
    }
    for (void *at = json_object_iter(parent); at; at = json_object_iter_next(parent, at)) {
        const char *key = json_object_iter_key(at);
        vector_push(arena, slots, (Slot){parent, json_object_iter_value(at), key, 0});
        list_slots(arena, json_object_iter_value(at), key, slots);
    }
}

static void release(void *json)
{
    json_decref(json);
}

static SlotList read_slots(Arena *arena, const char *text)
{
    json_t *root = json_loads(text, 0, NULL);
    arena_defer(arena, release, root);
    SlotList slots = {0};
    list_slots(arena, root, "", &slots);
    return slots;
}

/* Mostly one with the same key as `model`. */
static Slot pick_like(Mutator *mutator, SlotList slots, Slot model)
{
    Slot found = mutator_pick(mutator, slots);
    for (int tries = 300; tries > 0 && strcmp(found.key, model.key) != 0; tries--)
        found = mutator_pick(mutator, slots);
    return found;
}

static void replace(Slot slot, json_t *value)
{
    if (json_is_array(slot.parent))
        json_array_set_new(slot.parent, slot.position, value);
    else
        json_object_set_new(slot.parent, slot.key, value);
}

static json_t *any_value(Mutator *mutator)
{
    static const char *const values[] = {
        "null", "true",  "true",  "false", "0",       "1",          "2",      "3",
        "-1",   "0.5",   "1e300", "[]",    "{}",      "2147483648", "[0]",    "[1,0]",
        "\"\"", "\"0\"", "\"1\"", "\"2\"", "[\"1\"]", "9e17",       "[null]", "-999999999999999999",
    };
    return mutator_below(mutator, 4)
               ? json_loads(mutator_pick_of(mutator, values), JSON_DECODE_ANY, NULL)
               : json_string(mutator_pick(mutator, mutator->words));
}

/* Code and subsets have the most to find, so they are picked more often than their share. */
static Slot pick_slot(Mutator *mutator, SlotList slots)
{
    static const char *const keys[] = {"string_data", "string_data", "start", "end",  "step",
                                       "shape",       "dtype",       "nodes", "edges"};
    return mutator_below(mutator, 2)
               ? mutator_pick(mutator, slots)
               : pick_like(mutator, slots, (Slot){.key = mutator_pick_of(mutator, keys)});
}

static void change(Mutator *mutator, Slot slot, Slot other)
{
    int way = mutator_below(mutator, json_is_string(slot.value) ? 12 : 6);
    if (way >= 6) {
        const char *text = json_string_value(slot.value), *donor = json_string_value(other.value);
        replace(slot, json_string(mutate_text(mutator, text, donor ? donor : text)));
    } else if (way <= 1) {
        replace(slot, json_deep_copy(other.value));
    } else if (way == 2) {
        replace(slot, any_value(mutator));
    } else if (json_is_array(slot.parent)) {
        if (way == 3)
            json_array_remove(slot.parent, slot.position);
        else
            json_array_append_new(slot.parent, json_deep_copy(other.value));
    } else if (way == 3) {
        json_object_del(slot.parent, slot.key);
    } else if (way == 4 && json_is_object(slot.value) && json_is_object(other.value)) {
        json_object_update_missing_new(slot.value, json_deep_copy(other.value));
    } else {
        json_object_set_new(slot.parent, mutator_pick(mutator, mutator->words), any_value(mutator));
    }
}

const char *mutate_json(Mutator *mutator, const char *text, const char *donor)
{
    SlotList own = read_slots(mutator->arena, text);
    SlotList given = donor == text ? own : read_slots(mutator->arena, donor);
    if (own.count == 0 || given.count == 0)
        return NULL;
    Slot slot = pick_slot(mutator, own);
    change(mutator, slot, pick_like(mutator, given, slot));
    char *changed = json_dumps(own.items[0].parent, JSON_COMPACT);
    arena_defer(mutator->arena, free, changed);
    return changed;
}
