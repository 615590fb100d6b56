/* time_tile on seeded random time loops, large enough for every part and seam to hold points. */
#include "tests/support/fixture.h"

#include "base/random.h"
#include "base/text.h"
#include "tests/support/same_results.h"
#include "transforms/script.h"

#include <stdlib.h>

enum { ROWS = 34, COLUMNS = 9, MARGIN = 2 };

typedef struct {
    Arena *arena;
    Random random;
} Drawing;

static int between(Drawing *drawing, int low, int high)
{
    return random_between(&drawing->random, low, high);
}

/* An array with its time level, up to the first subscript of the grid. */
static const char *draw_level(Drawing *drawing)
{
    static const char *const levels[] = {
        "a[",
        "b[",
        "r[t % 3, ",
        "r[(t + 1) % 3, ",
        "r[(t + 2) % 3, ",
        "p[t % 2, ",
        "p[(t + 1) % 2, ",
        "history[t, ",
        "history[t + 1, ",
    };
    return levels[between(drawing, 0, COUNT_OF(levels) - 1)];
}

/* Reads of other levels than `written`, near the place (x, y). */
static const char *draw_sum(Drawing *drawing, const char *written, const char *x, const char *y)
{
    Text sum = {.arena = drawing->arena};
    text_append(&sum, "gain");
    for (int terms = between(drawing, 1, 3); terms > 0; terms--) {
        const char *level = draw_level(drawing);
        int reach = level == written ? 0 : between(drawing, 0, MARGIN);
        int down = between(drawing, -reach, reach), across = between(drawing, -reach, reach);
        text_format(&sum, " + 0.375 * %s%s + %d, %s + %d]", level, x, down, y, across);
    }
    return text_string(&sum);
}

static void draw_statement(Drawing *drawing, Text *text, int kind)
{
    Arena *arena = drawing->arena;
    const char *target = draw_level(drawing), *sign = between(drawing, 0, 2) ? "=" : "+=";
    int first = between(drawing, MARGIN, MARGIN + 2),
        end = ROWS - between(drawing, MARGIN, MARGIN + 2);
    const char *row = arena_format(arena, "%d", between(drawing, MARGIN, ROWS - MARGIN - 1));
    const char *columns = arena_format(arena, "y in %d:%d", MARGIN, COLUMNS - MARGIN);
    if (kind < 4)
        text_format(text, "if t %% %d == 0 { map x in %d:%d, %s { %sx, y] %s %s } }\n",
                    kind == 3 ? 2 : 1, first, end, columns, target, sign,
                    draw_sum(drawing, target, "x", "y"));
    else if (kind == 4)
        text_format(text, "map %s { %s%s, y] %s %s }\n", columns, target, row, sign,
                    draw_sum(drawing, target, row, "y"));
    else if (kind == 5)
        text_format(text, "map x in 0:2, %s { %s%s - x, y] %s %s }\n", columns, target, row, sign,
                    draw_sum(drawing, target, row, "y"));
    else if (kind == 6)
        text_format(text, "for s in 0:3 { %si64(at[s]) %% %d, (s + t) %% %d] %s gain * f64(s) }\n",
                    target, ROWS, COLUMNS, sign);
    else if (kind == 7)
        text_format(text, "map x in 0:%d, %s, k in 0:2 { %sx + 2 * k, y - k] += 1 }\n", ROWS - 2,
                    columns, target);
    else
        text_format(text, "probe[t] += %s\n", draw_sum(drawing, NULL, row, "4"));
}

static const char *draw_kernel(Drawing *drawing)
{
    Text text = {.arena = drawing->arena};
    const char *grid = arena_format(drawing->arena, "%d, %d]", ROWS, COLUMNS);
    text_format(&text,
                "kernel k(a: f64[%s, b: f64[%s, r: f64[3, %s, p: f64[2, %s, history: f64[6, %s,\n"
                "         at: u8[3], probe: f64[5]) {\n"
                "time: for t in %s {\nvar gain = 1 / f64(t + 3)\n",
                grid, grid, grid, grid, grid, between(drawing, 0, 2) ? "0:5" : "4:-1:-1");
    int count = between(drawing, 2, 5), dense = between(drawing, 0, count - 1);
    for (int k = 0; k < count; k++)
        draw_statement(drawing, &text, k == dense ? 0 : between(drawing, 0, 8));
    text_append(&text, "}\n}\n");
    return text_string(&text);
}

static const char *draw_step(Drawing *drawing)
{
    static const char *const shapes[] = {"1", "3", "2,3", "1,4 patch=2", "2,2 slab=6"};
    int steps = between(drawing, 2, 4), parts = between(drawing, 1, 3);
    return arena_format(drawing->arena, "time_tile time steps=%d parts=%d sizes=%s", steps, parts,
                        shapes[between(drawing, 0, COUNT_OF(shapes) - 1)]);
}

static void random_time_loops_keep_their_bits(void **state)
{
    Fixture *fixture = *state;
    const char *asked = getenv("ROUNDS");
    int rounds = asked ? (int)strtol(asked, NULL, 10) : 600, tiled = 0;
    for (int seed = 0; seed < rounds; seed++) {
        Fixture round = {.arena = arena_create(fixture->arena)};
        round.diagnostics.arena = round.arena;
        Drawing drawing = {round.arena, {(uint64_t)seed}};
        const char *kernel = draw_kernel(&drawing), *step = draw_step(&drawing);
        Graph *original = fixture_kernel(&round, kernel),
              *graph = graph_clone(round.arena, original);
        Optimizer optimizer = {
            .graph = graph, .target = target_generic(), .diagnostics = &round.diagnostics};
        Script script = {0};
        assert_true(script_parse(round.arena, "test.script", step, &script, &round.diagnostics));
        /* A boundary that reads what it writes may race, and then means nothing. */
        if (analysis_validate(analysis_create(round.arena), original, BOUNDS_OF_SOURCE,
                              &round.diagnostics) &&
            script_run(&optimizer, script)) {
            const char *difference = results_difference(round.arena, original, graph);
            if (difference)
                fail_msg("seed %d: %s\n%s\n%s", seed, difference, kernel, step);
            tiled++;
        }
        arena_destroy(round.arena);
    }
    assert_true(tiled > rounds / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(random_time_loops_keep_their_bits)};
    return cmocka_run_group_tests_name("time_tile_random", tests, NULL, NULL);
}
