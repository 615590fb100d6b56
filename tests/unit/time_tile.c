/* time_tile, and the pass that chooses it. */
#include "tests/support/fixture.h"

#include "tests/support/same_results.h"
#include "transforms/order/sweeps.h"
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
    "var gain = 1 / f64(t + 2); v[i + 1] = gain * (u[i] + u[i + 2]); if t % 2 == 0 { u = v } else { u[i] += v[i + 1] }",
    "map i in 0:n + 4 { v[i] = 0.5 * (u[max(i - 1, 0)] + u[min(i + 2, n + 3)]) }; u = v",
    ("v[i + 2] = u[i] - u[i + 4]; map k in 0:2 { v[1 - k] = v[2 + k] }; map k in 0:2 { u[n + 2 + k] = v[n + 1 - k] }\n"
     "map i in 0:n + 2 { u[i] = 0.5 * v[i] }; probe[t] = f64(t)"),
    "v[i + 1] = 0.5 * (u[i] + u[i + 2]); for s in 0:3 { v[(s * s * steps + t * t) % (n + 4)] += probe[t] }; u = v",
    "map i in 2:n + 2 { r[(t + 2) % 3, i] = 0.25 * (r[t % 3, i + 1] + r[(t + 1) % 3, i - 2]) }",
};

static const char *const planes[] = {
    "B[i + 1, j + 1] = 0.25 * (A[i, j + 1] + A[i + 2, j + 1] + A[i + 1, j] + A[i + 1, j + 2])\n"
    "A[i + 1, j + 1] = 0.25 * (B[i, j + 1] + B[i + 2, j + 1] + B[i + 1, j] + B[i + 1, j + 2])",
    "A[0, j] = probe[t]; A[i, 0] = A[i, 1]; B[i + 1, j] -= 0.5 * (A[i + 1, j] - A[i, j])\n"
    "map j in 0:n + 2, i in 0:n + 1 { A[i, j] -= 0.5 * (B[i, j + 1] - B[i + 1, j]) }",
};

static Graph *wave(Fixture *fixture, const char *range, const char *body)
{
    return fixture_kernel(
        fixture,
        arena_format(
            fixture->arena,
            "kernel k(n: size, m: size, steps: size, u: f64[3, n + 2, n + 3, 3], saved: f64[steps + 1, n + 2, n + 3, 3],\n"
            "         at: u8[m, 2], trace: f64[steps, m]) {\n"
            "time: for t in %s {\n"
            "  map x in 1:n + 1, y in 1:n + 2, z in 0:3 {\n"
            "    u[(t + 1) %% 3, x, y, z] = 0.25 * (u[t %% 3, x - 1, y, z] + u[t %% 3, x + 1, y, 2 - z] +\n"
            "        u[t %% 3, x, y - 1, z] + u[t %% 3, x, y + 1, z]) - 0.5 * u[(t + 2) %% 3, x, y, z]\n"
            "  }\n%s\n}\n}",
            range, body));
}

static const char *const sources_and_receivers =
    "source: map p in 0:m {\n"
    "  var x = i64(at[p, 0]) % 7 - 1; var y = i64(at[p, 1]) % 7 - 1\n"
    "  map a in 0:2, b in 0:2 {\n"
    "    if x + a >= 0 and x + a < n + 2 and y + b >= 0 and y + b < n + 3 { u[(t + 1) % 3, x + a, y + b, 1] += f64(p + a) }\n"
    "  }\n"
    "}\n"
    "receiver: map p in 0:m {\n"
    "  var x = i64(at[p, 1]) % 7; var y = i64(at[p, 0]) % 7\n"
    "  if x < n + 1 and y < n + 2 { trace[t, p] = u[t % 3, x, y, 1] - u[t % 3, x + 1, y + 1, 1] }\n"
    "}";

static void volumes_keep_their_bits(void **state)
{
    static const char *const extras[] = {
        "if t % 2 == 0 { saved[t // 2, x, y, z] = u[t % 3, x, y, z] }",
        "saved[t + 1, x + 1, y, z] = saved[t, x, y, z] + saved[t, x + 2, y, z] * u[t % 3, x, y, z]",
        "u[(t + 1) % 3, x, 0, z] = u[(t + 1) % 3, x, 1, z]; u[(t + 1) % 3, n + 1, y, z] = u[(t + 1) % 3, n, y, z]",
    };
    for (int k = 0; k < COUNT_OF(extras); k++) {
        Graph *graph = wave(*state, k == 2 ? "steps - 1:-1:-1" : "0:steps", extras[k]);
        fixture_apply(*state, graph, "time_tile time steps=3 sizes=2,2 slab=4");
        assert_int_equal(fixture_node(graph, "time.slab")->kind, NODE_LOOP);
    }
}

static void sources_and_receivers_go_with_their_tiles(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = wave(fixture, "0:steps", sources_and_receivers);
    fixture_refuse(fixture, graph, "time_tile time", "`bin` it first");
    fixture_apply(fixture, graph, "bin source\nbin receiver");
    Sweeps sweeps;
    assert_null(sweeps_describe(fixture->arena, fixture_node(graph, "time"), 2, &sweeps));
    for (int axis = 0; axis < 2; axis++) {
        assert_int_equal(sweeps.ahead[axis], 1);
        assert_int_equal(sweeps.behind[axis], 1);
    }
    fixture_apply(fixture, graph, "time_tile time steps=2 sizes=2,3");
}

