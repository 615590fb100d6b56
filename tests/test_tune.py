"""`weir tune`. A wrapper around the compiler gives each candidate its fate, so no test depends on
how fast real code is."""

import os
import pty
import re
import shlex
import signal
import subprocess
import unittest

from harness import CC, ENVIRONMENT, EXAMPLES, TIME_LIMIT, WEIR, WeirTest

# It works in place, so a candidate agrees only if each call starts from the same inputs.
KERNEL = "kernel grow(n: size, A: f64[n]) {\n  each: map i in 0:n { A[i] = 2 * A[i] + 1 }\n}\n"

# The tile size in the C says what the kernel does before, or instead of, its work.
SLOW, FAST, CRASHES, HANGS, WRONG, ROUNDS, BROKEN, STALLS, IDLE = range(7010, 7100, 10)
WRAPPER = f"""#!/bin/sh
case "$*" in *-shared*) ;; *) exec {shlex.join(CC)} "$@" ;; esac
source=$(cat)
echo "$source" | grep -o '70[1-9]0' | head -1 >> compiled
case "$source" in
  *{FAST}*) before= ;;
  *{CRASHES}*) before='signal(SIGSEGV, SIG_DFL); raise(SIGSEGV);' ;;
  *{HANGS}*) before='for (;;) pause();' ;;
  *{WRONG}*) after='((double *)all[1])[3] += 1;' ;;
  *{ROUNDS}*) after='((long *)all[1])[3] += 1;' ;;
  *{BROKEN}*) echo 'no registers left' >&2; exit 1 ;;
  *{STALLS}*) echo $$ > stalled; exec sleep {10 * TIME_LIMIT} ;;
  *{IDLE}*) before='usleep(60000);' ;;
  *) before='usleep(20000);' ;;
esac
printf '%s\\n' '#define weir_entry real_entry' "$source" '#undef weir_entry' \\
  '#include <signal.h>' '#include <unistd.h>' \\
  "int weir_entry(void **all) {{ $before real_entry(all); $after return 0; }}" |
  {shlex.join(CC)} "$@" -O0
"""


def choice(*sizes):
    return "tile each sizes={" + ",".join(map(str, sizes)) + "}"


