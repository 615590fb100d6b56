"""measure.py JOB: runs one case, as a pickled Job says, and prints the outcome as JSON.

Each tool has a process of its own, which is stopped outside its turns: idle threads of OpenMP and
OpenBLAS spin, and would take cores from the next tool.
"""

import ctypes
import json
import math
import mmap
import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Optional

import numpy

from cases import Case, Failure

ROUNDS, MOST_RUNS_IN_A_TURN = 5, 20
LONGEST_TURN_SECONDS = 600
SMALL_CALLS, SMALL_BYTES = 64, 1 << 20
CHUNK = 1 << 16
TOLERANCES = {"float32": 1e-3, "float64": 1e-9}
TYPES: dict[str, Any] = {
    "char": ctypes.c_int8,
    "int": ctypes.c_int,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
}

Arrays = dict[str, Any]


@dataclass
class Job:
    """Without `libraries`, the job is to run `reference` and save what it changes in `expected`."""

    case: Case
    timer: Path
    data_maker: Optional[Path]
    reference: Path
    expected: Path = Path()
    libraries: dict[str, Path] = field(default_factory=dict)
    budget: float = 0


@dataclass
class Data:
    """Every argument as a flat array, and the names of those that are not just scratch."""

    values: Arrays
    results: set[str]


def element_count(case: Case, extents: list[str]) -> int:
    return math.prod(eval(extent, dict(case.sizes)) for extent in extents)


def random_data(case: Case) -> Data:
    """Reals from 0.5 to 1.5, and integers from 0 to 99."""
    generator = numpy.random.default_rng(1)
    values = {}
    for parameter in case.parameters:
        kind, count = TYPES[parameter.type], element_count(case, parameter.extents)
        if parameter.name in case.sizes:
            values[parameter.name] = numpy.array([case.sizes[parameter.name]], kind)
        elif parameter.type == "int":
            values[parameter.name] = generator.integers(0, 100, count, kind)
        else:
            values[parameter.name] = generator.random(count, kind)
            values[parameter.name] += 0.5
    return Data(values, set(values))


def data_from_main(case: Case, data_maker: Path) -> Data:
    library = ctypes.CDLL(str(data_maker))
    data = Data({}, set())

    def receive(*arguments: Any) -> None:
        for parameter, argument in zip(case.parameters, arguments):
            kind, count = TYPES[parameter.type], element_count(case, parameter.extents)
            if not parameter.extents:
                data.values[parameter.name] = numpy.array([argument], kind)
                continue
            data.values[parameter.name] = numpy.frombuffer(
                (kind * count).from_address(argument), kind
            )
            if library.is_result(ctypes.c_void_p(argument)):
                data.results.add(parameter.name)

    types = [ctypes.c_void_p if p.extents else TYPES[p.type] for p in case.parameters]
    callback = ctypes.CFUNCTYPE(None, *types)(receive)
    slot = ctypes.c_void_p.in_dll(library, "receive")
    slot.value = ctypes.cast(callback, ctypes.c_void_p).value
    library.main(0, None)
    return data


