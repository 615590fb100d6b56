/* The service that answers legality questions. It asks the cheap questions first and goes to isl,
   under an operation quota, for the rest. Unknown always refuses.

   Every question is about one execution of the region around the nodes that it names: symbols bound
   further out are the same throughout, and what the enclosing ranges, bindings and branches say
   about them is known. Nested graphs are seen through. Nothing is remembered between questions
   that a change to the graph could make false. */
#ifndef ANALYSIS_ANALYSIS_H
#define ANALYSIS_ANALYSIS_H

#include "graph/access.h"

typedef struct Analysis Analysis;

typedef enum { VERDICT_UNKNOWN, VERDICT_PROVED, VERDICT_REFUTED } Verdict;

typedef struct {
    Verdict verdict;
    /* Unless proved: the witness, or what could not be decided. One line, such as
       "iteration i=1 writes x[1] (solve.weir:7), which iteration i=2 reads (solve.weir:7)". */
    const char *reason;
    const Variable *array; /* that the reason is about, if any */
} Answer;

static inline bool proved(Answer answer)
{
    return answer.verdict == VERDICT_PROVED;
}

/* Lives, with its answers, until `arena` is destroyed. */
Analysis *analysis_create(Arena *arena);

/* A witness costs about a millisecond. While they are off, a reason only names the array, and a
   refutation may come back as unknown. Returns the old setting; they start on. */
bool analysis_want_witnesses(Analysis *analysis, bool wanted);

/* For questions that are many and optional: while this is set, each gets a small quota. Returns
   the old setting. */
bool analysis_hurry(Analysis *analysis, bool is_hurried);

/* What has been asked of isl so far: a measure of work that needs no clock. */
typedef struct {
    int64_t questions, unknowns;
    int64_t past_quota; /* questions that it gave up on */
} Effort;
Effort analysis_effort(const Analysis *analysis);

/* Grows whenever the service explains why something is not proved. */
int64_t analysis_objection_count(const Analysis *analysis);

/* ---- Facts */

/* Whether a condition on symbols holds whenever `where` starts; with `analysis_holds_inside`,
   whenever the region starts, so that its owner's iterators are bound. An iterator that is bound
   within `where` may be any integer; any other unbound symbol, any value of its type. */
Answer analysis_holds(Analysis *analysis, const Node *where, const Expr *claim);
Answer analysis_holds_inside(Analysis *analysis, const Region *where, const Expr *claim);

/* The condition that `value` is one of the range's values. */
const Expr *range_membership(Arena *arena, const Range *range, const Index *value);

/* ---- Dependences */

typedef enum {
    UPDATES_CONFLICT,          /* like any write */
    UPDATES_COMMUTE_SAME_BITS, /* two with one operator do not conflict, if no bit can change */
    UPDATES_COMMUTE_EXACT,     /* nor if their order decides only the sign of a zero */
    UPDATES_COMMUTE,           /* two with one operator never conflict */
} UpdateRule;

/* Bits: the access in `first`, then the access in `second`. */
enum { WRITE_READ = 1, READ_WRITE = 2, WRITE_WRITE = 4 };

/* Asks that no access in `first` and access in `second` touch one element, at least one of them
   writing, in a pair of iterations for which `when` holds. Two callbacks conflict likewise.

   The two are one node, or two that do not contain each other. Iterators bound inside `around`, its
   own too, are separate for the two sides: in `when`, an iterator stands for its value on the first
   side, and its `analysis_twin` for its value on the second. A transient declared inside `around`
   is shared only by iterations that agree on the iterators outside its declaration. */
typedef struct {
    const Node *first, *second;
    const Node *around; /* contains both; NULL separates just what `first` and `second` bind */
    const Expr *when;   /* NULL for every pair */
    UpdateRule updates;
    unsigned kinds;       /* of conflict to look for; 0 for all */
    const Variable *only; /* look at this array alone, and at no callbacks */
    VariableList ignored;
} Conflicts;

Variable *analysis_twin(Analysis *analysis, Variable *iterator);
Answer analysis_no_conflict(Analysis *analysis, const Conflicts *question);

/* Conditions for `when`: that the first side's value of the range compares like that with the
   second's; and that it comes before the second's. */
const Expr *analysis_compare_sides(Analysis *analysis, Arena *arena, const Range *range,
                                   Operator op);
const Expr *analysis_runs_before(Analysis *analysis, Arena *arena, const Range *range);

/* Whether no two iterations of a loop or map conflict that agree on the ranges before `dimension`
   and differ in that one. Jumps are the caller's concern. */
Answer analysis_parallel(Analysis *analysis, const Node *node, int dimension, UpdateRule updates,
                         VariableList ignored);

/* Whether two statements of one chain may change places: no conflict, and no jump out of either. */
Answer analysis_commute(Analysis *analysis, const Node *first, const Node *second);

/* ---- Flow of values. Only a write that must happen hides an older value. */

/* Whether no read of `array` in one execution of the region or node sees a value from before it. */
Answer analysis_region_defines(Analysis *analysis, const Region *region, const Variable *array);
Answer analysis_node_defines(Analysis *analysis, const Node *node, const Variable *array);

/* Whether `writer` must write every element of `array` that `reader` may read. They are statements
   of one chain, or `reader` lies inside a later statement of the writer's chain. */
Answer analysis_covers_reads(Analysis *analysis, const Node *writer, const Node *reader,
                             const Variable *array);

/* Whether nothing that `node` writes to `array` is read after it ends: not later in its region,
   not in a later iteration of a loop around it, and not by the caller. */
Answer analysis_dead_after(Analysis *analysis, const Node *node, const Variable *array);

/* Of a counted loop that no break or return cuts short: whether no iteration reads a value of
   `array` that an earlier one wrote; and whether the last writes every element that any does. */
Answer analysis_iterations_afresh(Analysis *analysis, const Node *loop, const Variable *array);
Answer analysis_last_iteration_covers(Analysis *analysis, const Node *loop, const Variable *array);

/* ---- Validation */

/* An access that fits only for some sizes states a precondition. In a source, one that can never
   run and fit is a mistake. Steps may isolate such an access in code that the precondition never
   reaches, so in a saved graph only one that overruns for all sizes is. */
typedef enum { BOUNDS_OF_SOURCE, BOUNDS_OF_SAVED_GRAPH } BoundsRule;

/* Reports maps with a provable race and accesses provably out of bounds, with witnesses. */
bool analysis_validate(Analysis *analysis, const Graph *graph, BoundsRule rule,
                       Diagnostics *diagnostics);

#endif
