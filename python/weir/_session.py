"""A session of the library: its lifetime, its lock, and its diagnostics as Python's."""

from __future__ import annotations

import os
import sys
import threading
import warnings
import weakref
from collections.abc import Callable
from types import FrameType
from typing import NoReturn, Union

from ._errors import ArgumentError, Error, RefusedError, WeirWarning
from ._library import Handle, Status, decode, library

Word = Union[str, "os.PathLike[str]"]


def encode(word: Word) -> bytes:
    """A path as the file system spells it, or a name or an option that may hold one."""
    if not isinstance(word, (str, os.PathLike)):
        raise ArgumentError(f"expected a string or a path, but {type(word).__name__} was given")
    return without_nul(os.fsencode(word))


def encode_text(text: str) -> bytes:
    """Sources and scripts are UTF-8 in every locale."""
    return without_nul(text.encode("utf-8", "surrogateescape"))


def without_nul(encoded: bytes) -> bytes:
    if b"\0" in encoded:
        raise ArgumentError("a string for weir cannot hold a NUL character")
    return encoded


def failure(status: int, message: str) -> Error:
    classes: dict[int, type[Error]] = {Status.REFUSED: RefusedError, Status.USAGE: ArgumentError}
    return classes.get(status, Error)(message)


def warn(message: str) -> None:
    """Blames the first caller outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, WeirWarning, stacklevel=level)


class Session:
    """Owns a loaded graph and all that is made from it. Each of those keeps it alive."""

    def __init__(self) -> None:
        self.handle = Handle(library.weir_session_create())
        if not self.handle:
            raise Error("out of memory")
        self._lock = threading.Lock()
        # At exit a daemon thread may still be inside the library.
        weakref.finalize(self, library.weir_session_destroy, self.handle).atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("weir's graphs and kernels cannot be pickled; pass the source instead")

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        """Calls a function that returns a status, and raises or warns what it reported."""
        messages = []
        with self._lock:
            try:
                status = function(*arguments)
            finally:  # or those of an interrupted call would be blamed on the next
                while taken := library.weir_next_diagnostic(self.handle):
                    messages.append(decode(taken.contents.rendered).removeprefix("weir: ").rstrip())
        if status != Status.OK:
            raise failure(status, "\n".join(messages).removeprefix("error: "))
        for message in messages:
            warn(message)

    def make(self, function: Callable[..., int], *arguments: object) -> Handle:
        """The same for a function whose last parameter receives a new object."""
        made = Handle()
        self.call(function, *arguments, made)
        return made
