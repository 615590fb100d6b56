/* Makes the manual page and the shells' completions from the tables that `weir help` prints.

   It copies a template from standard input, replacing each @NAME@ that `parts` lists. */
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t general_options = TAKEN_BY_ALL | TAKES(OPTION_VERSION);

/* ---- The manual page */

static void roff_line(const char *text, size_t length)
{
    fputs("\\&", stdout); /* so that no line is a request */
    for (size_t i = 0; i < length; i++)
        if (strchr("-'\\", text[i]))
            fputs(text[i] == '-' ? "\\-" : text[i] == '\'' ? "\\(aq" : "\\e", stdout);
        else
            putchar(text[i]);
    putchar('\n');
}

static void roff_item(const char *term, size_t term_length, const char *text, size_t length)
{
    puts(".TP\n.B");
    roff_line(term, term_length);
    roff_line(text, length);
}

static size_t line_length(const char *text)
{
    return strcspn(text, "\n");
}

static const char *next_line(const char *text)
{
    text += line_length(text);
    return *text ? text + 1 : text;
}

/* An indented line is an example. */
static void roff_paragraphs(const char *text)
{
    for (; *text; text = next_line(text)) {
        if (*text == ' ')
            puts(".EX");
        if (*text == '\n')
            puts(".PP");
        else
            roff_line(text, line_length(text));
        if (*text == ' ')
            puts(".EE");
    }
}

static void roff_options(uint64_t options)
{
    for (Option option = OPTION_BINDING; option < OPTION_COUNT; option++) {
        OptionText term = option_text(option);
        const char *help = option_table[option].help;
        if (options & TAKES(option))
            roff_item(term.text, strlen(term.text), help, strlen(help));
    }
}

static void man_commands(void)
{
    for (int i = 0; i < COMMAND_COUNT; i++) {
        const Command *command = command_table[i];
        printf(".SS %s\n.B weir %s\nINPUT [STEPS]\n", command->name, command->name);
        roff_line(command->usage, strlen(command->usage));
        puts(".PP");
        roff_paragraphs(command->description);
        roff_options(command->options);
    }
}

static void man_options(void)
{
    roff_options(general_options);
}

/* The list has a heading for each group, and under it indented names with their summaries. */
static void man_steps(void)
{
    WeirSession *session = weir_session_create();
    WeirBytes list;
    if (!session || weir_help(session, "steps", &list) != WEIR_OK)
        exit(request_out_of_memory());
    for (const char *line = list.bytes; *line; line = next_line(line)) {
        const char *name = line + strspn(line, " ");
        size_t length = strcspn(name, " \n");
        const char *summary = name + length + strspn(name + length, " ");
        if (name > line)
            roff_item(name, length, summary, line_length(summary));
        else if (*line != '\n')
            printf(".SS %.*s\n", (int)strcspn(line, ":\n"), line);
    }
    weir_session_destroy(session);
}

/* ---- Both shells */

typedef enum { VALUE_NONE, VALUE_FILE, VALUE_FOLDER, VALUE_STEP, VALUE_CHOICE, VALUE_OTHER } Value;

static Value value_of(Option option)
{
    const OptionInfo *info = &option_table[option];
    return !info->value                                          ? VALUE_NONE
           : info->choices                                       ? VALUE_CHOICE
           : option == OPTION_STEP || option == OPTION_ONLY_STEP ? VALUE_STEP
           : strcmp(info->value, "FILE") == 0                    ? VALUE_FILE
           : strcmp(info->value, "FOLDER") == 0                  ? VALUE_FOLDER
                                                                 : VALUE_OTHER;
}

/* Calls `print` with each spelling of each option in a mask of TAKES bits. */
static void each_spelling(uint64_t options, void (*print)(Option option, const char *spelling))
{
    for (Option option = OPTION_OUTPUT; option < OPTION_COUNT; option++) {
        const OptionInfo *info = &option_table[option];
        if (options & TAKES(option) && info->letter)
            print(option, (char[]){'-', info->letter, '\0'});
        if (options & TAKES(option) && info->name)
            print(option, info->name);
    }
}

