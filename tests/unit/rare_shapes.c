/* Steps on shapes that ordinary programs seldom have. Each must keep the results. */
#include "tests/support/corner_cases.h"

#define DO(assignment) "<tasklet><do>" assignment "</do></tasklet>"

static const CornerCase order[] = {
    /* That an iterator is unsigned does not make its lower bound needless. */
    {"<loop label='a' over='j in 0:n' types='u32'><loop over='i in j:j + 3'>" DO(
         "A[j, i] += 1.0") "</loop></loop>",
     "interchange a", "max(0, i - 2)"},
    /* Tiles of one front meet in the count, so they are not disjoint. */
    {"a: for i in 1:n, j in 1:n { A[i, j] = A[i - 1, j] + A[i, j - 1]; p[0] += 1 }",
     "block a sizes=2", "!disjoint='true' over='j_tile"},
    {"a: for i in 0:n, j in 0:n { if i == 2 or j > 2 * i or j == 0 { A[i, j] += 1 } }",
     "block a sizes=2,3", "a.tiles"},

    {"var t[i in 0:n + 2] = x[i] * 2\n"
     "b: map j in 0:n:2 { for k in j:min(j + 2, n) { y[k] = t[k] }\n"
     "                    for k in j:min(j + 2, n) { y[k] += t[k + 2] } }",
     "compute_at t b", "!shape='n + 2'"},
    {"var t[i in 0:n + 1, l in 0:m + 1] = A[i, l]\n"
     "b: map j in 0:n { y[j] = t[j, m // n] + t[j + 1, 0] }",
     "compute_at t b", "shape='2, m + 1'"},

    {"<loop label='a' over='i in 0:n'><tasklet label='t'><do>x[i] = 1.0</do><do>let v = x[i] + 1.0</do>"
     "<do>y[i + 1] = v + A[i, 0]</do><do>A[i + 1, 0] = y[i]</do></tasklet></loop>",
     "fission a", "label='a.part2'|label='t.part2'"},
    {"a: for i in 0:n { var t: f64[1]; x[i] = t[0]; ignore(t) }", "fission a", "shape='n, 1'"},

    {"a: map i in 0:n { for j in 0:m { if n > 2 { A[i, j] = 1 } else { A[i, j] = 2 } } }",
     "jam a factor=2", "A[i + 1, j] = 2.0"},
    {"a: for i in 0:n:m { for j in 0:m { A[i, j] += 1 } }", "jam a factor=2", "A[i + m, j]"},
    {"a: map i in 0:n, j in 0:m { A[i, j] = 1 }", "threads a collapse=2\nexpand a", "collapse='1'"},
    {"a: for i in 0:n { var t: f64[i + 1]; for j in 0:m { t[i] = j; A[i, j] = t[i] } }",
     "simplify\nskew a", "shape='i + 1'"},

    {"a: for i in 0:n { y[0] max= abs(x[i]) }", "reverse a", "n - 1:-1:-1"},
    {"a: for i in 0:n { y[0] max= x[i] }", "reassociate\nreverse a", "n - 1:-1:-1"},

    {"a: for i in 1:n { map j in 1:n, k in 0:2 { A[i, 2 * j + k - j] += 1 } }", "wavefront a",
     "label='a.front'|over='k in 0:2'"},
    {"a: map i in 0:n { for j in 1:n { A[i, j] = A[i, j - 1]; p[0] += 1 } }", "wavefront a",
     "!disjoint"},
    {"a: for i in 1:n, j in 1:n { A[i, j] = A[i - 1, j] + A[i, j - 1]; p[0] += 1 }", "wavefront a",
     "!disjoint"},

    {"<loop label='a' over='t in 0:m'><scope><bind name='o'>1</bind><map over='i in 0:n'>" DO(
         "y[i + o] = x[i] + x[i + 2 * o]") "</map><map over='i in 0:n'>" DO("x[i + o] = y[i + o]") "</map></scope></loop>",
     "time_tile a steps=2 sizes=2", "a.seam"},
    {"a: for t in 0:m { b: map i in 0:n, j in 0:m { A[i, j] += 1 } }",
     "keep_plain a inner=b points=true below=7\ntime_tile a steps=2 sizes=2",
     "f64(n) * f64(m) &gt; 6.0|a.plain"},
    /* Subscripts that differ by one inside a call still meet from step to step. */
    {"a: for t in 0:m { map i in 0:n { shift(n, U[t % 2, i + 1, 0:n + 1], U[(t + 1) % 2, i, 0:n + 1]) } }",
     "time_tile a steps=3 sizes=1", "a.seam"},
    {"a: for t in 0:m { y[i in 1:n] = x[i - 1] + x[i + 1]; x[i in 1:n] = y[i]; copy(2, A[0, 0:2], x[1:3]) }",
     "time_tile a steps=2 sizes=2", "a.seam"},

    {"a: for i in 0:n { if abs(i - 2) < 1 { x[0] = y[i] } }", "reverse a", "n - 1:-1:-1"},
    {"<loop label='a' over='i in 0:n'>" DO("if not bool(i): x[0] = y[i]") "</loop>", "reverse a",
     "n - 1:-1:-1"},
    {"a: for i in 0:n { if -abs(i - 2) >= 0 { x[0] = y[i] } }", "reverse a", "n - 1:-1:-1"},
};

