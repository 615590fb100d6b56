/* Value expressions: immutable trees with exact types, explicit casts and a fixed order.

   The constructors keep one form for each of two things: i64 arithmetic on symbols and constants
   is always an EXPR_INDEX, and a cast, a negation or `complex` of literals is a literal. */
#ifndef GRAPH_EXPR_H
#define GRAPH_EXPR_H

#include "graph/index.h"
#include "graph/operator.h"

/* Readers refuse deeper expressions, and steps do not build them. */
#define EXPR_DEPTH_LIMIT 2000

typedef enum {
    EXPR_LITERAL,   /* of any type but i64 */
    EXPR_INDEX,     /* i64, and free of ATOM_VALUE */
    EXPR_ELEMENT,   /* `variable[subscripts]`; a scalar has no subscripts */
    EXPR_ADDRESS,   /* of such an element, as an argument of a call; the whole array is exposed */
    EXPR_CAST,      /* of operands[0] */
    EXPR_OPERATION, /* `op` on the operands */
    EXPR_CALL,      /* of `function`; a callback only as the whole value of a statement */
} ExprKind;

struct Expr {
    ExprKind kind;
    Type type;
    int depth;
    int operand_count;
    const Expr *const *operands;
    union {
        Value literal;
        const Index *index;
        Operator op;
        Function *function;
        struct {
            Variable *variable;
            const Index *const *subscripts; /* `variable->rank` of them */
        };
    };
};

typedef VECTOR(const Expr *) ExprList;

/* Constructors copy the arrays that they are given. Types are checked by validation, not here. */
const Expr *expr_literal(Arena *arena, Type type, Value value);
const Expr *expr_integer(Arena *arena, Type type, int64_t number); /* converted to any type */
const Expr *expr_bool(Arena *arena, bool truth);
const Expr *expr_element(Arena *arena, Variable *array, const Index *const *subscripts);
const Expr *expr_address(Arena *arena, Variable *array, const Index *const *subscripts);
const Expr *expr_cast(Arena *arena, Type type, const Expr *operand);
const Expr *expr_operation(Arena *arena, Operator op, const Expr *const *operands);
const Expr *expr_unary(Arena *arena, Operator op, const Expr *operand);
const Expr *expr_binary(Arena *arena, Operator op, const Expr *left, const Expr *right);
const Expr *expr_select(Arena *arena, const Expr *condition, const Expr *chosen, const Expr *other);
const Expr *expr_call(Arena *arena, Function *function, const Expr *const *arguments, int count);

/* What an element that holds `old` holds after an update with `value`. */
const Expr *expr_updated(Arena *arena, Operator update, const Expr *old, const Expr *value);

/* The value of a symbol (as i64) or of a scalar. */
const Expr *expr_variable(Arena *arena, Variable *variable);

/* The same cast, operation or call on other operands. */
const Expr *expr_with_operands(Arena *arena, const Expr *expr, const Expr *const *operands);

/* Conditions. For `expr_and` and `expr_or`, a NULL operand is left out. */
const Expr *expr_relation(Arena *arena, const Index *left, Operator op, const Index *right);
const Expr *expr_and(Arena *arena, const Expr *left, const Expr *right);
const Expr *expr_or(Arena *arena, const Expr *left, const Expr *right);
const Expr *expr_not(Arena *arena, const Expr *condition);

/* Between the two kinds. An integer or bool expression becomes an index with the same value, in
   which whatever is not exact signed arithmetic is an ATOM_VALUE. */
const Expr *expr_from_index(Arena *arena, const Index *index);
const Index *index_from_expr(Arena *arena, const Expr *expr);
/* What an atom with operands does to them. */
Operator atom_operator(AtomKind kind);

/* A literal or a constant index. `value` may be NULL. */
bool expr_is_constant(const Expr *expr, Value *value);
bool expr_is_callback(const Expr *expr);

/* Whether it evaluates the operands after its first only as needed. */
bool expr_is_lazy(const Expr *expr);

/* The type of the operands that an operation computes with. */
Type expr_operand_type(const Expr *operation);

/* A total order on structure. `expr_equal` also takes NULL. */
int expr_compare(const Expr *left, const Expr *right);
bool expr_equal(const Expr *left, const Expr *right);

/* Whether the symbol or array occurs at any depth. `expr` may be NULL. */
bool expr_mentions(const Expr *expr, const Variable *variable);

/* Calls `found` on the expression and every one inside it, those in subscripts too, outermost
   first, until it returns true; returns that expression or NULL. `expr` may be NULL. */
typedef bool ExprPredicate(const Expr *expr, void *context);
const Expr *expr_find(const Expr *expr, ExprPredicate *found, void *context);
const Expr *index_find(const Index *index, ExprPredicate *found, void *context);

/* Whether it reads an element or a scalar, or makes a call, at any depth. `expr` may be NULL. */
bool expr_reads_data(const Expr *expr);

/* Adds the symbols and arrays that occur to `variables`, each once. `expr` may be NULL. */
void expr_collect_variables(Arena *arena, const Expr *expr, VariableList *variables);
void index_collect_variables(Arena *arena, const Index *index, VariableList *variables);

#endif
