"""What the tests of C input share."""

from harness import CC, WeirTest

# None of these may change a bit of any result.
STEP_LISTS = {
    "-O0": ["-O0"],
    "-O1": ["-O1"],
    "-O0, parallel, fused": ["-O0", "-e", "parallelize all", "-e", "fuse all"],
    "-O1, parallel, fused": ["-O1", "-e", "parallelize all", "-e", "fuse all"],
    "-O2": ["-O2", "--target", "avx2"],
}
STRONGEST_STEPS = list(STEP_LISTS.values())[-1]

# Threads start however little work there is.
EMITTED_FLAGS = ["-fopenmp", "-DWEIR_PARALLEL_WORK=0"]


class WholeFileTest(WeirTest):
    def build_and_run(self, *compiler_arguments, arguments=()):
        """Builds a program, runs it on three threads and returns what it prints."""
        self.execute(*CC, "-ffp-contract=off", *compiler_arguments, "-lm", "-o", "program")
        return self.execute("./program", *arguments, env={"OMP_NUM_THREADS": "3"}).stdout

    def instrument(self, name, marker, statement):
        """Puts `statement` for `marker`, which shows when an emitted file runs an original body."""
        text = self.read(name)
        self.assertIn(marker, text)
        self.write(name, text.replace(marker, statement))
