/* Proposing changes. Which steps and parameters are worth it is said in the table of steps.

   Lines of one step that agree in a parameter are mostly copies of one nest, such as the core and
   the seams of a time tile, so they first move together. */
#include "runtime/tuner/moves.h"

#include <inttypes.h>
#include <stdlib.h>

#define COMBINATION_LIMIT 4096
#define PARTED_GROUP_LIMIT 6

enum {
    RANK_LONG_SHOT = 4,
    RANK_LEAVING_OUT = 3,
    RANK_CHOICE = 4,
    RANK_ALONE = 4,
    RANK_REST = 1000
};

/* x becomes x * times / over + plus. */
typedef struct {
    int times, over, plus, rank;
} Change;

static const Change *const changes[] = {
    [TUNING_SIZE] = (const Change[]){{2, 1, 0, 1},
                                     {1, 2, 0, 1},
                                     {3, 2, 0, 5},
                                     {3, 4, 0, 5},
                                     {4, 1, 0, 6},
                                     {1, 4, 0, 6},
                                     {0}},
    [TUNING_POWER] = (const Change[]){{2, 1, 0, 3}, {1, 2, 0, 3}, {4, 1, 0, 7}, {1, 4, 0, 7}, {0}},
    [TUNING_COUNT] =
        (const Change[]){{1, 1, -2, 4}, {1, 1, 1, 4}, {1, 1, -1, 4}, {1, 1, 2, 7}, {0}},
    [TUNING_TRADE] = (const Change[]){{1, 1, 1, 1}, {1, 1, -1, 2}, {0}},
};

typedef struct {
    Command command;
    const char *head, *subject;
} Line;

typedef VECTOR(const Line *) Group;

typedef struct {
    Arena *arena;
    Variant variant;
    VECTOR(Line) lines;
    MoveList moves;
} Proposer;

/* ---- Open choices */

static int pick_of(Arena *arena, Variant variant, int choice)
{
    const char *pick = variant_value(variant, arena_format(arena, "choice %d", choice));
    return pick ? (int)strtol(pick, NULL, 10) : 0;
}

static void propose_picks(Proposer *proposer, OpenChoices choices, const int *picks,
                          const char *kind, int rank)
{
    Arena *arena = proposer->arena;
    Move move = {.rank = rank};
    Text title = {.arena = arena};
    for (int k = 0; k < choices.count; k++) {
        const Command *command = choices.items[k].command;
        if (picks[k] > 0)
            move.variant = variant_with(arena, move.variant, arena_format(arena, "choice %d", k),
                                        arena_format(arena, "%d", picks[k]));
        if (k == 0 || command != choices.items[k - 1].command)
            text_format(&title, "%s%s%s", k ? "; " : "", command->transform->name,
                        script_pick(arena, command, picks + k));
    }
    move.title = text_string(&title);
    move.kind = kind;
    vector_push(arena, &proposer->moves, move);
}

/* One choice at a time, nearest first; then the other combinations, as far as they can be listed.
 */
static void propose_choices(Proposer *proposer, OpenChoices choices)
{
    Arena *arena = proposer->arena;
    int *picks = arena_array(arena, int, choices.count);
    for (int k = 0; k < choices.count; k++)
        picks[k] = pick_of(arena, proposer->variant, k) % choices.items[k].alternatives.count;
    for (int k = 0; k < choices.count; k++) {
        int present = picks[k];
        for (picks[k] = 0; picks[k] < choices.items[k].alternatives.count; picks[k]++)
            if (picks[k] != present)
                propose_picks(proposer, choices, picks,
                              arena_format(arena, "choice %d %d", k, picks[k]),
                              abs(picks[k] - present));
        picks[k] = present;
    }
    for (int number = 0; number < COMBINATION_LIMIT; number++) {
        int rest = number;
        for (int k = 0; k < choices.count; k++) {
            picks[k] = rest % choices.items[k].alternatives.count;
            rest /= choices.items[k].alternatives.count;
        }
        if (rest > 0)
            break;
        propose_picks(proposer, choices, picks, "combination", RANK_REST);
    }
}

/* ---- The machine that the levels are told of */

static void propose_target(Proposer *proposer, Target target, const char *title, int rank)
{
    const char *text = target_text(proposer->arena, &target);
    if (target_parse(proposer->arena, text, &target))
        return;
    title = arena_format(proposer->arena, "plan for %s", title);
    vector_push(proposer->arena, &proposer->moves,
                (Move){variant_with(proposer->arena, proposer->variant, "target", text), title,
                       title, .rank = rank});
}

