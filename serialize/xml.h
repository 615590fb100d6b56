/* Saved graphs (docs/format.md, serialize/weir.xsd). */
#ifndef SERIALIZE_XML_H
#define SERIALIZE_XML_H

#include "graph/graph.h"

/* Appends the graph and those nested in it. Reading that and writing it again gives these bytes. */
void xml_write(const Graph *graph, Text *out);

/* Builds, in `arena`, the graph named `entry` (NULL for the last one) from the contents of `file`.
   It has passed the schema and `graph_validate`. */
Graph *xml_read(Arena *arena, const char *file, const Text *contents, const char *entry,
                Diagnostics *diagnostics);

/* The text of weir.xsd. */
const char *xml_schema(Arena *arena);

#endif
