/* The mark on a map whose updates never meet: who sets it, who clears it, who checks it. */
#include "analysis/analysis.h"
#include "codegen/codegen.h"
#include "tests/support/fixture.h"

static Graph *kernel(Fixture *fixture, const char *body)
{
    return fixture_body(fixture, "n: size, A: i32[n, n], x: i32[2 * n + 2], p: i64[n]", body);
}

static void steps_keep_it_true(void **state)
{
    static const char rows[] = "l: for i in 0:n { m: for j in 0:n { x[i] += A[i, j] } }";
    static const char slant[] = "l: for i in 0:n { m: for j in 0:n { x[i + j] += A[i, j] } }";
    static const struct {
        const char *body, *script, *map;
        bool is_disjoint;
    } cases[] = {
        {rows, "parallelize l", "l", true},
        {rows, "parallelize m", "m", false},
        {rows, "parallelize l\ntile l sizes=2", "l.tile", true},
        {rows, "parallelize l\nunroll l factor=2", "l", true},
        {rows, "parallelize l\ninterchange l order=j,i", "l", true},
        {rows, "parallelize all\ncollapse l", "l", false},
        {rows, "parallelize all\ntile l sizes=2,2", "m.tile", false},
        {slant, "parallelize m", "m", true},
        {slant, "parallelize m\njam l factor=2", "m", false},
        {slant, "parallelize m\ntile l sizes=2,2", "m.tile", false},
        {slant, "parallelize m\ninterchange l order=j,i", "m", false},
        {"l: for i in 0:n { x[i] += 1 }\nm: for i in 0:n { x[i] += 2 }",
         "parallelize all\nfuse l m", "m", true},
        {"l: for i in 0:n { x[i] += 1 }\nm: for i in 0:n { x[i] += 2; x[n + 1] += 1 }",
         "parallelize all\nfuse l m", "m", false},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        Graph *graph = kernel(*state, cases[k].body);
        fixture_apply(*state, graph, cases[k].script);
        graph = fixture_xml(*state, fixture_saved(*state, graph));
        const Node *map = fixture_node(graph, cases[k].map);
        if (map->kind != NODE_MAP || map->is_disjoint != cases[k].is_disjoint)
            fail_msg("case %d gave\n%s", k, fixture_saved(*state, graph));
    }
}

static void a_false_mark_is_a_race(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = kernel(fixture, "l: map i in 0:n { x[i] += 1; x[i + 1] += 1 }");
    Analysis *analysis = analysis_create(fixture->arena);
    assert_true(analysis_validate(analysis, graph, BOUNDS_OF_SOURCE, &fixture->diagnostics));
    fixture_node(graph, "l")->is_disjoint = true;
    assert_false(analysis_validate(analysis, graph, BOUNDS_OF_SOURCE, &fixture->diagnostics));
}

static void marked_updates_need_no_protection(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = kernel(fixture, "l: map i in 0:n { x[p[i]] += 1 }");
    for (int is_marked = 0; is_marked < 2; is_marked++) {
        fixture_node(graph, "l")->is_disjoint = is_marked;
        GeneratedCode code;
        assert_true(codegen_generate(fixture->arena, graph, &(CodegenOptions){.target.threads = 2},
                                     &code, &fixture->diagnostics));
        assert_contains(code.source, "#pragma omp parallel");
        assert_int_equal(strstr(code.source, "x_copy") == NULL, is_marked);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(steps_keep_it_true),
        FIXTURE_TEST(a_false_mark_is_a_race),
        FIXTURE_TEST(marked_updates_need_no_protection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
