/* The JSON of a saved graph. DaCe omits what has its default value, so every accessor takes NULL,
   and reads a value of the wrong kind as a missing one. */
#ifndef FRONTEND_DACE_DOCUMENT_H
#define FRONTEND_DACE_DOCUMENT_H

#include "base/diagnostic.h"

#include <jansson.h>

/* Lives as long as `arena`. Infinities, NaN and integers that may not fit become strings. */
json_t *document_parse(Arena *arena, const char *file, const Text *contents,
                       Diagnostics *diagnostics);

/* NULL for null too. */
json_t *document_field(const json_t *object, const char *key);
json_t *document_attribute(const json_t *object, const char *key);

/* "" if there is none. */
const char *document_string(const json_t *value);
const char *document_kind(const json_t *object);

/* The text of a string, a number, a truth, a block of code or a symbolic expression; or NULL. */
const char *document_text(Arena *arena, const json_t *value);

/* A reference to one of `count` nodes, as a number or a string; or -1. */
int document_reference(const json_t *value, int count);

static inline int document_length(const json_t *array)
{
    return (int)json_array_size(array);
}

static inline json_t *document_item(const json_t *array, int position)
{
    return json_array_get(array, (size_t)position);
}

#endif
