/* Running the user's steps with amendments. */
#include "runtime/tuner/variant.h"

#include <stdlib.h>

static int compare_subjects(const void *left, const void *right)
{
    return strcmp(((const Amendment *)left)->subject, ((const Amendment *)right)->subject);
}

Variant variant_with_all(Arena *arena, Variant variant, Amendment *amendments, int count)
{
    qsort(amendments, (size_t)count, sizeof *amendments, compare_subjects);
    Variant result = {0};
    for_each (old, variant)
        if (!bsearch(old, amendments, (size_t)count, sizeof *amendments, compare_subjects))
            vector_push(arena, &result, *old);
    for (int k = 0; k < count; k++)
        vector_push(arena, &result, amendments[k]);
    if (result.count > 0)
        qsort(result.items, (size_t)result.count, sizeof *amendments, compare_subjects);
    return result;
}

Variant variant_with(Arena *arena, Variant variant, const char *subject, const char *value)
{
    return variant_with_all(arena, variant, &(Amendment){subject, value}, 1);
}

const char *variant_value(Variant variant, const char *subject)
{
    for_each (amendment, variant)
        if (strcmp(amendment->subject, subject) == 0)
            return amendment->value;
    return NULL;
}

Target variant_target(Arena *arena, const TuneProblem *problem, Variant variant)
{
    Target target = problem->target;
    const char *text = variant_value(variant, "target");
    if (text)
        target_parse(arena, text, &target);
    return target;
}

/* Whether a line is `head` and then options, whose every word has an equals sign. */
static bool has_head(const char *line, const char *head)
{
    size_t length = strlen(head);
    if (strncmp(line, head, length) != 0)
        return false;
    const char *rest = line + length;
    return !*rest || (*rest == ' ' && rest[1 + strcspn(rest + 1, " =")] == '=');
}

const char *variant_step_subject(Arena *arena, StringList before, const char *head)
{
    int earlier = 0;
    for_each (line, before)
        earlier += has_head(*line, head);
    return arena_format(arena, "step %d %s", earlier, head);
}

const char *variant_text(Arena *arena, Variant variant)
{
    Text text = {.arena = arena};
    for_each (amendment, variant)
        text_format(&text, "%s\t%s\n", amendment->subject, amendment->value);
    return text_string(&text);
}

/* A line with several targets is several commands, which share its choices. */
OpenChoices variant_open_choices(Arena *arena, ScriptStages stages)
{
    OpenChoices choices = {0};
    for_each (stage, stages)
        for_each (command, stage->script)
            if (command == stage->script.items || command->options != command[-1].options)
                for_each (alternatives, command->open_choices)
                    vector_push(arena, &choices, (OpenChoice){command, *alternatives});
    return choices;
}

typedef struct {
    Arena *arena;
    Variant variant;
    OpenChoices choices;
    Optimizer optimizer;
    StringList amended; /* the heads of the steps that the variant names */
    bool is_adding;
} Planning;

static bool advise(void *context, const char *head, Command *command)
{
    Planning *planning = context;
    StringList applied = planning->optimizer.applied;
    for_each (line, applied)
        if (planning->is_adding && has_head(*line, head))
            return false;
    for_each (amended, planning->amended) {
        if (strcmp(*amended, head) != 0)
            continue;
        const char *options =
            variant_value(planning->variant, variant_step_subject(planning->arena, applied, head));
        return !options || (strcmp(options, LEFT_OUT) != 0 &&
                            script_set_options(planning->arena, command, options));
    }
    return true;
}

static bool close_choices(Planning *planning, Command *command)
{
    Arena *arena = planning->arena;
    int *picks = arena_array(arena, int, command->open_choices.count), count = 0;
    for (int k = 0; k < planning->choices.count; k++) {
        const OpenChoice *choice = &planning->choices.items[k];
        if (choice->command->options != command->options)
            continue;
        const char *pick = variant_value(planning->variant, arena_format(arena, "choice %d", k));
        picks[count++] = (int)(strtoul(pick ? pick : "0", NULL, 10) % choice->alternatives.count);
    }
    return script_set_options(arena, command, script_pick(arena, command, picks)) ||
           report_error(planning->optimizer.diagnostics, command->open_location,
                        "these alternatives together give a value that '%s' does not take",
                        command->transform->name);
}

static bool run_stage(Planning *planning, const ScriptStage *stage)
{
    Script script = {0};
    for_each (original, stage->script) {
        Command command = *original;
        command.is_optional |= planning->amended.count > 0;
        if (command.open_choices.count > 0 && !close_choices(planning, &command))
            return false;
        vector_push(planning->arena, &script, command);
    }
    return script_run(&planning->optimizer, script) &&
           pipeline_run(&planning->optimizer, stage->level);
}

static bool run_additions(Planning *planning)
{
    Script script = {0};
    for_each (amendment, planning->variant) {
        if (strncmp(amendment->subject, "add ", 4) != 0)
            continue;
        const char *line =
            arena_format(planning->arena, "%s all %s", amendment->subject + 4, amendment->value);
        if (!script_parse(planning->arena, "tune", line, &script, planning->optimizer.diagnostics))
            return false;
    }
    planning->is_adding = true;
    return script_run(&planning->optimizer, script);
}

Graph *variant_plan(Arena *arena, const TuneProblem *problem, Variant variant, StringList *script,
                    Diagnostics *diagnostics)
{
    Planning planning = {arena, variant, variant_open_choices(arena, problem->stages),
                         .optimizer = {.graph = graph_clone(arena, problem->graph),
                                       .target = variant_target(arena, problem, variant),
                                       .diagnostics = diagnostics,
                                       .advisor = {advise, &planning}}};
    for_each (amendment, variant) {
        const char *subject = amendment->subject;
        if (strncmp(subject, "step ", 5) == 0 && strchr(subject + 5, ' '))
            vector_push(arena, &planning.amended, strchr(subject + 5, ' ') + 1);
    }
    for_each (stage, problem->stages)
        if (!run_stage(&planning, stage))
            return NULL;
    if (!run_additions(&planning))
        return NULL;
    *script = planning.optimizer.applied;
    return planning.optimizer.graph;
}
