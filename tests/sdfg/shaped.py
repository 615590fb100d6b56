"""Graphs that are unsimplified, transformed, or built through DaCe's API."""

import dace
from dace import Memlet, float64
from dace.libraries import blas
from dace.libraries.blas.nodes.axpy import Axpy
from dace.libraries.blas.nodes.ger import Ger
from dace.transformation import dataflow
from dace.transformation.auto.auto_optimize import auto_optimize

import features
import linear
import science
from samples import B, K, M, N, dominant, graph, setting


def parsed(function, simplify=True):
    return dace.program(function).to_sdfg(simplify=simplify)


@graph(M=5, N=7, K=4)
def raw_gemm():
    return parsed(linear.gemm, simplify=False)


@graph(dominant, N=6)
def raw_cholesky():
    return parsed(linear.cholesky, simplify=False)


@graph(N=13)
def raw_jumps():
    return parsed(features.jumps, simplify=False)


@graph(M=5, N=7)
def raw_calls():
    return parsed(features.calls, simplify=False)


@graph(science.centered, B=5, C=7, M=9, N=6)
def raw_mlp():
    return parsed(science.mlp, simplify=False)


@graph(science.sparse_rows, M=7, N=9, K=20)
def raw_spmv():
    return parsed(science.spmv, simplify=False)


@graph(M=9, N=11)
def fused_and_tiled():
    sdfg = parsed(features.broadcasting)
    sdfg.apply_transformations_repeated(dataflow.MapFusion)
    sdfg.apply_transformations(dataflow.MapTiling, options={"tile_sizes": (4, 3)})
    return sdfg


@graph(M=9, N=11, K=7)
def expanded_and_staged():
    @dace.program
    def product(a: float64[M, K], b: float64[K, N], c: float64[M, N]):
        for i, j, k in dace.map[0:M, 0:N, 0:K]:
            c[i, j] += a[i, k] * b[k, j]

    sdfg = product.to_sdfg(simplify=True)
    sdfg.apply_transformations(dataflow.MapTiling, options={"tile_sizes": (4, 4, 4)})
    sdfg.apply_transformations(dataflow.InLocalStorage, options={"array": "b"})
    sdfg.apply_transformations(dataflow.MapExpansion)
    return sdfg


@graph(M=9, N=11)
def expanded_products():
    sdfg = parsed(linear.atax)
    sdfg.expand_library_nodes()
    return sdfg


@graph(M=4, N=5, K=6)
def expanded_reductions():
    sdfg = parsed(features.axis_reductions)
    sdfg.expand_library_nodes()
    sdfg.simplify()
    return sdfg


@graph(setting(steps=4), N=11)
def optimized_jacobi():
    return auto_optimize(parsed(linear.jacobi_2d), dace.DeviceType.CPU)


@graph(B=2, H=3, M=5)
def optimized_softmax():
    return auto_optimize(parsed(science.softmax), dace.DeviceType.CPU)


@graph(M=9, N=11, K=7)
def optimized_gemm():
    return auto_optimize(parsed(linear.gemm), dace.DeviceType.CPU)


def with_arrays(name, **shapes):
    sdfg = dace.SDFG(name)
    for array, shape in shapes.items():
        sdfg.add_array(array, shape, float64)
    return sdfg


def add_node(sdfg, node, inputs, outputs):
    """Appends a state in which each connector has the whole of an array."""
    state = sdfg.add_state_after(sdfg.sink_nodes()[0]) if sdfg.nodes() else sdfg.add_state()
    state.add_node(node)
    for connector, array in inputs.items():
        node.add_in_connector(connector)
        state.add_edge(state.add_read(array), None, node, connector, sdfg.make_array_memlet(array))
    for connector, array in outputs.items():
        state.add_edge(node, connector, state.add_write(array), None, sdfg.make_array_memlet(array))


@graph(M=5, N=7, K=4)
def gemm_node():
    sdfg = with_arrays("gemm_node", a=[K, M], b=[N, K], c=[M, N])
    node = blas.Gemm("gemm", transA=True, transB=True, alpha=1.5, beta=0.5)
    addend = "_cin" if "_cin" in node.in_connectors else "_c"
    add_node(sdfg, node, {"_a": "a", "_b": "b", addend: "c"}, {"_c": "c"})
    return sdfg


