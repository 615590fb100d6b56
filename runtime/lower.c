/* From any graph to C. */
#include "runtime/lower.h"

#include "graph/linkage.h"
#include "graph/rewrite.h"
#include "inliner/inline.h"

Graph *lower_flattened(Arena *arena, const Graph *graph)
{
    Graph *flat = graph_clone(arena, graph);
    inline_everything(flat);
    return flat;
}

bool lower_graph(Arena *arena, const Graph *graph, const CodegenOptions *options,
                 GeneratedCode *code, Diagnostics *diagnostics)
{
    Graph *flat = lower_flattened(arena, graph);
    if (flat->linkage && flat->linkage->general)
        flat->linkage->general = lower_flattened(arena, flat->linkage->general);
    return codegen_generate(arena, flat, options, code, diagnostics);
}

bool lower_embedded(Arena *arena, Embedding *embedding, const Graph *graph, EmbeddedCode *code,
                    Diagnostics *diagnostics)
{
    return codegen_embed(embedding, lower_flattened(arena, graph), code, diagnostics);
}
