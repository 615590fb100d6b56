/* Lowering a graph to C with OpenMP (docs/generated-code.md). */
#ifndef CODEGEN_CODEGEN_H
#define CODEGEN_CODEGEN_H

#include "base/target.h"
#include "graph/graph.h"

/* With `with_entry`, the source also defines `int weir_entry(void **arguments)`, which calls the
   kernel. Argument k points to the data of an array, or to a symbol or scalar of its own type. */
#define CODEGEN_ENTRY "weir_entry"

typedef struct {
    Target target;
    bool with_entry;
} CodegenOptions;

typedef struct {
    const char *source; /* compiles without the header */
    const char *header;
} GeneratedCode;

/* The graph is valid and has no nested graphs (runtime/lower.h takes any graph). */
bool codegen_generate(Arena *arena, const Graph *graph, const CodegenOptions *options,
                      GeneratedCode *code, Diagnostics *diagnostics);

#endif
