"""Gathers each reader's first inputs and its dictionary from the repository.

usage: seeds.py WEIR FOLDER [FOLDER OF .sdfg FILES]...
"""

import gzip
import hashlib
import json
import re
import struct
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LITERAL = r'"(?:[^"\\\n]|\\.)*"'
SIZE_LIMITS = {"weir": 3000, "xml": 6000, "sdfg": 24000}

# A dictionary holds the words that these sources have in quotes.
SYNTAX = ["graph/syntax.c", "graph/operator.c", "graph/type.c"]
WORD_SOURCES = {
    "weir": ["frontend/kernel/*.c", *SYNTAX],
    "script": ["transforms/*/*.c", "transforms/script_*.c"],
    "expr": SYNTAX,
    "xml": ["serialize/weir.xsd", *SYNTAX],
    "sdfg": ["frontend/dace/*.c"],
    "npy": ["serialize/npy.c"],
    "profile": ["serialize/profile_json.c", "analysis/count.c"],
    "target": ["base/target_parse.c"],
    "journal": ["runtime/tuner/journal.c"],
}
TYPES = ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "c64", "c128"]


def files(*patterns):
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def strings_in(source):
    """The strings of C source, with neighbours joined."""
    for run in re.findall(rf"(?:{LITERAL}\s*)+", source.replace("'\"'", "")):
        joined = "".join(part[1:-1] for part in re.findall(LITERAL, run))
        yield joined.replace("\\n", "\n").replace('\\"', '"')


def snippets():
    """What the tests, the steps and the docs hold in the way of kernels, scripts and graphs."""
    for path in files("tests/unit/*.c", "transforms/*/*.c"):
        yield from strings_in(path.read_text())
    for path in files("docs/*.md"):
        yield from re.findall(r"^```\w*\n(.*?)^```", path.read_text(), re.M | re.S)
    for path in files("tests/test_*.py"):
        yield from re.findall(r'"""\\?(.*?)"""', path.read_text(), re.S)


def without_comments(text):
    return re.sub(r"(?m)^\s*#.*\n", "", text)


def kernels(texts):
    for path in files("tests/*/*.weir", "examples/*.weir"):
        yield without_comments(path.read_text(errors="replace"))
    yield from (text for text in texts if re.search(r"\bkernel \w+\(.*\{", text, re.S))


def scripts(texts):
    steps = re.findall(r"^### (\w+)$", (ROOT / "docs/steps.md").read_text(), re.M)
    yield from (without_comments(path.read_text()) for path in files("examples/*.script"))
    yield from (f"{step} all\n" for step in steps)
    command = re.compile(rf"((try )?({'|'.join(steps)})( [\w.*/=,{{}}-]+){{0,5}}(\n|$))+")
    yield from (text for text in texts if command.fullmatch(text))


def expressions():
    for name in TYPES:
        yield f"k in 0:n\nlet t = a_{name}[k]\na_{name}[k] = t if i < k else s_{name}\n"
        yield f"k in 0:n:2\nif a_bool[k]: s_{name} += {name}(A[k, j]) * {name}(3)\n"
        yield f"\ns_{name} = max(s_{name} % s_{name}, a_{name}[a_i32[i] // 2]) - {name}(n)\n"
    yield "k in 1:n - 1, l in m - 1:-1:-1\nA[k, l] = pow(sqrt(s_f64), -0.5) / pure(1e3)\n"
    yield "k in i:min(n, m * j):j\na_u8[k] = (a_u8[k] << 1u8) ^ ~0x7fu8 & u8(k % 3)\n"
    yield "\ncallback(&A[i, 0])\ns_bool = not (i == j or isnan(s_f32)) and true\n"
    yield "\ns_c64 = complex(s_f32, -inf) * conj(c64(complex(1.0, nan)))\n"


