"""Programs from physics, weather, signal processing and machine learning."""

import dace
import numpy as np
from dace import complex128, float32, float64, int32, int64, uint8, uint32

from samples import B, C, H, K, L, M, N, T, W, dominant, program, setting

# Callees have sizes of their own: DaCe 1.0 confuses them with a caller's of the same name.
S0, S1, S2, S3, S4, S5 = (dace.symbol(f"S{axis}", int64) for axis in range(6))


@program(N=13)
def arc_distance(t1: float64[N], p1: float64[N], t2: float64[N], p2: float64[N]):
    half = np.sin((t2 - t1) / 2) ** 2 + np.cos(t1) * np.cos(t2) * np.sin((p2 - p1) / 2) ** 2
    return 2 * np.arctan2(np.sqrt(half), np.sqrt(1 - half))


def radii(values):
    values["radius"] -= 0.5


@program(radii, N=60, K=4)
def ring_means(data: float64[N], radius: float64[N]):
    outermost = np.amax(radius)
    means = np.zeros((K,), dtype=np.float64)
    for i in range(K):
        inner = outermost * i / K
        outer = outermost * (i + 1) / K
        inside = np.logical_and(inner <= radius, radius < outer)
        count = 0
        total = np.float64(0)
        for j in dace.map[0:N]:
            if inside[j]:
                total += data[j]
                count += 1
        means[i] = total / count
    return means


@dace.program
def bin_edges(values: float64[N], edges: float64[K + 1]):
    low = np.amin(values)
    high = np.amax(values)
    for i in dace.map[0:K]:
        edges[i] = low + i * (high - low) / K
    edges[K] = high


@dace.program
def bin_of(x: float64, edges: float64[K + 1]):
    return dace.int64(K * (x - edges[0]) / (edges[K] - edges[0]))


@program(radii, N=60, K=4)
def ring_histogram(data: float64[N], radius: float64[N]):
    edges = np.ndarray((K + 1,), dtype=np.float64)
    bin_edges(radius, edges)
    counts = np.zeros((K,), dtype=np.int64)
    sums = np.zeros((K,), dtype=data.dtype)
    for i in dace.map[0:N]:
        place = min(bin_of(radius[i], edges), K - 1)
        counts[place] += 1
        sums[place] += data[i]
    return sums / counts


@dace.program
def pressure_source(b: float64[M, N], dt: float64, u: float64[M, N], v: float64[M, N], h: float64):
    b[1:-1, 1:-1] = (
        1 / dt * ((u[1:-1, 2:] - u[1:-1, 0:-2]) / (2 * h) + (v[2:, 1:-1] - v[0:-2, 1:-1]) / (2 * h))
        - ((u[1:-1, 2:] - u[1:-1, 0:-2]) / (2 * h)) ** 2
        - ((v[2:, 1:-1] - v[0:-2, 1:-1]) / (2 * h)) ** 2
    )


@dace.program
def relax_pressure(sweeps: int64, p: float64[M, N], h: float64, b: float64[M, N]):
    old = np.empty_like(p)
    old[:] = p.copy()
    for _sweep in range(sweeps):
        old[:] = p.copy()
        p[1:-1, 1:-1] = (
            (old[1:-1, 2:] + old[1:-1, 0:-2]) * h**2 + (old[2:, 1:-1] + old[0:-2, 1:-1]) * h**2
        ) / (4 * h**2) - h**2 / 4 * b[1:-1, 1:-1]
        p[:, -1] = p[:, -2]
        p[0, :] = p[1, :]
        p[:, 0] = p[:, 1]
        p[-1, :] = 0.0


@program(setting(steps=2, sweeps=3, dt=0.01, h=0.5), M=7, N=9)
def cavity_flow(
    steps: int64,
    sweeps: int64,
    u: float64[M, N],
    v: float64[M, N],
    dt: float64,
    h: float64,
    p: float64[M, N],
):
    b = np.zeros((M, N))
    for _step in range(steps):
        un = u.copy()
        vn = v.copy()
        pressure_source(b, dt, u, v, h)
        relax_pressure(sweeps, p, h, b)
        u[1:-1, 1:-1] = (
            un[1:-1, 1:-1]
            - un[1:-1, 1:-1] * dt / h * (un[1:-1, 1:-1] - un[1:-1, 0:-2])
            - dt / (2 * h) * (p[1:-1, 2:] - p[1:-1, 0:-2])
        )
        v[1:-1, 1:-1] = (
            vn[1:-1, 1:-1]
            - un[1:-1, 1:-1] * dt / h * (vn[1:-1, 1:-1] - vn[1:-1, 0:-2])
            - dt / (2 * h) * (p[2:, 1:-1] - p[0:-2, 1:-1])
        )
        u[0, :] = 0
        u[-1, :] = 1
        v[:, 0] = 0


