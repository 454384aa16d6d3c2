"""Speed of non-local means, SKIFCM's family and its rivals.

    python benchmarks/filter_speed.py

Both sides get the same threads: set NUMBA_NUM_THREADS, OMP_NUM_THREADS and OPENBLAS_NUM_THREADS
to choose how many. The plain NumPy versions are the tests' references.
"""

import sys
from functools import partial
from pathlib import Path

import cv2
import numba
import numpy as np
from skimage import data
from skimage.metrics import peak_signal_noise_ratio
from skimage.restoration import denoise_nl_means
from timing import fastest, print_header, print_row

import fuzzymoo as fm
from fuzzymoo.clustering.names import METHODS
from fuzzymoo.objectives import SKIFCMEnergy

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import skifcm_reference as plain

PICTURES = {"grey": data.camera(), "colour": data.astronaut()}
STAGED = ["skifcm", "kfcm", "gfcm", "ifcm", "kifcm", "sfcm", "sifcm"]
SMOOTHERS = {
    "fcm-s1": (plain.mean_filter, 3.8),
    "fcm-s2": (plain.median_filter, 3.8),
    "fcm-nls": (lambda x: denoise_nl_means(x[0], 7, 10, 30, channel_axis=-1).reshape(x.shape), 6),
}


def as_pixels(image):
    return image.reshape(1, *image.shape[:2], -1).astype(float)


def even_centers(pixels, count):
    return np.linspace(40.5, 200.5, count)[:, None] * np.ones(pixels.shape[-1])


def non_local_means(kind, clean):
    noisy = fm.imaging.add_noise(clean)
    ours = partial(fm.imaging.nl_means, noisy, 30, 7, 21)
    theirs = partial(cv2.fastNlMeansDenoising, noisy, None, 30, 7, 21)
    psnr = [peak_signal_noise_ratio(clean, 1.0 * f(), data_range=255) for f in (ours, theirs)]
    work = f"`nl_means`, 512 x 512 {kind} ({psnr[0]:.2f} dB; OpenCV {psnr[1]:.2f})"
    print_row(work, fastest(ours), fastest(theirs, 3), "OpenCV", 3)


def skifcm_iteration(kind, clean, count):
    pixels = as_pixels(fm.imaging.add_noise(clean))
    problem, centers = SKIFCMEnergy(pixels, count), even_centers(pixels, count)
    ours = partial(problem.step, problem.encode(centers))
    theirs = partial(plain.skifcm_step, pixels, centers, pixels.var(axis=(0, 1, 2)).sum())
    np.testing.assert_allclose(problem.decode(ours()), theirs()[1], rtol=1e-5)
    work = f"One SKIFCM iteration, 512 x 512 {kind}, {count} clusters"
    print_row(work, fastest(ours), fastest(theirs, 3), "NumPy", 10)


def plain_step(name, pixels, h2):
    """The method's step, as a function of the centres and the last memberships."""
    if name in STAGED:
        return lambda v, _: plain.skifcm_step(pixels, v, h2, **METHODS[name].settings)
    if name in SMOOTHERS:
        smoother, b = SMOOTHERS[name]
        smooth = smoother(pixels)
        return lambda v, _: plain.fcm_s_step(pixels, smooth, v, b)
    if name == "flicm":
        return lambda v, u: plain.flicm_step(
            pixels, v, plain.fcm_step(pixels, v)[0] if u is None else u
        )
    filtered = {"enfcm": plain.enfcm_filter, "frfcm": plain.frfcm_filter}[name](pixels)
    levels, places, counts = np.unique(filtered, return_inverse=True, return_counts=True)
    levels = levels.reshape(1, 1, -1, 1)

    def histogram_step(v, _):
        u = plain.memberships(plain.distances(levels, v), 2)
        return (u, places), plain.means(levels, counts * u**2), None

    return histogram_step


def plain_segment(name, image, count):
    """Iterate until no centre moves by 1e-4 of the image's spread."""
    pixels = as_pixels(image)
    h2 = pixels.var(axis=(0, 1, 2)).sum()
    step, centers, u, moved = plain_step(name, pixels, h2), even_centers(pixels, count), None, h2
    while moved > 1e-4 * np.sqrt(h2):
        u, stepped, _ = step(centers, u)
        moved, centers = np.abs(stepped - centers).max(), stepped
    if isinstance(u, tuple):
        u = u[0][:, 0, 0, u[1][..., 0]]
    if name == "frfcm":
        u = np.moveaxis(plain.median_filter(np.moveaxis(u, 0, -1)), -1, 0)
    return u.argmax(axis=0)[0]


def whole_method(name):
    image = fm.imaging.add_noise(PICTURES["grey"])
    ours, theirs = partial(fm.segment, image, 3, name), partial(plain_segment, name, image, 3)
    assert np.mean(ours().labels == theirs()) > 0.9
    work = f"`segment` by {name}, 512 x 512 grey, 3 clusters"
    print_row(work, fastest(ours, 3), fastest(theirs, 1, warm_up=False), "NumPy", 2)


if __name__ == "__main__":
    cv2.setNumThreads(numba.config.NUMBA_NUM_THREADS)
    print_header()
    for kind, clean in PICTURES.items():
        non_local_means(kind, clean)
    for kind, clean in PICTURES.items():
        for count in (2, 4):
            skifcm_iteration(kind, clean, count)
    for name in [*STAGED, *SMOOTHERS, "enfcm", "flicm", "frfcm"]:
        whole_method(name)
