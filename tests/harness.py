"""What the end-to-end tests share, and the program that runs them on every core.

    WEIR=build/weir python3 tests/harness.py [WORD...]    the tests whose names hold any WORD

UPDATE_GOLDEN=1 rewrites golden files instead of comparing with them.
A test that takes SLOW_SECONDS, by default 10, is named.
"""

import atexit
import io
import multiprocessing
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
# The examples that solve PDEs, and the names of their plain C in bench/pde/.
SOLVERS = {
    "heat2d": "heat",
    **{name: name for name in ("acoustic4", "acoustic8", "tti", "elastic")},
}
WEIR = Path(os.environ.get("WEIR", ROOT / "build" / "weir")).resolve()
CC = shlex.split(os.environ.get("CC", "cc"))
TIME_LIMIT = 120  # seconds; only a hang reaches it
SLOW_SECONDS = float(os.environ.get("SLOW_SECONDS", "10"))

# Tests neither use nor fill the user's cache, and idle threads leave the cores to other tests.
CACHE = tempfile.mkdtemp(prefix="weir-cache-")
atexit.register(shutil.rmtree, CACHE, ignore_errors=True)
ENVIRONMENT = {**os.environ, "WEIR_CACHE": CACHE, "OMP_WAIT_POLICY": "passive"}


class WeirTest(unittest.TestCase):
    """Each test has an empty folder, `self.folder`, in which its commands run."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="weir-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, contents):
        path = self.folder / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def execute(self, *command, status=0, env=None, stdout=subprocess.PIPE, **options):
        """Runs a program, asserts its exit status and returns the finished process."""
        words = [str(word) for word in command]
        done = subprocess.run(
            words,
            cwd=self.folder,
            env={**ENVIRONMENT, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            timeout=TIME_LIMIT,
            check=False,
            **options,
        )
        self.assertEqual(
            done.returncode, status, f"\n{shlex.join(words)}\n{done.stdout or ''}{done.stderr}"
        )
        return done

    def weir(self, *arguments, **options):
        """Runs weir, which must succeed, and returns its standard output."""
        return self.execute(WEIR, *arguments, **options).stdout

    def refusal(self, *arguments, status=1, **options):
        """Runs weir, which must fail with `status`, and returns its standard error."""
        return self.execute(WEIR, *arguments, status=status, **options).stderr

    def assert_golden(self, path, text):
        if os.environ.get("UPDATE_GOLDEN") == "1":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        self.assertEqual(path.read_text(encoding="utf-8"), text, f"{path}; see UPDATE_GOLDEN")


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


# Workers inherit this list, and are sent positions in it.
TESTS: list[unittest.TestCase] = []


def run_one(position):
    """Returns "passed", "failed" or "skipped", and what to print."""
    test = TESTS[position]
    start = time.monotonic()
    result = unittest.TextTestRunner(stream=io.StringIO()).run(unittest.TestSuite([test]))
    seconds = time.monotonic() - start
    if not result.wasSuccessful():
        faults = result.errors + result.failures
        return "failed", "".join(f"FAILED {case.id()}\n{trace}\n" for case, trace in faults)
    if result.skipped:
        return "skipped", f"skipped {test.id()}: {result.skipped[0][1]}\n"
    return "passed", f"{test.id()} took {seconds:.0f} s\n" if seconds >= SLOW_SECONDS else ""


def main(words):
    if not WEIR.exists():
        sys.exit(f"{WEIR} does not exist; run make, or set WEIR")
    found = flatten(unittest.defaultTestLoader.discover(str(ROOT / "tests")))
    TESTS.extend(test for test in found if not words or any(word in test.id() for word in words))
    outcomes = []
    cores = len(os.sched_getaffinity(0))
    with ProcessPoolExecutor(cores, multiprocessing.get_context("fork")) as pool:
        for outcome, text in pool.map(run_one, range(len(TESTS))):
            outcomes.append(outcome)
            print(text, end="", flush=True)
    print(f"{outcomes.count('passed')} passed, {outcomes.count('failed')} failed")
    return 1 if "failed" in outcomes or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
