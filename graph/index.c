/* The canonical form of index expressions. */
#include "graph/index.h"

#include "graph/expr.h"

/* Past these an index counts as overflowed, so that nested products and bounds cannot explode. */
enum { SIZE_LIMIT = 20000, PRODUCT_TERM_LIMIT = 4096, PRODUCT_DEGREE_LIMIT = 64 };

static const Index overflowed = {.overflowed = true};

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

static int atom_compare(const Atom *left, const Atom *right)
{
    if (left == right)
        return 0;
    if (left->kind != right->kind)
        return ORDER(left->kind, right->kind);
    if (left->kind == ATOM_SYMBOL)
        return ORDER(left->symbol->serial, right->symbol->serial);
    if (left->kind == ATOM_VALUE)
        return expr_compare(left->value, right->value);
    int order = ORDER(left->operand_count, right->operand_count);
    for (int k = 0; !order && k < left->operand_count; k++)
        order = index_compare(left->operands[k], right->operands[k]);
    return order;
}

static int compare_terms(const Index *left, const Index *right)
{
    int order = ORDER(left->term_count, right->term_count);
    for (int k = 0; !order && k < left->term_count; k++) {
        order = atom_compare(left->terms[k].atom, right->terms[k].atom);
        if (!order)
            order = ORDER(left->terms[k].coefficient, right->terms[k].coefficient);
    }
    return order;
}

int index_compare(const Index *left, const Index *right)
{
    if (left == right)
        return 0;
    int order = ORDER(left->overflowed, right->overflowed);
    if (!order)
        order = compare_terms(left, right);
    return order ? order : ORDER(left->constant, right->constant);
}

bool index_equal(const Index *left, const Index *right)
{
    return !left->overflowed && index_compare(left, right) == 0;
}

bool indices_equal(const Index *const *left, const Index *const *right, int count)
{
    for (int k = 0; k < count; k++)
        if (!index_equal(left[k], right[k]))
            return false;
    return true;
}

/* Keeps `terms`, which are sorted. */
static const Index *make_sum(Arena *arena, int64_t constant, const Term *terms, int count)
{
    Index *index = arena_new(arena, Index);
    *index = (Index){.constant = constant, .terms = terms, .term_count = count};
    for (int k = 0; k < count; k++) {
        const Atom *atom = terms[k].atom;
        index->has_value |= atom->kind == ATOM_VALUE;
        index->size++;
        for (int each = 0; each < atom->operand_count; each++) {
            index->has_value |= atom->operands[each]->has_value;
            index->size += atom->operands[each]->size;
        }
        if (index->size > SIZE_LIMIT)
            return &overflowed;
    }
    return index;
}

const Index *index_constant(Arena *arena, int64_t constant)
{
    static const Index common[] = {{.constant = 0}, {.constant = 1}};
    return constant == 0 || constant == 1 ? &common[constant] : make_sum(arena, constant, NULL, 0);
}

const Index *index_of_atom(Arena *arena, const Atom *atom)
{
    struct Lone {
        Term term;
        Atom atom;
    } *lone = arena_new(arena, struct Lone);
    *lone = (struct Lone){{1, &lone->atom}, *atom};
    return make_sum(arena, 0, &lone->term, 1);
}

const Index *index_symbol(Arena *arena, Variable *symbol)
{
    return index_of_atom(arena, &(Atom){.kind = ATOM_SYMBOL, .symbol = symbol});
}

static const Index *make_atom(Arena *arena, AtomKind kind, const Index *const *operands, int count)
{
    return index_of_atom(arena,
                         &(Atom){.kind = kind,
                                 .operands = arena_copy(arena, operands, count, sizeof *operands),
                                 .operand_count = count});
}

