/* From any graph to C. */
#include "runtime/lower.h"

#include "graph/rewrite.h"
#include "inliner/inline.h"

bool lower_graph(Arena *arena, const Graph *graph, const CodegenOptions *options,
                 GeneratedCode *code, Diagnostics *diagnostics)
{
    Graph *flat = graph_clone(arena, graph);
    inline_everything(flat);
    return codegen_generate(arena, flat, options, code, diagnostics);
}
