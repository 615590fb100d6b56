/* What the parts of the lowering from C share.

   Lowering an expression appends the statements that its side effects need to the current region,
   and returns what is left: a value that only reads. A refusal leaves by longjmp. */
#ifndef FRONTEND_C_LOWERING_H
#define FRONTEND_C_LOWERING_H

#include "frontend/c/lower.h"
#include "graph/edit.h"

/* A size_t parameter above this is the size of nothing in memory, and fails a requirement. */
#define C_SIZE_LIMIT (INT64_C(1) << 48)

/* ---- What the text says, before any of it is lowered (lower_survey.c). */

typedef struct {
    int assignments; /* with `=`, not counting the initializer */
    int updates;     /* with `+=`, `++` and the like */
    bool is_addressed;
    bool is_copied, is_given_copy; /* a pointer that is the right, or the left side of `p = q` */
    bool steers;                   /* a loop, a subscript or an extent depends on it */
    /* The initializer or assignment that comes before every use, if there is one. */
    const CExpr *definition;
    const bool *is_definition_visible;
    int mentions;
    int accesses;                  /* the mentions that assign it, or go through it to memory */
    Table live_after, live_labels; /* the loops and labels after which it may be read */
    bool has_liveness;
} Usage;

typedef struct {
    bool is_reached, is_passed, is_backward; /* by a goto; by the survey; by a later goto */
} LabelUsage;

typedef struct {
    bool is_done;
    bool makes_callbacks; /* itself or through its callees */
    Table labels;         /* name -> LabelUsage */
    Table instances;      /* of lower_call.c */
} FunctionUsage;

/* Which of a kernel's graphs to make. */
typedef struct {
    bool follows_swaps;  /* as lower_swap.c does, which is the second thing tried */
    bool is_general;     /* it runs when the guard fails, so it may assume nothing */
    bool shares_globals; /* even a scalar that is never assigned may change, through a pointer */
} Manner;

/* A kernel and all that it calls. */
typedef struct {
    Arena *arena, *scratch;
    CFile *file;
    Table variables, functions; /* -> Usage, FunctionUsage */
    int call_depth;
    const CFunction *kernel;
    Manner manner;
    bool relies_on_guard;      /* so that another graph must serve the calls that fail it */
    Table foreign;             /* by name: the callbacks that no system header declares */
    const CExpr *foreign_call; /* the first call of one */
    CRefusal *refusal;
    jmp_buf failure;
} Family;

/* The first is the way round, or NULL. */
_Noreturn void c_refuse(Family *family, Location location, const char *way_round,
                        const char *format, ...) PRINTF_LIKE(4, 5);

FunctionUsage *c_survey(Family *family, CFunction *function, Location call);
Usage *c_usage(Family *family, const CVariable *variable);

/* Whether every use sees the value of `definition`; and whether it keeps its first value. */
bool c_is_defined_once(Family *family, const CVariable *variable);
bool c_is_unchanged(Family *family, const CVariable *variable);

const CExpr *c_strip_casts(const CExpr *expr);
bool c_is_pointer(const CType *type); /* or an array, which decays to one */
bool c_is_integer(const CType *type);
bool c_is_null(const CExpr *expr);
bool c_mentions(const CExpr *expr, const CVariable *variable);

/* What running a loop's body may do. */
typedef struct {
    bool leaves;          /* by break, goto or return */
    bool continues;       /* this loop */
    bool calls;           /* anything but mathematics */
    bool makes_callbacks; /* which need not return */
    bool writes_counter;
} Conduct;
Conduct c_conduct(Family *family, const CStatement *body, const CVariable *counter);

/* Whether the value that a local has when `loop` is left may be read (lower_liveness.c). */
bool c_is_live_after(Family *family, CFunction *function, const CStatement *loop,
                     const CVariable *variable);

/* ---- Values. */

typedef struct {
    const Expr *value; /* of its C type */
    /* Of an integer: the same as index arithmetic. It is exact, or for a u64 at least right modulo
       2^64, which is all that a subscript needs. */
    const Index *index;
    bool is_exact;
} Number;

/* A place in an array, and what C thinks lies there. */
typedef struct {
    Variable *array;
    const Index *at[RANK_LIMIT];
    const Index *rows[RANK_LIMIT]; /* the extents of what it points to, if that is an array */
    int row_count;
    unsigned loose;  /* bit d: subscript d may run past its extent, into the next row */
    bool is_flat;    /* `rows` are not the array's, so it moves along the last dimension */
    bool is_table;   /* the rows are reached through a table of pointers */
    bool is_untyped; /* cast to a type that does not say how to move */
} Pointer;

/* What a C variable stands for. */
typedef struct {
    Variable *scalar; /* that holds a number, or the offset of a pointer that moves */
    Number number;    /* where no scalar does */
    Pointer pointer;
    Variable *selector;            /* says which buffer a swapped pointer has */
    const Index *rows[RANK_LIMIT]; /* of a pointer's type */
    int row_count;
    Region *region; /* of its declaration */
} Object;

