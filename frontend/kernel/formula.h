/* The expressions of one statement, between their text and their nodes.

   Reading them gives typed expressions, and three things beside: the *counters* that the statement
   runs over, the *limits* that its accesses put on them, and the *steps* (reductions, callbacks and
   lazy choices around those) that need nodes of their own. An expression holds a scalar in the
   place of each step. Then the missing ranges are inferred, and a nest of maps is built. */
#ifndef FRONTEND_KERNEL_FORMULA_H
#define FRONTEND_KERNEL_FORMULA_H

#include "frontend/kernel/builder.h"

typedef enum {
    COUNTER_RANGED,   /* `i in 0:n` */
    COUNTER_INFERRED, /* has no ends until `box_infer` */
    COUNTER_AXIS,     /* a dimension of slices and whole arrays; it starts at 0 */
} CounterKind;

typedef struct Step Step;

typedef struct {
    CounterKind kind;
    Range range;
    const Step *reduction; /* that runs over it, or NULL */
    int depth;             /* how many reductions it is in, its own included */
    bool is_unbound;       /* never declared, so perhaps a misspelt name */
} Counter;

typedef VECTOR(Counter *) CounterList;

/* An access needs `0 <= position < extent`. */
typedef struct {
    const Index *position, *extent;
} Limit;

typedef VECTOR(Step *) StepList;

/* A value, and the steps that it needs first. */
typedef struct {
    StepList steps;
    const Expr *value;
} Part;

typedef enum { STEP_REDUCTION, STEP_CALLBACK, STEP_CHOICE } StepKind;

struct Step {
    StepKind kind;
    Location location;
    const char *name;
    Variable *result; /* NULL if it is dropped */
    Part parts[3];    /* the operand; the call; or the condition and the two choices */
    Operator op;
    CounterList counters;
    int first_limit, end_limit; /* those of its accesses */
    bool has_callback, may_divide_by_zero;
    int level;        /* how many counters of the nest around it are bound when it runs */
    bool needs_guard; /* it may run only if the remaining ranges are not empty */
};

/* While a tap of a derivative or a corner of a cell is read, an index stands for another value. */
typedef struct {
    Variable *symbol;
    const Index *value;
    int uses;
} Shift;

/* Which point of the grid an expression is about. Unlike other names, an axis means the innermost
   index of its name wherever it is written, so that a def can hold part of an equation. */
typedef struct {
    VECTOR(Entity *) indices; /* that the statement declares, outermost first */
    VECTOR(Shift) shifts;
} GridPoint;

/* An element as it was written: its positions count from 0, but have not wrapped around a ring. */
typedef struct {
    Variable *variable;
    IndexList positions;
} Element;

/* A time level of a ring that the statement reads. */
typedef struct {
    const Variable *ring;
    int dimension;
    const Index *position;
} Level;

typedef struct {
    Builder *builder;
    Arena *arena;
    Scope *unbound; /* declares unknown names as counters; NULL where they are errors */
    CounterList counters;
    VECTOR(Limit) limits;
    StepList steps;
    int depth, division_count;
    GridPoint point;
    VECTOR(Level) levels;
    Element target;    /* of an assignment */
    Variable *unknown; /* stands for the target while an equation is read */
} Formula;

/* Which element of arrays an expression stands for. Axes are added as they are needed. */
typedef struct {
    IndexList positions;
    CounterList axes;
    int depth;
} Frame;

/* Where an expression stands. */
typedef struct {
    Scope *scope;
    Frame *frame;
    int first_axis;
    bool is_target;   /* it is the left side of an assignment */
    bool wants_array; /* the bare name of a field means all of it, and not one point */
} Site;

/* How far a formula had come, so that a step can take what was added since. */
typedef struct {
    int steps, limits, divisions;
} Mark;

/* ---- formula.c */

Formula formula_start(Builder *builder, bool takes_unbound);
Site formula_site(Formula *formula, Scope *scope);
Mark formula_mark(const Formula *formula);

/* Reads the range of `i in 0:n`; the iterator is left as it is. */
void formula_read_range(Formula *formula, Site site, const Syntax *syntax, Range *range);

/* Declares a name that the statement uses as an index without declaring it. */
Entity *formula_declare_unbound(Formula *formula, const char *name, Location location);

