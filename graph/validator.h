/* Shared by the files of the validator. Each check stops at its first fault. */
#ifndef GRAPH_VALIDATOR_H
#define GRAPH_VALIDATOR_H

#include "graph/validate.h"

/* What a caller must know about a graph that has been checked. */
typedef struct {
    int depth;
    int64_t operations; /* with those of a nested graph at each use */
    bool makes_callbacks;
    VariableList written, exposed; /* among its parameters */
} Summary;

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    const Graph *graph;
    Table visible; /* variables and functions in scope; one that has left scope maps elsewhere */
    Table *summaries;
    Summary *summary;
    const Node *node, *map; /* being checked, and the innermost map around it */
    Location location;
    int depth;
    bool is_past_limit; /* the fault is one of size */
} Validator;

/* Reports at the current node and returns false. */
bool validator_fail(Validator *validator, const char *format, ...) PRINTF_LIKE(2, 3);

/* Counts so many operators and operands. */
bool validate_operations(Validator *validator, int64_t count);

bool validate_index(Validator *validator, const Index *index);
bool validate_expr(Validator *validator, const Expr *expr);
bool validate_typed(Validator *validator, const Expr *expr, Type type, const char *role);
bool validate_place(Validator *validator, const Expr *place);
bool validate_call(Validator *validator, const Expr *call);

/* Brings a variable of that kind into scope; and takes one out again. */
bool validate_declaration(Validator *validator, const Variable *variable, VariableKind kind);
void validator_hide(Validator *validator, const Variable *variable);
/* Adds the array to a list of the summary, if it is the caller's memory. */
void validator_note_parameter(Validator *validator, VariableList *list, Variable *array);

bool validate_region(Validator *validator, const Region *region);
bool validate_linkage(Validator *validator);

#endif
