"""Checks derivatives, equations, rings and points by their mathematics, and the solvers in
examples/ against the plain C in bench/pde/."""

import ctypes
import math
import random
import re
from array import array
from fractions import Fraction
from itertools import product

from harness import CC, EXAMPLES, ROOT, SOLVERS, WeirTest
from twins import FLAGS, read_parameters

SCALARS = {"f": ctypes.c_float, "d": ctypes.c_double}


def noise(count, code="d", low=-1.0, high=1.0):
    return array(code, (random.uniform(low, high) for _ in range(count)))


def zeros(count, code="d"):
    return array(code, [0] * count)


def exact_weights(order, at, offsets):
    """Solves for the weights that differentiate every power up to the number of taps exactly."""
    rows = [
        [(offset - at) ** power for offset in offsets] + [math.factorial(order) * (power == order)]
        for power in range(len(offsets))
    ]
    for k in range(len(rows)):
        rows[k] = [Fraction(item) / rows[k][k] for item in rows[k]]
        for r, row in enumerate(rows):
            if r != k:
                rows[r] = [item - row[k] * pivot for item, pivot in zip(row, rows[k])]
    return [row[-1] for row in rows]


def nearest(fraction, bits):
    unit = Fraction(2) ** (math.frexp(fraction)[1] - bits)
    return float(round(fraction / unit) * unit)


class PdeTest(WeirTest):
    def setUp(self):
        super().setUp()
        random.seed(1)
        self.library_count = 0

    def load(self, source, name, real="d", integer=ctypes.c_int64):
        """Compiles C, and gives its function, which takes ints, floats and arrays."""
        self.library_count += 1
        library = self.folder / f"library{self.library_count}.so"
        self.execute(
            *CC, *FLAGS, "-DWEIR_PARALLEL_WORK=0", "-shared", "-fPIC", source, "-lm", "-o", library
        )
        function = ctypes.CDLL(str(library))[name]

        def convert(value):
            if isinstance(value, array):
                return ctypes.c_void_p(value.buffer_info()[0])
            return integer(value) if isinstance(value, int) else SCALARS[real](value)

        return lambda *arguments: function(*map(convert, arguments))

    def kernel(self, text, *steps, name="k", real="d"):
        self.weir("emit", self.write("k.weir", text), "--kernel", name, *steps, "-o", "k.c")
        return self.load("k.c", name, real)

    def assert_close(self, got, wanted, tolerance=1e-12):
        self.assertEqual(len(got), len(wanted))
        scale = max(map(abs, wanted))
        self.assertTrue(0 < scale < math.inf)
        for position, (a, b) in enumerate(zip(got, wanted)):
            self.assertLessEqual(abs(a - b), tolerance * scale, f"element {position}: {a}, {b}")