def saved_graphs(weir, texts):
    yield from (path.read_text() for path in files("tests/formats/*.xml"))
    yield from (text for text in texts if "<weir" in text)
    for path in files("tests/kernels/*.weir", "examples/*.weir", "tests/hazards/*.c"):
        for level in ["-O0"] if path.suffix == ".c" else ["-O0", "-O3"]:
            saved = subprocess.run([weir, "opt", path, level], capture_output=True, check=False)
            yield re.sub(r' at="[\d:]+"|(?<=\n) +', "", saved.stdout.decode())


def dace_graphs(folders):
    """Without what weir never reads, which is most of a file."""
    unread = {"guid", "hash", "collapsed", "scope_dict", "num_accesses", "debuginfo"}

    def slim(pairs):
        return {key: value for key, value in pairs if key not in unread}

    for folder in [ROOT / "tests/sdfg/saved", *folders]:
        for path in sorted(Path(folder).glob("*.sdfg")):
            graph = json.loads(gzip.decompress(path.read_bytes()), object_pairs_hook=slim)
            yield json.dumps(graph, separators=(",", ":"))
    yield from (path.read_bytes() for path in files("tests/sdfg/saved/gemm_node*.sdfg"))


def arrays():
    for version, code, is_fortran, shape, size in [
        (1, "<f8", False, (2,), 16),
        (2, ">c8", True, (2, 3), 48),
        (3, "|b1", True, (2, 1, 2), 4),
        (1, "=u2", False, (), 2),
        (1, "<i4", True, (0, 5), 0),
    ]:
        header = repr({"descr": code, "fortran_order": is_fortran, "shape": shape}).encode()
        length = struct.pack("<H" if version == 1 else "<I", len(header))
        yield b"\x93NUMPY" + bytes([version, 0]) + length + header + bytes(range(size))


def profiles():
    counts = {"flops": 8, "integer_operations": 0, "loaded_bytes": 64, "stored_bytes": 32}
    counts |= {"distinct_bytes": 96, "seconds": 0.5, "inexact": {"flops": "at most"}}
    row = {"label": "a", "file": "k.weir", "line": 2, "column": 3, "calls": 1, **counts}
    machine = {"threads": 2, "peak": 1e9, "flops_f32": 2e9, "flops_f64": 1e9, "bandwidth": 1e9}
    rows = [{**row, "depth": 0}, {**row, "depth": 1, "inexact": {}}]
    yield json.dumps({"name": "k", "sizes": "n=4", "machine": machine, "rows": rows, **counts})


def words(reader):
    found = {f"{kind}_{name}" for kind in "sa" for name in TYPES} if reader == "expr" else set()
    for path in files(*WORD_SOURCES[reader]):
        found.update(re.findall(r'"([A-Za-z_][\w.]*)"', path.read_text()))
    return sorted(word for word in found if not word.endswith(".h"))


def main():
    weir, folder, *dace_folders = sys.argv[1:]
    texts = list(snippets())
    seeds = {
        "weir": kernels(texts),
        "script": scripts(texts),
        "expr": expressions(),
        "xml": saved_graphs(weir, texts),
        "sdfg": dace_graphs(dace_folders),
        "npy": arrays(),
        "profile": profiles(),
        "target": ["avx2,l1=32K,l2=1M,l3=65536", "vector=256,registers=16,threads=4"],
        "journal": ["tried\t3\nspeedup\t0x1.8p+0\nbest\ttile a\tsizes=4\nrecord\t6\tb\nseen\t0f\n"],
    }
    for reader, inputs in seeds.items():
        corpus = Path(folder, reader, "corpus")
        corpus.mkdir(parents=True, exist_ok=True)
        kept = [path.read_bytes() for path in files(f"tests/readers/cases/*.{reader}")]
        for seed in [*inputs, *kept]:
            data = seed.encode() if isinstance(seed, str) else seed
            if 0 < len(data) <= SIZE_LIMITS.get(reader, 1000):
                (corpus / hashlib.sha1(data).hexdigest()).write_bytes(data)
        Path(folder, reader, "words").write_text("".join(f'"{word}"\n' for word in words(reader)))


if __name__ == "__main__":
    main()
