/* Running commands: from their targets to places, and from refusals to messages. */
#include "transforms/matcher.h"

#include <fnmatch.h>

static bool is_all(const char *target)
{
    return strcmp(target, "all") == 0;
}

static bool is_glob(const char *target)
{
    return strpbrk(target, "*?[") != NULL;
}

static bool selects(const char *target, const Place *place)
{
    return !target || is_all(target) || fnmatch(target, place->name, 0) == 0;
}

/* An earlier step of the same command may have removed or renamed it. */
static bool is_current(const Graph *graph, const Place *place)
{
    if (place->node)
        return graph_find(graph, place->name) == place->node &&
               node_is_attached(graph, place->node);
    const Region *region = place->transient->region;
    return region &&
           (region == graph->body || (region->owner && node_is_attached(graph, region->owner)));
}

static Severity severity_of(const Command *command)
{
    return command->is_optional ? SEVERITY_NOTE : SEVERITY_ERROR;
}

static void report_refusal(Matcher *matcher, const Command *command, Severity severity,
                           const Place *places, const char *reason)
{
    Text targets = {.arena = matcher->arena};
    for (int k = 0; k < transform_slot_count(command->transform) && places[k].name; k++)
        text_format(&targets, "%s '%s'", k ? " and" : "", places[k].name);
    report(matcher->optimizer->diagnostics, severity, command->location, "cannot %s%s\n%s",
           command->transform->name, text_string(&targets), reason);
}

/* The nested graph that a label such as `blur.down` would come from once inlined, or NULL. */
static const Node *nested_source(Arena *arena, const Graph *graph, const char *label)
{
    for_each_node (node, graph->body)
        if (node->callee) {
            const char *prefix = arena_format(arena, "%s.", node->label);
            if (strncmp(label, prefix, strlen(prefix)) == 0 || graph_find(node->callee, label))
                return node;
        }
    return NULL;
}

static void report_missing(Matcher *matcher, const Command *command, int slot, PlaceList known)
{
    const char *target = command->targets[slot];
    StringList names = {0};
    for_each (place, known)
        vector_push(matcher->arena, &names, place->name);
    const char *hint = suggest_spelling(matcher->arena, target, names);
    for_each (name, names) {
        /* `down` for `blur.down`, and `row` for `each/row`. */
        size_t length = strlen(*name), wanted = strlen(target);
        if (length > wanted && strcmp(*name + length - wanted, target) == 0 &&
            strchr("./", (*name)[length - wanted - 1])) {
            hint = arena_format(matcher->arena, "; did you mean '%s'?", *name);
            break;
        }
    }
    const Node *nested = nested_source(matcher->arena, matcher->optimizer->graph, target);
    if (nested)
        hint = arena_format(matcher->arena,
                            "\nsteps do not reach into the nested graph '%s'; 'inline %s' first",
                            nested->label, nested->label);
    bool wants_transient = command->transform->pattern[slot].kinds == KIND_TRANSIENT;
    report(matcher->optimizer->diagnostics, severity_of(command), command->target_locations[slot],
           "%s '%s'%s",
           wants_transient   ? "there is no transient"
           : is_glob(target) ? "no label matches"
                             : "there is no label",
           target, hint);
}

/* The places that a target names, or none after a report. A label may name a node of the wrong
   kind, so that the refusal can say so; a glob passes over those. */
static PlaceList resolve(Matcher *matcher, const Command *command, int slot)
{
    const Graph *graph = matcher->optimizer->graph;
    const char *target = command->targets[slot];
    unsigned kinds = command->transform->pattern[slot].kinds;
    PlaceList chosen = {0};
    Node *node = kinds == KIND_TRANSIENT ? NULL : graph_find(graph, target);
    if (node && node_is_attached(graph, node)) {
        vector_push(matcher->arena, &chosen, (Place){.name = node->label, .node = node});
        return chosen;
    }
    PlaceList known = matcher_places(matcher->arena, graph, kinds);
    for_each (place, known)
        if (selects(target, place))
            vector_push(matcher->arena, &chosen, *place);
    if (chosen.count == 0)
        report_missing(matcher, command, slot, known);
    return chosen;
}

typedef struct {
    Place places[TARGET_LIMIT];
    const char *reason;
} Refusal;

typedef VECTOR(Refusal) RefusalList;

/* Applies the step at `first`, with the first of `partners` that it takes if it needs one. */
static bool try_place(Matcher *matcher, const Command *command, Place first, PlaceList partners,
                      RefusalList *refusals)
{
    Refusal refusal = {.places = {first}};
    if (transform_slot_count(command->transform) == 1) {
        refusal.reason = matcher_try(matcher, command, refusal.places, ATTEMPT_APPLY);
    } else {
        for_each (partner, partners) {
            if (!is_current(matcher->optimizer->graph, partner))
                continue;
            Refusal attempt = {{first, *partner}, NULL};
            attempt.reason = matcher_try(matcher, command, attempt.places, ATTEMPT_APPLY);
            if (!attempt.reason)
                return true;
            if (!refusal.reason)
                refusal = attempt;
        }
        if (!refusal.reason)
            refusal.reason = arena_format(matcher->arena, "no %s follows it",
                                          command->transform->pattern[1].role);
    }
    if (refusal.reason)
        vector_push(matcher->arena, refusals, refusal);
    return !refusal.reason;
}

