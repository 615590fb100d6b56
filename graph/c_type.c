/* C's builtin types. */
#include "graph/c_type.h"

#include <limits.h>
#include <string.h>

static const struct {
    const char *name;
    Type values;
} c_types[C_TYPE_COUNT] = {
    [C_VOID] = {"void", TYPE_VOID},
    [C_BOOL] = {"_Bool", TYPE_BOOL},
    [C_CHAR] = {"char", CHAR_MIN < 0 ? TYPE_I8 : TYPE_U8},
    [C_SIGNED_CHAR] = {"signed char", TYPE_I8},
    [C_UNSIGNED_CHAR] = {"unsigned char", TYPE_U8},
    [C_SHORT] = {"short", TYPE_I16},
    [C_UNSIGNED_SHORT] = {"unsigned short", TYPE_U16},
    [C_INT] = {"int", TYPE_I32},
    [C_UNSIGNED_INT] = {"unsigned int", TYPE_U32},
    [C_LONG] = {"long", TYPE_I64},
    [C_UNSIGNED_LONG] = {"unsigned long", TYPE_U64},
    [C_LONG_LONG] = {"long long", TYPE_I64},
    [C_UNSIGNED_LONG_LONG] = {"unsigned long long", TYPE_U64},
    [C_FLOAT] = {"float", TYPE_F32},
    [C_DOUBLE] = {"double", TYPE_F64},
    [C_FLOAT_COMPLEX] = {"float _Complex", TYPE_C64},
    [C_DOUBLE_COMPLEX] = {"double _Complex", TYPE_C128},
};

const char *c_type_name(CBuiltin type)
{
    return c_types[type].name;
}

bool c_type_from_name(const char *name, CBuiltin *type)
{
    for (CBuiltin candidate = C_VOID; candidate < C_TYPE_COUNT; candidate++)
        if (strcmp(c_types[candidate].name, name) == 0) {
            *type = candidate;
            return true;
        }
    return false;
}

Type c_type_values(CBuiltin type)
{
    return c_types[type].values;
}
