/* Patterns are short paths, so they are matched by walking from their first node. */
#include "transforms/matcher.h"

#include "graph/names.h"
#include "transforms/disjoint.h"
#include "transforms/uses.h"

/* How many statements ahead a consumer is looked for, which keeps a sweep linear. */
enum { FLOW_REACH = 64 };

static void add_transients(Names *names, const Region *region, PlaceList *places)
{
    if (!region)
        return;
    int scope = names_enter(names);
    for_each (transient, region->transients)
        vector_push(names->arena, places,
                    (Place){.name = names_declare(names, *transient), .transient = *transient});
    for_each_statement (statement, region) {
        int head = names_enter(names);
        for_each (range, statement->ranges)
            names_declare(names, range->iterator);
        for_each (binding, statement->bindings)
            names_declare(names, binding->symbol);
        add_transients(names, statement->body, places);
        add_transients(names, statement->otherwise, places);
        names_leave(names, head);
    }
    names_leave(names, scope);
}

static PlaceList transient_places(Arena *arena, const Graph *graph)
{
    Names names = {.arena = arena};
    for_each (parameter, graph->parameters)
        names_declare(&names, *parameter);
    for_each (constant, graph->constants)
        names_declare(&names, *constant);
    PlaceList places = {0};
    add_transients(&names, graph->body, &places);

    Table first = {0}, repeated = {0};
    for_each (place, places)
        table_put_text(arena, table_get_text(&first, place->name) ? &repeated : &first, place->name,
                       place);
    for_each (place, places) {
        const Region *region = place->transient->region;
        if (table_get_text(&repeated, place->name) && region->owner)
            place->name =
                arena_format(arena, "%s%s/%s", region->owner->label,
                             region == region->owner->otherwise ? "/else" : "", place->name);
    }
    return places;
}

PlaceList matcher_places(Arena *arena, const Graph *graph, unsigned kinds)
{
    PlaceList places = kinds & KIND_TRANSIENT ? transient_places(arena, graph) : (PlaceList){0};
    for_each_node (node, graph->body)
        if (node->label && (KIND(node->kind) & kinds))
            vector_push(arena, &places, (Place){.name = node->label, .node = node});
    return places;
}

static bool touches_any(const Effects *effects, const Table *arrays)
{
    for_each (access, effects->accesses)
        if (table_get(arrays, access->array))
            return true;
    return false;
}

static Node *first_consumer(Arena *arena, const Node *producer)
{
    Arena *scratch = arena_create(arena);
    Table written = {0};
    Effects effects = node_effects(scratch, producer);
    for_each (access, effects.accesses)
        if (access_writes(access) && !variable_is_inside(access->array, producer))
            table_put(scratch, &written, access->array, access->array);
    Node *later = statement_next(producer);
    for (int distance = 1; later; distance++) {
        effects = node_effects(scratch, later);
        if (touches_any(&effects, &written))
            break;
        later = distance < FLOW_REACH ? statement_next(later) : NULL;
    }
    arena_destroy(scratch);
    return later;
}

PlaceList matcher_partners(Arena *arena, const Slot *slot, const Node *first)
{
    PlaceList partners = {0};
    if (first->kind == NODE_STATE || node_region(first)->is_machine)
        return partners;
    Node *next = statement_next(first);
    Node *consumer = next && slot->link == LINK_FLOW ? first_consumer(arena, first) : NULL;
    Node *candidates[] = {consumer, next == consumer ? NULL : next};
    for (int k = 0; k < COUNT_OF(candidates); k++)
        if (candidates[k] && (KIND(candidates[k]->kind) & slot->kinds))
            vector_push(arena, &partners,
                        (Place){.name = candidates[k]->label, .node = candidates[k]});
    return partners;
}

Matcher matcher_start(Optimizer *optimizer)
{
    Arena *arena = arena_create(optimizer->graph->arena);
    return (Matcher){.optimizer = optimizer,
                     .arena = arena,
                     .analysis = analysis_create(arena),
                     .uses = uses_create(arena, optimizer->graph),
                     .growth = {.graph = optimizer->graph, .created = optimizer->graph->created}};
}

