"""`make dist` and `make install`, and using the result once the source is gone.

To save compiling everything again, the unpacked tarball starts with the objects and dependency
files of the weir under test. Make still misses any source or header that the tarball lacks.
"""

import atexit
import fcntl
import os
import re
import shlex
import shutil
import tarfile
import tempfile
import unittest
from pathlib import Path

from harness import CC, EXAMPLES, ROOT, WEIR, WeirTest
from test_docs import blocks_of

# The tests run in several processes, of which the first installs here for all.
SHARED = Path(tempfile.mkdtemp(prefix="weir-install-"))
atexit.register(shutil.rmtree, SHARED, ignore_errors=True)
PREFIX = SHARED / "my prefix"
COMMAND = PREFIX / "bin" / "weir"
INSTALLED_EXAMPLES = PREFIX / "share/doc/weir/examples"
CFLAGS = shlex.split(os.environ.get("CFLAGS", ""))

# Nothing that the make above was given may steer where these tests install.
INHERITED = "MAKEFLAGS BUILD DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR DOCDIR"
ALONE = ["env", *(f"--unset={name}" for name in INHERITED.split())]

CMAKE_PROJECT = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.10)
project(user C)
find_package(weir 99 QUIET)
if(weir_FOUND)
  message(FATAL_ERROR "there is no weir 99")
endif()
find_package(weir 0.1 REQUIRED)
add_subdirectory(kernels)
add_executable(user main.c)
target_link_libraries(user kernels weir::weir)
""",
    "kernels/CMakeLists.txt": """\
add_library(kernels STATIC)
target_include_directories(kernels PRIVATE include)
target_compile_definitions(kernels PRIVATE OFFSET=100)
weir_target_sources(kernels twice.weir scale.c OPTIONS -s steps.script -O2)
""",
    "kernels/twice.weir": "kernel twice(n: size, x: f64[n], y: f64[n]) {\n  y[i] = 2 * x[i]\n}\n",
    "kernels/scale.c": """\
#include "beside.h"
#include <factor.h>
void scale(int n, real *x) { for (int i = 0; i < n; i++) x[i] = x[i] * FACTOR + OFFSET; }
""",
    "kernels/beside.h": "typedef double real;\n",
    "kernels/include/factor.h": "#define FACTOR 3\n",
    "kernels/steps.script": "simplify\n",
    "main.c": """\
