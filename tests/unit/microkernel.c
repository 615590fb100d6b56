/* microkernel, strips and cblas: products of every form keep their bits, and what is no product is
 * refused. */
#include "tests/support/fixture.h"

#include "base/random.h"
#include "base/text.h"
#include "transforms/script.h"

#include <stdlib.h>

/* Tiles so small that the sizes of a trial run cross all their edges. */
static const char *const tilings[] = {
    "rows=2 columns=1 width=2 depth=3 block=2 parts=2",
    "rows=1 columns=1 width=2 depth=1 block=1 parts=3 least=20",
    "rows=3 columns=2 width=2 depth=4 block=1",
};

static Graph *kernel(Fixture *fixture, const char *type, const char *body)
{
    return fixture_kernel(
        fixture, arena_format(fixture->arena,
                              "kernel k(n: size, m: size, s: %1$s, A: %1$s[n + m, n + m], "
                              "B: %1$s[n + m, n + m], C: %1$s[n + m, n + m], T: %1$s[m, n, m], "
                              "U: %1$s[m, n, m], V: %1$s[m, n, n], X: %1$s[n + m, n + m, n + m], "
                              "Y: %1$s[n + m, n + m, n + m]) {\n%2$s\n}",
                              type, body));
}

static void expect_tiles_of(Fixture *fixture, const char *type, const char *body)
{
    Graph *graph = kernel(fixture, type, body);
    fixture_apply(fixture, graph, arena_format(fixture->arena, "microkernel x %s", tilings[0]));
    assert_int_equal(fixture_node(graph, "x.tasks")->kind, NODE_MAP);
}

static void expect_tiles(Fixture *fixture, const char *body)
{
    expect_tiles_of(fixture, "f64", body);
}

static void expect_refusal(Fixture *fixture, const char *body, const char *reason)
{
    fixture_refuse(fixture, kernel(fixture, "f64", body), "microkernel x", reason);
}

static void takes_any_order_and_subscripts(void **state)
{
    expect_tiles(*state,
                 "x: for i in 0:n, j in 0:m, k in 0:n { C[i, j] += s * A[i, k] * B[k, j] }");
    expect_tiles(*state, "x: for k in 1:m, j in 2:n, i in 0:m { C[j, i] -= A[k, i] * B[j, k] }");
    expect_tiles(*state, "x: for i in 0:n:2, k in n - 1:-1:-1, j in m - 1:0:-1 {\n"
                         "  C[i, j] += A[i + k // 2, k] * B[k, j + k] }");
}

static void takes_other_operators(void **state)
{
    expect_tiles(*state, "x: for i in 0:n, j in 0:m, k in 0:n { C[i, j] min= A[i, k] + B[k, j] }");
    expect_tiles(*state, "x: for i in 0:n, j in 0:m, k in 0:n {\n"
                         "  C[i, j] += (A[i, k] - B[j, k]) * (A[i, k] - B[j, k]) }");
    expect_tiles(*state, "x: for i in 0:n, j in 0:m, k in 0:n {\n"
                         "  C[i, j] += abs(A[i, k] - B[j, k]) }");
    expect_tiles_of(*state, "i32",
                    "x: for i in 0:n, j in 0:m, k in 0:n { C[i, j] += abs(A[i, k] - B[j, k]) }");
    expect_tiles_of(*state, "i32",
                    "x: for i in 0:n, j in 0:m, k in 0:n { C[i, j] += A[i, k] * B[k, j] }");
    expect_tiles_of(*state, "i32",
                    "x: for i in 0:n, j in 0:m, k in 0:n { C[i, j] max= A[i, k] + B[k, j] }");
}

static void takes_triangles(void **state)
{
    expect_tiles(*state, "x: for i in 0:n, k in 0:m, j in 0:i + 1 {\n"
                         "  C[i, j] += A[j, k] * s * B[i, k] + B[j, k] * s * A[i, k] }");
    expect_tiles(*state, "x: for i in 0:n, j in 0:m, k in 0:i { C[k, j] += B[i, j] * A[i, k] }");
    expect_tiles(*state, "x: for i in 0:n, j in i:n, k in i:j { C[i, j] += A[i, k] * B[k, j] }");
    expect_tiles(*state, "x: for i in 0:n, j in 0:m, k in max(0, i - 2):min(j, i + 3) {\n"
                         "  C[i, j] += A[i, k] * B[k, j] }");
    expect_tiles(*state, "x: for i in 0:n, j in 0:m, k in 0:n {\n"
                         "  if j > i and k < i + j { C[i, j] += A[i, k] * B[k, j] } }");
}

