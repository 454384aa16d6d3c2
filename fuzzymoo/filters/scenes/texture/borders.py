"""Placing the borders between textures to a pixel or two, by the likelihood of small patches."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.special import softmax

from fuzzymoo.filters.scenes.images import block_means, blurred, to_pixels
from fuzzymoo.filters.scenes.texture.potts import Densities, Moments, local_shares

SITE = 2  # Pixels along the side of a site: a node of the finer Markov random field.
# Tuned on two thirds of the Outex mosaics. Lengths are in sites.
_FINE_PATCH = 4  # Pixels.
_COARSE_PATCH = 3
_PATCHES_PER_CLUSTER = 3000
_QUANTISATION = 0.05  # The variance, in Lab, that is added to every patch's.
_REACH = 2.5  # Cells: the blur of the cells' labels, within which a border may move.
_LIKELIHOOD_BLUR = 1.5
_NEIGHBOUR_BLUR = 3.0
_COUPLING = 2.5
_PRIOR_WEIGHT = 1.0
_SWEEPS = 5


def patches_at(lab: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The lightness of the pixels around each site, and the colours of the sites around it.

    Parameters
    ----------
    lab : ndarray of shape (planes, rows, columns)
    rows, columns : ndarray of int
        The sites.

    Returns
    -------
    ndarray of shape (sites, values)
    """
    before = (_FINE_PATCH - SITE) // 2
    fine = sliding_window_view(np.pad(lab[0], (before, before + 1), "edge"), (_FINE_PATCH,) * 2)
    sites = np.pad(block_means(lab, SITE), [(0, 0), *[(_COARSE_PATCH // 2,) * 2] * 2], "edge")
    coarse = sliding_window_view(sites, (_COARSE_PATCH,) * 2, (1, 2))
    parts = fine[SITE * rows, SITE * columns], *coarse[:, rows, columns]
    return np.hstack([part.reshape(len(rows), part.shape[1] ** 2) for part in parts])


def patch_densities(
    lab: np.ndarray, labels: np.ndarray, cores: np.ndarray, count: int
) -> Densities:
    """Learn each cluster's patches from the cells that are surely its own.

    Parameters
    ----------
    lab : ndarray of shape (planes, rows, columns)
    labels, cores : ndarray
        Each cell's cluster, and its weight.
    count : int

    Returns
    -------
    Densities
    """
    shape = [-(-n // SITE) for n in lab.shape[1:]]
    sites = np.random.default_rng(0).permutation(shape[0] * shape[1])
    rows, columns = np.divmod(sites[: 4 * _PATCHES_PER_CLUSTER * count], shape[1])
    cells = rows // 2, columns // 2
    patches = patches_at(lab, rows, columns)
    moments = Moments.of(patches, labels[cells], cores[cells], count, _QUANTISATION)
    return moments.densities(_QUANTISATION)


def site_memberships(
    lab: np.ndarray, mask: np.ndarray, labels: np.ndarray, densities: Densities
) -> np.ndarray:
    """Memberships that are the cells' labels, but for a band in which patches move the borders.

    Parameters
    ----------
    lab : ndarray of shape (planes, rows, columns)
    mask : ndarray of shape (rows, columns)
        The share of each pixel that counts.
    labels : ndarray
        Of the cells.
    densities : Densities
        From `patch_densities`.

    Returns
    -------
    ndarray of shape (clusters, rows of sites, columns of sites)
    """
    counted = block_means(mask, SITE)
    count = len(densities.shifts)
    shares = to_pixels(local_shares(labels, count, _REACH), 2, counted.shape)
    rows, columns = np.nonzero(ndimage.maximum_filter(shares.max(axis=0) < 0.99, 5))
    likelihoods = np.zeros_like(shares)
    likelihoods[:, rows, columns] = densities.log_likelihoods(patches_at(lab, rows, columns).T)
    likelihoods = blurred(likelihoods * counted, _LIKELIHOOD_BLUR)
    likelihoods += _PRIOR_WEIGHT * np.log(shares + 1e-9)
    membership = shares
    for _ in range(_SWEEPS):  # Mean field, on the same Potts model as the cells'.
        membership = softmax(likelihoods + _COUPLING * blurred(membership, _NEIGHBOUR_BLUR), 0)
    return membership
