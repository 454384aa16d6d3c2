"""What the scene filters share: a clean image in 0..1, its colour planes, and its cells.

An image is float32 (rows, columns, channels), planes are (planes, rows, columns), and `mask` is
a boolean (rows, columns) that is true where a pixel counts.
"""

import functools

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from fuzzymoo.filters import restoration
from fuzzymoo.filters.spikes import range_without_outliers

_MARGIN = 2  # In ranges, as for `range_without_outliers`: what lies beyond is a hot pixel.
_STRIP = 3  # Chosen: length over width.
_DENSE_BLUR = 55  # Measured: on planes up to about this many blurs wide, a matrix is quicker.
_FLAT_STEPS = np.array([np.inf, 1.0, 1.0])
# Tuned on clean photographs, whose highlights pass for salt, and whose grain for noise.
# Shares of salt and of pepper.
_FEWEST_OF_BOTH = 0.0005
_FEWEST_OF_ONE = 0.01
_SAMPLED_BANDS = 6
_SAMPLED_PIXELS = 12_000  # Enough to tell 0.1% of impulses from none.


def value_range(pixels: np.ndarray, mask: np.ndarray) -> tuple[float, float]:
    """The values that stand for black and white, whatever the pixels' type.

    Parameters
    ----------
    pixels : ndarray of shape (rows, columns, channels)
    mask : ndarray of bool

    Returns
    -------
    black, white : float
        Zero or the least value, and the largest. Hot pixels don't count.
    """
    least, white, _ = range_without_outliers(pixels[None], None if mask.all() else mask[None])
    black = min(least, 0.0)
    return black, white if white > black else black + 1


def scaled(pixels: np.ndarray, mask: np.ndarray, black: float, white: float) -> np.ndarray:
    """The image in 0..1, with each masked pixel taken from the nearest that counts.

    Parameters
    ----------
    pixels : ndarray of shape (rows, columns, channels)
    mask : ndarray of bool
    black, white : float

    Returns
    -------
    ndarray of float32
    """
    image = filled(pixels, mask).astype(np.float32)
    image -= black
    image /= white - black
    return image.clip(-_MARGIN, 1 + _MARGIN, out=image)


