/* Reading scripts. Every name and range is checked here, before anything runs. */
#include "transforms/script.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* Of the bytes in a line before its comment, and of the steps in a script. */
enum { LINE_LIMIT = 100000, STEP_LIMIT = 200000 };

typedef struct {
    const char *text;
    Location location;
} Word;

typedef VECTOR(Word) WordList;

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
} Reader;

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

/* Blanks end a word, except inside brackets and next to `=` or `,`. They are left out. */
static WordList split_line(Arena *arena, const char *line, size_t length, Location start)
{
    WordList words = {0};
    for (size_t at = 0; at < length;) {
        if (is_blank(line[at])) {
            at++;
            continue;
        }
        Location location = {start.file, start.line, (int)at + 1};
        Text word = {.arena = arena};
        for (int depth = 0; at < length; at++) {
            size_t next = at + strspn(line + at, " \t");
            bool is_joined = depth > 0 ||
                             (word.length && strchr("=,", word.bytes[word.length - 1])) ||
                             line[next] == '=' || line[next] == ',';
            if (next >= length || (next > at && !is_joined))
                break;
            at = next;
            depth += (line[at] == '(' || line[at] == '{') - (line[at] == ')' || line[at] == '}');
            text_append_bytes(&word, line + at, 1);
        }
        vector_push(arena, &words, (Word){text_string(&word), location});
    }
    return words;
}

static StringList split_commas(Arena *arena, const char *text)
{
    StringList parts = {0};
    for (;; text++) {
        size_t length = strcspn(text, ",");
        vector_push(arena, &parts, arena_substring(arena, text, length));
        text += length;
        if (!*text)
            return parts;
    }
}

static bool read_integer(Reader *reader, const Parameter *parameter, Word word, int64_t *integer)
{
    char *end;
    errno = 0;
    *integer = strtoll(word.text, &end, 10);
    if (end == word.text || *end)
        return report_error(
            reader->diagnostics, word.location, "'%s' takes %s, not '%s'", parameter->name,
            parameter->type == PARAMETER_INTEGERS ? "whole numbers separated by commas"
                                                  : "a whole number",
            word.text);
    if (errno || *integer < parameter->least || *integer > parameter->most)
        return report_error(reader->diagnostics, word.location,
                            "'%s' must be from %" PRId64 " to %" PRId64 ", not %s", parameter->name,
                            parameter->least, parameter->most, word.text);
    return true;
}

static bool read_choice(Reader *reader, const Parameter *parameter, Word word, int64_t *position)
{
    static const char *const truths[] = {"false", "true", NULL};
    const char *const *choices = parameter->type == PARAMETER_BOOL ? truths : parameter->choices;
    StringList known = {0};
    Text listed = {.arena = reader->arena};
    for (*position = 0; choices[*position]; ++*position) {
        const char *choice = choices[*position];
        if (strcmp(word.text, choice) == 0)
            return true;
        vector_push(reader->arena, &known, choice);
        text_format(&listed, "%s%s",
                    !*position               ? ""
                    : choices[*position + 1] ? ", "
                                             : " or ",
                    choice);
    }
    return report_error(reader->diagnostics, word.location, "'%s' is %s, not '%s'%s",
                        parameter->name, text_string(&listed), word.text,
                        suggest_spelling(reader->arena, word.text, known));
}

static bool read_setting(Reader *reader, const Parameter *parameter, Word word, Setting *setting)
{
    *setting = (Setting){.is_set = true, .text = word.text};
    if (!*word.text)
        return report_error(reader->diagnostics, word.location, "'%s' needs a value",
                            parameter->name);
    if (parameter->type == PARAMETER_BOOL || parameter->type == PARAMETER_CHOICE)
        return read_choice(reader, parameter, word, &setting->integer);
    if (parameter->type == PARAMETER_INTEGER)
        return read_integer(reader, parameter, word, &setting->integer);
    if (parameter->type == PARAMETER_TEXT)
        return true;
    StringList parts = split_commas(reader->arena, word.text);
    for_each (part, parts) {
        if (parameter->type == PARAMETER_INTEGERS) {
            if (!read_integer(reader, parameter, (Word){*part, word.location}, &setting->integer))
                return false;
            vector_push(reader->arena, &setting->integers, setting->integer);
        } else if (!label_is_valid(*part) ||
                   (parameter->type == PARAMETER_NAME && parts.count > 1)) {
            return report_error(
                reader->diagnostics, word.location, "'%s' takes %s, not '%s'", parameter->name,
                parameter->type == PARAMETER_NAME ? "a name" : "names separated by commas",
                word.text);
        } else {
            vector_push(reader->arena, &setting->names, *part);
        }
    }
    return true;
}

