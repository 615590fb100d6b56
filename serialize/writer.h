/* What the files that write a saved graph share. Whatever has its default value is left out. */
#ifndef SERIALIZE_WRITER_H
#define SERIALIZE_WRITER_H

#include "graph/linkage.h"
#include "graph/print.h"
#include "serialize/format.h"

#include <libxml/xmlwriter.h>

/* How a graph that is already written is referred to. */
typedef struct {
    const char *name;
    Names names;
} WrittenGraph;

typedef struct {
    Arena *arena;
    xmlTextWriter *xml;
    Table written;     /* Graph -> WrittenGraph */
    Table graph_names; /* that are taken */

    /* Of the graph being written. */
    const Graph *graph;
    Names *names;
    const char *source;
    Table lent_labels; /* Node -> a label, for blocks that transitions have to name */
    int lent_count;
} Writer;

/* ---- write_attributes.c */

/* Takes what libxml2 returned. Writing to memory fails only when that runs out. */
void writer_check(const Writer *writer, int status);

void writer_begin(Writer *writer, const char *element);
void writer_end(Writer *writer);
void writer_end_with_text(Writer *writer, const char *text);

/* Attributes. Each writes nothing for NULL, false or 0. */
void writer_attribute(Writer *writer, const char *name, const char *value);
void writer_flag(Writer *writer, const char *name, bool is_set);
void writer_count(Writer *writer, const char *name, int count);
void writer_word(Writer *writer, const char *name, const char *const *words, int word);
void writer_expr(Writer *writer, const char *name, const Expr *expr);
void writer_indices(Writer *writer, const char *name, const Index **indices, int count);
void writer_append_word(Text *list, const char *word);

void writer_location(Writer *writer, Location location);
/* Only if it is not the owner's. */
void writer_own_location(Writer *writer, Location location, Location owner);
/* Its file then goes without saying in the rest of the graph. */
void writer_graph_location(Writer *writer, Location location);

/* ---- write_declarations.c */

/* Leaves the element open. Only a parameter's own name matters outside the file. */
void writer_begin_variable(Writer *writer, const char *element, const Variable *variable,
                           bool is_parameter);
void writer_variables(Writer *writer, VariableList variables, bool are_parameters);
void writer_declarations(Writer *writer, const Graph *graph);

/* ---- write_linkage.c */

void writer_linkage(Writer *writer, const Linkage *linkage);

#endif
