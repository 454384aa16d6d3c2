"""A likelihood-ratio test for a valley of density between two of a mixture's components."""

import math
from typing import NamedTuple

import numpy as np

from fuzzymoo.compute.jit import allocating_kernel
from fuzzymoo.compute.lane_algebra import add_dots, combination
from fuzzymoo.compute.lanes import LANES, empty_lanes, full, if_less, load, positions, store, total
from fuzzymoo.objectives.data.points import to_tiles
from fuzzymoo.objectives.ellipsoids.matrices import invert_each
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids

# All tuned.
_SHALLOWEST = 0.9  # A valley is at most this share of the lower peak,
_DEEPEST = 0.05  # and is not trusted to be emptier than this.
_FLANK = 1.4  # Where the profile is this many times the lower peak, it says nothing of the valley.
_BYSTANDER = 2.0  # A component this many deviations off the line is neither of the two.
_EXTENT = 3.0  # How far a component's rows reach, in its root mean squared radius.
_PRIOR_ROWS = 2  # The weight of a component's own width, beside that of its rows on the line.
_GRID = np.linspace(0, 1, 160)


class _Cylinders(NamedTuple):
    """One for each pair, in units where the pair's mean covariance is the identity."""

    origins: np.ndarray
    whiteners: np.ndarray
    axes: np.ndarray
    starts: np.ndarray
    spans: np.ndarray
    """The stretch of the axis that `_GRID` covers."""


class _Near(NamedTuple):
    """The components that reach into the cylinders: those of the first, then of the second."""

    bounds: np.ndarray
    """Where each cylinder's components begin, and where the last one's end."""
    components: np.ndarray
    walls: np.ndarray
    """A row is left out if its product with one of these is 1 or more."""
    places: np.ndarray
    variances: np.ndarray
    """Each component's centre and variance along the axis."""


