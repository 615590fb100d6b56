/* Loading from memory, and calling compiled kernels on the caller's arrays, through weir.h. */
#include "tests/support/embedding.h"
#include "tests/support/scratch_folder.h"

#include <malloc.h>

#define assert_doubles(actual, ...) \
    assert_memory_equal(actual, ((const double[]){__VA_ARGS__}), sizeof((double[]){__VA_ARGS__}))

static WeirKernel *compile_text(WeirSession *session, const char *name, const char *text)
{
    return embedding_compile(session, embedding_load(session, name, text), 2);
}

static WeirKernel *product(WeirSession *session)
{
    return compile_text(session, "product.weir",
                        "kernel product(n: size, m: size, a: f64, A: f64[n, m], x: f64[m + 1],\n"
                        "               y: f64[n]) {\n"
                        "  y[i] = a * sum(j, A[i, j] * x[j + 1])\n"
                        "}\n");
}

static void locates_errors_in_text(void **state)
{
    static const char text[] = "kernel k(n: size, x: f64[n]) {\n  x[0] = y(1)\n}past the end";
    WeirGraph *graph = NULL;
    assert_int_equal(weir_load_text(*state, "k.weir", text, strlen(text) - 12, NULL, &graph),
                     WEIR_REFUSED);
    assert_null(graph);
    const WeirDiagnostic *diagnostic = weir_next_diagnostic(*state);
    assert_int_equal(diagnostic->severity, WEIR_ERROR);
    assert_string_equal(diagnostic->file, "k.weir");
    assert_int_equal(diagnostic->line, 2);
    assert_int_equal(diagnostic->column, 10);
    assert_contains(diagnostic->text, "'y'");
    assert_contains(diagnostic->rendered, "k.weir:2:10: error: ");
    assert_contains(diagnostic->rendered, "x[0] = y(1)");
    assert_null(weir_next_diagnostic(*state));
    assert_string_equal(weir_messages(*state), "");
    assert_null(weir_file_read(*state, 0));

    assert_int_equal(weir_load_text(*state, "k.weir", "a\0b", 3, NULL, &graph), WEIR_REFUSED);
    assert_contains(weir_messages(*state), "NUL byte");
    assert_int_equal(weir_load_text(*state, "k", "", 0, NULL, &graph), WEIR_REFUSED);
    assert_contains(weir_messages(*state), "cannot tell from its name");
    assert_int_equal(weir_load_text(*state, "k.xml", NULL, 0, NULL, &graph), WEIR_REFUSED);
    assert_contains(weir_messages(*state), "empty");
}

static void describes_parameters(void **state)
{
    const WeirKernel *kernel = product(*state);
    const WeirParameter *n = weir_kernel_parameter(kernel, 0),
                        *a = weir_kernel_parameter(kernel, 2),
                        *x = weir_kernel_parameter(kernel, 4),
                        *y = weir_kernel_parameter(kernel, 5);
    assert_true(n->kind == WEIR_KIND_SIZE && n->type == WEIR_TYPE_I64 && n->is_optional);
    assert_true(a->kind == WEIR_KIND_SCALAR && a->type == WEIR_TYPE_F64 && !a->is_optional);
    assert_true(x->kind == WEIR_KIND_ARRAY && x->rank == 1 && !x->is_written && y->is_written);
    assert_string_equal(x->name, "x");
    assert_string_equal(x->extents[0], "m + 1");
    assert_null(weir_kernel_parameter(kernel, 6));
    assert_null(weir_kernel_parameter(kernel, -1));
}

