/* What a function's meaning owes to the preprocessor. weir reads a file once, but its output may be
   built with other -D options, and must then notice. Everything here can be tested at `offset`. */
#ifndef FRONTEND_C_ASSUMPTIONS_H
#define FRONTEND_C_ASSUMPTIONS_H

#include "frontend/c/tree.h"

typedef struct {
    const char *name;
    const char *definition; /* what follows `#define` */
} CMacro;

/* A line and a file's name as __LINE__ and __FILE__ have them. */
typedef struct {
    int line;
    const char *file;
} CPresumed;

typedef struct {
    size_t offset; /* before the function, its attributes and its comment */
    CPresumed at_offset, at_body;

    /* These cover the function, and the user's declarations that it depends on. */
    StringList uses;       /* of macros: "N", "SCALE(0.5)" */
    VECTOR(CMacro) macros; /* the user's own that `uses` may expand */
    StringList conditions; /* for #if; each held */
    StringList plain;      /* names that were not macros */

    const Table *user_macros; /* by text: each name that the user's files define or test */
} CAssumptions;

/* `function` is one that `file` lists. Refuses one that cannot be replaced safely: its assumptions
   cannot be tested, or ignoring its OpenMP directives would change what it does. */
bool c_function_assumptions(CFile *file, const CFunction *function, CAssumptions *assumptions,
                            Diagnostics *diagnostics);

#endif