/* `text`, with the k-th pair of braces replaced by alternative `picks[k]` of `choices[k]`. */
static const char *picked(Arena *arena, const char *text, const StringList *choices,
                          const int *picks)
{
    Text out = {.arena = arena};
    for (const char *open; (open = strchr(text, '{')); text = strchr(open, '}') + 1) {
        text_append_bytes(&out, text, (size_t)(open - text));
        text_append(&out, choices++->items[*picks++]);
    }
    text_append(&out, text);
    return text_string(&out);
}

/* Reads a value that may leave choices open, checking each alternative. The first ones are set. */
static bool read_value(Reader *reader, Command *command, int position, Word word)
{
    enum { CHOICE_LIMIT = 16, ALTERNATIVE_LIMIT = 256 };
    const Parameter *parameter = &command->transform->params[position];
    int first = command->open_choices.count;
    for (const char *open = word.text; (open = strpbrk(open, "{}"));) {
        const char *close = open + 1 + strcspn(open + 1, "{}");
        if (*open != '{' || *close != '}')
            return report_error(reader->diagnostics, word.location,
                                "the braces in '%s' do not pair up; a choice is written {16,32}",
                                word.text);
        StringList alternatives =
            split_commas(reader->arena, arena_substring(reader->arena, open + 1, close - open - 1));
        if (command->open_choices.count == CHOICE_LIMIT || alternatives.count > ALTERNATIVE_LIMIT)
            return report_error(reader->diagnostics, word.location,
                                "a step may leave %d choices open, of %d alternatives each",
                                CHOICE_LIMIT, ALTERNATIVE_LIMIT);
        vector_push(reader->arena, &command->open_choices, alternatives);
        command->open_location = word.location;
        open = close + 1;
    }
    if (first == command->open_choices.count)
        return read_setting(reader, parameter, word, &command->settings[position]);
    const StringList *choices = &command->open_choices.items[first];
    int picks[CHOICE_LIMIT] = {0};
    for (int k = 0; k < command->open_choices.count - first; k++)
        for (int pick = choices[k].count - 1; pick >= 0; pick--) {
            picks[k] = pick;
            Word value = {picked(reader->arena, word.text, choices, picks), word.location};
            if (!read_setting(reader, parameter, value, &command->settings[position]))
                return false;
        }
    return true;
}

static bool read_parameter(Reader *reader, Command *command, Word word)
{
    size_t length = strcspn(word.text, "=");
    const char *key = arena_substring(reader->arena, word.text, length);
    StringList known = {0};
    Text listed = {.arena = reader->arena};
    for (const Parameter *parameter = command->transform->params; parameter && parameter->name;
         parameter++) {
        Setting *setting = &command->settings[known.count];
        if (strcmp(key, parameter->name) == 0) {
            if (setting->is_set)
                return report_error(reader->diagnostics, word.location, "'%s' is given twice", key);
            command->options = arena_format(reader->arena, "%s %s", command->options, word.text);
            return read_value(reader, command, known.count,
                              (Word){word.text + length + 1, word.location});
        }
        text_format(&listed, "%s%s", known.count ? ", " : "", parameter->name);
        vector_push(reader->arena, &known, parameter->name);
    }
    return report_error(reader->diagnostics, word.location,
                        "'%s' has no parameter '%s'%s\nit takes %s", command->transform->name, key,
                        suggest_spelling(reader->arena, key, known),
                        known.count ? text_string(&listed) : "none");
}

static bool fill_defaults(Reader *reader, Command *command)
{
    const Parameter *parameters = command->transform->params;
    for (int k = 0; parameters && parameters[k].name; k++) {
        const Parameter *parameter = &parameters[k];
        if (command->settings[k].is_set)
            continue;
        if (parameter->is_required)
            return report_error(reader->diagnostics, command->location, "'%s' needs %s=...: %s",
                                command->transform->name, parameter->name, parameter->summary);
        if (parameter->fallback &&
            !read_setting(reader, parameter, (Word){parameter->fallback, command->location},
                          &command->settings[k]))
            return false;
    }
    return true;
}