class DerivativeTest(PdeTest):
    def test_weights_are_exact_fractions_rounded_once(self):
        half = Fraction(1, 2)
        cases = [
            ("i", 1, 0, range(-1, 2)),
            ("i, 2, accuracy = 8", 2, 0, range(-4, 5)),
            ("i, 3, accuracy = 4", 3, 0, range(-3, 4)),
            ("i, 4", 4, 0, range(-2, 3)),
            ("i, 2, accuracy = 32", 2, 0, range(-16, 17)),
            ("i + 1/2, accuracy = 8", 1, half, range(-3, 5)),
            ("i - 0.5, accuracy = 4", 1, -half, range(-2, 2)),
            ("i + 1/2, 2", 2, half, range(-1, 3)),
            ("i - 1/2, 0, accuracy = 6", 0, -half, range(-3, 3)),
            ("i, side = 1, accuracy = 1", 1, 0, range(2)),
            ("i, 2, side = -1, accuracy = 3", 2, 0, range(-4, 1)),
            ("i + 1/2, side = 1", 1, half, range(1, 4)),
            ("i + 1/2, side = -1", 1, half, range(-2, 1)),
            ("i, taps = -1:4", 1, 0, range(-1, 4)),
            ("i - 1/2, 16, side = -1, accuracy = 24", 16, -half, range(-40, 0)),
        ]
        for name, code, bits in (("f32", "f", 24), ("f64", "d", 53)):
            body = "\n".join(
                f"w[{n}, i in 64:193] = diff(u[i], {c[0]})" for n, c in enumerate(cases)
            )
            kernel = self.kernel(
                f"kernel k(u: {name}[257], w: {name}[{len(cases)}, 257]) {{{body}}}"
            )
            impulse, response = zeros(257, code), zeros(257 * len(cases), code)
            impulse[128] = 1
            kernel(impulse, response)
            for n, (text, order, at, offsets) in enumerate(cases):
                wanted = [0.0] * 257
                for offset, weight in zip(offsets, exact_weights(order, at, offsets)):
                    wanted[128 - offset] = nearest(weight, bits)
                self.assertEqual(list(response[257 * n : 257 * (n + 1)]), wanted, f"{name} {text}")

    def test_derivatives_converge_at_their_accuracy(self):
        """Of exp(x) at 0, where every derivative is 1."""
        cases = [(f"x, {d}, accuracy = {a}", a, 0) for d in (1, 2) for a in (2, 4, 8)]
        cases += [(f"x + 1/2, accuracy = {a}", a, 0.5) for a in (2, 4, 8)]
        cases += [(f"x, side = {s}, accuracy = {a}", a, 0) for s in (1, -1) for a in (1, 2, 4)]
        body = "\n".join(
            f"error[{n}, x] = diff(exp((x - {at}) * h), {text}) - 1"
            for n, (text, _, at) in enumerate(cases)
        )
        kernel = self.kernel(
            f"grid x in 0:1, spacing = h\nkernel k(h: f64, error: f64[{len(cases)}, x]) {{{body}}}"
        )
        for n, (text, accuracy, _) in enumerate(cases):
            coarse, fine, h = zeros(len(cases)), zeros(len(cases)), accuracy**2 / 200
            kernel(h, coarse)
            kernel(h / 2, fine)
            self.assertAlmostEqual(math.log2(coarse[n] / fine[n]), accuracy, delta=0.15, msg=text)

    def test_nested_and_mixed_derivatives_of_any_expression(self):
        """All are exact for these polynomials."""
        kernel = self.kernel("""
            grid x in 0:3, y in 0:4, spacing = [0.5, hy], accuracy = 4, halo = 4
            def energy(f) = sum(c in 1:3, c * f * f)
            kernel k(hy: f64, out: f64[5, x in 0:3, y in 0:4]) {
              var u: f64[x, y]
              u[x in -4:7, y in -4:8] = (0.5 * x) ** 2 * (hy * y)
              out[0] = diff(diff(u, x), y)
              out[1] = diff(0.5 * x * diff(u, x + 1/2, accuracy = 2), x - 1/2)
              out[2] = laplace(u * hy * y)
              out[3] = diff(energy(u), x)
              out[4] = laplace(u, x, spacing = 1)
            }""")
        out = zeros(60)
        kernel(0.25, out)
        exact = [
            lambda x, y: 2 * x,
            lambda x, y: (4 * x - 0.5) * y,
            lambda x, y: 2 * y * y + 2 * x * x,
            lambda x, y: 12 * x**3 * y * y,
            lambda x, y: y / 2,
        ]
        self.assert_close(out, [f(x / 2, y / 4) for f in exact for x in range(3) for y in range(4)])


STANDING_WAVE = """
const R = ACCURACY // 2
grid t, spacing = dt
grid x in 0:n, spacing = 2 * PI / n, accuracy = ACCURACY, halo = R
const PI = 3.141592653589793
def place = 2 * PI * x / n

kernel wrap(n: size, f: f64[x]) {
  f[x in -R:0] = f[x + n]
  f[x in n:n + R] = f[x - n]
}

kernel centred(n: size, steps: size, dt: f64, error: f64[1]) {
  var u: f64[t % 3, x]
  u[t in -1:1] = sin(place) * cos(t * dt)
  for t in 0:steps {
    wrap(n, u[t, :])
    u[t + 1] = solve(diff(u, t, 2) == laplace(u))
  }
  error[0] = maximum(x, abs(u[steps] - sin(place) * cos(steps * dt)))
}

kernel staggered(n: size, steps: size, dt: f64, error: f64[1]) {
  var u: f64[t % 2, x]
  var v: f64[t % 1, x]
  u[0] = sin(place)
  v[0] = cos(place + PI / n) * sin(-dt / 2)
  for t in 0:steps {
    wrap(n, u[t, :])
    v[t + 1] = solve(diff(v, t + 1/2) == diff(u, x + 1/2))
    wrap(n, v[t + 1, :])
    u[t + 1] = solve(diff(u, t + 1/2) == diff(v[t + 1], x - 1/2))
  }
  error[0] = maximum(x, abs(u[steps] - sin(place) * cos(steps * dt)))
}
"""

