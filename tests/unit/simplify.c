/* Each pass of `simplify` acts where it may and holds back where it must. */
#include "base/random.h"
#include "tests/support/fixture.h"
#include "tests/support/program_generator.h"
#include "tests/support/step_cases.h"

#define KERNEL(body) "kernel k(n: size, x: f64[n + 4], y: f64[n + 4], z: f64[n + 4]) {\n" body "\n}"

#define GRAPH(attributes, body)                                                                 \
    "<graph name='k' " attributes "><size name='n'/><array name='x' type='f64' shape='n + 4'/>" \
    "<array name='y' type='f64' shape='n + 4'/>" body "</graph>"
#define DO(label, assignment) "<tasklet label='" label "'><do>" assignment "</do></tasklet>"
#define STATE(label, assignment) \
    "<state label='" label "'>" DO(label "_work", assignment) "</state>"
#define MAP(label, range, assignment) \
    "<map label='" label "' over='i in " range "'>" DO(label "_work", assignment) "</map>"

static const StepCase values[] = {
    {"constants reach their uses",
     KERNEL("var a = 2.0\nvar b = a * 3.0\nm: map i in 0:n { y[i] = b * x[i] }"),
     "y[i] = 6.0 * x[i]|label='m'", "<transient"},
    {"a constant table is read at constant subscripts only",
     "const w: f64[2] = [0.25, 0.75]\nconst v: f64[2] = [3.0, 4.0]\n" KERNEL(
         "map i in 0:n { y[i] = w[1] * v[i % 2] }"),
     "0.75 * v[i % 2]|<constant name='v'", "<constant name='w'"},
    {"floating identities and libm are left alone",
     KERNEL("var o = 0.0\ny[0] = x[0] * o\ny[1] = x[1] + o\ny[2] = exp(o + 0.5)\ny[3] = o / o"),
     "x[0] * 0.0|x[1] + 0.0|exp(0.5)|0.0 / 0.0", NULL},
    {"a scalar that a loop changes is not constant in it or after it",
     KERNEL("var a = 1.0\nfor i in 0:n {\ny[i] = a\na = 2.0\n}\nz[0] = a"), "y[i] = a|z[0] = a",
     NULL},
    {"nor is one that a branch changes", KERNEL("var a = 1.0\nif x[0] > 1.0 { a = 2.0 }\nz[0] = a"),
     "z[0] = a|a = 1.0", NULL},
    {"nor one that a call or a callback may change",
     "<graph name='f'><array name='r' type='f64'/>" DO("t", "r = r + 1.0") "</graph>" GRAPH(
         "", "<function name='poke' parameters='f64*'/><transient name='a' type='f64'/>"
             "<transient name='b' type='f64'/>" DO("a", "a = 1.0")
                 DO("b", "b = 1.0") "<nested label='c' graph='f'><pass to='r'>a</pass></nested>" DO(
                     "p", "poke(&amp;b)") DO("u", "y[0] = a + b")),
     "y[0] = a + b|a = 1.0|b = 1.0", NULL},
    {"index expressions reach subscripts",
     KERNEL(
         "for t in 0:n {\nvar before = t % 3\nvar now = (before + 1) % 3\ny[now] += x[before]\n}"),
     "x[t % 3]", "<transient"},
    {"C's int arithmetic becomes an index where it is exact",
     GRAPH("", "<symbol name='steps' type='i32'/><loop label='l' over='t in 0:min(steps, 9)'>"
               "<transient name='a' type='i32'/>" DO("a", "a = remainder(i32(t), 3i32)")
                   DO("u", "y[i64(a + 1i32)] += x[i64(a)]") "</loop>"),
     "y[t % 3 + 1] += x[t % 3]", "<transient"},
    {"a narrowing that may wrap stays",
     GRAPH("",
           "<transient name='a' type='u8'/>" DO("a", "a = u8(n + 254)") DO("u", "y[0] = f64(a)")),
     "u8(n + 254)", NULL},
    {"an index that would overflow is not built",
     KERNEL("var a = 4611686018427387904 * (n // 1000)\ny[0] = 4 * a"), "4 * (4611686018427387904",
     NULL},
    {"a copy of a scalar holds until either changes",
     KERNEL("var a = x[0]\nvar b = a\ny[0] = b\na = x[1]\ny[1] = b\ny[2] = a"), "y[0] = a|y[1] = b",
     NULL},
    {"bindings of symbols dissolve, and those of data stay",
     GRAPH("",
           "<scope label='s'><bind name='h'>n // 2</bind>"
           "<transient name='t' type='f64' shape='h'/>" MAP("a", "0:h", "t[i] = 2.0 * x[i]")
               MAP("b", "0:h",
                   "y[i] = t[h - 1 - i]") "</scope>"
                                          "<scope label='d'><bind name='p'>i64(x[0])</bind>" DO(
                                              "u", "x[p] = 3.0") DO("v", "y[p] = 3.0") "</scope>"),
     "shape='n // 2'|<scope label='d'", "<scope label='s'"},
};

