"""The noises that segmentation methods are tested against."""

import math

import numpy as np
from numpy.typing import ArrayLike

NOISES = ("gaussian", "salt-and-pepper", "mixed", "speckle", "rician")


def add_noise(
    image: ArrayLike,
    kind: str = "gaussian",
    *,
    variance: float = 0.01,
    amount: float = 0.1,
    value_range: tuple[float, float] | None = None,
    random_state: int | np.random.Generator | None = 0,
) -> np.ndarray:
    """A noisy copy of the image, of the same type and clipped to `value_range`.

    Parameters
    ----------
    image : array_like
    kind : {"gaussian", "salt-and-pepper", "mixed", "speckle", "rician"}
        "mixed" is Gaussian noise, then salt and pepper.
    variance : float, default 0.01
        On a scale where the range is 0 to 1.
    amount : float, default 0.1
        The share of the values that become salt or pepper, each channel's on its own.
    value_range : (float, float), optional
        By default all of uint8 or uint16, and otherwise 0 to 1, widened to hold the image.
    random_state : int, numpy Generator or None, default 0

    Returns
    -------
    ndarray

    Examples
    --------
    >>> import numpy as np
    >>> from fuzzymoo.imaging import add_noise
    >>> noisy = add_noise(np.full((50, 50), 100, np.uint8), "salt-and-pepper")
    >>> np.unique(noisy).tolist()
    [0, 100, 255]
    """
    from skimage.util import random_noise

    if kind not in NOISES:
        raise ValueError(f"unknown noise {kind!r}: choose from {', '.join(NOISES)}")
    if not 0 <= variance < math.inf:
        raise ValueError(f"variance must be 0 or more, not {variance!r}")
    if not 0 <= amount <= 1:
        raise ValueError(f"amount must be between 0 and 1, not {amount!r}")
    image = np.asarray(image)
    low, high = map(float, value_range or _default_range(image))
    if not -math.inf < low < high < math.inf:
        raise ValueError(f"value_range must be finite and rising, not {(low, high)}")

    rng = np.random.default_rng(random_state)
    noisy = np.clip((image.astype(float) - low) / (high - low), 0, 1)
    if kind in ("gaussian", "mixed"):
        noisy = random_noise(noisy, "gaussian", rng=rng, var=variance)
    if kind in ("salt-and-pepper", "mixed"):
        noisy = random_noise(noisy, "s&p", rng=rng, amount=amount)
    if kind == "speckle":
        noisy = random_noise(noisy, "speckle", rng=rng, var=variance)
    if kind == "rician":  # The magnitude of a complex signal with Gaussian noise in both parts.
        real, imaginary = rng.normal(0, math.sqrt(variance), (2, *noisy.shape))
        noisy = np.minimum(np.hypot(noisy + real, imaginary), 1)

    noisy = low + noisy * (high - low)
    noisy = np.where(np.isnan(image), np.nan, noisy) if image.dtype.kind == "f" else noisy.round()
    return noisy.astype(image.dtype)


def _default_range(image: np.ndarray) -> tuple[float, float]:
    if image.dtype.kind == "u" and image.itemsize <= 2:
        return 0, np.iinfo(image.dtype).max
    return np.nanmin(image, initial=0), np.nanmax(image, initial=1)
