/* Comparing the results of two runs. */
#include "runtime/compare.h"

#include "graph/print.h"

#include <float.h>
#include <math.h>

double compare_tolerance(Type precision)
{
    return precision == TYPE_F32 ? 1e-4 : precision == TYPE_F64 ? 1e-10 : 0;
}

double compare_flush_tolerance(Type precision)
{
    enum { FLUSHED_TERMS = 1024 };
    return FLUSHED_TERMS * (precision == TYPE_F32 ? FLT_MIN : DBL_MIN);
}

static bool reals_agree(double expected, double actual, double allowed)
{
    if (isnan(expected) || isnan(actual))
        return isnan(expected) && isnan(actual);
    if (expected == actual)
        return allowed > 0 || !signbit(expected) == !signbit(actual);
    return fabs(expected - actual) <= allowed;
}

static bool values_agree(Type type, Value expected, Value actual, double allowed)
{
    if (!type_is(type, CLASS_FLOATING))
        return expected.bits == actual.bits;
    return reals_agree(expected.real, actual.real, allowed) &&
           (type_is(type, CLASS_REAL) ||
            reals_agree(expected.imaginary, actual.imaginary, allowed));
}

static double finite_magnitude(Type type, Value value)
{
    double magnitude = hypot(value.real, type_is(type, CLASS_COMPLEX) ? value.imaginary : 0);
    return isfinite(magnitude) ? magnitude : 0;
}

/* Rounding a result to f32 may turn the least difference in f64 into a unit of f32. */
static double allowed_error(Type type, Tolerance tolerance, double magnitude)
{
    if (tolerance.relative == 0)
        return tolerance.absolute;
    if (type_component(type) == TYPE_F32)
        tolerance.relative = fmax(tolerance.relative, compare_tolerance(TYPE_F32));
    return fmax(tolerance.relative * magnitude, fmax(tolerance.absolute, 0x1p-1022));
}

static const char *element_text(Arena *arena, const Buffer *buffer, int64_t position)
{
    int64_t subscripts[RANK_LIMIT] = {0};
    for (int d = buffer->parameter->rank - 1; d >= 0; d--) {
        subscripts[d] = position % buffer->shape[d];
        position /= buffer->shape[d];
    }
    return arena_format(arena, "%s%s", buffer->parameter->name,
                        bracketed_text(arena, subscripts, buffer->parameter->rank));
}

static const char *compare_buffers(Arena *arena, const Buffer *expected, const Buffer *actual,
                                   Tolerance tolerance)
{
    Type type = expected->parameter->type;
    if (memcmp(expected->data, actual->data, (size_t)expected->span * type_size(type)) == 0)
        return NULL;
    double largest = 0;
    for (int64_t k = 0; k < expected->count && type_is(type, CLASS_FLOATING); k++)
        largest =
            fmax(largest, finite_magnitude(type, value_load(type, buffer_element(expected, k))));
    double allowed = allowed_error(type, tolerance, largest);
    for (int64_t k = 0; k < expected->count; k++) {
        Value wanted = value_load(type, buffer_element(expected, k));
        Value found = value_load(type, buffer_element(actual, k));
        if (!values_agree(type, wanted, found, allowed))
            return arena_format(arena, "%s is %s, but the original gives %s",
                                element_text(arena, expected, k), value_text(arena, type, found),
                                value_text(arena, type, wanted));
    }
    return NULL;
}

const char *compare_arguments(Arena *arena, const Arguments *expected, const Arguments *actual,
                              Tolerance tolerance)
{
    const char *difference = NULL;
    for (int k = 0; k < expected->count && !difference; k++)
        difference = compare_buffers(arena, &expected->buffers[k], &actual->buffers[k], tolerance);
    return difference;
}

static bool calls_agree(Call expected, Call actual, Tolerance tolerance)
{
    if (strcmp(expected.function->name, actual.function->name) != 0 ||
        expected.function->parameters.count != actual.function->parameters.count)
        return false;
    for (int k = 0; k < expected.function->parameters.count; k++) {
        Type type = expected.function->parameters.items[k].type;
        if (expected.function->parameters.items[k].is_pointer)
            continue;
        Value wanted = expected.arguments[k].value;
        double magnitude = type_is(type, CLASS_FLOATING) ? finite_magnitude(type, wanted) : 0;
        if (!values_agree(type, wanted, actual.arguments[k].value,
                          allowed_error(type, tolerance, magnitude)))
            return false;
    }
    return true;
}

const char *compare_calls(Arena *arena, CallList expected, CallList actual, Tolerance tolerance)
{
    for (int k = 0; k < expected.count || k < actual.count; k++) {
        bool both = k < expected.count && k < actual.count;
        if (!both || !calls_agree(expected.items[k], actual.items[k], tolerance))
            return arena_format(arena, "callback number %d is %s, but the original makes %s", k + 1,
                                k < actual.count ? call_text(arena, actual.items[k]) : "missing",
                                k < expected.count ? call_text(arena, expected.items[k]) : "none");
    }
    return NULL;
}
