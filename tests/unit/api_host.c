/* weir as a guest: on several threads, and in a program with a locale, a rounding mode and signal
   handlers of its own. To look for races, build this with -fsanitize=thread. */
#include "base/process.h"
#include "tests/support/embedding.h"
#include "tests/support/scratch_folder.h"

#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREAD_COUNT = 2, SIDE = 5 };

static const char product_in_c[] = "void product(int n, const double A[n][n], double C[n][n]) {\n"
                                   "    for (int i = 0; i < n; i++)\n"
                                   "        for (int j = 0; j < n; j++)\n"
                                   "            for (int k = 0; k < n; k++)\n"
                                   "                C[i][j] += 0.5 * A[i][k] * A[k][j];\n"
                                   "}\n";

/* cmocka's assertions work only on the main thread, so a worker records what it saw. */
typedef struct {
    pthread_barrier_t *barrier;
    WeirSession *session;
    const WeirKernel *kernel;
    WeirBytes saved, source, saved_dace;
    bool is_right;
} Worker;

static void run_together(Worker *workers, void *(*work)(void *))
{
    pthread_barrier_t barrier;
    pthread_t threads[THREAD_COUNT];
    pthread_barrier_init(&barrier, NULL, THREAD_COUNT);
    for (int k = 0; k < THREAD_COUNT; k++) {
        workers[k].barrier = &barrier;
        assert_int_equal(pthread_create(&threads[k], NULL, work, &workers[k]), 0);
    }
    for (int k = 0; k < THREAD_COUNT; k++)
        pthread_join(threads[k], NULL);
    pthread_barrier_destroy(&barrier);
}

static bool multiplies(const WeirKernel *kernel, int64_t side)
{
    double A[SIDE * SIDE], C[SIDE * SIDE] = {0};
    for (int k = 0; k < SIDE * SIDE; k++)
        A[k] = 2;
    return weir_kernel_call(
               kernel, ARGUMENTS(LEFT_OUT, ARRAY(A, F64, side, side), ARRAY(C, F64, side, side)),
               NULL, 0) == WEIR_OK &&
           C[0] == 2.0 * (double)side && C[side * side - 1] == C[0];
}

/* Makes the threads begin each call together, so that they meet in every library's start-up. */
static void in_step(const Worker *worker, WeirStatus status)
{
    if (status != WEIR_OK) {
        fputs(weir_messages(worker->session), stderr);
        abort();
    }
    pthread_barrier_wait(worker->barrier);
}

static void *do_everything(void *argument)
{
    Worker *worker = argument;
    WeirSession *session = worker->session = weir_session_create();
    WeirGraph *graph, *dace;
    WeirSteps *steps;
    WeirKernel *kernel;
    WeirBytes header;
    in_step(worker, weir_steps_create(session, &steps));
    in_step(worker, weir_steps_add_level(steps, 3));
    in_step(worker, weir_load(session, "tests/sdfg/saved/raw_jumps.1.sdfg", NULL, &dace));
    in_step(worker,
            weir_load_text(session, "p.c", product_in_c, strlen(product_in_c), NULL, &graph));
    in_step(worker, weir_apply(dace, steps));
    in_step(worker, weir_apply(graph, steps));
    in_step(worker, weir_render(dace, WEIR_FORMAT_XML, NULL, &worker->saved_dace));
    in_step(worker, weir_render(graph, WEIR_FORMAT_XML, NULL, &worker->saved));
    in_step(worker, weir_load_text(session, "p.xml", worker->saved.bytes, worker->saved.length,
                                   NULL, &graph));
    in_step(worker, weir_emit(graph, &worker->source, &header));
    in_step(worker, weir_compile(graph, NULL, &kernel));
    worker->kernel = kernel;
    worker->is_right = multiplies(kernel, SIDE);
    return NULL;
}

static void *call_often(void *argument)
{
    Worker *worker = argument;
    pthread_barrier_wait(worker->barrier);
    for (int k = 0; k < 500; k++)
        worker->is_right &= multiplies(worker->kernel, 1 + k % SIDE);
    return NULL;
}

static void on_fault(int number)
{
    _Exit(number);
}

