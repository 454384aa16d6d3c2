"""A whole MIFCA run, against scikit-image's non-local means and then stock NSGA-II on NumPy.

python benchmarks/mifca_speed.py DATA     (DATA holds berkeley/3096.jpg and 3096.mat)
"""

import sys
from pathlib import Path

import numpy as np
from mifca_images import NOISES, photograph
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from skimage.restoration import denoise_nl_means
from timing import fastest, print_header, print_row

import fuzzymoo as fm
from fuzzymoo.imaging.noise import add_noise

MOST = 10


class HistogramObjectives(Problem):
    """Compactness and separation after one FCM step, for a whole population at once."""

    def __init__(self, image):
        self.levels, self.sizes = np.unique(image, return_counts=True)
        super().__init__(n_var=2 * MOST, n_obj=2, xl=0.0, xu=1.0)

    def membership(self, centers, active):
        d2 = np.maximum((centers[..., None] - self.levels) ** 2, 1e-24)
        affinity = active[..., None] / d2
        return affinity / affinity.sum(axis=1, keepdims=True), d2

    def decode(self, X):
        switches = X[:, MOST:]
        active = (switches > 0.5) | (switches >= np.sort(switches)[:, -2:-1])
        centers = self.levels[0] + X[:, :MOST] * np.ptp(self.levels)
        pulls = self.membership(centers, active)[0] ** 2 * self.sizes
        return pulls @ self.levels / np.maximum(pulls.sum(axis=2), 1e-300), active

    def _evaluate(self, X, out, *args, **kwargs):
        centers, active = self.decode(X)
        u, d2 = self.membership(centers, active)
        compactness = ((u * u * d2) @ self.sizes / np.maximum(u @ self.sizes, 1e-300)).sum(axis=1)
        others = active[:, None] & ~np.eye(MOST, dtype=bool)
        gaps = np.maximum((centers[..., None] - centers[:, None]) ** 2, 1e-24)
        separation = (active / (others / gaps).sum(axis=2)).sum(axis=1)
        out["F"] = np.column_stack([compactness, -separation])


def peer(image):
    """One pass of the filter, and no choice among the front: less work than ours."""
    smooth = denoise_nl_means(image, patch_size=7, patch_distance=10, h=30, preserve_range=True)
    problem = HistogramObjectives(smooth.round())
    result = minimize(problem, NSGA2(pop_size=50), ("n_gen", 100), seed=0)
    centers, active = problem.decode(result.X[:1])
    return abs(smooth[..., None] - centers[active]).argmin(axis=-1)


def main(data):
    grey = photograph(data, "3096")[0]
    print_header()
    for noise in "Gaussian 0.01", "Impulses 20%":
        image = add_noise(grey, **NOISES[noise])
        ours = fastest(lambda image=image: fm.segment(image, method="mifca"))
        theirs = fastest(lambda image=image: peer(image), repeats=3)
        print_row(f"MIFCA, 481 x 321, {noise}", ours, theirs, "scikit-image and pymoo", 3)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
