/* Element types and their values. */
#ifndef GRAPH_TYPE_H
#define GRAPH_TYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    TYPE_VOID, /* only the result of a callback */
    TYPE_BOOL,
    TYPE_I8,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_U8,
    TYPE_U16,
    TYPE_U32,
    TYPE_U64,
    TYPE_F32,
    TYPE_F64,
    TYPE_C64,
    TYPE_C128,
    TYPE_COUNT
} Type;

/* Bits, so that a set of classes is a mask. */
enum {
    CLASS_BOOL = 1,
    CLASS_SIGNED = 2,
    CLASS_UNSIGNED = 4,
    CLASS_REAL = 8,
    CLASS_COMPLEX = 16,
    CLASS_INTEGER = CLASS_SIGNED | CLASS_UNSIGNED,
    CLASS_FLOATING = CLASS_REAL | CLASS_COMPLEX,
    CLASS_NUMBER = CLASS_INTEGER | CLASS_FLOATING,
    CLASS_ANY = CLASS_BOOL | CLASS_NUMBER,
};

const char *type_name(Type type);
bool type_from_name(const char *name, Type *type);
int type_size(Type type);
bool type_is(Type type, unsigned classes);

/* Whether generated code has explicit vectors of it. Narrower integers are left out, since C
   promotes their scalars but not their vectors. */
bool type_has_vectors(Type type);

/* The type of a complex type's parts; any other type unchanged. */
Type type_component(Type type);

/* Whether every value of the integer or bool type `narrow` is a value of the integer type `wide`.
 */
bool type_holds(Type wide, Type narrow);

/* A value of a type that is known from elsewhere. Integers and bools are extended to 64 bits by
   their signedness; f32 and c64 values are held, already rounded, as doubles. */
typedef union {
    int64_t integer;
    uint64_t bits;
    struct {
        double real, imaginary;
    };
} Value;

/* Converts as C does; integers wrap. False if a floating value does not fit an integer type. */
bool value_convert(Value value, Type from, Type to, Value *result);

/* Between a value and an element as C lays it out in memory. */
Value value_load(Type type, const void *element);
void value_store(Type type, Value value, void *element);

/* A total order in which only identical bits are equal. */
int value_compare(Type type, Value left, Value right);

#endif
