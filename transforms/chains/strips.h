/* Strips: small transposed copies, which put side by side what neighbouring chains touch at once.

   Chain number `lane` of a group does its iteration `j` in the front `j + slant * lane`. A strip
   holds an array's elements for one block of fronts, as [front, lane]. */
#ifndef TRANSFORMS_CHAINS_STRIPS_H
#define TRANSFORMS_CHAINS_STRIPS_H

#include "transforms/transform.h"

/* From `begin` up to, and without, `end`. */
typedef struct {
    const Index *begin, *end;
} Span;

/* How an element lies to the anchor of its strip: it is the anchor of the chain so many lanes on,
   at a value of the loop's iterator that is so much greater. */
typedef struct {
    int64_t lanes, columns;
} Offset;

typedef struct {
    Variable *array;
    const Index *const *anchor; /* subscripts: of the write, if there is one */
    int row_axis;               /* that moves from chain to chain, or -1 */
    VECTOR(Offset) offsets;
    bool is_stored;
    bool is_loaded; /* else the block writes its own elements before it reads them */
} Strip;

/* A group of chains, and one loop that they all run. */
typedef struct {
    const Range *chains; /* with a step of 1 or -1, like that of the loop */
    Node *loop;
    Span columns; /* the values of the loop's iterator */
    int64_t slant;
    VECTOR(Strip) strips;
} Passage;

/* Where a passage runs, and the sizes of its strips. */
typedef struct {
    const Index *first; /* the value of the chains' iterator in lane 0 */
    const Index *count; /* of lanes in use */
    int64_t lanes, width, block;
    Span fronts; /* of one block */
} Group;

/* The values of a range whose step is 1 or -1. */
Span span_of(Arena *arena, const Range *range);

/* Lists the strips of a passage in the step's nest. What is not safe to copy gets none. */
void strips_find(Step *step, Passage *passage);

/* Whether the strip holds the element, and where. */
bool strip_locate(Arena *arena, const Passage *passage, const Strip *strip, const Expr *element,
                  Offset *offset);

/* The least and greatest of a strip's offsets, over those that lie in lanes on one side of the
   anchor (-1 or 1), or over all (0). */
typedef struct {
    int64_t least, most;
} Reach;

typedef struct {
    Reach lanes, columns, fronts;
    bool is_empty;
} Hull;

Hull strip_hull(const Passage *passage, const Strip *strip, int side);

/* Redirects the loop's body to the strips, and fills and stores them around the loop. */
void strips_insert(Step *step, const Passage *passage, const Group *group);

#endif
