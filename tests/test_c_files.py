"""What `weir emit` does to a whole C file: what it replaces, keeps, checks and refuses."""

import re
import shutil
import signal
import unittest

from c_input import EMITTED_FLAGS, STRONGEST_STEPS, WholeFileTest
from harness import CC, EXAMPLES, WEIR

# A test turns this into a statement that prints, to see which bodies run as they were written.
MARKER = "/* original */"
RAN_ORIGINAL = "ran the original\n"

HEAD = "// Caf\u00e9, \t odd   spacing.\n#include <stdio.h>\n#include <stdlib.h>\n\n"
SMOOTH = """static void smooth(int n, double *to, const double *from)
{
    int i;
    /* original */
    for (i = 1; i < n; i++)
        to[i] = 0.5 * (from[i - 1] + from[i]) + 1;
}
"""
WITH_ASSEMBLY = """void fenced(int n, double *x)
{
    for (int i = 0; i < n; i++) {
        __asm__ volatile("" ::: "memory");
        x[i] += 1;
    }
}
"""


def program(functions, calls):
    """Its main prints `x` and `y`, and has no loop that weir could take."""
    values = ", ".join(str(i * i % 11) for i in range(40))
    return f"""{HEAD}{functions}
double x[40] = {{{values}}}, y[40];

static void show(const double *values, int count)
{{
    if (count > 0) {{ printf("%a ", *values); show(values + 1, count - 1); }}
}}

int main(void)
{{
    {calls}
    show(x, 40);  show(y, 40);
    return 0;
}}"""


