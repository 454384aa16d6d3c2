"""Longitudes wrap round: 179 and -179 are neighbours."""

import re
from collections.abc import Sequence

import numpy as np

from fuzzymoo.tables.columns.preparation import FULL_TURN
from fuzzymoo.tables.names import name_words

_LATITUDE = re.compile(r"(.* )?(lat|latitude)( deg)?")
_LONGITUDE = re.compile(r"(.* )?(lon|lng|long|longitude)( deg)?")


def longitude_cuts(values: np.ndarray, names: Sequence[str]) -> dict[str, float]:
    """For each column of longitudes, the meridian in the middle of its widest empty stretch.

    It is negative unless the column runs past 180, which tells how the file spells the west.
    """
    spelt = [" ".join(name_words(name)) for name in names]
    has_latitude = any(map(_LATITUDE.fullmatch, spelt))
    cuts = {}
    for name, words, column in zip(names, spelt, values.T, strict=True):
        found = _LONGITUDE.fullmatch(words)
        if not found or (found[2] == "long" and not has_latitude):
            continue
        east = np.unique(column[~np.isnan(column)])
        start = -180 if east[-1] <= 180 else 0
        if east[0] < start or east[-1] > start + FULL_TURN:
            continue  # not degrees
        gaps = np.diff(east, append=east[0] + FULL_TURN)
        cut = (east[gaps.argmax()] + gaps.max() / 2) % FULL_TURN
        cuts[name] = float(cut - FULL_TURN if start else cut)
    return cuts
