"""sdfg_measure.py JOB: times the tools in turns, as a JSON file says, and prints the outcomes."""

import ctypes
import json
import signal
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy

from cases import Failure
from measure import MOST_RUNS_IN_A_TURN, ROUNDS, Arrays, Worker, check_array, copies_of


def serve(call: dict[str, Any], data: Arrays, budget: float, pipe: Connection) -> None:
    """Answers each True with a turn's times, and then False with the arrays that have changed."""
    arrays = {name: copies_of(value.ravel(), 1)[0] for name, value in data.items() if value.ndim}
    passed: Arrays = {name: ctypes.c_void_p(array.ctypes.data) for name, array in arrays.items()}
    for name in data.keys() - arrays.keys():
        passed[name] = numpy.ctypeslib.as_ctypes_type(data[name].dtype)(data[name].item())
    library = ctypes.CDLL(call["library"])
    arguments = [passed[name] for name in call["arguments"]]
    if "start" in call:
        start = getattr(library, call["start"])
        start.restype = ctypes.c_void_p
        arguments.insert(0, ctypes.c_void_p(start(*(passed[name] for name in call["symbols"]))))
    function = getattr(library, call["function"])
    function(*arguments)
    written = [name for name in arrays if not numpy.array_equal(arrays[name], data[name].ravel())]
    while pipe.recv():
        runs: list[float] = []
        while not runs or (sum(runs) < budget / ROUNDS and len(runs) < MOST_RUNS_IN_A_TURN):
            for name in written:
                arrays[name][:] = data[name].ravel()
            started = time.perf_counter()
            function(*arguments)
            runs.append(time.perf_counter() - started)
        pipe.send(runs)
    pipe.send({name: arrays[name].view(arrays[name].real.dtype) for name in written})


def compare(got: Arrays, wanted: Arrays) -> None:
    if got.keys() != wanted.keys():
        raise Failure(f"WRONG: it writes {sorted(got)}, not {sorted(wanted)}")
    for name in wanted:
        if not numpy.isfinite(wanted[name]).all():
            raise Failure(f"DaCe's {name} is not finite")
        check_array(name, got[name], wanted[name], is_exact=False)


def main(job: dict[str, Any]) -> None:
    data = dict(numpy.load(job["data"]))
    workers = {
        tool: Worker(serve, call, data, job["budget"]) for tool, call in job["calls"].items()
    }
    try:
        for _ in range(ROUNDS):
            for worker in workers.values():
                if not worker.error and sum(worker.runs) < job["budget"]:
                    worker.runs += worker.ask(is_turn=True) or []
        arrays = {tool: w.ask(is_turn=False) for tool, w in workers.items() if not w.error}
    finally:
        for worker in workers.values():
            worker.signal(signal.SIGKILL)
    if not any(worker.error for worker in workers.values()):
        try:
            compare(arrays["weir"], arrays["dace"])
        except Failure as failure:
            workers["weir"].error = str(failure)
    print(json.dumps({tool: {"runs": w.runs, "error": w.error} for tool, w in workers.items()}))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
