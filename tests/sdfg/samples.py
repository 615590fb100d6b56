"""How a DaCe program joins the corpus, and how its arguments are made."""

import ast
import hashlib
import importlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Optional

import dace
import numpy as np

MODULES = ("linear", "science", "features", "shaped")
B, C, H, K, L, M, N, T, W = (dace.symbol(name, dace.int64) for name in "BCHKLMNTW")


@dataclass
class Sample:
    function: Callable[..., Any]
    sizes: dict[str, int]
    prepare: Optional[Callable[..., Any]]
    is_program: bool

    def graph(self):
        if self.is_program:
            return dace.program(self.function).to_sdfg(simplify=True)
        return self.function()

    def digest(self):
        """Changes with the program, and with any function of the corpus that it calls."""
        return hashlib.sha256(repr((sources(self.function), dace.__version__)).encode()).hexdigest()

    def arguments(self, sdfg, sizes):
        """Reals from 0.5 to 1.5 and integers from 0 to 4, before `prepare`. Results start at 0."""
        generator = np.random.default_rng(1)
        values = {}
        for name, array in sorted(sdfg.arrays.items()):
            if array.transient:
                continue
            shape = [int(dace.symbolic.evaluate(extent, sizes)) for extent in array.shape]
            kind = np.dtype(array.dtype.type)
            value = generator.random(shape) + 0.5
            if kind.kind == "c":
                value = value + 1j * (generator.random(shape) - 0.5)
            elif kind.kind != "f":
                value = generator.integers(0, 2 if kind.kind == "b" else 5, shape)
            value = (value * (not name.startswith("__return"))).astype(kind)
            values[name] = value.reshape(()) if isinstance(array, dace.data.Scalar) else value
        if self.prepare:
            self.prepare(values)
        return values


SAMPLES: dict[str, Sample] = {}


def sources(function):
    function = getattr(function, "f", function)
    tree = ast.parse(inspect.getsource(function))
    tree.body[0].decorator_list = []
    modules = [importlib.import_module(module) for module in MODULES]
    used = [vars(module).get(name) for name in function.__code__.co_names for module in modules]
    used = [
        getattr(value, "f", value) for value in used if callable(value) and value is not function
    ]
    own = [value for value in used if inspect.isfunction(value) and value.__module__ in MODULES]
    return [ast.dump(tree), *map(sources, own)]


def program(prepare=None, is_program=True, **sizes):
    """Marks a function for DaCe's Python front end, with the sizes at which it is tested."""

    def register(function):
        SAMPLES[function.__name__] = Sample(function, sizes, prepare, is_program)
        return function

    return register


def graph(prepare=None, **sizes):
    """Marks a function that returns a graph."""
    return program(prepare, False, **sizes)


def setting(**numbers):
    def prepare(values):
        for name, number in numbers.items():
            values[name][...] = number

    return prepare


def dominant(values):
    """Makes A symmetric and positive definite."""
    matrix = values["A"]
    matrix[:] = (matrix + matrix.T) / 2 + 2 * len(matrix) * np.eye(len(matrix))


def all_samples():
    for module in MODULES:
        importlib.import_module(module)
    return SAMPLES