const Index *index_copy(Arena *arena, const Index *index)
{
    Index *copy = arena_copy(arena, index, 1, sizeof *index);
    Term *terms = arena_copy(arena, index->terms, index->term_count, sizeof *terms);
    for (int k = 0; k < index->term_count; k++) {
        Atom *atom = arena_copy(arena, terms[k].atom, 1, sizeof *atom);
        const Index **operands =
            atom->operand_count ? arena_array(arena, const Index *, atom->operand_count) : NULL;
        for (int each = 0; each < atom->operand_count; each++)
            operands[each] = index_copy(arena, atom->operands[each]);
        atom->operands = operands;
        terms[k].atom = atom;
    }
    copy->terms = terms;
    return copy;
}

/* left + factor * right */
static const Index *add_multiple(Arena *arena, const Index *left, int64_t factor,
                                 const Index *right)
{
    int64_t constant;
    if (left->overflowed || right->overflowed ||
        __builtin_mul_overflow(factor, right->constant, &constant) ||
        __builtin_add_overflow(constant, left->constant, &constant))
        return &overflowed;
    if (factor == 0 || right->term_count == 0)
        return constant == left->constant
                   ? left
                   : make_sum(arena, constant, left->terms, left->term_count);

    Term *terms = arena_array(arena, Term, left->term_count + right->term_count);
    int count = 0;
    for (int l = 0, r = 0; l < left->term_count || r < right->term_count;) {
        int order = l == left->term_count ? 1
                    : r == right->term_count
                        ? -1
                        : atom_compare(left->terms[l].atom, right->terms[r].atom);
        Term term = order <= 0 ? left->terms[l++] : (Term){0, right->terms[r].atom};
        int64_t more = 0;
        if ((order >= 0 && __builtin_mul_overflow(factor, right->terms[r++].coefficient, &more)) ||
            __builtin_add_overflow(term.coefficient, more, &term.coefficient) ||
            term.coefficient == INT64_MIN)
            return &overflowed;
        if (term.coefficient)
            terms[count++] = term;
    }
    return make_sum(arena, constant, terms, count);
}

const Index *index_add(Arena *arena, const Index *left, const Index *right)
{
    return index_is(left, 0) ? right : add_multiple(arena, left, 1, right);
}

const Index *index_subtract(Arena *arena, const Index *left, const Index *right)
{
    return add_multiple(arena, left, -1, right);
}

const Index *index_offset(Arena *arena, const Index *index, int64_t offset)
{
    return add_multiple(arena, index, 1, &(Index){.constant = offset});
}

const Index *index_scale(Arena *arena, const Index *index, int64_t factor)
{
    return factor == 1 ? index : add_multiple(arena, index_constant(arena, 0), factor, index);
}

static void insert_sorted(Arena *arena, IndexList *list, const Index *index)
{
    vector_push(arena, list, index);
    for (int k = list->count - 1; k > 0 && index_compare(list->items[k - 1], index) > 0; k--) {
        list->items[k] = list->items[k - 1];
        list->items[k - 1] = index;
    }
}

static void add_factors(Arena *arena, IndexList *factors, const Atom *atom)
{
    if (atom->kind != ATOM_PRODUCT)
        insert_sorted(arena, factors, index_of_atom(arena, atom));
    else
        for (int k = 0; k < atom->operand_count; k++)
            insert_sorted(arena, factors, atom->operands[k]);
}

IndexList atom_factors(Arena *arena, const Atom *atom)
{
    IndexList factors = {0};
    add_factors(arena, &factors, atom);
    return factors;
}

static const Index *multiply_atoms(Arena *arena, const Atom *left, const Atom *right)
{
    IndexList factors = atom_factors(arena, left);
    add_factors(arena, &factors, right);
    if (factors.count > PRODUCT_DEGREE_LIMIT)
        return &overflowed;
    return make_atom(arena, ATOM_PRODUCT, factors.items, factors.count);
}

const Index *index_replace_term(Arena *arena, const Index *index, const Term *term,
                                const Index *value)
{
    const Index *change = index_subtract(arena, value, index_of_atom(arena, term->atom));
    return index_add(arena, index, index_scale(arena, change, term->coefficient));
}

