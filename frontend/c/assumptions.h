/* What a function's meaning owes to the preprocessor. weir reads a file once, but its output may be
   built with other -D options, and must then notice. Everything here can be tested at `offset`. */
#ifndef FRONTEND_C_ASSUMPTIONS_H
#define FRONTEND_C_ASSUMPTIONS_H

#include "frontend/c/lower.h"

typedef struct {
    const char *name;
    const char *definition; /* what follows `#define` */
} CMacro;

typedef struct {
    size_t offset;           /* before the function, its attributes and its comment */
    Location at_offset;      /* as __FILE__ and __LINE__ have them */
    Location at_body;        /* of the opening brace, likewise */
    StringList late_names;   /* of globals and functions that are not visible from the body's top */
    StringList texts;        /* of the file, the user's headers and the -D options */
    const Table *user_names; /* by text: all that those define as macros, under any options */

    /* These cover the function, and the user's declarations that it depends on. */
    StringList uses;       /* of macros, as written: "N", "MAX(a[i], 0)" */
    VECTOR(CMacro) macros; /* all of the user's that `uses` expand */
    StringList conditions; /* for #if; each held */
} CAssumptions;

/* `function` is one that `file` lists. It is refused if its assumptions cannot be tested. */
bool c_function_assumptions(CFile *file, const CFunction *function, CAssumptions *assumptions,
                            CRefusal *refusal);

#endif
