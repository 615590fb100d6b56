/* The checked call of a kernel on the caller's memory.

   Sizes and shapes are worked out by runtime/layout.c, as for `weir run`. This adds what only
   foreign memory needs: layout, alignment, permission and overlap. Each call has an arena of its
   own and leaves the session alone. */
#include "api/kernel.h"

#include "graph/print.h"

#include <stdio.h>

typedef struct {
    Arena *arena;
    Diagnostics diagnostics;
    const Graph *graph;
    const WeirParameter *parameters;
    const WeirArgument *arguments;
    GivenList given;
} Check;

static bool is_given(const Check *check, int position)
{
    return check->arguments[position].type != WEIR_TYPE_NONE;
}

static bool is_array(const Check *check, int position)
{
    return is_given(check, position) &&
           check->graph->parameters.items[position]->kind == VARIABLE_ARGUMENT;
}

/* "'x' is f64[n], but <problem>" */
static bool refuse(Check *check, int position, const char *problem)
{
    const Variable *parameter = check->graph->parameters.items[position];
    return report_error(&check->diagnostics, NOWHERE, "'%s' is %s, but %s", parameter->name,
                        variable_type_text(check->arena, NULL, parameter), problem);
}

/* False if the argument describes no array that could exist. */
static bool read_tensor(const WeirArgument *argument, Tensor *tensor)
{
    if ((unsigned)argument->type >= TYPE_COUNT || argument->rank < 0 ||
        argument->rank > RANK_LIMIT || (argument->rank > 0 && !argument->shape))
        return false;
    *tensor = (Tensor){(Type)argument->type, argument->rank, .count = 1, (void *)argument->data};
    int64_t bytes = type_size(tensor->type);
    for (int d = 0; d < tensor->rank; d++) {
        int64_t extent = tensor->shape[d] = argument->shape[d];
        if (extent < 0 || __builtin_mul_overflow(bytes, extent + (extent == 0), &bytes))
            return false;
        tensor->count *= extent;
    }
    return true;
}

/* `wanted` counts elements, and is NULL for row-major. The array is not empty. */
static bool check_strides(Check *check, int position, const int64_t *wanted)
{
    const WeirArgument *argument = &check->arguments[position];
    int64_t needed[RANK_LIMIT], actual[RANK_LIMIT];
    int64_t size = type_size((Type)argument->type), packed = size;
    bool agree = true;
    for (int d = argument->rank - 1; d >= 0; packed *= argument->shape[d--]) {
        actual[d] = argument->strides ? argument->strides[d] : packed;
        needed[d] = argument->shape[d] == 1 ? actual[d] : wanted ? wanted[d] * size : packed;
        agree &= actual[d] == needed[d];
    }
    return agree ||
           refuse(check, position,
                  arena_format(check->arena,
                               "the array given for it is not %s: its strides are %s bytes, and "
                               "must be %s",
                               wanted ? "laid out as the graph says" : "contiguous and row-major",
                               bracketed_text(check->arena, actual, argument->rank),
                               bracketed_text(check->arena, needed, argument->rank)));
}

/* All that can be said of an argument without the sizes. After it, its elements may be read. */
static bool check_memory(Check *check, int position, const Tensor *tensor)
{
    const Variable *parameter = check->graph->parameters.items[position];
    int alignment = type_size(type_component(tensor->type));
    if (tensor->count == 0)
        return true;
    if (!tensor->data)
        return refuse(check, position, "its address is NULL");
    if ((uintptr_t)tensor->data % (uintptr_t)alignment != 0)
        return refuse(
            check, position,
            arena_format(check->arena, "its address is not aligned to %d bytes", alignment));
    if (check->parameters[position].is_written && check->arguments[position].is_read_only)
        return report_error(&check->diagnostics, NOWHERE,
                            "'%s' is written, but the array given for it is read-only",
                            parameter->name);
    return parameter->strides || check_strides(check, position, NULL);
}

