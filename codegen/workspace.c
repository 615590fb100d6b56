/* The memory that generated code takes for its temporary arrays, as kernel.c prints it. */
#include "codegen/codegen.h"
#include "codegen/kernel.h"

#include <math.h>

/* Infinite if the sizes do not decide it. */
static double value_of(const Accountant *accountant, const Expr *expr)
{
    int64_t value = 0;
    return accountant_evaluate(accountant, expr, &value) ? (double)value : INFINITY;
}

static double slot_bytes(const Program *program, const Accountant *accountant, const Slot *slot)
{
    Arena *arena = program->arena;
    if (slot->condition && value_of(accountant, slot->condition) == 0)
        return 0;
    double bytes = slot->element_size, threads = program->target.threads;
    for_each (extent, slot->extents)
        bytes *= fmax(value_of(accountant, expr_from_index(arena, *extent)), 0);
    bytes = ceil(bytes / program->alignment) * program->alignment;
    if (slot->thread_count)
        threads = slot->thread_count;
    else if (slot->thread_limit)
        threads = fmin(threads, value_of(accountant, expr_from_index(arena, slot->thread_limit)));
    return slot->is_per_thread ? bytes * threads : bytes;
}

Figure codegen_workspace(Arena *arena, const Graph *graph, Target target,
                         const Accountant *accountant)
{
    Arena *scratch = arena_create(arena);
    Support support = {.arena = scratch};
    const Program *program =
        &kernel_create(scratch, graph, (KernelStyle){.target = target}, &support)->program;
    Figure total = {0, program->status ? CERTAINTY_AT_LEAST : CERTAINTY_EXACT};
    for_each (slot, program->slots) {
        double bytes = slot_bytes(program, accountant, *slot);
        if (isfinite(bytes))
            total.value += bytes;
        else
            total.certainty = CERTAINTY_AT_LEAST;
    }
    arena_destroy(scratch);
    return total;
}
