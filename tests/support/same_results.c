/* Asserting, with the interpreter, that two graphs compute the same. */
#include "tests/support/same_results.h"

#include "graph/validate.h"
#include "runtime/trials.h"

#include <cmocka.h>
#include <math.h>

#define STEP_BUDGET 20000

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ word) * 0x100000001b3U + (hash >> 29);
}

/* Reals count in sixteenths, so that rounding seldom changes the answer. */
static bool call_pretended(void *context, const Function *function,
                           const ExternalArgument *arguments, Value *result)
{
    const Externals *system = context;
    if (function->is_pure && system->call(system->context, function, arguments, result))
        return true;
    uint64_t hash = 0;
    for (const char *letter = function->name; *letter; letter++)
        hash = mix(hash, (uint64_t)*letter);
    for (int k = 0; k < function->parameters.count; k++) {
        FunctionParameter parameter = function->parameters.items[k];
        if (parameter.is_pointer)
            continue;
        Value value = arguments[k].value;
        if (type_is(parameter.type, CLASS_FLOATING))
            value.integer = fabs(value.real) < 1e9 ? (int64_t)(value.real * 16) : 0;
        hash = mix(hash, value.bits);
    }
    if (function->result != TYPE_VOID)
        value_convert((Value){.bits = hash % 5}, TYPE_I64, function->result, result);
    return true;
}

Externals *externals_pretend(Arena *arena)
{
    Externals *externals = arena_new(arena, Externals);
    *externals = (Externals){call_pretended, externals_load(arena, (StringList){0}, 0, NULL)};
    return externals;
}

const char *results_difference(Arena *arena, const Graph *original, const Graph *transformed)
{
    Diagnostics diagnostics = {.arena = arena};
    if (!graph_validate(original, &diagnostics))
        return arena_format(arena, "the original is invalid:\n%s",
                            diagnostics_render(&diagnostics));
    if (!graph_validate(transformed, &diagnostics))
        return arena_format(arena, "the transformed graph is invalid:\n%s",
                            diagnostics_render(&diagnostics));
    const Externals *externals = externals_pretend(arena);
    Trials trials = {.original = original,
                     .transformed = transformed,
                     .seed = 1,
                     .step_budget = STEP_BUDGET,
                     .original_externals = externals,
                     .transformed_externals = externals};
    VerifyReport result;
    if (!trials_run(arena, &trials, &result, &diagnostics))
        return diagnostics_render(&diagnostics);
    /* Agreeing only where there is nothing to do shows nothing. */
    if (result.faulty > 0 && result.sizes.count <= result.faulty / 4)
        return arena_format(arena, "the original faults at most sizes: %s", result.first_fault);
    return NULL;
}

void assert_same_results(const Graph *original, const Graph *transformed)
{
    Arena *arena = arena_create(transformed->arena);
    const char *difference = results_difference(arena, original, transformed);
    if (difference)
        fail_msg("%s", difference);
    arena_destroy(arena);
}
