"""A kernel's parameters, and which of them each argument of a call is for."""

from __future__ import annotations

import inspect
import keyword
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ._errors import ArgumentError
from ._library import Handle, Kind, Type, decode, library


class Parameter(NamedTuple):
    position: int  # among the library's
    name: str
    keyword: str  # the name, made fit for Python: `from_`
    kind: Kind
    type: int
    annotation: str  # "f64[n, m]"
    is_array: bool
    is_optional: bool

    @property
    def is_inferred(self) -> bool:
        return self.is_optional and not self.is_array


def read_parameters(kernel: Handle) -> Iterator[Parameter]:
    described: list[Any] = []
    while found := library.weir_kernel_parameter(kernel, len(described)):
        described.append(found.contents)
    taken = {decode(item.name) for item in described}
    for position, item in enumerate(described):
        name = decode(item.name)
        word = re.sub(r"\W", "_", name)
        while keyword.iskeyword(word) or (word != name and word in taken):
            word += "_"
        taken.add(word)
        kind = Kind(item.kind)
        annotation = "size" if kind == Kind.SIZE else Type(item.type).name.lower()
        if kind == Kind.ARRAY:
            annotation += f"[{', '.join(map(decode, item.extents[: item.rank]))}]"
        is_array, is_optional = kind == Kind.ARRAY, bool(item.is_optional)
        yield Parameter(position, name, word, kind, item.type, annotation, is_array, is_optional)


def listing(parameters: Sequence[Parameter]) -> str:
    return ", ".join(parameter.keyword for parameter in parameters)


def find_named(
    kernel: str, parameters: Sequence[Parameter], names: Sequence[str]
) -> list[Parameter]:
    named: list[Parameter] = []
    for name in names:
        found = next((each for each in parameters if name in (each.name, each.keyword)), None)
        if not found:
            raise ArgumentError(
                f"'{kernel}' has no parameter '{name}'; it has ({listing(parameters)})"
            )
        if found in named:
            raise ArgumentError(f"'{found.name}' is given twice")
        named.append(found)
    return named


def bind(
    kernel: str, parameters: Sequence[Parameter], count: int, names: Sequence[str]
) -> list[Parameter]:
    """The parameter of each of `count` positional arguments, and then of each keyword.

    The positional ones are all that are not named, or all but the sizes that shapes give. Their
    number alone tells which, so the meaning of a call never depends on its values.
    """
    named = find_named(kernel, parameters, names)
    full = [each for each in parameters if each not in named]
    short = [each for each in full if not each.is_inferred]
    if count not in (len(full), len(short)):
        raise ArgumentError(
            f"'{kernel}' takes ({listing(short)})"
            + (f" or ({listing(full)})" if full != short else "")
            + (f" beside {listing(named)}" if named else "")
            + f", but {count} positional argument{' was' if count == 1 else 's were'} given"
        )
    positional = full if count == len(full) else short
    # Python would give this array one of the positional arguments; passing over it would surprise.
    last = max((each.position for each in positional if each.is_array), default=-1)
    for each in named:
        if each.is_array and each.position < last:
            raise ArgumentError(f"'{each.name}' is named, so the arrays after it must be too")
    return positional + named


def signature(parameters: Sequence[Parameter], result: Parameter | None) -> inspect.Signature:
    """That of the short form, in which sizes that shapes give are optional keywords."""
    slot = inspect.Parameter
    return inspect.Signature(
        [
            slot(each.keyword, slot.KEYWORD_ONLY, default=None, annotation=each.annotation)
            if each.is_inferred
            else slot(each.keyword, slot.POSITIONAL_OR_KEYWORD, annotation=each.annotation)
            for each in sorted(parameters, key=lambda each: each.is_inferred)
        ],
        return_annotation=result.annotation if result else None,
    )
