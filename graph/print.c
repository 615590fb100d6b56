/* Writes expressions as text. The parts of an index are ordered by their text, so that the result
   does not depend on the order in which variables were created. */
#include "graph/print.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- Numbers */

/* The value is 0.digits times ten to the power `point`. */
typedef struct {
    char digits[24];
    int count, point;
} Decimal;

/* Only digits and exponents pass through the C library, since a locale may change the point. */
static Decimal decimal_rounded(double magnitude, int count)
{
    char printed[64];
    snprintf(printed, sizeof printed, "%.*e", count - 1, magnitude);
    const char *exponent = strrchr(printed, 'e');
    Decimal decimal = {.point = (int)strtol(exponent + 1, NULL, 10) + 1};
    for (const char *c = printed; c < exponent; c++)
        if (*c >= '0' && *c <= '9')
            decimal.digits[decimal.count++] = *c;
    while (decimal.count > 1 && decimal.digits[decimal.count - 1] == '0')
        decimal.digits[--decimal.count] = '\0';
    return decimal;
}

static Decimal decimal_shortest(Type type, double magnitude)
{
    enum { ALWAYS_ENOUGH = 17 };
    /* A normal number that has a form of at most DIG digits gives that one, padded with zeros. */
    int count = type == TYPE_F32 ? FLT_DIG : DBL_DIG;
    if (magnitude < (type == TYPE_F32 ? FLT_MIN : DBL_MIN))
        count = 1;
    for (;; count++) {
        Decimal decimal = decimal_rounded(magnitude, count);
        char plain[64];
        snprintf(plain, sizeof plain, "%se%d", decimal.digits, decimal.point - decimal.count);
        double read = type == TYPE_F32 ? strtof(plain, NULL) : strtod(plain, NULL);
        if (read == magnitude || count == ALWAYS_ENOUGH)
            return decimal;
    }
}

const char *real_text(Arena *arena, Type type, double real)
{
    static const char zeros[] = "0000000000000000";
    const char *sign = signbit(real) ? "-" : "";
    if (isnan(real))
        return "nan";
    if (isinf(real))
        return real < 0 ? "-inf" : "inf";
    Decimal decimal = decimal_shortest(type_component(type), fabs(real));
    const char *digits = decimal.digits;
    int point = decimal.point;
    if (point < -3 || point > 16)
        return arena_format(arena, "%s%c%s%se%d", sign, digits[0], decimal.count > 1 ? "." : "",
                            digits + 1, point - 1);
    if (point <= 0)
        return arena_format(arena, "%s0.%.*s%s", sign, -point, zeros, digits);
    if (point >= decimal.count)
        return arena_format(arena, "%s%s%.*s.0", sign, digits, point - decimal.count, zeros);
    return arena_format(arena, "%s%.*s.%s", sign, point, digits, digits + point);
}

/* `copysign` can see the sign of a NaN, so it is kept. */
static const char *part_text(Arena *arena, Type type, double real)
{
    return isnan(real) && signbit(real) ? "-nan" : real_text(arena, type, real);
}

const char *value_text(Arena *arena, Type type, Value value)
{
    if (type == TYPE_BOOL)
        return value.integer ? "true" : "false";
    if (type_is(type, CLASS_SIGNED))
        return arena_format(arena, "%" PRId64, value.integer);
    if (type_is(type, CLASS_UNSIGNED))
        return arena_format(arena, "%" PRIu64, value.bits);
    if (type_is(type, CLASS_REAL))
        return part_text(arena, type, value.real);
    return arena_format(arena, "complex(%s, %s)", part_text(arena, type, value.real),
                        part_text(arena, type, value.imaginary));
}

static void write_literal(Text *out, Type type, Value value)
{
    const char *text = value_text(out->arena, type, value);
    if (type == TYPE_C64 || (type == TYPE_F32 && !isfinite(value.real)))
        text_format(out, "%s(%s)", type_name(type), text);
    else if (type == TYPE_F32)
        text_format(out, "%sf", text);
    else if (type_is(type, CLASS_INTEGER) && type != TYPE_I64)
        text_format(out, "%s%s", text, type_name(type));
    else
        text_append(out, text);
}