ADJOINT = """
grid t, spacing = 0.4
grid x in 0:nx, y in 0:ny, z in 0:nz, origin = [-1, 0, 2], accuracy = 4, halo = 2

kernel forward(nx: size, ny: size, nz: size, steps: size, m: f64[x, y, z], damp: f64[x, y, z],
               from: f64[3, 3], to: f64[3, 3], src: f64[steps, 3], rec: f64[steps, 3]) {
  var u: f64[t % 3, x, y, z]
  for t in 0:steps {
    u[t + 1] = solve(m * diff(u, t, 2) + damp * diff(u, t) == laplace(u))
    u[t + 1] += inject(src[t, p] / (m + 0.2 * damp), from[p, :])
    rec[t, p] = interpolate(u, to[p, :])
  }
}

kernel adjoint(nx: size, ny: size, nz: size, steps: size, m: f64[x, y, z], damp: f64[x, y, z],
               from: f64[3, 3], to: f64[3, 3], src: f64[steps, 3], rec: f64[steps, 3]) {
  var v: f64[t % 3, x, y, z]
  for t in steps - 1:-1:-1 {
    v[t - 1] = solve(m * diff(v, t, 2) - damp * diff(v, t) == laplace(v))
    v[t - 1] += inject(rec[t, p] / (m + 0.2 * damp), to[p, :])
    src[t, p] = interpolate(v, from[p, :])
  }
}
"""


