/* The refusals that ordinary programs seldom meet: machines, addresses, calls, and every limit. */
#include "tests/support/corner_cases.h"

#define HUGE "4611686018427387904"
#define MOST "9223372036854775807"

/* Two states of a machine, each of which runs one assignment. */
#define STATES(first, second)                                         \
    "<state label='s'><tasklet><do>" first "</do></tasklet></state>"  \
    "<state label='t'><tasklet><do>" second "</do></tasklet></state>" \
    "<transition from='s' to='t'/>"
#define MACHINE_LOOP \
    "<loop label='a' over='i in 0:n' machine='true'>" STATES("x[i] = 1.0", "y[i] = 2.0") "</loop>"
#define MAPS_IN_MACHINE                                                           \
    "<scope machine='true'><state label='s'>"                                     \
    "<map label='a' over='i in 0:n'><tasklet><do>x[i] = 1.0</do></tasklet></map>" \
    "<map label='b' over='j in 0:n'><tasklet><do>y[j] = x[j]</do></tasklet></map></state></scope>"

static const CornerCase order[] = {
    {"a: for k in 0:n, i in 0:p[0] { A[i, 0] += A[k, 0] }", "batch_pivots a", "reads data"},
    {"a: for k in 0:n { for i in 0:n { if x[i] > 0 { continue }; A[i, 0] += A[k, 0] } }",
     "batch_pivots a", "a jump cuts the iterations of 'i' short"},
    {"a: for k in 0:n, i in 0:n { A[i, 0] += A[k, 0]; note(i) }", "batch_pivots a", "callback"},
    {"<loop label='a' over='k in 0:n'><loop over='i in 0:n'>"
     "<tasklet><do>Open[i, 0] += Open[k, 0]</do></tasklet></loop></loop>",
     "batch_pivots a", "how far the memory behind 'Open' goes"},

    /* Of -0 and +0, the first stays. */
    {"a: for i in 0:n { y[0] min= x[i] }", "reverse a", "updates y[0]"},
    {"a: for i in 0:n { y[0] max= abs(x[i]); y[0] max= x[i] }", "reverse a", "updates y[0]"},
    {"a: for i in 0:n, j in 0:n { y[0] min= A[i, j] }", "interchange a", "updates y[0]"},
    {"a: for i in n - 1:-1:-1, j in i + 1:n, k in i:j { A[i, j] min= A[i, k] + A[k + 1, j] }",
     "block a sizes=2", "the second would run first"},

    {MACHINE_LOOP, "block a", "holds a state machine"},
    /* The two statements become one, whose iterator then has values outside its type. */
    {"<loop label='a' over='i in 0:n'><loop over='k in 0:2' types='u8'>"
     "<tasklet><do>x[i] = x[i] * 0.5 + y[k + 1]</do></tasklet></loop><loop over='k in -1:0'>"
     "<tasklet><do>x[i] = x[i] * 0.5 + y[k + 1]</do></tasklet></loop></loop>",
     "block a sizes=2", "may overtake an access to 'x'"},
    {"a: for i in 0:n { `13 for j in 0:i { x[i] += @ };` }", "block a", "one statement too many"},
    {"a: for i in 0:n { y[i] = peek(x) }", "block a", "gives a function an address"},
    {"a: for i in 0:n { y[i] = 0 `65 + x[i] * @` }", "block a", "too many accesses"},
    {"a: for i in 0:n { }", "block a", "it is empty"},
    {"a: for i in 0:n, j in 0:i { x[i // 2] += x[j] }", "block a", "does not write along"},
    {"a: for i in 0:n, j in 0:m { if j > " HUGE " // 2 { x[i] += y[j] } }", "block a",
     "no ranges were found"},
    {"a: for i in 0:n { for k in 0:i { x[i] += y[k] }; for k in 0:i, l in 0:2 { x[i] += y[l] } }",
     "block a sizes=2 products=0 order=rcst", "the second would run first"},

    {"a: map `9 i@ in 0:1,` j in 0:1 { map `9 k@ in 0:1,` l in 0:1 { x[0] += 1 } }", "collapse a",
     "more than 16 ranges"},

    {MAPS_IN_MACHINE, "compute_at a b", "state machine"},
    {"a: map i in 0:n { p[i] = 1 }\nb: map j in 0:p[0] { y[j] = 1 }", "compute_at a b",
     "the ranges of 'b' read 'p'"},
    {"a: map i in 0:n { x[i] = 1 }\nb: map j in 0:n { y[j] = peek(x) }", "compute_at a b",
     "in 'b': it gives the address of 'x' to a function"},
    {"a: map i in 0:n + 1 { x[i] = 1 }\nb: map j in 0:n { y[j] = x[j % (m + 1) // n] }",
     "compute_at a b", "'x' may be read by map 'b'"},

    {MACHINE_LOOP, "fission a", "its body is a state machine"},
    {"a: for i in 0:n { `257 x[i] += @;` }", "fission a", "more than 256 statements"},
    {"a: for i in 0:p[0] { p[i] = 1; x[i] = 1 }", "fission a", "reads data that the nest writes"},
    {"a: map i in 0:n { var t: f64[1]; y[i] = peek(t) }", "fission a", "goes to a function"},
    {"<loop label='a' over='i in 0:n'><transient name='r' type='f64'/><scope machine='true'>"
     "<state label='s'/><state label='t'/><transition from='s' to='t'><do>r = x[i]</do></transition>"
     "</scope><tasklet><do>y[i] = r</do></tasklet></loop>",
     "fission a", "a transition assigns 'r'"},
    {"a: map i in 0:n { var t: f64[`15 1,` 1]; y[i] = t[`15 0,` 0] }", "fission a",
     "more than 16 dimensions"},
    {"var t: f64[n]; x[i] = t[i]", "expand_scalar t", "no loop or map declares it"},

    {"a: for i in 0:n, j in 0:m { A[i, j] = 1 }", "interchange a order=j,k", "not 'k'"},
    {"a: for i in 1:n, j in 0:m:i { A[i, j] = 1 }", "interchange a", "the step of 'j' depends on"},
    {"a: for i in 0:n, j in 0:i * i { x[i] += j }", "interchange a", "into bounds on 'i'"},
    {"a: for i in 0:n:m, j in 0:p[0] { x[i] += j }", "interchange a", "where 'i' has no values"},

    {MACHINE_LOOP, "jam a", "is a state machine"},
    {"a: for i in 0:n { `70 if x[i] > @ { y[i] = 1 };` }", "jam a factor=64", "more than 4096"},
    {"a: for i in 0:n:" HUGE " { x[i] = 1 }", "jam a", "too large for 64-bit"},
    {"a: for i in 0:n:m { x[i] = 1; for j in 0:m { y[j] = y[j + 1] } }", "jam a", "y["},

    {"a: for i in " MOST " - 5:n:-" HUGE " { p[0] += 1 }", "reverse a", "too large for 64-bit"},
    {"a: for i in 0:n, j in 0:m { A[i, j] = 1 }", "skew a by=0", "changes nothing"},
    {"a: for i in 0:n, j in " MOST " * i:m { x[i] += 1 }", "skew a", "too large for 64-bit"},

    {"a: for i in 0:n, j in 0:n:m { A[i, j] = 1 }", "tile a sizes=2,2", "is not a constant"},
    {"a: for i in 0:n:" HUGE " { x[i] = 1 }", "tile a sizes=4", "too large for 64-bit"},
    {"a: for i in 1:n, j in 1:n:m { A[i, j] = A[i - 1, j] }", "wavefront a", "other than 0"},

    {"<loop label='a' over='i in 0:n'><scope machine='true'>" STATES(
         "x[i] = 1.0", "y[i] = 2.0") "</scope></loop>",
     "time_tile a", "it holds a state machine"},
    {"a: for t in 0:m { `65 x[i] += @;` }", "time_tile a", "more than 64 statements"},
    {"a: for t in 0:m { x[i] += 1; if y[0] > 0 { break } }", "time_tile a", "may cut 'a' short"},
    {"a: for t in 0:m { var u[i in 0:n + t] = 1.0; x[i in 0:n] += u[i] }", "time_tile a",
     "'u' must outlive a step"},
    {"a: for t in 0:m { var u[i in 0:n] = x[i]; x[i in 0:n] = u[n - 1 - i] }", "time_tile a",
     "steps would share 'u'"},
    {"a: for t in 0:m { x[i] += 1; b: for j in 0:p[0] { p[0] = 1 } }", "time_tile a",
     "a range of 'b' reads data that it writes"},
    /* The writes of a call cannot be guarded one by one, and its symbols mean nothing outside it.
     */
    {"a: for t in 0:m { y[i in 1:n] = x[i - 1] + x[i + 1]; copy(n, A[0, 0:n], x[0:n]) }",
     "time_tile a", "has no fixed place on the grid"},
    {"a: for t in 0:m { y[i in 1:n] = x[i - 1] + x[i + 1]; copy(1, A[0, 0:1], x[p[0]:p[0] + 1]) }",
     "time_tile a", "has no fixed place on the grid"},

    {"var t: f64[40]\na: for s in 0:n { map i in 0:1 { y[s] += 0 `40 + t[i + @]` }; t[i] = x[s] }",
     "parallelize a", "writes t[0]"},

    /* Conditions that isl reads as values, not as indices. */
    {"a: for i in 0:n { if abs(i - 2) < 2 { x[0] = y[i] } }", "reverse a", "x[0]"},
    {"a: for i in 0:n { if i { x[0] = y[i] } }", "reverse a", "x[0]"},
};

