"""Calling kernels: the forms of a call, arrays, numbers, results, threads and memory."""

import array
import functools
import gc
import inspect
import pickle
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.testing import assert_array_equal

import weir

from harness import EXAMPLES
from package import PackageTest

TYPES = {
    "bool": np.bool_,
    **{f"i{bits}": np.dtype(f"int{bits}").type for bits in (8, 16, 32, 64)},
    **{f"u{bits}": np.dtype(f"uint{bits}").type for bits in (8, 16, 32, 64)},
    **{"f32": np.float32, "f64": np.float64, "c64": np.complex64, "c128": np.complex128},
}


@functools.cache
def compiled(source, opt=0):
    return weir.compile(source, opt)


def matmul():
    return compiled(EXAMPLES / "matmul.weir", 3)


def matrices(n=5, m=7, k=3):
    """Of small integers, so that a sum is the same in any order."""
    draw = functools.partial(np.random.default_rng(n).integers, -9, 9)
    return draw((n, k)) * 1.0, draw((k, m)) * 1.0, np.full((n, m), np.nan)


class Forms(PackageTest):
    def test_sizes_may_be_given_or_left_out(self):
        for call in (
            lambda f, A, B, C: f(A, B, C),
            lambda f, A, B, C: f(C=C, A=A, B=B),
            lambda f, A, B, C: f(A, B, C=C),
            lambda f, A, B, C: f(5, 7, 3, A, B, C),
            lambda f, A, B, C: f(5, None, 3, A, B, C),
            lambda f, A, B, C: f(A, B, C, m=7),
            lambda f, A, B, C: f(5, 7, 3, A=A, B=B, C=C),
        ):
            A, B, C = matrices()
            self.assertIsNone(call(matmul(), A, B, C))
            assert_array_equal(C, A @ B)

    def test_one_kernel_serves_every_size(self):
        for sizes in ((0, 4, 2), (3, 2, 0), (1, 1, 1), (131, 67, 259)):
            A, B, C = matrices(*sizes)
            matmul()(A, B, C)
            assert_array_equal(C, A @ B)

    def test_a_size_that_no_shape_gives(self):
        start = np.random.default_rng(1).random((6, 9))
        expected = start.copy()
        for _ in range(3):
            u = expected
            u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        for call in (lambda f, u: f(3, u), lambda f, u: f(u, steps=3), lambda f, u: f(4, 7, 3, u)):
            u = start.copy()
            call(compiled(EXAMPLES / "heat.weir"), u)
            assert_array_equal(u, expected)
        with self.raises("takes (steps, u) or (n, m, steps, u), but 1 positional argument was"):
            compiled(EXAMPLES / "heat.weir")(start)

    def test_wrong_forms(self):
        A, B, C = matrices()
        with self.raises("takes (A, B, C) or (n, m, k, A, B, C), but 4"):
            matmul()(5, A, B, C)
        with self.raises("no parameter 'out'", "(n, m, k, A, B, C)"):
            matmul()(A, B, out=C)
        with self.raises("'A' is named, so the arrays after it must be too"):
            matmul()(B, C, A=A)

    def test_the_signature_is_that_of_a_call_that_works(self):
        self.assertEqual(
            str(inspect.signature(matmul())),
            "(A: 'f64[n, k]', B: 'f64[k, m]', C: 'f64[n, m]', "
            "*, n: 'size' = None, m: 'size' = None, k: 'size' = None) -> None",
        )
        A, B, C = matrices()
        bound = inspect.signature(matmul()).bind(A, B, C)
        bound.apply_defaults()
        matmul()(*bound.args, **bound.kwargs)
        assert_array_equal(C, A @ B)

    def test_names_that_python_reserves(self):
        f = compiled(
            "void f(int n, double lambda, double lambda_, double *self, const double *from)"
            "{ for (int i = 0; i < n; i++) self[i] = lambda * from[i] + lambda_; }"
        )
        self.assertEqual(
            repr(f),
            "<weir.Kernel f(n: i32, lambda__: f64, lambda_: f64, self: f64[n], from_: f64[n])>",
        )
        x, y = np.arange(3.0), np.zeros(3)
        f(lambda__=2, lambda_=1, self=y, from_=x)
        assert_array_equal(y, 2 * x + 1)
        f(self=y, **{"lambda": 3, "lambda_": 0, "from": x})
        assert_array_equal(y, 3 * x)
        with self.raises("'from' is given twice"):
            f(1, 1, y, from_=x, **{"from": x})


