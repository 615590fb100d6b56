/* Arguments, the compiler's cache, timed runs and verification. */
#include "runtime/compile.h"
#include "runtime/interpret.h"
#include "runtime/run.h"
#include "runtime/verify.h"
#include "tests/support/fixture.h"
#include "tests/support/same_results.h"
#include "tests/support/scratch_folder.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define GIVEN(...) ((GivenList){(Given[]){__VA_ARGS__}, COUNT_OF(((Given[]){__VA_ARGS__})), 0})
#define NUMBER(parameter, number) {.name = (parameter), .text = (number)}
#define NO_INPUTS ((StringList){0})

static const char *messages(Fixture *fixture)
{
    const char *text = diagnostics_render(&fixture->diagnostics);
    fixture->diagnostics = (Diagnostics){.arena = fixture->arena};
    return text;
}

/* ---- Arguments */

static Given zeros(Fixture *fixture, const char *name, Type type, int64_t rows, int64_t columns)
{
    Tensor *tensor = arena_new(fixture->arena, Tensor);
    *tensor = (Tensor){type,
                       2,
                       {rows, columns},
                       rows * columns,
                       arena_array(fixture->arena, Value, rows * columns)};
    return (Given){.name = name, .tensor = tensor};
}

/* The sizes, or else the refusal. */
static const char *outcome(Fixture *fixture, const Graph *graph, GivenList given)
{
    Arguments *arguments = arguments_create(fixture->arena, graph, given, 1, &fixture->diagnostics);
    return arguments ? arguments_sizes_text(fixture->arena, arguments) : messages(fixture);
}

static void sizes_follow_from_arrays(void **state)
{
    const Graph *graph = fixture_kernel(
        *state, "kernel k(n: size, m: size, A: f64[2 * n + m, m + 2], B: f64[n * n, m // 2]) {}");
    assert_string_equal(outcome(*state, graph, GIVEN(zeros(*state, "A", TYPE_F64, 11, 5))),
                        "n=4, m=3");
    assert_string_equal(outcome(*state, graph, GIVEN(zeros(*state, "B", TYPE_F64, 9, 2))),
                        "n=3, m=4");
    assert_string_equal(
        outcome(*state, graph,
                GIVEN(zeros(*state, "B", TYPE_F64, 9, 2), zeros(*state, "A", TYPE_F64, 11, 7))),
        "n=3, m=5");
    assert_contains(outcome(*state, graph, GIVEN(zeros(*state, "A", TYPE_F64, 10, 5))),
                    "that makes it [9, 5], and the array given for it is [10, 5]");
    assert_contains(outcome(*state, graph, GIVEN(zeros(*state, "A", TYPE_F32, 11, 5))),
                    "the array given for it is f32[11, 5]");
}