const Index *index_multiply(Arena *arena, const Index *left, const Index *right)
{
    if (right->overflowed || (int64_t)left->term_count * right->term_count > PRODUCT_TERM_LIMIT)
        return &overflowed;
    const Index *product = index_scale(arena, left, right->constant);
    for (int r = 0; r < right->term_count; r++) {
        const Atom *atom = right->terms[r].atom;
        const Index *row = index_scale(arena, index_of_atom(arena, atom), left->constant);
        for (int l = 0; l < left->term_count; l++)
            row = add_multiple(arena, row, left->terms[l].coefficient,
                               multiply_atoms(arena, left->terms[l].atom, atom));
        product = add_multiple(arena, product, right->terms[r].coefficient, row);
    }
    return product;
}

const Index *index_divide_term(Arena *arena, Term term, Term divisor)
{
    if (term.coefficient % divisor.coefficient)
        return NULL;
    IndexList factors = atom_factors(arena, term.atom);
    IndexList wanted = divisor.atom ? atom_factors(arena, divisor.atom) : (IndexList){0};
    const Index *quotient = index_constant(arena, term.coefficient / divisor.coefficient);
    int found = 0;
    for_each (factor, factors) {
        if (found < wanted.count && index_equal(*factor, wanted.items[found]))
            found++;
        else
            quotient = index_multiply(arena, quotient, *factor);
    }
    return found == wanted.count ? quotient : NULL;
}

/* The part of the dividend that is a plain multiple of the divisor, divided by it. */
static const Index *whole_quotient(Arena *arena, const Index *dividend, const Index *divisor)
{
    const Index *whole = index_constant(arena, 0);
    int64_t constant;
    if (index_is_constant(divisor, &constant)) {
        whole = index_constant(arena,
                               dividend->constant / constant - (dividend->constant % constant < 0));
        for (int k = 0; k < dividend->term_count; k++)
            if (dividend->terms[k].coefficient % constant == 0)
                whole = add_multiple(arena, whole, dividend->terms[k].coefficient / constant,
                                     index_of_atom(arena, dividend->terms[k].atom));
    } else if (divisor->term_count == 1 && divisor->constant == 0) {
        for (int k = 0; k < dividend->term_count; k++) {
            const Index *part = index_divide_term(arena, dividend->terms[k], divisor->terms[0]);
            if (part)
                whole = index_add(arena, whole, part);
        }
    }
    return whole;
}

/* Modulo 3, `t % 3` is as good as `t`. */
static const Index *drop_inner_moduli(Arena *arena, const Index *dividend, const Index *divisor)
{
    for (int k = 0; k < dividend->term_count; k++) {
        Term term = dividend->terms[k];
        if (term.atom->kind == ATOM_MODULO && index_equal(term.atom->operands[1], divisor)) {
            const Index *change =
                index_subtract(arena, term.atom->operands[0], index_of_atom(arena, term.atom));
            return drop_inner_moduli(arena, add_multiple(arena, dividend, term.coefficient, change),
                                     divisor);
        }
    }
    return dividend;
}

static const Index *divide(Arena *arena, AtomKind kind, const Index *dividend, const Index *divisor)
{
    if (dividend->overflowed || divisor->overflowed)
        return &overflowed;
    if (index_is(divisor, 0))
        return make_atom(arena, kind, (const Index *[]){dividend, divisor}, 2);
    bool is_constant = index_is_constant(divisor, NULL);
    if (is_constant && divisor->constant < 0) {
        const Index *mirror =
            divide(arena, kind, index_scale(arena, dividend, -1), index_scale(arena, divisor, -1));
        return kind == ATOM_MODULO ? index_scale(arena, mirror, -1) : mirror;
    }
    if (kind == ATOM_MODULO)
        dividend = drop_inner_moduli(arena, dividend, divisor);
    const Index *whole = whole_quotient(arena, dividend, divisor);
    const Index *rest = index_subtract(arena, dividend, index_multiply(arena, whole, divisor));
    if (rest->overflowed)
        return &overflowed;
    if (index_is(rest, 0) || (is_constant && index_is_constant(rest, NULL)))
        return kind == ATOM_MODULO ? rest : whole;
    const Index *atom = make_atom(arena, kind, (const Index *[]){rest, divisor}, 2);
    return kind == ATOM_MODULO ? atom : index_add(arena, whole, atom);
}

