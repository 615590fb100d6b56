/* Growing strings, and small questions about words. */
#include "base/text.h"

#include <stdio.h>

void text_reserve(Text *text, size_t length)
{
    if (text->length + length >= text->capacity) {
        size_t capacity = 2 * text->length + length + 32;
        char *bytes = arena_allocate(text->arena, capacity, 1);
        if (text->length)
            memcpy(bytes, text->bytes, text->length);
        text->bytes = bytes;
        text->capacity = capacity;
    }
}

void text_append(Text *text, const char *string)
{
    text_append_bytes(text, string, strlen(string));
}

void text_append_bytes(Text *text, const void *bytes, size_t length)
{
    text_reserve(text, length);
    char *end = text->bytes + text->length;
    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    text->length += length;
}

void text_format(Text *text, const char *format, ...)
{
    char brief[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(brief, sizeof brief, format, arguments);
    va_end(arguments);
    if (length >= 0 && (size_t)length < sizeof brief) {
        text_append_bytes(text, brief, (size_t)length);
        return;
    }
    va_start(arguments, format);
    text_append(text, arena_format_list(text->arena, format, arguments));
    va_end(arguments);
}

/* Of the well-formed UTF-8 character that starts the text; 0 if none does. */
static size_t character_length(const unsigned char *text, size_t room, uint32_t *code)
{
    static const uint32_t least[] = {[2] = 0x80, 0x800, 0x10000};
    *code = *text;
    if (*text < 0x80)
        return 1;
    size_t length = *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : *text < 0xf8 ? 4 : 0;
    if (length == 0 || length > room)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t k = 1; k < length; k++) {
        if ((text[k] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[k] & 0x3fU);
    }
    bool is_surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code >= least[length] && *code <= 0x10ffff && !is_surrogate ? length : 0;
}

static bool is_printable(uint32_t code)
{
    bool is_control = (code < ' ' && code != '\t') || (code >= 0x7f && code < 0xa0);
    bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !is_control && !moves_text && code != 0xfffe && code != 0xffff;
}

void text_append_printable(Text *text, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        uint32_t code;
        size_t size = character_length((const unsigned char *)bytes + at, length - at, &code);
        if (size > 0 && is_printable(code))
            text_append_bytes(text, bytes + at, size);
        else
            text_append(text, "?");
        at += size > 0 ? size : 1;
    }
}

const char *printable(Arena *arena, const char *string)
{
    Text text = {.arena = arena};
    text_append_printable(&text, string, strlen(string));
    return text_string(&text);
}

void text_append_json(Text *text, const char *bytes, size_t length)
{
    text_append(text, "\"");
    for (const char *byte = bytes; byte < bytes + length; byte++) {
        if (*byte == '"' || *byte == '\\')
            text_format(text, "\\%c", *byte);
        else if (*byte == '\n')
            text_append(text, "\\n");
        else if ((unsigned char)*byte < ' ')
            text_format(text, "\\u%04x", (unsigned)*byte);
        else
            text_append_bytes(text, byte, 1);
    }
    text_append(text, "\"");
}

void text_append_hexadecimal(Text *text, const uint8_t *bytes, size_t length)
{
    for (size_t k = 0; k < length; k++)
        text_format(text, "%02x", bytes[k]);
}

const char *text_string(const Text *text)
{
    return text->length ? text->bytes : "";
}

const char *skip_byte_order_mark(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

bool is_identifier(const char *word)
{
    size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    return length && !word[length] && !(word[0] >= '0' && word[0] <= '9');
}
