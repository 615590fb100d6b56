/* Growing strings, and small questions about words. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/vector.h"

#include <stdbool.h>

/* Start with `Text text = {.arena = arena}`. It may hold any bytes. */
typedef struct {
    Arena *arena;
    char *bytes;
    size_t length, capacity;
} Text;

void text_append(Text *text, const char *string);
void text_append_bytes(Text *text, const void *bytes, size_t length);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* NUL-terminated and never NULL; later appends may change it. */
const char *text_string(const Text *text);

const char *skip_byte_order_mark(const char *text);

/* ASCII letters, digits and underscores, not starting with a digit. */
bool is_identifier(const char *word);

/* "; did you mean 'x'?" for the candidate nearest to `word`, or "" if none is near. */
const char *suggest_spelling(Arena *arena, const char *word, StringList candidates);

#endif
