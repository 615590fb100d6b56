/* Reads the text of a number, whatever the locale. */
#include "graph/syntax.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

static const char decimal_digits[] = "0123456789";
static const char hexadecimal_digits[] = "0123456789abcdefABCDEF";

/* Where the digits, fraction and exponent of a decimal number end. */
static const char *decimal_end(const char *digits)
{
    const char *end = digits + strspn(digits, decimal_digits);
    if (*end == '.')
        end += 1 + strspn(end + 1, decimal_digits);
    if (*end == 'e' || *end == 'E') {
        const char *exponent = end + (end[1] == '+' || end[1] == '-' ? 2 : 1);
        size_t length = strspn(exponent, decimal_digits);
        if (length > 0)
            end = exponent + length;
    }
    return end;
}

/* An f32 is rounded once, from the digits, and not by way of an f64. */
static const char *read_real(const char *text, Type type, Value *value)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return "there is no memory to read it";
    if (type_component(type) == TYPE_F32)
        value->real = strtof_l(text, NULL, plain);
    else
        value->real = strtod_l(text, NULL, plain);
    freelocale(plain);
    return isinf(value->real) ? "it is too large for its type" : NULL;
}

static bool integer_fits(Type type, uint64_t magnitude, bool is_negative)
{
    uint64_t all_ones = UINT64_MAX >> (64 - 8 * type_size(type));
    if (type_is(type, CLASS_UNSIGNED))
        return magnitude <= (is_negative ? 0 : all_ones);
    return magnitude <= all_ones / 2 + is_negative;
}

const char *number_read(const char *text, Type real_type, Type *type, Value *value,
                        bool *has_suffix)
{
    bool is_negative = *text == '-';
    const char *digits = text + is_negative;
    bool is_hexadecimal = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    if (is_hexadecimal)
        digits += 2;
    const char *whole_end =
        digits + strspn(digits, is_hexadecimal ? hexadecimal_digits : decimal_digits);
    const char *suffix = is_hexadecimal ? whole_end : decimal_end(digits);
    bool is_real = suffix != whole_end;

    *value = (Value){.real = 0, .imaginary = 0};
    *has_suffix = *suffix != '\0';
    *type = !is_real ? TYPE_I64 : type_component(real_type) == TYPE_F32 ? TYPE_F32 : TYPE_F64;
    if (whole_end == digits && (!is_real || *digits != '.' || !strspn(digits + 1, decimal_digits)))
        return "it has no digits";
    if (strcmp(suffix, "f") == 0)
        *type = TYPE_F32;
    else if (*has_suffix && !(type_from_name(suffix, type) && type_is(*type, CLASS_NUMBER)))
        return "only 'f' or the name of a numeric type may follow its digits";
    if (type_is(*type, CLASS_FLOATING))
        return read_real(text, *type, value);
    if (is_real)
        return "an integer has no point and no exponent";
    if (!is_hexadecimal && digits[0] == '0' && whole_end > digits + 1)
        return "an integer does not start with 0, which means octal in C";

    errno = 0;
    uint64_t magnitude = strtoull(digits, NULL, is_hexadecimal ? 16 : 10);
    if (!*has_suffix && !is_negative && magnitude > INT64_MAX)
        *type = TYPE_U64;
    if (errno == ERANGE || !integer_fits(*type, magnitude, is_negative))
        return "it is outside the range of its type";
    value->bits = is_negative ? 0 - magnitude : magnitude;
    return NULL;
}
