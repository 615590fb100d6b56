/* From any graph to C. */
#ifndef RUNTIME_LOWER_H
#define RUNTIME_LOWER_H

#include "codegen/codegen.h"

/* A copy with every nested graph inlined. */
Graph *lower_flattened(Arena *arena, const Graph *graph);

/* Generates code for a valid graph, inlining its nested graphs in a copy. */
bool lower_graph(Arena *arena, const Graph *graph, const CodegenOptions *options,
                 GeneratedCode *code, Diagnostics *diagnostics);

/* The same for a kernel that goes into the file that it was read from. */
bool lower_embedded(Arena *arena, Embedding *embedding, const Graph *graph, EmbeddedCode *code,
                    Diagnostics *diagnostics);

#endif
