/* What C's variables become: symbols, scalars, arrays, or nothing but a value that is known. */
#include "frontend/c/lowering.h"

/* A local whose value is larger than this is stored, so that chains of them stay small. */
enum { KNOWN_SIZE_LIMIT = 32, KNOWN_DEPTH_LIMIT = 6 };

bool c_is_table(const CType *type)
{
    return c_is_pointer(type) && type->target->kind == C_TYPE_POINTER;
}

const CType *c_element_type(const CType *type)
{
    if (c_is_table(type))
        return type->target->target;
    type = type->target;
    while (type->kind == C_TYPE_ARRAY)
        type = type->target;
    return type;
}

Object *c_object_create(Lowering *lowering, const CVariable *variable)
{
    Arena *scratch = lowering->family->scratch;
    Object *object = arena_new(scratch, Object);
    object->region = lowering->region;
    table_put(scratch, &lowering->objects, variable, object);
    return object;
}

static const char *name_of(const CVariable *variable)
{
    return is_identifier(variable->name) ? variable->name : "unnamed";
}

const Index *c_bind(Lowering *lowering, const char *name, const Index *value)
{
    if (!value->has_value && !c_may_fault(value))
        return value;
    Arena *arena = lowering->arena;
    Node *scope =
        c_append(lowering, node_create(lowering->graph, NODE_SCOPE, NULL, lowering->location));
    Variable *symbol = symbol_create(arena, name);
    symbol->location = lowering->location;
    vector_push(arena, &scope->bindings, (Binding){symbol, value});
    lowering->region = scope->body;
    return index_symbol(arena, symbol);
}

const Index *c_extent(Lowering *lowering, const char *array, const Index *extent)
{
    return c_bind(lowering, arena_format(lowering->family->scratch, "%s_length", array), extent);
}

/* Arithmetic on constants and on integers that keep their values. */
static bool is_formula(Lowering *lowering, const CExpr *expr)
{
    if (expr->kind == C_EXPR_VARIABLE)
        return c_is_integer(expr->type) && !expr->type->is_volatile &&
               c_object(lowering, expr->variable)->number.value;
    for (int k = 0; k < expr->operand_count; k++)
        if (!is_formula(lowering, expr->operands[k]))
            return false;
    return expr->kind == C_EXPR_CONSTANT ||
           (expr->kind >= C_EXPR_CAST && expr->kind <= C_EXPR_CONDITIONAL);
}

static const Index *lower_extent(Lowering *lowering, const CVariable *variable, const CType *type)
{
    if (type->length >= 0)
        return index_constant(lowering->arena, type->length);
    bool is_local = variable->storage == C_STORAGE_LOCAL;
    if (!type->extent || (!is_local && !is_formula(lowering, type->extent)))
        REFUSE(lowering, "pass the extent as an integer parameter",
               "an extent of '%s' that is not a formula of the parameters", variable->name);
    const Index *extent = c_lower_steering(lowering, type->extent, is_local).index;
    return is_local ? c_extent(lowering, name_of(variable), extent) : extent;
}

static void lower_rows(Lowering *lowering, const CVariable *variable, Object *object)
{
    if (c_is_table(variable->type))
        object->rows[object->row_count++] = index_constant(lowering->arena, 0);
    for (const CType *row = variable->type->target; row->kind == C_TYPE_ARRAY; row = row->target) {
        if (object->row_count == RANK_LIMIT - 1)
            REFUSE(lowering, NULL, "an array of more than %d dimensions", RANK_LIMIT);
        object->rows[object->row_count++] = lower_extent(lowering, variable, row);
    }
}

static Variable *create_array(Lowering *lowering, const CVariable *variable, Object *object,
                              VariableKind kind, const Index *first)
{
    const CType *element = c_element_type(variable->type);
    if (element->kind != C_TYPE_NUMBER)
        REFUSE(lowering, "pass arrays of numbers", "'%s', whose elements have the type '%s'",
               variable->name, element->spelling);
    const Index *shape[RANK_LIMIT] = {first};
    memcpy(shape + 1, object->rows, object->row_count * sizeof *shape);
    Variable *array =
        variable_create(lowering->arena, kind, name_of(variable), c_number_type(lowering, element),
                        object->row_count + 1, shape);
    array->location = variable->location;
    object->pointer = c_pointer_to(lowering, array);
    object->pointer.is_table = c_is_table(variable->type);
    return array;
}

