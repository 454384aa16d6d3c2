"""Stripes, checks and prints: each place is predicted by the median of its repeats."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, ndimage

from fuzzymoo.filters.robust import median, quantile
from fuzzymoo.filters.scenes.images import block_means, blurred, to_pixels, warp_axis
from fuzzymoo.filters.scenes.shading import robust_fit, surface_terms

# Tuned on drawn patterns, and on AITEX's plain fabrics. Lengths are in pixels at half size.
_WEAVE_BLUR = 2.0  # Leaves a tenth of a period of 12 full pixels, and nothing of one of 8.
_WEAVE_UNIT = 8  # This change in the log contrast of the weave is as plain as 1 in log lightness.
_SLANT_UNIT = 16  # Likewise.
_FAINTEST_SLOPE = 0.003  # The root mean square, of log lightness, in the faintest pattern.
_LEAST_CORRELATION = 0.55
_NEAR_BEST = 0.8  # Of the best correlation: a shift with less is no repeat.
_LONGEST_REPEAT = 0.42  # Of the image, which then holds over two.
_SPACING = 24  # Between the shifts, so that one defect is in few of the copies.
_SAME_THREAD = 0.8  # Discounts a shift onto the same rows or columns, along which defects run.
_MOST_SHIFTS = 6  # Each is used both ways.
_MOST_CANDIDATES = 20_000
_CELL = 4
_RIM = 5  # The blur makes up what lies beyond the image, this far in.
_WRINKLE_BLUR = 2.5  # Cells.
_ALIGNING_STEPS = 4
_BOLD = 0.1  # In log lightness.
_MISPLACEMENT = 0.18  # Full pixels: the deviation of an edge's place, once the copies are aligned.


def without_pattern(
    planes: np.ndarray, slants: np.ndarray, mask: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Subtract whatever repeats across the image, if anything coarser than a weave does.

    Parameters
    ----------
    planes : ndarray of shape (planes, rows, columns)
        Log lightness, any planes of hue, and the log contrast of the weave.
    slants : ndarray
        At half the size: planes that show how the threads lie, which is all of a herringbone.
    mask : ndarray of bool

    Returns
    -------
    planes : ndarray
        As they would be if the cloth were plain.
    uncertainty : ndarray
        The deviation that is left in them by the pattern's edges, which never quite coincide.
    """
    units = np.array([1] * (len(planes) - 1) + [_WEAVE_UNIT], np.float32)
    guide = np.concatenate([block_means(planes, 2) / units[:, None, None], slants / _SLANT_UNIT])
    guide = blurred(guide, _WEAVE_BLUR)
    shifts = repeat_shifts(guide, block_means(mask, 2) > 0.5)
    if not len(shifts):
        return planes, np.zeros_like(planes)
    guide = _principal_plane(guide)
    is_cloth = _short_of_the_backing(guide, mask, np.hypot(*shifts.T).min())
    known = np.where(mask & is_cloth, planes, np.nan)
    is_trusted = ndimage.minimum_filter(block_means(is_cloth, 2), 2 * _RIM + 1, mode="constant")
    flows = [_optical_flow(guide, is_trusted > 0.5, shift) for shift in (*shifts, *-shifts)]
    pattern = _median_of_copies(planes, known, flows, units)
    # A bold defect moves the median a little at each repeat, so it is left out of a second one.
    departures = np.abs(blurred((planes - pattern)[:-1], 2)).max(axis=0)
    if (is_bold := departures > max(_BOLD, 8 * median(departures))).any():
        sound = np.where(ndimage.maximum_filter(is_bold, 5), np.nan, known)
        pattern = _median_of_copies(planes, sound, flows, units)
    smooth = blurred(pattern, 1.5)
    residuals = planes - pattern
    # A camera's noise is a larger fraction of a dark stripe, so that is scaled down.
    residuals[:-1] *= np.exp(np.minimum(smooth[0] - quantile(smooth[0][mask], 0.6), 0))
    slopes = blurred(np.hypot(*np.gradient(smooth, axis=(1, 2))), 2)
    # Any edge may lie just outside the image.
    depth = ndimage.distance_transform_cdt(np.pad(is_cloth, 1))[1:-1, 1:-1]
    slopes += slopes.max(axis=(1, 2), keepdims=True) * np.exp(-depth / _RIM, dtype=np.float32)
    levels = np.nanmean(known, axis=(1, 2), keepdims=True)
    return np.where(is_cloth, levels + residuals, planes), _MISPLACEMENT * slopes


