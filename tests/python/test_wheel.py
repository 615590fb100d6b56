"""The wheel and the source distribution. `make test-pip` also builds them from nothing."""

import sys
import sysconfig
import tarfile
import zipfile

import weir

from harness import ROOT
from package import PackageTest

PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
BUILD_WHEEL = (*PIP, "wheel", "--no-build-isolation", "--no-index", "--no-cache-dir")
BUILD_SDIST = "import sys, hatchling.build; hatchling.build.build_sdist(sys.argv[1])"
ALONE = {"PYTHONPATH": "", "MAKEFLAGS": ""}

PROGRAM = """
import array, weir
x = array.array("d", [1, 2, 3])
weir.compile("kernel f(n: size, x: f64[n]) { x *= 2 }")(x)
ends = weir.compile("double f(double x[3]) { return x[0] + x[2]; }")
print(ends(x), weir.__file__)
"""


class Packaging(PackageTest):
    def test_the_wheel_works_alone_in_a_new_environment(self):
        """WEIR_BUILD is set, so the library is the one that make has just brought up to date."""
        self.execute(*BUILD_WHEEL, ROOT, env=ALONE)
        platform = sysconfig.get_platform().replace("-", "_")
        wheel = self.folder / f"weir-{weir.__version__}-py3-none-{platform}.whl"
        with zipfile.ZipFile(wheel) as archive:
            self.assertIn("weir/py.typed", archive.namelist())
        self.execute(sys.executable, "-m", "venv", "--without-pip", "new", env=ALONE)
        python = self.folder / "new" / "bin" / "python"
        self.execute(*PIP, "--python", python, "install", "--no-index", wheel, env=ALONE)
        total, location = self.execute(python, "-I", "-c", PROGRAM).stdout.split()
        self.assertEqual(total, "8.0")
        self.assertTrue(location.startswith(str(self.folder)), location)

        next(self.folder.glob("new/lib/*/site-packages/weir/libweir.so")).unlink()
        broken = self.execute(python, "-I", "-c", "import weir", status=1).stderr
        self.assertIn("ImportError: weir cannot load its library", broken)

    def test_the_sdist_has_every_source_and_says_what_the_machine_lacks(self):
        self.execute("env", "-C", ROOT, sys.executable, "-c", BUILD_SDIST, self.folder)
        sdist = self.folder / f"weir-{weir.__version__}.tar.gz"
        with tarfile.open(sdist) as archive:
            names = {name.partition("/")[2] for name in archive.getnames()}
        self.assertFalse([name for name in names if name.startswith("build/")])
        self.execute("tar", "xf", sdist, "--strip-components=1")
        plans = [
            self.execute("make", "-snB", "-C", folder, "BUILD=new", "new/libweir.so", env=ALONE)
            for folder in (ROOT, self.folder)
        ]
        self.assertEqual(plans[0].stdout, plans[1].stdout)

        bare = {**ALONE, "PKG_CONFIG_LIBDIR": str(self.folder), "PKG_CONFIG_PATH": ""}
        refusal = self.execute(*BUILD_WHEEL, ".", env=bare, status=1).stderr
        self.assertRegex(refusal, "apt-get install .*libisl-dev")
