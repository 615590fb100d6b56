"""The 30 PolyBench kernels as NumPy-style programs for DaCe.

Each keeps its C kernel's algorithm, with inner loops written as slices and products so that DaCe
can use threads and BLAS. An argument has the name of the C parameter, and a size has it in
capitals. Arrays that the C needs only as scratch are left to DaCe.
"""

# mypy: disable-error-code="valid-type, name-defined"

import dace
import numpy as np
from dace import float32, float64, int8, int32

M, N, W, H, TSTEPS, TMAX = (dace.symbol(name) for name in ("M", "N", "W", "H", "TSTEPS", "TMAX"))
NI, NJ, NK, NL, NM = (dace.symbol(name) for name in ("NI", "NJ", "NK", "NL", "NM"))
NP, NQ, NR, NX, NY = (dace.symbol(name) for name in ("NP", "NQ", "NR", "NX", "NY"))


def kernel_2mm(
    alpha: float64,
    beta: float64,
    A: float64[NI, NK],
    B: float64[NK, NJ],
    C: float64[NJ, NL],
    D: float64[NI, NL],
) -> None:
    D[:] = alpha * A @ B @ C + beta * D


def kernel_3mm(
    A: float64[NI, NK],
    B: float64[NK, NJ],
    C: float64[NJ, NM],
    D: float64[NM, NL],
    G: float64[NI, NL],
) -> None:
    G[:] = (A @ B) @ (C @ D)


def kernel_adi(u: float64[N, N], v: float64[N, N]) -> None:
    # Transposed, so that each step of a recurrence is a row.
    p = np.empty((N, N), np.float64)
    q = np.empty((N, N), np.float64)
    dx = 1.0 / np.float64(N)
    dt = 1.0 / np.float64(TSTEPS)
    mul1 = 2.0 * dt / (dx * dx)
    mul2 = dt / (dx * dx)
    a = -mul1 / 2.0
    b = 1.0 + mul1
    d = -mul2 / 2.0
    e = 1.0 + mul2
    for _t in range(TSTEPS):
        v[0, 1:-1] = 1.0
        p[0, 1:-1] = 0.0
        q[0, 1:-1] = 1.0
        for j in range(1, N - 1):
            p[j, 1:-1] = -a / (a * p[j - 1, 1:-1] + b)
            q[j, 1:-1] = (
                -d * u[j, :-2] + (1.0 + 2.0 * d) * u[j, 1:-1] - d * u[j, 2:] - a * q[j - 1, 1:-1]
            ) / (a * p[j - 1, 1:-1] + b)
        v[N - 1, 1:-1] = 1.0
        for j in range(N - 2, 0, -1):
            v[j, 1:-1] = p[j, 1:-1] * v[j + 1, 1:-1] + q[j, 1:-1]
        u[1:-1, 0] = 1.0
        for j in range(1, N - 1):
            p[j, 1:-1] = -d / (d * p[j - 1, 1:-1] + e)
            q[j, 1:-1] = (
                -a * v[:-2, j] + (1.0 + 2.0 * a) * v[1:-1, j] - a * v[2:, j] - d * q[j - 1, 1:-1]
            ) / (d * p[j - 1, 1:-1] + e)
        u[1:-1, N - 1] = 1.0
        for j in range(N - 2, 0, -1):
            u[1:-1, j] = p[j, 1:-1] * u[1:-1, j + 1] + q[j, 1:-1]


def kernel_atax(A: float64[M, N], x: float64[N], y: float64[N]) -> None:
    y[:] = (A @ x) @ A


def kernel_bicg(
    A: float64[N, M], s: float64[M], q: float64[N], p: float64[M], r: float64[N]
) -> None:
    s[:] = r @ A
    q[:] = A @ p


def kernel_cholesky(A: float64[N, N]) -> None:
    A[0, 0] = np.sqrt(A[0, 0])
    for i in range(1, N):
        for j in range(i):
            A[i, j] -= np.dot(A[i, :j], A[j, :j])
            A[i, j] /= A[j, j]
        A[i, i] -= np.dot(A[i, :i], A[i, :i])
        A[i, i] = np.sqrt(A[i, i])


