/* Saved graphs: what is kept, what may be left out, and how faults are reported. */
#include "serialize/xml.h"

#include "base/file.h"
#include "base/random.h"
#include "graph/edit.h"
#include "graph/linkage.h"
#include "graph/validate.h"
#include "tests/support/fixture.h"

#include <glob.h>
#include <math.h>

static Graph *try_bytes(Fixture *fixture, const char *bytes, size_t length, const char *entry)
{
    Text contents = {.arena = fixture->arena};
    text_append_bytes(&contents, bytes, length);
    fixture->diagnostics = (Diagnostics){.arena = fixture->arena};
    return xml_read(fixture->arena, "test.xml", &contents, entry, &fixture->diagnostics);
}

static Graph *reload(Fixture *fixture, const Graph *graph)
{
    const char *saved = fixture_saved(fixture, graph);
    Graph *loaded = fixture_xml(fixture, saved);
    assert_string_equal(fixture_saved(fixture, loaded), saved);
    return loaded;
}

static const char *read_file(Fixture *fixture, const char *path)
{
    fixture->diagnostics = (Diagnostics){.arena = fixture->arena};
    const char *text = file_read_source(fixture->arena, path, &fixture->diagnostics);
    assert_non_null(text);
    return text;
}

static const char *sample(Fixture *fixture)
{
    return read_file(fixture, "tests/formats/version1.xml");
}

/* A file in which `body` starts at line 2, column 1. */
static const char *file_with(Fixture *fixture, const char *body)
{
    return arena_format(
        fixture->arena,
        "<weir version='1'><graph name='f'><size name='k'/>"
        "<array name='y' type='f64' shape='k'/></graph><graph name='g'>"
        "<size name='n'/><array name='x' type='f64' shape='n'/>\n%s\n</graph></weir>",
        body);
}

static void assert_refused(Fixture *fixture, const char *text, const char *place,
                           const char *message)
{
    if (try_bytes(fixture, text, strlen(text), NULL))
        fail_msg("accepted %s", text);
    assert_contains(diagnostics_render(&fixture->diagnostics),
                    arena_format(fixture->arena, "test.xml:%s", place));
    assert_contains(diagnostics_render(&fixture->diagnostics), message);
}

static void test_sample_is_saved_as_it_was(void **state)
{
    Fixture *fixture = *state;
    assert_string_equal(fixture_saved(fixture, fixture_xml(fixture, sample(fixture))),
                        sample(fixture));
}

static void test_sample_means_what_it_says(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = fixture_xml(fixture, sample(fixture));
    assert_true(graph->may_reassociate);
    assert_true(graph->parameters.items[2]->is_size);
    assert_int_equal(graph->parameters.items[2]->type, TYPE_I32);
    assert_string_equal(graph->parameters.items[4]->name, "if");
    assert_string_equal(graph->functions.items[1]->name, "weight");
    assert_true(graph->functions.items[2]->parameters.items[1].is_pointer);
    assert_string_equal(graph->functions.items[2]->location.file, "other \"file\".weir");

    const Value *odd = graph->constants.items[0]->data;
    assert_true(isnan(odd[0].real) && odd[2].real == -INFINITY && signbit(odd[3].real));
    assert_int_equal(graph->body->transients.items[0]->storage, STORAGE_HEAP);

    Schedule schedule = fixture_node(graph, "rows")->schedule;
    assert_int_equal(schedule.threading, THREADS_PARALLEL);
    assert_int_equal(schedule.sharing, SHARING_DYNAMIC);
    assert_int_equal(fixture_node(graph, "dot")->library, LIBRARY_CONTRACT);
    assert_ptr_equal(fixture_node(graph, "skip")->body->first->target, fixture_node(graph, "down"));
    assert_ptr_equal(fixture_node(graph, "enough")->body->first->target,
                     fixture_node(graph, "once"));

    const Graph *callee = fixture_node(graph, "find")->callee;
    assert_ptr_equal(callee, fixture_node(graph, "again")->callee);
    const Assignment *assignments = fixture_node(callee, "reset")->assignments.items;
    assert_string_equal(location_brief(fixture->arena, assignments[0].location), "tour.weir:4");
    assert_string_equal(location_brief(fixture->arena, assignments[1].location), "tour.weir:5");
    assert_string_equal(fixture_node(graph, "scatter")->location.file, "test.xml");
}

