/* The -O levels, as sequences of ordinary steps. */
#include "transforms/script.h"

bool pipeline_run(Optimizer *optimizer, int level)
{
    Script script = {0};
    return level == 0 || (script_parse(optimizer->graph->arena, "-O1", "inline all\nsimplify",
                                       &script, optimizer->diagnostics) &&
                          script_run(optimizer, script));
}