def kernel_correlation(samples: float64, data: float64[N, M], corr: float64[M, M]) -> None:
    weights = np.full((N,), 1.0 / samples, np.float64)
    mean = weights @ data
    for i, j in dace.map[0:N, 0:M]:
        data[i, j] = data[i, j] - mean[j]
    stddev = np.sqrt(weights @ (data * data))
    scale = np.sqrt(samples) * np.where(stddev <= 0.1, 1.0, stddev)
    for i, j in dace.map[0:N, 0:M]:
        data[i, j] = data[i, j] / scale[j]
    corr[:] = np.transpose(data) @ data
    for i in dace.map[0:M]:
        corr[i, i] = 1.0


def kernel_covariance(samples: float64, data: float64[N, M], cov: float64[M, M]) -> None:
    weights = np.full((N,), 1.0 / samples, np.float64)
    mean = weights @ data
    for i, j in dace.map[0:N, 0:M]:
        data[i, j] = data[i, j] - mean[j]
    cov[:] = np.transpose(data) @ data / (samples - 1.0)


def kernel_deriche(
    alpha: float32, in_: float32[W, H], out: float32[W, H], y1: float32[W, H], y2: float32[W, H]
) -> None:
    decay = np.exp(-alpha)
    k = (1 - decay) * (1 - decay) / (1 + 2 * alpha * decay - np.exp(2 * alpha))
    a1 = np.float32(k)
    a2 = np.float32(k * decay * (alpha - 1))
    a3 = np.float32(k * decay * (alpha + 1))
    a4 = np.float32(-k * decay * decay)
    b1 = np.float32(2.0**-alpha)
    b2 = np.float32(-decay * decay)
    y1[:, 0] = a1 * in_[:, 0]
    y1[:, 1] = a1 * in_[:, 1] + a2 * in_[:, 0] + b1 * y1[:, 0]
    for j in range(2, H):
        y1[:, j] = a1 * in_[:, j] + a2 * in_[:, j - 1] + b1 * y1[:, j - 1] + b2 * y1[:, j - 2]
    y2[:, H - 1] = 0
    y2[:, H - 2] = a3 * in_[:, H - 1]
    for j in range(H - 3, -1, -1):
        y2[:, j] = a3 * in_[:, j + 1] + a4 * in_[:, j + 2] + b1 * y2[:, j + 1] + b2 * y2[:, j + 2]
    out[:] = y1 + y2
    y1[0] = a1 * out[0]
    y1[1] = a1 * out[1] + a2 * out[0] + b1 * y1[0]
    for i in range(2, W):
        y1[i] = a1 * out[i] + a2 * out[i - 1] + b1 * y1[i - 1] + b2 * y1[i - 2]
    y2[W - 1] = 0
    y2[W - 2] = a3 * out[W - 1]
    for i in range(W - 3, -1, -1):
        y2[i] = a3 * out[i + 1] + a4 * out[i + 2] + b1 * y2[i + 1] + b2 * y2[i + 2]
    out[:] = y1 + y2


def kernel_doitgen(A: float64[NR, NQ, NP], C4: float64[NP, NP]) -> None:
    for r in range(NR):
        A[r] = A[r] @ C4


def kernel_durbin(r: float64[N], y: float64[N]) -> None:
    backward = np.flip(r)
    z = np.empty((N,), np.float64)
    alpha = -r[0]
    beta = 1.0
    y[0] = -r[0]
    for k in range(1, N):
        beta *= 1.0 - alpha * alpha
        alpha = -(r[k] + np.dot(backward[N - k :], y[:k])) / beta
        for i in range(k):
            z[i] = y[i] + alpha * y[k - 1 - i]
        y[:k] = z[:k]
        y[k] = alpha


