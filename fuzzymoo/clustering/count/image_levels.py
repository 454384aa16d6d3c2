"""How many levels or colours a denoised image has.

Flat regions make peaks among the pixels' values. The count is the largest at which a valley lies
between every two centres. Shading and texture make no peaks, so from there the count rises while
the image has areas that plainly differ from their centres. Objects on a ground are one cluster
however they differ in strength, unless they make peaks or differ in hue.
"""

import math
from dataclasses import replace
from typing import Protocol, cast

import numpy as np

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.denoised import Denoised
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.common.optimizer_registry import SWAP
from fuzzymoo.filters.spacing import window_holding
from fuzzymoo.filters.windows import window_mean, window_sum
from fuzzymoo.objectives.data.nearest_centers import squared_distances

_USUAL_MOST = 10
_MOST_WITHOUT_PEAKS = 6
_MOST_PLAIN = 64  # Levels, which are looked for among `_TRAVERSED` pixels.
_TRAVERSED = 2000
_SHARP_DROP = 1.5  # Tuned. The valleys then confirm the count.
_ROUGH_SEARCH = f"{SWAP}:patience=1,tol=0.01,max_iter=8"
_SAMPLE = 32_768
_VALLEY = 0.6  # The density between two centres, over the lower of the densities at them.
_DEEP_VALLEY = 0.15  # Among objects of unequal strength, a shallower one comes by chance.
_BAND = 0.3  # Densities are counted in bands this wide, as a share of the centres' distance.
_FEWEST_PIXELS = 8
_THIN_SHARE = 0.01
_CORE = 0.1  # Inside a small region, values vary by less than this share of its contrast.
_CLUMPING = 0.35  # So many impulses make small, solid clumps by chance.
_RESOLUTION = 0.3  # In noise deviations: nearer levels than this can't be told apart.
_FIELD_LEFT = 0.1  # Of the range, which is mostly the field if there is one level.
_STRUCTURE = 4.0  # White noise has 1, and wide regions up to 25.
_NORMAL_SPLIT = 0.3  # The best two centres leave 0.36 of a normal distribution's variance.
# (difference from the centre, as a share of black to white; share of the image that shows it)
_PLAIN_AREA = (0.12, 0.05)
_GLARING_SPOT = (0.2, 0.001)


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
    """The fit to keep. Every count gets a rough search, and the chosen one the user's."""
    settings = solver.settings
    image = _Image(cast(Denoised, solver.prepared), method)
    least = settings.min_clusters or 1
    most = max(least, min(settings.max_clusters or _USUAL_MOST, solver.prepared.points.n_rows))
    rough = Settings(optimizer=_ROUGH_SEARCH, random_state=solver.seed)
    scout = Solver(solver.method, solver.prepared, rough)
    fits: dict[int, Fit] = {}
    centers = {}
    for count in range(least, most + 1):
        fit = scout.solve(count)
        found = fit.problem.points.frame.leave(fit.problem.centers(fit.x))
        if fits and image.has_twins(found):  # The fit has no use for this many centres.
            break
        fits[count] = fit
        centers[count] = found

    if settings.max_clusters is None and most in fits:
        many = image.plain_levels()
        if len(many) > most:
            fit = scout.solve(len(many), method.to_colours(many))
            fits[len(many)] = fit
            centers[len(many)] = fit.problem.points.frame.leave(fit.problem.centers(fit.x))

    valleys = {count: image.highest_valley(centers[count]) for count in fits if count > 1}
    limit = _DEEP_VALLEY if method.object_width else _VALLEY
    best = peaks = max((count for count in valleys if valleys[count] < limit), default=least)
    while best + 1 in fits and image.needs_more(centers[best], centers[best + 1]):
        best += 1
    runner_up = best + 1 if best + 1 in fits else None
    if best == peaks and valleys.get(best, 1) < limit:
        rule = f"largest count below {limit}"
        choice = CountChoice("valley-height", valleys, False, best, runner_up, rule=rule)
    else:
        left = {count: image.unexplained(centers[count]) for count in fits}
        rule = "objects on one ground" if method.polarity else "fewest that fit every area"
        choice = CountChoice("unexplained-variance", left, False, best, runner_up, rule=rule)
    start = fits[best].x if settings.optimizer == "auto" else None
    return replace(solver.solve_problem(fits[best].problem, start), count=choice)