static Variable *declare_array_parameter(Lowering *lowering, const CVariable *variable,
                                         Object *object)
{
    const CType *type = variable->type;
    lowering->is_row_length = lowering->function == lowering->family->kernel;
    lower_rows(lowering, variable, object);
    lowering->is_row_length = false;
    /* The linkage holds the kernel's row lengths as plain indices. */
    for (int k = 0; k < object->row_count && lowering->function == lowering->family->kernel; k++)
        if (object->rows[k]->has_value)
            REFUSE(lowering, "pass the length of a row as an integer parameter",
                   "a row length of '%s' that may wrap around or fault", variable->name);
    bool has_extent = type->kind == C_TYPE_ARRAY &&
                      (type->length >= 0 || (type->extent && is_formula(lowering, type->extent)));
    const Index *first =
        has_extent ? lower_extent(lowering, variable, type) : index_constant(lowering->arena, 0);
    Variable *array = create_array(lowering, variable, object, VARIABLE_ARGUMENT, first);
    array->is_open = variable->storage == C_STORAGE_PARAMETER || !has_extent || c_is_table(type);
    return array;
}

Variable *c_declare_parameter(Lowering *lowering, const CVariable *variable, bool is_size)
{
    Object *object = c_object_create(lowering, variable);
    if (c_is_pointer(variable->type))
        return declare_array_parameter(lowering, variable, object);
    Type type = c_number_type(lowering, variable->type);
    Family *family = lowering->family;
    bool may_change = variable->storage == C_STORAGE_GLOBAL && !variable->type->is_const;
    bool is_shared = may_change && (family->manner.shares_globals || family->foreign_call ||
                                    !c_is_unchanged(family, variable));
    family->relies_on_guard |= may_change && !is_shared;
    bool is_symbol = !is_shared && c_is_integer(variable->type) && (type != TYPE_U64 || is_size);
    VariableKind kind = is_symbol   ? VARIABLE_SYMBOL
                        : is_shared ? VARIABLE_ARGUMENT
                                    : VARIABLE_VALUE;
    Variable *parameter = variable_create(lowering->arena, kind, name_of(variable),
                                          is_symbol && type == TYPE_U64 ? TYPE_I64 : type, 0, NULL);
    parameter->location = variable->location;
    parameter->is_size = is_symbol && type_is(type, CLASS_UNSIGNED);
    if (is_symbol)
        object->number =
            c_number_from_index(lowering, type, index_symbol(lowering->arena, parameter));
    else
        object->scalar = parameter;
    return parameter;
}

static void declare_constant(Lowering *lowering, const CVariable *variable)
{
    if (variable->type->kind == C_TYPE_ARRAY) {
        Variable *array = c_constant_array(lowering, variable);
        c_object_create(lowering, variable)->pointer = c_pointer_to(lowering, array);
        return;
    }
    Number number = c_lower_value(lowering, variable->initializer);
    c_object_create(lowering, variable)->number = number;
}

Object *c_object(Lowering *lowering, const CVariable *variable)
{
    Object *object = table_get(&lowering->objects, variable);
    if (object)
        return object;
    if (variable->type->is_const && variable->initializer &&
        variable->type->kind != C_TYPE_POINTER) {
        declare_constant(lowering, variable);
    } else if (variable->storage != C_STORAGE_GLOBAL) {
        REFUSE(lowering, "make it const, or declare it at file scope", "the static local '%s'",
               variable->name);
    } else if (variable->is_thread_local) {
        REFUSE(lowering, "pass it as a parameter", "the thread-local '%s'", variable->name);
    } else {
        Arena *scratch = lowering->family->scratch;
        Variable *parameter =
            c_declare_parameter(lowering, variable, c_usage(lowering->family, variable)->steers);
        vector_push(scratch, &lowering->globals, variable);
        vector_push(scratch, &lowering->global_parameters, parameter);
    }
    return table_get(&lowering->objects, variable);
}

void c_declare_local(Lowering *lowering, const CVariable *variable)
{
    const CType *type = variable->type;
    Object *object = c_object_create(lowering, variable);
    if (!c_is_pointer(type)) {
        object->scalar = c_scalar(lowering, name_of(variable), c_number_type(lowering, type));
        object->scalar->location = variable->location;
        return;
    }
    if (type->kind == C_TYPE_ARRAY && c_is_table(type))
        REFUSE(lowering, "use one array with another dimension", "the array of pointers '%s'",
               variable->name);
    const Index *first = type->kind == C_TYPE_ARRAY ? lower_extent(lowering, variable, type) : NULL;
    lower_rows(lowering, variable, object);
    object->region = lowering->region;
    if (first)
        transient_move(lowering->graph,
                       create_array(lowering, variable, object, VARIABLE_TRANSIENT, first),
                       lowering->region);
}

void c_bind_number(Lowering *lowering, const CVariable *variable, Number number)
{
    Object *object = c_object(lowering, variable);
    bool is_small = number.value->depth <= KNOWN_DEPTH_LIMIT &&
                    (number.index ? number.index->size <= KNOWN_SIZE_LIMIT
                                  : expr_is_constant(number.value, NULL));
    if (is_small && c_is_defined_once(lowering->family, variable) && !expr_reads_data(number.value))
        object->number = number;
    else
        c_store(lowering, expr_variable(lowering->arena, object->scalar), OP_NONE, number.value);
}