static void calls_on_the_callers_memory(void **state)
{
    const WeirKernel *kernel = product(*state);
    double a = 2, A[] = {1, 2, 3, 4, 5, 6}, x[] = {9, 1, 0, -2}, y[3] = {0};
    int64_t n = 3;
    assert_calls(kernel, ARGUMENTS(LEFT_OUT, LEFT_OUT, SCALAR(&a, F64), ARRAY(A, F64, 2, 3),
                                   ARRAY(x, F64, 4), ARRAY(y, F64, 2)));
    assert_doubles(y, -10, -16, 0);
    assert_calls(kernel, ARGUMENTS(SCALAR(&n, I64), LEFT_OUT, SCALAR(&a, F64), ARRAY(A, F64, 3, 2),
                                   ARRAY(x, F64, 3), ARRAY(y, F64, 3)));
    assert_doubles(y, 2, 6, 10);
    /* Arrays that are only read may overlap, and empty ones need no memory. */
    assert_calls(kernel, ARGUMENTS(LEFT_OUT, LEFT_OUT, SCALAR(&a, F64), ARRAY(A, F64, 1, 1),
                                   ARRAY(A, F64, 2), ARRAY(A + 2, F64, 1)));
    assert_doubles(A, 1, 2, 4);
    assert_calls(kernel, ARGUMENTS(LEFT_OUT, LEFT_OUT, SCALAR(&a, F64), ARRAY(NULL, F64, 2, 0),
                                   ARRAY(x, F64, 1), ARRAY(y, F64, 2)));
    assert_doubles(y, 0, 0, 10);

    typedef int Product(int64_t, int64_t, double, const double *, const double *, double *);
    Product *function = (Product *)weir_kernel_function(kernel);
    assert_int_equal(function(1, 2, 3, A, x, y), 0);
    assert_doubles(y, 3);
    assert_int_not_equal(function(-1, 2, 3, A, x, y), 0);
}

static void calls_keep_no_memory(void **state)
{
    const WeirKernel *kernel = product(*state);
    double a = 2, A[6] = {0}, x[4] = {0}, y[2];
    WeirArgument given[] = {LEFT_OUT,         LEFT_OUT,        SCALAR(&a, F64), ARRAY(A, F64, 2, 3),
                            ARRAY(x, F64, 4), ARRAY(y, F64, 2)};
    size_t before = mallinfo2().uordblks;
    for (int k = 0; k < 2000; k++)
        assert_int_equal(weir_kernel_call(kernel, given, 6 - k % 2, NULL, 0),
                         k % 2 ? WEIR_USAGE : WEIR_OK);
    assert_true(mallinfo2().uordblks < before + 20000);
}