class _Image:
    """Questions about how well some centres suit a `Denoised` image, put to a sample of pixels."""

    def __init__(self, prepared: Denoised, method: MeasuredMethod) -> None:
        self.prepared = prepared
        self.method = method
        self.steps = prepared.steps
        self.inside = prepared.weights
        if self.inside is None:
            self.inside = np.ones(prepared.values.shape[:3], bool)
        self.places = np.flatnonzero(self.inside)
        if len(self.places) > _SAMPLE:
            self.places = np.sort(np.random.default_rng(0).choice(self.places, _SAMPLE))

        # Blurring narrows the peaks. It is held to the noise's size, so that thin lines stay.
        self.leeway = (_RESOLUTION * np.array(method.deviations) + 1e-7).astype(np.float32)
        blurring = self._mean(prepared.values, 9) - prepared.values
        values = prepared.values + blurring.clip(-self.leeway, self.leeway)
        self.rows = self._sample(values)

        # Pixels on edges would fill the valleys, so they count for little.
        means, squares = (self._sample(self._mean(power, 9)) for power in (values, values**2))
        self.roughness = (squares - means**2).sum(axis=1).clip(0)
        self.flatness = (1 + self.roughness / (np.median(self.roughness) + 1e-6)) ** -2

    def has_twins(self, centers: np.ndarray) -> bool:
        gaps = squared_distances(centers / self.leeway, centers / self.leeway)
        return bool(np.count_nonzero(gaps < 1) > len(centers))

    def plain_levels(self) -> np.ndarray:
        """A colour in each level, if the flat pixels fall into tight groups; or else just one.

        Each next colour is the farthest from those before it. That distance drops sharply once
        every level has been visited.
        """
        flat = self.rows[self.flatness >= np.median(self.flatness)]
        flat = flat[:: len(flat) // _TRAVERSED | 1]
        nearest = np.full(len(flat), np.inf)
        visited: list[np.ndarray] = []
        squares = []
        while len(visited) <= _MOST_PLAIN and nearest.any():
            visited.append(flat[nearest.argmax()])
            nearest = np.minimum(nearest, np.square(flat - visited[-1]).sum(axis=1))
            squares.append(nearest.max())
        reaches = np.sqrt(squares) + np.linalg.norm(self.leeway)
        drops = (reaches[:-1] / reaches[1:])[_USUAL_MOST - 1 :]
        if not len(drops) or drops.max() < _SHARP_DROP:
            return flat[:1]
        return np.array(visited[: drops.argmax() + _USUAL_MOST + 1])

    def highest_valley(self, centers: np.ndarray) -> float:
        """The greatest density between two centres, relative to that at them; at most 1."""
        distances = squared_distances(self.rows, centers)
        least = distances.min(axis=0)
        gaps = squared_distances(centers, centers) + 1e-100
        peaks, valleys = np.empty((2, *gaps.shape))
        for k in range(len(centers)):
            own = np.flatnonzero(distances[k] == least)
            if not self._is_region(own, np.delete(gaps[k], k).min()):
                return 1.0
            # 1 at this centre, and 0 halfway to each other one.
            places = (distances[:, own] - least[own]) / gaps[k, :, None]
            peaks[k] = (abs(places - 1) < _BAND) @ self.flatness[own]
            valleys[k] = (places < _BAND) @ self.flatness[own]
        np.fill_diagonal(valleys, 0)
        np.fill_diagonal(peaks, 1)
        peaks = np.minimum(peaks, peaks.T)
        return min(float(((valleys + valleys.T) / peaks).max()), 1.0) if peaks.all() else 1.0

    def _is_region(self, pixels: np.ndarray, squared_gap: float) -> bool:
        """Whether these pixels, this far from the next centre, are more than denoising leaves."""
        if self.method.is_clean:
            return True
        if len(pixels) < _FEWEST_PIXELS:
            return False
        if len(pixels) > _THIN_SHARE * len(self.rows):
            return True
        if self.method.impulse_share > _CLUMPING:
            return False
        core = np.count_nonzero(self.roughness[pixels] < _CORE**2 * squared_gap)
        has_core = core >= _FEWEST_PIXELS and not self.method.polarity
        return bool(has_core or self.flatness[pixels].sum() >= 1)

    def unexplained(self, centers: np.ndarray) -> float:
        """The share of the variance that is left about the nearest centres."""
        left = squared_distances(self.rows, centers).min(axis=0).mean()
        return float(left / (self.rows.var(axis=0).sum() or np.inf))

    def needs_more(self, centers: np.ndarray, with_one_more: np.ndarray) -> bool:
        if len(centers) >= _MOST_WITHOUT_PEAKS:
            return False
        if len(centers) == 1 and self.method.field_kind and not self.method.object_width:
            # No field is fitted exactly, and what it leaves is not a second level.
            gap = np.linalg.norm(with_one_more[1] - with_one_more[0])
            if gap < max(*self.method.deviations, _FIELD_LEFT * self.method.contrast):
                return False
        if len(centers) == 1 and (
            self.unexplained(with_one_more) < _NORMAL_SPLIT
            or self._structure() > self._structure_of_noise()
        ):
            return True
        if self.method.polarity and len(centers) > 1 and centers.shape[1] == 1:
            return False
        misfit = self._misfit(centers)
        faults = [_PLAIN_AREA, _GLARING_SPOT] if len(centers) < 3 else [_PLAIN_AREA]
        return any(np.mean(misfit > difference) > share for difference, share in faults)

    def _misfit(self, centers: np.ndarray) -> np.ndarray:
        """How far each pixel's surroundings are from their centres. Fine texture cancels out."""
        values = self.prepared.values
        labels = squared_distances(self.prepared.rows, centers).argmin(axis=0)
        residual = values - centers.astype(np.float32).take(labels, axis=0).reshape(values.shape)
        misfits = self._sample(self._mean(residual, 49))
        if self.method.polarity and len(centers) > 1:
            # An object may be of any strength, so only its hue can misfit.
            nearest = labels[self.places]
            ground = np.bincount(nearest).argmax()
            hues = centers - centers[ground]
            hues /= np.linalg.norm(hues, axis=1, keepdims=True).clip(1e-12)
            misfits -= hues[nearest] * np.sum(misfits * hues[nearest], axis=1, keepdims=True)
            misfits[nearest == ground] = 0
        return np.linalg.norm(misfits, axis=1) / self.method.contrast

    def _structure_of_noise(self) -> float:
        """The most that noise shows. A grain outlasts part of the blur."""
        return _STRUCTURE * (1 + (self.method.grain**2 - 1) / 8)

    def _structure(self) -> float:
        """How much more of the variance outlasts a wide blur than would in white noise."""
        prepared = self.prepared
        values = np.where(np.isinf(prepared.limits)[..., None], prepared.evidence, prepared.values)
        gaps = values - values[self.inside].mean(axis=0, dtype=float)
        terms = np.concatenate([gaps, self.inside[..., None]], axis=-1, dtype=np.float32)

        def variance(count: int) -> float:
            sums = self._sample(window_sum(terms, window_holding(count, self.steps), self.inside))
            return float(np.mean(sums[:, :-1] ** 2 / sums[:, -1:].clip(1)))

        return variance(225) / (variance(9) or math.inf)

    def _mean(self, values: np.ndarray, count: int) -> np.ndarray:
        return window_mean(values, window_holding(count, self.steps), self.prepared.weights)

    def _sample(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(-1, values.shape[-1]).take(self.places, axis=0).astype(float)
