/* C's builtin types, which tell apart what a Type does not: `long` from `long long`, `char` from
   `signed char`. They matter only where a graph meets code that was written in C. */
#ifndef GRAPH_C_TYPE_H
#define GRAPH_C_TYPE_H

#include "graph/type.h"

typedef enum {
    C_UNSPECIFIED, /* the <stdint.h> spelling of the Type will do */
    C_VOID,
    C_BOOL,
    C_CHAR,
    C_SIGNED_CHAR,
    C_UNSIGNED_CHAR,
    C_SHORT,
    C_UNSIGNED_SHORT,
    C_INT,
    C_UNSIGNED_INT,
    C_LONG,
    C_UNSIGNED_LONG,
    C_LONG_LONG,
    C_UNSIGNED_LONG_LONG,
    C_FLOAT,
    C_DOUBLE,
    C_FLOAT_COMPLEX,
    C_DOUBLE_COMPLEX,
    C_TYPE_COUNT
} CBuiltin;

/* As C spells it: "unsigned long". NULL for C_UNSPECIFIED. */
const char *c_type_name(CBuiltin type);
bool c_type_from_name(const char *name, CBuiltin *type);

/* The Type with the same values on this machine; TYPE_VOID for the first two. */
Type c_type_values(CBuiltin type);

#endif
