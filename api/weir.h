/* weir: load a kernel, transform it, and save, draw, compile, run or verify it.

   Everything made in a session, strings included, belongs to it and lives until it is destroyed.
   Strings passed in are copied. A function that returns a status sets its results only with
   WEIR_OK, and otherwise leaves its reasons for `weir_messages`. Nothing here prints or exits.
   Use weir from one thread at a time. */
#ifndef WEIR_H
#define WEIR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEIR_VERSION "0.1.0"

/* These are also the exit statuses of the command. */
typedef enum {
    WEIR_OK = 0,
    WEIR_REFUSED = 1, /* the input or a step was refused, or results differ */
    WEIR_USAGE = 2,   /* weir was called wrongly */
    WEIR_FAILED = 3,  /* no compiler, no memory, a full disk; or a fault in weir itself */
} WeirStatus;

/* Followed by a NUL byte, so that text can be used as a string. */
typedef struct {
    const char *bytes;
    size_t length;
} WeirBytes;

/* ---- Sessions */

typedef struct WeirSession WeirSession;

/* NULL if there is no memory. Once memory has run out, a session fails every call. */
WeirSession *weir_session_create(void);

/* `session` may be NULL. */
void weir_session_destroy(WeirSession *session);

/* The machine that steps and generated code are meant for; at first, this one. It is a preset
   (native, generic, sse, avx2, avx512, neon), settings, or both: "avx2,l2=1M,threads=16". */
WeirStatus weir_set_target(WeirSession *session, const char *target);

/* Once they are wanted, applying steps also writes down, by source line, what -O2 and -O3 did to
   each loop nest and which dependence stopped more. `weir_explanation` returns what has been
   written since it was last called. */
void weir_want_explanations(WeirSession *session);
const char *weir_explanation(WeirSession *session);

/* The errors, warnings and notes since this was last called, ready to print; "" if none. */
const char *weir_messages(WeirSession *session);

/* "; did you mean 'x'?" for the nearest of `candidates`, which end with NULL; or "". */
const char *weir_suggestion(WeirSession *session, const char *word, const char *const *candidates);

typedef struct {
    const char *path;
    WeirBytes contents;
} WeirFile;

/* Replaces the files only once all are written in full. Refuses to write one file twice, or over
   a file that the session has read, unless that was a saved graph. */
WeirStatus weir_write(WeirSession *session, const WeirFile *files, int count);

/* Checks, ahead of long work, what can be known of whether `weir_write` will take a path. */
WeirStatus weir_check_destination(WeirSession *session, const char *path);

/* The path of each file that the session was given to read, from 0; then NULL. For C they include
   its headers, but not the system's. A build must run weir again when one of them changes. */
const char *weir_file_read(const WeirSession *session, int position);

/* ---- Graphs */

typedef struct WeirGraph WeirGraph;

/* Reads a .weir, .xml, .sdfg or .c file and validates it. `kernel` names the entry; NULL takes the
   last, or in C the only one. */
WeirStatus weir_load(WeirSession *session, const char *path, const char *kernel, WeirGraph **graph);

/* A graph that steps can change while this one stays as it is. */
WeirStatus weir_copy(const WeirGraph *graph, WeirGraph **copy);

/* Counts are at every depth, with a nested graph counted at each use. */
typedef struct {
    const char *name;
    const char *parameters; /* "n: size, A: f64[n]" */
    int64_t states, loops, branches, maps, tasklets, library, nested;
    int64_t transients; /* arrays, not scalars */
    int symbols;        /* among the parameters: sizes, and integers that serve as such */
} WeirSummary;

WeirStatus weir_summarize(const WeirGraph *graph, WeirSummary *summary);

typedef enum {
    WEIR_FORMAT_XML,     /* a saved graph, which `weir_load` reads */
    WEIR_FORMAT_SCRIPT,  /* the steps that have been applied since it was loaded */
    WEIR_FORMAT_OUTLINE, /* indented text with the labels that steps use */
    WEIR_FORMAT_DOT,
    WEIR_FORMAT_SVG, /* these three run GraphViz's `dot` */
    WEIR_FORMAT_PNG,
    WEIR_FORMAT_HTML, /* one page to explore the graph in */
} WeirFormat;

