/* The things that have names: symbols, arrays and external functions.

   Each is an identity. Two may share a name, which is made unique only in print (graph/names.h). */
#ifndef GRAPH_VARIABLE_H
#define GRAPH_VARIABLE_H

#include "base/diagnostic.h"
#include "graph/c_type.h"

typedef struct Index Index;
typedef struct Expr Expr;
typedef struct Region Region;

#define RANK_LIMIT 16

typedef enum {
    /* An integer that never changes once bound: a parameter, an iterator or a scope's binding. */
    VARIABLE_SYMBOL,
    /* An array parameter: the caller's memory. With rank 0, one element by reference. */
    VARIABLE_ARGUMENT,
    /* A scalar parameter, passed by value. It may be assigned; the caller does not see that. */
    VARIABLE_VALUE,
    /* Lives for one execution of the region that declares it, and starts undefined. */
    VARIABLE_TRANSIENT,
    VARIABLE_CONSTANT,
    /* A scalar defined by one statement of a tasklet, for the statements after it. */
    VARIABLE_LOCAL,
} VariableKind;

typedef enum { STORAGE_AUTOMATIC, STORAGE_STACK, STORAGE_HEAP } Storage;

typedef struct Variable {
    VariableKind kind;
    const char *name; /* an identifier */
    uint64_t serial;
    Location location;
    /* Of the elements. A symbol computes as i64; its type says which values it can have, and how
       it is passed if it is a parameter. */
    Type type;
    bool is_size; /* a symbol parameter that is never negative */

    int rank;              /* 0 for a scalar */
    const Index **shape;   /* free of data; indices start at 0; an extent below 1 makes it empty */
    const Index **strides; /* in elements; NULL for row-major with no padding */
    /* An array parameter behind a C pointer. Its first extent only says how much to allocate for a
       trial run: the caller's memory may be longer or shorter. Shape recovery clears this where
       it proves the extent. */
    bool is_open;
    bool is_row_table; /* reached through a pointer for each row; only code generation sets it */

    Region *region;    /* that declares a transient */
    Storage storage;   /* asked for a transient */
    int alignment;     /* asked for a transient, in bytes; 0 leaves the choice to code generation */
    const Value *data; /* of a constant, row-major */
} Variable;

typedef VECTOR(Variable *) VariableList;

Variable *symbol_create(Arena *arena, const char *name);

/* `name` and `shape` are copied. */
Variable *variable_create(Arena *arena, VariableKind kind, const char *name, Type type, int rank,
                          const Index *const *shape);

/* A new identity with the same description, declared nowhere. */
Variable *variable_copy(Arena *arena, const Variable *variable);

/* The declared stride of a dimension, or the row-major one. */
const Index *variable_stride(Arena *arena, const Variable *array, int dimension);

/* The number of elements, or -1 if it depends on a symbol or overflows. */
int64_t variable_constant_size(const Variable *array);

/* Whether the extent of that dimension binds nothing: the first of an open array, and a row of a
   table of pointers that has no length yet. */
bool variable_is_open_in(const Variable *array, int dimension);

bool variable_list_has(VariableList list, const Variable *variable);

typedef struct {
    Type type;
    bool is_pointer; /* takes an EXPR_ADDRESS of an element of that type */
    /* How C declares the value, or what the pointer points to (C_VOID too). A string is a constant
       array of i8 that ends in 0, passed by address as a const C_CHAR. */
    CBuiltin c_type;
    bool is_const; /* what the pointer points to */
} FunctionParameter;

/* A C function outside the graph. A pure one only reads its arguments and may be called any number
   of times on any thread. Any other is a callback: its calls keep their order and number, and it
   touches no array of the graph but those whose address it is given, during that call. */
typedef struct Function {
    const char *name; /* its name in C */
    uint64_t serial;
    Location location;
    Type result;
    VECTOR(FunctionParameter) parameters;
    bool is_pure;
    CBuiltin c_result;
    /* If not 0, C declares only so many parameters, and then `...`. Each list of further argument
       types is a Function of its own, with the same name. */
    int fixed_count;
    /* So many pointers at the end are not passed in C: the callback has its own way to them. */
    int hidden_count;
    bool is_helper; /* made by code generation, which also defines it; never in a graph */
} Function;

typedef VECTOR(Function *) FunctionList;

Function *function_create(Arena *arena, const char *name, Type result, bool is_pure);

#endif
