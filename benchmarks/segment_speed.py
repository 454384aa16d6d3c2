"""The default `segment`, count included, against non-local means and a scikit-fuzzy sweep.

python benchmarks/segment_speed.py
"""

from functools import partial

import numpy as np
import skfuzzy
from method_speed import images
from noisy_images import add_noise, blobs
from skimage import data
from skimage.restoration import denoise_nl_means
from timing import fastest, print_header, print_row

import fuzzymoo as fm


def peer(image):
    """Denoise, fit 2 to 6 clusters as scikit-fuzzy's tutorial does, and keep the crispest."""
    is_colour = image.shape[-1] == 3
    sizes = {"patch_size": 3, "patch_distance": 3} if image.ndim == 3 and not is_colour else {}
    scaled = image / image.max()
    smooth = denoise_nl_means(scaled, h=0.1, channel_axis=-1 if is_colour else None, **sizes)
    columns = smooth.reshape(-1, 3 if is_colour else 1).T
    fits = (skfuzzy.cmeans(columns, c, 2, error=0.005, maxiter=1000, seed=0) for c in range(2, 7))
    return max(fits, key=lambda fit: fit[-1])[1].argmax(axis=0)


def main():
    rng = np.random.default_rng(0)
    clean = {
        "256 x 256 phantom": (40 + 55 * blobs(4, rng)).astype(np.uint8),
        "256 x 256 grey photograph": data.camera()[::2, ::2],
        "300 x 451 colour photograph": data.chelsea(),
    }
    cases = {name: (add_noise(each, "Gaussian 0.01", rng), None) for name, each in clean.items()}
    others = images()
    kinds = "32 x 32 grey", "384 x 303 16-bit", "256 x 256 masked", "64 x 64 x 24 volume"
    print_header()
    for name, (image, mask) in (cases | {kind: others[kind] for kind in kinds}).items():
        ours = fastest(partial(fm.segment, image, mask=mask))
        theirs = fastest(partial(peer, image), repeats=1, warm_up=False)
        print_row(f"`segment`, {name}", ours, theirs, "scikit-image and scikit-fuzzy")


if __name__ == "__main__":
    main()
