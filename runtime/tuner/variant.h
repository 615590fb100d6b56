/* A way to depart from the user's steps.

   The steps run again with the amendments in force, so a level plans all that follows a changed
   step for what that step really made, and a script passes over what no longer applies. */
#ifndef RUNTIME_TUNER_VARIANT_H
#define RUNTIME_TUNER_VARIANT_H

#include "runtime/tuner.h"

/*  subject                  value
    "target"                 the machine that the levels are told of
    "choice N"               which alternative to take for the Nth open choice
    "step N NAME TARGETS"    the options of that step after N others like it, or LEFT_OUT
    "add NAME"               the options with which that step is tried on `all` at the end */
typedef struct {
    const char *subject, *value;
} Amendment;

#define LEFT_OUT "-"

/* In the order of their subjects. An empty one is the user's steps, with each first alternative. */
typedef VECTOR(Amendment) Variant;

/* A copy with new amendments, which replace those with the same subjects. Sorts `amendments`. */
Variant variant_with(Arena *arena, Variant variant, const char *subject, const char *value);
Variant variant_with_all(Arena *arena, Variant variant, Amendment *amendments, int count);

/* NULL if it has no such subject. */
const char *variant_value(Variant variant, const char *subject);
Target variant_target(Arena *arena, const TuneProblem *problem, Variant variant);

/* The subject for the step `head`, its name and targets, when it follows the lines `before`. */
const char *variant_step_subject(Arena *arena, StringList before, const char *head);

/* A line of "SUBJECT\tVALUE" for each amendment. */
const char *variant_text(Arena *arena, Variant variant);

typedef struct {
    const Command *command;
    StringList alternatives;
} OpenChoice;

typedef VECTOR(OpenChoice) OpenChoices;
OpenChoices variant_open_choices(Arena *arena, ScriptStages stages);

/* Runs the steps on a copy of the graph, and returns that; or NULL if they are refused. */
Graph *variant_plan(Arena *arena, const TuneProblem *problem, Variant variant, StringList *script,
                    Diagnostics *diagnostics);

#endif
