/* The frames of a page. The viewer knows neither steps nor code, so it is handed them as data. */
#include "api/page.h"

#include "graph/rewrite.h"
#include "runtime/lower.h"
#include "transforms/listing.h"
#include "viewer/page.h"

/* A page is made in seconds, so its work is bounded. The bounds are counts and not times, so that
   the same input gives the same page. */
enum {
    FRAME_LIMIT = 64,
    FRAME_LEAST = 8,
    FRAME_BUDGET = 40000,   /* nodes, over all frames */
    CODE_BUDGET = 16000,    /* accesses, over all frames that get code */
    MATCH_BUDGET = 2000000, /* in the units of transforms/listing.h */
};

static bool are_alike(const char *line, const char *other)
{
    size_t length = strcspn(line, " ");
    return length == strcspn(other, " ") && strncmp(line, other, length) == 0;
}

/* The end of the frame that starts at a step: up to `most` steps, of one name unless `mixes`. */
static int frame_end(StringList steps, int first, int most, bool mixes)
{
    int end = first + 1;
    while (end < steps.count && end - first < most &&
           (mixes || are_alike(steps.items[first], steps.items[end])))
        end++;
    return end;
}

/* A frame for each step; or, if that is too many, for each few. */
static PageFrameList group_steps(Arena *arena, StringList steps, int limit)
{
    int kinds = 0;
    for (int k = 0; k < steps.count; k = frame_end(steps, k, steps.count, false))
        kinds++;
    for (int most = 1;; most += 1 + most / 8) {
        PageFrameList frames = {0};
        vector_push(arena, &frames, (PageFrame){0});
        for (int first = 0, end; first < steps.count && frames.count <= limit; first = end) {
            end = frame_end(steps, first, most, kinds >= limit);
            vector_push(arena, &frames,
                        (PageFrame){.steps = {.items = steps.items + first, .count = end - first}});
        }
        if (frames.count <= limit)
            return frames;
    }
}

/* The pipelines try steps and take them back, so only a replay shows just those that stayed. */
static bool replay(Arena *arena, const WeirGraph *original, PageFrameList frames)
{
    Diagnostics faults = {.arena = arena};
    Optimizer optimizer = {.graph = graph_clone(arena, original->graph),
                           .target = original->session->target,
                           .diagnostics = &faults};
    frames.items[0].graph = original->graph;
    for (int k = 1; k < frames.count - 1; k++) {
        Script script = {0};
        for_each (line, frames.items[k].steps)
            script_parse(arena, "<replay>", *line, &script, &faults);
        if (faults.error_count > 0 || !script_run(&optimizer, script))
            return report(&original->session->diagnostics, SEVERITY_INTERNAL, NOWHERE,
                          "the steps do not apply to the original graph again\n%s",
                          diagnostics_render(&faults));
        frames.items[k].graph = graph_clone(arena, optimizer.graph);
    }
    return true;
}

/* The last frame, then the first, then the others from the last back. */
static PageFrame *by_importance(PageFrameList frames, int rank)
{
    return &frames.items[rank == 0 ? frames.count - 1 : rank == 1 ? 0 : frames.count - rank];
}

static void add_code(Arena *arena, PageFrameList frames, Target target)
{
    int64_t budget = CODE_BUDGET;
    for (int rank = 0; rank < frames.count; rank++) {
        PageFrame *frame = by_importance(frames, rank);
        frame->no_code = "Left out to keep the page quick; the last step has its code.";
        if (budget <= 0)
            continue;
        Arena *scratch = arena_create(arena);
        Diagnostics faults = {.arena = scratch};
        GeneratedCode code;
        budget -= region_effects(scratch, frame->graph->body).accesses.count;
        if (lower_graph(scratch, frame->graph, &(CodegenOptions){.target = target}, &code,
                        &faults)) {
            frame->code = arena_string(arena, code.source);
            frame->no_code = NULL;
        } else {
            frame->no_code = arena_string(arena, diagnostics_render(&faults));
        }
        arena_destroy(scratch);
    }
}

static PagePlace page_place(Arena *arena, const PlaceListing *listing)
{
    PagePlace place = {.name = listing->name,
                       .is_transient = listing->is_transient,
                       .is_partial = listing->is_partial};
    for_each (match, listing->matches)
        vector_push(arena, &place.matches,
                    (PageMatch){match->transform->name, match->transform->summary, match->line,
                                match->reason, match->is_near});
    return place;
}

/* The first target of the frame's last step, or NULL. */
static const char *last_target(Arena *arena, const PageFrame *frame)
{
    const char *blank =
        frame->steps.count ? strchr(frame->steps.items[frame->steps.count - 1], ' ') : NULL;
    return blank ? arena_substring(arena, blank + 1, strcspn(blank + 1, " ")) : NULL;
}

/* The last frame may spend half of the budget, the first half of the rest, and the others share
   what is left. */
static void add_matches(Arena *arena, PageFrameList frames, Target target, const char *focus)
{
    Table samples = {0};
    int64_t left = MATCH_BUDGET;
    for (int rank = 0; rank < frames.count; rank++) {
        PageFrame *frame = by_importance(frames, rank);
        int sharers = frames.count - rank;
        int64_t budget = left / (rank < 2 && sharers > 2 ? 2 : sharers);
        Optimizer optimizer = {.graph = graph_clone(arena, frame->graph),
                               .target = target,
                               .diagnostics = &(Diagnostics){.arena = arena}};
        left -= budget;
        PlaceListingList listings = listing_by_place(
            arena, &samples, &optimizer, focus ? focus : last_target(arena, frame), &budget);
        left += budget;
        for_each (listing, listings)
            vector_push(arena, &frame->places, page_place(arena, listing));
    }
}

bool page_make(Arena *arena, const WeirGraph *graph, const WeirGraph *original,
               const ViewOptions *options, Text *out)
{
    WeirSession *session = graph->session;
    if (!session_owns(session, original->session))
        return false;
    int done = original->applied.count;
    if (done > graph->applied.count)
        return report(&session->diagnostics, SEVERITY_USAGE, NOWHERE,
                      "the graph is not a changed copy of the original");
    StringList steps = {0};
    for (int k = done; k < graph->applied.count; k++)
        vector_push(arena, &steps, graph->applied.items[k]);
    int64_t nodes =
        graph_census(arena, original->graph).nodes + graph_census(arena, graph->graph).nodes;
    int64_t limit = (int64_t)2 * FRAME_BUDGET / (nodes + 1);
    limit = limit < FRAME_LEAST ? FRAME_LEAST : limit > FRAME_LIMIT ? FRAME_LIMIT : limit;

    PageFrameList frames = group_steps(arena, steps, (int)limit);
    if (!replay(arena, original, frames))
        return false;
    frames.items[frames.count - 1].graph = graph->graph;
    add_code(arena, frames, session->target);
    add_matches(arena, frames, session->target, options->focus);
    return view_page(frames, options, out, &session->diagnostics);
}
