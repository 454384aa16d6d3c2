"""The papers' methods in plain NumPy and SciPy, with OpenCV's or scikit-image's non-local means.

Each is a generator that yields after every pass, so that a slow one can be stopped, and yields the
labels last. Data is (z, y, x, channels), a table being one line of pixels. They do less than ours:
one start, empty cells filled with the mean, and no choice among a front's members.
"""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.problem import Problem
from scipy.spatial.distance import cdist
from skimage.restoration import denoise_nl_means

from fuzzymoo.clustering.registry import METHODS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import skifcm_reference as reference

SEARCH_ROWS = 4096


class Job(NamedTuple):
    name: str
    pixels: np.ndarray
    inside: Any
    """The mask, or True."""
    count: int
    tolerance: float
    is_bytes: bool

    @property
    def rows(self):
        return self.pixels[self.inside].reshape(-1, self.pixels.shape[-1])


def non_local_means(job):
    """One pass, by OpenCV where it can."""
    pixels = job.pixels
    if job.is_bytes and len(pixels) == 1:
        means = cv2.fastNlMeansDenoising(pixels[0].astype(np.uint8), None, 30, 7, 21)
        return means.reshape(pixels.shape).astype(float)
    image, sizes = (pixels[0], (7, 10)) if len(pixels) == 1 else (pixels, (3, 3))
    means = denoise_nl_means(image, *sizes, np.ptp(pixels) * 30 / 255, channel_axis=-1)
    return means.reshape(pixels.shape)


