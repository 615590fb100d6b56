"""Random C functions must give the same bits after `weir emit` as the C compiler gives them.

    python3 tests/test_c_random.py FIRST_SEED COUNT [COMPILER_FLAG...]

runs more of them than the suite does, and says how many weir took.
"""

import sys

import c_generator
from c_input import EMITTED_FLAGS, STEP_LISTS, WholeFileTest
from harness import CC, ROOT, WEIR

FUNCTIONS_PER_FILE = 20
# weir rightly leaves a function alone if it cannot bound on entry how far a pointer is used.
LEAST_SHARE_TAKEN = 0.7


def driver_source(functions):
    lines = ['#include "c_driver.h"']
    for seed, (result, _) in functions.items():
        recorder = {"void": "", "float": "record_real", "double": "record_real"}
        lines.append(f"{result} f{seed}({c_generator.PARAMETERS});")
        call = f"{recorder.get(result, 'record')}(f{seed}(ARGUMENTS))"
        lines.append(f"static void call{seed}(void) {{ {call}; }}")
    calls = [f"try_function({seed}, call{seed});" for seed in functions]
    return "\n".join([*lines, "int main(void) {", *calls, "}\n"])


class RandomTest(WholeFileTest):
    def outcomes(self, source, *flags):
        """Maps each seed to its number of fast calls and its digests."""
        rows = map(str.split, self.build_and_run("-w", *flags, source, "driver.o").splitlines())
        return {int(seed): (int(fast_calls), digests) for seed, fast_calls, *digests in rows}

    def compare(self, seeds, flags):
        """Returns the seeds whose fast path ran under every list of steps, and weir's notes."""
        functions = {seed: c_generator.function(seed) for seed in seeds}
        texts = [c_generator.PRELUDE, *(text for _, text in functions.values())]
        self.write("original.c", "\n".join(texts))
        self.write("driver.c", driver_source(functions))
        self.execute(*CC, *flags, "-I", ROOT / "tests", "-c", "driver.c")
        wanted = self.outcomes("original.c", *flags)
        self.assertEqual(list(wanted), list(seeds))
        taken, notes = set(seeds), ""
        for title, steps in STEP_LISTS.items():
            notes = self.execute(WEIR, "emit", "original.c", *steps, "-o", "fast.c").stderr
            self.instrument("fast.c", c_generator.ORIGINAL_MARKER, "original_runs++;")
            got = self.outcomes("fast.c", *flags, *EMITTED_FLAGS)
            for seed in seeds:
                self.assertEqual(got[seed][1], wanted[seed][1], f"seed {seed}, {title}")
            taken &= {seed for seed in seeds if got[seed][0] > 0}
        return taken, notes

    def check(self, seeds, flags=()):
        """As `compare`, but a failure shows the first function that fails on its own."""
        try:
            return self.compare(seeds, flags)
        except AssertionError as failure:
            if len(seeds) > 1:
                self.check(seeds[: len(seeds) // 2], flags)
                self.check(seeds[len(seeds) // 2 :], flags)
            source = self.read("original.c") if len(seeds) == 1 else "(no half fails alone)"
            raise AssertionError(f"seeds {list(seeds)}:\n{source}\n{failure}") from None

    def check_file(self, first):
        taken, notes = self.check(range(first, first + FUNCTIONS_PER_FILE))
        self.assertGreaterEqual(len(taken), LEAST_SHARE_TAKEN * FUNCTIONS_PER_FILE, notes)

    def test_first_file(self):
        self.check_file(0)

    def test_second_file(self):
        self.check_file(FUNCTIONS_PER_FILE)


def main(first, count, flags):
    test = RandomTest()
    test.setUp()
    taken_count = 0
    try:
        for start in range(first, first + count, FUNCTIONS_PER_FILE):
            seeds = range(start, min(start + FUNCTIONS_PER_FILE, first + count))
            taken, notes = test.check(seeds, flags)
            taken_count += len(taken)
            print(f"{notes}{seeds.stop - first} agree; weir took {taken_count}", flush=True)
    except AssertionError as failure:
        sys.exit(str(failure))
    finally:
        test.doCleanups()


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
