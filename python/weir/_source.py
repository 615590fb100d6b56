"""Telling text from a path and one language from another, and reading a graph from either."""

from __future__ import annotations

import os
import re
from typing import Literal, get_args

from ._errors import ArgumentError, RefusedError
from ._library import Handle, library
from ._session import Session, Word, encode, encode_text

Language = Literal["weir", "c", "xml", "sdfg"]

KERNEL = re.compile(r"(^|;)[ \t]*kernel\s+\w+\s*\(", re.MULTILINE)


def language_of(text: str) -> Language:
    text = text.lstrip("\ufeff \t\r\n")
    if text.startswith("<"):
        return "xml"
    if text.startswith("{"):
        return "sdfg"
    return "weir" if KERNEL.search(text) else "c"


def existing(path: Word) -> bytes:
    """Raises Python's own error for a file that is not there."""
    encoded = encode(path)
    os.stat(path)
    return encoded


def read_text(session: Session, text: str, language: Language, kernel: bytes | None) -> Handle:
    name, encoded = f"<string>.{language}".encode(), encode_text(text)
    return session.make(library.weir_load_text, session.handle, name, encoded, len(encoded), kernel)


def read(session: Session, source: Word, language: Language | None, kernel: str | None) -> Handle:
    entry = None if kernel is None else encode(kernel)
    if language is not None:
        if language not in get_args(Language):
            raise ArgumentError(f"language is one of {get_args(Language)}, not {language!r}")
        if not isinstance(source, str):
            raise ArgumentError("language is for text; a file's is told by its extension")
        return read_text(session, source, language, entry)
    if not isinstance(source, str) or not re.search("[{<\n]", source):
        return session.make(library.weir_load, session.handle, existing(source), entry)

    language = language_of(source)
    try:
        return read_text(session, source, language, entry)
    except RefusedError as error:
        if language != "c" or ";" in source:
            raise
        hint = "the text was read as C, since no line starts with 'kernel NAME('"
        raise RefusedError(f"{error}\n{hint}") from None