static const CornerCase control[] = {
    {"a: map i in 0:3 { x[i] = 1 }", "keep_plain a", "is a constant"},
    {"a: map i in 0:p[0] { x[i] = 1 }", "keep_plain a points=true", "no range of 'a' is known"},
    {"a: map i in 0:" HUGE " * n { x[0] += 1 }", "keep_plain a points=true", "64-bit"},
    {"`98 if n > @ {` a: x[0] = 1 `98 }`", "outline a", "nested more than 100 deep"},

    {"<loop label='a' over='i in 0:n'><loop over='j in 0:m'><tasklet><do>open[j] = x[i]</do>"
     "</tasklet></loop><loop over='j in 0:m'><tasklet><do>A[i, j] = open[j]</do></tasklet></loop>"
     "</loop>",
     "parallelize a", "whose length is not known"},
    {"a: for i in 0:n { x[0] max= y[i]; x[m] max= -y[i] }", "parallelize a", "-0 and +0"},
    {"a: for i in 0:n { x[0] = fmax(y[i], y[i + 1]) + x[0] }", "parallelize a", "x[0]"},
    {"a: for i in 0:n { x[0] = fmax(y[i], x[0] + 1) }", "parallelize a", "NaN"},
    {"a: for i in 0:n { x[m] = fmax(x[m], y[i] * y[i + 1]) }", "parallelize a", "-0 and +0"},
    {"a: for i in 0:n { x[m] = fmax(x[m], sqrt(y[i])) }", "parallelize a", "-0 and +0"},

    {"a: for i in 0:n { `30 if x[i] > @ { y[i] = 1 };` }", "unroll a factor=1024",
     "would add more than 50000 nodes"},
    {"a: for i in 0:2000 { x[0] += i }", "unroll a", "more than 1024 values"},
    {"a: for i in 0:n:" HUGE " { x[i] = 1 }", "peel a", "too large for 64-bit"},
    {"x[i in 0:n] = y[i]; if m > 2 { y[i in 0:3] = A[m, i] }; var t: f64[4]; x[0] = t[m]",
     "specialize size=m value=4", "with that value, t[4] is out of bounds"},
    {"<tasklet><do>x[0] = f64(small)</do></tasklet>", "specialize size=small value=200",
     "never has that value"},

    {"a: for i in 0:n:m { if i < 3 { x[i] = 1 } }", "split a", "with a constant step"},
    {"a: for i in 0:n { if x[i] > 0 { break } }", "split a at=2", "may cut 'a' short"},
    {"a: for i in 0:n { if u32(i) % 2 == 0 { x[i] = 1 } }", "stride a", "constant distance"},

    {MACHINE_LOOP, "unroll_cycle a", "its body is a state machine"},
    {"<transient name='s' type='i64'/><scope machine='true'><loop label='a' over='i in 0:n'>"
     "<tasklet><do>s = 1 - s</do></tasklet></loop></scope>",
     "unroll_cycle a", "no integer that is a constant before it"},
    {"<transient name='s' type='i64'/><tasklet><do>s = 0</do></tasklet>"
     "<loop label='a' over='i in 0:n'><tasklet><do>s = 1 - s</do><do>x[i] = count(&amp;s)</do>"
     "</tasklet></loop>",
     "unroll_cycle a", "no integer that is a constant before it"},

    {"a: map i in 0:n, j in 0:i { if x[0] > 0 { A[i, j] = 1 } }", "unswitch a", "could fault"},
    {"<array name='r' type='f64'/><map over='k in 0:2'><branch if='k == 0'><tasklet><do>r = 1.0</do>"
     "</tasklet><else><loop label='a' over='i in 0:n'><branch if='x[i] == 77.0'><branch if='r > 0.0'>"
     "<tasklet><do>y[i] = 1.0</do></tasklet></branch></branch></loop></else></branch></map>",
     "unswitch a", "is not always tested"},
};

