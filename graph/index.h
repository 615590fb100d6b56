/* Index expressions: mathematical integers in one canonical form.

   An index is a constant plus a sorted sum of distinct atoms with non-zero coefficients. Indices
   are immutable and share structure freely. If a coefficient leaves 64 bits, or a product grows
   too many terms, the result is marked `overflowed`; the mark spreads, and validation refuses it.
 */
#ifndef GRAPH_INDEX_H
#define GRAPH_INDEX_H

#include "graph/variable.h"

typedef enum {
    ATOM_SYMBOL,
    ATOM_PRODUCT,  /* of two or more operands, each a lone atom */
    ATOM_QUOTIENT, /* operands[0] / operands[1], rounded down */
    ATOM_MODULO,   /* what that leaves, with the divisor's sign */
    ATOM_MIN,      /* of two or more operands */
    ATOM_MAX,
    ATOM_VALUE, /* an i64 value expression that has no other form: it usually reads data */
} AtomKind;

typedef struct {
    AtomKind kind;
    Variable *symbol;
    const Expr *value;
    const Index *const *operands;
    int operand_count;
} Atom;

typedef struct {
    int64_t coefficient;
    const Atom *atom;
} Term;

struct Index {
    int64_t constant;
    const Term *terms;
    int term_count;
    int size;       /* atoms at every depth */
    bool has_value; /* an ATOM_VALUE occurs at some depth */
    bool overflowed;
};

typedef VECTOR(const Index *) IndexList;

/* A constant has no array of terms, and C allows no arithmetic on NULL. */
#define for_each_term(term, index)                                                               \
    for (const Term *term = (index)->terms; term && term < (index)->terms + (index)->term_count; \
         term++)

const Index *index_constant(Arena *arena, int64_t constant);
const Index *index_symbol(Arena *arena, Variable *symbol);
const Index *index_of_atom(Arena *arena, const Atom *atom);
const Index *index_add(Arena *arena, const Index *left, const Index *right);
const Index *index_subtract(Arena *arena, const Index *left, const Index *right);
const Index *index_offset(Arena *arena, const Index *index, int64_t offset);
const Index *index_scale(Arena *arena, const Index *index, int64_t factor);
const Index *index_multiply(Arena *arena, const Index *left, const Index *right);
const Index *index_floor_divide(Arena *arena, const Index *dividend, const Index *divisor);
const Index *index_modulo(Arena *arena, const Index *dividend, const Index *divisor);
const Index *index_min(Arena *arena, const Index *left, const Index *right);
const Index *index_max(Arena *arena, const Index *left, const Index *right);

/* The same index, with no part left in another arena but its symbols and ATOM_VALUE expressions. */
const Index *index_copy(Arena *arena, const Index *index);

/* For a positive divisor. */
const Index *index_ceiling_divide(Arena *arena, const Index *dividend, const Index *divisor);

/* The operands of a product; for any other atom, itself. */
IndexList atom_factors(Arena *arena, const Atom *atom);

/* The quotient, if it leaves nothing over; else NULL. A divisor with no atom is a number. */
const Index *index_divide_term(Arena *arena, Term term, Term divisor);

/* Applies the operation of an atom with operands to two indices. */
const Index *index_combine(Arena *arena, AtomKind kind, const Index *left, const Index *right);

/* The index with `value` in the place of the atom of `term`, which is one of its terms. */
const Index *index_replace_term(Arena *arena, const Index *index, const Term *term,
                                const Index *value);

/* A total order on structure. */
int index_compare(const Index *left, const Index *right);
bool index_equal(const Index *left, const Index *right);
bool indices_equal(const Index *const *left, const Index *const *right, int count);

/* `constant` may be NULL. */
bool index_is_constant(const Index *index, int64_t *constant);
bool index_is(const Index *index, int64_t constant);

/* The atom or the symbol that the index consists of, or NULL. */
const Atom *index_as_atom(const Index *index);
Variable *index_as_symbol(const Index *index);

/* Whether the symbol or array occurs at any depth. */
bool index_mentions(const Index *index, const Variable *variable);

/* Whether the index is `coefficient * symbol` plus terms free of the symbol. */
bool index_is_linear_in(const Index *index, const Variable *symbol, int64_t *coefficient);

/* Cheap and incomplete: knows that sizes are not negative, and nothing about iterators. */
bool index_is_nonnegative(const Index *index);

typedef enum { BOUND_LOWER, BOUND_UPPER } BoundSide;

static inline BoundSide bound_opposite(BoundSide side)
{
    return side == BOUND_LOWER ? BOUND_UPPER : BOUND_LOWER;
}

/* A bound, free of `symbol`, on the index while `low <= symbol <= high`; or NULL, also if the
   bound would be too long to be of use. */
const Index *index_bound(Arena *arena, const Index *index, BoundSide side, const Variable *symbol,
                         const Index *low, const Index *high);

/* The values begin, begin + step, ... before `end`. A negative step counts down; a step of zero
   makes the range empty. All three are evaluated once, before the first value is bound. */
typedef struct {
    Variable *iterator;
    const Index *begin, *end, *step;
} Range;

typedef VECTOR(Range) RangeList;

/* A range with step 1 and a new iterator. */
Range range_create(Arena *arena, const char *name, const Index *begin, const Index *end);

/* How many values it has, or something below 1 if it has none. */
const Index *range_count(Arena *arena, const Range *range);

/* Bounds, both included, on the values of a range that is not empty. */
const Index *range_lowest(Arena *arena, const Range *range);
const Index *range_highest(Arena *arena, const Range *range);

bool range_mentions(const Range *range, const Variable *variable);

#endif