static void test_every_kernel_round_trips(void **state)
{
    Fixture *fixture = *state;
    glob_t found;
    assert_int_equal(glob("{examples,tests/kernels}/*.weir", GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        reload(fixture, fixture_kernel(fixture, read_file(fixture, found.gl_pathv[i])));
    globfree(&found);
}

static void test_entry_is_chosen_by_name(void **state)
{
    Fixture *fixture = *state;
    const char *text = sample(fixture);
    assert_string_equal(try_bytes(fixture, text, strlen(text), "search")->name, "search");
    assert_null(try_bytes(fixture, text, strlen(text), "serch"));
    assert_contains(diagnostics_render(&fixture->diagnostics), "did you mean 'search'?");
}

static void test_encodings_and_line_ends_do_not_matter(void **state)
{
    Fixture *fixture = *state;
    const char *text = sample(fixture);
    Text windows = {.arena = fixture->arena}, wide = {.arena = fixture->arena};
    text_append(&windows, "\xef\xbb\xbf");
    text_append(&wide, "\xff\xfe");
    for (const char *c = text; c[1]; c++) {
        text_append_bytes(&windows, *c == '\n' ? "\r\n" : c, *c == '\n' ? 2 : 1);
        text_append_bytes(&wide, (char[]){*c, 0}, 2);
    }
    assert_string_equal(fixture_saved(fixture, fixture_xml(fixture, text_string(&windows))), text);
    Graph *graph = try_bytes(fixture, wide.bytes, wide.length, NULL);
    assert_non_null(graph);
    assert_string_equal(fixture_saved(fixture, graph), text);
    assert_null(try_bytes(fixture, wide.bytes, wide.length - 1, NULL));
}

static void test_labels_and_states_may_be_left_out(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = fixture_xml(
        fixture,
        file_with(fixture, "<map over='i in 0:n'><tasklet><do>\n x[i] = 1.0\n </do></tasklet></map>"
                           "<nested graph='f'><pass to='y'>x</pass><pass to='k'>n</pass></nested>"
                           "<state/><loop label='x_2' over='i in 0:n'/>"));
    assert_int_equal(fixture_node(graph, "x")->kind, NODE_MAP);
    assert_int_equal(fixture_node(graph, "x_2")->kind, NODE_LOOP);
    assert_int_equal(fixture_node(graph, "x_3")->kind, NODE_TASKLET);
    assert_ptr_equal(fixture_node(graph, "f")->state, fixture_node(graph, "x")->state);
    reload(fixture, graph);
}

static void test_clashing_names_are_kept_apart(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = fixture_xml(fixture, sample(fixture));
    Graph *callee = (Graph *)fixture_node(graph, "find")->callee;
    callee->name = "tour";
    fixture_node(graph, "row")->ranges.items[0].iterator->name = "i";
    node_set_label(callee, fixture_node(callee, "hit"), NULL);
    assert_contains(fixture_saved(fixture, graph), "sums[i] += A[i, i_2]");
    assert_contains(fixture_saved(fixture, graph), "<transition from=\"state_1\" to=\"start\"");

    Graph *loaded = reload(fixture, graph);
    assert_string_equal(loaded->name, "tour");
    assert_string_equal(fixture_node(loaded, "find")->callee->name, "tour_2");
}

static void test_any_name_in_c_survives(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = fixture_xml(fixture, read_file(fixture, "tests/formats/version1_linkage.xml"));
    graph->linkage->links.items[0].name = "\xce\xb1$1";
    assert_string_equal(reload(fixture, graph)->linkage->links.items[0].name, "\xce\xb1$1");
}

static void test_any_file_name_survives(void **state)
{
    Fixture *fixture = *state;
    char name[256] = {0};
    for (int byte = 1; byte < 256; byte++)
        name[byte - 1] = (char)(byte == '/' ? '%' : byte);
    Graph *graph = fixture_xml(fixture, file_with(fixture, ""));
    graph->location = (Location){arena_format(fixture->arena, "some/folder/%s", name), 3, 0};
    assert_string_equal(reload(fixture, graph)->location.file, name);
}

static void test_large_table_wraps_and_keeps_its_bits(void **state)
{
    Fixture *fixture = *state;
    enum { COUNT = 500 };
    Random random = {7};
    Value *data = arena_array(fixture->arena, Value, COUNT);
    for (int i = 0; i < COUNT; i++)
        data[i].real = ldexp(random_unit(&random) - 0.5, random_between(&random, -1070, 1020));
    const Index *extent = index_constant(fixture->arena, COUNT);
    Variable *table =
        variable_create(fixture->arena, VARIABLE_CONSTANT, "table", TYPE_F64, 1, &extent);
    table->data = data;
    Graph *graph = graph_create(fixture->arena, "g");
    vector_push(fixture->arena, &graph->constants, table);

    for (const char *line = fixture_saved(fixture, graph); *line; line = strchr(line, '\n') + 1)
        assert_in_range(strcspn(line, "\n"), 1, 100);
    const Value *loaded = reload(fixture, graph)->constants.items[0]->data;
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(loaded[i].bits, data[i].bits);
}

/* A map in a state of a machine costs the most elements for each level. */
static void test_deepest_graph_fits(void **state)
{
    Fixture *fixture = *state;
    Graph *graph = graph_create(fixture->arena, "g");
    Region *region = graph->body;
    for (int depth = 0;; depth++) {
        Range range = range_create(fixture->arena, "i", index_constant(fixture->arena, 0),
                                   index_constant(fixture->arena, 1));
        Node *map = map_create(graph, "level", NOWHERE, &range, 1);
        region_append(graph, region, map);
        region->is_machine = true;
        fixture->diagnostics = (Diagnostics){.arena = fixture->arena};
        if (!graph_validate(graph, &fixture->diagnostics)) {
            assert_in_range(depth, NESTING_LIMIT - 1, NESTING_LIMIT);
            node_delete(graph, map);
            break;
        }
        region = map->body;
    }
    reload(fixture, graph);

    Text deep = {.arena = fixture->arena};
    for (int depth = 0; depth < 300; depth++)
        text_append(&deep, "<scope>");
    assert_refused(fixture, file_with(fixture, text_string(&deep)), "2:", "nested too deeply");
}

static void test_faults_of_the_file(void **state)
{
    Fixture *fixture = *state;
    assert_refused(fixture, "", "1:1:", "the file is empty");
    assert_refused(fixture, "kernel f() {}", "1:1:", "malformed XML");
    assert_refused(fixture, "<svg/>", "1:1:", "not a saved graph");
    assert_refused(fixture, "<weir version='2'><future/></weir>",
                   "1:16:", "open it with a newer weir");
    assert_refused(fixture, "<weir><graph name='g'/></weir>", "1:1:", "'version' is required");
    assert_refused(fixture, "<!DOCTYPE weir [<!ENTITY a 'b'>]><weir/>",
                   "1:1:", "cannot have a DOCTYPE");
    assert_refused(fixture, "<weir version='1'><graph name='g'/>\n<graph name='g'/></weir>",
                   "2:14:", "already a graph 'g', on line 1");
}

static void test_faults_of_a_graph(void **state)
{
    Fixture *fixture = *state;
    static const char *const cases[][3] = {
        {"<branch if='n < 1'/>", "2:15:", "write < as &lt;"},
        {"<state>", "3:", "malformed XML"},
        {"<mpa/>", "2:1:", "there is no such element"},
        {"<taskle/>", "2:1:", "did you mean 'tasklet'?"},
        {"<state/><size name='m'/>", "2:9:", "cannot stand at this place in <graph>"},
        {"<tasklet>x[0] = 1.0</tasklet>", "2:1:", "invalid <tasklet>"},
        {"<map over='i in 0:n' sharing='fair'/>", "2:31:", "'static', 'dynamic'"},
        {"<value name='n' type='f32'/>", "2:14:", "'n' is already declared"},
        {"<value name='and' type='f32'/>", "2:14:", "cannot be declared"},
        {"<constant name='c' type='i8' shape='3'>1, 2</constant>", "2:1:", "needs 3 values"},
        {"<constant name='c' type='i8' shape='n'>1</constant>", "2:37:", "plain numbers"},
        {"<transient name='t' type='i8' shape='n' strides='1, 1'/>", "2:50:", "one stride"},
        {"<loop/>", "2:1:", "'over' and 'while'"},
        {"<break/>", "2:1:", "not inside a loop"},
        {"<scope label='s'/><break target='s'/>", "2:34:", "no loop or scope around"},
        {"<state label='a'/><state label='a'/>", "2:33:", "already used on line 2"},
        {"<state label='a'/><transition from='a' to='a'/>", "2:19:", "machine=\"true\""},
        {"<scope machine='true'><tasklet/></scope>", "2:23:", "inside a <state>"},
        {"<scope machine='true'><state label='a'/><transition from='a' to='b'/></scope>",
         "2:66:", "no block of this machine"},
        {"<nested graph='g'/>", "2:16:", "no graph 'g' above this one"},
        {"<nested graph='f'><pass to='k'>n</pass></nested>", "2:1:", "parameter 'y'"},
        {"<nested graph='f'><pass to='q'>n</pass></nested>", "2:29:", "no parameter 'q'"},
        {"<nested graph='f'><pass to='y'>n</pass></nested>", "2:32:", "takes an array"},
        {"<nested graph='f'><pass to='y'>x</pass><pass to='y'>x</pass></nested>",
         "2:40:", "passed twice"},
        {"<branch if='0 &lt; n and 0 &lt; q'/>", "2:33:", "'q'"},
        {"<!-- <a> --><tasklet><do><![CDATA[\nx[0] = q]]></do></tasklet>", "3:8:", "'q'"},
        {"<loop over='i in 0:n'/><branch if='i > 0'/>", "2:36:", "'i'"},
        {"<loop over='i in 0:n'><map over='j in 0:n'>\n<break source='k.weir' at='9:9'/></map></loop>",
         "3:1:", "<break source"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(fixture, file_with(fixture, cases[i][0]), cases[i][1], cases[i][2]);
}

static void test_late_lines_are_counted(void **state)
{
    Fixture *fixture = *state;
    Text body = {.arena = fixture->arena};
    for (int line = 2; line < 70000; line++)
        text_append(&body, "\r\n");
    text_append(&body, "  <mpa/>");
    assert_refused(fixture, file_with(fixture, text_string(&body)), "70000:3:", "<mpa/>");
}

/* Copies one word of the sample over another, which keeps most results well formed. */
static void test_damaged_files_are_refused_or_kept(void **state)
{
    Fixture *fixture = *state;
    static const char separators[] = " \n<>\"=[](),:/";
    const char *text = sample(fixture);
    Random random = {1};
    int accepted = 0;
    for (int round = 0; round < 400; round++) {
        const char *from = text + random_between(&random, 0, (int)strlen(text) - 1);
        const char *to = text + random_between(&random, 0, (int)strlen(text) - 1);
        from += strcspn(from, "\">"), to += strcspn(to, "\">");
        from += *from != 0, to += *to != 0;
        const char *damaged =
            arena_format(fixture->arena, "%.*s%.*s%s", (int)(to - text), text,
                         (int)strcspn(from, separators), from, to + strcspn(to, separators));
        Graph *graph = try_bytes(fixture, damaged, strlen(damaged), NULL);
        if (graph) {
            reload(fixture, graph);
            accepted++;
        } else {
            assert_int_equal(fixture->diagnostics.list.items[0].severity, SEVERITY_ERROR);
            assert_string_equal(fixture->diagnostics.list.items[0].location.file, "test.xml");
        }
    }
    assert_in_range(accepted, 1, 399);
}

static void test_schema_is_the_shipped_one(void **state)
{
    Fixture *fixture = *state;
    assert_string_equal(xml_schema(fixture->arena), read_file(fixture, "serialize/weir.xsd"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_sample_is_saved_as_it_was),
        FIXTURE_TEST(test_sample_means_what_it_says),
        FIXTURE_TEST(test_every_kernel_round_trips),
        FIXTURE_TEST(test_entry_is_chosen_by_name),
        FIXTURE_TEST(test_encodings_and_line_ends_do_not_matter),
        FIXTURE_TEST(test_labels_and_states_may_be_left_out),
        FIXTURE_TEST(test_clashing_names_are_kept_apart),
        FIXTURE_TEST(test_any_name_in_c_survives),
        FIXTURE_TEST(test_any_file_name_survives),
        FIXTURE_TEST(test_large_table_wraps_and_keeps_its_bits),
        FIXTURE_TEST(test_deepest_graph_fits),
        FIXTURE_TEST(test_faults_of_the_file),
        FIXTURE_TEST(test_faults_of_a_graph),
        FIXTURE_TEST(test_late_lines_are_counted),
        FIXTURE_TEST(test_damaged_files_are_refused_or_kept),
        FIXTURE_TEST(test_schema_is_the_shipped_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
