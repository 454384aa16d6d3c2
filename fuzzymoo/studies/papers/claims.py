"""A paper's claims, each beside what was measured."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

SAME = 0.1
"""Percentages that are closer than this are equal."""


class Claim(NamedTuple):
    claim: str
    measured: str
    holds: str


def verdict(cases: ArrayLike) -> str:
    """A claim holds if it is true in every case, and partly if in at least half."""
    share = np.count_nonzero(cases) / np.size(cases)
    return "yes" if share == 1 else "partly" if share >= 0.5 else "no"


def tally(cases: ArrayLike) -> str:
    return f"{np.count_nonzero(cases)} of {np.size(cases)}"


def tallied(claim: str, cases: ArrayLike, figures: str) -> Claim:
    """A claim that is true or false in each case."""
    return Claim(claim, f"True in {tally(cases)}. {figures}", verdict(cases))


def itemised(values: Any, form: str = ".1f", unit: str = "") -> str:
    """A Series or a dict, as "FCM 1.0, IFCM 2.0"."""
    return ", ".join(f"{name} {value:{form}}{unit}" for name, value in values.items())