/* Declares `i` or `i in 0:n` in the site's scope. */
Counter *formula_declare_counter(Formula *formula, Site site, const Syntax *syntax);
const Index *formula_axis(Formula *formula, Site site, int axis, Location location);
void frame_close(Frame *frame, IndexList extents);

/* The counters outside all reductions, in an order in which a range uses only earlier ones. */
CounterList formula_outer_counters(const Formula *formula, Location location);

/* Removes and returns the steps from a position on. */
StepList formula_take_steps(Formula *formula, int first);

/* Adds a step that covers what was read since `mark`, and gives the scalar that holds its value. */
const Expr *formula_add_step(Formula *formula, Step step, Mark mark, Type type, IndexList extents);

/* A range that is still to be inferred mentions nothing that its subscripts do not. */
bool step_mentions(const Step *step, const Variable *variable);

/* Whether it is an element of a variable, and not the result of a step or any other value. */
bool formula_is_variable(const Expr *expr);

/* Whether the index uses the result of a step, which hides the counters that it depends on. */
bool formula_uses_step(const Index *index);

/* ---- expression.c */

Operand expression_read(Formula *formula, Site site, const Syntax *syntax);
Operand expression_read_scalar(Formula *formula, Site site, const Syntax *syntax, const char *role);
const Index *expression_read_index(Formula *formula, Site site, const Syntax *syntax,
                                   const char *role);
const Index *expression_as_index(Formula *formula, Operand operand, Location location,
                                 const char *role);

/* Follows parameters of defs to their arguments; NULL for an unknown name. */
Entity *expression_resolve(Formula *formula, Site site, const char *name);

/* The extents of an operation on two operands. */
IndexList expression_join_extents(Formula *formula, IndexList left, IndexList right,
                                  Location location);

/* ---- subscript.c */

/* `syntax` is a subscript, or the name of the whole variable. */
Operand subscript_read(Formula *formula, Site site, const Syntax *syntax, const Entity *entity);

/* Reads the target of an assignment, whose subscripts may declare indices: `u[x in 0:4]`. */
Operand subscript_read_target(Formula *formula, Site site, const Syntax *syntax);

/* ---- grid.c */

/* The index that an axis means in this statement, or NULL if there is none yet. */
Entity *grid_find_index(const Formula *formula, const GridAxis *axis);

/* The same, declared as an unbound index if need be. */
Variable *grid_index(Formula *formula, const GridAxis *axis, Location location);

/* Gives a range the ends of the axis that its iterator is named after, if that has any. */
bool grid_read_range(Formula *formula, Range *range);

/* Where the text of the grid has its meaning: like a def's, among the globals and the parameters.
 */
Site grid_site(Formula *formula);

/* The value of an option that is an integer constant in a range. */
int grid_read_count(Formula *formula, Site site, const Syntax *syntax, const char *role, int least,
                    int most);

/* A spacing, an origin or a coordinate. */
Operand grid_read_length(Formula *formula, Site site, const Syntax *syntax, const char *role);

/* Adds a dimension to a layout. Gives its extent if it is `x`, `x in 0:n` or `t % 3` for an axis,
   and otherwise NULL. Closing empties a layout that has no axis. */
const Index *grid_read_dimension(Formula *formula, Site site, const Syntax *syntax, Layout *layout);
void grid_close_layout(Layout *layout);

/* The position of the symbol's entry among the shifts; a new one leaves it where it is. */
int grid_open_shift(Formula *formula, Variable *symbol);
const Index *grid_shift(Formula *formula, const Index *index);

/* ---- derivative.c */

Operand derivative_read(Formula *formula, Site site, const Syntax *call);
Operand derivative_read_laplacian(Formula *formula, Site site, const Syntax *call);

/* ---- equation.c */

Operand equation_solve(Formula *formula, Site site, const Syntax *call);

/* Whether an element that an equation reads is its unknown. Refuses a shifted one. */
bool equation_is_unknown(const Formula *formula, Element element, Location location);

/* ---- points.c */

/* Builds an assignment whose right side is `inject(...)` or `interpolate(...)`; false for others.
 */
bool points_build(Builder *builder, const Statement *statement);
_Noreturn Operand points_refuse_operand(Formula *formula, Site site, const Syntax *call);

/* ---- function.c */