static bool fits_slot(Step *step, const Slot *slot, const Place *place)
{
    if (!place->node || (KIND(place->node->kind) & slot->kinds))
        return true;
    Text wanted = {.arena = step->scratch};
    for (NodeKind kind = NODE_STATE; kind <= NODE_NESTED; kind++)
        if (KIND(kind) & slot->kinds)
            text_format(&wanted, "%sa %s", wanted.length ? " or " : "", node_kind_name(kind));
    return refuse(step, "'%s' is a %s, and '%s' needs %s", place->name,
                  node_kind_name(place->node->kind), step->transform->name,
                  wanted.length ? text_string(&wanted) : "a transient");
}

/* Earlier steps of one command may have changed what a transient is called. */
static Place place_now(Step *step, Place place)
{
    if (place.transient) {
        PlaceList transients = transient_places(step->scratch, step->graph);
        for_each (current, transients)
            if (current->transient == place.transient)
                return *current;
    }
    return place;
}

static void apply(Matcher *matcher, Step *step, const Command *command, const Place *places)
{
    Optimizer *optimizer = matcher->optimizer;
    Place current[TARGET_LIMIT] = {0};
    for (int k = 0; k < transform_slot_count(step->transform); k++)
        current[k] = place_now(step, places[k]);
    const char *line = command_line(step->graph->arena, command, current);
    vector_push(step->graph->arena, &optimizer->applied, line);
    analysis_want_witnesses(matcher->analysis, false);
    if (!step->transform->keeps_disjoint)
        disjoint_forget(step);
    step->transform->apply(step);
    if (!step->transform->keeps_uses)
        uses_forget(matcher->uses);
    matcher->excess = growth_note_step(&matcher->growth, matcher->arena);
    if (optimizer->watcher.notify && !matcher->excess)
        optimizer->watcher.notify(optimizer->watcher.context, command, line);
}

static const char *try_as_given(Matcher *matcher, const Command *command, const Place *places,
                                Attempt attempt)
{
    Optimizer *optimizer = matcher->optimizer;
    const Transform *transform = command->transform;
    Step step = {.transform = transform,
                 .graph = optimizer->graph,
                 .analysis = matcher->analysis,
                 .target = &optimizer->target,
                 .scratch = arena_create(matcher->arena),
                 .uses = matcher->uses,
                 .growth = &matcher->growth,
                 .settings = command->settings,
                 .is_sweep = attempt == ATTEMPT_SWEEP};
    bool fits = true;
    for (int k = 0; k < transform_slot_count(transform) && fits; k++) {
        fits = fits_slot(&step, &transform->pattern[k], &places[k]);
        step.nodes[k] = places[k].node;
        if (places[k].transient)
            step.transient = places[k].transient;
    }
    analysis_want_witnesses(matcher->analysis, !step.is_sweep);
    const char *refusal = NULL;
    if (!fits || !transform->check(&step)) {
        refusal = step.is_sweep ? "" : arena_string(matcher->arena, step.refusal);
    } else if (attempt != ATTEMPT_CHECK) {
        apply(matcher, &step, command, places);
    }
    arena_destroy(step.scratch);
    return refusal;
}

const char *matcher_try(Matcher *matcher, const Command *command, const Place *places,
                        Attempt attempt)
{
    if (matcher->excess)
        return matcher->excess;
    Advisor advisor = matcher->optimizer->advisor;
    if (!advisor.advise)
        return try_as_given(matcher, command, places, attempt);
    Command advised = *command;
    advised.options = "";
    const char *head = command_line(matcher->arena, &advised, places);
    advised.options = command->options;
    return advisor.advise(advisor.context, head, &advised)
               ? try_as_given(matcher, &advised, places, attempt)
               : "it is left out";
}

const char *command_line(Arena *arena, const Command *command, const Place *places)
{
    const char *targets[TARGET_LIMIT] = {"", ""};
    int slots = places && places[0].name ? transform_slot_count(command->transform) : 0;
    /* No label is `all`, but a transient may be, and only a glob can name it. */
    for (int k = 0; k < slots; k++)
        targets[k] = strcmp(places[k].name, "all") == 0 ? "[a]ll" : places[k].name;
    return arena_format(arena, "%s%s%s%s%s%s", command->transform->name, slots > 0 ? " " : "",
                        targets[0], slots > 1 ? " " : "", targets[1], command->options);
}