@program(M=7, N=9)
def channel_flow(u: float64[M, N], force: float64):
    change = 1.0
    steps = 0
    while change > 0.1:
        un = u.copy()
        u[1:-1, 1:-1] = 0.5 * (un[1:-1, 2:] + un[1:-1, 0:-2]) + force
        u[1:-1, -1] = 0.5 * (un[1:-1, 0] + un[1:-1, -2]) + force
        u[1:-1, 0] = 0.5 * (un[1:-1, 1] + un[1:-1, -1]) + force
        u[0, :] = 0
        change = (np.sum(u) - np.sum(un)) / np.sum(u)
        steps += 1
    return steps


@program(setting(a=4, b=3, c=9), M=7, N=9)
def clipped_sum(first: int64[M, N], second: int64[M, N], a: int64, b: int64, c: int64):
    return np.minimum(np.maximum(first, 2), 3) * a + second * b + c


@program(M=5, N=3, K=2, T=4)
def contour_integral(blocks: complex128[K + 1, M, M], Y: complex128[M, N], points: complex128[T]):
    P0 = np.zeros((M, N), dtype=np.complex128)
    P1 = np.zeros((M, N), dtype=np.complex128)
    for index in range(T):
        z = points[index]
        matrix = np.zeros((M, M), dtype=np.complex128)
        for n in range(K + 1):
            weight = np.power(z, K / 2 - n)
            matrix += weight * blocks[n]
        X = np.linalg.solve(matrix, Y)
        if np.absolute(z) < 1.0:
            X[:] = -X
        P0 += X
        P1 += z * X
    return P0, P1


def octets(values):
    values["data"] *= 59


@program(octets, N=13)
def crc16(data: uint8[N]):
    polynomial: dace.uint16 = 0x8408
    crc = 0xFFFF
    for i in range(N):
        octet = data[i]
        bits = 0xFF & octet
        for _ in range(8):
            if (crc & 0x0001) ^ (bits & 0x0001):
                crc = (crc >> 1) ^ polynomial
            else:
                crc >>= 1
            bits >>= 1
    crc = ~crc & 0xFFFF
    crc = (crc << 8) | ((crc >> 8) & 0xFF)
    return crc & 0xFFFF


@dace.program
def convolve(images: float32[S0, S1, S2, S3], weights: float32[S4, S4, S3, S5]):
    output = np.ndarray((S0, S1 - S4 + 1, S2 - S4 + 1, S5), dtype=np.float32)
    for i in range(S1 - S4 + 1):
        for j in range(S2 - S4 + 1):
            output[:, i, j, :] = np.sum(
                images[:, i : i + S4, j : j + S4, :, np.newaxis] * weights[np.newaxis, :, :, :, :],
                axis=(1, 2, 3),
            )
    return output


@program(B=2, H=5, W=6, C=3, K=2, L=4)
def conv2d_bias(images: float32[B, H, W, C], weights: float32[K, K, C, L], bias: float32[L]):
    return convolve(images, weights) + bias


@dace.program
def relu_2d(x: float32[S0, S1]):
    return np.maximum(x, 0)


@dace.program
def relu_4d(x: float32[S0, S1, S2, S3]):
    return np.maximum(x, 0)


