/* What the commands share. Each is one file that exports one `Command`, listed in help.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "api/weir.h"

#include <stdbool.h>

/* In the order of the help. */
typedef enum {
    OPTION_WORD, /* not an option: the command, its input or a topic of help */
    OPTION_BINDING,
    OPTION_OUTPUT,
    OPTION_DEPFILE,
    OPTION_FORMAT,
    OPTION_ONLY_STEP,
    OPTION_AT,
    OPTION_JSON,
    OPTION_SAVE_SCRIPT,
    OPTION_SAVE,
    OPTION_REPEAT,
    OPTION_PROFILE,
    OPTION_BUDGET,
    OPTION_RESTART,
    OPTION_SEED,
    OPTION_LINK,
    OPTION_EACH,
    OPTION_VERBOSE,
    OPTION_DEPTH,
    OPTION_FOCUS,
    OPTION_PROFILE_FILE,
    OPTION_KERNEL,
    OPTION_SCRIPT,
    OPTION_STEP,
    OPTION_LEVEL,
    OPTION_TARGET,
    OPTION_EXPLAIN,
    OPTION_INCLUDE,
    OPTION_DEFINE,
    OPTION_UNDEFINE,
    OPTION_STANDARD,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
} Option;

#define TAKES(option) (UINT64_C(1) << (option))
#define TAKEN_BY_ALL                                                                          \
    (TAKES(OPTION_KERNEL) | TAKES(OPTION_SCRIPT) | TAKES(OPTION_STEP) | TAKES(OPTION_LEVEL) | \
     TAKES(OPTION_INCLUDE) | TAKES(OPTION_DEFINE) | TAKES(OPTION_UNDEFINE) |                  \
     TAKES(OPTION_STANDARD) | TAKES(OPTION_TARGET) | TAKES(OPTION_EXPLAIN) | TAKES(OPTION_HELP))

/* One option with its value, or one other word, of the command line. */
typedef struct {
    Option option;
    const char *name;  /* the NAME of NAME=VALUE */
    const char *value; /* "" for an option that takes none */
    uint64_t number;   /* the value, for an option that takes a number */
} Given;

typedef struct Command Command;

typedef struct {
    WeirSession *session;
    const Command *command; /* NULL until it is known */
    const char *input;
    Given *given; /* in the order of the command line */
    int given_count;
} Request;

struct Command {
    const char *name;
    const char *summary;
    const char *usage; /* what follows INPUT [STEPS] */
    const char *description;
    uint64_t options; /* beyond TAKEN_BY_ALL */
    WeirStatus (*run)(const Request *request);
};

extern const Command check_command, view_command, match_command, opt_command, emit_command,
    run_command, verify_command, tune_command;

/* Returns any status but WEIR_OK from the function that it is in. */
#define TRY(call)                    \
    do {                             \
        WeirStatus status_ = (call); \
        if (status_ != WEIR_OK)      \
            return status_;          \
    } while (0)

/* ---- The command line (options.c) */

typedef struct {
    const char *name;  /* "--output", or NULL */
    const char *value; /* what the help calls its value; NULL if it takes none */
    const char *help;
    const char *choices;  /* values to offer in a shell, with spaces between; or NULL */
    uint64_t least, most; /* `most` is above 0 if the value is a number */
    char letter;
    bool may_repeat;
} OptionInfo;

extern const OptionInfo option_table[OPTION_COUNT];

/* Fills `request->given`, which has room for `count` items, and sets `request->command` by the
   first plain word. Splits NAME=VALUE words in place. */
WeirStatus options_parse(Request *request, char **words, int count);

/* Refuses options that the command does not take, or that are repeated and may not be. */
WeirStatus options_check(const Request *request);

/* The last use of an option, or NULL; and its value, or NULL. */
const Given *options_find(const Request *request, Option option);
const char *options_value(const Request *request, Option option);

/* "-o, --output FILE" */
typedef struct {
    char text[48];
} OptionText;

OptionText option_text(Option option);

/* ---- The list of commands, and help (help.c) */

enum { COMMAND_COUNT = 8 };
extern const Command *const command_table[COMMAND_COUNT];

/* NULL if there is none. */
const Command *command_named(const char *name);

/* Complains that `word` is no command, and names the nearest. */
WeirStatus help_unknown_command(const Request *request, const char *word);

/* Describes a command or a step, or with NULL the whole program. */
WeirStatus help_print(const Request *request, const char *topic);

/* ---- Dependency files (depfile.c) */

/* Writes `outputs`, which has room for one more, with the file of --depfile if that is given. */
WeirStatus depfile_write_with(const Request *request, WeirFile *outputs, int count);

/* ---- Work that commands have in common (request.c) */

/* Prints the message and where to find help, and returns WEIR_USAGE. */
WeirStatus request_misuse(const Request *request, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
WeirStatus request_out_of_memory(void);

/* Prints the session's messages so far. */
void request_report(const Request *request);

bool request_reads_c(const Request *request);

/* Passes on the options for C, and reads the steps. */
WeirStatus request_prepare(const Request *request, WeirSteps **steps);

/* Reads the steps, and loads the input as it is. */
WeirStatus request_load(const Request *request, WeirSteps **steps, WeirGraph **graph);

/* Loads the input and applies the steps. */
WeirStatus request_graph(const Request *request, WeirGraph **graph);
WeirStatus request_inputs(const Request *request, WeirInputs **inputs);

/* What `run`, `verify` and `tune` work on. */
typedef struct {
    const char *name;
    WeirGraph *graph; /* as loaded */
    WeirSteps *steps;
    WeirInputs *inputs;
    WeirGraph *transformed; /* for `verify` */
} Subject;

WeirStatus request_subject(const Request *request, Subject *subject);

/* The path after -o; NULL for standard output. */
const char *request_output(const Request *request);

/* Its extension without the dot; "" if it has none, as a device has none, or there is no path. */
const char *request_output_extension(const Request *request);

/* Writes the first file to standard output if it has no path. */
WeirStatus request_write(const Request *request, const WeirFile *files, int count);

/* "1.250 ms" */
typedef struct {
    char text[32];
} Duration;

Duration duration_text(double seconds);

/* ---- Running the user's code (supervise.c) */

/* The rest of the command, from `work` on, runs in a child process. This one waits, says how the
   child ended if `work` did not return, and exits. */
typedef WeirStatus SubjectWork(const Request *request, const Subject *subject);
WeirStatus supervise(const Request *request, const Subject *subject, SubjectWork *work);

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
