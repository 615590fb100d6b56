/* Where each step applies to a graph, and why not where it nearly does: `weir match`. */
#include "transforms/listing.h"

#include "graph/access.h"
#include "transforms/samples.h"

#include <fnmatch.h>

/* What work costs against a budget; and the share of it that one place may spend. */
enum {
    ATTEMPT_COST = 20,
    ACCESS_COST = 1, /* in each attempt, for each access at the place */
    QUESTION_COST = 1000,
    UNKNOWN_COST = 200,
    PAST_QUOTA_COST = 25000,
    PLACE_SHARE = 3,
};

/* Bounds the work at one place. */
typedef struct {
    int64_t left, each_attempt;
    bool has_left_out;
} Allowance;

typedef struct {
    Arena *arena; /* of the results */
    Matcher matcher;
    MatchFilter filter;
    const Transform *transform;
    const Samples *samples;
    MatchList *matches, misses;
    Allowance *allowance; /* NULL for no bound */
} Search;

static bool is_wanted(MatchFilter filter, const Place *place)
{
    return !filter.target || (place->name && fnmatch(filter.target, place->name, 0) == 0);
}

/* Goes through the parser, so that what is tried is just what a pasted line would do. */
static bool read_line(Search *search, Arena *scratch, const Place *places, const char *options,
                      Command *command)
{
    *command = (Command){.transform = search->transform, .options = options};
    Script script = {0};
    if (!script_parse(scratch, "match", command_line(scratch, command, places), &script,
                      &(Diagnostics){.arena = scratch}))
        return false;
    *command = script.items[0];
    return true;
}

/* Checks within the allowance. Returns false if that did not decide whether the step applies. */
static bool decide(Search *search, const Command *command, const Place *places, const char **reason)
{
    Allowance *allowance = search->allowance;
    Analysis *analysis = search->matcher.analysis;
    if (!allowance) {
        *reason = matcher_try(&search->matcher, command, places, ATTEMPT_CHECK);
        return true;
    }
    if (allowance->left <= 0)
        return false;
    Effort before = analysis_effort(analysis);
    analysis_hurry(analysis, true);
    *reason = matcher_try(&search->matcher, command, places, ATTEMPT_CHECK);
    Effort after = analysis_effort(analysis);
    allowance->left -= allowance->each_attempt +
                       QUESTION_COST * (after.questions - before.questions) +
                       UNKNOWN_COST * (after.unknowns - before.unknowns) +
                       PAST_QUOTA_COST * (after.past_quota - before.past_quota);
    return !*reason || after.past_quota <= before.past_quota;
}

/* Keeps the first setting that applies, or else the refusal that says most. */
static void try_settings(Search *search, Arena *scratch, const Place *places, StringList settings)
{
    const Analysis *analysis = search->matcher.analysis;
    Match miss = {0};
    for_each (options, settings) {
        Command command;
        if (!read_line(search, scratch, places, *options, &command))
            continue;
        int64_t objections = analysis_objection_count(analysis);
        const char *reason;
        if (!decide(search, &command, places, &reason)) {
            search->allowance->has_left_out = true;
            return;
        }
        Match match = {search->transform,
                       {places[0].name, places[1].name},
                       command_line(search->arena, &command, places),
                       reason ? arena_string(search->arena, reason) : NULL,
                       reason && analysis_objection_count(analysis) > objections};
        if (!reason) {
            vector_push(search->arena, search->matches, match);
            return;
        }
        if (!miss.line || (match.is_near && !miss.is_near))
            miss = match;
    }
    if (miss.line &&
        (miss.is_near || search->allowance || search->filter.transform || search->filter.target))
        vector_push(search->arena, &search->misses, miss);
}

static void try_places(Search *search, Place first, Place second)
{
    if (!is_wanted(search->filter, &first) && !is_wanted(search->filter, &second))
        return;
    Arena *scratch = arena_create(search->matcher.arena);
    SampleChoices choices =
        samples_at(scratch, search->samples, search->matcher.optimizer->graph, first.node);
    for_each (settings, choices)
        try_settings(search, scratch, (Place[]){first, second}, *settings);
    arena_destroy(scratch);
}

static void try_first(Search *search, Place first)
{
    const Slot *second = &search->transform->pattern[1];
    if (!second->role) {
        try_places(search, first, (Place){0});
        return;
    }
    PlaceList partners = matcher_partners(search->arena, second, first.node);
    for_each (partner, partners)
        try_places(search, first, *partner);
}

