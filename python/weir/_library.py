"""The part of weir.h that the package uses. tests/python/test_bindings.py compares the two."""

from __future__ import annotations

import ctypes
import enum
from ctypes import POINTER, Structure, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

Status = enum.IntEnum("Status", "OK REFUSED USAGE FAILED", start=0)
Format = enum.IntEnum("Format", "XML SCRIPT OUTLINE DOT SVG PNG HTML", start=0)
Kind = enum.IntEnum("Kind", "SIZE SCALAR ARRAY RESULT PRESENCE", start=0)
Type = enum.IntEnum("Type", "NONE BOOL I8 I16 I32 I64 U8 U16 U32 U64 F32 F64 C64 C128", start=0)


class Bytes(Structure):
    _fields_ = (("bytes", c_void_p), ("length", c_size_t))

    def text(self) -> str:
        return decode(ctypes.string_at(self.bytes, self.length))


class File(Structure):
    _fields_ = (("path", c_char_p), ("contents", Bytes))


class Diagnostic(Structure):
    _fields_ = (
        ("severity", c_int),
        ("file", c_char_p),
        ("line", c_int),
        ("column", c_int),
        ("text", c_char_p),
        ("rendered", c_char_p),
    )


class ViewOptions(Structure):
    _fields_ = (
        ("depth", c_int),
        ("focus", c_char_p),
        ("sizes", c_char_p),
        ("profile", c_char_p),
        ("original", c_void_p),
    )


class Parameter(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int),
        ("type", c_int),
        ("rank", c_int),
        ("extents", POINTER(c_char_p)),
        ("is_written", c_int),
        ("is_optional", c_int),
    )


class Argument(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("type", c_int),
        ("rank", c_int),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("is_read_only", c_int),
    )


# These two come by pointer, so only their first fields need be declared.
class Summary(Structure):
    _fields_ = (("name", c_char_p), ("parameters", c_char_p))


class Verdict(Structure):
    _fields_ = (("compared", c_int),)


Handle = c_void_p
Made = POINTER(Handle)

# The result, and then the parameters.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "weir_version": (c_char_p,),
    "weir_session_create": (Handle,),
    "weir_session_destroy": (None, Handle),
    "weir_set_target": (c_int, Handle, c_char_p),
    "weir_add_c_option": (c_int, Handle, c_char_p),
    "weir_next_diagnostic": (POINTER(Diagnostic), Handle),
    "weir_load": (c_int, Handle, c_char_p, c_char_p, Made),
    "weir_load_text": (c_int, Handle, c_char_p, c_char_p, c_size_t, c_char_p, Made),
    "weir_copy": (c_int, Handle, Made),
    "weir_steps_create": (c_int, Handle, Made),
    "weir_steps_add_text": (c_int, Handle, c_char_p),
    "weir_steps_add_file": (c_int, Handle, c_char_p),
    "weir_steps_add_level": (c_int, Handle, c_int),
    "weir_apply": (c_int, Handle, Handle),
    "weir_render": (c_int, Handle, c_int, POINTER(ViewOptions), POINTER(Bytes)),
    "weir_emit": (c_int, Handle, POINTER(Bytes), POINTER(Bytes)),
    "weir_write": (c_int, Handle, POINTER(File), c_int),
    "weir_compile": (c_int, Handle, POINTER(c_char_p), Made),
    "weir_kernel_parameter": (POINTER(Parameter), Handle, c_int),
    "weir_kernel_call": (c_int, Handle, POINTER(Argument), c_int, c_char_p, c_size_t),
    "weir_summarize": (c_int, Handle, POINTER(POINTER(Summary))),
    "weir_inputs_create": (c_int, Handle, c_uint64, Made),
    "weir_inputs_set": (c_int, Handle, c_char_p, c_char_p),
    "weir_inputs_link": (c_int, Handle, c_char_p),
    "weir_verify": (c_int, Handle, Handle, Handle, POINTER(POINTER(Verdict))),
}


def decode(text: bytes) -> str:
    return text.decode("utf-8", "replace")


def open_library() -> ctypes.CDLL:
    """A CDLL releases the GIL during every call."""
    try:
        opened = ctypes.CDLL(str(Path(__file__).with_name("libweir.so")))
    except OSError as error:
        raise ImportError(
            f"weir cannot load its library: {error}\n"
            "a wheel needs the system libraries of the machine that built it: "
            "install those, or build weir here with pip"
        ) from None
    for name, (result, *parameters) in PROTOTYPES.items():
        function = getattr(opened, name)
        function.restype, function.argtypes = result, parameters
    return opened


library = open_library()