#include "twice.h"
#include <stdio.h>
#include <weir.h>
void scale(int n, double *x);
int main(void)
{
    double x[] = {1, 2}, y[2];
    twice(2, x, y);
    scale(2, y);
    printf("%g %g %s\\n", y[0], y[1], weir_step_name(0));
}
""",
}


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"needs {program}: make deps-test")


class InstallTest(WeirTest):
    def make(self, folder, *arguments, **options):
        return self.execute(*ALONE, "make", "-s", "-C", folder, *arguments, **options)

    def unpack(self):
        """Returns the tarball, and the folder that it was unpacked to."""
        self.make(ROOT, "dist", f"BUILD={self.folder}")
        (tarball,) = self.folder.glob("*.tar.gz")
        place = self.folder / "my source"
        place.mkdir()
        self.execute("tar", "-xf", tarball, "-C", place)
        (source,) = place.iterdir()
        return tarball, source

    def build(self):
        _, source = self.unpack()
        shutil.copytree(
            WEIR.parent / "objects",
            source / "build" / "objects",
            ignore=shutil.ignore_patterns("tests"),
            copy_function=shutil.copy,
        )
        return source

    def install(self):
        with open(SHARED / "lock", "w", encoding="utf-8") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (SHARED / "done").exists():
                source = self.build()
                self.make(source, "install", f"PREFIX={PREFIX}")
                shutil.rmtree(source)
                (SHARED / "done").touch()

    def output(self, *command, **options):
        return self.execute(*command, **options).stdout

    def pkg_config(self, *arguments, folder=PREFIX / "lib"):
        path = f"{folder}/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}"
        text = self.output("pkg-config", *arguments, "weir", env={"PKG_CONFIG_PATH": path})
        return shlex.split(text)

    def commands(self):
        return re.findall(r"^  ([a-z]+) ", self.weir("--help"), re.MULTILINE)

    def options(self, command):
        """Each spelling of each option that the command's help lists."""
        lines = self.weir(command, "--help").split("\noptions:\n")[1].splitlines()
        return {word for line in lines for word in re.findall(r" (--[a-z-]+|-std|-\w)", line[:24])}

    def steps(self):
        return re.findall(r"^  (\w+) ", self.weir("help", "steps"), re.MULTILINE)

    def test_the_tarball_makes_itself_again_without_git(self):
        tarball, source = self.unpack()
        self.assertEqual(tarball.name, self.weir("--version").strip().replace(" ", "-") + ".tar.gz")
        with tarfile.open(tarball) as archive:
            names = [name.split("/", 1)[1] for name in archive.getnames()]
        self.assertLessEqual({".ci/run", "tests/harness.py", "docs/install.md"}, set(names))
        self.assertFalse([name for name in names if re.match(r"(build|\.git)/|.*\.pyc$", name)])
        (source / "tests" / "__pycache__").mkdir()
        (source / "tests" / "__pycache__" / "harness.pyc").touch()
        (source / "README.md").chmod(0o600)
        for _ in range(2):
            self.make(source, "dist")
            self.assertTrue((source / "build" / tarball.name).read_bytes() == tarball.read_bytes())

    def test_destdir_other_folders_and_uninstall(self):
        source, stage = self.build(), self.folder / "the stage"
        prefix = self.folder / "it's #1 & more"
        where = [f"DESTDIR={stage}", f"PREFIX={prefix}", f"LIBDIR={prefix}/lib64"]
        staged = Path(f"{stage}{prefix}")
        others = ["bin/other", "share/weir/notes"]
        for name in others:
            (staged / name).parent.mkdir(parents=True)
            (staged / name).touch()

        for _ in range(2):
            self.make(source, "install", *where, umask=0o077)
        self.assertFalse(prefix.exists())
        version = self.weir("--version").split()[1]
        installed = set(files_under(staged)) - set(others)
        self.assertEqual(
            {name for name in installed if not name.startswith("share/doc/weir/")},
            {
                "bin/weir",
                "include/weir.h",
                "lib64/cmake/weir/weir-config-version.cmake",
                "lib64/cmake/weir/weir-config.cmake",
                "lib64/libweir.a",
                "lib64/libweir.so",
                "lib64/libweir.so.0",
                f"lib64/libweir.so.{version}",
                "lib64/pkgconfig/weir.pc",
                "share/bash-completion/completions/weir",
                "share/man/man1/weir.1",
                "share/weir/weir.xsd",
                "share/zsh/site-functions/_weir",
            },
        )
        for name in installed:
            self.assertIn((staged / name).stat().st_mode & 0o777, (0o644, 0o755), name)
            self.assertFalse(bytes(stage) in (staged / name).read_bytes(), name)
        self.assertEqual(self.pkg_config("--modversion", folder=staged / "lib64"), [version])
        self.assertEqual(
            self.pkg_config("--libs", folder=staged / "lib64"), [f"-L{prefix}/lib64", "-lweir"]
        )

        refusal = self.make(source, "install", "PREFIX=relative", status=2).stderr
        self.assertIn("must be absolute", refusal)
        self.make(source, "clean")
        self.make(source, "uninstall", *where)
        self.assertEqual(files_under(staged), others)
        self.assertEqual(list(staged.rglob("weir")), [staged / "share" / "weir"])

    def test_the_command_works_from_any_folder(self):
        self.install()
        self.execute(COMMAND, "emit", INSTALLED_EXAMPLES / "heat.c", "-O3", "-o", "heat.c")
        self.assertIn("#pragma omp", self.read("heat.c"))
        self.execute(*CC, "-fopenmp", "-c", "heat.c")
        self.execute(COMMAND, "opt", INSTALLED_EXAMPLES / "matmul.weir", "-O1", "-o", "saved.xml")
        self.assertIn("agree", self.output(COMMAND, "verify", "saved.xml", "n=3", "m=4", "k=5"))
        self.execute(COMMAND, "view", "saved.xml", "-o", "page.html")
        self.assertTrue(self.read("page.html").startswith("<!DOCTYPE html>"))

    def test_the_libraries_export_the_header_and_nothing_else(self):
        self.install()
        code = self.output(*CC, "-E", PREFIX / "include" / "weir.h")
        declared = set(re.findall(r"\b(weir_\w+)\(", code))
        self.assertIn("weir_load", declared)
        for table, library in ("--dynamic", "libweir.so"), ("--extern-only", "libweir.a"):
            listing = self.output("nm", table, "--defined-only", PREFIX / "lib" / library)
            self.assertEqual(set(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE)), declared)
        self.assertRegex(
            self.output("objdump", "-p", PREFIX / "lib" / "libweir.so"), r"SONAME +libweir.so.0\n"
        )

    def test_the_example_builds_with_pkg_config(self):
        self.install()
        compiler = [*CC, *CFLAGS, INSTALLED_EXAMPLES / "embed.c", *self.pkg_config("--cflags")]
        self.execute(*compiler, *self.pkg_config("--libs"), "-o", "shared")
        static = self.pkg_config("--static", "--libs")
        static[static.index("-lweir")] = "-l:libweir.a"
        self.execute(*compiler, *static, "-o", "static")
        self.assertIn("libweir.so.0", self.output("objdump", "-p", "shared"))
        self.assertNotIn("libweir", self.output("objdump", "-p", "static"))
        printed = self.output("./shared", env={"LD_LIBRARY_PATH": f"{PREFIX}/lib"})
        self.assertTrue(printed)
        # Its two threads print in either order.
        self.assertCountEqual(self.output("./static").splitlines(), printed.splitlines())

    @needs("cmake")
    def test_a_cmake_project_runs_weir_when_it_must(self):
        self.install()
        (self.folder / "my project" / "kernels" / "include").mkdir(parents=True)
        for name, text in CMAKE_PROJECT.items():
            self.write(f"my project/{name}", text)
        self.execute(*ALONE, "cmake", "-Smy project", "-Bout", f"-DCMAKE_PREFIX_PATH={PREFIX}")

        def build():
            log = self.output(*ALONE, "cmake", "--build", "out")
            return sorted(re.findall(r"Generating (\S+) with weir", log))

        self.assertEqual(build(), ["scale.c", "twice.c"])
        self.assertEqual(self.output("out/user"), f"106 112 {self.steps()[0]}\n")
        self.assertIn("#pragma omp", self.read("out/kernels/kernels.weir/scale.c"))
        self.assertRegex(self.output("nm", "out/user"), "GOMP_parallel|__kmpc_fork_call")
        self.assertEqual(build(), [])
        self.write("my project/kernels/include/factor.h", "#define FACTOR 5\n")
        self.assertEqual(build(), ["scale.c"])
        self.assertEqual(self.output("out/user").split()[:2], ["110", "120"])
        self.write("my project/kernels/steps.script", "# no steps\n")
        self.assertEqual(build(), ["scale.c", "twice.c"])

    @needs("cmake")
    def test_the_recipes_of_the_manual(self):
        self.install()
        page = (ROOT / "docs" / "install.md").read_text()
        shown = {block.language: block.text for block in blocks_of(page) if block.mark}
        env = {
            "PATH": f"{COMMAND.parent}:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{PREFIX}/lib/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}",
        }
        self.write("Makefile", shown["make"])
        self.write("kernel.weir", CMAKE_PROJECT["kernels/twice.weir"])
        self.make(".", "kernel.o", env=env)
        self.assertIn(" T twice\n", self.output("nm", "kernel.o"))

        self.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(p C)\n" + shown["cmake"],
        )
        self.write(
            "main.c", '#include "matmul.h"\nint main(void) { return matmul(0, 0, 0, 0, 0, 0); }\n'
        )
        for name in ("matmul.weir", "heat.c"):
            shutil.copy(EXAMPLES / name, self.folder)
        self.execute(*ALONE, "cmake", "-S.", "-Bout", f"-DCMAKE_PREFIX_PATH={PREFIX}")
        self.execute(*ALONE, "cmake", "--build", "out")
        self.execute("out/solver")

        # Each line must link; the prefix has a blank, which `$(...)` would split.
        (self.folder / "prefix").symlink_to(PREFIX)
        folders = "--define-variable=libdir=prefix/lib --define-variable=includedir=prefix/include"
        relocated = f'pkg-config() {{ command pkg-config {folders} "$@"; }}\n'
        self.write(
            "program.c", "#include <weir.h>\nint main(void) { return !weir_step_name(0); }\n"
        )
        self.execute(
            "bash",
            "-ec",
            relocated + shown["sh"].replace("cc ", shlex.join([*CC, *CFLAGS]) + " "),
            env=env,
        )
        self.execute("./a.out")

    @needs("man")
    def test_the_manual_page_has_every_command_option_and_step(self):
        self.install()
        page = PREFIX / "share/man/man1/weir.1"
        done = self.execute("man", "--warnings", "-l", page, env={"MANWIDTH": "100", "LC_ALL": "C"})
        self.assertEqual(done.stderr, "")
        names = {*self.commands(), *self.steps()}
        for command in set(self.commands()) - {"help"}:
            names |= self.options(command)
        self.assertLessEqual({"emit", "tile", "--depfile", "-O"}, names)
        for name in names:
            self.assertRegex(done.stdout, rf"(?m)^ +(-\w, |weir )?{name}")
        documented = (ROOT / "docs" / "commands.md").read_text().split("## Environment")[1]
        for variable in re.findall(r"^\| `(\w+)`", documented, re.MULTILINE):
            self.assertRegex(done.stdout, rf"(?m)^ +{variable}\b")

    def complete(self, *words):
        """What bash offers for the last word."""
        script = """source "$0"; COMP_WORDS=(weir "$@"); COMP_CWORD=$#
            _weir weir "${COMP_WORDS[-1]#=}" "${COMP_WORDS[-2]}"
            printf '%s\\n' "${COMPREPLY[@]}" """
        path = PREFIX / "share/bash-completion/completions/weir"
        return set(self.output("bash", "-c", script, path, *words).splitlines()) - {""}

    def test_bash_completion(self):
        self.install()
        for name in "a b.weir", "a.script", "a.npy":
            self.write(name, "")
        (self.folder / "all").mkdir()
        self.assertEqual(self.complete(""), {*self.commands(), "--help", "--version"})
        for command in set(self.commands()) - {"help"}:
            self.assertEqual(self.complete(command, "-"), self.options(command))
        self.assertEqual(self.complete("emit", "-e", ""), set(self.steps()))
        self.assertEqual(self.complete("help", "ve"), {"verify", "vectorize"})
        self.assertEqual(self.complete("emit", "a"), {"a b.weir", "all"})
        self.assertEqual(self.complete("emit", "-s", "a.s"), {"a.script"})
        self.assertEqual(self.complete("emit", "-Ia"), {"-Iall"})
        self.assertEqual(self.complete("emit", "-O"), {"-O0", "-O1", "-O2", "-O3"})
        self.assertEqual(self.complete("run", "A", "=", "a.n"), {"a.npy"})
        self.assertEqual(self.complete("run", "--seed", ""), set())
        for option in "--format", "--target":
            choices = self.complete("view", option, "=")
            self.assertGreater(len(choices), 4)
            for choice in choices:
                self.weir("view", INSTALLED_EXAMPLES / "matmul.weir", option, choice)

    @needs("zsh")
    def test_zsh_completion_names_every_option(self):
        self.install()
        script = """_arguments() { print -rl -- $@ }; words=(weir $2 -); CURRENT=3
            () { source $1 } $1"""
        path = PREFIX / "share/zsh/site-functions/_weir"
        for command in set(self.commands()) - {"help"}:
            given = self.output("zsh", "-fc", script, "zsh", path, command)
            offered = re.findall(r"^\*?(-[\w-]+)[=+]?\[", given, re.MULTILINE)
            self.assertEqual(set(offered), self.options(command))
