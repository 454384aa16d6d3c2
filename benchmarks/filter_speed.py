"""Speed of non-local means, and of one SKIFCM iteration. method_speed.py times whole methods.

    python benchmarks/filter_speed.py

Both sides get the same threads: set NUMBA_NUM_THREADS, OMP_NUM_THREADS and OPENBLAS_NUM_THREADS
to choose how many. The plain NumPy version is the tests' reference.
"""

from functools import partial

import cv2
import numba
import numpy as np
from plain_methods import reference
from skimage import data
from skimage.metrics import peak_signal_noise_ratio
from timing import fastest, print_header, print_row

import fuzzymoo as fm
from fuzzymoo.objectives import SKIFCMEnergy

PICTURES = {"grey": data.camera(), "colour": data.astronaut()}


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
    print_row(work, fastest(ours), fastest(theirs, 3), "OpenCV")


def skifcm_iteration(kind, clean, count):
    pixels = as_pixels(fm.imaging.add_noise(clean))
    problem, centers = SKIFCMEnergy(pixels, count), even_centers(pixels, count)
    ours = partial(problem.step, problem.encode(centers))
    theirs = partial(reference.skifcm_step, pixels, centers, pixels.var(axis=(0, 1, 2)).sum())
    np.testing.assert_allclose(problem.decode(ours()), theirs()[1], rtol=1e-5)
    work = f"One SKIFCM iteration, 512 x 512 {kind}, {count} clusters"
    print_row(work, fastest(ours), fastest(theirs, 3), "NumPy")


if __name__ == "__main__":
    cv2.setNumThreads(numba.config.NUMBA_NUM_THREADS)
    print_header()
    for kind, clean in PICTURES.items():
        non_local_means(kind, clean)
    for kind, clean in PICTURES.items():
        for count in (2, 4):
            skifcm_iteration(kind, clean, count)