class ValleyTest:
    """Tests on one mixture, of many pairs at once.

    Each looks at the rows in a cylinder round the line from one centre to another. The two
    components' own rows would not do: others narrow them towards the middle, like a valley.

    Parameters
    ----------
    rows : ndarray of shape (n, d)
        With no empty cells.
    clusters : Ellipsoids
    membership : ndarray of shape (n, c)
        What is missing from a row's sum belongs to the background.
    """

    def __init__(self, rows: np.ndarray, clusters: Ellipsoids, membership: np.ndarray) -> None:
        self._clusters = clusters
        count = len(clusters.centers)
        # Each component's rows go together, so that a test reads only the tiles near its line.
        labels = np.where(membership.sum(axis=1) < 0.5, count, membership.argmax(axis=1))
        order = labels.argsort(kind="stable")
        self._tiles = to_tiles(rows[order], np.float64)
        self._membership = to_tiles(membership[order], np.float64)
        self._n_rows = len(rows)
        self._tile_holds = np.zeros((count + 1, len(self._tiles)), np.float32)
        self._tile_holds[labels[order], np.arange(len(rows)) // LANES] = 1
        across = rows.shape[1] - 1
        self._widest = across + 2 * math.sqrt(2 * across) + 1e-6  # Most of a chi-square's range.

    def evidence(self, low: np.ndarray, high: np.ndarray, is_denser: np.ndarray) -> np.ndarray:
        """The log-likelihood ratio of each pair's valley against the same profile filled in.

        Parameters
        ----------
        low, high : ndarray of int, shape (pairs,)
            Components, and a denser one for each.
        is_denser : ndarray of bool, shape (pairs, c)
            Which components are denser than each of `low`.

        Returns
        -------
        ndarray of shape (pairs,)
            Minus infinity where the mixture itself has no valley.
        """
        profiles, denser_parts, counts = self._profiles(low, high, is_denser)
        # The lower peak has to be the component's own, and not the flank of a denser one.
        left = np.maximum.accumulate(profiles - denser_parts, axis=1)
        right = np.maximum.accumulate(profiles[:, ::-1], axis=1)[:, ::-1]
        filled = np.maximum(profiles, np.minimum(left, right))
        depths = profiles / filled
        deepest = np.arange(len(low)), depths.argmin(axis=1)
        has_valley = depths[deepest] <= _SHALLOWEST

        depths = np.maximum(depths, _DEEPEST)
        zones = filled <= _FLANK * filled[deepest][:, None]
        normalisers = np.vecdot(filled, zones) / np.vecdot(filled * depths, zones)
        log_ratios = np.log(depths * normalisers[:, None])
        return np.where(has_valley, np.vecdot(log_ratios, counts * zones), -np.inf)

    def _profiles(
        self, low: np.ndarray, high: np.ndarray, is_denser: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """On `_GRID`: the mixture's density, the denser components' part of it, and the rows."""
        cylinders, near, is_near = self._cylinders(low, high)
        is_searched = is_near @ self._tile_holds[:-1] + self._tile_holds[-1]
        counts = np.zeros((len(low), len(_GRID)))
        strays = np.zeros(len(low))
        sums = np.zeros((len(near.components), 3))
        rows = self._tiles, self._membership, self._n_rows, is_searched
        _gather(*rows, *cylinders, self._widest, *near[:3], counts, strays, sums)

        # Each component is refitted to its rows in the cylinder, with its own shape as a prior.
        sizes, firsts, seconds = sums.T
        means = (firsts + near.places) / (sizes + 1)
        spreads = np.maximum(seconds - means * (2 * firsts - means * sizes), 0)
        widths = np.sqrt((spreads + _PRIOR_ROWS * near.variances) / (sizes + _PRIOR_ROWS))
        pairs = is_near.nonzero()[0]
        first_scores = (cylinders.starts[pairs] - means) / widths
        scores = first_scores[:, None] + (cylinders.spans[pairs] / widths)[:, None] * _GRID
        heights = sizes / widths / math.sqrt(2 * math.pi)
        parts = heights[:, None] * np.exp(np.minimum(scores * scores, 200) * -0.5)
        floors = np.maximum(strays, 0) / cylinders.spans + 1e-12
        profiles = np.add.reduceat(parts, near.bounds[:-1]) + floors[:, None]
        denser_parts = np.add.reduceat(parts * is_denser[is_near, None], near.bounds[:-1])
        return profiles, denser_parts, counts

    def _cylinders(self, low: np.ndarray, high: np.ndarray) -> tuple[_Cylinders, _Near, np.ndarray]:
        """The pairs' cylinders, and the components near each: listed, and as a (pairs, c) mask."""
        _, centers, covariances = self._clusters
        pairs = np.arange(len(low))
        whiteners = invert_each((covariances[low] + covariances[high]) / 2, True)[0]
        others = (centers - centers[low, None]) @ whiteners.mT
        lengths = np.linalg.norm(others[pairs, high], axis=1) + 1e-12
        axes = others[pairs, high] / lengths[:, None]
        places = np.vecdot(others, axes[:, None])
        offsets = others - places[..., None] * axes[:, None]
        squares = np.vecdot(offsets, offsets)
        halves = lengths[:, None] / 2
        beyond = np.maximum(abs(places - halves) - halves, 0)

        directions = axes[:, None] @ whiteners
        variances = _all_traces(directions.mT * directions, covariances)
        starts = -np.sqrt(variances[pairs, low])
        spans = lengths + np.sqrt(variances[pairs, high]) - starts
        cylinders = _Cylinders(centers[low], whiteners, axes, starts, spans)

        extents = _EXTENT * np.sqrt(_all_traces(whiteners.mT @ whiteners, covariances))
        is_near = squares + beyond * beyond < (math.sqrt(self._widest + 2) + extents) ** 2
        is_near[pairs, low] = True
        # In many dimensions the cylinder is wide enough to hold a bystander: stop halfway to it.
        is_beside = (squares > _BYSTANDER**2) & (beyond < _BYSTANDER)
        walls = offsets[is_near] * (2 / np.where(is_beside, squares, np.inf)[is_near, None])
        bounds = np.append(0, is_near.sum(axis=1).cumsum())
        components = np.flatnonzero(is_near) % len(centers)
        near = _Near(bounds, components, walls, places[is_near], variances[is_near])
        return cylinders, near, is_near


def _all_traces(symmetric: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """The trace of each of these matrices times each covariance."""
    traces = symmetric.reshape(len(symmetric), -1) @ covariances.reshape(len(covariances), -1).T
    return np.maximum(traces, 0)


@allocating_kernel
def _gather(
    tiles: np.ndarray,
    membership: np.ndarray,
    n_rows: int,
    is_searched: np.ndarray,
    origins: np.ndarray,
    whiteners: np.ndarray,
    axes: np.ndarray,
    starts: np.ndarray,
    spans: np.ndarray,
    widest: float,
    bounds: np.ndarray,
    components: np.ndarray,
    walls: np.ndarray,
    counts: np.ndarray,
    strays: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Sum up the rows in each cylinder, by their places along its axis.

    `counts` gets their histogram, `strays` their shares of no near component, and `sums` each near
    component's sums of 1, the place and its square.
    """
    d = tiles.shape[1]
    gaps = empty_lanes(tiles, (d,))
    white = empty_lanes(tiles, (d,))
    powers = empty_lanes(tiles, (3,))
    for pair in range(len(axes)):
        for tile in range(len(tiles)):
            if not is_searched[pair, tile]:
                continue
            squares = full(tiles, 0)
            for i in range(d):
                store(gaps, i, load(tiles, (tile, i)) - origins[pair, i])
                value = combination(gaps, 0, whiteners, (pair, i), i + 1)
                store(white, i, value)
                squares += value * value
            place = combination(white, 0, axes, pair, d)
            inside = if_less(positions(tiles), n_rows - tile * LANES, 1, 0)
            inside = if_less(squares - place * place, widest, inside, 0)
            for near in range(bounds[pair], bounds[pair + 1]):
                inside = if_less(combination(white, 0, walls, near, d), 1, inside, 0)
            if not total(inside):
                continue

            place = if_less(0, inside, place, 0)
            store(powers, 0, inside)
            store(powers, 1, place)
            store(powers, 2, place * place)
            stray = inside
            for near in range(bounds[pair], bounds[pair + 1]):
                share = load(membership, (tile, components[near]))
                add_dots(sums, near, share, powers, 0, 3)
                stray -= share
            for lane in range(LANES):
                at = (powers[1, lane] - starts[pair]) / spans[pair] * (counts.shape[1] - 1)
                if powers[0, lane] and 0 < at < counts.shape[1] - 1:
                    counts[pair, int(at)] += int(at) + 1 - at
                    counts[pair, int(at) + 1] += at - int(at)
            along = (place - starts[pair]) / spans[pair]
            strays[pair] += total(if_less(0, along * (1 - along), stray * inside, 0))