/* ---- Indices. Each `write_` function adds parentheses unless what it writes binds at least as
   tightly as `needed`. */

static void write_expr(Text *out, const Names *names, const Expr *expr, Precedence needed);
static void write_index(Text *out, const Names *names, const Index *index, Precedence needed);

static void write_if(Text *out, bool condition, const char *text)
{
    if (condition)
        text_append(out, text);
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void write_sorted(Text *out, const Names *names, const Atom *atom, const char *separator,
                         Precedence needed)
{
    const char **texts = arena_array(out->arena, const char *, atom->operand_count);
    for (int i = 0; i < atom->operand_count; i++) {
        Text operand = {.arena = out->arena};
        write_index(&operand, names, atom->operands[i], needed);
        texts[i] = text_string(&operand);
    }
    qsort((void *)texts, atom->operand_count, sizeof *texts, compare_strings);
    for (int i = 0; i < atom->operand_count; i++) {
        write_if(out, i > 0, separator);
        text_append(out, texts[i]);
    }
}

static void write_atom(Text *out, const Names *names, const Atom *atom, Precedence needed)
{
    bool is_enclosed = needed > PRECEDENCE_PRODUCT;
    switch (atom->kind) {
    case ATOM_SYMBOL:
        text_append(out, names_of(names, atom->symbol));
        break;
    case ATOM_VALUE:
        write_expr(out, names, atom->value, needed);
        break;
    case ATOM_MIN:
    case ATOM_MAX:
        text_append(out, atom->kind == ATOM_MIN ? "min(" : "max(");
        write_sorted(out, names, atom, ", ", PRECEDENCE_CONDITIONAL);
        text_append(out, ")");
        break;
    case ATOM_PRODUCT: /* whose factors may be grouped in any way */
        write_sorted(out, names, atom, " * ", PRECEDENCE_SIGN);
        break;
    case ATOM_QUOTIENT:
    case ATOM_MODULO:
        write_if(out, is_enclosed, "(");
        write_index(out, names, atom->operands[0], PRECEDENCE_PRODUCT);
        text_append(out, atom->kind == ATOM_QUOTIENT ? " // " : " % ");
        write_index(out, names, atom->operands[1], PRECEDENCE_SIGN);
        write_if(out, is_enclosed, ")");
        break;
    }
}

/* A term, or with no atom the constant. */
typedef struct {
    int64_t coefficient;
    const char *atom;
} Summand;

/* The magnitude of INT64_MIN has no i64 literal, so that one is added instead. */
static bool is_subtracted(int64_t coefficient)
{
    return coefficient < 0 && coefficient != INT64_MIN;
}

static int compare_summands(const void *left, const void *right)
{
    const Summand *first = left, *second = right;
    int order = is_subtracted(first->coefficient) - is_subtracted(second->coefficient);
    if (order == 0)
        order = strcmp(first->atom, second->atom);
    if (order == 0)
        order =
            (first->coefficient > second->coefficient) - (first->coefficient < second->coefficient);
    return order;
}

static void write_summand(Text *out, Summand summand, bool is_first)
{
    bool has_minus = is_subtracted(summand.coefficient);
    int64_t factor = has_minus ? -summand.coefficient : summand.coefficient;
    text_append(out, has_minus ? (is_first ? "-" : " - ") : (is_first ? "" : " + "));
    if (!summand.atom)
        text_format(out, "%" PRId64, factor);
    else if (factor == 1)
        text_append(out, summand.atom);
    else
        text_format(out, "%" PRId64 " * %s", factor, summand.atom);
}

static void write_sum(Text *out, const Names *names, const Index *index)
{
    bool has_added_term = false;
    for (int i = 0; i < index->term_count; i++)
        has_added_term |= !is_subtracted(index->terms[i].coefficient);
    bool constant_leads = !has_added_term && (index->constant > 0 || index->term_count == 0);
    bool may_start_with_minus = !has_added_term && !constant_leads;

    Summand *summands = arena_array(out->arena, Summand, index->term_count + 1);
    for (int i = 0; i < index->term_count; i++) {
        int64_t coefficient = index->terms[i].coefficient;
        bool stands_alone = coefficient == 1 || (coefficient == -1 && !may_start_with_minus);
        Text atom = {.arena = out->arena};
        write_atom(&atom, names, index->terms[i].atom,
                   stands_alone ? PRECEDENCE_PRODUCT : PRECEDENCE_SIGN);
        summands[i] = (Summand){coefficient, text_string(&atom)};
    }
    qsort(summands, index->term_count, sizeof *summands, compare_summands);

    Summand constant = {index->constant, NULL};
    if (constant_leads)
        write_summand(out, constant, true);
    for (int i = 0; i < index->term_count; i++)
        write_summand(out, summands[i], i == 0 && !constant_leads);
    if (!constant_leads && index->constant != 0)
        write_summand(out, constant, false);
}

static Precedence sum_precedence(const Index *index)
{
    if (index->term_count == 0)
        return PRECEDENCE_SIGN;
    if (index->term_count > 1 || index->constant != 0)
        return PRECEDENCE_SUM;
    bool is_negation = index->terms[0].coefficient == -1;
    return is_negation && index->terms[0].atom->kind != ATOM_PRODUCT ? PRECEDENCE_SIGN
                                                                     : PRECEDENCE_PRODUCT;
}

static void write_index(Text *out, const Names *names, const Index *index, Precedence needed)
{
    const Atom *atom = index_as_atom(index);
    if (index->overflowed) {
        text_append(out, "<overflow>");
    } else if (atom && atom->kind != ATOM_PRODUCT) {
        write_atom(out, names, atom, needed);
    } else {
        bool is_enclosed = sum_precedence(index) < needed;
        write_if(out, is_enclosed, "(");
        write_sum(out, names, index);
        write_if(out, is_enclosed, ")");
    }
}

static void write_indices(Text *out, const Names *names, const Index *const *indices, int count)
{
    for (int i = 0; i < count; i++) {
        write_if(out, i > 0, ", ");
        write_index(out, names, indices[i], PRECEDENCE_CONDITIONAL);
    }
}

static void write_subscripted(Text *out, const Names *names, const char *name,
                              const Index *const *subscripts, int count)
{
    text_append(out, name);
    write_if(out, count > 0, "[");
    write_indices(out, names, subscripts, count);
    write_if(out, count > 0, "]");
}

/* ---- Value expressions */

static void write_call(Text *out, const Names *names, const char *name, const Expr *expr)
{
    text_format(out, "%s(", name);
    for (int i = 0; i < expr->operand_count; i++) {
        write_if(out, i > 0, ", ");
        write_expr(out, names, expr->operands[i], PRECEDENCE_CONDITIONAL);
    }
    text_append(out, ")");
}

static void write_operation(Text *out, const Names *names, const Expr *expr, Precedence needed)
{
    const OperatorInfo *info = operator_info(expr->op);
    Precedence own = expr->op == OP_SELECT ? PRECEDENCE_CONDITIONAL : info->precedence;
    write_if(out, own < needed, "(");
    if (expr->op == OP_SELECT) {
        write_expr(out, names, expr->operands[1], PRECEDENCE_OR);
        text_append(out, " if ");
        write_expr(out, names, expr->operands[0], PRECEDENCE_OR);
        text_append(out, " else ");
        write_expr(out, names, expr->operands[2], PRECEDENCE_CONDITIONAL);
    } else if (own == PRECEDENCE_CALL) {
        write_call(out, names, info->name, expr);
    } else if (info->arity == 1) {
        text_append(out, info->name);
        write_if(out, expr->op == OP_NOT, " ");
        write_expr(out, names, expr->operands[0], own + 1);
    } else {
        write_expr(out, names, expr->operands[0], own == PRECEDENCE_COMPARE ? own + 1 : own);
        text_format(out, " %s ", info->name);
        write_expr(out, names, expr->operands[1], own + 1);
    }
    write_if(out, own < needed, ")");
}

static void write_expr(Text *out, const Names *names, const Expr *expr, Precedence needed)
{
    switch (expr->kind) {
    case EXPR_LITERAL:
        write_literal(out, expr->type, expr->literal);
        break;
    case EXPR_INDEX:
        write_index(out, names, expr->index, needed);
        break;
    case EXPR_ELEMENT:
    case EXPR_ADDRESS:
        write_if(out, expr->kind == EXPR_ADDRESS, "&");
        write_subscripted(out, names, names_of(names, expr->variable), expr->subscripts,
                          expr->variable->rank);
        break;
    case EXPR_CAST:
        write_call(out, names, type_name(expr->type), expr);
        break;
    case EXPR_CALL:
        write_call(out, names, names_of_function(names, expr->function), expr);
        break;
    case EXPR_OPERATION:
        write_operation(out, names, expr, needed);
        break;
    }
}

/* ---- Whole texts */

const char *index_text(Arena *arena, const Names *names, const Index *index)
{
    return indices_text(arena, names, &index, 1);
}

const char *indices_text(Arena *arena, const Names *names, const Index *const *indices, int count)
{
    Text out = {.arena = arena};
    write_indices(&out, names, indices, count);
    return text_string(&out);
}

const char *expr_text(Arena *arena, const Names *names, const Expr *expr)
{
    Text out = {.arena = arena};
    write_expr(&out, names, expr, PRECEDENCE_CONDITIONAL);
    return text_string(&out);
}

const char *assignment_text(Arena *arena, Names *names, const Assignment *assignment)
{
    Text out = {.arena = arena};
    const Expr *target = assignment->target;
    if (assignment->guard) {
        text_append(&out, "if ");
        write_expr(&out, names, assignment->guard, PRECEDENCE_OR);
        text_append(&out, ": ");
    }
    if (target && target->variable->kind == VARIABLE_LOCAL) {
        text_append(&out, "let ");
        if (names)
            names_declare(names, target->variable);
    }
    if (target) {
        Operator update = assignment->update;
        write_expr(&out, names, target, PRECEDENCE_CONDITIONAL);
        text_format(&out, " %s= ", update == OP_NONE ? "" : operator_info(update)->name);
    }
    write_expr(&out, names, assignment->value, PRECEDENCE_CONDITIONAL);
    return text_string(&out);
}

static void write_span(Text *out, const Names *names, const Index *begin, const Index *end)
{
    write_index(out, names, begin, PRECEDENCE_OR);
    text_append(out, ":");
    write_index(out, names, end, PRECEDENCE_OR);
}

const char *range_text(Arena *arena, const Names *names, const Range *range)
{
    Text out = {.arena = arena};
    write_span(&out, names, range->begin, range->end);
    if (!index_is(range->step, 1)) {
        text_append(&out, ":");
        write_index(&out, names, range->step, PRECEDENCE_OR);
    }
    return text_string(&out);
}

const char *ranges_text(Arena *arena, const Names *names, RangeList ranges)
{
    Text out = {.arena = arena};
    for_each (range, ranges)
        text_format(&out, "%s%s in %s", range == ranges.items ? "" : ", ",
                    names_of(names, range->iterator), range_text(arena, names, range));
    return text_string(&out);
}

const char *variable_type_text(Arena *arena, const Names *names, const Variable *variable)
{
    Text out = {.arena = arena};
    write_subscripted(&out, names, variable->is_size ? "size" : type_name(variable->type),
                      variable->shape, variable->rank);
    return text_string(&out);
}

const char *memlet_text(Arena *arena, const Names *names, const Memlet *memlet)
{
    Text out = {.arena = arena};
    text_append(&out, names_of(names, memlet->array));
    for (int i = 0; i < memlet->array->rank; i++) {
        Span span = memlet->subset[i];
        text_append(&out, i == 0 ? "[" : ", ");
        if (index_equal(span.low, span.high))
            write_index(&out, names, span.low, PRECEDENCE_CONDITIONAL);
        else
            write_span(&out, names, span.low, index_offset(arena, span.high, 1));
    }
    write_if(&out, memlet->array->rank > 0, "]");
    return text_string(&out);
}