class Arrays(PackageTest):
    def test_refusals_name_the_parameter_and_write_nothing(self):
        A, B, C = matrices(4, 4, 4)
        misaligned = np.zeros(129, np.uint8)[1:].view(np.float64).reshape(4, 4)
        for given, phrase in (
            (A.astype(np.float32), "f32[4, 4]"),
            (A.astype(np.int64), "i64[4, 4]"),
            (A.astype(np.float16), "type 'float16'"),
            (A.astype(A.dtype.newbyteorder()), "f8'"),
            (A.astype(object), "type 'object'"),
            (np.zeros((4, 4), "datetime64[s]"), "type 'datetime64[s]'"),
            (A.ravel(), "f64[16]"),
            (np.zeros((1,) * 20), "rank"),
            (A.T, "contiguous"),
            (A[::-1], "contiguous"),
            (np.zeros((4, 8))[:, ::2], "contiguous"),
            (np.broadcast_to(A[0], (4, 4)), "contiguous"),
            (misaligned, "aligned"),
            (A.tolist(), "type list"),
            (1.0, "type float"),
            (None, "None was given"),
        ):
            with self.subTest(phrase), self.raises("'A' is f64[n, k], but", phrase):
                matmul()(given, B, C)
        with self.raises("'B' is f64[k, m]", "[4, 4]", "[3, 4]"):
            matmul()(A, B[:3], C)
        with self.raises("'A' is f64[n, k]", "n=3"):
            matmul()(A, B, C, n=3)
        self.assertTrue(np.isnan(C).all())

    def test_an_error_is_a_type_error_and_a_value_error(self):
        for kind in (TypeError, ValueError, weir.Error):
            with self.assertRaises(kind) as caught:
                matmul()(1, 2, 3)
        self.assertIsInstance(pickle.loads(pickle.dumps(caught.exception)), weir.ArgumentError)

    def test_only_written_arrays_must_be_writable_and_not_overlap(self):
        A, _, C = matrices(4, 4, 4)
        A.flags.writeable = False
        matmul()(A, A, C)
        assert_array_equal(C, A @ A)
        with self.raises("'C'", "read-only"):
            matmul()(C, C, A)
        rows = np.ones((8, 4))
        with self.raises("'C'", "overlap 'B'"):
            matmul()(A, rows[:4], rows[3:7])
        matmul()(A, rows[:4], rows[4:])
        assert_array_equal(rows[4:], A @ rows[:4])

    def test_any_buffer_serves_and_is_let_go(self):
        twice = compiled("kernel twice(n: size, x: i32[n], y: i32[n]) { y = 2 * x }")
        x, y = array.array("i", [1, 2, 3]), bytearray(12)
        twice(x, memoryview(y).cast("i"))
        self.assertEqual(array.array("i", y).tolist(), [2, 4, 6])
        references = sys.getrefcount(x)
        for wrong in (memoryview(bytes(3)).cast("c"), [0, 0, 0], y):
            with self.raises("'y' is i32[n]"):
                twice(x, wrong)
        self.assertEqual(sys.getrefcount(x), references)
        x.append(4)  # raises while a buffer is held
        y.append(4)