WeirStatus weir_render(const WeirGraph *graph, WeirFormat format, WeirBytes *result);

/* How DOT, SVG, PNG and HTML are drawn. Any may be zero. */
typedef struct {
    int depth;           /* levels of statements to draw; 0 collapses a large graph as needed */
    const char *focus;   /* a label to draw in full, with the rest collapsed */
    const char *sizes;   /* "n=4, m=3", at which data volumes are counted */
    const char *profile; /* the path of a saved profile of this graph, to colour it by */
    /* The graph of which this one is a changed copy. A page goes through the steps between them. */
    const WeirGraph *original;
} WeirViewOptions;

/* `weir_render` with options. */
WeirStatus weir_view(const WeirGraph *graph, WeirFormat format, const WeirViewOptions *options,
                     WeirBytes *result);

/* C with OpenMP, for the session's target. The source compiles without the header. */
WeirStatus weir_emit(const WeirGraph *graph, WeirBytes *source, WeirBytes *header);

/* ---- Steps */

typedef struct WeirSteps WeirSteps;

/* An empty list. Each `add` checks what it can without a graph, and on failure adds nothing. */
WeirStatus weir_steps_create(WeirSession *session, WeirSteps **steps);

/* Adds the script in a file. */
WeirStatus weir_steps_add_file(WeirSteps *steps, const char *path);

/* Adds lines of a script. Messages call them `<step N>`, counting these calls from 1. */
WeirStatus weir_steps_add_text(WeirSteps *steps, const char *text);

/* Adds the steps of -O<level>. */
WeirStatus weir_steps_add_level(WeirSteps *steps, int level);

/* Applies steps of the same session in order. After a refusal the graph is valid, and holds the
   work done until then. */
WeirStatus weir_apply(WeirGraph *graph, const WeirSteps *steps);

/* Describes the step called `name`, or with NULL lists them all. */
WeirStatus weir_steps_describe(WeirSession *session, const char *name, WeirBytes *text);

/* The name of each step in turn, from 0; then NULL. */
const char *weir_step_name(int position);

/* Describes every step, as a page of Markdown. */
WeirStatus weir_steps_reference(WeirSession *session, WeirBytes *text);

typedef struct {
    const char *step;   /* NULL for every step */
    const char *target; /* a label, a transient or a glob; NULL for anywhere */
    int as_json;
} WeirMatchOptions;

/* Lists where steps apply, as lines of a script, and the near misses as comments. With a `step`
   or a `target` it lists every refusal. */
WeirStatus weir_match(const WeirGraph *graph, const WeirMatchOptions *options, WeirBytes *text);

/* ---- C files */

/* Adds -IFOLDER, -DNAME[=VALUE], -UNAME or -std=NAME for the C files that are read afterwards. */
WeirStatus weir_add_c_option(WeirSession *session, const char *option);

/* The whole of a C file, with `steps` applied to its kernels. `kernels` are names that end with
   NULL. If there are none, weir chooses, and leaves with a note any that it cannot represent. */
WeirStatus weir_rewrite_c(WeirSession *session, const char *path, const char *const *kernels,
                          const WeirSteps *steps, WeirBytes *source);

/* ---- Running and verifying. Both compile with $CC, for this machine. */

typedef struct WeirInputs WeirInputs;

/* Sizes that are not set follow from the arrays that are. Other arrays and scalars get random
   values from `seed`. */
WeirStatus weir_inputs_create(WeirSession *session, uint64_t seed, WeirInputs **inputs);

/* Sets a parameter to a number, to "true" or "false", or to the array in a file named *.npy. */
WeirStatus weir_inputs_set(WeirInputs *inputs, const char *name, const char *value);

/* Says where external functions are: a .c, .o, .a or .so file, or an option such as -lblas. */
WeirStatus weir_inputs_link(WeirInputs *inputs, const char *input);

typedef struct {
    double value;
    const char *doubt; /* NULL if it is exact; else "at most", "at least" or "estimate" */
    const char *text;  /* "at most 1.25 GB" */
} WeirFigure;