static void try_step(Search *search, const Transform *transform)
{
    const Slot *pattern = transform->pattern;
    Arena *arena = search->arena;
    PlaceList firsts = matcher_places(arena, search->matcher.optimizer->graph, pattern[0].kinds);
    if (!pattern[0].role || transform->takes_graph)
        vector_push(arena, &firsts, (Place){0});
    if (firsts.count == 0)
        return;
    search->transform = transform;
    search->samples = samples_create(search->matcher.arena, transform);
    search->misses.count = 0;
    for_each (first, firsts)
        try_first(search, *first);
    for_each (miss, search->misses)
        vector_push(arena, search->matches, *miss);
}

static bool check_target(Arena *arena, Optimizer *optimizer, MatchFilter filter)
{
    PlaceList places = matcher_places(arena, optimizer->graph, ~0U);
    StringList names = {0};
    for_each (place, places) {
        if (is_wanted(filter, place))
            return true;
        vector_push(arena, &names, place->name);
    }
    return report_error(optimizer->diagnostics, NOWHERE, "there is no label or transient '%s'%s",
                        filter.target, suggest_spelling(arena, filter.target, names));
}

bool listing_find(Arena *arena, Optimizer *optimizer, MatchFilter filter, MatchList *matches)
{
    if (filter.target && !check_target(arena, optimizer, filter))
        return false;
    Search search = {
        .arena = arena, .matcher = matcher_start(optimizer), .filter = filter, .matches = matches};
    for (int k = 0; k < transform_count(); k++)
        if (!filter.transform || filter.transform == transform_at(k))
            try_step(&search, transform_at(k));
    arena_destroy(search.matcher.arena);
    return true;
}

static bool takes_place(const Transform *transform, Place place)
{
    const Slot *slot = &transform->pattern[0];
    if (!place.name)
        return !slot->role || transform->takes_graph;
    return slot->role && slot->kinds & (place.node ? KIND(place.node->kind) : KIND_TRANSIENT);
}

static int count_accesses(Arena *arena, const Graph *graph, Place place)
{
    Arena *scratch = arena_create(arena);
    const Region *region = place.transient ? place.transient->region : graph->body;
    int count = (place.node ? node_effects(scratch, place.node) : region_effects(scratch, region))
                    .accesses.count;
    arena_destroy(scratch);
    return count;
}

static PlaceListing list_place(Search *search, Table *samples, Place place, int64_t *budget)
{
    Arena *arena = search->arena;
    PlaceListing listing = {.name = place.name, .is_transient = place.transient != NULL};
    int64_t share = *budget / PLACE_SHARE + PAST_QUOTA_COST;
    int accesses = count_accesses(arena, search->matcher.optimizer->graph, place);
    Allowance allowance = {share, ATTEMPT_COST + (int64_t)ACCESS_COST * accesses, false};
    search->allowance = &allowance;
    search->matches = &listing.matches;
    search->misses.count = 0;
    for (int k = 0; k < transform_count(); k++) {
        search->transform = transform_at(k);
        if (!takes_place(search->transform, place))
            continue;
        if (!table_get(samples, search->transform))
            table_put(arena, samples, search->transform, samples_create(arena, search->transform));
        search->samples = table_get(samples, search->transform);
        try_first(search, place);
    }
    for_each (miss, search->misses)
        vector_push(arena, &listing.matches, *miss);
    *budget -= share - allowance.left;
    listing.is_partial = allowance.has_left_out;
    search->allowance = NULL;
    search->matches = NULL;
    return listing;
}

/* The lower, the sooner a place is listed. */
static int rank_of(Arena *arena, Place place, const char *first)
{
    if (!place.name)
        return NESTING_LIMIT + 1;
    if (place.node && first && strcmp(place.name, first) == 0)
        return 0;
    if (place.node && (place.node->ranges.count > 0 || place.node->callee))
        return 1 + node_ancestors(arena, place.node).count;
    return NESTING_LIMIT + (place.transient && place.transient->rank > 0 ? 2 : place.node ? 3 : 4);
}

PlaceListingList listing_by_place(Arena *arena, Table *samples, Optimizer *optimizer,
                                  const char *first, int64_t *budget)
{
    PlaceList places = matcher_places(arena, optimizer->graph, ~0U);
    vector_push(arena, &places, (Place){0});
    PlaceList ranked[NESTING_LIMIT + 5] = {0};
    for_each (place, places) {
        int rank = rank_of(arena, *place, first);
        vector_push(arena, &ranked[rank], *place);
    }

    Search search = {.arena = arena, .matcher = matcher_start(optimizer)};
    PlaceListingList listings = {0};
    for (int rank = 0; rank < COUNT_OF(ranked); rank++)
        for_each (place, ranked[rank])
            if (*budget > 0)
                vector_push(arena, &listings, list_place(&search, samples, *place, budget));
    arena_destroy(search.matcher.arena);
    return listings;
}
