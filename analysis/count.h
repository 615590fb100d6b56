/* How much a graph computes and moves at given sizes, without running it (docs/profiling.md). */
#ifndef ANALYSIS_COUNT_H
#define ANALYSIS_COUNT_H

#include "graph/graph.h"

typedef enum {
    CERTAINTY_EXACT,
    CERTAINTY_AT_MOST,
    CERTAINTY_AT_LEAST, /* with a value of 0, nothing is known */
    CERTAINTY_ESTIMATE,
} Certainty;

/* A whole number, which has all its digits up to 2^53. */
typedef struct {
    double value;
    Certainty certainty;
} Figure;

/* Over one call of the graph. Bytes are those of arrays; scalars cost none. */
typedef struct {
    Figure flops, integer_operations;
    Figure loaded, stored; /* by every access; an update does both */
    /* The distinct elements that one execution reads, plus those that it writes, summed over the
       executions. Arrays declared inside are left out. A roofline divides by this. */
    Figure distinct;
    Figure executions;
} Counts;

typedef struct {
    const Variable *symbol;
    int64_t value;
} SymbolValue;

typedef VECTOR(SymbolValue) SymbolValueList;

typedef struct Accountant Accountant;

/* For a valid graph, which must not change meanwhile. A symbol that is not among `sizes` is taken
   as data. */
Accountant *accountant_create(Arena *arena, const Graph *graph, SymbolValueList sizes);

/* What a parameter holds when the call starts. */
typedef struct {
    const void *data;
    const int64_t *shape, *strides; /* the second in elements */
} Contents;

/* Lets the counts read a parameter that is not a symbol, so that its ranges and tests are not left
   to data. It has no effect on an array of reals, or if the graph may write the parameter. */
void accountant_reveal(Accountant *accountant, const Variable *parameter, Contents contents);

/* The value of an integer or bool expression without calls, if the sizes decide it. */
bool accountant_evaluate(const Accountant *accountant, const Expr *expr, int64_t *value);

/* For questions that are many: each then gets about a thousandth of the usual effort, so more
   answers are estimates, and `distinct` is left unknown. */
void accountant_hurry(Accountant *accountant);

Counts count_graph(Accountant *accountant);

/* Of all executions of a node of the graph itself, not of one nested in it. */
Counts count_node(Accountant *accountant, const Node *node);

/* Of any one execution of such a statement, whatever the iterators around it are. */
Counts count_execution(Accountant *accountant, const Node *node);

/* The volume of a memlet: the bytes that all executions of such a node load from `array`, or store
   to it. Here an update is only a store, as it is in graph/wire.h. */
Figure count_volume(Accountant *accountant, const Node *node, const Variable *array, bool is_write);

/* "exact", "at most", "at least" or "estimate". */
const char *certainty_name(Certainty certainty);

#endif
