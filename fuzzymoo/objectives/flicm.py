"""Fuzzy local information c-means (Krinidis and Chatzis, 2010).

G_ki = sum_{r != i} (1 - u_kr)^m d_kr / (1 + s_ir)      u = M(d + G)      J = sum u^m d + G
"""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.compute.checks import number_above
from fuzzymoo.compute.jit import kernel
from fuzzymoo.compute.lanes import LANES, aligned_zeros, full, load, maximum, power, store, total
from fuzzymoo.filters.layout import ChannelAxis
from fuzzymoo.filters.windows import Size, window_offsets, window_radii
from fuzzymoo.objectives.base import Block, ClusteringProblem
from fuzzymoo.objectives.distance import squared_distance, sum_over_blocks
from fuzzymoo.objectives.fcm_kernel import add_weighted_rows, affinities, fcm_assign
from fuzzymoo.objectives.grid import Grid, Picture, chunk_tiles, inner_tiles
from fuzzymoo.objectives.points import Points

SETTLING_SWEEPS = 20
"""Memberships at given centres are FCM's, updated this many times."""


class FLICMEnergy(ClusteringProblem):
    """FLICM's memberships depend on the last ones, so the centres are not its whole state.

    A step from where the last one ended carries its memberships on; any other starts from FCM's.
    Only `Alternating` can solve it.
    """

    descends = searchable = False
    optimizer = "alternating"
    index = "pbm"
    tolerance = 1e-4

    def __init__(
        self,
        image: ArrayLike,
        n_clusters: int = 2,
        m: float = 2.0,
        *,
        window: Size = 3,
        spacing: Sequence[float] = (1.0, 1.0, 1.0),
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
        points: Points | None = None,
    ) -> None:
        self.m = number_above("m", m, 1)
        self.picture = Picture.of(image, mask, channel_axis)
        super().__init__(points or self.picture.points(), n_clusters)
        frame = self.points.frame
        self._sweeper = _Sweeper(self.picture, frame.origin, frame.scale, self.m, window, spacing)
        self._last: tuple[np.ndarray, np.ndarray] | None = None

    def _evaluate(self, X: np.ndarray, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        raise ValueError(
            "FLICM carries its memberships from step to step, so centres alone have no energy: "
            "use the optimizer Alternating"
        )

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        energies, stepped = zip(*map(self._step, X), strict=True)
        return np.array(energies), np.array(stepped)

    def _step(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        centers, last = self.centers(x), self._last
        if last is not None and np.array_equal(last[0], x):
            before = last[1]
        else:
            before = self._sweeper.sweep(centers, None)[0]
        after, energy, sums, masses = self._sweeper.sweep(centers, before)
        np.divide(sums, masses, out=centers, where=masses > 0)  # A centre with no pull stays.
        stepped = self.join(centers)
        self._last = stepped, after
        return energy * self.points.frame.scale**2, stepped

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return fcm_assign(rows, self.decode(x), self.m).membership  # Loose rows have no neighbours.

    def membership(self, x: ArrayLike) -> np.ndarray:
        """The (pixels, c) memberships. They are 0 outside the mask."""
        centers = self.centers(np.asarray(x, float))
        return self._sweeper.settled(centers).reshape(-1, self.n_clusters)

    def partition(self, x: np.ndarray) -> Iterator[Block]:
        return self.picture.partition(self.points, self.membership(x))

    def sample(self) -> Self:
        return self

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        return self.encode(self.picture.start(self.points, self.n_clusters, rng))


def flicm_membership(
    picture: Picture, centers: np.ndarray, m: float, window: Size, spacing: Sequence[float]
) -> np.ndarray:
    """The (z, y, x, c) memberships at these centres."""
    unit = float(np.ptp(centers, axis=0).max()) or 1.0
    sweeper = _Sweeper(picture, centers[0], unit, m, window, spacing)
    return sweeper.settled(sweeper.grid.enter(centers))


class _Sweeper:
    """Updates an image's memberships, which are (c, all lanes), at centres in the grid's units."""

    def __init__(
        self,
        picture: Picture,
        origin: np.ndarray,
        unit: float,
        m: float,
        window: Size,
        spacing: Sequence[float],
    ) -> None:
        radii = window_radii(window, len(picture.pixels))
        self.grid, self.m = Grid(picture, radii, origin, unit), float(m)
        places = window_offsets(radii)
        later = places[len(places) // 2 + 1 :]
        self.offsets = later @ self.grid.steps
        distances = np.linalg.norm(later * np.divide(spacing, min(spacing)), axis=1)
        self.closeness = (1 / (1 + distances)).astype(self.grid.tiles.dtype)

    def settled(self, centers: np.ndarray) -> np.ndarray:
        lines = self.sweep(centers, None)[0]
        for _ in range(SETTLING_SWEEPS):
            lines = self.sweep(centers, lines)[0]
        return self.grid.unflatten(lines)

    def sweep(self, centers: np.ndarray, before: np.ndarray | None) -> tuple[Any, ...]:
        """The next memberships (FCM's, if there are none `before`), J, and the centres' sums."""
        grid, dtype = self.grid, self.grid.tiles.dtype
        after = aligned_zeros((len(centers), grid.weight_tiles.size), dtype)
        before = np.ones_like(after) if before is None else before  # Then G = 0.
        length = (min(chunk_tiles(grid.reach), len(grid.tiles)) + 2 * grid.reach) * LANES
        centers = np.ascontiguousarray(centers, dtype)
        args = grid.tiles, grid.weight_tiles, centers, self.m, self.offsets, self.closeness

        def add_jobs(*job: Any) -> None:
            _sweep(
                *args, grid.reach, before, after, aligned_zeros((len(centers), length), dtype), *job
            )

        shapes = [(), centers.shape, (len(centers), 1)]
        sums = sum_over_blocks(add_jobs, grid.tiles, centers[None], shapes, chunk_tiles(grid.reach))
        return after, *(each[0] for each in sums)


@kernel
def _sweep(
    tiles: np.ndarray,
    weights: np.ndarray,
    centers: np.ndarray,
    m: float,
    offsets: np.ndarray,
    closeness: np.ndarray,
    reach: int,
    before: np.ndarray,
    after: np.ndarray,
    misfits: np.ndarray,
    start: int,
    stop: int,
    energies: np.ndarray,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    costs = np.empty((2, len(centers), LANES), tiles.dtype)
    chunk = misfits.shape[1] // LANES - 2 * reach
    for block in range(start, stop):
        block_sums, block_masses = sums[block, 0], masses[block, 0]
        block_start, block_stop = inner_tiles(block, len(energies), len(tiles), reach)
        for first in range(block_start, block_stop, chunk):
            last = min(first + chunk, block_stop)
            for tile in range(first - reach, last + reach):
                for k in range(len(centers)):
                    rest = maximum(1 - load(before, (k, tile * LANES)), 0)
                    misfit = rest * rest if m == 2 else power(rest, m)
                    misfit *= load(weights, (tile,)) * squared_distance(
                        tiles, None, tile, centers, k
                    )
                    store(misfits, (k, (tile - first + reach) * LANES), misfit)

            for tile in range(first, last):
                at, energy = (tile - first + reach) * LANES, full(tiles, 0)
                for k in range(len(centers)):
                    factor = full(tiles, 0)
                    for n in range(len(offsets)):
                        pair = load(misfits, (k, at - offsets[n])) + load(
                            misfits, (k, at + offsets[n])
                        )
                        factor += closeness[n] * pair
                    store(costs, (0, k), squared_distance(tiles, None, tile, centers, k) + factor)
                    energy += factor
                _, share, pull = affinities(costs, m)
                weight = load(weights, (tile,))
                for k in range(len(centers)):
                    u = load(costs, (1, k)) * share
                    powered = u * (load(costs, (0, k)) * pull)
                    store(after, (k, tile * LANES), weight * u)
                    energy += powered * squared_distance(tiles, None, tile, centers, k)
                    add_weighted_rows(
                        tiles, None, tile, weight * powered, k, block_sums, block_masses
                    )
                energies[block, 0] += total(weight * energy)