static const CornerCase data[] = {
    /* Equal spellings of data need not be equal values. */
    {"<transient name='t' type='f64' shape='n'/><transient name='k' type='i64'/>"
     "<loop over='i in 0:n'><tasklet><do>k = i</do><do>t[k] = x[i]</do></tasklet></loop>"
     "<loop over='i in 0:n'><tasklet><do>k = i</do><do>y[i] = t[k]</do></tasklet></loop>",
     "rotate t", "may be too few"},
    {"<transient name='t' type='f64' shape='n'/><loop over='i in 0:n'><tasklet><do>let k = i</do>"
     "<do>t[k] = x[i]</do></tasklet></loop>",
     "rotate t", "may be too few"},
    {"var c: i32[m]\n"
     "for t in 0:2 { a: map q in 0:m { var old = c[q]; c[q] += 1; x[p[q] + c[q] - old] += 1 } }",
     "bin a", "which may change"},
    {"<transient name='c' type='i32' shape='m'/><loop over='t in 0:2'><map label='a' over='q in 0:m'>"
     "<scope><bind name='old'>c[q]</bind><tasklet><do>c[q] += 1</do>"
     "<do>x[i64(p[q] + c[q]) - old] += 1.0</do></tasklet></scope></map></loop>",
     "bin a", "which may change"},

    {"a: map i in 0:n { var t: f64[m // n + 1]; y[i] = t[0] }", "strips a", "divide by zero"},
    {"<transient name='t' type='f64' shape='2' strides='2'/><loop label='a' over='i in 0:n'><tasklet>"
     "<do>t[0] = 1.0</do><do>t[1] = 1.0</do><do>y[i] = peek(&amp;t[0])</do></tasklet></loop>",
     "expand_scalar t in=a", "goes to a function"},

    {"for t in 0:2 { a: for q in 0:m { if y[q] > 0 { return }; x[p[q]] += 1 } }", "bin a",
     "a jump leaves it"},
    {"for t in 0:2 { a: map q in 0:m { x[p[q]] += 1; ignore(y[q:q + 1]) } }", "bin a",
     "inline that first"},
    {"for t in 0:2 { a: map q in 0:m { x[p[q]] += 1 } }", "bin a dimensions=2",
     "only 1 indirect dimension"},
    {"for t in 0:2 { a: map q in 0:m { if y[q] > t { x[p[q] + m // n] += 1 } } }", "bin a",
     "divide by zero"},
    {"for t in 0:2 { a: map q in 0:m { if y[q] > t { x[p[q + 9]] += 1 } } }", "bin a", "p[q + 9]"},
    {"for t in 0:2 { a: map q in 0:m { if y[q] > t { x[p[p[q]]] += 1 } } }", "bin a", "p[q]"},
    {"for t in 0:2 { a: map q in 0:m { if y[q] > t { x[p[q] // p[q + 1]] += 1 } } }", "bin a",
     "p[q + 1]"},
    {"for t in 0:2 { a: map q in 0:m { if y[q] > t { x[i64(peek(A[q, :]))] += 1 } } }", "bin a",
     "peek"},
    {"var c: i32[m]\nfor t in 0:2 { a: map q in 0:m { if y[q] > t { x[c[q]] += 1 } } }", "bin a",
     "c[q]"},
    {"for t in 0:2 { a: map q in 0:m { if flags[0] { x[p[q + 9]] += 1 }; if y[q] > t { x[p[q + 9]] += 2 } } }",
     "bin a", "p[q + 9]"},
    {"<loop over='t in 0:2'><map label='a' over='q in 0:m'><transient name='at' type='i64'/><scope machine='true'>" STATES(
         "at = i64(p[q])", "x[at] += 1.0") "</scope></map></loop>",
     "bin a", "depends on at, which may change"},

    {"<transient name='s' type='f64'/><tasklet><do>s = x[0]</do></tasklet><loop over='i in 0:n'><tasklet><do>s += y[i]</do></tasklet></loop><tasklet><do>x[0] = s</do><do>if s > 0.0: p[0] = 1</do></tasklet>",
     "fold_accumulator s", "uses it again after storing it"},
    {"<transient name='s' type='f64'/><tasklet><do>s = 0.0</do></tasklet><loop over='i in 0:n'><tasklet><do>s += y[i]</do></tasklet></loop><tasklet><do>s *= 2.0</do><do>x[0] += s</do></tasklet>",
     "reassociate\nfold_accumulator s", "not just a sum from zero"},
    {"<transient name='s' type='f64'/><tasklet><do>s = x[0]</do></tasklet><loop over='i in 0:n'><tasklet><do>s += peek(&amp;s)</do></tasklet></loop><tasklet><do>x[0] = s</do></tasklet>",
     "fold_accumulator s", "passed to a function"},
    {"<transient name='s' type='f64'/><scope machine='true'>" STATES("s = y[0]",
                                                                     "x[0] = s") "</scope>",
     "fold_accumulator s", "does not get its first value"},

    {MACHINE_LOOP, "spare_scratch a", "may not run to the end"},
    {"a: for t in 0:p[0] { map i in 0:n { x[i] = t } }", "spare_scratch a", "its range reads data"},
    {MACHINE_LOOP, "buffer a", "its body is a state machine"},
    {"<transient name='T' type='f64' shape='n + 1'/><loop label='a' over='t in 0:n'><tasklet><do>if t > 0: y[t] = T[t]</do><do>T[t + 1] = x[t]</do></tasklet></loop>",
     "buffer a array=T", "the part of 'T' to be copied"},
    {"var c: i32[n + 1]\nfor t in 0:n { c[t] = 1; for k in 0:c[t] { x[t] += 1 } }", "rotate c",
     "only tasklets and branches may"},
    {"<transient name='t' type='f64' shape='2' strides='2'/><tasklet><do>t[0] = 1.0</do></tasklet>",
     "pad t to=4", "strides of its own"},
    {"<transient name='t' type='f64' shape='n + " MOST "'/>", "pad t by=9", "too large"},
    {"<transient name='t' type='f64' shape='2'/>", "reuse t", "nothing uses it"},
    {"var t: f64[2]; x[0] = t[0]", "reuse t from=u", "no other transient 'u'"},
    {"<scope machine='true'><transient name='r' type='f64' shape='1'/>" STATES(
         "r[0] = 1.0", "x[0] = r[0]") "</scope>",
     "reuse r", "state machine"},
    {"a: map i in 0:n { for j in 1:n { A[i, j] = A[i, j - 1] + peek(x) } }", "interleave a",
     "gives the address of 'x'"},
    {"a: map i in 0:n { var t: f64[i + 1]; for j in 1:n { t[i] += A[i, j]; B[i, j] = t[i] } }",
     "interleave a", "shape depends on 'i'"},
    {"a: map i in 0:n { var t: f64[i + 1]; y[i] = t[0] }", "strips a", "changes with 'i'"},
    {MACHINE_LOOP, "share a", "state machine"},
    {"<map label='a' over='i in 0:n' machine='true'>" STATES("x[i] = 1.0", "y[i] = 2.0") "</map>",
     "share_shifts a", "not a list of assignments"},
    {"a: for k in 0:2, i in 0:n, j in 0:n { U[k, i, j] += A[k, i] * B[k, j] }", "microkernel a",
     "it reduces nothing"},

    {"map i in 0:n { if x[0] > 0 { a: for j in 0:n { x[i + 1] += y[j] } } }", "accumulate a",
     "so a copy could race"},
    {"map i in 0:n { a: for j in 0:2 { x[i] += y[j] }; }\nmap i in 0:n { b: for j in 0:n { if j == i { x[j] += 1 } } }",
     "accumulate b", "may share the part of 'x'"},
    {"<transient name='t' type='f64' shape='1'/><tasklet><do>if m > 2: t[0] = 1.0</do></tasklet><loop label='a' over='j in 0:n'><tasklet><do>if m > 2: t[0] += y[j]</do></tasklet></loop>",
     "accumulate a", "no one statement before it"},
    {"a: for i in 0:n { for j in 0:n { x[j] += 1 } }", "scalarize a array=x",
     "is invariant or repeated"},
    {"a: for i in 0:n { y[0] += x[i]; A[i, 0] = peek(y) }", "scalarize a array=y",
     "is invariant or repeated"},
    {"a: for i in 0:n { y[0] += x[i]; copy(1, y[0:1], A[i, 0:1]) }", "scalarize a array=y",
     "y[0] is in use meanwhile"},
    {"a: for i in 0:2, j in 0:n, k in 0:n { A[i, j] += U[i, i, k] * B[k, j] }",
     "reassociate\ncblas a", "two real row-major matrices"},
    {"a: for i in 0:n // 2, j in 0:n, k in 0:n { A[i, j] += B[2 * i, k] * B[k, j] }",
     "reassociate\ncblas a", "two real row-major matrices"},
    {"a: for i in 0:n, j in 0:n, k in 0:n { A[i, j] += B[i, k] * B[k, j] }\nmap i in 0:n, j in 0:n { A[i, j] += peek(x) }",
     "microkernel a epilogue=1", "holds more than assignments and branches"},
    {"a: for i in 0:n, j in 0:n, k in 0:n { A[i, j] += f64(i32(B[i, k] * B[k, j])) }",
     "microkernel a", "does not combine"},
};

