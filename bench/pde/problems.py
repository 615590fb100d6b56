"""The PDE problems: their sizes, and the media, sources and receivers that every tool is given.

Arrays have the names and shapes of the C function's parameters. Units are m, ms and km/s.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy

from cases import HERE, Case

Arrays = dict[str, Any]

SCALARS = {"h": 10.0, "dt": 1.125, "alpha": 20.0}
PEAK_FREQUENCY = 0.03
DAMPED_CELLS = 16
SOURCE_DEPTH, RECEIVER_DEPTH = 24.3, 20.6
ELASTIC_FIELDS = ("vx", "vy", "vz", "txx", "tyy", "tzz", "txy", "txz", "tyz")


@dataclass
class Problem:
    """`grid` counts the points that are updated. `halo` more on each side stay zero."""

    name: str
    example: str
    grid: tuple[int, ...]
    halo: int
    steps: int
    goal: float
    fields: tuple[str, ...] = ("u",)
    traces: tuple[str, ...] = ("rec",)
    source_count: int = 1

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(extent + 2 * self.halo for extent in self.grid)

    @property
    def points(self) -> int:
        return math.prod(self.grid) * self.steps

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.fields + self.traces

    @property
    def case(self) -> Case:
        sizes = {**dict(zip(("nx", "ny", "nz"), self.shape)), "steps": self.steps}
        if self.traces:
            sizes.update(nsrc=self.source_count, nrec=self.grid[0] * self.grid[1])
        return Case(self.name, "pde", HERE / "pde" / f"{self.name}.c", sizes=sizes)

    @property
    def example_file(self) -> Path:
        return HERE.parent / "examples" / f"{self.example}.weir"

    def ragged(self) -> "Problem":
        """Small enough for the plain loops, and a multiple of no tile."""
        grid = (43, 37, 51) if len(self.grid) == 3 else (531, 1013)
        return replace(self, grid=grid, steps=self.steps // 4 | 1, source_count=7)


CUBE = (256, 256, 256)
PROBLEMS = {
    problem.name: problem
    for problem in (
        Problem("heat", "heat2d", (4096, 4096), 1, 240, 3, traces=()),
        Problem("acoustic4", "acoustic4", CUBE, 2, 100, 2),
        Problem("acoustic8", "acoustic8", CUBE, 4, 100, 1.5),
        Problem("tti", "tti", CUBE, 4, 30, 1.1, ("u", "v")),
        Problem("elastic", "elastic", CUBE, 2, 24, 1.1, ELASTIC_FIELDS, ("rec", "rec_div")),
    )
}


def medium_plane(problem: Problem, x: int) -> Arrays:
    """Four undulating layers with a gradient, so that every array varies along every axis."""
    nx, ny, nz = problem.shape
    y, z = numpy.ogrid[:ny, :nz]
    depth = (z / nz + 0.05 * (2 + math.sin(x / 11) + numpy.cos(y / 13))) / 1.2
    grade = (depth + numpy.floor(4 * depth) / 4) / 2
    to_edge = numpy.minimum(numpy.minimum(y, ny - 1 - y), numpy.minimum(z, nz - 1 - z))
    inward = numpy.minimum(to_edge, min(x, nx - 1 - x)) - problem.halo
    loss = 0.05 * numpy.maximum(1 - inward / DAMPED_CELLS, 0) ** 2
    vp, density = 2 + grade, 1.8 + grade / 2
    return {
        "vp": vp,
        "damp": 1 - loss if problem.name == "elastic" else loss,
        "epsilon": 0.1 + 0.15 * grade,
        "delta": 0.05 + 0.05 * grade,
        "theta": 0.3 + 0.5 * grade,
        "phi": 0.7 - 0.4 * grade,
        "lam": density * vp**2 / 2,
        "mu": density * vp**2 / 4,
        "b": 1 / density,
    }


def place(problem: Problem, coordinates: Any, *cells: Any) -> None:
    """Rounds to eighths of a metre, which every tool holds exactly whatever its origin."""
    for axis, cell in enumerate(cells):
        coordinates[:, axis] = numpy.round((cell + problem.halo) * SCALARS["h"] * 8) / 8


def set_inputs(problem: Problem, arrays: Arrays) -> None:
    """Works a plane at a time, so as to add nothing to the peak of memory."""
    if not problem.traces:
        return
    for x in range(problem.shape[0]):
        for name, plane in medium_plane(problem, x).items():
            if name in arrays:
                arrays[name][x] = plane

    nx, ny, _ = problem.grid
    along = numpy.linspace(0, 1, problem.source_count + 2)[1:-1]
    place(problem, arrays["src_at"], along * nx + 0.4, along * ny - 0.3, SOURCE_DEPTH)
    x, y = numpy.meshgrid(*(numpy.linspace(0.2, n - 1.3, n) for n in (nx, ny)), indexing="ij")
    place(problem, arrays["rec_at"], x.ravel(), y.ravel(), RECEIVER_DEPTH)
    phase = math.pi * (PEAK_FREQUENCY * SCALARS["dt"] * numpy.arange(problem.steps) - 1)
    arrays["src"][:] = ((1 - 2 * phase**2) * numpy.exp(-(phase**2)))[:, None]


def set_at_rest(problem: Problem, arrays: Arrays) -> None:
    """The heat equation has no source, and starts from one hot point."""
    for name in problem.outputs:
        arrays[name][:] = 0
    if not problem.traces:
        arrays["u"][0][tuple(extent // 2 for extent in problem.shape)] = 1


def set_to_noise(problem: Problem, arrays: Arrays) -> None:
    """Unlike a young wave, this shows a wrong value anywhere in the grid."""
    generator = numpy.random.default_rng(1)
    for name in (*problem.outputs, "src"):
        if name in arrays:
            arrays[name][:] = generator.uniform(-1, 1, arrays[name].shape)
