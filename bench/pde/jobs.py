"""jobs.py FILE: calls the function that FILE holds with its arguments, and prints JSON.

Whatever runs compiled code is such a job, so that a crash, a pool of threads or a changed
floating-point mode never outlasts it.
"""

import json
import pickle
import re
import shlex
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy

from cases import Failure, output_of
from measure import Worker
from problems import Arrays, Problem, set_at_rest, set_inputs, set_to_noise
from runners import Library, OperatorRunner, PickledOperator, Program, load

TOLERANCE = 1e-4


def run_job(function: Callable[..., Any], *arguments: object, prefix: str = "") -> Any:
    with tempfile.NamedTemporaryFile() as file:
        file.write(pickle.dumps((function, arguments)))
        file.flush()
        return json.loads(output_of(*shlex.split(prefix), sys.executable, __file__, file.name))


def build_operator(problem: Problem, folder: Path) -> None:
    """Leaves the compiled operator, its C, and the processor time from equations to that C."""
    import devito_programs

    start = time.process_time()
    operator = devito_programs.operator(problem)
    code = str(operator)
    seconds = time.process_time() - start
    assert operator.cfunction
    folder.mkdir()
    (folder / "operator.pickle").write_bytes(pickle.dumps(operator))
    (folder / "operator.c").write_text(code)
    (folder / "seconds.json").write_text(json.dumps(seconds))


def tune(problem: Problem, program: PickledOperator) -> dict[str, int]:
    runner = OperatorRunner(problem, program)
    arrays = runner.allocate()
    set_inputs(problem, arrays)
    set_at_rest(problem, arrays)
    return runner.tuned_blocks()


def run_once(problem: Problem, program: Program, start: Callable[..., None]) -> Arrays:
    runner = load(problem, program)
    arrays = runner.allocate()
    set_inputs(problem, arrays)
    start(problem, arrays)
    runner.run()
    # Devito frees its arrays with the operator.
    return {name: arrays[name].copy() for name in problem.outputs}


def save_expected(problem: Problem, program: Program, folder: Path) -> None:
    folder.mkdir()
    for name, values in run_once(problem, program, set_at_rest).items():
        numpy.save(folder / name, values)


def difference(got: Arrays, expected: Arrays) -> float:
    """The largest over the arrays, as a share of each one's largest value."""
    worst = 0.0
    for name, wanted in expected.items():
        largest = max(wanted.max(), -wanted.min())
        errors = numpy.abs(got[name] - wanted)
        if not errors.max() < TOLERANCE * largest:
            place = [int(index) for index in numpy.unravel_index(errors.argmax(), errors.shape)]
            left, right = got[name][tuple(place)], wanted[tuple(place)]
            raise Failure(f"WRONG: {name}{place} is {left:g}, not {right:g}; largest {largest:g}")
        worst = max(worst, float(errors.max() / largest))
    return worst


def check_on_noise(problem: Problem, library: Library, plain: Library) -> float:
    return difference(*(run_once(problem, each, set_to_noise) for each in (library, plain)))


def resident_bytes(key: str) -> int:
    found = re.search(rf"{key}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return 1024 * int(found[1])


def serve(problem: Problem, program: Program, expected: Path, pipe: Connection) -> None:
    """Answers each True with the time of a run, and then False with the rest of an Outcome."""
    runner = load(problem, program)
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
    before = resident_bytes("VmRSS")
    arrays = runner.allocate()
    set_inputs(problem, arrays)
    while pipe.recv():
        set_at_rest(problem, arrays)
        pipe.send([runner.run()])
    found: dict[str, Any] = {"peak_bytes": resident_bytes("VmHWM") - before}
    try:
        wanted = {file.stem: numpy.load(file, mmap_mode="r") for file in expected.iterdir()}
        found["difference"] = difference(arrays, wanted)
    except Failure as failure:
        found["error"] = str(failure)
    pipe.send(found)


def time_tools(
    problem: Problem, programs: dict[str, Program], expected: Path, rounds: int
) -> dict[str, Any]:
    workers: dict[str, Worker] = {}
    try:
        for tool, program in programs.items():
            workers[tool] = Worker(serve, problem, program, expected)
        for _ in range(rounds):
            for worker in workers.values():
                if not worker.error:
                    worker.runs += worker.ask(is_turn=True) or []
        outcomes = {}
        for tool, worker in workers.items():
            found = None if worker.error else worker.ask(is_turn=False)
            outcomes[tool] = {"runs": worker.runs, "error": worker.error, **(found or {})}
        return outcomes
    finally:
        for worker in workers.values():
            worker.signal(signal.SIGKILL)


if __name__ == "__main__":
    job, job_arguments = pickle.loads(Path(sys.argv[1]).read_bytes())
    try:
        print(json.dumps(job(*job_arguments)))
    except Failure as failure:
        sys.exit(str(failure))