/* ---- One function. */

typedef struct {
    int64_t low, high; /* INT64_MIN and INT64_MAX stand for no bound */
} Interval;

typedef struct {
    const Index *margin; /* is not negative; or NULL, and */
    const Variable *symbol;
    Interval interval; /* holds the symbol */
} Fact;

enum { NO_BUFFER = -1 };

/* A swapped pointer gets the buffer of `source` or, without one, that with a number. */
typedef struct {
    const CVariable *target, *source;
    int buffer;
    bool is_sure; /* no test or loop stands around it */
} Move;

typedef VECTOR(Move) MoveList;
typedef VECTOR(const int *) HoldingList;

/* Each case has a buffer for each pointer, or NO_BUFFER where that is not set. With no cases, any
   pointer may have any buffer. */
typedef struct {
    VECTOR(const CVariable *) pointers;
    HoldingList cases;
} Holdings;

/* Where a jump may go. */
typedef struct Target Target;
struct Target {
    const Target *outer;
    Node *node;        /* that the jump leaves */
    const char *label; /* of a goto; else it is for a break */
    Node *iteration;   /* for a continue: the loop, or a scope around its body */
    Variable *next;    /* in a machine, where a goto sets this to `position` */
    int position;
    Assignment on_leaving; /* gives a counter its last value, if that is read */
};

typedef struct {
    Family *family;
    Arena *arena;
    CFunction *function;
    Graph *graph;
    Region *region; /* that statements are appended to */
    Location location;
    Table objects; /* CVariable -> Object */
    Table names;   /* Node -> the label that the source gives it */
    Table uncounted;
    VECTOR(Fact) facts;
    const Target *targets;
    VECTOR(Pointer) buffers; /* that pointers swap */
    MoveList set_up;         /* before the first loop that copies them, and their first use */
    bool has_copied_in_loop;
    bool has_loose_set_up; /* a buffer was added after that */
    bool has_versions;
    Holdings holdings; /* that the current version stands for */
    int version_count; /* of the current statement */
    Variable *result;
    VariableList restricted;           /* the parameters declared `restrict` */
    VECTOR(const CVariable *) globals; /* those used, and the parameters that stand for them */
    VariableList global_parameters;
    bool is_guarded;    /* its arrays do not overlap, and it may make requirements */
    bool is_addressing; /* the value being lowered goes into a subscript or a bound */
    bool is_row_length; /* it is one of a parameter, and so must be an index of symbols alone */
    ExprList requirements;
    VariableList nullable, presences; /* the parameters tested for null, and a symbol for each */
} Lowering;

#define REFUSE(lowering, way_round, ...) \
    c_refuse((lowering)->family, (lowering)->location, way_round, __VA_ARGS__)

/* lower.c. The graph's parameters are the function's, its result, then its globals. `is_size` says
   which of the 64-bit unsigned parameters are symbols. */
Lowering *c_lower_function(Family *family, CFunction *function, const bool *is_size);

/* lower_finish.c: gives labels, and declares each transient where all its uses see it. */
void c_finish(Lowering *lowering);

/* lower_facts.c. Restore `facts.count` to forget. */
Interval c_type_interval(Type type);
Interval c_interval(Lowering *lowering, const Index *index);
void c_assume_interval(Lowering *lowering, const Variable *symbol, Interval interval);
void c_assume_at_most(Lowering *lowering, const Index *left, const Index *right);
void c_assume_condition(Lowering *lowering, const Expr *condition, bool truth);
void c_assume_range(Lowering *lowering, const Range *range, bool ascends);
bool c_prove_at_most(Lowering *lowering, const Index *left, const Index *right);
bool c_prove_between(Lowering *lowering, int64_t low, const Index *index, int64_t high);
bool c_may_fault(const Index *index); /* so that it may not be evaluated early */

/* lower_require.c. The first is whether an `unsigned` index, given the guard, does not wrap. */
bool c_require_unwrapped(Lowering *lowering, const Index *index, bool is_nonnegative);

/* Whether neither is negative, so that C's division rounds down: by proof, or by the guard. */
bool c_ensure_nonnegative(Lowering *lowering, const Index *dividend, const Index *divisor);
const Expr *c_presence(Lowering *lowering, Variable *array); /* NULL if it cannot be known */
Number c_lower_steering(Lowering *lowering, const CExpr *expr, bool steers);

/* lower_number.c */
Number c_number(Lowering *lowering, const Expr *value);
Number c_number_from_index(Lowering *lowering, Type type, const Index *index);
Number c_convert(Lowering *lowering, Number number, Type type);
Number c_unary(Lowering *lowering, COperator op, Number operand);
Number c_arithmetic(Lowering *lowering, COperator op, Number left, Number right);
Number c_choose(Lowering *lowering, const Expr *condition, Number chosen, Number other);
const Expr *c_compare(Lowering *lowering, COperator op, Number left, Number right);
const Expr *c_truth(Lowering *lowering, Number number);

