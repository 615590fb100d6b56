/* The course of a graph at given sizes: only its loops and tests, and what each pass costs.

   Sizes and bindings are substituted, nested graphs are opened, and jumps have become tests. What
   is left of an index or a condition is *known*: it names only Levels and Revealeds. */
#ifndef ANALYSIS_COUNT_COURSE_H
#define ANALYSIS_COUNT_COURSE_H

#include "analysis/count.h"
#include "graph/access.h"

typedef enum {
    MEASURE_FLOPS,
    MEASURE_INTEGER_OPERATIONS,
    MEASURE_LOADED,
    MEASURE_STORED,
    MEASURE_EXECUTIONS, /* of the subject */
    MEASURE_COUNT
} Measure;

/* Bounds over all data; `most` may be infinite. */
typedef struct {
    double least[MEASURE_COUNT], most[MEASURE_COUNT];
} Tally;

/* The iterator of a loop in a course. Its symbol's address is its own. */
typedef struct {
    Variable symbol;
    int depth;      /* the loops around it */
    bool is_needed; /* by a range or a test inside; otherwise all iterations cost the same */
} Level;

static inline const Level *level_of(const Variable *symbol)
{
    return (const Level *)symbol;
}

/* Stands for a parameter whose contents are known, as a Level does for an iterator. */
typedef struct {
    Variable array;
    Contents contents;
} Revealed;

/* An access to an array that is declared outside the subject. */
typedef struct {
    const Variable *array;
    const Index *const *subscripts; /* NULL unless all are known */
    bool is_write;
} Contact;

typedef struct Leg Leg;

/* What happens in one pass, in no order. */
typedef struct {
    Tally cost;
    VECTOR(Contact) contacts;
    VECTOR(Leg *) legs;
    bool is_settled;
} Course;

typedef enum {
    LEG_LOOP,
    LEG_TEST,    /* `body` if `condition` holds, else `otherwise` */
    LEG_EITHER,  /* one of the two, as data decides */
    LEG_REPEATS, /* `body` any number of times */
} LegKind;

struct Leg {
    LegKind kind;
    Course *body, *otherwise;
    const Expr *condition;
    Level *level;
    const Index *begin, *distance, *step; /* the range ends at `begin + distance` */
};

typedef struct {
    const Node *subject; /* what is counted; NULL for the whole graph */
    bool is_once;        /* one execution of it, in which the iterators around it are data */
    /* If set, only its loads and stores cost anything, and an update may be only a store. */
    const Variable *array;
    bool updates_only_store;
} Question;

typedef struct {
    Course *course;
    int depth;        /* of the deepest loop */
    int outer_depth;  /* the loops around the subject */
    bool is_repeated; /* the subject lies in a LEG_REPEATS */
} Itinerary;

struct Accountant {
    bool is_hurried;
    Arena *arena;
    const Graph *graph;
    SymbolValueList sizes;
    bool has_jumps;
    Table written;  /* the variables that the graph may write */
    Table revealed; /* parameter -> Revealed */
};

/* ---- course.c */

Itinerary course_plan(Arena *arena, const Accountant *accountant, Question question);

static inline bool course_is_blank(const Course *course)
{
    for (int m = 0; m < MEASURE_COUNT; m++)
        if (course->cost.most[m] > 0)
            return false;
    return course->legs.count == 0;
}

/* ---- settle.c */

/* Drops the legs that cost nothing, and marks the levels that the others need. */
void course_settle(Arena *arena, Course *course);

/* ---- evaluate.c. Whatever is undefined gives 0; a valid run does not get there. */

/* The iterators' values by depth, and how much has been evaluated. */
typedef struct {
    int64_t *values;
    int64_t effort;
} Point;

int64_t point_index(Point *point, const Index *index);
Value point_value(Point *point, const Expr *expr);
int64_t point_trips(Point *point, const Leg *loop);

/* ---- piece.c */

/* Some iterations of a loop. */
typedef struct {
    int64_t first, step, count;
} Progression;

typedef struct {
    int degree;     /* -1 if nothing was proved; */
    int64_t period; /* then, if not 0, every so-manyth iteration may do better */
} Piece;

/* Tries to prove that the cost of these iterations is a polynomial in the iterator. */
Piece piece_prove(Point *point, const Leg *loop, Progression iterations);

/* ---- sum.c */

/* Past `effort_limit` it sets `is_estimate`, and samples instead. */
Tally course_sum(Arena *arena, const Course *course, int depth, int64_t effort_limit,
                 bool *is_estimate);

/* ---- distinct.c */

typedef struct {
    const Variable *array;
    bool is_write;
    Figure elements; /* exact or an upper bound, which may be infinite */
} Reach;

typedef VECTOR(Reach) ReachList;

/* The distinct elements that each execution of the subject reads, and writes, of each array. */
ReachList distinct_find(Arena *arena, const Itinerary *itinerary);

#endif
