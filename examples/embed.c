/* weir inside a program: builds a graph, transforms, saves and emits it, and calls it. Two threads
   do all that at once, each in a session of its own.

       cc -pthread embed.c $(pkg-config --cflags --libs weir) -o embed && ./embed             */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <weir.h>

#define TRY(call)                   \
    do {                            \
        WeirStatus status = (call); \
        if (status != WEIR_OK)      \
            return status;          \
    } while (0)

enum { ROWS = 50, COLUMNS = 30 };

typedef struct {
    const char *script, *saved_path, *source_path;
    WeirSession *session;
    WeirStatus status;
} Job;

/* y = max(A x, 0) */
static WeirStatus build(WeirSession *session, WeirGraph **graph)
{
    WeirBuilder *builder;
    TRY(weir_builder_create(session, "layer", &builder));
    weir_builder_add(builder, WEIR_PART_PARAMETER, "n", "size");
    weir_builder_add(builder, WEIR_PART_PARAMETER, "m", "size");
    weir_builder_add(builder, WEIR_PART_PARAMETER, "A", "f64[n, m]");
    weir_builder_add(builder, WEIR_PART_PARAMETER, "x", "f64[m]");
    weir_builder_add(builder, WEIR_PART_PARAMETER, "y", "f64[n]");
    weir_builder_add(builder, WEIR_PART_MAP, "rows", "i in 0:n");
    weir_builder_add(builder, WEIR_PART_TRANSIENT, "total", "f64");
    weir_builder_add(builder, WEIR_PART_LOOP, "dot", "j in 0:m");
    weir_builder_add(builder, WEIR_PART_STATEMENT, NULL, "total = total + A[i, j] * x[j]");
    weir_builder_end(builder);
    weir_builder_add(builder, WEIR_PART_STATEMENT, NULL, "y[i] = max(total, 0)");
    weir_builder_end(builder);
    return weir_builder_finish(builder, graph);
}

static WeirStatus apply(WeirSession *session, WeirGraph *graph, const char *script)
{
    WeirSteps *steps;
    TRY(weir_steps_create(session, &steps));
    TRY(weir_steps_add_text(steps, script));
    return weir_apply(graph, steps);
}

/* Threads would change the order of the additions, and so the rounding. */
static WeirStatus show_refusal(WeirSession *session, WeirGraph *graph)
{
    if (apply(session, graph, "parallelize dot") != WEIR_REFUSED)
        return WEIR_FAILED;
    const WeirDiagnostic *diagnostic;
    while ((diagnostic = weir_next_diagnostic(session)))
        if (diagnostic->severity == WEIR_ERROR)
            printf("refused in line %d: %s\n", diagnostic->line, diagnostic->text);
    return WEIR_OK;
}

static WeirStatus save(const Job *job, const WeirGraph *graph)
{
    WeirFile files[] = {{.path = job->saved_path}, {.path = job->source_path}};
    WeirBytes header;
    TRY(weir_render(graph, WEIR_FORMAT_XML, NULL, &files[0].contents));
    TRY(weir_emit(graph, &files[1].contents, &header));
    return weir_write(job->session, files, 2);
}

static WeirStatus call(const WeirGraph *graph, double A[ROWS][COLUMNS], const double *x, double *y)
{
    WeirKernel *kernel;
    TRY(weir_compile(graph, NULL, &kernel));

    const int64_t shape[] = {ROWS, COLUMNS};
    const WeirArgument arguments[] = {
        {.type = WEIR_TYPE_NONE}, /* n and m follow from the shapes */
        {.type = WEIR_TYPE_NONE},
        {.data = A, .type = WEIR_TYPE_F64, .rank = 2, .shape = shape},
        {.data = x, .type = WEIR_TYPE_F64, .rank = 1, .shape = &shape[1]},
        {.data = y, .type = WEIR_TYPE_F64, .rank = 1, .shape = &shape[0]},
    };
    char reason[256];
    WeirStatus status = weir_kernel_call(kernel, arguments, 5, reason, sizeof reason);
    if (status != WEIR_OK)
        fprintf(stderr, "%s\n", reason);
    return status;
}

/* The values are small integers, so every sum is exact. */
static WeirStatus check(const WeirGraph *graph)
{
    double A[ROWS][COLUMNS], x[COLUMNS], y[ROWS];
    for (int j = 0; j < COLUMNS; j++) {
        x[j] = j % 5 - 2;
        for (int i = 0; i < ROWS; i++)
            A[i][j] = (i + 3 * j) % 7;
    }
    TRY(call(graph, A, x, y));
    for (int i = 0; i < ROWS; i++) {
        double total = 0;
        for (int j = 0; j < COLUMNS; j++)
            total += A[i][j] * x[j];
        if (y[i] != (total > 0 ? total : 0)) {
            fprintf(stderr, "y[%d] is %g, but its sum is %g\n", i, y[i], total);
            return WEIR_FAILED;
        }
    }
    return WEIR_OK;
}

static WeirStatus work(const Job *job)
{
    WeirGraph *graph, *saved;
    TRY(build(job->session, &graph));
    TRY(show_refusal(job->session, graph));
    TRY(apply(job->session, graph, job->script));
    TRY(save(job, graph));
    TRY(weir_load(job->session, job->saved_path, NULL, &saved));
    TRY(check(saved));
    printf("after '%s', all %d values are right\n", job->script, ROWS);
    return WEIR_OK;
}

static void *run_job(void *argument)
{
    Job *job = argument;
    job->session = weir_session_create();
    if (!job->session)
        return NULL;
    job->status = work(job);
    fputs(weir_messages(job->session), stderr);
    weir_session_destroy(job->session);
    return NULL;
}

int main(void)
{
    Job jobs[] = {{"tile rows sizes=8", "tiled.xml", "tiled.c", NULL, WEIR_FAILED},
                  {"unroll dot factor=4", "unrolled.xml", "unrolled.c", NULL, WEIR_FAILED}};
    pthread_t other;
    int error = pthread_create(&other, NULL, run_job, &jobs[1]);
    if (error) {
        fprintf(stderr, "cannot start a thread: %s\n", strerror(error));
        return WEIR_FAILED;
    }
    run_job(&jobs[0]);
    pthread_join(other, NULL);
    return jobs[0].status != WEIR_OK ? jobs[0].status : jobs[1].status;
}
