/* C's pointers, each resolved to one array and a place in it. */
#include "frontend/c/lowering.h"

Pointer c_pointer_to(Lowering *lowering, Variable *array)
{
    Pointer pointer = {.array = array, .row_count = array->rank ? array->rank - 1 : 0};
    for (int d = 0; d < array->rank; d++)
        pointer.at[d] = index_constant(lowering->arena, 0);
    for (int d = 0; d < pointer.row_count; d++)
        pointer.rows[d] = array->shape[d + 1];
    return pointer;
}

int c_pointer_dimension(const Pointer *pointer)
{
    return pointer->array->rank - 1 - (pointer->is_flat ? 0 : pointer->row_count);
}

static void check_typed(Lowering *lowering, const Pointer *pointer)
{
    if (pointer->is_untyped)
        REFUSE(lowering, "assign the cast to a pointer variable first",
               "an access to '%s' through a pointer of another type", pointer->array->name);
}

void c_check_elements(Lowering *lowering, const Pointer *pointer, const CType *type)
{
    const CType *element = c_element_type(type);
    if (pointer->is_table != c_is_table(type) && (!pointer->is_table || pointer->row_count))
        REFUSE(lowering, NULL, "'%s' used as a '%s'", pointer->array->name, type->spelling);
    if (c_number_type(lowering, element) != pointer->array->type ||
        (c_is_table(type) && !pointer->row_count))
        REFUSE(lowering, "give the pointer the type of the array's elements",
               "an access to '%s' as elements of type '%s'", pointer->array->name,
               element->spelling);
}

Pointer c_pointer_add(Lowering *lowering, Pointer pointer, const Index *count)
{
    Arena *arena = lowering->arena;
    check_typed(lowering, &pointer);
    if (!pointer.array->rank)
        return pointer;
    for (int d = 0; pointer.is_flat && d < pointer.row_count; d++)
        count = index_multiply(arena, count, pointer.rows[d]);
    int dimension = c_pointer_dimension(&pointer);
    pointer.at[dimension] = index_add(arena, pointer.at[dimension], count);
    return pointer;
}

Pointer c_pointer_enter(Pointer pointer)
{
    pointer.row_count--;
    memmove(pointer.rows, pointer.rows + 1, pointer.row_count * sizeof *pointer.rows);
    return pointer;
}

static Pointer loosen(Pointer pointer)
{
    int dimension = c_pointer_dimension(&pointer);
    if (dimension > 0 && !pointer.is_table)
        pointer.loose |= 1U << dimension;
    return pointer;
}

Pointer c_pointer_retype(Lowering *lowering, Pointer pointer, const Index *const *rows, int count)
{
    const Variable *array = pointer.array;
    int dimension = array->rank - 1 - count;
    bool is_natural = dimension >= 0 && indices_equal(rows, array->shape + dimension + 1, count);
    bool is_same =
        is_natural && !pointer.is_flat && !pointer.is_untyped && count == pointer.row_count;
    bool is_start = true;
    for (int d = 0; d < array->rank; d++) {
        is_natural &= d <= dimension || index_is(pointer.at[d], 0);
        is_start &= d == array->rank - 1 || index_is(pointer.at[d], 0);
    }
    if (pointer.is_table && !is_same && (count || pointer.row_count))
        REFUSE(lowering, NULL, "a row of '%s' given another shape", array->name);
    pointer.is_untyped = false;
    pointer.is_flat = !is_natural && count > 0;
    pointer.row_count = count;
    for (int d = 0; d < count; d++)
        pointer.rows[d] = rows[d];
    /* `A[0]` is a common way to say "all of A". */
    return is_same && !(is_start && count == 0) ? pointer : loosen(pointer);
}

Pointer c_pointer_freeze(Lowering *lowering, const char *name, Pointer pointer)
{
    for (int d = 0; d < pointer.array->rank; d++)
        if (pointer.at[d]->has_value) {
            Number offset = c_number_from_index(lowering, TYPE_I64, pointer.at[d]);
            const char *own = arena_format(lowering->family->scratch, "%s_at", name);
            pointer.at[d] = c_snapshot(lowering, own, offset).index;
        }
    return pointer;
}