static const CornerCase control[] = {
    {"a: map i in 0:n, j in 0:m { B[i, j] = A[(i + 1) % n, j] + A[(i + 1) % n, j + 1] }", "bind a",
     "A[wrapped, j] + A[wrapped, j + 1]"},
    {"a: map i in 0:n, j in 0:m { B[i, j] = x[(i + 1) % n * min(m, 1)] }", "bind a", "wrapped"},

    {"a: for i in 0:n { var t: f64[m + 1]; copy(m + 1, y[0:m + 1], t); A[i, 0] = t[m] }",
     "parallelize a", "<map label='a'"},
    {"var t: f64[2]\na: for i in 0:n { t[0] = x[i]; ignore(t[0:1]); y[i] = t[0] }", "parallelize a",
     "<map label='a'|shape='2'"},
    {"<transient name='t' type='f64' shape='2' strides='3'/><loop label='a' over='i in 0:n'>"
     "<tasklet><do>t[0] = x[i]</do><do>t[1] = 1.0</do><do>y[i] = t[0] + t[1]</do></tasklet></loop>",
     "parallelize a", "<map label='a'|strides='3'"},
    {"a: for i in 0:n { x[0] max= y[i]; x[0] max= -y[i + 1] }", "parallelize a", "x_first_zero"},
    {"a: for i in 0:n { x[0] max= y[i]; x[1] max= -y[i] }", "parallelize a", "x_first_zero_2"},
    {"<loop label='a' over='i in 0:n' machine='true'><state label='s'>" DO(
         "x[0] max= y[i]") "</state></loop>",
     "parallelize a", "x_first_zero"},
    {"a: for i in 0:n { x[0] max= y[i] * y[i] - 1; x[1] min= sqrt(abs(y[i])) }", "parallelize a",
     "!first_zero"},
    {"for i in 0:n, j in 0:n { a: for k in 0:n { x[0] min= A[i, k] + B[k, j] } }",
     "parallelize all", "<loop label='a'"},
    {"a: for i in 0:n { if x[i] > 0 { flags[0] = true }; if y[i] > 0 { flags[1] = false } }",
     "parallelize a", "flags[1] &amp;= false"},
    {"a: for i in 0:n { p[0] = p[0] - p[i + 1] }", "parallelize a", "<map label='a'"},

    {"a: for i in 0:n { if i < m { x[i] = 1 }; if i >= m { y[i] = 1 } }", "split a", "!<branch"},
    {"a: for i in 0:n { `5 if i < m + @ { x[i] += 1 };` }", "split all", "!a.rest"},
    {"<scope><bind name='h'>n // 2</bind><map label='a' over='i in 0:n, j in 0:n'>" DO(
         "A[i, j] = 1.0") "</map></scope>",
     "split a along=j at=h+i", "a.rest"},
    {"a: for i in 0:n { if not (i < m) and x[i] > 0 { y[i] = 1 } }", "split a", "a.rest"},
    {"<loop label='a' over='i in 0:n'><branch if='i32(i8(small)) == i32(i % 2)'>" DO(
         "x[i] = 1.0") "</branch></loop>",
     "stride all", "over='i in 0:n'"},

    {"<transient name='s' type='i64'/>" DO(
         "s = 0") "<loop label='a' over='i in 0:n'><tasklet>"
                  "<do>x[i + s] += 1.0</do><do>if s == 0: s = 2</do><do>s = s - 1</do></tasklet></loop>",
     "unroll_cycle a", "a.u1"},
    {"var s = 0; var r = 0\n"
     "a: for i in 0:n { x[i] += s; s = i64(p[i]) if r == 0 else 0; r = 1 - r }",
     "unroll_cycle a", "a.u1"},

    {"a: for i in 0:n { if m > 1 { x[i] = 1 }; if m > 1 { y[i] = 1 } }", "unswitch a", "a.else"},
    {"a: for i in 0:n { `4 if m > @ { x[i] += 1 };` }", "unswitch all", "!a.else"},
    {"a: for i in 0:n { if not (x[0] < 1.0 and m > 1) { y[i] = 1 } }", "unswitch a", "a.else"},
};