static bool take_argument(Check *check, int position)
{
    const WeirParameter *parameter = &check->parameters[position];
    if (!is_given(check, position))
        return parameter->is_optional || refuse(check, position, "it is not given");
    Tensor *tensor = arena_new(check->arena, Tensor);
    if (!read_tensor(&check->arguments[position], tensor))
        return refuse(check, position, "the type, rank or shape given for it is not valid");
    vector_push(check->arena, &check->given, (Given){.name = parameter->name, .tensor = tensor});
    /* The layout refuses another type or rank, and reads nothing of such an argument. */
    return tensor->type != (Type)parameter->type || tensor->rank != parameter->rank ||
           check_memory(check, position, tensor);
}

static bool check_apart(Check *check, const Arguments *laid_out, int written)
{
    uintptr_t begin = (uintptr_t)check->arguments[written].data;
    uintptr_t end = begin + buffer_bytes(&laid_out->buffers[written]);
    for (int k = 0; k < laid_out->count; k++) {
        uintptr_t other = (uintptr_t)check->arguments[k].data;
        if (k != written && is_array(check, k) && laid_out->buffers[k].count > 0 && other < end &&
            begin < other + buffer_bytes(&laid_out->buffers[k]))
            return report_error(&check->diagnostics, NOWHERE,
                                "'%s' is written, so it must not overlap '%s'",
                                check->parameters[written].name, check->parameters[k].name);
    }
    return true;
}

/* Points each buffer at the caller's memory. Scalars keep the copies that the layout made. */
static bool bind(Check *check, Arguments *laid_out, int position)
{
    Buffer *buffer = &laid_out->buffers[position];
    const WeirParameter *parameter = &check->parameters[position];
    if (buffer->parameter->kind != VARIABLE_ARGUMENT)
        return buffer->data || refuse(check, position, "it is not given");
    if (!is_given(check, position)) {
        buffer->data = arena_new(check->arena, Value); /* a result that is not wanted */
        return true;
    }
    buffer->data = (void *)check->arguments[position].data;
    return buffer->count == 0 ||
           ((!buffer->parameter->strides || check_strides(check, position, buffer->strides)) &&
            (!parameter->is_written || check_apart(check, laid_out, position)));
}

static Arguments *check_arguments(Check *check, int count)
{
    const Graph *graph = check->graph;
    if (count != graph->parameters.count) {
        report_error(&check->diagnostics, NOWHERE, "'%s' takes %d argument%s, not %d", graph->name,
                     graph->parameters.count, graph->parameters.count == 1 ? "" : "s", count);
        return NULL;
    }
    for (int k = 0; k < count; k++)
        if (!take_argument(check, k))
            return NULL;
    Arguments *laid_out = arguments_measure(check->arena, graph, check->given, &check->diagnostics);
    for (int k = 0; laid_out && k < count; k++)
        if (!bind(check, laid_out, k))
            return NULL;
    return laid_out;
}

static WeirStatus fail(WeirStatus status, const char *message, char *reason, size_t capacity)
{
    snprintf(reason, capacity, "%s", message);
    return status;
}

static WeirStatus call(Arena *arena, const WeirKernel *kernel, const WeirArgument *arguments,
                       int count, char *reason, size_t capacity)
{
    jmp_buf handler;
    arena_on_exhaustion(arena, &handler);
    if (setjmp(handler))
        return fail(WEIR_FAILED, "out of memory", reason, capacity);
    Check check = {.arena = arena,
                   .diagnostics = {.arena = arena},
                   .graph = kernel->program->graph,
                   .parameters = kernel->parameters,
                   .arguments = arguments};
    Arguments *laid_out = check_arguments(&check, count);
    if (laid_out && program_call(kernel->program, laid_out, &check.diagnostics))
        return WEIR_OK;
    return fail(laid_out ? WEIR_FAILED : WEIR_USAGE, check.diagnostics.list.items[0].message,
                reason, capacity);
}

WeirStatus weir_kernel_call(const WeirKernel *kernel, const WeirArgument *arguments, int count,
                            char *reason, size_t capacity)
{
    Arena *arena = arena_create(NULL);
    if (!arena)
        return fail(WEIR_FAILED, "out of memory", reason, capacity);
    WeirStatus status = call(arena, kernel, arguments, count, reason, capacity);
    arena_destroy(arena);
    return status;
}
