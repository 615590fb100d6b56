"""Runs a problem as a C function or as a Devito operator, behind one interface.

Both have their arrays on pages of their own, without asking for huge pages, and both are timed
around the one call of compiled code, with whatever that allocates.
"""

import ctypes
import math
import mmap
import pickle
import re
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Union

import numpy

from cases import Failure
from measure import element_count
from problems import SCALARS, Arrays, Problem

C_TYPES: dict[str, Any] = {
    "int": ctypes.c_int,
    "int32_t": ctypes.c_int32,
    "int64_t": ctypes.c_int64,
}


@dataclass
class Library:
    """`parameters` gives the type of each scalar, and "*" for each array."""

    file: Path
    function: str
    parameters: dict[str, str]

    @staticmethod
    def of(file: Path, code: str) -> "Library":
        """The entry is the last function that `code` exports."""
        found = re.findall(r"^(?:int|void) (\w+)\(([^)]*)\)\s*\{", code, re.MULTILINE)
        if not found:
            raise Failure("the C defines no function")
        function, declarations = found[-1]
        parameters = {}
        for text in declarations.split(","):
            *_, kind, name = re.findall(r"\w+", text.split("[")[0])
            parameters[name] = "*" if "*" in text or "[" in text else kind
        return Library(file, function, parameters)


@dataclass
class PickledOperator:
    file: Path
    blocks: dict[str, int] = field(default_factory=dict)


Program = Union[Library, PickledOperator]


class LibraryRunner:
    def __init__(self, problem: Problem, library: Library) -> None:
        self.problem, self.parameters = problem, library.parameters
        self.function = getattr(ctypes.CDLL(str(library.file)), library.function)

    def allocate(self) -> Arrays:
        case, arrays = self.problem.case, {}
        for parameter in case.parameters:
            if parameter.extents:
                shape = [element_count(case, [extent]) for extent in parameter.extents]
                memory = mmap.mmap(-1, 4 * math.prod(shape), mmap.MAP_PRIVATE)
                arrays[parameter.name] = numpy.frombuffer(memory, numpy.float32).reshape(shape)
        scalars = {**case.sizes, **SCALARS}
        if unknown := set(self.parameters) - {*arrays, *scalars}:
            raise Failure(f"the problem has no {', '.join(sorted(unknown))}")
        self.arguments = [
            ctypes.c_void_p(arrays[name].ctypes.data)
            if kind == "*"
            else C_TYPES.get(kind, ctypes.c_float)(scalars[name])
            for name, kind in self.parameters.items()
        ]
        return arrays

    def run(self) -> float:
        start = time.perf_counter()
        self.function(*self.arguments)
        return time.perf_counter() - start


class OperatorRunner:
    def __init__(self, problem: Problem, program: PickledOperator) -> None:
        self.problem, self.blocks = problem, program.blocks
        self.operator = pickle.loads(program.file.read_bytes())
        self.function = self.operator.cfunction

    def allocate(self) -> Arrays:
        """Views of Devito's own arrays, with the names and shapes that they have in the C."""
        self.arrays = {}
        for function in self.operator.input:
            if getattr(function, "is_SparseFunction", False):
                self.arrays[function.name] = numpy.asarray(function.data)
                self.arrays[f"{function.name}_at"] = numpy.asarray(function.coordinates.data)
            elif getattr(function, "shape", ())[-len(self.problem.grid) :] == self.problem.grid:
                whole = numpy.asarray(function.data_with_halo)
                margin = (whole.shape[-1] - self.problem.shape[-1]) // 2
                window = [slice(margin, margin + extent) for extent in self.problem.shape]
                self.arrays[function.name.replace("_", "")] = whole[(..., *window)]
        return self.arrays

    def arguments(self, **options: Any) -> Any:
        for trace in self.problem.traces:
            self.arrays[f"{trace}_at"][:] = self.arrays["rec_at"]
        last = self.problem.steps - 1
        return self.operator.arguments(time_m=0, time_M=last, dt=SCALARS["dt"], **options)

    def tuned_blocks(self) -> dict[str, int]:
        arguments = self.arguments(autotune=("aggressive", "destructive"))
        return {name: int(size) for name, size in arguments.items() if "_blk" in name}

    def run(self) -> float:
        """Unlike `apply`, this keeps Python's work on the arguments off the clock."""
        arguments = self.arguments(**self.blocks)
        values = [arguments[parameter.name] for parameter in self.operator.parameters]
        start = time.perf_counter()
        self.function(*values)
        return time.perf_counter() - start


def load(problem: Problem, program: Program) -> Union[LibraryRunner, OperatorRunner]:
    if isinstance(program, Library):
        return LibraryRunner(problem, program)
    return OperatorRunner(problem, program)