/* lower_expression.c */
Number c_lower_value(Lowering *lowering, const CExpr *expr);
const Expr *c_lower_condition(Lowering *lowering, const CExpr *expr);
void c_lower_effect(Lowering *lowering, const CExpr *expr);
void c_lower_sides(Lowering *lowering, const CExpr *comparison, Number sides[2]);
Type c_number_type(Lowering *lowering, const CType *type);
Node *c_append(Lowering *lowering, Node *node);
void c_store(Lowering *lowering, const Expr *target, Operator update, const Expr *value);
Variable *c_scalar(Lowering *lowering, const char *name, Type type);
Number c_snapshot(Lowering *lowering, const char *name, Number number); /* keeps today's value */
Number c_shareable(Lowering *lowering, Number number); /* small enough to write several times */

/* lower_pointer.c */
Pointer c_pointer_to(Lowering *lowering, Variable *array);
Pointer c_lower_pointer(Lowering *lowering, const CExpr *expr);
void c_assign_pointer(Lowering *lowering, const CExpr *assignment);
Pointer c_locate(Lowering *lowering, const CExpr *lvalue);
Pointer c_pointer_add(Lowering *lowering, Pointer pointer, const Index *count);
Pointer c_pointer_enter(Pointer pointer); /* from a row to the first thing in it */
Pointer c_pointer_retype(Lowering *lowering, Pointer pointer, const Index *const *rows, int count);
Pointer c_pointer_freeze(Lowering *lowering, const char *name, Pointer pointer);
int c_pointer_dimension(const Pointer *pointer); /* that it moves along */
const Index *c_pointer_distance(Lowering *lowering, Pointer to, Pointer from);
const Expr *c_element(Lowering *lowering, Pointer pointer);
void c_check_elements(Lowering *lowering, const Pointer *pointer, const CType *type);

/* lower_variable.c */
Object *c_object(Lowering *lowering, const CVariable *variable);
Object *c_object_create(Lowering *lowering, const CVariable *variable);
Variable *c_declare_parameter(Lowering *lowering, const CVariable *variable, bool is_size);
void c_declare_local(Lowering *lowering, const CVariable *variable); /* with no value yet */
void c_initialize(Lowering *lowering, const CVariable *variable, const CExpr *value);
void c_bind_number(Lowering *lowering, const CVariable *variable, Number number);
void c_bind_pointer(Lowering *lowering, const CVariable *variable, Pointer pointer);
/* `value`, or a symbol that keeps it in a new scope, which becomes the current region. */
const Index *c_bind(Lowering *lowering, const char *name, const Index *value);
const Index *c_extent(Lowering *lowering, const char *array, const Index *extent);
const CType *c_element_type(const CType *type); /* behind a pointer's rows */
bool c_is_table(const CType *type);

/* lower_swap.c. The last two are false, and do nothing, where no swapped pointer is concerned. */
bool c_swaps(Lowering *lowering, const CVariable *variable);
void c_add_buffer(Lowering *lowering, const CVariable *variable, Pointer pointer);
bool c_copy_selector(Lowering *lowering, const CVariable *variable, const CExpr *value);
bool c_lower_versions(Lowering *lowering, const CStatement *statement);

/* ---- lower_holdings.c */

Holdings c_holdings_find(Lowering *lowering);

/* The pointer's place in each case, or -1. */
int c_holdings_position(const Holdings *holdings, const CVariable *pointer);

/* lower_memory.c */
Variable *c_constant_array(Lowering *lowering, const CVariable *variable);
Variable *c_constant_string(Lowering *lowering, const CExpr *literal);
void c_initialize_array(Lowering *lowering, Variable *array, const CExpr *list);
bool c_allocate(Lowering *lowering, const CVariable *variable, const CExpr *value);
bool c_lower_memory_call(Lowering *lowering, const CExpr *call);

/* lower_library.c. The name of a function of the C library, else "". */
const char *c_library_name(const CFunction *function);
bool c_is_mathematics(const CFunction *function);
Number c_lower_mathematics(Lowering *lowering, const CExpr *call);

/* lower_call.c */
Number c_lower_call(Lowering *lowering, const CExpr *call, bool wants_result);
const Expr *c_external_call(Lowering *lowering, const CExpr *call, bool is_pure);

/* lower_statement.c and lower_loop.c */
void c_lower_statement(Lowering *lowering, const CStatement *statement);
void c_lower_into(Lowering *lowering, Region *region, const CStatement *statement);
Node *c_lower_loop(Lowering *lowering, const CStatement *statement);

#endif
