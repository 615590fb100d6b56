/* Variables, indices and expressions as C. */
#ifndef CODEGEN_SPELL_H
#define CODEGEN_SPELL_H

#include "codegen/support.h"
#include "codegen/tree.h"
#include "graph/names.h"

/* How tightly a piece of code binds, loosest first. It is coarser than C's own order, because
   compilers and readers want brackets where bits, shifts and logic mix. */
typedef enum {
    LEVEL_CONDITIONAL,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_BITS,
    LEVEL_COMPARE,
    LEVEL_NOT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_PREFIX,
    LEVEL_ATOM,
} Level;

typedef struct {
    const char *text;
    Level level;
} Code;

/* A declaration in the generated file, and what was done with it so far. */
typedef struct {
    const char *name;
    bool is_used, is_written;
    bool is_reference; /* a scalar that is reached through a pointer */
    bool is_nonnegative;
    bool is_outlined; /* declared inside the outlined function being spelt */
    bool is_pointer;  /* so a copy of it reaches the same elements */
    bool is_in_place; /* an array on the stack, or a constant */
    int number;       /* declarations before it */
} Spelling;

/* What the code of a parallel region uses from outside. */
typedef struct {
    int first_number;    /* of a declaration inside */
    Table used, written; /* of Spellings */
} Imports;

typedef struct {
    Variable *variable;
    bool is_written;
} Capture;

typedef struct {
    Arena *arena;
    const Program *program;
    Support support;
    Names names;
    Table spellings;  /* variable -> Spelling */
    Table *captures;  /* in an outlined function: variable from outside -> Capture */
    Imports *imports; /* in a parallel region */
    int declaration_count;
} Speller;

/* ---- Variables and indices (codegen/spell_index.c) */

Spelling *spell_declare(Speller *speller, const Variable *variable);
Spelling *spell_lookup(const Speller *speller, const Variable *variable);

/* The name of a variable, whose use this records. */
const char *spell_use(Speller *speller, Variable *variable, bool is_written);

Code spell_code(Speller *speller, Level level, const char *format, ...) PRINTF_LIKE(3, 4);

/* In brackets if it binds more loosely than `level`. */
const char *spell_at(Speller *speller, Code code, Level level);

/* An i64 that an index is about to use. */
Code spell_for_index(Speller *speller, const Expr *value);

/* Has type int64_t unless it is a constant. */
Code spell_index(Speller *speller, const Index *index);
bool spell_is_nonnegative(const Speller *speller, const Index *index);

/* Bytes for the product of the extents, of which a negative one counts as 0. It saturates. */
const char *spell_bytes(Speller *speller, IndexList extents, int element_size);

Code spell_element(Speller *speller, const Expr *element, bool is_written);

/* ---- Values (codegen/spell_value.c) */

Code spell_literal(Speller *speller, Type type, Value value);
Code spell_expr(Speller *speller, const Expr *expr);

/* The symbol is NULL for an operator that C does not write between its operands. */
const char *spell_infix_symbol(Operator op);
Code spell_infix(Speller *speller, Operator op, Code left, Code right);

/* Of OP_NEGATE or OP_BIT_NOT. */
Code spell_prefix(Speller *speller, Operator op, Code operand);

/* The value of an assignment to a variable of that C type, in a form that draws no warning. */
Code spell_assigned(Speller *speller, const Statement *assignment, const char *type, Code value);

/* `target op= value`, or what C needs instead, with no semicolon. */
const char *spell_update(Speller *speller, Operator op, Type type, Code target, Code value);

/* Whether C has a compound assignment that computes the update. */
bool spell_is_compound(Operator op, Type type);

#endif