static void refuses_wrong_arguments(void **state)
{
    const WeirKernel *kernel = product(*state);
    double a = 2, A[12] = {1, 1, 1}, x[4] = {1, 1}, y[2] = {7, 7};
    const WeirArgument right[] = {LEFT_OUT,         LEFT_OUT,
                                  SCALAR(&a, F64),  ARRAY(A, F64, 2, 3),
                                  ARRAY(x, F64, 4), ARRAY(y, F64, 2)};
    const struct {
        int position;
        WeirArgument argument;
        const char *reason;
    } cases[] = {
        {3, ARRAY(A, F32, 2, 3), "'A' is f64[n, m], but the array given for it is f32[2, 3]"},
        {3, ARRAY(A, F64, 6), "the array given for it is f64[6]"},
        {4, ARRAY(x, F64, 3), "'x' is f64[m + 1] with n=2, m=3: that makes it [4]"},
        {0, SCALAR(&(int64_t){3}, I64), "that makes it [3, 3]"},
        {0, SCALAR(&(int64_t){-1}, I64), "cannot be -1"},
        {0, SCALAR(&(int){2}, I32), "'n' is size, but"},
        {2, LEFT_OUT, "'a' is f64, but it is not given"},
        {4, LEFT_OUT, "'x' is f64[m + 1], but it is not given"},
        {2, SCALAR(NULL, F64), "NULL"},
        {4, ARRAY((char *)A + 4, F64, 4), "not aligned to 8 bytes"},
        {4, ARRAY(x, F64, -4), "not valid"},
        {3, ARRAY(A, F64, INT64_MAX, 3), "not valid"},
        {4, {x, WEIR_TYPE_F64, 99, right[4].shape, NULL, 0}, "not valid"},
        {4, {x, WEIR_TYPE_F64, 1, NULL, NULL, 0}, "not valid"},
        {3,
         {A, WEIR_TYPE_F64, 2, right[3].shape, (const int64_t[]){8, 16}, 0},
         "strides are [8, 16] bytes, and must be [24, 8]"},
        {4, {x + 3, WEIR_TYPE_F64, 1, right[4].shape, (const int64_t[]){-8}, 0}, "not contiguous"},
        {5, {y, WEIR_TYPE_F64, 1, right[5].shape, NULL, 1}, "'y' is written, but"},
        {5, ARRAY(A + 5, F64, 2), "'y' is written, so it must not overlap 'A'"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        WeirArgument given[6];
        memcpy(given, right, sizeof given);
        given[cases[k].position] = cases[k].argument;
        assert_call_refused(kernel, given, 6, cases[k].reason);
    }
    assert_call_refused(kernel, right, 5, "'product' takes 6 arguments, not 5");
    assert_doubles(y, 7, 7);

    char brief[5];
    assert_int_equal(weir_kernel_call(kernel, NULL, 0, brief, sizeof brief), WEIR_USAGE);
    assert_string_equal(brief, "'pro");
}

static void outlasts_later_steps(void **state)
{
    WeirGraph *graph =
        embedding_load(*state, "k.weir",
                       "kernel k(n: size, times: size, x: f64[n]) { for t in 0:times { x += 1 } }");
    const WeirKernel *kernel = embedding_compile(*state, graph, 0);
    embedding_compile(*state, graph, 3);
    double x[] = {1, 2};
    assert_call_refused(kernel, ARGUMENTS(LEFT_OUT, LEFT_OUT, ARRAY(x, F64, 2)),
                        "'times' is size, but it is not given");
    assert_calls(kernel, ARGUMENTS(LEFT_OUT, SCALAR(&(int64_t){3}, I64), ARRAY(x, F64, 2)));
    assert_doubles(x, 4, 5);
}

static void follows_declared_strides(void **state)
{
    WeirBytes saved;
    WeirGraph *graph = embedding_load(
        *state, "k.weir", "kernel k(n: size, m: size, A: f64[n, m]) { A[i, j] = 10 * i + j }");
    assert_succeeds(*state, weir_render(graph, WEIR_FORMAT_XML, NULL, &saved));
    Arena *arena = arena_create(NULL);
    const char *shape = strstr(saved.bytes, "shape=");
    const WeirKernel *kernel =
        compile_text(*state, "k.xml",
                     arena_format(arena, "%.*sstrides=\"1, n\" %s", (int)(shape - saved.bytes),
                                  saved.bytes, shape));
    arena_destroy(arena);
    double A[6];
    WeirArgument given[] = {LEFT_OUT, LEFT_OUT, ARRAY(A, F64, 2, 3)};
    assert_call_refused(kernel, given, 3, "strides are [24, 8] bytes, and must be [8, 16]");
    given[2].strides = (const int64_t[]){8, 16};
    assert_calls(kernel, given, 3);
    assert_doubles(A, 0, 10, 1, 11, 2, 12);
}

static void calls_c_functions(void **state)
{
    const WeirKernel *kernel = compile_text(*state, "k.c",
                                            "double bias;\n"
                                            "double k(int n, const double *x, double *copy) {\n"
                                            "    double total = bias;\n"
                                            "    for (int i = 0; i < n; i++) {\n"
                                            "        total += x[i];\n"
                                            "    }\n"
                                            "    if (copy)\n"
                                            "        for (int i = 0; i < n; i++) copy[i] = x[i];\n"
                                            "    return total;\n"
                                            "}\n");
    double x[] = {1, 2, 3}, copy[3] = {0}, bias = 10, result = 0;
    WeirArgument given[6] = {LEFT_OUT, ARRAY(x, F64, 3), ARRAY(copy, F64, 3)};
    for (int k = 3; k < 6; k++) {
        const WeirParameter *parameter = weir_kernel_parameter(kernel, k);
        if (parameter->type == WEIR_TYPE_F64)
            given[k] = (WeirArgument)SCALAR(parameter->is_written ? &result : &bias, F64);
    }
    assert_calls(kernel, given, 6);
    assert_true(result == 16);
    /* A pointer may reach further than the function does. */
    given[0] = (WeirArgument)SCALAR(&(int){2}, I32);
    x[2] = x[1] = 4;
    assert_calls(kernel, given, 6);
    assert_true(result == 15);
    assert_doubles(copy, 1, 4, 3);
    given[0] = (WeirArgument)SCALAR(&(int){4}, I32);
    assert_call_refused(kernel, given, 6, "that makes it [4]");
}

static void checks_what_c_assumed(void **state)
{
    const WeirKernel *rows = compile_text(*state, "rows.c",
                                          "void rows(int n, int m, int lda, double *A) {\n"
                                          "    for (int i = 0; i < n; i++)\n"
                                          "        for (int j = 0; j < m; j++)\n"
                                          "            A[i * lda + j] += i + 1;\n"
                                          "}\n");
    double A[6] = {0};
    assert_calls(rows, ARGUMENTS(LEFT_OUT, SCALAR(&(int){2}, I32), LEFT_OUT, ARRAY(A, F64, 2, 3)));
    assert_doubles(A, 1, 1, 0, 2, 2, 0);
    assert_call_refused(rows,
                        ARGUMENTS(LEFT_OUT, SCALAR(&(int){4}, I32), LEFT_OUT, ARRAY(A, F64, 2, 3)),
                        "requires m <= lda");
    assert_call_refused(rows, ARGUMENTS(LEFT_OUT, LEFT_OUT, LEFT_OUT, ARRAY(A, F64, 2, 3)),
                        "'m' is i32, but it is not given");

    const WeirKernel *ring = compile_text(*state, "ring.c",
                                          "void ring(int n, int t, double u[3][n]) {\n"
                                          "    for (int i = 0; i < n; i++)\n"
                                          "        u[t % 3][i] = 5;\n"
                                          "}\n");
    assert_call_refused(ring, ARGUMENTS(LEFT_OUT, SCALAR(&(int){-1}, I32), ARRAY(A, F64, 3, 2)),
                        "requires");
    assert_calls(ring, ARGUMENTS(LEFT_OUT, SCALAR(&(int){4}, I32), ARRAY(A, F64, 3, 2)));
    assert_doubles(A, 1, 1, 5, 5, 2, 0);

    WeirKernel *kernel;
    WeirGraph *ragged = embedding_load(*state, "ragged.c",
                                       "void ragged(int n, const int *at, double **A) {\n"
                                       "    for (int i = 0; i < n; i++) A[i][at[i]] = 0;\n"
                                       "}\n");
    assert_int_equal(weir_compile(ragged, NULL, &kernel), WEIR_REFUSED);
    assert_contains(weir_messages(*state), "how long the rows of 'A' are");
}

static void calls_dace_graphs(void **state)
{
    WeirGraph *graph;
    assert_succeeds(*state, weir_load(*state, "tests/sdfg/saved/spmv.2.sdfg", NULL, &graph));
    uint32_t starts[] = {0, 2, 3}, columns[] = {0, 2, 1};
    double entries[] = {1, 2, 3}, x[] = {10, 20, 30}, y[2];
    assert_calls(embedding_compile(*state, graph, 2),
                 ARGUMENTS(ARRAY(starts, U32, 3), ARRAY(columns, U32, 3), ARRAY(entries, F64, 3),
                           ARRAY(x, F64, 3), ARRAY(y, F64, 2), LEFT_OUT, LEFT_OUT, LEFT_OUT));
    assert_doubles(y, 70, 60);
}

static void links_external_functions(void **state)
{
    WeirGraph *graph = embedding_load(*state, "k.weir",
                                      "extern pure thrice(f64) -> f64\n"
                                      "kernel k(n: size, x: f64[n]) { x = thrice(x) }");
    WeirKernel *kernel;
    assert_int_equal(weir_compile(graph, NULL, &kernel), WEIR_REFUSED);
    assert_contains(weir_messages(*state), "cannot find the function 'thrice'");
    Arena *arena = arena_create(NULL);
    const char *links[] = {
        scratch_write(arena, "thrice.c", "double thrice(double x) { return 3 * x; }\n"), NULL};
    assert_succeeds(*state, weir_compile(graph, links, &kernel));
    arena_destroy(arena);
    double x[] = {1, 2};
    assert_calls(kernel, ARGUMENTS(LEFT_OUT, ARRAY(x, F64, 2)));
    assert_doubles(x, 3, 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SESSION_TEST(locates_errors_in_text),      SESSION_TEST(describes_parameters),
        SESSION_TEST(calls_on_the_callers_memory), SESSION_TEST(calls_keep_no_memory),
        SESSION_TEST(refuses_wrong_arguments),     SESSION_TEST(outlasts_later_steps),
        SESSION_TEST(follows_declared_strides),    SESSION_TEST(calls_c_functions),
        SESSION_TEST(checks_what_c_assumed),       SESSION_TEST(calls_dace_graphs),
        SESSION_TEST(links_external_functions),
    };
    return cmocka_run_group_tests(tests, scratch_set_up, scratch_tear_down);
}
