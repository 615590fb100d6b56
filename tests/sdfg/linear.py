"""Linear algebra, stencils and dynamic programming, written with slices and products."""

import dace
import numpy as np
from dace import float64, int32

from samples import K, L, M, N, T, dominant, program, setting


@program(M=9, N=11, K=7)
def gemm(alpha: float64, beta: float64, C: float64[M, N], A: float64[M, K], B: float64[K, N]):
    C[:] = alpha * A @ B + beta * C


@program(M=9, N=11, K=7, L=5)
def three_products(A: float64[M, K], B: float64[K, N], C: float64[N, L], D: float64[L, K]):
    return A @ B @ C @ D


@program(M=9, N=11)
def atax(A: float64[M, N], x: float64[N]):
    return (A @ x) @ A


@program(M=9, N=11)
def bicg(A: float64[N, M], p: float64[M], r: float64[N]):
    return r @ A, A @ p


@program(N=9)
def gemver(
    alpha: float64, A: float64[N, N], u: float64[N], v: float64[N], w: float64[N], x: float64[N]
):
    A += np.multiply.outer(u, v) + np.multiply.outer(v, w)
    x += alpha * u @ A + v
    w += alpha * A @ x


@program(N=9)
def gesummv(alpha: float64, beta: float64, A: float64[N, N], B: float64[N, N], x: float64[N]):
    return alpha * A @ x + beta * B @ x


@program(M=4, N=5, K=7)
def doitgen(A: float64[M, N, K], C: float64[K, K]):
    for r in range(M):
        A[r, :, :] = np.reshape(np.reshape(A[r], (N, 1, K)) @ C, (N, K))


@program(dominant, N=9)
def cholesky(A: float64[N, N]):
    A[0, 0] = np.sqrt(A[0, 0])
    for i in range(1, N):
        for j in range(i):
            A[i, j] -= np.dot(A[i, :j], A[j, :j])
            A[i, j] /= A[j, j]
        A[i, i] -= np.dot(A[i, :i], A[i, :i])
        A[i, i] = np.sqrt(A[i, i])


@dace.program
def above_diagonal(A: float64[N, N]):
    upper = np.zeros_like(A)
    for i in dace.map[0:N]:
        for j in dace.map[i + 1 : N]:
            upper[i, j] = A[i, j]
    return upper


@program(dominant, N=9)
def cholesky_call(A: float64[N, N]):
    A[:] = np.linalg.cholesky(A) + above_diagonal(A)


@program(dominant, N=9)
def lu_solve(A: float64[N, N], b: float64[N]):
    x = np.zeros_like(b)
    y = np.zeros_like(b)
    for i in range(N):
        for j in range(i):
            A[i, j] -= A[i, :j] @ A[:j, j]
            A[i, j] /= A[j, j]
        for j in range(i, N):
            A[i, j] -= A[i, :i] @ A[:i, j]
    for i in range(N):
        y[i] = b[i] - A[i, :i] @ y[:i]
    for i in range(N - 1, -1, -1):
        x[i] = (y[i] - A[i, i + 1 :] @ x[i + 1 :]) / A[i, i]
    return x, y


@program(dominant, N=9)
def trisolv(A: float64[N, N], x: float64[N], b: float64[N]):
    for i in range(N):
        x[i] = (b[i] - A[i, :i] @ x[:i]) / A[i, i]


@program(M=7, N=11)
def covariance(samples: float64, data: float64[N, M]):
    mean = np.mean(data, axis=0)
    np.subtract(data, mean, out=data)
    result = np.zeros((M, M), dtype=data.dtype)
    for i in range(M):
        result[i, i:M] = data[:, i] @ data[:, i:M] / (samples - 1.0)
        result[i:M, i] = result[i, i:M]
    return result


@program(M=7, N=11)
def covariance_product(data: float64[N, M]):
    centered = data - np.mean(data, axis=0)
    return centered.T @ centered / (N - 1.0)