/* The arms of a `case` on the command, each of which sets the array `options`. */
static void command_cases(void (*print)(Option option, const char *spelling))
{
    for (int i = 0; i < COMMAND_COUNT; i++) {
        printf("    %s) options=(\n", command_table[i]->name);
        each_spelling(command_table[i]->options | TAKEN_BY_ALL, print);
        puts("    ) ;;");
    }
}

static void command_names(void)
{
    for (int i = 0; i < COMMAND_COUNT; i++)
        printf("%s%s", i > 0 ? " " : "", command_table[i]->name);
}

static void step_names(void)
{
    for (int i = 0; weir_step_name(i); i++)
        printf("%s%s", i > 0 ? " " : "", weir_step_name(i));
}

/* ---- bash */

static void bash_option(Option option, const char *spelling)
{
    static const char *const kinds[] = {
        [VALUE_NONE] = "none", [VALUE_FILE] = "file",      [VALUE_FOLDER] = "folder",
        [VALUE_STEP] = "step", [VALUE_CHOICE] = "choice ", [VALUE_OTHER] = "other",
    };
    const char *choices = option_table[option].choices;
    printf("        [%s]='%s%s'\n", spelling, kinds[value_of(option)], choices ? choices : "");
}

static void bash_cases(void)
{
    command_cases(bash_option);
}

/* ---- zsh */

/* For use between single quotes. */
static void zsh_text(const char *text)
{
    for (; *text; text++)
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr("[]:", *text) ? "\\" : "", *text);
}

/* A specification for _arguments. */
static void zsh_option(Option option, const char *spelling)
{
    static const char *const actions[] = {
        [VALUE_FILE] = "_files",
        [VALUE_FOLDER] = "_files -/",
        [VALUE_STEP] = "($steps)",
        [VALUE_OTHER] = " ",
    };
    const OptionInfo *info = &option_table[option];
    const char *joint = !info->value ? "" : spelling[2] ? "=" : "+";
    printf("        '%s%s%s[", info->may_repeat ? "*" : "", spelling, joint);
    zsh_text(info->help);
    putchar(']');
    if (info->value) {
        putchar(':');
        zsh_text(info->value);
        if (info->choices)
            printf(":(%s)", info->choices);
        else
            printf(":%s", actions[value_of(option)]);
    }
    puts("'");
}

static void zsh_cases(void)
{
    command_cases(zsh_option);
}

static void zsh_commands(void)
{
    for (int i = 0; i < COMMAND_COUNT; i++) {
        printf("        '%s:", command_table[i]->name);
        zsh_text(command_table[i]->summary);
        puts("'");
    }
}

/* ---- Templates */

static void version(void)
{
    fputs(WEIR_VERSION, stdout);
}

static const struct {
    const char *name; /* with its newline, if the part is whole lines */
    void (*print)(void);
} parts[] = {
    {"@VERSION@", version},           {"@COMMAND_NAMES@", command_names},
    {"@STEP_NAMES@", step_names},     {"@MAN_COMMANDS@\n", man_commands},
    {"@MAN_OPTIONS@\n", man_options}, {"@MAN_STEPS@\n", man_steps},
    {"@BASH_CASES@\n", bash_cases},   {"@ZSH_COMMANDS@\n", zsh_commands},
    {"@ZSH_CASES@\n", zsh_cases},
};

/* Prints the part or the character that `text` starts with, and returns its length. */
static size_t expand(const char *text)
{
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++) {
        if (strncmp(text, parts[i].name, strlen(parts[i].name)) == 0) {
            parts[i].print();
            return strlen(parts[i].name);
        }
    }
    putchar(*text);
    return 1;
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) >= 0)
        for (const char *text = line; *text;)
            text += expand(text);
    free(line);
    return ferror(stdin) || fflush(stdout) != 0 || ferror(stdout);
}