def copies_of(value: Any, count: int) -> Any:
    """One copy a row, each on its own cache lines. NumPy's own memory would have huge pages."""
    width = value.size + -value.size % (64 // value.itemsize)
    memory = mmap.mmap(-1, count * width * value.itemsize, mmap.MAP_PRIVATE)
    copies = numpy.frombuffer(memory, value.dtype).reshape(count, width)[:, : value.size]
    copies[:] = value
    return copies


class Runner:
    """Calls a library's kernel. A small case is called many times a run, each on fresh data."""

    def __init__(self, job: Job, file: Path, data: Data) -> None:
        fitting = SMALL_BYTES // sum(value.nbytes for value in data.values.values())
        self.calls = max(4, min(fitting, SMALL_CALLS)) if job.case.is_small else 1
        self.initial = data.values
        self.copies = {name: copies_of(value, self.calls) for name, value in data.values.items()}
        rows = [
            copy[call].ctypes.data for call in range(self.calls) for copy in self.copies.values()
        ]
        self.arguments = (ctypes.c_void_p * len(rows))(*rows)
        self.timed = ctypes.CDLL(str(job.timer)).timed
        self.timed.restype = ctypes.c_double
        library = ctypes.CDLL(str(file))
        self.kernel = getattr(library, job.case.function)
        if hasattr(library, "prepare"):
            self.timed(library.prepare, self.arguments, 1)

    def run(self, written: Arrays) -> float:
        for name in written:
            self.copies[name][:] = self.initial[name]
        return float(self.timed(self.kernel, self.arguments, self.calls))


def check_array(name: str, got: Any, wanted: Any, is_exact: bool) -> None:
    """An error is measured against the element, plus the mean size of those around it."""
    tolerance = 0 if is_exact else TOLERANCES.get(wanted.dtype.name, 0)
    bits = f"u{wanted.itemsize}"
    for start in range(0, wanted.size, CHUNK):
        left, right = got[start : start + CHUNK], wanted[start : start + CHUNK]
        is_right = left.view(bits) == right.view(bits)
        if tolerance and not is_right.all():
            size = numpy.abs(right)
            is_right = numpy.abs(left - right) <= tolerance * (size + size.mean())
        if not is_right.all():
            place = int(is_right.argmin())
            raise Failure(
                f"WRONG: {name}[{start + place}] is {left[place]!r}, not {right[place]!r}"
            )


def serve(job: Job, tool: str, data: Data, pipe: Connection) -> None:
    """Answers each True with a turn's times, and then False with what is wrong, if anything."""
    expected = {file.stem: numpy.load(file, mmap_mode="r") for file in job.expected.iterdir()}
    runner = Runner(job, job.libraries[tool], data)
    while pipe.recv():
        runs = [runner.run(expected)]
        while sum(runs) < job.budget / ROUNDS and len(runs) < MOST_RUNS_IN_A_TURN:
            runs.append(runner.run(expected))
        pipe.send([seconds / runner.calls for seconds in runs])
    try:
        for name in data.results if tool == "dace" else data.values:
            wanted = numpy.asarray(expected.get(name, data.values[name]))
            check_array(name, runner.copies[name][-1], wanted, is_exact=tool == "weir-O2")
        pipe.send(None)
    except Failure as failure:
        pipe.send(str(failure))


class Worker:
    """A process that runs `serve(*arguments, pipe)`, but only while it is being asked."""

    def __init__(self, serve: Callable[..., None], *arguments: object) -> None:
        context = multiprocessing.get_context("fork")
        self.pipe, other_end = context.Pipe()
        self.process = context.Process(target=serve, args=(*arguments, other_end))
        self.process.start()
        other_end.close()
        self.runs: list[float] = []
        self.error: Optional[str] = None
        self.signal(signal.SIGSTOP)

    def signal(self, number: int) -> None:
        if self.process.pid and self.process.is_alive():
            os.kill(self.process.pid, number)

    def ask(self, is_turn: bool) -> Any:
        self.signal(signal.SIGCONT)
        try:
            self.pipe.send(is_turn)
            if self.pipe.poll(LONGEST_TURN_SECONDS):
                return self.pipe.recv()
            self.error = f"not done after {LONGEST_TURN_SECONDS} s"
        except (EOFError, ConnectionError):
            self.process.join()
            self.error = f"crashed with status {self.process.exitcode}"
        finally:
            self.signal(signal.SIGSTOP)
        return None


def time_tools(job: Job, data: Data) -> dict[str, Any]:
    workers: dict[str, Worker] = {}
    try:
        for tool in job.libraries:
            workers[tool] = Worker(serve, job, tool, data)
        for _ in range(ROUNDS):
            for worker in workers.values():
                if not worker.error and sum(worker.runs) < job.budget:
                    worker.runs += worker.ask(is_turn=True) or []
        for worker in workers.values():
            if not worker.error:
                worker.error = worker.ask(is_turn=False) or worker.error
    finally:
        for worker in workers.values():
            worker.signal(signal.SIGKILL)
    return {tool: {"runs": worker.runs, "error": worker.error} for tool, worker in workers.items()}


def save_expected(job: Job, data: Data) -> None:
    runner = Runner(job, job.reference, data)
    runner.run({})
    job.expected.mkdir()
    for name, copies in runner.copies.items():
        if not numpy.isfinite(copies[0]).all():
            sys.exit(f"the reference's {name} is not finite")
        if not numpy.array_equal(copies[0], data.values[name]):
            numpy.save(job.expected / name, copies[0])


def main(job: Job) -> None:
    data = data_from_main(job.case, job.data_maker) if job.data_maker else random_data(job.case)
    if job.libraries:
        print(json.dumps(time_tools(job, data)))
    else:
        save_expected(job, data)


if __name__ == "__main__":
    main(pickle.loads(Path(sys.argv[1]).read_bytes()))