static const Transform *read_name(Reader *reader, Word word)
{
    const Transform *transform = transform_named(word.text);
    if (!transform)
        report_error(reader->diagnostics, word.location, "unknown step '%s'%s", word.text,
                     transform_suggestion(reader->arena, word.text));
    return transform;
}

/* A step on one target may be given several, and then stands for one command on each. */
static bool add_commands(Reader *reader, Command command, WordList targets, Script *script)
{
    const Transform *transform = command.transform;
    int slots = transform_slot_count(transform);
    if (slots == 0 && targets.count == 1 && strcmp(targets.items[0].text, "all") == 0)
        targets.count = 0;
    if (slots != 1 && targets.count > slots)
        return report_error(
            reader->diagnostics, targets.items[slots].location, "'%s' %s", transform->name,
            slots ? "takes at most two targets" : "works on the whole graph, and takes no target");
    if (slots && targets.count == 0 && !transform->takes_graph)
        return report_error(reader->diagnostics, command.location,
                            "'%s' needs a target: a label, a glob or 'all'", transform->name);
    for (int k = 0; k < targets.count; k++) {
        command.targets[command.target_count] = targets.items[k].text;
        command.target_locations[command.target_count++] = targets.items[k].location;
        if (slots == 1 && k + 1 < targets.count) {
            vector_push(reader->arena, script, command);
            command.target_count = 0;
        }
    }
    vector_push(reader->arena, script, command);
    return true;
}

static bool read_command(Reader *reader, WordList words, Script *script)
{
    Command command = {.location = words.items[0].location, .options = ""};
    command.is_optional = strcmp(words.items[0].text, "try") == 0;
    if (command.is_optional && words.count == 1)
        return report_error(reader->diagnostics, command.location, "'try' needs a step after it");
    command.transform = read_name(reader, words.items[command.is_optional]);
    if (!command.transform)
        return false;
    WordList targets = {0};
    for (int k = command.is_optional + 1; k < words.count; k++) {
        if (!strchr(words.items[k].text, '='))
            vector_push(reader->arena, &targets, words.items[k]);
        else if (!read_parameter(reader, &command, words.items[k]))
            return false;
    }
    return fill_defaults(reader, &command) && add_commands(reader, command, targets, script);
}

bool script_parse(Arena *arena, const char *file, const char *text, Script *script,
                  Diagnostics *diagnostics)
{
    enum { ERROR_LIMIT = 20 };
    Reader reader = {arena, diagnostics};
    diagnostics_add_source(diagnostics, file, text);
    int errors = 0;
    Location location = {arena_string(arena, file), 1, 1};
    for (text = skip_byte_order_mark(text); *text && errors < ERROR_LIMIT; location.line++) {
        size_t length = strcspn(text, "#\r\n");
        if (length > LINE_LIMIT)
            return report_error(diagnostics, location, "a line of a script has at most %d bytes",
                                LINE_LIMIT);
        WordList words = split_line(arena, text, length, location);
        errors += words.count && !read_command(&reader, words, script);
        if (script->count > STEP_LIMIT)
            return report_error(diagnostics, location, "a script has at most %d steps", STEP_LIMIT);
        text += strcspn(text, "\r\n");
        text += text[0] == '\r' && text[1] == '\n' ? 2 : text[0] != '\0';
    }
    return errors == 0;
}

const char *script_pick(Arena *arena, const Command *command, const int *picks)
{
    return picked(arena, command->options, command->open_choices.items, picks);
}

bool script_set_options(Arena *arena, Command *command, const char *options)
{
    Reader reader = {arena, &(Diagnostics){.arena = arena}};
    memset(command->settings, 0, sizeof command->settings);
    memset(&command->open_choices, 0, sizeof command->open_choices);
    command->options = "";
    WordList words = split_line(arena, options, strlen(options), command->location);
    for_each (word, words)
        if (!strchr(word->text, '=') || !read_parameter(&reader, command, *word))
            return false;
    return fill_defaults(&reader, command);
}