static const StepCase control[] = {
    {"constant and provable branches",
     KERNEL("var on = 1\nif on > 0 { y[0] = 1.0 } else { y[0] = 2.0 }\n"
            "for i in 0:n {\nif i < n { z[i] = 3.0 }\nif i < 0 { z[i] = 4.0 }\n}"),
     "y[0] = 1.0|z[i] = 3.0", "<branch|2.0|4.0"},
    {"an undecided branch stays", KERNEL("for i in 0:n { if i < 2 { z[i] = 3.0 } }"), "<branch",
     NULL},
    {"empty and zero-trip loops go",
     KERNEL("for i in n:0 { y[i] = 1.0 }\nmap i in 0:n, j in 3:3 { z[i] = 1.0 }\n"
            "for i in 0:n { var t = x[i] }\nwhile 1 > 2 { y[0] = 1.0 }\n"
            "once: for i in 0:1 { x[i] = 5.0 }"),
     "label='once'", "<map|while|= 1.0|0:n"},
    {"what follows a jump goes",
     KERNEL("for i in 0:n {\ny[i] = 1.0\nif x[i] > 1.0 { break } else { continue }\nz[i] = 2.0\n}"),
     "<break", "<continue|2.0"},
    {"an early return becomes a branch",
     "kernel f(x: f64[2]) {\nif x[0] > 1.0 { return }\nx[1] = 0.0\nif x[0] > 0.7 { return }\n"
     "x[0] = 0.0\n}\n" KERNEL("f(x[0:2])\ny[0] = x[1]"),
     "<branch", "<scope|<break|<else"},
    {"a return from inside a loop stays a jump",
     "kernel f(x: f64[3]) {\nfor i in 0:2 { if x[i] > 1.0 { return } }\nx[2] = 0.0\n}\n" KERNEL(
         "f(x[0:3])\ny[0] = x[2]"),
     "<scope label='f'|<break", NULL},
    {"states fuse in order",
     GRAPH("", STATE("a", "y[0] = x[0]") "<state label='empty'/>" STATE("b", "x[0] = 3.0")),
     "<state label='a'", "label='b'|label='empty'"},
    {"a machine with one path becomes a chain",
     GRAPH(
         "machine='true'",
         "<transient name='k' type='i64'/>" STATE("a", "y[0] = 1.0") STATE("c", "y[k] = y[1] + 2.0")
             STATE("lost", "y[3] = 9.0") STATE(
                 "b",
                 "y[1] = y[0]") "<transition from='a' to='lost' if='n + 1 &lt; n'/><transition from='a' to='b'/>"
                                "<transition from='a' to='lost'/><transition from='lost' to='a'/>"
                                "<transition from='b' to='c'><do>k = 2</do></transition>"),
     "y[2] = y[1] + 2.0", "machine|9.0|<transient"},
    {"a machine with a cycle keeps it, and fuses what it can",
     GRAPH(
         "machine='true'",
         "<transient name='k' type='i64'/><transient name='idle' type='i64'/>"
         "<state label='start'/>" STATE("a", "y[k] += 1.0") STATE(
             "b",
             "x[k] = y[k]") "<transition from='start' to='a'><do>k = 0</do></transition>"
                            "<transition from='a' to='b'><do>k = k + 1</do><do>idle = k</do></transition>"
                            "<transition from='b' to='a' if='k &lt; n'/>"),
     "from='a' to='a'|y[k] += 1.0", "label='b'|idle"},
};