const Index *c_pointer_distance(Lowering *lowering, Pointer to, Pointer from)
{
    Arena *arena = lowering->arena;
    const Variable *array = to.array;
    if (array != from.array)
        REFUSE(lowering, "compare counts of elements instead",
               "a comparison of pointers into '%s' and '%s'", array->name, from.array->name);
    check_typed(lowering, &to);
    check_typed(lowering, &from);
    int unit = c_pointer_dimension(&to);
    bool is_plain = array->rank && !to.is_flat && !from.is_flat && to.row_count == from.row_count;
    if (!is_plain || (to.is_table && !indices_equal(to.at, from.at, unit)))
        REFUSE(lowering, "compare subscripts instead", "this comparison of pointers into '%s'",
               array->name);
    const Index *distance = index_constant(arena, 0);
    for (int d = 0; d <= unit; d++)
        distance = index_add(arena, index_multiply(arena, distance, array->shape[d]),
                             index_subtract(arena, to.at[d], from.at[d]));
    return distance;
}

const Expr *c_element(Lowering *lowering, Pointer pointer)
{
    Arena *arena = lowering->arena;
    Variable *array = pointer.array;
    const Index **at = pointer.at;
    check_typed(lowering, &pointer);
    for (int d = array->rank - 1; d > 0; d--) {
        if (!(pointer.loose >> d & 1) ||
            (c_prove_between(lowering, 0, at[d], INT64_MAX) &&
             c_prove_at_most(lowering, index_offset(arena, at[d], 1), array->shape[d])))
            continue;
        at[d - 1] = index_add(arena, at[d - 1], index_floor_divide(arena, at[d], array->shape[d]));
        at[d] = index_modulo(arena, at[d], array->shape[d]);
        pointer.loose |= 1U << (d - 1);
    }
    return expr_element(arena, array, at);
}

static Pointer offset_by(Lowering *lowering, Pointer pointer, const CExpr *count, int64_t sign)
{
    const Index *index = c_lower_steering(lowering, count, true).index;
    if (!pointer.array->rank && !index_is(index, 0))
        REFUSE(lowering, NULL, "arithmetic on the address of the scalar '%s'", pointer.array->name);
    return c_pointer_add(lowering, pointer, index_scale(lowering->arena, index, sign));
}

Pointer c_locate(Lowering *lowering, const CExpr *lvalue)
{
    if (lvalue->kind == C_EXPR_DEREFERENCE)
        return c_lower_pointer(lowering, lvalue->operands[0]);
    if (lvalue->kind == C_EXPR_SUBSCRIPT)
        return offset_by(lowering, c_lower_pointer(lowering, lvalue->operands[0]),
                         lvalue->operands[1], 1);
    if (lvalue->kind == C_EXPR_UNSUPPORTED)
        c_refuse(lowering->family, lvalue->location, NULL, "%s", lvalue->text);
    if (lvalue->kind != C_EXPR_VARIABLE)
        REFUSE(lowering, "assign the whole value", "a part of a value used as an object");
    const CVariable *variable = lvalue->variable;
    const Object *object = c_object(lowering, variable);
    if (variable->type->kind == C_TYPE_ARRAY && variable->storage != C_STORAGE_PARAMETER) {
        Variable *array = object->pointer.array;
        if (array->rank == RANK_LIMIT)
            REFUSE(lowering, NULL, "the address of all of '%s'", variable->name);
        return c_pointer_retype(lowering, object->pointer, array->shape, array->rank);
    }
    if (c_is_pointer(variable->type) || !object->scalar)
        REFUSE(lowering, NULL, "the address of '%s'", variable->name);
    return c_pointer_to(lowering, object->scalar);
}

static const CVariable *pointer_variable(Lowering *lowering, const CExpr *target)
{
    if (target->kind == C_EXPR_UNSUPPORTED)
        c_refuse(lowering->family, target->location, NULL, "%s", target->text);
    if (target->kind != C_EXPR_VARIABLE || target->variable->storage == C_STORAGE_GLOBAL)
        REFUSE(lowering, "set the pointer up outside the kernel",
               "a pointer that is stored in memory");
    return target->variable;
}

static Pointer read_variable(Lowering *lowering, const CVariable *variable)
{
    const Object *object = c_object(lowering, variable);
    if (!object->pointer.array && object->selector)
        REFUSE(lowering, "use it inside a loop or a block that swaps nothing",
               "this use of the swapped pointer '%s'", variable->name);
    if (!object->pointer.array)
        REFUSE(lowering, "initialize it where it is declared",
               "the pointer '%s', used before it is known where it points", variable->name);
    return object->pointer;
}

void c_assign_pointer(Lowering *lowering, const CExpr *assignment)
{
    c_initialize(lowering, pointer_variable(lowering, assignment->operands[0]),
                 assignment->operands[1]);
}

