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

/* Makes room, so that appending `length` more bytes copies nothing. */
void text_reserve(Text *text, size_t length);

/* Text from outside, made safe to show on one line: each control character but a tab, each mark
   that reorders text and each byte that is not UTF-8 becomes '?'. */
void text_append_printable(Text *text, const char *bytes, size_t length);
const char *printable(Arena *arena, const char *string);

/* As a string of JSON, with its quotes; and as two digits for each byte. */
void text_append_json(Text *text, const char *bytes, size_t length);
void text_append_hexadecimal(Text *text, const uint8_t *bytes, size_t length);

/* NUL-terminated and never NULL; later appends may change it. */
const char *text_string(const Text *text);

const char *skip_byte_order_mark(const char *text);

/* ASCII letters, digits and underscores, not starting with a digit. */
bool is_identifier(const char *word);

/* "; did you mean 'x'?" for the candidate nearest to `word`, or "" if none is near. */
const char *suggest_spelling(Arena *arena, const char *word, StringList candidates);

#endif
