"""The default `segment`, count included, against non-local means and a scikit-fuzzy sweep.

python benchmarks/segment_speed.py
"""

import numpy as np
import skfuzzy
from noisy_images import add_noise, blobs
from skimage import data
from skimage.restoration import denoise_nl_means
from timing import fastest, print_header, print_row

import fuzzymoo as fm


def peer(image):
    """Denoise, fit 2 to 6 clusters as scikit-fuzzy's tutorial does, and keep the crispest."""
    channel_axis = -1 if image.ndim == 3 else None
    smooth = denoise_nl_means(image / 255, h=0.1, channel_axis=channel_axis)
    columns = smooth.reshape(image.shape[0] * image.shape[1], -1).T
    fits = (skfuzzy.cmeans(columns, c, 2, error=0.005, maxiter=1000, seed=0) for c in range(2, 7))
    return max(fits, key=lambda fit: fit[-1])[1].argmax(axis=0)


def main():
    rng = np.random.default_rng(0)
    images = {
        "256 x 256 phantom": (40 + 55 * blobs(4, rng)).astype(np.uint8),
        "256 x 256 grey photograph": data.camera()[::2, ::2],
        "300 x 451 colour photograph": data.chelsea(),
    }
    print_header()
    for name, clean in images.items():
        image = add_noise(clean, "Gaussian 0.01", rng)
        ours = fastest(lambda image=image: fm.segment(image))
        theirs = fastest(lambda image=image: peer(image), repeats=1, warm_up=False)
        print_row(f"`segment`, {name}", ours, theirs, "scikit-image and scikit-fuzzy", 10)


if __name__ == "__main__":
    main()
