/* Variables, indices and elements as C. */
#include "codegen/passes.h"
#include "codegen/spell.h"

#include <inttypes.h>

Spelling *spell_declare(Speller *speller, const Variable *variable)
{
    Variable *stand_in = arena_new(speller->arena, Variable);
    stand_in->name = reserved_escape(speller->arena, variable->name);
    Spelling *spelling = arena_new(speller->arena, Spelling);
    spelling->name = names_declare(&speller->names, stand_in);
    spelling->is_nonnegative = variable->is_size;
    spelling->is_pointer = tree_is_in_memory(variable);
    spelling->is_in_place = variable->kind == VARIABLE_CONSTANT;
    spelling->number = speller->declaration_count++;
    spelling->is_outlined = speller->captures != NULL;
    table_put(speller->arena, &speller->spellings, variable, spelling);
    return spelling;
}

Spelling *spell_lookup(const Speller *speller, const Variable *variable)
{
    return table_get(&speller->spellings, variable);
}

const char *spell_use(Speller *speller, Variable *variable, bool is_written)
{
    Spelling *spelling = spell_lookup(speller, variable);
    spelling->is_written |= is_written;
    /* To a compiler, writing through a parameter uses it, but setting a variable does not. */
    spelling->is_used |= !is_written || variable->kind == VARIABLE_ARGUMENT;
    Imports *imports = speller->imports;
    if (imports && spelling->number < imports->first_number)
        table_put(speller->arena,
                  is_written && !spelling->is_pointer ? &imports->written : &imports->used,
                  spelling, spelling);
    if (speller->captures && !spelling->is_outlined && variable->kind != VARIABLE_CONSTANT) {
        Capture *capture = table_get(speller->captures, variable);
        if (!capture) {
            capture = arena_new(speller->arena, Capture);
            capture->variable = variable;
            table_put(speller->arena, speller->captures, variable, capture);
        }
        capture->is_written |= is_written;
    }
    return spelling->name;
}

Code spell_code(Speller *speller, Level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Code code = {arena_format_list(speller->arena, format, arguments), level};
    va_end(arguments);
    return code;
}

const char *spell_at(Speller *speller, Code code, Level level)
{
    return code.level >= level ? code.text : arena_format(speller->arena, "(%s)", code.text);
}

static bool atom_is_nonnegative(const Speller *speller, const Atom *atom)
{
    if (atom->kind == ATOM_SYMBOL)
        return spell_lookup(speller, atom->symbol)->is_nonnegative;
    if (atom->kind == ATOM_VALUE)
        return atom->value->kind == EXPR_CAST && type_size(atom->value->operands[0]->type) < 8 &&
               type_is(atom->value->operands[0]->type, CLASS_UNSIGNED | CLASS_BOOL);
    if (atom->kind == ATOM_MODULO)
        return spell_is_nonnegative(speller, atom->operands[1]);
    int count = 0;
    for (int i = 0; i < atom->operand_count; i++)
        count += spell_is_nonnegative(speller, atom->operands[i]);
    return count >= (atom->kind == ATOM_MAX ? 1 : atom->operand_count);
}

bool spell_is_nonnegative(const Speller *speller, const Index *index)
{
    for (int i = 0; i < index->term_count; i++)
        if (index->terms[i].coefficient < 0 || !atom_is_nonnegative(speller, index->terms[i].atom))
            return false;
    return index->constant >= 0;
}

static Code spell_constant(Speller *speller, int64_t constant)
{
    if (constant == INT64_MIN)
        return (Code){"INT64_MIN", LEVEL_ATOM};
    return spell_code(speller, constant < 0 ? LEVEL_PREFIX : LEVEL_ATOM, "%" PRId64, constant);
}

static Code call(Speller *speller, Helper helper, Code left, Code right)
{
    return spell_code(speller, LEVEL_ATOM, "%s(%s, %s)",
                      support_helper(&speller->support, helper, TYPE_I64), left.text, right.text);
}

static Code multiply(Speller *speller, Code left, Code right)
{
    return spell_code(speller, LEVEL_PRODUCT, "%s * %s", spell_at(speller, left, LEVEL_PRODUCT),
                      spell_at(speller, right, LEVEL_PREFIX));
}

