"""The problems as Devito's users write them. Functions are named as the C's parameters are."""

from collections.abc import Callable
from typing import Any

import numpy
from devito import (
    Eq,
    Function,
    Grid,
    Operator,
    SparseTimeFunction,
    TensorTimeFunction,
    TimeFunction,
    VectorTimeFunction,
    cos,
    diag,
    div,
    grad,
    sin,
    solve,
    sqrt,
)

from problems import SCALARS, Problem


class Model:
    """Makes the functions of one problem."""

    def __init__(self, problem: Problem) -> None:
        h = SCALARS["h"]
        self.sizes = problem.case.sizes
        # The default halo is twice as wide, which costs memory and gains no speed.
        self.order = (2 * problem.halo, problem.halo, problem.halo)
        self.grid = Grid(
            shape=problem.grid,
            extent=tuple(h * (extent - 1) for extent in problem.grid),
            origin=tuple(h * problem.halo for _ in problem.grid),
            dtype=numpy.float32,
        )
        self.dt = self.grid.stepping_dim.spacing

    def medium(self, *names: str) -> list[Any]:
        return [Function(name=name, grid=self.grid, space_order=self.order) for name in names]

    def field(self, name: str, time_order: int, kind: Any = TimeFunction) -> Any:
        return kind(name=name, grid=self.grid, space_order=self.order, time_order=time_order)

    def points(self, name: str, count: str) -> Any:
        return SparseTimeFunction(
            name=name, grid=self.grid, npoint=self.sizes[count], nt=self.sizes["steps"]
        )


def heat(model: Model) -> list[Any]:
    u = model.field("u", 1)
    return [Eq(u.forward, solve(u.dt - SCALARS["alpha"] * u.laplace, u.forward))]


def acoustic(model: Model) -> list[Any]:
    vp, damp = model.medium("vp", "damp")
    u = model.field("u", 2)
    src, rec = model.points("src", "nsrc"), model.points("rec", "nrec")
    return [
        Eq(u.forward, solve(u.dt2 / vp**2 + damp * u.dt - u.laplace, u.forward)),
        src.inject(u.forward, src * model.dt**2 * vp**2),
        rec.interpolate(u),
    ]


def tti(model: Model) -> list[Any]:
    vp, damp, epsilon, delta = model.medium("vp", "damp", "epsilon", "delta")
    theta, phi = model.medium("theta", "phi")
    u, v = model.field("u", 2), model.field("v", 2)
    src, rec = model.points("src", "nsrc"), model.points("rec", "nrec")
    normal = (sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta))
    axis = list(zip(normal, model.grid.dimensions))

    def derivative(of: Any, d: Any, side: int) -> Any:
        return getattr(of, f"d{d.name}")(fd_order=4, x0=d + side * d.spacing / 2)

    def along_axis(f: Any) -> Any:
        slope = sum(n * derivative(f, d, 1) for n, d in axis)
        return sum(derivative(n * slope, d, -1) for n, d in axis)

    def step(f: Any, force: Any) -> Any:
        return Eq(f.forward, solve(f.dt2 / vp**2 + damp * f.dt - force, f.forward))

    across, along, root = u.laplace - along_axis(u), along_axis(v), sqrt(1 + 2 * delta)
    return [
        step(u, (1 + 2 * epsilon) * across + root * along),
        step(v, root * across + along),
        src.inject((u.forward, v.forward), src * model.dt**2 * vp**2),
        rec.interpolate(u + v),
    ]


def elastic(model: Model) -> list[Any]:
    lam, mu, b, damp = model.medium("lam", "mu", "b", "damp")
    v, tau = model.field("v", 1, VectorTimeFunction), model.field("t", 1, TensorTimeFunction)
    src = model.points("src", "nsrc")
    rec, rec_div = model.points("rec", "nrec"), model.points("rec_div", "nrec")
    strain = grad(v.forward) + grad(v.forward).transpose(inner=False)
    stress = lam * diag(div(v.forward)) + mu * strain
    return [
        Eq(v.forward, damp * solve(v.dt - b * div(tau), v.forward)),
        Eq(tau.forward, damp * solve(tau.dt - stress, tau.forward)),
        src.inject(tau.forward.diagonal(), src * model.dt),
        rec.interpolate(tau[2, 2]),
        rec_div.interpolate(div(v)),
    ]


PROGRAMS: dict[str, Callable[[Model], list[Any]]] = {
    "heat": heat,
    "acoustic4": acoustic,
    "acoustic8": acoustic,
    "tti": tti,
    "elastic": elastic,
}


def operator(problem: Problem) -> Any:
    """The spacing becomes a constant, as in Devito's examples, which saves it operations."""
    model = Model(problem)
    equations = PROGRAMS[problem.name](model)
    return Operator(equations, subs=model.grid.spacing_map, opt="advanced", language="openmp")
