/* An imperfect affine nest as sets of statement instances: which other orders keep its dependences,
   and the loops that run its instances in such an order. */
#ifndef ANALYSIS_AFFINE_H
#define ANALYSIS_AFFINE_H

#include "analysis/analysis.h"

enum { AFFINE_STATEMENT_LIMIT = 12, AFFINE_AXIS_LIMIT = 4 };

/* A run of neighbours that hold no loop. It moves as a whole. */
typedef struct {
    NodeList nodes;
    VariableList iterators; /* of the nest, around it, outermost first */
    VariableList privates;  /* the transients of the nest that only it uses */
    AccessList accesses;    /* of all other arrays */
} Statement;

typedef struct {
    VECTOR(Statement) statements; /* in the order of the text */
    struct Polyhedra *polyhedra;
} AffineNest;

/* Some instances: for each statement a condition on its iterators and on tiles, or NULL for none.
   Where a part is optional, NULL stands for every instance. */
typedef struct {
    const Expr *conditions[AFFINE_STATEMENT_LIMIT];
} Part;

/* Gives each instance a coordinate, in terms of its statement's iterators. */
typedef struct {
    const char *name;
    const Index *values[AFFINE_STATEMENT_LIMIT];
    bool is_descending;
} Axis;

typedef struct {
    const Axis *axes[AFFINE_AXIS_LIMIT];
    int count;
} Order;

/* Proved unless the loop or map is no such nest. `nest` lasts until `arena` is destroyed, and till
   then the analysis must be asked nothing else. All questions about it share one quota. */
Answer affine_open(Analysis *analysis, Arena *arena, Node *root, UpdateRule updates,
                   AffineNest *nest);

bool affine_is_past_quota(const AffineNest *nest);

/* Whether any instance of the statement may have to wait for an instance of any. */
bool affine_waits(const AffineNest *nest, int statement);

/* Whether no instance of `second` comes earlier in the order than one of `first` on which it
   depends. With `breaks_ties`, instances in one place run in the order of their statements. */
Answer affine_keeps(const AffineNest *nest, const Part *part, Order order, int first, int second,
                    bool breaks_ties);

/* Whether instances that touch one element, one of them writing, always agree on the axis. */
bool affine_is_parallel(const AffineNest *nest, const Part *part, const Axis *axis);

/* Whether nothing in `earlier` depends on anything in `later`. */
Answer affine_precedes(const AffineNest *nest, const Part *earlier, const Part *later);

/* The caller has seen that `model`, with `values` for its iterators, does what `statement` does.
   If that names each instance once, they become the model's, and the statement leaves the list. */
bool affine_merge(AffineNest *nest, int statement, int model, IndexList values);

/* ---- Loops (affine_scan.c) */

typedef struct Scan Scan;
typedef VECTOR(Scan) ScanList;

/* A loop if it has an iterator, a test if it has a condition, and otherwise one instance. */
struct Scan {
    Range range;
    bool is_parallel;
    bool is_disjoint; /* as a map may be */
    const Expr *condition;
    ScanList body, otherwise;
    int statement;
    IndexList values; /* of the statement's iterators */
};

/* Loops, in `arena`, that run the part in that order, if that keeps its dependences. */
Answer affine_scan(const AffineNest *nest, Arena *arena, const Part *part, Order order,
                   ScanList *loops);

/* Tile `numbers[k]` holds the instances whose coordinate k, divided by `sizes[k]`, is that. */
typedef struct {
    Order order; /* of one or two axes, along neither of which a dependence runs backward */
    int64_t sizes[2];
    Variable *numbers[2];
    bool is_threaded; /* tiles run at once, if need be in fronts */
} Tiling;

/* Loops over the tiles that meet the part, and perhaps over some empty ones. Their instances give
   the values of the numbers. Later scans may count on running inside such a tile. */
Answer affine_scan_tiles(AffineNest *nest, Arena *arena, const Part *part, const Tiling *tiling,
                         ScanList *loops);

#endif