static Code spell_division(Speller *speller, const Atom *atom, Code dividend, Code divisor)
{
    bool is_quotient = atom->kind == ATOM_QUOTIENT;
    int64_t by = 0;
    if (!index_is_constant(atom->operands[1], &by) || by <= 0)
        by = 0;
    const char *left = spell_at(speller, dividend, LEVEL_PREFIX);
    if (by && spell_is_nonnegative(speller, atom->operands[0]))
        return spell_code(speller, LEVEL_PRODUCT, "%s %c %" PRId64, left, is_quotient ? '/' : '%',
                          by);
    if (!by || (by & (by - 1)) != 0)
        return call(speller, is_quotient ? HELPER_FLOOR_DIVIDE : HELPER_MODULO, dividend, divisor);
    if (is_quotient)
        return spell_code(speller, LEVEL_BITS, "%s >> %d", left, __builtin_ctzll((uint64_t)by));
    return spell_code(speller, LEVEL_BITS, "%s & %" PRId64, left, by - 1);
}

Code spell_for_index(Speller *speller, const Expr *value)
{
    Code code = spell_expr(speller, value);
    if (!truths_reach(speller->program, value))
        return code;
    return spell_code(speller, LEVEL_ATOM, "%s(%s)",
                      support_helper(&speller->support, HELPER_OPAQUE, TYPE_VOID), code.text);
}

static Code spell_saturating(Speller *speller, const Index *index);

static Code spell_atom(Speller *speller, const Atom *atom, bool saturates)
{
    if (atom->kind == ATOM_VALUE)
        return spell_for_index(speller, atom->value);
    if (atom->kind == ATOM_SYMBOL) {
        const char *name = spell_use(speller, atom->symbol, false);
        if (atom->symbol->type == TYPE_I64)
            return (Code){name, LEVEL_ATOM};
        return spell_code(speller, LEVEL_PREFIX, "(int64_t)%s", name);
    }
    Code (*spell)(Speller *, const Index *) = saturates ? spell_saturating : spell_index;
    Code code = spell(speller, atom->operands[0]);
    for (int i = 1; i < atom->operand_count; i++) {
        Code next = spell(speller, atom->operands[i]);
        if (atom->kind == ATOM_PRODUCT)
            code = saturates ? call(speller, HELPER_PRODUCT, code, next)
                             : multiply(speller, code, next);
        else if (atom->kind == ATOM_MIN || atom->kind == ATOM_MAX)
            code = call(speller, atom->kind == ATOM_MIN ? HELPER_MIN : HELPER_MAX, code, next);
        else
            code = spell_division(speller, atom, code, next);
    }
    return code;
}

static Code spell_saturating(Speller *speller, const Index *index)
{
    Code sum = {0};
    for (int i = 0; i < index->term_count; i++) {
        const Term *term = &index->terms[i];
        Code part = spell_atom(speller, term->atom, true);
        if (term->coefficient != 1)
            part = call(speller, HELPER_PRODUCT, spell_constant(speller, term->coefficient), part);
        sum = sum.text ? call(speller, HELPER_SUM, sum, part) : part;
    }
    Code constant = spell_constant(speller, index->constant);
    if (!sum.text)
        return constant;
    return index->constant ? call(speller, HELPER_SUM, sum, constant) : sum;
}

const char *spell_bytes(Speller *speller, IndexList extents, int element_size)
{
    Code bytes = spell_constant(speller, element_size);
    for_each (extent, extents) {
        Code factor = spell_saturating(speller, *extent);
        if (!spell_is_nonnegative(speller, *extent))
            factor = call(speller, HELPER_MAX, factor, spell_constant(speller, 0));
        bytes = call(speller, HELPER_PRODUCT, bytes, factor);
    }
    return bytes.text;
}

/* Whether a number reads better as the subtraction of its magnitude. */
static bool is_subtracted(int64_t number)
{
    return number < 0 && number != INT64_MIN;
}

static Code spell_term(Speller *speller, const Atom *atom, int64_t coefficient)
{
    Code code = spell_atom(speller, atom, false);
    if (coefficient == 1)
        return code;
    if (coefficient == -1)
        return spell_code(speller, LEVEL_PREFIX, "-%s", spell_at(speller, code, LEVEL_ATOM));
    return multiply(speller, spell_constant(speller, coefficient), code);
}

static void add_part(Speller *speller, Text *sum, bool is_negative, Code part)
{
    const char *sign = is_negative ? " - " : " + ";
    text_format(sum, "%s%s", sum->length ? sign : "", spell_at(speller, part, LEVEL_PRODUCT));
}

