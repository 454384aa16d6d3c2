"""The deviation of an image's Gaussian noise, measured past edges, impulses and clipping."""

import math

import numpy as np

from fuzzymoo.filters.robust import median, quantile, robust_deviation
from fuzzymoo.filters.windows import window_count, window_sum

_SCORES = np.linspace(-6, 6, 241)  # In deviations.
_BELOW = np.array([math.erfc(-score / math.sqrt(2)) / 2 for score in _SCORES])
_HAZARD = np.exp(-(_SCORES**2) / 2) / math.sqrt(2 * math.pi) / _BELOW

_AROUND = (1, 5, 5)  # The cells that say how calm and how bright a cell is.
_CALMEST_SHARE = 0.1
_CHEQUERED = 2.0  # Diagonal detail over slopes. Noise has 1, and pictures less.
_BANDS = 8
_FEWEST_CELLS = 16
_ENOUGH_CELLS = 1000


def clipping_chance(score: np.ndarray) -> np.ndarray:
    """The chance that standard normal noise carries a value past a bound `score` away."""
    return np.interp(-score, _SCORES, _BELOW, left=0)


def clipped_excess(score: np.ndarray) -> np.ndarray:
    """How far past that bound it then lands, on average."""
    return np.interp(-score, _SCORES, _HAZARD + _SCORES, left=0)


def noise_level(values: np.ndarray, usable: np.ndarray, room: np.ndarray) -> float:
    """The noise's standard deviation in one channel. All three arrays are (z, y, x).

    `usable` leaves out masked pixels, impulses and clipped values. `room` is how far the
    noise-free value is from being clipped.

    The diagonal Haar detail of a 2 x 2 cell has the noise's variance, and in white noise it is
    independent of the other details. So these can choose the calmest cells without a bias.
    """
    a, b, c, d = _corners(np.where(usable, values, 0))
    whole = np.logical_and.reduce(_corners(usable & (room > 0)))
    constant = whole & (a == b) & (a == c) & (a == d)
    # A drawing, or a noisy picture on a plain ground: only white noise in the rest would count.
    if has_plain_areas := np.count_nonzero(constant) > np.count_nonzero(whole) / 3:
        whole &= (a != b) & (a != c) & (a != d) & (b != c)
    if np.count_nonzero(whole) < max(_FEWEST_CELLS, 0.005 * np.count_nonzero(usable)):
        return 0.0
    slopes = ((a + b - c - d) ** 2 + (a - b + c - d) ** 2) / 8
    counts = window_count(whole, _AROUND)[whole]
    activity, brightness = (
        window_sum((each * whole)[..., None], _AROUND)[..., 0][whole] / counts
        for each in (slopes, a + b + c + d)
    )
    details = (a - b - c + d)[whole] / 2
    room = _corners(room)[0][whole]
    if robust_deviation(details) > _CHEQUERED * (sloping := math.sqrt(activity.mean())):
        return sloping  # The diagonal detail holds a pattern, and the slopes only the noise.
    white = _noise_by_brightness(details, activity, brightness)
    return white if has_plain_areas else max(white, _noise_where_calm(details, activity, room))


def _noise_where_calm(details: np.ndarray, activity: np.ndarray, room: np.ndarray) -> float:
    # Clipping calms the noise too, so cells with little room come last.
    rank = activity / _surviving_variance(room, np.sqrt(activity.mean()))
    calm = rank <= quantile(rank, max(_CALMEST_SHARE, min(1, _ENOUGH_CELLS / len(rank))))
    details = details[calm]
    room = room[calm]
    deviation = 0.0
    for _ in range(3):
        restored = details / np.sqrt(_surviving_variance(room, deviation))
        deviation = robust_deviation(restored)
    return deviation


def _noise_by_brightness(
    details: np.ndarray, activity: np.ndarray, brightness: np.ndarray
) -> float:
    """The deviation over the bands of brightness that hold only white noise, or 0 if they are few.

    Speckle and photon noise grow with brightness, so there the calmest cells are just the darkest.
    Detail in a picture makes stronger slopes than diagonals; white noise makes them equal.
    """
    bands = (brightness - brightness.min()) * (_BANDS / (1.001 * np.ptp(brightness) or 1))
    bands = bands.astype(np.uint8)
    cells = squares = 0.0
    for band in range(_BANDS):
        own = np.flatnonzero(bands == band)
        if len(own) < _ENOUGH_CELLS / 4:
            continue
        variance = robust_deviation(details[own]) ** 2
        if median(activity[own]) < 1.2 * variance:
            cells += len(own)
            squares += len(own) * variance
    return math.sqrt(squares / cells) if cells > len(details) / 2 else 0.0


def _corners(values: np.ndarray) -> list[np.ndarray]:
    """The four pixels of each 2 x 2 cell."""
    _, height, width = values.shape
    parts = [
        np.s_[:, y : height - 1 + y : 2, x : width - 1 + x : 2] for y in (0, 1) for x in (0, 1)
    ]
    return [values[part].copy() for part in parts]


def _surviving_variance(room: np.ndarray, deviation: float) -> np.ndarray:
    """The variance of standard normal noise, once its clipped values are left out."""
    return np.interp(room / (deviation + 1e-12), _SCORES, 1 - _HAZARD * (_HAZARD + _SCORES))
