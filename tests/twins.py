"""Compares generated code with a plain C function, its twin, at many sizes and thread counts.

The twin is `void kernel(...)` over the `int` sizes n, m, k and steps, scalars, and variable-length
arrays. A comment `least: 3` gives the smallest size to try.
"""

import re
from dataclasses import dataclass

from harness import CC, ROOT, WeirTest

SIZE_NAMES = ("n", "m", "k", "steps")
SIZE_SETS = [
    (0, 0, 0, 0),
    (1, 1, 1, 1),
    (2, 3, 1, 2),
    (0, 4, 3, 1),
    (5, 0, 2, 1),
    (6, 2, 0, 0),
    (7, 5, 3, 3),
    (32, 64, 16, 4),
    (131, 67, 9, 5),
]
TOLERANCES = {"float": 2e-3, "double": 1e-9}
FLAGS = ["-ffp-contract=off", "-fopenmp"]
STRICT = ["-O1", "-Wall", "-Wextra", "-Werror"]

# The driver decides which maps are worth threads, so that small sizes reach both of their forms.
PRELUDE = "extern double driver_least_work;\n#define WEIR_PARALLEL_WORK driver_least_work\n"
TRIALS_PER_SIZE_SET = 3


@dataclass
class Parameter:
    type: str
    name: str
    extents: list

    @property
    def is_size(self):
        return self.type == "int" and not self.extents

    @property
    def tolerance(self):
        return next((value for word, value in TOLERANCES.items() if word in self.type), 0)


def read_parameters(source):
    parameters = []
    for declaration in re.search(r"void\s+kernel\s*\(([^{]*)\)\s*\{", source)[1].split(","):
        *words, name = declaration.partition("[")[0].split()
        plain = " ".join(word for word in words if word != "const")
        parameters.append(Parameter(plain, name, re.findall(r"\[([^]]*)\]", declaration)))
    return parameters


def trial_source(parameters, variant_count, is_from_c, is_exact):
    """The C function that kernel_driver.h calls for each variant and each set of sizes."""
    types, lines, checks = [], [], []
    for position, parameter in enumerate(parameters):
        name, kind = parameter.name, parameter.type
        if parameter.is_size:
            types.append("int" if is_from_c else "int64_t")
            lines.append(f"int {name} = driver_sizes[{SIZE_NAMES.index(name)}];")
        elif parameter.extents:
            types.append("void *")
            count = " * ".join(f"(size_t)({extent})" for extent in parameter.extents)
            value = "0.5 + driver_random()" if parameter.tolerance else "100 * driver_random()"
            lines.append(f"DRIVER_ARRAY({kind}, {name}, {count}, {value})")
            checks.append(f"DRIVER_CHECK({name}, {0 if is_exact else parameter.tolerance})")
        else:
            types.append(kind)
            lines.append(f"{kind} {name} = {0.7 + 0.03 * position};")

    def arguments(side):
        return ", ".join(f"(void *){p.name}_{side}" if p.extents else p.name for p in parameters)

    call = f"driver_variants[driver_variant]({arguments('got')})"
    variants = ", ".join(f"variant_{number}" for number in range(variant_count))
    return "\n".join(
        [
            f"typedef {'void' if is_from_c else 'int'} Variant({', '.join(types)});",
            f"Variant {variants};",
            f"static Variant *const driver_variants[] = {{{variants}}};",
            "static void driver_trial(int driver_variant, const int *driver_sizes) {",
            *lines,
            f"kernel({arguments('wanted')});",
            f"{call};" if is_from_c else f"driver_check_status({call});",
            *checks,
            "}\n",
        ]
    )


class TwinTest(WeirTest):
    def distinct_variants(self, step_lists, *source):
        """Maps each distinct C text to the first list of steps that gave it."""
        variants = {}
        for title, steps in step_lists.items():
            self.weir("opt", *source, *steps, "-o", "graph.xml")
            self.assertEqual(self.weir("opt", "graph.xml"), self.read("graph.xml"), title)
            variants.setdefault(self.weir("emit", "graph.xml"), title)
        return variants

    def compare(self, twin_path, name, variants, is_from_c=False, may_round=False):
        """Each variant defines `name`. One that was read from C keeps its types, and its bits
        unless it may round."""
        twin = twin_path.read_text(encoding="utf-8")
        sources = [
            self.write(f"variant_{number}.c", f"{PRELUDE}#define {name} variant_{number}\n{code}")
            for number, code in enumerate(variants)
        ]
        is_exact = is_from_c and not may_round
        trial = trial_source(read_parameters(twin), len(variants), is_from_c, is_exact)
        self.write("driver.c", f'{twin}\n#include "kernel_driver.h"\n{trial}')
        self.execute(*CC, *FLAGS, "-I", ROOT / "tests", "-c", "driver.c")
        self.execute(*CC, *FLAGS, *STRICT, *sources, "driver.o", "-lm", "-o", "program")

        least = int(found[1]) if (found := re.search(r"least: (\d+)", twin)) else 0
        sizes = [max(size, least) for size_set in SIZE_SETS for size in size_set]
        for number, title in enumerate(variants.values()):
            report = self.execute("./program", title, number, *sizes).stdout
            self.assertEqual(report, f"{TRIALS_PER_SIZE_SET * len(SIZE_SETS)} trials\n")
