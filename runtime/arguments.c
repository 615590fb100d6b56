/* The memory and the values of a call. Its shapes come from layout.c. */
#include "runtime/arguments.h"

#include "base/random.h"

#define CACHE_LINE 64
#define INTEGER_LIMIT 10

size_t buffer_bytes(const Buffer *buffer)
{
    return (size_t)buffer->span * (size_t)type_size(buffer->parameter->type);
}

double arguments_bytes(const Arguments *arguments)
{
    double bytes = 0;
    for (int k = 0; k < arguments->count; k++)
        bytes += (double)buffer_bytes(&arguments->buffers[k]);
    return bytes;
}

/* Arrays start on a cache line, so that timings do not depend on where they happen to lie. */
static void allocate(Arena *arena, Buffer *buffer)
{
    char *memory = arena_allocate(arena, buffer_bytes(buffer) + CACHE_LINE, 1);
    buffer->data = memory + -(uintptr_t)memory % CACHE_LINE;
}

void *buffer_element(const Buffer *buffer, int64_t position)
{
    int64_t offset = position;
    if (buffer->parameter->strides) {
        offset = 0;
        for (int d = buffer->parameter->rank - 1; d >= 0; d--) {
            offset += position % buffer->shape[d] * buffer->strides[d];
            position /= buffer->shape[d];
        }
    }
    return (char *)buffer->data + offset * type_size(buffer->parameter->type);
}

/* Whole units in the last place, so that rounding to f32 cannot reach 1.5. */
static double random_real(Random *random, Type type)
{
    int bits = type_component(type) == TYPE_F32 ? 23 : 52;
    return 0.5 + (double)(random_bits(random) >> (64 - bits)) / (double)((int64_t)1 << bits);
}

static void fill_randomly(Buffer *buffer, Random *random, int integer_limit)
{
    Type type = buffer->parameter->type;
    /* A lone integer is often a count or a divisor, for which 0 would show little. */
    int least = buffer->parameter->rank == 0 && integer_limit > 1;
    for (int64_t k = 0; k < buffer->count; k++) {
        Value value = {0};
        if (type_is(type, CLASS_FLOATING)) {
            value.real = random_real(random, type);
            value.imaginary = type_is(type, CLASS_COMPLEX) ? random_real(random, type) : 0;
        } else {
            value.integer = type == TYPE_BOOL ? random_between(random, 0, 1)
                                              : random_between(random, least, integer_limit - 1);
        }
        value_store(type, value, buffer_element(buffer, k));
    }
}

/* Integers stay below every extent that a size sets, so that they can serve as indices. */
static int integer_limit(const Arguments *arguments)
{
    int64_t limit = INTEGER_LIMIT;
    for (int k = 0; k < arguments->count; k++) {
        const Buffer *buffer = &arguments->buffers[k];
        for (int d = 0; d < buffer->parameter->rank; d++)
            if (!index_is_constant(buffer->parameter->shape[d], NULL) && buffer->shape[d] > 0 &&
                buffer->shape[d] < limit)
                limit = buffer->shape[d];
    }
    return (int)limit;
}

static const Tensor *given_tensor(GivenList given, const Variable *parameter)
{
    for_each (item, given)
        if (strcmp(item->name, parameter->name) == 0)
            return item->tensor;
    return NULL;
}

void arguments_fill(Arena *arena, Arguments *arguments, GivenList given, uint64_t seed)
{
    Random seeds = {seed};
    int limit = integer_limit(arguments);
    for (int k = 0; k < arguments->count; k++) {
        Buffer *buffer = &arguments->buffers[k];
        Random random = {random_bits(&seeds)};
        if (buffer->data)
            continue;
        allocate(arena, buffer);
        const Tensor *tensor = given_tensor(given, buffer->parameter);
        size_t size = (size_t)type_size(buffer->parameter->type);
        if (!tensor)
            fill_randomly(buffer, &random, limit);
        for (int64_t e = 0; tensor && e < buffer->count; e++)
            memcpy(buffer_element(buffer, e), (const char *)tensor->data + e * size, size);
    }
}

Arguments *arguments_create(Arena *arena, const Graph *graph, GivenList given, uint64_t seed,
                            Diagnostics *diagnostics)
{
    Arguments *arguments = arguments_lay_out(arena, graph, given, diagnostics);
    if (arguments)
        arguments_fill(arena, arguments, given, seed);
    return arguments;
}

Arguments *arguments_copy(Arena *arena, const Arguments *arguments)
{
    Arguments *copy = arena_new(arena, Arguments);
    copy->count = arguments->count;
    copy->buffers = arena_copy(arena, arguments->buffers, (size_t)copy->count, sizeof(Buffer));
    for (int k = 0; k < copy->count; k++)
        allocate(arena, &copy->buffers[k]);
    arguments_restore(copy, arguments);
    return copy;
}

void arguments_restore(Arguments *copy, const Arguments *original)
{
    for (int k = 0; k < copy->count; k++)
        memcpy(copy->buffers[k].data, original->buffers[k].data, buffer_bytes(&copy->buffers[k]));
}

const Buffer *arguments_find(const Arguments *arguments, const char *name, Diagnostics *diagnostics)
{
    for (int k = 0; k < arguments->count; k++)
        if (strcmp(arguments->buffers[k].parameter->name, name) == 0)
            return &arguments->buffers[k];
    StringList names = {0};
    Text list = {.arena = diagnostics->arena};
    for (int k = 0; k < arguments->count; k++) {
        vector_push(diagnostics->arena, &names, arguments->buffers[k].parameter->name);
        text_format(&list, "%s%s", k ? ", " : "\n  the parameters are ", names.items[k]);
    }
    report(diagnostics, SEVERITY_USAGE, NOWHERE, "there is no parameter '%s'%s%s", name,
           suggest_spelling(diagnostics->arena, name, names), text_string(&list));
    return NULL;
}

Tensor buffer_tensor(Arena *arena, const Buffer *buffer)
{
    const Variable *array = buffer->parameter;
    Tensor tensor = {array->type, array->rank, {0}, buffer->count, buffer->data};
    memcpy(tensor.shape, buffer->shape, sizeof tensor.shape);
    if (array->strides) {
        size_t size = (size_t)type_size(array->type);
        tensor.data = arena_allocate(arena, (size_t)buffer->count, size);
        for (int64_t k = 0; k < buffer->count; k++)
            memcpy((char *)tensor.data + k * size, buffer_element(buffer, k), size);
    }
    return tensor;
}

const char *bracketed_text(Arena *arena, const int64_t *numbers, int count)
{
    Text text = {.arena = arena};
    for (int k = 0; k < count; k++)
        text_format(&text, "%s%lld%s", k ? ", " : "[", (long long)numbers[k],
                    k + 1 == count ? "]" : "");
    return text_string(&text);
}

const char *arguments_sizes_text(Arena *arena, const Arguments *arguments)
{
    Text text = {.arena = arena};
    for (int k = 0; k < arguments->count; k++) {
        const Buffer *buffer = &arguments->buffers[k];
        if (buffer->parameter->kind == VARIABLE_SYMBOL && buffer->data)
            text_format(&text, "%s%s=%lld", text.length ? ", " : "", buffer->parameter->name,
                        (long long)value_load(buffer->parameter->type, buffer->data).integer);
    }
    return text_string(&text);
}

const char *arguments_call_text(Arena *arena, const Graph *graph, const Arguments *arguments)
{
    const char *sizes = arguments_sizes_text(arena, arguments);
    return arena_format(arena, "'%s'%s%s", graph->name, *sizes ? " with " : "", sizes);
}
