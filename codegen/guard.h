/* The run-time check in front of a kernel that was read from C, and the C side of its calls. */
#ifndef CODEGEN_GUARD_H
#define CODEGEN_GUARD_H

#include "codegen/codegen.h"
#include "codegen/kernel.h"
#include "graph/linkage.h"

/* ---- codegen/guard.c */

/* Why the arrays cannot be shown apart at run time, or NULL. */
const char *guard_obstacle(Arena *arena, const Graph *graph);

typedef struct {
    const char *name; /* of a function that returns whether it ran the kernel */
    bool may_refuse;
} Guard;

/* Prints the kernel and its guard. One that `may_overlap` checks only its requirements. */
Guard guard_print(Arena *arena, const Graph *graph, KernelStyle style, Support *support, Text *out);

/* The call of a guard, with C's name for each link in `names`. */
const char *guard_call(Arena *arena, const Graph *graph, Guard guard, const char *const *names);

/* The link of the result, or NULL. */
const Link *guard_result(const Graph *graph);

/* ---- codegen/overlap.c. Each returns the name to use, and defines it in `support`. */

const char *overlap_span_type(Support *support);
const char *overlap_test(Support *support, bool has_row_tables);
const char *overlap_measure(Support *support, Type type);

/* ---- codegen/standalone.c */

/* `codegen_generate` for a graph with a linkage. */
bool standalone_generate(Arena *arena, const Graph *graph, Target target, GeneratedCode *code,
                         Diagnostics *diagnostics);

/* ---- codegen/codegen.c */

const char *codegen_source_head(Arena *arena, const char *name);

/* A header file around one commented prototype. */
const char *codegen_header(Arena *arena, const char *name, const char *comment,
                           const char *signature);

#endif
