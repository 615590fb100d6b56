/* pad: leave unused elements at the end of a transient's rows. */
#include "transforms/data/storage.h"

enum { TO, BY, DIMENSION };

/* What `to` is for when nothing is asked: rows that start on a cache line. */
enum { LINE_BYTES = 64 };

static const Parameter params[] = {
    [TO] = {"to", PARAMETER_INTEGER,
            "round the extent up to a multiple of this; without `by`, of 64 bytes by default",
            .least = 1, .most = 1 << 20},
    [BY] = {"by", PARAMETER_INTEGER, "then add this many elements", .least = 1, .most = 1 << 20},
    [DIMENSION] = {"dimension", PARAMETER_INTEGER, "which, from 0; by default the last", .least = 0,
                   .most = RANK_LIMIT - 1},
    {0},
};

typedef struct {
    int dimension;
    const Index *extent;
} Plan;

static bool check(Step *step)
{
    const Setting *to = &step->settings[TO], *by = &step->settings[BY],
                  *dimension = &step->settings[DIMENSION];
    const Variable *array = step->transient;
    if (!require_reshapable(step) || !require_dimension(step, dimension->integer))
        return false;
    Arena *arena = step->scratch;
    Plan *plan = step->plan = arena_new(arena, Plan);
    plan->dimension = dimension->is_set ? (int)dimension->integer : array->rank - 1;
    if (step->is_sweep && plan->dimension == 0)
        return refuse(step, "padding its first dimension moves no element");
    int64_t multiple = by->is_set ? 1 : LINE_BYTES / type_size(array->type);
    if (to->is_set)
        multiple = to->integer;
    const Index *old = array->shape[plan->dimension];
    const Index *groups = index_ceiling_divide(arena, old, index_constant(arena, multiple));
    plan->extent = index_offset(arena, index_scale(arena, groups, multiple), by->integer);
    if (plan->extent->overflowed)
        return refuse(step, "the padded extent is too large for 64-bit indices");
    return !index_equal(plan->extent, old) || refuse(step, "the extent is such a multiple already");
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    step->transient->shape[plan->dimension] = index_copy(step->graph->arena, plan->extent);
}

const Transform padding = {
    .name = "pad",
    .summary = "leave unused elements at the end of a transient's rows",
    .description =
        "`to` aligns the rows; `by` keeps rows whose length is a power of two from "
        "sharing cache sets. It is refused if the array's address is passed to a function.",
    .pattern = {{"array", KIND_TRANSIENT, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .keeps_uses = true,
    .example_kernel = "kernel flip(n: size, A: f32[n, n]) {\n"
                      "  var T[i, j] = A[j, i]\n"
                      "  A = T\n"
                      "}\n",
    .example_script = "pad T to=16",
};
