"""Graphs: loading, transforming, showing and compiling them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from ctypes import POINTER, c_char_p
from typing import Any, Union

from . import _source, _values
from ._errors import ArgumentError, Error
from ._kernel import Kernel
from ._library import (
    Bytes,
    File,
    Format,
    Handle,
    Summary,
    Type,
    Verdict,
    ViewOptions,
    decode,
    library,
)
from ._session import Session, Word, encode, encode_text

Words = Union[Word, Iterable[Word]]

FORMATS = {
    ".xml": Format.XML,
    ".script": Format.SCRIPT,
    ".txt": Format.OUTLINE,
    ".dot": Format.DOT,
    ".svg": Format.SVG,
    ".png": Format.PNG,
    ".html": Format.HTML,
}
SEED = 1  # of the values on which `verify` runs


def listed(words: Words) -> list[Word]:
    """One string is one word, and not its characters."""
    return list(words) if isinstance(words, Iterable) and not isinstance(words, str) else [words]


class Graph:
    """A dataflow graph, made by `weir.load`. It never changes: steps return a new one.

    `str` gives its outline, with the labels that steps use, and a notebook shows its picture.
    """

    def __init__(self, session: Session, handle: Handle, original: Handle) -> None:
        self._session = session
        self._handle = handle
        self._original = original

    def apply(self, *steps: Word) -> Graph:
        """The graph after lines of a script. A path, or a name ending in .script, is a file."""
        session = self._session
        handle = session.make(library.weir_steps_create, session.handle)
        for step in steps:
            if isinstance(step, str) and ("\n" in step or not step.endswith(".script")):
                session.call(library.weir_steps_add_text, handle, encode_text(step))
            else:
                session.call(library.weir_steps_add_file, handle, _source.existing(step))
        return self._after(handle)

    def optimize(self, opt: int = 3) -> Graph:
        """The graph after -O0 to -O3. Up to 2 the bits of results stay; 3 may reorder sums."""
        session = self._session
        try:
            level = _values.scalar(opt, Type.I32)
        except _values.UnfitError as unfit:
            raise ArgumentError(f"'opt' is a level such as 3, but {unfit}") from None
        handle = session.make(library.weir_steps_create, session.handle)
        session.call(library.weir_steps_add_level, handle, level)
        return self._after(handle)

    def compile(self, *, link: Words = ()) -> Kernel:
        """Compiles the graph as it is. `link` has external functions: files, or such as -lblas."""
        words = [encode(word) for word in listed(link)]
        links = (c_char_p * (len(words) + 1))(*words)
        handle = self._session.make(library.weir_compile, self._handle, links)
        return Kernel(self, handle, decode(self._summary().name))

    def verify(self, values: Mapping[str, float] | None = None, *, link: Words = ()) -> int:
        """Compares this graph, compiled, with the loaded one, interpreted, at many sizes.

        Returns the number of trials, or raises RefusedError with the first element that differs.
        `values` fixes some sizes and scalars.
        """
        session = self._session
        inputs = session.make(library.weir_inputs_create, session.handle, SEED)
        for name, value in (values or {}).items():
            text = str(value).lower()
            session.call(library.weir_inputs_set, inputs, encode(name), encode(text))
        for word in listed(link):
            session.call(library.weir_inputs_link, inputs, encode(word))
        verdict = POINTER(Verdict)()
        session.call(library.weir_verify, self._original, self._handle, inputs, verdict)
        return int(verdict.contents.compared)

    def emit(self) -> str:
        """The graph as C with OpenMP."""
        source = Bytes()
        self._session.call(library.weir_emit, self._handle, source, Bytes())
        return source.text()

    def save(self, path: Word) -> None:
        """Writes the graph (.xml), its steps (.script), or a view (.txt .dot .svg .png .html)."""
        name = encode(path)
        extension = os.path.splitext(path)[1].lower()
        if extension not in FORMATS:
            raise ArgumentError(f"'{os.fspath(path)}' must end in one of {' '.join(FORMATS)}")
        file = File(name, self._render(FORMATS[extension]))
        self._session.call(library.weir_write, self._session.handle, file, 1)

    def __str__(self) -> str:
        return self._render(Format.OUTLINE).text().rstrip("\n")

    def __repr__(self) -> str:
        summary = self._summary()
        return f"<weir.Graph {decode(summary.name)}({decode(summary.parameters)})>"

    def _repr_svg_(self) -> str | None:
        """None if GraphViz cannot draw it, so that IPython shows the outline."""
        try:
            return self._render(Format.SVG).text()
        except Error:
            return None

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(str(self))

    def _after(self, steps: Handle) -> Graph:
        copy = self._session.make(library.weir_copy, self._handle)
        self._session.call(library.weir_apply, copy, steps)
        return Graph(self._session, copy, self._original)

    def _render(self, form: Format) -> Bytes:
        rendered = Bytes()
        options = ViewOptions(original=self._original)
        self._session.call(library.weir_render, self._handle, form, options, rendered)
        return rendered

    def _summary(self) -> Summary:
        summary = POINTER(Summary)()
        self._session.call(library.weir_summarize, self._handle, summary)
        return summary.contents


def load(
    source: Word,
    *,
    kernel: str | None = None,
    language: _source.Language | None = None,
    target: str | None = None,
    defines: Mapping[str, object] | None = None,
    includes: Words = (),
) -> Graph:
    """Reads a graph from text, or from a .weir, .c, .xml or .sdfg file.

    A string is text if it holds `{`, `<` or a line break, or if `language` is given; otherwise it
    is a path. Text is XML if it starts with `<`, DaCe's JSON if with `{`, the kernel language if a
    line starts with `kernel NAME(`, and otherwise C.

    `kernel` names the entry, and `target` the machine to optimize for, as "avx2,threads=16".
    `defines` and `includes` are -D and -I for C.
    """
    session = Session()
    if target is not None:
        session.call(library.weir_set_target, session.handle, encode(target))
    if not isinstance(defines, (Mapping, type(None))):
        raise ArgumentError("defines is a dictionary, such as {'N': 100}")
    for name, value in (defines or {}).items():
        option = f"-D{name}={int(value) if isinstance(value, bool) else value}"
        option = f"-D{name}" if value is None else option
        session.call(library.weir_add_c_option, session.handle, encode_text(option))
    for folder in listed(includes):
        session.call(library.weir_add_c_option, session.handle, b"-I" + encode(folder))
    handle = _source.read(session, source, language, kernel)
    return Graph(session, handle, handle)


def compile(
    source: Word,
    opt: int = 3,
    *,
    steps: Words = (),
    link: Words = (),
    kernel: str | None = None,
    language: _source.Language | None = None,
    target: str | None = None,
    defines: Mapping[str, object] | None = None,
    includes: Words = (),
) -> Kernel:
    """Returns a callable: `load(source, ...).apply(*steps).optimize(opt).compile(link=link)`."""
    graph = load(
        source, kernel=kernel, language=language, target=target, defines=defines, includes=includes
    )
    return graph.apply(*listed(steps)).optimize(opt).compile(link=link)