def kernel_fdtd_2d(
    ex: float64[NX, NY], ey: float64[NX, NY], hz: float64[NX, NY], source: float64[TMAX]
) -> None:
    for t in range(TMAX):
        ey[0, :] = source[t]
        ey[1:, :] -= 0.5 * (hz[1:, :] - hz[:-1, :])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])


def kernel_floyd_warshall(path: int32[N, N]) -> None:
    for k in range(N):
        path[:] = np.minimum(path, np.add.outer(path[:, k], path[k, :]))


def kernel_gemm(
    alpha: float64, beta: float64, C: float64[NI, NJ], A: float64[NI, NK], B: float64[NK, NJ]
) -> None:
    C[:] = alpha * A @ B + beta * C


def kernel_gemver(
    alpha: float64,
    beta: float64,
    A: float64[N, N],
    u1: float64[N],
    v1: float64[N],
    u2: float64[N],
    v2: float64[N],
    w: float64[N],
    x: float64[N],
    y: float64[N],
    z: float64[N],
) -> None:
    A += np.multiply.outer(u1, v1) + np.multiply.outer(u2, v2)
    x += beta * (y @ A) + z
    w += alpha * (A @ x)


def kernel_gesummv(
    alpha: float64, beta: float64, A: float64[N, N], B: float64[N, N], x: float64[N], y: float64[N]
) -> None:
    y[:] = alpha * (A @ x) + beta * (B @ x)


def kernel_gramschmidt(A: float64[M, N], R: float64[N, N], Q: float64[M, N]) -> None:
    for k in range(N):
        R[k, k] = np.sqrt(np.dot(A[:, k], A[:, k]))
        column = A[:, k] / R[k, k]
        Q[:, k] = column
        R[k, k + 1 :] = column @ A[:, k + 1 :]
        A[:, k + 1 :] -= np.multiply.outer(column, R[k, k + 1 :])


def kernel_heat_3d(A: float64[N, N, N], B: float64[N, N, N]) -> None:
    for _t in range(TSTEPS):
        B[1:-1, 1:-1, 1:-1] = (
            0.125 * (A[2:, 1:-1, 1:-1] - 2.0 * A[1:-1, 1:-1, 1:-1] + A[:-2, 1:-1, 1:-1])
            + 0.125 * (A[1:-1, 2:, 1:-1] - 2.0 * A[1:-1, 1:-1, 1:-1] + A[1:-1, :-2, 1:-1])
            + 0.125 * (A[1:-1, 1:-1, 2:] - 2.0 * A[1:-1, 1:-1, 1:-1] + A[1:-1, 1:-1, :-2])
            + A[1:-1, 1:-1, 1:-1]
        )
        A[1:-1, 1:-1, 1:-1] = (
            0.125 * (B[2:, 1:-1, 1:-1] - 2.0 * B[1:-1, 1:-1, 1:-1] + B[:-2, 1:-1, 1:-1])
            + 0.125 * (B[1:-1, 2:, 1:-1] - 2.0 * B[1:-1, 1:-1, 1:-1] + B[1:-1, :-2, 1:-1])
            + 0.125 * (B[1:-1, 1:-1, 2:] - 2.0 * B[1:-1, 1:-1, 1:-1] + B[1:-1, 1:-1, :-2])
            + B[1:-1, 1:-1, 1:-1]
        )


def kernel_jacobi_1d(A: float64[N], B: float64[N]) -> None:
    for _t in range(TSTEPS):
        B[1:-1] = 0.33333 * (A[:-2] + A[1:-1] + A[2:])
        A[1:-1] = 0.33333 * (B[:-2] + B[1:-1] + B[2:])


def kernel_jacobi_2d(A: float64[N, N], B: float64[N, N]) -> None:
    for _t in range(TSTEPS):
        B[1:-1, 1:-1] = 0.2 * (
            A[1:-1, 1:-1] + A[1:-1, :-2] + A[1:-1, 2:] + A[2:, 1:-1] + A[:-2, 1:-1]
        )
        A[1:-1, 1:-1] = 0.2 * (
            B[1:-1, 1:-1] + B[1:-1, :-2] + B[1:-1, 2:] + B[2:, 1:-1] + B[:-2, 1:-1]
        )


