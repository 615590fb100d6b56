/* What a generated file needs before its kernel: helpers, prototypes and silenced warnings. Each
   is recorded when it is first used, so the file holds nothing else. */
#ifndef CODEGEN_SUPPORT_H
#define CODEGEN_SUPPORT_H

#include "graph/operator.h"
#include "graph/variable.h"

typedef enum {
    HELPER_MIN,
    HELPER_MAX,
    HELPER_ABS,
    HELPER_FLOOR_DIVIDE,
    HELPER_MODULO,
    HELPER_REAL_MODULO,
    /* These have no type. */
    HELPER_COMPLEX_PRODUCT,
    HELPER_COMPLEX_ABS,
    HELPER_OPAQUE,
    HELPER_SUM,
    HELPER_PRODUCT,
    HELPER_ALIGN,
    HELPER_ALLOCATE,
    HELPER_RELEASE,
} Helper;

/* Kinds of warning that judge the user's program, or a hint that a compiler may ignore. */
enum {
    QUIET_LIBRARY_NAME = 1,
    QUIET_TAUTOLOGY = 2,
    QUIET_RANGE = 4,     /* a comparison that a type decides */
    QUIET_CONSTANTS = 8, /* arithmetic that is undefined, should it ever run */
    QUIET_UNWRITTEN = 16,
    QUIET_BOUNDS = 32,
    QUIET_LANES = 64,
    QUIET_OPENMP = 128,
    QUIET_CLAUSES = 256, /* a helper that only a directive calls */
    QUIET_FORMAT = 512,
    QUIET_GUEST = 1024, /* matters of style, in a file that is the user's */
};

/* The widest vectors that clang uses unless it is told otherwise. */
#define NARROW_VECTOR_BYTES 32

/* Start with `Support support = {.arena = arena}`. */
typedef struct {
    Arena *arena;
    Table prototypes, definitions; /* name -> text */
    unsigned quiet;
    bool has_wide_vectors;
    int alignment;     /* of allocations */
    const char *clash; /* a name that was needed for two things */
} Support;

const char *support_type(Type type);

/* As C declares it; for a pointer, with the star. */
const char *support_parameter_type(Arena *arena, const FunctionParameter *parameter);

/* These return the name to call. */
const char *support_helper(Support *support, Helper helper, Type type);
const char *support_math(Support *support, const char *name, Type result, Type operand, int arity);
const char *support_rank(Support *support, const Function *function); /* codegen/ranks.c */
const char *support_external(Support *support, const Function *function);
const char *support_declare(Support *support, const char *name, const char *prototype);
const char *support_define(Support *support, const char *name, const char *definition);

/* In the pattern, @ stands for the name, $ for the type, and ` for the suffix of a float. */
const char *support_define_typed(Support *support, const char *name, Type type,
                                 const char *pattern);

/* The name of a function of reals, in a form that vectorizes; NULL if it has none. With
   `may_round`, that includes forms whose last bits differ (codegen/lane_math.c). */
const char *support_lane_math(Support *support, Operator op, Type type, bool may_round);

/* Allocations are aligned at least so. */
void support_align(Support *support, int alignment);

bool support_has(const Support *support, const char *name);
void support_print_quiet(unsigned quiet, Text *out); /* codegen/quiet.c */
void support_print(const Support *support, Text *out);

/* What the file needs after its kernel. */
void support_print_end(const Support *support, Text *out);

/* ---- Names (codegen/reserved.c) */

/* Keywords, macros and types, which nothing may be called. */
bool reserved_by_language(const char *name);

/* Functions that compilers know without a header. */
bool reserved_by_library(const char *name);

/* Functions that a compiler may call on its own, which a kernel must not replace. */
bool reserved_by_compiler(const char *name);

/* What weir adds to a kernel in order to run it. */
bool reserved_by_entry(const char *name);

/* What no variable may be called. A number after any of these makes it usable. */
bool reserved_for_variables(const char *name);

/* A name or label as an identifier, outside the prefixes that C, OpenMP and weir keep. */
const char *reserved_escape(Arena *arena, const char *name);

#endif
