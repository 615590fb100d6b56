/* Numbers as a user gives them for parameters. */
#include "graph/syntax.h"
#include "runtime/arguments.h"

#include <math.h>

static bool read_word(const char *word, Type type, Value *value)
{
    if (type == TYPE_BOOL) {
        value->integer = strcmp(word, "true") == 0 || strcmp(word, "1") == 0;
        return value->integer || strcmp(word, "false") == 0 || strcmp(word, "0") == 0;
    }
    value->real = strcmp(word, "inf") == 0 ? INFINITY : NAN;
    return type_is(type, CLASS_FLOATING) && (strcmp(word, "inf") == 0 || strcmp(word, "nan") == 0);
}

bool argument_read_number(const char *text, Type type, Value *value)
{
    *value = (Value){0};
    if (type == TYPE_BOOL)
        return read_word(text, type, value);
    bool is_negative = *text == '-', has_suffix;
    text += *text == '-' || *text == '+';
    Type written = TYPE_F64;
    Value number = {0};
    Type real_type = type_is(type, CLASS_FLOATING) ? type_component(type) : TYPE_F64;
    bool is_numeral = (*text >= '0' && *text <= '9') || *text == '.';
    if (is_numeral ? number_read(text, real_type, &written, &number, &has_suffix) != NULL
                   : !read_word(text, type, &number))
        return false;
    if (type_is(type, CLASS_FLOATING)) {
        value_convert(number, written, type, value);
        value->real = is_negative ? -value->real : value->real;
        return true;
    }
    if (!type_is(written, CLASS_INTEGER))
        return false;
    uint64_t magnitude = number.bits;
    number.bits = is_negative ? 0 - magnitude : magnitude;
    value_convert(number, TYPE_U64, type, value);
    bool is_below_zero = type_is(type, CLASS_SIGNED) && value->integer < 0;
    return value->bits == number.bits && is_below_zero == (is_negative && magnitude > 0);
}
