"""Short programs, each on one part of DaCe's Python front end."""

import dace
import numpy as np
from dace import complex64, complex128, float32, float64, int32, int64

from samples import B, K, M, N, program, setting

TAPS = np.array([0.25, 0.5, 0.125, 0.125])


@program(M=5, N=7)
def broadcasting(a: float64[M, N], row: float64[N], column: float64[M]):
    return a * row + column[:, None] - row[np.newaxis, :] / column[:, np.newaxis]


@program(M=4, N=5, K=6)
def axis_reductions(a: float64[M, N, K]):
    return np.sum(a, axis=1), np.max(a, axis=(0, 2)), np.min(a), np.multiply.reduce(a, axis=0)


@program(M=5, N=7)
def truth_reductions(a: float64[M, N]):
    return np.logical_or.reduce(a > 1.4, axis=1), np.logical_and.reduce(a > 0.6, axis=0)


@program(M=5, N=7)
def positions(a: float64[M, N]):
    return np.argmax(a, axis=1), np.argmin(a, axis=0)


@program(M=5, N=7)
def masks(a: float64[M, N], b: float64[M, N]):
    a[a > 1.2] = 0.0
    b[a < 0.8] += 2.0
    return np.where(np.logical_or(a > b, b > 3.0), a, -b)


@program(M=4, N=6)
def reshapes(a: float64[M, N], flat: float64[M * N]):
    turned = np.reshape(a, (N, M))
    turned[1, :] = 0.0
    flat[:] = a.flatten() + flat
    return np.reshape(flat, (N, M)) + turned


@program(N=12)
def strided_slices(a: float64[2 * N], b: float64[N]):
    """Only a target has a step, since DaCe 1.0 misreads a source that has one."""
    for i in dace.map[0:N]:
        b[i] += a[2 * i + 1]
    a[::2] = np.flip(b) + 1.0


@program(M=4, N=5, K=6)
def rank_changing_copies(cube: float64[M, N, K], plane: float64[M, K], line: float64[N]):
    plane[:] = cube[:, 2, :]
    cube[1, :, 3] = line
    line[:] = cube[0, :, 0]
    cube[2, 1:3, :] = plane[0:2]


@program(M=4, N=5, K=6)
def transposes(a: float64[M, N], cube: float64[M, N, K]):
    return a.T, np.transpose(cube, axes=(2, 0, 1))


@program(B=3, M=4, N=5, K=6)
def batched_product(a: float64[B, M, K], b: float64[B, K, N]):
    return a @ b


@program(B=3, M=4, N=5, K=6)
def einsums(a: float64[M, K], b: float64[K, N], c: float64[B, M, K]):
    return np.einsum("ik,kj->ij", a, b), np.einsum("bik,ik->b", c, a)


@program(N=13)
def integer_arithmetic(a: int32[N], b: int64[N]):
    mixed = a * 7 - 15
    return mixed // (b + 1), mixed % 4, (a << 2) ^ (a | 1), np.abs(mixed), mixed / 2, a**2


@program(N=13)
def casts(a: float64[N], small: dace.int8[N], single: float32[N]):
    single += a * small
    return (a * -10).astype(np.int32), np.float32(a) * single, np.floor(a * 3), np.ceil(-a)


@program(N=13)
def functions(a: float64[N], b: float32[N]):
    roots = np.log(a) + np.cbrt(a) * np.arctan(a) - np.hypot(a, 2.0) + np.sign(a - 1.0)
    return roots, np.tanh(b) + np.exp(-b) * np.cos(b) + b**1.5, np.fmin(a, 1.2)


@program(N=7)
def complex_numbers(z: complex128[N], w: complex64[N], x: float64[N]):
    w[:] = w * w + 1
    ratio = (z + 2j) / (z * x)
    return np.conj(ratio) * np.exp(z), np.real(z) - np.imag(ratio), np.sum(z), np.sqrt(z)


@program(N=13)
def constants(a: float64[N + 3]):
    out = np.zeros((N,), np.float64)
    for i in dace.map[0:N]:
        for k in range(4):
            out[i] += TAPS[k] * a[i + k] * np.pi
    return out


@program(N=13)
def newton(a: float64[N]):
    x = a.copy()
    error = 1.0
    while error > 1e-6:
        x[:] = 0.5 * (x + a / x)
        error = np.max(np.abs(x * x - a))
    return x


@program(N=13)
def jumps(a: float64[N], out: float64[N]):
    for i in range(N):
        if a[i] < 0.7:
            continue
        if i > 9:
            break
        if a[i] > 1.3:
            out[i] = 1.0
        elif a[i] > 1.0:
            out[i] = 2.0
        else:
            out[i] = -a[i]


@program(N=13)
def early_return(a: float64[N]):
    a[1] = 2.0
    if a[0] < 1.6:
        return a + 1.0
    a[2] = 3.0
    return a - 1.0


@program(setting(start=27))
def collatz(start: int64):
    value = start
    steps = 0
    while True:
        if value == 1:
            break
        if value % 2 == 0:  # noqa: SIM108 (DaCe has no conditional expression here)
            value = value // 2
        else:
            value = 3 * value + 1
        steps += 1
    return steps


@program(N=9)
def growing_temporaries(a: float64[N], out: float64[N]):
    for i in range(1, N):
        squares = a[:i] * a[:i]
        out[i] = np.sum(squares + 1.0)


@program(N=13, K=5)
def gather_scatter(a: float64[N], places: int32[N], totals: float64[K]):
    picked = totals[places]
    for i in dace.map[0:N]:
        totals[places[i]] += a[i]
    return picked


def row_lengths(values):
    values["starts"][:] = np.cumsum(values["starts"])


@program(row_lengths, M=5, K=24)
def ragged_map(starts: int32[M + 1], entries: float64[K], sums: float64[M]):
    for i in dace.map[0:M]:
        for j in dace.map[starts[i] : starts[i + 1]]:
            sums[i] += entries[j]


@program(N=13)
def explicit_tasklets(a: float64[N], large: float64[N], extremes: float64[2]):
    for i in dace.map[0:N]:
        with dace.tasklet:
            x << a[i]
            kept >> large(-1)[i]
            top >> extremes(1, lambda old, new: max(old, new))[0]
            product >> extremes(1, lambda p, q: p * q)[1]
            twice = 2 * x
            if twice > 2.0:
                kept = twice
            top = twice
            product = x


@program(N=13)
def indexed_tasklet(a: float64[N], places: int32[N], counts: int32[5], out: float64[N]):
    for i in dace.map[0:N]:
        with dace.tasklet:
            place << places[i]
            table << a(1)[:]
            count >> counts(1, lambda x, y: x + y)[:]
            y >> out[i]
            count[place] = 1
            y = table[place] if place > 1 else (place - 7) // 2 + (place - 7) % 3


@dace.program
def scale_row(row: float64[K], factor: float64):
    row *= factor
    return np.sum(row)


@program(M=5, N=7)
def calls(a: float64[M, N], sums: float64[M]):
    for i in range(M):
        sums[i] = scale_row(a[i, 1:], 2.0) + scale_row(a[i, :3], sums[i])


@program(N=9)
def overlapping_update(a: float64[N], b: float64[N, N]):
    a[1:] = a[:-1] + 1.0
    b[:] = b.T + b
    b[0] = b[N - 1]
