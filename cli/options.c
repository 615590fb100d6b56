/* The table of options, and reading a command line by it. Unlike getopt_long this takes no
   abbreviations, which a new option could make ambiguous in someone's build. */
#include "cli/command.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const OptionInfo option_table[OPTION_COUNT] = {
    [OPTION_BINDING] = {NULL, "NAME=VALUE", "give a parameter a number or a .npy file",
                        .may_repeat = true},
    [OPTION_OUTPUT] = {"--output", "FILE", "write to FILE instead of standard output",
                       .letter = 'o'},
    [OPTION_DEPFILE] = {"--depfile", "FILE",
                        .help = "also write a Make rule with the files that were read"},
    [OPTION_FORMAT] = {"--format", "FORMAT",
                       .help = "txt, dot, svg, png or html (default: FILE's extension)",
                       .choices = "txt dot svg png html"},
    [OPTION_ONLY_STEP] = {"--step", "NAME", .help = "list only this step"},
    [OPTION_AT] = {"--at", "LABEL", .help = "list only this label, transient or glob"},
    [OPTION_JSON] = {"--json", NULL, .help = "print one JSON object"},
    [OPTION_SAVE_SCRIPT] = {"--save-script", "FILE",
                            .help = "also write the steps that were applied"},
    [OPTION_SAVE] = {"--save", "NAME=FILE", "write an array to a .npy file afterwards",
                     .may_repeat = true},
    [OPTION_REPEAT] = {"--repeat", "N", "time N calls (default: for about a second)", .least = 1,
                       .most = 1000000},
    [OPTION_PROFILE] = {"--profile", NULL, .help = "time each top-level loop and map"},
    [OPTION_BUDGET] = {"--budget", "SECONDS", "stop after this long (default: 60)", .least = 1,
                       .most = 1000000},
    [OPTION_RESTART] = {"--restart", NULL, .help = "ignore what earlier runs found"},
    [OPTION_SEED] = {"--seed", "N", "seed the random inputs (default: 1)", .most = UINT64_MAX},
    [OPTION_LINK] = {"--link", "FILE", "find external functions in a .c, .o, .a, .so or -lNAME",
                     .may_repeat = true},
    [OPTION_EACH] = {"--each", NULL, .help = "name the first step that changes a result"},
    [OPTION_VERBOSE] = {"--verbose", NULL,
                        "list each size that is compared, or candidate that is tried",
                        .letter = 'v'},
    [OPTION_DEPTH] = {"--depth", "N", "draw N levels of nodes (default: what stays readable)",
                      .least = 1, .most = 1000},
    [OPTION_FOCUS] = {"--focus", "LABEL", .help = "draw this node, and collapse the rest"},
    [OPTION_PROFILE_FILE] = {"--profile", "FILE",
                             .help = "colour by the saved output of 'run --profile --json'"},
    [OPTION_KERNEL] = {"--kernel", "NAME", .help = "the entry kernel, or the function of a C file",
                       .may_repeat = true},
    [OPTION_SCRIPT] = {"--script", "FILE", "apply the steps in FILE", .letter = 's',
                       .may_repeat = true},
    [OPTION_STEP] = {"--apply", "STEP", "apply one step, as in -e 'fuse all'", .letter = 'e',
                     .may_repeat = true},
    [OPTION_LEVEL] = {NULL, "LEVEL", "0 as written, 1 simplify, 2 optimize, 3 also reorder sums",
                      .choices = "0 1 2 3", .most = 3, .letter = 'O', .may_repeat = true},
    [OPTION_TARGET] = {"--target", "MACHINE", .help = "such as avx2,threads=16 (default: native)",
                       .choices = "native generic sse avx2 avx512 neon"},
    [OPTION_EXPLAIN] = {"--explain", NULL,
                        .help = "say what -O2 or -O3 did to each loop nest, and why"},
    [OPTION_INCLUDE] = {NULL, "FOLDER", "for C: search FOLDER for headers", .letter = 'I',
                        .may_repeat = true},
    [OPTION_DEFINE] = {NULL, "NAME[=VALUE]", "for C: define a macro", .letter = 'D',
                       .may_repeat = true},
    [OPTION_UNDEFINE] = {NULL, "NAME", "for C: undefine a macro", .letter = 'U',
                         .may_repeat = true},
    [OPTION_STANDARD] = {"-std", "NAME", "for C: the dialect, as in -std=c99", .may_repeat = true},
    [OPTION_HELP] = {"--help", NULL, "print this help", .letter = 'h', .may_repeat = true},
    [OPTION_VERSION] = {"--version", NULL, "print the version", .may_repeat = true},
};

/* Cuts NAME=VALUE in two, if NAME is an identifier. */
static bool split_binding(char *word, Given *given)
{
    size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (length == 0 || word[length] != '=')
        return false;
    word[length] = '\0';
    given->name = word;
    given->value = word + length + 1;
    return true;
}

static bool read_number(const OptionInfo *info, Given *given)
{
    errno = 0;
    given->number = strtoull(given->value, NULL, 10);
    return given->value[strspn(given->value, "0123456789")] == '\0' && errno == 0 &&
           given->number >= info->least && given->number <= info->most;
}

