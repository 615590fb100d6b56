"""Explicit vectors and register tiles in generated code."""

import shlex

from test_codegen import COMPILERS, STRICT, THREADED

from harness import WeirTest

PRODUCT = """kernel k(n: size, m: size, k: size, A: {0}[n, k], B: {0}[k, m], C: {0}[n, m]) {{
  x: for p in 0:k {{ inner: map i in 0:n, j in 0:m {{ {1} }} }}
}}"""
TILE = "tile x sizes=3,4 along=i,j\nvectorize inner width=2\naccumulate x\n"
PACK = "pack x.tile array=B panel=4\npack x.tile array=A order=1,0 panel=3\n"


class VectorTest(WeirTest):
    def check(self, kernel, script):
        """Returns the source, once it is known to keep the bits and to draw no warning."""
        steps = [self.write("k.weir", kernel), "-s", self.write("k.script", script)]
        source = self.weir("emit", *steps)
        for compiler in COMPILERS:
            self.execute(*compiler, *STRICT, "-fopenmp", "-c", self.write("k.c", source))
        for compiler in COMPILERS:
            env = {**THREADED, "CC": shlex.join(compiler)}
            self.assertIn("bit for bit", self.weir("verify", *steps, env=env))
        return source

    def test_operators(self):
        source = self.check(
            """kernel k(n: size, s: f32, a: f32[n + 1], b: f64[n], c: u32[n], d: u32[n]) {
              x: map i in 0:n {
                var t = max(a[i], s) - a[i + 1] / 4
                t *= -t
                b[i] = min(f64(t), b[i])
                d[i] += (~c[i] & 255) * 3
                c[i] = 7
              }
            }""",
            "tile x sizes=5\nvectorize x width=2",
        )
        for name in ("weir_f32x2_max(", "__builtin_convertvector(", "weir_u32x2_all("):
            self.assertIn(name, source)

    def test_a_comparison_as_a_subscript_is_hidden_from_gcc(self):
        source = self.check(
            """kernel k(n: size, a: f32[n], t: f32[3], x: f32[n], y: f32[n], z: f32[n]) {
              for i in 0:n {
                var s: i64 = 0
                if a[i] > 0.5 { s = 1 }
                x[i] = t[s] * 3 + x[i] * x[i]
              }
              for i in 0:n {
                var u = i64(a[i] > 0.5)
                y[i] = t[u + 1] * 3 + y[i] * y[i]
              }
              for i in 0:n {
                z[i] = t[i64(a[i] > 0.5) % (n + 2)] * 3 + z[i] * z[i]
              }
            }""",
            "",
        )
        self.assertEqual(source.count("= t[weir_opaque(") + source.count("modulo(weir_opaque("), 3)

    def test_other_indirect_subscripts_stay_plain(self):
        kernel = """kernel k(n: size, p: i32[n], x: f32[n]) {
          for i in 0:n { if x[i] > 0 { var j = p[i]; x[i] = x[j] } }
        }"""
        self.assertNotIn("weir_opaque", self.weir("emit", self.write("k.weir", kernel)))

    def test_gcc_may_not_regroup_a_store_past_a_later_read(self):
        head = "kernel k(n: size, x: f64[n, 2], w: f64[n, 2], y: f64[n, 2], u: f64[n], v: f64[n])"
        for body, script, is_fenced in (
            ("i in 2:n { u[i] = x[i, 0] * 2; v[i] = u[i] + u[i - 2] }", "unroll r factor=2", True),
            ("i in 1:n, c in 0:2 { w[i, c] = x[i, c] * 2; y[i, c] = w[i - 1, c] + 1 }", "", True),
            ("i in 2:n { u[i] = x[i, 0] * 2; v[i] = u[i] + u[i - 2] }", "", False),
            ("i in 1:n, c in 0:2 { w[i, c] = w[i - 1, c] + x[i, c] }", "", False),
        ):
            with self.subTest(body=body, script=script):
                source = self.check(f"{head} {{ r: for {body} }}", script)
                self.assertEqual("__asm__" in source, is_fenced)

    def test_a_body_too_long_to_compare_in_pairs_is_fenced(self):
        head = "kernel k(n: size, y: f64[n, 201])"
        for count, is_fenced in ((20, False), (200, True)):
            body = "; ".join(f"y[i, {k + 1}] = y[i, {k}] * 2" for k in range(count))
            self.write("k.weir", f"{head} {{ for i in 0:n {{ {body} }} }}")
            self.assertEqual("__asm__" in self.weir("emit", "k.weir"), is_fenced)

    def test_gcc_may_not_regroup_updates_that_meet(self):
        kernel = """kernel k(n: size, x: i64[n, 2], w: i64[n + 1, 2]) {
          map i in 0:n {
            w[i + 1, 0] += x[i, 0]; w[i, 0] += x[i, 0]
            w[i + 1, 1] += x[i, 1]; w[i, 1] += x[i, 1]
          }
        }"""
        self.assertIn("__asm__", self.check(kernel, ""))

    def test_a_long_loop_steps_by_vectors(self):
        source = self.check(
            "kernel k(a: f64[2, 43], b: f64[43]) { x: a[i, j] = a[i, j] * b[j] }",
            "vectorize x width=4",
        )
        self.assertIn("j < 40; j += 4", source)

    def test_aligned_vectors_cover_rows_of_every_length_and_alignment(self):
        head = "kernel k(u: {0}[3, 60, 67], c: {0}[60, 67], t: u8)"
        old = "u[t % 3, i, j"
        apart = f"u[(t + 1) % 3, i, j] = {old} - 2] * c[i, j] - {old} + 1] + {old}]"
        for kind, width, body, is_aligned in (
            ("f32", 16, apart, True),
            ("f64", 8, "var d = c[i, j + 2] - c[i, j - 1]; u[0, i, j] += d; u[1, i, j] *= d", True),
            ("f64", 4, "u[0, i, j] = u[0, i, j] * c[i, j + 1] + c[i, j]", True),
            ("f32", 16, "u[t % 3, i, j] = c[i, j]; u[0, i, j] = u[1, i, j] + 1", False),
            # Both subscripts are one level of the ring, for every t.
            (
                "f32",
                16,
                "u[-(t % -2), i, j] = c[i, j]; u[2, i, j] = u[-((t + 2) % -2), i, j]",
                False,
            ),
            ("f32", 16, "u[t % -1, i, j] = c[i, j]; u[(t + 1) % -1, i, j] += 1", False),
        ):
            with self.subTest(body=body):
                source = self.check(
                    f"{head.format(kind)} {{ x: map i in 0:60, j in 2:i + 2 {{ {body} }} }}",
                    f"vectorize x width={width} aligned=true",
                )
                self.assertEqual("weir_misalignment" in source, is_aligned)
                self.assertEqual("weir_slide" in source, is_aligned and width > 4)

    def test_updates_through_a_reshape_keep_their_order(self):
        kernel = """kernel k(n: size, m: size, a: f32[n * m], A: f32[n, m]) {
          map i in 0:n * m { A[i // m, i % m] += a[i] / 3; A[i // m, i % m] += a[i] * 0.7 }
        }"""
        self.check(kernel, "")

    def test_strided_accesses_are_left_to_the_compiler(self):
        kernel = "kernel k(a: f64[8], b: f64[16]) { x: map i in 0:8 { a[i] = b[2 * i] } }"
        source = self.weir("emit", self.write("k.weir", kernel), "-e", "vectorize x width=4")
        self.assertNotIn("vector_size", source)

    def test_partial_tiles_of_packed_reals_use_the_registers_too(self):
        source = self.check(PRODUCT.format("f32", "C[i, j] min= A[i, p] + B[p, j]"), TILE + PACK)
        self.assertIn("weir_f32x2 C_local_2_1 =", source)
        self.assertNotIn("simdlen", source)

    def test_other_partial_tiles_keep_their_loops(self):
        update = "C[i, j] += A[i, p] * B[p, j]"
        for kind, script in (("f64", TILE), ("u64", TILE + PACK)):
            source = self.check(PRODUCT.format(kind, update), script)
            self.assertIn("C_local_2_1 +=", source)
            self.assertRegex(source, r"C_local\[[^;]*\+=")
