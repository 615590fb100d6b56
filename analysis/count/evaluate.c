/* Known indices and conditions, at one point of a course. */
#include "analysis/count/course.h"

static int64_t combine(AtomKind kind, int64_t left, int64_t right)
{
    if (kind == ATOM_MIN)
        return left < right ? left : right;
    if (kind == ATOM_MAX)
        return left > right ? left : right;
    Value operands[] = {{.integer = left}, {.integer = right}}, result;
    return operator_apply(atom_operator(kind), TYPE_I64, operands, &result) ? result.integer : 0;
}

static int64_t point_atom(Point *point, const Atom *atom)
{
    if (atom->kind == ATOM_SYMBOL)
        return point->values[level_of(atom->symbol)->depth];
    if (atom->kind == ATOM_VALUE)
        return point_value(point, atom->value).integer;
    int64_t result = point_index(point, atom->operands[0]);
    for (int k = 1; k < atom->operand_count; k++)
        result = combine(atom->kind, result, point_index(point, atom->operands[k]));
    return result;
}

int64_t point_index(Point *point, const Index *index)
{
    uint64_t sum = (uint64_t)index->constant;
    point->effort += 1 + index->term_count;
    for (int t = 0; t < index->term_count; t++)
        sum += (uint64_t)index->terms[t].coefficient *
               (uint64_t)point_atom(point, index->terms[t].atom);
    return (int64_t)sum;
}

static Value point_element(Point *point, const Expr *element)
{
    const Contents *contents = &((const Revealed *)element->variable)->contents;
    int64_t offset = 0;
    for (int d = 0; d < element->variable->rank; d++) {
        int64_t subscript = point_index(point, element->subscripts[d]);
        if (subscript < 0 || subscript >= contents->shape[d])
            return (Value){0};
        offset += subscript * contents->strides[d];
    }
    return value_load(element->type,
                      (const char *)contents->data + offset * type_size(element->type));
}

Value point_value(Point *point, const Expr *expr)
{
    if (expr->kind == EXPR_ELEMENT)
        return point_element(point, expr);
    if (expr->kind == EXPR_LITERAL)
        return expr->literal;
    if (expr->kind == EXPR_INDEX)
        return (Value){.integer = point_index(point, expr->index)};
    Value operands[3] = {point_value(point, expr->operands[0])}, result = {0};
    point->effort += 2;
    if (expr->kind == EXPR_CAST)
        return value_convert(operands[0], expr->operands[0]->type, expr->type, &result)
                   ? result
                   : (Value){0};
    if (expr->op == OP_SELECT)
        return point_value(point, expr->operands[operands[0].integer ? 1 : 2]);
    if (expr->op == OP_AND || expr->op == OP_OR)
        return (operands[0].integer != 0) == (expr->op == OP_OR)
                   ? operands[0]
                   : point_value(point, expr->operands[1]);
    for (int k = 1; k < expr->operand_count; k++)
        operands[k] = point_value(point, expr->operands[k]);
    return operator_apply(expr->op, expr_operand_type(expr), operands, &result) ? result
                                                                                : (Value){0};
}

int64_t point_trips(Point *point, const Leg *loop)
{
    int64_t distance = point_index(point, loop->distance), step = point_index(point, loop->step);
    if (step > 0 && distance > 0)
        return (distance - 1) / step + 1;
    return step < 0 && distance < 0 && distance > INT64_MIN ? (distance + 1) / step + 1 : 0;
}
