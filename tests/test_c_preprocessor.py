"""An emitted C file against the preprocessor: other -D options, hostile macros, and OpenMP."""

from harness import CC, WEIR, WeirTest

MAIN = """
double data[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
int main(void) { work(9, data); printf("%a %a %a\\n", data[0], data[4], data[8]); return 0; }
"""
FLAGS = ["-Wall", "-Wextra", "-Werror", "-fopenmp", "-ffp-contract=off"]


def kernel(statement, above="", inside="", after=""):
    return f"""#include <math.h>
#include <stdio.h>
{above}
void work(int count, double *v)
{{
    /* original */
{inside}
    for (int i = 0; i < count; i++)
        {statement};
{after}
}}
"""


class PreprocessorTest(WeirTest):
    def emit(self, source, *options):
        self.write("user.c", source + MAIN)
        return self.execute(WEIR, "emit", "user.c", *options, "-o", "fast.c").stderr

    def output(self, name, flags):
        self.execute(*CC, *FLAGS, *flags, name, "-lm", "-o", "program")
        return self.execute("./program").stdout

    def falls_back(self, *flags):
        """Whether the original body runs. Either way the result must be the original's."""
        self.write("traced.c", self.read("fast.c").replace("/* original */", 'printf("!");'))
        got = self.output("traced.c", flags)
        self.assertEqual(got.lstrip("!"), self.output("user.c", flags))
        return got.startswith("!")

    def assert_notices(self, source, *others):
        self.assertEqual(self.emit(source), "")
        self.assertFalse(self.falls_back("-DUNRELATED", "-std=c99"))
        for option in others:
            self.assertTrue(self.falls_back(option), option)

    def assert_left(self, source, reason):
        self.assertRegex(self.emit(source), f"user.c:\\d+:\\d+: note: 'work' is left.*{reason}")
        self.assertEqual(self.read("fast.c"), source + MAIN)

    def test_names_that_were_not_macros(self):
        self.assert_notices(kernel("v[i] = sin(v[i]) / (float)3"), "-Dfloat=double")

    def test_pasted_names(self):
        above = """#ifndef RATE_2
            #define RATE_2 0.25
            #endif
            #define RATE(k) RATE_##k
            #define HALF(x) x##.5f"""
        self.assert_notices(kernel("v[i] *= RATE(2) + HALF(1)", above), "-DRATE_2=3")

    def test_macros_that_forward_to_others(self):
        above = """#ifdef PLUS
            #define combine(a, b) ((a) + (b))
            #else
            #define combine(a, b) ((a) * (b))
            #endif
            #define ALIAS combine
            #define FORWARD(...) combine(__VA_ARGS__)"""
        for name in ("ALIAS", "FORWARD"):
            self.assert_notices(kernel(f"v[i] = {name}(v[i], 3)", above), "-DPLUS")

    def test_system_macros_inside_the_users(self):
        above = """#include <float.h>
            #ifndef M_PI
            #define M_PI 3.14
            #endif
            #define TINY DBL_EPSILON"""
        self.emit(kernel("v[i] = v[i] * M_PI + TINY", above))
        self.assertFalse(self.falls_back())
        self.assertTrue(self.falls_back("-std=c99"))

    def test_macros_defined_in_the_body(self):
        inside = """#ifndef GAIN
            #define GAIN 2
            #endif
            #if GAIN > 1
            #define AT(k) v[k]
            #endif"""
        self.assert_notices(kernel("AT(i) *= GAIN", inside=inside, after="#undef AT"), "-DGAIN=3")

    def test_declarations_under_conditions(self):
        self.write(
            "real.h",
            """#ifndef REAL_H
            #define REAL_H
            #if defined(SINGLE)
            typedef float real;
            #elif WIDTH == 32
            typedef int real;
            #else
            typedef double real;
            #endif
            #endif""",
        )
        source = kernel("v[i] = (real)(v[i] / 7)", '#include "real.h"\n#include "real.h"')
        self.assert_notices(source, "-DSINGLE", "-DWIDTH=32")

    def test_a_default_that_is_gone_by_the_kernel(self):
        above = "#ifndef K\n#define K 2\n#endif\nenum { FACTOR = K };\n#undef K"
        self.assert_left(kernel("v[i] *= FACTOR", above), "the macro 'K'")

    def test_macros_and_names_that_generated_code_might_use(self):
        names = ["n", "workspace", "status", "size", "low", "high", "bytes", "parallel", "simd"]
        above = "".join(f"#define {name} 100\n" for name in names[:-2])
        above += "#define min(a, b) oops\nint weir_work, weir2_i64, y1_;"
        self.emit(kernel("v[i] += n", above), "-e", "parallelize all", "-e", "tile all sizes=4")
        self.assertFalse(self.falls_back())

    def test_what_belongs_to_the_function_stays_with_it(self):
        heading = "/* Doubles. */\n// Twice.\nLOCAL\n__attribute__((noinline))\nvoid work"
        source = kernel("v[i] *= 2", "#define LOCAL static\n").replace("void work", heading)
        self.assert_notices(source)
        self.assertIn(heading, self.read("fast.c"))

    def test_loops_with_missing_clauses_in_macros(self):
        above = """#define UNTIL(c) for (; !(c);)
            #define STEPPING(s) for (;; s)
            #define FROM(s) for (s;;)"""
        inside = """int k;
            FROM(k = 1) { v[k] += ';'; break; }
            UNTIL(k == 5) v[k++] *= 3;
            STEPPING(k++) { if (k > 8) break; v[k] -= 1; }"""
        self.assert_notices(kernel("v[i] += k", above, inside))

    def test_parallel_loops_are_analysed_afresh(self):
        above = "#ifdef _OPENMP\n#include <omp.h>\n#endif"
        inside = "double t;\n#pragma omp parallel for private(t) schedule(static)"
        self.assert_notices(kernel("{ t = v[i]; v[i] = t * t; }", above, inside))

    def test_openmp_that_cannot_be_ignored(self):
        self.assert_left(kernel("v[i]++", inside="#pragma omp for"), "outside a parallel region")
        self.assert_left(kernel("v[i]++", inside="#pragma omp parallel"), "every thread")
        inside = "double t = 1;\n#pragma omp parallel for private(t)"
        self.assert_left(kernel("v[i] = t = i", "", inside, "v[0] = t;"), "private copy of 't'")
        source = kernel("v[i] = omp_get_thread_num()", "#include <omp.h>")
        self.assert_left(source, "omp_get_thread_num")

    def test_a_label_applies_to_the_kernels_that_have_it(self):
        other = "void other(int n, double *w) { rows: for (int i = 0; i < n; i++) w[i] = 1; }"
        source = kernel("v[i] *= 2", other)
        self.emit(source, "-e", "parallelize rows")
        before, after = self.read("fast.c").split("void other(")
        self.assertIn("#pragma omp", before)
        self.assertNotIn("#pragma omp", after)
        self.assertIn("no label 'row'", self.refusal("emit", "user.c", "-e", "parallelize row"))
        self.assertIn("other, work", self.refusal("check", "user.c"))

    def test_loops_that_print_make_no_kernel(self):
        source = kernel('printf("%g", v[i])')
        self.assertIn("no function in this file has a loop without input", self.emit(source))
        self.assertEqual(self.read("fast.c"), source + MAIN)
        self.assert_notices(kernel("{ putchar('.'); for (int k = 0; k < i; k++) v[k] *= 2; }"))

    def test_deep_nesting(self):
        self.assert_left(kernel("v[i] = " + " + ".join(["v[i]"] * 1500)), "this deeply")
        for chain in ("v[i] = " + "- " * 5000 + "1", "if (i) v[i] = 1; else " * 9000):
            self.write("user.c", kernel(chain))
            self.assertRegex(self.refusal("emit", "user.c"), r"user.c:9:\d+: error: .*too long")

    def test_options_of_the_compiler(self):
        self.write("user.c", "void f(int *v) { *v = A + B; }\n#ifdef C\n#error no\n#endif")
        self.weir("check", "user.c", "-D", "A=1", "-DB", "-DC", "-UC", "-std=gnu11")
        self.assertIn("-std=", self.refusal("check", "user.c", "-DA", "-DB", "-std=c101"))
        self.write("k.weir", "")
        self.assertIn("is for C", self.refusal("check", "k.weir", "-DA", status=2))
