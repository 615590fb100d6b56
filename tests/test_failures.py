"""What docs/safety.md promises when the machine, a tool, the cache or the kernel fails."""

import os
import resource
import shlex
import shutil
import signal
import stat
import struct
import subprocess
import time

from harness import CC, ENVIRONMENT, EXAMPLES, TIME_LIMIT, WEIR, WeirTest

SHARPEN = EXAMPLES / "sharpen.weir"
SCALE = "kernel scale(n: size, x: f64[n]) {\n  x[i] = 2 * x[i]\n}\n"
RUN = ["run", "k.weir", "n=4", "--repeat=1"]
QUICK_CC = shlex.join(CC)
DAY = 24 * 60 * 60


def limit(kind, amount):
    return lambda: resource.setrlimit(kind, (amount, amount))


def no_core():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class FailureTest(WeirTest):
    def setUp(self):
        super().setUp()
        self.write("k.weir", SCALE)
        self.cache = self.folder / "cache"
        self.env = {"WEIR_CACHE": str(self.cache)}

    def program(self, name, script):
        path = self.write(name, f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return str(path)

    def compiler(self, script):
        """Answers questions as the real one does, and runs `script` to write the library `$out`."""
        head = f'case "$*" in *-shared*) ;; *) exec {QUICK_CC} "$@" ;; esac\nfor out; do :; done'
        return {**self.env, "CC": self.program("cc", f"{head}\n{script}")}

    def launch(self, *arguments, env=None, **options):
        process = subprocess.Popen(
            [WEIR, *arguments],
            cwd=self.folder,
            env={**ENVIRONMENT, **(env or self.env)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.addCleanup(process.communicate, timeout=TIME_LIMIT)
        self.addCleanup(process.kill)
        return process

    def names(self):
        return sorted(os.listdir(self.folder))


class OutputTest(FailureTest):
    def test_no_room_keeps_every_older_output(self):
        for outputs, arguments in [
            (["o.c", "o.h"], ["emit", SHARPEN, "-o", "o.c"]),
            (["o.xml", "o.script"], ["opt", SHARPEN, "-o", "o.xml", "--save-script", "o.script"]),
            (["o.dot"], ["view", SHARPEN, "-o", "o.dot"]),
            (["o.svg"], ["view", SHARPEN, "-o", "o.svg"]),
            (["o.html"], ["view", SHARPEN, "-o", "o.html"]),
        ]:
            with self.subTest(outputs):
                for name in outputs:
                    self.write(name, "older")
                before = self.names()
                small = limit(resource.RLIMIT_FSIZE, 700)
                self.assertIn("too large", self.refusal(*arguments, preexec_fn=small, status=3))
                self.assertEqual({self.read(name) for name in outputs}, {"older"})
                self.assertEqual(self.names(), before)

    def test_no_room_for_an_array_keeps_the_others_too(self):
        self.write("k.weir", "kernel k(n: size, s: f64[1], x: f64[n]) {\n  s[0] = x[0]\n}\n")
        self.write("s.npy", "older")
        saves = ["n=500000", "--save", "s=s.npy", "--save", "x=x.npy"]
        small = limit(resource.RLIMIT_FSIZE, 1 << 20)
        self.assertIn("x.npy", self.refusal(*RUN[:2], RUN[3], *saves, preexec_fn=small, status=3))
        self.assertEqual((self.read("s.npy"), self.names()), ("older", ["k.weir", "s.npy"]))

    def test_a_failed_write_through_a_dangling_link_makes_no_file(self):
        (self.folder / "link.xml").symlink_to("made.xml")
        small = limit(resource.RLIMIT_FSIZE, 100)
        self.refusal("opt", SHARPEN, "-o", "link.xml", preexec_fn=small, status=3)
        self.assertEqual(self.names(), ["k.weir", "link.xml"])

    def test_a_replaced_file_keeps_its_permissions(self):
        path = self.write("o.xml", "older")
        path.chmod(0o664)
        self.weir("opt", "k.weir", "-o", "o.xml", umask=0o077)
        self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o664)

    def test_a_kill_between_two_files_leaves_no_trace(self):
        try:
            os.close(os.open(self.folder, os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            self.skipTest("this file system has no files without names")
        # The second array goes to a pipe that is too small for it, so the first is written by then.
        self.write("k.weir", "kernel k(n: size, s: f64[1], x: f64[n]) {\n  s[0] = x[0]\n}\n")
        self.write("s.npy", "older")
        os.mkfifo(self.folder / "x.npy")
        saves = ["--save", "s=s.npy", "--save", "x=x.npy"]
        process = self.launch("run", "k.weir", "n=500000", "--repeat=1", *saves)
        with open(self.folder / "x.npy", "rb") as pipe:
            pipe.read(1)
            process.kill()
            process.communicate(timeout=TIME_LIMIT)
        self.assertEqual(self.read("s.npy"), "older")
        self.assertEqual(self.names(), ["cache", "k.weir", "s.npy", "x.npy"])

    def test_a_wrong_folder_is_found_before_the_run(self):
        message = self.refusal(*RUN, "--save", "x=absent/x.npy", env={"CC": "false"})
        self.assertIn("absent/x.npy", message)

    def test_two_saves_to_one_new_file_are_found_before_the_run(self):
        (self.folder / "link.npy").symlink_to("x.npy")
        for other in ("x.npy", self.folder / "x.npy", "link.npy"):
            saves = ["--save", "x=x.npy", "--save", f"n={other}"]
            self.assertIn("two outputs", self.refusal(*RUN, *saves, env={"CC": "false"}, status=2))

    def test_full_standard_output(self):
        with open("/dev/full", "w") as full:
            for arguments in (RUN, ["view", "k.weir"], ["match", "k.weir"], ["opt", "k.weir"]):
                self.assertIn("standard output", self.refusal(*arguments, stdout=full, status=3))

    def test_a_reader_may_leave_early(self):
        near, far = os.pipe()
        os.close(near)
        self.addCleanup(os.close, far)
        for arguments in (["help", "reference"], [*RUN, "--save", "x=x.npy"]):
            self.assertEqual(self.execute(WEIR, *arguments, stdout=far).stderr, "")
        self.assertIn("x.npy", self.names())


class ToolTest(FailureTest):
    def test_a_compiler_that_fails_in_any_way_poisons_nothing(self):
        real = f'{QUICK_CC} "$@" -O0'
        for script, reason in [
            ("echo 'no licence' >&2; exit 7", "failed with status 7\n  no licence"),
            ("kill -KILL $$", "stopped by signal 9"),
            ("exit 0", "wrote no whole library"),
            ('rm "$out"', "wrote no whole library"),
            ('echo rubbish > "$out"', "wrote no whole library"),
            (f'{real} && truncate -s 5000 "$out"', "wrote no whole library"),
            (f"echo 'int other;' | {real}", "did not export"),
        ]:
            with self.subTest(script):
                self.assertIn(reason, self.refusal(*RUN, env=self.compiler(script), status=3))
                self.assertEqual(os.listdir(self.cache), [])
        self.weir(*RUN, env=self.compiler(real))

    def test_every_command_that_compiles_says_so(self):
        for command in (["run", "--profile"], ["verify"], ["tune"]):
            for env in ({"CC": "./absent"}, self.compiler("exit 0")):
                with self.subTest(command=command, compiler=env["CC"]):
                    message = self.refusal(*command, "k.weir", "n=4", env=env, status=3)
                    self.assertIn("set CC", message)

    def test_a_dot_that_fails_in_any_way_keeps_the_older_picture(self):
        env = {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        for script in [
            "echo '<svg'; exit 1",
            "kill -KILL $$",
            "exit 0",
            "echo '<svg> and no more of it'",
        ]:
            self.program("dot", script)
            for name in ("o.svg", "o.png", "o.html"):
                with self.subTest(script=script, name=name):
                    self.write(name, "older")
                    message = self.refusal("view", "k.weir", "-o", name, env=env, status=3)
                    self.assertIn("'dot'", message)
                    self.assertEqual(self.read(name), "older")

    def test_the_caller_may_ignore_its_children(self):
        self.weir(*RUN, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))


TROUBLE = """
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int dive(volatile char *above)
{
    volatile char frame[1000] = {0};
    return dive(frame) + frame[*above];
}

void trouble(int kind)
{
    if (kind == 0) raise(SIGFPE);
    if (kind == 1) abort();
    if (kind == 2) dive("");
#pragma omp parallel num_threads(2)
    if (kind == 3 && omp_get_thread_num() == 1) dive("");
    if (kind == 4) exit(0);
    if (kind == 5) raise(SIGKILL);
    if (kind == 6) puts("started"), fflush(stdout), sleep(1000);
}
"""


class CrashTest(FailureTest):
    def setUp(self):
        super().setUp()
        self.write("t.c", TROUBLE)
        self.write(
            "t.weir", "extern trouble(i32)\nkernel k(kind: i32, x: f64[1]) {\n  trouble(kind)\n}\n"
        )

    def test_a_crash_in_an_external_function_is_a_message(self):
        for command in ("run", "verify"):
            for kind, status, reason in [
                (0, 1, "Floating point exception"),
                (1, 1, "Aborted"),
                (2, 1, "Segmentation fault"),
                (3, 1, "Segmentation fault"),
                (4, 1, "exited with status 0"),
                (5, 3, "lack of memory"),
            ]:
                with self.subTest(command=command, kind=kind):
                    arguments = [command, "t.weir", f"kind={kind}", "--link", "t.c"]
                    self.assertIn(
                        reason, self.refusal(*arguments, status=status, preexec_fn=no_core)
                    )

    def test_a_wild_subscript_saves_nothing_and_verify_explains_it(self):
        self.write("k.weir", "kernel k(p: i64[1], x: f64[4]) {\n  x[p[0]] = 1\n}\n")
        header = b"{'descr': '<i8', 'fortran_order': False, 'shape': (1,)}\n"
        self.write(
            "p.npy",
            b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + struct.pack("<q", 1 << 50),
        )
        self.write("x.npy", "older")
        for options in ([], ["--profile"]):
            arguments = ["run", "k.weir", "p=p.npy", "--save", "x=x.npy", *options]
            self.assertIn("crashed", self.refusal(*arguments, preexec_fn=no_core))
        self.assertEqual(self.read("x.npy"), "older")
        self.assertIn(str(1 << 50), self.refusal("verify", "k.weir", "p=p.npy"))

    def test_a_kernel_does_not_outlive_the_command(self):
        process = self.launch("run", "t.weir", "kind=6", "--link", "t.c", env=ENVIRONMENT)
        self.assertEqual(process.stdout.readline(), "started\n")
        process.kill()
        process.communicate(timeout=TIME_LIMIT)  # the pipes close with their last writer


class CacheTest(FailureTest):
    def entry(self):
        (path,) = self.cache.glob("*.so")
        return path

    def test_it_is_private(self):
        self.weir(*RUN, env=self.env, umask=0)
        modes = [stat.S_IMODE(path.stat().st_mode) for path in (self.cache, self.entry())]
        self.assertEqual(modes, [0o700, 0o600])

    def test_a_folder_that_will_not_do_is_refused(self):
        self.cache.mkdir()
        for mode in (0o777, 0o1777, 0o770):
            self.cache.chmod(mode)
            self.assertIn("other users can write", self.refusal(*RUN, env=self.env, status=3))
        if os.geteuid() == 0:
            self.cache.chmod(0o755)
            os.chown(self.cache, 12345, -1)
            self.assertIn("another user", self.refusal(*RUN, env=self.env, status=3))
        self.assertEqual(os.listdir(self.cache), [])
        for path in ("k.weir", "k.weir/cache"):
            self.assertIn("Not a directory", self.refusal(*RUN, env={"WEIR_CACHE": path}, status=3))

    def test_a_home_that_will_not_do_is_avoided(self):
        shared = self.folder / "shared/.cache/weir"
        shared.mkdir(parents=True)
        shared.chmod(0o777)
        for home in ("", self.folder / "absent", self.folder / "k.weir", self.folder / "shared"):
            env = {"WEIR_CACHE": "", "XDG_CACHE_HOME": "", "HOME": str(home)}
            self.weir(*RUN, env={**env, "TMPDIR": str(self.folder)})
        spare = f"weir-{os.geteuid()}"
        self.assertEqual((self.names(), os.listdir(shared)), (["k.weir", "shared", spare], []))
        self.assertEqual(len(os.listdir(self.folder / spare)), 1)

    def test_a_damaged_entry_is_built_again(self):
        self.write("other.weir", SCALE.replace("2 *", "3 *"))
        self.weir("run", "other.weir", "n=4", env=self.env)
        other = self.entry().rename(self.folder / "other.so")
        kept = other.read_bytes()
        self.weir(*RUN, "--save", "x=right.npy", env=self.env)
        path = self.entry()
        whole = path.read_bytes()
        for damage in (
            lambda: path.write_bytes(b""),
            lambda: path.write_bytes(whole[:5000]),
            lambda: path.write_bytes(whole[:4096] + bytes(len(whole) - 4096)),
            lambda: shutil.copyfile(other, path),
            lambda: path.symlink_to(other),
            lambda: os.mkfifo(path),
        ):
            path.unlink()
            damage()
            self.weir(*RUN, "--save", "x=x.npy", env=self.env)
            saved = [(self.folder / name).read_bytes() for name in ("x.npy", "right.npy")]
            self.assertEqual(*saved)
        self.assertEqual(other.read_bytes(), kept)

    def test_a_damaged_journal_is_forgotten(self):
        tune = ["tune", "k.weir", "n=40", "-e", "tile x sizes={4,8}"]
        self.weir(*tune, env=self.env)
        (journal,) = self.cache.glob("*.tuning")
        journal.write_bytes(journal.read_bytes().replace(b"tried\t1", b"tried\t7"))
        self.assertNotIn("earlier runs", self.execute(WEIR, *tune, env=self.env).stderr)

    def test_the_least_recently_used_go_and_other_files_stay(self):
        def plant(name, megabytes, days):
            path = self.cache / name
            path.touch()
            os.truncate(path, megabytes << 20)
            os.utime(path, (0, time.time() - days * DAY))
            return name

        def named(digit, ending=".so"):
            return f"weir-{str(digit) * 64}{ending}"

        self.weir(*RUN, env=self.env)
        used = self.entry()
        os.utime(used, (0, time.time() - 100 * DAY))
        staying = [
            used.name,
            *(plant(name, 300, 90) for name in ("notes.txt", "weir-1.so", f"{'a' * 64}.so")),
            plant(named(1, ".so.backup.gz"), 1, 90),
            plant(named(2, ".so.Ab3xYz"), 1, 0),
            plant(named(3), 100, 1),
            plant(named(4, ".tuning"), 100, 2),
        ]
        leaving = [
            plant(named(5), 100, 3),
            plant(named(6, ".roof"), 0, 4),
            plant(named(7, ".so.Ab3xYz"), 1, 2),
        ]
        self.weir(*RUN, env=self.env)
        self.assertEqual(set(os.listdir(self.cache)), {*staying, *leaving})
        self.write("k.weir", SCALE.replace("2 *", "3 *"))
        self.weir(*RUN, env=self.env)
        self.assertEqual(set(os.listdir(self.cache)) & {*staying, *leaving}, set(staying))

    def test_runs_at_once_share_an_entry_and_an_output(self):
        for process in [self.launch(*RUN, "--save", "x=x.npy") for _ in range(4)]:
            self.assertEqual(
                (process.communicate(timeout=TIME_LIMIT)[1], process.returncode), ("", 0)
            )
        self.assertEqual(os.listdir(self.cache), [self.entry().name])
        self.assertEqual(self.names(), ["cache", "k.weir", "x.npy"])
        self.weir("run", "k.weir", "x=x.npy", "--repeat=1", env=self.env)


SQUARE = """kernel k(n: size, x: f64[1]) {
  var t: f64[n, n]
  for i in 0:n { t[i, i] = x[0] }
  x[0] = sum(j, t[j, j])
}
"""


class SizeTest(FailureTest):
    def test_arrays_that_overflow_or_cannot_fit(self):
        for command in ("run", "verify", "tune"):
            with self.subTest(command):
                self.assertIn("64 bits", self.refusal(command, "k.weir", f"n={1 << 61}"))
                message = self.refusal(command, "k.weir", f"n={1 << 45}", status=3)
                self.assertIn(f"arrays of 'scale' with n={1 << 45}\n  256 TiB is needed", message)

    def test_temporaries_that_cannot_fit(self):
        self.write("k.weir", SQUARE)
        for command in (["run"], ["tune", "-O0"]):
            message = self.refusal(*command, "k.weir", f"n={1 << 22}", status=3)
            self.assertIn(f"temporary arrays of 'k' with n={1 << 22}\n  128 TiB is needed", message)

    def test_copies_count_against_a_limit_on_address_space(self):
        options = {
            "preexec_fn": limit(resource.RLIMIT_AS, 500 << 20),
            "env": {"OMP_NUM_THREADS": "1"},
        }
        self.write("k.weir", "kernel k(n: size, x: c128[n]) {\n  x[0] = 1\n}\n")
        size = f"n={(260 << 20) // 16}"
        self.assertNotIn("best of", self.weir("run", "k.weir", size, **options))
        for command in (["run", "--repeat=2"], ["verify"], ["tune"]):
            self.assertIn("ulimit -v", self.refusal(*command, "k.weir", size, status=3, **options))

    def test_indices_that_overflow(self):
        for body, culprit in [
            ("for i in 0:n * n { x[0] += 1 }", "n * n"),
            ("for i in 0:n { x[(i * n) % 4] += 1 }", "i * n"),
            ("var t: u8[n * n // (n + 1) - n + 4]\n x[0] = t[0]", "n * n"),
        ]:
            self.write("k.weir", f"kernel k(n: size, x: f64[4]) {{\n {body}\n}}\n")
            message = self.refusal("run", "k.weir", f"n={1 << 32}")
            self.assertRegex(message, r"^k.weir:2:.* overflows 64 bits with n=4294967296")
            self.assertIn(culprit, message)

    def test_indices_that_are_never_reached_may_overflow(self):
        body = """if n < 9 { x[0] = n * n }
            x[1] = n * n if n < 9 else 0
            for i in 0:n { x[2] = i * n; if i > 2 { break } }
            for i in n:4 { x[3] = n * n }
            if n > 9 { return }
            x[3] = n * n"""
        self.write("k.weir", f"kernel k(n: size, x: f64[4]) {{\n {body}\n}}\n")
        self.weir("run", "k.weir", f"n={1 << 32}")

    def test_a_size_must_fit_its_parameter_in_c(self):
        self.write("k.c", "void k(int n, char x[n]) { for (int i = 0; i < n; i++) x[i] = 1; }\n")
        self.assertIn("i32", self.refusal("run", "k.c", f"n={1 << 31}", status=2))

    def test_generated_code_refuses_a_workspace_that_overflows(self):
        self.write("k.weir", SQUARE)
        self.weir("emit", "k.weir", "-o", "k.c")
        self.write(
            "main.c",
            '#include "k.c"\nint main(void) {\n  double x = 5;\n'
            "  for (int shift = 29; shift < 63; shift++)\n"
            "    if (!k((int64_t)1 << shift, &x) || x != 5) return shift;\n"
            "  return !k(INT64_MAX, &x);\n}\n",
        )
        self.execute(*CC, "-ftrapv", "main.c", "-o", "main")
        self.execute("./main")
