/* Graphs that were read from C: their shapes, their saved form and the code around them. */
#include "base/file.h"
#include "frontend/c/shapes.h"
#include "graph/print.h"
#include "graph/validate.h"
#include "runtime/compile.h"
#include "runtime/lower.h"
#include "tests/support/fixture.h"

#include <dlfcn.h>

/* `void f(int n, int m, int w, double *A, const double *B, const int *at)`, after recovery. */
static Graph *recovered(Fixture *fixture, const char *body)
{
    Graph *graph = fixture_xml(
        fixture,
        arena_format(fixture->arena,
                     "<weir version='1'><graph name='f'>"
                     "<symbol name='n' type='i32'/><symbol name='m' type='i32'/>"
                     "<symbol name='w' type='i32'/>"
                     "<array name='A' type='f64' shape='0' open='true'/>"
                     "<array name='B' type='f64' shape='0' open='true'/>"
                     "<array name='at' type='i32' shape='0' open='true'/>"
                     "<linkage><link name='n' type='int'/><link name='m' type='int'/>"
                     "<link name='w' type='int'/><link name='A' form='pointer' type='double'/>"
                     "<link name='B' form='pointer' type='double' const='true'/>"
                     "<link name='at' form='pointer' type='int' const='true'/></linkage>"
                     "%s</graph></weir>",
                     body));
    shapes_recover(graph);
    assert_true(graph_validate(graph, &fixture->diagnostics));
    const char *saved = fixture_saved(fixture, graph);
    graph = fixture_xml(fixture, saved);
    assert_string_equal(fixture_saved(fixture, graph), saved);
    return graph;
}

#define DO(statement) "<tasklet><do>" statement "</do></tasklet>"
#define FOR(range, body) "<loop over='" range "'>" body "</loop>"
#define GRID(statement) FOR("i in 0:n", FOR("j in 0:m", DO(statement)))

static void assert_shape(const Graph *graph, const char *name, const char *expected)
{
    const Variable *array = fixture_variable(graph, name);
    assert_string_equal(indices_text(graph->arena, NULL, array->shape, array->rank), expected);
}

typedef void Emitted(int n, int m, int w, double *A, const double *B, const int *at);

static Emitted *compiled(Fixture *fixture, const Graph *graph)
{
    GeneratedCode code;
    assert_true(lower_graph(fixture->arena, graph, &(CodegenOptions){.target = target_generic()},
                            &code, &fixture->diagnostics));
    void *library =
        compile_and_load(fixture->arena, code.source, &(CompileOptions){0}, &fixture->diagnostics);
    assert_non_null(library);
    return (Emitted *)dlsym(library, "f");
}

static void recovers_what_is_provable(void **state)
{
    Graph *graph = recovered(*state, GRID("A[(i + 1) * (m + 2) + j + 1] = B[i * m + m - 1 - j]"));
    assert_shape(graph, "A", "n + 1, m + 2");
    assert_shape(graph, "B", "n, m");
    assert_int_equal(graph->linkage->requirements.count, 0);

    graph = recovered(*state, FOR("k in 0:w", GRID("A[(k * n + i) * m + j] = 1.0")));
    assert_shape(graph, "A", "w, n, m");
}

static void stays_flat_unless_all_agree(void **state)
{
    Graph *graph = recovered(*state, GRID("A[i * m + j] = A[i * m + j + 1]"));
    assert_int_equal(fixture_variable(graph, "A")->rank, 1);
    assert_int_equal(graph->linkage->requirements.count, 0);
}

static void splits_a_loop_over_all_rows(void **state)
{
    Graph *graph =
        recovered(*state, FOR("k in 0:n * m", DO("A[k] = 0.0")) GRID("A[i * m + j] += 1.0"));
    assert_shape(graph, "A", "n, m");
}

static void infers_a_halo(void **state)
{
    Graph *graph = recovered(*state, FOR("i in 0:n", DO("A[i] = B[i - 2] + B[i + 1]")));
    assert_shape(graph, "B", "n + 3");
    double a[2], b[] = {1, 2, 4, 8, 16};
    compiled(*state, graph)(2, 0, 0, a, b + 2, NULL);
    assert_true(a[0] == 9 && a[1] == 18);
}

static void ends_where_a_strided_loop_does(void **state)
{
    Graph *graph = recovered(*state, FOR("i in 0:8:2", DO("A[i + 1] = B[i % 16]")));
    assert_shape(graph, "A", "8");
    assert_true(fixture_variable(graph, "B")->is_open);
}

static void is_right_when_assumptions_fail(void **state)
{
    Graph *graph = recovered(*state, GRID("A[i * w + j] = A[i * w + j] * 0.5 + B[j]"));
    assert_shape(graph, "A", "n, w");
    assert_string_equal(expr_text(graph->arena, NULL, graph->linkage->requirements.items[0]),
                        "m <= w");
    fixture_apply(*state, graph, "parallelize all");
    Emitted *f = compiled(*state, graph);
    for (int n = -1; n <= 3; n++)
        for (int w = -2; w <= 9; w++)
            for (int b = 0; b < 48; b += 3) {
                double got[64], want[64];
                for (int k = 0; k < 64; k++)
                    got[k] = want[k] = k * k;
                for (int i = 0; i < n; i++)
                    for (int j = 0; j < 8; j++)
                        want[10 + i * w + j] = want[10 + i * w + j] * 0.5 + want[b + j];
                f(n, 8, w, got + 10, got + b, NULL);
                assert_memory_equal(got, want, sizeof got);
            }
}