def iterated(job, step, pixels, centers=None):
    """Until no centre moves by the tolerance times the spread. Returns the memberships."""
    rows = pixels.reshape(-1, pixels.shape[-1])[:: pixels.size // 10_000 + 1]
    if centers is None:
        parts = np.array_split(rows[rows.sum(axis=1).argsort()], job.count)
        centers = np.array([part.mean(axis=0) for part in parts])
    tolerance, u = job.tolerance * np.sqrt(rows.var(axis=0).sum()), None
    for _ in range(300):
        u, stepped, *_ = step(centers, u)
        moved, centers = np.abs(stepped - centers).max(), stepped
        yield
        if moved < tolerance:
            break
    return u


def weighted_fcm(job, pixels, weights):
    def step(centers, _):
        u = reference.memberships(reference.distances(pixels, centers), 2)
        return u, reference.means(pixels, weights * u**2)

    return iterated(job, step, pixels)


def staged(job):
    x, settings = job.pixels, METHODS[job.name].settings
    h2 = x.var(axis=(0, 1, 2)).sum()
    return iterated(job, lambda v, _: reference.skifcm_step(x, v, h2, job.inside, **settings), x)


def blended(job):
    x, filters = job.pixels, {"fcm-s1": reference.mean_filter, "fcm-s2": reference.median_filter}
    y, b = (filters[job.name](x), 3.8) if job.name in filters else (non_local_means(job), 6)
    if job.inside is not True:
        x, y = x[job.inside][None, None], y[job.inside][None, None]
    return iterated(job, lambda v, _: reference.fcm_s_step(x, y, v, b), x)


def flicm(job):
    def step(centers, u):
        u = reference.fcm_step(job.pixels, centers)[0] if u is None else u
        return reference.flicm_step(job.pixels, centers, u, job.inside)

    return iterated(job, step, job.pixels)


def filtered(job):
    """EnFCM and FRFCM, on the histogram if there is one channel."""
    z = (reference.enfcm_filter if job.name == "enfcm" else reference.frfcm_filter)(job.pixels)
    if z.shape[-1] == 1:
        levels, places = np.unique(z, return_inverse=True)
        sizes = np.bincount(places.ravel(), None if job.inside is True else job.inside.ravel())
        u = yield from weighted_fcm(job, levels.reshape(1, 1, -1, 1), sizes)
        u = u[:, 0, 0, places[..., 0]]
    else:
        u = yield from weighted_fcm(job, z, job.inside)
    if job.name == "frfcm":
        u = np.moveaxis(reference.median_filter(np.moveaxis(u, 0, -1)), -1, 0)
    return u


def fuzzified(job):
    u = 0.5 + (job.pixels - job.pixels.min()) / np.ptp(job.pixels) / 2
    powered = u**0.2
    v = ((1 - powered) / (1 + 2 * powered)) ** 5
    pi = 1 - u - v
    sets = [u - 0.1 * pi, u + 0.1 * pi] if job.name == "ivfcm" else [u, v, pi]
    return weighted_fcm(job, np.concatenate(sets, axis=-1), job.inside)


def search_rows(rows):
    """The histogram of one channel, or else a sample, and its weights."""
    if rows.shape[1] == 1:
        sizes, edges = np.histogram(rows, 256)
        return edges[:-1][sizes > 0, None], sizes[sizes > 0]
    rows = rows[:: max(1, len(rows) // SEARCH_ROWS)]
    return rows, np.ones(len(rows))


def searched(problem, algorithm, generations):
    algorithm.setup(problem, termination=("n_gen", generations), seed=0)
    while algorithm.has_next():
        algorithm.next()
        yield
    return algorithm.opt[0].X


class Centers(Problem):
    """A solution begins with `count` centres, as fractions of the bounding box."""

    def __init__(self, rows, count, n_switches, n_obj):
        (self.rows, self.weights), self.count = search_rows(rows), count
        self.low, self.spans = self.rows.min(axis=0), np.ptp(self.rows, axis=0)
        super().__init__(n_var=count * rows.shape[1] + n_switches, n_obj=n_obj, xl=0.0, xu=1.0)

    def centers(self, X):
        genes = X[:, : self.count * len(self.low)].reshape(len(X), self.count, -1)
        return self.low + genes * self.spans

    def distances(self, centers):
        d2 = cdist(centers.reshape(-1, len(self.low)), self.rows, "sqeuclidean")
        return np.maximum(d2, 1e-24).reshape(*centers.shape[:2], -1)


class TwoFuzzifiers(Centers):
    def _evaluate(self, X, out, *args, **kwargs):
        d2 = self.distances(self.centers(X))
        both = (d2**-2).sum(axis=1) ** -0.5 + (d2**-0.5).sum(axis=1) ** -2
        out["F"] = both @ self.weights / 2


class TwoObjectives(Centers):
    """Compactness and separation after one FCM step, for a whole population at once."""

    def __init__(self, rows, most=10):
        super().__init__(rows, most, most, 2)

    def membership(self, centers, active):
        d2 = self.distances(centers)
        affinity = active[..., None] / d2
        return affinity / affinity.sum(axis=1, keepdims=True), d2

    def decode(self, X):
        switches = X[:, -self.count :]
        active = (switches > 0.5) | (switches >= np.sort(switches)[:, -2:-1])
        pulls = self.membership(self.centers(X), active)[0] ** 2 * self.weights
        return pulls @ self.rows / np.maximum(pulls.sum(axis=2, keepdims=True), 1e-300), active

    def _evaluate(self, X, out, *args, **kwargs):
        centers, active = self.decode(X)
        u, d2 = self.membership(centers, active)
        compactness = (u * u * d2) @ self.weights / np.maximum(u @ self.weights, 1e-300)
        others = active[:, None] & ~np.eye(self.count, dtype=bool)
        gaps = np.maximum(((centers[:, :, None] - centers[:, None]) ** 2).sum(axis=3), 1e-24)
        separation = active / (others / gaps).sum(axis=2)
        out["F"] = np.column_stack([compactness.sum(axis=1), -separation.sum(axis=1)])


def on_a_front(job):
    """Stock NSGA-II over 2 to 10 clusters, and the nearness of one member's centres."""
    problem = TwoObjectives(job.rows)
    x = yield from searched(problem, NSGA2(pop_size=50), 100)
    centers, active = problem.decode(x[None])
    return -reference.distances(job.pixels, centers[active])


def mifca(job):
    """Two passes of the filter, as in ours, but with no search for impulses."""
    is_table = job.pixels.shape[1] == 1
    for _ in range(0 if is_table else 2):
        job = job._replace(pixels=non_local_means(job))
        yield
    return (yield from on_a_front(job))


def msfca(job):
    """The second distance is a column of its own."""
    gap = non_local_means(job) - job.pixels
    residual = np.linalg.norm(gap, axis=-1, keepdims=True) * np.sqrt(6) / 7
    return on_a_front(job._replace(pixels=np.concatenate([job.pixels + gap * 6 / 7, residual], -1)))


def type2(job):
    """Karnik-Mendel reduction by cumulative sums over each sorted column."""
    rows, start = job.rows, None
    if job.name == "pso-it2fcm":
        problem = TwoFuzzifiers(rows, job.count, 0, 1)
        start = problem.centers((yield from searched(problem, PSO(pop_size=50), 160))[None])[0]
    orders = rows.argsort(axis=0).T

    def switched_means(x, left, right):
        def summed(left, right):
            return np.cumsum(left - right, axis=1) + right.sum(axis=1, keepdims=True)

        return summed(left * x, right * x) / summed(left, right)

    def step(centers, _):
        d2, stepped = cdist(centers, rows, "sqeuclidean"), np.empty_like(centers)
        both = [reference.memberships(d2, m) ** 2 for m in (1.5, 3)]
        bounds = np.minimum(*both), np.maximum(*both)
        for column, order in enumerate(orders):
            x, (lower, upper) = rows[order, column], (each[:, order] for each in bounds)
            least = switched_means(x, upper, lower).min(axis=1)
            stepped[:, column] = (least + switched_means(x, lower, upper).max(axis=1)) / 2
        return both[0], stepped

    return (yield from iterated(job, step, job.pixels, start))


PLAIN = {
    **dict.fromkeys(["skifcm", "kfcm", "gfcm", "ifcm", "kifcm", "sfcm", "sifcm"], staged),
    **dict.fromkeys(["fcm-s1", "fcm-s2", "fcm-nls"], blended),
    **dict.fromkeys(["enfcm", "frfcm"], filtered),
    "flicm": flicm,
    **dict.fromkeys(["ivfcm", "ifcm-xu-wu"], fuzzified),
    **dict.fromkeys(["it2fcm", "pso-it2fcm"], type2),
    **dict.fromkeys(["mifca", "mifca-published"], mifca),
    "movga": on_a_front,
    "msfca": msfca,
}


def passes(name, pixels, mask, count, tolerance):
    """Yields None after each pass of the named method, and then the labels."""
    is_bytes, pixels = pixels.dtype == np.uint8, pixels.astype(float)
    if np.isnan(pixels).any():
        pixels = np.where(np.isnan(pixels), np.nanmean(pixels, axis=(0, 1, 2)), pixels)
    job = Job(name, pixels, True if mask is None else mask, count, tolerance, is_bytes)
    u = yield from PLAIN[name](job)
    yield u.argmax(axis=0)
