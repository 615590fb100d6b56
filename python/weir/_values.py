"""Python's numbers and buffers as the library's arguments.

Only what C cannot see is checked here: that an object is a number or an array at all, and that a
number fits its type. Types, shapes, layouts and overlaps of arrays are for `weir_kernel_call`.
"""

from __future__ import annotations

import ctypes
import math
import sys
from ctypes import POINTER, c_char_p, c_int, c_int64, c_ssize_t, c_void_p, py_object
from typing import Any

from ._library import Type

SCALARS: dict[int, Any] = {
    Type.BOOL: ctypes.c_bool,
    Type.I8: ctypes.c_int8,
    Type.I16: ctypes.c_int16,
    Type.I32: ctypes.c_int32,
    Type.I64: ctypes.c_int64,
    Type.U8: ctypes.c_uint8,
    Type.U16: ctypes.c_uint16,
    Type.U32: ctypes.c_uint32,
    Type.U64: ctypes.c_uint64,
    Type.F32: ctypes.c_float,
    Type.F64: ctypes.c_double,
}
PARTS: dict[int, Any] = {Type.C64: ctypes.c_float, Type.C128: ctypes.c_double}
REALS = frozenset((Type.F32, Type.F64))


class UnfitError(Exception):
    """Says why a value cannot be an argument, in words that follow "'x' is f64[n], but"."""


def show(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an integer of {value.bit_length()} bits"
    return repr(value)


def plain_number(value: Any) -> complex:
    """A bool, an int, a float or a complex, from those or from NumPy's of rank 0."""
    if hasattr(value, "dtype") and getattr(value, "ndim", None) == 0:
        if getattr(value.dtype, "kind", None) not in ("b", "i", "u", "f", "c"):
            raise UnfitError(f"{describe(value)} was given for it")
        value = value.item()
    if isinstance(value, (int, float, complex)):
        return value
    raise UnfitError(f"{describe(value)} was given for it")


def describe(value: object) -> str:
    if value is None:
        return "None"
    return "an array" if getattr(value, "ndim", 0) else f"an object of type {type(value).__name__}"


def real(number: float, storage: Any) -> Any:
    """An integer must be exact. A real is rounded, but not to zero or to infinity."""
    try:
        stored = storage(number)
    except OverflowError:
        raise UnfitError(f"{show(number)} is out of its range") from None
    rounded = stored.value
    if rounded != number:
        if rounded == 0 or math.isinf(rounded):
            raise UnfitError(f"{show(number)} is out of its range")
        if isinstance(number, int):
            raise UnfitError(f"it cannot hold the integer {show(number)} exactly")
    return stored


def scalar(value: Any, wanted: int) -> Any:
    """A ctypes object that holds `value` as that type."""
    number = value if type(value) in (int, float) else plain_number(value)
    if wanted in PARTS:
        part = PARTS[wanted]
        return (part * 2)(real(number.real, part), real(number.imag, part))
    if wanted in REALS and not isinstance(number, complex):
        return real(number, SCALARS[wanted])
    if not isinstance(number, int):
        raise UnfitError(f"the {type(number).__name__} {number} was given for it")
    stored = SCALARS[wanted](number)
    if stored.value != number:
        raise UnfitError(f"{show(number)} is out of its range")
    return stored


def python_value(stored: Any) -> Any:
    """The inverse of `scalar`."""
    return complex(*stored) if isinstance(stored, ctypes.Array) else stored.value


class Buffer(ctypes.Structure):
    """CPython's Py_buffer. While it is held, its array can be neither freed nor resized."""

    _fields_ = (
        ("buf", c_void_p),
        ("obj", c_void_p),
        ("len", c_ssize_t),
        ("itemsize", c_ssize_t),
        ("readonly", c_int),
        ("ndim", c_int),
        ("format", c_char_p),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("suboffsets", c_void_p),
        ("internal", c_void_p),
    )


WITH_STRIDES_AND_FORMAT = 0x1C  # PyBUF_RECORDS_RO

# Prototypes of our own, since the attributes of `pythonapi` are shared with other packages.
get_buffer = ctypes.PYFUNCTYPE(c_int, py_object, POINTER(Buffer), c_int)(
    ("PyObject_GetBuffer", ctypes.pythonapi)
)
release_buffer = ctypes.PYFUNCTYPE(None, POINTER(Buffer))(("PyBuffer_Release", ctypes.pythonapi))

# By a buffer's format and the size of its elements.
ELEMENTS: dict[tuple[bytes, int], int] = {
    ((order + code).encode(), size): Type[name].value
    for order in ("", "@", "=", "<" if sys.byteorder == "little" else ">")
    for codes, names in (
        ("?", {1: "BOOL"}),
        ("bhilqn", {1: "I8", 2: "I16", 4: "I32", 8: "I64"}),
        ("BHILQN", {1: "U8", 2: "U16", 4: "U32", 8: "U64"}),
        ("fd", {4: "F32", 8: "F64"}),
        (("Zf", "Zd"), {8: "C64", 16: "C128"}),
    )
    for code in codes
    for size, name in names.items()
}


def array(value: Any, view: Buffer) -> tuple[Any, ...]:
    """The fields of an Argument. The caller releases `view`, also after a failure."""
    try:
        get_buffer(py_object(value), view, WITH_STRIDES_AND_FORMAT)
        element = ELEMENTS[view.format, view.itemsize]
    except TypeError:
        raise UnfitError(
            f"{describe(value)} was given for it\n"
            "weir never copies: pass a NumPy array, or another object with the buffer protocol"
        ) from None
    except (KeyError, ValueError, BufferError) as error:
        if not view.obj and not hasattr(value, "dtype"):
            raise UnfitError(f"its memory cannot be had: {error}") from None
        elements = value.dtype if hasattr(value, "dtype") else view.format.decode()
        raise UnfitError(f"the array given for it has elements of type '{elements}'") from None
    return view.buf, element, view.ndim, view.shape, view.strides, view.readonly
