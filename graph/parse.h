/* Reads what graph/print.h writes. Nothing is converted silently, except that a number with no
   suffix takes the type of the operand beside it and any integer may be an index.

   Each function reads all of `text`, which starts at `start`; on an error it reports and returns
   NULL or false. */
#ifndef GRAPH_PARSE_H
#define GRAPH_PARSE_H

#include "graph/graph.h"
#include "graph/names.h"

typedef struct {
    Arena *arena;
    Names *names;
    Diagnostics *diagnostics;
} Parser;

const Expr *parse_expr(Parser *parser, const char *text, Location start);
const Index *parse_index(Parser *parser, const char *text, Location start);

/* Separated by commas; there may be none. */
bool parse_indices(Parser *parser, const char *text, Location start, IndexList *indices);

/* Binds in `names` the iterators, and the local that an assignment defines. */
bool parse_ranges(Parser *parser, const char *text, Location start, RangeList *ranges);
bool parse_assignment(Parser *parser, const char *text, Location start, Assignment *assignment);

/* Constants of one type, separated by commas, as `value_text` writes them. */
typedef VECTOR(Value) ValueList;
bool parse_values(Parser *parser, const char *text, Location start, Type type, ValueList *values);

#endif
