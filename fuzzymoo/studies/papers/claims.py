"""A paper's claims, each judged under every plausible reading of what the paper leaves unsaid."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

SAME = 0.1
"""Percentages that are closer than this are equal."""

Reading = tuple[str, ...]
"""The guesses in which a reading departs from the first one, each worded to follow "if"."""

_VERDICTS = "no", "partly", "yes"


class Claim(NamedTuple):
    """A claim of a paper, and how it fared.

    Attributes
    ----------
    claim : str
        What the paper says.
    measured : str
        The figures under our first reading, and under a kinder one if there is one.
    holds : str
        "yes", "partly" or "no", followed by the reading that it needs, if any.
    """

    claim: str
    measured: str
    holds: str


class Evidence(NamedTuple):
    """What one reading shows of a claim."""

    claim: str
    cases: ArrayLike
    """Whether the claim is true in each case."""
    figures: str

    @property
    def share(self) -> float:
        return np.count_nonzero(self.cases) / np.size(self.cases)

    @property
    def verdict(self) -> str:
        """A claim holds if it is true in every case, and partly if in at least half."""
        return "yes" if self.share == 1 else "partly" if self.share >= 0.5 else "no"


Findings = Mapping[Reading, Sequence[Evidence]]
"""Each reading's evidence on the same claims, in the same order. The first reading is ()."""


def readings(*open_points: Sequence[str]) -> list[Reading]:
    """Every way to keep the first guess, or take one of the others, at each open point."""
    choices = itertools.product(*([*others, None] for others in open_points))
    return sorted((tuple(filter(None, guesses)) for guesses in choices), key=len)


def judged(findings: Findings) -> Iterator[Claim]:
    """Each claim under the reading that is kindest to it, and of those the nearest to the first."""
    for evidence in zip(*findings.values(), strict=True):
        yield _judged(dict(zip(findings, evidence, strict=True)))


def _judged(evidence: Mapping[Reading, Evidence]) -> Claim:
    first = evidence[()]
    measured = f"True in {tally(first.cases)}. {first.figures}"
    verdict = max((each.verdict for each in evidence.values()), key=_VERDICTS.index)
    if verdict == first.verdict:
        return Claim(first.claim, measured, verdict)
    kindest = [reading for reading, each in evidence.items() if each.verdict == verdict]
    nearest = [reading for reading in kindest if len(reading) == min(map(len, kindest))]
    other = evidence[nearest[0]]
    measured += f". If {worded(nearest[0])}, in {tally(other.cases)}. {other.figures}"
    return Claim(first.claim, measured, f"{verdict}, if {', or if '.join(map(worded, nearest))}")


def best_reading(findings: Findings) -> Reading:
    """The one reading that fits the claims best, taken together."""

    def fit(reading: Reading) -> int:
        return sum(_VERDICTS.index(each.verdict) for each in findings[reading])

    return max(findings, key=fit)


def tallies(findings: Findings) -> pd.DataFrame:
    """A row for each claim under each reading."""
    return pd.DataFrame(
        {
            "claim": each.claim,
            "reading": worded(reading) or "the first",
            "true in": tally(each.cases),
            "holds": each.verdict,
            "figures": each.figures,
        }
        for reading, evidence in findings.items()
        for each in evidence
    )


def worded(reading: Iterable[str]) -> str:
    return " and ".join(reading)


def tally(cases: ArrayLike) -> str:
    return f"{np.count_nonzero(cases)} of {np.size(cases)}"


def itemised(values: pd.Series, form: str = ".1f", unit: str = "") -> str:
    """As "FCM 1.0, IFCM 2.0"."""
    return ", ".join(f"{name} {value:{form}}{unit}" for name, value in values.items())