def _short_of_the_backing(guide: np.ndarray, mask: np.ndarray, repeat: float) -> np.ndarray:
    """False in a band at either side that has no pattern for longer than a repeat."""
    along = warp_axis(mask.shape)
    steepness = np.hypot(*np.gradient(guide)).mean(axis=along)
    patterned = np.flatnonzero(steepness >= quantile(steepness, 0.75) / 3)
    is_cloth = np.ones(mask.shape[1 - along], bool)
    if patterned[0] > repeat:
        is_cloth[: 2 * (patterned[0] + 2 * _RIM)] = False
    if patterned[-1] < len(steepness) - repeat:
        is_cloth[2 * (patterned[-1] - 2 * _RIM) :] = False
    is_cloth = np.broadcast_to(np.expand_dims(is_cloth, along), mask.shape)
    return is_cloth if (is_cloth & mask).any() else np.ones_like(mask)


def repeat_shifts(planes: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The shifts that bring a pattern back onto itself: peaks of its slopes' autocorrelation.

    Parameters
    ----------
    planes : ndarray of shape (planes, rows, columns)
    mask : ndarray of bool

    Returns
    -------
    ndarray of shape (shifts, 2)
        Down and across, well apart from each other. Plain cloth has none.
    """
    if min(mask.shape) < 4 * _CELL or not mask.any():
        return np.empty((0, 2), int)
    slopes = np.concatenate(np.gradient(planes, axis=(1, 2))) * mask
    steepness = np.sqrt(np.square(slopes).sum(axis=0))
    if np.square(steepness[mask]).sum() <= _FAINTEST_SLOPE**2 * mask.sum():
        return np.empty((0, 2), int)
    slopes /= np.maximum(steepness, quantile(steepness[mask], 0.9)) + 1e-9  # Tames a bold defect.
    correlation = _autocorrelation(slopes, mask)

    reach = (_LONGEST_REPEAT * np.array(mask.shape)).astype(int)
    down, across = np.ogrid[: reach[0] + 1, -reach[1] : reach[1] + 1]
    shifts = np.argwhere(correlation[down, across] > _LEAST_CORRELATION) - (0, reach[1])
    shifts = shifts[np.argsort(np.hypot(*shifts.T), kind="stable")[:_MOST_CANDIDATES]]
    peaks = correlation[*shifts.T]
    # A line matches itself all the way along, and two like spots match only once.
    on_the_way = np.rint(np.linspace(0, 1, 24)[:, None, None] * shifts).astype(int)
    has_gap = correlation[on_the_way[..., 0], on_the_way[..., 1]].min(axis=0) < peaks / 2
    recurs = correlation[*(2 * shifts).T] > 0.7 * peaks
    if not (has_gap & recurs).any():
        return shifts[:0]

    scores = np.where(has_gap & (peaks > _NEAR_BEST * peaks[has_gap].max()), peaks, 0)
    chosen = [np.zeros(2, int)]
    while len(chosen) <= _MOST_SHIFTS:
        for taken in (chosen[-1], -chosen[-1]):
            scores[np.hypot(*(shifts - taken).T) < _SPACING] = 0
            scores[(np.abs(shifts - taken) < _RIM).any(axis=1)] *= _SAME_THREAD
        if not scores.any():
            break
        chosen.append(shifts[scores.argmax()])
    return np.array(chosen)[1:]


def _autocorrelation(planes: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Over the part that overlaps at each shift. Negative shifts index from the end."""
    shape = [fft.next_fast_len(2 * n, real=True) for n in mask.shape]
    products, overlaps = (
        fft.irfft2(np.square(np.abs(fft.rfft2(each, shape))).sum(axis=0), shape)
        for each in (planes, mask[None].astype(np.float32))
    )
    covariance = products / np.maximum(overlaps, 0.02 * overlaps[0, 0])
    return covariance / covariance[0, 0]


def _median_of_copies(
    planes: np.ndarray, source: np.ndarray, flows: list[np.ndarray], units: np.ndarray
) -> np.ndarray:
    """Of the planes and of each displaced `source`, sorted in place since they fill much memory."""
    copies = np.empty((1 + len(flows), *planes.shape), np.float32)
    copies[0] = planes
    for copy, flow in zip(copies[1:], flows, strict=True):
        copy[:] = _aligned_copy(source, flow, units)
    counts = np.count_nonzero(~np.isnan(copies), axis=0)
    copies.sort(axis=0)  # NaN goes last.
    return np.take_along_axis(copies, np.array([(counts - 1) // 2, counts // 2]), 0).mean(axis=0)


def _aligned_copy(planes: np.ndarray, flow: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The planes from a repeat away, under the light of here. NaN where that is off the image."""
    copy = _displaced(planes, to_pixels(2 * flow, 2 * _CELL, planes.shape[1:]))
    differences = block_means(planes - copy, 2 * _CELL)
    shape = differences.shape[1:]
    differences = differences.reshape(len(planes), -1).T
    known = ~np.isnan(differences[:, 0])
    # A quadratic surface and its shifted self differ by a plane.
    terms = np.column_stack([np.ones(len(known)), np.delete(surface_terms(shape), (2, 3, 4), 1)])
    if known.sum() < 4 * terms.shape[1]:
        return np.full_like(copy, np.nan)
    light = terms @ robust_fit(terms[known], differences[known], 0.03 * units)[0]
    return copy + to_pixels(light.T.reshape(-1, *shape), 2 * _CELL, planes.shape[1:])


def _principal_plane(planes: np.ndarray) -> np.ndarray:
    """The mixture of the planes that has the steepest slopes."""
    slopes = np.reshape(np.stack(np.gradient(planes, axis=(1, 2)), 1), (len(planes), -1))
    return np.tensordot(np.linalg.eigh(slopes @ slopes.T)[1][:, -1], planes, 1)


def _optical_flow(guide: np.ndarray, mask: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """(2, rows of cells, columns of cells): the shift as it follows wrinkles (Lucas and Kanade)."""
    down, across = np.gradient(guide)
    steepness = down**2 + across**2
    guide = np.where(mask, guide, np.nan)
    flow = shift[:, None, None] + np.zeros_like(block_means(guide, _CELL))
    for _ in range(_ALIGNING_STEPS):
        errors = guide - _displaced(guide[None], to_pixels(flow, _CELL, guide.shape))[0]
        is_known = ~np.isnan(errors)
        errors[~is_known] = 0
        light, share = _pooled([errors, is_known])
        errors -= to_pixels(light / (share + 1e-6), _CELL, guide.shape)
        # Cauchy's weights, so that a defect doesn't drag the copy.
        weights = is_known / (1 + errors**2 / (steepness + steepness.mean()))
        products = down**2, down * across, across**2, errors * down, errors * across
        yy, xy, xx, y, x = _pooled(weights * products)
        ridge = 0.03 * (yy + xx) + 0.002 * steepness.mean()  # Along a stripe, nothing tells.
        yy += ridge
        xx += ridge
        flow += np.array([xx * y - xy * x, yy * x - xy * y]) / (yy * xx - xy**2)
    return flow


def _pooled(planes: ArrayLike) -> np.ndarray:
    return blurred(block_means(np.asarray(planes), _CELL), _WRINKLE_BLUR)


def _displaced(planes: np.ndarray, flow: np.ndarray) -> np.ndarray:
    places = np.indices(flow.shape[1:], np.float32) + flow
    return np.array([ndimage.map_coordinates(p, places, order=1, cval=np.nan) for p in planes])