class TuneTest(WeirTest):
    def setUp(self):
        super().setUp()
        self.write("grow.weir", KERNEL)
        self.write("wrapper", WRAPPER).chmod(0o755)
        self.env = {"CC": "./wrapper", "WEIR_CACHE": str(self.folder / "cache")}

    def command(self, *steps, size=50):
        steps = [word for step in steps for word in ([step] if step[0] == "-" else ["-e", step])]
        return [WEIR, "tune", "grow.weir", f"n={size}", "-v", "-o", "best.script", *steps]

    def tune(self, *steps, status=0, **options):
        return self.execute(*self.command(*steps, **options), env=self.env, status=status)

    def launch(self, *steps, stderr=subprocess.PIPE):
        process = subprocess.Popen(
            ["env", "--default-signal=INT", *self.command(*steps)],  # even in a background job
            cwd=self.folder,
            env={**ENVIRONMENT, **self.env},
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def assert_best(self, size):
        self.assertEqual(self.read("best.script").splitlines()[-1], f"tile each sizes={size}")

    def test_the_fastest_choice_wins_and_replays(self):
        done = self.tune(choice(SLOW, IDLE, FAST))
        self.assert_best(FAST)
        self.assertIn(f"  - tile each sizes={SLOW}\n  + tile each sizes={FAST}\n", done.stdout)
        self.assertIn("nothing is left to try", done.stdout)
        self.assertNotIn("\r", done.stderr)
        self.assertIn("bit for bit", self.weir("verify", "grow.weir", "-s", "best.script"))

    def test_the_start_stays_if_nothing_is_faster(self):
        done = self.tune(choice(FAST, SLOW))
        self.assert_best(FAST)
        self.assertIn("nothing was faster by more than the noise", done.stdout)

    def test_a_bad_candidate_loses_only_itself(self):
        done = self.tune(choice(SLOW, CRASHES, HANGS, WRONG, ROUNDS, BROKEN, FAST))
        self.assert_best(FAST)
        self.assertRegex(done.stderr, rf"={CRASHES}: crashed \(Segmentation fault\)")
        self.assertIn(f"={HANGS}: stopped as too slow", done.stderr)
        self.assertIn(f"={WRONG}: results differ: A[3] is", done.stderr)
        self.assertIn(f"={ROUNDS}: results differ: A[3] is", done.stderr)
        self.assertRegex(done.stderr, rf"={BROKEN}: .*failed with status 1")
        self.assertIn("warning: 4 candidates failed", done.stderr)

    def test_rounding_may_differ_only_after_reassociate(self):
        self.tune("reassociate", choice(SLOW, WRONG, ROUNDS))
        self.assert_best(ROUNDS)

    def test_rounding_may_differ_in_an_unordered_sum(self):
        self.write("grow.weir", KERNEL.replace("A[i] = 2 * A[i] + 1", "A[3] += 0.1"))
        self.tune(choice(SLOW, WRONG, ROUNDS))
        self.assert_best(ROUNDS)

    def test_a_bad_start_is_an_error_that_leaves_the_output(self):
        self.write("best.script", "# older\n")
        self.assertIn("starting steps", self.tune(choice(CRASHES, FAST), status=1).stderr)
        self.assertIn("no registers left", self.tune(choice(BROKEN, FAST), status=3).stderr)
        self.assertIn("there is no label 'x'", self.tune("tile x sizes={2,4}", status=1).stderr)
        self.assertEqual(self.read("best.script"), "# older\n")

    def test_nans_in_the_results_are_pointed_out(self):
        self.write("grow.weir", KERNEL.replace("2 * A[i] + 1", "sqrt(-A[i])"))
        self.assertIn("infinities or NaNs in 'A'", self.tune(choice(SLOW, FAST)).stderr)
        self.assert_best(FAST)

    def test_the_budget_ends_a_compiler_that_hangs(self):
        done = self.tune(choice(STALLS, FAST), "--budget=1")
        self.assertIn("there was no time to measure", done.stdout)
        self.assert_best(STALLS)
        self.assertEqual(list((self.folder / "cache").glob("*.so.*")), [])
        if (self.folder / "stalled").exists():
            self.assertRaises(ProcessLookupError, os.kill, int(self.read("stalled")), 0)

    def test_an_interrupt_keeps_the_best_and_a_rerun_resumes(self):
        steps = choice(SLOW, FAST, STALLS)
        process = self.launch(steps)
        self.assertRegex(process.stderr.readline(), rf"={FAST}: .* kept")
        process.send_signal(signal.SIGINT)
        self.assertIn("interrupted", process.stdout.read())
        self.assertEqual(process.wait(TIME_LIMIT), 0)
        self.assert_best(FAST)

        (self.folder / "best.script").unlink()
        self.write("wrapper", WRAPPER.replace(f"*{STALLS}*)", "never)"))
        done = self.tune(steps)
        self.assert_best(FAST)
        self.assertRegex(done.stdout, "timed 1 candidate .* after 1 tried in earlier runs")
        self.assertEqual(self.read("compiled").count(str(FAST)), 1)

    def test_what_is_resumed_belongs_to_one_problem(self):
        steps = choice(FAST, SLOW)
        self.assertIn("timed 1 ", self.tune(steps).stdout)
        self.assertIn("timed 0 ", self.tune(steps).stdout)
        self.assertIn("timed 1 ", self.tune(steps, "--restart").stdout)
        self.assertIn("timed 1 ", self.tune(steps, size=51).stdout)
        self.assertIn("timed 1 ", self.tune(steps, "--target=avx2,threads=3").stdout)
        for journal in (self.folder / "cache").glob("*.tuning"):
            journal.write_text("speedup\t9\nbest\tchoice 0\t-7\nbest\tstep\tx\nrecord\nseen")
        self.tune(steps)
        self.assert_best(FAST)

    def test_a_terminal_gets_a_bar(self):
        near, far = pty.openpty()
        self.addCleanup(os.close, near)
        process = self.launch(choice(SLOW, FAST), stderr=far)
        os.close(far)
        shown = b""
        with self.assertRaises(OSError):  # which is how a terminal says that it has ended
            while True:
                shown += os.read(near, 4096)
        self.assertEqual(process.wait(TIME_LIMIT), 0)
        self.assertRegex(shown, rb"\r\x1b\[K\[[#.]{20}\] \d+/60 s, 1 timed, best .* \([\d.]+x\)")
        self.assertTrue(shown.endswith(b"\r\x1b[K"))

    def test_refused_and_repeated_choices_are_not_compiled(self):
        done = self.tune("vectorize each width={3,4,5,4}")
        self.assertEqual(self.read("best.script"), "vectorize each width=4\n")
        self.assertIn("width=5: refused", done.stderr)
        self.assertIn("width=4: the same code as before", done.stderr)
        self.assertIn("timed 0 ", done.stdout)

    def test_the_numbers_of_a_script_are_tuned(self):
        process = self.launch(f"tile each sizes={2 * FAST}")
        next(line for line in process.stderr if line.endswith("kept\n"))
        process.terminate()
        self.assertEqual(process.wait(TIME_LIMIT), 0)
        self.assert_best(FAST)

    def test_by_default_it_starts_from_the_highest_level(self):
        heat = EXAMPLES / "heat.weir"
        sizes = [f"{name}=8" for name in re.findall(r"(\w+): size", heat.read_text())]
        done = self.execute(WEIR, "tune", heat, *sizes, "--budget", "1")
        self.assertTrue(done.stdout.startswith("reassociate\n"))
        self.write("best.script", done.stdout)
        self.weir("check", heat, "-s", "best.script")

    def test_a_bad_output_is_refused_before_the_search(self):
        start = ("tune", "grow.weir", "n=5", "-o")
        self.assertIn("overwrite", self.refusal(*start, "grow.weir", status=2, env=self.env))
        self.assertIn("cannot write", self.refusal(*start, "no/such.script", env=self.env))
        self.assertIn("cannot write", self.refusal(*start, ".", env=self.env))
        self.assertFalse((self.folder / "compiled").exists())

    def test_other_commands_refuse_open_choices(self):
        self.write("open.script", "simplify\ntry tile each sizes={ 16, 32 }\n")
        self.write("grow.c", "void grow(int n, double *A) { while (n--) A[n]++; }\n")
        for command in ("check", "emit", "verify"):
            message = self.refusal(command, "grow.weir", "-s", "open.script")
            self.assertIn("open.script:2:15: error: this step leaves a choice open", message)
            self.assertIn("'weir tune'", message)
        self.assertIn("'weir tune'", self.refusal("emit", "grow.c", "-s", "open.script"))

    def test_every_alternative_is_checked_first(self):
        for value, complaint in {
            "{16,0}": "must be from 1",
            "8,{16,x}": "not 'x'",
            "{16,}": "needs a value",
            "{16,32": "do not pair up",
            "16}": "do not pair up",
            "{1,{2,3}}": "do not pair up",
            "{1}" * 17: "may leave 16 choices open",
        }.items():
            with self.subTest(value):
                self.assertIn(complaint, self.tune(f"tile each sizes={value}", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
