"""The workspace that the benchmark's kernels ask for, read from their C and held to its limit."""

import ast
import functools
import math
import operator
import re

from harness import ROOT, WeirTest

BYTES_A_THREAD = 6 << 20
THREADS = (1, 2, 64)
ELEMENT_BYTES = {"char": 1, "short": 2, "int": 4, "float": 4, "double": 8}

FUNCTIONS = {
    "align": lambda size: -(-size // 64) * 64,
    "divide": operator.floordiv,
    "max": max,
    "min": min,
    "product": operator.mul,
    "sum": operator.add,
}
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: int(left / right),
    ast.RShift: operator.rshift,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.And: lambda values: functools.reduce(lambda left, right: left and right, values),
    ast.Or: any,
}


def value_of(node, names):
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        return names[node.id]
    if isinstance(node, ast.UnaryOp):
        return OPERATORS[type(node.op)](value_of(node.operand, names))
    if isinstance(node, ast.BoolOp):
        return OPERATORS[type(node.op)](value_of(value, names) for value in node.values)
    if isinstance(node, ast.Compare):
        left, right = value_of(node.left, names), value_of(node.comparators[0], names)
        return OPERATORS[type(node.ops[0])](left, right)
    if isinstance(node, ast.BinOp):
        return OPERATORS[type(node.op)](value_of(node.left, names), value_of(node.right, names))
    if node.func.id == "weir_threads":
        return names["omp threads"]
    return FUNCTIONS[node.func.id.removeprefix("weir_")](*(value_of(a, names) for a in node.args))


def evaluate(text, names):
    """An expression of C, in which the last operand of each `?:` is 0."""
    text = re.sub(r"\((weir_i64|double)\)|_64\b|\s:\s+0\b", "", text)
    for c, python in (("&&", "and"), (r"\|\|", "or"), ("!(?!=)", "not "), (r"\?", "and")):
        text = re.sub(c, python, text)
    return value_of(ast.parse(f"({text})", mode="eval").body, names)


def workspace(code, sizes, threads):
    """The bytes that the kernel allocates on entry."""
    sizes_first = r"((?:^ *const \w+ \w+ = [^;]*;\n)*)"
    found = re.search(sizes_first + r" *char \*\w+ = weir_allocate(?:_64)?([^;]*);", code, re.M)
    if not found:
        return 0
    names = {**sizes, "omp threads": threads}
    for name, text in re.findall(r"(\w+) = ([^;]*);", found[1]):
        names[name] = evaluate(text, names)
    return evaluate(found[2], names)


def read_kernel(path):
    """Its text, in which no extent of an argument is a constant, and its sizes."""
    text = path.read_text()
    if path.parent.name == "kernels":
        return text, re.findall(r"(\w+)=(\d+)", text.split("sizes:")[1].splitlines()[0])

    def declarator(found):
        name, *extents = found[1].split(", ")
        return name + "".join(f"[{extent.lower()}]" for extent in extents)

    sizes = re.findall(r"#define (\w+) SIZE\(.*, (\d+)\)", text)
    return re.sub(r"ARRAY_\dD\((.*?)\)", declarator, text), sizes


def shapes(sizes):
    """As in the benchmark; then each size 100 times the others, and beside others that are tiny."""
    yield sizes
    for name in sizes:
        yield {**sizes, name: 100 * max(sizes.values())}
        yield {**dict.fromkeys(sizes, 8), name: 1_000_000}


class Workspace(WeirTest):
    def arguments(self, options):
        """The bytes of an element and the extents, for each array."""
        text = self.execute("gcc", "-E", "-P", *options, "k.c").stdout
        aliases = {alias: name for name, alias in re.findall(r"typedef (\w+) (\w+);", text)}
        parameters = re.search(r"void kernel\w*\((.*?)\)\s*{", text, re.S)[1]
        return [
            (ELEMENT_BYTES[aliases.get(kind, kind)], re.findall(r"\[(.*?)\]", extents))
            for kind, extents in re.findall(r"(\w+)\s+\w+((?:\[.*?\])+)", parameters)
        ]

    def check(self, path):
        text, sizes = read_kernel(path)
        self.write("k.c", text)
        options = ["-DKERNEL_ONLY", f"-I{path.parent}"]
        arguments = self.arguments(options)
        code = {}
        for level in ("-O0", "-O2", "-O3"):
            self.weir("emit", "k.c", *options, level, "--target", "avx512", "-o", "fast.c")
            code[level] = self.read("fast.c")
            # Nothing else is allocated.
            self.assertEqual(
                code[level].count("weir_allocate_64("), 2 * ("workspace" in code[level]), level
            )
        for shape in shapes({name.lower(): int(value) for name, value in sizes}):
            users = workspace(code["-O0"], shape, 1)
            for size, extents in arguments:
                users += size * math.prod(evaluate(extent, shape) for extent in extents)
            for level in ("-O2", "-O3"):
                for threads in THREADS:
                    self.assertLessEqual(
                        workspace(code[level], shape, threads),
                        users + threads * BYTES_A_THREAD,
                        f"{level} on {threads} threads at {shape}",
                    )

    def check_all(self, folder):
        paths = sorted((ROOT / "bench" / folder).glob("*.c"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.stem):
                self.check(path)

    def test_polybench_stays_within_the_limit(self):
        self.check_all("polybench")

    def test_other_kernels_stay_within_the_limit(self):
        self.check_all("kernels")