/* In each of the first three, the intermediate must keep its shape. */
static const CornerCase fusion[] = {
    /* The ranges differ only in values that the second iterator's type does not have. */
    {"<map label='a' over='i in -2:n'>" DO(
         "x[i + 2] = 1.0") "</map><map label='b' over='j in 0:n' types='u32'>" DO("y[j + 2] = x[j + 2]") "</map>",
     "fuse a b", "-2:n"},
    {"var t: f64[n + 1]\na: map i in 0:n { t[i] = x[i] }\n"
     "b: map j in 0:n { copy(1, t[j:j + 1], y[j:j + 1]) }",
     "fuse a b", "shape='n + 1'"},
    {"var t: f64[n + 1]\na: for i in 0:1 { t[i] = x[i] }\nb: for j in 0:1 { y[j] = peek(t) }",
     "fuse a b", "shape='n + 1'"},
    {"var t: i64[n + 1]\na: map i in 0:n { t[i] = 1 }\nb: map j in 0:n { ignore(A[j, t[j]:t[j] + 1]) }",
     "fuse a b", "label='b'"},
    {"var t[i in 0:n] = x[i] * 2\nb: map i in 0:n, j in 0:m { A[i, j] = t[n - 1 - i] + t[n - 1 - i] }",
     "fuse t b recompute=true", "!t["},
    {"var t[i in 0:n + 1] = x[i] * 2\nb: map j in 0:n { y[j] = t[j // m] if m > 0 else 0 }",
     "fuse t b recompute=true", "m != 0 and"},
};

static const CornerCase data[] = {
    {"var at = p[0] & 1\n"
     "for i in 0:n { var u: f64[n + 1]; for j in 0:n { u[j + at] = x[j]; y[j] += u[j + at] } }",
     "simplify\nrotate u", "name='u' type='f64' shape='1'"},
    /* The range reads further than the cells reach. */
    {"var c: i32[n + 9]; p[q] = n + 4; c[n + 4] = 1\n"
     "for t in 0:2 { c[0] += 1; a: map q in 0:m { for k in 0:c[p[q]] {\n"
     "  if p[q] < n + 3 { A[p[q], 0] += 1 } else { x[0] += 1 } } } }",
     "bin a", "0:i64(c[i64(p[q])])"},
    {"a: map i in 0:n { for j in 0:n { if m > 0 {\n"
     "  A[i, j + 1] = A[i, j] + U[min(max(n // m, 0), 1), i, j] } } }",
     "interleave a width=2", "!U_strip"},

    {"<transient name='s' type='f64'/><tasklet><do>s = x[0]</do></tasklet><loop over='i in 0:n'><tasklet><do>s += y[i]</do></tasklet></loop><tasklet><do>x[0] = s</do><do>x[1] = s + 1.0</do></tasklet>",
     "fold_accumulator s", "!name='s'"},
    /* The place of a point passes through guarded and updated scalars. */
    {"<map over='q in 0:m'>" DO(
         "p[q] = i32(q)") "</map><loop over='t in 0:2'><map label='a' over='q in 0:m'><transient name='at' type='i64'/><tasklet><do>at = 0</do><do>if q > 1: at = i64(p[q])</do><do>at += 1</do><do>if q > 0: x[at] += 1.0</do></tasklet></map></loop>",
     "bin a", "a.sort"},
    {"<transient name='s' type='f64'/>" DO("s = x[0]") "<loop over='i in 0:n'>" DO(
         "s += y[i]") "</loop><tasklet><do>x[0] = s</do><do>s = 2.0</do><do>x[1] = s</do></tasklet>",
     "fold_accumulator s", "x[0] += y[i]"},
    {"<transient name='T' type='f64' shape='n + 1'/>" DO("T[0] = 1.0") "<loop label='a' over='t in 0:n'>" DO(
         "T[t + 1] = T[t] + x[t]") "</loop>" DO("y[0] = T[n]"),
     "buffer a array=T", "T_ring"},
    {"<transient name='T' type='f64' shape='n + 1'/><loop over='t in 0:n'><scope><bind name='now'>t + 1</bind><tasklet><do>T[t + 1] = x[now]</do><do>if t > 0: y[now] = T[t]</do></tasklet></scope></loop>",
     "rotate T", "shape='2'"},
    {"<transient name='t' type='f64' shape='2'/><scope machine='true'><state label='r'>" DO(
         "t[1] = x[0]") "</state><state label='s'/><transition from='r' to='s'><do>y[0] = t[1]</do></transition></scope>",
     "pad t to=4", "shape='4'"},
    {"<loop label='a' over='i in 0:n'><scope><bind name='at'>i + 1</bind>" DO(
         "x[at] += sqrt(f64(n)) * y[at]") "</scope></loop>",
     "hoist a", "y[at]"},
    {"<loop label='a' over='i in 0:n'><loop over='j in 0:n'><loop over='k in 0:n'><tasklet><do>let v = x[(i + k) // 2]</do><do>A[i, j] += v * y[(j + k) // 2]</do></tasklet></loop></loop></loop>",
     "microkernel a least=0", "a.pack"},
    {"a: map i in 0:n { y[i] = -exp(x[i]) * -x[i] * 2 - -exp(x[i + 1]) * -x[i + 1] * 3 }",
     "reassociate\nshare_shifts a gain=0 sizes=3", "a.shifts"},
    {"a: map i in 0:n { for j in 1:n { A[i, j] = A[i, j - 1] + B[i, j] + B[i, j + m] + U[0, i, i] } }",
     "interleave a width=2", "B_strip_2"},
    {"a: map i in 0:n // 2 { for j in 1:n { A[i, j] = A[i, j - 1] + B[2 * i, j] } }",
     "interleave a width=2", "!B_strip"},
    {"a: map i in 0:n { for j in 1:n { A[i, j] = A[i, j - 1]; for k in 0:2 { A[i, j] += U[k, i, j] } } }",
     "interleave a width=2", "!U_strip"},

    {"a: for i in 0:n, j in 0:n, k in 0:n { A[i, j] += 2 * (B[i, k] - B[k, j]) + f64(f32(B[i, k] * B[k, j])) }",
     "microkernel a least=0", "a.pack"},
    {"a: map i in 0:n { for j in 1:n { U[0, i, j] = U[0, i, j - 1] + U[1, i, j] } }",
     "interleave a width=2", "U_strip"},
    {"a: map i in 0:n { for j in 1:n { A[i, j] = A[i, j - 1]; A[i, j + 1] += 1 } }",
     "interleave a width=2", "!A_strip"},
    {"a: map i in 0:2 { for j in 1:n { A[i, j] = A[i, j - 1] + U[i, i, j] } }",
     "interleave a width=2", "!U_strip"},
    {"<loop label='a' over='i in 0:n'><tasklet><do>y[0] += x[i]</do><do>y[1] += y[0]</do></tasklet></loop>",
     "scalarize a", "a.load"},
};