class Numbers(PackageTest):
    def store(self, name, value):
        """Passes a scalar of that type, and returns what arrived."""
        parameters = ", ".join(f"x_{each}: {each}, y_{each}: {each}[1]" for each in TYPES)
        body = "; ".join(f"y_{each}[0] = x_{each}" for each in TYPES)
        values = {f"x_{each}": value if each == name else 0 for each in TYPES}
        arrays = {f"y_{each}": np.ones(1, TYPES[each]) for each in TYPES}
        compiled(f"kernel store({parameters}) {{ {body} }}")(**values, **arrays)
        return arrays[f"y_{name}"].item()

    def test_integers_pass_up_to_their_limits(self):
        for name in (name for name in TYPES if name[0] in "iu"):
            limits = np.iinfo(TYPES[name])
            for value in (limits.min, limits.max, np.uint8(7), np.array(7), True):
                self.assertEqual(self.store(name, value), value)
            for value in (limits.min - 1, limits.max + 1, 10**5000):
                with self.raises(f"'x_{name}' is {name}, but", "out of its range"):
                    self.store(name, value)

    def test_other_numbers_that_pass(self):
        for name, value, expected in (
            ("bool", np.True_, True),
            ("bool", 0, False),
            ("f64", 2**53, 2.0**53),
            ("f64", np.float32(0.1), np.float32(0.1).item()),
            ("f32", 0.1, np.float32(0.1).item()),
            ("f32", -np.inf, -np.inf),
            ("c64", 3, 3 + 0j),
            ("c128", np.complex64(1 - 2j), 1 - 2j),
        ):
            self.assertEqual(self.store(name, value), expected)
        self.assertTrue(np.isnan(self.store("f32", np.nan)))

    def test_numbers_that_would_change(self):
        for name, value, phrase in (
            ("i32", 2.0, "the float 2.0 was given"),
            ("i32", np.float32(2), "the float 2.0 was given"),
            ("bool", 2, "out of its range"),
            ("f64", 2**53 + 1, "exactly"),
            ("f64", 10**400, "out of its range"),
            ("f64", 1 + 0j, "the complex (1+0j) was given"),
            ("f32", 1e39, "out of its range"),
            ("f32", 1e-60, "out of its range"),
            ("c64", 1e39j, "out of its range"),
            ("f64", "1", "type str"),
            ("f64", None, "None"),
            ("f64", np.ones(1), "an array"),
            ("i64", np.timedelta64(5, "ns"), "type timedelta64"),
        ):
            with self.subTest(value), self.raises(f"'x_{name}' is {name}, but", phrase):
                self.store(name, value)
        with self.raises("'n'", "-1"):
            matmul()(*matrices(), n=-1)


class FromC(PackageTest):
    def test_a_result_is_returned_and_what_weir_assumed_is_checked(self):
        total = compiled("""
            long total(int n, const int *x, int *count) {
                long sum = 0;
                for (int i = 0; i < n; i++)
                    sum += x[i];
                if (count)
                    *count = n;
                return sum;
            }""")
        x, count = np.arange(5, dtype=np.int32), np.zeros(1, np.int32)
        self.assertEqual([total(x, count), total(3, x, count), count[0]], [10, 3, 3])
        self.assertIs(type(total(x, count)), int)
        self.assertEqual(inspect.signature(total).return_annotation, "i64")
        with self.raises("'x'", "n=6"):
            total(6, x, count)
        with self.raises("count"):
            total(x, None)

    def test_globals_and_single_elements(self):
        f = compiled("""
            double scale;
            void f(int n, const double *x, double *sum) {
                for (int i = 0; i < n; i++)
                    *sum += scale * x[i];
            }""")
        result = np.ones(1)
        f(np.arange(4.0), result, scale=2)
        self.assertEqual(result[0], 13)


class Threads(PackageTest):
    def test_python_runs_during_a_call(self):
        self.write(
            "wait.c",
            """void shake_hands(volatile int *flags) {
                flags[0] = 1;
                for (long spins = 0; !flags[1] && spins < 20000000000; spins++)
                    continue;
                flags[2] = flags[1];
            }""",
        )
        f = weir.compile(
            "extern shake_hands(i32[])\nkernel f(flags: i32[3]) { shake_hands(flags) }",
            link="wait.c",
        )
        flags = np.zeros(3, np.int32)
        thread = threading.Thread(target=f, args=(flags,))
        thread.start()
        while not flags[0] and thread.is_alive():
            pass
        flags[1] = 1
        thread.join()
        self.assertEqual(flags[2], 1)

    def test_threads_compile_and_call_at_once(self):
        shared, graph = matmul(), weir.load(EXAMPLES / "matmul.weir")

        def work(size):
            own = weir.compile(EXAMPLES / "matmul.c", 1)
            with self.raises(f"nowhere{size}", error=weir.RefusedError):
                graph.apply(f"tile nowhere{size}")
            tiled = graph.apply(f"tile product sizes={2 + size % 2},2").compile()
            for f in (shared, own, tiled) * 20:
                A, B, C = matrices(size, size + 1, size + 2)
                f(A, B, C)
                assert_array_equal(C, A @ B)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(3, 7)))


class Memory(PackageTest):
    def test_a_session_lives_exactly_as_long_as_what_it_made(self):
        gc.disable()
        self.addCleanup(gc.enable)
        graph = weir.load(EXAMPLES / "matmul.weir")
        session, f = weakref.ref(graph._session), graph.compile()
        del graph
        A, B, C = matrices()
        f(A, B, C)
        assert_array_equal(C, A @ B)
        with self.assertRaisesRegex(TypeError, "cannot be pickled"):
            pickle.dumps(f.graph)
        del f
        self.assertIsNone(session())
