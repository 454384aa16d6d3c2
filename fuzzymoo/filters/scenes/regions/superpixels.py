"""A photograph as a graph of superpixels, with what each holds and what lies between them."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse

from fuzzymoo.filters.scenes.images import block_means, blurred

# Tuned on two thirds of Berkeley's training photographs. Lengths are in pixels at half size.
_EDGE_BLUR = 0.8
_HUE_EDGE_BLUR = 2.0  # Hue is stored more coarsely than lightness.
_SEED_SPACING = 5
_COLOUR_STEPS = np.array([12.5, 6.0, 6.0], np.float32)  # Bins in L, a and b.
_GREY_STEP = 5.0
_PALETTE = 48
_ROUGHNESS_BINS = 12
_DIRECTIONS = 8
_NEIGHBOURING_BINS = (0.25, 0.5, 0.25)
_MASKED_WEIGHT = 1e-3  # Masked pixels weigh next to nothing, but keep the graph in one piece.


class RegionGraph(NamedTuple):
    """Regions and their borders. Every number is a sum over pixels, so regions merge by adding."""

    sums: np.ndarray
    """(regions, 3): area, and the gradients of lightness and of hue within."""
    histograms: np.ndarray
    """(regions, bins): colours, then roughness, then the directions of edges."""
    pairs: np.ndarray
    """(borders, 2): the regions on either side."""
    borders: np.ndarray
    """(borders, 3): length, and the gradients of lightness and of hue along it."""

    def grouped(self, groups: np.ndarray) -> "RegionGraph":
        """The graph in which each region has become part of its group, numbered from 0."""
        members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
        histograms = (members @ self.histograms).astype(np.float32)
        borders = _sum_by_pair(groups[self.pairs], self.borders)
        return RegionGraph(members @ self.sums, histograms, *borders)


HISTOGRAM_ENDS = np.cumsum([0, _PALETTE, _ROUGHNESS_BINS, _DIRECTIONS])


def superpixel_graph(lab: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, RegionGraph]:
    """Cut a photograph along every edge, by a watershed at half its size.

    Parameters
    ----------
    lab : ndarray of shape (3, rows, columns)
    weights : ndarray of shape (rows, columns)
        From 0 for a masked pixel to 1.

    Returns
    -------
    superpixels : ndarray of int
        At half the size, numbered from 0.
    graph : RegionGraph
    """
    half = block_means(lab, 2)
    weights = np.maximum(block_means(weights, 2), _MASKED_WEIGHT).ravel()
    down, across = np.gradient(blurred(half, _EDGE_BLUR), axis=(1, 2))
    squares = down**2 + across**2
    hue_squares = squares[1] + squares[2]
    superpixels = _watershed(np.sqrt(squares[0] + 4 * hue_squares))
    owners = superpixels.ravel()

    def histogram(bins: np.ndarray, n_bins: int) -> np.ndarray:
        size = (owners.max() + 1) * n_bins
        return np.bincount(owners * n_bins + bins.ravel(), weights, size).reshape(-1, n_bins)

    colours, palette_shares = _palette(half)
    detail = block_means(np.abs(lab[0] - blurred(lab[0], 1)), 2)
    roughness = (2.4 * np.log1p(10 * detail)).astype(int).clip(max=_ROUGHNESS_BINS - 1)
    direction = np.floor(np.arctan2(down[0], across[0]) * (_DIRECTIONS / np.pi)).astype(int)
    histograms = [
        histogram(colours, len(palette_shares)) @ palette_shares,
        ndimage.correlate1d(histogram(roughness, _ROUGHNESS_BINS), _NEIGHBOURING_BINS),
        ndimage.correlate1d(
            histogram(direction % _DIRECTIONS, _DIRECTIONS), _NEIGHBOURING_BINS, mode="wrap"
        ),
    ]
    within = [1, np.sqrt(squares[0]).ravel(), np.sqrt(hue_squares).ravel()]
    sums = np.column_stack([np.bincount(owners, weights * each) for each in within])

    sharp = np.sqrt(block_means(_squared_gradient(lab[:1]), 2))
    hue_edges = np.sqrt(_squared_gradient(blurred(half[1:], _HUE_EDGE_BLUR)))
    one, other = _facing_pixels(superpixels)
    along = [1, *(np.maximum(each.flat[one], each.flat[other]) for each in (sharp, hue_edges))]
    lengths = np.minimum(weights[one], weights[other])
    borders = _sum_by_pair(
        np.column_stack([owners[one], owners[other]]),
        np.column_stack([lengths * each for each in along]),
    )
    return superpixels, RegionGraph(sums, np.hstack(histograms, dtype=np.float32), *borders)


def _squared_gradient(planes: np.ndarray) -> np.ndarray:
    down, across = np.gradient(planes, axis=(1, 2))
    return (down**2 + across**2).sum(axis=0)


def _watershed(gradient: np.ndarray) -> np.ndarray:
    from skimage.segmentation import watershed

    smooth = blurred(gradient, _EDGE_BLUR).round(3)  # Rounding errors would seed a flat area.
    seeds, _ = ndimage.label(smooth == ndimage.minimum_filter(smooth, _SEED_SPACING))
    return watershed(gradient, seeds).astype(np.intp) - 1


def _palette(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's bin of colour, and how each bin is shared among the commonest ones."""
    is_grey = np.abs(lab[1:]).max() < 1
    steps = np.full(3, _GREY_STEP, np.float32) if is_grey else _COLOUR_STEPS
    bins = np.rint(lab.reshape(3, -1) / steps[:, None]).astype(np.intp)
    bins -= bins.min(axis=1, keepdims=True)
    box = bins.max(axis=1) + 1
    keys = np.ravel_multi_index(tuple(bins), box)
    counts = np.bincount(keys)
    used = np.flatnonzero(counts)
    places = np.column_stack(np.unravel_index(used, box))
    commonest = places[np.argsort(-counts[used], kind="stable")[:_PALETTE]]
    distances = np.square(places[:, None] - commonest).sum(axis=-1)
    nearness = np.exp(np.maximum(distances.min(axis=1, keepdims=True) - distances, -20) / 0.8)
    shares = np.zeros((len(used), _PALETTE))
    shares[:, : len(commonest)] = nearness / nearness.sum(axis=1, keepdims=True)
    return (np.cumsum(counts > 0) - 1)[keys], shares


def _facing_pixels(superpixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat positions of each pair of touching pixels in different superpixels."""
    positions = np.arange(superpixels.size).reshape(superpixels.shape)
    above = positions[:-1][superpixels[1:] != superpixels[:-1]]
    left = positions[:, :-1][superpixels[:, 1:] != superpixels[:, :-1]]
    return np.r_[above, left], np.r_[above + superpixels.shape[1], left + 1]


def _sum_by_pair(pairs: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.minimum(*pairs.T), np.maximum(*pairs.T)
    differ = low != high
    base = high.max(initial=0) + 1
    keys, which = np.unique((low * base + high)[differ], return_inverse=True)
    sums = [np.bincount(which, column) for column in values[differ].T]
    return np.column_stack(np.divmod(keys, base)), np.column_stack(sums).astype(float)
