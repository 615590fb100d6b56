/* Adding up the memory of a call. */
#include "runtime/footprint.h"

#include "base/headroom.h"
#include "runtime/lower.h"
#include "runtime/profile.h"

static double temporary_bytes(Arena *arena, const Graph *graph, Target target,
                              const Arguments *arguments)
{
    Arena *scratch = arena_create(arena);
    const Graph *flat = lower_flattened(scratch, graph);
    Figure bytes =
        codegen_workspace(scratch, flat, target, profile_accountant(scratch, flat, arguments));
    arena_destroy(scratch);
    return bytes.value;
}

bool footprint_fits(Arena *arena, const Graph *graph, Target target, const Arguments *arguments,
                    int copies)
{
    return headroom_fits(arena, temporary_bytes(arena, graph, target, arguments) +
                                    copies * arguments_bytes(arguments));
}

bool footprint_check(const Graph *graph, Target target, const Arguments *arguments, int copies,
                     Diagnostics *diagnostics)
{
    Arena *arena = diagnostics->arena;
    double temporaries = temporary_bytes(arena, graph, target, arguments);
    const char *what = copies == 0 || !headroom_fits(arena, temporaries) ? "the temporary arrays"
                                                                         : "repeated calls";
    return headroom_check(
        temporaries + copies * arguments_bytes(arguments),
        arena_format(arena, "%s of %s", what, arguments_call_text(arena, graph, arguments)),
        diagnostics);
}
