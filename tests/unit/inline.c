/* Inlining keeps results through every kind of window, argument and control flow. */
#include "tests/support/step_cases.h"

#define RAMP                                             \
    "kernel ramp(len: size, x: f64[len]) {\n"            \
    "  step: map i in 0:len { x[i] = 2.0 * x[i] + i }\n" \
    "}\n"

#define DAMP                                  \
    "kernel damp(len: size, x: f64[len]) {\n" \
    "  if len < 2 { return }\n"               \
    "  walk: for j in 0:len {\n"              \
    "    if x[j] > 1.2 { return }\n"          \
    "    x[j] = 0.5 * x[j]\n"                 \
    "  }\n"                                   \
    "  x[0] += 3.0\n"                         \
    "}\n"

/* Callees for graphs that the kernel language cannot express. */
#define GRID                                              \
    "<graph name='grid'><size name='r'/><size name='c'/>" \
    "<array name='x' type='f64' shape='r, c'/>"           \
    "<map label='m' over='i in 0:r, j in 0:c'>"           \
    "<tasklet label='t'><do>x[i, j] = x[i, j] + f64(10 * i + j)</do></tasklet></map></graph>"

/* Comes back to its first block, counts down its by-value parameter, and has three ways out. */
#define MACHINE                                                                             \
    "<graph name='count' machine='true'><value name='k' type='i64'/>"                       \
    "<array name='x' type='f64' shape='2'/>"                                                \
    "<state label='start'><tasklet label='t'><do>x[0] = x[0] * 1.25</do></tasklet></state>" \
    "<state label='done'><tasklet label='u'><do>x[1] = f64(k)</do></tasklet></state>"       \
    "<return label='quit'/>"                                                                \
    "<transition from='start' to='quit' if='x[0] > 2.0'/>"                                  \
    "<transition from='start' to='start' if='k > 0'><do>k = k - 1</do></transition>"        \
    "<transition from='start' to='done' if='x[1] > 1.0'><do>k = k + 7</do></transition>"    \
    "</graph>"

#define CALLER "<graph name='main'><size name='n'/><size name='m'/>"

#define TABLE_USER(name, values)                                                          \
    "<graph name='" name "'><array name='x' type='f64' shape='2'/>"                       \
    "<constant name='w' type='f64' shape='2'>" values "</constant>"                       \
    "<map label='m' over='i in 0:2'><tasklet label='t'><do>x[i] = x[i] * w[i] + 1.0</do>" \
    "</tasklet></map></graph>"

#define FUNCTION_USER(name, attributes, argument)                   \
    "<graph name='" name "'><array name='x' type='f64' shape='2'/>" \
    "<function name='probe' result='f64' " attributes "/>"          \
    "<tasklet label='t'><do>x[0] = probe(" argument ")</do></tasklet></graph>"

#define CALL(label, graph) \
    "<nested label='" label "' graph='" graph "'><pass to='x' axes='a'>x[a]</pass></nested>"

#define CALLS(calls) "<graph name='main'><array name='x' type='f64' shape='2'/>" calls "</graph>"