Operand function_read_call(Formula *formula, Site site, const Syntax *call);
Operand function_expand_def(Formula *formula, Site site, const Syntax *use, const Entity *def);
Operand function_read_operation(Formula *formula, Site site, const Syntax *syntax, Operator op);
void function_check_count(const Builder *builder, const Syntax *call, int wanted);

/* ---- extern.c */

/* `is_dropped` allows a function with no result, and gives no expression for a callback. */
Operand extern_read_call(Formula *formula, Site site, const Syntax *call,
                         const Statement *declaration, bool is_dropped);

/* ---- typing.c */

Operand typing_operate(Formula *formula, Operator op, const Operand *operands, Location location);
Operand typing_power(Formula *formula, Operand base, Operand exponent, int64_t base_size,
                     Location location);
Type typing_common(Operand left, Operand right);

/* Converts as an assignment does. */
const Expr *typing_convert(Formula *formula, Operand operand, Type type, Location location);

/* ---- proof.c. Cheap and incomplete; these know the ranges of the loops around the statement. */

bool proof_nonnegative(const Builder *builder, const Index *index);

/* The same if the sizes of a callee are taken at their word. It decides what a text means, which
   must not depend on whether the kernel is the entry. */
bool proof_nonnegative_as_declared(const Builder *builder, const Index *index);

const Index *proof_min(const Builder *builder, const Index *left, const Index *right);
const Index *proof_max(const Builder *builder, const Index *left, const Index *right);

/* Whether two extents are unequal, leaving aside that sizes may be zero. */
bool proof_extents_differ(const Builder *builder, const Index *left, const Index *right);

/* If the index is the least or the greatest of several others, gives them. */
IndexList proof_split(Arena *arena, const Index *index, bool *is_least);

/* ---- box.c */

/* Gives every inferred counter its range. The formula's counters are then outermost first. */
void box_infer(Formula *formula);

/* A bound on an index over all counters, or NULL. */
const Index *box_bound(const Formula *formula, const Index *index, BoundSide side);

/* ---- nest.c */

typedef struct {
    CounterList counters;
    StepList steps;
    Location location;
    bool is_sequential;
} Nest;

/* Decides how far out each step can run. */
void nest_plan(const Formula *formula, Nest *nest);

/* Builds the steps that come before all ranges, and removes them from the nest. */
void nest_build_outer_steps(Formula *formula, Nest *nest, const Label *owner);

/* Builds the maps, loops and steps of a planned nest, and moves the builder's place to its
   innermost body. Returns the label for the node that goes there. */
Label *nest_open(Formula *formula, Nest nest, Label *label);

/* Builds a nest around one assignment. */
void nest_assign(Formula *formula, Nest nest, Label *label, Assignment assignment);

/* Builds the steps of a formula that has no counters outside its reductions. */
void nest_build_steps(Formula *formula, const Label *owner);

/* The label of a statement that is built as this nest. */
Label *nest_label(Builder *builder, const Nest *nest, const Statement *statement, const char *name);

/* ---- overlap.c */

/* Whether an iteration of a planned nest may read what another one writes. */
bool overlap_exists(const Formula *formula, const Nest *nest, const Assignment *assignment);

/* Builds the assignment through a temporary, so that all of it is read before any is written. */
void overlap_assign(Formula *formula, Nest nest, Label *label, Assignment assignment);

/* Whether two elements of one array can be the same only if the first `count` iterators are. */
bool overlap_is_private(VariableList iterators, int count, const Expr *first, const Expr *second);

/* Whether two subscripts are different for all values of the counters. */
bool overlap_is_apart(const Formula *formula, const Index *first, const Index *second);

/* Whether two elements of one array are different for all values of the counters. */
bool overlap_is_disjoint(const Formula *formula, const Expr *first, const Expr *second);

/* ---- assignment.c */

/* The variable that the left side of an assignment names. */
const Entity *assignment_find_target(Formula *formula, Site site, const Syntax *target);

/* Refuses a named index that is in `counters` but not on the left of `=`. */
_Noreturn void assignment_refuse_index(const Formula *formula, const Counter *counter);

/* The extents that an assignment of `value` to `target` runs over. */
IndexList assignment_extents(Formula *formula, IndexList target, IndexList value,
                             Location location);

#endif
