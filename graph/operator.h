/* The operators and mathematical functions of value expressions, and what they compute.

   All operands of an operation have one type, except the bool that a select tests. Unsigned
   arithmetic and arithmetic on i8 and i16 wrap. As in C, the result is undefined when i32 or i64
   arithmetic overflows, an integer is divided by zero, or a shift count is not below the width. */
#ifndef GRAPH_OPERATOR_H
#define GRAPH_OPERATOR_H

#include "graph/type.h"

typedef enum {
    OP_NONE,
    OP_NEGATE,
    OP_NOT,
    OP_BIT_NOT,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,       /* floating only */
    OP_FLOOR_DIVIDE, /* rounds down; for reals, floor(a / b) */
    OP_MODULO,       /* has the divisor's sign; for reals, fmod moved by b where the signs differ */
    OP_QUOTIENT,     /* C's integer division */
    OP_REMAINDER,    /* C's % */
    OP_SHIFT_LEFT,   /* wraps for every type */
    OP_SHIFT_RIGHT,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_AND, /* these three evaluate their later operands only as needed */
    OP_OR,
    OP_SELECT,
    OP_MIN, /* a < b ? a : b */
    OP_MAX, /* a > b ? a : b */
    OP_ABS,
    OP_REAL,
    OP_IMAGINARY,
    OP_CONJUGATE,
    OP_COMPLEX,
    OP_IS_NAN,
    OP_IS_INFINITE,
    /* From here on, each is the <math.h> function of the same name. */
    OP_SQRT,
    OP_CBRT,
    OP_EXP,
    OP_EXP2,
    OP_EXPM1,
    OP_LOG,
    OP_LOG2,
    OP_LOG10,
    OP_LOG1P,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_ASIN,
    OP_ACOS,
    OP_ATAN,
    OP_SINH,
    OP_COSH,
    OP_TANH,
    OP_ASINH,
    OP_ACOSH,
    OP_ATANH,
    OP_ERF,
    OP_ERFC,
    OP_TGAMMA,
    OP_FLOOR,
    OP_CEIL,
    OP_TRUNC,
    OP_ROUND,
    OP_RINT,
    OP_POW,
    OP_ATAN2,
    OP_HYPOT,
    OP_FMOD,
    OP_FMIN,
    OP_FMAX,
    OP_COPYSIGN,
    OP_FMA,
    OP_COUNT
} Operator;

/* Python's order, loosest first. */
typedef enum {
    PRECEDENCE_CONDITIONAL,
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_NOT,
    PRECEDENCE_COMPARE,
    PRECEDENCE_BIT_OR,
    PRECEDENCE_BIT_XOR,
    PRECEDENCE_BIT_AND,
    PRECEDENCE_SHIFT,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_SIGN,
    PRECEDENCE_CALL, /* written as `name(operands)` */
} Precedence;

typedef struct {
    const char *name;
    int arity;
    unsigned classes; /* of the operand types it takes */
    Precedence precedence;
} OperatorInfo;

const OperatorInfo *operator_info(Operator op);

/* The prefix or infix operator with that spelling and arity; or, for `operator_named`, the one
   written as a call. OP_NONE if there is none. */
Operator operator_spelled(const char *spelling, int arity);
Operator operator_named(const char *name);

Type operator_result_type(Operator op, Type operand_type);
bool operator_is_comparison(Operator op);
bool operator_is_library_function(Operator op);

/* Whether it may be the operator of an update: + * min max & | ^. The update `x op= v` stores
   `x op v`, but min(v, x) and max(v, x), which ignore a `v` that is NaN. */
bool operator_is_update(Operator op);

/* The value that an update leaves every element unchanged by (-0.0 for a floating sum). */
Value operator_identity(Operator op, Type type);

/* Whether reordering updates with this operator can change the rounding. */
bool operator_update_rounds(Operator op, Type type);

/* How many operations on integers or reals one application counts as (docs/profiling.md). */
int operator_weight(Operator op, Type operand_type);

/* Computes one operation on operands of `type`. False if the result is undefined. */
bool operator_apply(Operator op, Type type, const Value *operands, Value *result);

#endif
