/* Putting generated kernels into the C file that they came from (docs/c-input.md). Text is only
   ever added: the original body stays, for when a check fails. */
#ifndef FRONTEND_C_SPLICE_H
#define FRONTEND_C_SPLICE_H

#include "frontend/c/assumptions.h"

typedef struct {
    const CFunction *function;
    CAssumptions assumptions;
    const char *prefix;     /* from c_splice_prefix */
    const char *prelude;    /* lines for before the function; NULL leaves it as it is */
    const char *dispatch;   /* lines for the top of its body */
    StringList identifiers; /* of the prelude, which the user's macros must not replace */
} CReplacement;

/* Whether the globals and callbacks of `graph` can be named where its code will go. */
bool c_splice_can_name(Arena *arena, const CAssumptions *assumptions, const Graph *graph,
                       CRefusal *refusal);

/* The next of "weir_", "weir2_", ... that the user's code does not contain. `*tried` starts at 0.
 */
const char *c_splice_prefix(Arena *arena, const CAssumptions *assumptions, int *tried);

/* Appends the whole file. The replacements are in its order. */
void c_splice(const CFile *file, const CReplacement *replacements, int count, Text *out);

#endif