/* `spelling` is "-o" or "--output". OPTION_WORD if there is no such option. Of two that are spelt
   alike, it is the one that `command`, which may be NULL, takes. */
static Option option_spelled(const Command *command, const char *spelling)
{
    Option found = OPTION_WORD;
    for (Option option = OPTION_OUTPUT; option < OPTION_COUNT; option++) {
        const OptionInfo *info = &option_table[option];
        bool is_spelled = (spelling[1] == info->letter && !spelling[2]) ||
                          (info->name && strcmp(spelling, info->name) == 0);
        if (is_spelled && (found == OPTION_WORD || (command && command->options & TAKES(option))))
            found = option;
    }
    return found;
}

static WeirStatus refuse_unknown(const Request *request, const char *word)
{
    const char *names[OPTION_COUNT + 1] = {0};
    int count = 0;
    for (Option option = OPTION_OUTPUT; option < OPTION_COUNT; option++)
        if (option_table[option].name)
            names[count++] = option_table[option].name;
    return request_misuse(request, "unknown option '%s'%s", word,
                          weir_suggestion(request->session, word, names));
}

/* Reads the option at `words[*position]`, moving on if its value is the next word. */
static WeirStatus parse_option(const Request *request, char **words, int count, int *position,
                               Given *given)
{
    char *word = words[*position], *value = NULL;
    bool is_long = word[1] == '-' || strncmp(word, "-std=", 5) == 0;
    if (is_long && (value = strchr(word, '=')))
        *value++ = '\0';
    else if (!is_long && word[2] != '\0')
        value = word + 2;
    char letter[] = {'-', word[1], '\0'};
    const char *spelling = is_long ? word : letter;

    given->option = option_spelled(request->command, spelling);
    const OptionInfo *info = &option_table[given->option];
    if (given->option == OPTION_WORD || (!is_long && value && !info->value))
        return refuse_unknown(request, word);
    if (!info->value)
        return value ? request_misuse(request, "%s takes no value", spelling) : WEIR_OK;
    if (!value && *position + 1 < count)
        value = words[++*position];
    if (!value || *value == '\0')
        return request_misuse(request, "%s needs a value: %s %s", spelling, spelling, info->value);

    given->value = value;
    if (given->option == OPTION_SAVE && (!split_binding(value, given) || *given->value == '\0'))
        return request_misuse(request, "--save takes NAME=FILE, as in --save B=b.npy");
    if (info->most > 0 && !read_number(info, given))
        return request_misuse(request,
                              "%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                              spelling, info->least, info->most, value);
    return WEIR_OK;
}

WeirStatus options_parse(Request *request, char **words, int count)
{
    bool only_words_follow = false;
    int plain_words = 0;
    for (int i = 0; i < count; i++) {
        Given given = {.option = OPTION_WORD, .value = ""};
        if (!only_words_follow && strcmp(words[i], "--") == 0) {
            only_words_follow = true;
            continue;
        }
        if (!only_words_follow && words[i][0] == '-' && words[i][1] != '\0')
            TRY(parse_option(request, words, count, &i, &given));
        else if (!only_words_follow && plain_words > 0 && split_binding(words[i], &given))
            given.option = OPTION_BINDING;
        else
            given.value = words[i];
        if (given.option == OPTION_WORD && plain_words++ == 0)
            request->command = command_named(given.value);
        request->given[request->given_count++] = given;
    }
    return WEIR_OK;
}

WeirStatus options_check(const Request *request)
{
    const Command *command = request->command;
    uint64_t taken = command->options | TAKEN_BY_ALL, seen = 0;
    for (int i = 0; i < request->given_count; i++) {
        const Given *given = &request->given[i];
        const OptionInfo *info = &option_table[given->option];
        if (given->option == OPTION_WORD)
            continue;
        if (given->option == OPTION_BINDING && !(taken & TAKES(OPTION_BINDING)))
            return request_misuse(request, "'%s' takes no values such as '%s=%s'", command->name,
                                  given->name, given->value);
        if (!(taken & TAKES(given->option)))
            return request_misuse(request, "'%s' has no option %s", command->name, info->name);
        if (seen & TAKES(given->option) && !info->may_repeat)
            return request_misuse(request, "%s is given twice", info->name);
        seen |= TAKES(given->option);
    }
    return WEIR_OK;
}

const Given *options_find(const Request *request, Option option)
{
    for (int i = request->given_count - 1; i >= 0; i--)
        if (request->given[i].option == option)
            return &request->given[i];
    return NULL;
}

const char *options_value(const Request *request, Option option)
{
    const Given *given = options_find(request, option);
    return given ? given->value : NULL;
}

OptionText option_text(Option option)
{
    const OptionInfo *info = &option_table[option];
    const char letter[] = {'-', info->letter, '\0'};
    const char *gap = option == OPTION_STANDARD ? "=" : info->name && info->value ? " " : "";
    OptionText spelled;
    snprintf(spelled.text, sizeof spelled.text, "%s%s%s%s%s", info->letter ? letter : "",
             info->letter && info->name ? ", " : "", info->name ? info->name : "", gap,
             info->value ? info->value : "");
    return spelled;
}