@dace.program
def max_pool(x: float32[S0, S1, S2, S3]):
    output = np.ndarray([S0, S1 // 2, S2 // 2, S3], dtype=np.float32)
    for i in range(S1 // 2):
        for j in range(S2 // 2):
            output[:, i, j, :] = np.max(x[:, 2 * i : 2 * i + 2, 2 * j : 2 * j + 2, :], axis=(1, 2))
    return output


def centered(values):
    for value in values.values():
        value[...] -= value.mean()


@program(centered, B=2, H=8, W=11, M=48)
def lenet(
    images: float32[B, H, W, 1],
    filters: float32[3, 3, 1, 4],
    bias: float32[4],
    dense: float32[M, 5],
    offset: float32[5],
):
    features = relu_4d(convolve(images, filters) + bias)
    pooled = max_pool(features)
    flat = np.reshape(pooled, (B, M))
    return relu_2d(flat @ dense + offset)


@dace.program
def row_softmax(x: float32[S0, S1]):
    top = np.maximum.reduce(x, axis=-1, keepdims=True)
    powers = np.exp(x - top)
    return powers / np.add.reduce(powers, axis=-1, keepdims=True)


@program(centered, B=5, C=7, M=9, N=6)
def mlp(x: float32[B, C], w1: float32[C, M], b1: float32[M], w2: float32[M, N], b2: float32[N]):
    hidden = relu_2d(x @ w1 + b1)
    return row_softmax(hidden @ w2 + b2)


@dace.program
def batch_norm(x: float32[S0, S1, S2, S3]):
    mean = np.ndarray((1, S1, S2, S3), dtype=np.float32)
    mean[:] = np.mean(x, axis=0)
    spread = np.ndarray((1, S1, S2, S3), dtype=np.float32)
    spread[:] = np.sqrt(np.sum((x - mean) * (x - mean), axis=0) / np.float32(S0))
    return (x - mean) / np.sqrt(spread + 1e-5)


@program(centered, B=4, H=3, W=4, C=3, L=2)
def residual_block(x: float32[B, H, W, C], w1: float32[1, 1, C, L], w2: float32[3, 3, L, C]):
    padded = np.zeros((B, H + 2, W + 2, L), dtype=np.float32)
    padded[:, 1:-1, 1:-1, :] = convolve(x, w1)
    normal = batch_norm(padded)
    active = relu_4d(normal)
    mixed = convolve(active, w2)
    return relu_4d(mixed + x)


@program(B=2, H=3, M=5)
def softmax(x: float32[B, H, M, M]):
    top = np.maximum.reduce(x, axis=-1, keepdims=True, initial=-9999)
    powers = np.exp(x - top)
    return powers / np.add.reduce(powers, axis=-1, keepdims=True)


@program(N=9)
def trace_shift(a: float64[N, N]):
    trace = 0.0
    for i in range(N):
        trace += np.tanh(a[i, i])
    return a + trace


@program(M=5, N=6, K=3)
def horizontal_diffusion(
    field: float64[M + 4, N + 4, K], out: float64[M, N, K], factor: float64[M, N, K]
):
    laplacian = 4.0 * field[1 : M + 3, 1 : N + 3, :] - (
        field[2 : M + 4, 1 : N + 3, :]
        + field[0 : M + 2, 1 : N + 3, :]
        + field[1 : M + 3, 2 : N + 4, :]
        + field[1 : M + 3, 0 : N + 2, :]
    )
    across = laplacian[1:, 1 : N + 1, :] - laplacian[: M + 1, 1 : N + 1, :]
    x_flux = np.where(
        across * (field[2 : M + 3, 2 : N + 2, :] - field[1 : M + 2, 2 : N + 2, :]) > 0, 0, across
    )
    along = laplacian[1 : M + 1, 1:, :] - laplacian[1 : M + 1, : N + 1, :]
    y_flux = np.where(
        along * (field[2 : M + 2, 2 : N + 3, :] - field[2 : M + 2, 1 : N + 2, :]) > 0, 0, along
    )
    out[:, :, :] = field[2 : M + 2, 2 : N + 2, :] - factor[:, :, :] * (
        x_flux[1:, :, :] - x_flux[:-1, :, :] + y_flux[:, 1:, :] - y_flux[:, :-1, :]
    )


@program(setting(rate=3.0), M=4, N=5, K=6)
def vertical_advection(
    tendency: float64[M, N, K], u: float64[M, N, K], wind: float64[M + 1, N, K], rate: float64
):
    upper = np.ndarray((M, N, K), dtype=tendency.dtype)
    right = np.ndarray((M, N, K), dtype=tendency.dtype)
    below = np.ndarray((M, N), dtype=tendency.dtype)
    for k in range(1):
        lift = 0.25 * (wind[1:, :, k + 1] + wind[:-1, :, k + 1])
        divided = 1.0 / (rate - lift)
        upper[:, :, k] = lift * divided
        right[:, :, k] = (rate * u[:, :, k] + tendency[:, :, k]) * divided
    for k in range(1, K):
        sink = -0.25 * (wind[1:, :, k] + wind[:-1, :, k])
        correction = -sink * (u[:, :, k - 1] - u[:, :, k])
        right[:, :, k] = rate * u[:, :, k] + tendency[:, :, k] + correction
        divided[:] = 1.0 / (rate - sink - upper[:, :, k - 1] * sink)
        upper[:, :, k] = -sink * divided
        right[:, :, k] = (right[:, :, k] - right[:, :, k - 1] * sink) * divided
    for k in range(K - 1, K - 2, -1):
        below[:] = right[:, :, k]
        tendency[:, :, k] = rate * (below - u[:, :, k])
    for k in range(K - 2, -1, -1):
        column = right[:, :, k] - upper[:, :, k] * below[:, :]
        below[:] = column
        tendency[:, :, k] = rate * (column - u[:, :, k])


@dace.program
def evenly_spaced(start: float64, stop: float64, out: float64[S0]):
    for i in dace.map[0:S0]:
        out[i] = start + i * ((stop - start) / (S0 - 1))


@program(setting(rounds=6, horizon=2.0), M=7, N=9)
def mandelbrot_masks(rounds: int64, horizon: float64):
    X = np.ndarray((N,), dtype=np.float64)
    Y = np.ndarray((M,), dtype=np.float64)
    evenly_spaced(-1.75, 0.3, X)
    evenly_spaced(-1.0, 1.0, Y)
    c = np.ndarray((M, N), dtype=np.complex128)
    for i, j in dace.map[0:M, 0:N]:
        c[i, j] = X[j] + Y[i] * 1j
    counts = np.zeros(c.shape, dtype=np.int64)
    z = np.zeros(c.shape, dtype=np.complex128)
    for n in range(rounds):
        inside = np.less(np.absolute(z), horizon)
        counts[inside] = n
        for i, j in dace.map[0:M, 0:N]:
            if inside[i, j]:
                z[i, j] = z[i, j] ** 2 + c[i, j]
    counts[counts == rounds - 1] = 0
    return z, counts


@program(setting(horizon=3.0), M=4, N=5, T=4)
def mandelbrot_compacted(points: complex128[M, N], horizon: float64):
    rows = np.empty((M, N), dtype=np.uint32)
    for i in range(M):
        rows[i, :] = i
    row = np.reshape(rows, (M * N,))
    c = np.reshape(points, (M * N,))
    last = np.zeros((M,), dtype=np.int64)
    z = np.zeros((M * N,), np.complex128)
    escaped = np.ndarray((M * N,), dtype=np.bool_)
    length = M * N
    n = 0
    while length > 0 and n < T:
        z[:length] = np.multiply(z[:length], z[:length])
        z[:length] = np.add(z[:length], c[:length])
        escaped[:length] = np.absolute(z[:length]) > horizon
        for j in range(length):
            if escaped[j]:
                last[row[j]] += n + 1
        escaped[:length] = np.logical_not(escaped[:length])
        kept = 0
        for j in range(length):
            if escaped[j]:
                z[kept] = z[j]
                row[kept] = row[j]
                c[kept] = c[j]
                kept += 1
        length = kept
        n += 1
    return last.T


@dace.program
def accelerations(position: float64[N, 3], mass: float64[N], softening: float64):
    x = position[:, 0]
    y = position[:, 1]
    z = position[:, 2]
    dx = np.add.outer(-x, x)
    dy = np.add.outer(-y, y)
    dz = np.add.outer(-z, z)
    cubes = dx**2 + dy**2 + dz**2 + softening**2
    distinct = cubes > 0
    np.power(cubes, -1.5, out=cubes, where=distinct)
    result = np.ndarray((N, 3), dtype=np.float64)
    result[:, 0] = (dx * cubes) @ mass
    result[:, 1] = (dy * cubes) @ mass
    result[:, 2] = (dz * cubes) @ mass
    return result


@dace.program
def energies(velocity: float64[N, 3], mass: float64[N]):
    kinetic = 0.5 * np.sum(np.reshape(mass, (N, 1)) * velocity**2)
    products = np.multiply.outer(mass, mass)
    potential = 0.0
    for j in range(N):
        for k in range(j + 1, N):
            potential += products[j, k]
    return kinetic, potential


@program(setting(dt=0.05), N=7, T=3)
def nbody(mass: float64[N], position: float64[N, 3], velocity: float64[N, 3], dt: float64):
    np.subtract(
        velocity, np.mean(np.reshape(mass, (N, 1)) * velocity, axis=0) / np.mean(mass), out=velocity
    )
    pull = accelerations(position, mass, 0.1)
    kinetic = np.ndarray(T, dtype=np.float64)
    potential = np.ndarray(T, dtype=np.float64)
    for t in range(T):
        velocity += pull * dt / 2.0
        position += velocity * dt
        pull[:] = accelerations(position, mass, 0.1)
        kinetic[t], potential[t] = energies(velocity, mass)
    return kinetic, potential


@program(T=3, W=2, M=5, B=2, N=3)
def self_energies(
    neighbours: int32[M, B],
    dH: complex128[M, B, 2, N, N],
    G: complex128[T, M, N, N],
    D: complex128[W, M, B, 2],
    sigma: complex128[T, M, N, N],
):
    for e in range(T):
        for w in range(W):
            for a in range(M):
                for b in range(B):
                    for i in range(2):
                        if e - w >= 0:
                            left = G[e - w, neighbours[a, b]] @ dH[a, b, i]
                            right = dH[a, b, i] * D[w, a, b, i]
                            sigma[e, a] += left @ right


def sparse_rows(values):
    generator = np.random.default_rng(2)
    starts, columns = values["starts"], values["columns"]
    starts[:] = np.sort(generator.integers(0, columns.size, starts.size))
    columns[:] = generator.integers(0, values["x"].size, columns.size)


@program(sparse_rows, M=7, N=9, K=20)
def spmv(starts: uint32[M + 1], columns: uint32[K], entries: float64[K], x: float64[N]):
    y = np.empty(M, entries.dtype)
    for i in range(M):
        start = dace.define_local_scalar(uint32)
        stop = dace.define_local_scalar(uint32)
        start = starts[i]
        stop = starts[i + 1]
        used = columns[start:stop]
        row = entries[start:stop]
        y[i] = row @ x[used]
    return y


@dace.program
def index_grids(rows: uint32[S0, S1], columns: uint32[S0, S1]):
    for i in range(S0):
        rows[i, :] = i
    for j in range(S1):
        columns[:, j] = j


# DaCe 1.0 has an integer power only for 32 bits.
R, P = dace.symbol("R"), dace.symbol("P")


@program(R=2, P=3)
def stockham_fft(x: complex128[R**P], y: complex128[R**P]):
    rows = np.ndarray((R, R), dtype=np.uint32)
    columns = np.ndarray((R, R), dtype=np.uint32)
    index_grids(rows, columns)
    dft = np.empty((R, R), dtype=np.complex128)
    dft[:] = np.exp(-2.0j * np.pi * rows * columns / R)
    y[:] = x[:]
    turned = np.empty_like(y)
    twiddles = np.empty_like(y)
    scaled = np.empty_like(y)
    for i in range(P):
        cube = np.reshape(y, (R**i, R, R ** (P - i - 1)))
        turned[:] = np.reshape(np.transpose(cube, axes=(1, 0, 2)), (R**P,))
        factors = np.reshape(twiddles, (R, R**i, R ** (P - i - 1)))
        plane = np.ndarray((R, R**i), dtype=np.complex128)
        down = np.ndarray((R, R**i), dtype=np.uint32)
        across = np.ndarray((R, R**i), dtype=np.uint32)
        for r, c in dace.map[0:R, 0 : R**i]:
            down[r, c] = r
            across[r, c] = c
        plane[:] = np.exp(-2.0j * np.pi * down * across / R ** (i + 1))
        factors[:] = np.reshape(plane, (R, R**i, 1))
        scaled[:] = turned * twiddles
        y[:] = np.reshape(dft @ np.reshape(scaled, (R, R ** (P - 1))), (R**P,))


@program(dominant, N=7, M=3)
def real_solve(A: float64[N, N], right: float64[N, M]):
    A[0, 0] = 0.0
    return np.linalg.solve(A, right)
