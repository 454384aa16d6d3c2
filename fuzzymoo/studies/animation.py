"""An animation of several optimizers on the landscape of one two-variable problem."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem

from fuzzymoo.clustering.specs import OptimizerLike, make_optimizer
from fuzzymoo.common.atomic import StrPath, atomic_path
from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.optimizer_registry import ALTERNATING, GA, LION, NELDER_MEAD
from fuzzymoo.common.protocols import HasRoles
from fuzzymoo.common.wording import number
from fuzzymoo.optimizers.adapters.function import FunctionSearch
from fuzzymoo.optimizers.running import run
from fuzzymoo.plotting.figures import ACCENT, INK, plain
from fuzzymoo.studies.landscape import draw_surface, is_two_centers, places, surface

FOUR_SEARCHES = {
    "Genetic algorithm": f"{GA}:pop_size=30",
    "Lion swarm": f"{LION}:pop_size=30,sort=False",
    "Nelder-Mead": NELDER_MEAD,
    "Alternating iteration": f"{ALTERNATING}:accelerate=False",
}
MAX_GENERATIONS = 500

_MILLISECONDS = 250  # For each frame,
_PAUSE = 2000  # and for the last.
_MARKERS: dict[str, dict[str, Any]] = {
    "member": {"marker": "o", "ms": 5, "mfc": "white"},
    "cub": {"marker": "o", "ms": 4, "mfc": "white"},
    "lioness": {"marker": "D", "ms": 6, "mfc": ACCENT},
    "king": {"marker": "*", "ms": 15, "mfc": "gold"},
}
_OTHER_ROLE: dict[str, Any] = {"marker": "s", "ms": 5}


class Generation(NamedTuple):
    """An optimizer's state after one generation."""

    X: np.ndarray
    roles: list[str]
    best: np.ndarray
    value: float
    evaluations: int


def trace_search(
    problem: Problem,
    optimizer: OptimizerLike,
    generations: int,
    seed: int = 0,
    start: np.ndarray | None = None,
) -> list[Generation]:
    """Each generation of one run, which may converge sooner. `start` is a solution."""
    trace = []

    def record(algorithm: Algorithm) -> None:
        X = algorithm.tried if isinstance(algorithm, FunctionSearch) else algorithm.pop.get("X")
        best = algorithm.opt[0]
        roles = list(algorithm.roles) if isinstance(algorithm, HasRoles) else ["member"] * len(X)
        trace.append(Generation(X, roles, best.X.copy(), best.f, algorithm.evaluator.n_eval))

    algorithm = copy.deepcopy(make_optimizer(optimizer))
    algorithm.callback = record
    run(problem, algorithm, seed, ("n_gen", generations), start)
    return trace


def animate_search(
    problem: Problem,
    path: StrPath,
    optimizers: Mapping[str, OptimizerLike] = FOUR_SEARCHES,
    generations: int = 30,
    start: ArrayLike | None = None,
    seed: int = 0,
) -> dict[str, list[Generation]]:
    """Write a GIF with a panel for each optimizer and a frame for each generation.

    Parameters
    ----------
    problem : pymoo Problem
        One objective of two bounded variables, such as two centres of grey levels.
    path : str or Path
        It must end in .gif, and is replaced if it exists.
    optimizers : dict
        Each panel's title, and a name, a pymoo Algorithm or a plain search function.
    generations : int
        At most 500.
    start : pair of float, optional
        A point, in the units of the axes, that each optimizer starts from or has as one member.
    seed : int

    Returns
    -------
    dict of str to list of Generation
        Each optimizer's generations.
    """
    _check(problem, Path(path), optimizers)
    whole_number("generations", generations, 1, MAX_GENERATIONS)
    x = None if start is None else _solution_at(problem, start)
    traces = {
        title: trace_search(problem, optimizer, generations, seed, x)
        for title, optimizer in optimizers.items()
    }
    first, *others = frames = _frames(problem, traces)
    durations = [_MILLISECONDS] * (len(frames) - 1) + [_PAUSE]
    with atomic_path(path) as temporary:
        first.save(temporary, save_all=True, append_images=others, duration=durations, loop=0)
    return traces


