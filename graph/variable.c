/* Symbols, arrays and external functions. */
#include "graph/variable.h"

#include "graph/index.h"

Variable *symbol_create(Arena *arena, const char *name)
{
    return variable_create(arena, VARIABLE_SYMBOL, name, TYPE_I64, 0, NULL);
}

Variable *variable_create(Arena *arena, VariableKind kind, const char *name, Type type, int rank,
                          const Index *const *shape)
{
    return variable_copy(arena, &(Variable){.kind = kind,
                                            .name = arena_string(arena, name),
                                            .type = type,
                                            .rank = rank,
                                            .shape = (const Index **)shape});
}

Variable *variable_copy(Arena *arena, const Variable *variable)
{
    Variable *copy = arena_copy(arena, variable, 1, sizeof *variable);
    copy->serial = arena_next_serial(arena);
    copy->region = NULL;
    copy->shape =
        copy->rank ? arena_copy(arena, copy->shape, copy->rank, sizeof *copy->shape) : NULL;
    if (copy->strides)
        copy->strides = arena_copy(arena, copy->strides, copy->rank, sizeof *copy->strides);
    return copy;
}

const Index *variable_stride(Arena *arena, const Variable *array, int dimension)
{
    if (array->strides)
        return array->strides[dimension];
    const Index *stride = index_constant(arena, 1);
    for (int later = dimension + 1; later < array->rank; later++)
        stride = index_multiply(arena, stride, array->shape[later]);
    return stride;
}

int64_t variable_constant_size(const Variable *array)
{
    int64_t size = 1;
    for (int dimension = 0; dimension < array->rank; dimension++) {
        int64_t extent;
        if (!index_is_constant(array->shape[dimension], &extent) ||
            __builtin_mul_overflow(size, extent < 0 ? 0 : extent, &size))
            return -1;
    }
    return size;
}

bool variable_is_open_in(const Variable *array, int dimension)
{
    return array->is_open && (dimension == 0 || index_is(array->shape[dimension], 0));
}

bool variable_list_has(VariableList list, const Variable *variable)
{
    for_each (member, list)
        if (*member == variable)
            return true;
    return false;
}

Function *function_create(Arena *arena, const char *name, Type result, bool is_pure)
{
    Function *function = arena_new(arena, Function);
    *function = (Function){.name = arena_string(arena, name),
                           .serial = arena_next_serial(arena),
                           .result = result,
                           .is_pure = is_pure};
    return function;
}