@graph(M=5, N=7)
def gemv_node():
    sdfg = with_arrays("gemv_node", a=[M, N], x=[M], y=[N])
    node = blas.Gemv("gemv", transA=True, alpha=2.0, beta=3.0)
    add_node(sdfg, node, {"_A": "a", "_x": "x", "_y": "y"}, {"_y": "y"})
    return sdfg


@graph(M=5, N=7)
def ger_node():
    sdfg = with_arrays("ger_node", a=[M, N], x=[M], y=[N], out=[M, N])
    node = Ger("ger", m=M, n=N, alpha=0.5)
    add_node(sdfg, node, {"_A": "a", "_x": "x", "_y": "y"}, {"_res": "out"})
    return sdfg


@graph(N=7)
def axpy_and_dot_nodes():
    sdfg = with_arrays("axpy_and_dot_nodes", x=[N], y=[N], out=[N], total=[1])
    add_node(sdfg, Axpy("axpy", a=2.5, n=N), {"_x": "x", "_y": "y"}, {"_res": "out"})
    add_node(sdfg, blas.Dot("dot"), {"_x": "x", "_y": "out"}, {"_result": "total"})
    return sdfg


@graph(B=3, M=5, N=7, K=4)
def batched_node():
    sdfg = with_arrays("batched_node", a=[B, M, K], b=[B, K, N], c=[B, M, N])
    add_node(sdfg, blas.BatchedMatMul("batched"), {"_a": "a", "_b": "b"}, {"_c": "c"})
    return sdfg


@graph(M=5, N=7, K=4)
def einsum_node():
    sdfg = with_arrays("einsum_node", a=[K, M], b=[K, N], c=[N, M])
    node = blas.Einsum("einsum")
    node.einsum_str = "ki,kj->ji"
    node.add_out_connector("out")
    add_node(sdfg, node, {"a0": "a", "a1": "b"}, {"out": "c"})
    return sdfg


@graph(N=13)
def cpp_tasklets():
    sdfg = with_arrays("cpp_tasklets", a=[N], b=[N], least=[1])
    sdfg.add_constant("GAIN", 2.5)
    sdfg.add_state().add_mapped_tasklet(
        "mix",
        {"i": "0:N"},
        {"x": Memlet("a[i]")},
        "double half = x / 2; // Halved first.\n"
        "y = (x > 1.0 && i != 3) ? std::sqrt(half) * GAIN : -half + i / 2;\n"
        "low = fmin(x, 1.0f) - 0.25;",
        {"y": Memlet("b[i]"), "low": Memlet("least[0]", wcr="lambda a, b: min(a, b)")},
        language=dace.Language.CPP,
        external_edges=True,
    )
    return sdfg


@graph(M=5, N=7)
def column_major():
    sdfg = with_arrays("column_major", a=[M, N], out=[M, N])
    sdfg.add_transient("turned", [M, N], float64, strides=[1, M + 3], total_size=(M + 3) * N)
    state = sdfg.add_state()
    state.add_nedge(state.add_read("a"), state.add_write("turned"), Memlet("a[0:M, 0:N]"))
    sdfg.add_state_after(state).add_mapped_tasklet(
        "count",
        {"i": "0:M", "j": "1:N:2"},
        {"x": Memlet("turned[i, j - 1]")},
        "y = x + i * j",
        {"y": Memlet("out[i, j]")},
        external_edges=True,
    )
    return sdfg


@graph(N=9)
def state_machine():
    """Two ways into a cycle, so that it is no loop."""
    sdfg = with_arrays("state_machine", a=[N])
    start, double, shift, end = (sdfg.add_state(name) for name in ("start", "up", "over", "end"))
    for state, code in ((double, "y = 2 * x"), (shift, "y = x - i")):
        tasklet = state.add_tasklet(state.label, {"x"}, {"y"}, code)
        state.add_edge(state.add_read("a"), None, tasklet, "x", Memlet("a[i]"))
        state.add_edge(tasklet, "y", state.add_write("a"), None, Memlet("a[i]"))
    for source, target, condition, assignments in (
        (start, double, "a[0] > 1", {"i": "0"}),
        (start, shift, "a[0] <= 1", {"i": "1"}),
        (double, shift, "1", {}),
        (shift, double, "i < N - 2", {"i": "i + 2"}),
        (shift, end, "i >= N - 2", {}),
    ):
        sdfg.add_edge(source, target, dace.InterstateEdge(condition, assignments))
    return sdfg