def kernel_lu(A: float64[N, N]) -> None:
    for i in range(1, N):
        for j in range(i):
            A[i, j] -= np.dot(A[i, :j], A[:j, j])
            A[i, j] /= A[j, j]
        A[i, i:] -= A[i, :i] @ A[:i, i:]


def kernel_ludcmp(A: float64[N, N], b: float64[N], x: float64[N], y: float64[N]) -> None:
    for i in range(1, N):
        for j in range(i):
            A[i, j] -= np.dot(A[i, :j], A[:j, j])
            A[i, j] /= A[j, j]
        A[i, i:] -= A[i, :i] @ A[:i, i:]
    for i in range(N):
        y[i] = b[i] - np.dot(A[i, :i], y[:i])
    for i in range(N - 1, -1, -1):
        x[i] = (y[i] - np.dot(A[i, i + 1 :], x[i + 1 :])) / A[i, i]


def kernel_mvt(
    x1: float64[N], x2: float64[N], y_1: float64[N], y_2: float64[N], A: float64[N, N]
) -> None:
    x1 += A @ y_1
    x2 += y_2 @ A


def kernel_nussinov(strand: int8[N], table: int32[N, N]) -> None:
    for i in range(N - 2, -1, -1):
        for j in range(i + 1, N):
            best = np.maximum(table[i, j], np.maximum(table[i, j - 1], table[i + 1, j]))
            best = np.maximum(best, table[i + 1, j - 1])
            if i < j - 1 and strand[i] + strand[j] == 3:
                best = np.maximum(best, table[i + 1, j - 1] + 1)
            for k in range(i + 1, j):
                best = np.maximum(best, table[i, k] + table[k + 1, j])
            table[i, j] = best


def kernel_seidel_2d(A: float64[N, N]) -> None:
    for _t in range(TSTEPS):
        for i in range(1, N - 1):
            A[i, 1:-1] += (
                A[i - 1, :-2]
                + A[i - 1, 1:-1]
                + A[i - 1, 2:]
                + A[i, 2:]
                + A[i + 1, :-2]
                + A[i + 1, 1:-1]
                + A[i + 1, 2:]
            )
            for j in range(1, N - 1):
                A[i, j] = (A[i, j] + A[i, j - 1]) / 9.0


def kernel_symm(
    alpha: float64, beta: float64, C: float64[M, N], A: float64[M, M], B: float64[M, N]
) -> None:
    C[0] = beta * C[0] + alpha * A[0, 0] * B[0]
    for i in range(1, M):
        C[:i] += np.multiply.outer(A[i, :i], alpha * B[i])
        C[i] = beta * C[i] + alpha * (A[i, : i + 1] @ B[: i + 1])


def kernel_syr2k(
    alpha: float64, beta: float64, C: float64[N, N], A: float64[N, M], B: float64[N, M]
) -> None:
    for i in range(N):
        C[i, : i + 1] = beta * C[i, : i + 1] + alpha * (A[: i + 1] @ B[i] + B[: i + 1] @ A[i])


def kernel_syrk(alpha: float64, beta: float64, C: float64[N, N], A: float64[N, M]) -> None:
    for i in range(N):
        C[i, : i + 1] = beta * C[i, : i + 1] + alpha * (A[: i + 1] @ A[i])


def kernel_trisolv(L: float64[N, N], x: float64[N], b: float64[N]) -> None:
    for i in range(N):
        x[i] = (b[i] - np.dot(L[i, :i], x[:i])) / L[i, i]


def kernel_trmm(alpha: float64, A: float64[M, M], B: float64[M, N]) -> None:
    for i in range(M - 1):
        B[i] += A[i + 1 :, i] @ B[i + 1 :]
    B *= alpha