static void propose_targets(Proposer *proposer, Target target)
{
    for (int level = 0; level < 2; level++)
        for (int is_larger = 0; is_larger < 2; is_larger++) {
            Target other = target;
            other.cache_bytes[level] = target.cache_bytes[level] * (is_larger ? 4 : 1) / 2;
            propose_target(proposer, other,
                           arena_format(proposer->arena, "%s the level %d cache",
                                        is_larger ? "twice" : "half", level + 1),
                           level == 1 ? 2 : 5);
        }
    Target other = target;
    other.vector_bytes /= 2;
    propose_target(proposer, other, "vectors half as wide", 2);
    other = target;
    other.vector_registers /= 2;
    propose_target(proposer, other, "half the registers", 5);
    other = target;
    other.threads *= 2;
    propose_target(proposer, other, "twice the threads", 3);
}

/* ---- Steps and their parameters */

static void read_lines(Proposer *proposer, StringList script)
{
    Arena *arena = proposer->arena;
    for (int k = 0; k < script.count; k++) {
        Script parsed = {0};
        const char *text = script.items[k];
        if (!script_parse(arena, "tune", text, &parsed, &(Diagnostics){.arena = arena}))
            continue;
        Line line = {.command = parsed.items[0]};
        line.head = arena_substring(arena, text, strlen(text) - strlen(line.command.options));
        line.subject =
            variant_step_subject(arena, (StringList){.items = script.items, .count = k}, line.head);
        vector_push(arena, &proposer->lines, line);
    }
}

/* `options` with the " key=value" words of `settings` in the place of its own, or after them. */
static const char *options_with(Arena *arena, const char *options, const char *settings)
{
    while (*settings) {
        const char *word = arena_substring(arena, settings, 1 + strcspn(settings + 1, " "));
        const char *old = strstr(options, arena_substring(arena, word, strcspn(word, "=") + 1));
        options = old ? arena_format(arena, "%.*s%s%s", (int)(old - options), options, word,
                                     old + 1 + strcspn(old + 1, " "))
                      : arena_format(arena, "%s%s", options, word);
        settings += strlen(word);
    }
    return options;
}

/* Gives each line of the group the `settings`, or with NULL leaves it out. */
static void propose_for_group(Proposer *proposer, Group group, const char *settings,
                              const char *kind, int rank)
{
    Arena *arena = proposer->arena;
    Move move = {.rank = rank};
    Variant amendments = {0};
    for_each (member, group) {
        Command command = (*member)->command;
        const char *options = settings ? options_with(arena, command.options, settings) : LEFT_OUT;
        if (settings && !script_set_options(arena, &command, options))
            return;
        vector_push(arena, &amendments, (Amendment){(*member)->subject, options});
        if (settings && !move.line)
            move.line = arena_format(arena, "%s%s", (*member)->head, options);
    }
    move.variant = variant_with_all(arena, proposer->variant, amendments.items, amendments.count);
    const char *lines = group.items[0]->head;
    if (group.count > 1)
        lines = arena_format(arena, "%s (and %d more)", lines, group.count - 1);
    move.title = settings ? arena_format(arena, "%s%s", lines, settings)
                          : arena_format(arena, "without %s", lines);
    move.kind = arena_format(arena, "%s: %s", lines, kind);
    vector_push(arena, &proposer->moves, move);
}

static void propose_together_and_alone(Proposer *proposer, Group group, const char *settings,
                                       const char *kind, int rank)
{
    propose_for_group(proposer, group, settings, kind, rank);
    for (int k = 0; group.count > 1 && group.count <= PARTED_GROUP_LIMIT && k < group.count; k++)
        propose_for_group(proposer, (Group){.items = group.items + k, .count = 1}, settings, kind,
                          rank + RANK_ALONE);
}

/* " key=value" with one of its numbers changed; NULL if that changes nothing. */
static const char *changed_setting(Arena *arena, const Command *command, int position, int which,
                                   Change change)
{
    const Parameter *parameter = &command->transform->params[position];
    const Setting *setting = &command->settings[position];
    bool is_list = parameter->type == PARAMETER_INTEGERS;
    const int64_t *numbers = is_list ? setting->integers.items : &setting->integer;
    int64_t number = numbers[which] * change.times / change.over + change.plus;
    if (number == numbers[which] || number < parameter->least)
        return NULL;
    Text text = {.arena = arena};
    text_format(&text, " %s=", parameter->name);
    for (int k = 0; k < (is_list ? setting->integers.count : 1); k++)
        text_format(&text, "%s%" PRId64, k ? "," : "", k == which ? number : numbers[k]);
    if (parameter->tuning == TUNING_TRADE)
        text_format(&text, " %s=%" PRId64, parameter[-1].name,
                    setting[-1].integer * setting->integer / number);
    return text_string(&text);
}

