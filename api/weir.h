/* weir: build or load a dataflow graph, transform it, and save, emit, compile and call it.

   Memory. Everything made in a session, strings included, belongs to it and lives until it is
   destroyed. Strings passed in are copied. Objects of different sessions do not mix.

   Errors. A function that returns a status sets its results only with WEIR_OK, and otherwise leaves
   its reasons as diagnostics of the session. Nothing here prints or exits.

   Threads. One thread at a time may use a session and what belongs to it. Different sessions may be
   used at once, and any number of threads may use one WeirKernel.

   Later versions may add values to an enumeration, and fields at the end of a struct that weir
   hands out by pointer. A struct that the caller fills in never changes. */
#ifndef WEIR_H
#define WEIR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of this header, and of the library that is running. */
#define WEIR_VERSION "0.1.0"
const char *weir_version(void);

typedef struct WeirSession WeirSession;
typedef struct WeirGraph WeirGraph;
typedef struct WeirBuilder WeirBuilder;
typedef struct WeirSteps WeirSteps;
typedef struct WeirKernel WeirKernel;

/* These are also the exit statuses of the command. */
typedef enum {
    WEIR_OK = 0,
    WEIR_REFUSED = 1, /* the input or a step was refused, or results differ */
    WEIR_USAGE = 2,   /* weir was called wrongly */
    WEIR_FAILED = 3   /* no compiler, no memory, a full disk; or a fault in weir itself */
} WeirStatus;

/* Those from weir are followed by a NUL byte, so that text can be used as a string. */
typedef struct {
    const char *bytes;
    size_t length;
} WeirBytes;

/* ---- Sessions and diagnostics */

/* NULL if there is no memory. Once memory has run out, a session fails every call. */
WeirSession *weir_session_create(void);

/* `session` may be NULL. */
void weir_session_destroy(WeirSession *session);

/* The machine that steps and generated code are meant for; at first, this one. It is a preset
   (native, generic, sse, avx2, avx512, neon), settings, or both: "avx2,l2=1M,threads=16". */
WeirStatus weir_set_target(WeirSession *session, const char *target);

/* Adds -IFOLDER, -DNAME[=VALUE], -UNAME or -std=NAME for the C that is read afterwards. */
WeirStatus weir_add_c_option(WeirSession *session, const char *option);

typedef enum { WEIR_NOTE, WEIR_WARNING, WEIR_ERROR } WeirSeverity;

typedef struct {
    WeirSeverity severity;
    const char *file;     /* NULL if unknown */
    int line, column;     /* from 1, columns in bytes; 0 if unknown */
    const char *text;     /* one line, then any lines that explain it */
    const char *rendered; /* all that and the line of source, ready to print */
} WeirDiagnostic;

/* Takes the oldest diagnostic that has not been taken; NULL if there is none. */
const WeirDiagnostic *weir_next_diagnostic(WeirSession *session);

/* Takes them all, ready to print; "" if there are none. */
const char *weir_messages(WeirSession *session);

/* ---- Loading a graph */

/* Reads a .weir, .c, .xml or .sdfg file and validates it. `kernel` names the entry; NULL takes the
   last, or in C the only one. */
WeirStatus weir_load(WeirSession *session, const char *path, const char *kernel, WeirGraph **graph);

/* The same from memory, as if `text` were a file called `name`, such as "blur.weir". */
WeirStatus weir_load_text(WeirSession *session, const char *name, const char *text, size_t length,
                          const char *kernel, WeirGraph **graph);

/* A graph that steps can change while this one stays as it is. */
WeirStatus weir_copy(const WeirGraph *graph, WeirGraph **copy);

/* ---- Building a graph. Text is in the kernel language: one line, with no `{`, `}`, `;` or `#`.
   In a diagnostic, line N is the builder's Nth call, counting `weir_builder_create`. After one call
   has failed all do, so it is enough to check `weir_builder_finish`. */

