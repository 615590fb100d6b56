/* Element types and their values. */
#include "graph/type.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    int size;
    unsigned class;
} types[TYPE_COUNT] = {
    [TYPE_VOID] = {"void", 0, 0},
    [TYPE_BOOL] = {"bool", 1, CLASS_BOOL},
    [TYPE_I8] = {"i8", 1, CLASS_SIGNED},
    [TYPE_I16] = {"i16", 2, CLASS_SIGNED},
    [TYPE_I32] = {"i32", 4, CLASS_SIGNED},
    [TYPE_I64] = {"i64", 8, CLASS_SIGNED},
    [TYPE_U8] = {"u8", 1, CLASS_UNSIGNED},
    [TYPE_U16] = {"u16", 2, CLASS_UNSIGNED},
    [TYPE_U32] = {"u32", 4, CLASS_UNSIGNED},
    [TYPE_U64] = {"u64", 8, CLASS_UNSIGNED},
    [TYPE_F32] = {"f32", 4, CLASS_REAL},
    [TYPE_F64] = {"f64", 8, CLASS_REAL},
    [TYPE_C64] = {"c64", 8, CLASS_COMPLEX},
    [TYPE_C128] = {"c128", 16, CLASS_COMPLEX},
};

const char *type_name(Type type)
{
    return types[type].name;
}

bool type_from_name(const char *name, Type *type)
{
    for (Type each = TYPE_BOOL; each < TYPE_COUNT; each++)
        if (strcmp(name, types[each].name) == 0) {
            *type = each;
            return true;
        }
    return false;
}

int type_size(Type type)
{
    return types[type].size;
}

bool type_is(Type type, unsigned classes)
{
    return types[type].class & classes;
}

bool type_has_vectors(Type type)
{
    return type_is(type, CLASS_REAL | CLASS_INTEGER) && type_size(type) >= 4;
}

Type type_component(Type type)
{
    return type == TYPE_C64 ? TYPE_F32 : type == TYPE_C128 ? TYPE_F64 : type;
}

bool type_holds(Type wide, Type narrow)
{
    if (!type_is(wide, CLASS_INTEGER) || !type_is(narrow, CLASS_INTEGER | CLASS_BOOL))
        return false;
    if (narrow == TYPE_BOOL || wide == narrow)
        return true;
    return type_size(wide) > type_size(narrow) &&
           (type_is(wide, CLASS_SIGNED) || type_is(narrow, CLASS_UNSIGNED));
}

static uint64_t wrap(uint64_t bits, Type type)
{
    int spare = 64 - 8 * type_size(type);
    bits <<= spare;
    return type_is(type, CLASS_SIGNED) ? (uint64_t)((int64_t)bits >> spare) : bits >> spare;
}

static bool truncate_real(double real, Type to, Value *result)
{
    bool is_signed = type_is(to, CLASS_SIGNED);
    double limit = ldexp(1, 8 * type_size(to) - is_signed);
    real = trunc(real);
    if (!(real >= (is_signed ? -limit : 0) && real < limit))
        return false;
    result->bits = is_signed ? (uint64_t)(int64_t)real : (uint64_t)real;
    return true;
}

bool value_convert(Value value, Type from, Type to, Value *result)
{
    bool from_floating = type_is(from, CLASS_FLOATING);
    double imaginary = type_is(from, CLASS_COMPLEX) ? value.imaginary : 0;
    bool to_single = type_component(to) == TYPE_F32;
    *result = (Value){.real = 0, .imaginary = 0};
    if (to == TYPE_BOOL) {
        result->bits = from_floating ? value.real != 0 || imaginary != 0 : value.bits != 0;
    } else if (type_is(to, CLASS_INTEGER)) {
        if (from_floating)
            return truncate_real(value.real, to, result);
        result->bits = wrap(value.bits, to);
    } else if (from_floating) {
        result->real = to_single ? (float)value.real : value.real;
        if (type_is(to, CLASS_COMPLEX))
            result->imaginary = to_single ? (float)imaginary : imaginary;
    } else if (from == TYPE_U64) {
        result->real = to_single ? (float)value.bits : (double)value.bits;
    } else {
        result->real = to_single ? (float)value.integer : (double)value.integer;
    }
    return true;
}

/* Every member starts at the first byte, whatever the machine's byte order. */
typedef union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32[2];
    double f64[2];
} Element;

Value value_load(Type type, const void *element)
{
    Element raw = {.f64 = {0, 0}};
    int size = type_size(type);
    memcpy(&raw, element, (size_t)size);
    if (type_component(type) == TYPE_F32)
        return (Value){.real = raw.f32[0], .imaginary = raw.f32[1]};
    Value value = {.real = raw.f64[0], .imaginary = raw.f64[1]};
    if (type == TYPE_BOOL)
        value.bits = raw.u8 != 0;
    else if (type_is(type, CLASS_INTEGER))
        value.bits = wrap(size == 1   ? raw.u8
                          : size == 2 ? raw.u16
                          : size == 4 ? raw.u32
                                      : raw.u64,
                          type);
    return value;
}

void value_store(Type type, Value value, void *element)
{
    Element raw = {.f64 = {0, 0}};
    int size = type_size(type);
    if (type_component(type) == TYPE_F32) {
        raw.f32[0] = (float)value.real;
        raw.f32[1] = type == TYPE_C64 ? (float)value.imaginary : 0;
    } else if (type == TYPE_C128) {
        raw.f64[0] = value.real;
        raw.f64[1] = value.imaginary;
    } else if (size == 1) {
        raw.u8 = (uint8_t)value.bits;
    } else if (size == 2) {
        raw.u16 = (uint16_t)value.bits;
    } else if (size == 4) {
        raw.u32 = (uint32_t)value.bits;
    } else {
        raw.u64 = value.bits;
    }
    memcpy(element, &raw, (size_t)size);
}

int value_compare(Type type, Value left, Value right)
{
    if (left.integer != right.integer)
        return left.integer < right.integer ? -1 : 1;
    if (!type_is(type, CLASS_COMPLEX))
        return 0;
    return value_compare(TYPE_F64, (Value){.real = left.imaginary},
                         (Value){.real = right.imaginary});
}
