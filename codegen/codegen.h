/* Lowering a graph to C with OpenMP (docs/generated-code.md). */
#ifndef CODEGEN_CODEGEN_H
#define CODEGEN_CODEGEN_H

#include "analysis/count.h"
#include "base/target.h"

/* With `with_entry`, the source also defines `int weir_entry(void **arguments)`, which calls the
   kernel. Argument k points to the data of an array, or to a symbol or scalar of its own type. */
#define CODEGEN_ENTRY "weir_entry"

/* With `with_timers` too, it defines `void (*weir_mark)(void *context, int timer, bool is_start)`
   and `void *weir_mark_context`, which must be set. Timer 0 is the entry, and timer k the loop, map
   or library node labelled `timed[k - 1]`, if that is not NULL. One thread makes all the calls. A
   timer may not be stopped if another starts, or a jump leaves its loop. */
#define CODEGEN_MARK "weir_mark"
#define CODEGEN_MARK_CONTEXT "weir_mark_context"

/* The name for a variable that WEIR_PARALLEL_WORK is defined as. No graph can take it. */
#define CODEGEN_PARALLEL_WORK "weir_parallel_work"

typedef struct {
    Target target;
    bool with_entry, with_timers;
    StringList timed;
} CodegenOptions;

typedef struct {
    const char *source; /* compiles without the header */
    const char *header;
} GeneratedCode;

/* The graph is valid and has no nested graphs (runtime/lower.h takes any graph). */
bool codegen_generate(Arena *arena, const Graph *graph, const CodegenOptions *options,
                      GeneratedCode *code, Diagnostics *diagnostics);

/* The bytes that the code of such a graph allocates, with the target's threads and the sizes that
   `accountant` has for it. Arrays on the stack are left out. */
Figure codegen_workspace(Arena *arena, const Graph *graph, Target target,
                         const Accountant *accountant);

/* ---- Kernels that go into the file that they were read from (codegen/embed.c) */

/* What the kernels of one file share. */
typedef struct Embedding Embedding;

/* Names at file scope start with `prefix`, such as "weir_"; none in the file may. */
Embedding *codegen_embedding(Arena *arena, const CodegenOptions *options, const char *prefix);

typedef struct {
    /* Whole lines, for file scope just before the function. They include no header, and use what
       the preludes of earlier calls defined. Callbacks must be declared by then. */
    const char *prelude;
    /* Whole lines, one statement, for the top of the body. It names the C parameters and globals,
       and returns from the function if the kernel ran. */
    const char *dispatch;
    /* Those in the prelude that a macro of the user's must not replace. The dispatch has only
       keywords, names with the prefix, and the names of the links. */
    StringList identifiers;
    /* If not NULL, why no call could be shown safe; there is no code, and the function stays. */
    const char *obstacle;
} EmbeddedCode;

/* Call in the order of the file. The graph is valid, has a linkage, and has no nested graphs
   (runtime/lower.h takes any graph). */
bool codegen_embed(Embedding *embedding, const Graph *graph, EmbeddedCode *code,
                   Diagnostics *diagnostics);

#endif