typedef enum {
    /*                      name         text */
    WEIR_PART_PARAMETER, /* its name     "size", "f32" or "f64[n, m + 2]" */
    WEIR_PART_TRANSIENT, /* its name     "f64" or "f64[n]"; it starts as zeros */
    WEIR_PART_CONSTANT,  /* its name     "2" or "[0.25, 0.5, 0.25]" */
    WEIR_PART_FUNCTION,  /* its C name   "(f64, i32) -> f64 pure", or "(i64)" for a callback */
    WEIR_PART_STATEMENT, /* label/NULL   "y[i] += A[i, j] * x[j]", "trace(t)" or "break" */
    /* These hold the parts that follow, until `weir_builder_end`. */
    WEIR_PART_MAP,   /*     label/NULL   "i in 0:n, j in 0:i" */
    WEIR_PART_LOOP,  /*     label/NULL   "t in 0:steps:2" */
    WEIR_PART_WHILE, /*     label/NULL   "error > 1e-6" */
    WEIR_PART_IF,    /*     label/NULL   "x[i] > 0" */
    WEIR_PART_ELSE   /*     NULL         NULL; starts the other side of the open WEIR_PART_IF */
} WeirPart;

WeirStatus weir_builder_create(WeirSession *session, const char *name, WeirBuilder **builder);
WeirStatus weir_builder_add(WeirBuilder *builder, WeirPart part, const char *name,
                            const char *text);

/* Adds `callee`, as it is now, as a nested graph. `arguments` are as in "m, A[i, :], y". An array
   that it writes may not overlap another. A graph that was read from C is refused. */
WeirStatus weir_builder_call(WeirBuilder *builder, const char *label, const WeirGraph *callee,
                             const char *arguments);

WeirStatus weir_builder_end(WeirBuilder *builder);

/* Checks names, types, races and bounds, as `weir_load` does. */
WeirStatus weir_builder_finish(WeirBuilder *builder, WeirGraph **graph);

/* ---- Steps */

/* An empty list. Each `add` checks what it can without a graph, and on failure adds nothing. */
WeirStatus weir_steps_create(WeirSession *session, WeirSteps **steps);

/* Adds lines of a script. Messages call them `<step N>`, counting these calls from 1. */
WeirStatus weir_steps_add_text(WeirSteps *steps, const char *text);

/* Adds the script in a file. */
WeirStatus weir_steps_add_file(WeirSteps *steps, const char *path);

/* Adds the steps of -O<level>. */
WeirStatus weir_steps_add_level(WeirSteps *steps, int level);

/* Applies the steps in order. After a refusal the graph is valid, and holds the work done until
   then. */
WeirStatus weir_apply(WeirGraph *graph, const WeirSteps *steps);

/* Once they are wanted, applying steps also writes down, by source line, what -O2 and -O3 did to
   each loop nest and which dependence stopped more. `weir_explanation` returns what has been
   written since it was last called. */
void weir_want_explanations(WeirSession *session);
const char *weir_explanation(WeirSession *session);

/* ---- Saving, drawing and emitting */

typedef enum {
    WEIR_FORMAT_XML,     /* a saved graph, which `weir_load` reads */
    WEIR_FORMAT_SCRIPT,  /* the steps that have been applied since it was loaded */
    WEIR_FORMAT_OUTLINE, /* indented text with the labels that steps use */
    WEIR_FORMAT_DOT,
    WEIR_FORMAT_SVG, /* these three run GraphViz's `dot` */
    WEIR_FORMAT_PNG,
    WEIR_FORMAT_HTML /* one page to explore the graph in */
} WeirFormat;

/* How DOT, SVG, PNG and HTML are drawn. Any may be zero. */
typedef struct {
    int depth;           /* levels of statements to draw; 0 collapses a large graph as needed */
    const char *focus;   /* a label to draw in full, with the rest collapsed */
    const char *sizes;   /* "n=4, m=3", at which data volumes are counted */
    const char *profile; /* the path of a saved profile of this graph, to colour it by */
    /* The graph of which this one is a changed copy. A page goes through the steps between them. */
    const WeirGraph *original;
} WeirViewOptions;

/* `options` may be NULL. */
WeirStatus weir_render(const WeirGraph *graph, WeirFormat format, const WeirViewOptions *options,
                       WeirBytes *result);

/* C with OpenMP, for the session's target. The source compiles without the header. */
WeirStatus weir_emit(const WeirGraph *graph, WeirBytes *source, WeirBytes *header);

typedef struct {
    const char *path;
    WeirBytes contents;
} WeirFile;

/* Replaces the files only once all are written in full. Refuses to write one file twice, or over
   a file that the session has read, unless that was a saved graph. With NULL `bytes`, a file is not
   written, but its path is checked as far as can be: a way to fail ahead of long work. */