static void serves_two_threads(void **state)
{
    (void)state;
    struct sigaction before, after;
    sigaction(SIGILL, &(struct sigaction){.sa_handler = on_fault}, &before);
    Worker workers[THREAD_COUNT] = {{0}};
    run_together(workers, do_everything);
    sigaction(SIGILL, &before, &after);
    assert_true(after.sa_handler == on_fault);
    assert_string_equal(workers[0].saved.bytes, workers[1].saved.bytes);
    assert_string_equal(workers[0].saved_dace.bytes, workers[1].saved_dace.bytes);
    assert_string_equal(workers[0].source.bytes, workers[1].source.bytes);

    /* A kernel outlives the other session that compiled the same code, and serves both threads. */
    weir_session_destroy(workers[1].session);
    workers[1].kernel = workers[0].kernel;
    run_together(workers, call_often);
    assert_true(workers[0].is_right && workers[1].is_right);
    weir_session_destroy(workers[0].session);
}

/* All that weir writes about two graphs that are full of real numbers. */
static const char *all_output(Arena *arena)
{
    WeirSession *session = weir_session_create();
    WeirGraph *graphs[] = {
        embedding_load(session, "k.weir",
                       "kernel k(n: size, x: f32[n], y: f64[n]) {\n"
                       "  x = x * 0.1 + 1.0 / 3.0; y = y * 1e-310 * 0.7 + 1e-310 * 0.7\n"
                       "}"),
        embedding_load(session, "p.c", product_in_c), NULL};
    assert_succeeds(session,
                    weir_load(session, "tests/sdfg/saved/gemm_node.1.sdfg", NULL, &graphs[2]));
    WeirSteps *steps;
    assert_succeeds(session, weir_steps_create(session, &steps));
    assert_succeeds(session, weir_steps_add_level(steps, 1));
    Text output = {.arena = arena};
    for (int k = 0; k < COUNT_OF(graphs); k++) {
        WeirBytes saved, picture, source, header;
        assert_succeeds(session, weir_apply(graphs[k], steps));
        assert_succeeds(session, weir_render(graphs[k], WEIR_FORMAT_XML, NULL, &saved));
        assert_succeeds(session, weir_render(graphs[k], WEIR_FORMAT_DOT, NULL, &picture));
        assert_succeeds(session,
                        weir_emit(embedding_load(session, "k.xml", saved.bytes), &source, &header));
        text_format(&output, "%s%s%s", saved.bytes, picture.bytes, source.bytes);
    }
    weir_session_destroy(session);
    return text_string(&output);
}

/* Few machines have such a locale installed. localedef warns of all that this one leaves out. */
static void use_decimal_comma(Fixture *fixture)
{
    Arena *arena = fixture->arena;
    const char *words[] = {
        "localedef",
        "-c",
        "-f",
        scratch_write(arena, "ascii",
                      "<code_set_name> TINY\n<escape_char> /\n"
                      "CHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n"),
        "-i",
        scratch_write(arena, "numbers",
                      "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\n"
                      "END LC_NUMERIC\n"),
        scratch_path(arena, "comma"),
    };
    process_run((StringList){words, COUNT_OF(words), 0}, NULL, NULL, "make a locale",
                &fixture->diagnostics);
    setenv("LOCPATH", scratch_path(arena, ""), 1);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    unsetenv("LOCPATH");
}

static void ignores_the_hosts_settings(void **state)
{
    Fixture *fixture = *state;
    const char *expected = all_output(fixture->arena);
    use_decimal_comma(fixture);
    fesetround(FE_UPWARD);
    const char *actual = all_output(fixture->arena);
    int rounding = fegetround();
    const char *half = arena_format(fixture->arena, "%.1f", 0.5);
    fesetround(FE_TONEAREST);
    setlocale(LC_NUMERIC, "C");
    assert_string_equal(actual, expected);
    assert_int_equal(rounding, FE_UPWARD);
    assert_string_equal(half, "0,5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(serves_two_threads), /* first, while no library has started */
        FIXTURE_TEST(ignores_the_hosts_settings),
    };
    return cmocka_run_group_tests(tests, scratch_set_up, scratch_tear_down);
}
