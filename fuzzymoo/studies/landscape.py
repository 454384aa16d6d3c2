"""The picture of an objective of two variables, for the animation and the lesson."""

import numpy as np
from matplotlib.axes import Axes
from pymoo.core.problem import Problem

from fuzzymoo.objectives.base import ClusteringProblem

_GRID = 120
_LEVELS = np.linspace(0, 1, 26)
_OUTLINED_LEVELS = 14  # Higher ones lie too far apart to need lines.


def is_two_centers(problem: Problem) -> bool:
    """Whether the two variables are two centres of one feature, and so have the data's units."""
    is_clustering = isinstance(problem, ClusteringProblem)
    return is_clustering and (problem.n_clusters, problem.points.n_features) == (2, 1)


def places(problem: Problem, X: np.ndarray) -> np.ndarray:
    """Solutions as (2, n) coordinates on the landscape."""
    return (problem.decode(X)[..., 0] if is_two_centers(problem) else X).T


def surface(problem: Problem) -> np.ndarray:
    """The x, y and height of a grid of points, (3, side, side).

    Heights follow rank, and lie closer together near the bottom: shallow basins show in any units.
    """
    steps = np.linspace(problem.xl, problem.xu, _GRID).T
    X = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2)
    values = problem.evaluate(X, return_values_of=["F"]).ravel()
    heights = np.sqrt(np.searchsorted(np.sort(values), values) / len(values))
    return np.vstack([places(problem, X), heights]).reshape(3, _GRID, _GRID)


def draw_surface(axes: Axes, grid: np.ndarray) -> None:
    """Draw the contours of what `surface` returned. Darker is lower."""
    axes.contourf(*grid, levels=_LEVELS, cmap="Blues_r", vmin=-0.15)
    axes.contour(*grid, levels=_LEVELS[:_OUTLINED_LEVELS], colors="white", linewidths=0.3)
