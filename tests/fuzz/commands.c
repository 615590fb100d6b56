/* Random lines of a script, made from the table of steps and the names in a graph. */
#include "tests/fuzz/fuzz.h"
#include "transforms/band.h"
#include "transforms/matcher.h"

typedef struct {
    Arena *arena;
    Random *random;
    const Graph *graph;
    Place place;
} Chooser;

static int below(Chooser *chooser, int count)
{
    return random_between(chooser->random, 0, count - 1);
}

static StringList iterator_names(Chooser *chooser)
{
    StringList names = {0};
    Band band = band_from(chooser->arena, chooser->place.node);
    for_each (dimension, band)
        vector_push(chooser->arena, &names, dimension->range->iterator->name);
    return names;
}

static StringList array_names(Chooser *chooser)
{
    StringList names = {0};
    Effects effects =
        chooser->place.node ? node_effects(chooser->arena, chooser->place.node) : (Effects){0};
    for_each (access, effects.accesses)
        vector_push(chooser->arena, &names, access->array->name);
    return names;
}

static StringList size_names(Chooser *chooser)
{
    StringList names = {0};
    for_each (parameter, chooser->graph->parameters)
        if ((*parameter)->kind == VARIABLE_SYMBOL)
            vector_push(chooser->arena, &names, (*parameter)->name);
    return names;
}

/* Of the statements inside and after the place; for a transient, of every node. */
static StringList nearby_labels(Chooser *chooser)
{
    const Node *node = chooser->place.node;
    NodeList nodes = node ? node_subtree(chooser->arena, node)
                          : region_nodes(chooser->arena, chooser->graph->body);
    for (Node *later = node && node->kind != NODE_STATE ? statement_next(node) : NULL; later;
         later = statement_next(later))
        vector_push(chooser->arena, &nodes, later);
    StringList names = {0};
    for_each (near, nodes)
        if ((*near)->label)
            vector_push(chooser->arena, &names, (*near)->label);
    return names;
}

/* Mostly the names that the parameter is about, to judge by its words. */
static StringList fitting_names(Chooser *chooser, const Parameter *parameter)
{
    static const struct {
        const char *word;
        StringList (*names)(Chooser *);
    } pools[] = {
        {"iterator", iterator_names}, {"range", iterator_names},  {"array", array_names},
        {"scalar", array_names},      {"transient", array_names}, {"size", size_names},
        {"", nearby_labels},
    };
    if (below(chooser, 5) == 0)
        return pools[below(chooser, COUNT_OF(pools))].names(chooser);
    const char *words = arena_format(chooser->arena, "%s %s", parameter->name, parameter->summary);
    int best = COUNT_OF(pools) - 1;
    for (int k = 0; k < COUNT_OF(pools) - 1; k++)
        if (strstr(words, pools[k].word) &&
            (!*pools[best].word || strstr(words, pools[k].word) < strstr(words, pools[best].word)))
            best = k;
    return pools[best].names(chooser);
}

static const char *some_of(Chooser *chooser, StringList choices, int count)
{
    Text text = {.arena = chooser->arena};
    for (int k = 0; k < count && choices.count; k++) {
        int position = below(chooser, choices.count);
        text_format(&text, "%s%s", k ? "," : "", choices.items[position]);
        vector_remove(&choices, position);
    }
    return text.length ? text_string(&text) : NULL;
}

static const char *small_integer(Chooser *chooser, const Parameter *parameter)
{
    static const int usual[] = {2, 2, 2, 1, 1, 3, 3, 4, 4, 8, 0, -1, 5, 64};
    int64_t number = usual[below(chooser, COUNT_OF(usual))];
    number = number < parameter->least  ? parameter->least
             : number > parameter->most ? parameter->most
                                        : number;
    return arena_format(chooser->arena, "%d", (int)number);
}

static const char *integers(Chooser *chooser, const Parameter *parameter)
{
    /* A list that may hold zero is likely to be a permutation of dimensions. */
    bool is_permutation = parameter->least == 0 && below(chooser, 4);
    int count = !is_permutation            ? 1 + below(chooser, 2) + (below(chooser, 5) == 0)
                : chooser->place.transient ? chooser->place.transient->rank
                                           : 2;
    StringList numbers = {0};
    for (int k = 0; k < count; k++)
        vector_push(chooser->arena, &numbers,
                    is_permutation ? arena_format(chooser->arena, "%d", k)
                                   : small_integer(chooser, parameter));
    return some_of(chooser, numbers, count);
}

static const char *random_value(Chooser *chooser, const Parameter *parameter)
{
    static const char *const indices[] = {"2", "1", "n", "n//2", "m-1", "min(n,m)", "-1", "i"};
    switch (parameter->type) {
    case PARAMETER_BOOL:
        return below(chooser, 2) ? "true" : "false";
    case PARAMETER_INTEGER:
        return small_integer(chooser, parameter);
    case PARAMETER_INTEGERS:
        return integers(chooser, parameter);
    case PARAMETER_CHOICE: {
        int count = 0;
        while (parameter->choices[count])
            count++;
        return parameter->choices[below(chooser, count)];
    }
    case PARAMETER_NAME:
        return some_of(chooser, fitting_names(chooser, parameter), 1);
    case PARAMETER_NAMES:
        return some_of(chooser, fitting_names(chooser, parameter), 1 + below(chooser, 4));
    default:
        return indices[below(chooser, COUNT_OF(indices))];
    }
}

static const char *random_targets(Chooser *chooser, const Transform *transform)
{
    if (!transform->pattern[0].role || (transform->takes_graph && below(chooser, 3) == 0))
        return "";
    PlaceList places = matcher_places(chooser->arena, chooser->graph, transform->pattern[0].kinds);
    if (places.count == 0)
        return NULL;
    chooser->place = places.items[below(chooser, places.count)];
    if (below(chooser, chooser->place.transient ? 2 : 6) == 0)
        return " all";
    if (!transform->pattern[1].role || (chooser->place.node && below(chooser, 4)))
        return arena_format(chooser->arena, " %s", chooser->place.name);
    places = matcher_places(chooser->arena, chooser->graph, transform->pattern[1].kinds);
    return places.count ? arena_format(chooser->arena, " %s %s", chooser->place.name,
                                       places.items[below(chooser, places.count)].name)
                        : NULL;
}

const char *random_command(Arena *arena, Random *random, const Graph *graph,
                           const Transform *transform)
{
    Chooser chooser = {.arena = arena, .random = random, .graph = graph};
    const char *line = random_targets(&chooser, transform);
    if (!line)
        return NULL;
    for (const Parameter *parameter = transform->params; parameter && parameter->name;
         parameter++) {
        const char *value = parameter->is_required || below(&chooser, 5) < 2
                                ? random_value(&chooser, parameter)
                                : NULL;
        if (value)
            line = arena_format(arena, "%s %s=%s", line, parameter->name, value);
        else if (parameter->is_required)
            return NULL;
    }
    return arena_format(arena, "%s%s", transform->name, line);
}
