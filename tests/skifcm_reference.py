"""SKIFCM's family and its rivals in plain NumPy and SciPy: what the kernels are checked against.

Images are (z, y, x, channels) floats, and memberships (c, z, y, x). Each step returns the new
memberships, the new centres and the energy.
"""

import itertools

import numpy as np
from scipy import ndimage
from skimage.morphology import reconstruction


def box(image, side):
    """A window's shape along (z, y, x)."""
    return (side if len(image) > 1 else 1, side, side)


def distances(image, centers):
    return np.stack([((image - center) ** 2).sum(axis=-1) for center in centers])


def memberships(costs, m):
    u = np.maximum(costs, 1e-30) ** (-1 / (m - 1))
    return u / u.sum(axis=0)


def means(image, weights):
    weights = weights.reshape(len(weights), -1)
    return weights @ image.reshape(-1, image.shape[-1]) / weights.sum(axis=1, keepdims=True)


def skifcm_step(
    image, centers, h2, inside=True, m=2.0, kernel=True, alpha=0.9, beta=0.85, sugeno=0,
    window=5, own=0.5, nb=5, floor=0.01,
):  # fmt: skip
    cost, similarity, penalty, entropy = distances(image, centers), 1, 0, 0
    if kernel:
        similarity = np.exp(-cost / h2)
        cost = 2 * (1 - similarity)
    if alpha:
        penalty = alpha * cost.min(axis=0)
    w = u = memberships(cost - penalty, m)
    if sugeno or beta != 1:
        w = 1 - ((1 - u) / (1 + sugeno * u) if sugeno else (1 - u**beta) ** (1 / beta))
        hesitation = np.mean(w - u, axis=(1, 2, 3), where=inside)
        entropy = np.sum(hesitation * np.exp(1 - hesitation))
    if inside is not True:
        w = w * inside
    if window > 1:
        around = ndimage.uniform_filter(w, (1, *box(image, window)), mode="constant")
        w = np.maximum(w, floor) ** own * np.maximum(around, 0) ** nb
        w *= inside / (w.sum(axis=0) + 1e-300)
    powered = w**m
    energy = np.sum(powered * cost) + entropy
    if alpha:
        energy += np.sum(penalty * (w - powered))
    return w, means(image, powered * similarity), energy


def fcm_step(image, centers, m=2.0):
    cost = distances(image, centers)
    u = memberships(cost, m)
    powered = u**m
    return u, means(image, powered), np.sum(powered * cost)


def fcm_s_step(image, smooth, centers, b, m=2.0):
    cost = distances(image, centers) + b * distances(smooth, centers)
    u = memberships(cost, m)
    powered = u**m
    return u, means((image + b * smooth) / (1 + b), powered), np.sum(powered * cost)


def mean_filter(image):
    return ndimage.uniform_filter(image, (*box(image, 3), 1), mode="nearest")


def median_filter(image):
    return ndimage.median_filter(image, (*box(image, 3), 1), mode="nearest")


def enfcm_filter(image, b=3.8):
    count = np.prod(box(image, 3))
    return (image + b * (count * mean_filter(image) - image) / (count - 1)) / (1 + b)


def frfcm_filter(image):
    def one_channel(x):
        x = x[0] if len(x) == 1 else x
        opened = reconstruction(ndimage.minimum_filter(x, 3), x)
        return reconstruction(ndimage.maximum_filter(opened, 3), opened, "erosion")

    return np.stack([one_channel(x) for x in np.moveaxis(image, -1, 0)], -1).reshape(image.shape)


def flicm_step(image, centers, u, inside=True, m=2.0, spacing=(1, 1, 1)):
    cost = distances(image, centers)
    shape = box(image, 3)
    places = np.array(list(itertools.product(*(range(-(n // 2), n // 2 + 1) for n in shape))))
    lengths = np.linalg.norm(places * spacing, axis=1).reshape(1, *shape)
    terms = (1 - u) ** m * cost * inside
    factor = ndimage.correlate(terms, (lengths > 0) / (1 + lengths), mode="constant") * inside
    u = memberships(cost + factor, m) * inside
    powered = u**m
    return u, means(image, powered), np.sum(powered * cost + factor)
