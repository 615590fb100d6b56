"""Builds libweir.so with make, and puts it inside the wheel."""

from __future__ import annotations

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def make(root: str, *words: str) -> None:
    """A user's own CI sets CI too, which must not turn a new compiler's warnings into errors."""
    if not shutil.which("make"):
        raise SystemExit("Building weir needs GNU make, which is not installed.")
    command = ["make", "--silent", "--no-print-directory", "CI=", *words]
    done = subprocess.run(command, cwd=root, env={"CFLAGS": "-O2", **os.environ}, check=False)
    if done.returncode != 0:
        raise SystemExit("weir's library was not built; the reason is above.")


class LibraryHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = os.environ.get("WEIR_BUILD", "build/wheel")
        make(self.root, "check-deps")
        make(
            self.root, f"-j{len(os.sched_getaffinity(0))}", f"BUILD={build}", f"{build}/libweir.so"
        )
        library = Path(self.root, build, "libweir.so").resolve()
        if version == "editable":
            shutil.copy(library, Path(self.root, "python", "weir", "libweir.so"))
        else:
            build_data["force_include"][str(library)] = "weir/libweir.so"
        # ctypes ties the wheel to a platform, but to no version of Python.
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"
