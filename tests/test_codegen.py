"""Generated code as a C programmer meets it: its text, its warnings and its contract."""

import shutil

from harness import CC, EXAMPLES, ROOT, WeirTest

KERNELS = ROOT / "tests" / "kernels"
STRICT = ["-Wall", "-Wextra", "-Werror"]
SANITIZED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
COMPILERS = [CC] + [[name] for name in ["clang-19"] if shutil.which(name)]
THREADED = {"CC": " ".join([*CC, "-DWEIR_PARALLEL_WORK=0"]), "OMP_NUM_THREADS": "3"}

INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
WRAPPING = ["a + b", "a - b", "a * b", "-a", "abs(a)"]
TOTAL = ["~a", "a << (b & 7)", "a >> (b & 7)", "a & b | a ^ b", "min(a, b)", "max(a, b)"]
TOTAL += ["a // (b & 15 | 1)", "a % (b & 15 | 1)", "a if a < a or b >= 0 else b"]


class CodegenTest(WeirTest):
    def test_examples_read_as_recorded(self):
        golden = ROOT / "tests" / "golden" / "emit"
        for name in ("columns", "histogram"):
            code = self.weir("emit", EXAMPLES / f"{name}.weir", "--target", "generic")
            self.assert_golden(golden / f"{name}.c", code)

    def test_no_compiler_warns(self):
        sources = []
        for kernel in [*EXAMPLES.glob("*.weir"), *KERNELS.glob("codegen_*.weir")]:
            sources.append(self.write(f"{kernel.stem}.c", self.weir("emit", kernel)))
        for compiler in COMPILERS:
            for mode in (["-fopenmp"], ["-std=c11"]):
                self.execute(*compiler, *STRICT, *mode, "-fsyntax-only", *sources)

    def test_a_kernel_may_have_the_name_of_a_library_function(self):
        files = []
        for name in ("gamma", "div", "index", "y1"):
            self.write("k.weir", f"kernel {name}(n: size, new: f64[n]) {{ new = sqrt(new) }}")
            self.weir("emit", "k.weir", "-o", f"{name}.c")
            files += [f"{name}.c", self.write(f"use_{name}.c", f'#include "{name}.h"\n')]
        for compiler in COMPILERS:
            self.execute(*compiler, *STRICT, "-fsyntax-only", *files)
        if shutil.which("c++"):
            self.execute("c++", *STRICT, "-fsyntax-only", "-x", "c++", "use_gamma.c")

    def test_threads_keep_results(self):
        for name in ("updates", "memory", "steps"):
            self.weir("verify", KERNELS / f"codegen_{name}.weir", env=THREADED)

    def test_a_region_keeps_results_on_any_number_of_threads(self):
        self.write(
            "k.weir",
            """kernel k(n: size, steps: size, x: i64[n + 1], y: i64[n + 1], log: i64[steps + 1]) {
                 var carried = 1
                 for t in 0:steps {
                   var sum = 0
                   var near: i64[4]
                   var a: i64[n + 1]
                   map i in 0:n + 1 { a[i] = x[n - i] % 7 + carried; sum += x[i] % 5 }
                   for j in 0:4 { near[j] = a[j % (n + 1)] + sum }
                   var factor = sum % 3 + 1
                   map i in 0:n + 1 { y[i] = a[n - i] * factor + near[i % 4] }
                   var b: i64[n + 1]
                   map i in 0:n + 1 { b[i] = x[i] % 11 }
                   if n > 2 { map i in 0:n + 1 { x[i] = (b[n - i] + y[i]) % 1000 } }
                   if sum % 13 == 12 { log[steps] = t; break }
                   carried = (carried + y[0]) % 17
                   log[t] = carried
                 }
                 while carried < 20 {
                   map i in 0:n + 1 { y[i] += carried }
                   carried += 1 + abs(y[n]) % 2
                 }
                 map i in 0:n + 1 { x[i] += y[n - i] }
                 var most = x[0]
                 map i in 0:n + 1 { most max= x[i] }
                 map i in 0:n + 1 { y[i] = most - x[i] }
                 log[steps] += most
               }""",
        )
        self.assertEqual(self.weir("emit", "k.weir", "-o", "k.c"), "")
        self.assertEqual(self.read("k.c").count("omp parallel"), 3)
        for compiler in COMPILERS:
            flags = " ".join([*compiler, "-DWEIR_PARALLEL_WORK=0"])
            self.execute(*compiler, *STRICT, "-fopenmp", "-fsyntax-only", "k.c")
            for threads in "123":
                self.weir("verify", "k.weir", env={"CC": flags, "OMP_NUM_THREADS": threads})

    def test_a_reduced_extremum_passes_over_nan_and_orders_negative_numbers(self):
        self.write(
            "k.weir",
            """kernel k(n: size, x: f64[n], wide: f64[3], narrow: f32[3]) {
                 map i in 0:n {
                   var v = sqrt(-x[i] * x[i] - 1) if i % 3 == 1 else -x[i] * x[i] - 9
                   wide[0] min= v
                   wide[1] max= -v
                   narrow[0] min= f32(v)
                   narrow[1] min= f32(v if i % 3 == 1 else 1.0 / 0.0)
                 }
                 wide[2] = -1000
                 map i in 0:n { wide[2] max= -x[i] * x[i] - 1 }
               }""",
        )
        for compiler in COMPILERS:
            flags = " ".join([*compiler, "-DWEIR_PARALLEL_WORK=0"])
            self.weir("verify", "k.weir", env={**THREADED, "CC": flags})

    def test_integer_operators_agree_with_the_interpreter(self):
        parameters, lines = [], []
        for kind in INTEGERS:
            formulas = TOTAL + (WRAPPING if kind not in ("i32", "i64") else [])
            parameters.append(f"r_{kind}: i64[n, {len(formulas)}]")
            lines.append("for i in 0:n {")
            lines.append(f"var a = {kind}((u64(i) + 1) * 6364136223846793005)")
            lines.append(f"var b = {kind}((u64(i) + 7) * 2862933555777941757)")
            lines += [f"r_{kind}[i, {k}] = i64({text})" for k, text in enumerate(formulas)]
            lines.append("}")
        body = "\n".join(lines)
        self.write("k.weir", f"kernel k(n: size, {', '.join(parameters)}) {{\n{body}\n}}")
        trapping = [*CC, "-O0", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
        self.weir("verify", "k.weir", env={"CC": " ".join(trapping + STRICT)})

    def test_updates_of_every_type_agree_with_the_interpreter(self):
        self.write(
            "k.weir",
            """extern pure labs(v: i64) -> i64
               kernel k(n: size, z: c128[n], w: c64[n], total: c128[1], bins: c64[3], p: u16[2],
                        flags: bool[3], least: f32[1], r: f64[n], most: u64[4]) {
                 all: map i in 0:n {
                   total[0] += z[i] * conj(z[i]) / complex(1.0, 2.0)
                   bins[i % 3] += sqrt(w[i])
                   p[0] *= u16(i * 2 + 40001)
                   p[1] ^= u16(i)
                   flags[0] &= real(z[i]) > 0.6
                   flags[1 + i % 2] |= imag(z[i]) > 1.4
                   least[0] min= abs(w[i])
                   r[i] = r[i] % -0.3 + r[i] // 0.25 + f64(labs(3 - i))
                   most[i % 3] max= u64(i) + most[3]
                 }
               }""",
        )
        self.weir("emit", "k.weir", "-o", "k.c")
        for compiler in COMPILERS:
            flags = " ".join([*compiler, "-DWEIR_PARALLEL_WORK=0"])
            self.weir("verify", "k.weir", env={**THREADED, "CC": flags})
            self.execute(*compiler, *STRICT, "-fopenmp", "-fsyntax-only", "k.c")

    def test_a_failure_writes_nothing_and_an_empty_loop_touches_nothing(self):
        self.write(
            "k.weir",
            """kernel k(n: size, m: size, x: f64[m], y: f64[1]) {
                 y[0] = 1
                 map i in 0:m { x[m - 1] += 1 }
                 for i in 0:m { x[m - 1] *= 2 }
                 var t: f64[n + 2, n * n]
                 if n > 0 { y[0] += t[1, 0] }
                 if m == 2 { return }
                 y[0] += 1
               }""",
        )
        self.weir("emit", "k.weir", "-o", "k.c")
        self.write(
            "main.c",
            r"""#include "k.h"
            #include <stdio.h>
            int main(void) {
                int64_t sizes[] = {-1, INT64_MAX, 1LL << 32, 1LL << 21, 0, 3};
                for (int i = 0; i < 6; i++) {
                    double y = 7;
                    int status = k(sizes[i], 0, NULL, &y);
                    printf("%d:%g ", status, y);
                }
                double x[2] = {0, 0}, y = 7;
                int status = k(3, 2, x, &y);
                printf("%d:%g:%g", status, y, x[1]);
            }""",
        )
        self.execute(*CC, *STRICT, *SANITIZED, "k.c", "main.c", "-o", "program")
        self.assertEqual(self.execute("./program").stdout, "1:7 1:7 1:7 1:7 0:2 0:2 0:1:8")

    def test_a_deep_expression_compiles(self):
        value = "x[0]" + "".join(f" * {k % 5 + 2}" for k in range(400))
        self.write("k.weir", f"kernel k(x: u16[1]) {{ x[0] = {value} }}")
        self.weir("emit", "k.weir", "-o", "k.c")
        for compiler in COMPILERS:
            self.execute(*compiler, *STRICT, "-fsyntax-only", "k.c")
