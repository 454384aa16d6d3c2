"""A sentence on what an optimizer is doing, for each stretch of its recorded run."""

from collections.abc import Iterator
from itertools import pairwise

import moocore
import numpy as np

from fuzzymoo.studies.analysis.outcomes import ENERGY_SUCCESS
from fuzzymoo.studies.lesson.recording import Recording
from fuzzymoo.studies.lesson.scenes import Motion

Line = tuple[int, str]
"""The evaluations from which a sentence holds, and the sentence."""

AT_THE_BOTTOM = ENERGY_SUCCESS
"""The share above the lowest energy that counts as having reached it, as in a study."""

# Chosen by watching the scenes. A width is a typical distance from the middle, in a range of 1.
_SCATTERED = 0.12
_GATHERED = 0.02
_SAME_VOLUME = 1.3  # A reflection keeps a simplex's volume; the other moves double or halve it.
_SLOW_GAIN = 1e-3


def narrate(recording: Recording, motion: Motion, gaps: np.ndarray, budget: int) -> list[Line]:
    """What the run is doing as it goes, and how it ends.

    Parameters
    ----------
    recording : Recording
    motion : Motion
    gaps : ndarray
        After each trial, the share by which the run falls short of the best known.
    budget : int

    Returns
    -------
    list of (int, str)
        In order of evaluations, from 1.
    """
    if recording.F.shape[1] > 1:
        lines = [(1, "Trying random solutions, to fill its first population."), *_front(recording)]
    else:
        lines = [(1, "Evaluating the start that all of them share.")]
        lines += _NARRATORS[motion](recording)
        lines.append((recording.evaluations, _ending(recording, motion, gaps, budget)))
    latest = sorted(dict(line for line in lines if line[0] <= recording.evaluations).items())
    return latest[:1] + [line for before, line in pairwise(latest) if line[1] != before[1]]


def _ending(recording: Recording, motion: Motion, gaps: np.ndarray, budget: int) -> str:
    if gaps[-1] <= AT_THE_BOTTOM:
        arrival = recording.at[np.argmax(gaps <= AT_THE_BOTTOM)]
        return f"It reached the lowest energy at evaluation {arrival:,}."
    above = f"{gaps[-1]:.{0 if gaps[-1] >= 0.1 else 1}%} above the lowest energy"
    has_stopped = recording.evaluations < budget
    has_stalled = gaps[len(gaps) // 2] - gaps[-1] < AT_THE_BOTTOM
    if motion in ("simplex", "iteration") and (has_stopped or has_stalled):
        return "Trapped: there are lower places, but no small move leads there."
    if has_stopped:
        return f"It stopped at evaluation {recording.evaluations:,}, {above}."
    return f"It ran out of evaluations, {above}."


def _population(recording: Recording) -> Iterator[Line]:
    yield 2, "Trying random solutions, to fill its first population."
    for generation in recording.generations:
        members = recording.X[generation.members]
        width = np.median(abs(members - np.median(members, axis=0)).mean(axis=1))
        if width > _SCATTERED:
            yield generation.spent, "Exploring: its members are still scattered widely."
        elif width > _GATHERED:
            yield generation.spent, "Closing in: its members gather where the energy is low."
        else:
            yield generation.spent, "Refining: its members are nearly alike, so steps are small."


def _simplex(recording: Recording) -> Iterator[Line]:
    corners = recording.X.shape[1] + 1
    yield 2, f"Building a simplex of {corners} corners beside the start."
    whole = [each for each in recording.generations if len(each.members) == corners]
    for before, after in pairwise(whole):
        old = recording.X[before.members]
        new = recording.X[after.members]
        if np.ptp(new, axis=0).max() < _GATHERED / 10:
            yield after.spent, "Settled: the simplex has shrunk almost to a point."
        elif _volume(new) > _SAME_VOLUME * _volume(old):
            yield after.spent, "Expanding: the flip went well, so it stretched further."
        elif _volume(old) > _SAME_VOLUME * _volume(new):
            yield after.spent, "Contracting: the flip went badly, so it drew a corner in."
        else:
            yield after.spent, "Reflecting: it flipped its worst corner to the other side."


def _volume(corners: np.ndarray) -> float:
    return abs(np.linalg.det(corners[1:] - corners[0]))


def _iteration(recording: Recording) -> Iterator[Line]:
    energies = recording.F[:, 0]
    for spent, gain in zip(recording.at[1:], 1 - energies[1:] / energies[:-1], strict=True):
        if gain > _SLOW_GAIN:
            yield int(spent), f"Going downhill: this step cut the energy by {gain:.1%}."
        else:
            yield int(spent), "Settling: each centre is nearly at the mean of its share."


def _unknown(recording: Recording) -> Iterator[Line]:
    """All that can be said of any optimizer: how often a trial has beaten its best."""
    lowest = np.fmin.accumulate(recording.F[:, 0])
    yield 2, "Searching: no trial has beaten the start yet."
    for count, spent in enumerate(recording.at[1:][np.diff(lowest) < 0], start=1):
        yield int(spent), f"Searching: gain number {count} came at evaluation {spent:,}."


def _front(recording: Recording) -> Iterator[Line]:
    for generation in recording.generations:
        size = len(generation.members)
        unbeaten = moocore.is_nondominated(recording.F[generation.members]).sum() if size else 0
        if unbeaten < size:
            yield generation.spent, f"Advancing: {unbeaten} of its {size} members are unbeaten."
        else:
            yield generation.spent, "Spreading out: no member beats another on both counts."


_NARRATORS = {
    "population": _population,
    "simplex": _simplex,
    "iteration": _iteration,
    "unknown": _unknown,
}
