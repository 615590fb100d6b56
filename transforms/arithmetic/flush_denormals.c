/* flush_denormals: run the kernel with the processor treating tiny numbers as zero. */
#include "transforms/transform.h"

static bool check(Step *step)
{
    (void)step;
    return true;
}

static void apply(Step *step)
{
    step->graph->flushes_denormals = true;
}

const Transform denormal_flushing = {
    .name = "flush_denormals",
    .summary = "treat numbers below the least normal one as zero",
    .description =
        "Arithmetic on such numbers, as at the front of a wave, can be many times slower. The "
        "generated code has each thread that works for it flush them to zero, and gives the thread "
        "its own mode back afterwards and during callbacks. It changes no statement. The saved "
        "graph keeps the setting.",
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .example_kernel = "kernel decay(n: size, steps: size, x: f32[n]) {\n"
                      "  for t in 0:steps { x *= 0.5 }\n"
                      "}\n",
    .example_script = "flush_denormals",
};