class FileTest(WholeFileTest):
    def emit(self, source, *options):
        """Returns weir's notes."""
        self.write("user.c", source)
        return self.execute(WEIR, "emit", "user.c", *STRONGEST_STEPS, *options, "-o", "f.c").stderr

    def original_runs(self, *flags):
        """Checks that both files print the same, and counts the calls that fell back."""
        wanted = self.build_and_run("user.c", *flags)
        self.instrument("f.c", MARKER, f'puts("{RAN_ORIGINAL.strip()}");')
        strict = ["-Wall", "-Wextra", "-Werror", "-Wno-unknown-pragmas"]
        got = self.build_and_run("f.c", *strict, *flags, *EMITTED_FLAGS)
        self.assertEqual(got.replace(RAN_ORIGINAL, ""), wanted)
        return got.count(RAN_ORIGINAL)

    def test_separate_arrays_take_the_fast_path(self):
        calls = "smooth(40, y, x); smooth(20, x + 20, x); smooth(-3, y, x); smooth(0, NULL, NULL);"
        self.emit(program(SMOOTH, calls))
        self.assertIn("#pragma omp", self.read("f.c"))
        self.assertLessEqual(self.original_runs(), 2)  # either path will do for no work

    def test_overlapping_arrays_run_the_original(self):
        calls = "smooth(40, x, x); smooth(30, x + 3, x); smooth(30, x, x + 3); smooth(9, x + 7, x);"
        self.emit(program(SMOOTH, f"{calls} smooth(40, y, x);"))
        self.assertEqual(self.original_runs(), 4)

    def test_an_argument_may_overlap_a_global(self):
        kernel = """extern double x[40];
            void reverse(int n, double *to) {
                int i; /* original */
                for (i = 0; i < n; i++) to[i] = x[n - 1 - i] + 1;
            }"""
        self.emit(program(kernel, "reverse(40, y); reverse(40, x);"))
        self.assertEqual(self.original_runs(), 1)

    def test_a_saved_graph_allows_overlap_too(self):
        self.write("smooth.c", SMOOTH.replace("static ", ""))
        self.weir("opt", "smooth.c", "--kernel", "smooth", *STRONGEST_STEPS, "-o", "smooth.xml")
        self.weir("emit", "smooth.xml", "-o", "f.c")
        declaration = "void smooth(int n, double *to, const double *from);"
        self.write("main.c", program(declaration, "smooth(40, y, x); smooth(30, x + 3, x);"))
        self.assertEqual(
            self.build_and_run("-include", "f.c", "main.c", *EMITTED_FLAGS),
            self.build_and_run("main.c", "smooth.c"),
        )

    def test_flat_rows_may_run_into_each_other(self):
        kernel = """void add(int n, int m, int pitch, double *A) {
                int i; /* original */
                for (i = 0; i < n; i++)
                    for (int j = 0; j < m; j++) A[i * pitch + j] = 0.5 * A[i * pitch + j] + i;
            }"""
        self.emit(program(kernel, "add(4, 5, 6, x); add(6, 9, 2, x); add(3, 4, -3, y + 20);"))
        self.assertLessEqual(self.original_runs(), 2)

    def test_other_macro_values(self):
        kernel = """#ifndef STEP
            #define STEP 2
            #endif
            #ifndef REAL
            #define REAL double
            #endif
            typedef REAL Real;
            enum { FIRST = START };
            static Real third(Real value) { return value / 3; }
            void thin(int n, double *to, const double *from) {
                int i; /* original */
                for (i = FIRST; i < n; i += STEP) {
                    to[i] = third(from[i]);
            #ifdef NEGATE
                    to[i] = -to[i];
            #endif
                }
            }"""
        source = program(kernel, "thin(40, y, x);")
        self.emit(source, "-DSTART=1")
        emitted = self.read("f.c")
        self.assertEqual(self.original_runs("-DSTART=1", "-DUNRELATED"), 0)
        for other in ("-DSTEP=3", "-DREAL=float", "-DNEGATE", "-DSTART=2"):
            self.write("f.c", emitted)
            flags = {"-DSTART=2" if "START" in other else "-DSTART=1", other}
            self.assertEqual(self.original_runs(*flags), 1, other)

    def test_include_folders_and_standards(self):
        (self.folder / "include").mkdir()
        self.write("include/scale.h", "#define SCALE (__STDC_VERSION__ % 100)\n")
        source = program(
            f"#include <scale.h>\n{SMOOTH.replace('0.5', 'SCALE')}", "smooth(9, y, x);"
        )
        self.emit(source, "-I", "include", "-std=c99")
        self.assertEqual(self.original_runs("-Iinclude", "-std=c99"), 0)

    def test_callbacks_keep_their_order(self):
        kernel = """void chatter(int n, double *restrict v) {
                int i; /* original */
                for (i = 0; i < n; i++) { v[i] += 1; putchar('a' + i); }
                for (i = 0; i < n; i++) if (v[i] > 4 && putchar('A' + i) % 2) putchar('-');
            }"""
        self.emit(program(kernel, "chatter(26, x);"), "--kernel", "chatter")
        self.assertEqual(self.original_runs(), 0)

    def test_a_callback_may_change_what_the_kernel_reads(self):
        self.write("bump.c", "extern double x[]; void bump(int i) { x[i + 1] += x[i]; }")
        kernel = """void bump(int i);
            static void twice(int i, double *sum, double old) { bump(i); bump(i); *sum += old; }
            void copy(int n, double *to, const double *from) {
                int i; /* original */
                for (i = 0; i < n; i++) { to[i] = from[i + 1]; bump(i); to[i] += from[i + 1]; }
                for (i = 0; i < n; i++) { twice(i, to + i, from[i + 1]); to[i] *= from[i + 1]; }
            }"""
        self.emit(program(kernel, "copy(30, y, x);"))
        self.assertEqual(self.original_runs("-O2", "bump.c"), 0)

    def test_a_callback_may_use_globals_and_pointers_that_it_kept(self):
        self.write(
            "poll.c",
            """extern double x[], y[]; extern int limit; static int *kept;
            void keep(int *counter) { kept = counter; }
            void poll_once(void) { y[limit--] = x[0]; --*kept; }""",
        )
        kernel = """extern double x[40]; int limit = 30;
            void keep(int *counter), poll_once(void);
            void watch(void) {
                int i, left = 20; /* original */
                keep(&left);
                for (i = 0; i < limit; i++) { x[0] = i; poll_once(); x[0] = -1; x[i + 1] = left; }
                left = 9;
                for (i = 0; i < left; i++) poll_once();
            }"""
        self.emit(program(kernel, "watch();"))
        self.assertEqual(self.original_runs("-O2", "poll.c"), 0)

    def check_both_ways(self, kernel, declaration, calls, *files):
        """Of a function `k`, in its file and saved as a graph. Counts the calls that fell back."""
        self.write("k.c", kernel)
        self.weir("opt", "k.c", "--kernel", "k", *STRONGEST_STEPS, "-o", "k.xml")
        self.weir("emit", "k.xml", "-o", "alone.c")
        self.write("main.c", program(declaration, calls))
        self.assertEqual(
            self.build_and_run("-O2", "main.c", "alone.c", *files, *EMITTED_FLAGS),
            self.build_and_run("main.c", "k.c", *files),
        )
        self.emit(program(kernel, calls))
        return self.original_runs(*files)

    def test_a_pointer_may_aim_at_a_global_scalar(self):
        kernel = """extern double gain;
            void k(int n, double *to, const double *from) {
                int i; /* original */
                for (i = 0; i < n; i++) to[0] += gain * from[i];
            }"""
        declaration = "void k(int, double *, const double *);"
        self.write("gain.c", "double gain = 3;")
        calls = "extern double gain; k(9, y, x); k(9, &gain, x); y[1] = gain;"
        self.assertEqual(self.check_both_ways(kernel, declaration, calls, "gain.c"), 1)

    def test_a_bound_may_lie_among_what_is_written(self):
        kernel = """void k(const int *count, int *to) {
                int i; /* original */
                for (i = 0; i < *count; i++) to[i] = 2;
            }"""
        calls = """int a[9] = {0, 0, 0, 8}, b[9] = {0};
            k(a + 3, b); k(a + 3, a); y[0] = b[7]; y[1] = a[3]; y[2] = a[4];"""
        self.assertEqual(self.check_both_ways(kernel, "void k(const int *, int *);", calls), 1)

    def test_an_unsigned_subscript_may_wrap(self):
        kernel = """void k(unsigned n, unsigned skip, double *to) {
                unsigned i; /* original */
                for (i = 1; i < n; i++) to[i + skip] += i;
            }"""
        declaration = "void k(unsigned, unsigned, double *);"
        self.assertEqual(self.check_both_ways(kernel, declaration, "k(9, 2, x); k(9, -1, y);"), 1)

    def test_a_plane_chosen_by_a_remainder_takes_the_fast_path(self):
        kernel = """void k(int n, int steps, double u[3][n], double *last) {
                int i; /* original */
                for (i = 0; i < n; i++) last[i] = u[(steps % 3 + 1) % 3][i];
            }"""
        declaration = "void k(int n, int, double [3][n], double *);"
        calls = "k(8, 4, (void *)(x + 8), x); k(8, -1, (void *)x, y); k(8, -2, (void *)(x + 8), x);"
        self.assertEqual(self.check_both_ways(kernel, declaration, calls), 1)

    def test_a_pointer_may_be_null(self):
        kernel = """void k(int n, double *to, const double *from, const double bias[1]) {
                int i; /* original */
                if (!to || from == 0) return;
                for (i = 0; i < n; i++) to[i] += from[i] + (bias ? bias[0] : 0.5);
            }"""
        declaration = "void k(int, double *, const double *, const double *);"
        calls = "k(9, y, x, x + 2); k(9, NULL, x, x); k(9, y, NULL, x); k(9, y, x, NULL);"
        self.assertEqual(self.check_both_ways(kernel, declaration, calls), 3)

    def test_sparse_rows_with_size_t_offsets(self):
        kernel = """void k(int n, const unsigned long *row, const double *a, double *sum) {
                int i; /* original */
                for (i = 0; i < n; i++)
                    for (unsigned long at = row[i]; at < row[i + 1]; at++) sum[i] += a[at];
            }"""
        declaration = "void k(int, const unsigned long *, const double *, double *);"
        calls = """unsigned long row[] = {-1, 0, 3, 3, 9};
            k(3, row + 1, x, y); k(4, row, x, y + 9);"""
        self.assertLessEqual(self.check_both_ways(kernel, declaration, calls), 1)

    @unittest.skipUnless(shutil.which("clang-19"), "needs clang-19")
    def test_clang_does_not_warn_of_lanes_that_it_cannot_use(self):
        self.emit("""#include <math.h>
            void roots(int n, double *to, const double *from) {
                for (int i = 0; i < n; i++) to[i] = sqrt(from[i]);
            }""")
        self.assertIn("omp", self.read("f.c"))
        self.execute("clang-19", "-O2", "-fopenmp", "-Wall", "-Werror", "-c", "f.c")

    def test_a_kernel_may_assert(self):
        kernel = "#include <assert.h>\n" + SMOOTH.replace("    for", "    assert(n < 50);\n    for")
        self.assertEqual(self.emit(program(kernel, "smooth(40, y, x);")), "")
        self.assertEqual(self.original_runs(), 0)
        self.emit(program(kernel, "smooth(50, y, x);"))
        self.execute(*CC, "f.c", *EMITTED_FLAGS, "-o", "program")
        self.assertIn("n < 50", self.execute("./program", status=-signal.SIGABRT).stderr)

    def test_a_kernel_that_checks_its_arguments_can_be_run_and_verified(self):
        checks = "    assert(n > 2 && to);\n    for"
        self.write("k.c", "#include <assert.h>\n" + SMOOTH.replace("    for", checks))
        self.assertIn("results agree", self.execute(WEIR, "verify", "k.c", "-O1").stdout)
        self.assertIn("n=9", self.execute(WEIR, "run", "k.c", "n=9").stdout)

    def test_a_run_asks_for_an_array_of_unknown_length(self):
        self.write("k.c", "void k(double *restrict v) { int i = 0; while (v[i] > 0) v[i++] = 0; }")
        self.assertIn("give the array as v=FILE.npy", self.refusal("run", "k.c"))

    def test_a_private_variable_whose_original_is_read(self):
        def notes(before, after):
            return self.emit(f"""void k(int n, double *v) {{
                double t = 1;
                for (int pass = 0; pass < n; pass++) {{
                    {before}
                    #pragma omp parallel for private(t)
                    for (int i = 0; i < n; i++) {{ t = v[i]; v[i] = t * t; }}
                    {after}
                }}
            }}""")

        for before, after in (("v[0] += t;", ""), ("", "if (n > 2) t = 2; v[0] = t;")):
            self.assertIn("the private copy of 't'", notes(before, after))
        for before, after in (("t = 2; v[0] += t;", ""), ("double t;", ""), ("", "t = 2; *v = t;")):
            self.assertEqual(notes(before, after), "")

    def test_openmp_may_copy_a_variable_that_no_clause_names(self):
        def notes(directive, result):
            return self.emit(f"""int k(int n, double v[n][n]) {{
                int i = 7, j = 8;
                #pragma omp parallel {directive}
                for (i = 0; i < n; i++) {{ for (j = 0; j < n; j++) v[i][j] += 1; }}
                return {result};
            }}""")

        self.assertIn("the private copy of 'i'", notes("for", "i"))
        self.assertIn("the private copy of 'j'", notes("for collapse(2)", "j"))
        self.assertIn("its own copies", notes("for default(firstprivate)", "0"))
        self.assertIn("its own copies", notes("\n#pragma omp single\n#pragma omp task", "0"))
        for directive, result in (("for lastprivate(i)", "i"), ("for collapse(2)", "0")):
            self.assertEqual(notes(directive, result), "")

    def test_what_the_output_could_not_keep_is_left(self):
        for note, parameter, statement in (
            ("the const 'c'", ", const double *c", "((double *)c)[1] = 2;"),
            ("another type", ", int m, double A[][m]", "m--; *v = ((double (*)[m])A)[1][0];"),
            ("without a name", ", int", ""),
            ("floating-point pragma", "", "#pragma STDC FP_CONTRACT OFF"),
            ("'__builtin_lrint'", "", "v[0] = __builtin_lrint(v[1]);"),
        ):
            source = f"void k(double *v{parameter}) {{\n{statement}\nwhile (*v > 1) *v /= 2; }}"
            self.assertIn(note, self.emit(source))

    def test_a_macro_may_replace_a_keyword(self):
        kernel = SMOOTH.replace("0.5", "(sqrt(i + 1e10) - 1e5)").replace("double", "Real")
        head = "#include <math.h>\ntypedef double Real;\n#define double float\n"
        self.emit(program(f"{head}{kernel}#undef double\n", "smooth(40, y, x);"))
        self.assertEqual(self.original_runs(), 0)

    def test_a_kernel_may_include_text_that_uses_a_macro(self):
        self.write("factor.inc", "FACTOR\n")
        kernel = SMOOTH.replace("0.5", '\n#include "factor.inc"\n')
        for factor, fallbacks in ((2, 0), (3, 1)):
            self.emit(program(kernel, "smooth(40, y, x);"), "-DFACTOR=2")
            self.assertEqual(self.original_runs(f"-DFACTOR={factor}"), fallbacks)

    def test_a_file_may_be_c90(self):
        for standard, fallbacks in (("-std=gnu89", 1), ("-std=c99", 0)):
            self.emit(program(SMOOTH, "smooth(40, y, x);"), "-std=gnu89")
            self.assertLessEqual(self.original_runs(standard), fallbacks)

    def test_the_clauses_of_a_loop_may_read_its_counter(self):
        kernel = """int at;
            static double position(void) { return at; }
            void k(int n, double *restrict to) {
                double sum; /* original */
                for (at = 3, sum = position(); at < n; at++) to[at] += sum;
                for (at = 0; at < n; at++, sum += position()) to[at] += sum;
            }"""
        self.emit(program(kernel, "k(9, y);"))
        self.assertEqual(self.original_runs(), 0)

    def test_which_functions_are_kernels(self):
        marked = SMOOTH.replace("smooth", "marked").replace("    for", "#pragma scop\n    for")
        marked = marked.replace("+ 1;\n", "+ 1;\n#pragma endscop\n")
        calls = "smooth(9, y, x); marked(9, x, y); marked(9, y, x);"
        self.emit(program(SMOOTH + marked, calls), "--kernel", "smooth")
        self.assertEqual(self.original_runs(), 2)
        self.emit(program(SMOOTH + marked, calls))
        self.assertEqual(self.original_runs(), 1)
        self.emit(program(SMOOTH + SMOOTH.replace("smooth", "marked"), calls))
        self.assertEqual(self.original_runs(), 0)

    def test_a_function_beyond_weir_is_left_with_a_note(self):
        source = program(WITH_ASSEMBLY + SMOOTH, "fenced(40, x); smooth(40, y, x);")
        self.assertRegex(self.emit(source), r"user\.c:8:\d+: note: .*(asm|assembly)")
        self.assertIn(WITH_ASSEMBLY, self.read("f.c"))
        self.assertEqual(self.original_runs(), 0)

    def test_a_note_gives_the_way_round(self):
        kernel = """void relax(int steps, double *a, double *b) {
                while (steps-- > 0) { double *old = a; b[0] = a[1]; a = b + 1; b = old; }
            }"""
        notes = self.emit(program(kernel + SMOOTH, "relax(3, x, y); smooth(40, y, x);"))
        self.assertRegex(notes, r"user\.c:6:\d+: note: 'relax' .*pointer.*\n  keep both in one")

    def test_naming_such_a_function_is_an_error(self):
        self.write("user.c", WITH_ASSEMBLY)
        self.write("f.c", "older")
        message = self.refusal("emit", "user.c", "--kernel", "fenced", "-o", "f.c")
        self.assertRegex(message, r"user\.c:4:\d+: error: .*(asm|assembly)")
        self.assertEqual(self.read("f.c"), "older")

    def test_a_designator_is_named_as_the_obstacle(self):
        self.write("user.c", "int f(int i) {\n int t[4] = {[2] = 1};\n return t[i]; }")
        self.assertRegex(self.refusal("emit", "user.c", "--kernel", "f"), r"c:2:.*designator")

    def test_naming_a_missing_function_is_an_error(self):
        self.write("user.c", SMOOTH)
        for command in ("emit", "opt"):
            self.assertRegex(self.refusal(command, "user.c", "--kernel", "smoth"), "error: .*smoth")

    def test_bad_c_gets_the_diagnostics_of_clang(self):
        self.write("user.c", SMOOTH.replace("from[i])", "form[i])"))
        message = self.refusal("emit", "user.c", "-o", "f.c")
        self.assertIn("user.c:6:38: error: use of undeclared identifier 'form'", message)
        self.assertFalse((self.folder / "f.c").exists())
        self.write("user.c", '#include "absent.h"\n')
        self.assertIn("'absent.h' file not found", self.refusal("emit", "user.c"))

    def assert_only_added_to(self, source):
        """Every line is still there, in order and byte for byte, and so is all after the kernel."""
        emitted = (self.folder / "f.c").read_bytes().decode()
        self.assertTrue(emitted.endswith(source[source.index("double x[40]") :]))
        position = 0
        for line in re.findall(r"[^\r\n]+", source):
            position = emitted.index(line, position) + len(line)

    def test_other_text_is_untouched(self):
        source = program(SMOOTH, 'smooth(40, y, x); printf("line %d\\n", __LINE__);')
        self.emit(source)
        self.assert_only_added_to(source)
        self.assertEqual(self.original_runs(), 0)

    def test_crlf_and_a_byte_order_mark(self):
        clean = program(SMOOTH, "smooth(40, y, x);")
        self.emit(clean)
        wanted = self.read("f.c")
        source = "\ufeff" + clean.replace("\n", "\r\n")
        self.emit(source)
        self.assert_only_added_to(source)
        self.assertEqual(self.read("f.c"), "\ufeff" + wanted)
        self.assertEqual(self.original_runs(), 0)

    def test_without_libclang(self):
        self.write("absent.c", "void *dlopen(const char *name, int flags) { return 0; }")
        self.execute(*CC, "-shared", "-fPIC", "absent.c", "-o", "absent.so")
        without = {"LD_PRELOAD": str(self.folder / "absent.so")}
        self.write("user.c", SMOOTH)
        message = self.refusal("emit", "user.c", status=3, env=without)
        self.assertRegex(message, "install libclang")
        self.assertIn("matmul", self.weir("emit", EXAMPLES / "matmul.weir", env=without))