static void propose_numbers(Proposer *proposer, Group group, int position)
{
    const Command *command = &group.items[0]->command;
    const Parameter *parameter = &command->transform->params[position];
    int count =
        parameter->type == PARAMETER_INTEGERS ? command->settings[position].integers.count : 1;
    for (int which = 0; which < count; which++)
        for (const Change *change = changes[parameter->tuning]; change->times; change++) {
            const char *setting =
                changed_setting(proposer->arena, command, position, which, *change);
            const char *kind = arena_format(proposer->arena, "%s[%d] * %d/%d %+d", parameter->name,
                                            which, change->times, change->over, change->plus);
            if (setting)
                propose_together_and_alone(proposer, group, setting, kind, change->rank);
        }
}

static void propose_value(Proposer *proposer, Group group, const Parameter *parameter,
                          const char *value)
{
    const char *setting = arena_format(proposer->arena, " %s=%s", parameter->name, value);
    propose_together_and_alone(proposer, group, setting, setting + 1, RANK_CHOICE);
}

static void propose_parameter(Proposer *proposer, Group group, int position)
{
    static const char *const truths[] = {"false", "true", NULL};
    const Command *command = &group.items[0]->command;
    const Parameter *parameter = &command->transform->params[position];
    const Setting *setting = &command->settings[position];
    if (!setting->is_set) {
        if (parameter->tuning_start)
            propose_value(proposer, group, parameter, parameter->tuning_start);
    } else if (parameter->tuning == TUNING_CHOICE) {
        const char *const *choices = parameter->choices ? parameter->choices : truths;
        for (int k = 0; choices[k]; k++)
            if (k != setting->integer)
                propose_value(proposer, group, parameter, choices[k]);
    } else {
        propose_numbers(proposer, group, position);
    }
}

static const char *value_of(const Line *line, int position)
{
    return position >= 0 && line->command.settings[position].is_set
               ? line->command.settings[position].text
               : "";
}

/* The lines of this step that agree with `line` in a parameter, or with -1 all of them; but none
   unless `line` is their first. */
static Group group_led_by(Proposer *proposer, const Line *line, int position)
{
    Group group = {0};
    for_each (other, proposer->lines) {
        if (other->command.transform != line->command.transform ||
            strcmp(value_of(other, position), value_of(line, position)) != 0)
            continue;
        if (other < line)
            break;
        vector_push(proposer->arena, &group, other);
    }
    return group;
}

static void propose_for_line(Proposer *proposer, const Line *line)
{
    const Transform *transform = line->command.transform;
    for (int k = 0; transform->params && transform->params[k].name; k++) {
        Group group = transform->params[k].tuning ? group_led_by(proposer, line, k) : (Group){0};
        if (group.count > 0)
            propose_parameter(proposer, group, k);
    }
    Group group = transform->may_not_pay ? group_led_by(proposer, line, -1) : (Group){0};
    if (group.count > 0)
        propose_together_and_alone(proposer, group, NULL, "left out", RANK_LEAVING_OUT);
}

static void propose_long_shots(Proposer *proposer, const Transform *transform)
{
    Arena *arena = proposer->arena;
    const char *subject = arena_format(arena, "add %s", transform->name);
    for (const char *const *options = transform->long_shots; options && *options; options++) {
        const char *title =
            arena_format(arena, "then %s all%s%s", transform->name, **options ? " " : "", *options);
        vector_push(arena, &proposer->moves,
                    (Move){variant_with(arena, proposer->variant, subject, *options), title, title,
                           .rank = RANK_LONG_SHOT});
    }
}

MoveList moves_from(Arena *arena, const TuneProblem *problem, Variant variant, StringList script)
{
    Proposer proposer = {.arena = arena, .variant = variant};
    OpenChoices choices = variant_open_choices(arena, problem->stages);
    if (choices.count > 0) {
        propose_choices(&proposer, choices);
        return proposer.moves;
    }
    read_lines(&proposer, script);
    for_each (line, proposer.lines)
        propose_for_line(&proposer, line);
    bool is_planned = false;
    for_each (stage, problem->stages)
        is_planned |= stage->level >= 2;
    if (is_planned)
        propose_targets(&proposer, variant_target(arena, problem, variant));
    for (int k = 0; k < transform_count(); k++)
        propose_long_shots(&proposer, transform_at(k));
    return proposer.moves;
}