static void takes_more_ranges(void **state)
{
    expect_tiles(*state, "x: for b in 0:m, i in 0:n, j in 0:n, k in 0:m {\n"
                         "  V[b, i, j] += T[b, i, k] * U[b, j, k] }");
    expect_tiles(*state, "x: for r in 0:m, q in 1:n, p in 0:m, k in 0:m {\n"
                         "  U[r, q, p] += T[r, q, k] * A[k, p] }");
    expect_tiles(*state, "x: for i in 0:m, j in 0:m, k in 0:n, l in 1:m {\n"
                         "  C[i, j] += T[i, k, l] * U[l, k, j] }");
    expect_tiles(*state, "x: for f in 0:m, y in 0:n, z in 0:m, u in 0:n, v in 0:n {\n"
                         "  U[f, y, z] += V[f, u, v] * A[y + u // 2, z + v] }");
}

static void reads_the_output_where_that_is_safe(void **state)
{
    expect_tiles(*state, "x: for i in m:m + n, j in m:m + n, k in 0:m {\n"
                         "  C[i, j] -= C[i, k] * C[k, j] }");
    expect_tiles(*state,
                 "x: for i in 0:n, j in 0:m, k in i + 1:n { B[i, j] += A[k, i] * B[k, j] }");
    expect_tiles(*state,
                 "x: for i in 0:m, j in 0:n, k in j + 1:n { B[i, j] += B[i, k] * A[k, j] }");
}

static void refuses_the_rest(void **state)
{
    expect_refusal(*state, "x: for i in 0:n, j in 0:m, k in 0:i { B[i, j] += A[i, k] * B[k, j] }",
                   "B[");
    expect_refusal(*state, "x: for k in 0:n, i in 0:n, j in 0:n { C[i, j] min= C[i, k] + C[k, j] }",
                   "C[");
    expect_refusal(
        *state, "x: for i in 0:n, j in 0:m, k in 0:n { C[0, i + j] += A[i, k] * B[k, j] }", "C[");
    expect_refusal(*state,
                   "map t in 0:m { x: for i in 0:n, j in 0:m, k in 0:n {\n"
                   "  C[i, j] += T[t, i, j - j] * A[i, k] * B[k, j] } }",
                   "C[");
    expect_refusal(*state, "x: for i in 0:n, j in 0:m, k in 0:n { C[i, j] += A[i, j] * B[k, j] }",
                   "does not combine");
    expect_refusal(*state, "x: for i in 0:n, k in 0:n { C[i, 0] += A[i, k] * B[k, 0] }",
                   "2 ranges");
}

/* `before` and `after` are nests, one to a line. */
static Graph *with_ends(Fixture *fixture, const char *before, const char *product,
                        const char *after)
{
    return kernel(fixture, "f64",
                  arena_format(fixture->arena, "%s\nx: %s\n%s", before, product, after));
}

#define BOX "for i in 0:n, j in 0:m "
#define PRODUCT "for i in 0:n, j in 0:m, k in 2:n { C[i, j] += A[i, k] * B[k, j] }"

static Graph *expect_ends(Fixture *fixture, const char *before, const char *product,
                          const char *after, const char *counts)
{
    Graph *graph = NULL;
    for (int k = 0; k < 2; k++) {
        graph = with_ends(fixture, before, product, after);
        fixture_apply(fixture, graph,
                      arena_format(fixture->arena, "microkernel x %s %s", tilings[k], counts));
        assert_ptr_equal(region_only_statement(graph->body), fixture_node(graph, "x"));
    }
    return graph;
}

static void takes_prologues_and_epilogues(void **state)
{
    const char *both = "prologue=1 epilogue=1";
    expect_ends(*state, BOX "{ C[i, j] = A[0, j] }", PRODUCT,
                "for j in m - 1:-1:-1, i in 1:n + 1 { if C[i - 1, j] < s { C[i - 1, j] = 0 } }",
                both);
    expect_ends(*state, BOX "{ C[i, j] *= X[0, j, i] }", PRODUCT,
                BOX "{ X[0, j, i] += s * C[i, j] }\n" BOX "{ Y[i, 0, j] = abs(X[0, j, i]) }",
                "prologue=1 epilogue=2");
    expect_ends(*state, "for i in 0:n, j in 0:i + 1 { if j != 1 { C[i, j] = s } }",
                "for i in 0:n, k in 3:m, j in 0:i + 1 { C[i, j] += A[i, k] * A[j, k] }",
                "for j in 0:n, i in j:n { C[i, j] /= s }", both);
    expect_ends(
        *state, "for b in 0:m, i in 0:n, j in 0:n { V[b, i, j] = A[b, 0] }",
        "for b in 0:m, i in 0:n, j in 0:n, k in 0:m { V[b, i, j] += A[b, k] * T[k, i, 0] * B[k, j] }",
        "", "prologue=1");
    expect_ends(*state, "",
                "for f in 0:m, y in 0:n, z in 0:m, u in 1:n, v in 0:n {\n"
                "  U[f, y, z] += V[f, u, v] * A[y + u // 2, z + v] }",
                "for f in 0:m, y in 0:n, z in 0:m { T[z, y, f] = max(U[f, y, z], s) }",
                "epilogue=1");
}

