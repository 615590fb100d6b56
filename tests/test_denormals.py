"""Flushing denormals: which kernels do it, and that nobody else's mode changes."""

import platform
import shutil
import unittest

from harness import WeirTest

KERNEL = """
extern peek(t: i64)
kernel decay(n: size, steps: size, stop: i64, x: f32[n], bins: f32[4]) {
  for t in 0:steps {
    x *= 0.5
    map i in 0:n { bins[i % 4] += x[i] * 0 }
    peek(t)
    if t == stop { return }
    x[0] *= 0.5
  }
}
"""

# The same in C, where the compiler could inline both ways.
SOURCE = """
void peek(long t);
static int decay(long n, long steps, long stop, float x[restrict n], float bins[restrict 4])
{
    for (long t = 0; t < steps; t++) {
        for (long i = 0; i < n; i++)
            x[i] *= 0.5f;
        for (long i = 0; i < n; i++)
            bins[i % 4] += x[i] * 0;
        peek(t);
        if (t == stop)
            return 0;
        x[0] *= 0.5f;
    }
    return 0;
}
"""

DRIVER = """
#include <assert.h>
#include <fenv.h>
#include <omp.h>
#include <stdint.h>
#include <xmmintrin.h>

enum { FLUSH = 0x8040, COUNT = 1000 };
static unsigned wanted;
static int peeks;

void peek(int64_t t)
{
    assert((_mm_getcsr() & FLUSH) == wanted);
    peeks++;
    if (t == 1)
        fesetround(FE_UPWARD);
}

static void run(int64_t stop)
{
    static float x[COUNT], bins[4];
    for (int i = 0; i < COUNT; i++)
        x[i] = 0x1p-125f;
    assert(decay(COUNT, 4, stop, x, bins) == 0);
    assert((_mm_getcsr() & FLUSH) == wanted);
    assert(fegetround() == FE_UPWARD);
    fesetround(FE_TONEAREST);
    for (int i = 0; i < COUNT; i++) {
        uint32_t bits;
        __builtin_memcpy(&bits, &x[i], sizeof bits);
        assert(bits == 0);
    }
}

int main(void)
{
    /* The pool's threads are born inside the kernel. */
    run(-1);
    assert(peeks == 4);
#pragma omp parallel
    assert(omp_get_num_threads() == 3 && (_mm_getcsr() & FLUSH) == 0);

#ifndef __clang__ /* its library hands the caller's mode to the other threads */
#pragma omp parallel
    _mm_setcsr(_mm_getcsr() | (omp_get_thread_num() == 1 ? 0x8000 : 0));
    run(2);
#pragma omp parallel
    assert((_mm_getcsr() & FLUSH) == (omp_get_thread_num() == 1 ? 0x8000 : 0));
#endif

    wanted = 0x40;
    _mm_setcsr(_mm_getcsr() | wanted);
    run(2);
}
"""

COMPILERS = [name for name in ("gcc", "clang-19") if shutil.which(name)]


class Denormals(WeirTest):
    def run_everywhere(self, program):
        self.write("main.c", program + DRIVER)
        flags = ["-O2", "-fopenmp", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
        for compiler in COMPILERS:
            for work in ("0", "1e18"):
                with self.subTest(compiler=compiler, work=work):
                    limit = f"-DWEIR_PARALLEL_WORK={work}"
                    self.execute(compiler, *flags, limit, "main.c", "-o", "main", "-lm")
                    self.execute("./main", env={"OMP_NUM_THREADS": "3"})

    @unittest.skipUnless(platform.machine() == "x86_64", "reads the mode of SSE")
    def test_every_thread_flushes_and_gets_its_mode_back(self):
        self.weir("emit", self.write("decay.weir", KERNEL), "-O3", "-o", "out.c")
        self.run_everywhere(self.read("out.c"))

    @unittest.skipUnless(platform.machine() == "x86_64", "reads the mode of SSE")
    def test_so_does_a_function_read_from_c(self):
        source = self.write("decay.c", SOURCE)
        self.weir("emit", source, "--kernel", "decay", "-O3", "-o", "out.c")
        self.run_everywhere(self.read("out.c"))

    @unittest.skipUnless("clang-19" in COMPILERS, "needs a cross compiler")
    def test_other_processors(self):
        self.weir("emit", self.write("decay.weir", KERNEL), "-O3", "-o", "out.c")
        for target, switches in (("aarch64-linux-gnu", True), ("riscv64-linux-gnu", False)):
            flags = [f"--target={target}", "-ffreestanding", "-O1", "-Wall", "-Wextra", "-Werror"]
            code = self.execute("clang-19", *flags, "-S", "out.c", "-o", "-").stdout
            self.assertEqual("fpcr" in code.lower(), switches)

    def test_only_feedback_at_level_3_flushes(self):
        cases = [
            ("for t in 0:n { x[1:n] = x[0:n - 1] * 0.5 }", "-O3", True),
            ("var s: f32; for i in 0:n { s = s * 0.5 + x[i]; y[i] = s }", "-O3", True),
            ("for t in 0:n { x[1:n] = x[0:n - 1] * 0.5 }", "-O2", False),
            ("for t in 0:3 { x *= 0.5 }", "-O3", False),
            ("for i in 0:n, j in 0:n { y[i] += x[j] }", "-O3", False),
            ("for i in 1:n { k[i] = k[i - 1] // 2 }", "-O3", False),
        ]
        for body, level, flushes in cases:
            head = "kernel f(n: size, x: f32[n], y: f32[n], k: i32[n])"
            graph = self.weir("opt", self.write("f.weir", f"{head} {{ {body} }}"), level)
            self.assertEqual('flush-denormals="true"' in graph, flushes, body)

    def test_verify_allows_for_flushing_only_where_it_happens(self):
        head = "kernel f(n: size, x: f32[n])"
        tiny = self.write("tiny.weir", head + " { x *= 1e-30; x *= 1e-10; x *= 1e30 }")
        self.assertIn("relative error", self.weir("verify", tiny, "-e", "flush_denormals"))
        plain = self.write("plain.weir", head + " { x *= 0.3 }")
        self.assertNotIn("relative error", self.weir("verify", plain, "-e", "flush_denormals"))
