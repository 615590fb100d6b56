/* What a transformation is. Each is one file that exports one `Transform`, listed in table.c. */
#ifndef TRANSFORMS_TRANSFORM_H
#define TRANSFORMS_TRANSFORM_H

#include "analysis/analysis.h"
#include "base/target.h"
#include "graph/edit.h"
#include "graph/rewrite.h"

#define TARGET_LIMIT 2
#define PARAMETER_LIMIT 12

#define KIND(node_kind) (1U << (node_kind))
#define KIND_ITERATION (KIND(NODE_LOOP) | KIND(NODE_MAP))
/* Not a node: a transient array or scalar, named as the outline names it. */
#define KIND_TRANSIENT (1U << 16)

/* How the matcher finds a second target from the first. A script may name any pair. */
typedef enum {
    LINK_NONE,
    LINK_NEXT, /* the next statement */
    LINK_FLOW, /* a later statement of its chain that first uses something it writes, or the next */
} Adjacency;

typedef struct {
    const char *role; /* "producer"; NULL ends the pattern */
    unsigned kinds;
    Adjacency link;
} Slot;

typedef enum {
    PARAMETER_BOOL,
    PARAMETER_INTEGER,
    PARAMETER_INTEGERS, /* separated by commas */
    PARAMETER_CHOICE,
    PARAMETER_NAME,  /* of an array, an iterator, a size or a new label */
    PARAMETER_NAMES, /* separated by commas */
    PARAMETER_TEXT,  /* an index expression, say */
} ParameterType;

/* Which other values `weir tune` tries for a parameter. */
typedef enum {
    TUNING_NONE,
    TUNING_SIZE,   /* twice and half of each number, then finer and coarser multiples */
    TUNING_POWER,  /* only twice and half, and then four times and a quarter */
    TUNING_COUNT,  /* one or two more or fewer */
    TUNING_TRADE,  /* one more or fewer, keeping its product with the parameter before it */
    TUNING_CHOICE, /* every other choice, or the other truth */
} Tuning;

typedef struct {
    const char *name; /* NULL ends the list */
    ParameterType type;
    const char *summary;
    const char *fallback; /* as a script would write it; NULL for none */
    bool is_required;
    int64_t least, most;        /* for integers */
    const char *const *choices; /* ends with NULL */
    /* Values for `weir match` to try in turn, separated by blanks. Without them it shows the
       parameter only where needed, with the example's value. */
    const char *samples;
    Tuning tuning;
    const char *tuning_start; /* to try where it is not set; without one it stays unset */
} Parameter;

/* A parameter's value, already checked against its type and range. */
typedef struct {
    bool is_set;     /* by the script or the fallback */
    int64_t integer; /* also a bool, and the position of a choice */
    VECTOR(int64_t) integers;
    StringList names;
    const char *text;
} Setting;

typedef struct Transform Transform;
typedef struct Growth Growth;
typedef struct Uses Uses;

/* One attempt to apply a transformation at one place. */
typedef struct {
    const Transform *transform;
    Graph *graph;
    Analysis *analysis;
    const Target *target;
    Arena *scratch; /* gone after the attempt: what goes into the graph needs `graph->arena` */
    Uses *uses;     /* see transforms/uses.h */
    Growth *growth; /* see transforms/growth.h */

    Node *nodes[TARGET_LIMIT];
    Variable *transient;     /* for a KIND_TRANSIENT slot */
    const Setting *settings; /* in the order of `params` */
    /* The target came from `all`: refuse what is legal but pointless, so that repeating ends.
       It must not change what is done, since a saved script replays the step by label. */
    bool is_sweep;

    void *plan; /* from `check` to `apply` */
    const char *refusal;
} Step;

struct Transform {
    const char *name;
    const char *summary;        /* one line */
    const char *description;    /* what it does and when it is refused, for the reference */
    Slot pattern[TARGET_LIMIT]; /* empty for a step on the whole graph */
    const Parameter *params;

    /* Reads only. Returns true, or `refuse(...)`. */
    bool (*check)(Step *step);
    /* Cannot fail once `check` has passed. */
    void (*apply)(Step *step);

    /* Given no target, it works on the graph's own body, with `nodes[0]` NULL; `all` tries that. */
    bool takes_graph;
    /* Its result would match again, so `all` takes only what matched at the start. */
    bool sweeps_once;
    /* `apply` calls `uses_note` on all that it makes or changes, which spares a new count. */
    bool keeps_uses;
    /* `apply` leaves every `is_disjoint` true (transforms/disjoint.h). Otherwise the marks in its
       targets are cleared first. No step may make the updates of a map around its targets meet. */
    bool keeps_disjoint;
    /* It adds a call that the original does not make, so trial runs cannot compare the two. */
    bool adds_call;

    /* `weir tune` tries leaving it out. */
    bool may_not_pay;
    /* Options with which `weir tune` tries it on `all` after the other steps; ends with NULL. */
    const char *const *long_shots;

    /* A kernel, and script lines that end with this step: the reference shows before and after. */
    const char *example_kernel;
    const char *example_script;
};

int transform_slot_count(const Transform *transform);

/* Record why the step does not apply, and return false. `require` returns true if the answer is
   proved, and otherwise refuses with its reason. */
bool refuse(Step *step, const char *format, ...) PRINTF_LIKE(2, 3);
bool require(Step *step, Answer answer);

/* How freely the user lets a step reorder updates. */
UpdateRule step_update_rule(const Step *step);

/* " at solve.weir:7", or "" if the line is not known. */
const char *at_line(Arena *arena, Location location);

/* "<the node's label>.<suffix>" */
const char *derived_label(const Step *step, const Node *node, const char *suffix);

#endif
