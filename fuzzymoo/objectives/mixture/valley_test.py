"""The rows around the line between two of a mixture's components, and the valley among them."""

import math

import numpy as np

from fuzzymoo.compute.jit import kernel
from fuzzymoo.compute.lanes import LANES, full, load, maximum, store
from fuzzymoo.objectives.ellipsoids.matrices import invert_each
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids

_SHALLOWEST = 0.9  # A valley is at most this share of the lower peak,
_DEEPEST = 0.05  # and is not trusted to be emptier than this.
_GRID = np.linspace(0, 1, 160)


class ValleyTest:
    """The mixture's profile along the line from one centre to another, and the rows' places on it.

    The tube is as wide at its middle as at its ends. The two components' own rows would not do:
    other components narrow them towards the middle, which looks like a valley.
    """

    def __init__(
        self, tiles: np.ndarray, clusters: Ellipsoids, membership: np.ndarray, low: int, high: int
    ) -> None:
        _, centers, covariances = clusters
        whitener = invert_each((covariances[low] + covariances[high])[None] / 2, True)[0][0]
        others = (centers - centers[low]) @ whitener.T
        length = math.sqrt(others[high] @ others[high]) + 1e-12
        axis = others[high] / length
        others_along, direction = others @ axis, axis @ whitener
        # In many dimensions the tube is wide enough to hold a bystander: stop halfway to it.
        offsets = others - others_along[:, None] * axis
        squares = (offsets * offsets).sum(axis=1)
        beside = (squares > 4) & (others_along > -2) & (others_along < length + 2)
        along, sums = np.empty(len(membership)), np.zeros((3, len(centers)))
        strays = np.empty_like(along)
        walls = offsets[beside] * (2 / squares[beside, None])
        count = _gather(tiles, membership, centers[low], whitener, axis, walls, along, strays, sums)

        expected = covariances @ direction @ direction
        sizes, means = sums[0], (sums[1] + others_along) / (sums[0] + 1)
        spread = np.maximum(sums[2] - means * (2 * sums[1] - means * sizes), 0)
        widths = np.sqrt((spread + 2 * expected) / (sizes + 2))
        start, stop = -math.sqrt(expected[low]), length + math.sqrt(expected[high])
        scores = ((start + (stop - start) * _GRID)[:, None] - means) / widths
        heights = sizes / widths / math.sqrt(2 * math.pi)
        self.parts = heights * np.exp(-np.minimum(scores * scores, 200) / 2)
        within = (along[:count] > start) & (along[:count] < stop)
        floor = max(float(strays[:count] @ within), 0) / (stop - start) + 1e-12
        self.profile = self.parts.sum(axis=1) + floor
        self.places = (along[:count][within] - start) * ((len(_GRID) - 1) / (stop - start))

    def evidence(self, denser: np.ndarray) -> float:
        """Compare the mixture's profile with the same profile once its valley is filled in."""
        profile = self.profile
        # The lower peak has to be the component's own, and not the flank of a denser one.
        left = np.maximum.accumulate(profile - self.parts[:, denser].sum(axis=1))
        filled = np.maximum(profile, np.minimum(left, np.maximum.accumulate(profile[::-1])[::-1]))
        depths = profile / filled
        if depths[deepest := depths.argmin()] > _SHALLOWEST:
            return -math.inf
        # The flank of a much higher peak says nothing about the valley.
        depths, zone = np.maximum(depths, _DEEPEST), filled <= 1.4 * filled[deepest]
        ratios = np.log(depths * ((filled @ zone) / ((filled * depths) @ zone)))
        places = self.places[zone[np.rint(self.places).astype(np.intp)]]
        below = np.minimum(places.astype(np.intp), len(ratios) - 2)
        return float(ratios[below].sum() + (places - below) @ (ratios[1:] - ratios[:-1])[below])


@kernel
def _gather(
    tiles: np.ndarray,
    membership: np.ndarray,
    origin: np.ndarray,
    whitener: np.ndarray,
    axis: np.ndarray,
    walls: np.ndarray,
    along: np.ndarray,
    strays: np.ndarray,
    sums: np.ndarray,
) -> int:
    """Find the rows that, once whitened, lie near the axis and have a product below 1 with `walls`.

    Fills their places `along` it, their shares of no component, and each component's sums of 1,
    the place and its square. Returns how many they are.
    """
    d, count = len(axis), 0
    widest = d - 1 + 2 * math.sqrt(2 * (d - 1)) + 1e-6  # Most of a chi-square's range.
    gaps, white, found = np.empty((d, LANES)), np.empty((d, LANES)), np.empty((2, LANES))
    for tile in range(len(tiles)):
        place, squares, beyond = full(gaps, 0), full(gaps, 0), full(gaps, 0)
        for i in range(d):
            store(gaps, (i,), load(tiles, (tile, i)) - origin[i])
            value = full(gaps, 0)
            for j in range(i + 1):
                value += load(gaps, (j,)) * whitener[i, j]
            store(white, (i,), value)
            place, squares = place + value * axis[i], squares + value * value
        for wall in range(len(walls)):
            product = full(gaps, 0)
            for i in range(d):
                product += load(white, (i,)) * walls[wall, i]
            beyond = maximum(beyond, product)
        store(found, (0,), place)
        store(found, (1,), maximum((squares - place * place) / widest, beyond))
        for lane in range(min(LANES, len(membership) - tile * LANES)):
            if found[1, lane] < 1:
                at, along[count], strays[count] = found[0, lane], found[0, lane], 1.0
                for k in range(membership.shape[1]):
                    share = membership[tile * LANES + lane, k]
                    if share > 0:
                        strays[count] -= share
                        sums[0, k] += share
                        sums[1, k] += share * at
                        sums[2, k] += share * at * at
                count += 1
    return count
