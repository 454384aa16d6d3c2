"""How many levels or colours a denoised image has.

Flat regions make peaks among the pixels' values. The count is the largest at which a valley lies
between every two centres. Shading and texture make no peaks, so from there the count rises while
the image has large areas that differ from their centres, or small ones that one more centre
explains. Objects on a ground are one cluster however they differ in strength, unless they make
peaks or differ in hue.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol, cast

import numpy as np

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.denoised import Denoised
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.common.optimizer_registry import SWAP
from fuzzymoo.filters.robust import median, thinned
from fuzzymoo.filters.spacing import window_holding
from fuzzymoo.filters.windows import inside_mask, window_mean, window_sum
from fuzzymoo.objectives.data.nearest_centers import squared_distances
from fuzzymoo.objectives.fcm.kernel import hard_labels

_USUAL_MOST = 10
_MOST_WITHOUT_PEAKS = 6
_MOST_PLAIN = 64  # Levels, which are looked for among `_TRAVERSED` pixels.
_TRAVERSED = 2000
_SAMPLE = 32_768
_ROUGH_SEARCH = f"{SWAP}:patience=1,tol=0.01,max_iter=8"
_NORMAL_SPLIT = 0.3  # Derived: the best two centres leave 0.36 of a normal distribution's variance.

# The rest are tuned on the phantoms, nuclei and brain slices, against photographs.
_VALLEY = 0.6  # The density between two centres, over the lower of the densities at them.
_DEEP_VALLEY = 0.15  # Among objects of unequal strength, a shallower one comes by chance.
_BAND = 0.3  # Densities are counted in bands this wide, as a share of the centres' distance.
_SHARP_DROP = 1.5  # In the distance to the farthest colour, once every plain level is visited.
_RESOLUTION = 0.3  # In noise deviations: nearer levels than this can't be told apart.
_FEWEST_PIXELS = 8
_THIN_SHARE = 0.01
_CORE = 0.16  # Inside a small region, values vary by less than this share of its contrast.
_EDGE = 0.2  # A gentler rise, as a share of that contrast, may be noise or what a field leaves.
_MOSTLY_EDGE = 0.8
_CLUMPING = 0.35  # So many impulses make small, solid clumps by chance.
_FIELD_LEFT = 0.1  # Of the range, which is mostly the field if there is one level.
_STRUCTURE = 4.0  # White noise has 1, and wide regions up to 25.
# Differences from the centres, as shares of black to white, and how much of the image shows them.
_PLAIN_DIFFERENCE = 0.12
_LARGE_AREA = 0.05
_GLARING_DIFFERENCE = 0.2
_SPOT = 0.001
_VISIBLE_DIFFERENCE = 0.085
_MOST_MOVED = 0.12  # The share of the pixels that change cluster when a small class is added.
_CURED = 0.3  # A missing class's centre leaves this share of such pixels. Shading keeps half.


class MeasuredMethod(Protocol):
    """What the count asks of the default method, which explains each name."""

    @property
    def deviations(self) -> tuple[float, ...]: ...
    @property
    def impulse_share(self) -> float: ...
    @property
    def is_clean(self) -> bool: ...
    @property
    def contrast(self) -> float: ...
    @property
    def field_kind(self) -> str: ...
    @property
    def grain(self) -> int: ...
    @property
    def polarity(self) -> int: ...
    @property
    def object_width(self) -> float: ...
    def to_colours(self, features: np.ndarray) -> np.ndarray: ...


def choose_levels(solver: Solver, method: MeasuredMethod) -> Fit:
    """The fit to keep. Counts get a rough search, and the chosen one gets the user's."""
    settings = solver.settings
    image = _Image(cast(Denoised, solver.prepared), method)
    least = settings.min_clusters or 1
    most = max(least, min(settings.max_clusters or _USUAL_MOST, solver.prepared.points.n_rows))
    rough = Settings(optimizer=_ROUGH_SEARCH, random_state=solver.seed)
    scout = Solver(solver.method, solver.prepared, rough)
    fits: dict[int, Fit] = {}
    tried: dict[int, _Levels] = {}

    def levels(count: int, start: np.ndarray | None = None) -> _Levels:
        if count not in tried:
            fit = fits[count] = scout.solve(count, start)
            centers = fit.problem.points.frame.leave(fit.problem.centers(fit.x))
            tried[count] = _Levels(image, centers)
        return tried[count]

    def has_use(count: int) -> bool:
        return count == least or (count <= most and not levels(count).has_twins)

    # No count above the number of peaks can have a valley between every two centres.
    limit = _DEEP_VALLEY if method.object_width else _VALLEY
    most_parted = min(levels(most).n_peaks + 1, most)
    counts = list(itertools.takewhile(has_use, range(least, max(most_parted, least) + 1)))
    if settings.max_clusters is None and has_use(most):
        many = image.plain_levels()
        if most < len(many) <= solver.prepared.points.n_rows:
            levels(len(many), method.to_colours(many))
            counts.append(len(many))
    best = parted = max((count for count in counts if levels(count).valley < limit), default=least)

    while has_use(best + 1) and levels(best).is_short_of(levels(best + 1)):
        best += 1
    if has_use(best + 1) and levels(best).lacks_small_class(levels(best + 1)):
        best += 1
    runner_up = best + 1 if has_use(best + 1) else None
    shown = sorted({*counts, *range(least, min(runner_up or best, most) + 1)})
    if best == parted and levels(best).valley < limit:
        valleys = {count: levels(count).valley for count in shown if count > 1}
        rule = f"largest count below {limit}"
        choice = CountChoice("valley-height", valleys, False, best, runner_up, rule=rule)
    else:
        left = {count: levels(count).unexplained for count in shown}
        rule = "objects on one ground" if method.polarity else "fewest that fit every area"
        choice = CountChoice("unexplained-variance", left, False, best, runner_up, rule=rule)
    start = fits[best].x if settings.optimizer == "auto" else None
    return replace(solver.solve_problem(fits[best].problem, start), count=choice)