class EquationTest(PdeTest):
    def test_waves_converge_to_the_analytic_solution(self):
        for name, accuracy in product(("centred", "staggered"), (2, 4, 8)):
            kernel = self.kernel(f"const ACCURACY = {accuracy}{STANDING_WAVE}", name=name)
            coarse, fine = zeros(1), zeros(1)
            steps = 50 * accuracy**3
            kernel(12, steps, 0.5 / steps, coarse)
            kernel(24, steps, 0.5 / steps, fine)
            order = math.log2(coarse[0] / fine[0])
            self.assertAlmostEqual(order, accuracy, delta=0.3, msg=name)

    def test_forward_and_adjoint_pass_the_dot_product_test(self):
        shape, steps = (9, 7, 12), 31
        count = math.prod(extent + 4 for extent in shape)
        medium = noise(count, low=1, high=2), noise(count, low=0, high=0.3)
        places = [
            array("d", [0.3, 2.6, 5.1, 0.4, 2.7, 5.2, -1.5, 6.2, 12.9]),
            array("d", [6.2, 1.1, 9.8, 2.0, 4.0, 3.0, 7.7, 0.2, 2.4]),
        ]
        for level in ("-O0", "-O3"):
            src, rec = noise(3 * steps), noise(3 * steps)
            new_src, new_rec = zeros(3 * steps), zeros(3 * steps)
            self.kernel(ADJOINT, level, name="forward")(
                *shape, steps, *medium, *places, src, new_rec
            )
            self.kernel(ADJOINT, level, name="adjoint")(
                *shape, steps, *medium, *places, new_src, rec
            )
            self.assert_close(
                [sum(a * b for a, b in zip(new_rec, rec))],
                [sum(a * b for a, b in zip(new_src, src))],
                1e-11,
            )

    def test_solutions_satisfy_random_linear_equations(self):
        def known():
            return random.choice(["a[i]", "b[i]", "2.5", "(-a[i])", "f32(b[i])", "(a[i] + 1)"])

        def linear(depth):
            if depth == 0:
                return "U"
            forms = ["L + K", "K + L", "L - K", "K - L", "L * K", "K * L", "L / K", "-L"]
            forms += ["L + a[i] * L", "L - 0.1 * b[i] * L", "L if a[i] > 1.5 else 3 * L"]
            form = f"({random.choice(forms)})"
            return re.sub("[LK]", lambda m: known() if m[0] == "K" else linear(depth - 1), form)

        lines = []
        for n in range(120):
            left, right = linear(1 + n % 4), known()
            equation = random.choice(
                [f"{left} == {right}", f"{right} == {left}", f"{left} - {right}"]
            )
            lines += [f"u[{n}, i] = solve({equation})", f"r[{n}, i] = {left} - {right}"]
            lines[-2:] = [line.replace("U", f"u[{n}, i]") for line in lines[-2:]]
        body = "\n".join(lines)
        kernel = self.kernel(
            f"kernel k(a: f64[4], b: f64[4], u: f64[120, 4], r: f64[120, 4]) {{{body}}}"
        )
        residuals = noise(480)
        kernel(array("d", [1.1, 1.4, 1.7, 1.9]), noise(4, low=1, high=2), noise(480), residuals)
        for position, residual in enumerate(residuals):
            self.assertLess(abs(residual), 1e-9, lines[position // 4 * 2])

    def test_rings_histories_snapshots_and_subdomains(self):
        text = """
            grid t
            grid x in 0:n, halo = 1
            kernel k(n: size, steps: size, u: f64[t % 2, x], w: f64[t % 3, x],
                     all: f64[t in 0:steps, x in 0:n], some: f64[(steps + 3) // 4, x in 0:n]) {
              for t in 0:steps {
                u[t + 1] = solve(diff(u, t, 2) == 0.25 * laplace(u) + w[t - 1])
                u[t + 1, x in n - 2:n] *= 0.5
                u[t + 1, x in 0:1] = solve(diff(u[t + 1], x, side = 1) == 0)
                w[t + 1] = 0.1 * u[t + 1] - w
                all = u
                if t % 4 == 0 { some[t // 4] = w }
              }
            }"""
        n, steps = 7, 10
        u, w = noise(2 * (n + 2)), noise(3 * (n + 2))
        us, ws = ([list(f[i : i + n + 2]) for i in range(0, len(f), n + 2)] for f in (u, w))
        history, snapshots = [], []
        for t in range(steps):
            now, new = us[t % 2], us[(t + 1) % 2]
            for x in range(1, n + 1):
                force = 0.25 * (now[x - 1] - 2 * now[x] + now[x + 1]) + ws[(t - 1) % 3][x]
                new[x] = (2 * now[x] - new[x] + force) * (0.5 if x > n - 2 else 1)
            new[1] = (4 * new[2] - new[3]) / 3
            ws[(t + 1) % 3][1:-1] = [0.1 * a - b for a, b in zip(new[1:-1], ws[t % 3][1:-1])]
            history += now[1:-1]
            snapshots += ws[t % 3][1:-1] if t % 4 == 0 else []
        for level in ("-O0", "-O3"):
            got = zeros(len(history)), zeros(len(snapshots))
            self.kernel(text, level)(n, steps, u[:], w[:], *got)
            self.assert_close(got[0], history)
            self.assert_close(got[1], snapshots)

    def test_a_step_needs_no_temporary_and_one_division(self):
        outline = self.weir("view", EXAMPLES / "acoustic8.weir")
        (step,) = [line for line in outline.splitlines() if "u.body:" in line]
        self.assertEqual(step.count("/"), 1)
        self.assertNotIn("f64", outline)
        self.assertNotIn("u.copy", outline)

    def test_the_slots_of_a_ring_are_computed_once_a_step(self):
        code = self.weir("emit", EXAMPLES / "acoustic4.weir")
        step = code[code.index("for (int64_t t = 0") :]
        self.assertEqual(code.count("% 3"), 3)
        self.assertEqual("".join(step.splitlines()[1:4]).count("% 3"), 3)

    def test_the_manual_shows_valid_programs(self):
        page = (ROOT / "docs" / "pde.md").read_text(encoding="utf-8")
        program = page.split("```")[1].removeprefix("weir")
        table = re.findall(r"^\| [a-z ]+ \| `([^`]* \*?= [^`]*)`", page, re.MULTILINE)
        statements = [s.replace("...", "diff(v, t, 2) == v") for s in table]
        self.assertEqual(len(statements), 6)
        fields = "var v: f32[t % 3, x, y]; var taper: f32[x]; var all: f32[t in 0:steps, x, y]"
        body = "\n".join([fields, "var some: f32[(steps + 9) // 10, x, y]", "for t in 0:steps {"])
        text = program.replace("for t in 0:steps {", "\n".join([body, *statements]))
        self.weir("check", self.write("k.weir", text))

    def test_a_local_name_does_not_change_the_grid(self):
        kernel = self.kernel("""
            const N = 3
            grid x in 0:N
            kernel k(u: f64[x]) { const N = 1; u = N }""")
        out = zeros(3)
        kernel(out)
        self.assertEqual(list(out), [1, 1, 1])

    def test_a_users_own_names_win(self):
        kernel = self.kernel("""
            def diff(a, b) = a - b
            def inject(a, b) = a * b
            kernel k(grid: f64[2], solve: f64) {
              var laplace = diff(solve, 1)
              grid[0] = laplace
              grid[1] += inject(laplace, 3)
            }""")
        out = zeros(2)
        kernel(5.0, out)
        self.assertEqual(list(out), [4, 12])


class PointTest(PdeTest):
    def test_points_are_multilinear_and_corners_outside_are_dropped(self):
        odd = [math.nan, math.inf, -math.inf, 1e300, -1e300, 2.0**63, -1, -0.5, 0, 3, 3.5, 4]
        for rank, level in ((1, "-O0"), (2, "-O0"), (2, "-O3"), (4, "-O0")):
            axes = ", ".join("xyzw"[:rank])
            kernel = self.kernel(
                f"""grid {", ".join(f"{axis} in 0:4" for axis in "xyzw"[:rank])},
                      spacing = 2, origin = -3, halo = 1
                    kernel k(n: size, at: f64[n, {rank}], u: f64[{axes}], v: f64[{axes}],
                             src: f64[n], rec: f64[n]) {{
                      rec[p] = interpolate(u * u, at[p, :])
                      v -= inject(src[p] * u, at[p, :])
                    }}""",
                level,
            )
            points = [[random.uniform(-1.5, 4.5) for _ in range(rank)] for _ in range(40)]
            for number, value in enumerate(odd):
                points.append([value if d == number % rank else 1.25 for d in range(rank)])
            u, v, src, rec = noise(6**rank), zeros(6**rank), noise(len(points)), noise(len(points))
            at = array("d", [2 * value - 3 for point in points for value in point])
            kernel(len(points), at, u, v, src, rec)
            wanted_v, wanted_rec = [0.0] * len(v), [0.0] * len(rec)
            for corner in product(range(4), repeat=rank):
                place = sum((index + 1) * 6**d for d, index in enumerate(reversed(corner)))
                for p, point in enumerate(points):
                    weight = math.prod(max(0, 1 - abs(a - b)) for a, b in zip(point, corner))
                    wanted_rec[p] += weight * u[place] ** 2
                    wanted_v[place] -= weight * src[p] * u[place]
            self.assert_close(rec, wanted_rec)
            self.assert_close(v, wanted_v)

    def test_the_interpreter_finds_no_undefined_conversion(self):
        self.write(
            "k.weir",
            """grid x in 0:n
               const at = [nan, inf, -inf, 1e30, -1e30, 0.5]
               kernel k(n: size, u: f32[x], rec: f32[6]) {
                 u += inject(1, [at[p]])
                 rec[p] = interpolate(u, [at[p]])
               }""",
        )
        self.weir("verify", "k.weir", "-O2")


class SolverTest(PdeTest):
    def check(self, example, twin):
        path = ROOT / "bench" / "pde" / f"{twin}.c"
        values = {"nx": 13, "ny": 15, "nz": 21, "steps": 7, "nsrc": 9, "nrec": 40}
        values |= {"h": 2.0, "dt": 0.25, "alpha": 1.5}
        parameters = read_parameters(path.read_text(encoding="utf-8"))
        for parameter in parameters:
            if parameter.extents:
                count = math.prod(int(values.get(extent, extent)) for extent in parameter.extents)
                low, high = (5, 21) if parameter.name.endswith("_at") else (0.5, 1)
                values[parameter.name] = noise(count, "f", low, high)

        def results(function):
            arguments = [values[p.name][:] if p.extents else values[p.name] for p in parameters]
            function(*arguments)
            return [argument for argument in arguments if isinstance(argument, array)]

        wanted = results(self.load(path, "kernel", "f", ctypes.c_int))
        text = (EXAMPLES / f"{example}.weir").read_text(encoding="utf-8")
        got = {
            level: results(self.kernel(text, level, name=example, real="f"))
            for level in ("-O0", "-O3")
        }
        for arrays in got.values():
            for one, other in zip(arrays, wanted):
                self.assert_close(one, other, 1e-4)


def add_test(example, twin):
    setattr(SolverTest, f"test_{example}", lambda self: self.check(example, twin))


for names in SOLVERS.items():
    add_test(*names)