static EmbeddedCode embedded(Fixture *fixture, Embedding *embedding, const Graph *graph)
{
    EmbeddedCode code;
    assert_true(lower_embedded(fixture->arena, embedding, graph, &code, &fixture->diagnostics));
    return code;
}

static Embedding *new_embedding(Fixture *fixture)
{
    return codegen_embedding(fixture->arena, &(CodegenOptions){.target = target_generic()},
                             "fast_");
}

static void scans_only_what_is_surely_read(void **state)
{
    Graph *graph = recovered(*state, FOR("i in 0:n", DO("A[i] = B[i64(at[i])]")));
    assert_int_equal(graph->linkage->scans.count, 1);
    double a[] = {1, 2, 3, 4};
    compiled(*state, graph)(2, 0, 0, a + 2, a, (int[]){0, 2});
    assert_true(a[2] == 1 && a[3] == 1);

    graph = recovered(*state, FOR("i in 0:n", DO("if A[i] > 0.0: A[i] = B[i64(at[i])]")));
    assert_contains(embedded(*state, new_embedding(*state), graph).obstacle, "reaches into 'B'");
}

static void bounds_sparse_rows(void **state)
{
    Graph *graph = recovered(
        *state, FOR("i in 0:n", FOR("k in i64(at[i]):i64(at[i + 1])", DO("A[i] += B[k]"))));
    assert_null(embedded(*state, new_embedding(*state), graph).obstacle);
    double a[] = {1, 2, 4, 8};
    compiled(*state, graph)(2, 0, 0, a + 2, a, (int[]){0, 1, 3});
    assert_true(a[2] == 5 && a[3] == 15);
}

static void takes_rows_wherever_they_lie(void **state)
{
    Graph *graph = fixture_xml(
        *state, "<weir version='1'><graph name='f'><symbol name='n' type='i32'/>"
                "<symbol name='m' type='i32'/><array name='A' type='f64' shape='0, 0' open='true'/>"
                "<linkage><link name='n' type='int'/><link name='m' type='int'/>"
                "<link name='A' form='table' type='double'/></linkage>" GRID(
                    "A[i, j] = A[i, j] * 2.0 + f64(i)") "</graph></weir>");
    shapes_recover(graph);
    assert_shape(graph, "A", "n, m");
    fixture_apply(*state, graph, "parallelize all\nreverse loop");
    void (*f)(int, int, double **) =
        (void (*)(int, int, double **))(void (*)(void))compiled(*state, graph);
    double a[] = {1, 2, 3, 4};
    f(2, 2, (double *[]){a + 2, a});
    assert_memory_equal(a, ((double[]){3, 5, 6, 8}), sizeof a);
    f(2, 2, (double *[]){a, a + 1});
    assert_memory_equal(a, ((double[]){6, 21, 13, 8}), sizeof a);
}

static void embeds_kernels_side_by_side(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = recovered(fixture, GRID("A[i * m + j] = sqrt(B[j])"));
    Embedding *embedding = new_embedding(fixture);
    Text file = {.arena = fixture->arena};
    text_append(&file, "typedef char bool, int64_t;\n");
    for (int k = 0; k < 2; k++) {
        EmbeddedCode code = embedded(fixture, embedding, graph);
        assert_null(strstr(code.prelude, "weir_"));
        text_format(&file,
                    "%svoid f%d(int n, int m, int w, double *A, const double *B, const int *at)\n"
                    "{\n%s    A[0] = -1;\n}\n",
                    code.prelude, k, code.dispatch);
    }
    void *library = compile_and_load(fixture->arena, text_string(&file), &(CompileOptions){0},
                                     &fixture->diagnostics);
    assert_non_null(library);
    Emitted *f = (Emitted *)dlsym(library, "f1");
    double a[] = {0, 0, 9, 16};
    f(1, 2, 0, a, a + 2, NULL);
    assert_true(a[0] == 3 && a[1] == 4);
    f(1, 2, 0, a, a + 1, NULL);
    assert_true(a[0] == -1);
}

static void keeps_the_c_side_of_a_saved_graph(void **state)
{
    Fixture *fixture = *state;
    const char *text = file_read_source(fixture->arena, "tests/formats/version1_linkage.xml",
                                        &fixture->diagnostics);
    Graph *graph = fixture_xml(fixture, text);
    assert_string_equal(fixture_saved(fixture, graph), text);
    GeneratedCode code;
    assert_true(lower_graph(fixture->arena, graph, &(CodegenOptions){.target = target_generic()},
                            &code, &fixture->diagnostics));
    assert_contains(
        code.header,
        "long long gather(int n, const int *at, const double *x, double *__restrict y);");
    assert_contains(code.source, "int printf(const char *, ...);");
    assert_contains(code.source, "printf(\"%lld\\\"\\n\", (long long)i)");
    assert_contains(code.source, "extern double scale;");

    graph->linkage->links.items[2].type = C_FLOAT;
    assert_false(graph_validate(graph, &fixture->diagnostics));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(recovers_what_is_provable),
        FIXTURE_TEST(stays_flat_unless_all_agree),
        FIXTURE_TEST(splits_a_loop_over_all_rows),
        FIXTURE_TEST(infers_a_halo),
        FIXTURE_TEST(ends_where_a_strided_loop_does),
        FIXTURE_TEST(is_right_when_assumptions_fail),
        FIXTURE_TEST(scans_only_what_is_surely_read),
        FIXTURE_TEST(bounds_sparse_rows),
        FIXTURE_TEST(takes_rows_wherever_they_lie),
        FIXTURE_TEST(embeds_kernels_side_by_side),
        FIXTURE_TEST(keeps_the_c_side_of_a_saved_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
