"""The package's declarations agree with weir.h."""

import ctypes
import enum
import re

import weir
from weir import _library

from harness import CC, ROOT
from package import PackageTest

HEADER = re.sub(r"/\*.*?\*/", "", (ROOT / "api" / "weir.h").read_text(), flags=re.DOTALL)
OPAQUE = re.findall(r"typedef struct (\w+) \1;", HEADER)
ENUMS = re.findall(r"typedef enum {[^}]*} (\w+);", HEADER)
STRUCTS = {name: body for body, name in re.findall(r"typedef struct {([^}]*)} (\w+);", HEADER)}
# weir hands these out by pointer, so the package may declare only their first fields.
HANDED_OUT = {"Diagnostic", "Parameter", "Summary", "Verdict"}


def declared(base):
    return {
        name: value
        for name, value in vars(_library).items()
        if isinstance(value, type) and issubclass(value, base) and value is not base
    }


def ctype(declaration):
    """Of such as `const WeirGraph *graph`."""
    base, stars = re.sub(r"\bconst\b|\*", " ", declaration).split()[0], declaration.count("*")
    if base == "void" and not stars:
        return None
    if base in ("void", "char", *OPAQUE):
        result, stars = ctypes.c_char_p if base == "char" else ctypes.c_void_p, stars - 1
    elif base in STRUCTS:
        result = getattr(_library, base.removeprefix("Weir"))
    else:
        name = "int" if base in ENUMS else re.sub(r"(?<=\d)_t$", "", base)
        result = getattr(ctypes, f"c_{name}")
    for _ in range(stars):
        result = ctypes.POINTER(result)
    return result


class Header(PackageTest):
    def test_prototypes(self):
        for name, expected in _library.PROTOTYPES.items():
            with self.subTest(name):
                found = re.search(rf"^([\w *]+)\b{name}\(([^)]*)\);", HEADER, re.MULTILINE)
                parameters = [] if found[2] == "void" else found[2].split(",")
                self.assertEqual(tuple(map(ctype, [found[1], *parameters])), expected)

    def test_types_of_fields(self):
        for name, struct in declared(ctypes.Structure).items():
            for field, expected in struct._fields_:
                line = re.search(rf"[^;]*\b{field}\b[^;]*;", STRUCTS[f"Weir{name}"])[0]
                # c_char_p would stop at the first NUL of a picture.
                actual = ctypes.c_void_p if field == "bytes" else ctype(line)
                self.assertIs(actual, expected, f"{name}.{field}")

    def test_sizes_offsets_and_values(self):
        claims = []
        for name, struct in declared(ctypes.Structure).items():
            relation = ">=" if name in HANDED_OUT else "=="
            claims.append(f"sizeof(Weir{name}) {relation} {ctypes.sizeof(struct)}")
            for field, _ in struct._fields_:
                claims.append(f"offsetof(Weir{name}, {field}) == {getattr(struct, field).offset}")
        for name, values in declared(enum.IntEnum).items():
            prefix = "WEIR_" if name == "Status" else f"WEIR_{name.upper()}_"
            claims.append(f"sizeof(Weir{name}) == sizeof(int)")
            claims += [f"{prefix}{value.name} == {value.value}" for value in values]
            body = re.search(rf"enum {{([^}}]*)}} Weir{name};", HEADER)[1]
            self.assertEqual(body.count("WEIR_"), len(values), name)
        lines = "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
        source = self.write("claims.c", f'#include "weir.h"\n{lines}')
        self.execute(*CC, "-fsyntax-only", "-I", ROOT / "api", source)

    def test_version(self):
        self.assertIn(f'#define WEIR_VERSION "{weir.__version__}"', HEADER)