/* What is added comes first: `n - i - 1`, and `3 - i`. */
Code spell_index(Speller *speller, const Index *index)
{
    int64_t constant = index->constant;
    if (index->term_count == 0)
        return spell_constant(speller, constant);
    if (index->term_count == 1 && constant == 0)
        return spell_term(speller, index->terms[0].atom, index->terms[0].coefficient);

    Text sum = {.arena = speller->arena};
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < index->term_count; i++) {
            const Term *term = &index->terms[i];
            if (is_subtracted(term->coefficient) != (pass == 1))
                continue;
            bool negates = pass == 1 && sum.length > 0;
            add_part(
                speller, &sum, negates,
                spell_term(speller, term->atom, negates ? -term->coefficient : term->coefficient));
        }
        if (sum.length == 0 && constant > 0) {
            add_part(speller, &sum, false, spell_constant(speller, constant));
            constant = 0;
        }
    }
    if (constant != 0)
        add_part(speller, &sum, is_subtracted(constant),
                 spell_constant(speller, is_subtracted(constant) ? -constant : constant));
    return (Code){text_string(&sum), LEVEL_SUM};
}

/* An offset under construction. While it is a constant it stays an index, since C would multiply
   two small constants as ints. */
typedef struct {
    const Index *constant;
    Code code;
} Offset;

static Offset offset_of(Speller *speller, const Index *index)
{
    return (Offset){index_is_constant(index, NULL) ? index : NULL, spell_index(speller, index)};
}

static Offset offset_times(Speller *speller, Offset offset, const Index *factor)
{
    if (offset.constant && (index_is_constant(factor, NULL) || index_is(offset.constant, 0) ||
                            index_is(offset.constant, 1)))
        return offset_of(speller, index_multiply(speller->arena, offset.constant, factor));
    if (index_is(factor, 1))
        return offset;
    return (Offset){.code = multiply(speller, offset.code, spell_index(speller, factor))};
}

static Offset offset_plus(Speller *speller, Offset left, Offset right)
{
    if (left.constant && right.constant)
        return offset_of(speller, index_add(speller->arena, left.constant, right.constant));
    if (left.constant && index_is(left.constant, 0))
        return right;
    if (right.constant && index_is(right.constant, 0))
        return left;
    return (Offset){.code = spell_code(speller, LEVEL_SUM, "%s + %s",
                                       spell_at(speller, left.code, LEVEL_SUM),
                                       spell_at(speller, right.code, LEVEL_SUM))};
}

/* In rows of n, [q // n, q % n] is the element [0, q]. A reshape needs no division that way. */
static void undo_carries(Arena *arena, const Index *const *shape, int rank,
                         const Index **subscripts)
{
    for (int i = 1; i < rank; i++) {
        const Atom *atom = index_as_atom(subscripts[i]);
        if (!atom || atom->kind != ATOM_MODULO || !index_equal(atom->operands[1], shape[i]))
            continue;
        const Index *row = index_subtract(arena, subscripts[i - 1],
                                          index_floor_divide(arena, atom->operands[0], shape[i]));
        if (!row->overflowed && row->size < subscripts[i - 1]->size) {
            subscripts[i - 1] = row;
            subscripts[i] = atom->operands[0];
        }
    }
}

Code spell_element(Speller *speller, const Expr *element, bool is_written)
{
    Variable *array = element->variable;
    const char *name = spell_use(speller, array, is_written);
    if (array->rank == 0) {
        if (array->kind == VARIABLE_ARGUMENT || spell_lookup(speller, array)->is_reference)
            return spell_code(speller, LEVEL_PREFIX, "*%s", name);
        return (Code){name, LEVEL_ATOM};
    }
    if (array->is_row_table)
        return spell_code(speller, LEVEL_ATOM, "%s[%s][%s]", name,
                          spell_index(speller, element->subscripts[0]).text,
                          spell_index(speller, element->subscripts[1]).text);
    const Index *const *shape = tree_shape(speller->program, array);
    const Index *subscripts[RANK_LIMIT];
    memcpy(subscripts, element->subscripts, (size_t)array->rank * sizeof *subscripts);
    if (!array->strides)
        undo_carries(speller->arena, shape, array->rank, subscripts);
    Offset offset = offset_of(speller, index_constant(speller->arena, 0));
    for (int i = 0; i < array->rank; i++) {
        Offset subscript = offset_of(speller, subscripts[i]);
        if (array->strides && array->kind != VARIABLE_CONSTANT)
            subscript = offset_times(speller, subscript, array->strides[i]);
        else
            offset = offset_times(speller, offset, shape[i]);
        offset = offset_plus(speller, offset, subscript);
    }
    return spell_code(speller, LEVEL_ATOM, "%s[%s]", name, offset.code.text);
}