static void bad_arguments_are_refused(void **state)
{
    const Graph *graph =
        fixture_kernel(*state, "kernel k(n: size, shift: i8, scale: f32, image: f64[n, n]) {}");
    static const char *const cases[][3] = {
        {"shift", "-128", "add n=..."},
        {"imgae", "1", "did you mean 'image'?"},
        {"image", "1", "takes a .npy file"},
        {"n", "-1", "cannot be -1"},
        {"n", "2.5", "'2.5' is not a value for 'n'"},
        {"n", "", "is not a value"},
        {"n", "9223372036854775808", "is not a value"},
        {"shift", "128", "'128' is not a value for 'shift'"},
        {"scale", "1.5x", "is not a value"},
        {"n", "4000000000", "cannot be worked out in 64 bits"},
        {"n", "100000000", "71.05 PiB is needed"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        assert_contains(outcome(*state, graph, GIVEN(NUMBER(cases[k][0], cases[k][1]))),
                        cases[k][2]);
    assert_contains(outcome(*state, graph, GIVEN(NUMBER("n", "1"), NUMBER("n", "1"))),
                    "given twice");
}

static void values_are_given_or_seeded(void **state)
{
    Fixture *fixture = *state;
    const Graph *graph =
        fixture_kernel(fixture, "kernel k(n: size, a: f32, x: f32[n], keys: i32[n]) {}");
    Arguments *runs[3];
    for (int k = 0; k < 3; k++)
        runs[k] =
            arguments_create(fixture->arena, graph, GIVEN(NUMBER("n", "5"), NUMBER("a", "-0.1")),
                             k / 2, &fixture->diagnostics);
    assert_true(*(float *)runs[0]->buffers[1].data == -0.1F);
    const float *x = runs[0]->buffers[2].data;
    for (int k = 0; k < 5; k++) {
        assert_true(x[k] >= 0.5F && x[k] < 1.5F);
        assert_in_range(((int32_t *)runs[0]->buffers[3].data)[k], 0, 4);
    }
    assert_memory_equal(x, runs[1]->buffers[2].data, 5 * sizeof *x);
    assert_memory_not_equal(x, runs[2]->buffers[2].data, 5 * sizeof *x);
}

static void strides_are_followed(void **state)
{
    Fixture *fixture = *state;
    const Graph *graph = fixture_xml(
        fixture, "<weir version='1'><graph name='k'><size name='ld'/>"
                 "<array name='A' type='u8' shape='2, 2' strides='1, ld'/></graph></weir>");
    Tensor given = {TYPE_U8, 2, {2, 2}, 4, (uint8_t[]){1, 2, 3, 4}};
    Arguments *arguments =
        arguments_create(fixture->arena, graph, GIVEN({"A", NULL, &given}, NUMBER("ld", "3")), 1,
                         &fixture->diagnostics);
    assert_memory_equal(arguments->buffers[1].data, ((uint8_t[]){1, 3, 0, 2, 4}), 5);
    assert_memory_equal(buffer_tensor(fixture->arena, &arguments->buffers[1]).data, given.data, 4);
    assert_contains(outcome(fixture, graph, GIVEN(NUMBER("ld", "1"))), "overlap");
}

/* ---- The cache */

static int answer_of(Fixture *fixture, const char *source, StringList inputs)
{
    CompileOptions options = {.link_inputs = inputs};
    void *library = compile_and_load(fixture->arena, source, &options, &fixture->diagnostics);
    return library ? ((int (*)(void))dlsym(library, "answer"))() : -1;
}

/* Compiles in several processes at once, so that this one has loaded nothing. */
static void compile_elsewhere(Fixture *fixture, const char *source, int count)
{
    for (int k = 0; k < count; k++)
        if (fork() == 0)
            _exit(answer_of(fixture, source, NO_INPUTS));
    for (int k = 0, status; k < count; k++) {
        assert_true(wait(&status) > 0 && WIFEXITED(status));
        assert_int_equal(WEXITSTATUS(status), 42);
    }
}

static void the_cache_is_shared_and_mends_itself(void **state)
{
    Fixture *fixture = *state;
    static const char source[] = "int answer(void) { return 42; }";
    const char *folder = scratch_path(fixture->arena, "new/cache");
    setenv("WEIR_CACHE", folder, 1);
    compile_elsewhere(fixture, source, 3);
    glob_t entries;
    assert_int_equal(glob(arena_format(fixture->arena, "%s/*", folder), 0, NULL, &entries), 0);
    assert_int_equal(entries.gl_pathc, 1);
    assert_int_equal(truncate(entries.gl_pathv[0], 5000), 0);
    const char *entry = arena_string(fixture->arena, entries.gl_pathv[0]);
    globfree(&entries);
    struct stat status, again;
    assert_int_equal(stat(folder, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);

    assert_int_equal(answer_of(fixture, source, NO_INPUTS), 42);
    assert_int_equal(stat(entry, &status), 0);
    assert_true(status.st_size > 5000);
    assert_int_equal(answer_of(fixture, source, NO_INPUTS), 42);
    assert_int_equal(stat(entry, &again), 0);
    assert_int_equal(again.st_ino, status.st_ino);
}

static void a_changed_header_is_noticed(void **state)
{
    Fixture *fixture = *state;
    const char *file =
        scratch_write(fixture->arena, "an answer.c",
                      "#include \"answer.h\"\nint answer(void) { return ANSWER; }\n");
    for (int k = 1; k <= 2; k++) {
        scratch_write(fixture->arena, "answer.h",
                      arena_format(fixture->arena, "#define ANSWER %d\n", k));
        assert_int_equal(answer_of(fixture, "int unused;", (StringList){&file, 1, 1}), k);
    }
}

static void compiler_failures_are_explained(void **state)
{
    Fixture *fixture = *state;
    assert_int_equal(
        answer_of(fixture, "int absent(void); int answer(void) { return absent(); }", NO_INPUTS),
        -1);
    assert_contains(messages(fixture), "cannot find the function 'absent'");
    const char *usual = arena_string(fixture->arena, getenv("CC") ? getenv("CC") : "");
    setenv("CC", " weir-no-such-compiler\t-g ", 1);
    int answer = answer_of(fixture, "", NO_INPUTS);
    setenv("CC", usual, 1);
    assert_int_equal(answer, -1);
    assert_contains(messages(fixture), "cannot run 'weir-no-such-compiler'");
}

static void functions_of_any_signature_are_called(void **state)
{
    Fixture *fixture = *state;
    const char *file =
        scratch_write(fixture->arena, "mixed.c",
                      "signed char mixed(float a, unsigned short b, double _Complex c, double *d)\n"
                      "{ *d = a + b + __imag__ c; return -3; }\n");
    Function *mixed = function_create(fixture->arena, "mixed", TYPE_I8, false);
    FunctionParameter parameters[] = {{.type = TYPE_F32},
                                      {.type = TYPE_U16},
                                      {.type = TYPE_C128},
                                      {.type = TYPE_F64, .is_pointer = true}};
    for (int k = 0; k < COUNT_OF(parameters); k++)
        vector_push(fixture->arena, &mixed->parameters, parameters[k]);
    double sum = 0;
    ExternalArgument arguments[] = {
        {.value.real = 0.5}, {.value.integer = 60000}, {.value.imaginary = 7}, {.pointer = &sum}};
    const Externals *externals =
        externals_load(fixture->arena, (StringList){&file, 1, 1}, 0, &fixture->diagnostics);
    Value result;
    assert_true(externals->call(externals->context, mixed, arguments, &result));
    assert_int_equal(result.integer, -3);
    assert_true(sum == 60007.5);
    assert_false(externals->call(externals->context,
                                 function_create(fixture->arena, "absent", TYPE_VOID, false), NULL,
                                 &result));
}

/* ---- Running and verifying */

static const Graph *kernel_with(Fixture *fixture, const char *body)
{
    return fixture_kernel(
        fixture,
        arena_format(fixture->arena,
                     "extern note(i64)\nkernel k(n: size, x: f64[n], y: f64[1]) {\n%s\n}", body));
}

static void timing_leaves_the_results_of_one_call(void **state)
{
    Fixture *fixture = *state;
    const Graph *graph = kernel_with(fixture, "y[0] += 1.0");
    Program *program =
        program_build(fixture->arena, graph, target_detect(), NO_INPUTS, &fixture->diagnostics);
    assert_non_null(program);
    Arguments *arguments =
        arguments_create(fixture->arena, graph, GIVEN(NUMBER("n", "3")), 1, &fixture->diagnostics);
    double *y = arguments->buffers[2].data, before = *y;
    Timing timing;
    assert_true(program_time(program, arguments, 5, &timing, &fixture->diagnostics));
    assert_int_equal(timing.repetitions, 5);
    assert_true(*y == before + 1);
}

static const char *difference(Fixture *fixture, const char *original, const char *transformed)
{
    const char *text = results_difference(fixture->arena, kernel_with(fixture, original),
                                          kernel_with(fixture, transformed));
    return text ? text : "none";
}

static void differences_are_found_at_the_edges(void **state)
{
    static const char whole[] = "for i in 0:n { x[i] = 2.0 }";
    assert_string_equal(
        difference(*state, whole, "map t in 0:n:64, i in t:min(t + 64, n) { x[i] = 2.0 }"), "none");
    assert_contains(
        difference(*state, whole, "map t in 0:n:64, i in t:min(t + 63, n) { x[i] = 2.0 }"),
        "with n=64: x[63] is ");
    assert_contains(difference(*state, whole, "x[0] = 2.0\nfor i in 1:n { x[i] = 2.0 }"),
                    "writes x[0], outside its shape [0]");
    assert_contains(difference(*state, "y[0] = 0.0", "y[0] = -0.0"),
                    "y[0] is -0.0, but the original gives 0.0");
    assert_contains(difference(*state, "note(1)\nnote(2)", "note(2)\nnote(1)"),
                    "callback number 1 is note(2), but the original makes note(1)");
    assert_contains(difference(*state, "x[i64(y[0]) - 2] = 0.0", whole), "faults at every size");
}

static void rounding_may_differ_only_where_order_is_open(void **state)
{
    static const char backward[] = "for i in n - 1:-1:-1 { y[0] += x[i] / 3.0 }";
    assert_string_equal(difference(*state, "map i in 0:n { y[0] += x[i] / 3.0 }", backward),
                        "none");
    assert_contains(difference(*state, "for i in 0:n { y[0] += x[i] / 3.0 }", backward), "y[0] is");
    assert_contains(difference(*state, "map i in 0:n { y[0] += x[i] / 3.000001 }", backward),
                    "tolerance is 1e-10");
    assert_contains(difference(*state, backward, "map i in n - 1:-1:-1 { y[0] += x[i] / 3.0 }"),
                    "the order of floating updates is left open");
}

static void verification_keeps_sizes_and_counts_faults(void **state)
{
    Fixture *fixture = *state;
    const Graph *graph = kernel_with(fixture, "y[0] = x[0] + 1.0");
    VerifyOptions options = {.target = target_detect()};
    VerifyReport result;
    assert_true(
        verify_graphs(fixture->arena, graph, graph, &options, &result, &fixture->diagnostics));
    assert_int_equal(result.faulty, 1);
    assert_contains(result.first_fault, "reads x[0], outside its shape [0]");
    assert_string_equal(result.sizes.items[1], "n=1");
    assert_true(result.tolerance == 0);

    options.given = GIVEN(NUMBER("n", "77"));
    assert_true(
        verify_graphs(fixture->arena, graph, graph, &options, &result, &fixture->diagnostics));
    assert_int_equal(result.sizes.count, 1);
    assert_string_equal(result.sizes.items[0], "n=77");
    options.given = GIVEN(NUMBER("m", "77"));
    assert_false(
        verify_graphs(fixture->arena, graph, graph, &options, &result, &fixture->diagnostics));
    assert_contains(messages(fixture), "there is no parameter 'm'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(sizes_follow_from_arrays),
        FIXTURE_TEST(bad_arguments_are_refused),
        FIXTURE_TEST(values_are_given_or_seeded),
        FIXTURE_TEST(strides_are_followed),
        FIXTURE_TEST(the_cache_is_shared_and_mends_itself),
        FIXTURE_TEST(a_changed_header_is_noticed),
        FIXTURE_TEST(compiler_failures_are_explained),
        FIXTURE_TEST(functions_of_any_signature_are_called),
        FIXTURE_TEST(timing_leaves_the_results_of_one_call),
        FIXTURE_TEST(differences_are_found_at_the_edges),
        FIXTURE_TEST(rounding_may_differ_only_where_order_is_open),
        FIXTURE_TEST(verification_keeps_sizes_and_counts_faults),
    };
    return cmocka_run_group_tests(tests, scratch_set_up, scratch_tear_down);
}