static const StepCase cases[] = {
    {"a single state at the top level", RAMP "kernel k(n: size, x: f64[n]) { ramp(n, x) }",
     "label='ramp.step'", "<nested|<scope"},
    {"a single state joins the work beside it",
     GRID CALLER "<array name='A' type='f64' shape='n, m'/><array name='s' type='f64' shape='1'/>"
                 "<state label='only'><tasklet label='before'><do>s[0] = 1.0</do></tasklet>"
                 "<nested label='g' graph='grid'><pass to='r'>n</pass><pass to='c'>m</pass>"
                 "<pass to='x' axes='a b'>A[a, b]</pass></nested>"
                 "<tasklet label='after'><do>s[0] += 1.0</do></tasklet></state></graph>",
     "<state label='only'>|label='g.m'", "<state>|<scope"},
    {"offset, strided and reversed windows",
     RAMP "kernel k(n: size, x: f64[3 * n + 2]) {\n"
          "  ramp(n, x[2:n + 2])\n  ramp(n, x[1:3 * n + 1:3])\n  ramp(n, x[n:0:-1])\n}",
     "x[i + 2]|x[3 * i + 1]|label='ramp_2.step'|label='ramp_3.step'", "<nested"},
    {"rows and columns, in a map and in a loop",
     RAMP "kernel k(n: size, m: size, A: f64[n, m]) {\n"
          "  map r in 0:n { ramp(m, A[r, :]) }\n  for c in 0:m { ramp(n, A[:, c]) }\n}",
     "A[r, i]|A[i, c]", "<nested|<scope"},
    {"a flat array seen as a matrix",
     GRID CALLER "<array name='v' type='f64' shape='n * m + 1'/><nested label='g' graph='grid'>"
                 "<pass to='r'>n</pass><pass to='c'>m</pass>"
                 "<pass to='x' axes='a b'>v[a * m + b + 1]</pass></nested></graph>",
     "label='g.m'", "<nested"},
    {"a matrix seen with another shape, and transposed",
     GRID CALLER "<array name='A' type='f64' shape='n, 6'/><nested label='g' graph='grid'>"
                 "<pass to='r'>2 * n</pass><pass to='c'>3</pass>"
                 "<pass to='x' axes='a b'>A[(3 * a + b) // 6, (3 * a + b) % 6]</pass></nested>"
                 "<nested label='h' graph='grid'><pass to='r'>6</pass><pass to='c'>n</pass>"
                 "<pass to='x' axes='a b'>A[b, a]</pass></nested></graph>",
     "A[j, i]", "<nested"},
    {"the same array passed twice",
     "kernel smooth(len: size, to: f64[len], from: f64[len]) {\n"
     "  for i in 1:len { to[i] = 0.5 * (from[i - 1] + from[i]) }\n}\n"
     "kernel k(n: size, x: f64[n], y: f64[n]) {\n  smooth(n, y, x)\n  smooth(n, x, x)\n}",
     "x[i] = 0.5 * (x[i - 1] + x[i])", "<nested"},
    {"swapped sizes and clashing names",
     "kernel spread(n: size, m: size, D: f64[n, m], S: f64[m, n]) {\n"
     "  var t = (n + 1.0) / (n + 2.0 * m + 2.0)\n"
     "  map i in 0:n, j in 0:m { D[i, j] = 0.5 * D[i, j] + t * S[j, i] }\n}\n"
     "kernel k(n: size, m: size, A: f64[n, m], B: f64[m, n], out: f64[1]) {\n"
     "  var t = 2.0\n  for i in 0:3 {\n    spread(m, n, B, A)\n    t += i\n  }\n"
     "  spread(n, m, A, B)\n  out[0] = t\n}",
     "in 0:m, j in 0:n|in 0:n, j in 0:m", "<nested"},
    {"a temporary array stays private to an iteration",
     "kernel flip(len: size, x: f64[len]) {\n"
     "  var t: f64[len]\n  map i in 0:len { t[i] = x[len - 1 - i] }\n  x = t\n}\n"
     "kernel k(n: size, A: f64[n, n]) { map r in 0:n { flip(r, A[r, 0:r]) } }",
     "name='t' type='f64' shape='r'", "<nested|<scope"},
    {"a temporary whose size divides stays behind its guard",
     "kernel f(len: size, x: f64[1]) {\n  var t: f64[len + 1]\n  t[len] = x[0]\n  x[0] = t[0]\n}\n"
     "kernel k(n: size, m: size, x: f64[1]) {\n  if m == 0 { return }\n  f(n // m, x)\n}",
     "<scope label='f'", "<nested"},
    {"early returns leave only the callee",
     DAMP "kernel k(n: size, m: size, A: f64[n, m], y: f64[n]) {\n"
          "  for i in 0:n {\n    y[i] += 1.0\n    damp(m, A[i, :])\n    y[i] *= 2.0\n  }\n"
          "  again: map i in 0:n { damp(m, A[i, :]) }\n}",
     "<scope label='damp'|<scope label='damp_2'|target='damp'|label='damp.walk'", "<return"},
    {"final returns disappear",
     "kernel f(x: f64[2]) {\n"
     "  if x[0] > 1.0 {\n    x[1] = 0.0\n    return\n  } else {\n    return\n  }\n  return\n}\n"
     "kernel k(x: f64[2]) {\n  f(x)\n  x[0] = x[1]\n}",
     "<branch", "<scope|<break|<return"},
    {"a scalar passed by value is the callee's own",
     "kernel f(s: f64, x: f64[2]) {\n  x[0] = 9.0\n  s = s + 1.0\n  x[1] += s\n}\n"
     "kernel k(s: f64, x: f64[2], y: f64[1]) {\n  f(x[0], x)\n  f(s, x)\n  y[0] = s\n}",
     "<transient", "<nested|<scope"},
    {"a size and a position read from data that the callee overwrites",
     "<graph name='clear'><size name='len'/><array name='x' type='i64' shape='len'/>"
     "<loop label='l' over='i in 0:len'><tasklet label='t'><do>x[i] = len + i + 5</do></tasklet>"
     "</loop><tasklet label='u'><do>x[0] = x[0] + len</do></tasklet></graph>"
     "<graph name='main'><array name='v' type='i64' shape='20'/>"
     "<tasklet label='s'><do>v[1] = 1</do><do>v[2] = 4</do></tasklet>"
     "<nested label='c' graph='clear'><pass to='len'>v[2]</pass>"
     "<pass to='x' axes='a'>v[(a + v[1]) % 20]</pass></nested></graph>",
     "<scope label='c'|>v[2]</bind>|>v[1]</bind>", "<nested"},
    {"a narrow symbol computes in its own type where the callee asks for that",
     "<graph name='f'><symbol name='b' type='u8'/><array name='x' type='i64'/>"
     "<tasklet label='t'><do>x = b + i64(u8(b) + 200u8)</do></tasklet></graph>" CALLER
     "<array name='v' type='i64' shape='2'/>"
     "<nested label='c' graph='f'><pass to='b'>u8(n + 254)</pass><pass to='x'>v[0]</pass></nested>"
     "<nested label='d' graph='f'><pass to='b'>100</pass><pass to='x'>v[1]</pass></nested></graph>",
     "type='u8'|v[1] = ", "<scope label='d'"},
    {"a machine, twice, in a map",
     MACHINE CALLER "<array name='A' type='f64' shape='n, 2'/><map label='rows' over='i in 0:n'>"
                    "<nested label='c' graph='count'><pass to='k'>i</pass>"
                    "<pass to='x' axes='a'>A[i, a]</pass></nested>"
                    "<nested label='d' graph='count'><pass to='k'>m</pass>"
                    "<pass to='x' axes='a'>A[i, 1 - a]</pass></nested></map></graph>",
     "from='c.start' to='c.start'|from='d.start' to='d.done'|target='c'|target='d'", "<return"},
    {"a machine in a state of a machine with the same names",
     MACHINE "<graph name='main' machine='true'><size name='n'/>"
             "<array name='x' type='f64' shape='2'/><transient name='k' type='i64'/>"
             "<state label='c.start'/><state label='start'>"
             "<tasklet label='t'><do>x[0] = x[0] * 0.5</do></tasklet>"
             "<nested label='c' graph='count'><pass to='k'>k</pass>"
             "<pass to='x' axes='a'>x[a]</pass></nested>"
             "<tasklet label='u'><do>x[1] += f64(k)</do></tasklet></state>"
             "<transition from='c.start' to='start'><do>k = n</do></transition>"
             "<transition from='start' to='start' if='k > 0'><do>k = k - 2</do></transition>"
             "</graph>",
     "<scope label='c'|label='c.start_2'", "<nested"},
    {"calls within calls",
     RAMP
     "kernel twice(len: size, x: f64[2, len]) {\n  ramp(len, x[0, :])\n  ramp(len, x[1, :])\n}\n"
     "kernel k(n: size, A: f64[3, n + 1]) { twice(n, A[1:3, 1:n + 1]) }",
     "label='twice.ramp.step'|label='twice.ramp_2.step'|A[2, i + 1]", "<nested"},
    {"equal constants merge from any depth",
     TABLE_USER("f", "1.0, 2.0")
         TABLE_USER("g", "1.0, 2.0") "<graph name='h'><array name='x' type='f64' shape='2'/>" CALL(
             "g", "g") "</graph>" CALLS(CALL("a", "f") CALL("b", "h") CALL("c", "f")),
     "<constant name='w'", "w_2"},
    {"constants that only share a name stay apart",
     TABLE_USER("f", "1.0, 0.0") TABLE_USER("g", "1.0, -0.0") CALLS(CALL("a", "f") CALL("b", "g")),
     "w[i]|w_2[i]", NULL},
    {"equal callbacks merge and keep their order",
     FUNCTION_USER("f", "parameters='f64'", "x[0]") FUNCTION_USER("g", "parameters='f64'", "x[1]")
         CALLS(CALL("a", "f") CALL("b", "g") CALL("c", "f")),
     "probe(x[0])|probe(x[1])", "probe_2"},
    {"functions that differ in purity or signature stay apart",
     FUNCTION_USER("f", "parameters='f64'", "x[0]") FUNCTION_USER(
         "g", "parameters='f64' pure='true'", "x[1]") FUNCTION_USER("h", "parameters='i64'", "3")
         CALLS(CALL("a", "f") CALL("b", "g") CALL("c", "h")),
     "probe(x[0])|probe_2(x[1])|probe_3(3)", NULL},
    {"data that is tangled with a window's axis is read once",
     "<graph name='f'><array name='x' type='f64' shape='2'/><array name='s' type='f64' shape='1'/>"
     "<tasklet label='t'><do>s[0] = -s[0]</do><do>x[0] = 7.0</do></tasklet></graph>" CALLER
     "<array name='y' type='f64' shape='2'/><array name='z' type='f64' shape='1'/>"
     "<nested label='a' graph='f'><pass to='x' axes='d'>y[d ^ i64(z[0] > 0.0)]</pass>"
     "<pass to='s'>z</pass></nested></graph>",
     "x_at = i64(z[0]", NULL},
    {"an empty callee",
     "<graph name='f'><array name='x' type='f64' shape='2'/></graph>" CALLS(CALL("a", "f")), NULL,
     "<nested|<scope"},
};

int main(void)
{
    return step_cases_run("inline", cases, COUNT_OF(cases), "inline all");
}