class _Image:
    """A sample of a `Denoised` image's pixels, and how flat the image is around each."""

    def __init__(self, prepared: Denoised, method: MeasuredMethod) -> None:
        self.prepared = prepared
        self.method = method
        self.inside = prepared.weights
        if self.inside is None:
            self.inside = np.ones(prepared.values.shape[:3], bool)
        self.places = np.flatnonzero(self.inside)
        if len(self.places) > _SAMPLE:
            self.places = np.sort(np.random.default_rng(0).choice(self.places, _SAMPLE))

        # Blurring narrows the peaks. It is held to the noise's size, so that thin lines stay.
        self.leeway = (_RESOLUTION * np.array(method.deviations) + 1e-7).astype(np.float32)
        blurring = self.mean(prepared.values, 9) - prepared.values
        values = prepared.values + np.minimum(np.maximum(blurring, -self.leeway), self.leeway)
        self.rows = self.sample(values)
        self.variance = float(sum(column.var() for column in self.rows.T))

        # Pixels on edges would fill the valleys, so they count for little.
        means, squares = (self.sample(self.mean(power, 9)) for power in (values, values**2))
        self.roughness = np.einsum("ij->i", squares - means**2).clip(0)
        self.flatness = (1 + self.roughness / (median(self.roughness) + 1e-6)) ** -2

    def plain_levels(self) -> np.ndarray:
        """A colour in each level, if the flat pixels fall into tight groups; or else just one.

        Each next colour is the farthest from those before it. That distance drops sharply once
        every level has been visited.
        """
        flat = self.rows[
            thinned(np.flatnonzero(self.flatness >= median(self.flatness)), _TRAVERSED)
        ]
        columns = np.ascontiguousarray(flat.T)
        nearest = np.full(len(flat), np.inf)
        visited: list[np.ndarray] = []
        squares = []
        while len(visited) <= _MOST_PLAIN and nearest.any():
            visited.append(flat[nearest.argmax()])
            nearest = np.minimum(nearest, np.square(columns - visited[-1][:, None]).sum(axis=0))
            squares.append(nearest.max())
        reaches = np.sqrt(squares) + np.linalg.norm(self.leeway)
        drops = (reaches[:-1] / reaches[1:])[_USUAL_MOST - 1 :]
        if not len(drops) or drops.max() < _SHARP_DROP:
            return flat[:1]
        return np.array(visited[: drops.argmax() + _USUAL_MOST + 1])

    def is_region(self, pixels: np.ndarray, squared_gap: float) -> bool:
        """Whether these pixels, this far from the next centre, are more than edges and noise."""
        if not any(self.method.deviations) and self.is_edge(pixels, squared_gap):
            return False
        if self.method.is_clean:
            return True
        if len(pixels) < _FEWEST_PIXELS:
            return False
        if len(pixels) > _THIN_SHARE * len(self.rows):
            return True
        if self.method.impulse_share > _CLUMPING:
            return False
        core = np.count_nonzero(self.roughness[pixels] < _CORE**2 * squared_gap)
        is_clear = squared_gap > (2 * max(self.method.deviations)) ** 2
        has_core = core > _FEWEST_PIXELS / 2 and is_clear and not self.method.polarity
        return bool(has_core or self.flatness[pixels].sum() >= 1)

    def is_edge(self, pixels: np.ndarray, squared_gap: float) -> bool:
        """Whether most of these pixels lie on soft edges between other levels."""
        on_edges = np.count_nonzero(self._squared_slopes[pixels] > _EDGE**2 * squared_gap)
        return bool(on_edges >= _MOSTLY_EDGE * len(pixels))

    @functools.cached_property
    def _squared_slopes(self) -> np.ndarray:
        """The lesser of the rises into and out of each pixel, if it lies between its neighbours."""
        values = self.prepared.values
        steepest = np.zeros((*values.shape[:3], 1), np.float32)
        for axis, lag in itertools.product(range(3), (1, 2)):
            lines = values.swapaxes(axis, 0)
            rises = lines[lag:] - lines[:-lag]
            squares = np.einsum("...k,...k->...", rises, rises)
            is_between = np.einsum("...k,...k->...", rises[lag:], rises[:-lag]) > 0
            inner = steepest.swapaxes(axis, 0)[lag:-lag, ..., 0]
            np.maximum(inner, is_between * np.minimum(squares[lag:], squares[:-lag]), out=inner)
        return self.sample(steepest)[:, 0]

    def has_structure(self) -> bool:
        """Whether more of the variance outlasts a wide blur than would in noise."""
        prepared = self.prepared
        values = np.where(np.isinf(prepared.limits)[..., None], prepared.evidence, prepared.values)
        mean = np.einsum("ij->j", inside_mask(values, prepared.weights), dtype=float)
        gaps = values - (mean / np.count_nonzero(self.inside)).astype(np.float32)

        def variance(count: int) -> float:
            window = window_holding(count, prepared.steps)
            sums = self.sample(window_sum(gaps, window, prepared.weights))
            return float(np.mean(sums**2 / self.sample(window_sum(self.inside[..., None], window))))

        of_noise = _STRUCTURE * (1 + (self.method.grain**2 - 1) / 8)  # A grain outlasts some blur.
        return variance(225) > of_noise * (variance(9) or math.inf)

    def mean(self, values: np.ndarray, count: int) -> np.ndarray:
        return window_mean(
            values, window_holding(count, self.prepared.steps), self.prepared.weights
        )

    def sample(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(-1, values.shape[-1]).take(self.places, axis=0).astype(float)


class _Levels:
    """How well some centres suit an image."""

    def __init__(self, image: _Image, centers: np.ndarray) -> None:
        self.image = image
        self.centers = centers
        self.gaps = squared_distances(centers, centers) + 1e-100
        scaled = centers / image.leeway
        self.has_twins = np.count_nonzero(squared_distances(scaled, scaled) < 1) > len(centers)

    @functools.cached_property
    def _densities(self) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """On the way from each centre to each other one: the density at the start, and halfway.

        The third array holds each centre's own pixels.
        """
        distances = squared_distances(self.image.rows, self.centers)
        least = distances.min(axis=0)
        members = [np.flatnonzero(row == least) for row in distances]
        peaks, valleys = np.empty((2, *self.gaps.shape))
        for k, own in enumerate(members):
            # 1 at this centre, and 0 halfway to each other one.
            places = (distances.take(own, axis=1) - least[own]) / self.gaps[k, :, None]
            peaks[k] = (abs(places - 1) < _BAND) @ self.image.flatness[own]
            valleys[k] = (places < _BAND) @ self.image.flatness[own]
        np.fill_diagonal(peaks, 1)
        np.fill_diagonal(valleys, 0)
        return peaks, valleys + valleys.T, members

    @property
    def n_peaks(self) -> int:
        """How many centres are parted by a valley from every denser one."""
        peaks, valleys, _ = self._densities
        is_on_slope = (peaks < peaks.T) & (valleys > _VALLEY * peaks)
        return int(np.count_nonzero(~is_on_slope.any(axis=1)))

    @functools.cached_property
    def valley(self) -> float:
        """The greatest density between two centres, relative to that at them; at most 1."""
        if len(self.centers) == 1:
            return 1.0
        peaks, valleys, _ = self._densities
        if not (peaks.all() and all(self.image.is_region(*each) for each in self._classes)):
            return 1.0
        return min(float((valleys / np.minimum(peaks, peaks.T)).max()), 1.0)

    @functools.cached_property
    def unexplained(self) -> float:
        """The share of the variance that is left about the nearest centres."""
        left = squared_distances(self.image.rows, self.centers).min(axis=0).mean()
        return float(left / (self.image.variance or np.inf))

    def is_short_of(self, one_more: "_Levels") -> bool:
        """Whether the image needs the further centre, though it makes no peak."""
        method = self.image.method
        count = len(self.centers)
        if count >= _MOST_WITHOUT_PEAKS:
            return False
        if count == 1 and method.field_kind and not method.object_width:
            # No field is fitted exactly, and what it leaves is not a second level.
            gap = math.sqrt(one_more.gaps[0, 1])
            if gap < max(*method.deviations, _FIELD_LEFT * method.contrast):
                return False
        if count == 1 and (one_more.unexplained < _NORMAL_SPLIT or self.image.has_structure()):
            return True
        if self._is_one_hue:
            return False
        has_spot = count < 3 and np.mean(self._misfits > _GLARING_DIFFERENCE) > _SPOT
        return bool(has_spot or np.mean(self._misfits > _PLAIN_DIFFERENCE) > _LARGE_AREA)

    def lacks_small_class(self, one_more: "_Levels") -> bool:
        """Whether the further centre takes few pixels, and explains nearly all that misfit."""
        is_open = 1 < len(self.centers) < _MOST_WITHOUT_PEAKS and not self._is_one_hue
        if not is_open or self.image.method.impulse_share > _CLUMPING:
            return False
        visible = np.count_nonzero(self._misfits > _VISIBLE_DIFFERENCE)
        moved = abs(self._shares - one_more._shares[1:]).sum()
        if visible < _FEWEST_PIXELS or moved > _MOST_MOVED:
            return False
        is_cured = np.count_nonzero(one_more._misfits > _VISIBLE_DIFFERENCE) < _CURED * visible
        return bool(is_cured) and not any(self.image.is_edge(*each) for each in one_more._classes)

    @property
    def _classes(self) -> Iterator[tuple[np.ndarray, float]]:
        """Each centre's pixels, and its squared distance to the nearest other centre."""
        return zip(self._densities[2], np.partition(self.gaps, 1, axis=1)[:, 1], strict=True)

    @property
    def _shares(self) -> np.ndarray:
        """Of the pixels, in rising order."""
        return np.sort([len(own) for own in self._densities[2]]) / len(self.image.rows)

    @property
    def _is_one_hue(self) -> bool:
        """Whether these are grey objects on a ground, which differ only in strength."""
        count, n_features = self.centers.shape
        return bool(self.image.method.polarity) and count > 1 and n_features == 1

    @functools.cached_property
    def _misfits(self) -> np.ndarray:
        """How far each pixel's surroundings are from their centres. Fine texture cancels out."""
        image = self.image
        values = image.prepared.values
        distances = squared_distances(image.prepared.rows, self.centers)
        labels = hard_labels((distances.max() + 1 - distances).T)  # Quicker than `argmin`.
        fitted = self.centers.astype(np.float32).take(labels, axis=0).reshape(values.shape)
        misfits = image.sample(image.mean(values - fitted, 49))
        if image.method.polarity and len(self.centers) > 1:
            # An object may be of any strength, so only its hue can misfit.
            nearest = labels[image.places]
            ground = np.bincount(nearest).argmax()
            hues = self.centers - self.centers[ground]
            hues /= np.linalg.norm(hues, axis=1, keepdims=True).clip(1e-12)
            hues = hues.take(nearest, axis=0)
            misfits -= hues * np.einsum("ij,ij->i", misfits, hues)[:, None]
            misfits[nearest == ground] = 0
        return np.sqrt(np.einsum("ij,ij->i", misfits, misfits)) / image.method.contrast
