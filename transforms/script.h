/* Scripts: reading them, and running them on a graph (docs/scripts.md). */
#ifndef TRANSFORMS_SCRIPT_H
#define TRANSFORMS_SCRIPT_H

#include "transforms/transform.h"

/* One line of a script. */
typedef struct {
    const Transform *transform;
    Location location;
    bool is_optional; /* `try` */
    int target_count;
    const char *targets[TARGET_LIMIT]; /* labels, globs or "all" */
    Location target_locations[TARGET_LIMIT];
    Setting settings[PARAMETER_LIMIT];
    const char *options; /* as the script gave them: " key=value ..." */
    /* The alternatives in each pair of braces in `options`. Such a command cannot run. */
    VECTOR(StringList) open_choices;
    Location open_location;
} Command;

typedef VECTOR(Command) Script;

/* Appends the commands of `text`, the contents of `file`, with every name and range checked. */
bool script_parse(Arena *arena, const char *file, const char *text, Script *script,
                  Diagnostics *diagnostics);

/* The options of a command, with alternative `picks[k]` in the place of its k-th open choice. */
const char *script_pick(Arena *arena, const Command *command, const int *picks);

/* Replaces all the options of a command. False, with no report, if they are not valid. */
bool script_set_options(Arena *arena, Command *command, const char *options);

/* A script, then the steps of a level. Level 0 has none. */
typedef struct {
    Script script;
    int level;
} ScriptStage;

typedef VECTOR(ScriptStage) ScriptStages;

/* Is asked before each attempt at a step, whose name and targets are `head`. It may change the
   options of `command`, or return false to have the step refused. */
typedef struct {
    bool (*advise)(void *context, const char *head, Command *command);
    void *context;
} Advisor;

/* Is told after each application of a step, with the line that would replay it. */
typedef struct {
    void (*notify)(void *context, const Command *command, const char *line);
    void *context;
} Watcher;

/* A pipeline's account of one of its decisions. */
typedef struct {
    Location location;
    const char *text;
} Remark;

typedef VECTOR(Remark) RemarkList;

typedef struct {
    Graph *graph;
    Target target;
    Diagnostics *diagnostics;
    StringList applied; /* lines that replay what has been done; in the graph's arena */
    RemarkList remarks; /* likewise in the graph's arena */
    bool explains;      /* remarks are wanted enough to look for witnesses */
    Watcher watcher;    /* optional */
    Advisor advisor;    /* optional */
} Optimizer;

/* Stops at the first command that is refused, which changes nothing at the place it refuses. */
bool script_run(Optimizer *optimizer, Script script);

/* Whether each label or glob of `command` names something in `graph`, which may be NULL. */
bool script_finds_targets(const Graph *graph, const Command *command);

/* Runs the steps of -O<level>, from 0 to PIPELINE_LEVEL_LIMIT. */
#define PIPELINE_LEVEL_LIMIT 3
bool pipeline_run(Optimizer *optimizer, int level);

/* Every transformation, in the order of the reference. */
int transform_count(void);
const Transform *transform_at(int position);

/* NULL if there is none. */
const Transform *transform_named(const char *name);

/* "; did you mean 'x'?" for a misspelt step, or "". */
const char *transform_suggestion(Arena *arena, const char *name);

/* The title of the group in which a step is the first, or NULL. */
const char *transform_opens_group(const Transform *transform);

#endif
