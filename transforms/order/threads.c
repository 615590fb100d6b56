/* threads: say how the iterations of a map are shared among threads. */
#include "transforms/transform.h"

enum { MODE, COLLAPSE, SCHEDULE, CHUNK, COUNT };

static const char *const modes[] = {[THREADS_AUTOMATIC] = "auto",
                                    [THREADS_PARALLEL] = "parallel",
                                    [THREADS_SERIAL] = "serial",
                                    NULL};
static const char *const sharings[] = {
    [SHARING_AUTOMATIC] = "auto", [SHARING_STATIC] = "static", [SHARING_DYNAMIC] = "dynamic", NULL};

static const Parameter params[] = {
    [MODE] = {"mode", PARAMETER_CHOICE, "whether threads share it; `auto` decides by its work",
              .fallback = "parallel", .choices = modes},
    [COLLAPSE] = {"collapse", PARAMETER_INTEGER, "how many leading ranges they share", .least = 1,
                  .most = RANK_LIMIT},
    [SCHEDULE] = {"schedule", PARAMETER_CHOICE,
                  "whether iterations are dealt out first, or taken in turn", .fallback = "auto",
                  .choices = sharings, .samples = "dynamic", .tuning = TUNING_CHOICE},
    [CHUNK] = {"chunk", PARAMETER_INTEGER, "iterations that a thread takes at a time", .least = 1,
               .most = 1 << 30, .tuning = TUNING_POWER},
    [COUNT] = {"count", PARAMETER_INTEGER, "how many threads", .least = 1, .most = 1024},
    {0},
};

static bool check(Step *step)
{
    const Node *map = step->nodes[0];
    const Setting *settings = step->settings;
    bool is_serial = settings[MODE].integer == THREADS_SERIAL;
    if (map->kind == NODE_LOOP)
        return refuse(step,
                      "the iterations of a loop run in order; `parallelize` may make it a map");
    if (settings[COLLAPSE].integer > map->ranges.count)
        return refuse(step, "collapse=%d, but it has %d range%s", (int)settings[COLLAPSE].integer,
                      map->ranges.count, map->ranges.count == 1 ? "" : "s");
    for (int k = COLLAPSE; is_serial && k <= COUNT; k++)
        if (settings[k].integer)
            return refuse(step, "a serial map has no use for '%s'", params[k].name);
    if (step->is_sweep && (settings[MODE].integer == THREADS_PARALLEL ||
                           settings[SCHEDULE].integer != SHARING_AUTOMATIC))
        for (const Node *outer = node_parent(map); outer; outer = node_parent(outer))
            if (outer->kind == NODE_MAP && outer->schedule.threading != THREADS_SERIAL)
                return refuse(step, "it lies inside '%s'", outer->label);
    return true;
}

static void apply(Step *step)
{
    Schedule *schedule = &step->nodes[0]->schedule;
    schedule->threading = (Threading)step->settings[MODE].integer;
    schedule->sharing = (Sharing)step->settings[SCHEDULE].integer;
    schedule->collapse = (int)step->settings[COLLAPSE].integer;
    schedule->chunk = (int)step->settings[CHUNK].integer;
    schedule->thread_count = (int)step->settings[COUNT].integer;
}

const Transform threading = {
    .name = "threads",
    .summary = "say how the iterations of a map are shared among threads",
    .description =
        "The iterations of a map are independent, so this is always legal. It replaces what an "
        "earlier `threads` said, and what is left out follows the work: dynamic for triangles and "
        "ranges that read data, collapsed when the outer range is short. `all` makes only the "
        "outermost maps parallel, and gives only those a schedule.",
    .pattern = {{"map", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .keeps_uses = true,
    .may_not_pay = true,
    .long_shots = (const char *const[]){"mode=auto schedule=dynamic", "mode=auto schedule=static",
                                        "mode=serial", "mode=parallel", NULL},
    .example_kernel = "kernel mirror(n: size, A: f64[n, n]) {\n"
                      "  lower: map i in 0:n, j in 0:i { A[i, j] = A[j, i] }\n"
                      "}\n",
    .example_script = "threads lower schedule=dynamic chunk=16",
};