WeirStatus weir_write(WeirSession *session, const WeirFile *files, int count);

/* ---- Compiling and calling */

/* Compiles the graph, as it is now, with $CC for this machine. `links` say where external functions
   are: .c, .o, .a or .so files, or options such as -lblas. They end with NULL, or are NULL. */
WeirStatus weir_compile(const WeirGraph *graph, const char *const *links, WeirKernel **kernel);

typedef enum {
    WEIR_TYPE_NONE,
    WEIR_TYPE_BOOL,
    WEIR_TYPE_I8,
    WEIR_TYPE_I16,
    WEIR_TYPE_I32,
    WEIR_TYPE_I64,
    WEIR_TYPE_U8,
    WEIR_TYPE_U16,
    WEIR_TYPE_U32,
    WEIR_TYPE_U64,
    WEIR_TYPE_F32,
    WEIR_TYPE_F64,
    WEIR_TYPE_C64, /* float complex */
    WEIR_TYPE_C128
} WeirType;

typedef enum {
    WEIR_KIND_SIZE,    /* an integer that is never negative */
    WEIR_KIND_SCALAR,  /* any other that is passed by value */
    WEIR_KIND_ARRAY,   /* the caller's memory; with rank 0, one element */
    WEIR_KIND_RESULT,  /* one element, which receives what a C function returns */
    WEIR_KIND_PRESENCE /* that a pointer which a C function tests is not NULL; leave it out */
} WeirKind;

typedef struct {
    const char *name;
    WeirKind kind;
    WeirType type; /* of its elements */
    int rank;
    const char *const *extents; /* "n + 2"; "*" where the C that it was read from does not tell */
    int is_written;
    int is_optional; /* a call may leave it out, as it may an integer that occurs in an extent */
} WeirParameter;

/* Each parameter in turn, from 0; then NULL. Those of a C function are followed by its result, the
   global variables that it uses, and a `has_p` for each `p` that it tests for NULL. */
const WeirParameter *weir_kernel_parameter(const WeirKernel *kernel, int position);

typedef struct {
    const void *data; /* the first element, or the scalar */
    WeirType type;    /* WEIR_TYPE_NONE leaves the argument out */
    int rank;
    const int64_t *shape;
    const int64_t *strides; /* in bytes; NULL for row-major with no gaps */
    int is_read_only;
} WeirArgument;

/* Runs the kernel on the caller's memory, with one argument for each parameter. Integers that are
   left out follow from the shapes. Gives WEIR_USAGE, having written nothing, for a wrong type,
   rank, shape, layout or alignment, and for a written array that is read-only or overlaps another.
   It does not use the session: the reason for a failure goes to `reason`, cut to `capacity` bytes,
   which may be 0. */
WeirStatus weir_kernel_call(const WeirKernel *kernel, const WeirArgument *arguments, int count,
                            char *reason, size_t capacity);

/* The function behind that, which checks none of it. Cast it to `int (*)(...)` with every parameter
   in order, arrays and the result as pointers. It returns 0, or non-zero if a size is negative or
   memory is short. */
typedef void (*WeirFunction)(void);
WeirFunction weir_kernel_function(const WeirKernel *kernel);

/* ==== The rest is for tools: it is what the other subcommands of `weir` are made of. */

typedef struct WeirInputs WeirInputs;
typedef struct WeirTrial WeirTrial;

/* ---- Describing */

/* Counts are at every depth, with a nested graph counted at each use. */
typedef struct {
    const char *name;
    const char *parameters; /* "n: size, A: f64[n]" */
    int64_t states, loops, branches, maps, tasklets, library, nested;
    int64_t transients; /* arrays, not scalars */
    int symbols;        /* among the parameters: sizes, and integers that serve as such */
} WeirSummary;

WeirStatus weir_summarize(const WeirGraph *graph, const WeirSummary **summary);

/* Lists where steps apply, as lines of a script with the near misses as comments, or as JSON. Given
   a `step`, or a `target` (a label, a transient or a glob), it lists every refusal. */
WeirStatus weir_match(const WeirGraph *graph, const char *step, const char *target, int as_json,
                      WeirBytes *text);

