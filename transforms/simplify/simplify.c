/* The step `simplify`: runs the passes of transforms/simplify/ until none finds more to do. */
#include "transforms/simplify/passes.h"
#include "transforms/transform.h"

/* Each leaves work mostly for those after it, so that few rounds are needed. */
static Pass *const passes[] = {
    simplify_values,       simplify_machines,    simplify_jumps,     simplify_unused,
    simplify_control,      simplify_overwritten, simplify_copies_in, simplify_copies_out,
    simplify_declarations, simplify_states,
};

static bool check(Step *step)
{
    (void)step;
    return true;
}

static void apply(Step *step)
{
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    bool was_hurried = analysis_hurry(step->analysis, true);
    Simplifier simplifier = {
        .graph = step->graph, .analysis = step->analysis, .scratch = arena_create(step->scratch)};
    for (int p = 0, idle = 0; idle < COUNT_OF(passes); p = (p + 1) % COUNT_OF(passes)) {
        passes[p](&simplifier);
        idle++;
        if (simplifier.changed) {
            arena_destroy(simplifier.scratch);
            simplifier.scratch = arena_create(step->scratch);
            simplifier.survey = NULL;
            simplifier.changed = false;
            idle = 0;
        }
    }
    arena_destroy(simplifier.scratch);
    analysis_hurry(step->analysis, was_hurried);
    analysis_want_witnesses(step->analysis, wanted_witnesses);
}

const Transform simplification = {
    .name = "simplify",
    .summary = "fuse states, propagate constants, and remove dead code and redundant copies",
    .description =
        "Repeats these until nothing changes: constants, index expressions and copies of scalars "
        "replace the scalars that hold them, and exactly specified operations are folded; decided "
        "branches, empty loops, unreachable blocks and needless scopes and jumps go; so do writes "
        "that nothing reads, and unused transients, constants and functions; a transient that only "
        "copies an array, or is only copied to one, becomes that array, unless it has a layout or "
        "a placement of its own; scalars are declared as far in as they can be; states are fused. "
        "Results keep their bits, callbacks stay, and a map or loop that still does work keeps its "
        "label. It does not look inside calls, so inline them first. It is never refused.",
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel halve(n: size, x: f64[n], y: f64[n]) {\n"
                      "  var factor = 0.5\n"
                      "  var t: f64[n]\n"
                      "  scale: map i in 0:n { t[i] = factor * x[i] }\n"
                      "  y[i] = t[i]\n"
                      "}\n",
    .example_script = "simplify\n",
};
