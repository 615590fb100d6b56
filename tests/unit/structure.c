/* structure. */
#include "tests/support/fixture.h"

#include "base/random.h"
#include "graph/print.h"

static Graph *machine(Fixture *fixture, const char *blocks)
{
    return fixture_xml(
        fixture, arena_format(fixture->arena,
                              "<weir version='1'><graph name='k' machine='true'><size name='n'/>"
                              "<array name='A' type='f64' shape='n + 1, n + 1'/>"
                              "<transient name='i' type='i64'/><transient name='j' type='i32'/>"
                              "%s</graph></weir>",
                              blocks));
}

static void guard_states_become_counted_loops(void **state)
{
    Graph *graph = machine(
        *state, "<state label='start'/><state label='rows'/><state label='columns'/>"
                "<state label='work'><tasklet><do>A[i, j] += 1.0</do></tasklet></state>"
                "<state label='end'><tasklet><do>A[0, n] = f64(i)</do></tasklet></state>"
                "<transition from='start' to='rows'><do>i = 0</do></transition>"
                "<transition from='rows' to='end' if='not i &lt; n'/>"
                "<transition from='rows' to='columns' if='i &lt; n'><do>j = 0i32</do></transition>"
                "<transition from='columns' to='work' if='i64(j) &lt;= i'/>"
                "<transition from='columns' to='rows'><do>i = i + 1</do></transition>"
                "<transition from='work' to='columns'><do>j += 1i32</do></transition>");
    fixture_apply(*state, graph, "structure all\nparallelize all");
    Census census = graph_census(graph->arena, graph);
    assert_int_equal(census.maps, 2);
    assert_int_equal(census.loops + census.branches, 0);
    assert_string_equal(
        ranges_text(graph->arena, NULL, fixture_node(graph, "columns.loop")->ranges),
        "j in 0:i + 1");
    fixture_refuse(*state, graph, "structure", "is not a state machine");
}

static void a_cycle_with_two_entries_is_refused(void **state)
{
    Graph *graph = machine(*state, "<state label='start'/><state label='a'/><state label='b'/>"
                                   "<transition from='start' to='a' if='n == 1'/>"
                                   "<transition from='start' to='b'/>"
                                   "<transition from='a' to='b' if='n == 2'/>"
                                   "<transition from='b' to='a' if='n == 3'/>");
    fixture_refuse(*state, graph, "structure", "entered at both 'a' and 'b'");
}

static void a_long_run_of_early_exits_stays_flat(void **state)
{
    Fixture *fixture = *state;
    Text text = {.arena = fixture->arena};
    for (int k = 0; k <= 300; k++)
        text_format(&text, "<state label='b%d'><tasklet><do>A[0, 0] += 1.0</do></tasklet></state>",
                    k);
    for (int k = 0; k < 300; k++)
        text_format(
            &text,
            "<transition from='b%d' to='b300' if='n == %d'/><transition from='b%d' to='b%d'/>", k,
            k, k, k + 1);
    Graph *graph = machine(fixture, text_string(&text));
    fixture_apply(fixture, graph, "structure");
    assert_false(graph->body->is_machine);
}

/* Each block records its visit. Transitions go back only while `i` counts down to zero. */
static const char *random_machine(Arena *arena, Random *random)
{
    Text text = {.arena = arena};
    int count = random_between(random, 2, 9);
    text_append(&text, "<state label='start'/>");
    for (int k = 0; k < count; k++) {
        text_format(&text, "<state label='b%d'>", k);
        if (random_between(random, 0, 3))
            text_format(&text,
                        "<tasklet><do>j = (j * 17i32 + %di32) %% 1009i32</do>"
                        "<do>A[0, 0] = A[0, 0] * 0.9 + f64(j)</do></tasklet>",
                        k + 1);
        text_append(&text, "</state>");
    }
    text_append(&text,
                "<transition from='start' to='b0'><do>i = 30</do><do>j = i32(n)</do></transition>");
    for (int k = 0; k < count; k++) {
        for (int exits = random_between(random, 0, 2); exits > 0; exits--)
            text_format(&text,
                        "<transition from='b%d' to='b%d' if='i > 0 and j %% 3i32 == %di32'>"
                        "<do>i += -1</do></transition>",
                        k, random_between(random, 0, count - 1), exits);
        if (k + 1 < count && random_between(random, 0, 7))
            text_format(&text, "<transition from='b%d' to='b%d'/>", k,
                        random_between(random, 0, 2) ? k + 1
                                                     : random_between(random, k + 1, count - 1));
    }
    return text_string(&text);
}

static void random_machines_keep_their_paths(void **state)
{
    Fixture *fixture = *state;
    int lifted = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        Graph *graph = machine(fixture, random_machine(fixture->arena, &(Random){seed}));
        fixture_apply(fixture, graph, "try structure");
        if (graph->body->is_machine)
            assert_contains(diagnostics_render(&fixture->diagnostics), "is entered at both");
        lifted += !graph->body->is_machine;
    }
    assert_true(lifted > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(guard_states_become_counted_loops),
        FIXTURE_TEST(a_cycle_with_two_entries_is_refused),
        FIXTURE_TEST(a_long_run_of_early_exits_stays_flat),
        FIXTURE_TEST(random_machines_keep_their_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
