"""A whole MIFCA run, against scikit-image's non-local means and then stock NSGA-II on NumPy.

python benchmarks/mifca_speed.py DATA     (DATA holds berkeley/3096.jpg and 3096.mat)
"""

import sys
from pathlib import Path

from mifca_images import NOISES, photograph
from plain_methods import TwoObjectives
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from skimage.restoration import denoise_nl_means
from timing import fastest, print_header, print_row

import fuzzymoo as fm
from fuzzymoo.imaging.noise import add_noise


def peer(image):
    """One pass of the filter, and no choice among the front: less work than ours."""
    smooth = denoise_nl_means(image, patch_size=7, patch_distance=10, h=30, preserve_range=True)
    problem = TwoObjectives(smooth.round().reshape(-1, 1))
    result = minimize(problem, NSGA2(pop_size=50), ("n_gen", 100), seed=0)
    centers, active = problem.decode(result.X[:1])
    return abs(smooth[..., None] - centers[active].ravel()).argmin(axis=-1)


def main(data):
    grey = photograph(data, "3096")[0]
    print_header()
    for noise in "Gaussian 0.01", "Impulses 20%":
        image = add_noise(grey, **NOISES[noise])
        ours = fastest(lambda image=image: fm.segment(image, method="mifca"))
        theirs = fastest(lambda image=image: peer(image), repeats=3)
        print_row(f"MIFCA, 481 x 321, {noise}", ours, theirs, "scikit-image and pymoo")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