@program(M=7, N=11)
def correlation(samples: float64, data: float64[N, M]):
    mean = np.mean(data, axis=0)
    spread = np.sqrt(np.mean(np.subtract(data, mean) ** 2, axis=0))
    spread[spread <= 0.28] = 1.0
    np.subtract(data, mean, out=data)
    np.divide(data, np.sqrt(samples) * spread, out=data)
    result = np.eye(M, dtype=data.dtype)
    for i in range(M - 1):
        result[i, i + 1 : M] = data[:, i] @ data[:, i + 1 : M]
        result[i + 1 : M, i] = result[i, i + 1 : M]
    return result


@dace.program
def backwards(values: float64[M]):
    result = np.ndarray((M,), dtype=np.float64)
    for i in dace.map[0:M]:
        result[i] = values[M - 1 - i]
    return result


def small_correlations(values):
    values["r"] /= 2 * values["r"].size


@program(small_correlations, N=9)
def durbin(r: float64[N]):
    y = np.empty_like(r)
    alpha = -r[0]
    beta = 1.0
    y[0] = -r[0]
    for k in range(1, N):
        beta *= 1.0 - alpha * alpha
        alpha = -(r[k] + np.dot(backwards(r[:k]), y[:k])) / beta
        y[:k] += alpha * backwards(y[:k])
        y[k] = alpha
    return y


@program(M=11, N=7)
def gramschmidt(A: float64[M, N]):
    Q = np.zeros_like(A)
    R = np.zeros((N, N), dtype=A.dtype)
    for k in range(N):
        length = np.dot(A[:, k], A[:, k])
        R[k, k] = np.sqrt(length)
        Q[:, k] = A[:, k] / R[k, k]
        for j in range(k + 1, N):
            R[k, j] = np.dot(Q[:, k], A[:, j])
            A[:, j] -= Q[:, k] * R[k, j]
    return Q, R


@program(M=7, N=9)
def symm(alpha: float64, beta: float64, C: float64[M, N], A: float64[M, M], B: float64[M, N]):
    sums = np.empty((N,), dtype=C.dtype)
    C *= beta
    for i in range(M):
        for j in range(N):
            C[:i, j] += alpha * B[i, j] * A[i, :i]
            sums[j] = B[:i, j] @ A[i, :i]
        C[i, :] += alpha * B[i, :] * A[i, i] + alpha * sums


@program(M=7, N=9)
def syrk(alpha: float64, beta: float64, C: float64[N, N], A: float64[N, M]):
    for i in range(N):
        C[i, : i + 1] *= beta
        for k in range(M):
            C[i, : i + 1] += alpha * A[i, k] * A[: i + 1, k]


@program(M=7, N=9)
def trmm(alpha: float64, A: float64[M, M], B: float64[M, N]):
    for i in range(M):
        for j in range(N):
            B[i, j] += np.dot(A[i + 1 :, i], B[i + 1 :, j])
    B *= alpha


@program(setting(steps=4), N=11)
def jacobi_2d(steps: dace.int64, A: float64[N, N], B: float64[N, N]):
    for _t in range(1, steps):
        B[1:-1, 1:-1] = 0.2 * (
            A[1:-1, 1:-1] + A[1:-1, :-2] + A[1:-1, 2:] + A[2:, 1:-1] + A[:-2, 1:-1]
        )
        A[1:-1, 1:-1] = 0.2 * (
            B[1:-1, 1:-1] + B[1:-1, :-2] + B[1:-1, 2:] + B[2:, 1:-1] + B[:-2, 1:-1]
        )


