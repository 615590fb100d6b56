/* Where each step applies to a graph, and why not where it nearly does: `weir match`. */
#include "transforms/listing.h"

#include "transforms/samples.h"

#include <fnmatch.h>

typedef struct {
    Arena *arena; /* of the results */
    Matcher matcher;
    MatchFilter filter;
    const Transform *transform;
    const Samples *samples;
    MatchList *matches, misses;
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

/* Keeps the first setting that applies, or else the refusal that says most. */
static void try_settings(Search *search, Arena *scratch, const Place *places, StringList settings)
{
    const Analysis *analysis = search->matcher.analysis;
    Match miss = {0};
    bool is_near = false;
    for_each (options, settings) {
        Command command;
        if (!read_line(search, scratch, places, *options, &command))
            continue;
        int64_t objections = analysis_objection_count(analysis);
        const char *reason = matcher_try(&search->matcher, &command, places, ATTEMPT_CHECK);
        Match match = {search->transform,
                       {places[0].name, places[1].name},
                       command_line(search->arena, &command, places),
                       reason ? arena_string(search->arena, reason) : NULL};
        if (!reason) {
            vector_push(search->arena, search->matches, match);
            return;
        }
        bool has_objection = analysis_objection_count(analysis) > objections;
        if (!miss.line || (has_objection && !is_near))
            miss = match;
        is_near |= has_objection;
    }
    if (miss.line && (is_near || search->filter.transform || search->filter.target))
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
    for_each (first, firsts) {
        if (!pattern[1].role) {
            try_places(search, *first, (Place){0});
            continue;
        }
        PlaceList partners = matcher_partners(arena, &pattern[1], first->node);
        for_each (partner, partners)
            try_places(search, *first, *partner);
    }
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

void listing_write_script(MatchList matches, Text *out)
{
    const Transform *current = NULL;
    if (matches.count == 0)
        text_append(out, "# nothing applies\n");
    for_each (match, matches) {
        if (match->transform != current)
            text_format(out, "%s# %s: %s\n", current ? "\n" : "", match->transform->name,
                        match->transform->summary);
        current = match->transform;
        text_format(out, "%s%s\n", match->reason ? "# cannot " : "", match->line);
        for (const char *rest = match->reason; rest && *rest;) {
            size_t length = strcspn(rest, "\r\n");
            text_format(out, "#   %.*s\n", (int)length, rest);
            rest += length + strspn(rest + length, "\r\n");
        }
    }
}

static void write_json_string(Text *out, const char *text)
{
    text_append(out, "\"");
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            text_format(out, "\\%c", *text);
        else if ((unsigned char)*text < ' ')
            text_format(out, "\\u%04x", (unsigned)*text);
        else
            text_append_bytes(out, text, 1);
    }
    text_append(out, "\"");
}

static void write_json_list(MatchList matches, bool wants_refusals, Text *out)
{
    const char *separator = "";
    for_each (match, matches) {
        if ((match->reason != NULL) != wants_refusals)
            continue;
        text_format(out, "%s\n  {\"step\": \"%s\", \"targets\": [", separator,
                    match->transform->name);
        for (int k = 0; k < transform_slot_count(match->transform); k++) {
            text_append(out, k > 0 ? ", " : "");
            write_json_string(out, match->targets[k]);
        }
        text_append(out, "], \"line\": ");
        write_json_string(out, match->line);
        if (match->reason) {
            text_append(out, ", \"reason\": ");
            write_json_string(out, match->reason);
        }
        text_append(out, "}");
        separator = ",";
    }
}

void listing_write_json(MatchList matches, Text *out)
{
    text_append(out, "{\"matches\": [");
    write_json_list(matches, false, out);
    text_append(out, "\n], \"misses\": [");
    write_json_list(matches, true, out);
    text_append(out, "\n]}\n");
}