static void stores_a_temporary_result_only_if_it_is_read(void **state)
{
    const char *start = "var t: f64[n, m]"; /* which a nest fills with zeros */
    const char *product = "for i in 0:n, j in 0:m, k in 0:n { t[i, j] += A[i, k] * B[k, j] }";
    const char *end = BOX "{ C[i, j] = s * t[i, j] + C[i, j] }";
    Graph *graph = expect_ends(*state, start, product, end, "prologue=1 epilogue=1");
    assert_null(graph_find(graph, "x.epilogue"));
    const char *twice = arena_format(graph->arena, "%s\n" BOX "{ A[j, i] = t[i, j] }", end);
    graph = with_ends(*state, start, product, twice);
    fixture_apply(*state, graph,
                  arena_format(graph->arena, "microkernel x %s prologue=1 epilogue=1", tilings[0]));
    assert_non_null(graph_find(graph, "x.epilogue"));
}

static void refuses_other_neighbours(void **state)
{
    static const char *const cases[][3] = {
        {PRODUCT, "", "too few statements come after it"},
        {PRODUCT, "for i in 0:n, j in 1:m { C[i, j] *= s }", "just the elements"},
        {PRODUCT, "for i in 0:n + 1, j in 0:m { C[i, j] *= s }", "just the elements"},
        {PRODUCT, "for i in 0:n, j in 0:m:2 { C[i, j] *= s }", "just the elements"},
        {PRODUCT, "for i in 0:n, j in 0:m, r in 0:2 { C[i, j] *= s }", "just the elements"},
        {"for i in 0:n, j in 0:m, k in 0:n { C[2 * i, j] += A[i, k] * B[k, j] }",
         "for i in 0:2 * n, j in 0:m { C[i, j] *= s }", "just the elements"},
        {PRODUCT, BOX "{ C[i, j] += C[0, j] }", "touches C[0, j]"},
        {PRODUCT, BOX "{ X[0, 0, j] += C[i, j] }", "touches X[0, 0, j]"},
        {PRODUCT, BOX "{ X[0, i, j] = X[0, j, i] + C[i, j] }", "touches X[0, j, i]"},
        {PRODUCT, BOX "{ A[i, j] = C[i, j] }", "it reads 'A'"},
        {PRODUCT, "for i in 0:n { for j in 0:m { if C[i, j] < 0 { break } } }",
         "more than assignments"},
        {"for i in 0:n, j in 0:m, k in 0:i { C[i, j] += A[i, k] * B[k, j] }",
         BOX "{ C[i, j] *= s }", "differs from element to element"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        fixture_refuse(*state, with_ends(*state, "", cases[k][0], cases[k][1]),
                       "microkernel x epilogue=1", cases[k][2]);
}

static void strips_keep_the_old_map_for_large_arrays(void **state)
{
    Graph *graph = kernel(*state, "f64",
                          "x: map i in 0:n {\n  var score: f64[m]\n"
                          "  for j in 0:m { score[j] = A[i, j] }\n"
                          "  for j in 0:m { C[i, j] = score[m - 1 - j] }\n}");
    fixture_apply(*state, graph, "strips x size=2 bytes=64\nfission x");
    assert_true(
        region_contains(fixture_node(graph, "x.fits")->otherwise, fixture_node(graph, "whole.x")));
    fixture_refuse(*state, kernel(*state, "f64", "x: map i in 0:n { C[i, 0] = s }"), "strips x",
                   "no private array");
}

static void cblas_refuses_what_gemm_cannot_do(void **state)
{
    Graph *graph = kernel(*state, "f64",
                          "x: for i in 0:n, j in 0:i, k in 0:n { C[i, j] += A[i, k] * B[k, j] }");
    fixture_refuse(*state, graph, "cblas x", "reassociate");
    fixture_apply(*state, graph, "reassociate");
    fixture_refuse(*state, graph, "cblas x", "rectangular");
}

#define PICK(random, ...)                                \
    ((const char *const[]){__VA_ARGS__})[random_between( \
        random, 0, (int)(sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *)) - 1)]

/* Its values stay below n + m. */
static const char *random_range(Arena *arena, Random *random, const char *earlier)
{
    const char *plain = PICK(random, "0:n", "0:m", "1:n", "m:n + m", "n - 1:-1:-1", "0:n + m:2");
    if (!earlier || random_between(random, 0, 1))
        return plain;
    return arena_format(arena,
                        PICK(random, "0:%s", "%s + 1:n", "%s:-1:-1", "0:n - %s", "%s:n + m",
                             "max(0, %1$s - 2):min(n, %1$s + 3)", "n - 1:%s:-1"),
                        earlier);
}

static const char *random_product(Arena *arena, Random *random)
{
    const char *names[] = {"i", "j", "k", "l"};
    int count = random_between(random, 0, 2) ? 3 : 4;
    for (int k = count - 1; k > 0; k--) {
        int other = random_between(random, 0, k);
        const char *name = names[k];
        names[k] = names[other];
        names[other] = name;
    }
    Text text = {.arena = arena};
    for (int k = 0; k < count; k++)
        text_format(
            &text, "%s %s in %s", k ? "," : "x: for", names[k],
            random_range(arena, random, k ? names[random_between(random, 0, k - 1)] : NULL));
    const char *left = PICK(random, "A[i, k]", "A[k, i]", "s * A[i, k]", "C[i, k]");
    const char *right = PICK(random, "B[k, j]", "B[j, k]", "A[k, j]", "C[k, j]");
    const char *target = PICK(random, "C[i, j]", "C[i, j]", "C[j, i]");
    if (count == 4) {
        left = PICK(random, left, "X[l, i, k]", "X[i, k, l]");
        right = PICK(random, right, "X[l, k, j]", "X[k, j, l]");
        target = PICK(random, target, "Y[l, i, j]", "Y[i, j, l]");
    }
    text_format(&text, " { %s %s %s %s %s }", target, PICK(random, "+=", "-=", "max="), left,
                PICK(random, "*", "+"), right);
    return text_string(&text);
}

static bool applies(Fixture *fixture, const Graph *graph, const char *line)
{
    Diagnostics diagnostics = {.arena = fixture->arena};
    Optimizer optimizer = {.graph = graph_clone(fixture->arena, graph),
                           .target = target_generic(),
                           .diagnostics = &diagnostics};
    Script script = {0};
    return script_parse(fixture->arena, "random", line, &script, &diagnostics) &&
           script_run(&optimizer, script);
}

static void random_products_keep_their_bits(void **state)
{
    Fixture *fixture = *state;
    const char *first = getenv("FIRST_SEED"); /* for a longer search by hand */
    int applied = 0, count = 24;
    for (int seed = 0; seed < count; seed++) {
        Random random = {(uint64_t)(seed + (first ? atoi(first) : 0))};
        const char *body = random_product(fixture->arena, &random);
        if (first)
            print_message("%s\n", body);
        Graph *graph = kernel(fixture, "f64", body);
        const char *line =
            arena_format(fixture->arena, "microkernel x %s", tilings[seed % COUNT_OF(tilings)]);
        if (applies(fixture, graph, line)) {
            fixture_apply(fixture, graph, line);
            applied++;
        }
    }
    assert_true(applied >= count / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(takes_any_order_and_subscripts),
        FIXTURE_TEST(takes_other_operators),
        FIXTURE_TEST(takes_triangles),
        FIXTURE_TEST(takes_more_ranges),
        FIXTURE_TEST(reads_the_output_where_that_is_safe),
        FIXTURE_TEST(refuses_the_rest),
        FIXTURE_TEST(takes_prologues_and_epilogues),
        FIXTURE_TEST(stores_a_temporary_result_only_if_it_is_read),
        FIXTURE_TEST(refuses_other_neighbours),
        FIXTURE_TEST(strips_keep_the_old_map_for_large_arrays),
        FIXTURE_TEST(cblas_refuses_what_gemm_cannot_do),
        FIXTURE_TEST(random_products_keep_their_bits),
    };
    if (getenv("FIRST_SEED"))
        cmocka_set_test_filter("random*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
