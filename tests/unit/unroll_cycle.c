/* The step `unroll_cycle`. */
#include "tests/support/fixture.h"

/* The scalars are stored afterwards, so their last values are compared too. */
static Graph *cycling(Fixture *fixture, const char *start, const char *range, const char *change)
{
    const char *text = arena_format(fixture->arena,
                                    "kernel k(n: size, steps: size, u: f64[3, n], last: i64[3]) {\n"
                                    "  var a = 0\n  var b = 1\n  var c = 2\n  %s\n"
                                    "  time: for t in %s {\n"
                                    "    map i in 0:n { u[a, i] = 0.5 * u[a, i] + t }\n"
                                    "    %s\n"
                                    "  }\n"
                                    "  last[0] = a\n  last[1] = b\n  last[2] = c\n}\n",
                                    start, range, change);
    return fixture_kernel(fixture, text);
}

static void unrolls_by_the_period(void **state)
{
    static const struct {
        const char *range, *change;
        int period;
    } cases[] = {
        {"0:steps", "a = 1 - a", 2},
        {"3:steps", "a = (a + 1) % 3\n c += 1", 3},
        {"steps:0:-2", "var w = a\n a = b\n b = c\n c = w", 3},
        {"0:steps", "if a == 0 { a = 2 } else { a = 0 }", 2},
        {"0:steps", "a = (a + 1) % 3\n b *= -1", 6},
        {"0:steps", "a = 1 - a\n if t > n { b = 1 - b }", 2},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        Graph *graph = cycling(*state, "", cases[k].range, cases[k].change);
        fixture_apply(*state, graph, "unroll_cycle time\nsimplify");
        assert_int_equal(graph_census(graph->arena, graph).maps, 2 * cases[k].period - 1);
        for_each_node (node, graph->body)
            for_each (assignment, node->assignments)
                assert_true(assignment->target->variable->rank != 2 ||
                            index_is_constant(assignment->target->subscripts[0], NULL));
    }
}

static void refuses_what_may_not_cycle(void **state)
{
    const char *no_cycle = "surely goes through a cycle", *script = "unroll_cycle time";
    fixture_refuse(*state, cycling(*state, "", "0:steps", "c += 1"), script, no_cycle);
    fixture_refuse(*state, cycling(*state, "", "0:steps", "a = 1"), script, no_cycle);
    fixture_refuse(*state, cycling(*state, "", "0:steps", "if t > n { a = 1 - a }"), script,
                   no_cycle);
    fixture_refuse(*state, cycling(*state, "if n > 2 { a = 1 }", "0:steps", "a = 1 - a"), script,
                   "no integer that is a constant");
    fixture_refuse(*state, cycling(*state, "", "0:steps", "if t == n { continue }\n a = 1 - a"),
                   script, "continue");
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(unrolls_by_the_period),
                                       FIXTURE_TEST(refuses_what_may_not_cycle)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
