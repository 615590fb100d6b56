/* Changing kernels, scripts and expressions by whole words, operands and statements. */
#include "tests/readers/mutate.h"

#include <ctype.h>

typedef struct {
    const char *start, *end;
} Span;

typedef VECTOR(Span) SpanList;

typedef enum { PART_WORD, PART_OPERAND, PART_ITEM, PART_OPERATOR, PART_STATEMENT } Part;

#define OPERATOR_CHARACTERS "+-*/%&|^<>=!"

/* clang-format off */
static const char *const numbers[] = {
    "0", "1", "2", "3", "4", "5", "8", "16", "17", "32", "64", "65", "255", "1000", "4096", "65536",
    "-1", "-2", "1073741824", "2147483647", "2147483648", "-2147483648", "4294967296",
    "4611686018427387904", "9223372036854775807", "9223372036854775806", "-9223372036854775807",
    "-9223372036854775808", "18446744073709551615", "0.0", "-0.0", "0.5", "1e308", "5e-324", "1e30",
    "1.5f", "255u8", "-128i8", "2i32", "3u64", "inf", "nan", "true", "false",
};
static const char *const operators[] = {
    "+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=",
    " and ", " or ", "=", "+=", "*=", "-=", " max=", "|=",
};
/* @ is what was there, $ another operand, ` a word, # a number and ? an operator. */
static const char *const surroundings[] = {
    "(@ ? $)", "($ ? @)", "(@ ? #)", "(# ? @)", "@ + #", "@ * #", "@ - $", "@ * $", "@ // #",
    "@ % $", "-@", "~@", "(not @)", "min(@, $)", "max(@, #)", "`(@)", "`(@, $)", "i64(@)", "i32(@)",
    "f64(@)", "(@ if $ < $ else $)", "@[$]", "[@, $]", "@:$", "@:#", "$:@:#", "@, $", "@, #",
    "@, `=#", "@ `=#", "@ `=`", "{@,#}", "@*", "@.`",
};
/* clang-format on */

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '.';
}

/* The first of `stops` outside brackets, or the bracket that closes around `text`, or the end. */
static const char *balanced_end(const char *text, const char *stops)
{
    for (int depth = 0; *text && (depth > 0 || !strchr(stops, *text)); text++)
        if ((depth += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL)) < 0)
            break;
    return text;
}

/* Where a part that starts at `start` ends; `start` if none starts there. */
static const char *part_end(Part part, const char *start, char before)
{
    const char *end = start;
    if (part == PART_OPERATOR)
        return strchr(OPERATOR_CHARACTERS, before) ? end : end + strspn(end, OPERATOR_CHARACTERS);
    if (part == PART_ITEM)
        return strchr("([,=\n", before) ? balanced_end(start, ",\n") : end;
    if (part == PART_STATEMENT) {
        end = before == '\n' ? balanced_end(start, "\n") : end;
        return end + (end > start && *end == '\n');
    }
    while (!is_word_character(before) && is_word_character(*end))
        end++;
    if (part == PART_OPERAND && end > start && (*end == '(' || *end == '[')) {
        end = balanced_end(end + 1, "");
        end += *end != '\0';
    }
    return end;
}

/* Comments are passed over. With no such part, it is all of the text. */
static Span pick_part(Mutator *mutator, Part part, const char *text)
{
    SpanList spans = {0};
    for (const char *start = text; *start; start += *start == '#' ? strcspn(start, "\n") : 1) {
        const char *end = part_end(part, start, (char)(start == text ? '\n' : start[-1]));
        if (end > start && *start != '#')
            vector_push(mutator->arena, &spans, (Span){start, end});
    }
    return spans.count ? mutator_pick(mutator, spans) : (Span){text, text + strlen(text)};
}

static void append_span(Text *out, Span span)
{
    text_append_bytes(out, span.start, (size_t)(span.end - span.start));
}

static void surround(Mutator *mutator, Span span, const char *text, Text *out)
{
    for (const char *form = mutator_pick_of(mutator, surroundings); *form; form++) {
        if (*form == '@')
            append_span(out, span);
        else if (*form == '$')
            append_span(out, pick_part(mutator, PART_OPERAND, text));
        else if (*form == '`')
            text_append(out, mutator_pick(mutator, mutator->words));
        else if (*form == '#')
            text_append(out, mutator_pick_of(mutator, numbers));
        else if (*form == '?')
            text_append(out, mutator_pick_of(mutator, operators));
        else
            text_append_bytes(out, form, 1);
    }
}

const char *mutate_text(Mutator *mutator, const char *text, const char *donor)
{
    static const Part parts[] = {PART_WORD, PART_WORD,     PART_OPERAND,   PART_OPERAND,
                                 PART_ITEM, PART_OPERATOR, PART_STATEMENT, PART_STATEMENT};
    Part part = mutator_pick_of(mutator, parts);
    Span span = pick_part(mutator, part, text);
    Text out = {.arena = mutator->arena};
    append_span(&out, (Span){text, span.start});
    int way = mutator_below(mutator, 4);
    if (part == PART_OPERATOR) {
        text_append(&out, mutator_pick_of(mutator, operators));
    } else if (way == 0) {
        append_span(&out, pick_part(mutator, part, donor));
    } else if (part == PART_STATEMENT) {
        if (way > 1) {
            append_span(&out, pick_part(mutator, part, donor));
            append_span(&out, span);
        }
    } else if (part == PART_ITEM && way == 1) {
        span.end += *span.end == ',';
    } else if (way == 1 || (part == PART_WORD && isdigit((unsigned char)*span.start))) {
        text_append(&out, mutator_pick_of(mutator, numbers));
    } else if (part == PART_WORD) {
        text_append(&out, mutator_pick(mutator, mutator->words));
    } else {
        surround(mutator, span, donor, &out);
    }
    text_append(&out, span.end);
    return text_string(&out);
}