/* Of one call; docs/profiling.md defines them. */
typedef struct {
    const char *sizes; /* "n=4, m=3" */
    WeirFigure flops, integer_operations;
    WeirFigure loaded_bytes, stored_bytes, distinct_bytes;
    WeirFigure temporary_bytes; /* with the target's `threads` */
    int threads;
} WeirCounts;

/* Needs only the sizes of `inputs`, and neither compiles nor runs. */
WeirStatus weir_count(const WeirGraph *graph, const WeirInputs *inputs, WeirCounts *counts);

/* A graph with memory for each of its parameters. */
typedef struct WeirCall WeirCall;
WeirStatus weir_call_create(const WeirGraph *graph, const WeirInputs *inputs, WeirCall **call);

typedef struct {
    const char *sizes; /* "n=4, m=3" */
    int repetitions;
    double best, median; /* seconds for one call */
} WeirTiming;

/* Compiles the graph and times `repetitions` calls on the same inputs, leaving the results of one.
   With 0 it repeats for about a second, or calls once if the graph makes callbacks. */
WeirStatus weir_call_run(WeirCall *call, int repetitions, WeirTiming *timing);

/* The same, with timers around its loops and maps. Describes the fastest call, in two forms. */
WeirStatus weir_call_profile(WeirCall *call, int repetitions, WeirTiming *timing, WeirBytes *table,
                             WeirBytes *json);

/* A parameter's present value as a .npy file. With `npy` NULL, only checks the name. */
WeirStatus weir_call_get(const WeirCall *call, const char *name, WeirBytes *npy);

typedef struct {
    int compared;            /* sets of sizes */
    const char *sizes;       /* those sets, one a line */
    int faulty;              /* sets left out because the original faults there */
    int too_large;           /* sets left out as too much work for the interpreter */
    const char *first_fault; /* NULL if there was none */
    double tolerance;        /* the relative error allowed; 0 if bits had to be equal */
} WeirVerdict;

/* Runs `original` in the interpreter and `transformed`, a changed copy of it, as compiled code,
   over many sizes. WEIR_REFUSED names the first element that differs. */
WeirStatus weir_verify(const WeirGraph *original, const WeirGraph *transformed,
                       const WeirInputs *inputs, WeirVerdict *verdict);

/* Like `weir_apply`, but verifies before the first step and after each, and counts those steps.
   WEIR_REFUSED names the first that changes a result. */
WeirStatus weir_apply_verifying(WeirGraph *graph, const WeirSteps *steps, const WeirInputs *inputs,
                                int *verified);

/* ---- Tuning (docs/tuning.md) */

typedef struct {
    const char *sizes; /* "n=4, m=3" */
    double elapsed;    /* seconds */
    double seconds;    /* for one call with the starting steps; 0 until that is known */
    double speedup;    /* of the best steps over those; 1 until some are ahead beyond the noise */
    int timed;         /* candidates, in this run */
    int failed;        /* that did not compile, crashed or gave other results */
    int resumed;       /* tried by earlier runs */
    int is_complete;   /* nothing is left to try */
    const char *news;  /* a line on the candidate that has just been judged, or NULL */
} WeirTuneProgress;

typedef struct {
    double budget; /* seconds */
    int restarts;  /* ignore what earlier runs found */
    /* Optional. Is called a few times a second, and at once after a signal. If it returns
       non-zero, the search ends with the best so far. */
    int (*watch)(void *context, const WeirTuneProgress *progress);
    void *context;
} WeirTuneOptions;

/* Searches, by timing `call` in child processes, for steps that make its graph faster than `steps`
   do, or -O3 if there are none. Only here may `steps` leave choices open. The graph and the call
   stay as they are. `script` is the best found, and `changes` lists the lines that it drops from
   the starting script after "- " and that it adds after "+ ". */
WeirStatus weir_tune(const WeirCall *call, const WeirSteps *steps, const WeirTuneOptions *options,
                     WeirTuneProgress *outcome, WeirBytes *script, WeirBytes *changes);

#ifdef __cplusplus
}
#endif

#endif