/* The same place, with all that may change gathered in the subscript that it moves along. */
static Pointer gather_offset(Lowering *lowering, Pointer pointer)
{
    Arena *arena = lowering->arena;
    int dimension = c_pointer_dimension(&pointer);
    if (pointer.is_table && dimension > 0)
        REFUSE(lowering, "declare a pointer for each row, where it is set",
               "a pointer that is moved between rows of '%s'", pointer.array->name);
    for (int d = 0; d < dimension; d++) {
        pointer.at[d + 1] =
            index_add(arena, pointer.at[d + 1],
                      index_multiply(arena, pointer.at[d], pointer.array->shape[d + 1]));
        pointer.at[d] = index_constant(arena, 0);
        pointer.loose |= 2U << d;
    }
    return pointer;
}

static void check_same_array(Lowering *lowering, const CVariable *variable, const Pointer *before,
                             const Pointer *after)
{
    if (before->array != after->array)
        REFUSE(lowering, "keep both in one array with another dimension, such as u[t % 2]",
               "the pointer '%s', which points into both '%s' and '%s'", variable->name,
               before->array->name, after->array->name);
    if (before->is_flat != after->is_flat)
        REFUSE(lowering, "use a new pointer", "the pointer '%s', which is moved between rows",
               variable->name);
}

static void move_pointer(Lowering *lowering, const CVariable *variable, Object *object,
                         Pointer pointer)
{
    if (!pointer.array->rank)
        REFUSE(lowering, NULL, "the pointer '%s' to a scalar, which changes", variable->name);
    if (pointer.array->region && object->region != pointer.array->region &&
        !region_contains(pointer.array->region, object->region->owner))
        REFUSE(lowering, "declare the pointer beside the array",
               "the pointer '%s', which outlives '%s'", variable->name, pointer.array->name);
    if (c_usage(lowering->family, variable)->assignments)
        pointer = gather_offset(lowering, pointer);
    int dimension = c_pointer_dimension(&pointer);
    const Expr *offset = expr_from_index(lowering->arena, pointer.at[dimension]);
    if (object->scalar) {
        check_same_array(lowering, variable, &object->pointer, &pointer);
    } else {
        object->scalar =
            transient_create(lowering->graph, object->region, name_of(variable), TYPE_I64, 0, NULL);
        object->scalar->location = variable->location;
        pointer.at[dimension] = index_constant(lowering->arena, 0);
        object->pointer = c_pointer_freeze(lowering, name_of(variable), pointer);
        object->pointer.at[dimension] =
            c_number(lowering, expr_variable(lowering->arena, object->scalar)).index;
    }
    c_store(lowering, expr_variable(lowering->arena, object->scalar), OP_NONE, offset);
}

void c_bind_pointer(Lowering *lowering, const CVariable *variable, Pointer pointer)
{
    Object *object = c_object(lowering, variable);
    if (variable->type->target->kind != C_TYPE_VOID) {
        c_check_elements(lowering, &pointer, variable->type);
        pointer = c_pointer_retype(lowering, pointer, object->rows, object->row_count);
    }
    if (c_swaps(lowering, variable))
        c_add_buffer(lowering, variable, pointer);
    else if (c_is_defined_once(lowering->family, variable))
        object->pointer = c_pointer_freeze(lowering, name_of(variable), pointer);
    else
        move_pointer(lowering, variable, object, pointer);
}

/* A graph has no null pointer. So one that starts as null must be set before every use, or be used
   only in ways that would be undefined if it were not. */
static void check_null_is_unseen(Lowering *lowering, const CVariable *variable)
{
    const Usage *usage = c_usage(lowering->family, variable);
    if (!usage->definition && usage->mentions > usage->accesses)
        REFUSE(lowering, "keep a flag that says whether it is set",
               "the pointer '%s', which may still be null where it is tested or copied",
               variable->name);
}

void c_initialize(Lowering *lowering, const CVariable *variable, const CExpr *value)
{
    if (variable->type->kind == C_TYPE_ARRAY && variable->storage != C_STORAGE_PARAMETER)
        c_initialize_array(lowering, c_object(lowering, variable)->pointer.array, value);
    else if (!c_is_pointer(variable->type))
        c_bind_number(
            lowering, variable,
            c_lower_steering(lowering, value, c_usage(lowering->family, variable)->steers));
    else if (value == variable->initializer && c_is_null(value))
        check_null_is_unseen(lowering, variable);
    else if (!c_copy_selector(lowering, variable, value) && !c_allocate(lowering, variable, value))
        c_bind_pointer(lowering, variable, c_lower_pointer(lowering, value));
}
