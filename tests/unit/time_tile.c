/* time_tile, and the pass that chooses it. */
#include "tests/support/fixture.h"

#include "tests/support/same_results.h"
#include "transforms/script.h"

static Graph *kernel(Fixture *fixture, const char *range, const char *body)
{
    return fixture_kernel(
        fixture,
        arena_format(
            fixture->arena,
            "kernel k(n: size, steps: size, u: f64[n + 4], v: f64[n + 4], r: f64[3, n + 4], probe: f64[steps],\n"
            "         A: f64[n + 2, n + 3], B: f64[n + 2, n + 3]) {\n"
            "time: for t in %s {\n%s\n}\n}",
            range, body));
}

static const char *const lines[] = {
    "v[i + 2] = 0.25 * (u[i] + u[i + 3]); u[i + 1] += 0.5 * v[i]",
    "u[1:n + 3] = 0.5 * (u[0:n + 2] + u[2:n + 4])",
    "u[0] = probe[t]; v[i + 1] = u[i] - u[i + 2]; u[n + 3] = v[n + 2]; u[i + 1] = 0.5 * v[i]; probe[t] = u[2]",
    "map i in 2:n + 2 { r[(t + 2) % 3, i] = 0.25 * (r[t % 3, i + 1] + r[(t + 1) % 3, i - 2]) }",
};

static const char *const planes[] = {
    "B[i + 1, j + 1] = 0.25 * (A[i, j + 1] + A[i + 2, j + 1] + A[i + 1, j] + A[i + 1, j + 2])\n"
    "A[i + 1, j + 1] = 0.25 * (B[i, j + 1] + B[i + 2, j + 1] + B[i + 1, j] + B[i + 1, j + 2])",
    "A[0, j] = probe[t]; A[i, 0] = A[i, 1]; B[i + 1, j] -= 0.5 * (A[i + 1, j] - A[i, j])\n"
    "map j in 0:n + 2, i in 0:n + 1 { A[i, j] -= 0.5 * (B[i, j + 1] - B[i + 1, j]) }",
};

static void lines_keep_their_bits(void **state)
{
    for (int k = 0; k < COUNT_OF(lines); k++) {
        fixture_apply(*state, kernel(*state, "0:steps", lines[k]),
                      "time_tile time steps=2 sizes=3 parts=3");
        fixture_apply(*state, kernel(*state, "steps - 1:-1:-1", lines[k]),
                      "time_tile time steps=3 sizes=1 above=9");
    }
}

static void planes_keep_their_bits(void **state)
{
    for (int k = 0; k < COUNT_OF(planes); k++) {
        Graph *graph = kernel(*state, "0:steps", planes[k]);
        fixture_apply(*state, graph, "time_tile time steps=2 sizes=2,4 patch=2");
        assert_int_equal(fixture_node(graph, "time.parts")->kind, NODE_MAP);
        assert_int_equal(fixture_node(graph, "time.seam.patch")->kind, NODE_LOOP);
    }
}

static void far_dependences_are_refused(void **state)
{
    fixture_refuse(*state,
                   kernel(*state, "0:steps", "v[i + 1] = u[i] + u[i + 2]; u = v; u[0] = u[n + 2]"),
                   "time_tile time", "u[");
    fixture_refuse(*state, kernel(*state, "0:steps", "v[i] = u[n + 3 - i]; u = v"),
                   "time_tile time", "reads u[");
    fixture_refuse(*state, kernel(*state, "0:steps", "s: for i in 1:n { u[i] = u[i - 1] }"),
                   "time_tile time", "loop 's' is neither");
    fixture_refuse(*state,
                   kernel(*state, "0:steps", "map i in 0:n, j in 0:n { A[i, 0] += B[i, j] }"),
                   "time_tile time", "updates A[");
    fixture_refuse(*state, kernel(*state, "0:steps", lines[0]), "time_tile time sizes=2,2",
                   "only 1 of its axes");
}

static void the_optimizer_tiles_stencils_in_time(void **state)
{
    Fixture *fixture = *state;
    for (int k = 0; k < COUNT_OF(planes); k++) {
        Graph *original = kernel(fixture, "0:steps", planes[k]),
              *graph = graph_clone(fixture->arena, original);
        /* Caches so small that the tiled path runs at the sizes of a test. */
        Optimizer optimizer = {.graph = graph,
                               .target = {{256, 512, 1024}, 32, 16, 2},
                               .diagnostics = &fixture->diagnostics};
        assert_true(pipeline_run(&optimizer, 2));
        assert_non_null(graph_find(graph, "time.seam"));
        assert_same_results(original, graph);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(lines_keep_their_bits),
        FIXTURE_TEST(planes_keep_their_bits),
        FIXTURE_TEST(far_dependences_are_refused),
        FIXTURE_TEST(the_optimizer_tiles_stencils_in_time),
    };
    return cmocka_run_group_tests_name("time_tile", tests, NULL, NULL);
}