static const CornerCase simplification[] = {
    {"var t: f64[2, n]\nmap i in 0:n { t[1, i] = x[i] + 1 }\nmap i in 0:n { y[i] = t[1, i] }",
     "simplify", "y[i] = x[i] + 1.0"},
    {"var t: f64[n]\nif m > 1 { map i in 0:n { t[i] = x[i] } }\nmap i in 0:n { y[i] = 2 * t[i] }",
     "simplify", "t[i] = x[i]"},
    {"<transient name='t' type='f64' shape='n'/><branch if='m >= 0 or x[0] > 0.0'><map over='i in 0:n'>" DO(
         "t[i] = x[i]") "</map><else>" DO("x[0] = 1.0") "</else></branch>"
                                                        "<map over='i in 0:n'>" DO(
                                                            "y[i] = 2.0 * t[i]") "</map>",
     "simplify", "y[i] = 2.0 * x[i]"},
    {"<transient name='s' type='f64'/><loop over='i in 0:n'><branch if='i > 0'>" DO(
         "y[i] = s") "</branch>" DO("s = x[i]") "</loop>",
     "simplify", "y[i] = s"},
    {"<transient name='s' type='f64'/><loop over='i in 0:n'>" DO("if i > 0: y[i] = s")
         DO("s = x[i]") "</loop>",
     "simplify", "y[i] = s"},
    {"y[i] = abs(x[i]) ** -1.5 + abs(x[i]) ** 0.25", "reassociate\nsimplify", "1.0 / (|0.25"},
    {"<tasklet><do>x[i64(u64(n))] = f64(i64(-i32(small)))</do></tasklet>", "simplify",
     "x[n] = f64(-small)"},
    {"<transient name='s' type='i64'/>" DO("s = 9223372036854775807")
         DO("if n &lt; 0 and x[0] > 0.0: x[2 * s + n] = 1.0"),
     "simplify", "2 * s"},
    {"<scope><bind name='h'>2</bind><transient name='t' type='f64' shape='h' strides='h'/>"
     "<tasklet><do>t[0] = x[0]</do><do>t[1] = x[1]</do><do>y[0] = t[n % 2]</do></tasklet></scope>",
     "simplify", "strides='2'"},
    {"for i in 0:n { if x[i] > 0 { continue }; `24 if y[i] > @ {` y[i] = 1 `24 }` }", "simplify",
     "<continue"},
};

int main(void)
{
    return corner_cases_apply("order", order, COUNT_OF(order)) +
           corner_cases_apply("control", control, COUNT_OF(control)) +
           corner_cases_apply("fusion", fusion, COUNT_OF(fusion)) +
           corner_cases_apply("data", data, COUNT_OF(data)) +
           corner_cases_apply("simplification", simplification, COUNT_OF(simplification));
}