static const StepCase writes[] = {
    {"what no result needs goes, in chains and cycles",
     KERNEL("var a[i] = x[i] + 1.0\nvar b[i] = a[i] * 2.0\nvar count = 0\n"
            "for i in 0:n {\ncount = count + 1\ny[i] = 1.0\n}"),
     "y[i] = 1.0", "<transient|<map"},
    {"a pure call goes with its function, and a callback stays",
     GRAPH(
         "",
         "<function name='quiet' parameters='f64' result='f64' pure='true'/>"
         "<function name='loud' parameters='f64' result='f64'/><transient name='a' type='f64'/>" DO(
             "q", "a = quiet(x[0])") DO("l", "a = loud(x[1])") DO("m", "a = loud(x[2])")),
     "loud(x[1])|loud(x[2])", "quiet"},
    {"a zero fill that is wholly overwritten goes",
     KERNEL(
         "var t: f64[n]\nmap i in 0:n { t[i] = 2.0 * x[i] }\nmap i in 0:n { y[i] = t[i] + 1.0 }"),
     "<transient", "0.0"},
    {"so does one of which only the overwritten part is read",
     KERNEL("var t: f64[n + 2]\nmap i in 1:n { t[i] = 2.0 * x[i] }\n"
            "map i in 1:n { y[i] = t[i] + 1.0 }"),
     "<transient", "0.0"},
    {"one that shows through stays",
     KERNEL(
         "var t: f64[n]\nmap i in 1:n { t[i] = 2.0 * x[i] }\nmap i in 0:n { y[i] = t[i] + 1.0 }"),
     "0.0", NULL},
    {"one that an interior and its borders overwrite together goes",
     KERNEL(
         "var t: f64[n + 2]\nmap i in 1:n + 1 { t[i] = 2.0 * x[i] }\nt[0] = 1.0\nt[n + 1] = 1.0\n"
         "map i in 0:n { y[i] = t[i] + t[i + 2] }"),
     "<transient", "0.0"},
    {"an overwritten argument",
     KERNEL("a: map i in 1:n { y[i] = 7.0 }\nb: for i in 0:n { y[i] = x[i] }"), "label='b'", "7.0"},
    {"strided, guarded, shorter and updating writes kill nothing",
     KERNEL(
         "map i in 0:n { y[i] = 7.0 }\nmap i in 0:n:2 { y[i] = 1.0 }\n"
         "map i in 0:n { z[i] = 8.0 }\nmap i in 0:n { if x[i] > 1.0 { z[i] = 1.0 } }\n"
         "map i in 0:n { x[i] = 9.0 }\nmap i in 1:n { x[i] = 6.0 }\nmap i in 0:n { x[i] += 1.0 }"),
     "7.0|8.0|9.0|6.0", NULL},
    {"nor does a write that comes only after an update",
     KERNEL("var t = 7.0 * x[0]\nfor i in 0:3 {\nif i > 1 { t = x[1] }\nt max= x[0]\n}\ny[0] = t"),
     "7.0", NULL},
    {"nor does a write that a jump may skip",
     KERNEL("for t in 0:2 {\ny[0] = 7.0\nif x[t] > 1.0 { break }\ny[0] = 1.0\n}"), "7.0", NULL},
    {"a write that the next iteration reads stays",
     KERNEL("var t = x[0]\nfor i in 0:n {\ny[i] = t\nt = x[i] * 7.0\n}\nt = 5.0 * x[1]"), "7.0",
     "5.0"},
    {"within one tasklet",
     GRAPH("",
           "<tasklet label='t'><do>let u = x[0] * 9.0</do><do>y[0] = 7.0</do><do>y[0] = x[1]</do>"
           "<do>y[1] = 8.0</do><do>if x[0] > 1.0: y[1] = 1.0</do></tasklet>"),
     "8.0", "7.0|9.0"},
    {"a scalar that serves one iteration is declared in it",
     KERNEL("var t = 0.0\nl: for i in 0:n {\nt = x[i] * x[i]\ny[i] = t + t\n}"),
     "over='i in 0:n'>\n      <transient name='t'", "0.0"},
    {"a scalar that carries a value is not",
     KERNEL("var t = 0.0\nl: for i in 0:n {\nif i == 0 or x[i] > 1.0 { t = x[i] }\ny[i] = t\n}"),
     "<transient name='t'", "over='i in 0:n'>\n      <transient"},
};

