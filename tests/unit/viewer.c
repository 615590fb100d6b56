/* The outline and the pictures. UPDATE_GOLDEN=1 rewrites the files in tests/golden/view. */
#include "viewer/view.h"

#include "base/file.h"
#include "tests/support/fixture.h"
#include "viewer/canvas.h"

#include <stdlib.h>

static Graph *sample(Fixture *fixture)
{
    return fixture_xml(fixture, file_read_source(fixture->arena, "tests/formats/version1.xml",
                                                 &fixture->diagnostics));
}

static const char *shown(Fixture *fixture, void (*view)(const Graph *, Text *), const Graph *graph)
{
    Text out = {.arena = fixture->arena};
    view(graph, &out);
    return text_string(&out);
}

static void plain_dot(const Graph *graph, Text *out)
{
    assert_true(view_dot(graph, &(ViewOptions){0}, out, &(Diagnostics){.arena = out->arena}));
}

static void assert_golden(Fixture *fixture, const char *name, const char *text)
{
    const char *path = arena_format(fixture->arena, "tests/golden/view/%s", name);
    const char *update = getenv("UPDATE_GOLDEN");
    if (update && strcmp(update, "1") == 0)
        assert_true(files_write(&(OutputFile){path, text, strlen(text)}, 1, &fixture->diagnostics));
    const char *expected = file_read_source(fixture->arena, path, &fixture->diagnostics);
    assert_non_null(expected);
    assert_string_equal(text, expected);
}

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void test_outline(void **state)
{
    Fixture *fixture = *state;
    assert_golden(fixture, "tour.txt", shown(fixture, view_outline, sample(fixture)));
}

static void test_dot(void **state)
{
    Fixture *fixture = *state;
    assert_golden(fixture, "tour.dot", shown(fixture, plain_dot, sample(fixture)));
}

static void test_graphviz_draws_it(void **state)
{
    Fixture *fixture = *state;
    Text svg = {.arena = fixture->arena}, png = {.arena = fixture->arena};
    assert_true(
        view_picture(sample(fixture), &(ViewOptions){0}, "svg", &svg, &fixture->diagnostics));
    assert_int_equal(occurrences(text_string(&svg), "trace(next, &amp;sums[t])"), 1);
    assert_true(view_picture(fixture_xml(fixture, "<weir version='1'><graph name='node'/></weir>"),
                             &(ViewOptions){0}, "png", &png, &fixture->diagnostics));
    assert_memory_equal(png.bytes, "\x89PNG", 4);
}

static void test_data_passes_through_a_map(void **state)
{
    Fixture *fixture = *state;
    const char *dot =
        shown(fixture, plain_dot,
              fixture_xml(fixture, "<weir version='1'><graph name='g'><size name='n'/>"
                                   "<array name='x' type='f64' shape='n'/>"
                                   "<array name='s' type='f64' shape='1'/>"
                                   "<map over='i in 0:n'><tasklet><do>s[0] += x[i]</do>"
                                   "</tasklet></map></graph></weir>"));
    assert_int_equal(occurrences(dot, "label=\"x\""), 1);
    assert_int_equal(occurrences(dot, "label=\" x[0:n] \""), 1);
    assert_int_equal(occurrences(dot, "label=\" x[i] \""), 1);
    assert_int_equal(occurrences(dot, "label=\" s[0] += \", color=\"#666666\", style=dashed"), 2);
}

static void test_a_callee_is_drawn_once(void **state)
{
    Fixture *fixture = *state;
    const char *dot = shown(fixture, plain_dot, sample(fixture));
    assert_int_equal(occurrences(dot, "call search"), 2);
    assert_int_equal(occurrences(dot, "found = k"), 1);
}

static void test_labels_are_escaped_and_shortened(void **state)
{
    Fixture *fixture = *state;
    Text out = {.arena = fixture->arena};
    Canvas canvas = {.arena = fixture->arena, .out = &out};
    canvas_node(&canvas, "\"a\\N\" &lt;\nb", "shape=box");
    assert_string_equal(text_string(&out),
                        "n1 [label=\"\\\"a\\\\N\\\" &amp;lt;\\nb\", shape=box]\n");
    canvas_node(&canvas, arena_format(fixture->arena, "%020000d", 1), "shape=box");
    assert_in_range(out.length, 100, 600);
    assert_int_equal(occurrences(text_string(&out), "\\n...\""), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_outline),
        FIXTURE_TEST(test_dot),
        FIXTURE_TEST(test_graphviz_draws_it),
        FIXTURE_TEST(test_data_passes_through_a_map),
        FIXTURE_TEST(test_a_callee_is_drawn_once),
        FIXTURE_TEST(test_labels_are_escaped_and_shortened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
