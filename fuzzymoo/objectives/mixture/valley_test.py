"""A likelihood-ratio test for a valley of density between two of a mixture's components."""

import math

import numpy as np

from fuzzymoo.compute.jit import allocating_kernel
from fuzzymoo.compute.lanes import LANES, empty_lanes, full, load, maximum, store
from fuzzymoo.objectives.data.points import to_tiles
from fuzzymoo.objectives.ellipsoids.matrices import invert_each, traces
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids

# All tuned.
_SHALLOWEST = 0.9  # A valley is at most this share of the lower peak,
_DEEPEST = 0.05  # and is not trusted to be emptier than this.
_FLANK = 1.4  # Where the profile is this many times the lower peak, it says nothing of the valley.
_BYSTANDER = 2.0  # A component this many deviations off the line is neither of the two.
_EXTENT = 3.0  # How far a component's rows reach, in its root mean squared radius.
_PRIOR_ROWS = 2  # The weight of a component's own width, beside that of its rows on the line.
_GRID = np.linspace(0, 1, 160)


class ValleyTest:
    """Tests on one mixture.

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
        self._membership = np.ascontiguousarray(membership[order])
        self._tile_holds = np.zeros((count + 1, len(self._tiles)), bool)
        self._tile_holds[labels[order], np.arange(len(rows)) // LANES] = True

    def evidence(self, low: int, high: int, is_denser: np.ndarray) -> float:
        """The log-likelihood ratio of the mixture's valley against the same profile filled in.

        Parameters
        ----------
        low, high : int
            A component, and a denser one.
        is_denser : ndarray of bool
            Which components are denser than `low`.

        Returns
        -------
        float
            Minus infinity if the mixture itself has no valley there.
        """
        near, parts, floor, places = self._profile(low, high)
        profile = parts.sum(axis=1) + floor
        # The lower peak has to be the component's own, and not the flank of a denser one.
        left = np.maximum.accumulate(profile - parts @ is_denser[near])
        right = np.maximum.accumulate(profile[::-1])[::-1]
        filled = np.maximum(profile, np.minimum(left, right))
        depths = profile / filled
        deepest = depths.argmin()
        if depths[deepest] > _SHALLOWEST:
            return -math.inf
        depths = np.maximum(depths, _DEEPEST)
        zone = filled <= _FLANK * filled[deepest]
        ratios = np.log(depths * ((filled @ zone) / ((filled * depths) @ zone)))
        places = places[zone[np.rint(places * (len(_GRID) - 1)).astype(np.intp)]]
        return float(np.interp(places, _GRID, ratios).sum())

    def _profile(self, low: int, high: int) -> tuple[np.ndarray, np.ndarray, float, np.ndarray]:
        """The near components, their densities on `_GRID`, the background's, and the rows."""
        _, centers, covariances = self._clusters
        whitener = invert_each((covariances[low] + covariances[high])[None] / 2, True)[0][0]
        others = (centers - centers[low]) @ whitener.T
        length = math.sqrt(others[high] @ others[high]) + 1e-12
        axis = others[high] / length
        others_along = others @ axis
        offsets = others - others_along[:, None] * axis
        squares = (offsets * offsets).sum(axis=1)
        beyond = np.maximum(abs(others_along - length / 2) - length / 2, 0)

        across = len(axis) - 1
        widest = across + 2 * math.sqrt(2 * across) + 1e-6  # Most of a chi-square's range.
        extents = _EXTENT * np.sqrt(traces(covariances, whitener.T @ whitener))
        near = np.flatnonzero(squares + beyond * beyond < (math.sqrt(widest + 2) + extents) ** 2)
        tiles = np.flatnonzero(self._tile_holds[near].any(axis=0) | self._tile_holds[-1])
        # In many dimensions the cylinder is wide enough to hold a bystander: stop halfway to it.
        beside = near[(squares[near] > _BYSTANDER**2) & (beyond[near] < _BYSTANDER)]
        walls = offsets[beside] * (2 / squares[beside, None])
        found = np.empty((2, len(tiles) * LANES))
        sums = np.zeros((3, len(near)))
        cylinder = centers[low], whitener, axis, widest, walls
        count = _gather(self._tiles, self._membership, tiles, near, *cylinder, found, sums)
        along, strays = found[:, :count]

        direction = axis @ whitener
        expected = covariances @ direction @ direction
        sizes = sums[0]
        means = (sums[1] + others_along[near]) / (sizes + 1)
        spread = np.maximum(sums[2] - means * (2 * sums[1] - means * sizes), 0)
        widths = np.sqrt((spread + _PRIOR_ROWS * expected[near]) / (sizes + _PRIOR_ROWS))
        start = -math.sqrt(expected[low])
        span = length + math.sqrt(expected[high]) - start
        scores = ((start + span * _GRID)[:, None] - means) / widths
        heights = sizes / widths / math.sqrt(2 * math.pi)
        parts = heights * np.exp(-np.minimum(scores * scores, 200) / 2)
        places = (along - start) / span
        within = (places > 0) & (places < 1)
        return near, parts, max(float(strays @ within), 0) / span + 1e-12, places[within]


@allocating_kernel
def _gather(
    tiles: np.ndarray,
    membership: np.ndarray,
    searched: np.ndarray,
    near: np.ndarray,
    origin: np.ndarray,
    whitener: np.ndarray,
    axis: np.ndarray,
    widest: float,
    walls: np.ndarray,
    found: np.ndarray,
    sums: np.ndarray,
) -> int:
    """Find the rows that, once whitened, lie near the axis and have a product below 1 with `walls`.

    `found` gets their places along it and their shares of no component, and `sums` each near
    component's sums of 1, the place and its square. Returns how many they are.
    """
    d = len(axis)
    count = 0
    gaps = empty_lanes(tiles, (d,))
    white = empty_lanes(tiles, (d,))
    lanes = empty_lanes(tiles, (2,))
    for tile in searched:
        place = full(gaps, 0)
        squares = full(gaps, 0)
        for i in range(d):
            store(gaps, (i,), load(tiles, (tile, i)) - origin[i])
            value = full(gaps, 0)
            for j in range(i + 1):
                value += load(gaps, (j,)) * whitener[i, j]
            store(white, (i,), value)
            place += value * axis[i]
            squares += value * value
        outside = (squares - place * place) / widest
        for wall in range(len(walls)):
            product = full(gaps, 0)
            for i in range(d):
                product += load(white, (i,)) * walls[wall, i]
            outside = maximum(outside, product)
        store(lanes, (0,), place)
        store(lanes, (1,), outside)
        for lane in range(LANES):
            if lanes[1, lane] < 1 and tile * LANES + lane < len(membership):
                at = lanes[0, lane]
                stray = 1.0
                for k in range(len(near)):
                    share = membership[tile * LANES + lane, near[k]]
                    stray -= share
                    sums[0, k] += share
                    sums[1, k] += share * at
                    sums[2, k] += share * at * at
                found[0, count] = at
                found[1, count] = stray
                count += 1
    return count
