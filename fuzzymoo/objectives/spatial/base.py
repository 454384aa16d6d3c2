"""What the objectives that look at a pixel's neighbours share."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from fuzzymoo.filters.windows import window_median
from fuzzymoo.objectives.base import Block, ClusteringProblem
from fuzzymoo.objectives.data.kmeans_starts import k_means, k_means_passes
from fuzzymoo.objectives.data.pixel_grid import MaskedPixels
from fuzzymoo.objectives.data.points import row_blocks

_START_PIXELS = 4096  # Chosen: as many as a swap search looks at.


class WindowedProblem(ClusteringProblem):
    """An objective on a `picture`. Its `membership` is (pixels, c), and 0 outside the mask.

    Its `assign` judges loose rows, which have no neighbours.
    """

    picture: MaskedPixels
    index = "pbm"  # Neighbours make every count's partition crisp, so crispness can't choose.

    @property
    def _tries(self) -> int:
        return max(3, 20 // self.n_clusters)  # With few clusters, one often misses a small defect.

    @property
    def start_passes(self) -> int:
        share = min(1, _START_PIXELS / math.prod(self.picture.pixels.shape[:3]))
        return 1 + math.ceil(share * k_means_passes(self.n_clusters, self._tries))

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        """k-means on the 3 x 3 median, unless that has too few levels left."""
        pixels, mask = self.picture
        medians = MaskedPixels(window_median(pixels, 3, mask), mask).points()
        points = medians if medians.n_rows >= self.n_clusters else self.points
        sample = points.sample(_START_PIXELS)
        return self.encode(sample.frame.leave(k_means(sample, self.n_clusters, rng, self._tries)))

    def sample(self) -> Self:
        return self

    def partition(self, x: np.ndarray) -> Iterator[Block]:
        membership = self.membership(x)
        frame = self.points.frame
        for part in row_blocks(len(membership), max(self.n_clusters, self.points.n_features)):
            inside = slice(None) if self.picture.mask is None else self.picture.mask.ravel()[part]
            rows = frame.enter(self.picture.rows[part][inside])
            if len(rows):
                yield Block(rows, np.full(len(rows), 1 / frame.heaviest), membership[part][inside])