def _check(problem: Problem, path: Path, optimizers: object) -> None:
    if (problem.n_var, problem.n_obj) != (2, 1) or not problem.has_bounds():
        raise ValueError(
            "a landscape needs one objective of two bounded variables, such as two clusters of "
            f"one feature; this problem has {problem.n_obj} of {problem.n_var}"
        )
    if path.suffix.lower() != ".gif":
        raise ValueError(f"the animation is a GIF, so {path.name} must end in .gif")
    if not isinstance(optimizers, Mapping) or not optimizers:
        raise ValueError("optimizers must be a dict from each panel's title to its optimizer")


def _solution_at(problem: Problem, place: ArrayLike) -> np.ndarray:
    x = problem.encode(place) if is_two_centers(problem) else np.asarray(place, float)
    if x.shape != (2,) or not ((problem.xl <= x) & (x <= problem.xu)).all():
        raise ValueError(f"start must be a point on the landscape, not {place!r}")
    return x


def _frames(problem: Problem, traces: dict[str, list[Generation]]) -> list[Image.Image]:
    """The landscapes are drawn once, and each frame adds only what moves."""
    figure = Figure(figsize=(3 * len(traces) + 0.4, 3.9), dpi=90, layout="constrained")
    canvas: Any = FigureCanvasAgg(figure)
    row = figure.subplots(1, len(traces), sharey=True, squeeze=False)[0]
    _draw_landscapes(row, problem)
    panels = [_Panel(axes, problem, *item) for axes, item in zip(row, traces.items(), strict=True)]
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    frames = []
    for generation in range(max(map(len, traces.values()))):
        canvas.restore_region(background)
        for artist in (artist for panel in panels for artist in panel.at(generation)):
            figure.draw_artist(artist)
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    palette = frames[0].quantize(method=Image.Quantize.MAXCOVERAGE)  # One for all: no flicker.
    return [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]


def _draw_landscapes(row: np.ndarray, problem: Problem) -> None:
    grid = surface(problem)
    name = "Centre" if is_two_centers(problem) else "Variable"
    for axes in row:
        draw_surface(axes, grid)
        axes.set(xlabel=f"{name} 1", box_aspect=1, autoscale_on=False)
        axes.tick_params(labelsize=8)
    row[0].set_ylabel(f"{name} 2")


class _Panel:
    """One optimizer's members, and the trail of its best solution."""

    def __init__(self, axes: Axes, problem: Problem, title: str, trace: list[Generation]) -> None:
        self.problem = problem
        self.trace = trace
        axes.set_title(plain(title), pad=30)
        self.caption = axes.text(0.5, 1.02, "", transform=axes.transAxes, animated=True)
        self.caption.set(ha="center", va="bottom", size=9)
        (self.trail,) = axes.plot([], [], color=ACCENT, lw=1.5, animated=True)
        (self.simplex,) = axes.plot([], [], color=INK, lw=1.2, animated=True)
        present = {role for generation in trace for role in generation.roles}
        styles = dict.fromkeys(sorted(present - _MARKERS.keys()), _OTHER_ROLE)
        styles |= {role: style for role, style in _MARKERS.items() if role in present}
        self.members = {
            role: axes.plot([], [], ls="", mec=INK, mew=0.7, label=role, animated=True, **style)[0]
            for role, style in styles.items()
        }
        if len(self.members) > 1:
            legend = axes.legend(loc="upper right", fontsize=8, reverse=True, handletextpad=0.2)
            for handle in legend.get_lines():
                handle.set_animated(False)

    def at(self, generation: int) -> list[Artist]:
        """The artists, moved to this generation or to the run's last."""
        so_far = self.trace[: generation + 1]
        now = so_far[-1]
        members = places(self.problem, now.X)
        self.trail.set_data(*places(self.problem, np.array([each.best for each in so_far])))
        self.simplex.set_data(*members[:, [0, 1, 2, 0] if len(now.X) == 3 else []])
        for role, line in self.members.items():
            line.set_data(*members[:, np.array(now.roles) == role])
        spent = f"generation {len(so_far)}, evaluations {now.evaluations:,}"
        self.caption.set_text(f"{spent}\nbest {number(now.value)}")
        return [self.trail, self.simplex, *self.members.values(), self.caption]