@program(setting(steps=3), N=7)
def heat_3d(steps: dace.int64, A: float64[N, N, N], B: float64[N, N, N]):
    for _t in range(steps):
        B[1:-1, 1:-1, 1:-1] = 0.25 * A[1:-1, 1:-1, 1:-1] + 0.125 * (
            (A[2:, 1:-1, 1:-1] + A[:-2, 1:-1, 1:-1])
            + (A[1:-1, 2:, 1:-1] + A[1:-1, :-2, 1:-1])
            + (A[1:-1, 1:-1, 2:] + A[1:-1, 1:-1, :-2])
        )
        A[1:-1, 1:-1, 1:-1] = B[1:-1, 1:-1, 1:-1]


@program(M=7, N=9, T=3)
def fdtd_2d(ex: float64[M, N], ey: float64[M, N], hz: float64[M, N], source: float64[T]):
    for t in range(T):
        ey[0, :] = source[t]
        ey[1:, :] -= 0.5 * (hz[1:, :] - hz[:-1, :])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])


@program(N=9, T=2)
def seidel_2d(A: float64[N, N]):
    for _t in range(T):
        for i in range(1, N - 1):
            A[i, 1:-1] += A[i - 1, 1:-1] + A[i, 2:] + A[i + 1, 1:-1]
            for j in range(1, N - 1):
                A[i, j] += A[i, j - 1]
                A[i, j] /= 5.0


@program(setting(steps=2), N=9)
def line_sweeps(steps: dace.int64, u: float64[N, N]):
    p = np.empty(u.shape, dtype=u.dtype)
    q = np.empty(u.shape, dtype=u.dtype)
    a = -0.5 * np.float64(N) / np.float64(steps)
    b = 1.0 - 2.0 * a
    for _t in range(1, steps + 1):
        p[1 : N - 1, 0] = 0.0
        q[1 : N - 1, 0] = u[0, 1 : N - 1]
        for j in range(1, N - 1):
            p[1 : N - 1, j] = -a / (a * p[1 : N - 1, j - 1] + b)
            q[1 : N - 1, j] = (u[j, 2:N] - a * q[1 : N - 1, j - 1]) / (a * p[1 : N - 1, j - 1] + b)
        for j in range(N - 2, 0, -1):
            u[j, 1 : N - 1] = p[1 : N - 1, j] * u[j + 1, 1 : N - 1] + q[1 : N - 1, j]


@program(M=7, N=9)
def recursive_filter(alpha: float64, image: float64[M, N]):
    gain = (1.0 - np.exp(-alpha)) * np.exp(-2.0 * alpha)
    pole = 2.0 ** (-alpha)
    forward = np.empty_like(image)
    forward[:, 0] = gain * image[:, 0]
    for j in range(1, N):
        forward[:, j] = gain * image[:, j] + pole * forward[:, j - 1]
    backward = np.empty_like(image)
    backward[:, -1] = 0.0
    for j in range(N - 2, -1, -1):
        backward[:, j] = gain * image[:, j + 1] + pole * backward[:, j + 1]
    return forward + backward


@program(N=9)
def floyd_warshall(path: int32[N, N]):
    for k in range(N):
        path[:] = np.minimum(path[:], np.add.outer(path[:, k], path[k, :]))


@dace.program
def pairs(left: int32, right: int32):
    bonus = 0
    if left + right == 3:
        bonus = 1
    return bonus


@program(N=11)
def nussinov(strand: int32[N]):
    table = np.zeros((N, N), np.int32)
    for i in range(N - 1, -1, -1):
        for j in range(i + 1, N):
            if j - 1 >= 0:
                table[i, j] = np.maximum(table[i, j], table[i, j - 1])
            if j - 1 >= 0 and i + 1 < N:
                if i < j - 1:
                    bonus = pairs(strand[i], strand[j])
                    table[i, j] = np.maximum(table[i, j], table[i + 1, j - 1] + bonus)
                else:
                    table[i, j] = max(table[i, j], table[i + 1, j - 1])
            for k in range(i + 1, j):
                table[i, j] = np.maximum(table[i, j], table[i, k] + table[k + 1, j])
    return table