static const StepCase copies[] = {
    {"a copy of an unchanged source, with offsets",
     KERNEL("var t = x[2:n + 3]\nuse: map i in 0:n { y[i] = t[i] * t[i + 1] }\nx[2] = 0.0"),
     "y[i] = x[i + 2] * x[i + 3]|label='use'", "<transient"},
    {"a copy of a row",
     "kernel k(n: size, A: f64[n, n], y: f64[n]) {\n"
     "for r in 0:n {\nvar t = A[r, :]\nmap i in 0:n { y[i] += t[n - 1 - i] }\n}\n}",
     "A[r, ", "<transient"},
    {"a snapshot stays",
     KERNEL("var t = x\nmap i in 0:n { x[i] = t[i // 2] + 1.0 }\ny[i] = t[i] * x[i]"), "<transient",
     NULL},
    {"a copy that is changed stays", KERNEL("var t = x\nt[0] = 3.0\ny[i] = t[i] * x[i]"),
     "<transient", NULL},
    {"a transposed copy stays",
     "kernel k(n: size, A: f64[n, n], B: f64[n, n]) {\nvar t[i, j] = A[j, i]\nB[i, j] += t[i, j]\n}",
     "<transient", NULL},
    {"a copy with its own placement stays",
     GRAPH("", "<transient name='t' type='f64' shape='n' alignment='64'/>" MAP(
                   "a", "0:n", "t[i] = x[i]") MAP("b", "0:n", "y[i] += t[i]")),
     "<transient", NULL},
    {"parts copied by earlier iterations stay",
     GRAPH("",
           "<transient name='t' type='f64' shape='n, 2'/><loop label='l' over='r in 0:n'>" MAP(
               "a", "0:2", "t[r, i] = x[i + r]") MAP("b", "0:2", "y[i] += t[r // 2, i]") "</loop>"),
     "<transient", NULL},
    {"a result that is only copied out is computed in place",
     KERNEL("var t: f64[n]\nmake: map i in 0:n { t[i] = 2.0 * x[i] }\n"
            "scan: for i in 1:n { t[i] += t[i - 1] }\nout: y[3:n + 3] = t"),
     "label='make'|label='scan'|y[i + 3] += y[i + 2]", "<transient|label='out'"},
    {"not if the destination is read meanwhile",
     KERNEL("var t[i] = y[i] + y[i + 1]\ny[1:n + 4] = t"), "<transient", NULL},
    {"nor if the copy may be skipped",
     KERNEL("for r in 0:2 {\nvar t[i] = x[i] + r\nif z[r] > 1.0 { break }\ny = t\n}"), "<transient",
     NULL},
    {"nor if more is computed than is copied", KERNEL("var t[i] = 2.0 * x[i]\ny[0:n] = t[0:n]"),
     "<transient", NULL},
};

/* ---- Random programs, in which the passes meet. */

typedef struct {
    Random random;
    Text text;
    bool may_call;
} Writer;

