/* What the files that read a saved graph share. */
#ifndef SERIALIZE_READER_H
#define SERIALIZE_READER_H

#include "graph/linkage.h"
#include "graph/parse.h"
#include "serialize/document.h"

typedef struct {
    Graph *graph;
    StringList parameter_spellings;
    Table parameter_positions; /* spelling -> its item in `parameter_spellings` */
    bool is_called;
} ReadGraph;

/* Everything is located in the XML file until it has been validated, and only then moves to the
   place in its source that the file gives. */
typedef struct {
    Location *location;
    Location saved;
} Relocation;

typedef struct {
    Arena *arena, *scratch;
    Diagnostics *diagnostics;
    Table graphs; /* name -> ReadGraph */
    StringList graph_names;
    VECTOR(Relocation) relocations;

    /* Of the graph being read. */
    Graph *graph;
    Names names;
    Parser parser;
    const char *source;
} Reader;

/* ---- read_attributes.c */

const char *xml_attribute(const Element *element, const char *name);
Location xml_attribute_location(const Element *element, const char *name);
bool xml_flag_attribute(const Element *element, const char *name);
int xml_count_attribute(const Element *element, const char *name);
int xml_word_attribute(const Element *element, const char *name, const char *const *words);
Type xml_type_named(const char *name, Type fallback);
CBuiltin xml_c_type_attribute(const Element *element, const char *name);
StringList xml_list_attribute(Reader *reader, const Element *element, const char *name);
const char *xml_read_source(Reader *reader, const Element *element);
/* `owner` is asked if the element does not say. Without an answer the place in this file stays,
   unless the file has a name by which the writer would take it for a source. */
void xml_locate(Reader *reader, Location *location, const Element *element, const Element *owner);
/* Passes on whether an excerpt was parsed. If not, moves the error from where the parser saw it. */
bool xml_parsed(Reader *reader, Excerpt excerpt, bool is_parsed);
/* An absent attribute reads as NULL. */
bool xml_read_expr(Reader *reader, Excerpt excerpt, const Expr **expr);
bool xml_read_index(Reader *reader, Excerpt excerpt, const Index **index);
bool xml_read_indices(Reader *reader, Excerpt excerpt, IndexList *indices);
bool xml_read_assignments(Reader *reader, const Element *owner, AssignmentList *assignments);

/* ---- read_declarations.c */

bool xml_refuse_name(Reader *reader, const char *name, Location location);
/* Its shape is read later, since that may use a symbol that is declared after it. */
Variable *xml_declare_variable(Reader *reader, const Element *element, VariableKind kind);
bool xml_read_shape(Reader *reader, const Element *element, Variable *array);
bool xml_read_declarations(Reader *reader, const Element *element, ReadGraph *read);

/* ---- read_linkage.c */

bool xml_read_linkage(Reader *reader, const Element *element, const ReadGraph *read);

/* ---- xml_read.c */

ReadGraph *xml_find_graph(Reader *reader, const char *name, Location location, const char *rule);

#endif