def filled(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Values with each unknown place taken from the nearest known one.

    Parameters
    ----------
    values : ndarray of shape (rows, columns, ...)
    known : ndarray of bool, of shape (rows, columns)

    Returns
    -------
    ndarray
    """
    if known.all():
        return values
    nearest = ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True)
    return values[nearest[0], nearest[1]]


def without_impulses(image: np.ndarray) -> tuple[np.ndarray, float]:
    """Repair salt and pepper, if a few bands of one channel show that there is any.

    Parameters
    ----------
    image : ndarray of shape (rows, columns, channels)

    Returns
    -------
    image : ndarray
    deviation : float
        Of the Gaussian noise, which is left in. A fine texture reads as noise too.
    """
    sample = _bands_of_rows(image[..., image.shape[-1] // 2, None])
    (noise,) = restoration.measure(sample[None], None, _FLAT_STEPS)
    shares = noise.low.share, noise.high.share
    if min(shares) >= _FEWEST_OF_BOTH or max(shares) >= _FEWEST_OF_ONE:
        image = restoration.repaired(image[None], None, _FLAT_STEPS, [noise] * image.shape[-1])[0]
    return image, noise.deviation


def denoised(planes: np.ndarray, deviation: float) -> np.ndarray:
    """Non-local means, as in the default method.

    Parameters
    ----------
    planes : ndarray of shape (channels, rows, columns)
    deviation : float
        Of their Gaussian noise.

    Returns
    -------
    ndarray
    """
    volume = np.ascontiguousarray(np.moveaxis(planes, 0, -1)[None])
    smooth = restoration.denoised(volume, None, _FLAT_STEPS, [deviation] * len(planes))
    return np.moveaxis(smooth[0], -1, 0)


def _bands_of_rows(image: np.ndarray) -> np.ndarray:
    height, width, _ = image.shape
    band = max(8, 2 * (_SAMPLED_PIXELS // (2 * _SAMPLED_BANDS * width)))
    if height <= band * _SAMPLED_BANDS:
        return image
    starts = np.linspace(0, height - band, _SAMPLED_BANDS + 2).astype(int)[1:-1]
    return image[(starts[:, None] + np.arange(band)).ravel()]


def is_strip(shape: tuple[int, ...]) -> bool:
    """Whether an image of this shape is long and narrow, as a line-scan camera's are."""
    return max(shape) >= _STRIP * min(shape)


def warp_axis(shape: tuple[int, ...]) -> int:
    """The axis along which a cloth's edges run: down the image, unless it is an upright strip."""
    return int(is_strip(shape) and shape[0] > shape[1])


def opponent_planes(image: np.ndarray) -> np.ndarray:
    """Lightness, and up to two planes of hue: the first cosine components across the channels.

    For RGB these are the mean, red against blue, and green against both.

    Parameters
    ----------
    image : ndarray of shape (rows, columns, channels)

    Returns
    -------
    ndarray of shape (planes, rows, columns)
    """
    channels = image.shape[-1]
    basis = fft.dct(np.eye(channels, dtype=np.float32), axis=0, norm="ortho")[:3] / channels**0.5
    return np.tensordot(basis, image, (1, 2))


def reduced(image: np.ndarray, scale: int) -> np.ndarray:
    """An image of shape (rows, columns, channels), at 1 / scale of its size."""
    return np.moveaxis(block_means(np.moveaxis(image, -1, 0), scale), 0, -1)


def block_means(planes: np.ndarray, side: int) -> np.ndarray:
    """The mean of each square cell. Those at the far edges may be cut short.

    Parameters
    ----------
    planes : ndarray of shape (..., rows, columns)
    side : int

    Returns
    -------
    ndarray of float32
    """
    flat = planes.reshape(-1, *planes.shape[-2:]).astype(np.float32, copy=False)
    means = np.array([Image.fromarray(plane).reduce(side) for plane in flat])
    return means.reshape(*planes.shape[:-2], *means.shape[1:])


def to_pixels(cells: np.ndarray, side: int, shape: tuple[int, ...]) -> np.ndarray:
    """Interpolate between the middles of cells: the way back from `block_means`.

    Parameters
    ----------
    cells : ndarray of shape (..., rows of cells, columns of cells)
    side : int
    shape : tuple
        The pixels' rows and columns.

    Returns
    -------
    ndarray of float32
    """
    height, width = shape
    box = 0, 0, width / side, height / side
    flat = cells.reshape(-1, *cells.shape[-2:]).astype(np.float32, copy=False)
    planes = np.empty((len(flat), height, width), np.float32)
    for plane, source in zip(planes, flat, strict=True):
        enlarged = Image.fromarray(source).resize((width, height), Image.Resampling.BILINEAR, box)
        plane[:] = np.asarray(enlarged)
    return planes.reshape(*cells.shape[:-2], height, width)


def blurred(planes: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of each plane.

    Parameters
    ----------
    planes : ndarray of shape (..., rows, columns)
    sigma : float

    Returns
    -------
    ndarray
    """
    rows, columns = planes.shape[-2:]
    if max(rows, columns) > _DENSE_BLUR * (1 + sigma):
        return ndimage.gaussian_filter(planes, sigma, truncate=3, axes=(-2, -1))
    return _blur_matrix(rows, sigma) @ planes @ _blur_matrix(columns, sigma).T


@functools.lru_cache(maxsize=64)
def _blur_matrix(length: int, sigma: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(np.eye(length, dtype=np.float32), sigma, 0, truncate=3)


def resized(planes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Planes at another size: averaged over boxes if smaller, and interpolated if larger.

    Parameters
    ----------
    planes : ndarray of shape (planes, rows, columns)
    shape : tuple
        The new rows and columns.

    Returns
    -------
    ndarray of float32
    """
    planes = planes.astype(np.float32, copy=False)
    if planes.shape[1:] == shape:
        return planes
    is_smaller = shape[0] * shape[1] < planes[0].size
    resampling = Image.Resampling.BOX if is_smaller else Image.Resampling.BICUBIC
    size = shape[1], shape[0]
    return np.array([Image.fromarray(plane).resize(size, resampling) for plane in planes])


def lab_planes(image: np.ndarray) -> np.ndarray:
    """CIELab for RGB, and opponent planes on the same scale for any other number of channels.

    Parameters
    ----------
    image : ndarray of shape (rows, columns, channels)

    Returns
    -------
    ndarray of shape (planes, rows, columns)
    """
    if image.shape[-1] != 3:
        return 100 * opponent_planes(image)
    from skimage.color import rgb2lab

    return np.ascontiguousarray(np.moveaxis(rgb2lab(np.clip(image, 0, 1, order="C")), -1, 0))
