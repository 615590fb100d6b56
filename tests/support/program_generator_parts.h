/* What the files of the program generator share.

   Programs are right by construction: Surroundings list what may be touched at one place, and how.
   No two random choices are made in one argument list, since compilers order those differently. */
#ifndef TESTS_SUPPORT_PROGRAM_GENERATOR_PARTS_H
#define TESTS_SUPPORT_PROGRAM_GENERATOR_PARTS_H

#include "base/random.h"
#include "graph/graph.h"

#define SIZE_COUNT 3
#define NO_SIZE (-1)
#define DIMENSION_LIMIT 3
#define STOCK_LIMIT 24
#define COUNTER_LIMIT 12

/* One of the graph's sizes, or none, plus a constant. */
typedef struct {
    int size, pad;
} Extent;

/* A symbol whose values lie from 0 to below `bound`. */
typedef struct {
    Variable *symbol;
    Extent bound;
} Counter;

typedef enum { USE_NONE, USE_READ, USE_FREELY, USE_ACCUMULATE } Use;

/* An array or scalar, all of which has been written. */
typedef struct {
    Variable *array;
    const Variable *root; /* stocks with one root may overlap */
    Use use;
    Operator update; /* for USE_ACCUMULATE */
    Extent extents[DIMENSION_LIMIT];
    /* The only subscript allowed in a dimension, which keeps the iterations of a map apart. */
    const Index *pinned[DIMENSION_LIMIT];
} Stock;

/* Copied on entering a region, so that what is added there is forgotten on leaving it. */
typedef struct {
    Graph *graph;
    Arena *arena;
    Random *random;
    Region *region;
    const Index *sizes[SIZE_COUNT];
    Stock stocks[STOCK_LIMIT];
    Counter counters[COUNTER_LIMIT];
    int stock_count, counter_count;
    int depth, loop_depth;
    Node *loop, *scope; /* that a jump may name */
    bool may_return, is_parallel, is_nested;
} Surroundings;

static inline int pick(const Surroundings *here, int low, int high)
{
    return random_between(here->random, low, high);
}

static inline bool one_in(const Surroundings *here, int count)
{
    return pick(here, 1, count) == 1;
}

#define PICK_FROM(here, choices) ((choices)[pick(here, 0, COUNT_OF(choices) - 1)])

/* ---- program_generator_values.c */

const Index *generate_extent_index(const Surroundings *here, Extent extent);
Type generate_type(const Surroundings *here);

/* Adding is skipped when the list is full. */
void generate_add_stock(Surroundings *here, Stock stock);
void generate_add_counter(Surroundings *here, Counter counter);

/* A random stock whose use is in the mask, with at least so many dimensions not pinned; or NULL. */
Stock *generate_stock(Surroundings *here, unsigned uses, int free_dimensions);
#define READABLE (1U << USE_READ | 1U << USE_FREELY)
#define WRITABLE (1U << USE_FREELY)
#define CHANGEABLE (1U << USE_FREELY | 1U << USE_ACCUMULATE)

/* These are NULL if nothing is sure to be in bounds. */
const Index *generate_subscript(Surroundings *here, Extent extent);
const Expr *generate_element(Surroundings *here, const Stock *stock);

const Expr *generate_value(Surroundings *here, Type type, int depth);
const Expr *generate_condition(Surroundings *here, int depth);

/* An operator whose updates give the same bits in any order (OP_NONE if the type has none), and a
   value that is safe to store (OP_NONE) or to update with. */
Operator generate_exact_update(const Surroundings *here, Type type);
const Expr *generate_stored_value(Surroundings *here, Type type, Operator update);

/* The graph's function of that name, declared if need be. */
Function *generate_function(const Surroundings *here, const char *name);

/* ---- program_generator.c */

/* Starts a graph with its sizes and a constant. */
Surroundings generate_graph(Arena *arena, Random *random, const char *name);
void generate_parameter(Surroundings *here, VariableKind kind, const char *name, Type type,
                        int rank, Stock stock);
void generate_statements(Surroundings *here, int count);

/* ---- program_generator_calls.c */

void generate_nested(Surroundings *here);
void generate_callback(Surroundings *here);

#endif
