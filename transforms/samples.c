/* Parameter values with which to try a step when the user has given none. */
#include "transforms/samples.h"

#include "transforms/band.h"
#include "transforms/example.h"

/* Per place: how many names may stand in for one, and how many settings each is tried with. */
enum { NAME_LIMIT = 16, SETTING_LIMIT = 8 };

typedef enum { SOURCE_FIXED, SOURCE_ARRAY, SOURCE_ITERATOR, SOURCE_SIZE, SOURCE_ORDER } Source;

typedef struct {
    const Parameter *parameter;
    Source source;
    StringList fixed;
} Sample;

struct Samples {
    VECTOR(Sample) list;
};

static StringList split_blanks(Arena *arena, const char *text)
{
    StringList words = {0};
    while (*text) {
        size_t length = strcspn(text, " ");
        vector_push(arena, &words, arena_substring(arena, text, length));
        text += length + strspn(text + length, " ");
    }
    return words;
}

static Source source_of_name(Arena *arena, const Graph *graph, const char *name)
{
    for_each (parameter, graph->parameters)
        if (strcmp((*parameter)->name, name) == 0)
            return (*parameter)->kind == VARIABLE_SYMBOL ? SOURCE_SIZE : SOURCE_ARRAY;
    for_each_node (node, graph->body)
        for_each (range, node->ranges)
            if (strcmp(range->iterator->name, name) == 0)
                return SOURCE_ITERATOR;
    Effects effects = region_effects(arena, graph->body);
    for_each (access, effects.accesses)
        if (strcmp(access->array->name, name) == 0)
            return SOURCE_ARRAY;
    return SOURCE_FIXED;
}

static Sample sample_from_example(Arena *arena, const Example *example, int position)
{
    const Setting *setting = &example->command->settings[position];
    Sample sample = {.parameter = &example->command->transform->params[position]};
    vector_push(arena, &sample.fixed, setting->text);
    if (setting->names.count > 0)
        sample.source = source_of_name(arena, example->before, setting->names.items[0]);
    if (sample.source == SOURCE_ITERATOR && setting->names.count > 1)
        sample.source = SOURCE_ORDER;
    /* A list as long as the example's may be too long here. */
    if (setting->integers.count > 1)
        vector_push(arena, &sample.fixed, strrchr(setting->text, ',') + 1);
    return sample;
}

Samples *samples_create(Arena *arena, const Transform *transform)
{
    Samples *samples = arena_new(arena, Samples);
    Example example;
    bool has_example = transform->params &&
                       example_run(arena, transform, &example, &(Diagnostics){.arena = arena});
    for (int k = 0; transform->params && transform->params[k].name; k++) {
        const Parameter *parameter = &transform->params[k];
        const char *key = arena_format(arena, " %s=", parameter->name);
        if (parameter->samples)
            vector_push(arena, &samples->list,
                        (Sample){parameter, SOURCE_FIXED, split_blanks(arena, parameter->samples)});
        else if (has_example && strstr(example.command->options, key))
            vector_push(arena, &samples->list, sample_from_example(arena, &example, k));
    }
    return samples;
}

static void add_name(Arena *arena, StringList *names, const char *name)
{
    for_each (known, *names)
        if (strcmp(*known, name) == 0)
            return;
    if (names->count < NAME_LIMIT)
        vector_push(arena, names, name);
}

/* Every order of the band's iterators in which two neighbours have changed places. */
static StringList exchanged_orders(Arena *arena, Band band)
{
    StringList orders = {0};
    for (int first = 0; first + 1 < band.count; first++) {
        Text order = {.arena = arena};
        for (int k = 0; k < band.count; k++) {
            const Range *range = band.items[k + (k == first) - (k == first + 1)].range;
            text_format(&order, "%s%s", k > 0 ? "," : "", range->iterator->name);
        }
        add_name(arena, &orders, text_string(&order));
    }
    return orders;
}

static StringList values_at(Arena *arena, const Sample *sample, const Graph *graph, Node *node)
{
    StringList values = {0};
    if (sample->source == SOURCE_FIXED)
        return sample->fixed;
    if (sample->source == SOURCE_SIZE) {
        for_each (parameter, graph->parameters)
            if ((*parameter)->kind == VARIABLE_SYMBOL)
                add_name(arena, &values, (*parameter)->name);
    } else if (node && sample->source == SOURCE_ARRAY) {
        Effects effects = node_effects(arena, node);
        for_each (access, effects.accesses)
            if (access->array->rank > 0 && !variable_is_inside(access->array, node))
                add_name(arena, &values, access->array->name);
    } else if (node && node->ranges.count > 0) {
        Band band = band_from(arena, node);
        if (sample->source == SOURCE_ORDER)
            return exchanged_orders(arena, band);
        for_each (dimension, band)
            add_name(arena, &values, dimension->range->iterator->name);
    }
    return values;
}

/* Each of `settings` followed by each value. */
static StringList extend(Arena *arena, StringList settings, const char *key, StringList values)
{
    StringList longer = {0};
    for_each (setting, settings)
        for_each (value, values)
            if (longer.count < SETTING_LIMIT)
                vector_push(arena, &longer, arena_format(arena, "%s %s=%s", *setting, key, *value));
    return longer;
}

static bool is_always_shown(const Parameter *parameter)
{
    return parameter->is_required || parameter->samples;
}

/* First without the optional parameters that the example happens to set, and then with them. */
static StringList settings_after(Arena *arena, const char *start, const Samples *samples,
                                 const Sample *skipped, const Graph *graph, Node *node)
{
    StringList required = {0};
    vector_push(arena, &required, start);
    for_each (sample, samples->list)
        if (sample != skipped && is_always_shown(sample->parameter))
            required = extend(arena, required, sample->parameter->name,
                              values_at(arena, sample, graph, node));
    StringList full = required;
    for_each (sample, samples->list)
        if (sample != skipped && !is_always_shown(sample->parameter))
            full =
                extend(arena, full, sample->parameter->name, values_at(arena, sample, graph, node));
    if (full.items != required.items)
        for_each (setting, full)
            vector_push(arena, &required, *setting);
    return required;
}

SampleChoices samples_at(Arena *arena, const Samples *samples, const Graph *graph, Node *node)
{
    SampleChoices choices = {0};
    for_each (sample, samples->list) {
        bool is_choice = sample->source == SOURCE_ARRAY ||
                         (sample->source != SOURCE_FIXED && sample->parameter->is_required);
        StringList names = is_choice ? values_at(arena, sample, graph, node) : (StringList){0};
        if (names.count == 0)
            continue;
        for_each (name, names) {
            const char *start = arena_format(arena, " %s=%s", sample->parameter->name, *name);
            vector_push(arena, &choices,
                        settings_after(arena, start, samples, sample, graph, node));
        }
        return choices;
    }
    vector_push(arena, &choices, settings_after(arena, "", samples, NULL, graph, node));
    return choices;
}