static const char *pick(Writer *writer, const char *const *choices, int count)
{
    return choices[random_between(&writer->random, 0, count - 1)];
}

#define PICK(writer, ...) \
    pick(writer, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static void write_block(Writer *writer, int depth, bool is_in_loop);

static void write_statement(Writer *writer, int depth, bool is_in_loop)
{
    Text *text = &writer->text;
    const char *to = PICK(writer, "x", "y", "s", "t", "s", "t");
    const char *from = PICK(writer, "x", "y", "s", "t");
    const char *scalar = PICK(writer, "a", "b");
    const char *place = PICK(writer, "0", "1", "p", "q", "n + 1");
    const char *value = PICK(writer, "a", "b", "1.5", "a + b", "x[p]", "t[q] * 0.5", "s[1]", "p");
    const char *range = PICK(writer, "0:n + 3", "0:n + 3", "1:n + 2", "0:n + 3:2", "0:p", "n:2");
    const char *test = PICK(writer, "a > 1.0", "x[q] > 1.0", "p == 1", "n > 1", "q < 3", "p > q");
    switch (random_between(&writer->random, 0, depth < 2 ? 11 : 8)) {
    case 0:
        text_format(text, "%s = %s\n", scalar, value);
        break;
    case 1:
        text_format(text, "%s = ", PICK(writer, "p", "q"));
        text_format(text, "%s\n", PICK(writer, "1", "2", "p", "q", "n % 3", "(p + q + 1) % 3"));
        break;
    case 2:
        text_format(text, "%s[%s] %s %s\n", to, place, PICK(writer, "=", "=", "+="), value);
        break;
    case 3:
        text_format(text, "map i in %s { %s[i] = %s[i] }\n", range, to, from);
        break;
    case 4:
        text_format(text, "%s%s = %s", to, "[1:n + 3]", from);
        text_format(text, "%s\n", PICK(writer, "[0:n + 2]", "[1:n + 3]"));
        break;
    case 5:
        text_format(text, "map i in %s { %s[i] = %s[i] + %s }\n", range, to, from, scalar);
        break;
    case 6:
        text_format(text, "%s = %s\n", to, PICK(writer, from, "2.0"));
        break;
    case 7:
        text_format(text, "if %s { %s }\n", test,
                    is_in_loop ? PICK(writer, "break", "continue", "return") : "return");
        break;
    case 8:
        if (writer->may_call)
            text_format(text, "f(n, %s, %s, %s)\n", value, from, to);
        break;
    case 9:
        text_format(text, "for r%d in 0:%s {\n", depth, PICK(writer, "2", "n", "p"));
        write_block(writer, depth + 1, true);
        text_append(text, "}\n");
        break;
    default:
        text_format(text, "if %s {\n", test);
        write_block(writer, depth + 1, is_in_loop);
        text_append(text, "} else {\n");
        write_block(writer, depth + 1, is_in_loop);
        text_append(text, "}\n");
    }
}

static void write_block(Writer *writer, int depth, bool is_in_loop)
{
    for (int count = random_between(&writer->random, depth ? 0 : 3, depth ? 3 : 8); count; count--)
        write_statement(writer, depth, is_in_loop);
}

static void write_kernel(Writer *writer, const char *name)
{
    text_format(&writer->text,
                "kernel %s(n: size, a: f64, x: f64[n + 3], y: f64[n + 3]) {\n"
                "var s: f64[n + 3]\nvar t: f64[n + 3]\nvar b = 0.5\nvar p = 0\nvar q = 2\n",
                name);
    write_block(writer, 0, false);
    text_append(&writer->text, "}\n");
}

/* Every transition spends fuel, so that the machine ends. */
static void write_machine(Writer *writer)
{
    Text *text = &writer->text;
    int count = random_between(&writer->random, 1, 5);
    text_append(text, "<graph name='k'><size name='n'/><array name='x' type='i64' shape='3'/>"
                      "<transient name='p' type='i64'/><transient name='fuel' type='i64'/>" DO(
                          "p", "p = 1") DO("fuel", "fuel = 6") "<scope label='m' machine='true'>");
    for (int b = 0; b < count; b++) {
        const char *work = PICK(writer, "p = 2", "p = n % 3", "x[p] += 1", "x[1] = p", "x[1] = 5");
        const char *kind = PICK(writer, "state", "state", "scope", "branch");
        text_format(
            text, "<%s label='b%d' %s><tasklet label='t%d'><do>%s</do></tasklet></%s>", kind, b,
            kind[0] == 'b' ? PICK(writer, "if='n >= 0'", "if='n &lt; 0'", "if='p > 1'") : "", b,
            work, kind);
    }
    for (int t = random_between(&writer->random, 0, 2 * count); t; t--) {
        int from = random_between(&writer->random, 0, count - 1);
        int to = random_between(&writer->random, 0, count - 1);
        text_format(text, "<transition from='b%d' to='b%d' %s>", from, to,
                    to <= from ? "if='fuel > 0'"
                               : PICK(writer, "", "", "if='p > 1'", "if='1 > 2'"));
        text_format(text, "<do>%s</do></transition>",
                    to <= from ? "fuel = fuel - 1"
                               : PICK(writer, "p = 0", "p = p", "p = x[1] % 3"));
    }
    text_append(text, "</scope>" DO("last", "x[0] += p") "</graph>");
}

static void random_programs_keep_their_results(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 150; seed++) {
        Arena *arena = arena_create(NULL);
        Writer writer = {.random = {seed}, .text = {.arena = arena}};
        if (seed % 3 == 2) {
            write_machine(&writer);
        } else {
            write_kernel(&writer, "f");
            writer.may_call = true;
            write_kernel(&writer, "k");
        }
        step_case_result(arena, text_string(&writer.text),
                         seed % 3 ? "inline all\nsimplify" : "simplify");
        arena_destroy(arena);
    }
}