/* The topic is the name of a step; "steps" for a list; or "reference" for all, as Markdown. */
WeirStatus weir_help(WeirSession *session, const char *topic, WeirBytes *text);

/* The name of each step in turn, from 0; then NULL. */
const char *weir_step_name(int position);

/* "; did you mean 'x'?" for the nearest of `candidates`, which end with NULL; or "". */
const char *weir_suggestion(WeirSession *session, const char *word, const char *const *candidates);

/* The path of each file that the session was given to read, from 0; then NULL. For C they include
   its headers, but not the system's. A build must run weir again when one of them changes. */
const char *weir_file_read(const WeirSession *session, int position);

/* ---- Whole C files */

/* The whole of a C file, with `steps` applied to its kernels. `kernels` are names that end with
   NULL. If there are none, weir chooses, and leaves with a note any that it cannot represent. */
WeirStatus weir_rewrite_c(WeirSession *session, const char *path, const char *const *kernels,
                          const WeirSteps *steps, WeirBytes *source);

/* ---- Counting, timing and verifying, on values that weir makes up or reads */

/* Sizes that are not set follow from the arrays that are. Other arrays and scalars get random
   values from `seed`. */
WeirStatus weir_inputs_create(WeirSession *session, uint64_t seed, WeirInputs **inputs);

/* Sets a parameter to a number, to "true" or "false", or to the array in a file named *.npy. */
WeirStatus weir_inputs_set(WeirInputs *inputs, const char *name, const char *value);

/* Adds one of the `links` that `weir_compile` describes. */
WeirStatus weir_inputs_link(WeirInputs *inputs, const char *link);

typedef struct {
    double value;
    const char *doubt; /* NULL if it is exact; else "at most", "at least" or "estimate" */
    const char *text;  /* "at most 1.25 GB" */
} WeirFigure;

/* Of one call; docs/profiling.md defines them. */
typedef struct {
    const char *sizes; /* "n=4, m=3" */
    const WeirFigure *flops, *integer_operations;
    const WeirFigure *loaded_bytes, *stored_bytes, *distinct_bytes;
    const WeirFigure *temporary_bytes; /* with the target's `threads` */
    int threads;
} WeirCounts;

/* Needs only the sizes of `inputs`, and neither compiles nor runs. */
WeirStatus weir_count(const WeirGraph *graph, const WeirInputs *inputs, const WeirCounts **counts);

/* A graph with memory of its own for each parameter. */
WeirStatus weir_trial_create(const WeirGraph *graph, const WeirInputs *inputs, WeirTrial **trial);

typedef struct {
    const char *sizes; /* "n=4, m=3" */
    int repetitions;
    double best, median; /* seconds for one call */
} WeirTiming;

/* Compiles the graph and times `repetitions` calls on the same inputs, leaving the results of one.
   With 0 it repeats for about a second, or calls once if the graph makes callbacks. */
WeirStatus weir_trial_run(WeirTrial *trial, int repetitions, const WeirTiming **timing);

/* The same, with timers around its loops and maps. Describes the fastest call, in two forms. */
WeirStatus weir_trial_profile(WeirTrial *trial, int repetitions, const WeirTiming **timing,
                              WeirBytes *table, WeirBytes *json);

/* A parameter's present value as a .npy file. With `npy` NULL, only checks the name. */
WeirStatus weir_trial_get(const WeirTrial *trial, const char *name, WeirBytes *npy);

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
                       const WeirInputs *inputs, const WeirVerdict **verdict);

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
    /* Optional. Is called a few times a second, and at once after a signal; it may not use the
       session. If it returns non-zero, the search ends with the best so far. */
    int (*watch)(void *context, const WeirTuneProgress *progress);
    void *context;
} WeirTuneOptions;

/* Searches, by timing `trial` in child processes, for steps that make its graph faster than `steps`
   do, or -O3 if there are none. Only here may `steps` leave choices open. The graph and the trial
   stay as they are. `script` is the best found, and `changes` lists the lines that it drops from
   the starting script after "- " and that it adds after "+ ". It forks, so no other thread may be
   inside weir meanwhile. */
WeirStatus weir_tune(const WeirTrial *trial, const WeirSteps *steps, const WeirTuneOptions *options,
                     const WeirTuneProgress **outcome, WeirBytes *script, WeirBytes *changes);

#ifdef __cplusplus
}
#endif

#endif
