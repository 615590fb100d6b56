"""Programs that grow in one direction each. Every function takes the number of parts."""

import json
from collections.abc import Iterable
from typing import Any, Callable, NamedTuple

Json = dict[str, Any]


def offset(k: int) -> float:
    return (1 + k % 7) / 8


def kernel(lines: Iterable[str], parameters: str = "n: size, x: f64[n], y: f64[n]") -> str:
    return f"kernel scale({parameters}) {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def chain(count: int) -> str:
    stages = [f"var t{k}[i] = 0.5 * t{k - 1}[i] + {offset(k)}" for k in range(1, count - 1)]
    return kernel(["var t0[i] = x[i] + 1", *stages, f"y[i] = t{count - 2}[i]"])


def loops(count: int) -> str:
    """Each is a recurrence on what the one before left, so none becomes a map."""
    return kernel(
        f"for i in 1:n {{ {a}[i] = 0.5 * {a}[i - 1] + {offset(k)} * {b}[n - i] }}"
        for k in range(count)
        for a, b in [("y", "x") if k % 2 else ("x", "y")]
    )


def shared_scalar(count: int) -> str:
    body = [
        f"for i in 0:n {{ s = x[i] * {offset(k)}; y[i] = y[i] * 0.5 + s }}" for k in range(count)
    ]
    return kernel(["var s: f64", *body])


def statements(count: int) -> str:
    body = [f"  y[i, {k}] = x[i] * {offset(k)} + y[i, {k - 1}]" for k in range(1, count + 1)]
    return kernel(["for i in 0:n {", *body, "}"], f"n: size, x: f64[n], y: f64[n, {count + 1}]")


def arrays(count: int) -> str:
    parameters = ", ".join(["n: size", *(f"a{k}: f64[n]" for k in range(count + 1))])
    return kernel((f"a{k + 1}[i] += {offset(k)} * a{k}[i]" for k in range(count)), parameters)


def expression(count: int) -> str:
    terms = " + ".join(f"{offset(k)} * x[i + {k}]" for k in range(count))
    return kernel([f"y[i] = {terms}"], f"n: size, x: f64[n + {count}], y: f64[n]")


def callees(count: int) -> str:
    stages = "".join(
        f"kernel stage{k}(n: size, a: f64[n], b: f64[n]) {{ b[i] = 0.5 * a[i] + {offset(k)} }}\n"
        for k in range(count)
    )
    return stages + kernel(f"stage{k}(n, {'y, x' if k % 2 else 'x, y'})" for k in range(count))


def c_loops(count: int) -> str:
    body = "".join(
        f"    for (i = 0; i < n; i++)\n        {a}[i] = 0.5 * {b}[i] + {offset(k)};\n"
        for k in range(count)
        for a, b in [("y", "x") if k % 2 else ("x", "y")]
    )
    return f"void scale(int n, double x[n], double y[n])\n{{\n    int i;\n{body}}}\n"


def sdfg_edge(source: int, target: int, connectors: tuple[str, str], data: str, at: str) -> Json:
    start, end = ("0", "n - 1") if at == ":" else (at, at)
    subset = {"type": "Range", "ranges": [{"start": start, "end": end}]}
    return {
        "src": str(source),
        "dst": str(target),
        "src_connector": connectors[0],
        "dst_connector": connectors[1],
        "attributes": {"data": {"attributes": {"data": data, "subset": subset}}},
    }


def sdfg_state(k: int, source: str, target: str) -> Json:
    span = {"ranges": [{"start": "0", "end": "n - 1"}]}
    code = {"string_data": f"b = 0.5 * a + {offset(k)}", "language": "Python"}
    nodes = [
        {"type": "AccessNode", "attributes": {"data": source}},
        {"type": "MapEntry", "attributes": {"label": target, "params": ["i"], "range": span}},
        {"type": "Tasklet", "scope_entry": "1", "attributes": {"label": "step", "code": code}},
        {"type": "MapExit", "scope_entry": "1", "attributes": {}},
        {"type": "AccessNode", "attributes": {"data": target}},
    ]
    edges = [
        sdfg_edge(0, 1, ("", "IN_a"), source, ":"),
        sdfg_edge(1, 2, ("OUT_a", "a"), source, "i"),
        sdfg_edge(2, 3, ("b", "IN_b"), target, "i"),
        sdfg_edge(3, 4, ("OUT_b", ""), target, ":"),
    ]
    return {"type": "SDFGState", "label": f"s{k}", "nodes": nodes, "edges": edges}


def sdfg_chain(count: int) -> str:
    """The chain of maps, one to a state, with only the fields that weir reads."""
    names = ["x", *(f"t{k}" for k in range(1, count)), "y"]
    containers = {
        name: {
            "type": "Array",
            "attributes": {"dtype": "float64", "shape": ["n"], "transient": name[0] == "t"},
        }
        for name in names
    }
    always = {"data": {"attributes": {"condition": {"string_data": "1"}, "assignments": {}}}}
    graph = {
        "type": "SDFG",
        "attributes": {"name": "scale", "_arrays": containers, "symbols": {"n": "int64"}},
        "nodes": [sdfg_state(k, names[k], names[k + 1]) for k in range(count)],
        "edges": [
            {"src": str(k - 1), "dst": str(k), "attributes": always} for k in range(1, count)
        ],
    }
    return json.dumps(graph, indent=1)


class Shape(NamedTuple):
    extension: str  # an .xml shape is a kernel that weir has saved
    text: Callable[[int], str]


SHAPES = {
    "chain": Shape(".weir", chain),
    "loops": Shape(".weir", loops),
    "scalar": Shape(".weir", shared_scalar),
    "statements": Shape(".weir", statements),
    "arrays": Shape(".weir", arrays),
    "expression": Shape(".weir", expression),
    "callees": Shape(".weir", callees),
    "C": Shape(".c", c_loops),
    "XML": Shape(".xml", chain),
    "sdfg": Shape(".sdfg", sdfg_chain),
}