const Index *index_floor_divide(Arena *arena, const Index *dividend, const Index *divisor)
{
    return divide(arena, ATOM_QUOTIENT, dividend, divisor);
}

const Index *index_modulo(Arena *arena, const Index *dividend, const Index *divisor)
{
    return divide(arena, ATOM_MODULO, dividend, divisor);
}

const Index *index_ceiling_divide(Arena *arena, const Index *dividend, const Index *divisor)
{
    return index_floor_divide(arena, index_offset(arena, index_add(arena, dividend, divisor), -1),
                              divisor);
}

/* Whether a min or max that has `winner` can do without `loser`. */
static bool beats(Arena *arena, AtomKind kind, const Index *winner, const Index *loser)
{
    return index_is_nonnegative(kind == ATOM_MIN ? index_subtract(arena, loser, winner)
                                                 : index_subtract(arena, winner, loser));
}

static void add_candidate(Arena *arena, AtomKind kind, IndexList *candidates, const Index *index)
{
    const Atom *inner =
        index->term_count == 1 && index->terms[0].coefficient == 1 ? index->terms[0].atom : NULL;
    if (inner && inner->kind == kind) {
        for (int k = 0; k < inner->operand_count; k++)
            add_candidate(arena, kind, candidates,
                          index_offset(arena, inner->operands[k], index->constant));
        return;
    }
    for_each (other, *candidates)
        if (beats(arena, kind, *other, index))
            return;
    for (int k = candidates->count - 1; k >= 0; k--)
        if (beats(arena, kind, index, candidates->items[k]))
            vector_remove(candidates, k);
    insert_sorted(arena, candidates, index);
}

static const Index *extremum(Arena *arena, AtomKind kind, const Index *left, const Index *right)
{
    if (index_equal(left, right))
        return left;
    IndexList candidates = {0};
    add_candidate(arena, kind, &candidates, left);
    add_candidate(arena, kind, &candidates, right);
    for_each (candidate, candidates)
        if ((*candidate)->overflowed)
            return &overflowed;
    return candidates.count == 1 ? candidates.items[0]
                                 : make_atom(arena, kind, candidates.items, candidates.count);
}

const Index *index_min(Arena *arena, const Index *left, const Index *right)
{
    return extremum(arena, ATOM_MIN, left, right);
}

const Index *index_max(Arena *arena, const Index *left, const Index *right)
{
    return extremum(arena, ATOM_MAX, left, right);
}

const Index *index_combine(Arena *arena, AtomKind kind, const Index *left, const Index *right)
{
    if (kind == ATOM_PRODUCT)
        return index_multiply(arena, left, right);
    return kind == ATOM_MIN || kind == ATOM_MAX ? extremum(arena, kind, left, right)
                                                : divide(arena, kind, left, right);
}

bool index_is_constant(const Index *index, int64_t *constant)
{
    if (index->term_count || index->overflowed)
        return false;
    if (constant)
        *constant = index->constant;
    return true;
}

bool index_is(const Index *index, int64_t constant)
{
    return index_is_constant(index, NULL) && index->constant == constant;
}

const Atom *index_as_atom(const Index *index)
{
    bool is_lone =
        index->term_count == 1 && index->constant == 0 && index->terms[0].coefficient == 1;
    return is_lone ? index->terms[0].atom : NULL;
}

Variable *index_as_symbol(const Index *index)
{
    const Atom *atom = index_as_atom(index);
    return atom ? atom->symbol : NULL;
}
