"""A weave's power spectrum, and the peaks in it by which one weave is told from another."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from fuzzymoo.filters.robust import median

_MOST_WINDOWS = 400
_STILL_RISING = 1.45  # Derived: a wave of period over 8 changes this much more in 4 pixels than 2.
_LEAST_SIDE = 96  # Chosen: pixels, of a reduced image.
_MOST_REDUCTION = 8
# Tuned on the sound AITEX crops.
LEAST_PIECE = 40  # Pixels across. In a smaller piece, the peaks run together.
_WINDOW = 96
_MOST_PEAKS = 24
_PRESENT = 6.0  # A peak has this many times the power of the frequencies around it,
_PROMINENT = 40.0  # and with this many, it shows in every piece of the cloth.
_DRIFT = 0.08  # Of a frequency: the cloth may be turned by 5 degrees, or be a little nearer.
# A line-scan camera's rows are as far apart as the cloth's speed makes them, which tilts a twill.
_TILT = 0.22
_LEAST_SHARED = 0.6


def power_spectrum(plane: np.ndarray, mask: np.ndarray, side: int) -> np.ndarray | None:
    """Welch's estimate, with a median over the windows so that a defect is no part of it.

    Parameters
    ----------
    plane, mask : ndarray of shape (rows, columns)
    side : int
        Of a window.

    Returns
    -------
    ndarray of shape (side, side // 2 + 1), or None if no window fits in the mask
    """
    if min(plane.shape) < side:
        return None
    step = max(side // 2, round(np.sqrt(plane.size / _MOST_WINDOWS)))
    windows, masks = (
        sliding_window_view(each, (side, side))[::step, ::step] for each in (plane, mask)
    )
    windows = windows[masks.all(axis=(2, 3))]
    if not len(windows):
        return None
    taper = np.hanning(side + 2)[1:-1].astype(np.float32)
    return np.median(np.abs(fft.rfft2(windows * np.outer(taper, taper))) ** 2, axis=0) + 1e-12


def oversampling(lightness: np.ndarray) -> int:
    """How many times a close-up must be reduced, for its threads to be a few pixels apart.

    Parameters
    ----------
    lightness : ndarray of shape (rows, columns)

    Returns
    -------
    int
    """

    def change(lag: int) -> np.ndarray:
        sides = (each[:: len(each) // 64 | 1] for each in (lightness, lightness.T))
        return np.array([median(np.abs(each[:, lag:] - each[:, :-lag])) for each in sides])

    scale = 1
    while min(lightness.shape) >= _LEAST_SIDE * (scale + 1) and scale < _MOST_REDUCTION:
        if not (change(4 * scale) > _STILL_RISING * change(2 * scale) + 1e-3).all():
            break
        scale += 1
    return scale


def spectral_peaks(log_lightness: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The strongest periodic components of a weave or a pattern. Felt has none.

    Parameters
    ----------
    log_lightness, mask : ndarray of shape (rows, columns)

    Returns
    -------
    ndarray of shape (peaks, 4)
        Cycles a pixel down and across, power, and prominence over the frequencies around.
    """
    if min(mask.shape) < LEAST_PIECE:
        return np.empty((0, 4))
    side = min(_WINDOW, min(mask.shape) // 4 * 2)
    detail = log_lightness - ndimage.uniform_filter(log_lightness, side // 2)
    half = power_spectrum(detail * mask, ndimage.maximum_filter(mask, side), side)
    if half is None:
        return np.empty((0, 4))
    power = np.hstack([half, np.roll(half[::-1, -2:0:-1], 1, axis=0)])
    around = ndimage.median_filter(power[::2, ::2], 7, mode="wrap").repeat(2, 0).repeat(2, 1)
    prominence = power / np.maximum(around, 1e-5 * power.max() + 1e-6)
    is_peak = (power == ndimage.maximum_filter(power, 3, mode="wrap")) & (prominence > _PRESENT)
    rows, columns = np.nonzero(is_peak[:, : half.shape[1]])
    frequencies = fft.fftfreq(side)
    strengths = ndimage.uniform_filter(power, 3, mode="wrap")[rows, columns]
    peaks = np.column_stack(
        [frequencies[rows], frequencies[columns], strengths, prominence[rows, columns]]
    )
    peaks = peaks[np.hypot(*peaks.T[:2]) > 2.5 / side]  # Slower ones may be folds or shadows.
    return peaks[np.argsort(-peaks[:, 2])[:_MOST_PEAKS]]


def is_same_weave(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the power in each weave's peaks lies at peaks of the other, either side up.

    Parameters
    ----------
    first, second : ndarray
        From `spectral_peaks`.

    Returns
    -------
    bool
    """
    face_down = second * (-1, 1, 1, 1)
    return any(
        min(_shared_power(first, each), _shared_power(each, first)) >= _LEAST_SHARED
        for each in (second, face_down)
    )


def _shared_power(peaks: np.ndarray, others: np.ndarray) -> float:
    if not (peaks[:, 3] > _PROMINENT).any():
        return 1.0
    if not len(others):
        return 0.0
    frequencies = peaks[:, None, :2]
    gaps = np.abs(frequencies - np.vstack([others[:, :2], -others[:, :2]]))
    gaps[..., 0] = np.maximum(gaps[..., 0] - _TILT * np.abs(frequencies[..., 1]), 0)
    is_near = np.hypot(*gaps.T).T < _DRIFT * np.hypot(*frequencies.T).T + 1.1 / _WINDOW
    # Focus moves power from peak to peak, but a faint harmonic can't stand for a main peak.
    found = (is_near * np.tile(others[:, 2] / others[:, 2].sum(), 2)).max(axis=1)
    return float(np.minimum(peaks[:, 2] / peaks[:, 2].sum(), 4 * found).sum())
