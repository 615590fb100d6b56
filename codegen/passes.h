/* The passes over the loop tree, in the order in which they run, and what they share. */
#ifndef CODEGEN_PASSES_H
#define CODEGEN_PASSES_H

#include "analysis/analysis.h"
#include "codegen/tree.h"

/* Builds the tree from the graph. */
void tree_from_graph(Program *program);

/* Chooses the loops that threads share, and makes their updates safe. */
void threads_assign(Program *program, Analysis *analysis);

/* Chooses the loops that run in vector lanes, and gives other loops their accumulators. */
void lanes_assign(Program *program, Analysis *analysis);

/* Names the indirect indices that are used more than once, and parts of very deep expressions. */
void hoist_values(Program *program);

/* Puts a fence in each loop whose accesses gcc would regroup in a wrong order. */
void fences_place(Program *program);

/* Fills `truths`, once the tree is final; and whether a condition may choose the value. */
void truths_find(Program *program);
bool truths_reach(const Program *program, const Expr *expr);

/* Moves each declaration down to its first use, and finds each array its memory. */
void memory_place(Program *program);

/* Keeps a small local array in vector variables while a loop updates it. */
void registers_assign(Program *program);

/* Gives full tiles a version of their loops with constant trip counts. */
void tiles_split(Program *program);

/* Spells out the loops that have a vector width, and are aligned or have a constant trip count. */
void vectors_expand(Program *program);

/* Starts the threads once for a run of shared loops, or for a sequential loop around some. */
void regions_form(Program *program);

/* Computes the subscripts of rings, such as `(t + 1) % 3`, once for each value of `t`. */
void rings_name_slots(Program *program);

/* Makes functions of the loops whose arrays would otherwise not be known to be distinct. */
void outline_loops(Program *program);

/* Marks where the nodes with these labels start and stop, as in codegen/codegen.h. */
void timers_place(Program *program, StringList labels);

/* ---- Tiles (codegen/tiles.c) */

/* For a loop over `begin:min(begin + size, ...)` with a small size, `begin + size`; else NULL. */
const Index *tiles_full_end(Arena *arena, const Statement *loop);

/* ---- Explicit vectors (codegen/vectors.c) */

/* Whether a loop asked for a width, and its body is plain enough for vector types. */
bool vectors_fit(Arena *arena, const Statement *loop);

/* Appends the loop's body for each of its first `count` values, or for each vector of them if the
   loop fits vectors. What the body declares is declared anew each time. */
void vectors_unroll(Program *program, const Statement *loop, int64_t count, StatementList *out);

/* The loop's body where its iterator is `first`, or is a vector that starts there. */
StatementList vectors_body_at(Program *program, const Statement *loop, const Index *first);

/* Spells out a loop that asked for aligned vectors, if its body allows (codegen/streams.c). */
bool streams_expand(Program *program, Statement *loop);

/* Whether an expression in a statement with that lane differs from lane to lane. */
bool vectors_vary(const Table *vectors, const Expr *expr, const Variable *lane);

/* ---- Bounds (codegen/bounds.c) */

/* The values that a symbol takes. The bounds are included, and may read data. */
typedef struct {
    const Variable *symbol;
    const Index *low, *high;
} SymbolSpan;

typedef VECTOR(SymbolSpan) SymbolSpanList; /* outermost first */

/* Adds the symbol that the statement binds, if it binds one. */
void bounds_enter(Arena *arena, SymbolSpanList *spans, const Statement *statement);

/* An upper bound that reads no data and is free of the symbols of `spans`, or NULL. */
const Index *bounds_above(Arena *arena, const Index *index, SymbolSpanList spans);

/* Whether the index never exceeds some constant, whatever its symbols are. */
bool bounds_constant(const Index *index, int64_t *limit);

/* ---- Work (codegen/work.c) */

/* Sets `is_uneven` if the iterations of the first `shared` loops of the nest differ in cost. */
Work work_estimate(Arena *arena, Statement *loop, int shared, bool *is_uneven);

void work_add(Arena *arena, Work *work, WorkTerm added);

/* ---- Ranks (codegen/ranks.c): integers that are ordered as reals are, with -0 below +0 */

const Expr *ranks_of(Arena *arena, const Expr *real);
const Expr *ranks_real(Arena *arena, const Expr *rank);

/* ---- Updates (codegen/updates.c) */

/* Whether two iterations of the loop, within one of those around it, may meet in the array. */
typedef enum {
    MEETING_NEVER,
    MEETING_ALLOWED,
    /* They may, or a step may have proved that they do not. Then partial results would change the
       bits, so the loop runs in order. */
    MEETING_IN_DOUBT,
} Meeting;

Meeting updates_meeting(const Program *program, Analysis *analysis, const Statement *loop,
                        const Usage *usage);

/* Whether the loop's updates of the array may go into partial results. */
bool updates_may_regroup(const Program *program, Analysis *analysis, const Statement *loop,
                         const Usage *usage);

/* The one operator that the array is touched by, or OP_NONE. */
Operator updates_sole_operator(const Usage *usage);

/* The updates, with one operator, of an element that is the same throughout a loop. */
typedef struct {
    const Expr *element;
    Operator op;
    StatementList updates;
    bool is_alone; /* no other update can reach the element */
} Accumulation;

typedef VECTOR(Accumulation) AccumulationList;

/* Those in `usage` whose element nothing else touches, but for updates with the same operator. */
AccumulationList updates_invariant(Arena *arena, const Summary *loop, const Usage *usage);

/* What has to run before and after a loop. */
typedef struct {
    StatementList before, after;
} Surround;

/* Sends the updates to a new scalar that starts as the identity, and is combined afterwards. */
Reduction updates_reduce(Arena *arena, const Accumulation *accumulation, Surround *surround);

/* Sends the updates to a new scalar that stands in for the element, which keeps their order. */
void updates_keep_in_scalar(Arena *arena, const Accumulation *accumulation, Surround *surround);

/* The loop with what runs before and after it. */
StatementList updates_surround(Arena *arena, Statement *loop, Surround surround);

#endif