/* Labels and globs. A glob must apply somewhere, and says where it did not. */
static bool run_on_named(Matcher *matcher, const Command *command)
{
    PlaceList firsts = resolve(matcher, command, 0), seconds = {0};
    if (firsts.count && command->target_count > 1)
        seconds = resolve(matcher, command, 1);
    if (!firsts.count || (command->target_count > 1 && !seconds.count))
        return false;
    bool needs_partner = transform_slot_count(command->transform) > command->target_count;
    RefusalList refusals = {0};
    bool has_applied = false;
    for_each (first, firsts) {
        if (matcher->excess || !is_current(matcher->optimizer->graph, first))
            continue;
        if (needs_partner)
            seconds =
                matcher_partners(matcher->arena, &command->transform->pattern[1], first->node);
        has_applied |= try_place(matcher, command, *first, seconds, &refusals);
    }
    for_each (refusal, refusals)
        if (!has_applied || refusal->places[1].name || !needs_partner)
            report_refusal(matcher, command, has_applied ? SEVERITY_NOTE : severity_of(command),
                           refusal->places, refusal->reason);
    return has_applied;
}

/* One pass over the graph. A node takes part in one step of a pass, so a chain of n maps fuses in
   pairs, in log n passes, and no body is copied n times. */
static bool sweep(Matcher *matcher, const Command *command)
{
    Arena *arena = arena_create(matcher->arena);
    const Graph *graph = matcher->optimizer->graph;
    const Slot *pattern = command->transform->pattern;
    PlaceList firsts = matcher_places(arena, graph, pattern[0].kinds);
    Table taken = {0};
    bool has_applied = false;
    for_each (first, firsts) {
        if (!selects(command->targets[0], first) || !is_current(graph, first) ||
            table_get(&taken, first->node))
            continue;
        if (!pattern[1].role) {
            has_applied |= !matcher_try(matcher, command, first, ATTEMPT_SWEEP);
            continue;
        }
        PlaceList partners = matcher_partners(arena, &pattern[1], first->node);
        for_each (partner, partners)
            if (selects(command->targets[1], partner) &&
                !matcher_try(matcher, command, (Place[]){*first, *partner}, ATTEMPT_SWEEP)) {
                table_put(arena, &taken, partner->node, partner->node);
                has_applied = true;
                break;
            }
    }
    arena_destroy(arena);
    return has_applied;
}

static bool run_command(Matcher *matcher, const Command *command)
{
    const Place nowhere[TARGET_LIMIT] = {0};
    if (command->target_count == 0) {
        const char *reason = matcher_try(matcher, command, nowhere, ATTEMPT_APPLY);
        if (reason)
            report_refusal(matcher, command, severity_of(command), nowhere, reason);
        return !reason;
    }
    if (!is_all(command->targets[0]) && !is_all(command->targets[command->target_count - 1]))
        return run_on_named(matcher, command);
    for (int k = 0; k < command->target_count; k++)
        if (!is_all(command->targets[k]) && resolve(matcher, command, k).count == 0)
            return false;
    if (command->transform->takes_graph)
        matcher_try(matcher, command, nowhere, ATTEMPT_SWEEP);
    while (sweep(matcher, command) && !command->transform->sweeps_once)
        continue;
    return true;
}

static bool finds_target(const Graph *graph, const char *target, unsigned kinds)
{
    const Node *node = kinds == KIND_TRANSIENT ? NULL : graph_find(graph, target);
    if (node && node_is_attached(graph, node))
        return true;
    Arena *scratch = arena_create(graph->arena);
    PlaceList known = matcher_places(scratch, graph, kinds);
    bool is_found = false;
    for_each (place, known)
        is_found |= selects(target, place);
    arena_destroy(scratch);
    return is_found;
}

bool script_finds_targets(const Graph *graph, const Command *command)
{
    for (int k = 0; k < command->target_count; k++)
        if (!is_all(command->targets[k]) &&
            !(graph &&
              finds_target(graph, command->targets[k], command->transform->pattern[k].kinds)))
            return false;
    return true;
}

bool script_run(Optimizer *optimizer, Script script)
{
    for_each (command, script)
        if (command->open_choices.count > 0)
            return report_error(optimizer->diagnostics, command->open_location,
                                "this step leaves a choice open\n"
                                "give one value, or let 'weir tune' choose by measurement");
    Matcher matcher = matcher_start(optimizer);
    bool succeeded = true;
    for (int k = 0; k < script.count && succeeded; k++) {
        succeeded = run_command(&matcher, &script.items[k]) || script.items[k].is_optional;
        if (matcher.excess)
            succeeded = report_error(optimizer->diagnostics, script.items[k].location,
                                     "the steps took the graph past a limit\n%s", matcher.excess);
    }
    arena_destroy(matcher.arena);
    return succeeded;
}