static void generated_graphs_keep_their_results(void **state)
{
    Fixture *fixture = *state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        Fixture trial = {.arena = arena_create(fixture->arena)};
        trial.diagnostics.arena = trial.arena;
        fixture_apply(&trial, program_generate(trial.arena, seed),
                      seed % 3 ? "try inline all\nsimplify" : "simplify");
        arena_destroy(trial.arena);
    }
}

/* Every other temporary is only a copy, and the second half of the chain feeds nothing. */
static void a_long_chain_keeps_only_its_work(void **state)
{
    Fixture *fixture = *state;
    Text text = {.arena = fixture->arena};
    text_append(&text, "kernel k(n: size, t0: f64[n], y: f64[n]) {\n");
    for (int t = 1; t <= 400; t++)
        text_format(&text, "var t%d: f64[n]\nmap i in 0:n { t%d[i] = t%d[i]%s }\n", t, t, t - 1,
                    t % 2 ? " + 1.0" : "");
    text_append(&text, "y = t200\n}");
    Graph *graph = fixture_kernel(fixture, text_string(&text));
    fixture_apply(fixture, graph, "simplify");
    Census census = graph_census(fixture->arena, graph);
    assert_int_equal(census.maps, 100);
    assert_int_equal(census.transients, 99);
}

int main(void)
{
    const char *script = "inline all\nsimplify";
    const struct CMUnitTest properties[] = {
        cmocka_unit_test(random_programs_keep_their_results),
        FIXTURE_TEST(generated_graphs_keep_their_results),
        FIXTURE_TEST(a_long_chain_keeps_only_its_work),
    };
    return step_cases_run("values", values, COUNT_OF(values), "simplify") +
           step_cases_run("control", control, COUNT_OF(control), script) +
           step_cases_run("writes", writes, COUNT_OF(writes), "simplify all") +
           step_cases_run("copies", copies, COUNT_OF(copies), "simplify") +
           cmocka_run_group_tests(properties, NULL, NULL);
}