static const CornerCase fusion[] = {
    {MAPS_IN_MACHINE, "fuse a b", "their region is a state machine"},
    {"a: map i in 0:n { x[i] = 1; ignore(A[i, 0:1]) }\nb: map j in 0:n - 1 { y[j] = x[j] + x[j + 1] }",
     "fuse a b recompute=true", "inline it first"},
    {"a: map i in 0:n // 2 { x[2 * i] = 1 }\nb: map j in 1:n // 2 { y[j] = x[2 * j] + x[2 * j - 2] }",
     "fuse a b recompute=true", "cannot be worked out"},
    {"a: map i in 0:n { x[i] = 1 }\nb: map j in 0:n - 1 { copy(2, x[j:j + 2], A[j, 0:2]) }",
     "fuse a b recompute=true", "something other than a tasklet"},
    {"var u: f64[n + 200]\na: map i in 0:n + 200 { var t: f64[1]; `120 if i > @ { t[0] += 1 };` u[i] = t[0] }\n"
     "b: map j in 0:n { y[j] = 0 `60 + u[j + @]` }",
     "fuse a b recompute=true", "copies would have more than 20000 nodes"},
    {"a: map i in 0:n, j in 0:i { A[i, j] = 1 }\nb: map j in 0:n, i in 0:n { B[j, i] = A[i, j] }",
     "fuse a b", "iteration j, i of 'b' would go with i=j, j=i of 'a'"},
    {"a: map i in 1:n + 1 { x[i] = 1 }\nb: map i in 0:n { y[i] = x[i + 1] + x[i] }", "fuse a b",
     "iteration i of 'b' would go with i=i + 1 of 'a'"},
    /* The only pairing that works divides by zero where the read does not happen. */
    {"a: map i in 0:n + 3 { x[i] = 2 }\nb: map j in 0:2 { if m > 0 { y[j] = x[j + n // m] } }",
     "fuse a b", "n // m"},
    {"a: map i in 0:2 { if m > 0 { x[i + n // m] = 2 } }\nb: map j in 0:n { y[j] = x[j] }",
     "fuse a b", "n // m"},
};

int main(void)
{
    return corner_cases_refuse("order", order, COUNT_OF(order)) +
           corner_cases_refuse("control", control, COUNT_OF(control)) +
           corner_cases_refuse("data", data, COUNT_OF(data)) +
           corner_cases_refuse("fusion", fusion, COUNT_OF(fusion));
}