static Pointer lower_step(Lowering *lowering, const CExpr *expr)
{
    const CVariable *variable = pointer_variable(lowering, expr->operands[0]);
    Pointer old = read_variable(lowering, variable);
    if (expr->yields_old_value)
        old = c_pointer_freeze(lowering, variable->name, old);
    c_bind_pointer(lowering, variable,
                   offset_by(lowering, old, expr->operands[1], expr->op == C_ADD ? 1 : -1));
    return expr->yields_old_value ? old : read_variable(lowering, variable);
}

static Pointer lower_cast(Lowering *lowering, const CExpr *expr)
{
    const CExpr *operand = expr->operands[0];
    if (!c_is_pointer(operand->type) && operand->kind != C_EXPR_UNSUPPORTED)
        REFUSE(lowering, "keep each pointer inside one array", "%s",
               c_is_null(operand) ? "a null pointer" : "a number converted to a pointer");
    Pointer pointer = c_lower_pointer(lowering, operand);
    if (expr->type->target->kind == C_TYPE_VOID) {
        pointer.is_untyped = !pointer.is_table;
        return pointer;
    }
    c_check_elements(lowering, &pointer, expr->type);
    if (c_is_table(expr->type))
        return pointer;
    const Index *rows[RANK_LIMIT];
    int count = 0;
    for (const CType *row = expr->type->target; row->kind == C_TYPE_ARRAY; row = row->target) {
        if (row->length < 0 || count == RANK_LIMIT) {
            /* A variable or a parameter that receives it says how long the rows are. */
            pointer.is_untyped = true;
            return pointer;
        }
        rows[count++] = index_constant(lowering->arena, row->length);
    }
    return c_pointer_retype(lowering, pointer, rows, count);
}

static Pointer lower_binary(Lowering *lowering, const CExpr *expr)
{
    if (expr->op == C_COMMA) {
        c_lower_effect(lowering, expr->operands[0]);
        return c_lower_pointer(lowering, expr->operands[1]);
    }
    int side = !c_is_pointer(expr->operands[0]->type);
    return offset_by(lowering, c_lower_pointer(lowering, expr->operands[side]),
                     expr->operands[1 - side], expr->op == C_ADD ? 1 : -1);
}

static Pointer lower_conditional(Lowering *lowering, const CExpr *expr)
{
    const Expr *condition = c_lower_condition(lowering, expr->operands[0]);
    if (condition->kind == EXPR_LITERAL)
        return c_lower_pointer(lowering, expr->operands[condition->literal.bits ? 1 : 2]);
    const Node *last = lowering->region->last;
    Pointer chosen = c_lower_pointer(lowering, expr->operands[1]);
    Pointer other = c_lower_pointer(lowering, expr->operands[2]);
    if (chosen.array != other.array || chosen.is_flat != other.is_flat ||
        chosen.is_untyped != other.is_untyped || chosen.row_count != other.row_count ||
        last != lowering->region->last)
        REFUSE(lowering, "call a helper in each arm of an `if`",
               "a choice between pointers into '%s' and '%s'", chosen.array->name,
               other.array->name);
    chosen.loose |= other.loose;
    for (int d = 0; d < chosen.array->rank; d++)
        if (!index_equal(chosen.at[d], other.at[d]))
            chosen.at[d] =
                c_choose(lowering, condition, c_number_from_index(lowering, TYPE_I64, chosen.at[d]),
                         c_number_from_index(lowering, TYPE_I64, other.at[d]))
                    .index;
    return chosen;
}

Pointer c_lower_pointer(Lowering *lowering, const CExpr *expr)
{
    switch (expr->kind) {
    case C_EXPR_VARIABLE:
        return read_variable(lowering, expr->variable);
    case C_EXPR_STRING:
        return c_pointer_to(lowering, c_constant_string(lowering, expr));
    case C_EXPR_CAST:
        return lower_cast(lowering, expr);
    case C_EXPR_BINARY:
        return lower_binary(lowering, expr);
    case C_EXPR_CONDITIONAL:
        return lower_conditional(lowering, expr);
    case C_EXPR_ADDRESS:
        /* Programs do walk from `&A[i][j]` into other rows, whatever C says. */
        return loosen(c_locate(lowering, expr->operands[0]));
    case C_EXPR_ASSIGN:
        c_assign_pointer(lowering, expr);
        return read_variable(lowering, expr->operands[0]->variable);
    case C_EXPR_UPDATE:
        return lower_step(lowering, expr);
    case C_EXPR_CALL:
        REFUSE(lowering, "allocate with malloc or calloc into a variable that is set only once",
               "a pointer returned by '%s'", expr->function->name);
    default: {
        Pointer row = c_locate(lowering, expr);
        check_typed(lowering, &row);
        return c_pointer_enter(row);
    }
    }
}