static void flushing_denormals_leaves_ordinary_values_alone(void **state)
{
    Graph *graph = kernel(*state, "0:steps", lines[0]);
    fixture_apply(*state, graph, "flush_denormals\ntime_tile time");
    assert_true(graph->flushes_denormals);
}

static void lines_keep_their_bits(void **state)
{
    for (int k = 0; k < COUNT_OF(lines); k++) {
        fixture_apply(*state, kernel(*state, "0:steps", lines[k]),
                      "time_tile time steps=2 sizes=3 parts=3");
        fixture_apply(*state, kernel(*state, "steps - 1:-1:-1", lines[k]),
                      "time_tile time steps=3 sizes=1");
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
                   "time_tile time", "writes u[");
    fixture_refuse(*state, kernel(*state, "0:steps", "s: for i in 1:n { u[i] = u[i - 1] }"),
                   "time_tile time", "no map that writes a grid");
    fixture_refuse(*state, kernel(*state, "0:steps", "u = v; s: for i in 1:n { u[i] = u[i - 1] }"),
                   "time_tile time", "loop 's' has no fixed place");
    fixture_refuse(*state, kernel(*state, "0:steps", "u = v; var s = u[1]; v[i] = s * u[i]"),
                   "time_tile time", "gathers 's'");
    fixture_refuse(*state, kernel(*state, "0:steps", "v[i + 1] = u[i]; if u[0] > 0 { u = v }"),
                   "time_tile time", "depends on data");
    fixture_refuse(*state,
                   kernel(*state, "0:steps", "map i in 0:n, j in 0:n { A[i, 0] += B[i, j] }"),
                   "time_tile time", "updates A[");
    fixture_refuse(*state, kernel(*state, "0:steps", "map i in 0:n { u[i] += 1; u[n - i] += 2 }"),
                   "time_tile time", "keep no fixed distance");
    fixture_refuse(*state, kernel(*state, "0:steps", lines[0]), "time_tile time sizes=2,2",
                   "only 1 of its axes");
}

static void assert_tiled_by(Fixture *fixture, const Graph *original, int level)
{
    Graph *graph = graph_clone(fixture->arena, original);
    /* Caches so small that the tiled path runs at the sizes of a test. */
    Optimizer optimizer = {.graph = graph,
                           .target = {{256, 512, 1024}, 32, 16, 2},
                           .diagnostics = &fixture->diagnostics};
    assert_true(pipeline_run(&optimizer, level));
    assert_non_null(graph_find(graph, "time.seam"));
    assert_same_results(original, graph);
}

static void the_optimizer_tiles_stencils_in_time(void **state)
{
    for (int k = 0; k < COUNT_OF(planes); k++)
        assert_tiled_by(*state, kernel(*state, "0:steps", planes[k]), 2);
    assert_tiled_by(*state, wave(*state, "0:steps", sources_and_receivers), 3);
}

static void the_optimizer_tiles_plain_loops_too(void **state)
{
    static const char *const loops[] = {
        "for i in 2:n, j in 2:n { var s = A[i, j]\n"
        "  for k in 1:3 { s += v[k] * (A[i - k, j] + A[i + k - 1, j] + A[i, j - k]) }\n"
        "  B[i, j] = 0.25 * s }\n"
        "A = B",
        "for i in 1:n + 1, j in 1:n + 2 { B[i, j] = 0.5 * (A[i - 1, j] + A[i + 1, j + 1]) }\n"
        "for j in 0:n + 3 { B[0, j] = B[1, j]; B[n + 1, j] = B[n, j] }\n"
        "for i in 0:n + 2 { B[i, 0] = B[i, 1]; B[i, n + 2] = B[i, n + 1] }\n"
        "A = B",
    };
    for (int k = 0; k < COUNT_OF(loops); k++)
        assert_tiled_by(*state, kernel(*state, "0:steps", loops[k]), 2);
    assert_tiled_by(*state,
                    wave(*state, "0:steps",
                         "for p in 0:m { trace[t, p] = 0\n"
                         "  for a in 0:2 { trace[t, p] += u[t % 3, i64(at[p, 0]) % 2, a, 1] } }"),
                    3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(lines_keep_their_bits),
        FIXTURE_TEST(planes_keep_their_bits),
        FIXTURE_TEST(volumes_keep_their_bits),
        FIXTURE_TEST(sources_and_receivers_go_with_their_tiles),
        FIXTURE_TEST(flushing_denormals_leaves_ordinary_values_alone),
        FIXTURE_TEST(far_dependences_are_refused),
        FIXTURE_TEST(the_optimizer_tiles_stencils_in_time),
        FIXTURE_TEST(the_optimizer_tiles_plain_loops_too),
    };
    return cmocka_run_group_tests_name("time_tile", tests, NULL, NULL);
}
